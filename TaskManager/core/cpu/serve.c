#include "core/cpu/serve.h"

#include "core/cpu/body.h"
#include "core/cpu/dispatch.h"
#include "core/cpu/guard.h"
#include "core/cpu/job.h"
#include "core/cpu/part.h"
#include "core/cpu/run.h"
#include "core/cpu/turn.h"
#include "os/clock.h"
#include "os/lock.h"

/* ---- Looking for work ---- */

static bool is_reached(const struct worker *self, const struct goal *goal) {
    if (goal->task.slot)
        return handle_has_ended(goal->task);
    return atomic_load_explicit(&self->crew->idle.is_stopping, memory_order_relaxed);
}

/* Whether the thread may take jobs from the policy now. At the top level the PPE does so only in place of
 * an SPE that stands by, so that no more bodies run at once than there are workers. */
static bool may_take_work(const struct worker *self, const struct goal *goal) {
    const struct crew *crew = self->crew;
    if (worker_is_nested(self))
        return !spawner_pins_children(&self->spawner) && !goal->leaves_work;
    if (self->role == ROLE_SPE)
        return true;
    if (crew->spes == 0)
        return true;
    return self->role == ROLE_PPE && goal->runs_unrelated && crew->spes >= crew->cpus &&
           atomic_load_explicit(&crew->idle.awake_spes, memory_order_relaxed) < crew->cpus;
}

static bool stands_by(const struct worker *self) {
    return self->role == ROLE_SPE &&
           self->seat - SEAT_FIRST_SPE >=
               atomic_load_explicit(&self->crew->idle.spe_limit, memory_order_relaxed);
}

static bool is_late(const struct goal *goal) {
    return UNLIKELY(goal->deadline_ns) && clock_ns() >= goal->deadline_ns;
}

static bool has_own_business(struct worker *self, const struct goal *goal) {
    return is_reached(self, goal) || worker_has_pinned_jobs(self) || is_late(goal);
}

/* A waiter spins for another executor as long as its helper does. */
static bool has_spun_enough(const struct worker *self, int64_t idle_ns) {
    int64_t spin_ns = self->crew->spin_ns;
    return idle_ns >= spin_ns &&
           (idle_ns >= HELPER_SPIN_FACTOR * spin_ns || self->role != ROLE_PPE ||
            atomic_load_explicit(&self->crew->idle.busy_helpers, memory_order_relaxed) == 0);
}

/* Whether the next look should be the last before sleep. A waiting PPE that sees work which it cannot get,
 * because it is for SPEs only, gives them its CPU. */
static bool should_give_up(const struct worker *self, const struct goal *goal, const ce_look *look) {
    if (has_spun_enough(self, look->idle_ns) || stands_by(self) || goal->is_retry || is_late(goal))
        return true;
    return self->role == ROLE_PPE && !look->is_choosy && look->idle_ns > LEND_CPU_NS &&
           !worker_is_nested(self) && crew_has_work(self->crew);
}

static struct job *take_from_aside(struct worker *self, struct goal *goal) {
    return UNLIKELY(aside_has_jobs(&self->crew->aside))
               ? aside_take(&self->crew->aside, self->spawner.scope, self->role == ROLE_SPE,
                            &goal->seen_aside)
               : NULL;
}

struct search {
    ce_look look;
    const struct worker *self;
};

/* Takes one step up from a scope of the worker's. False if the hint is missing. */
static bool find_origin(const struct worker *worker, struct origin *at) {
    int i = atomic_load_explicit(&worker->origin_count, memory_order_relaxed), depth = at->depth;
    for (i = i < MAX_ORIGINS ? i : MAX_ORIGINS; i-- > 0;)
        if ((*at = atomic_load_explicit(&worker->origins[i], memory_order_relaxed)).own_depth < depth)
            return true;
    return false;
}

/* A worker that runs a descendant has more of them in its queue. Helpers release any task. */
static bool is_promising(const ce_look *look, int seat) {
    const struct worker *self = ((const struct search *)look)->self;
    const struct crew *crew = self->crew;
    if (seat >= crew_first_helper(crew)) /* a policy has a worker's seat even where there is no SPE */
        return seat < crew->seats;
    if (atomic_load_explicit(&crew->seated[seat]->forks.host, memory_order_relaxed) ==
        level_host_of(self->spawner.scope))
        return true;
    struct origin at = {.seat = seat, .depth = MAX_ORIGIN_DEPTH};
    for (int steps = 0; at.seat != self->seat; steps++)
        if (steps == MAX_ORIGINS || at.seat == NO_SEAT || !find_origin(crew->seated[at.seat], &at))
            return false;
    return at.depth >= self->spawner.scope->depth;
}

/* Spins for a job to steal. NULL once the thread has business of its own, or should sleep. */
static struct job *spin_to_steal(struct worker *self, struct goal *goal) {
    const ce_concurrent_policy *policy = &self->crew->policy;
    struct job *job = NULL;
    struct search search = {
        {.now_ns = clock_ns(), .is_promising = worker_is_nested(self) ? is_promising : NULL}, self};
    ce_look *look = &search.look;
    for (int64_t start = look->now_ns;; look->now_ns = clock_ns()) {
        look->idle_ns = look->now_ns - start;
        look->is_choosy = look->idle_ns < goal->pause_ns;
        look->is_last = should_give_up(self, goal, look);
        look->is_choosy &= !look->is_last;
        job = policy->steal(self->queue, look);
        if (!job)
            job = take_from_aside(self, goal);
        if (UNLIKELY(self->crew->chore) && !job)
            job = self->crew->chore->visit(self->crew->chore, self, true);
        if (job || look->is_last || has_own_business(self, goal) || !may_take_work(self, goal))
            break;
        crew_ask_for_forks(self->crew, look->now_ns);
        if (look->idle_ns > ANNOUNCE_SEARCH_NS && self->role == ROLE_SPE && !worker_is_nested(self))
            idle_keep_searching(&self->sleeper);
        worker_pause(self, look->idle_ns - goal->pause_ns);
    }
    struct job *dealt = policy->stop_stealing(self->queue);
    if (UNLIKELY(self->spawner.lane) && job && look->victim >= SEAT_PPE &&
        look->victim < crew_first_helper(self->crew))
        observe_steal(self->spawner.lane, job_task(job), self->crew->seated[look->victim]->spawner.lane);
    if (job && dealt)
        dispatch(self, dealt);
    self->times_next_body = self->steal_pause_ns || self->steals++ % STEALS_PER_SAMPLE == 0;
    return job ? job : dealt;
}

/* Spins for a thread that takes no work, unless a worker could use its CPU. */
static void spin_to_wait(struct worker *self, const struct goal *goal) {
    struct crew *crew = self->crew;
    if (goal->task.slot)
        crew->policy.hurry(crew->policy_state);
    bool shares_cpu = crew->spes >= crew->cpus;
    if (crew->cpus == 1 || goal->is_retry ||
        (shares_cpu && atomic_load_explicit(&crew->idle.awake_spes, memory_order_relaxed) >= crew->cpus))
        return;

    for (int64_t start = clock_ns(), idle_ns = 0; !has_own_business(self, goal);
         idle_ns = clock_ns() - start) {
        if (has_spun_enough(self, idle_ns) || (shares_cpu && idle_ns > LEND_CPU_NS && crew_has_work(crew)))
            return;
        if (crew->chore)
            self->crew->chore->visit(self->crew->chore, self, false);
        worker_pause(self, idle_ns);
    }
}

/* Asks the worker that ends the goal's task to wake its watchers. */
static void watch(const struct goal *goal) {
    scope_lock(goal->scope);
    struct ce_task *task = goal->task.slot;
    uint32_t state = handle_is_live(goal->task) ? task_state(task) : TASK_ENDED;
    if (!(state & TASK_ENDED)) /* it fails only if the task has just ended */
        atomic_compare_exchange_strong(&task->state, &state, state | TASK_WATCHED);
    scope_unlock(goal->scope);
}

static void set_helping(struct worker *self, bool is_helping) {
    if (self->role == ROLE_PPE)
        atomic_store_explicit(&self->crew->idle.ppe_is_helping, is_helping, memory_order_relaxed);
}

/* Nobody is sure to wake a guest for the PPE's jobs, nor a waiting task for a child that lies in the queue of
 * a blocked thread. So those two sleep in naps. False if patience ran out. */
static bool nap_or_sleep(struct worker *self, struct goal *goal) {
    int64_t ns = goal->patience_ns ? goal->patience_ns - goal->slept_ns : NO_DEADLINE;
    if (worker_is_nested(self) || self->role == ROLE_GUEST)
        ns = ce_least_(ns, ce_least_(FIRST_WAITER_NAP_NS + goal->slept_ns, LONGEST_WAITER_NAP_NS));
    else if (self->role == ROLE_SPE && !self->is_confined)
        ns = UNCONFINED_SLEEP_NS;
    if (UNLIKELY(goal->deadline_ns))
        ns = ce_least_(ns, goal->deadline_ns - clock_ns());
    if (idle_sleep(&self->sleeper, ns == NO_DEADLINE ? NO_DEADLINE : clock_ns() + ns)) {
        goal->slept_ns = 0;
        return true;
    }
    goal->slept_ns += ns;
    goal->is_retry = true;
    return !goal->patience_ns || goal->slept_ns < goal->patience_ns;
}

/* False if patience ran out. */
static bool sleep_for(struct worker *self, struct goal *goal) {
    struct crew *crew = self->crew;
    /* A waiting task would use up the wake-ups for jobs that it may not run. */
    bool takes_work = (self->role == ROLE_SPE || crew->spes == 0) && may_take_work(self, goal) &&
                      !(worker_is_nested(self) && aside_has_jobs(&crew->aside));
    if (goal->task.slot)
        watch(goal);
    set_helping(self, false);
    if (goal->slept_ns >= UNCONFINED_SLEEP_NS)
        run_confined(self);
    idle_prepare(&self->sleeper, goal->task.slot, takes_work);
    if (UNLIKELY(crew->chore))
        crew->chore->hand_over(crew->chore);
    bool has_work = takes_work && crew_has_work(crew);
    if (has_work && self->seat == NO_SEAT)
        has_work = !atomic_load_explicit(&crew->guest_seat.held, memory_order_relaxed);
    has_work |= worker_is_nested(self) && aside_has_jobs(&crew->aside) &&
                goal->seen_aside != crew->aside.added_children && may_take_work(self, goal);
    has_work |= self->role == ROLE_GUEST && turn_is_vacant(crew);
    bool is_patient = true;
    if (has_own_business(self, goal) || has_work)
        idle_cancel(&self->sleeper);
    else
        is_patient = nap_or_sleep(self, goal);
    set_helping(self, worker_is_nested(self));
    worker_follow_ppe(self);
    return is_patient;
}

/* ---- The loop ---- */

/* Whether a thread that has run a job may go on to one that the job has made ready. */
static bool may_go_on(const struct worker *self, const struct goal *goal) {
    return !atomic_load_explicit(&self->inbox->arrivals, memory_order_relaxed) &&
           !(goal->task.slot && handle_has_ended(goal->task));
}

static bool is_for_others(const struct worker *self, const struct job *job) {
    return UNLIKELY(job->seat == ANY_SPE_SEAT) && self->role != ROLE_SPE;
}

/* Whether the job would sit on the stack of a waiting host task that is not its parent. */
static bool is_unrelated(const struct worker *self, const struct job *job) {
    return worker_is_nested(self) &&
           (job->kind == JOB_PART || task_scope((const struct ce_task *)job) != self->spawner.scope);
}

/* The inner loop of a busy thread. Returns a job that it has in hand but did not run, or NULL. */
HOT APART static struct job *run_while_busy(struct worker *self, const struct goal *goal, struct job *job) {
    struct job *(*next)(void *queue) = self->crew->policy.next;
    bool is_top_level = !worker_is_nested(self);
    const struct aside *aside = &self->crew->aside;
    while (may_go_on(self, goal) && (job || (!aside_has_jobs(aside) && (job = next(self->queue)))) &&
           !is_for_others(self, job) && (is_top_level || !is_unrelated(self, job)))
        job = run_job(self, job);
    return job;
}

static void count_unrelated_frame(struct worker *self, int change) {
    self->unrelated_frames += change;
    worker_update_mode(self);
}

/* Returns the count before. */
static int add_origin(struct worker *self, const struct scope *scope) {
    int count = atomic_load_explicit(&self->origin_count, memory_order_relaxed);
    if (scope == self->spawner.scope)
        return count;
    struct origin origin = {self->spawner.scope->depth, NO_SEAT, 0};
    if (scope != &self->graph->root)
        origin = (struct origin){origin.own_depth, scope->seat, scope->depth};
    if (count < MAX_ORIGINS)
        atomic_store_explicit(&self->origins[count], origin, memory_order_relaxed);
    atomic_store_explicit(&self->origin_count, count + 1, memory_order_relaxed);
    return count;
}

/* Runs `job` and, if the thread takes work, whatever else is at hand. */
static void run_from(struct worker *self, const struct goal *goal, struct job *job) {
    int origins = add_origin(self, task_scope(job_task(job)));
    bool counts = job_is_pinned(job) && is_unrelated(self, job);
    if (counts)
        count_unrelated_frame(self, 1);
    bool was_pressed = self->is_pressed;
    self->is_pressed = goal->deadline_ns != 0;
    job = run_stolen_job(self, job);
    self->is_pressed = was_pressed;
    if (counts)
        count_unrelated_frame(self, -1);
    if (may_take_work(self, goal) && !worker_has_pinned_jobs(self) && !goal->deadline_ns)
        job = run_while_busy(self, goal, job);
    if (atomic_load_explicit(&self->origin_count, memory_order_relaxed) != origins)
        atomic_store_explicit(&self->origin_count, origins, memory_order_relaxed);
    if (job)
        dispatch(self, job);
    if (UNLIKELY(self->crew->guard))
        guard_pause(self);
}

/* Where there are no SPEs, the program's other threads take turns at one seat. False if none ran. */
RARE static bool serve_as_guest(struct worker *self, struct goal *goal) {
    struct crew *crew = self->crew;
    if (crew->spes > 0 || !lock_try(&crew->guest_seat))
        return false;
    struct worker *seated = crew->seated[SEAT_GUEST];
    seated->actor = self;
    worker_make_current(self->acting_as = seated);
    forks_switch(&seated->forks);
    struct job *job = take_from_aside(seated, goal);
    if (job || (job = crew->policy.next(seated->queue)) ||
        (job = crew->policy.steal(seated->queue, &(ce_look){.is_last = true})))
        run_from(seated, goal, job);
    self->acting_as = NULL;
    worker_make_current(self);
    forks_switch(&self->forks);
    lock_give(&crew->guest_seat);
    idle_end_search(&self->sleeper);
    return job;
}

/* Runs one of the PPE's jobs, if the opener has stayed away. False if none ran. */
RARE static bool serve_as_ppe(struct worker *self) {
    struct worker *guest = self->seat == SEAT_GUEST ? self->actor : self;
    struct job *job = turn_stand_in(guest);
    if (!job)
        return false;
    guest->acting_as = NULL;
    worker_make_current(guest);
    forks_switch(&guest->forks);
    if ((job = run_job(guest, job)))
        dispatch(guest, job);
    if (self->crew->guard)
        guard_pause(guest);
    turn_step_down(guest);
    guest->acting_as = guest == self ? NULL : self;
    worker_make_current(self);
    forks_switch(&self->forks);
    if (turn_is_vacant(self->crew)) /* this thread's own wait may be over */
        idle_wake_guests(&self->crew->idle);
    return true;
}

/* What a thread does when it has nothing at hand. False if patience ran out. */
APART static bool seek(struct worker *self, struct goal *goal, struct job **job) {
    if (UNLIKELY(self->role == ROLE_GUEST) && self->seat != SEAT_PPE &&
        ((self->seat == NO_SEAT && serve_as_guest(self, goal)) || serve_as_ppe(self)))
        return true;
    worker_follow_ppe(self);
    if (self->seat != NO_SEAT && may_take_work(self, goal))
        *job = spin_to_steal(self, goal);
    else
        spin_to_wait(self, goal);
    bool is_patient = *job || has_own_business(self, goal) || sleep_for(self, goal);
    bool steals_next = !*job && is_patient && !has_own_business(self, goal);
    if ((*job || self->sleeper.is_searching) && !steals_next)
        idle_end_search(&self->sleeper);
    return is_patient;
}

static struct job *take_at_hand(struct worker *self, struct goal *goal) {
    struct job *job = UNLIKELY(worker_has_pinned_jobs(self)) ? inbox_take(self->inbox, &self->spawner) : NULL;
    if (UNLIKELY(job) && self->crew->guard)
        guard_note_start(self, job);
    if (job || UNLIKELY(self->seat == NO_SEAT) || !may_take_work(self, goal))
        return job;
    if (!worker_is_nested(self))
        set_helping(self, true);
    job = take_from_aside(self, goal);
    return job ? job : self->crew->policy.next(self->queue);
}

/* More such jobs are likely to lie where that one did, so the thread leaves the other workers alone for a
 * while. */
APART static void set_aside(struct worker *self, struct goal *goal, struct job *job) {
    dispatch_aside(self->crew, job);
    dispatch_announce(self->crew);
    if (self->crew->guard)
        guard_pause(self);
    goal->pause_ns = MAX_STEAL_PAUSE_NS;
}

static bool serve_until_reached(struct worker *self, struct goal *goal) {
    bool is_patient = true;
    goal->slept_ns = goal->pause_ns = 0;
    for (; is_patient && !is_reached(self, goal); is_patient &= !is_late(goal)) {
        struct job *job = take_at_hand(self, goal);
        if (!job)
            is_patient = seek(self, goal, &job);
        goal->pause_ns = 0;
        if (!job)
            continue;
        if (UNLIKELY(self->sleeper.is_searching))
            idle_end_search(&self->sleeper);
        if (UNLIKELY(is_reached(self, goal)) && goal->task.slot && !job_is_pinned(job) &&
            !is_for_others(self, job)) {
            dispatch(self, job); /* it came as the wait ended, and might be long */
        } else if (worker_is_nested(self) && UNLIKELY(!aside_admits(self->spawner.scope, job))) {
            set_aside(self, goal, job);
        } else if (!is_for_others(self, job)) {
            goal->is_retry = false;
            goal->slept_ns = 0;
            run_from(self, goal, job);
            goal->pause_ns = self->crew->spes ? self->steal_pause_ns : 0;
        } else {
            scope_lock(&self->graph->root); /* which holds the SPEs' feed */
            dispatch_from_scope(self->crew, &self->graph->root, job);
            scope_unlock(&self->graph->root);
            goal->runs_unrelated = false;
        }
    }
    if (UNLIKELY(self->sleeper.is_searching))
        idle_end_search(&self->sleeper);
    if (!worker_is_nested(self))
        set_helping(self, false);
    if (UNLIKELY(self->crew->guard))
        guard_pause(self);
    return is_patient;
}

HOT APART bool serve(struct worker *self, struct goal *goal) {
    tripwire wire;
    femode_t own_mode;
    bool has_own_mode = !float_mode_holds(&self->float_mode);
    bool takes_turn = self->role == ROLE_PPE && !self->has_turn;
    if (takes_turn) {
        turn_take(self->crew);
        self->has_turn = true;
    }
    body_set_tripwire(&wire);
    if (UNLIKELY(has_own_mode)) { /* the bodies that it runs meanwhile must not see that */
        fegetmode(&own_mode);
        fesetmode(&self->float_mode.saved);
    }
    struct forks *outer_forks = forks_switch(&self->forks);
    const struct scope *outer_wait = self->waiting_in;
    self->waiting_in = self->spawner.scope;
    bool is_patient = serve_until_reached(self, goal);
    self->waiting_in = outer_wait;
    if (UNLIKELY(self->crew->is_cancelling)) /* another task may have lowered it */
        forks_raise_alarm(&self->forks);
    forks_switch(outer_forks);
    if (UNLIKELY(has_own_mode))
        fesetmode(&own_mode);
    body_clear_tripwire(&wire);
    if (takes_turn) {
        self->has_turn = false;
        turn_give(&self->crew->turn);
    }
    return is_patient;
}

void serve_as_spe(struct worker *self) {
    run_confined(self);
    self->crew->placed_spes++;
    serve(self, &(struct goal){.runs_unrelated = true});
}
