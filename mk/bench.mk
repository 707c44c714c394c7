# Benchmarks. Run them with nothing else running; ARGS=--help lists the options.

.PHONY: bench bench-operators bench-overhead check-bench check-overhead

bench: ## time operators and whole models beside the peers
	@$(MAKE) bench-overhead
	@$(MAKE) bench-operators
	@$(MAKE) bench-models
	@$(MAKE) bench-language

bench-operators: $(BUILD)/bench/repeat.so python-packages ## time operators beside PyTorch
	@$(RUN_MODULE) operators $(ARGS)

$(BUILD)/bench/repeat.so: $(call objects,bench/operators/repeat.c) \
		$(call loop_objects,bench/operators/peak.single.c) $(BUILD)/libtenon.so
	$(call show,LD) $(LINK) -shared $(filter %.o,$^) -o $@

check-bench: $(BUILD)/bench/repeat.so python-packages ## check that the benchmark covers every operator
	@$(RUN_MODULE) operators --uncovered

bench-overhead: $(BUILD)/bench/overhead ## time a lookup and a tiny call
	@$<

check-overhead: $(BUILD)/bench/overhead ## count their instructions with callgrind
	@scripts/install-packages valgrind
	@bench/overhead/count-instructions $<

$(BUILD)/bench/overhead: $(call objects,bench/overhead/main.c) $(BUILD)/libtenon.a
	$(link_program)
