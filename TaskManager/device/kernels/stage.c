#include "device/kernels/stage.h"

#include "os/thread.h"
#include "trace/trace.h"

#include <stdatomic.h>

enum { STACK_BYTES = 1 << 20 };

/* What the threads share. */
struct staging {
    const struct transfer *transfer;
    HTask subject;
    char *pinned;
    atomic_size_t next_chunk, threads;
    atomic_int error;
};

/* It is on its way if it has an event. */
struct slot {
    char *pinned;
    struct chunk chunk;
    void *event;
};

/* A chunk goes in two legs, to the slot and from it, where it lies dense. */
static struct rectangle leg(const struct slot *slot, bool is_to_slot) {
    struct rectangle rectangle = slot->chunk.rectangle;
    *(is_to_slot ? &rectangle.to : &rectangle.from) = rectangle_dense_pitches(&rectangle);
    return rectangle;
}

static void start_chunk(struct staging *staging, struct slot *slot) {
    const struct transfer *transfer = staging->transfer;
    size_t number = atomic_fetch_add(&staging->next_chunk, 1);
    if (!rectangle_chunk(&transfer->rectangle, STAGE_CHUNK_BYTES, number, &slot->chunk) || staging->error)
        return;
    struct rectangle on_host = leg(slot, true), crossing = leg(slot, !transfer->is_upload);
    if (transfer->is_upload)
        rectangle_copy(slot->pinned, transfer->here + slot->chunk.from, &on_host);
    int error = transfer->start(transfer, transfer->is_upload ? slot->chunk.to : slot->chunk.from, &crossing,
                                slot->pinned, &slot->event);
    if (error)
        staging->error = error;
}

static void finish_chunk(struct staging *staging, struct slot *slot) {
    const struct transfer *transfer = staging->transfer;
    if (!slot->event)
        return;
    int error = transfer->finish(transfer, slot->event);
    slot->event = NULL;
    struct rectangle on_host = leg(slot, false);
    if (error)
        staging->error = error;
    else if (!transfer->is_upload)
        rectangle_copy(transfer->here + slot->chunk.to, slot->pinned, &on_host);
}

static void *move_chunks(void *argument) {
    struct staging *staging = argument;
    trace_subject = staging->subject;
    char *pinned = staging->pinned + atomic_fetch_add(&staging->threads, 1) * 2 * STAGE_CHUNK_BYTES;
    struct slot slots[2] = {{.pinned = pinned}, {.pinned = pinned + STAGE_CHUNK_BYTES}};
    int turn = 0;
    do {
        start_chunk(staging, &slots[turn]);
        turn ^= 1;
        finish_chunk(staging, &slots[turn]);
    } while (slots[turn ^ 1].event);
    return NULL;
}

int stage(const struct transfer *transfer, char *pinned, const cpu_set_t *cpus) {
    struct staging staging = {transfer, trace_subject, pinned, 0, 0, 0};
    int64_t wanted = ce_least_(ce_least_(CPU_COUNT(cpus), MAX_STAGE_THREADS),
                               (int64_t)(rectangle_bytes(&transfer->rectangle) / STAGE_CHUNK_BYTES));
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
