#include <ceria/cell.h>

/* Adds a remote input to a remote output, through a list, the software cache and lasting state. */
static int add_by_dma(SchedTask *s, void *rbuf, void *wbuf) {
    enum { SEGMENT_BYTES = 1024, SEGMENTS = 2, KEY = 1 };
    ce_addr in = ce_get_input_addr(s, 0), out = ce_get_output_addr(s, 0);
    int64_t bytes = ce_get_output_size(s, 0);
    uint32_t *words = ce_ls_state(s, KEY, bytes);
    ce_cache *cache = ce_cache_open(s, SEGMENT_BYTES, SEGMENTS);
    ce_dma_element list[] = {{out, 16}, {ce_addr_add(out, 16), bytes - 16}};
    ce_dma_get_list(s, words, list, 2, 0, CE_UNORDERED);
    ce_dma_wait_all(s, CE_TAG(0));
    for (int64_t i = 0; i < bytes / 4; i++)
        words[i] += *(const uint32_t *)ce_cache_read(s, cache, ce_addr_add(in, 4 * i), 4);
    ce_dma_put(s, words, out, bytes, 0);
    ce_dma_wait_all(s, CE_TAG(0));
    return 0;
}
CE_DEFINE_CPU_TASK(add_by_dma);
