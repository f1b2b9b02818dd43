/* Hands a described task to the graph. */
#include "core/describe.h"
#include "core/dispatch.h"
#include "core/place.h"
#include "core/regions.h"
#include "core/validate.h"
#include "core/window.h"

static bool has_entries(const struct ce_task *task) {
    return task->counts[INPUTS] | task->counts[OUTPUTS];
}

static void check(struct worker *self, struct ce_task *task) {
    ce_status status = place_task(self, task);
    if (LIKELY(status == CE_OK) && (has_entries(task) || task->details))
        status = validate_task(self, task);
    if (UNLIKELY(status != CE_OK))
        failure_refuse(task, status);
}

RARE static ce_status ready_refusal(struct worker *self, struct ce_task *task) {
    /* It is only skipped, and a device does that even while nobody waits. */
    TaskManager *tm = self->tm;
    int anywhere = tm->machine.gpus ? first_device_seat(tm) : ANY_SEAT;
    task->job.seat = (int16_t)(self->scope->pins_children ? self->seat : anywhere);
    return failure_describe(tm, task);
}

static inline ce_status submit(struct worker *self, struct ce_task *task) {
    struct scope *scope = self->scope;
    scope_lock(scope);
    if (UNLIKELY(!scope_reserve(scope))) {
        scope_unlock(scope);
        return scope_break_at(scope, task);
    }
    if (UNLIKELY(scope_is_broken(scope) || (self->tm->directory && !task_details(self, task))))
        scope_break_at(scope, task);
    else if (has_entries(task))
        regions_infer(self, scope, task);
    ce_status status = UNLIKELY(task->job.is_refused) ? ready_refusal(self, task) : CE_OK;
    if (UNLIKELY(self->is_in_post))
        self->tm->spawns_by_posts++;
    bool is_shared = scope_admit(scope, task) && dispatch_from_scope(self, scope, &task->job);
    bool is_sweep_due = scope->list->count >= scope->sweep_at;
    scope_unlock(scope);

    if (is_shared)
        dispatch_announce(self->tm);
    /* After a refusal, other tasks must not run here and change the error sentence. */
    if (UNLIKELY(is_sweep_due) && status == CE_OK)
        window_relieve(self, scope);
    return status;
}

ce_status ce_spawn(HTask t) {
    if (UNLIKELY(!handle_is_unspawned(t)))
        return describe_too_late(t, __func__);
    struct ce_task *task = t.slot;
    TaskManager *tm = pool_manager_of(task);
    struct worker *self = worker_of(tm);
    if (UNLIKELY(!self))
        return scope_break_at(&tm->root, task);
    if (UNLIKELY(task_scope(task) != self->scope))
        return describe_wrong_scope(__func__);
    if (LIKELY(!task->job.is_refused))
        check(self, task);
    return submit(self, task);
}

/* Multiplies the sizes into *product, leaving out zeros; false past the limit on indices. */
static bool count_indices(const size_t sizes[3], int64_t *product) {
    for (int axis = 0; axis < 3; axis++)
        if (sizes[axis] && (__builtin_mul_overflow(*product, sizes[axis], product) || *product > MAX_INDICES))
            return false;
    return true;
}

static ce_status iterate(HTask t, const size_t groups[3], const size_t items[3], bool is_grouped,
                         const char *call) {
    ce_status status = CE_OK;
    struct task_options *options = describe_options(t, call, &status);
    if (!options)
        return handle_is_unspawned(t) ? ce_spawn(t) : status;
    int64_t indices = 1;
    if (count_indices(groups, &indices) && count_indices(items, &indices)) {
        options->is_grouped = is_grouped;
        for (int axis = 0; axis < 3; axis++) {
            options->geometry.groups[axis] = items[axis] ? (int64_t)groups[axis] : 0;
            options->geometry.items[axis] = (int64_t)items[axis];
        }
    } else {
        failure_refuse(t.slot, error_set(CE_ERR_USAGE, "its index space is past the limit of 2^62 indices"));
    }
    return ce_spawn(t);
}

ce_status ce_iterate(HTask t, size_t nx, size_t ny, size_t nz) {
    return iterate(t, (const size_t[]){nx, ny, nz}, (const size_t[]){1, 1, 1}, false, __func__);
}

ce_status ce_iterate_groups(HTask t, size_t groups_x, size_t groups_y, size_t groups_z, size_t items_x,
                            size_t items_y, size_t items_z) {
    return iterate(t, (const size_t[]){groups_x, groups_y, groups_z},
                   (const size_t[]){items_x, items_y, items_z}, true, __func__);
}
