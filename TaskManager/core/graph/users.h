/* The tasks that later users of some bytes must wait for. Each call needs the scope's lock. */
#ifndef CORE_GRAPH_USERS_H
#define CORE_GRAPH_USERS_H

#include "core/graph/edges.h"

/* One join takes the place of more readers, so that this has a fixed size. */
enum { MAX_READERS = 4 };

struct users {
    uint32_t reader_count;
    bool knows_sources; /* of a block or a patch: it has a task or a join for all the writers of its bytes */
    HTask writer;       /* the latest */
    HTask readers[MAX_READERS]; /* since then */
};

/* Every inferred edge is made here. */
static inline void depend_on(struct spawner *spawner, HTask predecessor, struct ce_task *task) {
    if (UNLIKELY(spawner->lane))
        observe_edge(spawner->lane, predecessor, task);
    if (handle_is_live(predecessor) && predecessor.slot != task)
        graph_add_edge(spawner, predecessor.slot, task);
}

static inline void depend_on_all(struct spawner *spawner, const HTask *predecessors, uint32_t count,
                                 struct ce_task *task) {
    for (uint32_t i = 0; i < count; i++)
        depend_on(spawner, predecessors[i], task);
}

/* Puts a join of them all in place of the first of some tasks. False if memory runs out. */
bool join_into_first(struct spawner *spawner, HTask *tasks, uint32_t count);

/* Readers come after the writer, so they stand for it. */
static inline void users_precede(struct spawner *spawner, const struct users *users, struct ce_task *writer) {
    if (users->reader_count == 0)
        depend_on(spawner, users->writer, writer);
    depend_on_all(spawner, users->readers, users->reader_count, writer);
}

static inline void users_set_writer(struct spawner *spawner, struct users *users, HTask writer) {
    users_precede(spawner, users, writer.slot);
    users->writer = writer;
    users->reader_count = 0;
}

static inline bool users_include(const struct users *users, HTask newest) {
    return handles_are_equal(users->writer, newest) ||
           (users->reader_count && handles_are_equal(users->readers[users->reader_count - 1], newest));
}

/* A step of users_list_reader. */
bool users_make_room(struct spawner *spawner, struct users *users);

/* For a reader that has its edges. It and the next are false if memory runs out. */
static inline bool users_list_reader(struct spawner *spawner, struct users *users, HTask reader) {
    if (UNLIKELY(users->reader_count == MAX_READERS) && !users_make_room(spawner, users))
        return false;
    users->readers[users->reader_count++] = reader;
    return true;
}

static inline bool users_add_reader(struct spawner *spawner, struct users *users, HTask reader) {
    if (users_include(users, reader))
        return true;
    depend_on(spawner, users->writer, reader.slot);
    return users_list_reader(spawner, users, reader);
}

/* Except in a trace, which shows edges from ended tasks too. */
void users_forget_ended(const struct scope *scope, struct users *users);

bool users_are_equal(const struct users *a, const struct users *b);

/* Says whether some bytes are to be remembered, and may change their users. */
typedef bool users_keeper(struct scope *scope, struct users *users);

/* Whether a later task, or a wait, needs any of them. */
users_keeper users_matter;

/* Puts the scope's tombstone in place of each that is being buried with an unreported failure. True. */
users_keeper users_replace_buried;

typedef void users_visitor(void *context, struct users *users);

#endif
