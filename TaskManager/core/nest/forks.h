/* One worker's pending forks. <ceria/detail/fork.h> pushes and pops their slots, and no other thread looks at
 * them. One that wants work raises the worker's *alarm*, so that its next fork or join comes to the library,
 * which then *shares* its oldest forks as jobs.
 *
 * The library first *settles* the slots: it links them in a list, and leaves a gap above. So the join of a
 * settled fork never finds its slot on top, and comes to the library too. */
#ifndef CORE_NEST_FORKS_H
#define CORE_NEST_FORKS_H

#include "core/nest/level.h"
#include "os/stack.h"

#include <ceria/fork.h>

struct fork_slot {
    ce_forkable_ *function; /* NULL after the join of a settled slot */
    /* The rest is set when it is settled. */
    struct fork_slot *older, *newer;
    struct ce_task *task; /* NULL unless it is shared */
    bool has_result;
    _Alignas(16) char parcel[];
};

_Static_assert(sizeof(struct fork_slot) == CE_SLOT_HEAD_BYTES_, "programs know where the parcel is");

/* Zeroed, it has no forks. */
struct forks {
    /* The worker's own. */
    struct spawner *spawner;
    struct stack slots;
    bool has_no_memory;
    uintptr_t top;                   /* while its thread has another's, or none, in ce_thread_forks_ */
    uintptr_t settled_top;           /* the gap ends here */
    struct fork_slot *newest;        /* of those that are settled */
    struct fork_slot *next_to_share; /* NULL if that is not settled yet */
    int64_t unshared,
        shared_now; /* the settled ones from there on; and those shared since the alarm was raised */

    /* Threads that want work read these. */
    _Alignas(FALSE_SHARING_BYTES) _Atomic(ce_forks_ *) armed; /* NULL while the alarm is raised */
    _Atomic int64_t paid_until_ns;                            /* sharing costs it time: don't ask before */
    _Atomic(struct level *) host;                             /* of the forks that it shared last */
    struct lock lock;                                         /* for `armed`, and what it points to */
};

/* Those of the worker that the calling thread serves as; NULL outside any. */
extern _Thread_local struct forks *current_forks __attribute__((tls_model("initial-exec")));

/* Makes `forks`, which may be NULL, the calling thread's. Returns those that it had. */
struct forks *forks_switch(struct forks *forks);

/* For the child of fork(2), whose forks are plain calls. It takes no lock. */
void forks_forget(void);

void forks_close(struct forks *forks);

/* ---- Any thread may call these ---- */

void forks_raise_alarm(struct forks *forks);

static inline bool forks_may_be_asked(const struct forks *forks, int64_t now_ns) {
    return atomic_load_explicit(&forks->armed, memory_order_relaxed) &&
           atomic_load_explicit(&forks->paid_until_ns, memory_order_relaxed) <= now_ns;
}

/* Whether the job is a shared fork of the task that has this level. */
bool job_is_fork_of(const struct job *job, const struct level *host);
bool job_is_fork(const struct job *job);

/* ---- These are for the thread's current forks ---- */

static inline bool forks_alarm_is_raised(const struct forks *forks) {
    return !atomic_load_explicit(&forks->armed, memory_order_relaxed);
}

/* An alarm that is raised meanwhile is lost, so the caller must then look for its causes again. */
void forks_lower_alarm(struct forks *forks);

/* False only if the level's task has none. */
static inline bool forks_may_be_pending(const struct level *level) {
    return ce_thread_forks_.top != level->first_slot;
}

void forks_settle(struct forks *forks);

/* Of the settled slots of the running task, which has that level; NULL if there is none. */
static inline struct fork_slot *forks_newest_of(const struct forks *forks, const struct level *level) {
    return (uintptr_t)forks->newest >= level->first_slot ? forks->newest : NULL;
}

/* Adds a settled slot. NULL if there is no room, and then the join makes the call. */
struct fork_slot *forks_push(struct forks *forks, ce_forkable_ *function, const void *parcel);

/* The settled slot at that address, or NULL if it is not that of a pending fork of `function`. */
struct fork_slot *forks_find(const struct forks *forks, const ce_forkable_ *function, uintptr_t address);

/* Gives up a settled slot. */
void forks_remove(struct forks *forks, struct fork_slot *slot);

/* Makes the oldest settled fork of the running task that is not shared yet a ready task, for the caller to
 * dispatch. It is in no scope's list, and its join retires it. NULL if there is none, or no memory. */
struct ce_task *forks_share(struct forks *forks);

#endif
