/* Element-wise bodies on data that stays in the cores' own caches, beside OpenMP SIMD at the same width. */
#include "cases.h"
#include "simd.h"

#include <string.h>
#include <sys/mman.h>

CE_EXTERN_TASK(blend_bytes);
CE_EXTERN_TASK(dot_doubles);
CE_EXTERN_TASK(dot_floats);
CE_EXTERN_TASK(scale_and_add);
CE_EXTERN_TASK(widen);

enum { BYTES_PER_CORE = 512 << 10 };

typedef struct Loop {
    const char *label;
    const ce_definition *definition;
    size_t inputs, in_bytes, out_bytes; /* of an element; a dot product writes none */
} Loop;

static const Loop loops[LOOPS] = {
    [SCALE_AND_ADD] = {"scalar beside floats", CE_TASK(scale_and_add), 2, 4, 4},
    [BLEND_BYTES] = {"bytes", CE_TASK(blend_bytes), 2, 1, 1},
    [WIDEN] = {"float to double", CE_TASK(widen), 1, 4, 8},
    [DOT_FLOATS] = {"dot of floats", CE_TASK(dot_floats), 2, 4, 0},
    [DOT_DOUBLES] = {"dot of doubles", CE_TASK(dot_doubles), 2, 8, 0},
};

typedef struct Duel {
    TaskManager *tm;
    int loop;
    SimdLoop *by_hand;
    Operands with;
    double dot;
} Duel;

static double element(const void *array, size_t bytes, size_t i) {
    return bytes == 1   ? ((const uint8_t *)array)[i]
           : bytes == 4 ? ((const float *)array)[i]
                        : ((const double *)array)[i];
}

/* Small whole numbers, so that sums are exact in any order. */
static void *new_input(size_t count, size_t bytes, size_t period) {
    void *array = allocate(count, bytes);
    for (size_t i = 0; i < count; i++) {
        if (bytes == 1)
            ((uint8_t *)array)[i] = (uint8_t)(i % period * 50);
        else if (bytes == 4)
            ((float *)array)[i] = (float)(i % period) - 1;
        else
            ((double *)array)[i] = (double)(i % period) - 1;
    }
    return array;
}

static void clear_output(void *state) {
    Duel *duel = state;
    memset(duel->with.out, 0, duel->with.count * loops[duel->loop].out_bytes);
}

static void check_output(void *state) {
    const Duel *duel = state;
    const Loop *loop = &loops[duel->loop];
    for (size_t i = 0; i < duel->with.count && loop->out_bytes; i++) {
        double a = element(duel->with.a, loop->in_bytes, i), b = element(duel->with.b, loop->in_bytes, i);
        double expected = duel->loop == WIDEN         ? a
                          : duel->loop == BLEND_BYTES ? (int)((a + b + 1) / 2)
                                                      : duel->with.factor * a + b;
        require(element(duel->with.out, loop->out_bytes, i) == expected, "a loop's output is wrong");
    }
}

static void run_by_hand(void *state) {
    const Duel *duel = state;
    double dot = 0;
#pragma omp parallel reduction(+ : dot)
    {
        size_t first = 0, end = 0;
        own_part(duel->with.count, &first, &end);
        dot += duel->by_hand(&duel->with, first, end);
    }
    require(dot == duel->dot, "OpenMP's dot product is wrong");
}

static void run_as_task(void *state) {
    const Duel *duel = state;
    const Loop *loop = &loops[duel->loop];
    size_t count = duel->with.count, first = duel->loop == SCALE_AND_ADD;
    float single = 0;
    double dot = 0;
    HTask t = ce_create_task(duel->tm, loop->definition);
    if (first)
        ce_set_input(t, 0, &duel->with.factor, sizeof(float));
    for (size_t i = 0; i < loop->inputs; i++) {
        ce_set_input(t, first + i, i ? duel->with.b : duel->with.a, count * loop->in_bytes);
        ce_slice_input(t, first + i, ce_elements(loop->in_bytes));
    }
    if (loop->out_bytes) {
        ce_set_output(t, 0, duel->with.out, count * loop->out_bytes);
        ce_slice_output(t, 0, ce_elements(loop->out_bytes));
    } else {
        ce_set_output(t, 0, duel->loop == DOT_FLOATS ? (void *)&single : &dot, loop->in_bytes);
        ce_reduce(t, 0, CE_SUM, duel->loop == DOT_FLOATS ? CE_FLOAT : CE_DOUBLE);
    }
    ce_iterate(t, count, 1, 1);
    must_succeed(duel->tm, ce_wait_all(duel->tm));
    require(dot + single == duel->dot, "Ceria's dot product is wrong");
}

static void race_loop(const Bench *bench, TaskManager *tm, int which, int cores) {
    const Loop *loop = &loops[which];
    size_t count =
        (size_t)cores * BYTES_PER_CORE / (loop->inputs * loop->in_bytes + loop->out_bytes) / bench->shrink;
    Duel duel = {tm,
                 which,
                 simd_loop(which, ce_get_info(tm).simd_bits),
                 {3, new_input(count, loop->in_bytes, 4), new_input(count, loop->in_bytes, 5),
                  allocate(count, sizeof(double)), count},
                 0};
    for (size_t i = 0; i < count && !loop->out_bytes; i++)
        duel.dot += element(duel.with.a, loop->in_bytes, i) * element(duel.with.b, loop->in_bytes, i);
    Entrant own = {.run = run_as_task, .state = &duel, .begin_turn = clear_output, .end_turn = check_output};
    Entrant entrants[] = {own, own};
    entrants[0].run = run_by_hand;
    entrants[0].is_openmp = true;
    choose_threads(&entrants[0], cores);
    race_entrants(entrants, 2, bench->rounds);
    print_row((TableRow){entrants, 2, lead_over(&entrants[1], entrants, 1), .scale = 1e3}, "%s", loop->label);
    if (cores > 1)
        print_threads(entrants, 2);
    munmap(duel.with.a, count * loop->in_bytes);
    munmap(duel.with.b, count * loop->in_bytes);
    munmap(duel.with.out, count * sizeof(double));
}

void case_vectors(const Bench *bench) {
    for (int is_parallel = 0; is_parallel <= 1; is_parallel++) {
        TaskManager *tm = open_backend(is_parallel ? "spe" : "ppe", 0);
        print_heading(is_parallel ? "On all cores, us" : "On one core, us",
                      (const char *const[]){"OpenMP SIMD", "Ceria", NULL});
        for (int loop = 0; loop < LOOPS; loop++)
            race_loop(bench, tm, loop, is_parallel ? ce_get_info(tm).cpus : 1);
        must_succeed(NULL, ce_close(tm));
    }
}
