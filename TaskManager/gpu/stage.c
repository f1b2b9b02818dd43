/* A driver moves pageable memory at the speed of one thread's memcpy. Several threads, each with two pinned
 * slots, come closer to the link's own rate. */
#include "gpu/buffer.h"

#include "os/thread.h"

#include <stdatomic.h>
#include <string.h>

enum {
    CHUNK_BYTES = 2 << 20,
    MIN_STAGED_BYTES = 4 * CHUNK_BYTES,
    MAX_PORTERS = 8,
    PORTER_STACK_BYTES = 1 << 20
};

struct haul {
    struct gpu *gpu;
    HTask subject;
    cl_command_queue queue;
    bool is_upload;
    struct location there;
    char *here, *slots;
    size_t bytes;
    atomic_size_t next;
    atomic_int porters;
    _Atomic cl_int error;
};

/* A chunk on its way, if it has an event. */
struct load {
    char *slot;
    size_t offset, bytes;
    cl_event event;
};

static void note(struct haul *haul, cl_int error) {
    if (error != CL_SUCCESS)
        haul->error = error;
}

static void start_load(struct haul *haul, struct load *load) {
    load->offset = atomic_fetch_add(&haul->next, CHUNK_BYTES);
    if (load->offset >= haul->bytes || haul->error != CL_SUCCESS)
        return;
    load->bytes = haul->bytes - load->offset < CHUNK_BYTES ? haul->bytes - load->offset : CHUNK_BYTES;
    cl_mem storage = buffer_handle(haul->there);
    size_t there = haul->there.offset + load->offset;
    if (haul->is_upload) {
        memcpy(load->slot, haul->here + load->offset, load->bytes);
        note(haul, clEnqueueWriteBuffer(haul->queue, storage, CL_FALSE, there, load->bytes, load->slot, 0,
                                        NULL, &load->event));
    } else {
        note(haul, clEnqueueReadBuffer(haul->queue, storage, CL_FALSE, there, load->bytes, load->slot, 0,
                                       NULL, &load->event));
    }
    gpu_profile(haul->gpu, load->event, transfer_note(haul->is_upload, load->bytes));
    note(haul, clFlush(haul->queue));
}

static void end_load(struct haul *haul, struct load *load) {
    if (!load->event)
        return;
    cl_int error = gpu_await(haul->gpu, haul->queue, load->event);
    note(haul, error);
    clReleaseEvent(load->event);
    load->event = NULL;
    if (!haul->is_upload && error == CL_SUCCESS)
        memcpy(haul->here + load->offset, load->slot, load->bytes);
}

static void *carry(void *argument) {
    struct haul *haul = argument;
    trace_subject = haul->subject;
    char *slots = haul->slots + (size_t)atomic_fetch_add(&haul->porters, 1) * 2 * CHUNK_BYTES;
    struct load loads[2] = {{.slot = slots}, {.slot = slots + CHUNK_BYTES}};
    int turn = 0;
    do {
        start_load(haul, &loads[turn]);
        turn ^= 1;
        end_load(haul, &loads[turn]);
    } while (loads[turn ^ 1].event);
    return NULL;
}

bool gpu_stage(struct gpu *gpu, cl_command_queue queue, struct location there, void *here, size_t bytes,
               cl_int *error) {
    if (bytes < MIN_STAGED_BYTES || gpu->shares_host_memory || CPU_COUNT(&gpu->cpus) < 2 ||
        gpu_is_pinned(gpu, here, bytes))
        return false;
    bool is_upload = queue == gpu->uploads;
    char **slots = &gpu->staging[is_upload];
    if (!*slots && !(*slots = gpu_pin(gpu, (size_t)MAX_PORTERS * 2 * CHUNK_BYTES)))
        return false;
    struct haul haul = {gpu, trace_subject, queue, is_upload, there, here, *slots, bytes, 0, 0, CL_SUCCESS};
    int64_t wanted = ce_least_(ce_least_(CPU_COUNT(&gpu->cpus), MAX_PORTERS), (int64_t)(bytes / CHUNK_BYTES));
    pthread_t threads[MAX_PORTERS];
    int started = 0;
    while (started + 1 < wanted &&
           thread_start(&threads[started], &gpu->cpus, PORTER_STACK_BYTES, carry, &haul) == 0)
        started++;
    carry(&haul);
    while (started > 0)
        pthread_join(threads[--started], NULL);
    *error = haul.error;
    return true;
}
