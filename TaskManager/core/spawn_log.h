/* The latest top-level tasks, by sequence number. A worker that finds itself running tasks in the order of
 * their spawns, as in a chain, reads ahead here: otherwise each task would cost it two cache misses in a
 * row. An entry is only a hint, so a stale one is harmless. */
#ifndef CORE_SPAWN_LOG_H
#define CORE_SPAWN_LOG_H

#include "core/task.h"

enum { SPAWN_LOG_ENTRIES = 2 * MIN_WINDOW, SPAWN_LOG_LEAD = 32 };

/* A task's address, plus the number of times that the log has wrapped, in the bits that alignment frees. */
typedef _Atomic uintptr_t spawn_log_entry;

static inline uintptr_t spawn_log_lap(uint32_t sequence) {
    return (sequence / SPAWN_LOG_ENTRIES + 1) % _Alignof(struct ce_task);
}

static inline uintptr_t spawn_log_at(const spawn_log_entry *log, uint32_t sequence) {
    return atomic_load_explicit(&log[sequence % SPAWN_LOG_ENTRIES], memory_order_relaxed);
}

static inline void spawn_log_add(spawn_log_entry *log, uint32_t sequence, const struct ce_task *task) {
    atomic_store_explicit(&log[sequence % SPAWN_LOG_ENTRIES], (uintptr_t)task + spawn_log_lap(sequence),
                          memory_order_relaxed);
    cpu_prefetch_for_write(&log[(sequence + SPAWN_LOG_LEAD) % SPAWN_LOG_ENTRIES]);
}

static inline bool spawn_log_has(const spawn_log_entry *log, uint32_t sequence) {
    return spawn_log_at(log, sequence) % _Alignof(struct ce_task) == spawn_log_lap(sequence);
}

static inline void spawn_log_read_ahead(const spawn_log_entry *log, const struct ce_task *task) {
    uintptr_t ahead = spawn_log_at(log, task->job.sequence + PREFETCH_DISTANCE);
    __builtin_prefetch(&log[(task->job.sequence + SPAWN_LOG_LEAD) % SPAWN_LOG_ENTRIES]);
    job_prefetch((const struct job *)ahead);
    if (task->counts[INPUTS] | task->counts[OUTPUTS])
        __builtin_prefetch((const void *)(ahead + offsetof(struct ce_task, buffers)));
}

#endif
