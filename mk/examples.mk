# The examples.

.PHONY: run-digits check-examples check-generate

DIGITS_DATA := examples/digits/digits.pte examples/digits/held_out.bin

$(BUILD)/examples/%: $(BUILD)/obj/examples/%.o $(BUILD)/libtenon.a
	$(link_program)

$(BUILD)/examples/digits: $(call objects,examples/digits/main.c) $(BUILD)/libtenon.a
	$(link_program)

run-digits: $(BUILD)/examples/digits
	@$(EMULATOR) $< $(DIGITS_DATA)

$(BUILD)/examples/generate: $(call objects,examples/generate/main.c) $(BUILD)/libtenon.a
	$(link_program)

check-generate: $(BUILD)/examples/generate
	$< examples/generate/counting.pte $$(seq 2 5 47) | grep -x '52 57 62 '
	$< examples/generate/counting.pte 1 2 2>&1 | grep -x 'the context is full: it holds 32 tokens'

check-examples: $(BUILD)/examples/resolve_by_name check-generate $(BUILD)/examples/calculator ## run the one-file examples
	$< | grep -x '24 45 66'
	$(lastword $^) 'aten::arange.out 6.0' 'aten::view_copy.out %0 [2,3]' 'aten::sum.IntList_out %1 [1]' \
		| grep -xF 'float32 [2]: 3 12'
	$(lastword $^) 'aten::ones.out [2,3]' 'aten::mm.out %0 %0' 2>&1 | grep '^step 1: aten::mm.out: '
