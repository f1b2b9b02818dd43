/* Keeps a device's queue full. The queue runs in order, so a task whose last predecessors are all in it can
 * join them early, while the graph still holds it back. Tasks end in batches, each closed by a mark.
 *
 * A body that fails halts the queue: the kernels behind it do nothing. Their tasks are taken back, and come
 * again through the graph, which skips the dependants. */
#include "core/driver.h"

#include "core/choose.h"
#include "core/directory.h"
#include "core/dispatch.h"
#include "core/graph.h"
#include "core/offload.h"
#include "core/run.h"
#include "core/serve.h"
#include "os/clock.h"
#include "os/futex.h"

#include <stdio.h>

struct flight {
    struct ce_task *task;
    struct successor_walk walk; /* at the first successor not yet credited */
    uint32_t credited;
    uint64_t replaced; /* for directory_take_back */
    int mark;          /* NO_MARK unless it closes a batch */
};

enum { NO_MARK = -1 };

struct driver {
    struct worker *self;
    struct device *device;
    /* Flights are numbered for good; these only grow, and oldest <= marked <= newest. */
    uint64_t oldest, marked, newest;
    uint64_t scanned; /* the flights before it have had their successors looked at */
    int marks_made, marks_seen;
    struct job *first_ready, *last_ready;
    struct flight flights[MAX_FLIGHTS];
};

static struct flight *flight_at(struct driver *driver, uint64_t number) {
    return &driver->flights[number % MAX_FLIGHTS];
}

static int ticket_of(uint64_t number) {
    return (int)(number % MAX_FLIGHTS) + 1;
}

static bool has_room(const struct driver *driver) {
    return driver->newest - driver->oldest < MAX_FLIGHTS &&
           driver->marks_made - driver->marks_seen < MAX_MARKS - 2;
}

static void add_ready(struct driver *driver, struct job *job) {
    job->next = NULL;
    *(driver->first_ready ? &driver->last_ready->next : &driver->first_ready) = job;
    driver->last_ready = job;
}

/* The graph has released this task. If it went early, it is in the queue already. */
static void receive(struct driver *driver, struct job *job) {
    struct details *details = ((struct ce_task *)job)->details;
    if (details && details->devices.is_early)
        details->devices.is_early = false;
    else
        add_ready(driver, job);
}

static void receive_inbox(struct driver *driver) {
    for (struct job *job; inbox_may_have_jobs(driver->self) && (job = inbox_take(driver->self));)
        receive(driver, job);
}

static void finish(struct driver *driver, struct ce_task *task) {
    struct job *kept = task->details ? run_finish(driver->self, task) : graph_end(driver->self, task);
    if (kept)
        receive(driver, kept);
}

/* ---- Going in ---- */

static void close_batch(struct driver *driver) {
    if (driver->marked == driver->newest)
        return;
    driver->marked = driver->newest;
    int mark = flight_at(driver, driver->newest - 1)->mark = driver->marks_made++ % MAX_MARKS;
    driver->device->mark(driver->device, mark);
    if (driver->marks_seen >= MAX_MARKS) {
        driver->marks_seen -= MAX_MARKS;
        driver->marks_made -= MAX_MARKS;
    }
}

static void close_batch_before_upload(void *driver) {
    close_batch(driver);
}

/* False if the task can only go when it is ready and has the device to itself. */
static bool enqueue(struct driver *driver, struct ce_task *task, bool is_early) {
    const struct choice *choice = &task->details->devices.choice;
    struct preparation preparation = {.piece = task->details->options.piece,
                                      .is_early = is_early,
                                      .before_upload = close_batch_before_upload,
                                      .context = driver};
    if (choice->is_timed || choice->cpu_groups ||
        !offload_enqueue(driver->self, task, &preparation, ticket_of(driver->newest)))
        return false;
    task->details->devices.is_early = is_early;
    *flight_at(driver, driver->newest++) =
        (struct flight){task, successors_of(task, 0), 0, preparation.replaced, NO_MARK};
    if (driver->newest - driver->marked >= TASKS_PER_MARK || task_has_post(task))
        close_batch(driver);
    return true;
}

/* Each device counts how many of a task's predecessors are in its own queue. */
static uint32_t *credits_of(const struct driver *driver, const struct ce_task *task) {
    bool may_go_early = task->details && task->details->devices.may_go_early;
    return may_go_early
               ? &task->details->devices.credits[driver->self->seat - first_device_seat(driver->self->tm)]
               : NULL;
}

/* False if the task will not follow its predecessors into this queue. */
static bool credit(struct driver *driver, struct ce_task *task) {
    struct worker *self = driver->self;
    uint32_t *credits = credits_of(driver, task);
    if (!credits)
        return false;
    /* Pairs with the other predecessors' decrements, after which their failures and outputs are in place. */
    if (++*credits != atomic_load_explicit(&task->blockers, memory_order_acquire))
        return true;
    return !task_failure(task) &&
           (task->job.seat == UNCHOSEN_SEAT ? choose_seat_early(self->tm, task, self->seat)
                                            : task->job.seat == self->seat) &&
           enqueue(driver, task, true);
}

/* Looks at the successors that a flight has gained. One that stays outside should hear of its end soon. */
static void scan(struct driver *driver, uint64_t number) {
    struct flight *flight = flight_at(driver, number);
    if (task_failure(flight->task) || task_has_post(flight->task))
        return;
    flight->walk.left = task_state(flight->task) / ONE_SUCCESSOR - flight->credited;
    while (flight->walk.left > 0 && has_room(driver)) {
        struct successor_walk walk = flight->walk;
        struct ce_task *successor = edge_target(successor_next(&walk));
        if (atomic_load_explicit(&successor->blockers, memory_order_acquire) > UNSPAWNED_BLOCKERS / 2)
            return; /* not spawned yet */
        flight->walk = walk;
        flight->credited++;
        if (!credit(driver, successor) && successor->job.kind != JOB_JOIN && number >= driver->marked)
            close_batch(driver);
    }
}

/* ---- Coming out ---- */

static void withdraw_credits(const struct driver *driver, const struct flight *flight) {
    struct successor_walk walk = successors_of(flight->task, flight->credited * ONE_SUCCESSOR);
    for (edge *slot; (slot = successor_next(&walk));)
        if (credits_of(driver, edge_target(slot)))
            --*credits_of(driver, edge_target(slot));
}

static void land_oldest(struct driver *driver) {
    const struct flight *flight = flight_at(driver, driver->oldest++);
    struct ce_task *task = flight->task;
    /* An early task was released when its last predecessor landed, and that news must not outlive it. */
    if (task->details->devices.is_early)
        receive_inbox(driver);
    withdraw_credits(driver, flight);
    worker_count_task(driver->self);
    finish(driver, task);
}

static void forget_marks(struct driver *driver) {
    driver->device->restart(driver->device);
    driver->marks_seen = driver->marks_made;
}

/* The flights after `failed` have done nothing. */
static void take_back_after(struct driver *driver, uint64_t failed) {
    forget_marks(driver);
    receive_inbox(driver);
    for (; driver->newest > failed + 1; driver->newest--) {
        const struct flight *flight = flight_at(driver, driver->newest - 1);
        struct device_options *options = &flight->task->details->devices;
        withdraw_credits(driver, flight);
        directory_take_back(driver->self->tm->directory, flight->task, flight->replaced);
        if (!options->is_early)
            add_ready(driver, &flight->task->job);
        options->is_early = false;
    }
}

/* Lands the oldest batch if it has ended; false if not. */
static bool land_batch(struct driver *driver) {
    struct outcome outcome = {0};
    bool has_ended = false;
    if (driver->marks_seen == driver->marks_made)
        return false;
    ce_status status =
        driver->device->poll(driver->device, driver->marks_seen % MAX_MARKS, &has_ended, &outcome);
    if (status == CE_OK && !has_ended)
        return false;
    driver->marks_seen++;
    uint64_t last = driver->oldest;
    if (status != CE_OK) { /* nobody knows what has run */
        struct ce_task *first = flight_at(driver, last)->task;
        char cause[ERROR_BYTES];
        snprintf(cause, sizeof cause, "%s", ce_error(NULL));
        for (; last < driver->newest; last++) {
            failure_raise_because(flight_at(driver, last)->task, error_set(status, "%s", cause), "");
            failure_pass_on(first, flight_at(driver, last)->task); /* so that one wait reports them all */
        }
        forget_marks(driver);
        driver->marked = last--;
    } else if (outcome.code != 0) {
        while (ticket_of(last) != outcome.ticket)
            last++;
        take_back_after(driver, last);
        failure_raise_outcome(flight_at(driver, last)->task, &outcome);
        driver->marked = driver->newest;
    } else {
        while (flight_at(driver, last)->mark == NO_MARK)
            last++;
    }
    while (driver->oldest <= last)
        land_oldest(driver);
    return true;
}

/* ---- The loop ---- */

/* Puts tasks in the queue, a batch at most; false if it put none. Successors go first, so that one chain
 * ends while the next one's data arrives. */
static bool feed(struct driver *driver) {
    uint64_t before = driver->newest;
    driver->scanned = driver->scanned > driver->oldest && driver->scanned < driver->newest ? driver->scanned
                                                                                           : driver->oldest;
    while (driver->scanned < driver->newest && driver->newest - before < TASKS_PER_MARK)
        scan(driver, driver->scanned++);
    receive_inbox(driver);
    struct job *job = driver->first_ready;
    if (!job || !has_room(driver))
        return driver->newest != before;

    struct ce_task *task = (struct ce_task *)job;
    struct job *rest = job->next;
    if (task_failure(task) && failure_applies(driver->self->tm, task)) {
        driver->first_ready = rest;
        finish(driver, task);
    } else if (enqueue(driver, task, false)) {
        driver->first_ready = rest;
        driver->scanned = driver->newest - 1;
    } else if (driver->oldest == driver->newest) {
        driver->first_ready = rest;
        if (offload_alone(driver->self, task))
            finish(driver, task);
    } else {
        return driver->newest != before;
    }
    return true;
}

static void rest(struct driver *driver, int64_t idle_ns) {
    struct worker *self = driver->self;
    if (driver->device->is_cpu && driver->newest - driver->oldest > TASKS_PER_MARK) {
        idle_nap(self, clock_ns() + CPU_DEVICE_NAP_NS);
    } else if (driver->oldest < driver->newest) {
        offload_pause(self, idle_ns);
    } else if (atomic_load(&driver->device->is_awaited)) {
        if (!inbox_may_have_jobs(self))
            atomic_store(&driver->device->is_awaited, false);
    } else if (idle_ns < self->tm->spin_ns) {
        serve_pause(self, idle_ns);
    } else {
        idle_prepare(self, NULL, false);
        if (inbox_may_have_jobs(self) || atomic_load(&self->tm->idle.is_stopping))
            idle_cancel(self);
        else
            idle_sleep(self, NO_DEADLINE);
    }
}

void driver_serve(struct worker *self) {
    struct driver driver = {.self = self, .device = self->device};
    for (int64_t idle_since = 0; !atomic_load_explicit(&self->tm->idle.is_stopping, memory_order_relaxed);) {
        uint64_t marked = driver.marked;
        bool has_fed = feed(&driver);
        if (!has_fed)
            close_batch(&driver);
        /* Asking the device costs, so a busy driver does it once a batch. */
        bool has_landed = (!has_fed || marked != driver.marked) && land_batch(&driver);
        if (has_fed || has_landed) {
            idle_since = 0;
            continue;
        }
        int64_t now = clock_ns();
        idle_since = idle_since ? idle_since : now;
        rest(&driver, now - idle_since);
    }
}
