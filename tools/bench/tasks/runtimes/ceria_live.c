/* The cost of a task while many are alive: all wait behind a gate, a task that is spawned last. */
#include "ceria.h"

#include <ceria/task.h>
#include <string.h>

static case_kind kind;
static size_t task_count;
static int64_t *counters; /* one for each task, and one to spare for the last overlap */
static int64_t step;      /* 0 until the gate opens, so a task that runs early counts nothing */
static int64_t shared_buffer;

static int open_gate(SchedTask *s, void *rbuf, void *wbuf) {
    step = 1;
    return 0;
}
CE_DEFINE_HOST_TASK(open_gate);

static int count_in_output(SchedTask *s, void *rbuf, void *wbuf) {
    int64_t *out = ce_get_output(s, wbuf, 0);
    for (int64_t i = 0; i < ce_get_output_size(s, 0) / (int64_t)sizeof *out; i++)
        out[i] += step;
    return 0;
}
CE_DEFINE_HOST_TASK(count_in_output);

static int count_by_index(SchedTask *s, void *rbuf, void *wbuf) {
    counters[ce_get_param(s, 0)] += step;
    return 0;
}
CE_DEFINE_HOST_TASK(count_by_index);

static HTask create_writer(int64_t *first, size_t count) {
    HTask t = ce_create_task(manager, CE_TASK(count_in_output));
    ce_set_output(t, 0, first, count * sizeof *first);
    return t;
}

static HTask create_live_task(size_t i) {
    const size_t prime = 2654435761; /* its multiples visit every counter once, far apart */
    if (kind == LIVE_RANGES)
        return create_writer(&counters[i], 1);
    if (kind == LIVE_SCATTERED)
        return create_writer(&counters[i * prime % task_count], 1);
    if (kind == LIVE_OVERLAPS)
        return create_writer(&counters[i], 2);
    HTask t = ce_create_task(manager, CE_TASK(count_by_index));
    ce_set_param(t, 0, (int64_t)i);
    if (kind == LIVE_READERS)
        ce_set_input(t, 0, &shared_buffer, sizeof shared_buffer);
    return t;
}

static void spawn_behind(HTask t, HTask gate) {
    ce_wait_for(t, gate);
    ce_spawn(t);
}

/* Readers stand between two writers of their buffer, and overlaps behind one another. */
static void run_behind_gate(void) {
    HTask gate = ce_create_task(manager, CE_TASK(open_gate));
    if (kind == LIVE_READERS)
        spawn_behind(create_writer(&shared_buffer, 1), gate);
    for (size_t i = 0; i < task_count; i++) {
        if (kind == LIVE_READERS || (kind == LIVE_OVERLAPS && i > 0))
            ce_spawn(create_live_task(i));
        else
            spawn_behind(create_live_task(i), gate);
    }
    if (kind == LIVE_READERS)
        ce_spawn(create_writer(&shared_buffer, 1));
    ce_spawn(gate);
    require_ok(ce_wait_all(manager));
}

static void close_gate(void) {
    step = 0;
    memset(counters, 0, (task_count + 1) * sizeof *counters);
}

static bool counters_are_right(void) {
    for (size_t i = 0; i < task_count; i++)
        if (counters[i] != (kind == LIVE_OVERLAPS && i > 0 ? 2 : 1))
            return false;
    return true;
}

double measure_live_cost(const request *r) {
    kind = r->what->kind;
    task_count = (size_t)r->size;
    counters = allocate(task_count + 1, sizeof *counters);
    trial work = {close_gate, run_behind_gate, counters_are_right};
    return 1e9 * median_seconds(work, r->seconds) / (double)task_count;
}
