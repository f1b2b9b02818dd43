# The ceria command: every source under tools/ceria.

COMMAND = $(BUILD)/bin/ceria
COMMAND_OBJECTS := $(call objects,$(call under,tools/ceria,%.c))
COMMAND_FLAGS = -Iexample -Itools/ceria -ITaskManager $(call from_backends,FLAGS)
# The pages' styles and script, which the two page.c embed.
PAGE_SCRIPTS := $(call under,tools/ceria,%.js)
PAGE_TEXTS := $(PAGE_SCRIPTS) $(call under,tools/ceria,%.css %.html)

.PHONY: command
command: $(COMMAND)

$(COMMAND_OBJECTS): private OWN_FLAGS = $(COMMAND_FLAGS)
$(COMMAND_OBJECTS): | $(call packages,libyajl-dev)
$(filter %/page.o,$(COMMAND_OBJECTS)): $(PAGE_TEXTS)
tidy/tools/ceria/%: TIDY_FLAGS += $(COMMAND_FLAGS)

$(COMMAND): $(COMMAND_OBJECTS) $(COMMON_OBJECTS) $(WHOLE_LIBRARY) | $(BUILD)/backends.txt
	$(link) -lyajl $(LIBRARY_LIBS)
