/* Opens and closes a manager. */
#include "core/manager.h"

#include "core/choose.h"
#include "core/directory.h"
#include "core/driver.h"

#include "core/serve.h"
#include "core/settings.h"

#include "core/stores.h"
#include "core/summary.h"
#include "core/wait.h"
#include "os/clock.h"
#include "os/thread.h"

#include <string.h>

static void *thread_main(void *argument) {
    struct worker *self = argument;
    const struct machine *machine = &self->tm->machine;
    if (self->role == ROLE_SPE && machine->place_thread)
        machine->place_thread(machine->state, self->seat - SEAT_FIRST_SPE);
    worker_adopt(self);
    if (self->device)
        driver_serve(self);
    else
        serve(self, &(struct goal){.runs_unrelated = true, .is_retry = true});
    return NULL;
}

struct manager_seating {
    struct seating seating;
    const struct machine *machine;
};

/* The program's threads count as sitting with the first SPE, which is on the opener's node. */
static int seat_distance(const struct seating *seating, int from, int to) {
    const struct machine *machine = ((const struct manager_seating *)seating)->machine;
    int spes[2] = {from - SEAT_FIRST_SPE, to - SEAT_FIRST_SPE};
    for (int i = 0; i < 2; i++)
        spes[i] = spes[i] < 0 || spes[i] >= machine->spes ? 0 : spes[i];
    return machine->distance ? machine->distance(machine->state, spes[0], spes[1]) : 0;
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
    struct manager_seating seating = {{seats, seat_distance}, &tm->machine};
    tm->policy_state = tm->policy.open(&seating.seating);
    tm->seated = calloc((size_t)seats, sizeof(struct worker *));
    tm->root.log = tm->spawn_log = calloc(SPAWN_LOG_ENTRIES, sizeof *tm->spawn_log);
    if (!tm->policy_state || !tm->seated || !tm->spawn_log)
        return false;
    scope_init(tm, &tm->root, tm->policy.queue_of(tm->policy_state, SEAT_FEED));
    tm->spe_feed = tm->policy.queue_of(tm->policy_state, SEAT_SPE_FEED);
    for (int seat = SEAT_PPE; seat < seats; seat++)
        if (!(tm->seated[seat] = create_seated_worker(tm, seat)))
            return false;
    tm->seats = seats;
    return true;
}

static ce_status start_threads(TaskManager *tm) {
    worker_adopt(tm->seated[SEAT_PPE]);
    idle_open(tm);
    for (int seat = SEAT_FIRST_SPE; seat < tm->seats; seat++) {
        struct worker *worker = tm->seated[seat];
        int error = thread_start(&worker->thread, NULL, WORKER_STACK_BYTES, thread_main, worker);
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
    return machine->gpus == 0 || (tm->directory = directory_open(machine, chooser_costs(tm->chooser)));
}

static ce_status start(TaskManager *tm, ce_options *options) {
    int64_t began_ns = clock_ns();
    ce_status status = settings_resolve(tm, options);
    if (status != CE_OK)
        return status;

    tm->backend = backend_named(tm->backend_name);
    status = tm->backend->open(&tm->machine, options);
    if (status != CE_OK)
        return status;
    if (tm->machine.runs_in_stores) {
        tm->is_crowded = tm->machine.spes >= tm->cpus;
        tm->cpus = tm->is_crowded ? tm->machine.spes + 1 : tm->cpus;
    }
    tm->stores = stores_open(tm, tm->store_bytes, !options->unchecked);
    if (!tm->stores || !open_memories(tm, options) || !create_seats(tm))
        return error_no_memory();
    status = start_threads(tm);
    return status == CE_OK ? summary_open(tm, settings_variable("CERIA_SUMMARY"), began_ns) : status;
}

static void stop_threads(TaskManager *tm) {
    idle_stop(tm);
    for (struct worker *worker = tm->workers; worker; worker = worker->next)
        if (worker->has_thread)
            pthread_join(worker->thread, NULL);
}

/* Also serves a manager that failed half way through opening. */
static ce_status destroy(TaskManager *tm, bool prints_stats) {
    stop_threads(tm);
    ce_status status = buffers_close(tm);
    if (prints_stats)
        manager_print_stats(tm);
    ce_status summarised = summary_close(tm);
    status = status != CE_OK ? status : summarised;
    directory_close(tm->directory);
    stores_close(tm->stores);
    if (tm->backend && tm->backend->close)
        tm->backend->close(&tm->machine);
    if (tm->policy_state)
        tm->policy.close(tm->policy_state);
    for (struct worker *worker = tm->workers, *next; worker; worker = next) {
        next = worker->next;
        worker_destroy(worker);
    }
    scope_destroy(&tm->root);
    pool_close(&tm->tasks, NULL);
    pool_close(&tm->details, details_destroy);
    pool_close(&tm->successor_blocks, NULL);
    pool_close(&tm->failures.pool, NULL);
    pthread_mutex_destroy(&tm->idle.mutex);

    free(tm->seated);
    free(tm->chooser);
    free(tm->spawn_log);
    free(tm);
    return status;
}

ce_status ce_open(TaskManager **tm, const ce_options *options) {
    if (!tm)
        return error_set(CE_ERR_USAGE, "ce_open: the place for the manager is NULL");
    *tm = memory_allocate_zeroed(sizeof **tm);
    if (!*tm)
        return error_no_memory();
    initialise(*tm);
    ce_options resolved = options ? *options : (ce_options){0};
    ce_status status = start(*tm, &resolved);
    if (status != CE_OK) {
        destroy(*tm, false);
        *tm = NULL;
    }
    return status;
}

ce_status ce_close(TaskManager *tm) {
    if (!tm)
        return CE_OK;
    const struct worker *caller = worker_of(tm);
    if (caller && (caller->scope->parent || caller->is_in_post || caller->role == ROLE_SPE))
        return error_set(CE_ERR_USAGE, "ce_close is not for use inside a task or a post");
    /* Whichever thread closes is the last one left to run the PPE's tasks. */
    struct worker *self = tm->seated[SEAT_PPE];
    worker_adopt(self);
    self->stack_limit = 0;
    tm->is_closing = true;
    ce_status status = wait_for_scope(self);
    ce_status returned = destroy(tm, tm->prints_stats);
    return returned != CE_OK ? returned : status;
}
