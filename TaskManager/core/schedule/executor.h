/* Who runs a task: this process's CPU workers, a device, a rank, or a team of ranks. The core knows each only
 * by this table. */
#ifndef CORE_SCHEDULE_EXECUTOR_H
#define CORE_SCHEDULE_EXECUTOR_H

#include "core/graph/scope.h"
#include "core/memory/directory.h"

/* A task goes to one of the executors that fit it best. */
enum fit { UNFIT, LAST_RESORT, SECOND_CHOICE, FIT };

struct executor {
    /* For a task that asks for `place`. */
    enum fit (*fit)(const struct executor *executor, const ce_definition *definition, int place);
    /* Takes a ready task, or a piece of one. Any thread may call it, but for a team's members. True if the
     * caller must now dispatch the job, which has a seat. A task with a failure comes too, and is skipped if
     * that applies. */
    bool (*submit)(struct executor *executor, struct ce_task *task, struct piece piece);
    /* May be NULL. The program is about to wait for all of the top-level scope, whose lock it has. */
    void (*expect_wait)(struct executor *executor, struct scope *scope);

    struct memory *memory; /* where its tasks' bytes must be */
    int width;             /* how many tasks it runs at once */
    size_t max_group_items, max_local_bytes, max_task_bytes;
    const char *local_remedy; /* may be NULL; how to get more local memory */
    /* Rough figures: what a task costs it at least, and the time for a task to get there and back. */
    int64_t launch_ns, round_trip_ns;

    /* The placer's. */
    int number;
    _Alignas(FALSE_SHARING_BYTES) _Atomic int64_t
        backlog_ns; /* of the tasks that it was chosen for, and has not ended */
};

static inline bool executor_has_room_for_groups(const struct executor *executor,
                                                const struct task_options *options) {
    return (size_t)geometry_items(&options->geometry) <= executor->max_group_items &&
           options->local_bytes <= executor->max_local_bytes;
}

#endif
