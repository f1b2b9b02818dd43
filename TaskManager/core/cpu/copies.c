#include "core/cpu/copies.h"

#include "core/schedule/split.h"
#include "core/task/reduce.h"

enum use { UNUSED, FILLED, IN_PLACE };

/* It outlives a launch, so that the next finds the memory mapped, and in that worker's cache. */
struct copy {
    _Alignas(FALSE_SHARING_BYTES) struct workspace room; /* laid out by reduction_copy_bytes */
    enum use use;
};

struct copies {
    struct subject {
        struct ce_task *task;
        struct piece all;
        int64_t share, count;
        size_t bytes; /* of one */
    } of;
    int64_t capacity;
    struct copy at[];
};

/* ---- Planning ---- */

/* From the task alone. */
static int64_t count_shares(struct ce_task *task, int64_t units, int64_t bytes) {
    int64_t work_ns = reduction_least_work_ns(task, units);
    int64_t worthwhile = MIN_SHARES + (work_ns + CHEAP_SHARES_NS) / (1 + bytes / COPY_BYTES_PER_NS);
    return ce_least_(ce_least_(worthwhile, work_ns < LONG_LAUNCH_NS ? SHARES : SHARES_OF_LONG_LAUNCH),
                     1 + MAX_BYTES_OF_SHARES / (bytes + 1));
}

/* A host task has shares since it may wait, and its thread then run more of it in the midst of an update. */
struct copying copies_plan(const struct crew *crew, struct ce_task *task, int64_t units) {
    int64_t bytes = (int64_t)reduction_all_copy_bytes(task), cost_ns = bytes / COPY_BYTES_PER_NS;
    if (LIKELY(!reduction_keeps_order(task) && !task->definition->is_host))
        return (struct copying){0, cost_ns < MIN_COSTLY_COPY_NS ? 0 : cost_ns};
    int64_t count = count_shares(task, units, bytes) + (reduction_keeps_order(task) ? 0 : crew->spes);
    int64_t share = (units + count - 1) / count;
    return (struct copying){
        share < 4 * CLAIM_ALIGNMENT ? share : (int64_t)round_up((size_t)share, CLAIM_ALIGNMENT), 0};
}

int64_t copies_most_parts(struct copying copying, struct ce_task *task, int64_t units) {
    if (copying.share)
        return (units + copying.share - 1) / copying.share;
    return copying.cost_ns
               ? ce_least_(units, 1 + reduction_least_work_ns(task, units) / (2 * copying.cost_ns))
               : units;
}

/* ---- Their memory ---- */

static void copies_free(struct copies *copies) {
    for (int64_t i = 0; copies && i < copies->capacity; i++)
        free(copies->at[i].room.memory);
    free(copies);
}

void copies_close(struct crew *crew) {
    for (int i = 0; i < SPARE_COPIES; i++)
        copies_free(crew->spare_copies[i]);
}

/* Each exchange pairs with the others, so that the copies pass whole from one launch to the next. */
struct copies *copies_take(struct crew *crew, struct ce_task *task, struct copying copying,
                           struct piece all) {
    struct subject of = {task, all, copying.share,
                         copying.share ? copies_most_parts(copying, task, all.end - all.first) : crew->seats,
                         reduction_all_copy_bytes(task)};
    struct copies *copies = NULL;
    for (int i = 0; i < SPARE_COPIES && !copies; i++)
        copies = atomic_exchange_explicit(&crew->spare_copies[i], NULL, memory_order_acq_rel);
    if (!copies || copies->capacity < of.count) {
        copies_free(copies);
        if (!(copies = memory_allocate_zeroed(sizeof *copies + (size_t)of.count * sizeof(struct copy))))
            return NULL;
        copies->capacity = of.count;
    }
    copies->of = of;
    return copies;
}

void copies_give(struct crew *crew, struct copies *copies) {
    size_t room = MAX_KEPT_WORKSPACE_BYTES * (size_t)crew->cpus;
    for (struct copy *copy = copies->at; copy < copies->at + copies->of.count; copy++) {
        if (copy->use != UNUSED)
            copy->use = UNUSED;
        if (copy->room.bytes > room) {
            free(copy->room.memory);
            copy->room = (struct workspace){0};
        }
        room -= copy->room.bytes;
    }
    for (int i = 0; i < SPARE_COPIES && copies; i++)
        copies = atomic_exchange_explicit(&crew->spare_copies[i], copies, memory_order_acq_rel);
    copies_free(copies);
}

/* ---- Running ---- */

void copies_prefetch(const struct copies *copies, const struct worker *self) {
    __builtin_prefetch(copies);
    cpu_prefetch_for_write(&copies->at[self->seat]);
}

static bool open_view(const struct copies *copies, struct copy *copy, struct view *view,
                      struct worker *self) {
    struct ce_task *task = copies->of.task;
    if (copy->use != UNUSED)
        return view_open_on(view, self, task, copy->use == FILLED ? copy->room.memory : NULL, false);
    if (!copy->room.memory || copy->room.bytes < copies->of.bytes) {
        free(copy->room.memory);
        copy->room.memory = memory_allocate(copies->of.bytes);
        copy->room.bytes = copy->room.memory ? copies->of.bytes : 0;
    }
    if (!copy->room.memory)
        return view_refuse_for_memory(task);
    copy->use = view_open_on(view, self, task, copy->room.memory, true) ? FILLED : UNUSED;
    return copy->use == FILLED;
}

bool copies_open_view(struct copies *copies, struct view *view, struct worker *self, bool in_place) {
    ASSERT(self->seat >= 0 && self->seat < copies->of.count);
    struct copy *copy = &copies->at[self->seat];
    if (in_place && copy->use == UNUSED)
        copy->use = IN_PLACE;
    return open_view(copies, copy, view, self);
}

bool copies_run_shares(struct copies *copies, struct worker *self, struct piece units) {
    const struct subject *of = &copies->of;
    for (int64_t first = units.first; first < units.end && !task_failure(of->task); first += of->share) {
        struct view view;
        if (!open_view(copies, &copies->at[(first - of->all.first) / of->share], &view, self))
            return false;
        view_run(&view, self, first, ce_least_(first + of->share, units.end));
        view_close(&view, self);
    }
    return !task_failure(of->task);
}

/* ---- Merging ---- */

/* The copies are in other threads' caches, so all are sent for before any is needed. */
int64_t copies_count_mergers(const struct copies *copies) {
    size_t bytes = 0;
    for (int64_t i = 0; i < copies->of.count; i++)
        cpu_prefetch_for_write(&copies->at[i]);
    for (const struct copy *copy = copies->at; copy < copies->at + copies->of.count; copy++) {
        if (copy->use == FILLED) {
            __builtin_prefetch(copy->room.memory);
            bytes += copies->of.bytes;
        }
    }
    return 1 + (int64_t)(bytes / BYTES_PER_MERGER);
}

void copies_merge(const struct copies *copies, int i, int count) {
    struct ce_task *task = copies->of.task;
    size_t offset = 0;
    for (uint32_t output = 0; output < task->counts[OUTPUTS];
         offset += reduction_copy_bytes(task, output++)) {
        if (reduction_copy_bytes(task, output) == 0)
            continue;
        struct reduction reduction = reduction_of(task_mode(task, OUTPUTS, output));
        ce_buffer_ whole = task_buffers(task, OUTPUTS)[output];
        int64_t each = reduction.combiner->element_bytes, step = each * (1 + MERGED_BYTES_AT_ONCE / each);
        struct piece stripe = split_part((struct piece){0, whole.size / each}, i, count);
        for (int64_t at = stripe.first * each, end = stripe.end * each; at < end; at += step)
            for (const struct copy *copy = copies->at; copy < copies->at + copies->of.count; copy++)
                if (copy->use == FILLED)
                    reduction_merge(reduction, (ce_buffer_){whole.base + at, ce_least_(step, end - at)},
                                    copy->room.memory + offset + at);
    }
}
