# Each folder of example/ is one program. `make NAME` builds that one alone.

# An example that needs libraries sets NAME_PACKAGES and NAME_LIBS there.
include $(wildcard example/*/libraries.mk)

EXAMPLES := $(filter-out common,$(notdir $(patsubst %/,%,$(wildcard example/*/))))
COMMON_OBJECTS = $(call objects,$(wildcard example/common/*.c))

# $(call example_parts,NAME): an example without its main, for its tests and benchmarks to link.
example_parts = $(filter-out %/main.o,$($1_OBJECTS)) $(COMMON_OBJECTS) $(STATIC_LIBRARY)
example_flags = -Iexample -Iexample/$1

define example_rules
$1_OBJECTS := $(call objects,$(call under,example/$1,%.c))
$$($1_OBJECTS): private OWN_FLAGS = $(call example_flags,$1)
$$($1_OBJECTS): $(call under,example/$1,%.cl) | $(call packages,$($1_PACKAGES))
$(BUILD)/bin/$1: $$($1_OBJECTS) $(COMMON_OBJECTS) $(STATIC_LIBRARY)
	$$(link) $($1_LIBS) $(LIBRARY_LIBS)
$1: $(BUILD)/bin/$1
endef
$(foreach name,$(EXAMPLES),$(eval $(call example_rules,$(name))))

.PHONY: examples $(EXAMPLES) demo
examples: $(EXAMPLES)

demo: fft command
	@tools/demo $(BUILD)
