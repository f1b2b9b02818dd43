# bench_gpu: the gpu and any backends beside raw OpenCL, and beside StarPU if it is installed.

GPU_BENCH = tools/bench/gpu
HAS_STARPU = $(filter starpu,$(PEERS))
GPU_BENCH_OBJECTS := $(call objects,\
    $(filter-out %/$(if $(HAS_STARPU),no_starpu,starpu).c,$(wildcard $(GPU_BENCH)/*.c)))
ABSENT_PEER_SOURCES += $(if $(HAS_STARPU),,$(GPU_BENCH)/starpu.c)

$(OBJ)/$(GPU_BENCH)/%.o: private OWN_FLAGS = $(TURN_FLAGS) -DCL_TARGET_OPENCL_VERSION=120 $(STARPU_FLAGS)
tidy/$(GPU_BENCH)/%: TIDY_FLAGS += $(STARPU_FLAGS)

$(BUILD)/bin/bench_gpu: $(GPU_BENCH_OBJECTS) $(TIMER_OBJECTS) $(COMMON_OBJECTS) \
    $(RAW_OPENCL_OBJECTS) $(STATIC_LIBRARY)
	$(link) -fopenmp $(if $(HAS_STARPU),$(starpu_LIBS)) $(LIBRARY_LIBS)

# Only the full build has `any`.
$(eval $(call benchmark,gpu,--shrink 1024,$(if $(ARCH),,yes)))
ifeq ($(ARCH),)
bench: bench-gpu
# Nothing may still be compiling while it measures.
bench-gpu: $(if $(filter bench,$(MAKECMDGOALS)),bench-programs)
endif
