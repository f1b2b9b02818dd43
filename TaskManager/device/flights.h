/* The tasks in a device's streams. A stream runs in order, so a task whose last predecessors are all in one
 * can join them early, while the graph still holds it back. Any other waits for the graph, so no stream
 * depends on the outcome of another. Tasks end with their batch.
 *
 * A body that fails halts its stream: the kernels behind it do nothing. Their tasks are taken back, and come
 * again through the graph, which skips the dependants. Each call is for the device's own thread. */
#ifndef DEVICE_FLIGHTS_H
#define DEVICE_FLIGHTS_H

#include "core/graph/edges.h"
#include "device/courier.h"
#include "device/offload.h"
#include "device/waiting.h"

enum { BRIEF_SLOTS = 64 };

/* Among a visit's `final_outputs`. */
#define HAS_RUN (UINT32_C(1) << 31)

struct flight {
    struct ce_task *task;
    struct successor_walk walk; /* at the first successor not yet credited */
    uint32_t credited;
    uint64_t replaced; /* for storage_take_back */
    uint64_t batch;
    uint64_t serial; /* of its definition, if its time decides whether it gets a stream of its own; or 0 */
};

/* Those of one stream. They are numbered for good, so these numbers only grow. */
struct queue {
    uint64_t oldest, newest;
    uint64_t batched;      /* the first of the newest one's batch */
    uint64_t scanned;      /* those before it have had their successors looked at */
    uint64_t unsafe_until; /* one past the last that may fail */
    uint64_t sealed_until; /* and past the last whose failure would not halt the others */
    uint64_t most;         /* few after a failure, since the next one would take them all back again */
    uint64_t stray_batch;  /* the last that may have uploads for a task that was then refused */
    int64_t started_ns,
        running_ns; /* when the oldest batch could start, and was last seen not to have ended */
    struct flight flights[MAX_FLIGHTS];
};

struct flights {
    struct waiting waiting;
    struct offloader offloader;
    struct courier courier;
    struct executor *executor;
    uint64_t count, landed;      /* now, and so far */
    uint64_t looks;              /* ahead, for evictions */
    uint64_t brief[BRIEF_SLOTS]; /* the serials of definitions whose tasks were lately short */
    struct queue queues[MAX_TASK_STREAMS];
};

/* For a zeroed struct. */
void flights_open(struct flights *flights, struct executor *executor);

/* The stream for a ready task, or -1 if it must wait for one. */
int flights_choose_stream(struct flights *flights, struct ce_task *task);

/* False if a ready task must wait until others have landed or, if there are none, run alone. */
bool flights_add(struct flights *flights, int stream, struct ce_task *task);

/* Adds the tasks that can follow their predecessors, a batch at most. False if it found none. */
bool flights_add_successors(struct flights *flights);

/* Ends the tasks of each stream's oldest batch, if that has ended. False if none has. */
bool flights_land(struct flights *flights);

/* While this holds no task may be skipped, since the host could then free bytes that are being read. */
bool flights_have_stray_uploads(struct flights *flights);

/* Ends a task that is in no stream. */
void flights_finish(struct flights *flights, struct ce_task *task);

#endif
