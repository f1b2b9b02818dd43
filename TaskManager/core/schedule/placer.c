#include "core/schedule/placer.h"

#include "core/schedule/split.h"
#include "os/clock.h"

#include <stdlib.h>

enum { NONE = -1, SPLIT = MAX_EXECUTORS };
/* A split gives each of two executors some of this weight. */
enum { SPLIT_WEIGHT = 16 };

static bool is_among(unsigned candidates, int number) {
    return candidates >> number & 1;
}

/* The first candidate that works in the host's memory, or that does not; or NONE. */
static int first_candidate(const struct placer *placer, unsigned candidates, bool is_home) {
    return __builtin_ffs((int)(candidates & (is_home ? ~placer->away : placer->away))) - 1;
}

ce_status placer_add(struct placer *placer, struct records *records, struct executor *executor) {
    ASSERT(placer->count < MAX_EXECUTORS);
    if (!placer->costs && (placer->costs = calloc(1, sizeof *placer->costs)))
        placer->annex = records_add_annex(records, sizeof(struct placement));
    placer->executors[executor->number = placer->count++] = executor;
    placer->away |= (unsigned)(executor->memory->number != HOST_MEMORY) << executor->number;
    return placer->costs ? CE_OK : error_no_memory();
}

const struct executor *placer_strictest(const struct placer *placer, unsigned candidates) {
    int away = first_candidate(placer, candidates, false);
    return away == NONE ? &placer->cpu : placer->executors[away];
}

int placer_width(const struct placer *placer) {
    int width = placer->spes > 0; /* the PPE, beside those */
    for (int number = 0; number < placer->count; number++)
        width += placer->executors[number]->width;
    return width;
}

/* ---- What a task would cost ---- */

/* Tasks with one key should cost about the same for each of their units. */
static void find_key(struct placement *placement, struct ce_task *task, size_t bytes, bool counts_params) {
    const struct task_options *options = &task->details->options;
    bool runs_once =
        cpu_version_of(task->definition)->runs_once; /* and then its geometry depends on the executor */
    placement->units = 1 + (runs_once ? 1 : geometry_groups(&options->geometry));
    uint64_t classes = cost_class((uint64_t)placement->units) << 8 | cost_class(bytes);
    /* A small parameter is often a count of steps. */
    for (int i = 0; i < CE_STORED_PARAMS_ && counts_params; i++)
        classes = classes << 8 | (uint64_t)(64 - __builtin_clzll((uint64_t)task_params(task)[i] | 1)) / 3;
    placement->key = cost_key(cost_key(0, identity_serial(task->definition)), classes);
    if (options->is_grouped) /* a device may refuse one shape, and run another */
        placement->key = cost_key(cost_key(placement->key, options->local_bytes),
                                  (uint64_t)geometry_items(&options->geometry));
}

/* The successors of a task that has not ended cannot end either, so they are safe to follow. */
static int count_followers(const struct ce_task *task) {
    int count = 0;
    for (; count < CHAIN_LOOK_AHEAD && task_state(task) >= ONE_SUCCESSOR; count++)
        task = edge_target(&task->successors[0]);
    return count;
}

int placer_count_uses(struct placer *placer, struct ce_task *task) {
    FOR_EACH_ACCESS (access, task, WHOLE_TASK)
        if (buffers_is_kept(placer->buffers, access.range))
            return KEPT_BUFFER_USES;
    return 1 + count_followers(task);
}

int64_t placer_fetch_ns(struct placer *placer, struct memory *memory, struct ce_task *task,
                        struct piece piece) {
    size_t missing = 0;
    FOR_EACH_ACCESS (access, task, piece)
        if (access.needs_old_bytes && directory_moves(memory, access, piece))
            missing += directory_missing_bytes(placer->buffers->directory, memory, task, access);
    return costs_of_transfer(placer->costs, memory->carrier, memory->number == HOST_MEMORY, missing);
}

struct offer {
    struct estimate run;
    int64_t fetch_ns, return_ns; /* of its transfers, shared among the tasks that will profit */
    int64_t whole_fetch_ns;      /* not shared */
    int64_t busy_ns, end_ns;     /* how long the executor is taken, and when the task would be done */
};

/* The choice for one task. It has at most one candidate at home, in the host's memory. */
struct auction {
    struct placer *placer;
    struct ce_task *task;
    struct placement *placement;
    unsigned candidates;
    int home, first_away; /* or NONE */
    int followers;        /* tasks in a row behind it */
    bool is_early, has_kept;
    int away_weight; /* of a split */
    struct offer offers[SPLIT + 1];
};

#define FOR_EACH_CANDIDATE(number, auction)                                                                  \
    for (int number = 0; (number) < (auction)->placer->count; (number)++)                                    \
        if (is_among((auction)->candidates, number))

static uint64_t key_on(const struct auction *auction, int number) {
    return cost_key(auction->placement->key, (uint64_t)number);
}

static struct estimate estimate_on(const struct auction *auction, int number) {
    return costs_estimate(auction->placer->costs, key_on(auction, number), auction->placement->units);
}

/* Bytes that move once serve the chain behind the task too, and kept ones serve later chains. */
static void price_transfers(struct auction *auction, int number) {
    struct placer *placer = auction->placer;
    struct offer *offer = &auction->offers[number];
    bool is_home = number == auction->home;
    size_t fetched[2] = {0, 0}, returned = 0;
    FOR_EACH_ACCESS (access, auction->task, WHOLE_TASK) {
        bool is_kept = buffers_is_kept(placer->buffers, access.range);
        auction->has_kept |= is_kept;
        if (access.needs_old_bytes)
            fetched[is_kept] += directory_missing_bytes(
                placer->buffers->directory, placer->executors[number]->memory, auction->task, access);
        returned += access.list == OUTPUTS && !is_kept && !is_home ? access_bytes(auction->task, access) : 0;
    }
    const struct carrier *carrier =
        placer->executors[is_home ? auction->first_away : number]->memory->carrier;
    offer->whole_fetch_ns =
        costs_of_transfer(placer->costs, carrier, is_home, fetched[false] + fetched[true]);
    offer->fetch_ns =
        costs_of_transfer(placer->costs, carrier, is_home, fetched[false]) / (1 + auction->followers) +
        costs_of_transfer(placer->costs, carrier, is_home, fetched[true]) / KEPT_BUFFER_USES;
    offer->return_ns = costs_of_transfer(placer->costs, carrier, true, returned) / (1 + auction->followers);
}

APART static void price(struct auction *auction, int number) {
    const struct executor *executor = auction->placer->executors[number];
    struct offer *offer = &auction->offers[number];
    int64_t backlog_ns = atomic_load_explicit(&executor->backlog_ns, memory_order_relaxed);
    int64_t groups = auction->placement->units > 1 ? auction->placement->units - 1 : 1;
    offer->run = estimate_on(auction, number);
    price_transfers(auction, number);
    /* In a queue, the trip there and back is hidden. */
    int64_t queued_ns = offer->run.ns - executor->round_trip_ns;
    queued_ns = queued_ns > executor->launch_ns ? queued_ns : executor->launch_ns;
    int64_t alone_ns = backlog_ns > 0 || auction->followers > 0 ? queued_ns : offer->run.ns;
    offer->busy_ns = queued_ns / (1 + (executor->width > 1 ? executor->width - 1 : 0) / groups);
    /* An early task waits for that queue wherever it runs. */
    int64_t end_ns = (auction->is_early ? 0 : backlog_ns) + offer->busy_ns;
    offer->end_ns = (end_ns > alone_ns ? end_ns : alone_ns) + offer->fetch_ns + offer->return_ns;
    offer->busy_ns += offer->fetch_ns;
}

/* ---- Choosing ---- */

/* An executor that has never run such a task wins only where none is at home. */
static int earliest(const struct auction *auction) {
    int best = auction->home != NONE ? auction->home : auction->first_away;
    FOR_EACH_CANDIDATE (number, auction) {
        const struct offer *offer = &auction->offers[number];
        if (offer->end_ns < auction->offers[best].end_ns && (offer->run.samples > 0 || auction->home == NONE))
            best = number;
    }
    return best;
}

/* The host is tried first, and another executor only if it could be quicker even then. */
static int due_for_trial(const struct auction *auction, int best) {
    if (auction->home == NONE || auction->offers[auction->home].run.samples == 0)
        return best;
    FOR_EACH_CANDIDATE (number, auction) {
        const struct offer *offer = &auction->offers[number];
        int64_t least_ns = offer->fetch_ns + offer->return_ns + auction->placer->executors[number]->launch_ns;
        bool is_close =
            offer->run.samples > 0 && offer->run.ns < CLOSE_CALL_FACTOR * auction->offers[best].run.ns;
        if ((offer->run.samples + offer->run.awaited < (is_close ? TRIAL_RUNS : 2) ||
             offer->run.trials_owed > 0) &&
            (number == auction->home || least_ns < TRIAL_FACTOR * auction->offers[auction->home].end_ns))
            return number;
    }
    return best;
}

/* Whether the CPU workers and the first other candidate should each take a piece. Its download comes after
 * both. */
APART static bool plan_split(struct auction *auction, int64_t best_ns) {
    const struct offer *here = &auction->offers[0], *away = &auction->offers[auction->first_away];
    struct offer *split = &auction->offers[SPLIT];
    if (auction->home != 0 || best_ns < MIN_SPLIT_NS || auction->is_early || auction->followers > 0 ||
        auction->has_kept || here->run.samples < 2 || away->run.samples < 2)
        return false;
    split->end_ns = best_ns - best_ns / SPLIT_GAIN_DIVISOR;
    for (int weight = 1; weight < SPLIT_WEIGHT; weight++) {
        int64_t away_ns = away->end_ns - away->return_ns -
                          (away->run.ns + away->fetch_ns) / SPLIT_WEIGHT * (SPLIT_WEIGHT - weight);
        int64_t here_ns = here->end_ns - here->run.ns / SPLIT_WEIGHT * weight;
        int64_t return_ns = away->return_ns / SPLIT_WEIGHT * weight,
                end_ns = (away_ns > here_ns ? away_ns : here_ns) + return_ns;
        if (end_ns < split->end_ns) {
            *split = (struct offer){.return_ns = return_ns, .end_ns = end_ns};
            auction->away_weight = weight;
        }
    }
    /* The two compete for the host's memory, so what a split has really taken has the last word. */
    split->run = estimate_on(auction, SPLIT);
    bool has_lost = split->run.samples >= 2 && split->run.ns + split->return_ns > best_ns;
    return auction->away_weight && !has_lost && task_splits_on_devices(auction->task);
}

/* Leaves out the candidates that have no room for the task, unless none has: that one will say why. */
static void open_auction(struct auction *auction, struct placer *placer, struct ce_task *task,
                         bool is_early) {
    struct placement *placement = placement_of(placer, task);
    int home = first_candidate(placer, placement->candidates, true);
    size_t bytes = task_bytes(task, WHOLE_TASK),
           at_once = home == NONE ? 0 : bytes; /* or it may go bit by bit */
    unsigned candidates = 0;
    for (int number = 0; number < placer->count; number++)
        if (is_among(placement->candidates, number) && at_once <= placer->executors[number]->max_task_bytes &&
            executor_has_room_for_groups(placer->executors[number], &task->details->options))
            candidates |= 1U << number;
    auction->placer = placer;
    auction->task = task;
    auction->placement = placement;
    auction->candidates = candidates ? candidates : placement->candidates;
    auction->home = first_candidate(placer, auction->candidates, true);
    auction->first_away = first_candidate(placer, auction->candidates, false);
    auction->is_early = is_early;
    auction->has_kept = false;
    auction->followers = auction->away_weight = 0;
    find_key(placement, task, bytes, home != NONE);
}

static int choose(struct auction *auction) {
    struct placer *placer = auction->placer;
    if (auction->home != NONE) {
        /* A task that is shorter than a launch, with its data at home, needs no further thought. */
        struct estimate run = auction->offers[auction->home].run = estimate_on(auction, auction->home);
        auction->offers[auction->home].busy_ns = 0;
        if (auction->first_away == NONE ||
            (run.samples > 0 && run.ns < placer->executors[auction->first_away]->launch_ns &&
             !auction->is_early && directory_is_all_home(placer->buffers->directory)))
            return auction->home;
    }
    auction->followers = count_followers(auction->task);
    FOR_EACH_CANDIDATE (number, auction)
        price(auction, number);
    int best = earliest(auction), chosen = due_for_trial(auction, best);
    FOR_EACH_CANDIDATE (loser, auction) {
        const struct offer *offer = &auction->offers[loser];
        int64_t trial_ns = TRIAL_RUNS * (offer->run.ns + offer->return_ns) + 2 * offer->whole_fetch_ns;
        if (loser != chosen && auction->home != NONE && offer->run.samples > 0)
            costs_pass_over(placer->costs, key_on(auction, loser), auction->offers[chosen].run.ns,
                            RETRIAL_FACTOR * trial_ns);
    }
    return chosen == best && plan_split(auction, auction->offers[best].end_ns) ? SPLIT : chosen;
}

static bool should_time(const struct auction *auction, int chosen) {
    const struct placer *placer = auction->placer;
    struct estimate run = auction->offers[chosen].run;
    /* A short launch that has to wake the workers says little about the next ones. */
    if (chosen == 0 && run.samples > 0 && run.ns < MIN_SPLIT_NS && run.untimed_runs < MOST_WARM_UP_RUNS &&
        auction->placement->units > placer->spes &&
        atomic_load_explicit(placer->has_spare_worker, memory_order_relaxed))
        return false;
    /* Timing a task empties its executor's queue, if it has one. */
    int interval = chosen != SPLIT && chosen != auction->home ? QUEUED_RUNS_PER_SAMPLE
                   : run.ns < TINY_RUN_NS                     ? TINY_RUNS_PER_SAMPLE
                                                              : 0;
    return run.samples + run.awaited < TRIAL_RUNS || run.trials_owed > 0 || run.untimed_runs >= interval;
}

static void commit(const struct auction *auction, int chosen) {
    struct placement *placement = auction->placement;
    struct orders *orders = &auction->task->details->orders;
    placement->executor = auction->placer->executors[chosen == SPLIT ? 0 : chosen];
    placement->is_timed = should_time(auction, chosen);
    placement->key = key_on(auction, chosen);
    placement->busy_ns = chosen == SPLIT ? 0 : auction->offers[chosen].busy_ns;
    orders->notes_start |= placement->is_timed;
    orders->tells_placer = true;
    costs_expect(auction->placer->costs, placement->key, placement->is_timed);
    if (placement->busy_ns)
        atomic_fetch_add_explicit(&placement->executor->backlog_ns, placement->busy_ns, memory_order_relaxed);
}

/* Gives the task its executor, unless `early` is given and would not be the one. Returns the weight of the
 * second executor in a split, or 0. A task that has failed goes to any, to be skipped. */
static int place(struct placer *placer, struct ce_task *task, const struct executor *early) {
    struct placement *placement = placement_of(placer, task);
    if (!(placement->candidates & (placement->candidates - 1)) || task_failure(task)) {
        placement->executor = placer->executors[31 - __builtin_clz(placement->candidates)];
        if (!is_among(placer->away,
                      placement->executor->number)) { /* a team, which has its own choice to make */
            find_key(placement, task, task_bytes(task, WHOLE_TASK), true);
            placement->key = cost_key(placement->key, (uint64_t)placement->executor->number);
        }
        return 0;
    }
    struct auction auction;
    open_auction(&auction, placer, task, early);
    int chosen = choose(&auction);
    ASSERT(chosen == SPLIT || (chosen >= 0 && chosen < placer->count));
    if (!early || chosen == early->number)
        commit(&auction, chosen);
    return chosen == SPLIT ? auction.away_weight : 0;
}

HOT APART bool placer_submit(struct placer *placer, struct ce_task *task) {
    task_prefetch_details(task);
    struct placement *placement = placement_of(placer, task);
    int away_weight = placement->executor ? 0 : place(placer, task, NULL);
    ASSERT(placement->executor);
    if (away_weight == 0)
        return placement->executor->submit(placement->executor, task, task->details->orders.piece);
    struct executor *pair[] = {&placer->cpu,
                               placer->executors[first_candidate(placer, placement->candidates, false)]};
    return placer_split(placer, task, pair, (int[]){SPLIT_WEIGHT - away_weight, away_weight}, 2);
}

bool placer_place_early(struct placer *placer, struct ce_task *task, struct executor *executor) {
    if (!placement_of(placer, task)->executor)
        place(placer, task, executor);
    return placement_of(placer, task)->executor == executor;
}

APART bool placer_split(struct placer *placer, struct ce_task *task, struct executor *const *executors,
                        const int *weights, int count) {
    struct placement *placement = placement_of(placer, task);
    struct piece all = task_all_groups(task);
    int64_t total = 0;
    for (int i = 0; i < count; i++)
        total += weights ? weights[i] : executors[i]->width;
    placement->is_split = true;
    placer->split_tasks++;
    /* `pieces` counts those besides one, so the task cannot end before the first executor has its piece. */
    for (int64_t i = count - 1, end = total;; i--) {
        int64_t first = end - (weights ? weights[i] : executors[i]->width);
        struct piece piece = split_by_weight(all, first, end, total);
        if (i == 0)
            return executors[0]->submit(executors[0], task, piece);
        if (piece.first < piece.end) {
            placement->pieces++;
            executors[i]->submit(executors[i], task, piece);
        }
        end = first;
    }
}

APART bool placer_end_piece(struct placer *placer, struct ce_task *task, int64_t ns) {
    struct placement *placement = placement_of(placer, task);
    /* Pairs with the other pieces', so that the last passes on all their writes. */
    if (placement->is_split && atomic_fetch_sub_explicit(&placement->pieces, 1, memory_order_acq_rel) > 0)
        return false;
    if (placement->busy_ns)
        atomic_fetch_sub_explicit(&placement->executor->backlog_ns, placement->busy_ns, memory_order_relaxed);
    int64_t started_ns = task->details->orders.started_ns;
    if (placement->is_timed && ns == SINCE_START)
        ns = started_ns ? clock_ns() - started_ns : 0;
    if (placement->is_timed)
        costs_record(placer->costs, placement->key, placement->units, task_failure(task) ? 0 : ns);
    task->details->orders.tells_placer = false;
    return true;
}

bool placer_has_fallback(const struct placer *placer, const struct ce_task *task) {
    const struct placement *placement = placement_of(placer, task);
    return !placement->is_split && first_candidate(placer, placement->candidates, true) != NONE;
}

bool placer_fall_back(struct placer *placer, struct ce_task *task) {
    struct placement *placement = placement_of(placer, task);
    placer_end_piece(placer, task, 0);
    costs_refuse(placer->costs, placement->key, placement->units);
    *placement = (struct placement){
        .candidates = (uint16_t)(1U << first_candidate(placer, placement->candidates, true)),
        .fit = placement->fit};
    return placer_submit(placer, task);
}
