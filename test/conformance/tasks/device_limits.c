#include <ceria/task.h>

/* The item with index (parameter 0) fails in the second phase. Group (parameter 1) returns before that. Any
 * output counts the items that got so far. */
static int fail_in_phase(SchedTask *s, void *rbuf, void *wbuf) {
    int code = 0;
    CE_PHASE (s) {
        if (s->x < 0)
            code = 1;
    }
    if (s->group_x == ce_get_param(s, 1))
        return 0;
    CE_PHASE (s) {
        if (s->x == ce_get_param(s, 0))
            code = 9;
        if (ce_get_output_count(s) > 0)
            *(CE_GLOBAL uint32_t *)ce_get_output(s, wbuf, 0) += 1;
    }
    return code;
}
CE_DEFINE_TASK(fail_in_phase);

/* Stores 5 at its index of output 0. From index (parameter 2) on, it first makes the request that parameter 0
 * names, for entry (parameter 1). */
static int ask_for(SchedTask *s, void *rbuf, void *wbuf) {
    int64_t request = s->x < ce_get_param(s, 2) ? 0 : ce_get_param(s, 0);
    int entry = (int)ce_get_param(s, 1);
    uint32_t value = 5;
    if (request == 1)
        value = ((CE_GLOBAL const uint32_t *)ce_get_input(s, rbuf, entry))[s->x];
    if (request == 2)
        ((CE_GLOBAL uint64_t *)ce_get_output(s, wbuf, entry))[s->x] = 99;
    if (request == 3)
        value = (uint32_t)(s->x % (ce_get_input_size(s, entry) / 4));
    if (request == 4)
        value = (uint32_t)ce_get_output_shape(s, entry).rows;
    if (request == 5)
        ((CE_LOCAL volatile uint32_t *)ce_get_local(s))[s->x % 4096] = 99;
    ((CE_GLOBAL uint32_t *)ce_get_output(s, wbuf, 0))[s->x] = value;
    return 0;
}
CE_DEFINE_TASK(ask_for);

/* Nothing but constants leads to the request. */
static int copy_to_second(SchedTask *s, void *rbuf, void *wbuf) {
    CE_GLOBAL const uint32_t *in = ce_get_input(s, rbuf, 0);
    ((CE_GLOBAL uint32_t *)ce_get_output(s, wbuf, 1))[s->x] = in[s->x];
    return 0;
}
CE_DEFINE_TASK(copy_to_second);

/* Stores 3 * x, by way of a table of 64 KiB. */
static int look_up_privately(SchedTask *s, void *rbuf, void *wbuf) {
    CE_GLOBAL uint32_t *out = ce_get_output(s, wbuf, 0);
    CE_PHASE (s) {
        uint32_t table[1 << 14];
        for (uint32_t i = 0; i < 1 << 14; i++)
            table[i] = i * (uint32_t)s->x;
        uint32_t sum = 0;
        for (int i = 0; i < 3; i++)
            sum += table[1 + (sum + (uint32_t)ce_get_param(s, 0)) * (uint32_t)ce_get_param(s, 1) % 1000];
        out[s->x] = sum;
    }
    return 0;
}
CE_DEFINE_TASK(look_up_privately);

static int add_to_first_float(SchedTask *s, void *rbuf, void *wbuf) {
    CE_GLOBAL float *sums = ce_get_output(s, wbuf, 0);
    CE_PHASE (s) {
        sums[0] += ce_get_param_float(s, 0);
    }
    return 0;
}
CE_DEFINE_TASK(add_to_first_float);
