#include "core/recorded/player.h"

#include "core/recorded/strand.h"
#include "os/clock.h"

/* ---- Plans ---- */

/* Takes a task for each node, unless memory runs out and it returns NULL. */
static struct plan *make_plan(struct player *player, struct stock *stock, struct ce_task *const *tasks) {
    const struct outline *outline = &player->series.outline;
    struct plan_order order = {outline,
                               tasks,
                               player->tempo.costs,
                               player->next_layout,
                               player->tempo.workers,
                               player->tempo.weighs};
    struct plan *plan = plan_create(stock, &order);
    if (plan && !strands_begin(plan, stock, player->scope, player->last_ended))
        return plan_destroy(plan, stock), NULL;
    for (uint32_t i = 0; plan && i < outline->task_count; i++)
        plan_first_step(plan, i)->task = tasks[i];
    return plan;
}

static struct plan *make_first_plan(struct player *player, struct stock *stock,
                                    const struct ce_graph *graph) {
    struct ce_task **tasks = calloc(graph->count, sizeof(struct ce_task *));
    size_t count = 0;
    while (tasks && count < graph->count &&
           (tasks[count] = plan_copy_task(stock, player->scope, graph->tasks[count].description)))
        count++;
    struct plan *plan = tasks && count == graph->count ? make_plan(player, stock, tasks) : NULL;
    while (!plan && count > 0)
        task_retire(stock, tasks[--count]);
    free(tasks);
    return plan;
}

/* It takes the tasks of the plan before, which have the parameters of the last run, and frees that. */
static struct plan *make_next_plan(struct player *player, struct stock *stock) {
    uint32_t count = player->series.outline.task_count;
    struct ce_task **tasks = calloc(count, sizeof(struct ce_task *));
    for (uint32_t i = 0; tasks && i < count; i++)
        tasks[i] = plan_first_step(player->plan, i)->task;
    struct plan *plan = tasks ? make_plan(player, stock, tasks) : NULL;
    free(tasks);
    for (uint32_t i = 0; plan && i < count; i++)
        plan_first_step(player->plan, i)->task = NULL;
    if (plan)
        plan_destroy(player->plan, stock);
    return plan;
}

/* Needs the lock, and drops it meanwhile. No run is open. Without memory the old plan serves on. */
APART static void change_plan(struct player *player, struct stock *stock) {
    lock_give(&player->lock);
    struct plan *plan = make_next_plan(player, stock);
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
    int most = player->wants_plan ? 1 : player->tempo.periods == 0 ? 2 : MAX_OPEN_RUNS;
    return player->last_opened->next && player->open_count < most;
}

/* Needs the lock, and drops it meanwhile. */
static struct job *open_next(struct player *player, struct worker *self, bool may_keep) {
    struct run *run = player->last_opened = player->last_opened->next;
    struct plan *plan = player->plan;
    player->open_count++;
    run->is_open = true;
    run->ordinal = player->next_ordinal++;
    run->is_timed = !player->has_timed_run && tempo_wants_times(&player->tempo, plan);
    player->has_timed_run |= run->is_timed;
    atomic_fetch_add_explicit(&run->users, plan->busy_count, memory_order_relaxed);
    atomic_store_explicit(&run->started_ns, rough_clock_ns(), memory_order_relaxed);
    lock_give(&player->lock);
    for (struct watcher *watcher = run->early_lookouts, *next; watcher; watcher = next) {
        struct lookout *lookout = CONTAINER_OF(watcher, struct lookout, watcher);
        next = watcher->next;
        lookout->plan = plan;
        lookout_advance(lookout, self);
    }
    struct job *job = strands_release(self, &plan->opened, run->ordinal + 1, may_keep);
    run_leave(run, self);
    lock_take(&player->lock);
    return job;
}

/* Needs the lock, and drops it. For the thread that has set `is_opening`. */
static struct job *open_runs(struct player *player, struct worker *self, bool may_keep) {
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
    struct job *job = open_runs(player, self, true);
    player_drop(player, &self->spawner.stock);
    return job;
}

static void free_runs_before(struct player *player, struct stock *stock, const struct run *end) {
    for (struct run *run; (run = player->oldest) != end; run_destroy(run, stock))
        player->oldest = run->next;
}

void player_add(struct player *player, struct worker *self, struct run *run) {
    player_hold(player);
    lock_take(&player->lock);
    run->previous = player->latest;
    player->latest = player->latest->next = run;
    bool opens = !player->is_opening && may_open(player);
    player->is_opening |= opens;
    const struct run *last_ended = player->last_ended;
    lock_give(&player->lock);
    if (opens) {
        player_hold(player);
        dispatch_from_scope(self->crew, player->scope, &player->opening->job);
    }
    free_runs_before(player, &self->spawner.stock, last_ended);
}

/* ---- Ending them ---- */

/* Needs the lock. */
static void note_time(struct player *player, const struct run *run) {
    int64_t now = rough_clock_ns(), started = atomic_load_explicit(&run->started_ns, memory_order_relaxed);
    int64_t ns = now - (started > player->last_end_ns ? started : player->last_end_ns);
    tempo_note_run(&player->tempo, ns > 0 ? ns : 0);
    player->last_end_ns = now;
    if (!run->is_timed)
        return;
    player->has_timed_run = false;
    if (!player->wants_plan)
        player->wants_plan = tempo_review(&player->tempo, player->plan, player->series.outline.task_count,
                                          &player->next_layout);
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
        run_forget_failures(player->last_ended, stock);
        player->last_ended = run;
        player->open_count--;
        dispatch_end(self, run->task); /* it has no successors */
    }
    if (player->is_opening || ended == 0) {
        lock_give(&player->lock);
    } else {
        player->is_opening = true;
        open_runs(player, self, false);
    }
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
    bool waits = run != player->last_ended;
    if (!waits) {
        run_pass_failure(run, node, task);
    } else if (run->is_open) {
        waits = lookout_watch(lookout, player->plan);
    } else {
        lookout->watcher.next = run->early_lookouts;
        run->early_lookouts = &lookout->watcher;
    }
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
    if (player->plan)
        plan_destroy(player->plan, stock);
    free_runs_before(player, stock, NULL);
    if (player->opening)
        task_retire(stock, player->opening);
    if (player->series.wreck)
        task_retire(stock, player->series.wreck);
    outline_close(&player->series.outline, stock);
    tempo_close(&player->tempo);
    free(player);
}

struct player *player_create(struct worker *self, const struct ce_graph *graph) {
    struct stock *stock = &self->spawner.stock;
    struct player *player = memory_allocate_zeroed(sizeof *player);
    if (!player)
        return NULL;
    atomic_init(&player->holders, 1);
    player->scope = &self->graph->root;
    player->series.end_run = end_run;
    player->opening_errand.finish = run_opening;
    player->oldest = player->last_ended = player->last_opened = player->latest = run_create(&player->series);
    player->opening = task_create(stock, player->scope, NULL);
    player->series.wreck = task_create(stock, player->scope, &recorded_definition);
    if (player->latest && player->opening && player->series.wreck &&
        outline_open(&player->series.outline, &self->spawner, graph) &&
        tempo_open(&player->tempo, player->series.outline.task_count, crew_width(self->crew)) &&
        (player->plan = make_first_plan(player, stock, graph))) {
        errand_assign(player->opening, &player->opening_errand);
        return player;
    }
    player_drop(player, stock);
    return NULL;
}
