# The tests of several ranks. Any build can ask for them, and they have a build of their own.

RANKS_TEST_OBJECTS := $(call objects,$(wildcard test/mpi/*.c))
$(RANKS_TEST_OBJECTS): private OWN_FLAGS = $(TEST_FLAGS)
$(RANKS_TEST_OBJECTS): | $(call packages,libcunit1-dev)

$(BUILD)/test/ranks: $(RANKS_TEST_OBJECTS) $(STATIC_LIBRARY) \
    $(call objects,$(wildcard test/*.c) $(addprefix test/conformance/,support.c tasks/words.c tasks/reductions.c))
	$(link) -lcunit $(LIBRARY_LIBS)

TEST_SCRIPTS := $(filter-out test/mpi/%,$(TEST_SCRIPTS))

.PHONY: test-mpi
ifeq ($(ARCH),mpi)
test-mpi: TEST_SCRIPTS = $(wildcard test/mpi/*_test.sh)
test-mpi: all $(BUILD)/test/runtime $(BUILD)/test/ranks
	+@$(run_scripts)
else
test-mpi:
	+@$(MAKE) --no-print-directory ARCH=mpi $@
endif
