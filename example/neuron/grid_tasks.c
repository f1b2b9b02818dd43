/* The tasks that build a network. Index (x, y) is cell x of block y. */
#include "grid.h"

static int clamped(int bin, int side) {
    return bin < 0 ? 0 : bin < side ? bin : side - 1;
}

/* Counts the others within the cell's reach, given the spots and where each bin starts among them. If there
 * are `sources`, it lists them there, with weights that fall with distance. */
static uint32_t find_neighbours(SchedTask *s, void *rbuf, CE_GLOBAL uint32_t *sources,
                                CE_GLOBAL float *weights) {
    CE_GLOBAL const Spot *spots = ce_get_input(s, rbuf, 0);
    CE_GLOBAL const uint32_t *bins = ce_get_input(s, rbuf, 1);
    int width = (int)ce_get_param(s, BIN_WIDTH), side = (int)ce_get_param(s, BINS_A_SIDE);
    uint32_t self = (uint32_t)(s->y * BLOCK + s->x), count = 0;
    Spot own = ce_gather(s, &spots[self]);
    int left = clamped(own.x / width - 1, side), right = clamped(own.x / width + 1, side);
    int64_t limit = (int64_t)own.reach * own.reach;
    for (int z = clamped(own.z / width - 1, side); z <= clamped(own.z / width + 1, side); z++) {
        for (int y = clamped(own.y / width - 1, side); y <= clamped(own.y / width + 1, side); y++) {
            CE_GLOBAL const uint32_t *line = bins + (z * side + y) * side;
            for (uint32_t i = ce_gather(s, &line[left]), end = ce_gather(s, &line[right + 1]); i < end; i++) {
                Spot other = ce_gather(s, &spots[i]);
                int64_t distance = squared(other.x - own.x, other.y - own.y, other.z - own.z);
                bool is_heard = (distance < limit) & (i != self);
                if (sources && is_heard) {
                    sources[count] = i;
                    weights[count] = (float)(2 * limit - distance);
                }
                count += is_heard;
            }
        }
    }
    return count;
}

/* The flag of a cell that passes is its number of neighbours. */
static int flag_cells(SchedTask *s, void *rbuf, void *wbuf) {
    CE_GLOBAL uint32_t *flags = ce_get_output(s, wbuf, 0);
    uint32_t count = find_neighbours(s, rbuf, NULL, NULL);
    flags[s->x] = count > 2 ? count : 0;
    return 0;
}
CE_DEFINE_TASK(flag_cells);

static int link_cells(SchedTask *s, void *rbuf, void *wbuf) {
    CE_GLOBAL const uint32_t *starts = ce_get_input(s, rbuf, 2);
    CE_GLOBAL uint32_t *sources = ce_get_output(s, wbuf, 0);
    CE_GLOBAL float *weights = ce_get_output(s, wbuf, 1);
    find_neighbours(s, rbuf, sources + starts[s->x], weights + starts[s->x]);
    return 0;
}
CE_DEFINE_TASK(link_cells);

static int scale_rows(SchedTask *s, void *rbuf, void *wbuf) {
    CE_GLOBAL const uint32_t *starts = ce_get_input(s, rbuf, 0);
    CE_GLOBAL float *weights = ce_get_output(s, wbuf, 0);
    float sum = 0;
    for (uint32_t j = starts[s->x]; j < starts[s->x + 1]; j++)
        sum += weights[j];
    for (uint32_t j = starts[s->x]; j < starts[s->x + 1]; j++)
        weights[j] /= sum;
    return 0;
}
CE_DEFINE_TASK(scale_rows);
