# bench_forks: fork and join beside plain recursion and OpenMP.

FORKS_BENCH_OBJECTS := $(call objects,$(wildcard tools/bench/forks/*.c))
$(FORKS_BENCH_OBJECTS): private OWN_FLAGS = $(TURN_FLAGS)

$(BUILD)/bin/bench_forks: $(FORKS_BENCH_OBJECTS) $(TIMER_OBJECTS) $(COMMON_OBJECTS) $(STATIC_LIBRARY)
	$(link) -fopenmp $(LIBRARY_LIBS)

$(eval $(call benchmark,forks,--small,yes))
