/* The tuned tasks for a local store and AVX2: bands of eight rows, with strips of four columns. */
#include "spe/tasks.h"

#ifdef __x86_64__
#define LANES 8
#define STRIP_LANES 4
#define USES_DMA 1
#define TARGET FOR_AVX2
#include "spe/simd/define.h"

CE_EXTERN_TASK(cell_fma_filter_columns);
DEFINE_BAND_TASKS(cell_avx2, 256, cell_fma_filter_columns);
#endif
