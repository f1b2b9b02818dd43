/* Step 3 on a Cell. A tile's runs go all over the result, which no slice describes and no local store holds,
 * so the result stays in main memory and the task sends the runs by DMA. */
#include "radix.h"

#include <ceria/cell.h>
#include <string.h>

enum { QUADWORD = 16 };

/* A transfer is one key or whole aligned quadwords, and its two addresses must end in the same four bits. */
static void put(SchedTask *s, ce_addr to, const uint32_t *keys, size_t bytes, char *buffer) {
    char *from = memcpy(buffer + to.bits % QUADWORD, keys, bytes);
    for (size_t done = 0, step; done < bytes; done += step) {
        size_t whole = (uintptr_t)(from + done) % QUADWORD ? 0 : (bytes - done) / QUADWORD * QUADWORD;
        step = whole == 0 ? sizeof *keys : whole < CE_DMA_MAX_BYTES ? whole : CE_DMA_MAX_BYTES;
        ce_dma_put(s, from + done, ce_addr_add(to, (int64_t)done), step, 0);
    }
    ce_dma_wait_all(s, CE_TAG(0));
}

static int put_runs(SchedTask *s, void *rbuf, void *wbuf) {
    const uint32_t *from = ce_get_input(s, rbuf, 0);
    const void *column = ce_get_input(s, rbuf, 1);
    const uint32_t *totals = ce_get_input(s, rbuf, 2);
    ce_addr result = ce_get_output_addr(s, 0);
    ce_shape shape = ce_get_input_shape(s, 1);
    char *buffer = ce_get_local(s);

    int64_t smaller = 0;
    for (int digit = 0; digit < shape.rows; smaller += totals[digit++]) {
        Run run = *run_in_column(column, shape, digit);
        put(s, ce_addr_add(result, (smaller + run.earlier) * sizeof *from), from, run.length * sizeof *from,
            buffer);
        from += run.length;
    }
    return 0;
}
CE_DEFINE_CPU_TASK(put_runs);
