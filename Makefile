# Tenon's build. `make help` lists the targets; the topics under mk/ add theirs.

BUILD ?= build
HOST_CC ?= cc
CFLAGS ?= -O2
.DEFAULT_GOAL := all
.DELETE_ON_ERROR:
.SECONDARY:
MAKEFLAGS += --no-builtin-rules --no-print-directory

VERSION := $(shell sed -n 's/.*define TN_VERSION "\(.*\)"/\1/p' include/tenon/base.h)
SONAME := libtenon.so.$(shell sed -n 's/.*define TN_ABI_VERSION //p' include/tenon/base.h)
TRIPLE := $(subst -, ,$(shell $(CC) -dumpmachine))
MACHINE := $(firstword $(TRIPLE))
BARE_METAL := $(filter none elf eabi,$(TRIPLE))

# Optional libraries are used when their header is found. PTHREADPOOL=0 or SLEEF=0 leaves one out.
has_header = $(shell $(CC) $(CPPFLAGS) -include $(1) -M -xc /dev/null >/dev/null 2>&1 && echo 1 || echo 0)
PTHREADPOOL := $(call has_header,pthreadpool.h)

# ISAS=baseline builds no vector loops beyond the architecture's minimum.
ISAS_x86_64 := avx2 avx512
ISAS_aarch64 := neon
ISAS := baseline $(ISAS_$(MACHINE))
SLEEF := $(if $(filter-out baseline,$(ISAS)),$(call has_header,sleef.h),0)
ISA_FLAGS_avx2 := -mavx2 -mfma -mf16c -mbmi2
ISA_FLAGS_avx512 := $(ISA_FLAGS_avx2) -mavx512f -mavx512bw -mavx512dq -mavx512vl

# On a CPU without vector registers a vector is one word, except in loops that pair their lanes.
NO_SIMD := $(if $(filter arm riscv32,$(MACHINE)),1)
PAIRING_LOOPS := %/complex.c %/draw.c %/fft.c %/sample.c
loop_width = $(if $(and $(NO_SIMD),$(filter-out $(PAIRING_LOOPS),$(1))),-DTN_NO_SIMD)

# The element types that a file under loops/KIND/ is compiled for. See runtime/loops.h.
TYPES_single := f32
TYPES_float := f32 f64
TYPES_integer := i64 i32 u8
TYPES_number := $(TYPES_float) $(TYPES_integer)
TYPES_sized := u8 u16 u32 u64

WARNINGS := -Wall -Wextra -Wshadow -Wvla -Wformat=2 -Wstrict-prototypes -Wno-psabi \
	-Wno-missing-field-initializers $(if $(WERROR),-Werror)
PIC ?= $(if $(BARE_METAL),,-fPIC)
TN_CPPFLAGS := -Iinclude -I$(BUILD)/include -I. -D_DEFAULT_SOURCE \
	-DTN_HAS_PTHREADPOOL=$(PTHREADPOOL) -DTN_HAS_SLEEF=$(SLEEF) \
	$(if $(filter-out baseline,$(ISAS)),,-DTN_BASELINE_ONLY) \
	$(if $(FLOAT32_ONLY),-DTN_FLOAT32_ONLY)
# Loops read one buffer as several types, and ask for fused multiply-adds by name.
TN_CFLAGS := -std=c11 $(WARNINGS) $(PIC) -fvisibility=hidden -fno-semantic-interposition \
	-ffunction-sections -fdata-sections -fno-strict-aliasing -ffp-contract=off -fno-math-errno \
	-fno-trapping-math $(if $(filter -Os -Oz,$(CFLAGS)),-fno-asynchronous-unwind-tables) \
	$(if $(SANITIZE),-g1 -DTN_SANITIZED -fsanitize=$(SANITIZE) -fno-sanitize-recover=all)
# Beside vector loops, the baseline's serve only very old CPUs, and are built for size.
ISA_LEVEL_baseline := $(if $(word 2,$(ISAS)),-Os)
loop_level = $(if $(filter -O2,$(CFLAGS)),$(or $(ISA_LEVEL_$(1)),-O3))
TN_LDLIBS := $(if $(filter 1,$(PTHREADPOOL)),-lpthreadpool) $(if $(filter 1,$(SLEEF)),-lsleef) -lm
COMPILE = $(CC) $(TN_CPPFLAGS) $(CPPFLAGS) $(TN_CFLAGS) $(CFLAGS)
# Pointers in constant tables cost 24 bytes each to relocate, unless the C library can unpack them.
PACKED_RELOCATIONS := $(if $(filter x86_64,$(MACHINE)),$(shell grep -qs GLIBC_ABI_DT_RELR \
	$$($(CC) -print-file-name=libc.so.6) && echo -Wl,-z,pack-relative-relocs))
LINK = $(CC) $(TN_CFLAGS) $(CFLAGS) -Wl,--gc-sections $(PACKED_RELOCATIONS) $(LDFLAGS)

# V=1 shows whole commands.
show = $(if $(V),,@printf '  %-5s %s\n' $(1) $@ &&) mkdir -p $(@D) &&
link_program = $(call show,LD) $(LINK) $^ $(TN_LDLIBS) -o $@

sources = $(sort $(shell find $(1) -name '*.c' 2>/dev/null))
objects = $(patsubst %.c,$(BUILD)/obj/%.o,$(1))
loop_objects = $(foreach type,$(TYPES_$(notdir $(patsubst %/,%,$(dir $(1))))), \
	$(foreach isa,$(ISAS),$(BUILD)/obj/$(1:.c=).$(type).$(isa).o))

# These need an operating system: files, shared libraries or threads.
HOSTED_SOURCES := interpreter/file.c registry/plugin.c runtime/pool.c
LIB_SOURCES := $(filter-out $(if $(BARE_METAL),$(HOSTED_SOURCES)), \
	$(call sources,runtime registry kernels interpreter))
LOOP_SOURCES := $(call sources,runtime/loops kernels/loops)
OPS_HEADER := $(BUILD)/include/tenon/ops.h
LIB_OBJECTS := $(call objects,$(filter-out $(LOOP_SOURCES),$(LIB_SOURCES))) $(BUILD)/obj/ops.o \
	$(foreach source,$(LOOP_SOURCES),$(call loop_objects,$(source)))
CLI_OBJECTS := $(call objects,$(call sources,cli))
# Directories of tests/ that are programs of their own, and no part of the Check runner.
TEST_PROGRAMS := tests/fuzz/% tests/standalone/%
TEST_OBJECTS := $(call objects,$(filter-out $(TEST_PROGRAMS),$(call sources,tests)))

# These reach the loops of other types even from float32.
$(call objects,runtime/tile.c kernels/operators/scan.c): private TN_CPPFLAGS += -UTN_FLOAT32_ONLY

# cores.c must define a feature macro before any header.
$(call objects,$(filter-out interpreter/% runtime/cores.c,$(LIB_SOURCES))): \
	private TN_CPPFLAGS += $(if $(TERSE),-include runtime/terse.h)

include $(wildcard mk/*.mk)

.PHONY: all run check test clean help FORCE

all: $(BUILD)/libtenon.a $(BUILD)/libtenon.so $(if $(CLI_OBJECTS),$(BUILD)/tenon) $(BUILD)/tenon-gen ## the libraries and both commands

run: ## install missing packages, then classify digits with the bundled model
	@scripts/install-packages build
	@$(MAKE) run-digits

check: ## install missing packages, then run the C tests
	@scripts/install-packages build test
	@$(MAKE) test

test: $(BUILD)/tests/check all ## run the C tests; SUITE=runtime/tensor runs one file
	$(if $(SUITE),CK_RUN_SUITE=$(SUITE)) TENON_BUILD=$(BUILD) TENON_EMULATOR="$(EMULATOR)" $(EMULATOR) $<

clean: ## remove what was built
	rm -rf $(BUILD)

help: ## list these targets
	@sed -n 's/^\([a-z-]*\):.*## \(.*\)/\1:\2/p' $(filter-out %.d,$(MAKEFILE_LIST)) | \
		awk -F: '{ printf "  %-18s %s\n", $$1, $$2 }'

# Files that change only when their text does, so that new flags or a removed source rebuild.
remember = @mkdir -p $(@D) && echo '$(1)' | cmp -s - $@ || echo '$(1)' >$@
$(BUILD)/flags: FORCE
	$(call remember,$(COMPILE) $(NO_SIMD) $(TERSE:%=terse) $(LDFLAGS))
$(BUILD)/members: FORCE
	$(call remember,$(LIB_OBJECTS:$(BUILD)/obj/%=%))
$(BUILD)/selection: FORCE
	$(call remember,$(SELECT))

# SELECT=FILE keeps only the operators and dtypes that `tenon inspect --ops` listed in FILE.
$(OPS_HEADER) $(BUILD)/include/tenon/ops.c &: ops.yaml $(BUILD)/tenon-gen \
		$(BUILD)/selection $(SELECT)
	$(call show,GEN) $(BUILD)/tenon-gen $< -o $(BUILD)/include/tenon $(SELECT:%=--select %)

$(BUILD)/obj/ops.o: $(BUILD)/include/tenon/ops.c $(BUILD)/flags
	$(call show,CC) $(COMPILE) -MMD -MP -c $< -o $@

$(BUILD)/obj/%.o: %.c $(BUILD)/flags | $(OPS_HEADER)
	$(call show,CC) $(COMPILE) -MMD -MP -c $< -o $@

define loop_rule
$(BUILD)/obj/%.$(1).$(2).o: %.c $(BUILD)/flags
	$$(call show,CC) $$(COMPILE) $$(call loop_level,$(2)) -DTN_ELEM_$(1) -DTN_TARGET_$(2) $(ISA_FLAGS_$(2)) \
		$$(call loop_width,$$<) -MMD -MP -c $$< -o $$@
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

CHECK_LDLIBS ?= $(shell pkg-config --libs check)
$(BUILD)/tests/check: $(TEST_OBJECTS) $(BUILD)/libtenon.a
	$(call show,LD) $(LINK) $(TEST_LDFLAGS) $(filter %.o,$^) $(filter %.a,$^) $(TN_LDLIBS) $(TEST_LDLIBS) $(CHECK_LDLIBS) -o $@

-include $(shell find $(BUILD)/obj -name '*.d' 2>/dev/null)
