/* Step 3: a group copies each run of its tile to its place. */
#include "radix.h"

static int move_runs(SchedTask *s, void *rbuf, void *wbuf) {
    CE_GLOBAL const uint32_t *tile = ce_get_input(s, rbuf, 0);
    CE_GLOBAL const void *column = ce_get_input(s, rbuf, 1);
    CE_GLOBAL const uint32_t *totals = ce_get_input(s, rbuf, 2);
    CE_GLOBAL uint32_t *result = ce_get_output(s, wbuf, 0);
    ce_shape shape = ce_get_input_shape(s, 1);

    CE_PHASE (s) {
        CE_GLOBAL const uint32_t *from = tile;
        CE_GLOBAL uint32_t *to = result;
        for (int digit = 0; digit < shape.rows; to += totals[digit++]) {
            Run run = *run_in_column(column, shape, digit);
            for (int64_t i = s->item_x; i < run.length;
                 i += s->items_x) /* neighbours take neighbouring keys */
                to[run.earlier + i] = from[i];
            from += run.length;
        }
    }
    return 0;
}
CE_DEFINE_TASK(move_runs);
