/* The latest top-level tasks, by sequence number. A worker that finds itself running tasks in the order of
 * their spawns, as in a chain, reads ahead here: otherwise each task would cost it two cache misses in a
 * row. An entry is only a hint, so a stale one is harmless. */
#ifndef CORE_GRAPH_SPAWN_LOG_H
#define CORE_GRAPH_SPAWN_LOG_H

#include "core/task/task.h"
#include "tuning.h"

enum { SPAWN_LOG_ENTRIES = 2 * MIN_WINDOW, SPAWN_LOG_LEAD = 32 };

/* A task's address, plus the number of times that the log has wrapped, in the bits that alignment frees. */
typedef _Atomic uintptr_t spawn_log_entry;

static inline uintptr_t spawn_log_lap(uint32_t sequence) {
    return (sequence / SPAWN_LOG_ENTRIES + 1) % _Alignof(struct ce_task);
}

static inline void spawn_log_add(spawn_log_entry *log, uint32_t sequence, const struct ce_task *task) {
    atomic_store_explicit(&log[sequence % SPAWN_LOG_ENTRIES], (uintptr_t)task + spawn_log_lap(sequence),
                          memory_order_release);
    cpu_prefetch_for_write(&log[(sequence + SPAWN_LOG_LEAD) % SPAWN_LOG_ENTRIES]);
}

/* NULL for a task that is not spawned yet, whose entry is that of a slot which may be about to be reused. */
static inline const struct ce_task *spawn_log_task(const spawn_log_entry *log, uint32_t sequence) {
    uintptr_t entry = atomic_load_explicit(&log[sequence % SPAWN_LOG_ENTRIES], memory_order_acquire);
    uintptr_t address = entry - spawn_log_lap(sequence);
    return address % _Alignof(struct ce_task) ? NULL : (const struct ce_task *)address;
}

static inline void spawn_log_read_ahead(const spawn_log_entry *log, const struct ce_task *task) {
    uint32_t sequence = task->job.sequence;
    const struct ce_task *ahead = spawn_log_task(log, sequence + READ_AHEAD_DISTANCE);
    if (!ahead)
        return;
    __builtin_prefetch(&log[(sequence + READ_AHEAD_DISTANCE + SPAWN_LOG_LEAD) % SPAWN_LOG_ENTRIES]);
    job_prefetch(&ahead->job);
    if (task->counts[INPUTS] | task->counts[OUTPUTS])
        __builtin_prefetch(ahead->buffers);

    /* A task fetched earlier tells of a successor that may be far off, as in the next row of a grid. */
    if (task_state(task) < 2 * ONE_SUCCESSOR ||
        !(ahead = spawn_log_task(log, sequence + READ_AHEAD_DISTANCE / 2)))
        return;
    uint32_t count = task_state(ahead) / ONE_SUCCESSOR;
    if (count >= 2)
        cpu_prefetch_for_write(edge_target(&ahead->successors[ce_least_(count, INLINE_SUCCESSORS) - 1]));
}

#endif
