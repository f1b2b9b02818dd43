/* The shapes on OpenMP: GCC builds this for libgomp, and Clang for libomp. */
#include "harness/harness.h"

#include <omp.h>

static void start(const request *r) {
    omp_set_num_threads(r->threads);
}

/* A list of fixed length is cheaper than an iterator. */
static void spawn_with_dependences(node n) {
    node inputs[MOST_WORKERS];
    cell *in[MOST_WORKERS], *out = cell_of(n);
    int count = list_inputs(n, inputs);
    for (int i = 0; i < count; i++)
        in[i] = cell_of(inputs[i]);
    (void)in, (void)out; /* GCC does not count a dependence as a use */
    /* NOLINTBEGIN(bugprone-branch-clone): the pragmas differ */
    if (count == 0) {
#pragma omp task depend(inout : *out)
        run_node(n);
    } else if (count == 1) {
#pragma omp task depend(inout : *out) depend(in : *in[0])
        run_node(n);
    } else if (count == 2) {
#pragma omp task depend(inout : *out) depend(in : *in[0], *in[1])
        run_node(n);
    } else if (count == 3) {
#pragma omp task depend(inout : *out) depend(in : *in[0], *in[1], *in[2])
        run_node(n);
    } else {
#pragma omp task depend(inout : *out) depend(iterator(i = 0 : count), in : *in[i])
        run_node(n);
    }
    /* NOLINTEND(bugprone-branch-clone) */
}

static void run_dependent(void) {
#pragma omp parallel
#pragma omp master
    FOR_EACH_NODE (n)
        spawn_with_dependences(n);
}

/* Both runtimes slow down as blocked tasks pile up, libgomp quadratically. A wait now and then stops that. */
static void run_dependent_in_batches(void) {
    enum { BATCH_PER_THREAD = 32 };
#pragma omp parallel
#pragma omp master
    {
        int batch = BATCH_PER_THREAD * omp_get_num_threads(), pending = 0;
        FOR_EACH_NODE (n) {
            spawn_with_dependences(n);
            if (++pending == batch) {
                pending = 0;
#pragma omp taskwait
            }
        }
    }
}

static void run_independent(void) {
#pragma omp parallel
#pragma omp master
    FOR_EACH_NODE (n) {
#pragma omp task firstprivate(n)
        run_node(n);
    }
}

static int64_t fib_in_task(int n) {
    if (n < 2)
        return n;
    int64_t first = 0;
#pragma omp task shared(first)
    first = fib_in_task(n - 1);
    int64_t second = fib_in_task(n - 2);
#pragma omp taskwait
    return first + second;
}

static int64_t fib(int n) {
    int64_t result = 0;
#pragma omp parallel
#pragma omp master
    result = fib_in_task(n);
    return result;
}

static void parallel_loop(const loop_job *job) {
    float *items = job->out;
    int count = job->count;
    for (int repeat = 0; repeat < job->repeats; repeat++) {
#pragma omp parallel for simd schedule(static)
        for (int i = 0; i < count; i++)
            items[i] += 1;
    }
}

/* One thread's share of the loop, for each vector width that Ceria may choose. */
#define PRAGMA(text) _Pragma(#text)
#define DEFINE_TWICE(name, floats)                                                                           \
    static void name(const float *in, float *out, int count) {                                               \
        PRAGMA(omp for simd simdlen(floats) schedule(static) nowait)                                         \
        for (int i = 0; i < count; i++)                                                                      \
            out[i] = 2 * in[i];                                                                              \
    }

#ifdef __x86_64__
#define TARGET(features) __attribute__((target(features)))
#else
#define TARGET(features)
#endif

/* clang-format off */
DEFINE_TWICE(twice_128, 4)
TARGET("avx2") DEFINE_TWICE(twice_256, 8)
TARGET("avx512f") DEFINE_TWICE(twice_512, 16)

static void vector_loop(const loop_job *job, const request *r) {
    /* clang-format on */
    void (*twice)(const float *, float *, int) = r->simd_bits == 512   ? twice_512
                                                 : r->simd_bits == 256 ? twice_256
                                                                       : twice_128;
    if (r->what->edges == BUILT_ONCE) { /* as in a recorded graph, the program does not wait in between */
#pragma omp parallel
        for (int repeat = 0; repeat < job->repeats; repeat++) {
            twice(job->in, job->out, job->count);
#pragma omp barrier
        }
        return;
    }
    for (int repeat = 0; repeat < job->repeats; repeat++) {
#pragma omp parallel
        twice(job->in, job->out, job->count);
    }
}

/* OpenMP has no explicit edges, so `depend` stands for them too. */
static const form forms[] = {
    {"task", NO_EDGES, run_independent, .fib = fib},
    {"depend", EXPLICIT | INFERRED, .run_graph = run_dependent},
    {"depend_batched", EXPLICIT | INFERRED, .run_graph = run_dependent_in_batches},
    {"for", .parallel_loop = parallel_loop, .vector_loop = vector_loop},
    {0},
};

static const char *const settings[] = {
    "OMP_PROC_BIND=true OMP_WAIT_POLICY=active " WARM_HEAP,
    "OMP_PROC_BIND=true",
    "OMP_PROC_BIND=false OMP_WAIT_POLICY=active",
    NULL,
};

const bench_runtime runtime = {start, NULL, forms, settings, NULL};
