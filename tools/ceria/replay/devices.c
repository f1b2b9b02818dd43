/* A GPU, with the habits of device/driver.c: its queue runs in order, a task joins its predecessors there
 * early, and one that is timed or split has the device to itself. */
#include "platform.h"

#include "os/memory.h"

static void fill(Device *device);
static void enqueue(Device *device, Share *share);

static const Node *node_at(const Device *device, uint32_t node) {
    return &device->platform->simulation->graph->nodes.at[node];
}

static bool runs_alone(const Device *device, const struct ce_task *record) {
    const struct placement *placement = placement_of(&device->platform->placer, record);
    return placement->is_timed || placement->is_split;
}

static bool has_room(const Device *device) {
    return !device->is_taken && device->flights < MAX_FLIGHTS;
}

static void try_early(Device *device, uint32_t node) {
    Platform *platform = device->platform;
    Simulation *simulation = platform->simulation;
    if (device->credits[node] == 0 || device->credits[node] != simulation->nodes[node].unmet ||
        node_at(device, node)->kind != NODE_TASK || !has_room(device))
        return;
    struct ce_task *record = record_of(platform, node);
    if (!record || record->job.seat != UNSEATED ||
        simulation->workload->work[node_at(device, node)->task].first_commuter != NONE ||
        !(placement_of(&platform->placer, record)->candidates >> device->executor.number & 1))
        return;
    if (placer_place_early(&platform->placer, record, &device->executor) && !runs_alone(device, record))
        enqueue(device, new_share(simulation, node, record, WHOLE_TASK));
}

void devices_try_early(Platform *platform, uint32_t node) {
    for (int i = 0; i < platform->placer.gpus; i++)
        try_early(&platform->devices[i], node);
}

static void credit_successors(Device *device, const Share *share, bool is_queued) {
    const Node *node = node_at(device, share->node);
    const uint32_t *successors = device->platform->simulation->graph->successors + node->first_successor;
    for (uint32_t i = 0; i < node->successor_count; i++) {
        device->credits[successors[i]] += is_queued ? 1 : UINT32_MAX;
        if (is_queued)
            try_early(device, successors[i]);
    }
}

static void land(Simulation *simulation, void *subject) {
    Share *share = subject;
    Device *device = share->device;
    device->flights--;
    if (!device->is_taken)
        credit_successors(device, share, false);
    device->is_taken = false;
    platform_end_share(simulation, share, NULL);
    fill(device);
}

/* The uploads and the body are timed apart. */
static int64_t upload(Device *device, const Share *share) {
    Platform *platform = device->platform;
    uint64_t before = platform->uploaded;
    int64_t ready_ns = fetch_share(platform, &device->memory, share);
    if (placement_of(&platform->placer, share->record)->is_timed && share->piece.end == 0) {
        share->record->details->orders.started_ns = ready_ns;
        costs_record_transfer(platform->placer.costs, &device->carrier, false, platform->uploaded - before,
                              ready_ns - platform->simulation->now);
    }
    return ready_ns;
}

static void queue_kernel(Device *device, const Share *share, int64_t ready_ns) {
    Simulation *simulation = device->platform->simulation;
    const Node *node = node_at(device, share->node);
    const Task *task = task_of(simulation, node);
    struct piece indices = share_of(share, task->indices),
                 ns = share_of(share, simulation->workload->work[node->task].gpu_ns);
    Event kernel = {.category = EVENT_TASK,
                    .name = task->name,
                    .id = task->id,
                    .amount = indices.end - indices.first,
                    .lane = device->lane,
                    .start = later_of(ready_ns, device->free_ns)};
    device->free_ns = kernel.end = ce_least_(kernel.start + later_of(1, ns.end - ns.first), 2 * MAX_TRACE_NS);
    simulation->prediction.work_ns += (double)(kernel.end - kernel.start);
    simulation->prediction.tasks_away++;
    log_slice(simulation, kernel);
}

/* A launch takes the first part of the round trip, and the news of the end takes the rest. */
static void enqueue(Device *device, Share *share) {
    Simulation *simulation = device->platform->simulation;
    device->is_taken = runs_alone(device, share->record);
    device->flights++;
    int64_t ready_ns = upload(device, share);
    device->issued_ns =
        later_of(device->issued_ns, device->is_taken ? ready_ns : simulation->now) + DEVICE_LAUNCH_NS;
    queue_kernel(device, share, later_of(ready_ns, device->issued_ns));
    share->device = device;
    share->trip = (Appointment){land, share};
    schedule(simulation,
             (double)(device->free_ns - simulation->now + DEVICE_ROUND_TRIP_NS - DEVICE_LAUNCH_NS),
             &share->trip);
    if (!device->is_taken)
        credit_successors(device, share, true);
}

static void fill(Device *device) {
    for (Share *share; (share = device->first_ready) && has_room(device) &&
                       (device->flights == 0 || !runs_alone(device, share->record));) {
        device->first_ready = share->next;
        enqueue(device, share);
    }
}

static bool submit(struct executor *executor, struct ce_task *record, struct piece piece) {
    Device *device = (Device *)executor;
    Simulation *simulation = device->platform->simulation;
    uint32_t node = *node_in(device->platform, record);
    if (piece.end == 0 && simulation->nodes[node].shares > 0) /* it went early */
        return false;
    Share *share = new_share(simulation, node, record, piece);
    *(device->first_ready ? &device->last_ready->next : &device->first_ready) = share;
    device->last_ready = share;
    fill(device);
    return false;
}

static enum fit fit(const struct executor *executor, const ce_definition *definition, int place) {
    return definition->gpu.function ? fit_of_device(((const Device *)executor)->number, place) : UNFIT;
}

static bool open_device(Platform *platform, Device *device, int number) {
    Simulation *simulation = platform->simulation;
    *device = (Device){.executor = {.fit = fit,
                                    .submit = submit,
                                    .memory = &device->memory,
                                    .width = 1,
                                    .max_group_items = SIZE_MAX,
                                    .max_local_bytes = SIZE_MAX,
                                    .max_task_bytes = SIZE_MAX,
                                    .launch_ns = DEVICE_LAUNCH_NS,
                                    .round_trip_ns = DEVICE_ROUND_TRIP_NS},
                       .memory.carrier = &device->carrier,
                       .carrier = {.copy = copy_by_device,
                                   .latency_ns = DEVICE_ROUND_TRIP_NS,
                                   .bytes_per_ns = DEVICE_BYTES_PER_NS},
                       .platform = platform,
                       .number = number,
                       .lane = log_lane(simulation, LANE_GPU, 0, "GPU %d", number),
                       .credits = allocate(simulation->graph->nodes.count, sizeof *device->credits)};
    if (!directory_add(&platform->directory, &device->memory))
        return succeeds(platform, error_no_memory());
    platform->sites[device->memory.number].in_lane = log_lane(simulation, LANE_LINK, 0, "To GPU %d", number);
    platform->sites[device->memory.number].out_lane =
        log_lane(simulation, LANE_LINK, 0, "From GPU %d", number);
    return succeeds(platform, placer_add(&platform->placer, &platform->records, &device->executor));
}

bool devices_open(Platform *platform) {
    platform->devices = allocated(memory_allocate_zeroed(MAX_REPLAY_GPUS * sizeof(Device)));
    for (int i = 0; i < platform->placer.gpus; i++)
        if (!open_device(platform, &platform->devices[i], i))
            return false;
    return true;
}
