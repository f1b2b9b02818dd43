#include "core/choose.h"

#include "core/costs.h"
#include "core/directory.h"
#include "core/manager.h"
#include "core/piece.h"
#include "core/place.h"
#include "core/refusals.h"
#include "os/clock.h"

/* A side is a device's number, or one of these. */
enum { CPU_SIDE = MAX_DEVICES, SPLIT_SIDE, SIDES, NO_SIDE = -1 };
/* A split is a number of these shares of the outermost axis. */
enum { SHARES = 16 };

struct chooser {
    struct costs costs;
    struct refusals refusals;
    _Atomic int64_t backlog_ns[SIDES]; /* of the tasks that each side has been given and not ended */
};

struct chooser *chooser_open(void) {
    return calloc(1, sizeof(struct chooser));
}

struct costs *chooser_costs(struct chooser *chooser) {
    return chooser ? &chooser->costs : NULL;
}

struct refusals *chooser_refusals(struct chooser *chooser) {
    return &chooser->refusals;
}

struct option {
    struct estimate run;
    int64_t fetch_ns, return_ns; /* of its transfers, shared among the tasks that will profit */
    int64_t whole_fetch_ns;      /* not shared */
    int64_t busy_ns, end_ns;     /* how long the side is taken, and when the task would be done */
};

struct question {
    TaskManager *tm;
    struct ce_task *task;
    uint64_t key;
    int64_t units;
    int followers; /* tasks in a row behind it */
    bool is_early, has_kept;
    uint32_t sides; /* a bit for each that can run it */
    struct option options[SIDES];
};

int64_t choose_units(const struct ce_task *task) {
    bool runs_once =
        cpu_version_of(task->definition)->runs_once; /* and then its geometry depends on the side */
    return 1 + (runs_once ? 1 : geometry_groups(&task->details->options.geometry));
}

static size_t bytes_of(struct ce_task *task, int list) {
    size_t bytes = 0;
    for (uint32_t i = 0; i < task->counts[list]; i++)
        bytes += range_bytes(task_range(task, list, i));
    return bytes;
}

uint64_t choose_key(struct ce_task *task, bool counts_params) {
    uint64_t key =
        cost_key(cost_key(identity_serial(task->definition), cost_class((uint64_t)choose_units(task))),
                 cost_class(bytes_of(task, INPUTS) + bytes_of(task, OUTPUTS)));
    const struct task_options *options = &task->details->options;
    const int64_t *items = options->geometry.items;
    if (options->is_grouped) /* a device may refuse one shape, and run another */
        key = cost_key(cost_key(key, options->local_bytes), (uint64_t)(items[0] * items[1] * items[2]));
    /* A small parameter is often a count of steps. */
    for (int i = 0; i < CE_STORED_PARAMS_ && counts_params; i++)
        key = cost_key(key, (uint64_t)(64 - __builtin_clzll((uint64_t)task_params(task)[i] | 1)) / 3);
    return key;
}

static void ask(struct question *question, TaskManager *tm, struct ce_task *task, bool is_early) {
    size_t bytes = bytes_of(task, INPUTS) + bytes_of(task, OUTPUTS);
    question->tm = tm;
    question->task = task;
    question->is_early = is_early;
    question->has_kept = false;
    question->followers = 0;
    question->units = choose_units(task);
    question->key = choose_key(task, task->details->devices.choice.may_use_cpu);
    question->sides = task->details->devices.choice.may_use_cpu ? UINT32_C(1) << CPU_SIDE : 0;
    for (int device = 0; device < tm->machine.gpus; device++)
        if (place_fits_device(task, tm->machine.devices[device]) &&
            (bytes <= tm->machine.devices[device]->memory_bytes ||
             !task->details->devices.choice.may_use_cpu))
            question->sides |= UINT32_C(1) << device;
}

static bool has_side(const struct question *question, int side) {
    return question->sides & UINT32_C(1) << side;
}

static struct estimate estimate_on(const struct question *question, int side) {
    return costs_estimate(&question->tm->chooser->costs, cost_key(question->key, (uint64_t)side),
                          question->units);
}

/* The successors of a task that has not ended cannot end either, so they are safe to follow. */
int choose_count_followers(const struct ce_task *task) {
    int count = 0;
    for (; count < CHAIN_LOOK_AHEAD && task_state(task) >= ONE_SUCCESSOR; count++)
        task = edge_target(&task->successors[0]);
    return count;
}

/* Bytes that move once serve the chain behind the task too, and kept ones serve later chains. */
static void price_transfers(struct question *question, int side) {
    TaskManager *tm = question->tm;
    struct ce_task *task = question->task;
    struct costs *costs = &tm->chooser->costs;
    struct option *option = &question->options[side];
    size_t fetched[2] = {0, 0}, returned = 0;
    for (int list = 0; list < LISTS; list++) {
        for (uint32_t i = 0; i < task->counts[list]; i++) {
            struct range range = task_range(task, list, i);
            bool is_kept = buffers_is_kept(&tm->buffers, range);
            question->has_kept |= is_kept;
            if (list == INPUTS || !task_mode(task, i).replaces_all)
                fetched[is_kept] +=
                    directory_missing_bytes(tm->directory, range, side == CPU_SIDE ? HOST_MEMORY : side + 1);
            returned += list == OUTPUTS && !is_kept && side != CPU_SIDE ? range_bytes(range) : 0;
        }
    }
    int device = side == CPU_SIDE ? 0 : side;
    enum direction inward = side == CPU_SIDE ? DOWNLOAD : UPLOAD;
    option->whole_fetch_ns = costs_of_transfer(costs, device, inward, fetched[false] + fetched[true]);
    option->fetch_ns = costs_of_transfer(costs, device, inward, fetched[false]) / (1 + question->followers) +
                       costs_of_transfer(costs, device, inward, fetched[true]) / KEPT_BUFFER_USES;
    option->return_ns = costs_of_transfer(costs, device, DOWNLOAD, returned) / (1 + question->followers);
}

static void price(struct question *question, int side) {
    TaskManager *tm = question->tm;
    struct option *option = &question->options[side];
    int64_t backlog_ns = atomic_load_explicit(&tm->chooser->backlog_ns[side], memory_order_relaxed);
    option->run = estimate_on(question, side);
    price_transfers(question, side);
    int64_t alone_ns = option->run.ns;
    if (side == CPU_SIDE) {
        option->busy_ns =
            alone_ns / (1 + (tm->machine.spes - 1) / (question->units - 1 > 0 ? question->units - 1 : 1));
    } else {
        /* In a queue, the trip to the device and back is hidden. */
        int64_t queued_ns = alone_ns - DEVICE_ROUND_TRIP_NS;
        option->busy_ns = queued_ns > DEVICE_LAUNCH_NS ? queued_ns : DEVICE_LAUNCH_NS;
        alone_ns = backlog_ns > 0 || question->followers > 0 ? option->busy_ns : alone_ns;
    }
    /* An early task waits for that queue wherever it runs. */
    int64_t end_ns = (question->is_early ? 0 : backlog_ns) + option->busy_ns;
    option->end_ns = (end_ns > alone_ns ? end_ns : alone_ns) + option->fetch_ns + option->return_ns;
    option->busy_ns += option->fetch_ns;
}

static bool needs_trial(struct estimate run, int64_t best_ns) {
    int wanted = run.samples > 0 && run.ns < CLOSE_CALL_FACTOR * best_ns ? TRIAL_RUNS : 2;
    return run.samples + run.awaited < wanted || run.trials_owed > 0;
}

static int earliest_side(const struct question *question) {
    int best = NO_SIDE;
    for (int side = CPU_SIDE; side >= 0; side--) {
        const struct option *option = &question->options[side];
        if (has_side(question, side) &&
            (best == NO_SIDE || (option->end_ns < question->options[best].end_ns &&
                                 (option->run.samples > 0 || !has_side(question, CPU_SIDE)))))
            best = side;
    }
    return best;
}

/* The CPU is tried first, and a device only if it could be quicker even then. */
static int side_to_try(const struct question *question, int best) {
    const struct option *cpu = &question->options[CPU_SIDE];
    if (!has_side(question, CPU_SIDE) || cpu->run.samples == 0)
        return best;
    for (int side = CPU_SIDE; side >= 0; side--) {
        const struct option *option = &question->options[side];
        if (has_side(question, side) && needs_trial(option->run, question->options[best].run.ns) &&
            (side == CPU_SIDE ||
             option->fetch_ns + option->return_ns + DEVICE_LAUNCH_NS < TRIAL_FACTOR * cpu->end_ns))
            return side;
    }
    return best;
}

/* How many shares device 0 should take beside the CPU; 0 for no split. Its download comes after both. */
static int plan_split(struct question *question, int best) {
    const struct option *cpu = &question->options[CPU_SIDE], *device = &question->options[0];
    struct option *split = &question->options[SPLIT_SIDE];
    int64_t best_ns = question->options[best].end_ns;
    if (!has_side(question, CPU_SIDE) || !has_side(question, 0) || best_ns < MIN_SPLIT_NS ||
        question->is_early || question->followers > 0 || question->has_kept || cpu->run.samples < 2 ||
        device->run.samples < 2)
        return 0;
    int best_shares = 0;
    split->end_ns = best_ns - best_ns / SPLIT_GAIN_DIVISOR;
    for (int shares = 1; shares < SHARES; shares++) {
        int64_t there = device->end_ns - device->return_ns -
                        (device->run.ns + device->fetch_ns) / SHARES * (SHARES - shares);
        int64_t here = cpu->end_ns - cpu->run.ns / SHARES * shares;
        int64_t return_ns = device->return_ns / SHARES * shares,
                end_ns = (there > here ? there : here) + return_ns;
        if (end_ns < split->end_ns) {
            *split = (struct option){.return_ns = return_ns, .end_ns = end_ns};
            best_shares = shares;
        }
    }
    /* The two sides compete for the host's memory, so what a split has really taken has the last word. */
    split->run = estimate_on(question, SPLIT_SIDE);
    bool has_lost = split->run.samples >= 2 && split->run.ns + split->return_ns > best_ns;
    return best_shares && !has_lost && piece_can_cut(question->task) ? best_shares : 0;
}

/* A short launch that has to wake the workers says little about the next ones. */
static bool is_warming_up(const struct question *question) {
    const TaskManager *tm = question->tm;
    struct estimate run = question->options[CPU_SIDE].run;
    return run.samples > 0 && run.ns < MIN_SPLIT_NS && run.untimed_runs < MOST_WARM_UP_RUNS &&
           question->units > tm->machine.spes &&
           atomic_load_explicit(&tm->idle.has_spare_worker, memory_order_relaxed);
}

static void commit(const struct question *question, int side, int shares) {
    TaskManager *tm = question->tm;
    struct ce_task *task = question->task;
    const struct option *option = &question->options[side];
    const ce_geometry_ *geometry = &task->details->options.geometry;
    int64_t length = geometry->groups[piece_axis(geometry)];
    struct choice *choice = &task->details->devices.choice;
    choice->key = cost_key(question->key, (uint64_t)side);
    choice->side = side;
    task->details->options.has_choice = true;
    choice->busy_ns = side == SPLIT_SIDE ? 0 : option->busy_ns;
    choice->cpu_groups =
        side == SPLIT_SIDE ? ce_least_(length - 1, length - (int64_t)((double)length * shares / SHARES)) : 0;
    /* Timing a device's task empties its queue. */
    int interval = side < CPU_SIDE                     ? DEVICE_RUNS_PER_SAMPLE
                   : option->run.ns < DEVICE_LAUNCH_NS ? TINY_RUNS_PER_SAMPLE
                                                       : 0;
    choice->is_timed = option->run.samples + option->run.awaited < TRIAL_RUNS ||
                       option->run.trials_owed > 0 || option->run.untimed_runs >= interval;
    if (side == CPU_SIDE && is_warming_up(question))
        choice->is_timed = false;
    costs_expect(&tm->chooser->costs, choice->key, choice->is_timed);
    if (choice->busy_ns)
        atomic_fetch_add_explicit(&tm->chooser->backlog_ns[side], choice->busy_ns, memory_order_relaxed);
    if (side == CPU_SIDE)
        place_chosen_on_cpu(task);
    else
        task->job.seat = (int16_t)(first_device_seat(tm) + (side == SPLIT_SIDE ? 0 : side));
}

/* A task that is shorter than a launch, with its data at home, needs no further thought. */
static bool is_plainly_for_cpu(struct question *question) {
    if (!has_side(question, CPU_SIDE))
        return false;
    struct option *cpu = &question->options[CPU_SIDE];
    *cpu = (struct option){.run = estimate_on(question, CPU_SIDE)};
    return cpu->run.samples > 0 && cpu->run.ns < DEVICE_LAUNCH_NS && !question->is_early &&
           directory_is_all_home(question->tm->directory);
}

static void pass_over(const struct question *question, int side, int64_t ns) {
    const struct option *option = &question->options[side];
    int64_t trial_ns = TRIAL_RUNS * (option->run.ns + option->return_ns) + 2 * option->whole_fetch_ns;
    if (option->run.samples > 0)
        costs_pass_over(&question->tm->chooser->costs, cost_key(question->key, (uint64_t)side), ns,
                        RETRIAL_FACTOR * trial_ns);
}

static int decide(struct question *question, int *shares) {
    if (is_plainly_for_cpu(question))
        return CPU_SIDE;
    if (!question->sides)
        question->sides = 1; /* the device will say why it cannot */
    question->followers = choose_count_followers(question->task);
    for (int side = 0; side <= CPU_SIDE; side++)
        if (has_side(question, side))
            price(question, side);
    int best = earliest_side(question), side = side_to_try(question, best);
    for (int loser = 0; loser <= CPU_SIDE && has_side(question, CPU_SIDE); loser++)
        if (loser != side && has_side(question, loser))
            pass_over(question, loser, question->options[side].run.ns);
    *shares = side == best ? plan_split(question, best) : 0;
    return *shares ? SPLIT_SIDE : side;
}

APART void choose_seat(TaskManager *tm, struct ce_task *task) {
    struct question question;
    int shares = 0;
    ask(&question, tm, task, false);
    int side = decide(&question, &shares);
    commit(&question, side, shares);
}

bool choose_seat_early(TaskManager *tm, struct ce_task *task, int seat) {
    struct question question;
    int shares = 0;
    ask(&question, tm, task, true);
    int side = decide(&question, &shares);
    if (side != seat - first_device_seat(tm))
        return false;
    commit(&question, side, shares);
    return true;
}

APART void choose_note_end(TaskManager *tm, struct ce_task *task) {
    struct choice *choice = &task->details->devices.choice;
    if (choice->busy_ns)
        atomic_fetch_sub_explicit(&tm->chooser->backlog_ns[choice->side], choice->busy_ns,
                                  memory_order_relaxed);
    if (choice->is_timed)
        costs_record(&tm->chooser->costs, choice->key, choose_units(task),
                     choice->started_ns && !task_failure(task) ? clock_ns() - choice->started_ns : 0);
    task->details->options.has_choice = false;
}

void choose_cpu_instead(TaskManager *tm, struct ce_task *task) {
    struct choice *choice = &task->details->devices.choice;
    choice->started_ns = 0;
    choose_note_end(tm, task);
    costs_refuse(&tm->chooser->costs, choice->key, choose_units(task));
    place_chosen_on_cpu(task);
}
