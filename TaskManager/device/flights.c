#include "device/flights.h"

#include "core/cpu/dispatch.h"
#include "device/native.h"
#include "os/clock.h"

#include <stdio.h>

static struct streams *streams_of(struct flights *flights) {
    return &flights->offloader.storage.streams;
}

static struct flight *flight_at(struct queue *queue, uint64_t number) {
    return &queue->flights[number % MAX_FLIGHTS];
}

static int ticket_of(uint64_t number) {
    return (int)(number % MAX_FLIGHTS) + 1;
}

static bool has_room(struct flights *flights, int stream) {
    const struct queue *queue = &flights->queues[stream];
    return queue->newest - queue->oldest < queue->most && queue->sealed_until <= queue->oldest &&
           streams_have_room(streams_of(flights), stream);
}

void flights_open(struct flights *flights, struct executor *executor) {
    flights->executor = executor;
    for (int stream = 0; stream < MAX_TASK_STREAMS; stream++)
        flights->queues[stream].most = MAX_FLIGHTS;
}

void flights_finish(struct flights *flights, struct ce_task *task) {
    struct worker *self = flights->offloader.helper;
    _Atomic uint32_t *final_outputs = &visit_of(&flights->waiting, task)->final_outputs;
    if (task_failure(task)) { /* the host may free what was being fetched for it */
        if (streams_is_busy(streams_of(flights), UPLOAD_STREAM))
            streams_restart(streams_of(flights), UPLOAD_STREAM);
    } else if (!placement_of(flights->offloader.placer, task)->is_split) {
        for (uint32_t left = atomic_exchange(final_outputs, HAS_RUN); left; left &= left - 1)
            courier_send(&flights->courier, task, (uint32_t)__builtin_ctz(left));
    }
    struct job *kept = dispatch_finish(self, task);
    if (kept)
        dispatch(self, kept);
}

bool flights_have_stray_uploads(struct flights *flights) {
    FOR_EACH_BUSY_STREAM (stream, streams_of(flights))
        if (streams_of(flights)->each[stream].ended < flights->queues[stream].stray_batch)
            return true;
    return false;
}

/* ---- Which stream ---- */

struct needs {
    bool is_native;
    bool takes_first; /* stream 0 */
    bool takes_own;   /* stream, unless it goes straight behind a predecessor */
    uint64_t serial;  /* as in its flight */
};

static bool has_small_output(struct ce_task *task) {
    for (uint32_t i = 0; i < task->counts[OUTPUTS]; i++)
        if (range_bytes(task_range(task, OUTPUTS, i)) <= MAX_SMALL_RESULT_BYTES)
            return true;
    return false;
}

static struct needs needs_of(struct flights *flights, struct ce_task *task) {
    const struct storage *storage = &flights->offloader.storage;
    const struct task_options *options = &task->details->options;
    struct needs needs = {.is_native = version_is_native(storage->device->version_of(task->definition))};
    bool may_take_temporaries = options->reduces || !task_has_few_arguments(task);
    needs.takes_first = !streams_overlap(&storage->streams) || may_take_temporaries ||
                        (directory_awaits_small_results(storage->directory) && has_small_output(task));
    if (!needs.takes_first && !needs.is_native &&
        geometry_groups(&options->geometry) * geometry_items(&options->geometry) <= MAX_SIDE_BY_SIDE_ITEMS)
        needs.serial = identity_serial(task->definition);
    needs.takes_own = needs.serial ? flights->brief[needs.serial % BRIEF_SLOTS] != needs.serial
                                   : needs.is_native && !needs.takes_first;
    return needs;
}

/* A library's kernels would run even behind a failure. */
static bool suits(struct flights *flights, int stream, struct needs needs) {
    const struct queue *queue = &flights->queues[stream];
    return has_room(flights, stream) && (stream == 0 || !needs.takes_first) &&
           (!needs.is_native || queue->unsafe_until <= queue->oldest);
}

static int priority_of(const struct ce_task *task) {
    return task->details->options.priority;
}

/* Whether it should pass a task that is running. */
static bool is_urgent(struct flights *flights, const struct ce_task *task) {
    FOR_EACH_BUSY_STREAM (stream, streams_of(flights)) {
        struct queue *queue = &flights->queues[stream];
        if (queue->oldest < queue->newest &&
            priority_of(flight_at(queue, queue->oldest)->task) < priority_of(task))
            return true;
    }
    return false;
}

int flights_choose_stream(struct flights *flights, struct ce_task *task) {
    struct needs needs = needs_of(flights, task);
    int stream = needs.takes_own ? streams_find_idle(streams_of(flights), is_urgent(flights, task)) : 0;
    return stream >= 0 && suits(flights, stream, needs) ? stream : -1;
}

/* For a batch that has ended. Only what a poll has seen counts, since this thread may have been away. */
static void learn(struct flights *flights, struct queue *queue, uint64_t count) {
    uint64_t serial = flight_at(queue, queue->oldest)->serial, *slot = &flights->brief[serial % BRIEF_SLOTS];
    int64_t least_ns =
        flights->offloader.storage.device->is_cpu ? MIN_SIDE_BY_SIDE_NS_ON_CPU : MIN_SIDE_BY_SIDE_NS;
    if (serial && serial == flight_at(queue, queue->oldest + count - 1)->serial)
        *slot = queue->running_ns - queue->started_ns < (int64_t)count * least_ns ? serial : 0;
}

/* ---- Going in ---- */

/* Whether it may well take longer than a mark. */
static bool is_large(struct ce_task *task) {
    enum { LARGE_BYTES = 16 << 10, MANY_INDICES = 1024 };
    const ce_geometry_ *geometry = task_geometry(task);
    return geometry_groups(geometry) * geometry_items(geometry) >= MANY_INDICES ||
           task_bytes(task, WHOLE_TASK) >= LARGE_BYTES;
}

static void push(struct flights *flights, struct queue *queue, struct flight flight, struct attempt attempt) {
    if (queue->oldest == queue->newest)
        queue->started_ns = queue->running_ns = clock_ns();
    if (queue->oldest == queue->newest || flight_at(queue, queue->newest - 1)->batch != flight.batch)
        queue->batched = queue->newest;
    *flight_at(queue, queue->newest++) = flight;
    flights->count++;
    if (!attempt.cannot_fail)
        queue->unsafe_until = queue->newest;
    if (attempt.has_status)
        queue->sealed_until = queue->newest;
}

static bool enqueue(struct flights *flights, int stream, struct ce_task *task, struct needs needs,
                    bool is_early) {
    const struct placement *placement = placement_of(flights->offloader.placer, task);
    struct visit *visit = visit_of(&flights->waiting, task);
    struct storage *storage = &flights->offloader.storage;
    /* Temporaries and saved results take copies of the bytes between an entry's slices too. */
    struct preparation preparation = {.piece = visit->piece,
                                      .is_early = is_early,
                                      .shares = storage->device->shares_storages && !needs.takes_first};
    preparation.runs_beside = preparation.shares && needs.takes_own;
    struct streams *streams = &storage->streams;
    struct queue *queue = &flights->queues[stream];
    if (placement->is_timed || placement->is_split)
        return false;
    /* A wait for a small result must not last through a large task, and a long one is timed by its batch. */
    if (needs.takes_own || (stream == 0 && storage->results.noted_count > 0 && is_large(task)))
        streams_close_batch(streams, stream);
    storage->device->stream = stream;
    if (!offload_enqueue(&flights->offloader, task, &preparation, ticket_of(queue->newest))) {
        if (!preparation.must_wait)
            queue->stray_batch = streams->each[stream].marked + streams->each[stream].has_commands;
        return false;
    }
    if (needs.takes_first && directory_awaits_small_results(storage->directory) && !task_failure(task))
        storage_note_results(storage, task);
    visit->is_early = is_early;
    push(flights, queue,
         (struct flight){task, successors_of(task, 0), 0, preparation.replaced, streams_join_batch(streams),
                         needs.serial},
         preparation.attempt);
    if (needs.takes_own || preparation.attempt.has_status || task_has_post(task) ||
        queue->newest - queue->batched >= TASKS_PER_MARK)
        streams_close_batch(streams, stream);
    return true;
}

bool flights_add(struct flights *flights, int stream, struct ce_task *task) {
    if (!enqueue(flights, stream, task, needs_of(flights, task), false))
        return false;
    flights->queues[stream].scanned = flights->queues[stream].newest - 1;
    return true;
}

/* Early, that is. A member of a cohort must wait for its leases. */
static bool may_come_here(const struct flights *flights, const struct ce_task *task) {
    return task->details && !task_is_member(task) &&
           placement_of(flights->offloader.placer, task)->candidates >> flights->executor->number & 1;
}

/* A long task must not wait for siblings that it could run beside, pass a more urgent one, or miss an urgent
 * stream. */
static bool may_follow(struct flights *flights, int stream, uint64_t number, const struct ce_task *task) {
    struct queue *queue = &flights->queues[stream];
    const struct visit *first = waiting_first(&flights->waiting);
    return number + 1 == queue->newest && priority_of(task) == priority_of(flight_at(queue, number)->task) &&
           (!first || priority_of(first->task) <= priority_of(task));
}

/* For a successor of flight `number`. False if it will not follow its predecessors into their stream. */
static bool credit(struct flights *flights, int stream, uint64_t number, struct ce_task *task) {
    if (!may_come_here(flights, task))
        return false;
    /* Pairs with the other predecessors' decrements, after which their failures and outputs are in place. */
    if (++visit_of(&flights->waiting, task)->credits[stream] !=
        atomic_load_explicit(&task->blockers, memory_order_acquire))
        return true;
    struct needs needs = needs_of(flights, task);
    return !task_failure(task) && suits(flights, stream, needs) &&
           (!needs.takes_own || may_follow(flights, stream, number, task)) &&
           placer_place_early(flights->offloader.placer, task, flights->executor) &&
           enqueue(flights, stream, task, needs, true);
}

/* Looks at the successors that a flight has gained. One that stays outside should hear of its end soon. */
static void scan(struct flights *flights, int stream, uint64_t number) {
    struct flight *flight = flight_at(&flights->queues[stream], number);
    if (task_failure(flight->task) || task_has_post(flight->task) || task_is_member(flight->task))
        return;
    flight->walk.left = task_state(flight->task) / ONE_SUCCESSOR - flight->credited;
    while (flight->walk.left > 0 && has_room(flights, stream)) {
        struct successor_walk walk = flight->walk;
        struct ce_task *successor = edge_target(successor_next(&walk));
        if (atomic_load_explicit(&successor->blockers, memory_order_acquire) > UNSPAWNED_BLOCKERS / 2)
            return; /* not spawned yet */
        flight->walk = walk;
        flight->credited++;
        if (!credit(flights, stream, number, successor) && successor->job.kind != JOB_JOIN &&
            flight->batch > streams_of(flights)->each[stream].marked)
            streams_close_batch(streams_of(flights), stream);
    }
}

bool flights_add_successors(struct flights *flights) {
    uint64_t before = flights->count;
    FOR_EACH_BUSY_STREAM (stream, streams_of(flights)) {
        struct queue *queue = &flights->queues[stream];
        if (queue->scanned < queue->oldest || queue->scanned >= queue->newest)
            queue->scanned = queue->oldest;
        while (queue->scanned < queue->newest && flights->count - before < TASKS_PER_MARK)
            scan(flights, stream, queue->scanned++);
    }
    return flights->count != before;
}

/* ---- Coming out ---- */

static void withdraw_credits(struct flights *flights, int stream, const struct flight *flight) {
    struct successor_walk walk = successors_of(flight->task, flight->credited * ONE_SUCCESSOR);
    for (edge *slot; (slot = successor_next(&walk));)
        if (may_come_here(flights, edge_target(slot)))
            visit_of(&flights->waiting, edge_target(slot))->credits[stream]--;
}

static void land_oldest(struct flights *flights, int stream) {
    struct queue *queue = &flights->queues[stream];
    const struct flight *flight = flight_at(queue, queue->oldest++);
    const struct visit *visit = visit_of(&flights->waiting, flight->task);
    flights->count--;
    flights->landed++;
    /* An early task was released when its last predecessor landed, and that news must not outlive it. */
    if (visit->is_early)
        waiting_receive(&flights->waiting);
    ASSERT(!visit->is_early);
    withdraw_credits(flights, stream, flight);
    worker_count_task(flights->offloader.helper);
    flights_finish(flights, flight->task);
}

static void restart(struct flights *flights, int stream) {
    struct storage *storage = &flights->offloader.storage;
    streams_restart(&storage->streams, stream);
    if (stream == 0)
        results_clear(&storage->results, storage->device);
}

/* Nobody knows what has run. */
static void fail_all(struct flights *flights, int stream, ce_status status) {
    struct queue *queue = &flights->queues[stream];
    char cause[ERROR_BYTES];
    snprintf(cause, sizeof cause, "%s", ce_error(NULL));
    for (uint64_t number = queue->oldest; number < queue->newest; number++) {
        struct ce_task *task = flight_at(queue, number)->task;
        failure_raise_because(task, error_set(status, "%s", cause), "");
        failure_pass_on(flight_at(queue, queue->oldest)->task, task); /* so that one wait reports them all */
    }
    restart(flights, stream);
}

/* The flights after the one that has failed have done nothing. */
static void take_back(struct flights *flights, int stream, const struct outcome *outcome) {
    struct queue *queue = &flights->queues[stream];
    restart(flights, stream);
    waiting_receive(&flights->waiting);
    queue->most = 1;
    for (; ticket_of(queue->newest - 1) != outcome->ticket; queue->newest--, flights->count--) {
        const struct flight *flight = flight_at(queue, queue->newest - 1);
        struct visit *visit = visit_of(&flights->waiting, flight->task);
        withdraw_credits(flights, stream, flight);
        ce_status status = storage_take_back(&flights->offloader.storage, flight->task, flight->replaced);
        if (status != CE_OK)
            failure_raise_because(flight->task, status, "");
        if (!visit->is_early)
            waiting_add(&flights->waiting, visit);
        visit->is_early = false;
    }
    queue->unsafe_until = queue->sealed_until = queue->newest;
    failure_raise_outcome(flight_at(queue, queue->newest - 1)->task, outcome);
}

static bool land_batch(struct flights *flights, int stream) {
    struct streams *streams = streams_of(flights);
    struct queue *queue = &flights->queues[stream];
    struct outcome outcome = {0};
    bool has_ended = false;
    int64_t now = clock_ns();
    ce_status status = streams_poll(streams, stream, &has_ended, &outcome);
    if (status == CE_OK && !has_ended) {
        queue->running_ns = now;
        return false;
    }
    if (status != CE_OK)
        fail_all(flights, stream, status);
    else if (outcome.code != 0)
        take_back(flights, stream, &outcome);
    else
        queue->most = (uint64_t)ce_least_(2 * (int64_t)queue->most, MAX_FLIGHTS);
    uint64_t end = queue->oldest;
    while (end < queue->newest && flight_at(queue, end)->batch <= streams->each[stream].ended)
        end++;
    if (end > queue->oldest)
        learn(flights, queue, end - queue->oldest);
    queue->started_ns = now;
    while (queue->oldest < end)
        land_oldest(flights, stream);
    return true;
}

bool flights_land(struct flights *flights) {
    struct streams *streams = streams_of(flights);
    bool has_landed = streams_land_uploads(streams);
    FOR_EACH_BUSY_STREAM (stream, streams)
        has_landed |= streams_count_marks(streams, stream) > 0 && land_batch(flights, stream);
    return has_landed;
}
