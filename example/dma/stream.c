/* One kernel twice. Each index streams its slice of the input through the store, and out again. */
#include "dma.h"

#include <ceria/cell.h>

/* The SPE stands still during both transfers. */
static int single_buffered(SchedTask *s, void *rbuf, void *wbuf) {
    ce_addr in = ce_get_input_addr(s, 0), out = ce_get_output_addr(s, 0);
    float *buffer = ce_ls_alloc(s, CHUNK_BYTES);
    for (int64_t i = 0; i < ce_get_param(s, PARAM_CHUNKS); i++) {
        ce_dma_get(s, buffer, ce_addr_add(in, i * CHUNK_BYTES), CHUNK_BYTES, 0);
        ce_dma_wait_all(s, CE_TAG(0));
        add_one(buffer, buffer);
        ce_dma_put(s, buffer, ce_addr_add(out, i * CHUNK_BYTES), CHUNK_BYTES, 0);
        ce_dma_wait_all(s, CE_TAG(0));
    }
    return 0;
}
CE_DEFINE_CPU_TASK(single_buffered);

/* The SPE works in one buffer while the engine empties and refills the other. Each buffer has its own tag. */
static int double_buffered(SchedTask *s, void *rbuf, void *wbuf) {
    ce_addr in = ce_get_input_addr(s, 0), out = ce_get_output_addr(s, 0);
    float *buffers[2] = {ce_ls_alloc(s, CHUNK_BYTES), ce_ls_alloc(s, CHUNK_BYTES)};
    int64_t chunks = ce_get_param(s, PARAM_CHUNKS);
    ce_dma_get(s, buffers[0], in, CHUNK_BYTES, 0);
    for (int64_t i = 0; i < chunks; i++) {
        int now = (int)(i % 2), next = 1 - now;
        if (i + 1 < chunks) /* fenced, since that buffer's put is still pending */
            ce_dma_getf(s, buffers[next], ce_addr_add(in, (i + 1) * CHUNK_BYTES), CHUNK_BYTES, next);
        ce_dma_wait_all(s, CE_TAG(now));
        add_one(buffers[now], buffers[now]);
        ce_dma_put(s, buffers[now], ce_addr_add(out, i * CHUNK_BYTES), CHUNK_BYTES, now);
    }
    ce_dma_wait_all(s, CE_TAG(0) | CE_TAG(1));
    return 0;
}
CE_DEFINE_CPU_TASK(double_buffered);
