# build/test/faults: the library, with mocks between it and the system.

FAULTS_PARTS := $(call objects,test/faults/mock/calls.c test/faults/mock/libc.c \
    $(if $(filter gpu,$(BACKENDS)),test/faults/mock/opencl.c test/faults/mock/queues.c) \
    $(if $(filter spe,$(BACKENDS)),$(wildcard test/faults/numa/*.c)))
$(FAULTS_PARTS): private OWN_FLAGS = $(LIBRARY_FLAGS) $(TEST_FLAGS)
$(FAULTS_PARTS): | $(call packages,$(call from_backends,PACKAGES))
faults_OBJECTS = $(FAULTS_PARTS) $(call objects,$(addprefix test/conformance/,support.c tallying.c \
    tasks/words.c tasks/reductions.c tasks/tallies.c))

# Every OpenCL call of the library is diverted, so one that has no mock does not link.
faults_LIBS = `(nm --defined-only $(FAULTS_PARTS); nm $(STATIC_LIBRARY)) | \
    sed -n -e 's/.* T __wrap_/-Wl,--wrap=/p' -e 's/.* U \(cl[A-Z]\)/-Wl,--wrap=\1/p'`
# Linked statically, a sanitizer's own calls would be diverted too.
ifneq ($(and $(SANITIZE),$(IS_CLANG)),)
faults_LIBS += -shared-libsan -Wl,-rpath,$(shell $(CC) -print-runtime-dir)
endif

# test/system/container_test.sh runs both.
test-scripts: $(BUILD)/test/faults $(BUILD)/test/runtime
