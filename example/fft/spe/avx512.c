/* The tuned tasks for AVX-512. */
#include "tasks.h"

#ifdef __x86_64__
#define LANES 16
#define TARGET __attribute__((target("avx512f,avx512dq,fma")))
#include "simd/define.h"

DEFINE_TUNED_TASKS(avx512, 512);
#endif
