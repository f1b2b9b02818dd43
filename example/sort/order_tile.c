/* Step 1: a group sorts its tile by one digit, in local memory, and notes each digit's run. */
#include "radix.h"

static int order_tile(SchedTask *s, void *rbuf, void *wbuf) {
    CE_GLOBAL uint32_t *keys = ce_get_output(s, wbuf, 0);
    CE_GLOBAL char *column = ce_get_output(s, wbuf, 1);
    ce_shape shape = ce_get_output_shape(s, 1);
    int count = (int)(ce_get_output_size(s, 0) / sizeof *keys), items = (int)s->items_x;
    uint32_t first = (uint32_t)(s->group_x * ce_get_param(s, 0));
    int shift = (int)ce_get_param(s, 1), digits = (int)shape.rows;

    /* Each item has a row of counters. One more row holds the totals. */
    CE_LOCAL uint32_t *counters = ce_get_local(s);
    CE_LOCAL uint32_t *lengths = counters + items * (digits + 1);
    CE_LOCAL uint32_t *ordered = lengths + digits + 1;

    CE_PHASE (s) {
        CE_LOCAL uint32_t *mine = counters + s->item_x * (digits + 1);
        Share share = share_of(s, count);
        for (int digit = 0; digit < digits; digit++)
            mine[digit] = 0;
#pragma GCC unroll 4
        for (int i = share.from; i < share.until; i++)
            mine[keys[i] >> shift & (digits - 1)]++;
    }
    CE_PHASE (s) { /* each counter becomes the sum of those of earlier items */
        for (int digit = (int)s->item_x; digit < digits; digit += items)
            lengths[digit] = sum_earlier(counters + digit, items, digits + 1);
    }
    CE_PHASE (s) {
        CE_LOCAL uint32_t *next = counters + s->item_x * (digits + 1);
        Share share = share_of(s, count);
        uint32_t smaller = 0;
        for (int digit = 0; digit < digits; digit++) {
            next[digit] += smaller;
            smaller += lengths[digit];
            Run run = {first + smaller, lengths[digit]};
            if (s->item_x == 0)
                *(CE_GLOBAL Run *)(column + digit * shape.pitch) = run;
        }
#pragma GCC unroll 4
        for (int i = share.from; i < share.until; i++) {
            uint32_t key = keys[i];
            ordered[next[key >> shift & (digits - 1)]++] = key;
        }
    }
    CE_PHASE (s) {
        for (int64_t i = s->item_x; i < count; i += s->items_x)
            keys[i] = ordered[i];
    }
    return 0;
}
CE_DEFINE_TASK(order_tile);
