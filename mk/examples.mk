# The examples.

.PHONY: run-digits check-examples

DIGITS_DATA := examples/digits/digits.pte examples/digits/held_out.bin

$(BUILD)/examples/%: $(BUILD)/obj/examples/%.o $(BUILD)/libtenon.a
	$(link_program)

$(BUILD)/examples/digits: $(call objects,examples/digits/main.c) $(BUILD)/libtenon.a
	$(link_program)

run-digits: $(BUILD)/examples/digits
	@$(EMULATOR) $< $(DIGITS_DATA)

check-examples: $(BUILD)/examples/resolve_by_name $(BUILD)/examples/calculator ## run the one-file examples
	$< | grep -x '24 45 66'
	$(lastword $^) 'aten::arange.out 6.0' 'aten::view_copy.out %0 [2,3]' 'aten::sum.IntList_out %1 [1]' \
		| grep -xF 'float32 [2]: 3 12'
	$(lastword $^) 'aten::ones.out [2,3]' 'aten::mm.out %0 %0' 2>&1 | grep '^step 1: aten::mm.out: '
