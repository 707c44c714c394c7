# Benchmarks. Run them with nothing else running; ARGS=--help lists the options.

.SECONDEXPANSION:
.PHONY: bench bench-operators

bench: ## time operators and whole models beside the peers
	@$(MAKE) bench-operators
	@$(MAKE) bench-models

bench-operators: $(BUILD)/bench/repeat.so $$(PYTHON_TOOLS) ## time operators beside PyTorch
	@$(RUN_MODULE) operators $(ARGS)

$(BUILD)/bench/repeat.so: $(call objects,bench/operators/repeat.c) \
		$(call loop_objects,bench/operators/loops/single/peak.c) $(BUILD)/libtenon.so
	$(call show,LD) $(LINK) -shared $(filter %.o,$^) -o $@
