/* Opens and closes a manager. */
#include "core/manager.h"

#include "core/choose.h"
#include "core/directory.h"
#include "core/driver.h"
#include "core/exit.h"
#include "core/guard.h"
#include "core/manners.h"
#include "core/observe.h"
#include "core/ranks.h"
#include "core/serve.h"
#include "core/settings.h"
#include "core/stores.h"
#include "core/summary.h"
#include "core/wait.h"
#include "os/clock.h"
#include "os/thread.h"

#include <stdio.h>
#include <string.h>

static void *thread_main(void *argument) {
    struct worker *self = argument;
    char name[2 * THREAD_NAME_BYTES];
    snprintf(name, sizeof name, THREAD_PREFIX "%s%d", self->device ? "gpu" : "spe",
             self->seat - (self->device ? first_device_seat(self->tm) : SEAT_FIRST_SPE));
    thread_rename(name, NULL);
    manners_confine(self);
    worker_adopt(self);
    if (self->device)
        driver_serve(self);
    else
        serve(self, &(struct goal){.runs_unrelated = true, .is_retry = true});
    return NULL;
}

static int worker_distance(const ce_machine *described, int from, int to) {
    const TaskManager *tm = (const void *)((const char *)described - offsetof(TaskManager, policy_machine));
    return tm->machine.distance ? tm->machine.distance(tm->machine.state, from, to) : 0;
}

static int64_t real_time_ns(const ce_machine *described) {
    return clock_ns();
}

static ce_status open_policy(TaskManager *tm, const ce_options *options) {
    const ce_policy *policy = tm->policy_table;
    tm->policy_machine = (ce_machine){.workers = tm->machine.spes ? tm->machine.spes : 1,
                                      .seed = (uint64_t)options->seed,
                                      .distance = worker_distance,
                                      .now_ns = real_time_ns,
                                      .other_seats = tm->machine.gpus};
    tm->policy_state = tm->policy_own_state = policy->open(&tm->policy_machine);
    if (!tm->policy_state)
        return error_set(CE_ERR_MEMORY, "the policy '%s' cannot start, or is out of memory", policy->name);
    if (policy->concurrent && (policy == &steal_policy || options->unchecked)) {
        tm->policy = *policy->concurrent;
        return CE_OK;
    }
    tm->policy = guard_calls;
    tm->policy_state = tm->guard = guard_open(tm, first_device_seat(tm) + tm->machine.gpus);
    return tm->guard ? CE_OK : error_no_memory();
}

static struct worker *create_seated_worker(TaskManager *tm, int seat) {
    if (seat < SEAT_FIRST_SPE)
        return worker_create(tm, seat == SEAT_PPE ? ROLE_PPE : ROLE_GUEST, seat, CE_PPE);
    if (seat < first_device_seat(tm))
        return worker_create(tm, ROLE_SPE, seat, CE_SPE(seat - SEAT_FIRST_SPE));
    int number = seat - first_device_seat(tm);
    struct worker *worker = worker_create(tm, ROLE_DEVICE, seat, CE_GPU(number));
    if (worker)
        worker->device = tm->machine.devices[number];
    return worker;
}

static bool create_seats(TaskManager *tm) {
    int seats = first_device_seat(tm) + tm->machine.gpus;
    tm->seated = calloc((size_t)seats, sizeof(struct worker *));
    tm->root.log = tm->spawn_log = calloc(SPAWN_LOG_ENTRIES, sizeof *tm->spawn_log);
    if (!tm->seated || !tm->spawn_log)
        return false;
    scope_init(tm, &tm->root, tm->policy.queue_of(tm->policy_state, SEAT_FEED));
    tm->spe_feed = tm->policy.queue_of(tm->policy_state, SEAT_SPE_FEED);
    for (int seat = SEAT_PPE; seat < seats; seat++)
        if (!(tm->seated[seat] = create_seated_worker(tm, seat)))
            return false;
    tm->seats = seats;
    for (int i = 0; tm->trace && i < tm->machine.gpus; i++)
        if (!observe_add_device(tm->trace, tm->machine.devices[i], i))
            return false;
    return true;
}

/* Returns an errno value. `ulimit -v` or the machine's memory may allow less than `ulimit -s` does. */
static int start_thread(struct worker *worker) {
    for (size_t bytes = thread_allowed_stack_bytes(UNLIMITED_STACK_BYTES);; bytes /= 2) {
        bool is_least = bytes <= WORKER_STACK_BYTES;
        int error =
            thread_start(&worker->thread, NULL, is_least ? WORKER_STACK_BYTES : bytes, thread_main, worker);
        if (!error || is_least)
            return error;
    }
}

static ce_status start_threads(TaskManager *tm) {
    worker_adopt(tm->seated[SEAT_PPE]);
    turn_open(&tm->turn);
    idle_open(tm);
    for (int seat = SEAT_FIRST_SPE; seat < tm->seats; seat++) {
        struct worker *worker = tm->seated[seat];
        int error = start_thread(worker);
        if (error)
            return error_set(CE_ERR_BACKEND, "cannot start a worker thread: %s", strerror(error));
        worker->has_thread = true;
    }
    return CE_OK;
}

static struct pool pool_for(TaskManager *tm, size_t block_bytes) {
    return (struct pool){.manager = tm, .stamp = tm->stamp, .block_bytes = block_bytes};
}

/* Leaves a manager that `destroy` can free, and that has nothing open yet. */
static void initialise(TaskManager *tm) {
    tm->stamp = (uint64_t)clock_ns() + (uintptr_t)tm * UINT64_C(0x9E3779B97F4A7C15);
    tm->generation = forks_generation();
    float_mode_get(&tm->float_mode);
    pthread_sigmask(SIG_BLOCK, NULL, &tm->blocked_signals);
    tm->tasks = pool_for(tm, sizeof(struct ce_task));
    tm->details = pool_for(tm, sizeof(struct details));
    tm->successor_blocks = pool_for(tm, sizeof(struct successor_block));
    tm->failures.pool = pool_for(tm, sizeof(struct failure));
    pthread_mutex_init(&tm->idle.mutex, NULL);
    biased_lock_init(&tm->root.lock);
    buffers_open(&tm->buffers);
}

static bool open_memories(TaskManager *tm, const ce_options *options) {
    const struct machine *machine = &tm->machine;
    for (int i = 0; options->device_mib && i < machine->gpus; i++)
        if (machine->devices[i]->memory_bytes > (size_t)options->device_mib << 20)
            machine->devices[i]->memory_bytes = (size_t)options->device_mib << 20;
    if (machine->gpus > (machine->spes ? 0 : 1) && !(tm->chooser = chooser_open()))
        return false;
    return (machine->gpus == 0 && !machine->cluster) ||
           (tm->directory = directory_open(machine, chooser_costs(tm->chooser)));
}

static ce_status start(TaskManager *tm, ce_options *options) {
    int64_t began_ns = clock_ns();
    ce_status status = settings_resolve(tm, options);
    if (status != CE_OK)
        return status;

    status = tm->backend->open(&tm->machine, options);
    if (status != CE_OK)
        return status;
    if (tm->machine.runs_in_stores) {
        tm->is_crowded = tm->machine.spes >= tm->cpus;
        tm->cpus = tm->is_crowded ? tm->machine.spes + 1 : tm->cpus;
    }
    status = options->trace ? observe_open(tm, options->trace) : CE_OK;
    if (status == CE_OK)
        status = open_policy(tm, options);
    if (status != CE_OK)
        return status;
    tm->reads_priorities = tm->guard || tm->trace || tm->machine.cluster;
    tm->stores = stores_open(tm, tm->store_bytes, !options->unchecked);
    if (!tm->stores || !open_memories(tm, options) || !create_seats(tm))
        return error_no_memory();
    if (tm->relay)
        relay_attach(tm->relay, tm);
    status = tm->machine.cluster ? ranks_open(tm) : CE_OK;
    if (status == CE_OK)
        status = start_threads(tm);
    if (status == CE_OK)
        exit_watch(tm);
    return status == CE_OK && !manager_serves(tm)
               ? summary_open(tm, settings_variable("CERIA_SUMMARY"), began_ns)
               : status;
}

static void stop_threads(TaskManager *tm) {
    idle_stop(tm);
    for (struct worker *worker = tm->workers; worker; worker = worker->next)
        if (worker->has_thread)
            pthread_join(worker->thread, NULL);
}

/* Also serves a manager that failed half way through opening. */
static ce_status destroy(TaskManager *tm, bool has_opened) {
    exit_unwatch(tm);
    stop_threads(tm);
    ce_status status = buffers_close(tm);
    if (has_opened && tm->prints_stats && !manager_serves(tm))
        manager_print_stats(tm);
    ce_status summarised = summary_close(tm);
    status = status != CE_OK ? status : summarised;
    ranks_close(tm);
    directory_close(tm->directory);
    stores_close(tm->stores);
    if (tm->backend && tm->backend->close)
        tm->backend->close(&tm->machine);
    if (has_opened && manager_serves(tm))
        tm->trace = NULL; /* the caller takes it to rank 0 */
    if (has_opened && tm->trace && observe_write(tm) != CE_OK)
        status = CE_ERR_USAGE;
    trace_close(tm->trace);
    if (tm->policy_own_state)
        tm->policy_table->close(tm->policy_own_state);
    guard_close(tm->guard);
    for (struct worker *worker = tm->workers, *next; worker; worker = next) {
        next = worker->next;
        worker_destroy(worker);
    }
    scope_destroy(&tm->root);
    pool_close(&tm->tasks);
    pool_visit(&tm->details, details_destroy, NULL);
    pool_close(&tm->details);
    pool_close(&tm->successor_blocks);
    failures_close(&tm->failures);
    pthread_mutex_destroy(&tm->idle.mutex);

    free(tm->seated);
    free(tm->chooser);
    free(tm->spawn_log);
    free(tm);
    return status;
}

ce_status manager_open_to_serve(TaskManager **tm, const ce_options *options, struct relay *relay,
                                int sharers) {
    *tm = NULL; /* a rank other than 0 exits from within `start`, and the program's handlers may look */
    TaskManager *opening = memory_allocate_zeroed(sizeof *opening);
    if (!opening)
        return error_no_memory();
    initialise(opening);
    opening->relay = relay;
    opening->machine.sharers = sharers;
    ce_options resolved = options ? *options : (ce_options){0};
    ce_status status = start(opening, &resolved);
    if (status == CE_OK)
        *tm = opening;
    else
        destroy(opening, false);
    return status;
}

ce_status ce_open(TaskManager **tm, const ce_options *options) {
    if (!tm)
        return error_set(CE_ERR_USAGE, "ce_open: the place for the manager is NULL");
    return manager_open_to_serve(tm, options, NULL, 1);
}

ce_status ce_close(TaskManager *tm) {
    if (!tm)
        return CE_OK;
    if (forks_check_manager(tm) != CE_OK)
        return CE_ERR_USAGE;
    const struct worker *caller = worker_of(tm);
    if (caller)
        worker_check_stack(caller);
    if (caller && (caller->scope->parent || caller->is_in_post || caller->role == ROLE_SPE))
        return error_set(CE_ERR_USAGE, "ce_close is not for use inside a task or a post");
    /* Whichever thread closes is the last one left to run the PPE's tasks. */
    struct worker *self = tm->seated[SEAT_PPE];
    worker_adopt(self);
    self->stack_limit = 0;
    tm->is_closing = true;
    ce_status status = wait_for_scope(self);
    ce_status returned = destroy(tm, true);
    return returned != CE_OK ? returned : status;
}
