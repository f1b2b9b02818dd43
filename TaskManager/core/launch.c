#include "core/launch.h"

#include "core/choose.h"
#include "core/directory.h"
#include "core/dispatch.h"
#include "core/run.h"
#include "core/serve.h"
#include "core/view.h"
#include "os/clock.h"

#include <string.h>

/* A thread's first claim takes this fraction of what is left of a part, and later ones the second. A claim
 * of cheap indices may be larger, up to the third times all that the thread has timed. */
enum { FIRST_CLAIM_DIVISOR = 8, CLAIM_DIVISOR = 3, CLAIM_GROWTH = 16 };

/* What a part is. Launches in a loop tend to repeat it, and then it stays in its worker's cache. */
struct part_plan {
    struct ce_task *task;
    /* The task's, to fetch along with it. */
    const struct details *details;
    const ce_slice *slices[LISTS];
    int64_t start, end;
    int64_t parts;
};

struct part {
    _Alignas(FALSE_SHARING_BYTES) struct job job;
    _Atomic int64_t next;
    _Atomic int crew; /* the threads at work here, and the job while it is queued */
    bool counts_task;
    _Alignas(FALSE_SHARING_BYTES) struct part_plan plan;
};

/* One thread's turn at a part. */
struct shift {
    struct part *part;
    bool holds_job;
    bool is_alone; /* it came first, and still holds the job */
    int64_t done;
    int64_t timed, timed_ns; /* of those; without the first claim, which misses the cache, once it can */
};

static int64_t unclaimed(const struct part *part) {
    return part->plan.end - atomic_load_explicit(&part->next, memory_order_relaxed);
}

/* How many indices the thread has been running in `ns`. */
static int64_t indices_in(const struct shift *shift, int64_t ns) {
    return (int64_t)((double)shift->timed * (double)ns / (double)(shift->timed_ns + 1));
}

static int64_t claim_size(const struct shift *shift, int64_t left) {
    int64_t size = shift->done ? left / CLAIM_DIVISOR : left / FIRST_CLAIM_DIVISOR;
    /* While nobody else can claim, a claim only serves to time the indices again. */
    int64_t worthwhile = indices_in(shift, shift->is_alone ? SHARED_PART_NS : CHUNK_NS);
    int64_t cheap = ce_least_(worthwhile / CLAIM_GROWTH, shift->done) * CLAIM_GROWTH;
    if (size < cheap)
        size = cheap;
    return size >= left ? left : size >= CHUNK_ALIGNMENT ? size - size % CHUNK_ALIGNMENT : size ? size : 1;
}

static int most_parts(const TaskManager *tm) {
    return (int)ce_least_(tm->machine.spes, tm->cpus);
}

/* While every worker is still at a part of its own, nobody could help. */
static int64_t shared_part_ns(const TaskManager *tm, const struct part *part) {
    bool are_all_busy =
        part->plan.parts == most_parts(tm) &&
        atomic_load_explicit(&part->plan.details->crew, memory_order_relaxed) == part->plan.parts;
    return are_all_busy ? BUSY_SHARED_PART_NS : SHARED_PART_NS;
}

static void share_if_long(struct worker *self, struct shift *shift, int64_t first, int64_t left) {
    struct part *part = shift->part;
    bool is_long = shift->done ? left > indices_in(shift, SHARED_PART_NS)
                               : first != part->plan.start || part->plan.end - part->plan.start < FEW_INDICES;
    if (!shift->holds_job || left <= 0 || !is_long ||
        (shift->done && left <= indices_in(shift, shared_part_ns(self->tm, part))))
        return;
    shift->holds_job = shift->is_alone = false;
    atomic_fetch_add_explicit(&part->crew, 1, memory_order_relaxed);
    dispatch(self, &part->job);
}

/* The last claim goes untimed, unless the thread `times_all`. */
static void work(struct worker *self, struct shift *shift, struct view *view, bool times_all) {
    struct part *part = shift->part;
    int64_t start_ns = rough_clock_ns(), first_claim = 0;
    for (int64_t left; (left = unclaimed(part)) > 0;) {
        int64_t size = claim_size(shift, left);
        int64_t first = part->plan.end - left;
        if (shift->is_alone)
            atomic_store_explicit(&part->next, first + size, memory_order_relaxed);
        else
            first = atomic_fetch_add_explicit(&part->next, size, memory_order_relaxed);
        int64_t end = ce_least_(first + size, part->plan.end);
        if (first >= end)
            return;
        share_if_long(self, shift, first, part->plan.end - end);
        if (!view_run(view, self, first, end) || (end == part->plan.end && !times_all))
            return;
        shift->done += end - first;
        shift->timed = shift->done - first_claim;
        shift->timed_ns = rough_clock_ns() - start_ns;
        if (first_claim == 0) {
            first_claim = shift->done;
            start_ns += shift->timed_ns;
        }
    }
}

static _Atomic int64_t *tiny_limit_of(TaskManager *tm, const struct ce_task *task) {
    return &tm->tiny_launches[(uintptr_t)task->definition / sizeof(void *) % TINY_LAUNCH_SLOTS];
}

/* Notes whether such a launch is worth dividing. It writes only news, so the line stays in every cache. */
static void remember_cost(TaskManager *tm, const struct shift *shift) {
    const struct ce_task *task = shift->part->plan.task;
    int64_t total = task_units(task);
    int64_t limit = indices_in(shift, (int64_t)WORTHWHILE_PART_NS * (most_parts(tm) + 1));
    /* A first claim alone overstates the cost, so it takes more to change the verdict back. */
    if (shift->part->plan.parts == 1 ? total / 2 > limit : total <= limit)
        atomic_store_explicit(tiny_limit_of(tm, task), limit, memory_order_relaxed);
}

/* Pairs with the others' decrements, so that the last to leave passes on all their writes. */
static bool is_last_to_leave(_Atomic int *crew) {
    return atomic_fetch_sub_explicit(crew, 1, memory_order_acq_rel) == 1;
}

static void prefetch_description(const struct part *part) {
    for (size_t at = 0; at < offsetof(struct details, devices); at += 64)
        __builtin_prefetch((const char *)part->plan.details + at);
    for (int list = 0; list < LISTS; list++)
        for (size_t at = 0; at < 2 * sizeof(ce_slice) && part->plan.slices[list]; at += 64)
            __builtin_prefetch((const char *)part->plan.slices[list] + at);
    for (size_t at = 0; at < sizeof *part->plan.task; at += 64)
        __builtin_prefetch((const char *)part->plan.task + at);
}

HOT APART struct job *launch_run_part(struct worker *self, struct job *job) {
    struct part *part = (struct part *)job;
    struct ce_task *task = part->plan.task;
    prefetch_description(part);
    bool is_first = unclaimed(part) == part->plan.end - part->plan.start,
         is_timed = self->times_next_body && is_first;
    self->times_next_body = false;
    if (part->counts_task)
        worker_count_task(self);
    part->counts_task = false;
    bool is_alone = is_first;
    struct view view;
    if (unclaimed(part) > 0 && !task_failure(task) && view_open(&view, self, task, false)) {
        struct shift shift = {.part = part, .holds_job = true, .is_alone = is_first};
        /* A tiny launch that has turned long shows at its first claim. */
        bool learns = is_first && part->plan.start == 0;
        work(self, &shift, &view, is_timed || (learns && part->plan.parts > 1));
        if (is_timed)
            serve_rate_steal(self, shift.done >= indices_in(&shift, WORTHWHILE_PART_NS));
        if (learns)
            remember_cost(self->tm, &shift);
        view_close(&view, self);
        is_alone = shift.is_alone;
        sanitizer_meet(self->tm);
    }
    return (is_alone || is_last_to_leave(&part->crew)) &&
                   (part->plan.parts == 1 || is_last_to_leave(&task->details->crew))
               ? run_finish(self, task)
               : NULL;
}

static bool reserve_parts(struct details *details, int count) {
    if (details->part_capacity < (size_t)count) {
        free(details->parts);
        details->parts = memory_allocate_zeroed((size_t)count * sizeof(struct part));
        details->part_capacity = details->parts ? (size_t)count : 0;
    }
    return details->parts;
}

/* Makes parts of some units. False if memory runs out. */
static bool cut(struct ce_task *task, struct piece all, int count, int16_t seat) {
    struct details *details = task->details;
    if (!reserve_parts(details, count))
        return false;
    int64_t total = all.end - all.first;
    int64_t unit = total >= (int64_t)count * FIRST_CLAIM_DIVISOR * CHUNK_ALIGNMENT ? CHUNK_ALIGNMENT : 1;
    int64_t units = unit > 1 ? total / CHUNK_ALIGNMENT : total;
    int64_t each = units / count, larger = units % count, start = all.first;
    for (int i = 0; i < count; i++)
        cpu_prefetch_for_write(&details->parts[i]);
    for (int i = 0; i < count; i++) {
        int64_t end = i + 1 < count ? start + (each + (i < larger)) * unit : all.end;
        struct part *part = &details->parts[i];
        struct part_plan plan = {
            task,  details, {details->lists[INPUTS].slices, details->lists[OUTPUTS].slices},
            start, end,     count};
        if (memcmp(&part->plan, &plan, sizeof plan) != 0)
            part->plan = plan;
        part->job = (struct job){.seat = seat, .kind = JOB_PART};
        atomic_init(&part->next, start);
        atomic_init(&part->crew, 1);
        part->counts_task = false;
        start = end;
    }
    atomic_init(&details->crew, count);
    sanitizer_meet(pool_manager_of(task));
    return true;
}

/* Cuts the task into parts, and returns their number, or 0 for a task that one thread must run. A launch
 * that is likely to be tiny is one part, which others can still join if it proves long. */
static int divide(TaskManager *tm, struct ce_task *task) {
    struct piece all = piece_units(task);
    int64_t total = all.end - all.first;
    if (total < 2 || tm->machine.spes < 2 || job_is_pinned(&task->job))
        return 0;
    bool is_tiny = total <= atomic_load_explicit(tiny_limit_of(tm, task), memory_order_relaxed);
    int count = is_tiny ? 1 : (int)ce_least_(total, most_parts(tm));
    return cut(task, all, count, task->job.seat) ? count : 0;
}

/* Offers each part but `own` to its worker, and queues the rest. The task may end as the last one goes. */
APART static void hand_out(struct worker *self, void *queue, struct part *parts, int count, int own) {
    TaskManager *tm = self->tm;
    /* The PPE works in place of the last SPE. */
    bool ppe_stands_in = count == tm->cpus && parts->job.seat == ANY_SEAT &&
                         atomic_load_explicit(&tm->idle.awake_spes, memory_order_relaxed) < count;
    for (int i = 0; i < count;) {
        struct job *jobs[CE_MAX_DEAL];
        int seats[CE_MAX_DEAL], gathered = 0;
        for (; i < count && gathered < CE_MAX_DEAL; i++) {
            jobs[gathered] = &parts[i].job;
            seats[gathered] = ppe_stands_in && i == count - 1 ? SEAT_PPE : SEAT_FIRST_SPE + i;
            gathered += i != own;
        }
        tm->policy.deal(queue, jobs, seats, gathered);
        for (int j = 0; j < gathered; j++)
            if (jobs[j])
                dispatch_from(tm, queue, jobs[j]);
    }
}

HOT APART bool launch_from_scope(struct worker *self, const struct scope *scope, struct ce_task *task) {
    TaskManager *tm = self->tm;
    if (UNLIKELY(task->job.seat == UNCHOSEN_SEAT))
        choose_seat(tm, task);
    bool needs_preparing =
        task->details->options.flips || (tm->directory && !directory_is_all_home(tm->directory));
    int count = needs_preparing || task_failure(task) ? 0 : divide(tm, task);
    if (count == 0)
        return false;
    choose_note_start(task);
    task->details->parts[0].counts_task = true;
    void *queue = dispatch_queue_of(self, scope, &task->job);
    if (count == 1)
        dispatch_from(tm, queue, &task->details->parts->job);
    else
        hand_out(self, queue, task->details->parts, count, -1);
    return true;
}

static void run_alone(struct worker *self, struct ce_task *task) {
    struct piece all = piece_units(task);
    bool is_timed = self->times_next_body;
    self->times_next_body = false;
    struct view view;
    if (all.end == 0 || !view_open(&view, self, task, true))
        return;
    int64_t start_ns = is_timed ? rough_clock_ns() : 0;
    view_run(&view, self, all.first, all.end);
    if (is_timed)
        serve_rate_steal(self, rough_clock_ns() - start_ns >= WORTHWHILE_PART_NS);
    view_close(&view, self);
}

struct job *launch_start(struct worker *self, struct ce_task *task) {
    int count = divide(self->tm, task);
    if (count == 0) {
        run_alone(self, task);
        return run_finish(self, task);
    }
    int own = self->role == ROLE_SPE ? (self->seat - SEAT_FIRST_SPE) % count : count - 1;
    if (count > 1) {
        hand_out(self, self->queue, task->details->parts, count, own);
        dispatch_announce(self->tm);
    }
    return launch_run_part(self, &task->details->parts[own].job);
}

bool launch_beside_device(struct worker *self, struct ce_task *task, int64_t units) {
    int count = (int)ce_least_(units, most_parts(self->tm));
    if (!cut(task, (struct piece){0, units}, count, ANY_SEAT))
        return false;
    atomic_init(&task->details->crew, count + 1);
    for (int i = 0; i < count; i++)
        task->details->parts[i].plan.parts = count + 1;
    hand_out(self, self->queue, task->details->parts, count, -1);
    dispatch_announce(self->tm);
    return true;
}

bool launch_leave(struct ce_task *task) {
    return is_last_to_leave(&task->details->crew);
}

struct ce_task *launch_task_of(struct job *job) {
    return job->kind == JOB_PART ? ((struct part *)job)->plan.task : (struct ce_task *)job;
}

/* A part's first index tells its bytes from those of the other parts. */
ce_job launch_summary(struct job *job) {
    struct ce_task *task = launch_task_of(job);
    ce_job summary = task_summary(task);
    if (job->kind != JOB_PART)
        return summary;
    const struct part *part = (struct part *)job;
    int64_t left = unclaimed(part) > 0 ? unclaimed(part) : 0;
    summary.indices = task_groups_in(task, left);
    summary.bytes = (uint64_t)((double)summary.bytes * (double)left / (double)task_units(task));
    summary.input += summary.input ? (uint64_t)part->plan.start : 0;
    summary.output += summary.output ? (uint64_t)part->plan.start : 0;
    return summary;
}
