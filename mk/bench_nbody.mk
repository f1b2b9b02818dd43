# bench_nbody: commuting updates beside OpenMP and StarPU, if that is installed.

$(OBJ)/tools/bench/nbody/%.o: private OWN_FLAGS = -Iexample -Itools/bench -fopenmp $(STARPU_FLAGS)
tidy/tools/bench/nbody/%: TIDY_FLAGS += $(STARPU_FLAGS)

$(eval $(call openmp_benchmark,nbody,$(STARPU_WORKERS_OBJECT) $(COMMON_OBJECTS) $(STATIC_LIBRARY),\
    $(starpu_LIBS),--blocks 6,$(HAS_STARPU)))
ABSENT_PEER_SOURCES += $(if $(HAS_STARPU),,tools/bench/nbody/starpu.c)
