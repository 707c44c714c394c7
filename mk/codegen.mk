# tenon-gen runs during the build, so it is compiled for the machine that builds.

OPS_YAML ?= $(BUILD)/ops.yaml
HOST_CFLAGS ?= -O1

GEN_SOURCES := $(wildcard codegen/*.c) runtime/dtype.c runtime/spelling.c
GEN_OBJECTS := $(GEN_SOURCES:%.c=$(BUILD)/host/%.o)

$(BUILD)/host/%.o: %.c
	@mkdir -p $(@D)
	$(HOST_CC) -std=gnu11 -Wall -Wextra -Iinclude -I. -DTN_OPS_YAML='"$(OPS_YAML)"' $(HOST_CFLAGS) \
	    -MMD -MP -c $< -o $@

$(BUILD)/host/codegen/builtins.o: $(OPS_YAML)

$(BUILD)/tenon-gen: $(GEN_OBJECTS)
	$(HOST_CC) $(HOST_CFLAGS) $^ -lyaml -o $@

-include $(GEN_OBJECTS:.o=.d)
