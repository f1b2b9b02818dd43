/* The one operation of the benchmark: a step of a full-period generator on a word. Any number of steps has a
 * closed form, and a step that is lost or repeated shows in every later value. */
#ifndef BENCH_GPU_STEPS_H
#define BENCH_GPU_STEPS_H

#include <ceria/task.h>

CE_TASK_HEADER;

#define STEP_FACTOR 1664525U

/* The factor is an argument, since a compiler would merge several steps by a constant into one. */
static inline uint32_t take_steps(uint32_t word, uint32_t factor, uint32_t steps) {
    for (uint32_t i = 0; i < steps; i++)
        word = word * factor + 1;
    return word;
}

#endif
