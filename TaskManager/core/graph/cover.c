#include "core/graph/cover.h"

#include "containers/tally.h"
#include "core/task/access.h"
#include "os/memory.h"

#include <stdlib.h>

struct coverage {
    struct range_map due; /* the bytes of the tasks that were covered since the last wait */
    struct range spare;   /* the first of those for which it had no memory */
    struct range lost;    /* the hull of the others */
    /* The entries of uncovered tasks. Only a wait that leaves some needs them, so they are counted then. */
    struct tally declared, written;
    size_t uncounted;
};

struct cover {
    enum { UNDECLARED, UNCOUNTED, COUNTED, COVERED } stage;
    uint32_t predecessor_count;
    struct ce_task *next_to_cover;
};

static struct cover *cover_of(const struct scope *scope, const struct ce_task *task) {
    return task->details ? task_annex(task, scope->graph->cover_annex) : NULL;
}

void cover_enable(struct graph *graph, struct records *records, const atomic_bool *are_bytes_away) {
    graph->cover_annex = records_add_annex(records, sizeof(struct cover));
    graph->are_bytes_away = are_bytes_away;
}

APART bool cover_note_edge(struct spawner *spawner, struct ce_task *predecessor, struct ce_task *task) {
    struct details *details = task_details(&spawner->stock, task);
    if (!details)
        return false;
    uint32_t *count = &cover_of(spawner->scope, task)->predecessor_count;
    if (*count > 0 && handles_are_equal(details->predecessors[*count - 1], task_handle(predecessor)))
        return true;
    HTask *handles =
        array_reserve(details->predecessors, &details->predecessor_capacity, *count + 1, sizeof(HTask));
    if (handles) {
        details->predecessors = handles;
        handles[(*count)++] = task_handle(predecessor);
    }
    return handles;
}

APART bool cover_note_entries(struct scope *scope, struct ce_task *task) {
    if (!scope->coverage && (scope->coverage = malloc(sizeof *scope->coverage)))
        *scope->coverage =
            (struct coverage){.due.item_bytes = sizeof(struct range), .spare = NO_BYTES, .lost = NO_BYTES};
    if (!scope->coverage || !task->details)
        return false;
    cover_of(scope, task)->stage = UNCOUNTED;
    scope->coverage->uncounted++;
    return true;
}

/* Takes the task's first `count` entries out of the tallies. */
static void uncount(struct coverage *coverage, struct ce_task *task, size_t count) {
    FOR_EACH_ACCESS (access, task, WHOLE_TASK) {
        if (count-- == 0)
            return;
        tally_remove(&coverage->declared, access.range);
        if (access.list == OUTPUTS)
            tally_remove(&coverage->written, access.range);
    }
}

/* False, with nothing counted, if memory runs out. */
static bool count(struct coverage *coverage, struct ce_task *task) {
    size_t counted = 0;
    FOR_EACH_ACCESS (access, task, WHOLE_TASK) {
        if (!tally_add(&coverage->declared, access.range))
            return uncount(coverage, task, counted), false;
        if (access.list == OUTPUTS && !tally_add(&coverage->written, access.range))
            return tally_remove(&coverage->declared, access.range), uncount(coverage, task, counted), false;
        counted++;
    }
    return true;
}

bool cover_count_now(struct scope *scope, struct ce_task *task) {
    struct cover *cover = cover_of(scope, task);
    if (!cover || cover->stage != UNCOUNTED)
        return true;
    if (!count(scope->coverage, task))
        return false;
    cover->stage = COUNTED;
    scope->coverage->uncounted--;
    return true;
}

/* The tasks that no wait has seen yet are at the end of the list. */
static bool count_newest(struct scope *scope) {
    for (size_t i = scope->count; scope->coverage->uncounted > 0 && i-- > 0;)
        if (!cover_count_now(scope, scope->tasks[i]))
            return false;
    return true;
}

static void push_if_uncovered(struct scope *scope, struct ce_task **stack, struct ce_task *task) {
    struct cover *cover = cover_of(scope, task);
    struct coverage *coverage = scope->coverage;
    if (!cover || cover->stage == COVERED || !(task_state(task) & TASK_ENDED))
        return;
    if (cover->stage == COUNTED)
        uncount(coverage, task, SIZE_MAX);
    if (cover->stage == UNCOUNTED)
        coverage->uncounted--;
    if (cover->stage != UNDECLARED && *scope->graph->are_bytes_away)
        FOR_EACH_ACCESS (access, task, WHOLE_TASK)
            if (!range_set_add(&coverage->due, access.range)) {
                struct range *kept = range_is_empty(coverage->spare) ? &coverage->spare : &coverage->lost;
                *kept = range_hull(*kept, access.range);
            }
    cover->stage = COVERED;
    cover->next_to_cover = *stack;
    *stack = task;
}

APART void cover_task(struct scope *scope, struct ce_task *task) {
    struct ce_task *stack = NULL;
    for (push_if_uncovered(scope, &stack, task); (task = stack);) {
        const struct cover *cover = cover_of(scope, task);
        stack = cover->next_to_cover;
        for (size_t i = 0; i < cover->predecessor_count; i++)
            if (handle_is_live(task->details->predecessors[i]))
                push_if_uncovered(scope, &stack, task->details->predecessors[i].slot);
    }
}

static void give_unheld(const struct coverage *coverage, struct range rest, byte_giver *give, void *context) {
    for (struct range unwritten; !range_is_empty(unwritten = tally_first_gap(&coverage->written, rest));) {
        rest.start = unwritten.end;
        give(context, unwritten, CE_READ);
        for (struct range idle; !range_is_empty(idle = tally_first_gap(&coverage->declared, unwritten));) {
            unwritten.start = idle.end;
            give(context, idle, CE_READ_WRITE);
        }
    }
}

APART ce_status cover_give_back(struct scope *scope, byte_giver *give, void *context) {
    struct coverage *coverage = scope->coverage;
    if (!coverage ||
        (coverage->due.count == 0 && range_is_empty(coverage->spare) && range_is_empty(coverage->lost)))
        return CE_OK;
    if (!count_newest(scope))
        return error_no_memory();
    for (struct range *due; (due = range_map_first(&coverage->due, ALL_BYTES));) {
        give_unheld(coverage, *due, give, context);
        range_map_erase(&coverage->due, due);
    }
    give_unheld(coverage, coverage->spare, give, context);
    coverage->spare = NO_BYTES;
    if (range_is_empty(coverage->lost))
        return CE_OK;
    /* Between the lost ranges may lie others, which running tasks' children are using. */
    if (scope->parent || scope->count > 0)
        return error_no_memory();
    give(context, coverage->lost, CE_READ_WRITE);
    coverage->lost = NO_BYTES;
    return CE_OK;
}

bool cover_is_outstanding(struct scope *scope, HTask writer, struct range range) {
    const struct range *due = scope->coverage ? range_map_first(&scope->coverage->due, range) : NULL;
    const struct cover *cover = handle_is_live(writer) ? cover_of(scope, writer.slot) : NULL;
    return (cover && cover->stage != COVERED) || (due && range_contains(*due, range));
}

void cover_close(struct scope *scope) {
    for (size_t i = 0; scope->coverage && i < scope->count; i++)
        cover_task(scope, scope->tasks[i]);
    if (scope->coverage)
        range_map_close(&scope->coverage->due);
    free(scope->coverage);
}
