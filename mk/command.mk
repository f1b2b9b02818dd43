# The ceria command: every source under tools/ceria.

COMMAND = $(BUILD)/bin/ceria
COMMAND_OBJECTS := $(call objects,$(call under,tools/ceria,%.c))
# The library keeps these names to itself, so the command links their objects too.
COMMAND_BORROWS = $(addprefix TaskManager/,containers/heap.c core/schedule/split.c os/memory.c trace/json.c)
COMMAND_FLAGS = -Iexample -Itools/ceria -ITaskManager $(call from_backends,FLAGS)

.PHONY: command
command: $(COMMAND)

$(COMMAND_OBJECTS): private OWN_FLAGS = $(COMMAND_FLAGS)
$(COMMAND_OBJECTS): | $(call packages,libyajl-dev)
tidy/tools/ceria/%: TIDY_FLAGS += $(COMMAND_FLAGS)

$(COMMAND): $(COMMAND_OBJECTS) $(call objects,$(COMMAND_BORROWS)) $(COMMON_OBJECTS) $(STATIC_LIBRARY)
	$(link) $(LTO) -lyajl $(LIBRARY_LIBS)
