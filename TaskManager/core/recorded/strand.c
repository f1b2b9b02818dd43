#include "core/recorded/strand.h"

#include "core/cpu/run.h"
#include "core/cpu/view.h"
#include "core/recorded/wake.h"
#include "core/task/reduce.h"
#include "os/clock.h"

/* ---- Waiting ---- */

/* It looks at every count, so that their misses overlap. */
static inline bool are_waits_met(const struct strand *strand) {
    const struct step *step = strand->next;
    bool are_met = true;
    for (const struct wait *wait = step->waits; wait < step->waits + step->wait_count; wait++)
        are_met &= progress_has_reached(wait->progress, strand_awaited_count(strand, wait));
    return are_met;
}

/* Strands that keep step have written these by now, so the misses overlap with those on their counts. */
static inline void prefetch_inputs(const struct step *step) {
    enum { MOST = 8 };
    for (uint32_t i = 0; step->is_whole && step->task && i < step->task->counts[INPUTS] && i < MOST; i++)
        __builtin_prefetch(task_buffers(step->task, INPUTS)[i].base);
}

APART static void wake_others(struct worker *self, struct strand *strand) {
    wake_due(self, &strand->progress, false);
    strand->has_woken = true;
}

/* False if the thread has better things to do. It never yields: if the other strand has lost its CPU, this
 * thread had better run both. */
APART static bool spin(struct worker *self, struct strand *strand) {
    enum { LOOKS = 16 };
    struct crew *crew = self->crew;
    if (strand->plan->layout != SIDE_BY_SIDE)
        return false;
    for (int64_t start_ns = 0, checked_ns = 0;;) {
        if (progress_seems_due(&strand->progress))
            wake_others(self, strand);
        if (UNLIKELY(strand->has_woken) && (strand->has_woken = crew_has_work(crew)))
            return false;
        for (int i = 0; i < LOOKS; i++) {
            if (are_waits_met(strand))
                return true;
            if (!start_ns) /* any longer, and it would keep taking a line from the task that writes it */
                prefetch_inputs(strand->next);
            cpu_relax();
        }
        int64_t now = rough_clock_ns();
        if (!start_ns)
            start_ns = checked_ns = now;
        if (now - checked_ns < STRAND_CHECK_NS)
            continue;
        checked_ns = now;
        if (now - start_ns > ce_least_(STRAND_SPIN_NS, crew->spin_ns) || worker_has_pinned_jobs(self) ||
            crew_has_work(crew))
            return false;
    }
}

/* ---- One step ---- */

RARE static void apply_change(struct worker *self, struct strand *strand, struct step *step) {
    const struct ce_task *description =
        change_among(strand->run->changes, strand->run->change_count, step->node);
    struct ce_task *task =
        description ? plan_copy_task(&self->spawner.stock, task_scope(step->task), description) : NULL;
    if (task) {
        task_retire(&self->spawner.stock, step->task);
        step->task = task;
    } else if (description) {
        series_wreck(strand->run->series);
    }
}

RARE static void take_failure(struct worker *self, struct strand *strand, struct ce_task *task) {
    run_note_failure(strand->run, &self->spawner.stock, strand->next->node, task, true);
    failure_detach(task);
}

APART static void merge_copies(const struct placed_node *node, struct ce_task *task) {
    size_t bytes = reduction_all_copy_bytes(task);
    const char *copy = node->copies, *end = copy + (node->part_count - 1) * bytes;
    for (const char *line = copy; line < end; line += MEMORY_ALIGNMENT)
        __builtin_prefetch(line);
    for (; copy < end; copy += bytes)
        reduction_merge_copies(task, NULL, copy);
}

APART static void run_units(struct worker *self, const struct step *step) {
    struct view view;
    if (step->is_first_part)
        worker_count_task(self);
    if (step->units.end == 0 || !view_open_on(&view, self, step->task, step->copy, step->copy != NULL))
        return;
    view_run(&view, self, step->units.first, step->units.end);
    view_close(&view, self);
}

static inline void run_here(struct worker *self, struct strand *strand, struct step *step) {
    int64_t start_ns = UNLIKELY(strand->run->is_timed) ? rough_clock_ns() : 0;
    if (step->task->job.kind == JOB_PLAIN)
        run_plain_body(self, step->task);
    else if (step->merges)
        merge_copies(&strand->plan->nodes[step->node], step->task);
    else
        run_units(self, step);
    if (UNLIKELY(start_ns))
        step->ns = rough_clock_ns() - start_ns;
    if (UNLIKELY(task_failure(step->task)))
        take_failure(self, strand, step->task);
}

/* The task goes the way of any other, with the strand as its one successor. */
APART static struct job *hand_out(struct worker *self, struct strand *strand, struct ce_task *task) {
    wake_due(self, &strand->progress, false);
    strand->is_away = true;
    strand->away_job = task->job;
    strand->left_ns = rough_clock_ns();
    atomic_store_explicit(&task->successors[0], strand->task, memory_order_relaxed);
    atomic_store_explicit(&task->state, ONE_SUCCESSOR, memory_order_relaxed);
    atomic_store_explicit(&strand->task->blockers, 1, memory_order_relaxed);
    if (dispatch_may_bypass(self, &task->job))
        return &task->job;
    dispatch(self, &task->job);
    return NULL;
}

APART static void take_back(struct worker *self, struct strand *strand) {
    struct ce_task *task = strand->next->task;
    for (unsigned attempt = 0; !(task_state(task) & TASK_RELEASED); attempt++)
        back_off(attempt);
    strand->is_away = false;
    task->job = strand->away_job;
    /* A later plan may run it in place, and a task that seems to have ended cannot be cancelled. */
    atomic_store_explicit(&task->state, 0, memory_order_relaxed);
    if (strand->run->is_timed)
        strand->next->ns =
            (rough_clock_ns() - strand->left_ns) * strand->plan->nodes[strand->next->node].most_parts;
    if (task_failure(task)) {
        take_failure(self, strand, task);
        failure_detach(strand->task);
    }
}

/* Takes these back from their readers while the body runs, so that the news of its end leaves at once. */
static inline void prefetch_outputs(const struct strand *strand, const struct step *step) {
    cpu_prefetch_for_write(&strand->progress);
    if (step->is_whole && step->task->counts[OUTPUTS])
        cpu_prefetch_for_write(task_buffers(step->task, OUTPUTS)->base);
}

static inline void prefetch_steps(const struct strand *strand) {
    enum { AHEAD = 3 };
    if (strand->end - strand->next <= AHEAD)
        return;
    const struct step *step = strand->next + AHEAD;
    __builtin_prefetch(step + AHEAD);
    for (size_t at = 0; step->task && at < sizeof(struct ce_task); at += 64)
        __builtin_prefetch((const char *)step->task + at);
    const struct ce_task *soon = strand->next[2].task, *next = strand->next[1].task;
    for (size_t at = 0; soon && UNLIKELY(soon->details) && at < sizeof(struct details); at += 64)
        __builtin_prefetch((const char *)soon->details + at);
    if (next && UNLIKELY(next->details))
        __builtin_prefetch(next->details->lists[INPUTS].buffers);
}

static inline void pass_step(struct strand *strand) {
    strand->waits_met = 0;
    progress_raise(&strand->progress,
                   strand->ordinal * strand_length(strand) + (++strand->next - strand->first));
    /* Pairs with the membarrier of a rescue: that sees this count, or else has_handed_over sees its flag. */
    atomic_signal_fence(memory_order_seq_cst);
}

/* After a step, lets the thread look at its clock. */
APART static void step_aside(struct worker *self, struct strand *strand) {
    pass_step(strand);
    wake_due(self, &strand->progress, false);
    dispatch(self, &strand->task->job);
}

/* ---- The strand ---- */

/* Only the strand knows whether it has taken the step at which the rescuer found it. */
RARE static bool hand_over(struct worker *self, struct strand *strand) {
    lock_take(&strand->plan->handover);
    bool is_disbanded = strand->plan->is_disbanded; /* not if the rescue has run out of memory */
    struct strand *successor = strand->successor;
    strand->successor = NULL;
    lock_give(&strand->plan->handover);
    if (successor && progress_count(&strand->progress) > strand->cut) {
        struct run *run = successor->run->next;
        wake_at(self, &successor->progress, 1, false);
        run_leave(run, self);
    } else if (successor) {
        wake_strands(self, &successor->watcher, false);
    }
    if (is_disbanded)
        strand->next = strand->end;
    return is_disbanded;
}

/* Call it after each step, before the next one or any wait. If true, the strand only leaves its runs. */
static inline bool has_handed_over(struct worker *self, struct strand *strand) {
    return UNLIKELY(atomic_load_explicit(&strand->plan->is_disbanded, memory_order_relaxed)) &&
           hand_over(self, strand);
}

/* False if the strand has been parked or queued, or has handed out *job, and is no longer the caller's. */
static inline bool walk(struct worker *self, struct strand *strand, struct job **job) {
    struct run *run = strand->run;
    for (; strand->next < strand->end; pass_step(strand)) {
        struct step *step = strand->next;
        if (UNLIKELY(progress_seems_due(&strand->progress)))
            wake_others(self, strand);
        if (step->wait_count > 0)
            prefetch_inputs(step);
        prefetch_steps(strand);
        if (UNLIKELY(run_closed_gate(run, step->entrance)) ||
            (!are_waits_met(strand) && !spin(self, strand))) {
            wake_due(self, &strand->progress, false);
            if (has_handed_over(self, strand))
                return true;
            if (strand_park(strand))
                return false;
        }
        if (UNLIKELY(run->change_count))
            apply_change(self, strand, step);
        if (UNLIKELY(run_has_troubles(run) || task_failure(run->task))) {
            if (has_handed_over(self, strand))
                return true;
            if (!run_admits(run, &self->spawner.stock, step->node))
                continue;
        }
        if (UNLIKELY(!step->task))
            continue;
        if (UNLIKELY(atomic_load_explicit(&self->is_watched, memory_order_relaxed)))
            step->task->job.sequence = run->task->job.sequence; /* for task_is_called_off */
        if (UNLIKELY(step->is_handed_out))
            return *job = hand_out(self, strand, step->task), false;
        if (step->wait_count > 0) {
            prefetch_inputs(step);
            prefetch_outputs(strand, step);
        }
        run_here(self, strand, step);
        if (UNLIKELY(self->is_pressed))
            return step_aside(self, strand), false;
    }
    return true;
}

/* Whether a wait may be over, or need this thread for other jobs. */
static bool is_called_away(const struct worker *self) {
    return worker_has_pinned_jobs(self) || self->crew->spes == 0 || aside_has_jobs(&self->crew->aside);
}

/* A strand of one step would rather run what that has made ready, whose data is warm, than its next run. */
HOT static struct job *run_strand(struct heir *errand, struct worker *self, struct ce_task *task) {
    struct strand *strand = CONTAINER_OF(errand, struct strand, errand);
    struct plan *plan = strand->plan;
    struct job *job = NULL;
    strand->seat = self->seat;
    worker_rate_steal(self, true);
    if (strand->is_away) {
        take_back(self, strand);
        pass_step(strand);
    }
    while (walk(self, strand, &job)) {
        struct run *run = strand->run;
        job = wake_due(self, &strand->progress, plan->layout == EACH_ALONE);
        has_handed_over(self, strand);
        bool is_parked = progress_watch(&plan->opened, &strand->watcher, strand->ordinal + 2);
        if (!is_parked)
            strand_enter_next_run(strand);
        if (!is_parked && plan->layout == EACH_ALONE)
            is_parked = strand_park(strand);
        run_leave(run, self);
        if (is_parked)
            break;
        if (job || is_called_away(self)) {
            dispatch(self, &task->job);
            break;
        }
    }
    return job;
}

bool strands_begin(struct plan *plan, struct stock *stock, struct scope *scope, struct run *latest) {
    progress_open(&plan->opened, 0);
    for (uint32_t i = 0; i < plan->strand_count; i++) {
        struct strand *strand = &plan->strands[i];
        if (strand->first == strand->end)
            continue;
        if (!(strand->task = task_create(stock, scope, &recorded_definition)))
            return false;
        progress_open(&strand->progress, 0);
        strand->errand.finish = run_strand;
        errand_assign(strand->task, &strand->errand);
        strand->plan = plan;
        strand->run = latest;
        strand->ordinal = -1;
        strand->next = strand->end;
        strand->seat = SEAT_PPE;
    }
    return true;
}
