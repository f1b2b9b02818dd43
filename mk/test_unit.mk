# build/test/unit. The library hides its parts, so this compiles those that it tests, with their asserts. The linker
# drops the functions that no test reaches, and so needs nothing that only they call.

UNIT_PARTS = $(wildcard $(patsubst %,TaskManager/%/*.c,containers trace text phases core/task core/graph core/schedule)) \
    $(addprefix TaskManager/,$(addprefix os/,cpu.c error.c forks.c lock.c memory.c thread.c) $(addprefix policy/,auction.c deque.c dmda.c heft.c open.c) \
    $(addprefix core/memory/,buffers.c directory.c estimates.c repeats.c) core/recorded/tempo.c device/packing.c)
UNIT_OBJECTS := $(patsubst %.c,$(OBJ)/unit/%.o,$(wildcard test/*.c test/unit/*.c) $(UNIT_PARTS))

$(UNIT_OBJECTS): private OWN_FLAGS = -ITaskManager $(TEST_FLAGS) -DCERIA_ASSERTS -ffunction-sections -fdata-sections
$(UNIT_OBJECTS): $(OBJ)/unit/%.o: %.c $(OBJ)/settings | $(call packages,libcunit1-dev)
	$(compile)

$(BUILD)/test/unit: $(UNIT_OBJECTS)
	$(link) -Wl,--gc-sections -lcunit -lm
