/* The ce_atomic_ calls of <ceria/task.h>. */
#ifndef CERIA_DETAIL_ATOMICS_H
#define CERIA_DETAIL_ATOMICS_H

#ifdef CE_GPU_CODE
#define ce_atomic_add atomic_add
#define ce_atomic_sub atomic_sub
#define ce_atomic_min atomic_min
#define ce_atomic_max atomic_max
#define ce_atomic_and atomic_and
#define ce_atomic_or atomic_or
#define ce_atomic_xor atomic_xor
#define ce_atomic_exchange atomic_xchg
#define ce_atomic_compare_exchange atomic_cmpxchg
#else
/* Buffers hold plain integers, which <stdatomic.h> does not take. Relaxed, as in OpenCL C 1.2. */
#define ce_atomic_add(pointer, value) __atomic_fetch_add(pointer, value, __ATOMIC_RELAXED)
#define ce_atomic_sub(pointer, value) __atomic_fetch_sub(pointer, value, __ATOMIC_RELAXED)
#define ce_atomic_and(pointer, value) __atomic_fetch_and(pointer, value, __ATOMIC_RELAXED)
#define ce_atomic_or(pointer, value) __atomic_fetch_or(pointer, value, __ATOMIC_RELAXED)
#define ce_atomic_xor(pointer, value) __atomic_fetch_xor(pointer, value, __ATOMIC_RELAXED)
#define ce_atomic_exchange(pointer, value) __atomic_exchange_n(pointer, value, __ATOMIC_RELAXED)
#define ce_atomic_compare_exchange(pointer, expected, value)                                                 \
    __extension__({                                                                                          \
        __typeof__(*(pointer) + 0) ce_old_ = (expected);                                                     \
        __atomic_compare_exchange_n(pointer, &ce_old_, value, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED);    \
        ce_old_;                                                                                             \
    })
#define CE_ATOMIC_EXTREME_(pointer, value, beats)                                                            \
    __extension__({                                                                                          \
        __typeof__(&*(pointer)) ce_at_ = (pointer);                                                          \
        __typeof__(*ce_at_ + 0) ce_new_ = (value), ce_old_ = __atomic_load_n(ce_at_, __ATOMIC_RELAXED);      \
        while (ce_new_ beats ce_old_ && !__atomic_compare_exchange_n(ce_at_, &ce_old_, ce_new_, true,        \
                                                                     __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {  \
        }                                                                                                    \
        ce_old_;                                                                                             \
    })
#define ce_atomic_min(pointer, value) CE_ATOMIC_EXTREME_(pointer, value, <)
#define ce_atomic_max(pointer, value) CE_ATOMIC_EXTREME_(pointer, value, >)
#endif

#endif
