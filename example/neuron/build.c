/* Places the cells, and links each to those within its reach. */
#include "common/random.h"
#include "network.h"

#include <string.h>

CE_EXTERN_TASK(flag_cells);
CE_EXTERN_TASK(link_cells);
CE_EXTERN_TASK(scale_rows);

enum { CELLS_A_RECEPTOR = 100 };

typedef struct Builder {
    Network *network;
    uint64_t seed, draws;
    double reach; /* the mean */
    int bin_width, side;
    size_t bin_count;
    uint32_t *bins; /* where each starts among the spots, and where the last ends */
    uint32_t *flags;
    Spot *unsorted;
} Builder;

static double draw(Builder *b) {
    return random_unit(b->seed, b->draws++);
}

static Spot draw_spot(Builder *b) {
    int32_t at[3];
    do {
        for (int axis = 0; axis < 3; axis++)
            at[axis] = (int32_t)(draw(b) * 2 * RADIUS);
    } while (squared(at[0] - RADIUS, at[1] - RADIUS, at[2] - RADIUS) >= (int64_t)RADIUS * RADIUS);
    return (Spot){at[0], at[1], at[2], (int32_t)(b->reach * (0.9 + 0.2 * draw(b)))};
}

static uint32_t *bin_of(const Builder *b, Spot spot) {
    return &b->bins[(spot.z / b->bin_width * b->side + spot.y / b->bin_width) * b->side +
                    spot.x / b->bin_width];
}

static void sort_into_bins(const Builder *b) {
    memset(b->bins, 0, (b->bin_count + 1) * sizeof *b->bins);
    for (size_t i = 0; i < b->network->count; i++)
        ++*bin_of(b, b->unsorted[i]);
    for (size_t i = 0; i < b->bin_count; i++)
        b->bins[i + 1] += b->bins[i];
    for (size_t i = b->network->count; i-- > 0;)
        b->network->spots[--*bin_of(b, b->unsorted[i])] = b->unsorted[i];
}

static HTask searching_task(const Builder *b, const ce_definition *definition) {
    HTask t = ce_create_task(b->network->tm, definition);
    ce_set_input(t, 0, b->network->spots, padded_count(b->network) * sizeof(Spot));
    ce_set_input(t, 1, b->bins, (b->bin_count + 1) * sizeof *b->bins);
    ce_gather_input(t, 0);
    ce_gather_input(t, 1);
    ce_set_param(t, BIN_WIDTH, b->bin_width);
    ce_set_param(t, BINS_A_SIDE, b->side);
    return t;
}

/* Draws each cell that has no flag, until all have one. */
static ce_status place_cells(Builder *b) {
    const Network *network = b->network;
    for (;;) {
        uint64_t draws = b->draws;
        for (size_t i = 0; i < network->count; i++)
            b->unsorted[i] = b->flags[i] ? network->spots[i] : draw_spot(b);
        if (b->draws == draws)
            return CE_OK;
        sort_into_bins(b);
        HTask t = searching_task(b, CE_TASK(flag_cells));
        write_blocks(t, 0, network, (Blocks){b->flags, BLOCK * sizeof *b->flags});
        ce_overwrite(t, 0);
        ce_iterate(t, BLOCK, network->blocks, 1);
        ce_status status = ce_wait(t);
        if (status != CE_OK)
            return status;
    }
}

/* Returns the most links that a block has. */
static size_t lay_out_rows(const Builder *b) {
    uint32_t *starts = b->network->starts.data, most = 0;
    for (size_t block = 0; block < b->network->blocks; block++, starts += BLOCK + 1) {
        for (size_t x = 0; x < BLOCK; x++)
            starts[x + 1] = starts[x] + b->flags[block * BLOCK + x];
        most = starts[BLOCK] > most ? starts[BLOCK] : most;
    }
    return most;
}

static void *allocate_zeros(TaskManager *tm, size_t bytes) {
    void *memory = ce_allocate(tm, bytes);
    return memory ? memset(memory, 0, bytes) : NULL;
}

static bool allocate_blocks(const Network *network, Blocks *blocks, size_t bytes) {
    *blocks = (Blocks){allocate_zeros(network->tm, network->blocks * bytes), bytes};
    return blocks->data;
}

static ce_status link_network(Builder *b) {
    Network *network = b->network;
    size_t links = lay_out_rows(b);
    if (!allocate_blocks(network, &network->sources, links * sizeof(uint32_t)) ||
        !allocate_blocks(network, &network->weights, links * sizeof(float)))
        return CE_ERR_MEMORY;
    for (size_t i = 0; i < network->count; i += CELLS_A_RECEPTOR)
        ((Cell *)network->cells.data)[(size_t)(draw(b) * (double)network->count)].is_receptor = true;
    ce_status status = keep_network(network);
    if (status != CE_OK)
        return status;

    HTask t = searching_task(b, CE_TASK(link_cells));
    read_blocks(t, 2, network, network->starts);
    write_blocks(t, 0, network, network->sources);
    write_blocks(t, 1, network, network->weights);
    ce_iterate(t, BLOCK, network->blocks, 1);

    t = ce_create_task(network->tm, CE_TASK(scale_rows));
    read_blocks(t, 0, network, network->starts);
    write_blocks(t, 0, network, network->weights);
    ce_iterate(t, BLOCK, network->blocks, 1);
    return ce_wait(t);
}

static bool allocate_for_cells(Builder *b) {
    Network *network = b->network;
    TaskManager *tm = network->tm;
    size_t count = padded_count(network);
    return (network->history = allocate_zeros(tm, HISTORY * count)) &&
           (network->spots = allocate_zeros(tm, count * sizeof(Spot))) &&
           (b->unsorted = ce_allocate(tm, count * sizeof(Spot))) &&
           (b->bins = ce_allocate(tm, (b->bin_count + 1) * sizeof *b->bins)) &&
           (b->flags = allocate_zeros(tm, count * sizeof *b->flags)) &&
           allocate_blocks(network, &network->cells, BLOCK * sizeof(Cell)) &&
           allocate_blocks(network, &network->starts, (BLOCK + 1) * sizeof(uint32_t));
}

ce_status build_network(TaskManager *tm, size_t count, uint64_t seed, Network *network) {
    *network = (Network){tm, count, .blocks = (count + BLOCK - 1) / BLOCK};
    Builder b = {network, seed, .reach = 0.15 * RADIUS * cbrt(2500.0 / (double)count)};
    b.bin_width = (int)(1.1 * b.reach) + 1;
    b.side = 2 * RADIUS / b.bin_width + 1;
    b.bin_count = (size_t)b.side * (size_t)b.side * (size_t)b.side;
    ce_status status = allocate_for_cells(&b) ? place_cells(&b) : CE_ERR_MEMORY;
    if (status != CE_OK || (status = link_network(&b)) != CE_OK)
        return status;
    ce_free(tm, b.unsorted);
    ce_free(tm, b.bins);
    return ce_free(tm, b.flags);
}
