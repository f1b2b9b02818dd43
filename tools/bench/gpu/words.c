#include "words.h"

#include "common/checks.h"

#include <err.h>
#include <stdlib.h>

void number_words(uint32_t *words, size_t count) {
    for (size_t i = 0; i < count; i++)
        words[i] = (uint32_t)i;
}

void check_words(const char *name, const uint32_t *words, size_t count, uint64_t steps) {
    uint32_t factor = 1, term = 0;
    for (uint32_t a = STEP_FACTOR, c = 1; steps > 0; steps /= 2, c = c * a + c, a *= a) {
        if (steps % 2) {
            factor *= a;
            term = term * a + c;
        }
    }
    for (size_t i = 0; i < count; i++)
        if (words[i] != (uint32_t)i * factor + term)
            errx(EXIT_FAILURE, "%s: word %zu of %zu is wrong", name, i, count);
}

HTask spawn_steps(TaskManager *tm, Body body, uint32_t *words, size_t count) {
    HTask t = ce_create_task(tm, body.definition);
    ce_set_output(t, 0, words, count * WORD);
    ce_set_param(t, 0, STEP_FACTOR);
    ce_set_param(t, 1, body.steps);
    if (body.slice_bytes)
        ce_slice_output(t, 0, ce_elements(body.slice_bytes));
    ce_iterate(t, body.slice_bytes ? count * WORD / body.slice_bytes : count, 1, 1);
    return t;
}

void wait_for_all(TaskManager *tm) {
    must_succeed(tm, ce_wait_all(tm));
}

Words create_words(TaskManager *tm, size_t count, Memory memory) {
    uint32_t *at = memory & MALLOCED ? malloc(count * WORD) : must_exist(tm, ce_allocate(tm, count * WORD));
    if (!at)
        err(EXIT_FAILURE, "malloc");
    number_words(at, count);
    if (memory & KEPT)
        must_succeed(tm, ce_keep(tm, at, count * WORD));
    return (Words){tm, memory, at, count, 0};
}

void step_words(Words *words, Body body, size_t parts) {
    size_t count = words->count / parts;
    for (size_t i = 0; i < parts; i++)
        spawn_steps(words->tm, body, words->at + i * count, count);
    words->steps += body.steps;
}

void check_and_free_words(Words *words) {
    wait_for_all(words->tm);
    if (words->memory & KEPT)
        must_succeed(words->tm, ce_unkeep(words->tm, words->at));
    check_words(ce_get_info(words->tm).backend, words->at, words->count, words->steps);
    if (words->memory & MALLOCED)
        free(words->at);
    else
        must_succeed(words->tm, ce_free(words->tm, words->at));
}
