# What the compiler is, and how it is called. docs/builds.md describes the options.

HOST_CC ?= cc
HOST_CFLAGS ?= -O1
CFLAGS ?= -O2

TRIPLE := $(subst -, ,$(shell $(CC) -dumpmachine))
MACHINE := $(firstword $(TRIPLE))
BARE_METAL := $(filter none elf eabi,$(TRIPLE))

# Optional libraries are used when their header is found. SLEEF=0 leaves that out.
has_header = $(shell $(CC) $(CPPFLAGS) -include $(1) -M -xc /dev/null >/dev/null 2>&1 && echo 1 || echo 0)

# ISAS=baseline builds no vector loops beyond the architecture's minimum.
ISAS_x86_64 := avx2 avx512
ISAS_aarch64 := neon
ISAS := baseline $(ISAS_$(MACHINE))
SLEEF := $(if $(filter-out baseline,$(ISAS)),$(call has_header,sleef.h),0)
ISA_FLAGS_avx2 := -mavx2 -mfma -mf16c -mbmi2
ISA_FLAGS_avx512 := $(ISA_FLAGS_avx2) -mavx512f -mavx512bw -mavx512dq -mavx512vl

# On a CPU without vector registers a vector is one word, except in loops that pair their lanes.
NO_SIMD := $(if $(filter arm riscv32,$(MACHINE)),1)
PAIRING_LOOPS := %/complex.float.c %/draw.single.c %/fft.float.c %/sample.float.c
loop_width = $(if $(and $(NO_SIMD),$(filter-out $(PAIRING_LOOPS),$(1))),-DTN_NO_SIMD)

# The element types that a file named NAME.KIND.c is compiled for. See runtime/loops.h.
TYPES_single := f32
TYPES_float := f32 f64
TYPES_integer := i64 i32 u8
TYPES_number := $(TYPES_float) $(TYPES_integer)
TYPES_sized := u8 u16 u32 u64

# A small build leaves out the paths that only add speed.
SMALL ?= $(if $(TINY),1,$(if $(word 2,$(ISAS)),,$(if $(filter -Os -Oz,$(CFLAGS)),1)))

WARNINGS := -Wall -Wextra -Wshadow -Wvla -Wformat=2 -Wstrict-prototypes -Wno-psabi \
	-Wno-missing-field-initializers $(if $(WERROR),-Werror)
# Unrolling is a hint, and clang would warn wherever it does not take it.
HINTS := $(if $(SANITIZE),,$(if $(findstring clang,$(shell $(CC) --version)),-Wno-pass-failed))
PIC ?= $(if $(BARE_METAL),,-fPIC)
TN_CPPFLAGS := -Iinclude -I$(BUILD)/include -I. -D_DEFAULT_SOURCE \
	-DTN_HAS_SLEEF=$(SLEEF) \
	$(if $(filter-out baseline,$(ISAS)),,-DTN_BASELINE_ONLY) \
	$(if $(SMALL),-DTN_SMALL=1) $(if $(TINY),-DTN_FLOAT32_ONLY)
# Loops read one buffer as several types, and ask for fused multiply-adds by name.
TN_CFLAGS := -std=c11 $(WARNINGS) $(PIC) -fvisibility=hidden -fno-semantic-interposition \
	-ffunction-sections -fdata-sections -fno-strict-aliasing -ffp-contract=off -fno-math-errno \
	-fno-trapping-math $(if $(filter -Os -Oz,$(CFLAGS)),-fno-asynchronous-unwind-tables) \
	$(if $(SANITIZE),-g1 -DTN_SANITIZED -fsanitize=$(SANITIZE) -fno-sanitize-recover=all)
# Beside vector loops, the baseline's serve only very old CPUs, and are built for size.
ISA_LEVEL_baseline := $(if $(word 2,$(ISAS)),-Os)
loop_level = $(if $(filter -O2,$(CFLAGS)),$(or $(ISA_LEVEL_$(1)),-O3))
TN_LDLIBS := $(if $(filter 1,$(SLEEF)),-lsleef) $(if $(BARE_METAL),,-pthread) -lm
COMPILE = $(CC) $(TN_CPPFLAGS) $(CPPFLAGS) $(TN_CFLAGS) $(CFLAGS)
# Pointers in constant tables cost 24 bytes each to relocate, unless the C library can unpack them.
PACKED_RELOCATIONS := $(if $(filter x86_64,$(MACHINE)),$(shell grep -qs GLIBC_ABI_DT_RELR \
	$$($(CC) -print-file-name=libc.so.6) && echo -Wl,-z,pack-relative-relocs))
LINK = $(CC) $(TN_CFLAGS) $(CFLAGS) -Wl,--gc-sections $(PACKED_RELOCATIONS) $(LDFLAGS)

# V=1 shows whole commands.
show = $(if $(V),,@printf '  %-5s %s\n' $(1) $@ &&) mkdir -p $(@D) &&
link_program = $(call show,LD) $(LINK) $(filter %.o,$^) $(filter %.a,$^) $(TN_LDLIBS) -o $@
