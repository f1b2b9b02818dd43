/* A line of complex points, spread over the registers of some items, and the ways to move them between
 * those items. Slot k of an item holds point `item + k * items`. The lines of a group alternate,
 * item by item and in local memory, so that neighbouring items reach for neighbouring lines' bins. */

enum { ROUNDS = SLOTS / ROUND_POINTS, LOCAL_BANKS = 32 };

typedef struct Line {
    uint number; /* among all the lines of the launch */
    uint item, items;
    uint lane, lanes; /* among the lines of the group */
    __local float *window;
} Line;

INLINE Line line_of(const SchedTask *s) {
    Line line;
    line.number = (uint)s->x;
    line.item = (uint)s->item_y;
    line.items = (uint)s->items_y;
    line.lane = (uint)s->item_x;
    line.lanes = (uint)s->items_x;
    line.window = ce_get_local(s);
    return line;
}

INLINE uint line_length(const Line *line) {
    return line->items * SLOTS;
}

INLINE uint point_in_slot(const Line *line, uint slot) {
    return line->item + slot * line->items;
}

/* Shifts each block that `run` items write by `run` banks. It distributes over a sum of terms that share no
 * bits, which lets the callers split off a constant offset. */
INLINE uint skewed(const Line *line, uint run, uint index) {
    uint block = run * SLOTS, banks = LOCAL_BANKS / line->lanes;
    return (index + index / (block > banks ? block : banks) * run) * line->lanes;
}

/* Real and imaginary parts go one after the other, which halves the local memory. */
INLINE void regroup_part(const Line *line, uint run, const float *sent, float *received) {
    uint senders = line->items / ROUNDS, sender = line->item % senders; /* in one round */
    __local float *to =
        line->window + line->lane + skewed(line, run, sender / run * run * SLOTS + sender % run);
    __local const float *from = line->window + line->lane + skewed(line, run, line->item);
#pragma unroll
    for (uint round = 0; round < ROUNDS; round++) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (round == line->item / senders) {
#pragma unroll
            for (uint k = 0; k < SLOTS; k++)
                to[skewed(line, run, k * run)] = sent[k];
        }
        barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll
        for (uint k = 0; k < ROUND_POINTS; k++)
            received[round * ROUND_POINTS + k] = from[skewed(line, run, k * line->items)];
    }
}

/* Restores the order of the slots after a pass which left each `run` of items with a block of consecutive
 * points. A block must fit the window. */
INLINE void regroup(const Line *line, uint run, float2 *points) {
    float sent[SLOTS], real[SLOTS], imaginary[SLOTS];
#pragma unroll
    for (uint k = 0; k < SLOTS; k++)
        sent[k] = points[k].x;
    regroup_part(line, run, sent, real);
#pragma unroll
    for (uint k = 0; k < SLOTS; k++)
        sent[k] = points[k].y;
    regroup_part(line, run, sent, imaginary);
#pragma unroll
    for (uint k = 0; k < SLOTS; k++)
        points[k] = (float2)(real[k], imaginary[k]);
}

/* Swaps points n/2 + i and n - i, so that point n - i lies half the slots above point i, in the same item.
 * Point n/2 stays, above point 0. */
INLINE void reverse_upper_half(const Line *line, float2 *points) {
    const uint count = SLOTS / 2, batch = ROUND_POINTS / 2;
    uint partner = (line->items - line->item) % line->items;
    __local float2 *window = (__local float2 *)line->window + line->lane;
    float2 *upper = points + count, sent[SLOTS / 2];
#pragma unroll
    for (uint k = 0; k < count; k++) {
        float2 own = upper[(count - k) % count], partners = upper[count - 1 - k];
        sent[k] = line->item == 0 ? own : partners;
    }
#pragma unroll
    for (uint first = 0; first < count; first += batch) {
        barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll
        for (uint k = 0; k < batch; k++)
            window[(k * line->items + partner) * line->lanes] = sent[first + k];
        barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll
        for (uint k = 0; k < batch; k++)
            upper[first + k] = window[point_in_slot(line, k) * line->lanes];
    }
}
