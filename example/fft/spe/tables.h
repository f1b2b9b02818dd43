/* What the host prepares for the tuned CPU stages, and how their buffers are laid out.
 *
 * Each lane of a vector works on a transform of its own, so butterflies need no shuffles. A `band` is as
 * many rows as there are lanes, and a `strip` as many columns of the spectrum. */
#ifndef FFT_SPE_TABLES_H
#define FFT_SPE_TABLES_H

#include "filter.h"

enum { MOST_LANES = 16, MOST_LEVELS = 8, LARGEST_RADIX = 8, PIXELS_PER_WORD = 4 };

/* How many tiles one DMA list moves, for the tasks that use such lists. */
enum { TILES_A_BATCH = 32 };

typedef struct Twiddle {
    float re, im;
} Twiddle;

/* One step of a transform: it splits each block of 2^size_bits points into `radix` smaller ones. */
typedef struct Level {
    uint32_t radix, size_bits;
    uint32_t first_twiddle; /* each block has radix - 1 twiddles, the same for all its butterflies */
} Level;

/* A complex transform in place. Forward, it leaves the bins in a scrambled order, which is the order that
 * the inverse takes. */
typedef struct Plan {
    uint32_t points;
    uint32_t chunk_points; /* a block that fits the first-level cache */
    uint32_t level_count;
    Level levels[MOST_LEVELS];
    Twiddle twiddles[];
} Plan;

/* A row of W reals is transformed as W / 2 complex points Z. Its own bin u is then
 * weight * Z(u) + (1 - weight) * conj Z(W / 2 - u). */
typedef struct Column {
    uint16_t position, partner; /* of those two in the scrambled order */
    Twiddle weight;
} Column;

/* Lane i keeps the bins with |v| under reach[i], multiplied by gain[i]. */
typedef struct StripMask {
    int32_t reach[MOST_LANES];
    float gain[MOST_LANES];
} StripMask;

size_t plan_bytes(size_t points);

/* The radix of the first level of a plan. */
size_t first_radix(size_t points, size_t lanes);

/* Also stores the frequency that the forward transform leaves at each position. */
void make_plan(Plan *plan, uint16_t *frequencies, size_t points, size_t lanes);

/* Fills `strips` masks, and `lanes` columns for each: at least those that the stop band touches.
 * `frequencies` is that of the rows' plan. */
void make_strips(Column *columns, StripMask *masks, size_t strips, StopBand band, const uint16_t *frequencies,
                 size_t padded_width, size_t padded_height, size_t lanes);

#endif
