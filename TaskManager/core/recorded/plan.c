/* Each level of the graph is cut into runs of neighbouring tasks, one for each strand. In a graph that
 * repeats a pattern, the same strand then gets the same data at every level, and few edges cross. A strand
 * takes its steps level by level, so no two can wait for each other. */
#include "core/recorded/plan.h"

#include "core/schedule/split.h"
#include "core/task/reduce.h"

struct planner {
    const struct plan_order *order;
    const struct outline *outline;
    struct plan *plan;
    struct scope *scope;
    uint32_t *by_level; /* the nodes */
    uint32_t *lengths;  /* of the strands so far */
    bool *is_awaited;   /* for each node: by another strand */
};

struct ce_task *plan_copy_task(struct stock *stock, struct scope *scope, const struct ce_task *description) {
    struct ce_task *task = task_copy(stock, scope, description);
    if (task)
        task_mark_spawned(task);
    return task;
}

static int64_t units_of(const struct ce_task *task) {
    return task->details ? task_units(task) : 1;
}

/* Whether whichever thread has the strand may just call the body. Only a launch keeps a reduction's order, or
 * shares the merging of a large one. */
static bool is_self_contained(struct ce_task *task) {
    if (units_of(task) > 1 && task->details->options.reduces &&
        (records_of(task)->is_repeatable || reduction_all_copy_bytes(task) > MAX_STRAND_REDUCTION_BYTES))
        return false;
    return task->job.seat == ANY_SEAT && !task_has_post(task) && task_flip_count(task) == 0;
}

static uint32_t most_parts(const struct ce_task *task, int workers) {
    return job_is_pinned(&task->job) || units_of(task) < 2 ? 1 : (uint32_t)ce_least_(units_of(task), workers);
}

/* ---- Which strand ---- */

static void count_parts(const struct plan_order *order, uint32_t number, struct placed_node *node) {
    node->part_count = 1;
    if (number >= order->outline->task_count)
        return;
    struct ce_task *task = order->descriptions[number];
    node->most_parts = most_parts(task, order->workers);
    if (order->begun_on) {
        *node = order->begun_on->nodes[number];
        return;
    }
    if (order->layout == SIDE_BY_SIDE && is_self_contained(task))
        node->part_count =
            (uint32_t)ce_least_(node->most_parts, 1 + order->costs[number] / WORTHWHILE_PART_NS);
    node->part_count += node->has_merge = node->part_count > 1 && task->details->options.reduces;
}

static uint32_t count_shares(const struct placed_node *node) {
    return node->part_count - node->has_merge;
}

static bool are_alike(const struct planner *planner, const uint32_t *nodes, uint32_t count) {
    int64_t most = 0, total = 0, whole = 0;
    for (uint32_t i = 0; i < count; i++) {
        int64_t cost = planner->order->costs[nodes[i]];
        if (planner->plan->nodes[nodes[i]].part_count > 1)
            continue;
        most = cost > most ? cost : most;
        total += cost;
        whole++;
    }
    return !planner->order->weighs || whole <= planner->order->workers || costs_are_alike(most, total, whole);
}

static void deal_level(struct planner *planner, const uint32_t *nodes, uint32_t count) {
    enum { FEWEST_TO_ROTATE = 3 };
    uint32_t strands = planner->plan->strand_count, next_strand = 0;
    bool is_even = are_alike(planner, nodes, count);
    planner->plan->has_crowded_level |= count > strands;
    double total = 0, before = 0;
    for (uint32_t i = 0; i < count; i++)
        if (planner->plan->nodes[nodes[i]].part_count == 1)
            total += is_even ? 1 : 1 + (double)planner->order->costs[nodes[i]];
    /* Where equal tasks do not divide evenly, the strands take turns to have one more. */
    uint32_t level = planner->outline->nodes[nodes[0]].level / 2;
    double point = !is_even                              ? 0.5
                   : total >= FEWEST_TO_ROTATE * strands ? (level * 5 % 8 + 0.5) / 8
                                                         : 0.25 / strands;
    for (uint32_t i = 0; i < count; i++) {
        struct placed_node *node = &planner->plan->nodes[nodes[i]];
        for (uint32_t part = 0; node->part_count > 1 && part < count_shares(node); part++)
            node->parts[part].strand = count_shares(node) == strands ? part : next_strand++ % strands;
        if (node->has_merge)
            node->parts[count_shares(node)].strand = node->parts->strand;
        if (node->part_count > 1)
            continue;
        double weight = is_even ? 1 : 1 + (double)planner->order->costs[nodes[i]];
        node->parts->strand =
            (uint32_t)ce_least_((int64_t)((before + point * weight) * strands / total), strands - 1);
        before += weight;
    }
}

/* Joins stay in the first strand. */
static void deal(struct planner *planner) {
    const struct outline *outline = planner->outline;
    struct placed_node *placed = planner->plan->nodes;
    for (uint32_t first = 0, end; first < outline->node_count; first = end) {
        end = outline_end_of_level(planner->outline, planner->by_level, first);
        if (planner->by_level[first] < outline->task_count)
            deal_level(planner, planner->by_level + first, end - first);
    }
    for (uint32_t node = 0; node < planner->plan->node_count; node++) {
        for (uint32_t i = 0; i < outline->nodes[node].predecessor_count; i++) {
            uint32_t other = predecessor_node(outline_predecessors(outline, node)[i]);
            planner->is_awaited[other] |= placed[other].parts->strand != placed[node].parts->strand;
        }
    }
}

/* ---- In what order ---- */

static void append(struct planner *planner, uint32_t number) {
    struct placed_node *node = &planner->plan->nodes[number];
    for (struct part_of_node *part = node->parts; part < node->parts + node->part_count; part++)
        part->position = planner->lengths[part->strand]++;
}

/* The tasks that other strands wait for go first, so that the news travels while the others run. */
static void order_levels(struct planner *planner) {
    for (uint32_t first = 0, end; first < planner->outline->node_count; first = end) {
        end = outline_end_of_level(planner->outline, planner->by_level, first);
        for (int is_urgent = 1; is_urgent >= 0; is_urgent--)
            for (const uint32_t *node = planner->by_level + first; node < planner->by_level + end; node++)
                if ((*node >= planner->outline->task_count || planner->is_awaited[*node]) == is_urgent)
                    append(planner, *node);
    }
}

/* One strand keeps the order of the spawns, which is likely to suit the cache, unless it has joins to fit in.
 */
static bool arrange(struct planner *planner) {
    const struct outline *outline = planner->outline;
    enum plan_layout layout = planner->order->layout;
    if (layout == EACH_ALONE || (layout == ALL_IN_ONE && outline->node_count == outline->task_count)) {
        for (uint32_t step = 0; layout == EACH_ALONE && step < planner->plan->step_count; step++)
            planner->plan->parts[step].strand = step;
        for (uint32_t node = 0; node < outline->node_count; node++)
            append(planner, node);
        return true;
    }
    if (!(planner->by_level = outline_sort_by_level(outline)))
        return false;
    if (layout == SIDE_BY_SIDE)
        deal(planner);
    order_levels(planner);
    return true;
}

/* ---- Steps and waits ---- */

static bool make_parts(struct plan *plan, struct stock *stock, struct placed_node *node,
                       struct ce_task *task) {
    size_t copy_bytes = reduction_all_copy_bytes(task);
    if (node->has_merge && !node->copies &&
        !(node->copies = memory_allocate(count_shares(node) * copy_bytes)))
        return false;
    const struct step whole = *plan_step(plan, *node->parts);
    for (uint32_t i = 0; i < node->part_count; i++) {
        struct step *step = plan_step(plan, node->parts[i]);
        *step = (struct step){.task = i == 0 ? task : plan_copy_task(stock, task_scope(task), task),
                              .node = whole.node,
                              .entrance = whole.entrance,
                              .is_first_part = i == 0,
                              .borrows_task = i == 0 && whole.borrows_task,
                              .merges = i == count_shares(node)};
        if (!step->merges) {
            step->units = split_part(whole.units, (int)i, (int)count_shares(node));
            step->copy = node->has_merge ? node->copies + i * copy_bytes : NULL;
        }
        if (!step->task)
            return false;
    }
    return true;
}

static bool make_steps(struct planner *planner, struct stock *stock) {
    const struct plan_order *order = planner->order;
    struct plan *plan = planner->plan;
    struct step *steps = plan->steps;
    for (uint32_t i = 0; i < plan->strand_count; i++) {
        plan->strands[i].first = steps;
        plan->strands[i].end = steps += planner->lengths[i];
        plan->busy_count += planner->lengths[i] > 0;
    }
    for (uint32_t number = 0; number < planner->outline->node_count; number++) {
        struct step *step = plan_first_step(plan, number);
        *step = (struct step){.node = number,
                              .entrance = planner->outline->nodes[number].entrance,
                              .is_first_part = true,
                              .is_whole = true};
        if (number >= planner->outline->task_count)
            continue;
        step->borrows_task = order->lender;
        struct ce_task *task = step->task =
            order->lender ? plan_first_step(order->lender, number)->task
                          : plan_copy_task(stock, planner->scope, order->descriptions[number]);
        if (!task)
            return false;
        step->is_handed_out = !is_self_contained(task) || (order->layout == EACH_ALONE && units_of(task) > 1);
        step->units = (struct piece){0, units_of(task)};
        if (plan->nodes[number].part_count > 1 && !make_parts(plan, stock, &plan->nodes[number], task))
            return false;
    }
    return true;
}

struct wait_list {
    size_t count, capacity;
    size_t *latest; /* for each strand, just past the latest wait for it */
    size_t first_of_strand, first_of_step;
};

static bool append_wait(struct plan *plan, struct wait_list *list, struct wait wait) {
    struct wait *waits = array_reserve(plan->waits, &list->capacity, list->count + 1, sizeof wait);
    if (waits)
        (plan->waits = waits)[list->count++] = wait;
    return waits;
}

/* A strand need not wait again for what an earlier step has seen. */
static bool add_wait(struct plan *plan, struct wait_list *list, struct part_of_node part, bool is_carried) {
    struct strand *other = &plan->strands[part.strand];
    struct wait wait = {&other->progress, strand_length(other),
                        (int32_t)part.position + 1 - (is_carried ? strand_length(other) : 0)};
    size_t *latest = &list->latest[part.strand];
    if (*latest > list->first_of_strand && plan->waits[*latest - 1].position >= wait.position)
        return true;
    if (*latest > list->first_of_step)
        plan->waits[*latest - 1] = wait;
    else if (append_wait(plan, list, wait))
        *latest = list->count;
    else
        return false;
    return true;
}

static bool await_run_before(struct plan *plan, struct wait_list *list, const struct plan *before,
                             uint32_t node) {
    for (uint32_t i = 0; before && i < before->nodes[node].part_count; i++)
        if (!append_wait(plan, list,
                         (struct wait){&before->strands[before->nodes[node].parts[i].strand].progress, 1, 1}))
            return false;
    return true;
}

static bool await_parts(struct plan *plan, struct wait_list *list, uint32_t strand,
                        const struct placed_node *node, uint32_t first, bool is_carried) {
    for (const struct part_of_node *part = node->parts + first; part < node->parts + node->part_count; part++)
        if (part->strand != strand && !add_wait(plan, list, *part, is_carried))
            return false;
    return true;
}

/* A merge follows the other parts, and so stands for them. */
static bool add_waits(const struct planner *planner, struct wait_list *list, uint32_t strand,
                      struct step *step) {
    struct plan *plan = planner->plan;
    list->first_of_step = list->count;
    bool fits = !step->merges || await_parts(plan, list, strand, &plan->nodes[step->node], 0, false);
    for (uint32_t i = 0; i < planner->outline->nodes[step->node].predecessor_count && fits; i++) {
        node_edge p = outline_predecessors(planner->outline, step->node)[i];
        const struct placed_node *node = &plan->nodes[predecessor_node(p)];
        if (planner->order->is_loose && predecessor_is_carried(p))
            fits = await_run_before(plan, list, planner->order->before, predecessor_node(p));
        else
            fits = await_parts(plan, list, strand, node, node->has_merge ? count_shares(node) : 0,
                               predecessor_is_carried(p));
    }
    step->wait_count = (uint32_t)(list->count - list->first_of_step);
    return fits;
}

static bool make_waits(const struct planner *planner) {
    struct plan *plan = planner->plan;
    struct wait_list list = {.latest = calloc(plan->strand_count, sizeof *list.latest)};
    bool fits = (plan->waits = array_reserve(NULL, &list.capacity, 1, sizeof *plan->waits)) && list.latest;
    for (uint32_t i = 0; i < plan->strand_count && fits; i++) {
        list.first_of_strand = list.count;
        for (struct step *step = plan->strands[i].first; step < plan->strands[i].end && fits; step++)
            fits = add_waits(planner, &list, i, step);
    }
    const struct wait *waits = plan->waits;
    for (struct step *step = plan->steps; fits && step < plan->steps + plan->step_count;
         waits += step++->wait_count)
        step->waits = waits;
    free(list.latest);
    return fits;
}

/* ---- The whole ---- */

static bool allocate_arrays(struct planner *planner) {
    const struct plan_order *order = planner->order;
    struct plan *plan = planner->plan;
    uint32_t count = planner->outline->node_count;
    plan->layout = order->layout;
    plan->borrows_copies = order->begun_on;
    if (!(plan->nodes = memory_allocate_zeroed(count * sizeof *plan->nodes)))
        return false;
    size_t steps = 0;
    for (; plan->node_count < count; steps += plan->nodes[plan->node_count++].part_count)
        count_parts(order, plan->node_count, &plan->nodes[plan->node_count]);
    plan->strand_count = order->layout == EACH_ALONE   ? (uint32_t)steps
                         : order->layout == ALL_IN_ONE ? 1
                                                       : (uint32_t)order->workers;
    plan->strands = memory_allocate_zeroed(plan->strand_count * sizeof *plan->strands);
    plan->steps = memory_allocate_zeroed(steps * sizeof *plan->steps);
    plan->parts = calloc(steps, sizeof *plan->parts);
    planner->is_awaited = calloc(count, sizeof *planner->is_awaited);
    planner->lengths = calloc(plan->strand_count + 1, sizeof *planner->lengths);
    if (!plan->strands || !plan->steps || !plan->parts || !planner->is_awaited || !planner->lengths)
        return false;
    for (uint32_t node = 0; node < plan->node_count; plan->step_count += plan->nodes[node++].part_count)
        plan->nodes[node].parts = plan->parts + plan->step_count;
    return true;
}

struct plan *plan_create(struct stock *stock, struct scope *scope, const struct plan_order *order) {
    struct planner planner = {order, order->outline, memory_allocate_zeroed(sizeof(struct plan)),
                              .scope = scope};
    if (planner.plan && !(allocate_arrays(&planner) && arrange(&planner) && make_steps(&planner, stock) &&
                          make_waits(&planner))) {
        plan_destroy(planner.plan, stock);
        planner.plan = NULL;
    }
    free(planner.by_level);
    free(planner.is_awaited);
    free(planner.lengths);
    return planner.plan;
}

void plan_inherit(struct plan *plan, struct plan *lender) {
    for (struct step *step = plan->steps; step < plan->steps + plan->step_count; step++) {
        if (step->borrows_task)
            plan_first_step(lender, step->node)->task = NULL;
        step->borrows_task = false;
    }
}

void plan_destroy(struct plan *plan, struct stock *stock) {
    for (size_t i = plan->step_count; i-- > 0;)
        if (plan->steps[i].task && !plan->steps[i].borrows_task)
            task_retire(stock, plan->steps[i].task);
    for (uint32_t i = 0; plan->strands && i < plan->strand_count; i++)
        if (plan->strands[i].task)
            task_retire(stock, plan->strands[i].task);
    for (uint32_t i = 0; !plan->borrows_copies && i < plan->node_count; i++)
        free(plan->nodes[i].copies);
    free(plan->strands);
    free(plan->steps);
    free(plan->waits);
    free(plan->nodes);
    free(plan->parts);
    free(plan);
}
