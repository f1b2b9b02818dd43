#include "network.h"

void read_blocks(HTask t, size_t i, const Network *network, Blocks blocks) {
    ce_set_input(t, i, blocks.data, network->blocks * blocks.bytes);
    ce_slice_input(t, i, ce_rows(blocks.bytes));
}

void write_blocks(HTask t, size_t i, const Network *network, Blocks blocks) {
    ce_set_output(t, i, blocks.data, network->blocks * blocks.bytes);
    ce_slice_output(t, i, ce_rows(blocks.bytes));
}

enum { BUFFERS = 5 };

static Blocks buffer(const Network *network, int i) {
    Blocks history = {network->history, HISTORY * BLOCK};
    return (Blocks[BUFFERS]){network->cells, network->starts, network->sources, network->weights, history}[i];
}

ce_status keep_network(const Network *network) {
    ce_status status = CE_OK;
    for (int i = 0; i < BUFFERS && status == CE_OK; i++)
        status = ce_keep(network->tm, buffer(network, i).data, network->blocks * buffer(network, i).bytes);
    return status;
}

ce_status acquire_network(const Network *network, ce_access access) {
    ce_status status = CE_OK;
    for (int i = 0; i < BUFFERS && status == CE_OK; i++)
        status = ce_acquire(network->tm, buffer(network, i).data, access);
    return status;
}

void release_network(const Network *network) {
    for (int i = 0; i < BUFFERS; i++)
        ce_release(network->tm, buffer(network, i).data);
}
