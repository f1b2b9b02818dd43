/* The filter on FFTW, for 8-bit pixels, in two forms. Both use measured single-precision real-to-complex
 * plans, and memory from ce_allocate, so that they get the same pages as Ceria's stages.
 * They must be prepared and run inside a peer's turn. */
#ifndef BENCH_FFT_PEER_H
#define BENCH_FFT_PEER_H

#include "filter.h"

/* One threaded two-dimensional plan each way, as FFTW's manual advises. */
extern const FilterStages fftw_whole_stages;

/* FFTW's one-dimensional plans inside the tuned stages' own method, with every shortcut that they take. */
extern const FilterStages fftw_pruned_stages;

#endif
