#include "survey.h"

static int64_t item_number(const SchedTask *s) {
    return (s->item_z * s->items_y + s->item_y) * s->items_x + s->item_x;
}

/* Each item writes down what it sees. Each group sums its items' places in the index space, by halving in
 * local memory. Both outputs are sliced by group. */
static int survey_groups(SchedTask *s, void *rbuf, void *wbuf) {
    (void)rbuf;
    CE_GLOBAL ItemView *views = ce_get_output(s, wbuf, 0);
    CE_GLOBAL uint32_t *sum = ce_get_output(s, wbuf, 1);
    CE_LOCAL uint32_t *partial = ce_get_local(s);
    int64_t items = s->items_x * s->items_y * s->items_z;
    CE_PHASE (s) {
        int64_t place = (s->z * s->ny + s->y) * s->nx + s->x;
        CE_GLOBAL ItemView *view = views + item_number(s);
        view->axes[0] = axis_view(s->x, s->nx, s->group_x, s->groups_x, s->item_x, s->items_x);
        view->axes[1] = axis_view(s->y, s->ny, s->group_y, s->groups_y, s->item_y, s->items_y);
        view->axes[2] = axis_view(s->z, s->nz, s->group_z, s->groups_z, s->item_z, s->items_z);
        ce_atomic_add(&view->visits, 1U);
        partial[item_number(s)] = (uint32_t)place;
    }
    for (int64_t gap = 1; gap < items; gap *= 2) {
        CE_PHASE (s) {
            int64_t i = item_number(s);
            if (i % (2 * gap) != 0 || i + gap >= items)
                continue;
            partial[i] += partial[i + gap];
        }
    }
    CE_PHASE (s) {
        if (item_number(s) == 0)
            *sum = partial[0];
    }
    return 0;
}
CE_DEFINE_TASK(survey_groups);

/* Reverses this group's slice through local memory, which needs every item's store before any load. It starts
 * at word (parameter 0) there. */
static int reverse_slice(SchedTask *s, void *rbuf, void *wbuf) {
    CE_GLOBAL const uint32_t *in = ce_get_input(s, rbuf, 0);
    CE_GLOBAL uint32_t *out = ce_get_output(s, wbuf, 0);
    CE_LOCAL uint32_t *memory = ce_get_local(s);
    CE_LOCAL uint32_t *staged = memory + ce_get_param(s, 0);
    int64_t count = ce_get_input_size(s, 0) / 4;
    CE_PHASE (s) {
        for (int64_t i = s->item_x; i < count; i += s->items_x)
            staged[i] = in[i];
    }
    CE_PHASE (s) {
        for (int64_t i = s->item_x; i < count; i += s->items_x)
            out[i] = staged[count - 1 - i];
    }
    return (uintptr_t)memory % 64 == 0 ? 0 : 1;
}
CE_DEFINE_TASK(reverse_slice);

/* Each of these reverses a word for each item in place, so an item must keep what it read before a barrier.
 */
static int reverse_in_buffer(SchedTask *s, void *rbuf, void *wbuf) {
    CE_GLOBAL uint32_t *words = ce_get_output(s, wbuf, 0);
    uint32_t opposite = words[s->items_x - 1 - s->item_x];
    CE_PHASE (s)
        words[s->item_x] = opposite;
    return 0;
}
CE_DEFINE_TASK(reverse_in_buffer);

static int reverse_in_local_memory(SchedTask *s, void *rbuf, void *wbuf) {
    CE_GLOBAL uint32_t *words = ce_get_output(s, wbuf, 0);
    CE_LOCAL uint32_t *staged = ce_get_local(s);
    uint32_t opposite = 0;
    CE_PHASE (s)
        staged[s->item_x] = words[s->item_x];
    CE_PHASE (s)
        opposite = staged[s->items_x - 1 - s->item_x];
    CE_PHASE (s)
        staged[s->item_x] = opposite;
    words[s->item_x] = staged[s->item_x];
    return 0;
}
CE_DEFINE_TASK(reverse_in_local_memory);
