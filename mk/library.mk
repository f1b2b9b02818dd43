# libceria.a and libceria.so, both from one relocatable object.

# A backend is a folder of TaskManager/, with these settings. The first in the list is the default.
ALL_BACKENDS = spe ppe cell gpu
# These are built only when ARCH names them.
OTHER_BACKENDS = mpi

spe_FLAGS = -DCERIA_WITH_SPE
spe_PACKAGES = libnuma-dev
spe_LIBS = -lnuma

cell_FLAGS = -DCERIA_WITH_CELL

gpu_FLAGS = -DCERIA_WITH_GPU -DCL_TARGET_OPENCL_VERSION=120
gpu_PACKAGES = ocl-icd-opencl-dev
gpu_LIBS = -lOpenCL

# A rank has SPEs, and perhaps a GPU. It finds a task by its exported name, and checks the build's hash.
mpi_PARTS = spe gpu
mpi_FLAGS = -DCERIA_WITH_MPI $(MPI_FLAGS)
mpi_PACKAGES = libopenmpi-dev
mpi_LIBS = $(shell pkg-config --libs ompi-c 2>/dev/null)
mpi_PROGRAM_FLAGS = -rdynamic -Wl,--build-id
MPI_FLAGS = $(patsubst -I%,-isystem %,$(shell pkg-config --cflags ompi-c 2>/dev/null))

ifneq ($(filter-out $(ALL_BACKENDS) $(OTHER_BACKENDS),$(ARCH))$(word 2,$(ARCH)),)
$(error ARCH=$(ARCH) is not one of: $(ALL_BACKENDS) $(OTHER_BACKENDS))
endif

BACKENDS = $(if $(ARCH),$(ARCH) $($(ARCH)_PARTS) $(filter-out $(ARCH),ppe),$(ALL_BACKENDS))
from_backends = $(strip $(foreach backend,$(BACKENDS),$($(backend)_$1)))

VERSION := $(shell sed -n 's/.*define CE_VERSION "\(.*\)"/\1/p' include/ceria/ceria.h)
# Until 1.0, a minor version may change the ABI.
SONAME = libceria.so.$(basename $(VERSION))
STATIC_LIBRARY = $(BUILD)/lib/libceria.a
SHARED_LIBRARY = $(BUILD)/lib/libceria.so.$(VERSION)

LIBRARY_SOURCES := TaskManager/backends.c $(call under,$(addprefix TaskManager/,core phases text policy trace os spu $(BACKENDS)),%.c)
LIBRARY_OBJECTS = $(call objects,$(LIBRARY_SOURCES))
LIBRARY_FLAGS = -ITaskManager $(call from_backends,FLAGS)
LIBRARY_LIBS = $(call from_backends,LIBS) $(call from_backends,PROGRAM_FLAGS) -lm

# The path of a task crosses files, so they are optimised together: in one partition, which keeps top-level
# assembly beside the code that names its symbols. Clang would need a linker plug-in for this.
LTO = $(if $(IS_CLANG),,-flto -flto-partition=one)
LIBRARY_CODE = -fPIC -fvisibility=hidden -fno-plt -fno-semantic-interposition $(LTO)

.PHONY: library
library: $(STATIC_LIBRARY) $(SHARED_LIBRARY)

# Tells scripts which backends this build has.
$(BUILD)/backends.txt: $(OBJ)/settings
	@printf '%s\n' $(BACKENDS) $(and $(filter spe,$(BACKENDS)),$(filter gpu,$(BACKENDS)),any) >$@

$(LIBRARY_OBJECTS): private OWN_FLAGS = $(LIBRARY_FLAGS) $(LIBRARY_CODE)
$(LIBRARY_OBJECTS): | $(call packages,$(call from_backends,PACKAGES))
$(filter $(OBJ)/TaskManager/gpu/%,$(LIBRARY_OBJECTS)): $(call under,TaskManager,%.cl) $(call under,include,%.h)

# Hidden names become local, so that the static library too defines only the ce_ ones.
$(OBJ)/ceria.o: $(LIBRARY_OBJECTS)
	$(call step,LINK) $(CC) -r -nostdlib -Wl,-d -o $@ $^ \
	    $(if $(LTO),$(WARNINGS) $(LIBRARY_CODE) $(SANITIZER_FLAGS) $(CFLAGS) -flinker-output=nolto-rel) && \
	$(OBJCOPY) --localize-hidden --wildcard --keep-global-symbol='ce_*' --localize-symbol='ce_task_*' $@

$(STATIC_LIBRARY): $(OBJ)/ceria.o | $(BUILD)/backends.txt
	$(call step,AR) $(AR) rcs $@ $<

# It stays loaded after dlclose, or each load would use up a key for thread-specific data.
$(SHARED_LIBRARY): $(OBJ)/ceria.o
	$(link) -shared -Wl,-soname,$(SONAME),-Bsymbolic-functions,-z,nodelete $(LIBRARY_LIBS)
	@ln -sf $(@F) $(@D)/$(SONAME) && ln -sf $(SONAME) $(@D)/libceria.so
