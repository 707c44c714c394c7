# The tests and the fuzzer of the `tenon` command call its parts directly too.

CLI_PARTS := $(call objects,cli/npy.c cli/text.c)
$(BUILD)/tests/check $(BUILD)/fuzz_npy: $(CLI_PARTS)
