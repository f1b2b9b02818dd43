/* Runs a generated task on the PPE and on the GPU, and prints the first line whose results differ. */
#include "expressions.h"

#include <ceria/ceria.h>
#include <inttypes.h>
#include <stdio.h>

CE_EXTERN_TASK(evaluate);

enum { INDICES = 32 };

static Operands operands[INDICES];
static Result expected[INDICES][EXPRESSIONS], actual[INDICES][EXPRESSIONS];

static void draw_operands(void) {
    uint64_t state = 1;
    for (int x = 0; x < INDICES; x++) {
        for (int i = 0; i < OPERANDS; i++) {
            state = state * 6364136223846793005U + 1442695040888963407U;
            operands[x].words[i] = (state ^ state >> 32) >> (x % 4 == 3 ? x : 0);
            operands[x].doubles[i] = 0.5 + (double)(state >> 11) * 0x1p-47;
            operands[x].floats[i] = 0.5F + (float)(state >> 20 & 0xFFFFFF) * 0x1p-18F;
        }
    }
}

static void evaluate_at(TaskManager *tm, int where, Result (*results)[EXPRESSIONS]) {
    HTask t = ce_create_task(tm, CE_TASK(evaluate));
    ce_set_input(t, 0, operands, sizeof operands);
    ce_set_output(t, 0, results, INDICES * sizeof *results);
    ce_slice_input(t, 0, ce_elements(sizeof *operands));
    ce_slice_output(t, 0, ce_elements(sizeof *results));
    ce_set_cpu(t, where);
    ce_iterate(t, INDICES, 1, 1);
}

static bool agree(const Result *want, const Result *got) {
    if (want->line > 0 && got->integer == want->integer &&
        fabs(got->real - want->real) <= want->error * want->real)
        return true;
    printf("%" PRId64 " gives %#" PRIx64 " and %.17g on the PPE, but %#" PRIx64 " and %.17g on the GPU\n",
           want->line, want->integer, want->real, got->integer, got->real);
    return false;
}

int main(void) {
    TaskManager *tm = NULL;
    bool is_right = ce_open(&tm, &(ce_options){.backend = "gpu"}) == CE_OK;
    if (is_right) {
        draw_operands();
        evaluate_at(tm, CE_PPE, expected);
        evaluate_at(tm, CE_GPU(0), actual);
        is_right = ce_wait_all(tm) == CE_OK;
    }
    if (!is_right)
        puts(ce_error(tm));
    for (int x = 0; x < INDICES && is_right; x++)
        for (int i = 0; i < EXPRESSIONS && is_right; i++)
            is_right = agree(&expected[x][i], &actual[x][i]);
    return (tm && ce_close(tm) != CE_OK) || !is_right;
}
