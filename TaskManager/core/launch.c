#include "core/launch.h"

#include "core/dispatch.h"
#include "core/run.h"
#include "core/serve.h"
#include "core/view.h"
#include "os/clock.h"

/* The first claim, which is timed, takes this fraction of a part; later ones take this of what is left. */
enum { FIRST_CLAIM_DIVISOR = 8, CLAIM_DIVISOR = 3 };

struct part {
    _Alignas(FALSE_SHARING_BYTES) struct job helper; /* one for each part, though not tied to it */
    struct ce_task *task;
    _Atomic int64_t next;
    int64_t end;
};

/* One thread's share in a launch. */
struct shift {
    struct view view;
    bool is_open;
    int64_t grain; /* the fewest indices worth a claim; 0 until the first is timed */
    int64_t done;
};

static int64_t unclaimed(const struct part *part) {
    return part->end - atomic_load_explicit(&part->next, memory_order_relaxed);
}

static int64_t claim_size(const struct shift *shift, int64_t left) {
    int64_t size = left / (shift->grain ? CLAIM_DIVISOR : FIRST_CLAIM_DIVISOR);
    if (size < shift->grain)
        size = shift->grain;
    return size >= CHUNK_ALIGNMENT ? size - size % CHUNK_ALIGNMENT : size ? size : 1;
}

static bool run_claim(struct worker *self, struct ce_task *task, struct shift *shift, int64_t first,
                      int64_t end) {
    if (!shift->is_open && !(shift->is_open = view_open(&shift->view, self, task, false)))
        return false;
    shift->done += end - first;
    if (shift->grain)
        return view_run(&shift->view, self, first, end);
    int64_t start = clock_ns();
    bool has_succeeded = view_run(&shift->view, self, first, end);
    shift->grain = 1 + (int64_t)((double)(end - first) * CHUNK_NS / (double)(clock_ns() - start + 1));
    return has_succeeded;
}

static void work_on(struct worker *self, struct part *part, struct shift *shift) {
    struct ce_task *task = part->task;
    for (int64_t left; (left = unclaimed(part)) > 0 && !task_failure(task);) {
        int64_t size = ce_least_(claim_size(shift, left), left);
        int64_t first = atomic_fetch_add_explicit(&part->next, size, memory_order_relaxed);
        if (first < part->end && !run_claim(self, task, shift, first, ce_least_(first + size, part->end)))
            return;
    }
}

/* Helpers form a tree, so that many threads wake in few steps. */
static void call_helpers(struct worker *self, struct details *details, int caller) {
    int first = caller * HELPER_FAN_OUT + 1;
    int end = (int)ce_least_(first + HELPER_FAN_OUT, details->part_count);
    if (first >= end)
        return;
    atomic_fetch_add_explicit(&details->crew, end - first, memory_order_relaxed);
    for (int helper = first; helper < end; helper++)
        dispatch_quietly(self, &details->parts[helper].helper);
    dispatch_announce(self->tm);
}

/* The PPE works in place of the last SPE. */
static int home_part(const struct worker *self, int part_count) {
    return self->role == ROLE_SPE ? (self->seat - SEAT_FIRST_SPE) % part_count : part_count - 1;
}

static struct job *take_part(struct worker *self, struct ce_task *task, int helper) {
    struct details *details = task->details;
    bool is_timed = self->times_next_body;
    self->times_next_body = false;
    int64_t start = is_timed ? clock_ns() : 0;
    struct shift shift;
    shift.is_open = false;
    shift.grain = shift.done = 0;

    bool has_called = false;
    int count = details->part_count;
    for (int tried = 0, i = home_part(self, count); tried < count; tried++, i = i + 1 < count ? i + 1 : 0) {
        if (unclaimed(&details->parts[i]) <= 0)
            continue;
        if (!has_called)
            call_helpers(self, details, helper);
        has_called = true;
        work_on(self, &details->parts[i], &shift);
    }
    if (shift.is_open)
        view_close(&shift.view, self);
    if (is_timed && shift.done) {
        double parts_done = (double)shift.done * count / (double)geometry_groups(&details->options.geometry);
        serve_rate_steal(self, (int64_t)((double)(clock_ns() - start) / parts_done), TINY_PART_NS);
    }
    /* Pairs with the others' decrements, so that the last to leave passes on all their writes. */
    return atomic_fetch_sub_explicit(&details->crew, 1, memory_order_acq_rel) == 1 ? run_finish(self, task)
                                                                                   : NULL;
}

struct job *launch_help(struct worker *self, struct job *helper) {
    return take_part(self, ((struct part *)helper)->task, (int)helper->helper);
}

static bool divide(struct ce_task *task, int64_t total, int count) {
    struct details *details = task->details;
    if (details->part_capacity < (size_t)count) {
        free(details->parts);
        details->parts = memory_allocate((size_t)count * sizeof(struct part));
        details->part_capacity = details->parts ? (size_t)count : 0;
        if (!details->parts)
            return false;
    }
    int64_t unit = total / count >= FIRST_CLAIM_DIVISOR * CHUNK_ALIGNMENT ? CHUNK_ALIGNMENT : 1;
    int64_t each = total / unit / count, larger = total / unit % count, start = 0;
    for (int i = 0; i < count; i++) {
        struct part *part = &details->parts[i];
        part->helper = (struct job){.helper = (uint32_t)i, .seat = task->job.seat, .kind = JOB_HELPER};
        part->task = task;
        atomic_init(&part->next, start);
        part->end = start = i + 1 < count ? start + (each + (i < larger)) * unit : total;
    }
    details->part_count = count;
    atomic_init(&details->crew, 1);
    return true;
}

static void run_alone(struct worker *self, struct ce_task *task, int64_t total) {
    bool is_timed = self->times_next_body;
    self->times_next_body = false;
    struct view view;
    if (total == 0 || !view_open(&view, self, task, true))
        return;
    int64_t start = is_timed ? clock_ns() : 0;
    view_run(&view, self, 0, total);
    if (is_timed)
        serve_rate_steal(self, clock_ns() - start, TINY_BODY_NS);
    view_close(&view, self);
}

struct job *launch_start(struct worker *self, struct ce_task *task) {
    int64_t total = geometry_groups(&task->details->options.geometry);
    int count = job_is_pinned(&task->job) ? 1 : (int)ce_least_(total, self->tm->machine.spes);
    if (count > 1 && divide(task, total, count))
        return take_part(self, task, 0);
    run_alone(self, task, total);
    return run_finish(self, task);
}
