/* Buffers whose word i starts as i, and the tasks that step them. */
#ifndef BENCH_GPU_WORDS_H
#define BENCH_GPU_WORDS_H

#include "steps.h"

#include <ceria/ceria.h>

#define WORD sizeof(uint32_t)

CE_EXTERN_TASK(do_nothing);
CE_EXTERN_TASK(step_at_x);
CE_EXTERN_TASK(step_word);
CE_EXTERN_TASK(step_quad);
CE_EXTERN_TASK(step_many);
CE_EXTERN_TASK(step_alone);

void number_words(uint32_t *words, size_t count);

/* Exits with a message unless each word has taken exactly so many steps. */
void check_words(const char *name, const uint32_t *words, size_t count, uint64_t steps);

/* One launch: `slice_bytes` for each index, or with 0 the whole entry and an index for each word. */
typedef struct Body {
    const ce_definition *definition;
    size_t slice_bytes;
    uint32_t steps;
} Body;

HTask spawn_steps(TaskManager *tm, Body body, uint32_t *words, size_t count);
void wait_for_all(TaskManager *tm);

typedef enum Memory { ALLOCATED = 0, MALLOCED = 1, KEPT = 2 } Memory;

typedef struct Words {
    TaskManager *tm;
    Memory memory;
    uint32_t *at;
    size_t count;
    uint64_t steps; /* that each word should have taken */
} Words;

Words create_words(TaskManager *tm, size_t count, Memory memory);

/* Spawns one launch for each of `parts` equal parts. */
void step_words(Words *words, Body body, size_t parts);
void check_and_free_words(Words *words);

#endif
