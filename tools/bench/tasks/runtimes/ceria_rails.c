/* What cheap tasks must not cost: busy idlers, a slow start, or memory without bound. */
#include "ceria.h"

#include <ceria/task.h>
#include <stdatomic.h>
#include <sys/resource.h>

static const double QUIET_SECONDS = 0.25, BLOCKING_SECONDS = 0.5;

static atomic_bool is_blocked;
static atomic_int ticks;

static int block(SchedTask *s, void *rbuf, void *wbuf) {
    sleep_seconds(ce_get_param_double(s, 0));
    is_blocked = false;
    return 0;
}
CE_DEFINE_HOST_TASK(block);

/* Fails if it overtakes the blocking task. */
static int tick(SchedTask *s, void *rbuf, void *wbuf) {
    atomic_fetch_add_explicit(&ticks, 1, memory_order_relaxed);
    return is_blocked;
}
CE_DEFINE_HOST_TASK(tick);

/* It runs on a worker, so that the opening thread really waits. */
static HTask create_blocker(double seconds) {
    HTask t = ce_create_task(manager, CE_TASK(block));
    ce_set_param_double(t, 0, seconds);
    ce_set_cpu(t, CE_SPE_ANY);
    is_blocked = true;
    return t;
}

static void wait_for_ticks(int expected) {
    require_ok(ce_wait_all(manager));
    require(ticks == expected, "wrong result");
}

/* The quiet time follows a burst at once, so the spinning before sleep counts. */
static double quiet_percent_of_core(const request *r) {
    for (int i = 0; i < r->size; i++)
        ce_spawn(ce_create_task(manager, CE_TASK(tick)));
    wait_for_ticks(r->size);

    double wall_start = wall_seconds(), cpu_start = cpu_seconds();
    if (r->what->kind == WAITING_CPU)
        ce_spawn(create_blocker(QUIET_SECONDS / r->shrink));
    else
        sleep_seconds(QUIET_SECONDS / r->shrink);
    require_ok(ce_wait_all(manager));
    return 100 * (cpu_seconds() - cpu_start) / (wall_seconds() - wall_start);
}

static double backlog_megabytes(const request *r) {
    static int64_t buffer;
    bool is_inferred = r->what->edges == INFERRED;
    HTask slow = create_blocker(BLOCKING_SECONDS / r->shrink);
    ce_set_output(slow, 0, &buffer, sizeof buffer);
    ce_spawn(slow);
    for (int i = 0; i < r->size; i++) {
        HTask t = ce_create_task(manager, CE_TASK(tick));
        if (is_inferred)
            ce_set_input(t, 0, &buffer, sizeof buffer);
        else
            ce_wait_for(t, slow);
        ce_spawn(t);
    }
    wait_for_ticks(r->size);

    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return (double)usage.ru_maxrss * 1024 / 1e6;
}

static void open_and_close(void) {
    require_ok(ce_close(open_manager(ce_get_info(manager).spes)));
}

double measure_guard_rail(const request *r) {
    switch (r->what->kind) {
    case IDLE_CPU:
    case WAITING_CPU:
        return quiet_percent_of_core(r);
    case OPEN_AND_CLOSE:
        return 1e3 * median_seconds((trial){.run = open_and_close}, r->seconds);
    case BACKLOG:
        return backlog_megabytes(r);
    default:
        return measure_live_cost(r);
    }
}
