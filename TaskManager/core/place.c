#include "core/place.h"

#include "core/manager.h"

static bool is_exact(int place) {
    return place >= CE_SPE(0);
}

static bool is_gpu(int place) {
    return place >= CE_GPU_ANY && place % 2 == CE_GPU_ANY % 2;
}

static int worker_number(int place) {
    return (place - CE_SPE(0)) / 2;
}

static ce_status check_exists(const TaskManager *tm, int place) {
    int count = is_gpu(place) ? tm->machine.gpus : tm->machine.spes;
    const char *kind = is_gpu(place) ? "GPU" : "SPE";
    if (worker_number(place) < count)
        return CE_OK;
    return error_set(CE_ERR_USAGE, "CE_%s(%d) does not exist: the %s backend has %d %ss", kind,
                     worker_number(place), tm->backend_name, count, kind);
}

static int cpu_seat(const struct worker *self, int place) {
    if (place == CE_PPE)
        return SEAT_PPE;
    if (is_exact(place))
        return SEAT_FIRST_SPE + worker_number(place);
    bool needs_spe = place == CE_SPE_ANY && self->tm->machine.spes > 0;
    if (worker_pins_children(self))
        return needs_spe && self->role != ROLE_SPE ? SEAT_FIRST_SPE : self->seat;
    return needs_spe ? ANY_SPE_SEAT : ANY_SEAT;
}

static ce_status place_on_cpu(struct worker *self, struct ce_task *task, int place) {
    const ce_definition *definition =
        task->definition->cpu_version ? task->definition->cpu_version : task->definition;
    bool runs_in_store = definition->needs_store ||
                         (self->tm->machine.runs_in_stores && !definition->is_host && place != CE_PPE);
    if (runs_in_store && place != CE_PPE && !is_exact(place))
        place = CE_SPE_ANY;
    task->job.seat = (int16_t)cpu_seat(self, place);
    task->definition = definition;
    if (!runs_in_store)
        return CE_OK;
    if (!task_details(self, task))
        return error_no_memory();
    task->details->options.runs_in_store = true;
    return CE_OK;
}

static bool belongs_on_gpu(const TaskManager *tm, const ce_definition *definition, int place) {
    if (tm->machine.gpus == 0 || place == CE_PPE)
        return false;
    return definition->gpu.function || (is_exact(place) && is_gpu(place));
}

ce_status place_task(struct worker *self, struct ce_task *task) {
    const TaskManager *tm = self->tm;
    const ce_definition *definition = task->definition;
    int place = task->job.place != CE_PPE && tm->machine.accepts_every_place ? CE_ANY : task->job.place;
    ce_status status = is_exact(place) ? check_exists(tm, place) : CE_OK;
    if (status != CE_OK)
        return status;

    if (belongs_on_gpu(tm, definition, place)) {
        if (!definition->gpu.function)
            return error_set(CE_ERR_USAGE, "it is placed on a GPU, but is a host or CPU task");
        task->job.seat = (int16_t)(first_device_seat(tm) + (is_exact(place) ? worker_number(place) : 0));
        task->definition = definition->gpu_version ? definition->gpu_version : definition;
    } else {
        if (!definition->loops[0])
            return error_set(CE_ERR_USAGE, "it needs a GPU, but is placed on a CPU of the %s backend",
                             tm->backend_name);
        return place_on_cpu(self, task, place);
    }
    return CE_OK;
}
