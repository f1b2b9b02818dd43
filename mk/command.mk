# The ceria command: every source under tools/ceria.

COMMAND = $(BUILD)/bin/ceria
COMMAND_OBJECTS := $(call objects,$(call under,tools/ceria,%.c))
COMMAND_FLAGS = -Iexample -Itools/ceria -ITaskManager $(call from_backends,FLAGS)

.PHONY: command
command: $(COMMAND)

$(COMMAND_OBJECTS): private OWN_FLAGS = $(COMMAND_FLAGS)
$(COMMAND_OBJECTS): | $(call packages,libyajl-dev)
tidy/tools/ceria/%: TIDY_FLAGS += $(COMMAND_FLAGS)

$(COMMAND): $(COMMAND_OBJECTS) $(COMMON_OBJECTS) $(WHOLE_LIBRARY) | $(BUILD)/backends.txt
	$(link) -lyajl $(LIBRARY_LIBS)
