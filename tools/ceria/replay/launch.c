/* Index spaces are cut into parts, and claimed, by the runtime's own arithmetic. core/cpu/launch.c calls it
 * in the same way. */
#include "simulation.h"

/* Of a longer index space a unit is several indices, so that a count times a duration cannot overflow. */
#define MAX_UNITS (INT64_C(1) << 40)

/* A script with DMA is cut between its strips, which each have a wait before them and one after. */
static int64_t count_units(const Graph *graph, const Node *node) {
    if (node->step_count == 0)
        return ce_least_(node->indices, MAX_UNITS);
    int64_t waits = 0;
    for (uint32_t i = 0; i < node->step_count; i++) {
        uint32_t event = graph->steps.at[node->first_step + i].event;
        waits += event != NONE && graph->trace->events.at[event].category == EVENT_DMA_WAIT;
    }
    return waits < 2 ? 1 : ce_least_(waits / 2, node->indices);
}

/* The time for `count` of the node's `units`. */
static int64_t work_ns_of(const Simulation *simulation, const Node *node, int64_t count, int64_t units) {
    double ns = (double)node->work_ns / simulation->machine->speed * (double)count / (double)units;
    return ns < MAX_TRACE_NS ? (int64_t)ns : MAX_TRACE_NS;
}

/* The runtime cannot know what a launch will cost, so it goes by an earlier one of the same task. */
static bool seems_tiny(Simulation *simulation, const Share *share, int64_t count, int64_t units) {
    const Node *node = &simulation->graph->nodes.at[share->node];
    Crew *crew = share->crew;
    if (!crew->tiny_launches)
        crew->tiny_launches = allocate(simulation->graph->trace->name_count, sizeof *crew->tiny_launches);
    int64_t *limit = &crew->tiny_launches[task_of(simulation, node)->name->number];
    bool is_tiny = count <= *limit;
    struct pace pace = {.timed = units, .timed_ns = work_ns_of(simulation, node, units, units)};
    *limit = split_units_in(&pace, split_worthwhile_ns(crew->public.workers));
    return is_tiny;
}

void launch(Simulation *simulation, Share *share, const Runner *by) {
    const Node *node = &simulation->graph->nodes.at[share->node];
    int workers = share->crew->public.workers;
    int64_t units = node->is_divisible ? count_units(simulation->graph, node) : 1;
    struct piece all = share_of(share, units);
    bool is_cut = workers > 1 && node->is_divisible && all.first < all.end;
    bool is_one_part =
        !is_cut || (node->step_count == 0 && seems_tiny(simulation, share, all.end - all.first, units));
    int count = share->unfinished_parts = is_one_part ? 1 : (int)ce_least_(all.end - all.first, workers);
    for (int i = 0; i < count; i++) {
        Job *job = new_job(simulation, share);
        job->range = split_part(all, i, count);
        job->next_unit = job->range.first;
        job->units = units;
        job->is_one_claim = !is_cut;
        give_to_policy(simulation, by, job);
    }
}

static struct piece next_claim(const struct pace *pace, const Job *part) {
    int64_t size = split_claim(pace, part->range.end - part->next_unit);
    return (struct piece){part->next_unit, part->next_unit + size};
}

/* Offers the part to other workers, if the claim leaves enough of it. */
static void open_if_long(Simulation *simulation, Runner *runner, struct piece claim) {
    Frame *frame = top_frame(runner);
    Job *part = frame->job->part;
    bool are_all_busy = part->share->unfinished_parts == runner->crew->public.workers;
    if (frame->has_opened || !split_should_open(&frame->pace, part->range, claim, are_all_busy))
        return;
    frame->has_opened = true;
    frame->pace.is_alone = false;
    Job *turn = new_job(simulation, part->share);
    turn->part = part;
    part->users++;
    give_to_policy(simulation, runner, turn);
}

struct piece claim_units(Simulation *simulation, Runner *runner) {
    Frame *frame = top_frame(runner);
    Job *part = frame->job->part;
    const Node *node = node_of(simulation, part);
    struct pace *pace = &frame->pace;
    int64_t first = part->next_unit;
    if (first + 1 == part->range.end || part->is_one_claim)
        return (struct piece){first, part->next_unit = part->range.end};
    if (pace->done == 0)
        pace->is_alone = first == part->range.first;
    pace->timed_ns = simulation->now - frame->start;
    struct piece claim = next_claim(pace, part);
    open_if_long(simulation, runner, claim);
    /* Nobody can see the claims on a part that is not open, so those that keep it so are one event. */
    for (;;) {
        part->next_unit = claim.end;
        pace->timed = pace->done += claim.end - claim.first;
        if (!pace->is_alone || claim.end == part->range.end)
            break;
        pace->timed_ns += work_ns_of(simulation, node, claim.end - claim.first, part->units);
        claim = next_claim(pace, part);
        if (node->step_count > 0 || split_should_open(pace, part->range, claim, false))
            break;
    }
    return (struct piece){first, part->next_unit};
}
