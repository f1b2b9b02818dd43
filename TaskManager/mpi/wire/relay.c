#include "mpi/wire/relay.h"

#include "core/api/manager.h"
#include "os/clock.h"
#include "os/lock.h"

#include <sched.h>
#include <stdlib.h>

static void hand_out(struct relay *relay) {
    if (relay->started_count > 0)
        dispatch_many(relay->helper, relay->started, relay->started_count);
    relay->started_count = 0;
}

static void start_now(struct relay *relay, struct ce_task *task, bool may_pass) {
    struct job *job = &task->job;
    relay_adopt(relay, task);
    if (may_pass && relay->caller && dispatch_may_bypass(relay->caller, job)) {
        relay->kept = job;
        relay->caller = NULL;
    } else if (job_is_pinned(job)) {
        dispatch(relay->helper, job);
    } else {
        relay->started[relay->started_count++] = job;
        if (relay->started_count == MAX_STEAL_BATCH)
            hand_out(relay);
    }
}

/* A task that ends takes itself off `running` before it arrives, so a turn follows that sees the room. */
static void start_held(struct relay *relay) {
    while (relay->held.count > 0 &&
           atomic_load_explicit(&relay->running, memory_order_relaxed) < relay->helper->crew->spes)
        start_now(relay, heap_remove(&relay->held, 0).value, true);
}

void relay_serve_requests(struct relay *relay) {
    for (struct job *job = arrivals_take(&relay->requests), *next; job; job = next) {
        next = job->next;
        ((struct request *)job)->serve((struct request *)job);
        relay->has_news = true;
    }
}

static bool has_arrivals(const struct relay *relay) {
    return atomic_load_explicit(&relay->arrivals, memory_order_relaxed) ||
           atomic_load_explicit(&relay->requests, memory_order_relaxed);
}

/* If the wake-up comes just before the nap, that only lasts its full time. */
static void expect_message(struct relay *relay) {
    if (relay->naps_long)
        futex_wake(&relay->is_stopping);
    relay->naps_long = false;
    relay->has_expected_message = true;
}

struct turn_taken {
    struct job *kept;
    bool has_news;
};

/* Needs the lock, and drops it. */
static struct turn_taken take_turn(struct relay *relay, struct worker *caller, bool listens) {
    struct turn_taken turn = {0};
    do {
        relay->caller = turn.kept ? NULL : caller;
        relay->kept = turn.kept;
        relay_serve_requests(relay);
        turn.has_news |= relay->step(relay, listens);
        start_held(relay);
        hand_out(relay);
        relay->has_news |= turn.has_news;
        bool is_dormant = relay->program_cpus && !relay->is_busy && !relay->is_moving;
        if (is_dormant != atomic_load_explicit(&relay->is_dormant, memory_order_relaxed))
            atomic_store_explicit(&relay->is_dormant, is_dormant, memory_order_relaxed);
        if (!relay->due_ns)
            expect_message(relay);
        turn.kept = relay->kept;
        lock_give(&relay->lock);
        /* Pairs with the fence in push: this sees the job, or its pusher gets the lock. */
        idle_fence();
    } while (has_arrivals(relay) && lock_try(&relay->lock));
    return turn;
}

static void push(struct relay *relay, struct job *job) {
    arrivals_add(&relay->arrivals, job);
    idle_fence();
}

static bool try_lock(struct relay *relay) {
    return !atomic_load_explicit(&relay->lock.held, memory_order_relaxed) && lock_try(&relay->lock);
}

APART void relay_submit(struct relay *relay, struct job *job) {
    push(relay, job);
    if (try_lock(relay))
        take_turn(relay, NULL, false);
}

void relay_request(struct relay *relay, struct request *request) {
    arrivals_add(&relay->requests, &request->link);
    idle_fence();
    if (try_lock(relay))
        take_turn(relay, NULL, false);
}

static struct job *try_turn(struct relay *relay, struct worker *self, bool takes_work) {
    if (!try_lock(relay))
        return NULL;
    relay->was_visited = true;
    return take_turn(relay, takes_work ? self : NULL, true).kept;
}

/* Where MPI copies a long message itself, each turn moves a few fragments, and then needs one at the other
 * end. MPI does not tell of that, but such a turn takes longer than an idle one. */
void relay_push_bytes(struct relay *relay) {
    if (!relay->is_moving)
        return;
    int64_t began_ns = clock_ns();
    for (int64_t moved_ns = began_ns, now = began_ns;
         relay->is_moving && now - moved_ns < PUSHING_PATIENCE_NS && try_lock(relay);) {
        int64_t start_ns = now, quickest_ns = relay->quickest_turn_ns;
        take_turn(relay, NULL, true);
        now = clock_ns();
        if (!quickest_ns || now - start_ns < quickest_ns)
            relay->quickest_turn_ns = now - start_ns;
        else if (now - start_ns > 2 * quickest_ns + MIN_COPYING_TURN_NS)
            moved_ns = now;
        if (now - began_ns > MAX_PUSHING_NS) { /* idle turns may have become slower */
            relay->quickest_turn_ns = 0;
            return;
        }
    }
}

static struct job *visit(struct chore *chore, struct worker *self, bool takes_work) {
    struct relay *relay = CONTAINER_OF(chore, struct relay, chore);
    return atomic_load_explicit(&relay->is_dormant, memory_order_relaxed) ? NULL
                                                                          : try_turn(relay, self, takes_work);
}

static void hand_over(struct chore *chore) {
    struct relay *relay = CONTAINER_OF(chore, struct relay, chore);
    if (atomic_load_explicit(&relay->task_ns, memory_order_relaxed) > MAX_BUSY_RELAY_NAP_NS)
        futex_wake(&relay->is_stopping);
}

static struct job *finish(struct heir *heir, struct worker *self, struct ce_task *task) {
    struct relay *relay = CONTAINER_OF(heir, struct relay, heir);
    struct errand *errand = errand_of(relay, task);
    errand->spent_ns = clock_ns() - task->details->orders.started_ns;
    atomic_store_explicit(&relay->task_ns, errand->spent_ns, memory_order_relaxed);
    self->steal_pause_ns = 0; /* a relay runs no task itself, so there is nobody to leave them to */
    /* The news of short tasks goes in batches, as long as there are more to run. */
    bool may_wait = errand->spent_ns < SHORT_TASK_NS && self->tasks_run % SHORT_TASKS_A_TURN != 0 &&
                    self->role != ROLE_HELPER;
    atomic_fetch_sub_explicit(&relay->running, 1, memory_order_relaxed);
    push(relay, &task->job);
    return may_wait && crew_has_work(self->crew) ? NULL : try_turn(relay, self, true);
}

void relay_attach(struct relay *relay, TaskManager *tm, struct worker *helper) {
    relay->helper = helper;
    relay->chore = (struct chore){visit, hand_over};
    relay->heir.finish = finish;
    relay->annex = records_add_annex(&tm->records, sizeof(struct errand));
    relay->program_cpus = !tm->machine.is_subordinate;
    tm->crew.chore = &relay->chore;
    if (!tm->crew.is_crowded && !settings_variable("CERIA_SPIN_US"))
        tm->crew.spin_ns = RANK_SPIN_NS;
}

void relay_close(struct relay *relay) {
    free(relay->held.items);
}

void relay_lock(struct relay *relay) {
    lock_take(&relay->lock);
}

void relay_unlock(struct relay *relay) {
    take_turn(relay, NULL, false);
}

bool relay_suits_gpu(const struct relay *relay, struct ce_task *task, struct piece piece) {
    const struct placer *placer = relay->helper->crew->placer;
    const struct task_options *options = &task->details->options;
    const struct executor *gpu = placer->devices[0];
    return gpu && gpu->fit(gpu, task->definition, CE_GPU_ANY) == FIT && options->place != CE_SPE_ANY &&
           (!options->is_repeatable || options->place == CE_GPU_ANY) &&
           executor_has_room_for_groups(gpu, options) && (piece.end == 0 || task_splits_on_devices(task));
}

void relay_adopt(struct relay *relay, struct ce_task *task) {
    task->details->orders.heir = &relay->heir;
    task->details->orders.notes_start = true;
    task->details->orders.started_ns = clock_ns();
    atomic_fetch_add_explicit(&relay->running, 1, memory_order_relaxed);
}

/* The workers' own queues know no priorities, as a GPU's does. If memory runs out, the task only loses its
 * place. */
void relay_start(struct relay *relay, struct ce_task *task, bool may_pass) {
    bool is_long = atomic_load_explicit(&relay->task_ns, memory_order_relaxed) > MEMBER_BACKLOG_NS;
    if (!is_long || relay->helper->crew->placer->away ||
        !heap_add(&relay->held,
                  (struct heap_item){-(int64_t)task->details->options.priority, relay->held_count++, task}))
        start_now(relay, task, may_pass);
}

int64_t relay_nap_ns(int64_t idle_ns, bool is_busy) {
    return ce_least_(MIN_RELAY_NAP_NS + idle_ns / RELAY_NAP_DIVISOR,
                     is_busy ? MAX_BUSY_RELAY_NAP_NS : MAX_RELAY_NAP_NS);
}

static bool has_free_cpu(const struct relay *relay) {
    const struct crew *crew = relay->helper->crew;
    return crew->spes + relay->program_cpus < crew->cpus ||
           atomic_load_explicit(&crew->idle.awake_spes, memory_order_relaxed) <
               atomic_load_explicit(&crew->idle.spe_limit, memory_order_relaxed);
}

/* For the thread that fills in for the workers: 0 if it has a CPU to itself. Otherwise each nap ends by
 * interrupting a worker, which will look for itself when its task ends. */
static int64_t shortest_nap_ns(const struct relay *relay) {
    if (relay->naps_long && relay->due_ns - clock_ns() > MAX_BUSY_RELAY_NAP_NS)
        return ce_least_(relay->due_ns - clock_ns(), MAX_RELAY_NAP_NS);
    if (has_free_cpu(relay))
        return relay->was_visited ? MAX_BUSY_RELAY_NAP_NS : 0;
    int64_t task_ns = relay->is_moving ? 0 : atomic_load_explicit(&relay->task_ns, memory_order_relaxed);
    return ce_least_(MAX_BUSY_RELAY_NAP_NS + task_ns / RELAY_NAPS_A_TASK, MAX_RELAY_NAP_NS);
}

static void rest(struct relay *relay, int64_t idle_ns, int64_t shortest_ns, bool is_busy) {
    int64_t nap_ns = relay_nap_ns(idle_ns, is_busy);
    if (shortest_ns == 0 && idle_ns < relay->helper->crew->spin_ns)
        sched_yield();
    else
        futex_wait(&relay->is_stopping, false, clock_ns() + (nap_ns > shortest_ns ? nap_ns : shortest_ns));
}

void relay_serve(struct relay *relay, bool (*is_done)(void *context), void *context) {
    for (int64_t news_ns = clock_ns(); !atomic_load(&relay->is_stopping);) {
        relay_lock(relay);
        if (is_done && is_done(context)) {
            relay_unlock(relay);
            return;
        }
        bool had_news = relay->has_news, is_busy = relay->is_busy || is_done;
        if (!is_done) {
            relay->naps_long = !relay->has_expected_message && relay->due_ns;
            relay->has_expected_message = false;
        }
        int64_t shortest_ns = is_done ? 0 : shortest_nap_ns(relay);
        relay->was_visited = is_done;
        relay->has_news = false;
        had_news |= take_turn(relay, NULL, true).has_news;
        if (!is_done)
            relay_push_bytes(relay);
        news_ns = had_news ? clock_ns() : news_ns;
        rest(relay, clock_ns() - news_ns, shortest_ns, is_busy);
    }
}

void relay_stop(struct relay *relay) {
    atomic_store(&relay->is_stopping, true);
    futex_wake(&relay->is_stopping);
}
