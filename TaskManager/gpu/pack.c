/* Gathers any number of entries into one storage. Those that overlap still do so there. */
#include "gpu/launch.h"

#include "os/memory.h"
#include "tuning.h"

#include <stdlib.h>

/* A run of one storage, and where it goes. */
struct cluster {
    struct binding from;
    size_t to;
    int entry;
};

static int by_location(const void *first, const void *second) {
    const struct location *a = &((const struct cluster *)first)->from.at;
    const struct location *b = &((const struct cluster *)second)->from.at;
    if (a->storage != b->storage)
        return (uintptr_t)a->storage < (uintptr_t)b->storage ? -1 : 1;
    return (a->offset > b->offset) - (a->offset < b->offset);
}

/* Merges sorted one-entry clusters in place, and gives each entry its offset. Returns how many are left. */
static int lay_out(struct cluster *clusters, int count, struct binding *packed) {
    int merged = 0;
    size_t end = 0;
    for (int i = 0; i < count; i++) {
        struct cluster next = clusters[i], *last = &clusters[merged ? merged - 1 : 0];
        if (!merged || last->from.at.storage != next.from.at.storage ||
            next.from.at.offset > last->from.at.offset + last->from.bytes) {
            last = &clusters[merged++];
            *last = next;
            last->to = round_up(end, DEVICE_ALIGNMENT) + next.from.at.offset % DEVICE_ALIGNMENT;
        }
        size_t within = next.from.at.offset - last->from.at.offset;
        if (within + next.from.bytes > last->from.bytes)
            last->from.bytes = within + next.from.bytes;
        end = last->to + last->from.bytes;
        packed[next.entry] = next.from;
        packed[next.entry].at.offset = last->to + within;
    }
    return merged;
}

ce_status pack_open(const struct launch *launch, struct binding *packed, void **storage) {
    struct device *device = &launch->gpu->device;
    struct cluster *clusters = calloc((size_t)launch->entry_count + 1, sizeof *clusters);
    if (!clusters)
        return error_no_memory();
    int count = 0;
    for (int i = 0; i < launch->entry_count; i++)
        if (launch->bindings[i].bytes > 0)
            clusters[count++] = (struct cluster){.from = launch->bindings[i], .entry = i};
    qsort(clusters, (size_t)count, sizeof *clusters, by_location);
    count = lay_out(clusters, count, packed);

    ce_status status = CE_OK;
    if (count > 0)
        status = launch_take_temporary(launch, clusters[count - 1].to + clusters[count - 1].from.bytes,
                                       "gathering its many entries", storage);
    for (int i = 0; i < count && status == CE_OK; i++)
        status = device->copy(device, (struct location){*storage, clusters[i].to}, clusters[i].from.at,
                              clusters[i].from.bytes);
    for (int i = 0; i < launch->entry_count; i++)
        packed[i].at.storage = *storage;
    free(clusters);
    return status;
}

ce_status pack_close(const struct launch *launch, const struct binding *packed) {
    struct device *device = &launch->gpu->device;
    ce_status status = CE_OK;
    for (int i = launch->call->counts[INPUTS]; i < launch->entry_count && status == CE_OK; i++)
        if (packed[i].bytes > 0)
            status = device->copy(device, launch->bindings[i].at, packed[i].at, packed[i].bytes);
    return status;
}
