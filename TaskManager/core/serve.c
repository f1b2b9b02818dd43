#include "core/serve.h"

#include "core/body.h"
#include "core/dispatch.h"
#include "core/graph.h"
#include "core/guard.h"
#include "core/launch.h"
#include "core/manners.h"
#include "core/observe.h"
#include "core/relay.h"
#include "core/run.h"
#include "os/clock.h"
#include "os/cpu.h"
#include "os/futex.h"

#include <sched.h>

static bool is_reached(const struct worker *self, const struct goal *goal) {
    if (goal->task.slot)
        return handle_has_ended(goal->task);
    return atomic_load_explicit(&self->tm->idle.is_stopping, memory_order_relaxed);
}

static bool is_nested(const struct worker *self) {
    return self->scope != &self->tm->root;
}

/* Whether the thread may take jobs from the policy now. At the top level the PPE does so only in place of
 * an SPE that stands by, so that no more bodies run at once than there are workers. */
static bool may_take_work(const struct worker *self, const struct goal *goal) {
    const TaskManager *tm = self->tm;
    if (is_nested(self))
        return !worker_pins_children(self);
    if (self->role == ROLE_SPE)
        return true;
    if (tm->machine.spes == 0)
        return true;
    return self->role == ROLE_PPE && goal->runs_unrelated && tm->machine.spes >= tm->cpus &&
           atomic_load_explicit(&tm->idle.awake_spes, memory_order_relaxed) < tm->cpus;
}

static bool stands_by(const struct worker *self) {
    return self->role == ROLE_SPE &&
           self->seat - SEAT_FIRST_SPE >=
               atomic_load_explicit(&self->tm->idle.spe_limit, memory_order_relaxed);
}

void serve_rate_steal(struct worker *self, bool was_worthwhile) {
    int64_t longer = self->steal_pause_ns ? 2 * self->steal_pause_ns : MIN_STEAL_PAUSE_NS;
    int64_t longest = ce_least_(self->tm->machine.spes * STEAL_PAUSE_PER_WORKER_NS, MAX_STEAL_PAUSE_NS);
    self->steal_pause_ns = was_worthwhile ? 0 : ce_least_(longer, longest);
}

static bool has_own_business(struct worker *self, const struct goal *goal) {
    return is_reached(self, goal) || inbox_may_have_jobs(self);
}

void serve_pause(const struct worker *self, int64_t idle_ns) {
    if (idle_ns > SPIN_POLITELY_NS || self->tm->is_crowded)
        sched_yield();
    else
        cpu_relax();
}

/* A waiter spins for a device as long as the device's own thread does. */
static bool has_spun_enough(const struct worker *self, int64_t idle_ns) {
    int64_t spin_ns = self->tm->spin_ns;
    return idle_ns >= spin_ns &&
           (idle_ns >= DEVICE_SPIN_FACTOR * spin_ns || self->role != ROLE_PPE ||
            atomic_load_explicit(&self->tm->idle.awake_devices, memory_order_relaxed) == 0);
}

/* Whether the next look should be the last before sleep. A waiting PPE that sees work which it cannot get,
 * because it is for SPEs only, gives them its CPU. */
static bool should_give_up(const struct worker *self, const struct goal *goal, const ce_look *look) {
    if (has_spun_enough(self, look->idle_ns) || stands_by(self) || goal->is_retry)
        return true;
    return self->role == ROLE_PPE && !look->is_choosy && look->idle_ns > LEND_CPU_NS && !is_nested(self) &&
           manager_has_work(self->tm);
}

static struct job *take_from_aside(struct worker *self, struct goal *goal) {
    return UNLIKELY(aside_has_jobs(&self->tm->aside)) ? aside_take(self, &goal->seen_aside) : NULL;
}

struct search {
    ce_look look;
    const struct worker *self;
};

/* A worker that runs a descendant has more of them in its queue. Devices and the relay release any task. */
static bool is_promising(const ce_look *look, int seat) {
    enum { MOST_LEVELS = 256 };
    const struct worker *self = ((const struct search *)look)->self;
    if (seat >= self->tm->seats) /* a policy has a worker's seat even where there is no SPE */
        return false;
    const struct worker *victim = self->tm->seated[seat];
    const struct scope *serving = atomic_load_explicit(&victim->serving, memory_order_acquire);
    return !serving ? seat == SEAT_GUEST || victim->device
                    : scope_is_within(serving, self->scope, MOST_LEVELS);
}

/* Spins for a job to steal. NULL once the thread has business of its own, or should sleep. */
static struct job *spin_to_steal(struct worker *self, struct goal *goal) {
    const ce_concurrent_policy *policy = &self->tm->policy;
    struct job *job = NULL;
    struct search search = {{.now_ns = clock_ns(), .is_promising = is_nested(self) ? is_promising : NULL},
                            self};
    ce_look *look = &search.look;
    for (int64_t start = look->now_ns;; look->now_ns = clock_ns()) {
        look->idle_ns = look->now_ns - start;
        look->is_choosy = look->idle_ns < goal->pause_ns;
        look->is_last = should_give_up(self, goal, look);
        look->is_choosy &= !look->is_last;
        job = policy->steal(self->queue, look);
        if (!job)
            job = take_from_aside(self, goal);
        if (UNLIKELY(self->tm->relay) && !job)
            job = relay_visit(self, true);
        if (job || look->is_last || has_own_business(self, goal) || !may_take_work(self, goal))
            break;
        if (look->idle_ns > ANNOUNCE_SEARCH_NS && self->role == ROLE_SPE && !is_nested(self))
            idle_keep_searching(self);
        serve_pause(self, look->idle_ns - goal->pause_ns);
    }
    struct job *dealt = policy->stop_stealing(self->queue);
    if (UNLIKELY(self->lane) && job && look->victim >= SEAT_PPE && look->victim < first_device_seat(self->tm))
        observe_steal(self, job, look->victim);
    if (job && dealt)
        dispatch(self, dealt);
    self->times_next_body = self->steal_pause_ns || self->steals++ % STEALS_PER_SAMPLE == 0;
    return job ? job : dealt;
}

/* Spins for a thread that takes no work, unless a worker could use its CPU. */
static void spin_to_wait(struct worker *self, const struct goal *goal) {
    TaskManager *tm = self->tm;
    if (goal->task.slot)
        tm->policy.hurry(tm->policy_state);
    bool shares_cpu = tm->machine.spes >= tm->cpus;
    if (tm->cpus == 1 || goal->is_retry ||
        (shares_cpu && atomic_load_explicit(&tm->idle.awake_spes, memory_order_relaxed) >= tm->cpus))
        return;

    for (int64_t start = clock_ns(), idle_ns = 0; !has_own_business(self, goal);
         idle_ns = clock_ns() - start) {
        if (has_spun_enough(self, idle_ns) || (shares_cpu && idle_ns > LEND_CPU_NS && manager_has_work(tm)))
            return;
        if (tm->relay)
            relay_visit(self, false);
        serve_pause(self, idle_ns);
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
        atomic_store_explicit(&self->tm->idle.ppe_is_helping, is_helping, memory_order_relaxed);
}

/* Nobody is sure to wake a guest for the PPE's jobs, nor a waiting task for a child that lies in the queue of
 * a blocked thread. So those two sleep in naps. False if patience ran out. */
static bool nap_or_sleep(struct worker *self, struct goal *goal) {
    int64_t ns = goal->patience_ns ? goal->patience_ns - goal->slept_ns : NO_DEADLINE;
    if (is_nested(self) || self->role == ROLE_GUEST)
        ns = ce_least_(ns, ce_least_(FIRST_WAITER_NAP_NS + goal->slept_ns, LONGEST_WAITER_NAP_NS));
    if (idle_sleep(self, ns == NO_DEADLINE ? NO_DEADLINE : clock_ns() + ns)) {
        goal->slept_ns = 0;
        return true;
    }
    goal->slept_ns += ns;
    goal->is_retry = true;
    return !goal->patience_ns || goal->slept_ns < goal->patience_ns;
}

/* False if patience ran out. */
static bool sleep_for(struct worker *self, struct goal *goal) {
    TaskManager *tm = self->tm;
    /* A waiting task would use up the wake-ups for jobs that it may not run. */
    bool takes_work = (self->role == ROLE_SPE || tm->machine.spes == 0) && may_take_work(self, goal) &&
                      !(is_nested(self) && aside_has_jobs(&tm->aside));
    if (goal->task.slot)
        watch(goal);
    set_helping(self, false);
    manners_confine(self);
    idle_prepare(self, goal->task.slot, takes_work);
    bool has_work = takes_work && manager_has_work(tm);
    if (has_work && self->seat == NO_SEAT)
        has_work = !atomic_load_explicit(&tm->guest_seat.held, memory_order_relaxed);
    has_work |= is_nested(self) && aside_has_jobs(&tm->aside) && goal->seen_aside != tm->aside.arrivals &&
                may_take_work(self, goal);
    has_work |= self->role == ROLE_GUEST && turn_is_vacant(tm);
    bool is_patient = true;
    if (has_own_business(self, goal) || has_work)
        idle_cancel(self);
    else
        is_patient = nap_or_sleep(self, goal);
    set_helping(self, is_nested(self));
    manager_follow_ppe(self);
    return is_patient;
}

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
    return is_nested(self) &&
           (job->kind == JOB_PART || task_scope((const struct ce_task *)job) != self->scope);
}

/* The inner loop of a busy thread. Returns a job that it has in hand but did not run, or NULL. */
HOT APART static struct job *run_while_busy(struct worker *self, const struct goal *goal, struct job *job) {
    struct job *(*next)(void *queue) = self->tm->policy.next;
    bool is_top_level = !is_nested(self);
    const struct aside *aside = &self->tm->aside;
    while (may_go_on(self, goal) && (job || (!aside_has_jobs(aside) && (job = next(self->queue)))) &&
           !is_for_others(self, job) && (is_top_level || !is_unrelated(self, job)))
        job = run_job(self, job);
    return job;
}

static void count_unrelated_frame(struct worker *self, int change) {
    self->unrelated_frames += change;
    worker_update_mode(self);
}

static void announce_serving(struct worker *self, struct scope *scope) {
    if (atomic_load_explicit(&self->serving, memory_order_relaxed) != scope)
        atomic_store_explicit(&self->serving, scope, memory_order_release);
}

/* Runs `job` and, if the thread takes work, whatever else is at hand. */
static void run_from(struct worker *self, const struct goal *goal, struct job *job) {
    struct scope *served = atomic_load_explicit(&self->serving, memory_order_relaxed);
    struct scope *scope = task_scope(launch_task_of(job));
    bool counts = job_is_pinned(job) && is_unrelated(self, job);
    announce_serving(self, scope);
    if (counts)
        count_unrelated_frame(self, 1);
    job = run_stolen_job(self, job);
    if (counts)
        count_unrelated_frame(self, -1);
    if (may_take_work(self, goal) && !inbox_may_have_jobs(self))
        job = run_while_busy(self, goal, job);
    if (is_nested(self))
        announce_serving(self, served);
    if (job)
        dispatch(self, job);
    if (UNLIKELY(self->tm->guard))
        guard_pause(self);
}

/* Where there are no SPEs, the program's other threads take turns at one seat. False if none ran. */
RARE static bool serve_as_guest(struct worker *self, struct goal *goal) {
    TaskManager *tm = self->tm;
    if (tm->machine.spes > 0 || !lock_try(&tm->guest_seat))
        return false;
    struct worker *seated = tm->seated[SEAT_GUEST];
    seated->stack_limit = 0;
    seated->actor = self;
    worker_make_current(self->acting_as = seated);
    struct job *job = take_from_aside(seated, goal);
    if (job || (job = tm->policy.next(seated->queue)) ||
        (job = tm->policy.steal(seated->queue, &(ce_look){.is_last = true})))
        run_from(seated, goal, job);
    self->acting_as = NULL;
    worker_make_current(self);
    lock_give(&tm->guest_seat);
    idle_end_search(self);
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
    if ((job = run_job(guest, job)))
        dispatch(guest, job);
    if (self->tm->guard)
        guard_pause(guest);
    turn_step_down(guest);
    guest->acting_as = guest == self ? NULL : self;
    worker_make_current(self);
    if (turn_is_vacant(self->tm)) /* this thread's own wait may be over */
        idle_wake_guests(self->tm);
    return true;
}

/* What a thread does when it has nothing at hand. False if patience ran out. */
APART static bool seek(struct worker *self, struct goal *goal, struct job **job) {
    if (UNLIKELY(self->role == ROLE_GUEST) && self->seat != SEAT_PPE &&
        ((self->seat == NO_SEAT && serve_as_guest(self, goal)) || serve_as_ppe(self)))
        return true;
    manager_follow_ppe(self);
    if (self->seat != NO_SEAT && may_take_work(self, goal))
        *job = spin_to_steal(self, goal);
    else
        spin_to_wait(self, goal);
    bool is_patient = *job || has_own_business(self, goal) || sleep_for(self, goal);
    bool steals_next = !*job && is_patient && !has_own_business(self, goal);
    if ((*job || self->is_searching) && !steals_next)
        idle_end_search(self);
    return is_patient;
}

static struct job *take_at_hand(struct worker *self, struct goal *goal) {
    struct job *job = UNLIKELY(inbox_may_have_jobs(self)) ? inbox_take(self) : NULL;
    if (UNLIKELY(job) && self->tm->guard)
        guard_note_start(self, job);
    if (job || UNLIKELY(self->seat == NO_SEAT) || !may_take_work(self, goal))
        return job;
    if (!is_nested(self))
        set_helping(self, true);
    job = take_from_aside(self, goal);
    return job ? job : self->tm->policy.next(self->queue);
}

/* More such jobs are likely to lie where that one did, so the thread leaves the other workers alone for a
 * while. */
APART static void set_aside(struct worker *self, struct goal *goal, struct job *job) {
    aside_add(self->tm, job);
    dispatch_announce(self->tm);
    if (self->tm->guard)
        guard_pause(self);
    goal->pause_ns = MAX_STEAL_PAUSE_NS;
}

static bool serve_until_reached(struct worker *self, struct goal *goal) {
    bool is_patient = true;
    goal->slept_ns = goal->pause_ns = 0;
    while (is_patient && !is_reached(self, goal)) {
        struct job *job = take_at_hand(self, goal);
        if (!job)
            is_patient = seek(self, goal, &job);
        goal->pause_ns = 0;
        if (!job)
            continue;
        if (UNLIKELY(self->is_searching))
            idle_end_search(self);
        if (UNLIKELY(is_reached(self, goal)) && goal->task.slot && !job_is_pinned(job) &&
            !is_for_others(self, job)) {
            dispatch(self, job); /* it came as the wait ended, and might be long */
        } else if (is_nested(self) && UNLIKELY(!aside_admits(self->scope, job))) {
            set_aside(self, goal, job);
        } else if (!is_for_others(self, job)) {
            goal->is_retry = false;
            goal->slept_ns = 0;
            run_from(self, goal, job);
            goal->pause_ns = self->tm->machine.spes ? self->steal_pause_ns : 0;
        } else {
            dispatch_to_spes(self, job);
            goal->runs_unrelated = false;
        }
    }
    if (UNLIKELY(self->is_searching))
        idle_end_search(self);
    if (!is_nested(self))
        set_helping(self, false);
    if (UNLIKELY(self->tm->guard))
        guard_pause(self);
    return is_patient;
}

HOT APART bool serve(struct worker *self, struct goal *goal) {
    tripwire wire;
    struct own_float_mode mode;
    bool takes_turn = self->role == ROLE_PPE && !self->has_turn;
    if (takes_turn) {
        turn_take(self->tm);
        self->has_turn = true;
    }
    body_set_tripwire(&wire);
    manners_begin_wait(self, &mode);
    bool is_patient = serve_until_reached(self, goal);
    manners_end_wait(&mode);
    body_clear_tripwire(&wire);
    if (takes_turn) {
        self->has_turn = false;
        turn_give(&self->tm->turn);
    }
    return is_patient;
}
