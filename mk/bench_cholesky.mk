# bench_cholesky: the example beside OpenMP and StarPU, if that is installed.

CHOLESKY_BENCH_SOURCES := $(wildcard tools/bench/cholesky/*.c)
CHOLESKY_BENCH_FLAGS = $(call example_flags,cholesky) -Itools/bench -fopenmp $(STARPU_FLAGS)
$(call objects,$(CHOLESKY_BENCH_SOURCES)): private OWN_FLAGS = $(CHOLESKY_BENCH_FLAGS)
tidy/tools/bench/cholesky/%: TIDY_FLAGS += $(CHOLESKY_BENCH_FLAGS)

$(BUILD)/bin/bench_cholesky: $(call objects,$(CHOLESKY_BENCH_SOURCES)) $(filter-out %/scene.o,$(TURN_OBJECTS)) \
    $(call example_parts,cholesky)
	$(link) -fopenmp $(starpu_LIBS) $(cholesky_LIBS) $(LIBRARY_LIBS)

.PHONY: bench-cholesky bench-cholesky-check
bench-cholesky: $(BUILD)/bin/bench_cholesky
	$<

bench-cholesky-check: $(BUILD)/bin/bench_cholesky
	STARPU_HOME=$(abspath $(BUILD))/bench $< --size 200 --rounds 1

ifneq ($(HAS_STARPU),)
bench-programs: $(BUILD)/bin/bench_cholesky
bench-check: bench-cholesky-check
else
ABSENT_PEER_SOURCES += tools/bench/cholesky/starpu.c
endif
