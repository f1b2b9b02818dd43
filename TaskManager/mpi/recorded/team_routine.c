#include "mpi/recorded/team_routine.h"

#include "core/recorded/delegate.h"
#include "core/task/reduce.h"

static struct spawner *spawner_of(const struct team_routine *routine) {
    return &routine->context->rank_player.relay->helper->spawner;
}

static struct memory *memory_of(const struct team_routine *routine, int rank) {
    return routine->context->team->members[rank]->memory;
}

/* ---- Venues ---- */

/* A strand calls the body and no more, and each has a copy of each of its reductions. */
bool team_routine_is_possible(const struct series *series, struct ce_task *const *descriptions) {
    for (uint32_t i = 0; i < series->outline.task_count; i++) {
        struct ce_task *task = descriptions[i];
        if (task_flip_count(task) > 0 || !task->definition->loops[0] ||
            (task_units(task) > 1 &&
             (cpu_version_of(task->definition)->runs_once || reduction_keeps_order(task) ||
              reduction_all_copy_bytes(task) > MAX_RANK_REDUCTION_BYTES)))
            return false;
    }
    return !series->outline.has_cohorts;
}

static struct link_speed slowest_link(const struct team_routine *routine) {
    return memory_of(routine, 0)->link;
}

static int64_t count_levels(const struct outline *outline) {
    uint32_t most = 1;
    for (uint32_t i = 0; i < outline->task_count; i++)
        most = outline->nodes[i].level > most ? outline->nodes[i].level : most;
    return most / 2 + 1;
}

static void find_facts(struct team_routine *routine) {
    const struct outline *outline = &routine->series->outline;
    const struct team *team = routine->context->team;
    struct layout_facts *facts = routine->chooser.facts;
    int64_t levels = count_levels(outline), home = routine->context->widths[0], all = team->executor.width;
    double breadth = 0;
    for (uint32_t i = 0; i < outline->task_count; i++) {
        routine->chooser.work_ns += assignments_guess_ns(routine->descriptions[i]);
        breadth += (double)ce_least_(task_units(routine->descriptions[i]), all) / (double)levels;
    }
    breadth = breadth > 1 ? breadth : 1;
    facts[ONE_STRAND] = (struct layout_facts){home > 1, 0};
    facts[FIRST_RANK] = (struct layout_facts){breadth < (double)home ? breadth : (double)home,
                                              home > 1 ? levels * MAX_WORTHWHILE_BODY_NS / 2 : 0};
    facts[ALL_RANKS] = (struct layout_facts){breadth < (double)all ? breadth : (double)all,
                                             (levels + 2) * slowest_link(routine).latency_ns};
}

/* A rank both sends and receives about so many, and its workers take turns at that. */
static int64_t message_ns(const struct team_routine *routine) {
    return 2 * slowest_link(routine).latency_ns + (routine->context->widths[0] > 1 ? SHARED_RELAY_NS : 0);
}

static bool find_plan(struct team_routine *routine, enum team_layout layout) {
    const struct routine_context *context = routine->context;
    struct layout_facts *facts = &routine->chooser.facts[layout];
    if (routine->plans[layout])
        return true;
    routine->plans[layout] = team_plan_create(
        &(struct team_plan_order){&routine->series->outline, routine->descriptions, context->widths,
                                  context->team->count, layout, context->team->scatters});
    if (routine->plans[layout])
        facts->transit_ns +=
            (int64_t)((double)routine->plans[layout]->most_bytes * slowest_link(routine).ns_per_byte) +
            (int64_t)routine->plans[layout]->most_messages * message_ns(routine);
    else
        facts->width = 0;
    return routine->plans[layout];
}

/* What a change to that layout would cost: its planning, and sending the bytes that its ranks lack. The first
 * change to all the ranks also finds them asleep, their pages new, and their links to each other unopened. */
static int64_t moving_ns(const struct team_routine *routine, enum team_layout layout) {
    const struct team_plan *plan = routine->plans[layout];
    struct directory *directory = routine->context->directory;
    int64_t ns = (int64_t)routine->series->outline.task_count * PLANNING_NS_A_TASK;
    size_t bytes = 0;
    if (!plan)
        return ns;
    directory_lock(directory);
    for (int rank = 0; rank < plan->rank_count; rank++)
        FOR_EACH_LISTED (needed, &plan->holdings[rank].lists[NEEDED])
            bytes +=
                directory_lacks(directory, memory_of(routine, rank), *needed) ? footprint_bytes(needed) : 0;
    directory_unlock(directory);
    int64_t bytes_ns = (int64_t)((double)bytes * slowest_link(routine).ns_per_byte);
    if (layout != ALL_RANKS)
        return ns + bytes_ns;
    return routine->chooser.trials[layout].count > 0
               ? ns + bytes_ns + MAX_BUSY_RELAY_NAP_NS
               : ns + FIRST_MOVING_MARGIN * bytes_ns + MAX_RELAY_NAP_NS + COLD_RANK_NS;
}

static void consider_change(struct team_routine *routine, int64_t runs) {
    struct layout_chooser *chooser = &routine->chooser;
    enum team_layout better = layout_find_better(chooser, routine->layout, runs);
    if (better == routine->layout)
        return;
    int64_t cost_ns = moving_ns(routine, better);
    if (!routine->plans[better]) {
        if (chooser->missed_gain_ns + chooser->gain_ns * routine->waiting_runs >= cost_ns) {
            chooser->missed_gain_ns = 0;
            if (!find_plan(routine, better))
                routine->series->is_declined = true;
            consider_change(routine, runs);
        }
        return;
    }
    int64_t staying_ns = routine->ranks == 0 ? moving_ns(routine, routine->layout) : 0;
    if (layout_change_pays(chooser, better, cost_ns - staying_ns, routine->waiting_runs)) {
        layout_note_change(chooser, routine->layout, cost_ns);
        routine->next_layout = better;
    }
}

void team_routine_choose_first_layout(struct team_routine *routine) {
    if (!routine->context->team->scatters)
        consider_change(routine, 0);
}

/* A fixed plan cannot balance uneven tasks. If they are so long that rank 0 keeps up, they go task by task.
 */
void team_routine_note_run(struct team_routine *routine, int64_t ns, int64_t work_ns) {
    const struct team *team = routine->context->team;
    int64_t runs = routine->next_layout == routine->layout && !team->scatters
                       ? layout_note_run(&routine->chooser, routine->layout, ns, work_ns)
                       : 0;
    if (runs == 0)
        return;
    consider_change(routine, runs);
    int64_t task_ns = routine->chooser.work_ns / routine->series->outline.task_count;
    bool is_uneven =
        (double)ns * routine->chooser.facts[routine->layout].width > UNEVEN_RUN_FACTOR * (double)work_ns;
    if (is_uneven && routine->chooser.periods > 1 &&
        task_ns > (int64_t)team->executor.width * LONG_TASK_NS_A_WORKER)
        routine->series->is_declined = true;
}

/* ---- Plans ---- */

static void hand_task(struct team_routine *routine, int rank, uint32_t node) {
    struct ce_task *description = routine->descriptions[node];
    if (rank > 0)
        leader_describe(routine->context->leader, rank, description,
                        assignments_find(&routine->plans[routine->layout]->assignments, node, rank)->piece);
    else
        rank_player_add_task(&routine->context->rank_player,
                             or_fatal(task_copy(&spawner_of(routine)->stock, NULL, description)));
}

static void hand_rank_plan(struct team_routine *routine, int rank, const struct rank_plan *rank_plan) {
    for (uint32_t i = 0; i < rank_plan_count(rank_plan, TASKS); i++)
        hand_task(routine, rank, *(const uint32_t *)rank_plan_at(rank_plan, TASKS, i));
    size_t bytes = sizeof(struct rank_plan_record) + rank_plan_pack(rank_plan, NULL);
    struct rank_plan_record *record =
        rank > 0 ? leader_write(routine->context->leader, rank, RECORD_RANK_PLAN, bytes)
                 : or_fatal(malloc(bytes));
    *record = (struct rank_plan_record){routine->id};
    rank_plan_pack(rank_plan, (char *)(record + 1));
    if (rank > 0)
        return;
    struct rank_plan own;
    rank_plan_unpack(&own, (const char *)(record + 1));
    rank_player_install(&routine->context->rank_player, routine->id, &own);
    free(record);
}

static void drop_plans(struct team_routine *routine) {
    struct leader *leader = routine->context->leader;
    if (routine->ranks == 0)
        return;
    rank_player_drop(&routine->context->rank_player, routine->id);
    for (int rank = 1; leader->link && rank < routine->context->team->count; rank++)
        if (team_plan_involves(routine->plans[routine->layout], rank))
            *(struct rank_plan_record *)leader_write(leader, rank, RECORD_DROP,
                                                     sizeof(struct rank_plan_record)) =
                (struct rank_plan_record){routine->id};
}

void team_routine_install(struct team_routine *routine) {
    drop_plans(routine);
    const struct team_plan *plan = routine->plans[routine->layout = routine->next_layout];
    routine->ranks = 0;
    routine->ordinal = 0;
    for (int rank = plan->rank_count; rank-- > 0;) {
        if (team_plan_involves(plan, rank)) {
            routine->ranks++;
            hand_rank_plan(routine, rank, &plan->rank_plans[rank]);
        }
    }
}

/* ---- Runs ---- */

static void tell_directory(struct team_routine *routine, enum holding holding,
                           ce_status (*tell)(struct directory *, struct memory *, struct footprint)) {
    const struct team_plan *plan = routine->plans[routine->layout];
    for (int rank = 0; rank < plan->rank_count; rank++)
        FOR_EACH_LISTED (footprint, &plan->holdings[rank].lists[holding])
            if (tell(routine->context->directory, memory_of(routine, rank), *footprint) != CE_OK)
                fatal(ce_error(NULL));
}

static void update_directory(struct team_routine *routine) {
    struct routine_context *context = routine->context;
    directory_lock(context->directory);
    if (routine->ordinal == 0 || routine->losses != context->directory->losses ||
        routine->bytes_moved != context->bytes_moved) {
        tell_directory(routine, NEEDED, directory_fetch);
        tell_directory(routine, WRITTEN_LAST, directory_assign);
        tell_directory(routine, SENT_AHEAD, directory_add_copy);
        routine->losses = context->directory->losses;
        routine->bytes_moved = context->bytes_moved;
    }
    directory_unlock(context->directory);
}

static void adopt_changes(struct team_routine *routine, const struct run *run) {
    struct stock *stock = &spawner_of(routine)->stock;
    for (size_t i = 0; i < run->change_count; i++) {
        struct ce_task **description = &routine->descriptions[run->changes[i].node];
        task_retire(stock, *description);
        *description = or_fatal(task_copy(stock, NULL, run->changes[i].description));
    }
}

static void start_on_rank(struct team_routine *routine, int rank, const struct run *run,
                          struct start_record *record, const struct fifo *skipped) {
    const struct assignments *assignments = &routine->plans[routine->layout]->assignments;
    record->change_count = record->skip_count = 0;
    for (size_t i = 0; i < run->change_count; i++)
        if (assignments_find(assignments, run->changes[i].node, rank))
            hand_task(routine, rank, record->nodes[record->change_count++] = run->changes[i].node);
    for (uint64_t i = 0; i < skipped->end; i++) {
        uint32_t node = *(const uint32_t *)fifo_at(skipped, i);
        if (assignments_find(assignments, node, rank))
            record->nodes[record->change_count + record->skip_count++] = node;
    }
    size_t bytes = sizeof *record + (record->change_count + record->skip_count) * sizeof *record->nodes;
    if (rank > 0)
        memcpy(leader_write(routine->context->leader, rank, RECORD_START_RUN, bytes), record, bytes);
    else
        rank_player_start_run(&routine->context->rank_player, record);
}

int64_t team_routine_start_run(struct team_routine *routine, struct run *run, bool needs_care) {
    const struct team_plan *plan = routine->plans[routine->layout];
    uint64_t bytes_before = routine->context->bytes_moved;
    struct fifo skipped = {.item_bytes = sizeof(uint32_t)};
    for (uint32_t node = 0; needs_care && node < routine->series->outline.task_count; node++)
        if (!delegate_admits(run, &spawner_of(routine)->stock, node))
            *(uint32_t *)fifo_add(&skipped, 1) = node;
    run->next_join = 0; /* note_failures calls delegate_admits again, from the first task */
    adopt_changes(routine, run);
    update_directory(routine);
    struct start_record *record =
        or_fatal(calloc(1, sizeof *record + (run->change_count + skipped.end) * sizeof *record->nodes));
    record->id = routine->id;
    record->sequence = run->task->job.sequence;
    record->inherits = !needs_care;
    for (int rank = plan->rank_count; rank-- > 0;)
        if (team_plan_involves(plan, rank))
            start_on_rank(routine, rank, run, record, &skipped);
    free(record);
    free(skipped.items);
    routine->ordinal++;
    return (int64_t)((double)(routine->context->bytes_moved - bytes_before) *
                     slowest_link(routine).ns_per_byte);
}

/* ---- Lifetime ---- */

bool team_routine_open(struct team_routine *routine) {
    find_facts(routine);
    routine->layout = routine->next_layout = routine->context->team->scatters ? ALL_RANKS : FIRST_RANK;
    return find_plan(routine, routine->layout);
}

void team_routine_close(struct team_routine *routine) {
    drop_plans(routine);
    for (enum team_layout layout = 0; layout < TEAM_LAYOUTS; layout++)
        team_plan_destroy(routine->plans[layout]);
    for (uint32_t i = 0; routine->descriptions[i]; i++)
        task_retire(&spawner_of(routine)->stock, routine->descriptions[i]);
    free(routine->descriptions);
}
