/* Infers dependencies: for each range of bytes, a scope's latest writer and the readers since. Each call
 * needs the scope's lock. */
#ifndef CORE_GRAPH_REGIONS_H
#define CORE_GRAPH_REGIONS_H

#include "containers/footprint.h"
#include "core/graph/scope.h"

/* Adds the edges that the task's entries imply. If memory runs out, it breaks the scope. */
void regions_infer(struct spawner *spawner, struct scope *scope, struct ce_task *task);

/* These three are steps of it, for any task or join: one footprint of a list, outputs first, which is false
 * if memory runs out; whom a write would wait for; and one edge. */
bool regions_declare(struct spawner *spawner, struct scope *scope, struct ce_task *task,
                     const struct footprint *footprint, int list);
void regions_each_user(struct scope *scope, const struct footprint *footprint,
                       void (*visit)(void *context, HTask user), void *context);
void regions_depend_on(struct spawner *spawner, HTask predecessor, struct ce_task *task);

/* The first region that overlaps *rest, which it takes off *rest, and its writer. Empty if there is none. */
struct range regions_next_write(struct scope *scope, struct range *rest, HTask *writer);

/* Whether a quick look finds that all of `range` is declared by pending tasks other than `task`. */
bool regions_are_in_use(struct scope *scope, struct range range, const struct ce_task *task);

/* Puts the scope's tombstone in place of each task that is being buried with an unreported failure. */
void regions_replace_buried(struct scope *scope);

size_t regions_count(const struct scope *scope);

/* For a scope without tasks. It may keep a few regions, unless a trace would show that. */
void regions_forget(struct scope *scope);

void regions_close(struct scope *scope);

#endif
