# bench_cholesky: the example beside OpenMP and StarPU, if that is installed.

CHOLESKY_BENCH_FLAGS = $(call example_flags,cholesky) -Itools/bench -fopenmp $(STARPU_FLAGS)
$(OBJ)/tools/bench/cholesky/%.o: private OWN_FLAGS = $(CHOLESKY_BENCH_FLAGS)
tidy/tools/bench/cholesky/%: TIDY_FLAGS += $(CHOLESKY_BENCH_FLAGS)

# The example, with the benchmarks' own way to call OpenBLAS from many threads.
BENCH_CHOLESKY_PARTS = $(call objects,tools/bench/cholesky/openblas.c) \
    $(filter-out %/blas_threads.o,$(call example_parts,cholesky))

$(eval $(call openmp_benchmark,cholesky,$(STARPU_WORKERS_OBJECT) $(BENCH_CHOLESKY_PARTS),\
    $(starpu_LIBS) $(cholesky_LIBS),--size 200,$(HAS_STARPU)))
ABSENT_PEER_SOURCES += $(if $(HAS_STARPU),,tools/bench/cholesky/starpu.c)
