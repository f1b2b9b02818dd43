/* How a band's magnitudes reach output 0 of inverse_rows. Usually they are written there. A local store may
 * have no room for that, so with PUTS_MAGNITUDES the output stays in main memory: the magnitudes of each of
 * the row's parts replace the points that they came from, and leave by DMA. */
#ifndef FFT_SPE_SIMD_DELIVERY_H
#define FFT_SPE_SIMD_DELIVERY_H

#include "transform.h"

/* The room that a part of the row has for each pair of magnitudes, in pairs. */
enum { PAIR_ROOM = PUTS_MAGNITUDES ? sizeof(Complex) / sizeof(Words) : 1 };

#if PUTS_MAGNITUDES
#include <ceria/cell.h>

INLINE Words *place_for_pairs(const SchedTask *s, void *wbuf) {
    return ce_get_local(s);
}

INLINE void deliver_pairs(SchedTask *s, Words *pairs, const Plan *plan) {
    enum { TAG = 0 };
    ce_addr output = ce_get_output_addr(s, 0);
    size_t bytes = (size_t)ce_get_output_size(s, 0);
    size_t part_bytes = plan->points / plan->levels[0].radix * sizeof *pairs;
    size_t step = least(part_bytes, CE_DMA_MAX_BYTES); /* both are powers of two */
    for (size_t done = 0; done < bytes; done += step) {
        char *source = (char *)pairs + done / part_bytes * part_bytes * PAIR_ROOM + done % part_bytes;
        ce_dma_put(s, source, ce_addr_add(output, (int64_t)done), least(step, bytes - done), TAG);
    }
    ce_dma_wait_all(s, CE_TAG(TAG));
}
#else
#include <ceria/task.h>

INLINE Words *place_for_pairs(const SchedTask *s, void *wbuf) {
    return ce_get_output(s, wbuf, 0);
}

INLINE void deliver_pairs(SchedTask *s, Words *pairs, const Plan *plan) {}
#endif

#endif
