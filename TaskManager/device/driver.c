/* A device's thread, which keeps its streams full and its link busy; and the executor that leads to it. */
#include "device/driver.h"

#include "core/api/manager.h"
#include "device/exit.h"
#include "device/foresight.h"
#include "device/native.h"
#include "device/routines/routines.h"
#include "os/clock.h"
#include "os/lock.h"

#include <inttypes.h>
#include <stdio.h>

struct driver {
    struct attachment attachment;
    struct executor executor;
    struct exit_watch watch;
    const struct machine *machine;
    struct device *device;
    struct worker *self;
    struct flights flights;
    struct routines routines;

    /* The rest is its thread's own. */
    const struct ce_task *stuck; /* it could not join a stream when `stuck_at` flights had landed */
    uint64_t stuck_at;
    bool is_full; /* there was no room to fetch ahead, and nothing has changed since */
};

static struct streams *streams_of(struct driver *driver) {
    return &driver->flights.offloader.storage.streams;
}

/* ---- The loop ---- */

/* False if the first of the waiting tasks must go on waiting. */
static bool start_first(struct driver *driver) {
    struct flights *flights = &driver->flights;
    const struct visit *visit = waiting_first(&flights->waiting);
    if (!visit || (visit->task == driver->stuck && flights->landed == driver->stuck_at))
        return false;
    struct ce_task *task = visit->task;
    if (task_failure(task) && failure_applies(task)) {
        if (flights_have_stray_uploads(flights))
            return false;
        waiting_remove_first(&flights->waiting);
        flights_finish(flights, task);
        return true;
    }
    int stream = flights_choose_stream(flights, task);
    if (stream < 0)
        return false;
    bool is_queued = flights_add(flights, stream, task);
    if (!is_queued && flights->count > 0) {
        driver->stuck = task;
        driver->stuck_at = flights->landed;
        return false;
    }
    waiting_remove_first(&flights->waiting);
    if (!is_queued && offload_alone(&flights->offloader, task, visit->piece))
        flights_finish(flights, task);
    return true;
}

/* Successors go first, so that one chain ends while the next one's data arrives. False if it queued nothing.
 */
static bool fill(struct driver *driver) {
    bool has_added = flights_add_successors(&driver->flights);
    waiting_receive(&driver->flights.waiting);
    return start_first(driver) || has_added;
}

static bool fetch_ahead(struct driver *driver) {
    struct streams *streams = streams_of(driver);
    if (driver->is_full || !streams_overlap(streams) || !waiting_has_unfetched(&driver->flights.waiting) ||
        streams_count_marks(streams, UPLOAD_STREAM) >= MAX_UPLOADS_AHEAD)
        return false;
    driver->is_full = !waiting_fetch_ahead(&driver->flights.waiting, &driver->flights.offloader.storage);
    return !driver->is_full;
}

static bool has_news(const struct driver *driver) {
    return driver->flights.waiting.arrivals || driver->routines.arrivals;
}

static void rest(struct driver *driver, int64_t idle_ns) {
    struct worker *self = driver->self;
    if (driver->device->is_cpu && driver->flights.count + driver->routines.task_count > TASKS_PER_MARK) {
        idle_nap(&self->sleeper, clock_ns() + CPU_DEVICE_NAP_NS);
    } else if (streams_of(driver)->busy) {
        offload_pause(self, idle_ns);
    } else if (driver->watch.is_awaited) {
        driver->watch.is_awaited = has_news(driver);
    } else if (idle_ns < self->crew->spin_ns) {
        worker_pause(self, idle_ns);
    } else {
        idle_prepare(&self->sleeper, NULL, false);
        if (has_news(driver) || self->crew->idle.is_stopping)
            idle_cancel(&self->sleeper);
        else
            idle_sleep(&self->sleeper, NO_DEADLINE);
    }
}

/* Whether a run of a graph comes before the tasks that are waiting. */
static bool is_turn_of_run(struct driver *driver) {
    const struct ce_task *run = routines_next(&driver->routines);
    if (LIKELY(!run))
        return false;
    waiting_receive(&driver->flights.waiting);
    const struct visit *first = waiting_first(&driver->flights.waiting);
    return !first || comes_after(first->task->job.sequence, run->job.sequence);
}

/* False if there was nothing to do. Asking the device costs, so a busy driver does it once a batch. */
static bool work(struct driver *driver) {
    struct streams *streams = streams_of(driver);
    bool yields = is_turn_of_run(driver);
    if (routines_have_stream(&driver->routines) || (yields && !streams->busy && driver->flights.count == 0))
        return routines_work(&driver->routines, yields);
    uint64_t marks = streams->marks;
    bool has_filled = !yields && fill(driver);
    if (!has_filled)
        FOR_EACH_BUSY_STREAM (stream, streams)
            streams_close_batch(streams, stream);
    bool has_landed = (!has_filled || marks != streams->marks) && flights_land(&driver->flights);
    if (has_filled || has_landed)
        driver->is_full = false;
    return has_filled || (!yields && fetch_ahead(driver)) || has_landed;
}

static void serve(struct worker *self) {
    struct driver *driver = self->duty;
    struct device *device = driver->device;
    for (int64_t idle_since = 0;
         !atomic_load_explicit(&self->crew->idle.is_stopping, memory_order_relaxed);) {
        if (work(driver) || (device->catch_up && device->catch_up(device))) {
            idle_since = 0;
            continue;
        }
        int64_t now = clock_ns();
        idle_since = idle_since ? idle_since : now;
        rest(driver, now - idle_since);
    }
    courier_stop(&driver->flights.courier);
}

/* ---- The executor, and the attachment ---- */

static enum fit fit(const struct executor *executor, const ce_definition *definition, int place) {
    const struct driver *driver = CONTAINER_OF(executor, struct driver, executor);
    return driver->device->version_of(definition) ? fit_of_device(driver->flights.offloader.number, place)
                                                  : UNFIT;
}

static bool is_native(const struct executor *executor, const ce_definition *definition) {
    const struct device *device = CONTAINER_OF(executor, struct driver, executor)->device;
    return !device->is_cpu && version_is_native(device->version_of(definition));
}

static bool submit(struct executor *executor, struct ce_task *task, struct piece piece) {
    struct driver *driver = CONTAINER_OF(executor, struct driver, executor);
    waiting_submit(&driver->flights.waiting, task, piece);
    idle_wake(&driver->self->sleeper);
    return false;
}

static void expect_wait(struct executor *executor, struct scope *scope) {
    struct driver *driver = CONTAINER_OF(executor, struct driver, executor);
    if (streams_overlap(streams_of(driver)))
        foresight_find_final_outputs(&driver->flights, scope);
}

static bool add_lanes(struct driver *driver, struct trace *trace) {
    struct lane **lanes = driver->device->lanes, *own = driver->self->spawner.lane;
    int number = driver->flights.offloader.number;
    snprintf(own->name, sizeof own->name, "Driver of GPU %d", number);
    lanes[KERNEL_LANE] = trace_add_lane(trace, "gpu", "GPU %d: %s", number, driver->device->name);
    lanes[UPLOAD_LANE] = trace_add_lane(trace, "link", "To GPU %d", number);
    lanes[DOWNLOAD_LANE] = trace_add_lane(trace, "link", "From GPU %d", number);
    lanes[BUILD_LANE] = trace_add_lane(trace, "build", "Builds for GPU %d", number);
    lanes[FIRST_LAUNCH_LANE] = trace_add_lane(trace, "build", "First launches on GPU %d", number);
    for (int i = 0; i <= KERNEL_LANE; i++) {
        if (!lanes[i])
            return false;
        lanes[i]->counts_ns = true;
    }
    return true;
}

static ce_status start(struct attachment *attachment, TaskManager *tm, struct worker *helper) {
    struct driver *driver = (struct driver *)attachment;
    struct storage *storage = &driver->flights.offloader.storage;
    driver->machine = &tm->machine;
    driver->self = driver->flights.offloader.helper = helper;
    driver->flights.offloader.placer = &tm->placer;
    driver->flights.courier.directory = &tm->directory;
    driver->flights.waiting.placer = &tm->placer;
    driver->flights.waiting.annex = records_add_annex(&tm->records, sizeof(struct visit));
    if (!directory_add(&tm->directory, &storage->memory) ||
        placer_add(&tm->placer, &tm->records, &driver->executor) != CE_OK ||
        (tm->crew.trace && !add_lanes(driver, tm->crew.trace)))
        return error_no_memory();
    storage_start(storage, &tm->directory, tm->placer.costs);
    snprintf(helper->name, sizeof helper->name, "gpu%d", driver->flights.offloader.number);
    helper->serve = serve;
    helper->duty = driver;
    tm->crew.idle.busy_helpers++;
    exit_watch(&driver->watch, helper);
    return CE_OK;
}

static void close_driver(struct attachment *attachment) {
    struct driver *driver = (struct driver *)attachment;
    exit_unwatch(&driver->watch);
    courier_close(&driver->flights.courier);
    routines_close(&driver->routines);
    waiting_close(&driver->flights.waiting);
    storage_close(&driver->flights.offloader.storage);
    driver->device->close(driver->device);
    free(driver);
}

/* Devices build at the same time. SPEs may carry on meanwhile, and then it is no delay. */
static void add_totals(struct attachment *attachment, struct totals *totals) {
    const struct driver *driver = (struct driver *)attachment;
    const struct storage *storage = &driver->flights.offloader.storage;
    int64_t build_ns = driver->machine->spes ? driver->device->lone_build_ns : driver->device->build_ns;
    totals->build_ns = build_ns > totals->build_ns ? build_ns : totals->build_ns;
    totals->stats.gpu_tasks += driver->self->tasks_run;
    totals->stats.uploads += storage->copies[false];
    totals->stats.upload_bytes += storage->copied_bytes[false];
    totals->stats.downloads += storage->copies[true];
    totals->stats.download_bytes += storage->copied_bytes[true];
}

static void print_stats(struct attachment *attachment, const ce_stats *stats) {
    const struct driver *driver = (struct driver *)attachment;
    if (driver->machine->gpus > 1)
        fprintf(stderr, "ceria: GPU %d, %s: %" PRIu64 " tasks\n", driver->flights.offloader.number,
                driver->device->name, (uint64_t)driver->self->tasks_run);
    if (stats->split_tasks > 0 && driver->flights.offloader.number == 0 && driver->machine->ranks == 0)
        fprintf(stderr, "ceria: split between SPEs and a GPU: %" PRIu64 " tasks\n", stats->split_tasks);
    offload_print_refusals(&driver->flights.offloader);
}

ce_status driver_attach(struct machine *machine, struct device *device, const ce_options *options) {
    struct driver *driver = memory_allocate_zeroed(sizeof *driver);
    if (!driver)
        return device->close(device), error_no_memory();
    if (options->device_mib && device->memory_bytes > (size_t)options->device_mib << 20)
        device->memory_bytes = (size_t)options->device_mib << 20;
    if (machine->gpus == 0) {
        machine->device_name = device->name;
        machine->device_is_cpu = device->is_cpu;
    }
    storage_open(&driver->flights.offloader.storage, device);
    driver->attachment = (struct attachment){true, start, close_driver, add_totals, print_stats, NULL};
    driver->executor = (struct executor){.fit = fit,
                                         .submit = submit,
                                         .is_native = is_native,
                                         .name = device->name,
                                         .expect_wait = expect_wait,
                                         .delegate = &driver->routines.delegate,
                                         .memory = &driver->flights.offloader.storage.memory,
                                         .width = 1,
                                         .max_group_items = device->max_group_items,
                                         .max_local_bytes = device->max_local_bytes,
                                         .max_task_bytes = device->memory_bytes,
                                         .launch_ns = DEVICE_LAUNCH_NS,
                                         .round_trip_ns = DEVICE_ROUND_TRIP_NS};
    driver->device = device;
    flights_open(&driver->flights, &driver->executor);
    routines_open(&driver->routines, &driver->flights.offloader);
    courier_open(&driver->flights.courier, &driver->flights.offloader.storage.carrier);
    driver->flights.offloader.storage.eviction.foresee = foresight_find_uses;
    driver->flights.offloader.number = machine->gpus++;
    machine_attach(machine, &driver->attachment);
    return CE_OK;
}
