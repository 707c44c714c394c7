# Building and running Tenon. `make help` lists the targets; each topic under mk/ adds its own.

BUILD ?= build
.DEFAULT_GOAL := all
.DELETE_ON_ERROR:
.SECONDARY:
MAKEFLAGS += --no-builtin-rules --no-print-directory

include mk/toolchain.mk

VERSION := $(shell sed -n 's/.*define TN_VERSION "\(.*\)"/\1/p' include/tenon/base.h)
SONAME := libtenon.so.$(shell sed -n 's/.*define TN_ABI_VERSION //p' include/tenon/base.h)

sources = $(sort $(shell find $(1) -name '*.c' 2>/dev/null))
objects = $(patsubst %.c,$(BUILD)/obj/%.o,$(1))
loop_types = $(TYPES_$(patsubst .%,%,$(suffix $(basename $(1)))))
loop_objects = $(foreach type,$(call loop_types,$(1)), \
	$(foreach isa,$(ISAS),$(BUILD)/obj/$(1:.c=).$(type).$(isa).o))

# These need an operating system: files, shared libraries or threads.
HOSTED_SOURCES := frontends/pte/open.c interpreter/timed_run.c registry/plugin.c runtime/pool.c \
	$(filter-out %/cores.c %/pages.c,$(call sources,runtime/os))
LIB_SOURCES := $(filter-out $(if $(BARE_METAL),$(HOSTED_SOURCES)), \
	$(call sources,runtime registry kernels graph interpreter frontends))
LOOP_SOURCES := $(foreach source,$(LIB_SOURCES),$(if $(call loop_types,$(source)),$(source)))
OPS_HEADER := $(BUILD)/include/tenon/ops.h
LIB_OBJECTS := $(call objects,$(filter-out $(LOOP_SOURCES),$(LIB_SOURCES))) $(BUILD)/obj/ops.o \
	$(foreach source,$(LOOP_SOURCES),$(call loop_objects,$(source)))
CLI_OBJECTS := $(call objects,$(call sources,cli))
GEN_SOURCES := $(call sources,codegen)
HOST_OBJECTS := $(patsubst %.c,$(BUILD)/host/%.o,$(GEN_SOURCES) runtime/dtype.c runtime/spelling.c)

.PHONY: all run check clean help FORCE

all: $(addprefix $(BUILD)/,libtenon.a libtenon.so tenon tenon-gen) ## the libraries and both commands

run: ## install missing packages, then classify digits with the bundled model
	@scripts/install-packages build
	@$(MAKE) run-digits

check: ## install missing packages, then run the C tests
	@scripts/install-packages build test
	@$(MAKE) test

clean: ## remove what was built
	rm -rf $(BUILD)

help: ## list these targets
	@awk -F ':.*## ' 'FNR == 1 { topic = substr($$0, 3); sub(/\. .*|\.$$/, "", topic) } \
		/^[a-z-]+:.*## / { if (topic) print "\n" topic; topic = ""; printf "  %-18s %s\n", $$1, $$2 }' \
		$(filter-out %.d,$(MAKEFILE_LIST))

# Files that change only when their text does, so that new flags or a removed source rebuild.
remember = @mkdir -p $(@D) && echo '$(1)' | cmp -s - $@ || echo '$(1)' >$@
$(BUILD)/flags: FORCE
	$(call remember,$(COMPILE) $(NO_SIMD))
$(BUILD)/members: FORCE
	$(call remember,$(LIB_OBJECTS:$(BUILD)/obj/%=%) $(LDFLAGS))
$(BUILD)/selection: FORCE
	$(call remember,$(SELECT))

# The generator runs during the build, so it is compiled for the machine that builds.
$(BUILD)/host/%.o: %.c
	$(call show,CC) $(HOST_CC) -std=c11 $(WARNINGS) -Iinclude -I. -D_DEFAULT_SOURCE \
		$(HOST_CFLAGS) -MMD -MP -c $< -o $@

$(BUILD)/tenon-gen: $(HOST_OBJECTS)
	$(call show,LD) $(HOST_CC) $(HOST_CFLAGS) $^ -lyaml -o $@

$(BUILD)/host/codegen/builtins.o $(BUILD)/obj/codegen/builtins.o: ops.yaml

# SELECT=FILE keeps only the operators and dtypes that `tenon inspect --ops` listed in FILE.
$(OPS_HEADER) $(addprefix $(BUILD)/include/tenon/,ops.c ops_names.h) &: ops.yaml $(BUILD)/tenon-gen \
		$(BUILD)/selection $(SELECT)
	$(call show,GEN) $(BUILD)/tenon-gen $< -o $(BUILD)/include/tenon $(SELECT:%=--select %)

$(BUILD)/obj/ops.o: $(BUILD)/include/tenon/ops.c $(BUILD)/flags
	$(call show,CC) $(COMPILE) -MMD -MP -c $< -o $@

$(BUILD)/obj/%.o: %.c $(BUILD)/flags | $(OPS_HEADER)
	$(call show,CC) $(COMPILE) -MMD -MP -c $< -o $@

define loop_rule
$(BUILD)/obj/%.$(1).$(2).o: %.c $(BUILD)/flags
	$$(call show,CC) $$(COMPILE) $$(call loop_level,$(2)) -DTN_ELEM_$(1) -DTN_TARGET_$(2) $(ISA_FLAGS_$(2)) \
		$$(call loop_width,$$<) $$(HINTS) -MMD -MP -c $$< -o $$@
endef
$(foreach type,$(sort $(TYPES_number) $(TYPES_sized)), \
	$(foreach isa,$(ISAS),$(eval $(call loop_rule,$(type),$(isa)))))

$(BUILD)/libtenon.a: $(LIB_OBJECTS) $(BUILD)/members
	$(call show,AR) rm -f $@ && $(AR) qcs $@ $(LIB_OBJECTS)

$(BUILD)/libtenon.so: $(LIB_OBJECTS) $(BUILD)/members
	$(call show,LD) $(LINK) -shared $(if $(SANITIZE),,-Wl,-z,defs) -Wl,-soname,$(SONAME) -Wl,-Bsymbolic-functions \
		$(LIB_OBJECTS) $(TN_LDLIBS) -o $@ && ln -sf $(@F) $(@D)/$(SONAME)

# The command holds the whole library and answers to its soname, so a plugin finds Tenon in it
# whether or not it was linked with -ltenon.
$(BUILD)/tenon: $(CLI_OBJECTS) $(LIB_OBJECTS) $(BUILD)/members
	$(call show,LD) $(LINK) -rdynamic -Wl,-soname,$(SONAME) $(filter %.o,$^) $(TN_LDLIBS) -o $@

include $(patsubst %,mk/%.mk,install examples cortex_m tests python reliability portability bench language lint)
-include $(shell find $(BUILD)/obj $(BUILD)/host -name '*.d' 2>/dev/null)
