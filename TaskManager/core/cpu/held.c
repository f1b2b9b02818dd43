#include "core/cpu/held.h"

#include "core/task/reduce.h"
#include "os/memory.h"
#include "phases/reading.h"

#include <string.h>

/* One held output, and where it is in a copy. */
struct part {
    int output;
    ce_shape shape;
    size_t offset, bytes;
};

static uint32_t bit_if_reduction(const struct ce_task *task, uint32_t output) {
    return task_mode(task, OUTPUTS, output).reduction == CE_NO_REDUCTION ? 0 : output_bit(output);
}

uint32_t held_reductions(const struct ce_task *task, uint32_t outputs) {
    uint32_t reductions = 0;
    for (uint32_t i = 0; i < task->counts[OUTPUTS]; i++)
        reductions |= bit_if_reduction(task, i);
    return reductions & outputs;
}

#define BEFORE_FIRST_PART ((struct part){.output = -1})

/* After the last, the offset is the size of a copy. */
static bool next_part(const struct held *held, struct part *part) {
    part->offset += round_up(part->bytes, sizeof(int64_t));
    while (++part->output < ce_get_output_count(held->group)) {
        if (bit_if_reduction(held->task, (uint32_t)part->output) & held->outputs) {
            part->shape = ce_get_output_shape(held->group, part->output);
            part->bytes = (size_t)(part->shape.rows * part->shape.bytes);
            return true;
        }
    }
    return false;
}

static struct entry_mode mode_of(const struct held *held, const struct part *part) {
    return task_mode(held->task, OUTPUTS, (uint32_t)part->output);
}

static ce_buffer_ part_in(char *copy, const struct part *part) {
    return (ce_buffer_){copy + part->offset, (int64_t)part->bytes};
}

size_t held_copy_bytes(const struct held *held) {
    struct part part = BEFORE_FIRST_PART;
    while (next_part(held, &part)) {
    }
    return part.offset;
}

void held_start_copy(const struct held *held, char *copy) {
    for (struct part part = BEFORE_FIRST_PART; next_part(held, &part);)
        reduction_start_copy(mode_of(held, &part), part_in(copy, &part));
}

void held_merge_copy(const struct held *held, int simd_level, char *total, char *copy) {
    for (struct part part = BEFORE_FIRST_PART; next_part(held, &part);)
        reduction_merge_copy(simd_level, mode_of(held, &part), part_in(total, &part), part_in(copy, &part));
}

static void move(const struct held *held, char *copy, bool is_saving) {
    for (struct part part = BEFORE_FIRST_PART; next_part(held, &part);) {
        char *slice = ce_get_output(held->group, (void *)held->group->frame.buffers[OUTPUTS], part.output);
        for (int64_t row = 0; row < part.shape.rows && part.bytes > 0; row++) {
            char *there = slice + row * part.shape.pitch, *here = copy + part.offset + row * part.shape.bytes;
            memcpy(is_saving ? here : there, is_saving ? there : here, (size_t)part.shape.bytes);
        }
    }
}

void held_save(const struct held *held, char *copy) {
    move(held, copy, true);
}

void held_restore(const struct held *held, char *copy) {
    move(held, copy, false);
}
