/* One random task over an arena of bytes, and what it does when run serially. */
#ifndef TEST_CONFORMANCE_RANDOM_STEP_H
#define TEST_CONFORMANCE_RANDOM_STEP_H

#include "support.h"

enum { ARENA_BYTES = 1024, ENTRIES = 2 };

typedef struct Range {
    size_t start, size;
} Range;

typedef enum Runner { RUN_ANYWHERE, RUN_ON_PPE, RUN_AS_HOST_TASK, RUN_AS_CHILD } Runner;

/* What a step does to output 0. All but the first update words in a way that commutes. */
typedef enum Update { SCRAMBLES, COMMUTES, SUMS, MAXIMISES } Update;

typedef struct Step {
    uint8_t *arena;
    Range inputs[ENTRIES], outputs[ENTRIES];
    uint32_t salt;
    Runner runner;
    Update update;
    bool commutes_twice; /* on output 1 too */
    size_t place;        /* picks one of the backend's places for a portable task */
    bool in_place;       /* input 0 is output 0 */
    bool overwrite;      /* of output 0 */
    size_t slice_bytes;  /* if not 0, each index owns this much of output 0 */
    bool has_post;
    uint32_t post_saw; /* a digest of the outputs */
} Step;

/* A number below `limit`, the same for one seed on any machine. */
size_t draw(uint64_t *random, size_t limit);
Range draw_range(uint64_t *random);
bool overlap(Range a, Range b);
Step draw_step(uint64_t *random, uint8_t *arena);
/* The same, but often one that commutes or reduces, on bytes where the steps before are likely to do so. */
Step draw_sharing_step(uint64_t *random, uint8_t *arena);
bool commutes_on(const Step *step, Range range);

/* CE_ANY or, where there are other memories, the place that `choice` picks: either side, a device or a rank.
 */
int place_by_choice(TaskManager *tm, size_t choice);

/* Spawns the step, after `predecessor` unless that is NULL. The step must outlive its task. */
HTask spawn_step(TaskManager *tm, Step *step, const HTask *predecessor);

void run_step_serially(const Step *step, uint8_t *arena);
uint32_t digest_outputs(const Step *step, const uint8_t *arena);

#endif
