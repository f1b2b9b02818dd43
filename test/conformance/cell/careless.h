/* A body that copies input 0 to output 0, with the mistake that parameter 0 names. It is defined as a task
 * twice: in a file with <ceria/cell.h>, and in one without. */
#ifndef TEST_CONFORMANCE_CELL_CARELESS_H
#define TEST_CONFORMANCE_CELL_CARELESS_H

#include <ceria/task.h>

typedef enum Slip { NO_SLIP, WRITES_INPUT, WRITES_AFTER, WRITES_BEFORE, SKIPS_BYTES } Slip;

/* Where WRITES_INPUT and SKIPS_BYTES happen. Only the last index slips. */
enum { SLIP_AT = 40, SKIPPED_BYTES = 8 };

static inline int copy_carelessly(SchedTask *s, void *rbuf, void *wbuf) {
    uint8_t *in = (uint8_t *)ce_get_input(s, rbuf, 0), *out = ce_get_output(s, wbuf, 0);
    int64_t bytes = ce_get_output_size(s, 0), slip = s->x == s->nx - 1 ? ce_get_param(s, 0) : NO_SLIP;
    for (int64_t i = 0; i < bytes; i++)
        if (slip != SKIPS_BYTES || i < SLIP_AT || i >= SLIP_AT + SKIPPED_BYTES)
            out[i] = in[i];
    if (slip == WRITES_INPUT)
        in[SLIP_AT]++;
    if (slip == WRITES_AFTER)
        out[bytes] = 0;
    if (slip == WRITES_BEFORE)
        out[-1] = 0;
    return 0;
}

#endif
