/* ThreadSanitizer cannot see the atomic operations of a library that was built without it, so in a program
 * that has it, the library tells it what they order. */
#ifndef OS_SANITIZER_H
#define OS_SANITIZER_H

#include <stdbool.h>

#ifdef __has_feature
#define HAS_FEATURE(name) __has_feature(name)
#else
#define HAS_FEATURE(name) 0
#endif

/* NOLINTBEGIN(bugprone-reserved-identifier) */
__attribute__((weak)) void __tsan_acquire(void *address);
__attribute__((weak)) void __tsan_release(void *address);
/* NOLINTEND(bugprone-reserved-identifier) */

/* In a library that has the sanitizer itself, these hints would hide its own races. */
static inline bool sanitizer_needs_hints(void) {
#if defined(__SANITIZE_THREAD__) || HAS_FEATURE(thread_sanitizer)
    return false;
#else
    return __builtin_expect(__tsan_acquire != 0, 0);
#endif
}

/* What the calling thread has done comes before what any thread does after a later call with that `place`. */
static inline void sanitizer_meet(void *place) {
    if (sanitizer_needs_hints()) {
        __tsan_acquire(place);
        __tsan_release(place);
    }
}

#endif
