#ifndef CORE_MANAGER_H
#define CORE_MANAGER_H

#include "core/buffers.h"
#include "core/failure.h"
#include "core/idle.h"
#include "core/worker.h"
#include "policy/policy.h"

struct TaskManager {
    /* Constant after ce_open. */
    int64_t stamp;
    struct policy policy;
    void *policy_state;
    struct directory *directory; /* NULL without devices */
    struct worker **seated;      /* by seat */
    int seats;
    int cpus;
    int simd_level; /* an index into a definition's loops */
    size_t window;
    bool prints_stats;
    const char *backend_name;
    const struct backend *backend;
    struct machine machine;

    /* Spawners write these. */
    _Alignas(FALSE_SHARING_BYTES) struct scope root;
    struct task_list root_list;
    uint32_t spawns_by_posts;

    struct idle idle;

    /* Seldom written. */
    _Alignas(FALSE_SHARING_BYTES) struct pool tasks;
    struct pool details, successor_blocks;
    struct buffers buffers;
    struct failures failures;
    struct lock workers_lock;
    struct worker *workers;
    struct lock guest_seat;
    bool is_closing;
};

/* The calling thread's worker. NULL, with ce_error set, if memory runs out. */
static inline struct worker *worker_of(TaskManager *tm) {
    if (LIKELY(current_worker.tm == tm && current_worker.stamp == tm->stamp))
        return current_worker.worker;
    return worker_find(tm);
}

static inline int first_device_seat(const TaskManager *tm) {
    return SEAT_FIRST_SPE + tm->machine.spes;
}

/* How many spawns an empty scope takes before its first sweep. */
static inline size_t first_sweep(const TaskManager *tm) {
    return tm->window < SWEEP_INTERVAL ? tm->window : SWEEP_INTERVAL;
}

static inline bool manager_has_work(const TaskManager *tm) {
    return tm->policy.has_work(tm->policy_state);
}

/* How many bodies have started: it changes while the workers make progress. */
uint64_t manager_progress(const TaskManager *tm);

void manager_print_stats(TaskManager *tm);

/* The manager's limits on a group, for a task at `seat`. */
size_t manager_max_group_items(const TaskManager *tm, int seat);
size_t manager_max_local_bytes(const TaskManager *tm, int seat);

#endif
