#include "core/cohort/lease.h"

#include "core/cohort/cohort.h"
#include "core/task/reduce.h"
#include "os/clock.h"
#include "os/memory.h"

#include <stdlib.h>

/* The private copy of a reduction that goes with a lease. Its bytes follow, in cache lines of their own. */
struct copy {
    struct copy *next;
};

#define FOR_EACH_MEMBERSHIP(name, memberships)                                                               \
    for (struct membership *name = (memberships)->at, *end_ = (name) + (memberships)->count; (name) < end_;  \
         (name)++)                                                                                           \
        if ((name)->cohort)

static ce_buffer_ reduced_bytes(const struct cohort *cohort) {
    return (ce_buffer_){(char *)cohort->charter.footprint.start, (int64_t)cohort->charter.footprint.bytes};
}

static ce_buffer_ bytes_of(const struct cohort *cohort, const struct copy *copy) {
    return (ce_buffer_){(char *)round_up((uintptr_t)(copy + 1), MEMORY_ALIGNMENT),
                        reduced_bytes(cohort).size};
}

/* NULL if memory runs out. Where calloc's zeros will do, each page is first touched by whoever uses it. */
static struct copy *create_copy(const struct cohort *cohort) {
    struct copy *copy =
        calloc(1, sizeof *copy + cohort->charter.footprint.bytes + (size_t)2 * MEMORY_ALIGNMENT);
    if (copy && cohort->charter.mode.reduction != CE_SUM)
        reduction_fill(reduction_of(cohort->charter.mode), bytes_of(cohort, copy));
    return copy;
}

/* ---- Taking ---- */

/* These four need the lock. */

static bool is_output_free(const struct cohort *cohort) {
    return cohort->may_merge && !cohort->is_output_leased;
}

/* Short tasks on a large output take turns, since a copy would cost more than they do. */
static bool can_lease(const struct cohort *cohort) {
    return cohort->free_leases > 0 &&
           (cohort->credit_ns >= cohort->copy_ns || is_output_free(cohort) || cohort->idle_copies);
}

static void grant(struct cohort *cohort, struct membership *membership) {
    cohort->free_leases--;
    if ((membership->is_in_place = is_output_free(cohort)))
        cohort->is_output_leased = true;
    else if ((membership->copy = cohort->idle_copies))
        cohort->idle_copies = membership->copy->next;
    else
        cohort->credit_ns -= cohort->copy_ns;
}

static void park(struct cohort *cohort, struct job *job) {
    if (cohort->copy_ns && !cohort->first_parked)
        cohort->parked_since_ns = clock_ns();
    job->next = NULL;
    *(cohort->first_parked ? &cohort->last_parked->next : &cohort->first_parked) = job;
    cohort->last_parked = job;
}

/* False, with the task parked, if one is not to be had. */
static bool take_all(struct ce_task *task) {
    struct memberships *memberships = memberships_of(task);
    struct cohort *lacking = NULL;
    FOR_EACH_MEMBERSHIP (membership, memberships) {
        lock_take(&membership->cohort->lock);
        if (!can_lease(membership->cohort)) {
            lacking = membership->cohort;
            break;
        }
    }
    FOR_EACH_MEMBERSHIP (membership, memberships) {
        struct cohort *cohort = membership->cohort;
        if (cohort == lacking) { /* once this is unlocked, the task is another thread's */
            park(cohort, &task->job);
            lock_give(&cohort->lock);
            return false;
        }
        if (!lacking)
            grant(cohort, membership);
        lock_give(&cohort->lock);
    }
    return true;
}

APART bool lease_take(struct ce_task *task) {
    if (!take_all(task))
        return false;
    memberships_of(task)->has_leases = true;
    FOR_EACH_MEMBERSHIP (membership, memberships_of(task)) {
        const struct cohort *cohort = membership->cohort;
        if (!cohort_reduces(cohort) || membership->is_in_place)
            continue;
        if (membership->copy || (membership->copy = create_copy(cohort)))
            task_buffers(task, OUTPUTS)[membership->output].base = bytes_of(cohort, membership->copy).base;
        else
            failure_raise_because(task, error_no_memory(), "");
    }
    task->job.seat = task->details->orders.leased_seat;
    return true;
}

/* Needs the lock, and drops it. A member that lacks another cohort's lease moves to that one's queue. */
static void wake_parked(struct cohort *cohort, const struct outlet *outlet) {
    if (cohort->copy_ns && cohort->first_parked) {
        int64_t now = clock_ns();
        cohort->credit_ns += now - cohort->parked_since_ns;
        cohort->parked_since_ns = now;
    }
    while (cohort->first_parked && can_lease(cohort)) {
        struct job *job = cohort->first_parked;
        cohort->first_parked = job->next;
        lock_give(&cohort->lock);
        if (lease_take((struct ce_task *)job))
            outlet->receive(outlet->context, job);
        lock_take(&cohort->lock);
    }
    lock_give(&cohort->lock);
}

/* ---- Ending ---- */

static void drop_hold(struct ce_task *task, struct job **ending) {
    /* Pairs with the other holds' decrements, so that whoever ends the task has seen its merges. */
    if (atomic_fetch_sub_explicit(&memberships_of(task)->holds, 1, memory_order_acq_rel) == 1) {
        task->job.next = *ending;
        *ending = &task->job;
    }
}

/* A member's result lacks that of an earlier one that has failed, so it fails too, as in a chain. */
static void inherit_failures(struct ce_task *task) {
    bool had_failure = task_failure(task);
    FOR_EACH_MEMBERSHIP (membership, memberships_of(task))
        if (cohort_reduces(membership->cohort) && task_failure(membership->cohort->closer))
            failure_pass_on(membership->cohort->closer, task);
    if (!had_failure && task_failure(task) && task->definition)
        failure_applies(task);
}

/* Ends the tasks of a list, and the members that were waiting for those. A cohort lasts until the edge from
 * its last member is cleared, so that comes last. */
static void end_all(struct job *ending, const struct outlet *outlet) {
    while (ending) {
        struct ce_task *task = (struct ce_task *)ending;
        ending = ending->next;
        inherit_failures(task);
        uint32_t state = graph_mark_ended(task);
        FOR_EACH_MEMBERSHIP (membership, memberships_of(task)) {
            struct cohort *cohort = membership->cohort;
            if (!cohort_reduces(cohort))
                continue;
            if (task_failure(task))
                failure_pass_on(task, cohort->closer);
            lock_take(&cohort->lock);
            if (membership->next)
                drop_hold(membership->next->task, &ending);
            else
                cohort->newest = NULL;
            lock_give(&cohort->lock);
        }
        graph_end_in_general(outlet->graph, task, state, outlet->receive, outlet->context);
    }
}

/* ---- Merging ---- */

/* Copies are merged when no member is at work, which a member that needs a lease would be by now. If true,
 * the caller has all the leases, and must merge. */
static bool claim_merge(struct membership *membership) {
    struct cohort *cohort = membership->cohort;
    lock_take(&cohort->lock);
    membership->next_unmerged = cohort->unmerged;
    cohort->unmerged = membership;
    cohort->may_merge |= !membership->task->definition;
    membership->must_merge = cohort->may_merge && cohort->free_leases == cohort->leases;
    if (membership->must_merge)
        cohort->free_leases = 0;
    lock_give(&cohort->lock);
    return membership->must_merge;
}

/* Makes the host's the only valid copy of the output and of the private ones. Sets ce_error if it fails. */
static ce_status bring_home(struct directory *directory, const struct cohort *cohort,
                            const struct copy *copies) {
    ce_status status = directory_send_home(directory, footprint_of_range(buffer_range(reduced_bytes(cohort))),
                                           CE_READ_WRITE);
    for (const struct copy *copy = copies; copy; copy = copy->next) {
        ce_status sent = directory_send_home(
            directory, footprint_of_range(buffer_range(bytes_of(cohort, copy))), CE_READ_WRITE);
        status = status == CE_OK ? sent : status;
    }
    directory_await(directory);
    return status;
}

/* Frees the copies. Sets ce_error if it fails. */
static ce_status merge_copies(const struct cohort *cohort, struct copy *copies, struct directory *directory) {
    ce_status status = directory && copies ? bring_home(directory, cohort, copies) : CE_OK;
    for (struct copy *next; copies; copies = next) {
        next = copies->next;
        reduction_merge(reduction_of(cohort->charter.mode), reduced_bytes(cohort),
                        bytes_of(cohort, copies).base);
        if (directory)
            directory_forget(directory, buffer_range(bytes_of(cohort, copies)));
        free(copies);
    }
    return status;
}

/* A member that has given its lease back may report for merging meanwhile, so it looks again. */
static void merge(struct cohort *cohort, const struct outlet *outlet, struct directory *directory,
                  struct job **ending) {
    for (lock_take(&cohort->lock); cohort->unmerged; lock_take(&cohort->lock)) {
        struct copy *copies = cohort->idle_copies;
        struct membership *merged = cohort->unmerged;
        cohort->idle_copies = NULL;
        cohort->unmerged = NULL;
        lock_give(&cohort->lock);
        ce_status status = merge_copies(cohort, copies, directory);
        for (struct membership *next; merged; merged = next) {
            next = merged->next_unmerged;
            if (status != CE_OK)
                failure_raise(merged->task, status);
            drop_hold(merged->task, ending);
        }
    }
    cohort->free_leases = cohort->leases;
    if (cohort->copy_ns) /* a wait for one copy's merging must not pay for the next */
        cohort->parked_since_ns = clock_ns();
    wake_parked(cohort, outlet);
}

APART void lease_merge(struct ce_task *task, const struct outlet *outlet, struct directory *directory) {
    struct job *ending = NULL;
    struct membership *opener = task->definition ? NULL : memberships_of(task)->at;
    if (opener && !claim_merge(opener)) { /* the output has become free */
        lock_take(&opener->cohort->lock);
        wake_parked(opener->cohort, outlet);
    }
    FOR_EACH_MEMBERSHIP (membership, memberships_of(task))
        if (membership->must_merge)
            merge(membership->cohort, outlet, directory, &ending);
    drop_hold(task, &ending);
    end_all(ending, outlet);
}

/* ---- Giving back ---- */

static void give_back(struct membership *membership) {
    struct cohort *cohort = membership->cohort;
    lock_take(&cohort->lock);
    cohort->free_leases++;
    cohort->is_output_leased &= !membership->is_in_place;
    if (membership->copy) {
        task_buffers(membership->task, OUTPUTS)[membership->output].base = reduced_bytes(cohort).base;
        membership->copy->next = cohort->idle_copies;
        cohort->idle_copies = membership->copy;
    }
    lock_give(&cohort->lock);
}

APART void lease_end(struct ce_task *task, const struct outlet *outlet) {
    struct memberships *memberships = memberships_of(task);
    if (memberships->has_leases) /* a task that was refused has none */
        FOR_EACH_MEMBERSHIP (membership, memberships)
            give_back(membership);
    FOR_EACH_MEMBERSHIP (membership, memberships) {
        lock_take(&membership->cohort->lock);
        wake_parked(membership->cohort, outlet);
    }
    bool must_merge = false;
    FOR_EACH_MEMBERSHIP (membership, memberships) {
        if (cohort_reduces(membership->cohort) && claim_merge(membership)) {
            must_merge = true;
            task->job.seat = membership->cohort->merging_seat;
        }
    }
    if (must_merge) {
        task->job.kind = JOB_MERGE;
        outlet->receive(outlet->context, &task->job);
        return;
    }
    struct job *ending = NULL;
    drop_hold(task, &ending);
    end_all(ending, outlet);
}
