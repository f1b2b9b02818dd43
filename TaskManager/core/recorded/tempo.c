#include "core/recorded/tempo.h"

#include <math.h>

/* A layout is judged by its best of this many periods, since the first finds the caches cold. */
enum { TRIAL_PERIODS = 2 };

bool tempo_open(struct tempo *tempo, uint32_t tasks, int workers) {
    tempo->workers = workers;
    tempo->costs = calloc(2 * (size_t)tasks, sizeof *tempo->costs);
    tempo->samples = tempo->costs ? tempo->costs + tasks : NULL;
    return tempo->costs;
}

void tempo_close(struct tempo *tempo) {
    free(tempo->costs);
}

void tempo_note_run(struct tempo *tempo, int64_t ns) {
    tempo->period_ns += ns;
    tempo->period_runs++;
}

bool tempo_wants_times(const struct tempo *tempo, const struct plan *plan) {
    int64_t steady_ns = PERIOD_NS + (int64_t)plan->step_count * PERIOD_NS_A_STEP;
    return tempo->busy_ns == 0 ||
           tempo->period_ns >= (tempo->periods < TRIAL_PERIODS ? steady_ns / 8 : steady_ns);
}

struct load {
    int64_t ns, steps;   /* the most that it could be cut into */
    int64_t shortest_ns; /* of those */
    int64_t sampled_ns;  /* in the latest timed run alone */
};

static struct load gather_costs(struct tempo *tempo, const struct plan *plan, uint32_t tasks) {
    struct load load = {.shortest_ns = INT64_MAX};
    for (uint32_t i = 0; i < tasks; i++) {
        const struct placed_node *node = &plan->nodes[i];
        int64_t ns = 1;
        for (uint32_t part = 0; part < node->part_count; part++)
            ns += plan_step(plan, node->parts[part])->ns;
        load.ns += tempo->costs[i] = tempo->samples[i] ? ce_least_(tempo->samples[i], ns) : ns;
        load.steps += node->most_parts;
        load.shortest_ns = ce_least_(load.shortest_ns, tempo->costs[i] / node->most_parts);
        load.sampled_ns += tempo->samples[i] = ns;
    }
    return load;
}

/* Among thousands of tasks a few are always held up, so the long ones must add up to something. */
static bool is_uneven(const struct tempo *tempo, const struct plan *plan, uint32_t tasks, struct load load) {
    int64_t long_ns = 0;
    for (uint32_t i = 0; i < tasks; i++)
        if (!costs_are_alike(tempo->costs[i] / plan->nodes[i].most_parts, load.ns, load.steps))
            long_ns += tempo->costs[i];
    return long_ns > load.ns / tempo->workers / LAYOUT_GAIN_DIVISOR;
}

/* A step's time takes in its cache misses, which differ from plan to plan. */
static bool differ(struct load load, int64_t a_ns, int64_t b_ns) {
    int64_t change = llabs(a_ns - b_ns);
    return change > ce_least_(a_ns, b_ns) / 2 && change > load.steps * STEP_MISSES_NS;
}

/* The time of a run in that layout; or, if that is not known, the best that may be hoped for. */
static int64_t expected_ns(const struct tempo *tempo, enum plan_layout layout, struct load load) {
    const struct trial *trial = &tempo->trials[layout];
    if (trial->run_ns && tempo->busy_ns < trial->stands_until)
        return trial->run_ns;
    if (layout == ALL_IN_ONE) {
        /* It saves the misses. The shortest step had few, so no step will be twice as quick as that. */
        int64_t least_ns = load.steps * load.shortest_ns / 2;
        return load.ns - ce_least_(load.steps * STEP_MISSES_NS, load.ns - least_ns);
    }
    if (tempo->workers == 1)
        return INT64_MAX;
    int64_t lone_ns = layout == EACH_ALONE ? LONE_STEP_NS * ilogb(tempo->workers) : 0;
    return (load.ns + load.steps * lone_ns) / tempo->workers;
}

static enum plan_layout choose(const struct tempo *tempo, enum plan_layout now, struct load load) {
    if (load.ns > load.steps * LONG_STEP_NS)
        return EACH_ALONE;
    enum plan_layout usual = tempo->workers > 1 ? SIDE_BY_SIDE : ALL_IN_ONE, best = now;
    if (now == EACH_ALONE && !tempo->trials[usual].run_ns)
        return usual;
    int64_t own_ns = tempo->trials[now].run_ns, best_ns = own_ns;
    /* A period in which the tasks' times have changed had runs of both kinds. */
    bool is_tried = tempo->periods >= TRIAL_PERIODS && !differ(load, load.sampled_ns, tempo->sampled_ns);
    for (enum plan_layout layout = 0; layout < PLAN_LAYOUTS; layout++) {
        int64_t ns = expected_ns(tempo, layout, load);
        bool is_known = ns == tempo->trials[layout].run_ns;
        /* A hope must promise more than a measurement, or a trial that lost narrowly would stay. */
        int64_t margin_ns = own_ns / LAYOUT_GAIN_DIVISOR / (is_known ? 4 : 1);
        /* A trial is cut short only for a layout that is sure to be far better. */
        int64_t sure_ns = is_known ? ns : layout == ALL_IN_ONE ? load.ns : own_ns;
        bool may_leave = is_tried || sure_ns < own_ns / 3;
        if (layout != now && may_leave && ns < best_ns && ns < own_ns - margin_ns) {
            best = layout;
            best_ns = ns;
        }
    }
    return best;
}

bool tempo_review(struct tempo *tempo, const struct plan *plan, uint32_t tasks, enum plan_layout *layout) {
    struct load load = gather_costs(tempo, plan, tasks);
    struct trial *own = &tempo->trials[plan->layout];
    int64_t run_ns = 1 + tempo->period_ns / tempo->period_runs;
    bool is_first = tempo->busy_ns == 0; /* its runs were too cold to judge a layout by */
    if (tempo->periods++ < TRIAL_PERIODS) {
        tempo->first_ns = load.ns;
        tempo->plan_ns += tempo->period_ns;
    } else if (differ(load, load.ns, tempo->first_ns)) {
        memset(tempo->trials, 0, sizeof tempo->trials);
        tempo->first_ns = load.ns;
        tempo->previous_run_ns = 0;
    }
    own->run_ns = tempo->previous_run_ns ? ce_least_(run_ns, tempo->previous_run_ns) : run_ns;
    tempo->best_run_ns = tempo->previous_run_ns ? ce_least_(run_ns, tempo->best_run_ns) : run_ns;
    tempo->previous_run_ns = run_ns;
    tempo->busy_ns += 1 + tempo->period_ns;
    own->stands_until =
        is_first ? 0 : tempo->busy_ns + RETRIAL_FACTOR * (tempo->plan_ns + load.steps * LONE_STEP_NS);
    tempo->period_ns = tempo->period_runs = 0;
    *layout = choose(tempo, plan->layout, load);
    tempo->sampled_ns = load.sampled_ns;
    bool weighs = !is_first && is_uneven(tempo, plan, tasks, load);
    /* A plan reads the times only to weigh tasks, and to cut index spaces. */
    bool reads_times = (tempo->weighs && plan->has_crowded_level) || load.steps > tasks;
    bool is_stale = (reads_times && differ(load, load.ns, tempo->planned_ns)) ||
                    (weighs && !tempo->weighs && plan->has_crowded_level);
    if (*layout == plan->layout && (*layout != SIDE_BY_SIDE || !is_stale))
        return false;
    own->run_ns = tempo->best_run_ns; /* so that a spell of noise does not banish it */
    tempo->weighs = weighs;
    tempo->planned_ns = load.ns;
    return true;
}

void tempo_note_plan(struct tempo *tempo) {
    tempo->period_ns = tempo->period_runs = tempo->periods = tempo->plan_ns = tempo->previous_run_ns = 0;
}
