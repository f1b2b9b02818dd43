/* A rank's plan on its workers. As in a played graph, a strand is a job that counts its steps. One that needs
 * another's count spins, and then leaves a watcher and gives up its thread. */
#ifndef MPI_RECORDED_STRAND_SET_H
#define MPI_RECORDED_STRAND_SET_H

#include "core/recorded/plan.h"
#include "mpi/recorded/rank_plan.h"
#include "mpi/recorded/strand_part.h"
#include "mpi/wire/relay.h"

/* A rank keeps this many runs' state, in a ring: the open ones, and the one before for its failures. */
enum { KEPT_RUNS = 8 };
_Static_assert(KEPT_RUNS > MAX_OPEN_RUNS, "a run's place is free before any message of it comes");

struct rank_run {
    /* Constant while it is open. */
    struct change *changes; /* by node, with this rank's addresses */
    uint32_t change_count, sequence;
    bool inherits;

    /* The relay's lock guards these. */
    _Alignas(
        FALSE_SHARING_BYTES) size_t ended; /* how many of its strands have ended, and messages have come */
    int64_t work_ns;
    uint64_t tasks_run;
};

/* A step, as its strand has it. */
struct rank_step {
    struct planned_step planned;
    struct ce_task *task;     /* a copy of its own, with this rank's addresses; may be NULL */
    struct strand_part *part; /* NULL unless other strands have units of the same task */
    struct strand_set *set;
    struct request request; /* for STEP_SEND */
    int64_t ordinal;        /* of the run that made the request */
};

struct rank_strand {
    struct progress *progress;
    _Alignas(FALSE_SHARING_BYTES) struct rank_step *next, *first, *end;
    int64_t ordinal, work_ns, since_ns;
    uint64_t tasks_run;
    int seat;
    struct strand_set *set;
    struct ce_task *task; /* an errand, by which it is queued */
    struct heir errand;
    struct watcher watcher;
};

/* How the strands reach their player. `send` is called with the relay's lock, and the others take it. */
struct strand_set_calls {
    void (*send)(struct request *request);
    void (*fail)(struct strand_set *set, int64_t ordinal, uint32_t node, const struct ce_task *task);
    /* Ends a strand's run. True if it has been parked until the next, and is no longer the caller's. */
    bool (*leave)(struct strand_set *set, struct watcher *watcher, int64_t ordinal, int64_t work_ns,
                  uint64_t tasks_run);
};

/* The strands of one plan, and all that they share. */
struct strand_set {
    struct progress opened; /* how many runs may start */
    _Alignas(FALSE_SHARING_BYTES) struct rank_plan plan;
    const struct strand_set_calls *calls;
    struct relay *relay;
    struct ce_task **descriptions; /* with rank 0's addresses */
    struct progress *sources;      /* see struct planned_wait */
    struct wait *waits;
    struct rank_strand *strands;
    struct rank_step *steps;
    struct strand_part *parts;
    int busy_strands;
    char *copies;
    /* For each node and kept run: one more than the run's ordinal if it has failed there, or was skipped. */
    _Atomic int64_t *casualties;
    atomic_bool has_casualties;
    struct rank_run runs[KEPT_RUNS];
};

/* For a zeroed struct with its plan, calls, relay and descriptions, all of which it owns. These need the
 * relay's lock, and the second that no run is open. */
void strand_set_open(struct strand_set *set);
void strand_set_close(struct strand_set *set);

/* Raises a count that the caller owns, and queues the strands that were waiting for it. */
void strand_set_raise(struct worker *self, struct progress *progress, int64_t count);

static inline struct rank_run *strand_set_run(struct strand_set *set, int64_t ordinal) {
    return &set->runs[ordinal % KEPT_RUNS];
}

/* Call it before raising the count that tells of the node's end: that release publishes these stores. */
static inline void strand_set_note_casualty(struct strand_set *set, uint32_t node, int64_t ordinal) {
    atomic_store_explicit(&set->casualties[(size_t)node * KEPT_RUNS + ordinal % KEPT_RUNS], ordinal + 1,
                          memory_order_relaxed);
    atomic_store_explicit(&set->has_casualties, true, memory_order_relaxed);
}

static inline bool strand_set_has_casualties(const struct strand_set *set) {
    return UNLIKELY(atomic_load_explicit(&set->has_casualties, memory_order_relaxed));
}

static inline bool strand_set_is_casualty(const struct strand_set *set, uint32_t node, int64_t ordinal) {
    return strand_set_has_casualties(set) &&
           atomic_load_explicit(&set->casualties[(size_t)node * KEPT_RUNS + ordinal % KEPT_RUNS],
                                memory_order_relaxed) == ordinal + 1;
}

#endif
