/* Empties a scope. Each call needs its lock.
 *
 * A failure keeps its tasks in their scope until a wait has reported it, so that later dependants are
 * skipped. When they are too many, one ended join, the tombstone, takes the place of the oldest, and has all
 * their failures. */
#ifndef CORE_GRAPH_SWEEP_H
#define CORE_GRAPH_SWEEP_H

#include "core/graph/scope.h"

/* For a zeroed scope. Closing frees what it holds, but not the scope. */
void scope_open(struct scope *scope, struct graph *graph, void *queue);
void scope_close(struct scope *scope);

/* For a scope without tasks. */
void scope_reset(struct scope *scope);

/* Frees a released task that has left the list. */
void scope_retire(struct spawner *spawner, struct scope *scope, struct ce_task *task);

/* Retires the tasks that have ended, unless their failure is unreported. Returns how many have not ended. */
size_t scope_sweep(struct spawner *spawner);

/* The same, but quicker: it may count ended tasks that are behind pending ones as pending. */
size_t scope_sweep_oldest(struct spawner *spawner);

/* The scope's tombstone while no wait has reported it; or else NULL. */
struct ce_task *scope_tombstone(const struct scope *scope);

#endif
