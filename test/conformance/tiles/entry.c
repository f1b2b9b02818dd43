#include "entry.h"

static size_t least(size_t a, size_t b) {
    return a < b ? a : b;
}

static size_t span_of(const Entry *entry) {
    return (entry->sizes[2] - 1) * entry->pitches[2] + (entry->sizes[1] - 1) * entry->pitches[1] +
           entry->sizes[0];
}

/* Most lie on one coarse grid, so that they often coincide, touch, or contain each other. */
static Entry draw_layout(uint64_t *random) {
    static const size_t pitches[] = {32, 32, 32, 32, 64, 48, 37};
    size_t pitch = pitches[draw(random, COUNT_OF(pitches))], grain = draw(random, 3) ? 8 : 1;
    Entry entry = {.kind = RUN + (int)draw(random, 3), .pitches = {1, pitch, 8 * pitch}};
    entry.sizes[0] = grain * (1 + draw(random, (draw(random, 4) ? 16 : pitch) / grain));
    entry.sizes[1] = grain > 1 ? 4 * (1 + draw(random, 2)) : 1 + draw(random, 8);
    entry.sizes[2] = entry.kind == TILE || draw(random, 3) == 0 ? 1 : 1 + draw(random, 4);
    if (entry.kind == BOX && draw(random, 4) == 0)
        entry.pitches[2] += draw(random, 20);
    if (entry.kind == RUN) {
        entry.pitches[1] = entry.sizes[0] = draw(random, 2) ? pitch : entry.sizes[0];
        entry.pitches[2] = entry.sizes[0] * entry.sizes[1];
    }
    entry.start = draw(random, GRID_BYTES - span_of(&entry) + 1);
    if (grain > 1)
        entry.start = entry.start / (4 * pitch) * (4 * pitch) + entry.start % pitch / grain * grain;
    return entry;
}

static bool draw_slices(uint64_t *random, Entry *entry, const size_t groups[3], bool is_output) {
    entry->is_sliced = true;
    for (int i = 0; i < 3; i++) {
        size_t room = (entry->sizes[i] - 1) / (groups[i] > 1 ? groups[i] - 1 : 1);
        if (is_output && groups[i] > 1 && room == 0)
            return false;
        entry->steps[i] = groups[i] > 1 && room > 0 ? 1 + draw(random, room) : 0;
        size_t longest = is_output && groups[i] > 1 ? entry->steps[i] : entry->sizes[i];
        entry->lengths[i] = draw(random, 2) && entry->steps[i] ? entry->steps[i] : 1 + draw(random, longest);
        entry->origins[i] =
            draw(random, 2) * draw(random, entry->sizes[i] - (groups[i] - 1) * entry->steps[i]);
        entry->halos[i] = is_output ? 0 : draw(random, 3);
    }
    return true;
}

Entry draw_entry(uint64_t *random, const size_t groups[3], bool is_output) {
    bool has_indices = groups[0] * groups[1] * groups[2] > 1;
    for (;;) {
        Entry entry = draw_layout(random);
        bool is_sliced = has_indices ? is_output || draw(random, 4) : draw(random, 6) == 0;
        if (!is_sliced || draw_slices(random, &entry, groups, is_output))
            return entry;
    }
}

static ce_slice slice_of(const Entry *entry) {
    const size_t *pitches = entry->pitches;
    ce_slice slice = ce_with_halo(ce_tiles(entry->lengths[0], entry->lengths[1], pitches[1]), entry->halos[0],
                                  entry->halos[1]);
    slice.stride_x = (int64_t)entry->steps[0];
    slice.stride_y = (int64_t)(entry->steps[1] * pitches[1]);
    slice.offset =
        (int64_t)(entry->origins[0] + entry->origins[1] * pitches[1] + entry->origins[2] * pitches[2]);
    if (entry->sizes[2] == 1)
        return slice;
    slice.stride_z = (int64_t)(entry->steps[2] * pitches[2]);
    slice.planes = (int64_t)entry->lengths[2];
    slice.plane_pitch = (int64_t)pitches[2];
    return ce_with_halo_planes(slice, entry->halos[2]);
}

ListElement entry_element(const Entry *entry, const uint8_t *arena) {
    ListElement element = {.addr = arena + entry->start,
                           .size = entry->kind == RUN ? span_of(entry) : entry->sizes[0]};
    if (entry->kind >= TILE)
        element.rows = entry->sizes[1], element.pitch = entry->pitches[1];
    if (entry->kind == BOX)
        element.planes = entry->sizes[2], element.plane_pitch = entry->pitches[2];
    if (entry->is_sliced)
        element.slice = slice_of(entry);
    return element;
}

size_t entry_view(const Entry *entry, const size_t index[3], ce_shape *shape) {
    *shape = (ce_shape){.rows = 1,
                        .planes = 1,
                        .pitch = (int64_t)entry->pitches[1],
                        .plane_pitch = (int64_t)entry->pitches[2]};
    if (entry->kind <= RUN && !entry->is_sliced)
        return shape->bytes = entry->kind == RUN ? (int64_t)span_of(entry) : 0, entry->start;
    int64_t *lengths[] = {&shape->bytes, &shape->rows, &shape->planes};
    int64_t *before[] = {&shape->before, &shape->above, &shape->front};
    int64_t *after[] = {&shape->after, &shape->below, &shape->back};
    size_t start = entry->start;
    for (int i = 0; i < 3; i++) {
        size_t first = entry->origins[i] + index[i] * entry->steps[i], rest = entry->sizes[i] - first;
        size_t length = entry->is_sliced ? least(entry->lengths[i], rest) : rest;
        *lengths[i] = (int64_t)length;
        *before[i] = (int64_t)least(entry->halos[i], first);
        *after[i] = (int64_t)least(entry->halos[i], rest - length);
        start += first * entry->pitches[i];
    }
    return start;
}

void find_index(size_t i, const size_t groups[3], size_t index[3]) {
    index[0] = i % groups[0];
    index[1] = i / groups[0] % groups[1];
    index[2] = i / groups[0] / groups[1];
}

ByteSet entry_bytes(const Entry *entry, const size_t groups[3]) {
    ByteSet set = {0};
    for (size_t i = 0, index[3]; i < groups[0] * groups[1] * groups[2]; i++) {
        ce_shape shape;
        find_index(i, groups, index);
        int64_t first = (int64_t)entry_view(entry, index, &shape);
        for (int64_t plane = -shape.front; plane < shape.planes + shape.back; plane++) {
            for (int64_t row = -shape.above; row < shape.rows + shape.below; row++) {
                int64_t start = first + plane * shape.plane_pitch + row * shape.pitch;
                for (int64_t at = start - shape.before; at < start + shape.bytes + shape.after; at++)
                    set.bits[at / 64] |= UINT64_C(1) << at % 64;
            }
        }
    }
    return set;
}

bool byte_sets_meet(const ByteSet *a, const ByteSet *b) {
    for (size_t i = 0; i < COUNT_OF(a->bits); i++)
        if (a->bits[i] & b->bits[i])
            return true;
    return false;
}
