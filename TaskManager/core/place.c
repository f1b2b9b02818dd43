#include "core/place.h"

#include "core/cluster.h"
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
    bool is_for_spes = place == CE_SPE_ANY && self->tm->machine.spes > 0;
    if (worker_pins_children(self))
        return is_for_spes && self->role != ROLE_SPE ? SEAT_FIRST_SPE : self->seat;
    return is_for_spes ? ANY_SPE_SEAT : ANY_SEAT;
}

/* Readies the task for a local store, if the version of it for CPUs needs one. */
static ce_status prepare_for_cpu(struct worker *self, struct ce_task *task, int place) {
    const ce_definition *definition = cpu_version_of(task->definition);
    if (!definition->needs_store &&
        !(self->tm->machine.runs_in_stores && !definition->is_host && place != CE_PPE))
        return CE_OK;
    if (!task_details(self, task))
        return error_no_memory();
    task->details->options.runs_in_store = true;
    return CE_OK;
}

static bool needs_spe(const struct ce_task *task) {
    return task->details && task->details->options.runs_in_store;
}

static void take_cpu_version(struct ce_task *task) {
    task->definition = cpu_version_of(task->definition);
    if (task->definition->runs_once && task->details && geometry_groups(&task->details->options.geometry) > 0)
        task->details->options.geometry = single_index;
}

static ce_status place_on_cpu(struct worker *self, struct ce_task *task, int place) {
    if (!task->definition->loops[0])
        return error_set(CE_ERR_USAGE, "it needs a GPU, but is placed on a CPU of the %s backend",
                         self->tm->backend_name);
    ce_status status = prepare_for_cpu(self, task, place);
    task->job.seat =
        (int16_t)cpu_seat(self, needs_spe(task) && place != CE_PPE && !is_exact(place) ? CE_SPE_ANY : place);
    take_cpu_version(task);
    return status;
}

void place_chosen_on_cpu(struct ce_task *task) {
    task->job.seat = needs_spe(task) ? ANY_SPE_SEAT : ANY_SEAT;
    take_cpu_version(task);
}

bool place_fits_device(const struct ce_task *task, const struct device *device) {
    const struct task_options *options = &task->details->options;
    const int64_t *items = options->geometry.items;
    return (size_t)(items[0] * items[1] * items[2]) <= device->max_group_items &&
           options->local_bytes <= device->max_local_bytes;
}

/* The task keeps its portable definition, since a CPU may yet run some or all of it. */
static ce_status place_on_gpu(struct worker *self, struct ce_task *task, int place) {
    const TaskManager *tm = self->tm;
    if (!task->definition->gpu.function)
        return error_set(CE_ERR_USAGE, "it is placed on a GPU, but is a host or CPU task");
    if (!task_details(self, task))
        return error_no_memory();
    bool may_use_cpu =
        place == CE_ANY && tm->machine.spes > 0 && task->definition->loops[0] && !worker_pins_children(self);
    task->details->devices.may_go_early = true;
    task->details->devices.choice.may_use_cpu = may_use_cpu;
    if (is_exact(place) || !(may_use_cpu || tm->machine.gpus > 1))
        task->job.seat = (int16_t)(first_device_seat(tm) + (is_exact(place) ? worker_number(place) : 0));
    else
        task->job.seat = UNCHOSEN_SEAT;
    return may_use_cpu ? prepare_for_cpu(self, task, place) : CE_OK;
}

static bool may_go_to_gpu(const TaskManager *tm, const ce_definition *definition, int place) {
    if (is_exact(place) || place == CE_PPE)
        return is_gpu(place);
    bool stays_on_spes = place == CE_SPE_ANY && tm->machine.spes > 0 && definition->loops[0];
    return tm->machine.gpus > 0 && definition->gpu.function && !stays_on_spes;
}

static bool has_gpu_rank(const struct cluster *cluster, int first, int end) {
    while (first < end && !cluster->ranks[first].has_gpu)
        first++;
    return first < end;
}

/* A local store's mail and signals reach only its own rank. */
static bool may_migrate(const struct worker *self, const ce_definition *definition, int place) {
    return self->tm->machine.cluster && !definition->is_host && !cpu_version_of(definition)->needs_store &&
           place != CE_PPE && !is_exact(place) && !worker_pins_children(self);
}

/* `rank` is -1 for any. */
static ce_status place_on_ranks(struct worker *self, struct ce_task *task, int place, int rank) {
    const struct cluster *cluster = self->tm->machine.cluster;
    const ce_definition *definition = task->definition;
    bool needs_gpu = definition->gpu.function && (place == CE_GPU_ANY || !definition->loops[0]) &&
                     has_gpu_rank(cluster, rank < 0 ? 0 : rank, rank < 0 ? cluster->size : rank + 1);
    if (!needs_gpu && !definition->loops[0])
        return place_on_cpu(self, task, place); /* which says why not */
    if (!task_details(self, task))
        return error_no_memory();
    task->details->devices.errand = (struct errand){.rank = rank,
                                                    .home_seat = (int16_t)cpu_seat(self, place),
                                                    .is_placed = rank >= 0,
                                                    .needs_gpu = needs_gpu};
    task->job.seat = RELAY_SEAT;
    return CE_OK;
}

static ce_status place_on_rank(struct worker *self, struct ce_task *task, int rank) {
    const TaskManager *tm = self->tm;
    if (rank >= manager_ranks(tm))
        return error_set(CE_ERR_USAGE, "CE_RANK(%d) does not exist: the %s backend has %d here", rank,
                         tm->backend_name, manager_ranks(tm));
    if (rank > 0 && (task->definition->is_host || cpu_version_of(task->definition)->needs_store))
        return error_set(CE_ERR_USAGE, "it is placed on rank %d, but is a host task or uses a local store",
                         rank);
    return place_on_ranks(self, task, CE_ANY, rank);
}

ce_status place_task(struct worker *self, struct ce_task *task) {
    const TaskManager *tm = self->tm;
    int place = task->job.place != CE_PPE && tm->machine.accepts_every_place ? CE_ANY : task->job.place;
    if (UNLIKELY(place >= FIRST_RANK_PLACE)) {
        if (place > FIRST_RANK_PLACE || may_migrate(self, task->definition, CE_ANY))
            return place_on_rank(self, task, place - FIRST_RANK_PLACE);
        place = CE_ANY;
    }
    if (UNLIKELY(may_migrate(self, task->definition, place)))
        return place_on_ranks(self, task, place, -1);
    ce_status status = is_exact(place) ? check_exists(tm, place) : CE_OK;
    if (status != CE_OK)
        return status;
    return may_go_to_gpu(tm, task->definition, place) ? place_on_gpu(self, task, place)
                                                      : place_on_cpu(self, task, place);
}
