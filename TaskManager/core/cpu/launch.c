#include "core/cpu/launch.h"

#include "core/cpu/copies.h"
#include "core/cpu/dispatch.h"
#include "core/cpu/part.h"
#include "core/schedule/split.h"
#include "core/task/reduce.h"
#include "os/clock.h"
#include "os/sanitizer.h"

/* One thread's turn at a part. */
struct shift {
    struct part *part;
    bool holds_job; /* so the part is in no queue */
    struct pace pace;
};

static int most_parts(const struct crew *crew) {
    return (int)ce_least_(crew->spes, crew->cpus);
}

/* Whether one more thread would have time to make up for its copy of the reductions. */
static bool pays_for_copy(const struct shift *shift, struct piece claim) {
    const struct part_plan *plan = &shift->part->plan;
    if (shift->pace.done == 0)
        return plan->units.end - plan->units.first < FEW_UNITS && claim.first == plan->units.first;
    return plan->units.end - claim.end > split_units_in(&shift->pace, 2 * plan->copy_ns);
}

static void open_if_long(struct worker *self, struct shift *shift, struct piece claim) {
    struct part *part = shift->part;
    const struct part_plan *plan = &part->plan;
    if (!shift->holds_job || !split_should_open(&shift->pace, plan->units, claim, false) ||
        (UNLIKELY(plan->copy_ns) && !pays_for_copy(shift, claim)))
        return;
    /* Asked second, since it costs a miss. */
    if (plan->part_count == most_parts(self->crew) &&
        atomic_load_explicit(&plan->parts->unfinished, memory_order_relaxed) == plan->part_count &&
        !split_should_open(&shift->pace, plan->units, claim, true))
        return;
    shift->holds_job = shift->pace.is_alone = false;
    atomic_fetch_add_explicit(&part->users, 1, memory_order_relaxed);
    dispatch(self, &part->job);
}

static int64_t size_claim(const struct shift *shift, int64_t left) {
    const struct part_plan *plan = &shift->part->plan;
    if (UNLIKELY(plan->copy_ns) && shift->pace.done == 0)
        left = 1 + left / COSTLY_FIRST_CLAIM_DIVISOR;
    int64_t size = split_claim(&shift->pace, left);
    return UNLIKELY(plan->share) ? (int64_t)round_up((size_t)size, (size_t)plan->share) : size;
}

/* Without a view, it runs shares. The last claim goes untimed, unless the thread `times_all`. The first
 * misses the cache, so it counts only until there is another. */
static void work(struct worker *self, struct shift *shift, struct view *view, bool times_all) {
    struct part *part = shift->part;
    struct pace *pace = &shift->pace;
    int64_t start_ns = rough_clock_ns(), first_claim = 0, last = part->plan.units.end;
    for (int64_t left; (left = part_unclaimed(part)) > 0;) {
        int64_t size = size_claim(shift, left), first = last - left;
        if (pace->is_alone)
            atomic_store_explicit(&part->next, first + size, memory_order_relaxed);
        else
            first = atomic_fetch_add_explicit(&part->next, size, memory_order_relaxed);
        int64_t end = ce_least_(first + size, last);
        if (first >= end)
            return;
        open_if_long(self, shift, (struct piece){first, end});
        bool has_run = LIKELY(view) ? view_run(view, self, first, end)
                                    : copies_run_shares(part->plan.copies, self, (struct piece){first, end});
        if (!has_run || (end == last && !times_all))
            return;
        pace->done += end - first;
        pace->timed = pace->done - first_claim;
        pace->timed_ns = rough_clock_ns() - start_ns;
        if (first_claim == 0) {
            first_claim = pace->done;
            start_ns += pace->timed_ns;
        }
    }
}

static _Atomic int64_t *tiny_limit_of(struct crew *crew, const struct ce_task *task) {
    return &crew->tiny_launches[(uintptr_t)task->definition / sizeof(void *) % TINY_LAUNCH_SLOTS];
}

/* Notes whether such a launch is worth cutting. It writes only news, so the line stays in every cache. */
static void remember_cost(struct crew *crew, const struct shift *shift) {
    const struct ce_task *task = shift->part->plan.task;
    int64_t total = task_units(task),
            limit = split_units_in(&shift->pace, split_worthwhile_ns(most_parts(crew)));
    /* A first claim alone overstates the cost, so it takes more to change the verdict back. */
    if (shift->part->plan.part_count == 1 ? total / 2 > limit : total <= limit)
        atomic_store_explicit(tiny_limit_of(crew, task), limit, memory_order_relaxed);
}

/* Pairs with the others' decrements, so that the last to leave passes on all their writes. */
static bool is_last_to_leave(atomic_int *count) {
    return atomic_fetch_sub_explicit(count, 1, memory_order_acq_rel) == 1;
}

static void prefetch_description(const struct part *part) {
    for (size_t at = 0; at < sizeof(struct details); at += 64)
        __builtin_prefetch((const char *)part->plan.details + at);
    for (int list = 0; list < LISTS; list++)
        for (size_t at = 0; at < 2 * sizeof(ce_slice) && part->plan.slices[list]; at += 64)
            __builtin_prefetch((const char *)part->plan.slices[list] + at);
    for (size_t at = 0; at < sizeof *part->plan.task; at += 64)
        __builtin_prefetch((const char *)part->plan.task + at);
}

/* One thread saves a copy, unless the outputs are so small that others may be reading the same cache line. */
static bool open_view(struct view *view, struct worker *self, const struct part *part, bool is_first) {
    const struct part_plan *plan = &part->plan;
    if (LIKELY(!plan->copies))
        return view_open(view, self, plan->task);
    bool in_place = is_first && (plan->part_count == 1 || (plan->copy_ns && part == plan->parts->at));
    return copies_open_view(plan->copies, view, self, in_place);
}

/* False unless the thread is the last to leave the part. */
static bool run_units(struct worker *self, struct part *part) {
    const struct part_plan *plan = &part->plan;
    prefetch_description(part);
    if (UNLIKELY(plan->copies) && !plan->share)
        copies_prefetch(plan->copies, self);
    bool is_first = part_unclaimed(part) == plan->units.end - plan->units.first;
    bool is_timed = self->times_next_body && is_first;
    self->times_next_body = false;
    if (part->counts_task)
        worker_count_task(self);
    part->counts_task = false;
    struct shift shift = {.part = part, .holds_job = true, .pace.is_alone = is_first};
    struct view room, *view = UNLIKELY(plan->share) ? NULL : &room;
    if (part_unclaimed(part) > 0 && !task_failure(plan->task) &&
        (!view || open_view(view, self, part, is_first))) {
        /* A tiny launch that has turned long shows at its first claim. */
        bool learns = is_first && plan->units.first == 0;
        work(self, &shift, view, is_timed || (learns && plan->part_count > 1));
        if (is_timed)
            worker_rate_steal(self, shift.pace.done >= split_units_in(&shift.pace, WORTHWHILE_PART_NS));
        if (learns)
            remember_cost(self->crew, &shift);
        if (view)
            view_close(view, self);
        sanitizer_meet(self->crew->records);
    }
    return shift.pace.is_alone || is_last_to_leave(&part->users);
}

static bool reserve_parts(struct details *details, int count) {
    if (!details->parts || details->parts->capacity < count) {
        free(details->parts);
        details->parts = memory_allocate_zeroed(sizeof(struct parts) + (size_t)count * sizeof(struct part));
        if (details->parts)
            details->parts->capacity = count;
    }
    return details->parts;
}

/* memcmp would be slower: its wide loads must wait for the stores that have just made `b`. */
static inline bool plans_are_equal(const struct part_plan *a, const struct part_plan *b) {
    return a->task == b->task && a->details == b->details && a->slices[INPUTS] == b->slices[INPUTS] &&
           a->slices[OUTPUTS] == b->slices[OUTPUTS] && a->parts == b->parts &&
           a->units.first == b->units.first && a->units.end == b->units.end &&
           a->part_count == b->part_count && a->copies == b->copies && a->share == b->share &&
           a->copy_ns == b->copy_ns;
}

static void make_parts(struct crew *crew, struct part_plan plan, bool merges) {
    struct parts *parts = plan.parts;
    struct piece all = plan.units;
    int count = (int)plan.part_count;
    for (int i = 0; i < count; i++)
        cpu_prefetch_for_write(&parts->at[i]);
    for (int i = 0; i < count; i++) {
        struct part *part = &parts->at[i];
        plan.units =
            UNLIKELY(plan.share) ? split_part_in_steps(all, plan.share, i, count) : split_part(all, i, count);
        if (!plans_are_equal(&part->plan, &plan))
            part->plan = plan;
        part->job = (struct job){.seat = plan.task->job.seat, .kind = JOB_PART};
        atomic_init(&part->next, plan.units.first);
        atomic_init(&part->users, 1);
        part->counts_task = false;
        part->merges = merges;
    }
    atomic_init(&parts->unfinished, count);
    sanitizer_meet(crew->records);
}

/* Cuts the task into parts, and returns their number, or 0 for a task that one thread must run. A launch that
 * is likely to be tiny is one part, which others can still join if it proves long. */
static int cut(struct crew *crew, struct ce_task *task) {
    struct details *details = task->details;
    struct piece all = task_units_of(task, task->details->orders.piece);
    int64_t total = all.end - all.first;
    if (launch_stays_whole(crew, task, total))
        return 0;
    bool is_tiny = total <= atomic_load_explicit(tiny_limit_of(crew, task), memory_order_relaxed);
    bool reduces = details->options.reduces;
    struct copying copying = UNLIKELY(reduces) ? copies_plan(crew, task, total) : (struct copying){0};
    int count = is_tiny ? 1 : (int)ce_least_(copies_most_parts(copying, task, total), most_parts(crew));
    struct copies *copies = NULL;
    /* There may be more parts to the merging. */
    if (!reserve_parts(details, copying.cost_ns || copying.share ? most_parts(crew) : count) ||
        (UNLIKELY(reduces) && !(copies = copies_take(crew, task, copying, all))))
        return 0;
    make_parts(crew,
               (struct part_plan){task,
                                  details,
                                  {details->lists[INPUTS].slices, details->lists[OUTPUTS].slices},
                                  details->parts,
                                  all,
                                  count,
                                  copies,
                                  copying.share,
                                  copying.cost_ns},
               false);
    return count;
}

/* Offers each part but `own` to its worker, and queues the rest. The task may end as the last one goes. */
APART static void hand_out(struct crew *crew, void *queue, struct part *parts, int count, int own) {
    /* The PPE works in place of the last SPE. */
    bool ppe_stands_in = count == crew->cpus && parts->job.seat == ANY_SEAT &&
                         atomic_load_explicit(&crew->idle.awake_spes, memory_order_relaxed) < count;
    for (int i = 0; i < count;) {
        struct job *jobs[CE_MAX_DEAL];
        int seats[CE_MAX_DEAL], gathered = 0;
        for (; i < count && gathered < CE_MAX_DEAL; i++) {
            jobs[gathered] = &parts[i].job;
            seats[gathered] = ppe_stands_in && i == count - 1 ? SEAT_PPE : SEAT_FIRST_SPE + i;
            gathered += i != own;
        }
        crew->policy.deal(queue, jobs, seats, gathered);
        for (int j = 0; j < gathered; j++)
            if (jobs[j])
                dispatch_from(crew, queue, jobs[j]);
    }
}

/* Returns the thread's own. */
static struct job *share_out(struct worker *self, struct part *parts, int count) {
    int own = self->role == ROLE_SPE ? (self->seat - SEAT_FIRST_SPE) % count : count - 1;
    if (count > 1) {
        hand_out(self->crew, self->queue, parts, count, own);
        dispatch_announce(self->crew);
    }
    return &parts[own].job;
}

/* Once all the units have run. False if there is too little to merge for more than one thread. */
APART static bool cut_merging(struct crew *crew, struct part_plan plan) {
    plan.part_count =
        ce_least_(copies_count_mergers(plan.copies), ce_least_(plan.parts->capacity, most_parts(crew)));
    if (plan.part_count < 2)
        return false;
    plan.units = (struct piece){0, plan.part_count};
    plan.share = 0;
    make_parts(crew, plan, true);
    return true;
}

HOT APART struct job *launch_run_part(struct worker *self, struct job *job) {
    for (struct part *part = (struct part *)job;;) {
        const struct part_plan *plan = &part->plan;
        if (UNLIKELY(part->merges))
            copies_merge(plan->copies, (int)plan->units.first, (int)plan->part_count);
        else if (!run_units(self, part))
            return NULL;
        if (plan->part_count > 1 && !is_last_to_leave(&plan->parts->unfinished))
            return NULL;
        if (UNLIKELY(plan->copies) && !part->merges && cut_merging(self->crew, *plan)) {
            struct part *parts = plan->parts->at;
            part = (struct part *)share_out(self, parts, (int)parts->plan.part_count);
            continue;
        }
        if (UNLIKELY(plan->copies)) {
            if (!part->merges)
                copies_merge(plan->copies, 0, 1);
            copies_give(self->crew, plan->copies);
        }
        return dispatch_finish(self, plan->task);
    }
}

static bool has_bytes_to_fetch(const struct crew *crew, const struct ce_task *task) {
    return UNLIKELY(crew->directory) && task_has_entries(task) && !task->details->orders.has_bytes &&
           !directory_is_all_home(crew->directory);
}

static void note_start(struct ce_task *task) {
    if (UNLIKELY(task->details->orders.notes_start))
        task->details->orders.started_ns = clock_ns();
}

HOT APART bool launch_from_scope(struct worker *self, const struct scope *scope, struct ce_task *task) {
    struct crew *crew = self->crew;
    if (UNLIKELY(task->job.seat == UNSEATED) && !placer_submit(crew->placer, task))
        return false;
    void *queue = dispatch_queue_of(crew, scope, &task->job);
    bool may_start = task->job.kind == JOB_DETAILED && !task->details->options.flips && !crew->monitor &&
                     !has_bytes_to_fetch(crew, task) && !task_failure(task);
    int count = may_start ? cut(crew, task) : 0;
    if (count == 0)
        return dispatch_from(crew, queue, &task->job);
    note_start(task);
    struct part *parts = task->details->parts->at;
    parts->counts_task = true;
    if (count == 1)
        return dispatch_from(crew, queue, &parts->job);
    hand_out(crew, queue, parts, count, -1);
    return true;
}

/* A repeatable reduction has the same shares on one thread as on many. False for any other task. */
APART static bool run_in_shares(struct worker *self, struct ce_task *task, struct piece all) {
    if (!reduction_keeps_order(task) || all.end - all.first < 2)
        return false;
    struct copies *copies =
        copies_take(self->crew, task, copies_plan(self->crew, task, all.end - all.first), all);
    if (!copies)
        return !view_refuse_for_memory(task);
    copies_run_shares(copies, self, all);
    copies_merge(copies, 0, 1);
    copies_give(self->crew, copies);
    return true;
}

static void run_alone(struct worker *self, struct ce_task *task) {
    struct piece all = task_units_of(task, task->details->orders.piece);
    bool is_timed = self->times_next_body;
    self->times_next_body = false;
    if (UNLIKELY(task->details->options.reduces) && run_in_shares(self, task, all))
        return;
    struct view view;
    if (all.end == 0 || !view_open(&view, self, task))
        return;
    int64_t start_ns = is_timed ? rough_clock_ns() : 0;
    view_run(&view, self, all.first, all.end);
    if (is_timed)
        worker_rate_steal(self, rough_clock_ns() - start_ns >= WORTHWHILE_PART_NS);
    view_close(&view, self);
}

/* False, with the task failed, if it cannot. */
APART static bool fetch_bytes(const struct worker *self, struct ce_task *task) {
    struct directory *directory = self->crew->directory;
    observe_subject(self->spawner.lane, task);
    ce_status status = directory_prepare(directory, &directory->host, task, task->details->orders.piece);
    directory_await(directory);
    observe_subject(self->spawner.lane, NULL);
    if (status != CE_OK)
        failure_raise_because(task, status, "");
    return status == CE_OK;
}

struct job *launch_start(struct worker *self, struct ce_task *task) {
    if (has_bytes_to_fetch(self->crew, task) && !fetch_bytes(self, task))
        return dispatch_finish(self, task);
    note_start(task);
    if (UNLIKELY(task->details->options.flips))
        FOR_EACH_OUTPUT (output, task, WHOLE_TASK)
            if (access_is_copied(task, output))
                memcpy((void *)output.entry.start, task_buffers(task, INPUTS)[output.i].base,
                       range_bytes(output.entry));
    if (UNLIKELY(self->crew->monitor))
        self->crew->monitor->launch(self->crew->monitor, self, task);
    int count = cut(self->crew, task);
    if (count == 0) {
        run_alone(self, task);
        return UNLIKELY(self->has_read_ahead) ? dispatch_finish_in_order(self, task)
                                              : dispatch_finish(self, task);
    }
    return launch_run_part(self, share_out(self, task->details->parts->at, count));
}
