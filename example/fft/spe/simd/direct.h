/* How the row tasks reach their tiles and magnitudes where there is room: through the entries' pointers.
 * cell/by_dma.h has the same four functions for a local store. */
#ifndef FFT_SPE_SIMD_DIRECT_H
#define FFT_SPE_SIMD_DIRECT_H

#include "tiles.h"

INLINE void write_tiles(SchedTask *s, void *wbuf, Complex *points, const Plan *plan, const Column *columns) {
    gather_tiles(ce_get_output(s, wbuf, 0), ce_get_output_shape(s, 0), points, columns);
}

INLINE void read_tiles(SchedTask *s, void *rbuf, Complex *points, const Plan *plan, const Column *columns) {
    const char *tiles = ce_get_input(s, rbuf, 3);
    ce_shape shape = ce_get_input_shape(s, 3);
    for (int64_t strip = 0; strip < TILES_AHEAD; strip++)
        prefetch_tile(tiles, shape, strip);
    memset(points, 0, plan->points * sizeof *points);
    scatter_tiles(points, tiles, shape, columns);
}

INLINE Words *place_for_pairs(const SchedTask *s, void *wbuf) {
    return ce_get_output(s, wbuf, 0);
}

INLINE void deliver_pairs(SchedTask *s, Words *pairs, const Plan *plan) {}

#endif
