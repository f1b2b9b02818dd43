#include "core/api/await.h"

#include "core/api/cancel.h"
#include "core/api/fork.h"
#include "core/api/forward.h"
#include "core/api/summary.h"
#include "core/cpu/body.h"
#include "core/cpu/dispatch.h"
#include "core/graph/deadlock.h"
#include "os/sanitizer.h"
#include "os/thread.h"

#include <math.h>

void await_note(TaskManager *tm, const struct scope *scope, bool has_blocked) {
    sanitizer_meet(&tm->records);
    if (!scope->parent && UNLIKELY(tm->summary))
        summary_note_wait(tm, has_blocked);
}

/* A wait that has lasted long enough to look for a deadlock. */
struct long_wait {
    struct worker *self;
    int64_t waited_ns;
    bool others_may_act;
};

static bool may_be_spawned(void *context, const struct ce_task *task) {
    const struct long_wait *wait = context;
    const struct worker *creator = CONTAINER_OF(task->job.creator, struct worker, spawner.stock);
    return creator != wait->self && wait->others_may_act &&
           !(wait->waited_ns >= wait->self->crew->patience_ns / ORPHAN_PATIENCE_DIVISOR &&
             bystander_has_ended(creator->thread_id));
}

static void dispatch_failed(void *context, struct job *job) {
    const struct worker *self = ((struct long_wait *)context)->self;
    dispatch_from_scope(self->crew, self->spawner.scope, job);
}

RARE static bool resolve_deadlock(struct worker *self, const struct ce_task *awaited, int64_t waited_ns) {
    struct long_wait wait = {self, waited_ns,
                             !self->crew->manager->is_closing && crew_program_may_act(self->crew, false)};
    return deadlock_resolve(&self->spawner, awaited,
                            &(struct suspicion){may_be_spawned, dispatch_failed, &wait});
}

APART bool await(struct worker *self, struct goal *goal) {
    struct scope *scope = goal->scope = self->spawner.scope;
    if (UNLIKELY(scope->children_on_stack))
        body_has_jumped();
    if (scope->parent && UNLIKELY(forks_may_be_pending(level_of(scope))))
        fork_share_all(self);
    bool looks_for_cancellation = scope->parent && UNLIKELY(self->crew->placer->count > 1);
    for (int64_t waited_ns = 0; !handle_has_ended(goal->task);) {
        if (UNLIKELY(scope->has_forward_edges))
            waited_ns += goal->patience_ns += DEADLOCK_CHECK_NS;
        else if (looks_for_cancellation)
            goal->patience_ns = LONGEST_WAITER_NAP_NS;
        if (looks_for_cancellation)
            cancel_children_if_due(self);
        scope_unlock(scope);
        goal->is_retry = !serve(self, goal);
        scope_lock(scope);
        await_note(self->crew->manager, scope, true);
        if (LIKELY(!goal->is_retry) || handle_has_ended(goal->task))
            continue;
        if (goal->deadline_ns && clock_ns() >= goal->deadline_ns)
            return false;
        if (scope->has_forward_edges && resolve_deadlock(self, goal->task.slot, waited_ns))
            goal->patience_ns = 0;
    }
    return true;
}

bool await_first(struct worker *self, struct goal *goal) {
    const struct scope *scope = self->spawner.scope;
    if (LIKELY(scope->count == 1) || handle_has_ended(goal->task))
        return await(self, goal);
    if (self->crew->spes == 0 || (scope->parent && !goal->leaves_work)) {
        forward_if_affordable(self, goal->task.slot);
        return await(self, goal);
    }
    int64_t delay_ns = FORWARD_AFTER_NS + (int64_t)scope->count * FORWARD_AFTER_TASK_NS;
    for (bool may_help = true; may_help && !scope->has_forward_edges; delay_ns *= FORWARD_DELAY_FACTOR) {
        struct goal first = *goal;
        first.deadline_ns = clock_ns() + delay_ns;
        if (goal->deadline_ns && goal->deadline_ns <= first.deadline_ns)
            break;
        if (await(self, &first))
            return true;
        may_help = forward(self, goal->task.slot);
        goal->is_retry = true;
    }
    return await(self, goal);
}

/* ---- Time limits ---- */

/* Whether another worker is there to run a host task's children. */
static bool can_leave_work(struct worker *self) {
    return self->crew->timed_spes < self->crew->spes;
}

/* Also those that others spawn meanwhile, which the wait proper would wait for without a limit. */
static bool await_each(struct worker *self, struct goal goal) {
    const struct scope *scope = self->spawner.scope;
    for (uint32_t seen = scope_sequence(scope) - 1; seen != scope_sequence(scope);) {
        seen = scope_sequence(scope);
        for (size_t left = scope->count; left > 0; left = left < scope->count ? left : scope->count) {
            struct goal each = goal;
            each.task = task_handle(scope->tasks[--left]);
            if (task_is_spawned(each.task.slot) && !await(self, &each))
                return false;
        }
    }
    return true;
}

static bool await_until(struct worker *self, HTask t, int64_t deadline_ns) {
    self->crew->timed_spes += self->role == ROLE_SPE;
    struct goal goal = {.task = t, .deadline_ns = deadline_ns, .leaves_work = can_leave_work(self)};
    bool is_in_time = t.slot ? await_first(self, &goal) : await_each(self, goal);
    self->crew->timed_spes -= self->role == ROLE_SPE;
    return is_in_time;
}

APART ce_status await_within(struct worker *self, HTask t, double seconds, const char *call) {
    const double most_seconds = 1e9;
    if (!(seconds >= 0))
        return error_set(CE_ERR_USAGE, "%s: the time limit is %g seconds", call, seconds);
    uint64_t started =
        observe_start_wait(self->spawner.lane, self->spawner.scope->parent, t.slot ? "task" : "all", t);
    bool is_in_time =
        await_until(self, t, clock_ns() + (int64_t)(fmin(seconds, most_seconds) * NS_PER_SECOND));
    if (self->spawner.lane && is_in_time)
        observe_wait(self->spawner.lane, self->spawner.scope->parent, t.slot ? "task" : "all", t, started);
    else if (self->spawner.lane)
        lane_leave(self->spawner.lane);
    if (is_in_time)
        return CE_OK;
    if (t.slot)
        return error_set(CE_ERR_TIMEOUT, "task '%s' has not ended within %g seconds", task_caption(t.slot),
                         seconds);
    return error_set(CE_ERR_TIMEOUT, "the tasks have not all ended within %g seconds", seconds);
}
