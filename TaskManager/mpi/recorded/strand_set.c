#include "mpi/recorded/strand_set.h"

#include "core/cpu/view.h"
#include "core/task/reduce.h"
#include "os/clock.h"

/* ---- Waiting ---- */

/* Offers each strand to the seat where it ran last. */
static void wake(struct worker *self, struct watcher *due) {
    while (due) {
        struct job *jobs[CE_MAX_DEAL];
        int seats[CE_MAX_DEAL], count = 0;
        for (; due && count < CE_MAX_DEAL; due = due->next, count++) {
            const struct rank_strand *strand = CONTAINER_OF(due, struct rank_strand, watcher);
            jobs[count] = &strand->task->job;
            seats[count] = strand->seat;
        }
        self->crew->policy.deal(self->queue, jobs, seats, count);
        for (int i = 0; i < count; i++)
            if (jobs[i])
                dispatch(self, jobs[i]);
    }
}

void strand_set_raise(struct worker *self, struct progress *progress, int64_t count) {
    progress_raise(progress, count);
    wake(self, progress_settle(progress));
}

static int64_t awaited_count(const struct rank_strand *strand, const struct wait *wait) {
    return strand->ordinal * wait->length + wait->position;
}

/* The last of the next step's waits that is not met, or NULL. It looks at all, so that their misses overlap.
 */
static inline const struct wait *find_unmet(const struct rank_strand *strand) {
    const struct wait *wait = strand->set->waits + strand->next->planned.first_wait, *unmet = NULL;
    for (const struct wait *end = wait + strand->next->planned.wait_count; wait < end; wait++)
        unmet = progress_has_reached(wait->progress, awaited_count(strand, wait)) ? unmet : wait;
    return unmet;
}

/* False if the thread has spun long enough, or has other work. Only a strand that lacks a message looks for
 * one. */
static bool spin(struct worker *self, struct rank_strand *strand) {
    struct strand_set *set = strand->set;
    const struct progress *messages = set->sources + set->plan.sizes.strand_count;
    struct chore *chore = &set->relay->chore;
    int64_t checked_ns = strand->since_ns;
    for (const struct wait *unmet; (unmet = find_unmet(strand));) {
        if (progress_seems_due(strand->progress))
            wake(self, progress_settle(strand->progress));
        if (unmet->progress >= messages)
            chore->visit(chore, self, false);
        if (!find_unmet(strand))
            break;
        int64_t now = rough_clock_ns();
        worker_pause(self, now - strand->since_ns);
        if (now - checked_ns < STRAND_CHECK_NS)
            continue;
        checked_ns = now;
        if (now - strand->since_ns > self->crew->spin_ns || worker_has_pinned_jobs(self) ||
            crew_has_work(self->crew))
            return false;
    }
    return true;
}

static void pause_clock(struct rank_strand *strand) {
    int64_t now = rough_clock_ns();
    strand->work_ns += now - strand->since_ns;
    strand->since_ns = now;
}

/* False if the strand has been parked, and is no longer the caller's. */
APART static bool await(struct worker *self, struct rank_strand *strand) {
    pause_clock(strand);
    if (!spin(self, strand)) {
        wake(self, progress_settle(strand->progress));
        for (const struct wait *unmet; (unmet = find_unmet(strand));)
            if (progress_watch(unmet->progress, &strand->watcher, awaited_count(strand, unmet)))
                return false;
    }
    strand->since_ns = rough_clock_ns();
    return true;
}

/* ---- One step ---- */

RARE static bool is_skipped(struct rank_strand *strand, const struct planned_step *planned) {
    struct strand_set *set = strand->set;
    bool inherits = strand_set_run(set, strand->ordinal)->inherits && strand->ordinal > 0;
    for (uint32_t i = 0; planned->kind == STEP_COMPUTE && i < planned->count; i++) {
        node_edge p = *(node_edge *)rank_plan_at(&set->plan, PREDECESSORS, planned->first + i);
        if ((inherits || !predecessor_is_carried(p)) &&
            strand_set_is_casualty(set, predecessor_node(p), strand->ordinal - predecessor_is_carried(p)))
            strand_set_note_casualty(set, planned->node, strand->ordinal);
    }
    return strand_set_is_casualty(set, planned->node, strand->ordinal);
}

static void apply_change(struct worker *self, struct rank_step *step, const struct rank_run *run) {
    const struct ce_task *description = change_among(run->changes, run->change_count, step->planned.node);
    if (!description)
        return;
    struct ce_task *old = step->task;
    step->task = or_fatal(plan_copy_task(&self->spawner.stock, task_scope(old), description));
    task_retire(&self->spawner.stock, old);
}

static void merge(const struct strand_set *set, const struct rank_step *step) {
    size_t bytes = reduction_all_copy_bytes(step->task);
    char *first = set->copies + step->planned.copy_at;
    char *into = step->planned.merges_into_outputs ? NULL : first;
    for (size_t i = into != NULL; bytes > 0 && i < step->planned.count; i++)
        reduction_merge_copies(step->task, into, first + i * bytes);
}

static void run_units(struct worker *self, struct rank_strand *strand, const struct rank_step *step) {
    struct strand_set *set = strand->set;
    const struct planned_step *planned = &step->planned;
    const struct ce_task *culprit = set->descriptions[planned->task];
    char *copy = planned->copy_at == NO_COPY ? NULL : set->copies + planned->copy_at;
    if (LIKELY(!task_failure(culprit))) {
        struct view view;
        culprit = self->latest_body = step->task;
        if (planned->counts_task) {
            worker_count_task(self);
            strand->tasks_run++;
        }
        if (planned->units.end > 0 && view_open_on(&view, self, step->task, copy, copy != NULL)) {
            if (step->part)
                strand_part_run(step->part, strand->ordinal, &view, self);
            else
                view_run(&view, self, planned->units.first, planned->units.end);
            view_close(&view, self);
        }
    }
    if (UNLIKELY(task_failure(culprit))) {
        strand_set_note_casualty(set, planned->node, strand->ordinal);
        set->calls->fail(set, strand->ordinal, planned->node, culprit);
        failure_detach(step->task);
    }
}

static void take_step(struct worker *self, struct rank_strand *strand, const struct rank_run *run) {
    struct rank_step *step = strand->next;
    if (step->planned.kind == STEP_SEND) {
        step->ordinal = strand->ordinal;
        relay_request(strand->set->relay, &step->request);
        return;
    }
    if (step > strand->first && step[-1].planned.kind == STEP_SEND && !self->is_pressed)
        relay_push_bytes(strand->set->relay);
    if (UNLIKELY(run->change_count) && step->task)
        apply_change(self, step, run);
    if ((strand_set_has_casualties(strand->set) && is_skipped(strand, &step->planned)) || !step->task)
        return;
    step->task->job.sequence = run->sequence; /* for task_is_called_off */
    if (step->planned.kind == STEP_MERGE)
        merge(strand->set, step);
    else
        run_units(self, strand, step);
}

/* ---- The strand ---- */

/* False if the strand has been parked or queued. A thread in a wait with a time limit takes one step. */
static bool run_steps(struct worker *self, struct rank_strand *strand) {
    const struct rank_run *run = strand_set_run(strand->set, strand->ordinal);
    strand->since_ns = rough_clock_ns();
    while (strand->next < strand->end) {
        if (find_unmet(strand) && !await(self, strand))
            return false;
        take_step(self, strand, run);
        strand->next++;
        progress_raise(strand->progress,
                       strand->ordinal * (strand->end - strand->first) + (strand->next - strand->first));
        if (UNLIKELY(progress_seems_due(strand->progress) || self->is_pressed))
            wake(self, progress_settle(strand->progress));
        if (UNLIKELY(self->is_pressed))
            return pause_clock(strand), dispatch(self, &strand->task->job), false;
    }
    pause_clock(strand);
    wake(self, progress_settle(strand->progress));
    return true;
}

static struct job *run_strand(struct heir *errand, struct worker *self, struct ce_task *task) {
    struct rank_strand *strand = CONTAINER_OF(errand, struct rank_strand, errand);
    struct strand_set *set = strand->set;
    strand->seat = self->seat;
    worker_rate_steal(self, true);
    while (run_steps(self, strand)) {
        int64_t ordinal = strand->ordinal++, work_ns = strand->work_ns;
        uint64_t tasks_run = strand->tasks_run;
        strand->next = strand->first;
        strand->work_ns = 0;
        strand->tasks_run = 0;
        if (set->calls->leave(set, &strand->watcher, ordinal, work_ns, tasks_run))
            break;
        if (worker_has_pinned_jobs(self) || crew_has_work(self->crew)) {
            dispatch(self, &task->job);
            break;
        }
    }
    return NULL;
}

/* ---- Lifetime ---- */

static void *allocate(size_t count, size_t bytes) {
    return or_fatal(memory_allocate_zeroed((count + 1) * bytes));
}

/* The steps that share a task's units follow each other in the plan. */
static bool shares_with_next(const struct rank_plan *plan, uint32_t i) {
    const struct planned_step *step = rank_plan_at(plan, STEPS, i);
    return i + 1 < rank_plan_count(plan, STEPS) && step[0].kind == STEP_COMPUTE &&
           step[1].kind == STEP_COMPUTE && step[0].node == step[1].node;
}

static bool has_part(const struct rank_plan *plan, uint32_t i) {
    return shares_with_next(plan, i) || (i > 0 && shares_with_next(plan, i - 1));
}

static void make_parts(struct strand_set *set) {
    const struct rank_plan *plan = &set->plan;
    size_t count = 0;
    for (uint32_t i = 0; i < rank_plan_count(plan, STEPS); i++)
        count += has_part(plan, i);
    struct strand_part *part = set->parts = allocate(count, sizeof *part), *first = part;
    for (uint32_t i = 0; i < rank_plan_count(plan, STEPS); i++) {
        if (!has_part(plan, i))
            continue;
        const struct planned_step *step = rank_plan_at(plan, STEPS, i);
        strand_part_open(part, step->units, shares_with_next(plan, i) ? part + 1 : first);
        first = shares_with_next(plan, i) ? first : part + 1;
        part++;
    }
}

static void deal_steps(struct strand_set *set, struct spawner *spawner) {
    const struct rank_plan *plan = &set->plan;
    uint32_t count = rank_plan_count(plan, STEPS);
    size_t *lengths = allocate((size_t)plan->sizes.strand_count, sizeof *lengths);
    for (uint32_t i = 0; i < count; i++)
        lengths[((const struct planned_step *)rank_plan_at(plan, STEPS, i))->strand]++;
    struct rank_step *steps = set->steps = allocate(count, sizeof *steps);
    for (int i = 0; i < plan->sizes.strand_count; steps += lengths[i++])
        set->strands[i] = (struct rank_strand){
            &set->sources[i],           steps, steps, steps, .seat = SEAT_FIRST_SPE + i, .set = set,
            .errand.finish = run_strand};
    free(lengths);
    struct strand_part *parts = set->parts;
    for (uint32_t i = 0; i < count; i++) {
        const struct planned_step *planned = rank_plan_at(plan, STEPS, i);
        struct rank_step *step = set->strands[planned->strand].end++;
        *step = (struct rank_step){*planned, NULL, has_part(plan, i) ? parts++ : NULL, set,
                                   .request.serve = set->calls->send};
        if (planned->task != NO_TASK)
            step->task =
                or_fatal(plan_copy_task(&spawner->stock, spawner->scope, set->descriptions[planned->task]));
    }
}

static void find_waits(struct strand_set *set) {
    const struct rank_plan *plan = &set->plan;
    set->waits = allocate(rank_plan_count(plan, WAITS), sizeof *set->waits);
    for (uint32_t i = 0; i < rank_plan_count(plan, WAITS); i++) {
        const struct planned_wait *wait = rank_plan_at(plan, WAITS, i);
        const struct rank_strand *strand =
            wait->source < (uint32_t)plan->sizes.strand_count ? &set->strands[wait->source] : NULL;
        set->waits[i] = (struct wait){&set->sources[wait->source],
                                      strand ? (int32_t)(strand->end - strand->first) : 1, wait->steps};
    }
}

void strand_set_open(struct strand_set *set) {
    struct spawner *spawner = &set->relay->helper->spawner;
    const struct rank_plan_sizes *sizes = &set->plan.sizes;
    size_t source_count = (size_t)sizes->strand_count + rank_plan_count(&set->plan, INCOMING);
    set->sources = allocate(source_count, sizeof *set->sources);
    set->strands = allocate((size_t)sizes->strand_count, sizeof *set->strands);
    set->copies = allocate(sizes->copy_bytes, 1);
    set->casualties = or_fatal(calloc((size_t)sizes->node_count * KEPT_RUNS, sizeof *set->casualties));
    progress_open(&set->opened, 0);
    for (size_t i = 0; i < source_count; i++)
        progress_open(&set->sources[i], 0);
    make_parts(set);
    deal_steps(set, spawner);
    find_waits(set);
    for (struct rank_strand *strand = set->strands; strand < set->strands + sizes->strand_count; strand++) {
        if (strand->first == strand->end)
            continue;
        set->busy_strands++;
        strand->task = or_fatal(task_create(&spawner->stock, spawner->scope, &recorded_definition));
        strand->task->job.seat = sizes->seat;
        errand_assign(strand->task, &strand->errand);
        progress_watch(&set->opened, &strand->watcher, 1);
    }
}

void strand_set_close(struct strand_set *set) {
    struct stock *stock = &set->relay->helper->spawner.stock;
    for (uint32_t i = 0; i < rank_plan_count(&set->plan, STEPS); i++)
        if (set->steps[i].task)
            task_retire(stock, set->steps[i].task);
    for (uint32_t i = 0; i < rank_plan_count(&set->plan, TASKS); i++)
        task_retire(stock, set->descriptions[i]);
    for (int i = 0; i < set->plan.sizes.strand_count; i++)
        if (set->strands[i].task)
            task_retire(stock, set->strands[i].task);
    rank_plan_close(&set->plan);
    free(set->descriptions);
    free(set->sources);
    free(set->waits);
    free(set->strands);
    free(set->steps);
    free(set->parts);
    free(set->copies);
    free(set->casualties);
}
