/* The classic bugs. Each task stops short where the checker will stop it. */
#include "dma.h"

#include <ceria/cell.h>

/* Starts to fetch the chunk, on tag 0. */
static float *start_get(SchedTask *s) {
    float *buffer = ce_ls_alloc(s, CHUNK_BYTES);
    ce_dma_get(s, buffer, ce_get_input_addr(s, 0), CHUNK_BYTES, 0);
    return buffer;
}

/* Computes the result, and starts to send it, on tag 1. */
static float *start_put(SchedTask *s, const float *from) {
    float *result = ce_ls_alloc(s, CHUNK_BYTES);
    add_one(result, from);
    ce_dma_put(s, result, ce_get_output_addr(s, 0), CHUNK_BYTES, 1);
    return result;
}

static int finish(SchedTask *s) {
    ce_dma_wait_all(s, UINT32_MAX);
    return 0;
}

/* A short last chunk must still be a multiple of 16 bytes. */
static int bad_size(SchedTask *s, void *rbuf, void *wbuf) {
    ce_dma_get(s, ce_ls_alloc(s, CHUNK_BYTES), ce_get_input_addr(s, 0), 25 * sizeof(float), 0);
    return finish(s);
}
CE_DEFINE_CPU_TASK(bad_size);

/* A long transfer cannot start at any float. */
static int bad_alignment(SchedTask *s, void *rbuf, void *wbuf) {
    ce_addr second_float = ce_addr_add(ce_get_input_addr(s, 0), sizeof(float));
    ce_dma_get(s, ce_ls_alloc(s, CHUNK_BYTES), second_float, 64, 0);
    return finish(s);
}
CE_DEFINE_CPU_TASK(bad_alignment);

/* A command takes a tag; only a wait takes a mask. */
static int bad_tag(SchedTask *s, void *rbuf, void *wbuf) {
    ce_dma_get(s, ce_ls_alloc(s, CHUNK_BYTES), ce_get_input_addr(s, 0), CHUNK_BYTES, CE_TAG(5));
    return finish(s);
}
CE_DEFINE_CPU_TASK(bad_tag);

/* A double-buffered loop that also fetches the chunk after the last. */
static int out_of_bounds(SchedTask *s, void *rbuf, void *wbuf) {
    ce_addr next_chunk = ce_addr_add(ce_get_input_addr(s, 0), CHUNK_BYTES);
    ce_dma_get(s, ce_ls_alloc(s, CHUNK_BYTES), next_chunk, CHUNK_BYTES, 0);
    return finish(s);
}
CE_DEFINE_CPU_TASK(out_of_bounds);

/* Computes before the get has been waited for. No call sees a read, but the result is made of poison. */
static int no_wait(SchedTask *s, void *rbuf, void *wbuf) {
    start_put(s, start_get(s));
    return finish(s);
}
CE_DEFINE_CPU_TASK(no_wait);

/* Refills a buffer whose put is pending. Sharing a tag does not order the two; a fence would. */
static int no_fence(SchedTask *s, void *rbuf, void *wbuf) {
    float *buffer = start_get(s);
    ce_dma_wait_all(s, CE_TAG(0));
    ce_dma_get(s, start_put(s, buffer), ce_get_input_addr(s, 0), CHUNK_BYTES, 1);
    return finish(s);
}
CE_DEFINE_CPU_TASK(no_fence);

/* Starts on the next result while the engine may still be reading the last. */
static int early_reuse(SchedTask *s, void *rbuf, void *wbuf) {
    float *buffer = start_get(s);
    ce_dma_wait_all(s, CE_TAG(0));
    start_put(s, buffer)[0] = 0;
    return finish(s);
}
CE_DEFINE_CPU_TASK(early_reuse);

/* Returns without waiting for the last put. */
static int early_end(SchedTask *s, void *rbuf, void *wbuf) {
    float *buffer = start_get(s);
    ce_dma_wait_all(s, CE_TAG(0));
    start_put(s, buffer);
    return 0;
}
CE_DEFINE_CPU_TASK(early_end);

/* Waits for a word from the PPE, which is waiting for this task. */
static int deadlock(SchedTask *s, void *rbuf, void *wbuf) {
    ce_mail_read(s);
    return 0;
}
CE_DEFINE_CPU_TASK(deadlock);

/* The rest leave the transfers to the runtime. This one uses its input as scratch space. */
static int input_write(SchedTask *s, void *rbuf, void *wbuf) {
    float *in = (float *)ce_get_input(s, rbuf, 0);
    add_one(ce_get_output(s, wbuf, 0), in);
    in[10] = 0;
    return 0;
}
CE_DEFINE_CPU_TASK(input_write);

/* One float too many. */
static int overrun(SchedTask *s, void *rbuf, void *wbuf) {
    float *out = ce_get_output(s, wbuf, 0);
    add_one(out, ce_get_input(s, rbuf, 0));
    out[CHUNK_FLOATS] = 0;
    return 0;
}
CE_DEFINE_CPU_TASK(overrun);

/* Writes half of an output that the host has promised will be overwritten. */
static int half_written(SchedTask *s, void *rbuf, void *wbuf) {
    const float *in = ce_get_input(s, rbuf, 0);
    float *out = ce_get_output(s, wbuf, 0);
    for (int i = 0; i < CHUNK_FLOATS / 2; i++)
        out[i] = in[i] + 1;
    return 0;
}
CE_DEFINE_CPU_TASK(half_written);

const Bug bugs[BUG_COUNT] = {
    {"size", CE_TASK(bad_size), true},
    {"alignment", CE_TASK(bad_alignment), true},
    {"tag", CE_TASK(bad_tag), true},
    {"bounds", CE_TASK(out_of_bounds), true},
    {"no-wait", CE_TASK(no_wait), true},
    {"no-fence", CE_TASK(no_fence), true},
    {"early-reuse", CE_TASK(early_reuse), true},
    {"early-end", CE_TASK(early_end), true},
    {"deadlock", CE_TASK(deadlock), true},
    {"input-write", CE_TASK(input_write), false},
    {"overrun", CE_TASK(overrun), false},
    {"half-written", CE_TASK(half_written), false},
};
