# The tests, the fuzzer and the benchmarks of ceria report and ceria replay.

MIXTURE = $(BUILD)/test/mixture
$(OBJ)/test/traces/mixture.o: private OWN_FLAGS = -Iexample
tidy/test/traces/%: TIDY_FLAGS += $(COMMAND_FLAGS)

$(MIXTURE): $(call objects,test/traces/mixture.c example/twice/twice.c example/dma/stream.c) $(STATIC_LIBRARY)
	$(link) $(LIBRARY_LIBS)

test-programs test-scripts: $(MIXTURE)

# ---- libFuzzer, which needs Clang whatever CC is ----

FUZZ = $(BUILD)/test/fuzz
FUZZ_CFLAGS = -O1 -g
FUZZ_FLAGS = -max_total_time=30
FUZZ_SOURCES := test/traces/fuzz.c tools/ceria/allocate.c example/common/problem.c example/common/replace.c \
    $(filter-out %/main.c,$(call under,$(addprefix tools/ceria/,trace report replay output),%.c))
FUZZ_OBJECTS := $(FUZZ_SOURCES:%.c=$(OBJ)/fuzz/%.o)
FUZZ_CC = clang $(FUZZ_CFLAGS) -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all

$(FUZZ_OBJECTS): $(OBJ)/fuzz/%.o: %.c $(OBJ)/settings | $(call packages,libyajl-dev)
	$(call step,CC) $(FUZZ_CC) $(C_DIALECT) $(COMMAND_FLAGS) -MMD -MP -c -o $@ $<

$(FUZZ)/fuzz: $(FUZZ_OBJECTS) $(STATIC_LIBRARY)
	$(call step,LINK) $(FUZZ_CC) -o $@ $^ -lyajl $(LIBRARY_LIBS)

run_fuzzer = $< -artifact_prefix=$(FUZZ)/ -timeout=10 -verbosity=0 -print_funcs=0 -print_final_stats=1 $(FUZZ_FLAGS)

.PHONY: fuzz bench-replay bench-replay-check
fuzz: $(FUZZ)/fuzz
	@mkdir -p $(FUZZ)/events $(FUZZ)/text
	$(run_fuzzer) -max_len=180 -len_control=0 $(FUZZ)/events
	$(run_fuzzer) -seed_inputs=test/traces/version1.json $(FUZZ)/text

bench-replay: command cholesky
	tools/bench/replay/speed $(BUILD)
	tools/bench/replay/accuracy $(BUILD) 1,2,4,8,16

bench-check: bench-replay-check
bench-replay-check: command cholesky
	SIZE=200 tools/bench/replay/speed $(BUILD) 4 steal
	ROUNDS=1 TOLERANCE=1e9 tools/bench/replay/accuracy $(BUILD) 2 --size 512
