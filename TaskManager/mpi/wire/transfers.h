/* Moves bytes between two ranks, which rank 0 tells of each move in the same order. Few bytes travel in the
 * stream, and many in messages of their own, straight from and into place. A tile is one message. */
#ifndef MPI_WIRE_TRANSFERS_H
#define MPI_WIRE_TRANSFERS_H

#include "core/task/access.h"
#include "mpi/wire/link.h"
#include "trace/trace.h"

struct transfers {
    struct link *link;
    struct fifo expected;  /* in the order of the calls, from the oldest that has not arrived */
    struct fifo *streamed; /* by rank: the numbers of those that come in its stream */
    struct lane *lane;     /* NULL without a trace */
    int64_t lane_is_free_ns;
};

void transfers_open(struct transfers *transfers, struct link *link);
void transfers_close(struct transfers *transfers);

/* Records arrivals from now on, or stops for NULL. */
void transfers_trace(struct transfers *transfers, struct trace *trace);

/* Both take addresses of this rank. */
void transfers_send(struct transfers *transfers, int to, const struct footprint *footprint);
void transfers_expect(struct transfers *transfers, int from, const struct footprint *footprint,
                      HTask subject);

/* A reader for RECORD_BYTES, which may come before they are expected. */
bool transfers_read(struct transfers *transfers, const struct record *record);

/* False if nothing more has arrived. */
bool transfers_poll(struct transfers *transfers);

/* Whether some of these bytes are expected, and may not have arrived. */
bool transfers_are_filling(const struct transfers *transfers, const struct footprint *footprint);

/* Stands for the bytes that are expected in the task's lists from `first_list` on or, without a task,
 * anywhere. */
uint64_t transfers_fence(const struct transfers *transfers, struct ce_task *task, int first_list);

static inline bool transfers_have_passed(const struct transfers *transfers, uint64_t fence) {
    return fence <= transfers->expected.first;
}

static inline bool transfers_are_idle(const struct transfers *transfers) {
    return fifo_is_empty(&transfers->expected) && !link_is_sending(transfers->link);
}

#endif
