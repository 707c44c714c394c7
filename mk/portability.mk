# Other compilers, other architectures and small builds. Each has a directory of its own in build/.

.PHONY: check-clang check-cross check-selective check-small check-sizes

check-clang: ## build with clang, without warnings, and run the C tests
	@$(MAKE) BUILD=$(BUILD)/clang CC=clang HOST_CC=clang WERROR=1 test

# The architecture that this machine is not, in GNU's words and in Debian's.
CROSS := $(if $(filter aarch64,$(MACHINE)),x86_64,aarch64)
CROSS_DEBIAN := $(if $(filter aarch64,$(CROSS)),arm64,amd64)
CROSS_ROOT := $(abspath $(BUILD))/$(CROSS)/root
CROSS_LIBDIR := $(CROSS_ROOT)/usr/lib/$(CROSS)-linux-gnu

# With the dot product but not i8mm, and with neither.
CROSS_LESSER_CPUS := $(if $(filter aarch64,$(CROSS)),neoverse-n1 cortex-a72)

$(CROSS_ROOT):
	scripts/unpack-packages $(CROSS_DEBIAN) $@ check libsubunit-dev libsubunit0 libyaml-dev \
		libyaml-0-2 libsleef-dev libsleef3

check-cross: | $(CROSS_ROOT) ## cross-build for aarch64 (on Arm, x86-64) and test under qemu-user
	@$(MAKE) BUILD=$(BUILD)/$(CROSS) CC=$(CROSS)-linux-gnu-gcc AR=$(CROSS)-linux-gnu-ar WERROR=1 \
		CPPFLAGS='-isystem $(CROSS_ROOT)/usr/include -isystem $(CROSS_ROOT)/usr/include/$(CROSS)-linux-gnu' \
		LDFLAGS='-L$(CROSS_LIBDIR) -Wl,-rpath,$(CROSS_LIBDIR)' CHECK_LDLIBS='-lcheck_pic -lsubunit -lm' \
		EMULATOR='qemu-$(CROSS) -cpu max -L /usr/$(CROSS)-linux-gnu' test run-digits
	@for cpu in $(CROSS_LESSER_CPUS); do CK_RUN_SUITE=kernels/quantized_products \
		qemu-$(CROSS) -cpu $$cpu -L /usr/$(CROSS)-linux-gnu $(BUILD)/$(CROSS)/tests/check || exit; done

$(BUILD)/selective/ops.txt: examples/digits/digits.pte tests/interpreter/programs/delegated_quantized.pte $(BUILD)/tenon
	$(call show,GEN) for model in $(filter %.pte,$^); do $(BUILD)/tenon inspect $$model --ops || exit; done >$@

check-selective: $(BUILD)/selective/ops.txt $(BUILD)/tests/no_heap ## build for two models; check the memory that is reported
	@$(MAKE) BUILD=$(BUILD)/selective SELECT=$< ISAS=baseline CFLAGS=-Os all $(BUILD)/selective/tests/no_heap
	tests/standalone/selective.sh $(BUILD) $(BUILD)/selective

check-small: ## test a microcontroller's one-word vectors, and TINY=1, on this machine
	@$(MAKE) BUILD=$(BUILD)/no_simd ISAS=baseline CFLAGS=-Os NO_SIMD=1 test
	@$(MAKE) BUILD=$(BUILD)/tiny ISAS=baseline CFLAGS=-O0 TINY=1 $(BUILD)/tiny/tests/float32_only
	$(BUILD)/tiny/tests/float32_only

check-sizes: $(BUILD)/libtenon.so cortex-m ## check the stripped sizes against their limits
	@$(MAKE) BUILD=$(BUILD)/small ISAS=baseline CFLAGS=-Os $(BUILD)/small/libtenon.so
	@tests/standalone/sizes.sh $(BUILD)/small/libtenon.so $< $(CORTEX_M_IMAGE) $(DIGITS_DATA)
