/* The tuned tasks for AVX2. */
#include "tasks.h"

#ifdef __x86_64__
#define LANES 8
#define TARGET __attribute__((target("avx2,fma")))
#include "simd/define.h"

DEFINE_TUNED_TASKS(avx2);
#endif
