/* The portable subset: what a body may use on every backend. */
#include "subset.h"

#include <math.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

static float sum_of(float4 v) {
    return v[0] + v[1] + v[2] + v[3];
}

static void assign(CE_GLOBAL float4 *target, float value) {
    *target = ce_float4(value, value, value, value);
}

static float4 square_of(float4 v) {
    return v * v;
}

static void square_in_place(CE_GLOBAL float4 *v) {
    *v = square_of(*v);
}

static float4 range_from(float first) {
    return ce_float4(first, first + 1, first + 2, first + 3);
}

static float2 swap_halves(float2 v) {
    return ce_float2(v[1], v[0]);
}

/* Parameters 0 and 1 are the value to assign, and the value to square and to count from. */
static int use_vectors(SchedTask *s, void *rbuf, void *wbuf) {
    (void)rbuf;
    CE_GLOBAL VectorResults *results = ce_get_output(s, wbuf, 0);
    float value = ce_get_param_float(s, 1);
    float4 argument = results->argument;
    results->sum = sum_of(argument);
    assign(&results->assigned, ce_get_param_float(s, 0));
    results->squared = square_of(ce_float4(value, value, value, value));
    assign(&results->squared_in_place, value);
    square_in_place(&results->squared_in_place);
    results->range = range_from(value);
    float4 arithmetic = (argument + results->range) * argument / ce_float4(2, 2, 2, 2) - argument;
    arithmetic[2] = -arithmetic[2];
    results->arithmetic = arithmetic;
    results->pair = swap_halves(results->pair) * ce_float2(2, 4) + results->pair;
    return 0;
}
CE_DEFINE_TASK(use_vectors);

/* Halving shows each field's sign and width. */
static Mixed halved(Mixed m) {
    m.i8 /= 2, m.i16 /= 2, m.i32 /= 2, m.i64 /= 2;
    m.u8 /= 2, m.u16 /= 2, m.u32 /= 2, m.u64 /= 2;
    m.vector = m.vector / ce_float4(2, 2, 2, 2);
    m.size = sizeof m;
    return m;
}

static int halve_fields(SchedTask *s, void *rbuf, void *wbuf) {
    (void)rbuf;
    CE_GLOBAL Mixed *records = ce_get_output(s, wbuf, 0);
    records[s->x] = halved(records[s->x]);
    return 0;
}
CE_DEFINE_TASK(halve_fields);

#define STORE(call) (*out++ = (call))

static int use_float_maths(SchedTask *s, void *rbuf, void *wbuf) {
    (void)rbuf;
    CE_GLOBAL float *out = ce_get_output(s, wbuf, 0);
    float v = ce_get_param_float(s, 0), w;
    int e;
    MATHS(STORE, FOR_FLOATS);
    return 0;
}
CE_DEFINE_TASK(use_float_maths);

#if CE_HAS_DOUBLE
static int use_double_maths(SchedTask *s, void *rbuf, void *wbuf) {
    (void)rbuf;
    CE_GLOBAL double *out = ce_get_output(s, wbuf, 0);
    double v = ce_get_param_double(s, 0), w;
    int e;
    MATHS(STORE, FOR_DOUBLES);
    return 0;
}
CE_DEFINE_TASK(use_double_maths);

#define STORE_INTEGER(expression) (*out++ = (int64_t)(expression))

static int use_c_meanings(SchedTask *s, void *rbuf, void *wbuf) {
    (void)rbuf;
    CE_GLOBAL int64_t *out = ce_get_output(s, wbuf, 0);
    register uint64_t x = (uint64_t)ce_get_param(s, 0);
    int i = (int)ce_get_param(s, 1);
    float f = ce_get_param_float(s, 2);
    C_MEANINGS(STORE_INTEGER);
    return 0;
}
CE_DEFINE_TASK(use_c_meanings);

static int add_doubles(SchedTask *s, void *rbuf, void *wbuf) {
    (void)rbuf;
    CE_GLOBAL double *sum = ce_get_output(s, wbuf, 0);
    ce_atomic_add(sum, 0x1p30 + 0.5);
    return 0;
}
CE_DEFINE_TASK(add_doubles);
#endif

static int use_atomics(SchedTask *s, void *rbuf, void *wbuf) {
    (void)rbuf;
    CE_GLOBAL Counters *counters = ce_get_output(s, wbuf, 0);
    CE_GLOBAL uint32_t *tickets = ce_get_output(s, wbuf, 1);
    int32_t centred = (int32_t)(s->x - s->nx / 2);
    uint32_t number = (uint32_t)s->x + 1, bit = 1U << (s->x % 16);
    ce_atomic_add(&counters->sum, 3);
    ce_atomic_sub(&counters->difference, 2);
    ce_atomic_min(&counters->minimum, centred);
    ce_atomic_max(&counters->maximum, centred);
    ce_atomic_min(&counters->unsigned_minimum, (uint32_t)centred);
    ce_atomic_max(&counters->unsigned_maximum, (uint32_t)centred);
    ce_atomic_and(&counters->all, ~bit);
    ce_atomic_or(&counters->any, bit);
    ce_atomic_xor(&counters->parity, number);
    uint32_t previous = ce_atomic_exchange(&counters->latest, number);
    ce_atomic_add(&counters->displaced, previous);
    if (ce_atomic_compare_exchange(&counters->flag, 0U, number) == 0)
        ce_atomic_add(&counters->winners, 1U);
    tickets[ce_atomic_add(&counters->next_ticket, 1U)] = 1;
    return 0;
}
CE_DEFINE_TASK(use_atomics);

static CE_CONSTANT uint32_t multiples_of_five[] = {0, 5, 10, 15, 20, 25, 30, 35};

static uint32_t entry_of(CE_CONSTANT uint32_t *table, size_t i) {
    return table[i];
}

static int read_table(SchedTask *s, void *rbuf, void *wbuf) {
    (void)rbuf;
    CE_GLOBAL uint32_t *out = ce_get_output(s, wbuf, 0);
    out[s->x] = entry_of(multiples_of_five, (size_t)s->x);
    return 0;
}
CE_DEFINE_TASK(read_table);

/* Each group sums in local memory first. */
static int add_wide_and_real(SchedTask *s, void *rbuf, void *wbuf) {
    (void)rbuf;
    CE_GLOBAL Sums *all = ce_get_output(s, wbuf, 0);
    CE_LOCAL Sums *group = ce_get_local(s);
    CE_PHASE (s) {
        if (s->item_x == 0)
            memset(group, 0, sizeof *group);
    }
    CE_PHASE (s) {
        ce_atomic_add(&group->signed_sum, -1);
        ce_atomic_add(&group->unsigned_sum, 1ULL << 33);
        float old = ce_atomic_add(&group->float_sum, 1);
        ce_atomic_add(&all->float_tickets, old);
    }
    CE_PHASE (s) {
        if (s->item_x == 0) {
            ce_atomic_add(&all->signed_sum, group->signed_sum * 5000000000);
            ce_atomic_add(&all->unsigned_sum, group->unsigned_sum);
            ce_atomic_add(&all->float_sum, group->float_sum / 2);
        }
    }
    return 0;
}
CE_DEFINE_TASK(add_wide_and_real);

/* Takes the table's last seven words through every kind of memory to the output, and fills the eighth. */
static int copy_bytes(SchedTask *s, void *rbuf, void *wbuf) {
    (void)rbuf;
    CE_GLOBAL uint32_t *out = ce_get_output(s, wbuf, 0);
    CE_LOCAL char *shared = ce_get_local(s);
    CE_PHASE (s) {
        uint32_t own[7];
        memcpy(own, multiples_of_five + 1, sizeof own);
        memcpy(out + 8, memcpy(shared + 1, own, sizeof own), sizeof own);
        memset(own, 0, sizeof own);
        memcpy(own, out + 8, sizeof own);
        memcpy(out, own, sizeof own);
        memset(out + 7, 0xAB, sizeof *out);
    }
    return 0;
}
CE_DEFINE_TASK(copy_bytes);

static int divide_floats(SchedTask *s, void *rbuf, void *wbuf) {
    (void)rbuf;
    CE_GLOBAL uint32_t *out = ce_get_output(s, wbuf, 0);
    float root = (float)out[s->x], square = (float)(out[s->x] * out[s->x]);
    out[s->x] = (uint32_t)(square / root) + (uint32_t)sqrtf(square);
    return 0;
}
CE_DEFINE_TASK(divide_floats);
