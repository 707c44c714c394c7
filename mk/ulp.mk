# The worst errors of the float32 functions. docs/numerics.md has the results.

STRIDE ?= 1

.PHONY: ulp

$(BUILD)/tests/ulp: $(call objects,tests/standalone/ulp.c tests/support/functions.c) $(BUILD)/libtenon.a
	$(link_program)

ulp: $(BUILD)/tests/ulp ## measure errors over every float32, or every STRIDEth; ARGS="exp log" picks some
	@$(EMULATOR) $< $(STRIDE) $(ARGS)
