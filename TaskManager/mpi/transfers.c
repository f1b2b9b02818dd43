#include "mpi/transfers.h"

#include "mpi/records.h"

#include <stdlib.h>

/* Up to the first, copying costs less than a message. The second keeps a count within MPI's int. */
enum { MAX_STREAMED_BYTES = 8 << 10, MAX_MESSAGE_BYTES = 1 << 30 };
/* Past this many comparisons, a task simply waits for all that was expected before it. */
enum { MAX_COMPARISONS = 1024 };

struct expected {
    struct range range;
    MPI_Request request; /* MPI_REQUEST_NULL if it comes in the stream */
    int has_arrived, from;
    int64_t since_ns;
    HTask subject;
};

void transfers_open(struct transfers *transfers, struct link *link) {
    *transfers = (struct transfers){.link = link, .expected.item_bytes = sizeof(struct expected)};
    transfers->streamed = or_fatal(calloc((size_t)link->size, sizeof *transfers->streamed));
    for (int rank = 0; rank < link->size; rank++)
        transfers->streamed[rank].item_bytes = sizeof(uint64_t);
}

void transfers_close(struct transfers *transfers) {
    for (int rank = 0; rank < transfers->link->size; rank++)
        free(transfers->streamed[rank].items);
    free(transfers->streamed);
    free(transfers->expected.items);
}

void transfers_trace(struct transfers *transfers, struct trace *trace) {
    transfers->lane = trace ? or_fatal(trace_add_lane(trace, "link", "Arrivals")) : NULL;
    if (trace)
        transfers->lane->counts_ns = true;
}

/* Transfers overlap, and a lane's slices may not, so each starts no sooner than the one before has ended. */
static void record_arrival(struct transfers *transfers, const struct expected *expected) {
    int64_t start =
        expected->since_ns > transfers->lane_is_free_ns ? expected->since_ns : transfers->lane_is_free_ns;
    const char *name = expected->from == 0 ? "upload" : transfers->link->rank == 0 ? "download" : "copy";
    transfers->lane_is_free_ns = clock_ns();
    LANE_RECORD(transfers->lane, EVENT_TRANSFER, (uint64_t)start, HANDLE_FIELDS(expected->subject),
                (uintptr_t)name, (uint64_t)(transfers->lane_is_free_ns - start),
                range_bytes(expected->range));
}

/* Takes one message's worth off the front of *rest. */
static struct range next_message(struct range *rest) {
    struct range range =
        range_intersection(*rest, (struct range){rest->start, rest->start + MAX_MESSAGE_BYTES});
    rest->start = range.end;
    return range;
}

void transfers_send(struct transfers *transfers, int to, struct range rest) {
    while (!range_is_empty(rest)) {
        struct range range = next_message(&rest);
        size_t bytes = range_bytes(range);
        if (bytes <= MAX_STREAMED_BYTES)
            memcpy(link_write(transfers->link, to, RECORD_BYTES, bytes), (const void *)range.start, bytes);
        else
            link_send(transfers->link, to, BULK_TAG, (const void *)range.start, (int)bytes, NULL);
    }
}

void transfers_expect(struct transfers *transfers, int from, struct range rest, HTask subject) {
    while (!range_is_empty(rest)) {
        struct expected *expected = fifo_add(&transfers->expected, 1);
        *expected = (struct expected){
            next_message(&rest), MPI_REQUEST_NULL, false, from, transfers->lane ? clock_ns() : 0, subject};
        if (range_bytes(expected->range) <= MAX_STREAMED_BYTES)
            *(uint64_t *)fifo_add(&transfers->streamed[from], 1) = transfers->expected.end - 1;
        else
            MPI_Irecv((void *)expected->range.start, (int)range_bytes(expected->range), MPI_BYTE, from,
                      BULK_TAG, transfers->link->ranks, &expected->request);
    }
}

bool transfers_read(struct transfers *transfers, const struct record *record) {
    struct fifo *streamed = &transfers->streamed[record->from];
    if (fifo_is_empty(streamed))
        return false;
    struct expected *expected =
        fifo_at(&transfers->expected, *(uint64_t *)fifo_at(streamed, streamed->first++));
    memcpy((void *)expected->range.start, record->body, record->bytes);
    expected->has_arrived = true;
    return true;
}

bool transfers_poll(struct transfers *transfers) {
    struct fifo *fifo = &transfers->expected;
    uint64_t before = fifo->first;
    for (; !fifo_is_empty(fifo); fifo->first++) {
        struct expected *expected = fifo_at(fifo, fifo->first);
        if (expected->request != MPI_REQUEST_NULL)
            MPI_Test(&expected->request, &expected->has_arrived, MPI_STATUS_IGNORE);
        if (!expected->has_arrived)
            break;
        if (transfers->lane)
            record_arrival(transfers, expected);
    }
    return fifo->first != before;
}

uint64_t transfers_fence(const struct transfers *transfers, struct ce_task *task, int first_list) {
    const struct fifo *fifo = &transfers->expected;
    uint64_t fence = fifo->end;
    for (size_t work = 0; task && fence > fifo->first && work < MAX_COMPARISONS; fence--) {
        const struct expected *expected = fifo_at(fifo, fence - 1);
        if (!expected->has_arrived && task_declares(task, first_list, expected->range))
            break;
        work += 1 + task_entry_count(task);
    }
    return fence;
}
