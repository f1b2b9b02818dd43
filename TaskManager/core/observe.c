#include "core/observe.h"

#include "core/launch.h"
#include "core/manager.h"
#include "core/settings.h"

#include <stdio.h>

/* The managers of a process share its environment, and must not overwrite each other's traces. */
ce_status observe_open(TaskManager *tm, const char *path) {
    static atomic_uint opened;
    unsigned number = path == settings_variable("CERIA_TRACE") ? ++opened : 1;
    char *numbered = NULL;
    if (number > 1 && asprintf(&numbered, "%s.%u", path, number) < 0)
        return error_no_memory();
    ce_status status = trace_open(&tm->trace, numbered ? numbered : path);
    free(numbered);
    return status;
}

bool observe_add_worker(struct worker *worker) {
    struct trace *trace = worker->tm->trace;
    int spe = worker->seat - SEAT_FIRST_SPE;
    if (worker->role == ROLE_SPE)
        worker->lane = trace_add_lane(trace, "spe", "SPE %d", spe);
    else if (worker->role == ROLE_DEVICE)
        worker->lane = trace_add_lane(trace, "thread", "Driver of GPU %d", spe - worker->tm->machine.spes);
    else if (worker->role == ROLE_PPE)
        worker->lane = trace_add_lane(trace, "ppe", "PPE");
    else
        worker->lane = trace_add_lane(trace, "thread", "Thread");
    return worker->lane;
}

bool observe_add_device(struct trace *trace, struct device *device, int number) {
    device->lanes[KERNEL_LANE] = trace_add_lane(trace, "gpu", "GPU %d: %s", number, device->name);
    device->lanes[UPLOAD_LANE] = trace_add_lane(trace, "link", "To GPU %d", number);
    device->lanes[DOWNLOAD_LANE] = trace_add_lane(trace, "link", "From GPU %d", number);
    for (int i = 0; i < DEVICE_LANES; i++) {
        if (!device->lanes[i])
            return false;
        device->lanes[i]->counts_ns = true;
    }
    return true;
}

static HTask parent_of(const struct scope *scope) {
    return scope->parent ? task_handle(scope->parent) : (HTask){0};
}

/* What ce_set_cpu would take to give the task its seat. */
static int place_of(const struct worker *self, const struct ce_task *task) {
    int seat = task->job.seat, devices = first_device_seat(self->tm);
    if (seat == RELAY_SEAT)
        return task->details->devices.errand.home_seat == ANY_SPE_SEAT ? CE_SPE_ANY : CE_ANY;
    if (seat == UNCHOSEN_SEAT)
        return task->details->devices.choice.may_use_cpu ? CE_ANY : CE_GPU_ANY;
    if (seat == ANY_SEAT || (seat == self->seat && worker_pins_children(self)))
        return CE_ANY;
    if (seat < SEAT_FIRST_SPE)
        return seat == ANY_SPE_SEAT ? CE_SPE_ANY : CE_PPE;
    return seat < devices ? CE_SPE(seat - SEAT_FIRST_SPE) : CE_GPU(seat - devices);
}

HOT APART void observe_spawn(const struct scope *scope, struct ce_task *task) {
    const struct worker *self = worker_for(task);
    HTask handle = task_handle(task), parent = parent_of(scope);
    uint64_t now = clock_ticks(), name = (uintptr_t)task_name(task);
    if (!task->definition) {
        LANE_RECORD(self->lane, EVENT_JOIN, now, HANDLE_FIELDS(handle), (uintptr_t) "join",
                    HANDLE_FIELDS(parent));
    } else if (!job_is_ordinary(&task->job) || task->counts[INPUTS] || task->counts[OUTPUTS]) {
        ce_job job = task_summary(task);
        LANE_RECORD(self->lane, EVENT_SPAWN, now, HANDLE_FIELDS(handle), name, HANDLE_FIELDS(parent),
                    job.bytes, job.input, job.output, (uint64_t)job.indices - 1, (uint64_t)job.priority,
                    (uint64_t)place_of(self, task));
    } else if (parent.slot) {
        LANE_RECORD(self->lane, EVENT_SPAWN, now, HANDLE_FIELDS(handle), name, HANDLE_FIELDS(parent));
    } else {
        LANE_RECORD(self->lane, EVENT_SPAWN, now, HANDLE_FIELDS(handle), name);
    }
}

APART void observe_edge(struct lane *lane, HTask predecessor, struct ce_task *task) {
    HTask handle = task_handle(task);
    if (predecessor.slot && (predecessor.slot != task || predecessor.generation != handle.generation))
        LANE_RECORD(lane, EVENT_EDGE, 0, HANDLE_FIELDS(handle), HANDLE_FIELDS(predecessor));
}

APART void observe_steal(const struct worker *self, struct job *job, int victim_seat) {
    if (self->tm->relay && victim_seat == SEAT_GUEST) /* the relay hands tasks out from there */
        return;
    HTask handle = observed_handle(launch_task_of(job));
    LANE_RECORD(self->lane, EVENT_STEAL, clock_ticks(), HANDLE_FIELDS(handle), (uintptr_t) "steal",
                (uint64_t)self->tm->seated[victim_seat]->lane->number);
}

APART void observe_body(struct lane *lane, struct ce_task *task, uint64_t started, int64_t indices) {
    HTask handle = observed_handle(task);
    LANE_RECORD(lane, EVENT_TASK, started, HANDLE_FIELDS(handle), (uintptr_t)task_name(task),
                clock_ticks() - started, (uint64_t)indices - 1);
}

APART void observe_post(struct lane *lane, struct ce_task *task, uint64_t started) {
    HTask handle = task_handle(task);
    LANE_RECORD(lane, EVENT_POST, started, HANDLE_FIELDS(handle), (uintptr_t)task_name(task),
                clock_ticks() - started);
}

APART void observe_wait(const struct worker *self, const char *name, HTask awaited, uint64_t started) {
    HTask parent = parent_of(self->scope);
    LANE_RECORD(self->lane, EVENT_WAIT, started, HANDLE_FIELDS(awaited), (uintptr_t)name,
                clock_ticks() - started, HANDLE_FIELDS(parent));
}

/* A handle alone must give the id, also a stale one. So each slot gets a run of ids, one for each of its
 * generations, and keeps the first where its parameters were. */
static void reserve_ids(void *slot, void *next_id) {
    struct ce_task *task = slot;
    task->params[0] = *(int64_t *)next_id;
    *(int64_t *)next_id += (int64_t)(task_generation(task) / 2) + (task->definition || task_generation(task));
}

static uint64_t id_of(HTask task) {
    return (uint64_t)task.slot->params[0] + task.generation / 2;
}

ce_status observe_write(TaskManager *tm) {
    pool_visit(&tm->tasks, reserve_ids, &(int64_t){1});
    int workers = tm->policy_machine.workers;
    for (const struct lane *lane = trace_newest_lane(tm->trace); lane; lane = lane->next)
        workers += lane->rank > 0 && strcmp(lane->kind, "spe") == 0;
    return trace_write(tm->trace,
                       &(struct trace_heading){tm->backend_name, tm->policy_table->name, workers, id_of});
}
