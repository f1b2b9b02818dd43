#include "fold.h"

/* Folds value x into bin x modulo parameter 2. */
static int fold_into_bins(SchedTask *s, void *rbuf, void *wbuf) {
    CE_GLOBAL const int32_t *values = ce_get_input(s, rbuf, 0);
    fold(ce_get_output(s, wbuf, 0), s->x % ce_get_param(s, 2), ce_get_param(s, 0), ce_get_param(s, 1),
         values[s->x]);
    return 0;
}
CE_DEFINE_TASK(fold_into_bins);

/* Counts the words by their value modulo the number of bins. A group has a slice with a word for each item.
 */
static int histogram(SchedTask *s, void *rbuf, void *wbuf) {
    CE_GLOBAL const uint32_t *words = ce_get_input(s, rbuf, 0);
    CE_GLOBAL uint32_t *bins = ce_get_output(s, wbuf, 0);
    CE_PHASE (s) {
        bins[words[s->item_x] % (ce_get_output_size(s, 0) / 4)] += 1;
    }
    return 0;
}
CE_DEFINE_TASK(histogram);

/* Two reductions beside a plain output: the sum, the maximum and a copy. The input and the copy are sliced.
 */
static int summarise(SchedTask *s, void *rbuf, void *wbuf) {
    CE_GLOBAL const uint32_t *word = ce_get_input(s, rbuf, 0);
    CE_GLOBAL uint64_t *sum = ce_get_output(s, wbuf, 0);
    CE_GLOBAL uint32_t *maximum = ce_get_output(s, wbuf, 1);
    CE_GLOBAL uint32_t *copy = ce_get_output(s, wbuf, 2);
    *sum += *word;
    if (*word > *maximum)
        *maximum = *word;
    *copy = *word;
    return 0;
}
CE_DEFINE_TASK(summarise);
