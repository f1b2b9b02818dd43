#include "core/schedule/team.h"

#include "os/memory.h"

#include <stdlib.h>

/* What the team keeps in a task. */
struct assignment {
    int64_t guessed_ns, work_ns; /* on one worker */
    int64_t whole_ns, start_ns;  /* of a launch that is split: what it should beat, or 0; and since when */
    bool is_bound;               /* no other member may take it */
    bool is_shared;              /* among several members */
};

static struct assignment *assignment_of(const struct team *team, const struct ce_task *task) {
    return task_annex(task, team->annex);
}

static enum fit fit_team(const struct executor *executor, const ce_definition *definition, int place) {
    const struct team *team = (const struct team *)executor;
    bool is_named = place_is_rank(place);
    enum fit best = UNFIT;
    for (int i = is_named ? place_number(place) : 0; i < team->count && best != FIT;
         i = is_named ? team->count : i + 1) {
        enum fit fit = team->members[i]->fit(team->members[i], definition, place);
        best = fit > best ? fit : best;
    }
    return best;
}

ce_status team_open(struct team *team, struct placer *placer, struct records *records) {
    team->placer = placer;
    team->latest_order = UINT64_C(1) << 32;
    team->executor.fit = fit_team;
    team->executor.members = team->members;
    team->executor.member_count = team->count;
    team->executor.memory = team->members[0]->memory;
    team->executor.max_group_items = placer->cpu.max_group_items;
    team->executor.max_local_bytes = placer->cpu.max_local_bytes;
    team->executor.max_task_bytes = SIZE_MAX;
    for (int i = 0; i < team->count; i++)
        team->executor.width += team->members[i]->width;
    team->spread =
        (struct spread){placer->buffers, team->members, team->count, .width = team->executor.width};
    team->annex = records_add_annex(records, sizeof(struct assignment));
    team->loads = memory_allocate_zeroed((size_t)team->count * sizeof *team->loads);
    return team->loads ? placer_add(placer, records, &team->executor) : error_no_memory();
}

void team_close(struct team *team) {
    for (int i = 0; team->loads && i < team->count; i++)
        free(team->loads[i].queue.items);
    free(team->loads);
}

/* ---- Costs ---- */

/* How many of a member's workers the task keeps busy. The table has a task's time on the first member. */
static int64_t workers_used(const struct executor *member, const struct ce_task *task) {
    int64_t groups = geometry_groups(task_geometry(task));
    return groups > 1 ? ce_least_(groups, member->width) : 1;
}

static struct estimate guess_work(struct team *team, struct ce_task *task) {
    const struct placement *placement = placement_of(team->placer, task);
    struct estimate estimate = costs_estimate(team->placer->costs, placement->key, placement->units);
    assignment_of(team, task)->guessed_ns =
        estimate.samples ? estimate.mean_ns * workers_used(team->members[0], task) : UNKNOWN_TASK_NS;
    return estimate;
}

/* How long an idle member's nap is likely to last yet. */
static int64_t doze_ns(const struct team *team, int i, int64_t now) {
    const struct load *load = &team->loads[i];
    return i == 0 || load->flights > 0
               ? 0
               : ce_least_((now - load->news_ns) / RELAY_NAP_DIVISOR, MAX_RELAY_NAP_NS);
}

static int64_t shortest_stolen_ns(const struct team *team) {
    int64_t each_ns =
        MIN_STOLEN_TASK_NS + MIN_STOLEN_TASK_LATENCIES * team->members[1]->memory->link.latency_ns;
    return ce_least_(each_ns * team->members[0]->width, RANK_ROUND_TRIP_NS);
}

static void set_alarm(struct team *team, int64_t ns) {
    team->alarm_ns = team->alarm_ns ? ce_least_(team->alarm_ns, ns) : ns;
}

/* ---- Tasks that pass the team by ---- */

/* A few still come through it, so that it notices when they grow. */
bool team_declines(const struct team *team, const struct ce_task *task) {
    enum { SAMPLING_PRIME = 61 };
    const struct placement *placement = placement_of(team->placer, task);
    int place = task->details->options.place;
    return atomic_load_explicit(&team->brief_kinds[placement->key % BRIEF_KINDS], memory_order_relaxed) ==
               placement->key &&
           task->job.sequence % SAMPLING_PRIME != 0 && (place == CE_ANY || place == CE_SPE_ANY) &&
           !placement->member && !task->details->orders.tells_placer &&
           directory_is_all_home(team->placer->buffers->directory);
}

static void note_brevity(struct team *team, struct ce_task *task, int64_t ns) {
    int64_t workers = workers_used(team->members[0], task),
            usual_ns = assignment_of(team, task)->guessed_ns / workers;
    bool fills_member = geometry_groups(task_geometry(task)) > team->members[0]->width;
    int64_t limit_ns = fills_member ? 2 * team->members[1]->round_trip_ns : shortest_stolen_ns(team);
    uint64_t key = placement_of(team->placer, task)->key;
    _Atomic uint64_t *slot = &team->brief_kinds[key % BRIEF_KINDS];
    bool is_brief = ns < limit_ns && usual_ns < limit_ns && !team->scatters && task->definition->loops[0];
    if (is_brief != (atomic_load_explicit(slot, memory_order_relaxed) == key))
        atomic_store_explicit(slot, is_brief ? key : 0, memory_order_relaxed);
}

/* ---- Flights ---- */

static void count_flight(struct team *team, const struct executor *member, struct ce_task *task, int change) {
    struct load *load = &team->loads[member->memory->index];
    int workers = placement_of(team->placer, task)->is_split ? member->width : 1;
    if (change < 0 || load->flights == 0)
        load->news_ns = team->clock_ns(team);
    load->is_warm = true;
    load->flights += change * workers;
    load->flight_ns += change * workers * assignment_of(team, task)->guessed_ns;
    ASSERT(load->flights >= 0);
}

void team_begin_piece(struct team *team, const struct executor *member, struct ce_task *task) {
    count_flight(team, member, task, 1);
}

/* The first member's piece has ended before the others' were worth sending. False if nothing is left. */
static bool resume_trial(struct team *team, struct ce_task *task) {
    struct piece rest = {spread_piece(&team->spread, task, 0).end, task_all_groups(task).end};
    team->trial = NULL;
    if (rest.first == rest.end || task_failure(task))
        return false;
    task->details->orders.is_resumed = true;
    team->members[0]->submit(team->members[0], task, rest);
    return true;
}

/* Pieces slow each other down where they share cores or memory, so their sum only counts if it is less. */
static int64_t note_split(struct team *team, const struct assignment *assignment, int64_t sum_ns) {
    if (assignment->whole_ns == 0)
        return sum_ns;
    spread_note_split(&team->spread, ce_least_(assignment->whole_ns, sum_ns), assignment->start_ns,
                      team->clock_ns(team));
    return sum_ns < assignment->whole_ns ? sum_ns : 0;
}

bool team_end_piece(struct team *team, const struct executor *member, struct ce_task *task, int64_t ns) {
    struct assignment *assignment = assignment_of(team, task);
    struct placement *placement = placement_of(team->placer, task);
    count_flight(team, member, task, -1);
    assignment->work_ns += ns * workers_used(member, task);
    if (task == team->trial && resume_trial(team, task))
        return false;
    int64_t whole_ns = assignment->work_ns / workers_used(team->members[0], task);
    if (assignment->is_shared && placement->pieces == 0) {
        whole_ns = note_split(team, assignment, whole_ns);
    } else if (!assignment->is_shared && member == team->members[0]) {
        spread_note_whole(&team->spread, whole_ns);
        note_brevity(team, task, whole_ns);
    }
    if (placement->pieces == 0) /* until then a device may be reading it */
        placement->is_timed = true;
    return placer_end_piece(team->placer, task, whole_ns);
}

/* ---- Accepting ---- */

static bool fits(const struct team *team, int i, const struct ce_task *task) {
    return team->members[i]->fit(team->members[i], task->definition, task->details->options.place) ==
           placement_of(team->placer, task)->fit;
}

/* Whether the piece takes at most 1 / `divisor` of the member's memory. */
static bool holds(const struct team *team, int i, struct ce_task *task, struct piece piece, size_t divisor) {
    return !team->bytes_held ||
           team->bytes_held(team->members[i], task, piece) <= team->members[i]->max_task_bytes / divisor;
}

static bool may_split(const struct team *team, struct ce_task *task) {
    if (task->details->options.place == CE_GPU_ANY || !task->definition->loops[0] ||
        !task_splits_on_cpus(task))
        return false;
    for (int i = 0; i < team->count; i++) {
        struct piece piece = team->bytes_held ? spread_piece(&team->spread, task, i) : WHOLE_TASK;
        if (!fits(team, i, task) || (piece.first < piece.end && !holds(team, i, task, piece, 1)))
            return false;
    }
    return true;
}

static void split(struct team *team, struct ce_task *task, int64_t whole_ns) {
    struct assignment *assignment = assignment_of(team, task);
    assignment->guessed_ns /= team->executor.width;
    assignment->whole_ns = whole_ns;
    assignment->start_ns = team->clock_ns(team);
    assignment->is_shared = true;
    placer_split(team->placer, task, team->members, NULL, team->count);
}

static void begin_trial(struct team *team, struct ce_task *task, int64_t end_ns) {
    team->trial = task;
    team->trial_end_ns = end_ns;
    placement_of(team->placer, task)->is_split = true;
    team->members[0]->submit(team->members[0], task, spread_piece(&team->spread, task, 0));
}

static void share_trial(struct team *team) {
    struct ce_task *task = team->trial;
    team->trial = NULL;
    team->placer->split_tasks++;
    assignment_of(team, task)->is_shared = true;
    for (int i = 1; i < team->count; i++) {
        struct piece piece = spread_piece(&team->spread, task, i);
        if (piece.first < piece.end) {
            placement_of(team->placer, task)->pieces++;
            team->members[i]->submit(team->members[i], task, piece);
        }
    }
}

/* For a launch that may be split. Returns the member that is to run it whole, or EVERY_MEMBER if it has been
 * dealt with. */
static int place_launch(struct team *team, struct ce_task *task, int nearest) {
    /* A launch that takes more of a member's memory would crowd out what the others need there. */
    enum { ROOMY_DIVISOR = 4 };
    struct estimate estimate = guess_work(team, task);
    if (team->scatters || !holds(team, 0, task, WHOLE_TASK, ROOMY_DIVISOR))
        return split(team, task, 0), EVERY_MEMBER;
    int64_t now = team->clock_ns(team);
    struct launch_facts launch = {task, nearest, estimate.ns, doze_ns(team, team->count - 1, now),
                                  team->queued > 0};
    if (estimate.samples > 0) {
        int chosen = spread_choose(&team->spread, launch);
        if (chosen == EVERY_MEMBER)
            split(team, task, estimate.ns);
        return chosen;
    }
    int64_t patience_ns = spread_patience_ns(&team->spread, launch);
    if (patience_ns == 0)
        return split(team, task, 0), EVERY_MEMBER;
    if (team->trial || launch.is_crowded || geometry_groups(task_geometry(task)) <= team->members[0]->width)
        return nearest;
    return begin_trial(team, task, now + patience_ns), EVERY_MEMBER;
}

/* Member `i` or, if that cannot run the task, the next in turn that can. If none has the memory, one that
 * fits will say so. */
static int able_member(struct team *team, struct ce_task *task, int i, bool takes_turn) {
    for (int tries = 0;
         takes_turn || !fits(team, i, task) || (tries <= team->count && !holds(team, i, task, WHOLE_TASK, 1));
         tries++, takes_turn = false)
        i = team->next_in_turn = (team->next_in_turn + 1) % team->count;
    return i;
}

bool team_accept(struct team *team, struct ce_task *task) {
    int place = task->details->options.place;
    task->details->orders.tells_placer = false; /* team_end_piece does */
    struct executor *named = placement_of(team->placer, task)->member;
    if (named && named->prefetch && !placement_of(team->placer, task)->forgoes_prefetch)
        named->prefetch(named, task);
    int i = named ? named->memory->index : place_is_rank(place) ? place_number(place) : -1;
    assignment_of(team, task)->is_bound = team->scatters || i >= 0;
    if (i < 0) {
        i = directory_nearest(team->placer->buffers->directory, team->executor.memory->carrier, task)->index;
        if (may_split(team, task) && (i = place_launch(team, task, i)) == EVERY_MEMBER)
            return true;
        i = able_member(team, task, i, team->scatters);
    }
    struct heap_item item = {-(int64_t)task->details->options.priority, team->latest_order, task};
    /* A sequence number wraps, so it counts from the latest. */
    item.order = team->latest_order += (uint64_t)(int32_t)(task->job.sequence - (uint32_t)team->latest_order);
    return heap_add(&team->loads[i].queue, item) && ++team->queued;
}

/* ---- Filling ---- */

/* A worker has one task to run and, if it `looks_ahead`, another whose bytes arrive meanwhile. It has more if
 * there are plenty for all, or if they would not last until the next batch. A task that is more urgent than
 * the last need not wait. */
static bool has_room(const struct team *team, int i, bool looks_ahead) {
    enum { FLIGHTS_AMID_PLENTY = 4 };
    const struct load *load = &team->loads[i];
    int workers = team->members[i]->width,
        each = team->queued > (size_t)team->executor.width ? FLIGHTS_AMID_PLENTY : 2;
    if (!looks_ahead)
        return load->flights < workers;
    return load->flights < each * workers ||
           (load->queue.count > 0 && load->queue.items->key < load->latest_key) ||
           (load->flight_ns < (int64_t)workers * MEMBER_BACKLOG_NS &&
            load->flights < workers * MAX_FLIGHTS_A_WORKER);
}

static void send(struct team *team, int from, size_t at, int to) {
    struct heap_item item = heap_remove(&team->loads[from].queue, at);
    struct ce_task *task = item.value;
    team->loads[to].latest_key = item.key;
    team->loads[to].forgone_ns = 0;
    team->queued--;
    task_prefetch_details(task);
    guess_work(team, task);
    team->members[to]->submit(team->members[to], task, WHOLE_TASK);
}

/* How many tasks a worker of that member would run before one that has so many ahead of it. */
static int64_t rounds_ahead(const struct team *team, int i, size_t queued) {
    return ((int64_t)queued + team->loads[i].flights) / team->members[i]->width;
}

static int64_t longest_wait(const struct team *team, int i) {
    size_t queued = team->loads[i].queue.count;
    return queued ? rounds_ahead(team, i, queued - 1) : -1;
}

static int busiest_member(const struct team *team) {
    int busiest = 0;
    for (int i = 1; i < team->count; i++)
        busiest = longest_wait(team, i) > longest_wait(team, busiest) ? i : busiest;
    return busiest;
}

/* What the thief, once awake, would gain by a task that waits `rounds` longer where it is. A kind that has
 * never ended is taken to last as long as the victim has been silent. */
static int64_t theft_gain_ns(struct team *team, int thief, int victim, size_t at, int64_t rounds) {
    const struct heap *queue = &team->loads[victim].queue;
    struct ce_task *task = queue->items[at].value;
    const struct executor *member = team->members[thief];
    int64_t now = team->clock_ns(team), silence_ns = now - team->loads[victim].news_ns;
    bool is_known = guess_work(team, task).samples > 0;
    int64_t task_ns = is_known ? assignment_of(team, task)->guessed_ns : silence_ns;
    if (!is_known)
        set_alarm(team, now + silence_ns / 2 + team->members[1]->round_trip_ns);
    if (task_ns < shortest_stolen_ns(team))
        return INT64_MIN;
    struct outlook outlook;
    outlook_of_task(&outlook, team->placer->buffers, task,
                    queue->count > 1 ? queue->items[at > 0 ? at - 1 : 1].value : NULL, rounds);
    struct travel travel = travel_to(team->placer->buffers, member->memory, task, WHOLE_TASK, &outlook);
    /* The first member's CPUs also move the bytes, however long the task would wait. */
    if (victim == 0 && MOVING_MARGIN * (double)travel.shared_ns > (double)task_ns)
        return 0;
    /* The rough figure is for a busy rank 0. With few workers it answers sooner. */
    int64_t trip_ns = member->round_trip_ns - RANK_ROUND_TRIP_NS + shortest_stolen_ns(team);
    return rounds * task_ns - travel.ns - (thief == 0 ? 0 : trip_ns);
}

/* A member that has been woken stays awake for the next tasks. So if no one task repays the wait for it, many
 * together do. Its first tasks are also slow, which must not cost a short program much. */
static bool is_worth_waking(struct team *team, int thief, int64_t gain_ns) {
    struct load *load = &team->loads[thief];
    int64_t now = team->clock_ns(team);
    load->wanted_ns = load->wanted_ns ? load->wanted_ns : now;
    if (thief > 0 && !load->is_warm && gain_ns + (now - load->wanted_ns) / COLD_RANK_DIVISOR < COLD_RANK_NS)
        return false;
    return (load->forgone_ns += gain_ns) > doze_ns(team, thief, now);
}

/* Takes whichever of the victim's next few tasks gains most by it. False if none gains. */
static bool steal(struct team *team, int thief, int victim) {
    const struct heap *queue = &team->loads[victim].queue;
    int64_t rounds = longest_wait(team, victim) - rounds_ahead(team, thief, 0), most_ns = 0;
    size_t best = 0;
    for (size_t at = 0; rounds > 0 && at < queue->count && at < STEAL_CANDIDATES; at++) {
        struct ce_task *task = queue->items[at].value;
        if (assignment_of(team, task)->is_bound || !fits(team, thief, task) ||
            !holds(team, thief, task, WHOLE_TASK, 1))
            continue;
        int64_t gain_ns = theft_gain_ns(team, thief, victim, at, rounds);
        if (gain_ns == INT64_MIN) /* the rest are likely to be as short */
            break;
        best = gain_ns > most_ns ? at : best;
        most_ns = gain_ns > most_ns ? gain_ns : most_ns;
    }
    if (most_ns == 0 || !is_worth_waking(team, thief, most_ns))
        return false;
    send(team, victim, best, thief);
    return true;
}

/* Idle workers come first, or a member would hoard what they could run now, or once it proves long. */
void team_fill(struct team *team) {
    if (team->trial && team->clock_ns(team) >= team->trial_end_ns)
        share_trial(team);
    team->alarm_ns = 0;
    for (int looks_ahead = 0; looks_ahead <= !team->alarm_ns; looks_ahead++) {
        for (int i = 0; i < team->count && team->queued > 0; i++)
            while (team->loads[i].queue.count > 0 && has_room(team, i, looks_ahead))
                send(team, i, 0, i);
        for (int i = 0, victim = -1; i < team->count && team->queued > 0; i++) {
            if (!has_room(team, i, looks_ahead))
                continue;
            victim = victim < 0 || team->loads[victim].queue.count == 0 ? busiest_member(team) : victim;
            while (has_room(team, i, looks_ahead) && steal(team, i, victim)) {
            }
        }
    }
    if (team->trial)
        set_alarm(team, team->trial_end_ns);
}
