#include "mpi/wire/link.h"

#include "mpi/wire/relay.h"
#include "os/clock.h"

#include <stdlib.h>

/* A batch goes in messages of this size, within what Open MPI sends over TCP without a handshake. */
enum { MESSAGE_BYTES = 32 << 10, KIND_BITS = 8, RECORD_ALIGNMENT = 8 };

/* A record is a word with its size and kind, and then its body. */
typedef uint64_t record_head;

struct peer {
    struct fifo in, out;  /* of bytes */
    struct fifo bulk;     /* its messages that have not been seen to end */
    uint64_t next_bulk;   /* the first of those that has not started */
    size_t started_bytes; /* of the ones before */
    struct peer *next_unflushed, *next_unread, *next_with_bulk;
    bool is_unread;
};

struct send {
    MPI_Request request;
    void *owned;
};

static void listen_for_message(struct link *link) {
    MPI_Irecv(link->message, MESSAGE_BYTES, MPI_BYTE, MPI_ANY_SOURCE, STREAM_TAG, link->ranks,
              &link->receipt);
}

void link_open(struct link *link, MPI_Comm ranks) {
    *link = (struct link){.ranks = ranks, .sends.item_bytes = sizeof(struct send)};
    MPI_Comm_rank(ranks, &link->rank);
    MPI_Comm_size(ranks, &link->size);
    link->peers = or_fatal(memory_allocate_zeroed((size_t)link->size * sizeof *link->peers));
    for (struct peer *peer = link->peers; peer < link->peers + link->size; peer++) {
        peer->in.item_bytes = peer->out.item_bytes = 1;
        peer->bulk.item_bytes = sizeof(struct bulk);
    }
    link->message = or_fatal(malloc(MESSAGE_BYTES));
    listen_for_message(link);
}

static void start_bulk(const struct link *link, struct peer *peer, size_t window_bytes) {
    while (peer->next_bulk < peer->bulk.end && peer->started_bytes < window_bytes) {
        struct bulk *bulk = fifo_at(&peer->bulk, peer->next_bulk++);
        peer->started_bytes += bulk->bytes;
        MPI_Isend(bulk->first, bulk->count, bulk->type, (int)(peer - link->peers), BULK_TAG, link->ranks,
                  &bulk->request);
        bulk_release_type(bulk);
    }
}

static void reap_bulk(const struct link *link, struct peer *peer) {
    for (int has_ended = true; has_ended && !fifo_is_empty(&peer->bulk); peer->bulk.first += has_ended) {
        struct bulk *bulk = fifo_at(&peer->bulk, peer->bulk.first);
        MPI_Test(&bulk->request, &has_ended, MPI_STATUS_IGNORE);
        peer->started_bytes -= has_ended ? bulk->bytes : 0;
        start_bulk(link, peer, BULK_WINDOW_BYTES);
    }
}

static void reap_sends(struct link *link) {
    for (struct peer **place = &link->with_bulk, *peer; (peer = *place);) {
        reap_bulk(link, peer);
        if (fifo_is_empty(&peer->bulk))
            *place = peer->next_with_bulk;
        else
            place = &peer->next_with_bulk;
    }
    for (int has_ended = true; has_ended && !fifo_is_empty(&link->sends); link->sends.first += has_ended) {
        struct send *send = fifo_at(&link->sends, link->sends.first);
        MPI_Test(&send->request, &has_ended, MPI_STATUS_IGNORE);
        if (has_ended)
            free(send->owned);
    }
}

static void nap_since(int64_t start) {
    nanosleep(&(struct timespec){.tv_nsec = relay_nap_ns(clock_ns() - start, false)}, NULL);
}

void link_drain(struct link *link) {
    link_flush(link);
    for (int64_t start = clock_ns(); reap_sends(link), link_is_sending(link);)
        nap_since(start);
}

void link_forsake(struct link *link) {
    link_flush(link);
    for (reap_sends(link); !fifo_is_empty(&link->sends); link->sends.first++) {
        struct send *send = fifo_at(&link->sends, link->sends.first);
        MPI_Request_free(&send->request);
    }
    for (struct peer *peer; (peer = link->with_bulk); link->with_bulk = peer->next_with_bulk)
        for (start_bulk(link, peer, SIZE_MAX); !fifo_is_empty(&peer->bulk); peer->bulk.first++)
            MPI_Request_free(&((struct bulk *)fifo_at(&peer->bulk, peer->bulk.first))->request);
}

void link_close(struct link *link) {
    link_drain(link);
    MPI_Cancel(&link->receipt);
    MPI_Wait(&link->receipt, MPI_STATUS_IGNORE);
    for (int rank = 0; rank < link->size; rank++) {
        free(link->peers[rank].in.items);
        free(link->peers[rank].out.items);
        free(link->peers[rank].bulk.items);
    }
    free(link->peers);
    free(link->message);
    free(link->sends.items);
}

static size_t record_bytes(size_t body_bytes) {
    return sizeof(record_head) + round_up(body_bytes, RECORD_ALIGNMENT);
}

void *link_write(struct link *link, int to, int kind, size_t bytes) {
    struct peer *peer = &link->peers[to];
    if (fifo_is_empty(&peer->out)) {
        peer->next_unflushed = link->unflushed;
        link->unflushed = peer;
    }
    record_head *head = fifo_add(&peer->out, record_bytes(bytes));
    head[record_bytes(bytes) / sizeof *head - 1] = 0; /* the padding */
    *head = bytes << KIND_BITS | (record_head)kind;
    return head + 1;
}

void link_send_bulk(struct link *link, int to, struct bulk bulk) {
    struct peer *peer = &link->peers[to];
    if (fifo_is_empty(&peer->bulk)) {
        peer->next_with_bulk = link->with_bulk;
        link->with_bulk = peer;
    }
    *(struct bulk *)fifo_add(&peer->bulk, 1) = bulk;
    start_bulk(link, peer, BULK_WINDOW_BYTES);
}

/* The copy is freed afterwards. */
static void send_copy(struct link *link, int to, char *copy, size_t bytes) {
    struct send *send = fifo_add(&link->sends, 1);
    send->owned = copy;
    MPI_Isend(copy, (int)bytes, MPI_BYTE, to, STREAM_TAG, link->ranks, &send->request);
}

void link_flush(struct link *link) {
    for (struct peer *peer; (peer = link->unflushed); link->unflushed = peer->next_unflushed) {
        for (struct fifo *out = &peer->out; !fifo_is_empty(out);) {
            size_t bytes = (size_t)ce_least_((int64_t)(out->end - out->first), MESSAGE_BYTES);
            int to = (int)(peer - link->peers);
            char *first = fifo_at(out, out->first), *copy = malloc(bytes);
            if (copy)
                send_copy(link, to, memcpy(copy, first, bytes), bytes);
            else /* it only waits longer */
                MPI_Send(first, (int)bytes, MPI_BYTE, to, STREAM_TAG, link->ranks);
            out->first += bytes;
        }
    }
}

/* False if there was none. */
static bool receive_message(struct link *link) {
    int has_come = 0, bytes = 0;
    MPI_Status status;
    MPI_Test(&link->receipt, &has_come, &status);
    if (!has_come)
        return false;
    MPI_Get_count(&status, MPI_BYTE, &bytes);
    struct peer *peer = &link->peers[status.MPI_SOURCE];
    memcpy(fifo_add(&peer->in, (size_t)bytes), link->message, (size_t)bytes);
    if (!peer->is_unread) {
        peer->next_unread = link->unread;
        link->unread = peer;
    }
    peer->is_unread = true;
    listen_for_message(link);
    return true;
}

/* False if the reader has left a record. */
static bool read_records(struct fifo *in, int from, record_reader *read, void *context, bool *has_read) {
    while (!fifo_is_empty(in)) {
        record_head *head = fifo_at(in, in->first);
        struct record record = {from, (int)(*head % (1 << KIND_BITS)), (char *)(head + 1),
                                *head >> KIND_BITS};
        if (in->end - in->first < record_bytes(record.bytes))
            return true;
        if (!read(context, &record))
            return false;
        in->first += record_bytes(record.bytes);
        *has_read = true;
    }
    return true;
}

static bool read_streams(struct link *link, record_reader *read, void *context) {
    bool has_read = false;
    for (struct peer **place = &link->unread, *peer; (peer = *place);) {
        peer->is_unread = !read_records(&peer->in, (int)(peer - link->peers), read, context, &has_read);
        if (peer->is_unread)
            place = &peer->next_unread;
        else
            *place = peer->next_unread;
    }
    return has_read;
}

/* It walks the records only if the last word looks like such a head. */
bool link_ends_with(const struct link *link, int from, int kind) {
    const struct fifo *in = &link->peers[from].in;
    uint64_t at = in->first, last = in->end - sizeof(record_head);
    if (fifo_is_empty(in) || *(const record_head *)fifo_at(in, last) != (record_head)kind)
        return false;
    while (at < last)
        at += record_bytes(*(const record_head *)fifo_at(in, at) >> KIND_BITS);
    return at == last;
}

/* A record that was left may have been waiting for one from another rank. */
bool link_poll(struct link *link, record_reader *read, void *context) {
    bool has_news = false;
    while (receive_message(link))
        has_news = true;
    while (read_streams(link, read, context))
        has_news = true;
    reap_sends(link);
    return has_news;
}

void link_await(struct link *link, record_reader *read, void *context, const int *awaited) {
    for (int64_t start = clock_ns();;) {
        link_flush(link);
        start = link_poll(link, read, context) ? clock_ns() : start;
        if (*awaited == 0)
            return;
        nap_since(start);
    }
}
