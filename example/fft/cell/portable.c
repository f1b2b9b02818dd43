/* The tuned tasks for a local store, on any CPU. */
#define LANES 4
#define USES_DMA 1
#define TARGET
#include "spe/simd/define.h"

DEFINE_TUNED_TASKS(cell_portable, 128);
