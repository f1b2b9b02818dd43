# The CUnit programs, and the scripts, which get the build folder as their argument.

RUNTIME_TEST_OBJECTS := $(call objects,$(wildcard test/*.c) $(call under,test/conformance,%.c))
FFT_TEST_OBJECTS := $(call objects,$(wildcard test/fft/*.c))
TEST_SCRIPTS := $(call under,test,%_test.sh)
TEST_FLAGS = -Itest

$(RUNTIME_TEST_OBJECTS): private OWN_FLAGS = $(TEST_FLAGS)
$(FFT_TEST_OBJECTS): private OWN_FLAGS = $(TEST_FLAGS) $(call example_flags,fft)
$(RUNTIME_TEST_OBJECTS) $(FFT_TEST_OBJECTS): $(call under,test,%.cl) | $(call packages,libcunit1-dev)

$(BUILD)/test/runtime: $(RUNTIME_TEST_OBJECTS) $(STATIC_LIBRARY)
	$(link) -lcunit $(LIBRARY_LIBS)

$(BUILD)/test/fft: $(FFT_TEST_OBJECTS) $(call example_parts,fft)
	$(link) -lcunit $(fft_LIBS) $(LIBRARY_LIBS)

run_scripts = set -e; for script in $(TEST_SCRIPTS); do echo "$$script"; $$script $(BUILD); done

.PHONY: test test-programs test-runtime test-fft test-scripts
# One after another even under -j, so that their reports do not mix.
test: all test-programs
	$(BUILD)/test/runtime
	$(BUILD)/test/fft
	+@$(run_scripts)
	@echo 'All tests passed.'

test-programs: $(BUILD)/test/runtime $(BUILD)/test/fft

test-runtime test-fft: test-%: $(BUILD)/test/%
	$<

test-scripts: all
	+@$(run_scripts)
