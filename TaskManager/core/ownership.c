#include "core/ownership.h"

#include "core/homecoming.h"
#include "core/manager.h"
#include "core/regions.h"

APART bool ownership_note_edge(struct worker *self, struct ce_task *predecessor, struct ce_task *task) {
    struct details *details = task_details(self, task);
    if (!details)
        return false;
    size_t count = details->devices.predecessor_count;
    if (count > 0 && details->predecessors[count - 1].slot == predecessor &&
        handle_is_live(details->predecessors[count - 1]))
        return true;
    HTask *handles =
        array_reserve(details->predecessors, &details->predecessor_capacity, count + 1, sizeof(HTask));
    if (!handles)
        return false;
    details->predecessors = handles;
    handles[details->devices.predecessor_count++] = task_handle(predecessor);
    return true;
}

/* One walk over tasks. Without a manager it returns nothing yet. */
struct covering {
    TaskManager *tm;
    struct scope *scope;
    struct ce_task *stack;
    ce_status status;
    bool has_returned; /* bytes may be on their way */
};

static void note_status(struct covering *covering, ce_status status) {
    if (status != CE_OK)
        covering->status = status;
}

static void return_range(struct covering *covering, struct range range) {
    TaskManager *tm = covering->tm;
    covering->has_returned |= !directory_is_all_home(tm->directory);
    note_status(covering, buffers_return_unkept(tm, range));
    /* A host task has its own outputs in host memory, kept or not. */
    struct ce_task *parent = covering->scope->parent;
    for (uint32_t i = 0; parent && i < parent->counts[OUTPUTS]; i++)
        note_status(covering, homecoming_start(tm->directory,
                                               range_intersection(range, task_range(parent, OUTPUTS, i))));
}

/* A region that was written since, or that two of the task's entries share, has no claim left to take. */
static void withdraw_claim(struct covering *covering, struct range range, uint64_t claim) {
    struct regions *regions = covering->scope->regions;
    for (struct region *region; (region = range_map_first(&regions->map, range));) {
        range.start = region->range.end;
        if (claim < region->first_claim || claim == region->last_withdrawn || region->claims == 0)
            continue;
        region->last_withdrawn = claim;
        if (--region->claims > 0)
            continue;
        region->is_unreturned = !covering->tm;
        regions->has_unreturned |= region->is_unreturned;
        if (covering->tm)
            return_range(covering, region->range);
    }
}

static void push_uncovered(struct covering *covering, struct ce_task *task) {
    if (!task->details || task->details->devices.is_covered || !(task_state(task) & TASK_ENDED))
        return;
    task->details->devices.is_covered = true;
    task->details->devices.next_to_cover = covering->stack;
    covering->stack = task;
}

static void cover(struct covering *covering, struct ce_task *task) {
    push_uncovered(covering, task);
    while ((task = covering->stack)) {
        const struct details *details = task->details;
        covering->stack = details->devices.next_to_cover;
        for (size_t i = 0; i < details->devices.predecessor_count; i++)
            if (handle_is_live(details->predecessors[i]))
                push_uncovered(covering, details->predecessors[i].slot);
        for (int list = 0; list < LISTS && details->devices.claim; list++)
            for (uint32_t i = 0; i < task->counts[list]; i++)
                withdraw_claim(covering, task_range(task, list, i), details->devices.claim);
    }
}

APART void ownership_cover_for_later(struct scope *scope, struct ce_task *task) {
    cover(&(struct covering){.scope = scope}, task);
}

static bool return_if_unclaimed(void *item, void *context) {
    struct region *region = item;
    if (region->claims > 0)
        return true;
    if (region->is_unreturned)
        return_range(context, region->range);
    region->is_unreturned = false;
    /* A task that is still listed may have a failure to pass on. */
    bool has_users = handle_is_live(region->writer);
    for (uint32_t i = 0; i < region->reader_count; i++)
        has_users |= handle_is_live(region->readers[i]);
    return has_users;
}

APART ce_status ownership_return(TaskManager *tm, struct scope *scope, struct ce_task *task) {
    struct covering covering = {.tm = tm, .scope = scope};
    if (task)
        cover(&covering, task);
    if (scope->regions && scope->regions->has_unreturned) {
        range_map_filter(&scope->regions->map, return_if_unclaimed, &covering);
        scope->regions->has_unreturned = false;
    }
    if (covering.has_returned)
        directory_await_arrivals(tm->directory);
    return covering.status;
}
