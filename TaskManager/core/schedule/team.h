/* The placer's second step, among executors that are alike but for their memories. A ready task queues for
 * the member that has its bytes, and is sent only when that has room. Until then a member with less to do may
 * take it, if it would end sooner there. An index space is split among them all where that pays.
 *
 * The team is one executor in the placer's table, whose `submit` gets each task to team_accept. Its owner
 * makes one call at a time. */
#ifndef CORE_SCHEDULE_TEAM_H
#define CORE_SCHEDULE_TEAM_H

#include "containers/heap.h"
#include "core/schedule/placer.h"
#include "core/schedule/spread.h"

enum { BRIEF_KINDS = 64 };

struct team {
    struct executor executor;
    struct placer *placer;
    struct executor **members; /* by the index of their memories; the first has the host's */
    struct load {
        struct heap queue; /* the ready tasks that wait for this member */
        int flights;       /* the workers' worth of tasks that it has been sent */
        int64_t flight_ns;
        int64_t latest_key; /* of the last that it was sent */
        int64_t news_ns;    /* when it last ended a task, or got one after having none */
        int64_t forgone_ns; /* what it would have gained since its last task, had it not been dozing */
        int64_t wanted_ns;  /* when it would first have gained by a task, or 0 */
        bool is_warm;       /* it has had one */
    } * loads;
    int count;
    bool scatters; /* tasks go to the members in turn, wherever their bytes are */
    int64_t (*clock_ns)(struct team *team);
    /* May be NULL. How much of a member's `max_task_bytes` a piece would take. */
    size_t (*bytes_held)(const struct executor *member, struct ce_task *task, struct piece piece);
    size_t annex;
    _Atomic uint64_t brief_kinds[BRIEF_KINDS]; /* keys of tasks that are too short to send anywhere */

    _Alignas(FALSE_SHARING_BYTES) size_t queued;
    int64_t alarm_ns; /* 0, or when team_fill must be called even without news */
    int next_in_turn;
    uint64_t latest_order;
    struct spread spread;
    /* A launch of unknown length, of which only the first member has its piece until then. */
    struct ce_task *trial;
    int64_t trial_end_ns;
};

/* For a team with its members, its clock and its executor's `submit`. Adds it to the placer; sets ce_error if
 * it fails. */
ce_status team_open(struct team *team, struct placer *placer, struct records *records);
void team_close(struct team *team);

/* For any thread, in `submit`: whether the task should go straight to the CPU workers. */
bool team_declines(const struct team *team, const struct ce_task *task);

/* Queues a ready task, or splits it. False if memory runs out. */
bool team_accept(struct team *team, struct ce_task *task);

/* Submits what is due to the members that have room. It must follow the other calls. */
void team_fill(struct team *team);

/* A member calls these two for each piece that it gets: at once, and when that has run for `ns`. The second
 * is true for the task's last, and may submit another piece. */
void team_begin_piece(struct team *team, const struct executor *member, struct ce_task *task);
bool team_end_piece(struct team *team, const struct executor *member, struct ce_task *task, int64_t ns);

#endif
