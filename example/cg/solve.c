#include "solve.h"

#include "tasks.h"

#include <ceria/spawn.h>

CE_EXTERN_TASK(start);
CE_EXTERN_TASK(turn);
CE_EXTERN_TASK(advance);
CE_EXTERN_TASK(end_batch);

/* The host looks at one batch while the next is running. */
static ce_status run_batches(TaskManager *tm, ce_graph *batch, double *dots, ce_argument limit,
                             int *iterations) {
    int counts[2], done = BATCH;
    HTask ends[2];
    ce_status status = CE_OK;
    for (int i = 0; done == BATCH; i++) {
        ce_spawn_graph(batch);
        ends[i % 2] =
            CE_SPAWN(tm, end_batch, CE_OUT(dots, DOTS), ce_overwritten(CE_OUT(&counts[i % 2], 1)), limit);
        if (i > 0) {
            status = ce_wait(ends[1 - i % 2]);
            done = status == CE_OK ? counts[1 - i % 2] : 0;
            *iterations += done;
        }
    }
    ce_status rest = ce_wait_all(tm);
    return status != CE_OK ? status : rest;
}

ce_status solve(TaskManager *tm, const Sparse *a, const double *b, double *x, Workspace w, double tolerance,
                int *iterations) {
    size_t n = (size_t)a->rows, nonzeros = (size_t)a->starts[n];
    double dots[DOTS] = {1};
    ce_argument limit = CE_PARAM(tolerance * tolerance), r = ce_each(CE_OUT(w.r, n));
    ce_argument p = ce_each(CE_OUT(w.p, n)), q = ce_each(CE_OUT(w.q, n));
    ce_argument starts = ce_sliced(CE_IN(a->starts, n + 1), (ce_slice){.stride_x = 4, .bytes = 8});
    ce_graph *batch = NULL;
    ce_begin_graph(tm);
    for (double *dot = dots + CARRIED; dot < dots + DOTS; dot += 2) {
        CE_ITERATE(tm, turn, n, CE_IN(dot - 3, 1), CE_IN(dot - 1, 1), starts,
                   ce_gathered(CE_IN(a->columns, nonzeros)), ce_gathered(CE_IN(a->values, nonzeros)),
                   ce_gathered(CE_IN(w.r, n)), p, q, CE_REDUCE(CE_SUM, dot, 1), limit);
        CE_ITERATE(tm, advance, n, CE_IN(dot - 1, 1), CE_IN(dot, 1), ce_each(CE_IN(w.p, n)),
                   ce_each(CE_IN(w.q, n)), ce_each(CE_OUT(x, n)), r, CE_REDUCE(CE_SUM, dot + 1, 1), limit);
    }
    ce_status status = ce_end_graph(tm, &batch);
    *iterations = 0;
    if (status == CE_OK) {
        CE_ITERATE(tm, start, n, ce_each(CE_IN(b, n)), ce_overwritten(ce_each(CE_OUT(x, n))),
                   ce_overwritten(r), ce_overwritten(p), ce_overwritten(q),
                   CE_REDUCE(CE_SUM, &dots[CARRIED - 1], 1));
        status = run_batches(tm, batch, dots, limit, iterations);
    }
    ce_free_graph(batch);
    return status;
}
