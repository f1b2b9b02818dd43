/* A stream of records from each rank to each other, sent in batches. One thread at a time may use it. */
#ifndef MPI_WIRE_LINK_H
#define MPI_WIRE_LINK_H

#include "mpi/wire/fifo.h"

#include <mpi.h>

enum { STREAM_TAG, BULK_TAG, CLOCK_TAG, PROBE_TAG };

struct record {
    int from, kind;
    char *body; /* aligned to 8 bytes */
    size_t bytes;
};

/* False leaves the record, and those behind it from that rank, for a later poll. */
typedef bool record_reader(void *context, const struct record *record);

struct link {
    MPI_Comm ranks;
    int rank, size;
    struct peer *peers;
    struct peer *unflushed, *unread;
    struct peer *with_bulk; /* that has not all gone */
    MPI_Request receipt;
    char *message;
    struct fifo sends;
};

void link_open(struct link *link, MPI_Comm ranks);
/* For when every rank has received all that was sent to it. */
void link_close(struct link *link);

/* Stops waiting for what it has sent, whose memory is then never freed. */
void link_forsake(struct link *link);

/* Adds a record, and returns its body to fill in before the next call. */
void *link_write(struct link *link, int to, int kind, size_t bytes);
void link_flush(struct link *link);

/* Flushes, and waits until all has been sent. */
void link_drain(struct link *link);

/* A message apart from the stream, with BULK_TAG. */
struct bulk {
    void *first;
    int count;
    MPI_Datatype type; /* MPI_BYTE, or one of its own */
    size_t bytes;
    MPI_Request request;
};

/* Sends it without a copy, and takes its type over. */
void link_send_bulk(struct link *link, int to, struct bulk bulk);

/* MPI keeps a type for as long as a message uses it. */
static inline void bulk_release_type(struct bulk *bulk) {
    if (bulk->type != MPI_BYTE)
        MPI_Type_free(&bulk->type);
}

static inline bool link_is_sending(const struct link *link) {
    return !fifo_is_empty(&link->sends) || link->with_bulk;
}

/* False if nothing has been read. */
bool link_poll(struct link *link, record_reader *read, void *context);

/* For a reader: whether the last record that has come from that rank is an empty one of that kind. */
bool link_ends_with(const struct link *link, int from, int kind);

/* Polls between naps, until *awaited is 0. */
void link_await(struct link *link, record_reader *read, void *context, const int *awaited);

#endif
