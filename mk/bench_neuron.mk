# bench_neuron: the example beside an OpenMP loop and an OpenCL host loop.

NEURON_BENCH_OBJECTS := $(call objects,$(wildcard tools/bench/neuron/*.c))
NEURON_BENCH_FLAGS = $(call example_flags,neuron) -Itools/bench -fopenmp -DCL_TARGET_OPENCL_VERSION=120
$(NEURON_BENCH_OBJECTS): private OWN_FLAGS = $(NEURON_BENCH_FLAGS)
$(NEURON_BENCH_OBJECTS): tools/bench/neuron/step.cl
# As task bodies are.
$(OBJ)/tools/bench/neuron/openmp.o: private override CFLAGS += -O3
tidy/tools/bench/neuron/%: TIDY_FLAGS += $(NEURON_BENCH_FLAGS)

$(BUILD)/bin/bench_neuron: $(NEURON_BENCH_OBJECTS) $(filter-out %/scene.o,$(TURN_OBJECTS)) $(RAW_OPENCL_OBJECTS) \
    $(call example_parts,neuron)
	$(link) -fopenmp $(LIBRARY_LIBS)

.PHONY: bench-neuron bench-neuron-check
bench-neuron: $(BUILD)/bin/bench_neuron
	$<

bench-neuron-check: $(BUILD)/bin/bench_neuron
	$< --cells 1000 --rounds 1

# Only the full build has both spe and gpu.
ifeq ($(ARCH),)
bench-programs: $(BUILD)/bin/bench_neuron
bench-check: bench-neuron-check
endif
