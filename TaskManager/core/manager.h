#ifndef CORE_MANAGER_H
#define CORE_MANAGER_H

#include "core/aside.h"
#include "core/buffers.h"
#include "core/failure.h"
#include "core/forks.h"
#include "core/idle.h"
#include "core/turn.h"
#include "core/worker.h"
#include "policy/policy.h"

#include <signal.h>

struct TaskManager {
    /* Constant after ce_open. */
    uint64_t stamp;              /* tells it from any other manager, also a closed one at the same address */
    ce_concurrent_policy policy; /* the chosen policy's own calls, or the guard's */
    void *policy_state;
    struct guard *guard; /* NULL if the policy needs none */
    struct trace *trace; /* NULL unless one is recorded */
    void *spe_feed;
    spawn_log_entry *spawn_log;
    struct directory *directory; /* NULL without devices or ranks */
    struct chooser *chooser;     /* NULL unless some tasks have a choice of memories */
    struct relay *relay;         /* NULL unless there are several ranks */
    struct stores *stores;
    size_t store_bytes;
    struct worker **seated; /* by seat */
    int seats;
    int cpus;        /* how many threads may be awake at once */
    bool is_crowded; /* that is more than the host has */
    int usable_cpus; /* by the affinity mask and the quota */
    double cpu_quota;
    int simd_level;      /* an index into a definition's loops */
    unsigned generation; /* of the process that opened it */
    int64_t spin_ns;     /* how long an idle thread looks for work before it sleeps */
    int64_t patience_ns; /* with the program's other threads, before a deadlock is declared */
    size_t window;
    struct float_mode float_mode; /* these two are the opener's, at ce_open */
    sigset_t blocked_signals;
    bool reads_priorities;
    bool prints_stats;
    bool scatters;           /* tasks go to the ranks in turn, wherever their bytes are */
    struct summary *summary; /* NULL unless one is asked for */
    const char *backend_name;
    const ce_policy *policy_table;
    void *policy_own_state;
    ce_machine policy_machine;
    const struct backend *backend;
    struct machine machine;

    /* Spawners write these. */
    _Alignas(FALSE_SHARING_BYTES) struct scope root;

    uint32_t spawns_by_posts;

    struct idle idle;
    _Alignas(FALSE_SHARING_BYTES) struct turn turn;
    _Alignas(FALSE_SHARING_BYTES) struct aside aside;

    /* By a hash of the definition: launches of up to this many indices have been too short to divide. */
    _Alignas(FALSE_SHARING_BYTES) _Atomic int64_t tiny_launches[TINY_LAUNCH_SLOTS];

    /* Seldom written. */
    _Alignas(FALSE_SHARING_BYTES) struct pool tasks;
    struct pool details, successor_blocks;
    struct buffers buffers;
    struct failures failures;
    struct lock workers_lock;
    struct worker *workers;
    struct lock guest_seat;
    _Atomic uint64_t split_tasks;
    atomic_int held_spawners; /* by a full window, which they will outgrow if nothing moves */
    bool is_closing;
};

/* The calling thread's worker. NULL, with ce_error set, if memory runs out or in the child of a fork. */
static inline struct worker *worker_of(TaskManager *tm) {
    if (LIKELY(current_worker.stamp == tm->stamp))
        return current_worker.worker;
    return worker_find(tm);
}

/* The same for the manager of a task. */
static inline struct worker *worker_for(const struct ce_task *task) {
    if (LIKELY(current_worker.stamp == slab_of(task)->stamp))
        return current_worker.worker;
    return worker_find(pool_manager_of(task));
}

static inline int first_device_seat(const TaskManager *tm) {
    return SEAT_FIRST_SPE + tm->machine.spes;
}

static inline void manager_follow_ppe(const struct worker *self) {
    const struct machine *machine = &self->tm->machine;
    if (self->role == ROLE_PPE && machine->follow_ppe)
        machine->follow_ppe(machine->state);
}

static inline bool manager_has_work(const TaskManager *tm) {
    return tm->policy.has_work(tm->policy_state) || aside_has_jobs(&tm->aside);
}

/* For a rank other than 0, whose `relay` gives the manager its tasks. It reports nothing of its own. */
ce_status manager_open_to_serve(TaskManager **tm, const ce_options *options, struct relay *relay,
                                int sharers);

static inline bool manager_serves(const TaskManager *tm) {
    return tm->relay && !tm->machine.cluster;
}

int manager_ranks(const TaskManager *tm);

/* How many bodies have started: it changes while the workers make progress. */
uint64_t manager_progress(const TaskManager *tm);

void manager_print_stats(TaskManager *tm);

/* The manager's limits on a group, for a task at `seat`. */
size_t manager_max_group_items(const TaskManager *tm, int seat);
size_t manager_max_local_bytes(const TaskManager *tm, int seat);

#endif
