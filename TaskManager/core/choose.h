/* Places a ready task that several kinds of worker could run: where it is likely to end first, by what
 * tasks like it and their transfers have cost so far. */
#ifndef CORE_CHOOSE_H
#define CORE_CHOOSE_H

#include "core/worker.h"
#include "os/clock.h"

/* NULL if memory runs out. */
struct chooser *chooser_open(void);
struct costs *chooser_costs(struct chooser *chooser);
struct refusals *chooser_refusals(struct chooser *chooser);

/* Tasks with one key should cost about the same for each of their units. */
uint64_t choose_key(struct ce_task *task, bool counts_params);
int64_t choose_units(const struct ce_task *task);

/* How many tasks are in a row behind one that has not ended, up to CHAIN_LOOK_AHEAD. */
int choose_count_followers(const struct ce_task *task);

/* Gives a task with UNCHOSEN_SEAT its seat. */
void choose_seat(TaskManager *tm, struct ce_task *task);

/* The same for a task whose predecessors are still queued at `seat`; but if it would go elsewhere, it stays
 * unplaced, and the result is false. */
bool choose_seat_early(TaskManager *tm, struct ce_task *task, int seat);

/* For a task that the chosen device cannot run: it does not fit, or does not compile there. */
void choose_cpu_instead(TaskManager *tm, struct ce_task *task);

/* For a task whose body is about to run on a CPU. */
static inline void choose_note_start(struct ce_task *task) {
    if (UNLIKELY(task->details->options.has_choice) && task->details->devices.choice.is_timed)
        task->details->devices.choice.started_ns = clock_ns();
    if (UNLIKELY(task->details->options.is_relayed))
        task->details->devices.errand.started_ns = clock_ns();
}

/* For a task with a choice, once its body has run or been skipped. */
void choose_note_end(TaskManager *tm, struct ce_task *task);

#endif
