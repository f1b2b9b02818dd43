/* The shapes with no runtime: plain loops and calls, on one thread. */
#include "harness/harness.h"

#ifdef __x86_64__
#define WIDEST_VECTORS __attribute__((target_clones("avx512f", "avx2", "default")))
#else
#define WIDEST_VECTORS __attribute__((noinline))
#endif

static void start(const request *r) {}

static void run_in_order(void) {
    FOR_EACH_NODE (n)
        run_node(n);
}

/* The volatile stands for a task's result, and stops the compiler from merging equal calls. */
static int64_t fib(int n) {
    if (n < 2)
        return n;
    volatile int64_t first = fib(n - 1);
    return fib(n - 2) + first;
}

WIDEST_VECTORS static void add_one(float *items, int count) {
    for (int i = 0; i < count; i++)
        items[i] += 1;
}

WIDEST_VECTORS static void twice(const float *in, float *out, int count) {
    for (int i = 0; i < count; i++)
        out[i] = 2 * in[i];
}

static void parallel_loop(const loop_job *job) {
    for (int repeat = 0; repeat < job->repeats; repeat++)
        add_one(job->out, job->count);
}

static void vector_loop(const loop_job *job, const request *r) {
    for (int repeat = 0; repeat < job->repeats; repeat++)
        twice(job->in, job->out, job->count);
}

static const form forms[] = {
    {"plain", NO_EDGES | EXPLICIT | INFERRED | BUILT_ONCE, run_in_order, fib, parallel_loop, vector_loop,
     NULL},
    {0},
};

const bench_runtime runtime = {start, NULL, forms, (const char *const[]){"", NULL}, NULL};
