/* What the files of Ceria's program share. */
#ifndef BENCH_CERIA_H
#define BENCH_CERIA_H

#include "harness/harness.h"

#include <ceria/ceria.h>

extern TaskManager *manager;

/* Ends the process with Ceria's message unless `status` is CE_OK. */
void require_ok(ce_status status);

TaskManager *open_manager(int workers);

int count_sharers(const request *r);

extern bool is_counting_tasks;
void count_task_on_this_thread(void);

/* Called by each body, for count_sharers. A timed run pays only the branch. */
static inline void count_task(void) {
    if (is_counting_tasks)
        count_task_on_this_thread();
}

double measure_guard_rail(const request *r);
double measure_live_cost(const request *r);

static inline int64_t as_param(void *pointer) {
    return (int64_t)(intptr_t)pointer;
}

static inline void *as_pointer(int64_t param) {
    return (void *)(intptr_t)param;
}

#endif
