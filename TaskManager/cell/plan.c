#include "cell/plan.h"

#include "core/task/footprint.h"
#include "os/memory.h"

#include <stdlib.h>

/* Strips of about one command for each entry stay in the host's first cache while the checker reads them. */
enum { STRIP_BYTES = CE_DMA_MAX_BYTES };
/* A body that allocates for itself gets the rest. */
enum { MANUAL_TASK_SHARE = 4 };
/* The software cache likewise. */
enum { GATHERING_TASK_SHARE = 2 };

static void allocate_arrays(struct plan *plan, struct spu *spu) {
    size_t count = (size_t)plan->count,
           each = sizeof(struct stream) + sizeof(ce_buffer_) + 2 * sizeof(ce_slice);
    void *scratch = array_reserve(spu->scratch, &spu->scratch_capacity, count + 1, each);
    if (!scratch)
        spu_no_memory(spu);
    plan->streams = spu->scratch = scratch;
    plan->buffers = (void *)(plan->streams + count);
    plan->slices = (void *)(plan->buffers + count);
    plan->layouts = plan->slices + count;
}

static bool is_in_place(const struct call_entry *input, const struct call_entry *output) {
    return input->at.offset == output->at.offset && input->size == output->size &&
           slices_are_equal(&input->slice, &output->slice);
}

/* An input in place needs its old bytes, whatever the output promises. */
static void find_twin(struct plan *plan, struct stream *input, int first_output) {
    for (struct stream *output = plan->streams + first_output; output < plan->streams + plan->count;
         output++) {
        if (!input->is_idle && !output->is_idle && is_in_place(input->entry, output->entry)) {
            input->twin = output;
            input->is_idle = true;
            output->is_fresh = false;
        }
    }
}

static void init_streams(struct plan *plan, const struct task_call *task) {
    int inputs = task->counts[INPUTS];
    for (int i = 0; i < plan->count; i++) {
        struct stream *stream = &plan->streams[i];
        const struct call_entry *entry = &task->entries[i];
        stream_init(stream, entry, task->geometry.groups);
        stream->list = i < inputs ? INPUTS : OUTPUTS;
        stream->number = i < inputs ? i : i - inputs;
        stream->is_idle = entry->size == 0 || (entry->mode.is_remote && task->definition->needs_store);
        stream->is_fresh = entry->mode.overwrite && !entry->mode.is_tangled;
        plan->slices[i] = plan->layouts[i] = entry->slice;
        if (!stream->is_idle) {
            plan->layouts[i].stride_x = stream->stride;
            plan->layouts[i].pitch = stream->pitch;
        }
    }
    for (int i = 0; i < inputs; i++)
        find_twin(plan, &plan->streams[i], inputs);
}

static bool moves_along(const struct stream *stream, const int64_t groups[3], int axis) {
    return groups[axis] > 1 && slice_stride(&stream->slice, axis);
}

static int slot_count(const struct plan *plan, const struct stream *stream, const int64_t groups[3]) {
    bool moves =
        moves_along(stream, groups, 0) || moves_along(stream, groups, 1) || moves_along(stream, groups, 2);
    return stream->is_idle ? 0 : plan->is_double_buffered && moves ? 2 : 1;
}

static size_t bytes_needed(const struct plan *plan, const struct task_call *task) {
    size_t bytes = round_up(task->local_bytes, LINE_BYTES);
    for (const struct stream *stream = plan->streams; stream < plan->streams + plan->count; stream++)
        bytes += (size_t)slot_count(plan, stream, task->geometry.groups) *
                 stream_slot_bytes(stream, plan->strip_groups);
    return bytes;
}

/* Slices that coincide across rows would partly overlap as longer windows. */
static int64_t longest_strip(const struct plan *plan, int64_t row_groups) {
    int64_t groups = row_groups;
    for (const struct stream *stream = plan->streams; stream < plan->streams + plan->count; stream++)
        if (!stream->is_idle && stream->slice.stride_x)
            groups =
                ce_least_(groups, stream->entry->mode.is_tangled ? 1 : STRIP_BYTES / llabs(stream->stride));
    return groups > 1 ? groups : 1;
}

static _Noreturn void fail_to_fit(struct spu *spu, const struct plan *plan, size_t needed) {
    const struct stream *largest = NULL;
    for (const struct stream *stream = plan->streams; stream < plan->streams + plan->count; stream++)
        if (!stream->is_idle && (!largest || stream->span > largest->span))
            largest = stream;
    error_format("it needs %zu bytes of the local store, and %zu are available; ", needed, heap_room(spu));
    if (largest && (size_t)largest->span > spu->call->task.local_bytes)
        error_format("%sgive %s %d %s, ", ce_error(NULL), largest->list == INPUTS ? "input" : "output",
                     largest->number,
                     largest->slice.bytes                      ? "smaller slices"
                     : spu->call->task.definition->needs_store ? "slices, or make it remote"
                                                               : "slices");
    else
        error_format("%sask for less local memory, ", ce_error(NULL));
    spu_fail(spu, CE_ERR_MEMORY, NULL, "%sor raise CERIA_STORE_KIB", ce_error(NULL));
}

/* Leaves the gathered inputs in main memory, if even the smallest plan has no room for them. */
static void leave_gathered_outside(struct plan *plan, const struct task_call *task, size_t room) {
    plan->gathers = plan->is_double_buffered = false;
    plan->strip_groups = 1;
    if (bytes_needed(plan, task) <= room)
        return;
    for (int i = 0; i < task->counts[INPUTS]; i++) {
        struct stream *stream = &plan->streams[i];
        if (stream->entry->mode.is_gathered && !stream->is_idle) {
            plan->gathers = stream->is_idle = stream->is_cached = true;
            plan->layouts[i] = plan->slices[i];
        }
    }
}

static void fit(struct plan *plan, struct spu *spu, int64_t row_groups) {
    const struct task_call *task = &spu->call->task;
    size_t room = heap_room(spu);
    leave_gathered_outside(plan, task, room);
    size_t budget = room / (task->definition->needs_store ? MANUAL_TASK_SHARE
                            : plan->gathers               ? GATHERING_TASK_SHARE
                                                          : 1);
    plan->is_double_buffered = true;
    plan->strip_groups = longest_strip(plan, row_groups);
    while (bytes_needed(plan, task) > budget && plan->strip_groups > 1)
        plan->strip_groups /= 2;
    plan->is_double_buffered = bytes_needed(plan, task) <= budget;
    if (bytes_needed(plan, task) > room)
        fail_to_fit(spu, plan, bytes_needed(plan, task));
}

/* A window that comes back, after another has taken its slot, has been written in part. */
static bool comes_back(const struct plan *plan, const struct stream *stream, const int64_t groups[3]) {
    bool has_moved = moves_along(stream, groups, 0) && plan->strip_groups < groups[0];
    for (int axis = 1; axis < 3; axis++) {
        if (has_moved && groups[axis] > 1 && !moves_along(stream, groups, axis))
            return true;
        has_moved |= moves_along(stream, groups, axis);
    }
    return false;
}

void plan_make(struct plan *plan, struct spu *spu, int64_t row_groups) {
    const struct task_call *task = &spu->call->task;
    const int64_t *groups = task->geometry.groups;
    plan->count = task->counts[INPUTS] + task->counts[OUTPUTS];
    allocate_arrays(plan, spu);
    init_streams(plan, task);
    fit(plan, spu, row_groups);

    size_t bytes = bytes_needed(plan, task);
    char *memory = plan->local_memory = bytes ? heap_take(spu, bytes, FOR_RUN, NULL) : spu->store;
    memory += round_up(task->local_bytes, LINE_BYTES);
    for (struct stream *stream = plan->streams; stream < plan->streams + plan->count; stream++) {
        for (int i = 0; i < slot_count(plan, stream, groups); i++) {
            stream->windows[i].slot = memory;
            memory += stream_slot_bytes(stream, plan->strip_groups);
        }
        stream->is_fresh &= !comes_back(plan, stream, groups);
    }
}
