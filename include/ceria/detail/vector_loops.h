/* The loops over x of a portable task. A loop vectorises only if the compiler knows every entry's stride, so
 * there is one for each likely form of launch, and the runtime says which forms fit. */
#ifndef CERIA_DETAIL_VECTOR_LOOPS_H
#define CERIA_DETAIL_VECTOR_LOOPS_H

/* ---- Which forms are likely ----
 * One index runs ahead of the loops, and the compiler is asked what it has learnt from that. The answers cost
 * nothing at run time, and a wrong one only leaves a launch to the loop for any strides. */

/* A number that the compiler still knows afterwards is of a type that the body does not write. */
typedef struct ce_witnesses_ {
    int16_t int16;
    int32_t int32;
    float real32;
    int64_t int64;
    double real64;
} ce_witnesses_;

typedef struct ce_testimony_ {
    int64_t int16, int32, real32, int64, real64; /* their bits */
} ce_testimony_;

/* The compiler loses track of where they are. */
static inline __attribute__((always_inline)) const ce_witnesses_ *ce_hide_witnesses_(void) {
    static const ce_witnesses_ zeros = {0, 0, 0, 0, 0};
    const ce_witnesses_ *address = &zeros;
    __asm__("" : "+r"(address));
    return address;
}

/* They are read as plain numbers, since a struct's member may be known to be apart from any array. */
static inline __attribute__((always_inline)) ce_testimony_ ce_testify_(const ce_witnesses_ *at) {
    const int16_t *int16 = &at->int16;
    const int32_t *int32 = &at->int32;
    const int64_t *int64 = &at->int64;
    const float *real32 = &at->real32;
    const double *real64 = &at->real64;
    union {
        float real;
        int32_t bits;
    } single = {*real32};
    union {
        double real;
        int64_t bits;
    } twice = {*real64};
    ce_testimony_ said = {*int16, *int32, single.bits, *int64, twice.bits};
    return said;
}

#ifdef __OPTIMIZE__
#define CE_FOR_EACH_CALLER_ __attribute__((always_inline, flatten))
#define CE_MAY_WRITE_(type) (!__builtin_constant_p(ce_before.type == ce_after.type))
/* Bytes may be part of any number. So may whatever a call that is not inlined writes. */
#define CE_WRITES_1_ (CE_MAY_WRITE_(int16) && CE_MAY_WRITE_(real64))
#define CE_WRITES_2_ (CE_MAY_WRITE_(int16) && !CE_WRITES_1_)
#define CE_WRITES_4_ ((CE_MAY_WRITE_(int32) || CE_MAY_WRITE_(real32)) && !CE_WRITES_1_)
#define CE_WRITES_8_ ((CE_MAY_WRITE_(int64) || CE_MAY_WRITE_(real64)) && !CE_WRITES_1_)
#define CE_COUNTS_ ((CE_MAY_WRITE_(int32) || CE_MAY_WRITE_(int64)) && !CE_WRITES_1_)
/* Had it asked for a missing input, it would not have returned. */
#define CE_READS_(inputs) __builtin_constant_p(ce_input_count >= (inputs))
#define CE_READS_JUST_(inputs) (CE_READS_(inputs) && !CE_READS_((inputs) + 1))
#else
#define CE_FOR_EACH_CALLER_
#define CE_WRITES_1_ true
#define CE_WRITES_2_ true
#define CE_WRITES_4_ true
#define CE_WRITES_8_ true
#define CE_COUNTS_ true
#define CE_READS_(inputs) true
#define CE_READS_JUST_(inputs) true
#endif

/* A form is the stride of the inputs, that of the outputs, and a bit for each input that is a scalar instead.
 */
#define CE_COMMON_FORMS_(body)                                                                               \
    CE_FORM_(body, 0, 0, 0, true)                                                                            \
    CE_FORM_(body, 4, 4, 0, CE_WRITES_4_ || !CE_WRITES_8_)                                                   \
    CE_FORM_(body, 8, 8, 0, true)

#define CE_FORMS_WITH_SCALARS_(body, stride)                                                                 \
    CE_FORM_(body, stride, stride, 1, CE_WRITES_##stride##_ &&CE_READS_(2))                                  \
    CE_FORM_(body, stride, stride, 3, CE_WRITES_##stride##_ &&CE_READS_(3))                                  \
    CE_FORM_(body, stride, stride, 2, CE_WRITES_##stride##_ &&CE_READS_JUST_(2))                             \
    CE_FORM_(body, stride, stride, 4, CE_WRITES_##stride##_ &&CE_READS_JUST_(3))                             \
    CE_FORM_(body, 0, stride, 0, CE_WRITES_##stride##_ &&CE_READS_(1))

#define CE_ALL_FORMS_(body)                                                                                  \
    CE_FORMS_WITH_SCALARS_(body, 4)                                                                          \
    CE_FORMS_WITH_SCALARS_(body, 8)                                                                          \
    CE_COMMON_FORMS_(body)                                                                                   \
    CE_FORM_(body, 1, 1, 0, CE_WRITES_1_)                                                                    \
    CE_FORM_(body, 0, 1, 0, CE_WRITES_1_ &&CE_READS_(1))                                                     \
    CE_FORM_(body, 4, 1, 0, CE_WRITES_1_ &&CE_READS_(1))                                                     \
    CE_FORM_(body, 2, 2, 0, CE_WRITES_2_)                                                                    \
    CE_FORM_(body, 1, 4, 0, CE_WRITES_4_ &&CE_READS_(1))                                                     \
    CE_FORM_(body, 8, 4, 0, CE_WRITES_4_ &&CE_READS_(1))                                                     \
    CE_FORM_(body, 4, 8, 0, CE_WRITES_8_ &&CE_READS_(1))

/* ---- The loops ---- */

static inline CE_FOR_EACH_CALLER_ bool ce_has_form_(const ce_form_ *given, int input_stride,
                                                    int output_stride, uint32_t scalars) {
    return given->strides[0] == input_stride && given->strides[1] == output_stride &&
           (scalars ? given->scalars == scalars : !given->has_stragglers);
}

/* A body's stores might reach any memory but the loop's own variables. So what follows from the scalars and
 * the parameters alone, be it a quotient or a branch, leaves the loop only if they are copied there. */
static inline __attribute__((always_inline)) void
ce_copy_scalar_(ce_scalar_ *copies, const ce_buffer_ *inputs, uint32_t scalars, int i) {
    ce_scalar_ passed = {{0}};
    if (scalars >> i & 1) {
        __builtin_memcpy(&passed, inputs[i].base, (size_t)inputs[i].size);
        __builtin_memcpy(&copies[i], &passed, sizeof passed);
    }
}

#define CE_ENTER_PLAINLY_                                                                                    \
    SchedTask ce_s = ce_enter_(CE_LOOP_ARGUMENTS_, true);                                                    \
    const double ce_reals[CE_STORED_PARAMS_] = {ce_s.frame.reals[0], ce_s.frame.reals[1],                    \
                                                ce_s.frame.reals[2]};                                        \
    ce_s.frame.first_reals = ce_reals

/* GCC cannot know that a body which reads an array never gets the loop for a scalar, and would warn of it. */
#ifdef __clang__
#define CE_TRUST_SCALARS_
#else
#define CE_TRUST_SCALARS_                                                                                    \
    _Pragma("GCC diagnostic ignored \"-Warray-bounds\"")                                                     \
        _Pragma("GCC diagnostic ignored \"-Wstringop-overread\"")                                            \
            _Pragma("GCC diagnostic ignored \"-Wuninitialized\"")                                            \
                _Pragma("GCC diagnostic ignored \"-Wmaybe-uninitialized\"")
#endif

/* Runs the indices before `ce_last`, and is inlined once for each form. Its own `restrict` lets Clang keep
 * the entries' addresses in registers while a body writes bytes. */
#define CE_DEFINE_LOOP_OF_FORM_(body)                                                                        \
    _Pragma("GCC diagnostic push")                                                                           \
        CE_TRUST_SCALARS_ static inline CE_FOR_EACH_CALLER_ int ce_loop_of_form_##body(                      \
            CE_LOOP_PARAMETERS_, int64_t ce_last, int ce_input_stride, int ce_output_stride,                 \
            uint32_t ce_scalars) {                                                                           \
        CE_ENTER_PLAINLY_;                                                                                   \
        ce_scalar_ ce_copies[3];                                                                             \
        ce_copy_scalar_(ce_copies, ce_inputs, ce_scalars, 0);                                                \
        ce_copy_scalar_(ce_copies, ce_inputs, ce_scalars, 1);                                                \
        ce_copy_scalar_(ce_copies, ce_inputs, ce_scalars, 2);                                                \
        ce_s.frame.scalars = ce_copies;                                                                      \
        ce_s.frame.form.strides[0] = ce_input_stride;                                                        \
        ce_s.frame.form.strides[1] = ce_output_stride;                                                       \
        ce_s.frame.form.scalars = ce_scalars;                                                                \
        ce_s.frame.form.spread[0] = ce_scalars ? 0 : ce_call->form.spread[0];                                \
        ce_s.frame.form.spread[1] = ce_call->form.spread[1];                                                 \
        int64_t ce_x = ce_call->x;                                                                           \
        int64_t ce_strip =                                                                                   \
            ce_output_stride && (!ce_scalars || ce_call->form.spread[1]) ? ce_call->form.strip : 0;          \
        do {                                                                                                 \
            int64_t ce_end = ce_strip ? ce_least_(ce_x + ce_strip, ce_last) : ce_last;                       \
            ce_s.frame.strip_x = ce_x;                                                                       \
            CE_INDEPENDENT_ for (; ce_x < ce_end; ce_x++) {                                                  \
                CE_RUN_GROUP_(body);                                                                         \
            }                                                                                                \
        } while (ce_x < ce_last);                                                                            \
        return 0;                                                                                            \
    }                                                                                                        \
    _Pragma("GCC diagnostic pop")

#define CE_FORM_(body, input_stride, output_stride, scalars, is_likely)                                      \
    if ((is_likely) && ce_has_form_(&ce_call->form, input_stride, output_stride, scalars))                   \
        ce_result =                                                                                          \
            ce_loop_of_form_##body(CE_LOOP_ARGUMENTS_, ce_last, input_stride, output_stride, scalars);       \
    else

#define CE_SCALAR_LOOP_(body)                                                                                \
    for (int64_t ce_x = ce_call->x; ce_x < ce_last; ce_x++) {                                                \
        CE_RUN_GROUP_(body);                                                                                 \
    }

/* The index that goes ahead also shows that the body's entries exist, so that the loops have no checks left.
 * It is the last, so that vectors stay aligned. The loop after the forms takes any strides, and lets an index
 * depend on the one before, as in a reduction. */
#define CE_VECTOR_LOOPS_(name, body, simd, FORMS)                                                            \
    CE_OPTIMISED_ simd __attribute__((noinline)) CE_LOOP_HEAD_(name##_unusual) CE_LOOP_OVER_X_(body, false)  \
        CE_OPTIMISED_ simd                                                                                   \
        CE_LOOP_HEAD_(name) {                                                                                \
        if (ce_call->form.is_unusual)                                                                        \
            return name##_unusual(CE_LOOP_ARGUMENTS_);                                                       \
        CE_ENTER_PLAINLY_;                                                                                   \
        const int64_t ce_last = ce_call->end - 1;                                                            \
        const unsigned ce_input_count = (unsigned)ce_s.frame.counts[0];                                      \
        const ce_witnesses_ *ce_at = ce_hide_witnesses_();                                                   \
        ce_enter_group_(&ce_s, ce_last);                                                                     \
        const ce_testimony_ ce_before = ce_testify_(ce_at);                                                  \
        int ce_last_code = CE_CALL_BODY_(body), ce_result = 0;                                               \
        const ce_testimony_ ce_after = ce_testify_(ce_at);                                                   \
        (void)ce_before, (void)ce_after, (void)ce_input_count;                                               \
        if (ce_call->x < ce_last) {                                                                          \
            FORMS(body) if (CE_COUNTS_ && ce_call->form.strides[1] == 0) {                                   \
                ce_s.frame.form.strides[1] = 0;                                                              \
                CE_SCALAR_LOOP_(body)                                                                        \
            }                                                                                                \
            else {                                                                                           \
                CE_SCALAR_LOOP_(body)                                                                        \
            }                                                                                                \
        }                                                                                                    \
        return ce_result || !ce_last_code ? ce_result : (ce_call->x = ce_last, ce_last_code);                \
    }

/* A processor with only 128 bits is rare among those that may have more. */
#ifdef __x86_64__
#define CE_LOOP_OF_WIDTH_(name, bits) ce_loop_##bits##_##name
#define CE_DEFINE_LOOPS_(name)                                                                               \
    CE_DEFINE_LOOP_OF_FORM_(name)                                                                            \
    CE_VECTOR_LOOPS_(ce_loop_128_##name, name, , CE_COMMON_FORMS_)                                           \
    CE_VECTOR_LOOPS_(ce_loop_256_##name, name, __attribute__((target("avx2,fma,bmi2"))), CE_ALL_FORMS_)      \
    CE_VECTOR_LOOPS_(ce_loop_512_##name, name,                                                               \
                     __attribute__((target("avx512f,avx512vl,avx512bw,avx512dq,fma,bmi2"))), CE_ALL_FORMS_)
#else
#define CE_LOOP_OF_WIDTH_(name, bits) ce_loop_128_##name
#define CE_DEFINE_LOOPS_(name)                                                                               \
    CE_DEFINE_LOOP_OF_FORM_(name) CE_VECTOR_LOOPS_(ce_loop_128_##name, name, , CE_ALL_FORMS_)
#endif

#endif
