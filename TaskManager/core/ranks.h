/* Runs the tasks that have RELAY_SEAT on the ranks of a cluster, the host among them. */
#ifndef CORE_RANKS_H
#define CORE_RANKS_H

#include "core/relay.h"

/* For a manager that has a cluster and its seats. Sets ce_error if it fails. */
ce_status ranks_open(TaskManager *tm);
void ranks_close(TaskManager *tm);

/* For a wait for all top-level tasks, with the scope's lock. Large results then come to the host as they
 * are finished, while the other tasks run. */
void ranks_expect_return(TaskManager *tm);

/* Any thread may ask how many tasks have ended on another rank, or on all of them for HOST_MEMORY. An index
 * space that is split counts on the host. */
uint64_t ranks_tasks_run(const TaskManager *tm, int rank);

#endif
