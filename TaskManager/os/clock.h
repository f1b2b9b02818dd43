#ifndef OS_CLOCK_H
#define OS_CLOCK_H

#include <stdint.h>
#include <time.h>

#define NS_PER_SECOND 1000000000

static inline int64_t read_clock_ns(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return (int64_t)now.tv_sec * NS_PER_SECOND + now.tv_nsec;
}

static inline int64_t clock_ns(void) {
    return read_clock_ns(CLOCK_MONOTONIC);
}

/* The CPU time of the process, less the calling thread's. */
static inline int64_t other_threads_ns(void) {
    return read_clock_ns(CLOCK_PROCESS_CPUTIME_ID) - read_clock_ns(CLOCK_THREAD_CPUTIME_ID);
}

/* The cheapest clock. It is steady and the same on every CPU, but its rate is unknown. */
static inline uint64_t clock_ticks(void) {
#ifdef __x86_64__
    return __builtin_ia32_rdtsc();
#else
    return (uint64_t)clock_ns();
#endif
}

/* The same, but not read ahead of the loads before it, such as the one that found a task ready. */
static inline uint64_t clock_ticks_in_order(void) {
#ifdef __x86_64__
    __builtin_ia32_lfence();
#endif
    return clock_ticks();
}

/* Those ticks as nanoseconds, for guessing how long something took on one thread. It may be off by half. */
static inline int64_t rough_clock_ns(void) {
#ifdef __x86_64__
    return (int64_t)(clock_ticks() / 8 * 3); /* time-stamp counters run at 2 to 4 GHz */
#else
    return clock_ns();
#endif
}

#endif
