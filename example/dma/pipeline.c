/* Stage n runs on SPE n. Chunks pass from store to store, and only the two ends touch main memory. */
#include "dma.h"

#include <ceria/cell.h>

enum { TAKEN = 0 }; /* the signal register that tells a stage that its buffer is free again */

static void take_chunk(SchedTask *s, int stage, float *buffer, int64_t i) {
    ce_addr from = stage == 0 ? ce_addr_add(ce_get_input_addr(s, 0), i * CHUNK_BYTES)
                              : ce_ls_addr(s, stage - 1, ce_mail_read(s));
    ce_dma_get(s, buffer, from, CHUNK_BYTES, 0);
    ce_dma_wait_all(s, CE_TAG(0)); /* a signal does not wait for the queue */
    if (stage > 0)
        ce_signal_send(s, stage - 1, TAKEN, 1);
}

static int pipeline_stage(SchedTask *s, void *rbuf, void *wbuf) {
    int stage = (int)ce_get_param(s, PARAM_STAGE);
    bool is_last = stage == ce_get_param(s, PARAM_STAGES) - 1;
    float *buffer = ce_ls_alloc(s, CHUNK_BYTES);
    uint32_t done = 0;
    for (; done < ce_get_param(s, PARAM_CHUNKS); done++) {
        take_chunk(s, stage, buffer, done);
        add_one(buffer, buffer);
        if (is_last) {
            ce_dma_put(s, buffer, ce_addr_add(ce_get_output_addr(s, 0), done * CHUNK_BYTES), CHUNK_BYTES, 0);
            ce_dma_wait_all(s, CE_TAG(0));
        } else {
            ce_mail_send(s, stage + 1, ce_ls_offset(s, buffer));
            ce_signal_read(s, TAKEN);
        }
    }
    if (is_last)
        ce_mail_write(s, done);
    return 0;
}
CE_DEFINE_CPU_TASK(pipeline_stage);
