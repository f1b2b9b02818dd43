#include "core/tombstone.h"

#include "core/graph.h"
#include "core/manager.h"
#include "core/regions.h"

struct ce_task *tombstone_of(TaskManager *tm, const struct scope *scope) {
    struct ce_task *stone = handle_is_live(scope->tombstone) ? scope->tombstone.slot : NULL;
    return stone && task_failure(stone) && failure_is_unreported(tm, stone) ? stone : NULL;
}

/* NULL if memory runs out. */
static struct ce_task *find_or_erect(struct worker *self, struct scope *scope) {
    struct ce_task *stone = tombstone_of(self->tm, scope);
    if (!stone && scope_reserve(scope) && (stone = task_create(self, NULL))) {
        scope->tombstone = task_handle(stone);
        graph_admit_join(scope, stone);
    }
    return stone;
}

RARE void tombstone_bury_excess(struct worker *self, struct scope *scope, size_t ended) {
    enum { REGIONS_PER_TASK = 4 }; /* each burial visits all the regions */
    struct regions *regions = scope->regions;
    if (ended < MAX_UNREPORTED_TASKS + (regions ? regions->map.count / REGIONS_PER_TASK : 0))
        return;
    struct ce_task *stone = find_or_erect(self, scope);
    size_t left = stone ? ended - MAX_UNREPORTED_TASKS / 2 : 0, kept = 0;
    for (size_t i = 0; i < scope->count && left > 0; i++) {
        struct ce_task *task = scope->tasks[i];
        if (task != stone && task_state(task) & TASK_RELEASED && task_failure(task))
            left -= task->job.is_buried = failure_bury(self->tm, task, stone);
    }
    if (regions && stone)
        regions_replace_buried(regions, self->tm, scope->tombstone);
    for (size_t i = 0; i < scope->count; i++) {
        struct ce_task *task = scope->tasks[i];
        if (task_state(task) & TASK_RELEASED && task->job.is_buried)
            scope_retire(self, scope, task);
        else
            scope->tasks[kept++] = task;
    }
    scope->count = kept;
}
