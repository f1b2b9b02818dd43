/* Bodies that keep values in variables from phase to phase. Unless one says otherwise, it has a word of input
 * and a word of output for each item, both sliced by group. */
#include <ceria/task.h>

static int item_of(const SchedTask *s) {
    return (int)((s->item_z * s->items_y + s->item_y) * s->items_x + s->item_x);
}

static int items_of(const SchedTask *s) {
    return (int)(s->items_x * s->items_y * s->items_z);
}

static uint32_t own_input(const SchedTask *s, void *rbuf) {
    return ((CE_GLOBAL const uint32_t *)ce_get_input(s, rbuf, 0))[item_of(s)];
}

static CE_GLOBAL uint32_t *own_output(const SchedTask *s, void *wbuf) {
    return (CE_GLOBAL uint32_t *)ce_get_output(s, wbuf, 0) + item_of(s);
}

/* ---- Each of these writes three times its input ---- */

static int carry_scalar(SchedTask *s, void *rbuf, void *wbuf) {
    uint32_t word = 0;
    CE_PHASE (s)
        word = own_input(s, rbuf);
    CE_PHASE (s)
        *own_output(s, wbuf) = 3 * word;
    return 0;
}
CE_DEFINE_TASK(carry_scalar);

#define LOAD(to) ((to) = own_input(s, rbuf))
#define EACH_ITEM CE_PHASE (s)

static int carry_by_macro(SchedTask *s, void *rbuf, void *wbuf) {
    uint32_t word = 0;
    EACH_ITEM LOAD(word);
    EACH_ITEM own_output(s, wbuf)[0] = 3 * word;
    return 0;
}
CE_DEFINE_TASK(carry_by_macro);

static void add_to(uint32_t *sum, uint32_t term) {
    *sum += term;
}

/* The phase of this helper is deeper in the stack than those before it. */
static __attribute__((noinline)) uint32_t doubled_in_a_phase(SchedTask *s, uint32_t word) {
    volatile uint32_t parts[40];
    CE_PHASE (s)
        parts[word % 40] = word;
    return word + parts[word % 40]; /* NOLINT(clang-analyzer-core.*): a phase always runs */
}

static int carry_by_helper(SchedTask *s, void *rbuf, void *wbuf) {
    uint32_t sum = 0;
    CE_PHASE (s)
        add_to(&sum, own_input(s, rbuf));
    sum += doubled_in_a_phase(s, sum);
    CE_PHASE (s)
        *own_output(s, wbuf) = sum;
    return 0;
}
CE_DEFINE_TASK(carry_by_helper);

enum { LENGTH = 300 };

static int carry_array(SchedTask *s, void *rbuf, void *wbuf) {
    uint32_t words[LENGTH];
    CE_PHASE (s)
        for (uint32_t i = 0; i < LENGTH; i++)
            words[i] = i * own_input(s, rbuf);
    CE_PHASE (s) {
        int at = item_of(s) % (LENGTH - 3);
        *own_output(s, wbuf) = words[at + 3] - words[at];
    }
    return 0;
}
CE_DEFINE_TASK(carry_array);

static int carry_reals(SchedTask *s, void *rbuf, void *wbuf) {
    float low = 0;
    float4 high = ce_float4(0, 0, 0, 0);
    for (int round = 0; round < 3; round++)
        CE_PHASE (s) {
            low += (float)(own_input(s, rbuf) & 0xffff);
            high[1] += (float)(own_input(s, rbuf) >> 16);
        }
    *own_output(s, wbuf) = (uint32_t)low + ((uint32_t)high[1] << 16);
    return 0;
}
CE_DEFINE_TASK(carry_reals);

static int work_between_phases(SchedTask *s, void *rbuf, void *wbuf) {
    CE_GLOBAL uint32_t *out = own_output(s, wbuf);
    *out = own_input(s, rbuf);
    CE_PHASE (s)
        *out *= 2;
    *own_output(s, wbuf) += own_input(s, rbuf);
    return 0;
}
CE_DEFINE_TASK(work_between_phases);

static int have_no_phase(SchedTask *s, void *rbuf, void *wbuf) {
    *own_output(s, wbuf) = 3 * own_input(s, rbuf);
    return 0;
}
CE_DEFINE_TASK(have_no_phase);

/* This one keeps nothing, so its phases are loops. */
static int leave_phases_early(SchedTask *s, void *rbuf, void *wbuf) {
    CE_PHASE (s) {
        *own_output(s, wbuf) = own_input(s, rbuf);
        if (item_of(s) % 2 == 0)
            break;
        *own_output(s, wbuf) *= 3;
    }
    CE_PHASE (s) {
        if (item_of(s) % 2 == 1)
            continue;
        for (int i = 0;; i++) {
            if (i == 2)
                goto done;
            *own_output(s, wbuf) += own_input(s, rbuf);
        }
    done:;
    }
    return 0;
}
CE_DEFINE_TASK(leave_phases_early);

static int carry_and_leave_early(SchedTask *s, void *rbuf, void *wbuf) {
    uint32_t sum = 0;
    for (int round = 0; round < 6; round++)
        CE_PHASE (s) {
            if (round == item_of(s) % 3)
                break;
            if (round == 3 + item_of(s) % 2 || round == 5)
                continue;
            sum += own_input(s, rbuf);
        }
    CE_PHASE (s)
        *own_output(s, wbuf) = sum;
    if (ce_get_param(s, 0) == 0)
        return 0;
    CE_PHASE (s)
        *own_output(s, wbuf) = 0;
    return 0;
}
CE_DEFINE_TASK(carry_and_leave_early);

/* ---- Others ---- */

/* Square matrices, unsliced, of as many rows as the index space has. */
static int multiply_in_tiles(SchedTask *s, void *rbuf, void *wbuf) {
    CE_GLOBAL const uint32_t *a = ce_get_input(s, rbuf, 0), *b = ce_get_input(s, rbuf, 1);
    CE_GLOBAL uint32_t *product = ce_get_output(s, wbuf, 0);
    int64_t side = s->nx, tile = s->items_x, row = s->item_y, column = s->item_x;
    CE_LOCAL uint32_t *a_tile = ce_get_local(s), *b_tile = a_tile + tile * tile;
    uint32_t sum = 0;
    for (int64_t first = 0; first < side; first += tile) {
        CE_PHASE (s) {
            a_tile[row * tile + column] = a[s->y * side + first + column];
            b_tile[row * tile + column] = b[(first + row) * side + s->x];
        }
        CE_PHASE (s)
            for (int64_t k = 0; k < tile; k++)
                sum += a_tile[row * tile + k] * b_tile[k * tile + column];
    }
    product[row * (ce_get_output_shape(s, 0).pitch / 4) + column] = sum;
    return 0;
}
CE_DEFINE_TASK(multiply_in_tiles);

/* Output 0 is the sum of the inputs, and output 1 their greatest. */
static int hold_reductions(SchedTask *s, void *rbuf, void *wbuf) {
    CE_GLOBAL uint32_t *sum = ce_get_output(s, wbuf, 0), *greatest = ce_get_output(s, wbuf, 1);
    uint32_t old_sum = *sum, old_greatest = *greatest;
    CE_PHASE (s)
        *sum = old_sum + own_input(s, rbuf);
    CE_PHASE (s)
        *greatest = own_input(s, rbuf) > old_greatest ? own_input(s, rbuf) : old_greatest;
    return 0;
}
CE_DEFINE_TASK(hold_reductions);

/* Output 0 is the sum of the inputs, and output 1 the number of items. */
static int reduce_between_phases(SchedTask *s, void *rbuf, void *wbuf) {
    CE_GLOBAL uint32_t *sum = ce_get_output(s, wbuf, 0), *count = ce_get_output(s, wbuf, 1);
    *count += 1;
    CE_PHASE (s)
        *sum += own_input(s, rbuf);
    return 0;
}
CE_DEFINE_TASK(reduce_between_phases);

/* Each of the rest goes wrong for an input of 0. */

static int fail_after_phases(SchedTask *s, void *rbuf, void *wbuf) {
    int code = 0;
    CE_PHASE (s)
        code = own_input(s, rbuf) == 0 ? 5 : 0;
    return code;
}
CE_DEFINE_TASK(fail_after_phases);

static int return_from_phase(SchedTask *s, void *rbuf, void *wbuf) {
    CE_PHASE (s)
        if (own_input(s, rbuf) == 0)
            return 0;
    CE_PHASE (s)
        *own_output(s, wbuf) = 1;
    return 0;
}
CE_DEFINE_TASK(return_from_phase);

static int jump_from_phase(SchedTask *s, void *rbuf, void *wbuf) {
    CE_PHASE (s)
        if (own_input(s, rbuf) == 0)
            goto end;
    CE_PHASE (s)
        *own_output(s, wbuf) = 1;
end:
    return 0;
}
CE_DEFINE_TASK(jump_from_phase);

static int miss_phase(SchedTask *s, void *rbuf, void *wbuf) {
    if (own_input(s, rbuf) == 0)
        return 0;
    CE_PHASE (s)
        *own_output(s, wbuf) = (uint32_t)items_of(s);
    return 0;
}
CE_DEFINE_TASK(miss_phase);

static int ask_too_much_after_phase(SchedTask *s, void *rbuf, void *wbuf) {
    uint32_t word = 0;
    CE_PHASE (s)
        word = own_input(s, rbuf);
    if (word == 0)
        *(CE_GLOBAL uint32_t *)ce_get_output(s, wbuf, 1) = word;
    return 0;
}
CE_DEFINE_TASK(ask_too_much_after_phase);
