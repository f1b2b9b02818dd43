/* A driver moves pageable memory at the speed of one thread's memcpy. Several threads, each with two slots of
 * pinned memory, come closer to the link's own rate. */
#ifndef DEVICE_KERNELS_STAGE_H
#define DEVICE_KERNELS_STAGE_H

#include "containers/rectangle.h"

#include <sched.h>
#include <stdbool.h>
#include <stddef.h>

enum {
    STAGE_CHUNK_BYTES = 2 << 20,
    MAX_STAGE_THREADS = 8,
    STAGE_PINNED_BYTES = MAX_STAGE_THREADS * 2 * STAGE_CHUNK_BYTES,
    MIN_STAGED_BYTES = 4 * STAGE_CHUNK_BYTES,
};

struct transfer {
    bool is_upload;
    char *here; /* in the host's memory */
    struct rectangle rectangle;
    /* Any thread. Both return 0 or the driver's error. The first starts to move a rectangle between `offset`
     * on the device and `slot`; if it sets *event, the second waits for that and frees it. */
    int (*start)(const struct transfer *transfer, size_t offset, const struct rectangle *rectangle,
                 char *slot, void **event);
    int (*finish)(const struct transfer *transfer, void *event);
};

/* Does the whole transfer through `pinned`, on some of `cpus`. Returns 0 or the driver's error. */
int stage(const struct transfer *transfer, char *pinned, const cpu_set_t *cpus);

#endif
