/* How <ceria/fork.h> works. Each thread keeps its pending forks in slots on a stack of their own. A fork
 * fills a slot, and a join gives it up and makes the call. Whatever else there is to do, such as sharing
 * forks with other workers, the library does when one of them fails its test. */
#ifndef CERIA_DETAIL_FORK_H
#define CERIA_DETAIL_FORK_H

#include <ceria/ceria.h>

#ifdef __cplusplus
extern "C" {
#endif

/* A forkable function. Its parcel holds the arguments, which `run` replaces by the result. */
typedef struct ce_forkable_ {
    const char *name;
    void (*run)(void *parcel);
    size_t parcel_bytes;
    const ce_definition *definition; /* the library's, once it has shared such a fork */
} ce_forkable_;

/* A slot is a pointer to the ce_forkable_, then room for the library, then the parcel. */
#define CE_SLOT_HEAD_BYTES_ 48
#define CE_SLOT_BYTES_(parcel_bytes) (CE_SLOT_HEAD_BYTES_ + ((parcel_bytes) + 15) / 16 * 16)

/* Other threads change the last two, to call this one to the library. */
typedef struct ce_forks_ {
    uintptr_t top;   /* where the next slot goes */
    uintptr_t limit; /* no slot may end above it */
    uintptr_t floor; /* no join's frame may lie below it */
} ce_forks_;

CE_API extern __thread ce_forks_ ce_thread_forks_ __attribute__((tls_model("initial-exec")));

/* Returns the slot, or a stand-in for one. */
CE_API uintptr_t ce_fork_slowly_(ce_forkable_ *function, const void *parcel);
/* True if the parcel now holds the result; false if the caller is to make the call. */
CE_API bool ce_join_slowly_(ce_forkable_ *function, uintptr_t slot, void *parcel);

#ifdef __cplusplus
}
#endif

#ifdef __cplusplus
#define CE_CHECK_PARCEL_(parcel)                                                                             \
    static_assert(__is_trivially_copyable(parcel) && alignof(parcel) <= 16,                                  \
                  "a fork's arguments and result must be plain values, aligned to at most 16 bytes")
#else
#define CE_CHECK_PARCEL_(parcel)                                                                             \
    _Static_assert(_Alignof(parcel) <= 16,                                                                   \
                   "a fork's arguments and result must be aligned to at most 16 bytes")
#endif

/* clang-format off */
#define CE_NINTH_(a, b, c, d, e, f, g, h, ninth, ...) ninth
#define CE_EACH_(each, ...) CE_NINTH_(__VA_ARGS__, CE_EACH_8_, CE_EACH_7_, CE_EACH_6_, CE_EACH_5_, CE_EACH_4_, \
    CE_EACH_3_, CE_EACH_2_, CE_EACH_1_, )(each, __VA_ARGS__)
#define CE_EACH_1_(each, type) each(type, ce_1)
#define CE_EACH_2_(each, type, ...) each(type, ce_2) each##AND_ CE_EACH_1_(each, __VA_ARGS__)
#define CE_EACH_3_(each, type, ...) each(type, ce_3) each##AND_ CE_EACH_2_(each, __VA_ARGS__)
#define CE_EACH_4_(each, type, ...) each(type, ce_4) each##AND_ CE_EACH_3_(each, __VA_ARGS__)
#define CE_EACH_5_(each, type, ...) each(type, ce_5) each##AND_ CE_EACH_4_(each, __VA_ARGS__)
#define CE_EACH_6_(each, type, ...) each(type, ce_6) each##AND_ CE_EACH_5_(each, __VA_ARGS__)
#define CE_EACH_7_(each, type, ...) each(type, ce_7) each##AND_ CE_EACH_6_(each, __VA_ARGS__)
#define CE_EACH_8_(each, type, ...) each(type, ce_8) each##AND_ CE_EACH_7_(each, __VA_ARGS__)

#define CE_FIELD_(type, name) __typeof__(type) name;
#define CE_FIELD_AND_
#define CE_PARAMETER_(type, name) __typeof__(type) name
#define CE_PARAMETER_AND_ ,
#define CE_VALUE_(type, name) name
#define CE_VALUE_AND_ ,
#define CE_STORED_(type, name) ce_stored->name
#define CE_STORED_AND_ ,

/* 1 for `void`, and 0 for any other type: in `void *` the star comes between the macro and its brackets. */
#define CE_IS_VOID_(type) CE_THIRD_OF_(CE_COMMA_IF_##type(), 1, 0, )
#define CE_COMMA_IF_void() ,
#define CE_THIRD_OF_(...) CE_THIRD_(__VA_ARGS__)
#define CE_THIRD_(a, b, third, ...) third
#define CE_UNLESS_VOID_(is_void, ...) CE_UNLESS_VOID_##is_void##_(__VA_ARGS__)
#define CE_UNLESS_VOID_0_(...) __VA_ARGS__
#define CE_UNLESS_VOID_1_(...)
/* clang-format on */

#define CE_SELDOM_ static __attribute__((noinline, cold, unused))
#define CE_ALWAYS_ static inline __attribute__((always_inline, unused))

/* A fork keeps its arguments beside its slot, so that they can stay in registers. */
#define CE_FORKABLE_(result, name, is_void, ...)                                                             \
    typedef struct {                                                                                         \
        CE_EACH_(CE_FIELD_, __VA_ARGS__)                                                                     \
    } ce_arguments_##name##_;                                                                                \
    typedef union {                                                                                          \
        ce_arguments_##name##_ ce_arguments;                                                                 \
        CE_UNLESS_VOID_(is_void, result ce_result;)                                                          \
    } ce_parcel_##name##_;                                                                                   \
    typedef struct {                                                                                         \
        uintptr_t ce_slot;                                                                                   \
        ce_arguments_##name##_ ce_arguments;                                                                 \
    } ce_fork_of_##name##_;                                                                                  \
                                                                                                             \
    static void ce_run_##name##_(void *ce_bytes) {                                                           \
        const ce_arguments_##name##_ *ce_stored = &((ce_parcel_##name##_ *)ce_bytes)->ce_arguments;          \
        CE_UNLESS_VOID_(is_void, result ce_result =) name(CE_EACH_(CE_STORED_, __VA_ARGS__));                \
        CE_UNLESS_VOID_(is_void, __builtin_memcpy(ce_bytes, &ce_result, sizeof(result));)                    \
    }                                                                                                        \
    static ce_forkable_ ce_forkable_##name##_ = {#name, ce_run_##name##_, sizeof(ce_parcel_##name##_),       \
                                                 NULL};                                                      \
                                                                                                             \
    CE_SELDOM_ uintptr_t ce_fork_slowly_##name##_(CE_EACH_(CE_PARAMETER_, __VA_ARGS__)) {                    \
        ce_parcel_##name##_ ce_parcel = {{CE_EACH_(CE_VALUE_, __VA_ARGS__)}};                                \
        return ce_fork_slowly_(&ce_forkable_##name##_, &ce_parcel);                                          \
    }                                                                                                        \
    CE_SELDOM_ result ce_join_slowly_##name##_(uintptr_t ce_slot, CE_EACH_(CE_PARAMETER_, __VA_ARGS__)) {    \
        ce_parcel_##name##_ ce_parcel = {{CE_EACH_(CE_VALUE_, __VA_ARGS__)}};                                \
        if (!ce_join_slowly_(&ce_forkable_##name##_, ce_slot, &ce_parcel))                                   \
            ce_run_##name##_(&ce_parcel);                                                                    \
        CE_UNLESS_VOID_(is_void, return ce_parcel.ce_result;)                                                \
    }                                                                                                        \
                                                                                                             \
    CE_ALWAYS_ ce_fork_of_##name##_ ce_fork_##name##_(CE_EACH_(CE_PARAMETER_, __VA_ARGS__)) {                \
        ce_fork_of_##name##_ ce_made = {ce_thread_forks_.top, {CE_EACH_(CE_VALUE_, __VA_ARGS__)}};           \
        uintptr_t ce_end = ce_made.ce_slot + CE_SLOT_BYTES_(sizeof(ce_parcel_##name##_));                    \
        if (__builtin_expect(ce_end > __atomic_load_n(&ce_thread_forks_.limit, __ATOMIC_RELAXED), 0)) {      \
            ce_made.ce_slot = ce_fork_slowly_##name##_(CE_EACH_(CE_VALUE_, __VA_ARGS__));                    \
        } else {                                                                                             \
            *(ce_forkable_ **)ce_made.ce_slot = &ce_forkable_##name##_;                                      \
            *(ce_arguments_##name##_ *)(ce_made.ce_slot + CE_SLOT_HEAD_BYTES_) = ce_made.ce_arguments;       \
            ce_thread_forks_.top = ce_end;                                                                   \
        }                                                                                                    \
        return ce_made;                                                                                      \
    }                                                                                                        \
    CE_ALWAYS_ result ce_join_##name##_(ce_fork_of_##name##_ *ce_joined) {                                   \
        const ce_arguments_##name##_ *ce_stored = &ce_joined->ce_arguments;                                  \
        uintptr_t ce_slot = ce_joined->ce_slot;                                                              \
        ce_joined->ce_slot = 0;                                                                              \
        if (__builtin_expect(ce_slot + CE_SLOT_BYTES_(sizeof(ce_parcel_##name##_)) !=                        \
                                     ce_thread_forks_.top ||                                                 \
                                 (uintptr_t)__builtin_frame_address(0) <                                     \
                                     __atomic_load_n(&ce_thread_forks_.floor, __ATOMIC_RELAXED),             \
                             0)) {                                                                           \
            CE_UNLESS_VOID_(is_void, return )                                                                \
            ce_join_slowly_##name##_(ce_slot, CE_EACH_(CE_STORED_, __VA_ARGS__));                            \
        } else {                                                                                             \
            ce_thread_forks_.top = ce_slot;                                                                  \
            CE_UNLESS_VOID_(is_void, return ) name(CE_EACH_(CE_STORED_, __VA_ARGS__));                       \
        }                                                                                                    \
    }                                                                                                        \
    CE_CHECK_PARCEL_(ce_parcel_##name##_)

#endif
