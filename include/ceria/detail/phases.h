/* CE_PHASE, from <ceria/task.h>. It ends in a `switch`, so that `break` leaves the phase as `continue` does.
 */
#ifndef CERIA_DETAIL_PHASES_H
#define CERIA_DETAIL_PHASES_H

#ifdef CE_GPU_CODE
#if CE_GROUPED_
#define CE_BARRIER_ barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)

/* An item that returned from a phase would miss the barrier. Where the runtime cannot rule that out from the
 * text, each `return` mentions this name, which a phase declares again as one that may not be used. */
#ifdef CE_WATCH_RETURNS_
enum { ce_return_inside_a_phase };
#define return                                                                                               \
    switch (sizeof ce_return_inside_a_phase)                                                                 \
    default:                                                                                                 \
        return
#define CE_NO_RETURN_                                                                                        \
    , ce_return_inside_a_phase                                                                               \
        __attribute__((unavailable("leave the phase by `continue`, and return after it")))
#else
#define CE_NO_RETURN_
#endif

/* The first barrier keeps the phase from changing what slower items still read before it. */
#define CE_PHASE(s)                                                                                          \
    for (int ce_once_ = (CE_BARRIER_, 1)CE_NO_RETURN_; ce_once_; CE_BARRIER_, ce_once_ = 0)                  \
        switch (0)                                                                                           \
        default:
#else
#define CE_PHASE(s)                                                                                          \
    for (int ce_once_ = 1; ce_once_; ce_once_ = 0)                                                           \
        switch (0)                                                                                           \
        default:
#endif
#else
/* One call of a body stands for all of a group's items, and a phase loops over them; or, where the frame has
 * a `meet`, it stands for one item, which meets the others at both ends. In a task's own loops `meet` is a
 * constant NULL, and nothing remains but the loops over the items. */
typedef struct ce_phase_ {
    int64_t first_x, first_y, first_z, end_x, end_y, end_z;
    bool is_open;
} ce_phase_;

static inline __attribute__((always_inline)) void ce_go_to_item_(SchedTask *s, int64_t x, int64_t y,
                                                                 int64_t z) {
    s->item_x = x;
    s->item_y = y;
    s->item_z = z;
    s->x = s->group_x * s->items_x + x;
    s->y = s->group_y * s->items_y + y;
    s->z = s->group_z * s->items_z + z;
}

static inline __attribute__((always_inline)) ce_phase_ ce_begin_phase_(const SchedTask *s, int line) {
    ce_phase_ all = {0, 0, 0, s->items_x, s->items_y, s->items_z, true};
    if (!s->frame.meet)
        return all;
    s->frame.meet(s->frame.items, line);
    ce_phase_ one = {s->item_x, s->item_y, s->item_z, s->item_x + 1, s->item_y + 1, s->item_z + 1, true};
    return one;
}

static inline __attribute__((always_inline)) void ce_end_phase_(SchedTask *s, ce_phase_ *phase, int line) {
    ce_go_to_item_(s, phase->first_x, phase->first_y, phase->first_z);
    phase->is_open = false;
    if (s->frame.meet)
        s->frame.meet(s->frame.items, -line);
}

#define CE_EACH_ITEM_(s, axis)                                                                               \
    for ((s)->item_##axis = ce_phase.first_##axis,                                                           \
        (s)->axis = (s)->group_##axis * (s)->items_##axis + (s)->item_##axis;                                \
         (s)->item_##axis < ce_phase.end_##axis; (s)->item_##axis++, (s)->axis++)
#define CE_PHASE(s)                                                                                          \
    for (ce_phase_ ce_phase = ce_begin_phase_(s, __LINE__); ce_phase.is_open;                                \
         ce_end_phase_(s, &ce_phase, __LINE__))                                                              \
    CE_EACH_ITEM_(s, z) CE_EACH_ITEM_(s, y) CE_EACH_ITEM_(s, x) switch (0) default:
#endif

#endif
