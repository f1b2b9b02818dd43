/* Reads a body's embedded text, to learn how its groups may be run. */
#ifndef PHASES_READING_H
#define PHASES_READING_H

#include <stdbool.h>
#include <stdint.h>

/* Outputs past this one share its bit. */
enum { LAST_OUTPUT_BIT = 29 };

static inline uint32_t output_bit(uint64_t output) {
    return (uint32_t)1 << (output < LAST_OUTPUT_BIT ? output : LAST_OUTPUT_BIT);
}

struct reading {
    /* False only if it is certain that running the code between phases once, and each phase as a loop over
     * the items, has the effect of running the whole body for each item. */
    bool needs_items;
    /* A bit for each output of which an item may read a value before a phase's end, and use it after. */
    uint32_t held_outputs;
    /* Whether the body has words that the reading does not know, and that may hide a hazard. */
    bool is_partial;
    /* NULL, or why items may miss one another at a barrier; and where. */
    const char *hazard, *path;
    int line;
};

/* `sources` and `function` are as in ce_gpu_body_, and `is_wide` says along which axes a group may have
 * several items. What cannot be read, for lack of memory too, needs items. */
struct reading reading_of(const char *sources, const char *function, const bool is_wide[3]);

#endif
