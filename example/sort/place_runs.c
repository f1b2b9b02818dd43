/* Step 2: a group adds up one digit's row of runs, which gives each run its place among them. */
#include "radix.h"

static int place_runs(SchedTask *s, void *rbuf, void *wbuf) {
    CE_GLOBAL Run *runs = ce_get_output(s, wbuf, 0);
    CE_GLOBAL uint32_t *total = ce_get_output(s, wbuf, 1);
    CE_LOCAL uint32_t *sums = ce_get_local(s); /* one for each item */
    int tiles = (int)(ce_get_output_size(s, 0) / sizeof *runs);

    CE_PHASE (s) {
        Share share = share_of(s, tiles);
        uint32_t sum = 0;
        for (int tile = share.from; tile < share.until; tile++) {
            sum += runs[tile].count;
            runs[tile].count = sum;
        }
        sums[s->item_x] = sum;
    }
    CE_PHASE (s) {
        if (s->item_x == 0)
            *total = sum_earlier(sums, (int)s->items_x, 1);
    }
    CE_PHASE (s) {
        Share share = share_of(s, tiles);
        for (int tile = share.from; tile < share.until; tile++)
            runs[tile].count += sums[s->item_x];
    }
    return 0;
}
CE_DEFINE_TASK(place_runs);
