/* The tuned tasks on 128-bit vectors, which every CPU has or its compiler imitates. */
#define LANES 4
#define TARGET
#include "simd/define.h"

DEFINE_TUNED_TASKS(portable, 128);
