#include "core/idle.h"

#include "core/manager.h"
#include "core/relay.h"
#include "os/clock.h"
#include "os/futex.h"

/* A worker's `sleep`. */
enum { AWAKE, ASLEEP, WATCHING };

static int load(const atomic_int *value) {
    return atomic_load_explicit(value, memory_order_relaxed);
}

/* The sleeper to wake for new work. The lowest seats are the ones that never stand by. */
static struct worker *first_taker(const struct idle *idle) {
    struct worker *first = NULL;
    for (struct worker *sleeper = idle->sleepers; sleeper; sleeper = sleeper->next_sleeper)
        if (sleeper->takes_work && (!first || sleeper->seat < first->seat))
            first = sleeper;
    return first;
}

static bool has_free_cpu(const TaskManager *tm) {
    return tm->machine.spes == 0 || load(&tm->idle.awake_spes) < load(&tm->idle.spe_limit);
}

/* Needs the mutex. */
static void publish(TaskManager *tm) {
    struct idle *idle = &tm->idle;
    int cpus = idle->sleeping_hosts ? tm->cpus : tm->cpus - 1;
    atomic_store_explicit(&idle->spe_limit, cpus < tm->machine.spes ? cpus : tm->machine.spes,
                          memory_order_relaxed);
    bool has_taker = first_taker(idle);
    atomic_store_explicit(&idle->has_spare_worker, has_taker && has_free_cpu(tm), memory_order_relaxed);
    atomic_store_explicit(&idle->wants_news, has_taker && (has_free_cpu(tm) || !idle->watcher),
                          memory_order_relaxed);
}

/* Every change under the mutex ends here. */
static void publish_and_unlock(TaskManager *tm) {
    publish(tm);
    pthread_mutex_unlock(&tm->idle.mutex);
}

static void count_awake(struct idle *idle, const struct worker *worker, int change) {
    if (worker->role == ROLE_SPE)
        atomic_fetch_add_explicit(&idle->awake_spes, change, memory_order_relaxed);
    else if (worker->role == ROLE_DEVICE)
        idle->awake_devices += change;
    else
        idle->sleeping_hosts -= change;
}

/* Needs the mutex. An SPE wakes as a searcher: it will pass on any news that it does not use. */
static void rouse(struct idle *idle, struct worker *worker) {
    struct worker **link = &idle->sleepers;
    while (*link != worker)
        link = &(*link)->next_sleeper;
    *link = worker->next_sleeper;
    if (idle->watcher == worker)
        idle->watcher = NULL;
    count_awake(idle, worker, 1);
    if (worker->takes_work && worker->role == ROLE_SPE) {
        worker->is_searching = worker->has_just_woken = true;
        atomic_fetch_add(&idle->searching, 1);
    }
    /* Pairs with idle_sleep. A watcher that saw the old `wants_news` would leave nobody in its place. */
    publish(worker->tm);
    atomic_store_explicit(&worker->sleep, AWAKE, memory_order_release);
}

static void rouse_if_asleep(struct worker *worker) {
    struct idle *idle = &worker->tm->idle;
    pthread_mutex_lock(&idle->mutex);
    if (atomic_load_explicit(&worker->sleep, memory_order_relaxed) != AWAKE)
        rouse(idle, worker);
    publish_and_unlock(worker->tm);
}

void idle_wake(struct worker *worker) {
    if (atomic_load(&worker->sleep) == AWAKE)
        return;
    rouse_if_asleep(worker);
    futex_wake(&worker->sleep);
}

enum whom { EVERYONE, WATCHERS, TAKERS, GUESTS };

static bool is_among(const struct worker *sleeper, enum whom whom, const struct ce_task *task) {
    if (whom == WATCHERS)
        return sleeper->awaited == task;
    return whom == TAKERS ? sleeper->takes_work : whom == EVERYONE || sleeper->role == ROLE_GUEST;
}

static void wake_each(TaskManager *tm, enum whom whom, const struct ce_task *task) {
    struct idle *idle = &tm->idle;
    pthread_mutex_lock(&idle->mutex);
    for (struct worker *sleeper = idle->sleepers, *next; sleeper; sleeper = next) {
        next = sleeper->next_sleeper;
        if (is_among(sleeper, whom, task)) {
            rouse(idle, sleeper);
            futex_wake(&sleeper->sleep);
        }
    }
    publish_and_unlock(tm);
}

APART void idle_wake_watchers(TaskManager *tm, const struct ce_task *task) {
    wake_each(tm, WATCHERS, task);
}

RARE void idle_wake_guests(TaskManager *tm) {
    wake_each(tm, GUESTS, NULL);
}

/* With `is_eager`, even though others are searching. */
APART static void find_taker(TaskManager *tm, bool is_eager) {
    struct idle *idle = &tm->idle;
    if (tm->machine.spes == 0) {
        wake_each(tm, TAKERS, NULL); /* the program's threads, each of which may be about to leave */
        return;
    }
    pthread_mutex_lock(&idle->mutex);
    struct worker *taker = is_eager || load(&idle->searching) == 0 ? first_taker(idle) : NULL;
    if (taker && has_free_cpu(tm)) {
        rouse(idle, taker);
    } else if (taker && !idle->watcher) {
        idle->watcher = taker;
        atomic_store_explicit(&taker->sleep, WATCHING, memory_order_relaxed);
    } else {
        taker = NULL;
    }
    publish_and_unlock(tm);
    if (taker)
        futex_wake(&taker->sleep);
}

APART void idle_find_taker(TaskManager *tm) {
    find_taker(tm, false);
}

void idle_keep_searching(struct worker *self) {
    struct idle *idle = &self->tm->idle;
    self->has_just_woken = false;
    /* While no sleeper could be woken, writing the count would only cost misses. */
    if (!self->is_searching && atomic_load_explicit(&idle->has_spare_worker, memory_order_relaxed)) {
        self->is_searching = true;
        atomic_fetch_add(&idle->searching, 1);
    }
}

static void stop_counting_as_searcher(struct worker *self) {
    if (self->is_searching)
        atomic_fetch_sub(&self->tm->idle.searching, 1);
    self->is_searching = false;
}

static bool has_work_for_sleeper(TaskManager *tm) {
    return atomic_load_explicit(&tm->idle.has_spare_worker, memory_order_relaxed) && manager_has_work(tm);
}

void idle_end_search(struct worker *self) {
    TaskManager *tm = self->tm;
    stop_counting_as_searcher(self);
    /* Pushers left the waking to this searcher, and a stolen batch was hidden while it moved. */
    idle_fence();
    /* A thread that was woken for work wakes two more, so that many wake in few steps. */
    for (int i = 0; self->has_just_woken && i < 2 && has_work_for_sleeper(tm); i++)
        find_taker(tm, true);
    self->has_just_woken = false;
    if (atomic_load_explicit(&tm->idle.wants_news, memory_order_relaxed) && load(&tm->idle.searching) == 0 &&
        manager_has_work(tm))
        idle_find_taker(tm);
}

void idle_prepare(struct worker *self, const struct ce_task *awaited, bool takes_work) {
    TaskManager *tm = self->tm;
    struct idle *idle = &tm->idle;
    stop_counting_as_searcher(self);
    pthread_mutex_lock(&idle->mutex);
    self->awaited = awaited;
    self->takes_work = takes_work;
    self->next_sleeper = idle->sleepers;
    idle->sleepers = self;
    count_awake(idle, self, -1);
    atomic_store_explicit(&self->sleep, ASLEEP, memory_order_relaxed);
    publish_and_unlock(tm);
    idle_fence();
    if (UNLIKELY(tm->relay) && self->role != ROLE_DEVICE)
        relay_hand_over(tm->relay);
    /* This thread's CPU is free now, for a worker that stands by. */
    if (!takes_work && manager_has_work(tm))
        idle_announce(tm, idle);
}

void idle_cancel(struct worker *self) {
    rouse_if_asleep(self);
}

/* What the watcher saw at its previous look. */
struct watch {
    uint64_t progress;
    uint32_t spawns;
    bool saw_work;
};

/* Whether waiting work needs one more thread: nothing has started for a whole tick, or the program is busy
 * with something else and may not be using its CPU. */
static bool is_starved(TaskManager *tm, struct watch *watch) {
    struct watch before = *watch;
    *watch = (struct watch){manager_progress(tm), scope_sequence(&tm->root), true};
    int running =
        load(&tm->idle.awake_spes) + atomic_load_explicit(&tm->idle.ppe_is_helping, memory_order_relaxed);
    return before.saw_work && running < tm->machine.spes &&
           (watch->progress == before.progress || (running < tm->cpus && watch->spawns == before.spawns));
}

static void stop_watching(struct worker *self) {
    struct idle *idle = &self->tm->idle;
    pthread_mutex_lock(&idle->mutex);
    if (idle->watcher == self) {
        idle->watcher = NULL;
        atomic_store_explicit(&self->sleep, ASLEEP, memory_order_relaxed);
    }
    publish_and_unlock(self->tm);
    idle_fence();
    if (manager_has_work(self->tm))
        idle_announce(self->tm, idle);
}

static void look_for_starvation(struct worker *self, struct watch *watch) {
    if (!manager_has_work(self->tm)) {
        watch->saw_work = false;
        stop_watching(self);
    } else if (is_starved(self->tm, watch)) {
        rouse_if_asleep(self);
    }
}

bool idle_sleep(struct worker *self, int64_t deadline) {
    struct watch watch = {0};
    for (uint32_t sleep; (sleep = atomic_load_explicit(&self->sleep, memory_order_acquire)) != AWAKE;) {
        int64_t now = clock_ns();
        if (now >= deadline) {
            idle_cancel(self);
            return false;
        }
        bool ticks = sleep == WATCHING && now + WATCH_TICK_NS < deadline;
        futex_wait(&self->sleep, sleep, ticks ? now + WATCH_TICK_NS : deadline);
        if (ticks && atomic_load_explicit(&self->sleep, memory_order_relaxed) == WATCHING)
            look_for_starvation(self, &watch);
    }
    return true;
}

void idle_nap(struct worker *self, int64_t deadline) {
    self->tm->idle.awake_devices++;
    idle_prepare(self, NULL, false);
    idle_sleep(self, deadline);
    self->tm->idle.awake_devices--;
}

bool idle_is_asleep(const struct worker *worker) {
    return atomic_load(&worker->sleep) != AWAKE;
}

bool idle_all_others(struct worker *self) {
    struct idle *idle = &self->tm->idle;
    pthread_mutex_lock(&idle->mutex);
    int awake = load(&idle->awake_spes) + idle->awake_devices - (self->role == ROLE_SPE);
    pthread_mutex_unlock(&idle->mutex);
    return awake == 0;
}

void idle_open(TaskManager *tm) {
    pthread_mutex_lock(&tm->idle.mutex);
    atomic_store_explicit(&tm->idle.awake_spes, tm->machine.spes, memory_order_relaxed);
    tm->idle.awake_devices = tm->machine.gpus;
    publish_and_unlock(tm);
}

void idle_stop(TaskManager *tm) {
    atomic_store(&tm->idle.is_stopping, true);
    wake_each(tm, EVERYONE, NULL);
}
