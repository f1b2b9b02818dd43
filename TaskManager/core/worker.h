/* One thread's state in one manager: an SPE, a device's driver, the PPE or another thread of the program. */
#ifndef CORE_WORKER_H
#define CORE_WORKER_H

#include "core/scope.h"
#include "os/float_mode.h"
#include "os/memory.h"

#include <pthread.h>
#include <stdlib.h>

enum role { ROLE_PPE, ROLE_GUEST, ROLE_SPE, ROLE_DEVICE };

#define NO_SEAT (-1)

/* Jobs pinned to one worker. */
struct inbox {
    /* Any thread pushes here, newest first. */
    _Alignas(FALSE_SHARING_BYTES) _Atomic(struct job *) arrivals;
    /* The owner sorts them here: children by inbox_rank, and top-level tasks in order. */
    struct job *children, *first, *last;
};

struct worker {
    /* Constant once the thread runs. */
    TaskManager *tm;
    enum role role;
    int seat;
    void *queue; /* the policy's, for its seat */
    struct device *device;
    const void *identity; /* these two are its thread's, and change under the manager's `workers_lock` */
    _Atomic pid_t thread_id;
    struct inbox *inbox; /* its own, or the PPE's while it stands in for that */
    struct worker *next; /* in the manager's list */
    pthread_t thread;
    bool has_thread;

    /* The thread's own. */
    _Alignas(FALSE_SHARING_BYTES) struct scope *scope; /* where its spawns go */
    struct lane *lane;                                 /* in the trace; NULL without one */
    struct pool_cache tasks, details, successor_blocks;
    struct scope *next_scope; /* for the next host task; NULL if none was ever that deep */
    struct scope *first_scope;
    ce_call_ plain_call; /* what every plain task is called with */
    int simd_level;
    struct float_mode float_mode; /* a copy of the manager's */
    bool is_confined;             /* see manners.h */
    bool is_watched;              /* by a trace or a sanitizer */
    bool may_bypass;              /* it may run an ordinary successor at once */
    bool spawns_plainly; /* no devices, stores, guard or sanitizer; no guest, no post, no pinning of children
                          */
    _Atomic uint64_t tasks_run; /* others read this now and then */
    uint32_t latest_sequence;   /* of the task that it ran last */
    uint32_t next_distance_check;
    int64_t distance_checked_ns;
    int unrelated_frames;
    bool is_in_post;
    bool has_turn;     /* as the opener; see turn.h */
    bool is_searching; /* counted in idle.searching */
    bool has_just_woken;
    bool times_next_body;
    unsigned steals;
    int64_t steal_pause_ns;
    uintptr_t stack_limit;

    struct workspace {
        char *memory;
        size_t bytes;
    } workspace, item_slots;
    struct worker *acting_as;    /* for a guest: the guest seat's worker, while it has that */
    struct worker *actor;        /* and the other way */
    atomic_bool is_owed_failure; /* one of its tasks' has been forgotten before it heard of it */

    struct inbox own_inbox;
    /* The scope of the job that it has taken up last. Threads that wait for children read it. */
    _Atomic(struct scope *) serving;

    /* Guarded by idle.mutex. */
    _Alignas(FALSE_SHARING_BYTES) _Atomic uint32_t sleep;
    struct worker *next_sleeper;
    const struct ce_task *awaited;
    bool takes_work;
};

/* Whether its stack is so full that it runs only its own children, and so must keep them. */
static inline bool worker_pins_children(const struct worker *self) {
    return self->unrelated_frames > MAX_UNRELATED_FRAMES && !self->is_in_post;
}

/* Call it after a change to `is_in_post` or `unrelated_frames`. */
void worker_update_mode(struct worker *self);

static inline void worker_count_task(struct worker *self) {
    uint64_t count = atomic_load_explicit(&self->tasks_run, memory_order_relaxed);
    atomic_store_explicit(&self->tasks_run, count + 1, memory_order_relaxed);
}

/* Scratch memory for one task. It is taken away from the worker, since the task may run others. */
static inline struct workspace workspace_take(struct worker *self, size_t bytes) {
    struct workspace workspace = self->workspace;
    self->workspace = (struct workspace){0};
    if (LIKELY(workspace.memory && workspace.bytes >= bytes))
        return workspace;
    free(workspace.memory);
    return (struct workspace){memory_allocate(bytes), bytes};
}

static inline void workspace_give(struct worker *self, struct workspace workspace) {
    if (UNLIKELY(self->workspace.memory || workspace.bytes > MAX_KEPT_WORKSPACE_BYTES))
        free(workspace.memory);
    else
        self->workspace = workspace;
}

/* Saves a search of the manager's list. */
struct current_worker {
    uint64_t stamp;
    struct worker *worker;
};

extern _Thread_local struct current_worker current_worker __attribute__((tls_model("initial-exec")));

/* Who spawns and waits in the worker's scope: a guest's thread, or else 0. */
static inline pid_t worker_party(const struct worker *self) {
    return self->role == ROLE_GUEST && !self->scope->parent ? self->thread_id : 0;
}

/* Whether some thread of the program might yet spawn a task. One that sleeps in a wait cannot, nor the PPE if
 * it `is_ppe_stuck`. */
bool worker_others_may_act(TaskManager *tm, bool is_ppe_stuck);

/* Makes the next wait for all by that party fail. */
void worker_owe_failure(TaskManager *tm, pid_t party);

/* Adds a worker to the manager's list; NULL if memory runs out. */
struct worker *worker_create(TaskManager *tm, enum role role, int seat, int place);
void worker_destroy(struct worker *worker);

/* Ends the process if a body on an SPE has jumped to another thread's stack. No
 * tripwire lies that way. */
void worker_check_stack(const struct worker *self);

/* Makes `worker` the calling thread's own. */
void worker_adopt(struct worker *worker);
void worker_make_current(struct worker *worker);

/* The calling thread's worker, new if need be. NULL, with ce_error set, if memory runs out. */
struct worker *worker_find(TaskManager *tm);

#endif
