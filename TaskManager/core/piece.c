#include "core/piece.h"

#include "core/place.h"

#include <stdlib.h>

/* More would not fit a kernel's arguments on every device, and packing moves whole entries. */
enum { MAX_ENTRIES = 6, MAX_PARAMS = 8 };
/* Each output is compared with each entry. */
enum { MAX_SHARED_ENTRIES = 64 };

int piece_axis(const ce_geometry_ *geometry) {
    return geometry->groups[2] > 1 ? 2 : geometry->groups[1] > 1 ? 1 : 0;
}

static int64_t stride_along(ce_slice slice, int axis) {
    return ce_slice_start_(slice, axis == 0, axis == 1, axis == 2) - slice.offset;
}

/* Offsets in the entry, not yet clipped at its ends. */
struct reach {
    int64_t start, end;
};

static struct reach reach_of(const ce_geometry_ *geometry, ce_slice slice, int64_t size, struct piece piece) {
    int64_t lowest = slice.offset, highest = slice.offset;
    for (int axis = 0; axis < 3; axis++) {
        bool is_cut = axis == piece_axis(geometry);
        int64_t first = stride_along(slice, axis) * (is_cut ? piece.first : 0);
        int64_t last = stride_along(slice, axis) * ((is_cut ? piece.end : geometry->groups[axis]) - 1);
        lowest += ce_least_(first, last);
        highest += first > last ? first : last;
    }
    int64_t halo = ce_least_(slice.halo, size), run = ce_least_(slice.bytes, size) + halo;
    if (!slice.pitch)
        return (struct reach){lowest - halo, highest + run};
    int64_t more_rows = size / slice.pitch, halo_rows = ce_least_(slice.halo_rows, more_rows);
    return (struct reach){lowest - halo - halo_rows * slice.pitch,
                          highest + ce_least_(run, slice.pitch - highest % slice.pitch) +
                              (ce_least_(slice.rows - 1, more_rows) + halo_rows) * slice.pitch};
}

struct range piece_range(struct ce_task *task, int list, uint32_t i, struct piece piece) {
    struct range whole = task_range(task, list, i);
    if (piece.end == 0 || !task_slice(task, list, i).bytes || task_entry_mode(task, list, i).reduction)
        return whole;
    int64_t size = (int64_t)range_bytes(whole);
    struct reach reach = reach_of(&task->details->options.geometry, task_slice(task, list, i), size, piece);
    return (struct range){whole.start + (uintptr_t)(reach.start > 0 ? reach.start : 0),
                          whole.start + (uintptr_t)ce_least_(reach.end, size)};
}

/* An entry that interleaves with an output could have bytes in another piece's range. */
static bool interleaves(struct ce_task *task, uint32_t output) {
    struct range range = task_range(task, OUTPUTS, output);
    ce_slice slice = task_slice(task, OUTPUTS, output);
    for (int list = 0; list < LISTS; list++) {
        for (uint32_t i = 0; i < task->counts[list]; i++) {
            struct range other = task_range(task, list, i);
            bool is_same = other.start == range.start && task_slice(task, list, i).offset == slice.offset;
            if (!is_same && !range_is_empty(range_intersection(range, other)))
                return true;
        }
    }
    return false;
}

static bool can_cut_output(struct ce_task *task, uint32_t i) {
    const ce_geometry_ *geometry = &task->details->options.geometry;
    ce_slice slice = task_slice(task, OUTPUTS, i);
    int64_t size = (int64_t)range_bytes(task_range(task, OUTPUTS, i));
    if (size == 0 || !slice.bytes)
        return size == 0;
    int64_t stride = llabs(stride_along(slice, piece_axis(geometry)));
    struct reach one = reach_of(geometry, slice, size, (struct piece){0, 1});
    return one.end - one.start <= stride && (!slice.pitch || stride % slice.pitch == 0) &&
           !interleaves(task, i);
}

bool piece_can_cut(struct ce_task *task) {
    const struct task_options *options = &task->details->options;
    bool can = options->is_sliced && !options->reduces && !options->flips && !options->runs_in_store &&
               geometry_groups(&options->geometry) > 1 && options->param_count <= MAX_PARAMS &&
               task->counts[INPUTS] + task->counts[OUTPUTS] <= MAX_ENTRIES;
    for (uint32_t i = 0; can && i < task->counts[OUTPUTS]; i++)
        can = can_cut_output(task, i);
    return can;
}

bool piece_can_share(struct ce_task *task) {
    const struct task_options *options = &task->details->options;
    bool can = geometry_groups(&options->geometry) > 1 && !options->flips &&
               !cpu_version_of(task->definition)->runs_once &&
               task->counts[INPUTS] + task->counts[OUTPUTS] <= MAX_SHARED_ENTRIES;
    for (uint32_t i = 0; can && i < task->counts[OUTPUTS]; i++)
        can = task_mode(task, i).reduction != CE_NO_REDUCTION || can_cut_output(task, i);
    return can;
}

struct piece piece_units(const struct ce_task *task) {
    const struct task_options *options = &task->details->options;
    if (LIKELY(options->piece.end == 0))
        return (struct piece){0, task_units(task)};
    int64_t each = task_units(task) / options->geometry.groups[piece_axis(&options->geometry)];
    return (struct piece){options->piece.first * each, options->piece.end * each};
}
