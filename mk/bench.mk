# The benchmarks.

FFT_BENCH_OBJECTS := $(call objects,$(wildcard tools/bench/fft/*.c))

$(FFT_BENCH_OBJECTS): private OWN_FLAGS = $(call example_flags,fft) -fopenmp
$(FFT_BENCH_OBJECTS): | $(call packages,libfftw3-dev)

$(BUILD)/bin/bench_fft: $(FFT_BENCH_OBJECTS) $(call example_parts,fft)
	$(link) -fopenmp -lfftw3f_omp -lfftw3f $(fft_LIBS) $(LIBRARY_LIBS)
