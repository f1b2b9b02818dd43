/* With the `repeatable` option, the bits of a float sum depend on neither the run nor the workers. */
#include "support.h"

#include <string.h>

CE_EXTERN_TASK(sum_floats);

enum { TERMS = 100003, MOST_SUMS = 1 << 14, RUNS = 3 };

/* Of many magnitudes, so that any other order shows. */
static float *new_terms(void) {
    float *terms = test_memory(TERMS * sizeof *terms);
    for (uint32_t i = 0, state = 1; i < TERMS; i++) {
        state = state * 1664525 + 1013904223;
        terms[i] = (float)(state >> 8) / (float)(UINT32_C(3) << (state >> 4 & 15));
    }
    return terms;
}

static void spawn_sum(TaskManager *tm, const float *terms, float *sums, size_t count) {
    HTask t = task_writing(tm, CE_TASK(sum_floats), sums, count * sizeof *sums);
    ce_set_input(t, 0, terms, TERMS * sizeof *terms);
    ce_slice_input(t, 0, ce_elements(sizeof *terms));
    ce_reduce(t, 0, CE_SUM, CE_FLOAT);
    ce_set_param(t, 0, (int64_t)count);
    EXPECT_OK(ce_iterate(t, TERMS, 1, 1));
}

/* A graph is planned anew as it learns its tasks' times, so it runs a few times. */
static void sum(TaskManager *tm, const float *terms, float *sums, size_t count, bool is_recorded) {
    ce_graph *graph = NULL;
    if (is_recorded) {
        EXPECT_OK(ce_begin_graph(tm));
        spawn_sum(tm, terms, sums, count);
        EXPECT_OK(ce_end_graph(tm, &graph));
    }
    for (int run = 0; run < RUNS; run++) {
        memset(sums, 0, count * sizeof *sums);
        if (is_recorded)
            EXPECT_OK(ce_spawn_graph(graph));
        else
            spawn_sum(tm, terms, sums, count);
        EXPECT_OK(ce_wait_all(tm));
    }
    ce_free_graph(graph);
}

static void expect_near_exact(const float *terms, const float *sums, size_t count) {
    for (size_t i = 0; i < count; i += 1 + count / 4) {
        double exact = 0;
        for (size_t term = i; term < TERMS; term += count)
            exact += terms[term];
        EXPECT_NEAR(sums[i], exact, 1e-5);
    }
}

TEST(repeatable_sums_have_the_same_bits_on_any_workers) {
    static const int workers[] = {1, 2, 7};
    static const size_t counts[] = {1, 8, MOST_SUMS};
    if (skip_if(!has_default_workers(), "it chooses its own workers"))
        return;
    const float *terms = new_terms();
    float *sums = test_memory(MOST_SUMS * sizeof *sums), *first[COUNT_OF(counts)] = {NULL};
    size_t managers = ce_get_info(tm).spes ? COUNT_OF(workers) : 1;
    for (size_t manager = 0; manager < managers; manager++) {
        TaskManager *own = open_manager((ce_options){.workers = workers[manager], .repeatable = true});
        for (size_t run = 0; run < 2 * COUNT_OF(counts); run++) {
            size_t kind = run % COUNT_OF(counts), bytes = counts[kind] * sizeof *sums;
            set_context("%d workers, %zu sums", workers[manager], counts[kind]);
            sum(own, terms, sums, counts[kind], run >= COUNT_OF(counts));
            if (!first[kind]) {
                expect_near_exact(terms, sums, counts[kind]);
                first[kind] = memcpy(test_memory(bytes), sums, bytes);
            }
            EXPECT_BYTES(sums, first[kind], bytes);
        }
        EXPECT_OK(ce_close(own));
    }
}
