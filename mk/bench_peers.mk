# What the benchmarks that race OpenMP and StarPU in one process share.

STARPU_WORKERS_OBJECT := $(call objects,tools/bench/starpu/workers.c)
$(STARPU_WORKERS_OBJECT): private OWN_FLAGS = $(STARPU_FLAGS)
tidy/tools/bench/starpu/%: TIDY_FLAGS += $(STARPU_FLAGS)
ABSENT_PEER_SOURCES += $(if $(HAS_STARPU),,tools/bench/starpu/workers.c)

# ---- A process can have only one OpenMP, so LLVM's gets a second program ----

TEAM_OBJECT := $(call objects,tools/bench/common/team.c)
HAS_LIBOMP := $(filter libomp,$(PEERS))

$(TEAM_OBJECT:.o=.libomp.o): private OWN_FLAGS = $(TURN_FLAGS)
$(OBJ)/%.libomp.o: private override CC = clang
$(BUILD)/bin/%_libomp: private override CC = clang
$(OBJ)/%.libomp.o: %.c $(OBJ)/settings
	$(compile)

# $(eval $(call openmp_benchmark,NAME,PARTS,LIBS,CHECK_OPTIONS,CAN_BE_BUILT)) makes bench_NAME and bench_NAME_libomp
# from tools/bench/NAME/, where only openmp.c may use OpenMP.
define openmp_benchmark
$1_BENCH_OBJECTS := $(call objects,$(filter-out %/openmp.c,$(wildcard tools/bench/$1/*.c))) \
    $(filter-out $(TEAM_OBJECT),$(TIMER_OBJECTS)) $2
$(BUILD)/bin/bench_$1: $$($1_BENCH_OBJECTS) $(OBJ)/tools/bench/$1/openmp.o $(TEAM_OBJECT)
	$$(link) -fopenmp $3 $(LIBRARY_LIBS)
$(BUILD)/bin/bench_$1_libomp: $$($1_BENCH_OBJECTS) $(OBJ)/tools/bench/$1/openmp.libomp.o $(TEAM_OBJECT:.o=.libomp.o)
	$$(link) -fopenmp=libomp $3 $(LIBRARY_LIBS)
$(call benchmark,$1,$4,$5)
$(call benchmark,$1-libomp,$4,$(and $5,$(HAS_LIBOMP)))
endef
