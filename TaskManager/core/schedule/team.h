/* The placer's second step, among executors that are alike but for their memories. A ready task queues for
 * the member that has its bytes, and is sent only when that has room. Until then a member with less to do may
 * take it, if it would end sooner there. A long index space is split among them all.
 *
 * The team is one executor in the placer's table, whose `submit` gets each task to team_accept. Its owner
 * makes one call at a time. */
#ifndef CORE_SCHEDULE_TEAM_H
#define CORE_SCHEDULE_TEAM_H

#include "containers/heap.h"
#include "core/schedule/placer.h"

struct team {
    struct executor executor;
    struct placer *placer;
    struct executor **members; /* by the index of their memories; the first has the host's */
    struct load {
        struct heap queue; /* the ready tasks that wait for this member */
        int flights;       /* the workers' worth of tasks that it has been sent */
        int64_t flight_ns;
    } * loads;
    int count;
    bool scatters; /* tasks go to the members in turn, wherever their bytes are */
    size_t annex;

    _Alignas(FALSE_SHARING_BYTES) size_t queued;
    int next_in_turn;
    uint64_t latest_order;
};

/* For a team with its members, and its executor's `submit`. Adds it to the placer; sets ce_error if it fails.
 */
ce_status team_open(struct team *team, struct placer *placer, struct records *records);
void team_close(struct team *team);

/* Queues a ready task, or splits it. False if memory runs out. */
bool team_accept(struct team *team, struct ce_task *task);

/* Submits queued tasks to the members that have room. */
void team_fill(struct team *team);

/* A member calls these two for each piece that it gets: at once, and when that has run for `ns`. The second
 * is true for the task's last. */
void team_begin_piece(struct team *team, const struct executor *member, struct ce_task *task);
bool team_end_piece(struct team *team, const struct executor *member, struct ce_task *task, int64_t ns);

#endif
