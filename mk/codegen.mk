# tenon-gen, and the code that it generates for the tests.

HOST_CFLAGS ?= -O1

# It runs during the build, so it is compiled for the machine that builds.
GEN_SOURCES := $(call sources,codegen)
HOST_OBJECTS := $(patsubst %.c,$(BUILD)/host/%.o,$(GEN_SOURCES) runtime/dtype.c runtime/spelling.c)

$(BUILD)/host/%.o: %.c
	$(call show,CC) $(HOST_CC) -std=c11 $(WARNINGS) -Iinclude -I. -D_DEFAULT_SOURCE \
		$(HOST_CFLAGS) -MMD -MP -c $< -o $@

$(BUILD)/tenon-gen: $(HOST_OBJECTS)
	$(call show,LD) $(HOST_CC) $(HOST_CFLAGS) $^ -lyaml -o $@

$(BUILD)/host/codegen/builtins.o $(BUILD)/obj/codegen/builtins.o: ops.yaml

-include $(HOST_OBJECTS:.o=.d)

# The tests call the generator in process, run what it wrote, and load that as plugins.
GEN_OBJECTS := $(call objects,$(filter-out codegen/main.c,$(GEN_SOURCES)))
SAMPLES := $(BUILD)/include/samples
SAMPLE_HEADERS := $(patsubst tests/codegen/%.yaml,$(SAMPLES)/%.h,$(wildcard tests/codegen/*.yaml))
PLUGINS := $(addprefix $(BUILD)/tests/,two_files.so other_abi.so no_kernels.so)

$(SAMPLES)/%.h $(SAMPLES)/%.c: tests/codegen/%.yaml $(BUILD)/tenon-gen
	$(call show,GEN) $(BUILD)/tenon-gen $< -o $(SAMPLES)

$(BUILD)/obj/samples/%.o: $(SAMPLES)/%.c $(BUILD)/flags
	$(call show,CC) $(COMPILE) -MMD -MP -c $< -o $@

$(call objects,tests/codegen/calls.c $(call sources,tests/standalone/plugins)): | $(SAMPLE_HEADERS)

$(BUILD)/tests/two_files.so: $(BUILD)/obj/samples/first.o $(BUILD)/obj/samples/second.o
$(PLUGINS): $(BUILD)/tests/%.so: $(BUILD)/obj/tests/standalone/plugins/%.o
	$(call show,LD) $(LINK) -shared $^ -o $@

$(BUILD)/tests/check: $(GEN_OBJECTS) $(BUILD)/obj/samples/every_type.o | $(PLUGINS)
TEST_LDFLAGS += -rdynamic
TEST_LDLIBS += -lyaml

.PHONY: check-generator
check-generator: all ## test tenon-gen as a command, and compile what it writes
	TENON_LIBS='$(TN_LDLIBS)' tests/standalone/generator.sh $(BUILD)
