#include "core/recorded/player.h"

#include "core/recorded/delegate.h"
#include "core/recorded/strand.h"
#include "core/recorded/wake.h"
#include "os/clock.h"

/* ---- Plans ---- */

/* No run is open. NULL if memory runs out. A disbanded plan's tasks may have missed new parameters. */
static struct plan *make_plan(struct player *player, struct stock *stock) {
    struct plan_order order = {&player->series.outline, player->descriptions,
                               player->tempo.costs,     player->next_layout,
                               player->tempo.workers,   .weighs = player->tempo.weighs};
    order.lender = player->plan && !player->plan->is_disbanded ? player->plan : NULL;
    struct plan *plan = plan_create(stock, player->scope, &order);
    if (plan && !strands_begin(plan, stock, player->scope, player->last_ended))
        return plan_destroy(plan, stock), NULL;
    for (uint32_t i = 0; plan && i < plan->strand_count; i++)
        if (plan->strands[i].task)
            strand_enlist(&plan->strands[i]);
    return plan;
}

/* Needs the lock, and drops it meanwhile. Without memory the old plan serves on, if it can. */
APART static void change_plan(struct player *player, struct stock *stock) {
    lock_give(&player->lock);
    struct plan *plan = make_plan(player, stock);
    if (plan) {
        player->series.troubles -= player->plan->is_disbanded;
        plan_inherit(plan, player->plan);
        plan_destroy(player->plan, stock);
    } else if (player->plan->is_disbanded) {
        series_wreck(&player->series);
    }
    lock_take(&player->lock);
    if (plan) {
        player->plan = plan;
        player->next_ordinal = 0;
    }
    player->wants_plan = false;
    tempo_note_plan(&player->tempo);
}

/* ---- Opening runs ---- */

/* Needs the lock. Few are open while the plan is in doubt, since a new one must wait for them. */
static bool may_open(const struct player *player) {
    if (player->series.executor)
        return player->last_opened->next && player->last_opened->next->closed_gates == 0;
    int most = player->wants_plan ? 1 : player->tempo.periods == 0 ? 2 : MAX_OPEN_RUNS;
    return player->last_opened->next && player->open_count < most;
}

/* Needs the lock, and drops it meanwhile. */
static struct job *open_next(struct player *player, struct worker *self, bool may_keep) {
    struct run *run = player->last_opened = player->last_opened->next;
    struct plan *plan = player->plan;
    struct job *job = NULL;
    player->open_count++;
    if (!plan) {
        lock_give(&player->lock);
        player->series.executor->delegate->take(player->series.executor_state, run);
        lock_take(&player->lock);
        return NULL;
    }
    if (UNLIKELY(plan->is_disbanded)) { /* and wrecked, so each task is skipped */
        lock_give(&player->lock);
        wake_at(self, &run->progress, player->series.outline.task_count, false);
    } else {
        run->ordinal = player->next_ordinal++;
        run->is_timed = !player->has_timed_run && tempo_wants_times(&player->tempo, plan);
        player->has_timed_run |= run->is_timed;
        atomic_fetch_add_explicit(&run->users, plan->busy_count, memory_order_relaxed);
        atomic_store_explicit(&run->started_ns, rough_clock_ns(), memory_order_relaxed);
        atomic_store_explicit(&run->plan, plan, memory_order_release);
        lock_give(&player->lock);
        wake_all(self, &run->progress);
        job = wake_at(self, &plan->opened, run->ordinal + 1, may_keep);
    }
    run_leave(run, self);
    lock_take(&player->lock);
    return job;
}

struct job *player_open_runs(struct player *player, struct worker *self, bool may_keep) {
    struct job *job = NULL;
    while (may_open(player)) {
        if (player->wants_plan)
            change_plan(player, &self->spawner.stock);
        struct job *kept = open_next(player, self, may_keep && !job);
        job = kept ? kept : job;
    }
    player->is_opening = false;
    lock_give(&player->lock);
    return job;
}

static struct job *run_opening(struct heir *errand, struct worker *self, struct ce_task *task) {
    struct player *player = CONTAINER_OF(errand, struct player, opening_errand);
    lock_take(&player->lock);
    struct job *job = player_open_runs(player, self, true);
    player_drop(player, &self->spawner.stock);
    return job;
}

static void free_runs_before(struct player *player, struct stock *stock, const struct run *end) {
    for (struct run *run; (run = player->oldest) != end; run_destroy(run, stock)) {
        player->oldest = run->next;
        if (UNLIKELY(run->loose_plan))
            plan_destroy(run->loose_plan, stock);
    }
}

/* Needs the lock, and drops it. It leaves the runs that may open to any thread that is at it. */
static void open_now(struct player *player, struct worker *self) {
    if (player->is_opening) {
        lock_give(&player->lock);
    } else {
        player->is_opening = true;
        player_open_runs(player, self, false);
    }
}

/* Needs the lock, and drops it. A new plan takes long, so that is not for the spawner. */
static void open_soon(struct player *player) {
    bool opens = !player->is_opening && may_open(player), is_ward = player->vigil.is_ward;
    player->is_opening |= opens;
    player->vigil.is_ward = true;
    lock_give(&player->lock);
    if (!is_ward)
        idle_admit_ward(&player->crew->idle, &player->vigil.ward);
    if (opens) {
        player_hold(player);
        errand_assign(player->opening, &player->opening_errand);
        dispatch_from_scope(player->crew, player->scope, &player->opening->job);
    }
}

void player_add(struct player *player, struct worker *self, struct run *run) {
    player_hold(player);
    lock_take(&player->lock);
    run->previous = player->latest;
    player->latest = player->latest->next = run;
    const struct run *last_ended = player->last_ended;
    if (player->series.executor)
        open_now(player, self);
    else
        open_soon(player);
    free_runs_before(player, &self->spawner.stock, last_ended);
}

void player_count_gate(struct run *run, struct worker *self, int change) {
    struct player *player = CONTAINER_OF(run->series, struct player, series);
    player_hold(player);
    lock_take(&player->lock);
    run->closed_gates += (uint32_t)change;
    open_now(player, self);
    player_drop(player, &self->spawner.stock);
}

/* ---- Ending them ---- */

/* Needs the lock. */
static void note_time(struct player *player, const struct run *run) {
    player->has_timed_run &= !run->is_timed;
    if (UNLIKELY(run->loose_plan || !run->plan))
        return;
    int64_t now = rough_clock_ns(), started = atomic_load_explicit(&run->started_ns, memory_order_relaxed);
    int64_t ns = now - (started > player->last_end_ns ? started : player->last_end_ns);
    tempo_note_run(&player->tempo, ns > 0 ? ns : 0);
    player->last_end_ns = now;
    if (run->is_timed && !player->wants_plan)
        player->wants_plan = tempo_review(&player->tempo, player->plan, player->series.outline.task_count,
                                          &player->next_layout);
}

/* Needs the lock. The descriptions that it replaces go with the run. */
static void adopt_changes(struct player *player, struct run *run) {
    for (struct change *change = run->changes; change && change < run->changes + run->change_count;
         change++) {
        struct ce_task *old = player->descriptions[change->node];
        player->descriptions[change->node] = change->description;
        change->description = old;
    }
}

/* Runs end in order, so that a run's task stands for those before it. Until this returns, the caller holds
 * the player, since the last task's end may let the program free the graph. */
static void end_run(struct run *run, struct worker *self) {
    struct player *player = CONTAINER_OF(run->series, struct player, series);
    struct stock *stock = &self->spawner.stock;
    size_t ended = 0;
    if (run_has_troubles(run))
        run_gather_failures(run, self);
    lock_take(&player->lock);
    run->has_no_users = true;
    for (; (run = player->last_ended->next) && run->has_no_users; ended++) {
        note_time(player, run);
        adopt_changes(player, run);
        run_forget_failures(player->last_ended, stock);
        player->last_ended = run;
        player->open_count--;
        dispatch_end(self, run->task); /* it has no successors */
    }
    player->vigil.has_news |= ended > 0;
    if (ended > 0)
        open_now(player, self);
    else
        lock_give(&player->lock);
    while (ended-- > 0)
        player_drop(player, stock);
}

/* ---- Lookouts ---- */

bool player_add_lookout(struct player *player, uint32_t node, struct ce_task *task) {
    struct lookout *lookout = malloc(sizeof *lookout);
    if (!lookout)
        return false;
    lock_take(&player->lock);
    struct run *run = player->latest;
    *lookout = (struct lookout){.watcher.is_lookout = true, .task = task, .run = run, .node = node};
    bool waits = run != player->last_ended && lookout_watch(lookout);
    if (run == player->last_ended)
        run_pass_failure(run, node, task);
    lock_give(&player->lock);
    task->job.edges += waits;
    if (!waits)
        free(lookout);
    return true;
}

bool player_is_spent(struct player *player) {
    lock_take(&player->lock);
    bool is_spent = player->latest == player->last_ended && !run_has_troubles(player->latest);
    lock_give(&player->lock);
    return is_spent;
}

/* ---- Lifetime ---- */

void player_drop(struct player *player, struct stock *stock) {
    /* Pairs with the other holders' decrements, so that the last sees all that they did. */
    if (!player || atomic_fetch_sub_explicit(&player->holders, 1, memory_order_acq_rel) > 1)
        return;
    if (player->series.executor_state)
        player->series.executor->delegate->disown(player->series.executor_state, stock);
    free(player->exits);
    idle_discharge_ward(&player->crew->idle, &player->vigil.ward);
    if (player->plan)
        plan_destroy(player->plan, stock);
    for (struct ce_task **description = player->descriptions; description && *description; description++)
        task_retire(stock, *description);
    free(player->descriptions);
    free_runs_before(player, stock, NULL);
    if (player->opening)
        task_retire(stock, player->opening);
    if (player->series.wreck)
        task_retire(stock, player->series.wreck);
    outline_close(&player->series.outline, stock);
    tempo_close(&player->tempo);
    free(player);
}

static bool copy_descriptions(struct player *player, struct stock *stock, const struct ce_graph *graph) {
    bool fits = (player->descriptions = calloc(graph->count + 1, sizeof(struct ce_task *)));
    for (size_t i = 0; i < graph->count && fits; i++)
        fits = (player->descriptions[i] = task_copy(stock, NULL, graph->tasks[i].description));
    return fits;
}

static bool prepare(struct player *player, struct stock *stock) {
    struct series *series = &player->series;
    if (!series->executor)
        return tempo_open(&player->tempo, series->outline.task_count, crew_width(player->crew)) &&
               (player->plan = make_plan(player, stock));
    if (!(player->exits = calloc(series->outline.exits.count + 1, sizeof *player->exits)))
        return false;
    series->executor_state =
        series->executor->delegate->adopt(series->executor, stock, series, player->descriptions);
    return true;
}

struct player *player_create(struct worker *self, const struct ce_graph *graph, struct executor *executor) {
    struct stock *stock = &self->spawner.stock;
    struct player *player = memory_allocate_zeroed(sizeof *player);
    if (!player)
        return NULL;
    atomic_init(&player->holders, 1);
    player->crew = self->crew;
    player->scope = &self->graph->root;
    player->series.executor = executor;
    player->series.end_run = end_run;
    player->opening_errand.finish = run_opening;
    player->oldest = player->last_ended = player->last_opened = player->latest = run_create(&player->series);
    player->opening = task_create(stock, player->scope, NULL);
    player->series.wreck = task_create(stock, player->scope, &recorded_definition);
    if (player->latest && player->opening && player->series.wreck &&
        outline_open(&player->series.outline, &self->spawner, graph) &&
        copy_descriptions(player, stock, graph) && prepare(player, stock)) {
        player->latest->has_no_users = true;
        return player;
    }
    player_drop(player, stock);
    return NULL;
}
