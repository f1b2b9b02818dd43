#include "tables.h"

#include <math.h>
#include <string.h>

/* Half of the smallest first-level cache in use: the rest is for twiddles, spills and what streams by. */
enum { CHUNK_BYTES = 16 * 1024 };

static Twiddle root_of_unity(size_t numerator, size_t denominator) {
    double angle = -2 * M_PI * (double)numerator / (double)denominator;
    return (Twiddle){(float)cos(angle), (float)sin(angle)};
}

size_t plan_bytes(size_t points) {
    return sizeof(Plan) + points * sizeof(Twiddle);
}

/* A butterfly should stay in registers: radix 8 does in the 32 of AVX-512, and radix 4 in 16. The other
 * radix takes up the bits that are left over. */
size_t first_radix(size_t points, size_t lanes) {
    if (points <= LARGEST_RADIX)
        return points;
    if (lanes == MOST_LANES)
        return points == 16 ? 4 : 8;
    return __builtin_ctzl(points) % 2 ? 8 : 4;
}

/* A block holds the frequencies that leave one residue modulo the number of blocks. Going backwards lets
 * the children's residues replace their parents' in place. */
static void split_blocks(Twiddle *twiddles, uint16_t *residues, size_t blocks, size_t radix) {
    for (size_t block = blocks; block-- > 0;) {
        size_t residue = residues[block];
        for (size_t k = 1; k < radix; k++)
            twiddles[block * (radix - 1) + k - 1] = root_of_unity(residue * k, blocks * radix);
        for (size_t k = 0; k < radix; k++)
            residues[block * radix + k] = (uint16_t)(residue + k * blocks);
    }
}

void make_plan(Plan *plan, uint16_t *frequencies, size_t points, size_t lanes) {
    size_t chunk_points = CHUNK_BYTES / (lanes * sizeof(Twiddle));
    *plan = (Plan){.points = points, .chunk_points = points < chunk_points ? points : chunk_points};
    frequencies[0] = 0;
    for (uint32_t blocks = 1; blocks < points;) {
        uint32_t size_bits = (uint32_t)__builtin_ctzl(points / blocks),
                 radix = first_radix(points / blocks, lanes);
        plan->levels[plan->level_count++] = (Level){radix, size_bits, blocks - 1};
        split_blocks(plan->twiddles + blocks - 1, frequencies, blocks, radix);
        blocks *= radix;
    }
}

/* Any columns may share a strip, so they are listed in the scrambled order, which walks memory forwards.
 * Lanes that are left over keep a reach of 0. */
void make_strips(Column *columns, StripMask *masks, size_t strips, StopBand band, const uint16_t *frequencies,
                 size_t padded_width, size_t padded_height, size_t lanes) {
    size_t points = padded_width / 2, count = 0;
    memset(columns, 0, strips * lanes * sizeof *columns);
    memset(masks, 0, strips * sizeof *masks);
    uint16_t positions[LARGEST_SIDE / 2 + 1] = {0}; /* bin `points` is bin 0 again, at position 0 */
    for (size_t i = 0; i < points; i++)
        positions[frequencies[i]] = (uint16_t)i;

    for (size_t i = 0; i <= points; i++) {
        size_t u = i < points ? frequencies[i] : points, reach = stop_band_reach(band, u);
        if (reach == 0)
            continue;
        Twiddle turn = root_of_unity(u, padded_width);
        columns[count] = (Column){positions[u], positions[points - u], {(1 + turn.im) / 2, -turn.re / 2}};
        bool counts_twice = u == 0 || u == points; /* both its shares go back to the same point */
        StripMask *mask = &masks[count / lanes];
        mask->reach[count % lanes] = (int32_t)reach;
        mask->gain[count % lanes] = (counts_twice ? 0.5f : 1) / (float)(points * padded_height);
        count++;
    }
}
