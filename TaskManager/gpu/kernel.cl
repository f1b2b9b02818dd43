/* The kernel around a task's body. It follows the task's source; program.c defines what varies. */

typedef struct {
    int64_t words[CE_WORD_COUNT_];
} ce_words_;

/* Axes past CE_AXES_ have one group, and constants there save arithmetic in every item. */
static inline __attribute__((always_inline)) void ce_run_group_(SchedTask *s, int64_t x, int64_t y, int64_t z,
                                                                __global int64_t *outcome) {
    s->group_x = x;
    s->group_y = CE_AXES_ > 1 ? y : 0;
    s->group_z = CE_AXES_ > 2 ? z : 0;
    s->x = s->group_x * CE_ITEMS_X_ + s->item_x;
    s->y = s->group_y * CE_ITEMS_Y_ + s->item_y;
    s->z = s->group_z * CE_ITEMS_Z_ + s->item_z;
    int code = CE_BODY_(s, 0, 0);
    if (code != 0 && atomic_cmpxchg((__global int *)outcome, 0, code) == 0) {
        outcome[1] = x;
        outcome[2] = y;
        outcome[3] = z;
    }
}

#if CE_GROUPED_
/* A group is launched as one row of items, so that only their number is limited. */
__attribute__((reqd_work_group_size(CE_ITEMS_X_ * CE_ITEMS_Y_ * CE_ITEMS_Z_, 1, 1)))
#define CE_ID_(axis) ((int64_t)get_group_id(axis))
#define CE_ID_COUNT_ ((int64_t)get_num_groups(0))
#else
#define CE_ID_(axis) ((int64_t)get_global_id(axis))
#define CE_ID_COUNT_ ((int64_t)get_global_size(0))
#endif
__kernel void
ce_kernel_(long4 ce_origin, __global int64_t *ce_outcome,
#if CE_PACKED_
           __global const int64_t *ce_words
#else
           const ce_words_ ce_words
#endif
               CE_FURTHER_ARGUMENTS_) {
    SchedTask ce_s;
#if CE_PACKED_
    ce_s.frame.words = ce_words;
#else
    ce_s.frame.words = ce_words.words;
#endif
    CE_TAKE_ARGUMENTS_(ce_s.frame);
    ce_s.frame.lane = CE_LANES_ ? get_global_id(0) : 0;
    ce_s.worker = (int)ce_s.frame.words[CE_WORD_WORKER_];
    ce_s.groups_x = ce_s.frame.words[CE_WORD_GROUPS_];
    ce_s.groups_y = CE_AXES_ > 1 ? ce_s.frame.words[CE_WORD_GROUPS_ + 1] : 1;
    ce_s.groups_z = CE_AXES_ > 2 ? ce_s.frame.words[CE_WORD_GROUPS_ + 2] : 1;
    ce_s.items_x = CE_ITEMS_X_;
    ce_s.items_y = CE_ITEMS_Y_;
    ce_s.items_z = CE_ITEMS_Z_;
    ce_s.nx = ce_s.groups_x * CE_ITEMS_X_;
    ce_s.ny = ce_s.groups_y * CE_ITEMS_Y_;
    ce_s.nz = ce_s.groups_z * CE_ITEMS_Z_;
    uint ce_item = get_local_id(0);
    ce_s.item_x = ce_item % CE_ITEMS_X_;
    ce_s.item_y = ce_item / CE_ITEMS_X_ % CE_ITEMS_Y_;
    ce_s.item_z = ce_item / (CE_ITEMS_X_ * CE_ITEMS_Y_) % CE_ITEMS_Z_;

#if CE_LANES_
    /* Each item has a copy of the reductions, so a few of them stride over the whole space. */
    int64_t ce_total = ce_s.groups_x * ce_s.groups_y * ce_s.groups_z;
    for (int64_t ce_i = CE_ID_(0); ce_i < ce_total; ce_i += CE_ID_COUNT_) {
        int64_t ce_row = CE_AXES_ > 1 ? ce_i / ce_s.groups_x : 0;
        ce_run_group_(&ce_s, ce_i - ce_row * ce_s.groups_x, ce_row % ce_s.groups_y, ce_row / ce_s.groups_y,
                      ce_outcome);
    }
#else
    int64_t ce_x = ce_origin.x + CE_ID_(0);
    int64_t ce_y = CE_AXES_ > 1 ? ce_origin.y + CE_ID_(1) : 0;
    int64_t ce_z = CE_AXES_ > 2 ? ce_origin.z + CE_ID_(2) : 0;
    if (CE_GROUPED_ || (ce_x < ce_s.groups_x && ce_y < ce_s.groups_y && ce_z < ce_s.groups_z))
        ce_run_group_(&ce_s, ce_x, ce_y, ce_z, ce_outcome);
#endif
}
