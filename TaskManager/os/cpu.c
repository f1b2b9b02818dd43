#include "os/cpu.h"

#include <sched.h>
#include <unistd.h>

int cpu_count(void) {
    enum { MOST_CPUS = 8192 }; /* that Linux can be built for */
    cpu_set_t allowed[MOST_CPUS / CPU_SETSIZE];
    if (sched_getaffinity(0, sizeof allowed, allowed) == 0)
        return CPU_COUNT_S(sizeof allowed, allowed);
    return (int)sysconf(_SC_NPROCESSORS_ONLN);
}

/* These are the features of CE_SIMD_256_ and CE_SIMD_512_. */
int cpu_simd_bits(void) {
#ifdef __x86_64__
    if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma") || !__builtin_cpu_supports("bmi2"))
        return 128;
    if (!__builtin_cpu_supports("avx512f") || !__builtin_cpu_supports("avx512vl") ||
        !__builtin_cpu_supports("avx512bw") || !__builtin_cpu_supports("avx512dq"))
        return 256;
    return 512;
#else
    return 128;
#endif
}
