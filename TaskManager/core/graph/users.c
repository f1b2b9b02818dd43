#include "core/graph/users.h"

/* Whether a later task can ignore this one. A wait that is to cover it must still find it. */
static bool is_forgettable(const struct scope *scope, HTask t) {
    return !handle_is_live(t) ||
           (task_state(t.slot) & TASK_ENDED && !task_failure(t.slot) && !scope->graph->cover_annex);
}

bool join_into_first(struct spawner *spawner, HTask *tasks, uint32_t count) {
    struct ce_task *join = scope_create_join(spawner);
    if (join) {
        depend_on_all(spawner, tasks, count, join);
        tasks[0] = task_handle(join);
        scope_admit_join(spawner, join);
    }
    return join;
}

void users_forget_ended(const struct scope *scope, struct users *users) {
    if (scope->is_traced)
        return;
    uint32_t kept = 0;
    for (uint32_t i = 0; i < users->reader_count; i++)
        if (!is_forgettable(scope, users->readers[i]))
            users->readers[kept++] = users->readers[i];
    users->reader_count = kept;
    if (is_forgettable(scope, users->writer))
        users->writer = (HTask){0};
}

APART bool users_make_room(struct spawner *spawner, struct users *users) {
    users_forget_ended(spawner->scope, users);
    if (users->reader_count == MAX_READERS && join_into_first(spawner, users->readers, MAX_READERS))
        users->reader_count = 1;
    return users->reader_count < MAX_READERS;
}

bool users_are_equal(const struct users *a, const struct users *b) {
    bool are_equal = a->reader_count == b->reader_count && handles_are_equal(a->writer, b->writer);
    for (uint32_t i = 0; are_equal && i < a->reader_count; i++)
        are_equal = handles_are_equal(a->readers[i], b->readers[i]);
    return are_equal;
}

/* The newest are the likeliest to be alive, and one is enough. */
bool users_matter(struct scope *scope, struct users *users) {
    for (uint32_t i = users->reader_count; i-- > 0;)
        if (!is_forgettable(scope, users->readers[i]))
            return true;
    return !is_forgettable(scope, users->writer);
}

static void replace_if_buried(HTask *user, HTask tombstone) {
    if (handle_is_live(*user) && task_state(user->slot) & TASK_RELEASED && user->slot->job.is_buried &&
        failure_is_unreported(user->slot))
        *user = tombstone;
}

bool users_replace_buried(struct scope *scope, struct users *users) {
    replace_if_buried(&users->writer, scope->tombstone);
    for (uint32_t i = 0; i < users->reader_count; i++)
        replace_if_buried(&users->readers[i], scope->tombstone);
    return true;
}
