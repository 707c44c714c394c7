# The C tests.

.PHONY: test check-generator check-headers ulp

test: $(BUILD)/tests/check all ## run the C tests; SUITE=runtime/tensor runs one file
	$(if $(SUITE),CK_RUN_SUITE=$(SUITE)) TENON_BUILD=$(BUILD) TENON_EMULATOR="$(EMULATOR)" $(EMULATOR) $<

check-generator: all ## test tenon-gen as a command, and compile what it writes
	TENON_LIBS='$(TN_LDLIBS)' tests/standalone/generator.sh $(BUILD)

check-headers: all ## compile each public header alone, as C and C++; check the exported symbols
	tests/standalone/headers.sh $(BUILD) $(PUBLIC_HEADERS)

STRIDE ?= 1
ulp: $(BUILD)/tests/ulp ## measure errors over every float32, or every STRIDEth; ARGS="exp log" picks some
	@$(EMULATOR) $< $(STRIDE) $(ARGS)

# One runner holds every suite, with the parts of both commands that the suites call directly.
TEST_OBJECTS := $(call objects,$(filter-out tests/fuzz/% tests/standalone/%,$(call sources,tests)))
GEN_OBJECTS := $(call objects,$(filter-out codegen/main.c,$(GEN_SOURCES)))
CLI_PARTS := $(call objects,cli/npy.c cli/text.c)
PLUGINS := $(addprefix $(BUILD)/tests/,two_files.so other_abi.so no_kernels.so)
CHECK_LDLIBS ?= $(shell pkg-config --libs check)

$(BUILD)/tests/check: $(TEST_OBJECTS) $(GEN_OBJECTS) $(CLI_PARTS) $(BUILD)/obj/samples/every_type.o \
		$(BUILD)/libtenon.a | $(PLUGINS)
	$(link_program) -rdynamic -lyaml $(CHECK_LDLIBS)

$(BUILD)/fuzz_npy: $(CLI_PARTS)

# The programs of tests/standalone/.
$(BUILD)/tests/%: $(BUILD)/obj/tests/standalone/%.o $(BUILD)/libtenon.a
	$(link_program)

$(BUILD)/tests/ulp: $(call objects,tests/support/functions.c)
$(BUILD)/tests/float32_only: $(call objects,tests/conformance/recorded.c)

# What the generator writes for the tests, which run it and load it as plugins.
SAMPLES := $(BUILD)/include/samples
SAMPLE_HEADERS := $(patsubst tests/codegen/%.yaml,$(SAMPLES)/%.h,$(wildcard tests/codegen/*.yaml))

$(SAMPLES)/%.h $(SAMPLES)/%.c: tests/codegen/%.yaml $(BUILD)/tenon-gen
	$(call show,GEN) $(BUILD)/tenon-gen $< -o $(SAMPLES)

$(BUILD)/obj/samples/%.o: $(SAMPLES)/%.c $(BUILD)/flags
	$(call show,CC) $(COMPILE) -MMD -MP -c $< -o $@

$(call objects,tests/codegen/calls.c $(call sources,tests/standalone/plugins)): | $(SAMPLE_HEADERS)

$(BUILD)/tests/two_files.so: $(BUILD)/obj/samples/first.o $(BUILD)/obj/samples/second.o
$(PLUGINS): $(BUILD)/tests/%.so: $(BUILD)/obj/tests/standalone/plugins/%.o
	$(call show,LD) $(LINK) -shared $^ -o $@
