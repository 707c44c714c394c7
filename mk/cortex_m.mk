# The bundled model on a Cortex-M4. See examples/cortex_m; its build is in build/cortex_m.

CORTEX_M_CC := arm-none-eabi-gcc --specs=picolibc.specs -mcpu=cortex-m4 -mfloat-abi=hard
CORTEX_M_IMAGE := $(BUILD)/cortex_m/digits.elf
CORTEX_M_RUN := timeout 120 qemu-system-arm -machine mps2-an386 -nographic -monitor none \
	-serial none -semihosting -kernel $(CORTEX_M_IMAGE)

# The memory map of Arm's MPS2 board. Output and the exit status go through semihosting,
# and printf leaves out floating point.
CORTEX_M_LDFLAGS := --oslib=semihost --crt0=hosted -DPICOLIBC_INTEGER_PRINTF_SCANF \
	-Wl,--defsym=__flash=0,--defsym=__flash_size=512K \
	-Wl,--defsym=__ram=0x20000000,--defsym=__ram_size=128K

.PHONY: cortex-m run-cortex-m check-cortex-m

$(BUILD)/cortex_m/ops.txt: examples/digits/digits.pte $(BUILD)/tenon
	$(call show,GEN) $(BUILD)/tenon inspect $< --ops --no-passes >$@

# uthash is only headers, so the build machine's will do; nothing else of its is wanted.
$(BUILD)/cortex_m/include/uthash.h:
	$(call show,CP) cp $(filter %/uthash.h,$(shell $(HOST_CC) -include uthash.h -M -xc /dev/null)) $@

cortex-m: $(BUILD)/cortex_m/ops.txt $(BUILD)/cortex_m/include/uthash.h
	@$(MAKE) BUILD=$(BUILD)/cortex_m CC='$(CORTEX_M_CC)' AR=arm-none-eabi-gcc-ar SELECT=$< \
		CFLAGS='-Os -flto -flto-partition=one' TINY=1 $(CORTEX_M_IMAGE)

$(BUILD)/digits.elf: $(call objects,examples/cortex_m/main.c) examples/cortex_m/data.S \
		$(BUILD)/libtenon.a $(DIGITS_DATA)
	$(call show,LD) $(LINK) $(CORTEX_M_LDFLAGS) $(filter-out $(DIGITS_DATA),$^) -lm -o $@

run-cortex-m: cortex-m ## run the bundled model bare-metal, under qemu-system-arm
	$(CORTEX_M_RUN)

check-cortex-m: cortex-m ## check that it reads the digits as PyTorch does, without a heap
	$(CORTEX_M_RUN) 2>&1 | tee /dev/stderr | grep -q '^357 of 360 '
	! arm-none-eabi-nm $(CORTEX_M_IMAGE) | grep -E ' (malloc|aligned_alloc|sbrk|fopen)$$'
