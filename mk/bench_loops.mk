# bench_loops: portable bodies beside OpenMP SIMD, and histograms beside hand-written ones.

LOOPS_BENCH_OBJECTS := $(call objects,$(wildcard tools/bench/loops/*.c))
$(LOOPS_BENCH_OBJECTS): private OWN_FLAGS = $(TURN_FLAGS) -DCL_TARGET_OPENCL_VERSION=120

$(BUILD)/bin/bench_loops: $(LOOPS_BENCH_OBJECTS) $(TIMER_OBJECTS) $(COMMON_OBJECTS) $(RAW_OPENCL_OBJECTS) \
    $(STATIC_LIBRARY)
	$(link) -fopenmp $(LIBRARY_LIBS)

# Only the full build has all of `spe`, `ppe` and `gpu`.
$(eval $(call benchmark,loops,--shrink 64,$(if $(ARCH),,yes)))
ifeq ($(ARCH),)
bench: bench-loops
# Nothing may still be compiling while it measures.
bench-loops: $(if $(filter bench,$(MAKECMDGOALS)),bench-programs)
endif
