#include "device/kernels/stage.h"

#include "os/thread.h"
#include "trace/trace.h"

#include <stdatomic.h>
#include <string.h>

enum { STACK_BYTES = 1 << 20 };

/* What the threads share. */
struct staging {
    const struct transfer *transfer;
    HTask subject;
    char *pinned;
    atomic_size_t next_offset, threads;
    atomic_int error;
};

/* It is on its way if it has an event. */
struct chunk {
    char *slot;
    size_t offset, bytes;
    void *event;
};

static void start_chunk(struct staging *staging, struct chunk *chunk) {
    const struct transfer *transfer = staging->transfer;
    chunk->offset = atomic_fetch_add(&staging->next_offset, STAGE_CHUNK_BYTES);
    if (chunk->offset >= transfer->bytes || staging->error)
        return;
    chunk->bytes = (size_t)ce_least_((int64_t)(transfer->bytes - chunk->offset), STAGE_CHUNK_BYTES);
    if (transfer->is_upload)
        memcpy(chunk->slot, transfer->here + chunk->offset, chunk->bytes);
    int error = transfer->start(transfer, chunk->offset, chunk->bytes, chunk->slot, &chunk->event);
    if (error)
        staging->error = error;
}

static void finish_chunk(struct staging *staging, struct chunk *chunk) {
    const struct transfer *transfer = staging->transfer;
    if (!chunk->event)
        return;
    int error = transfer->finish(transfer, chunk->event);
    chunk->event = NULL;
    if (error)
        staging->error = error;
    else if (!transfer->is_upload)
        memcpy(transfer->here + chunk->offset, chunk->slot, chunk->bytes);
}

static void *move_chunks(void *argument) {
    struct staging *staging = argument;
    trace_subject = staging->subject;
    char *slots = staging->pinned + atomic_fetch_add(&staging->threads, 1) * 2 * STAGE_CHUNK_BYTES;
    struct chunk chunks[2] = {{.slot = slots}, {.slot = slots + STAGE_CHUNK_BYTES}};
    int turn = 0;
    do {
        start_chunk(staging, &chunks[turn]);
        turn ^= 1;
        finish_chunk(staging, &chunks[turn]);
    } while (chunks[turn ^ 1].event);
    return NULL;
}

int stage(const struct transfer *transfer, char *pinned, const cpu_set_t *cpus) {
    struct staging staging = {transfer, trace_subject, pinned, 0, 0, 0};
    int64_t wanted = ce_least_(ce_least_(CPU_COUNT(cpus), MAX_STAGE_THREADS),
                               (int64_t)(transfer->bytes / STAGE_CHUNK_BYTES));
    pthread_t threads[MAX_STAGE_THREADS];
    int started = 0;
    while (started + 1 < wanted &&
           thread_start(&threads[started], cpus, STACK_BYTES, move_chunks, &staging) == 0)
        started++;
    move_chunks(&staging);
    while (started > 0)
        pthread_join(threads[--started], NULL);
    return staging.error;
}
