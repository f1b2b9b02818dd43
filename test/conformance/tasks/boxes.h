/* The arithmetic of the random graphs of tiles, shared by the task and the serial model. */
#ifndef TEST_CONFORMANCE_TASKS_BOXES_H
#define TEST_CONFORMANCE_TASKS_BOXES_H

#include "mix.h"

CE_TASK_HEADER;

static inline uint32_t digest_box(uint32_t digest, CE_GLOBAL const uint8_t *first, ce_shape shape) {
    for (int64_t plane = -shape.front; plane < shape.planes + shape.back; plane++)
        for (int64_t row = -shape.above; row < shape.rows + shape.below; row++)
            digest =
                digest_bytes(digest, first + plane * shape.plane_pitch + row * shape.pitch - shape.before,
                             shape.before + shape.bytes + shape.after);
    return digest;
}

/* What a task does to its output. Only additions commute. */
enum { BOX_UPDATE, BOX_OVERWRITE, BOX_ADD };

static inline void scramble_box(CE_GLOBAL uint8_t *first, ce_shape shape, uint32_t digest, int64_t change) {
    for (int64_t i = 0; i < shape.planes * shape.rows; i++) {
        CE_GLOBAL uint8_t *row = first + i / shape.rows * shape.plane_pitch + i % shape.rows * shape.pitch;
        for (int64_t at = 0; change == BOX_ADD && at < shape.bytes; at++)
            row[at] = (uint8_t)(row[at] + digest + (uint32_t)i);
        if (change != BOX_ADD)
            scramble_bytes(row, shape.bytes, digest + (uint32_t)i, change == BOX_OVERWRITE);
    }
}

enum { BOXES_SALT, BOXES_CHANGE, BOXES_CODE };

/* Output 0 is a receipt for what the index has read in both inputs. Output 1 is scrambled. */
static inline int mix_box_entries(SchedTask *s, void *rbuf, void *wbuf) {
    uint32_t digest = (uint32_t)ce_get_param(s, BOXES_SALT);
    for (int i = 0; i < 2; i++)
        digest = digest_box(digest, ce_get_input(s, rbuf, i), ce_get_input_shape(s, i));
    if (ce_get_param(s, BOXES_CODE))
        return (int)ce_get_param(s, BOXES_CODE);
    *(CE_GLOBAL uint32_t *)ce_get_output(s, wbuf, 0) = digest | 1;
    scramble_box(ce_get_output(s, wbuf, 1), ce_get_output_shape(s, 1), digest, ce_get_param(s, BOXES_CHANGE));
    return 0;
}

#endif
