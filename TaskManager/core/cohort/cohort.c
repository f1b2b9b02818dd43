/* Forms cohorts, as their members are spawned. All of it needs the scope's lock. */
#include "core/cohort/cohort.h"

#include "core/graph/cover.h"
#include "core/graph/edges.h"
#include "core/graph/regions.h"
#include "core/graph/users.h"
#include "core/task/reduce.h"
#include "os/memory.h"

#include <stdlib.h>

/* Room in the details, which keep it for their next task. NULL if memory runs out. */
static void *take_state(struct spawner *spawner, struct ce_task *task, size_t bytes) {
    struct details *details = task_details(&spawner->stock, task);
    if (details && details->cohort_capacity < bytes) {
        free(details->cohort_state);
        details->cohort_state = memory_allocate(bytes);
        details->cohort_capacity = details->cohort_state ? bytes : 0;
    }
    if (!details || !details->cohort_state)
        return NULL;
    details->options.has_cohort_state = true;
    return details->cohort_state;
}

/* ---- The users so far ---- */

static bool charters_agree(const struct charter *a, const struct charter *b) {
    return footprints_are_equal(&a->footprint, &b->footprint) && a->mode.commutes == b->mode.commutes &&
           (a->mode.commutes || reductions_are_equal(reduction_of(a->mode), reduction_of(b->mode)));
}

/* The charter by which a closer, or a reduction that stands alone, uses the same bytes; or NULL. */
static const struct charter *find_charter(const struct ce_task *user, const struct charter *wanted) {
    if (!user->details || !user->details->options.has_cohort_state)
        return NULL;
    if (!user->definition) {
        const struct cohort *cohort = user->details->cohort_state;
        return !task_is_member(user) && charters_agree(&cohort->charter, wanted) ? &cohort->charter : NULL;
    }
    for (uint32_t i = 0; i < memberships_of(user)->count; i++) {
        const struct charter *charter = memberships_of(user)->at[i].charter;
        if (charter && charters_agree(charter, wanted))
            return charter;
    }
    return NULL;
}

struct survey {
    const struct scope *scope;
    struct charter *charter; /* gets the users as its gates, and a count past MAX_GATES if they do not fit */
    struct ce_task *newest;
};

static void note_user(void *context, HTask user) {
    struct survey *survey = context;
    struct charter *charter = survey->charter;
    bool is_live = handle_is_live(user);
    if (!is_live && !(user.slot && survey->scope->is_traced))
        return;
    if (charter->gate_count < MAX_GATES)
        charter->gates[charter->gate_count] = user;
    charter->gate_count++;
    if (is_live && task_is_spawned(user.slot) &&
        (!survey->newest || comes_after(user.slot->job.sequence, survey->newest->job.sequence)))
        survey->newest = user.slot;
}

/* Finds the gates. Returns the latest user if the new task may run beside that, and then they are its gates.
 * A trace shows what may run together, so there even a user that has ended counts. */
static struct ce_task *survey_users(struct scope *scope, struct charter *charter) {
    struct survey survey = {scope, charter, NULL};
    regions_each_user(scope, &charter->footprint, note_user, &survey);
    struct ce_task *user = survey.newest;
    /* A tombstone may have taken a gate's place. */
    if (!user || task_failure(user) || scope->tombstone.slot ||
        (task_state(user) & TASK_ENDED && !scope->is_traced))
        return NULL;
    const struct charter *same = find_charter(user, charter);
    if (!same || (!user->definition && task_state(user) >= ONE_SUCCESSOR))
        return NULL;
    *charter = *same;
    return user;
}

static void set_only_gate(struct charter *charter, struct ce_task *gate) {
    charter->gates[0] = task_handle(gate);
    charter->gate_count = 1;
}

/* False if memory runs out. */
static bool join_gates(struct spawner *spawner, struct charter *charter) {
    struct ce_task *join = scope_create_join(spawner);
    if (!join)
        return false;
    bool fits = scope_list(spawner->scope, join) &&
                regions_declare(spawner, spawner->scope, join, &charter->footprint, OUTPUTS);
    set_only_gate(charter, join);
    scope_admit_join(spawner, join);
    return fits;
}

/* ---- Joining ---- */

/* Puts a reducing member last in the order of ending. */
static void enrol(struct membership *membership) {
    struct cohort *cohort = membership->cohort;
    struct ce_task *task = membership->task;
    int64_t work_ns =
        cohort->copy_ns && task->definition ? reduction_least_work_ns(task, task_units(task)) : 0;
    lock_take(&cohort->lock);
    cohort->credit_ns += ce_least_(work_ns, cohort->copy_ns);
    atomic_fetch_add_explicit(&memberships_of(task)->holds, cohort->newest ? 2 : 1, memory_order_relaxed);
    if (cohort->newest)
        cohort->newest->next = membership;
    cohort->newest = membership;
    lock_give(&cohort->lock);
}

/* A join that has its place in the list, so that nothing can keep it from being admitted; or NULL. */
static struct ce_task *create_join_with(struct spawner *spawner, size_t state_bytes) {
    struct ce_task *join = scope_create_join(spawner);
    if (join && !(take_state(spawner, join, state_bytes) && scope_list(spawner->scope, join))) {
        task_retire(&spawner->stock, join);
        return NULL;
    }
    return join;
}

/* The opener is a first member without a body, which waits for the earlier users and then allows merging.
 * False if memory runs out. */
static bool add_opener(struct spawner *spawner, struct cohort *cohort) {
    struct ce_task *opener =
        create_join_with(spawner, sizeof(struct memberships) + sizeof(struct membership));
    if (!opener)
        return false;
    struct memberships *memberships = memberships_of(opener);
    *memberships = (struct memberships){.count = 1, .holds = 1};
    memberships->at[0] = (struct membership){.cohort = cohort, .task = opener};
    enrol(memberships->at);
    bool fits = regions_declare(spawner, spawner->scope, opener, &cohort->charter.footprint, OUTPUTS);
    graph_add_edge(spawner, opener,
                   cohort->closer); /* even if that failed, since the closer has the cohort */
    opener->details->orders.is_member = true;
    opener->job.kind = JOB_MERGE;
    opener->job.seat = cohort->merging_seat;
    cohort->latest_member = task_handle(opener);
    if (scope_admit(spawner, spawner->scope, opener)) {
        cohort->may_merge = true;
        cohort->newest = NULL;
        /* The closer is not spawned yet, so no job becomes ready. */
        graph_end_in_general(spawner->scope->graph, opener, graph_mark_ended(opener), NULL, NULL);
    }
    return fits;
}

/* A new cohort whose closer awaits `task`, or NULL if memory runs out. */
static struct cohort *open_cohort(struct spawner *spawner, struct ce_task *task,
                                  const struct charter *charter, int width) {
    struct ce_task *closer = create_join_with(spawner, sizeof(struct cohort));
    if (!closer)
        return NULL;
    struct cohort *cohort = closer->details->cohort_state;
    uint32_t leases = charter->mode.commutes ? 1 : (uint32_t)width;
    *cohort = (struct cohort){.free_leases = leases,
                              .charter = *charter,
                              .leases = leases,
                              .merging_seat = spawner->own_seat,
                              .closer = closer};
    if (cohort_reduces(cohort) && charter->footprint.bytes >= MIN_COSTLY_COHORT_COPY_BYTES)
        cohort->copy_ns = (int64_t)charter->footprint.bytes / COHORT_COPY_BYTES_PER_NS;
    bool fits = (charter->mode.commutes || add_opener(spawner, cohort)) &&
                regions_declare(spawner, spawner->scope, closer, &charter->footprint, OUTPUTS);
    uint32_t edges = closer->job.edges;
    if (fits)
        depend_on(spawner, task_handle(task), closer);
    fits = closer->job.edges > edges;
    scope_admit_join(spawner, closer);
    return fits ? cohort : NULL;
}

/* False if memory runs out. A reduction that stands alone keeps `charter`. */
static bool add_membership(struct spawner *spawner, struct membership *membership, struct charter *charter,
                           int width) {
    struct ce_task *task = membership->task, *user = survey_users(spawner->scope, charter);
    if (user && !user->definition) {
        struct cohort *cohort = user->details->cohort_state;
        if (cohort->member_count < MAX_COHORT_MEMBERS && graph_add_late_edge(spawner, task, user))
            membership->cohort = cohort;
        else if (charter->mode.commutes && !(task_state(user) & TASK_ENDED)) /* its lease may be in use */
            set_only_gate(charter, user);
    }
    if (charter->gate_count > MAX_GATES && !join_gates(spawner, charter))
        return false;
    if (!user && !charter->mode.commutes) {
        membership->charter = charter;
        return regions_declare(spawner, spawner->scope, task, &charter->footprint, OUTPUTS);
    }
    if (!membership->cohort && !(membership->cohort = open_cohort(spawner, task, charter, width)))
        return false;
    struct cohort *cohort = membership->cohort;
    cpu_prefetch_for_write(&cohort->lock);
    cohort->member_count++;
    for (uint32_t i = 0; i < charter->gate_count; i++)
        depend_on(spawner, charter->gates[i], task);
    HTask before = cohort->latest_member;
    cohort->latest_member = task_handle(task);
    return charter->mode.commutes || !spawner->scope->coverage || !handle_is_live(before) ||
           cover_note_edge(spawner, before.slot, task);
}

/* ---- A task ---- */

/* The one footprint of an entry; false if it has none, or several. */
static bool find_footprint(struct ce_task *task, struct access access, struct footprint *footprint) {
    int count = 0;
    FOR_EACH_FOOTPRINT (walk, task, access) {
        *footprint = walk.footprint;
        if (++count > 1)
            break;
    }
    return count == 1;
}

/* Whether an input has some of the output's bytes, other than by being that output of a commuting update. */
static bool is_read_too(struct ce_task *task, const struct charter *charter) {
    FOR_EACH_ACCESS (input, task, WHOLE_TASK) {
        if (input.list == OUTPUTS)
            break;
        FOR_EACH_FOOTPRINT (walk, task, input)
            if (footprints_overlap(&walk.footprint, &charter->footprint) &&
                !(charter->mode.commutes && footprints_are_equal(&walk.footprint, &charter->footprint)))
                return true;
    }
    return false;
}

/* A reducing member ends late. So it must not have a post, which would see no total; nor use mailboxes, or
 * follow an unspawned task, by which it might be waiting for an earlier member's end. */
static bool may_reduce_beside_others(const struct scope *scope, const struct ce_task *task) {
    return !task_has_post(task) && !cpu_version_of(task->definition)->needs_store &&
           !scope->has_forward_edges;
}

static bool may_share(const struct scope *scope, struct ce_task *task, struct access output, int width,
                      struct charter *charter) {
    charter->mode = output.mode;
    charter->gate_count = 0;
    bool is_repeatable = records_of(task)->is_repeatable;
    /* A lone device queues a chain early, while each lease would cost it a trip to the host. */
    bool prefers_chain = is_repeatable || (width == 1 && task->job.seat == UNSEATED);
    /* Only an edge from an unspawned task can call for another order than that of the spawns. */
    bool shares = output.mode.commutes
                      ? !prefers_chain || scope->has_forward_edges
                      : output.mode.reduction && width > 1 && may_reduce_beside_others(scope, task) &&
                            !(is_repeatable && reduction_depends_on_order(reduction_of(output.mode)));
    return shares && find_footprint(task, output, &charter->footprint) && !is_read_too(task, charter);
}

static bool is_member_on(const struct memberships *memberships, const struct footprint *footprint) {
    for (const struct membership *at = memberships->at; at < memberships->at + memberships->count; at++)
        if (at->cohort && footprints_are_equal(&at->cohort->charter.footprint, footprint))
            return true;
    return false;
}

/* False if memory runs out. */
static bool declare(struct spawner *spawner, struct ce_task *task, struct access access) {
    FOR_EACH_FOOTPRINT (walk, task, access)
        if ((access.list == OUTPUTS || !is_member_on(memberships_of(task), &walk.footprint)) &&
            !regions_declare(spawner, spawner->scope, task, &walk.footprint, access.list))
            return false;
    return true;
}

/* There are nearly always one or two. */
static void sort_by_cohort(struct memberships *memberships) {
    for (uint32_t sorted = 1; sorted < memberships->count; sorted++) {
        struct membership next = memberships->at[sorted], *at = &memberships->at[sorted];
        for (; at > memberships->at && (uintptr_t)at[-1].cohort > (uintptr_t)next.cohort; at--)
            *at = at[-1];
        *at = next;
    }
}

/* False if memory runs out. */
static bool declare_all(struct spawner *spawner, struct ce_task *task, int width) {
    struct memberships *memberships = memberships_of(task);
    struct charter *spares = (struct charter *)(memberships->at + task->counts[OUTPUTS]);
    FOR_EACH_OUTPUT (output, task, WHOLE_TASK) {
        struct membership *membership = &memberships->at[memberships->count];
        *membership = (struct membership){.task = task, .output = output.i};
        bool shares = may_share(spawner->scope, task, output, width, &spares[output.i]);
        memberships->count += shares;
        if (!(shares ? add_membership(spawner, membership, &spares[output.i], width)
                     : declare(spawner, task, output)))
            return false;
    }
    FOR_EACH_ACCESS (input, task, WHOLE_TASK)
        if (input.list == INPUTS && !declare(spawner, task, input))
            return false;
    return true;
}

APART void cohort_infer(struct spawner *spawner, struct ce_task *task, int width) {
    struct scope *scope = spawner->scope;
    size_t each = sizeof(struct membership) + sizeof(struct charter);
    if (task->job.is_refused || task_entry_count(task) > MAX_MEMBER_ENTRIES) {
        regions_infer(spawner, scope, task);
        return;
    }
    struct memberships *memberships =
        take_state(spawner, task, sizeof *memberships + task->counts[OUTPUTS] * each);
    if (!memberships) {
        scope_break_at(scope, task);
        return;
    }
    *memberships = (struct memberships){.holds = 1};
    bool fits =
        (!scope->graph->cover_annex || cover_note_entries(scope, task)) && declare_all(spawner, task, width);

    sort_by_cohort(memberships);
    bool reduces = false;
    for (struct membership *at = memberships->at; at < memberships->at + memberships->count; at++) {
        task->details->orders.is_member |= at->cohort != NULL;
        if (at->cohort && cohort_reduces(at->cohort)) {
            enrol(at);
            reduces = true;
        }
    }
    /* A copy's address is about to replace the output's, so the cover must read the entries now. */
    if (!fits || (reduces && scope->coverage && !cover_count_now(scope, task)))
        scope_break_at(scope, task);
    if (task_is_member(task)) {
        task->details->orders.leased_seat = task->job.seat;
        task->job.seat = LEASE_SEAT;
    }
}
