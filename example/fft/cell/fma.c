/* The tuned tasks for a local store, on 128-bit vectors with the instructions of AVX2. */
#include "spe/tasks.h"

#ifdef __x86_64__
#define LANES 4
#define USES_DMA 1
#define TARGET FOR_AVX2
#include "spe/simd/define.h"

DEFINE_TUNED_TASKS(cell_fma, 256);
#endif
