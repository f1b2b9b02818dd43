#include "core/task/failure.h"

#include "os/forks.h"
#include "os/thread.h"
#include "tuning.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The static functions need the lock. */

static struct failure *leader_of(const struct ce_task *task) {
    struct failure *failure = task_failure(task);
    while (failure && failure->leader)
        failure = failure->leader;
    return failure;
}

static void drop(struct failures *failures, struct failure *failure) {
    while (failure && --failure->holders == 0 && failure != &failures->no_memory) {
        struct failure *leader = failure->leader;
        free(failure->stakes);
        failure->stakes = NULL;
        pool_give(&failures->pool, &failures->cache, failure);
        failure = leader;
    }
}

static void attach(struct failures *failures, struct ce_task *task, struct failure *failure) {
    struct failure *old = task_failure(task);
    if (failure)
        failure->holders++;
    atomic_store_explicit(&task->failure, failure, memory_order_relaxed);
    if (old && old->origin == task)
        old->origin = NULL; /* the slot may come back as a dependant */
    drop(failures, old);
}

static struct stake *find_stake(const struct failure *failure, pid_t party) {
    for (size_t i = 0; i < failure->stake_count; i++)
        if (failure->stakes[i].party == party)
            return &failure->stakes[i];
    return NULL;
}

/* NULL if memory runs out: one wait still reports the failure then. */
static struct stake *add_stake(struct failure *failure, pid_t party) {
    struct stake *stake = find_stake(failure, party);
    if (stake)
        return stake;
    stake = array_reserve(failure->stakes, &failure->stake_capacity, failure->stake_count + 1, sizeof *stake);
    if (!stake)
        return NULL;
    failure->stakes = stake;
    stake[failure->stake_count] = (struct stake){.party = party};
    return &stake[failure->stake_count++];
}

/* Whether some wait is still to report it. */
static bool is_owed(const struct failure *failure) {
    bool is_owed = !failure->is_reported;
    for (size_t i = 0; i < failure->stake_count; i++)
        is_owed |= !failure->stakes[i].has_heard;
    return is_owed;
}

/* A program that expects a cancellation must not miss a fault beside it. */
static ce_status graver(ce_status first, ce_status second) {
    return first == CE_OK || first == CE_ERR_CANCELLED ? second : first;
}

/* The one with more holders leads, which keeps the chains of leaders short. */
static void unite(const struct failures *failures, struct failure *a, struct failure *b) {
    if (a == &failures->no_memory || b == &failures->no_memory)
        return;
    struct failure *leader = a->holders >= b->holders ? a : b, *follower = leader == a ? b : a;
    follower->leader = leader;
    leader->status = graver(leader->status, follower->status);
    leader->holders++;
    leader->followers += 1 + follower->followers;
    for (size_t i = 0; i < follower->stake_count; i++)
        if (!follower->stakes[i].has_heard)
            add_stake(leader, follower->stakes[i].party);
    size_t used = strlen(leader->sentence);
    if (used + strlen(follower->sentence) + sizeof "; " <= sizeof leader->sentence &&
        strcmp(leader->sentence, follower->sentence) != 0)
        stpcpy(stpcpy(leader->sentence + used, "; "), follower->sentence);
}

static bool has_own_failure(const struct ce_task *task) {
    return task_failure(task) && task_failure(task)->origin == task;
}

static struct failure *create(struct failures *failures, const struct ce_task *origin, ce_status status,
                              const char *sentence) {
    struct failure *failure = pool_take(&failures->pool, &failures->cache);
    if (failure) {
        *failure = (struct failure){.origin = origin, .status = status};
        snprintf(failure->sentence, sizeof failure->sentence, "%s", sentence);
        return failure;
    }
    failure = &failures->no_memory;
    free(failure->stakes);
    *failure = (struct failure){
        .holders = failure->holders, .status = CE_ERR_MEMORY, .sentence = "a task failed: out of memory"};
    return failure;
}

static void befall(struct failures *failures, struct ce_task *task, struct failure *failure) {
    attach(failures, task, failure);
    if (task_is_spawned(task))
        add_stake(failure, task_party(task));
}

RARE ce_status failure_raise(struct ce_task *task, ce_status status) {
    if (forks_check_manager(failures_of(task)->generation) != CE_OK)
        return CE_ERR_USAGE;
    struct failures *failures = failures_of(task);
    lock_take(&failures->lock);
    bool is_news = status != CE_ERR_CANCELLED || !task_failure(task);
    if (is_news && !(has_own_failure(task) && task_failure(task)->status != CE_ERR_CANCELLED))
        befall(failures, task, create(failures, task, status, ce_error(NULL)));
    lock_give(&failures->lock);
    return status;
}

/* It has no origin, so a task's own failure takes its place. */
RARE void failure_cancel(struct failures *failures, struct ce_task *const *tasks, size_t count,
                         const char *sentence) {
    struct failure *failure = NULL;
    lock_take(&failures->lock);
    failures->has_cancelled = true;
    for (size_t i = 0; i < count; i++) {
        const struct failure *present = leader_of(tasks[i]);
        if (!tasks[i]->definition || task_state(tasks[i]) & TASK_ENDED || has_own_failure(tasks[i]) ||
            (present && !present->is_reported))
            continue;
        failure = failure ? failure : create(failures, NULL, CE_ERR_CANCELLED, sentence);
        befall(failures, tasks[i], failure);
    }
    lock_give(&failures->lock);
}

RARE void failure_raise_because(struct ce_task *task, ce_status status, const char *cause) {
    error_format("task '%s' failed: %s%s", task_caption(task), cause, ce_error(NULL));
    failure_raise(task, status);
}

RARE ce_status failure_refuse(struct ce_task *task, ce_status status) {
    error_format("task '%s': %s", task_caption(task), ce_error(NULL));
    task->job.is_refused = true;
    return failure_raise(task, status);
}

static ce_status raise_fault(struct ce_task *task, const struct outcome *outcome) {
    int list = outcome->fault == FAULT_NO_INPUT ? INPUTS : OUTPUTS;
    if (outcome->fault == FAULT_THREW)
        error_format("its body threw an exception");
    else if (outcome->fault == FAULT_NO_LOCAL)
        error_format("its body asked for local memory, and ce_set_local gave it none");
    else
        error_format("its body asked for %s %d, and the host declared %" PRIu32 " with ce_set_%s",
                     list_name(list), outcome->entry, task->counts[list], list_name(list));
    ce_status status = outcome->fault == FAULT_THREW ? CE_ERR_TASK : CE_ERR_USAGE;
    failure_raise_because(task, status, "");
    return status;
}

RARE ce_status failure_raise_outcome(struct ce_task *task, const struct outcome *outcome) {
    const struct task_options *options = task->details ? &task->details->options : NULL;
    if (outcome->fault == FAULT_DESCRIBED)
        return failure_raise_because(task, (ce_status)outcome->code, ""), (ce_status)outcome->code;
    if (outcome->fault != FAULT_RETURNED)
        return raise_fault(task, outcome);
    if (outcome->code == CE_ERR_CANCELLED &&
        failures_of(task)->has_cancelled) /* it passes on a wait's status */
        return failure_raise(task,
                             error_set(CE_ERR_CANCELLED, "task '%s' was cancelled", task_caption(task)));
    error_format("task '%s' failed: its body returned %d", task_caption(task), outcome->code);
    if (options && geometry_groups(&options->geometry) > 1)
        error_format("%s at %s (%" PRId64 ", %" PRId64 ", %" PRId64 ")", ce_error(NULL),
                     options->is_grouped ? "group" : "index", outcome->group[0], outcome->group[1],
                     outcome->group[2]);
    return failure_raise(task, CE_ERR_TASK);
}

/* Of two failures, the one that holds back more: one that is unreported, or else still owed to a thread, or
 * else reported later. */
static bool outlasts(const struct failure *failure, const struct failure *other) {
    if (!failure->is_reported || !other->is_reported)
        return other->is_reported;
    return is_owed(failure) != is_owed(other) ? is_owed(failure)
                                              : comes_after(failure->reported_after, other->reported_after);
}

RARE void failure_pass_on(const struct ce_task *from, struct ce_task *to) {
    struct failures *failures = failures_of(from);
    lock_take(&failures->lock);
    struct failure *coming = leader_of(from), *present = leader_of(to);
    if (!present || (!has_own_failure(to) && outlasts(coming, present)))
        attach(failures, to, coming);
    else if (coming != present && !coming->is_reported && !present->is_reported)
        unite(failures, present, coming);
    lock_give(&failures->lock);
}

RARE bool failure_applies(struct ce_task *task) {
    struct failures *failures = failures_of(task);
    lock_take(&failures->lock);
    struct failure *failure = leader_of(task);
    const struct stake *stake = find_stake(failure, task_party(task));
    uint32_t sequence = task->job.sequence;
    bool precedes_report = !failure->is_reported || !comes_after(sequence, failure->reported_after);
    bool applies = task->job.is_refused || precedes_report ||
                   (stake && (!stake->is_waived || !comes_after(sequence, stake->waived_after)));
    if (applies) {
        if (!precedes_report && stake && !stake->is_waived) /* some wait must hear of this task too */
            failure->is_reported = false;
        add_stake(failure, task_party(task));
    } else {
        attach(failures, task, NULL);
    }
    if (applies && task->definition && !has_own_failure(task) && !task->job.is_refused) {
        task->skipped_name = task_caption(task);
        task->job.is_skipped = true;
    }
    lock_give(&failures->lock);
    return applies;
}

RARE bool failure_is_unreported(const struct ce_task *task) {
    struct failures *failures = failures_of(task);
    lock_take(&failures->lock);
    bool is_unreported = !leader_of(task)->is_reported;
    lock_give(&failures->lock);
    return is_unreported;
}

RARE ce_status failure_status(const struct ce_task *task) {
    struct failures *failures = failures_of(task);
    lock_take(&failures->lock);
    ce_status status = leader_of(task)->status;
    lock_give(&failures->lock);
    return status;
}

RARE void failure_detach(struct ce_task *task) {
    struct failures *failures = failures_of(task);
    lock_take(&failures->lock);
    attach(failures, task, NULL);
    lock_give(&failures->lock);
}

static const char *skipped_name_of(const struct ce_task *task) {
    return task->job.is_skipped ? task->skipped_name : "";
}

static ce_status describe(const struct failure *failure, const char *skipped_name) {
    if (*skipped_name)
        return error_set(failure->status, "task '%s' was skipped: %s", skipped_name, failure->sentence);
    return error_set(failure->status, "%s", failure->sentence);
}

RARE ce_status failure_describe(const struct ce_task *task) {
    struct failures *failures = failures_of(task);
    lock_take(&failures->lock);
    ce_status status = describe(leader_of(task), skipped_name_of(task));
    lock_give(&failures->lock);
    return status;
}

/* ---- Reporting ---- */

static void waive(struct stake *stake, uint32_t sequence) {
    if (stake && !stake->is_waived) {
        stake->is_waived = true;
        stake->waived_after = sequence;
    }
}

static void mark_heard(struct failure *failure, struct waiter waiter) {
    if (!failure->is_reported)
        failure->reported_after = waiter.sequence;
    failure->is_reported = true;
    struct stake *stake = add_stake(failure, waiter.party);
    waive(stake, waiter.sequence);
    if (stake)
        stake->has_heard = true;
}

/* Whoever has a task's handle acts for the thread that spawned it, which may then try again. */
RARE ce_status failure_report(struct waiter waiter, const struct ce_task *task) {
    struct failures *failures = failures_of(task);
    lock_take(&failures->lock);
    mark_heard(leader_of(task), waiter);
    waive(find_stake(leader_of(task), task_party(task)), waiter.sequence);
    lock_give(&failures->lock);
    return failure_describe(task);
}

static bool is_news_to(const struct failure *failure, struct waiter waiter) {
    const struct stake *stake = waiter.is_last ? NULL : find_stake(failure, waiter.party);
    return !failure->is_reported || (stake && !stake->has_heard);
}

static void forgive_ended_threads(struct failure *failure) {
    for (struct stake *stake = failure->stakes; stake < failure->stakes + failure->stake_count; stake++)
        if (!stake->has_heard && stake->party && bystander_has_ended(stake->party))
            stake->has_heard = true;
}

/* Also drops those whose threads have ended. */
static bool remove_creditor(struct failures *failures, pid_t party) {
    bool was_there = false;
    for (size_t i = failures->creditor_count; i-- > 0;) {
        pid_t creditor = failures->creditors[i];
        was_there |= creditor == party;
        if (creditor == party || (creditor && bystander_has_ended(creditor)))
            failures->creditors[i] = failures->creditors[--failures->creditor_count];
    }
    return was_there;
}

/* False if memory runs out. */
static bool add_creditor(struct failures *failures, pid_t party) {
    remove_creditor(failures, party);
    pid_t *creditors = array_reserve(failures->creditors, &failures->creditor_capacity,
                                     failures->creditor_count + 1, sizeof party);
    if (creditors)
        (failures->creditors = creditors)[failures->creditor_count++] = party;
    return creditors;
}

RARE ce_status failure_report_all(struct failures *failures, struct waiter waiter,
                                  struct ce_task *const *tasks, size_t task_count) {
    enum { MOST_NAMED = 8 };
    ce_status status = CE_OK;
    size_t named = 0, count = 0;
    lock_take(&failures->lock);
    for (size_t i = 0; i < task_count; i++) {
        const struct ce_task *task = tasks[i];
        struct failure *failure = task_state(task) & TASK_ENDED ? leader_of(task) : NULL;
        if (!failure || !is_news_to(failure, waiter))
            continue;
        mark_heard(failure, waiter);
        forgive_ended_threads(failure);
        count += 1 + failure->followers;
        if (++named == 1)
            error_format("%s", failure->sentence);
        else if (status == CE_ERR_CANCELLED && failure->status != status)
            error_format("%s; %s", failure->sentence, ce_error(NULL));
        else if (named <= MOST_NAMED)
            error_format("%s; %s", ce_error(NULL), failure->sentence);
        status = graver(status, failure->status);
    }
    if (waiter.is_at_top && remove_creditor(failures, waiter.party) && status == CE_OK && !waiter.is_last)
        status = error_set(
            CE_ERR_TASK,
            "a task that this thread spawned has failed, and another thread's wait has reported why");
    lock_give(&failures->lock);
    if (count > MOST_NAMED)
        error_format("%zu or more tasks failed, among them: %s", count, ce_error(NULL));
    return status;
}

/* ---- After a task's record has gone ---- */

static void write_obituary(struct failures *failures, struct ce_task *task) {
    if (!failures->obituaries && !(failures->obituaries = calloc(KEPT_SENTENCES, sizeof(struct obituary))))
        return;
    struct obituary *obituary = &failures->obituaries[failures->obituary_count++ % KEPT_SENTENCES];
    task_failure(task)->holders++;
    drop(failures, obituary->failure);
    *obituary = (struct obituary){task_handle(task), .failure = task_failure(task)};
    snprintf(obituary->skipped_name, sizeof obituary->skipped_name, "%s", skipped_name_of(task));
}

/* False if memory runs out. */
static bool remember(struct failures *failures, struct ce_task *task) {
    if (!task->definition && !task->details) /* a join that nobody waits for */
        return true;
    if (!history_add_failure(&failures->history, task_handle(task)))
        return false;
    write_obituary(failures, task);
    failures->has_history = true;
    return true;
}

RARE bool failure_close_case(struct ce_task *task) {
    struct failures *failures = failures_of(task);
    lock_take(&failures->lock);
    bool is_closed = !is_owed(leader_of(task)) && remember(failures, task);
    lock_give(&failures->lock);
    return is_closed;
}

/* A thread that has not heard still needs its dependants skipped, so for its sake the failure is unreported
 * again. */
RARE bool failure_bury(struct ce_task *task, struct ce_task *stone) {
    struct failures *failures = failures_of(task);
    lock_take(&failures->lock);
    struct failure *failure = leader_of(task);
    bool is_remembered = remember(failures, task);
    if (failure->is_reported)
        forgive_ended_threads(failure);
    for (size_t i = 0; is_remembered && failure->is_reported && i < failure->stake_count; i++) {
        const struct stake *stake = &failure->stakes[i];
        if (!stake->has_heard && !(stake->is_waived && add_creditor(failures, stake->party)))
            failure->is_reported = false;
    }
    bool passes_on = is_remembered && !failure->is_reported;
    lock_give(&failures->lock);
    if (passes_on)
        failure_pass_on(task, stone);
    return is_remembered;
}

RARE bool failure_has_befallen(HTask t) {
    struct failures *failures = failures_of(t.slot);
    lock_take(&failures->lock);
    bool has_failed = history_of(&failures->history, t) != SUCCEEDED;
    lock_give(&failures->lock);
    return has_failed;
}

static ce_status describe_from_history(struct failures *failures, HTask t) {
    enum verdict verdict = history_of(&failures->history, t);
    if (verdict == SUCCEEDED)
        return CE_OK;
    for (size_t i = 0; failures->obituaries && i < KEPT_SENTENCES; i++) {
        const struct obituary *obituary = &failures->obituaries[i];
        if (obituary->task.slot == t.slot && obituary->task.generation == t.generation)
            return describe(obituary->failure, obituary->skipped_name);
    }
    return error_set(CE_ERR_TASK, "the task %s; so many have failed since that %s is no longer kept",
                     verdict == FAILED ? "failed or was skipped" : "may have failed",
                     verdict == FAILED ? "the cause" : "its outcome");
}

APART ce_status failure_recall(HTask t) {
    struct failures *failures = failures_of(t.slot);
    if (LIKELY(!failures->has_history))
        return CE_OK;
    lock_take(&failures->lock);
    ce_status status = describe_from_history(failures, t);
    lock_give(&failures->lock);
    return status;
}

static void free_stakes(void *failure, void *context) {
    free(((struct failure *)failure)->stakes);
}

void failures_close(struct failures *failures) {
    pool_visit(&failures->pool, free_stakes, NULL);
    pool_close(&failures->pool);
    free(failures->no_memory.stakes);
    free(failures->obituaries);
    free(failures->creditors);
    history_close(&failures->history);
}
