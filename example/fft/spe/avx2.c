/* The tuned tasks for AVX2. */
#include "tasks.h"

#ifdef __x86_64__
#define LANES 8
#define TARGET FOR_AVX2
#include "simd/define.h"

DEFINE_TUNED_TASKS(avx2, 256);
#endif
