#include "mpi/wire/transfers.h"

#include "containers/rectangle.h"
#include "mpi/wire/records.h"

#include <stdlib.h>

/* Up to the first, copying costs less than a message. The second keeps a count within MPI's int. */
enum { MAX_STREAMED_BYTES = 8 << 10, MAX_MESSAGE_BYTES = 1 << 30 };
/* Past this many comparisons, a task simply waits for all that was expected before it. */
enum { MAX_COMPARISONS = 1024 };

struct expected {
    struct footprint footprint;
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
                footprint_bytes(&expected->footprint));
}

/* Message number `i` of a transfer. False if it has fewer. */
static bool find_message(const struct footprint *whole, size_t i, struct footprint *message) {
    if (footprint_bytes(whole) <= MAX_MESSAGE_BYTES)
        return *message = *whole, i == 0;
    struct rectangle rectangle = rectangle_of(whole);
    struct chunk chunk;
    bool exists = rectangle_chunk(&rectangle, MAX_MESSAGE_BYTES, i, &chunk);
    *message = footprint_of_box(whole->start + chunk.from, chunk.rectangle.bytes, chunk.rectangle.rows,
                                whole->pitch, chunk.rectangle.planes, whole->plane_pitch);
    return exists;
}

static struct bulk describe(const struct footprint *message) {
    struct bulk bulk = {(void *)message->start, (int)message->bytes, MPI_BYTE, footprint_bytes(message),
                        MPI_REQUEST_NULL};
    if (footprint_is_run(message))
        return bulk;
    MPI_Datatype plane;
    MPI_Type_create_hvector((int)message->rows, (int)message->bytes, (MPI_Aint)message->pitch, MPI_BYTE,
                            &plane);
    MPI_Type_create_hvector((int)message->planes, 1, (MPI_Aint)message->plane_pitch, plane, &bulk.type);
    MPI_Type_free(&plane);
    MPI_Type_commit(&bulk.type);
    bulk.count = 1;
    return bulk;
}

void transfers_send(struct transfers *transfers, int to, const struct footprint *footprint) {
    struct footprint message;
    for (size_t i = 0; find_message(footprint, i, &message); i++) {
        const void *first = (const void *)message.start;
        if (footprint_bytes(&message) <= MAX_STREAMED_BYTES) {
            struct rectangle rectangle = rectangle_of(&message);
            rectangle.to = rectangle_dense_pitches(&rectangle);
            rectangle_copy(link_write(transfers->link, to, RECORD_BYTES, footprint_bytes(&message)), first,
                           &rectangle);
            continue;
        }
        link_send_bulk(transfers->link, to, describe(&message));
    }
}

void transfers_expect(struct transfers *transfers, int from, const struct footprint *footprint,
                      HTask subject) {
    struct footprint message;
    for (size_t i = 0; find_message(footprint, i, &message); i++) {
        struct expected *expected = fifo_add(&transfers->expected, 1);
        *expected = (struct expected){
            message, MPI_REQUEST_NULL, false, from, transfers->lane ? clock_ns() : 0, subject};
        if (footprint_bytes(&message) <= MAX_STREAMED_BYTES) {
            *(uint64_t *)fifo_add(&transfers->streamed[from], 1) = transfers->expected.end - 1;
            continue;
        }
        struct bulk bulk = describe(&message);
        MPI_Irecv(bulk.first, bulk.count, bulk.type, from, BULK_TAG, transfers->link->ranks,
                  &expected->request);
        bulk_release_type(&bulk);
    }
}

bool transfers_read(struct transfers *transfers, const struct record *record) {
    struct fifo *streamed = &transfers->streamed[record->from];
    if (fifo_is_empty(streamed))
        return false;
    struct expected *expected =
        fifo_at(&transfers->expected, *(uint64_t *)fifo_at(streamed, streamed->first++));
    struct rectangle rectangle = rectangle_of(&expected->footprint);
    rectangle.from = rectangle_dense_pitches(&rectangle);
    rectangle_copy((void *)expected->footprint.start, record->body, &rectangle);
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

bool transfers_are_filling(const struct transfers *transfers, const struct footprint *footprint) {
    const struct fifo *fifo = &transfers->expected;
    if (fifo->end - fifo->first > MAX_COMPARISONS)
        return true;
    for (uint64_t i = fifo->first; i < fifo->end; i++)
        if (footprints_overlap(&((const struct expected *)fifo_at(fifo, i))->footprint, footprint))
            return true;
    return false;
}

uint64_t transfers_fence(const struct transfers *transfers, struct ce_task *task, int first_list) {
    const struct fifo *fifo = &transfers->expected;
    uint64_t fence = fifo->end;
    for (size_t work = 0; task && fence > fifo->first && work < MAX_COMPARISONS; fence--) {
        const struct expected *expected = fifo_at(fifo, fence - 1);
        if (!expected->has_arrived && task_declares(task, first_list, footprint_hull(&expected->footprint)))
            break;
        work += 1 + task_entry_count(task);
    }
    return fence;
}
