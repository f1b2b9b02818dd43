# bench_tiles: what it costs to spawn a task with tiles, beside one with runs.

TILES_BENCH_OBJECTS := $(call objects,$(wildcard tools/bench/tiles/*.c))
$(TILES_BENCH_OBJECTS): private OWN_FLAGS = $(TURN_FLAGS)
tidy/tools/bench/tiles/%: TIDY_FLAGS += $(TURN_FLAGS)

$(BUILD)/bin/bench_tiles: $(TILES_BENCH_OBJECTS) $(TIMER_OBJECTS) $(COMMON_OBJECTS) $(STATIC_LIBRARY)
	$(link) -fopenmp $(LIBRARY_LIBS)

$(eval $(call benchmark,tiles,--largest 2048,yes))
