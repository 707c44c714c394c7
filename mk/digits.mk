# The bundled model behind `make run`.

$(BUILD)/examples/digits: $(call objects,examples/digits/main.c) $(BUILD)/libtenon.a
	$(link_program)

.PHONY: run-digits
run-digits: $(BUILD)/examples/digits
	@$(EMULATOR) $< examples/digits/digits.pte examples/digits/held_out.bin
