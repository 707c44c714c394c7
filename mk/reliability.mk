# Sanitizers, fuzzing and coverage. Each has a build of its own under build/.

.PHONY: check-isas check-sanitizers check-threads check-huge check-growth check-fuzz fuzz fuzzers coverage

check-isas: $(BUILD)/tests/check all ## run the C tests on each instruction set that this machine has
	@for isa in $(ISAS); do TENON_ISA=$$isa $(MAKE) test || exit; done

check-sanitizers: ## the same under AddressSanitizer and UndefinedBehaviorSanitizer
	@$(MAKE) BUILD=$(BUILD)/asan SANITIZE=address,undefined CFLAGS=-O1 check-isas

check-threads: ## run the tests of concurrency under ThreadSanitizer
	@$(MAKE) BUILD=$(BUILD)/tsan SANITIZE=thread CFLAGS=-O1 ISAS=baseline EMULATOR='setarch -R' \
		SUITE=reliability/threads test

check-huge: $(BUILD)/tests/huge ## try tensors of over 2^31 elements, in 5 GB of memory
	$<

check-growth: $(BUILD)/tests/growth ## time loading and generating at two sizes, ten times apart
	$<

$(BUILD)/tests/growth: $(call objects,tests/standalone/growth.c tests/interpreter/writer.c) \
		$(GEN_OBJECTS) $(BUILD)/libtenon.a
	$(link_program) -lyaml $(CHECK_LDLIBS)

FUZZERS := $(basename $(notdir $(wildcard tests/fuzz/*.c)))
FUZZ_LIMIT ?= -max_total_time=1200
FUZZ_SEEDS_generator := tests/codegen examples/custom_op
FUZZ_SEEDS_npy := tests/fuzz/arrays
FUZZ_SEEDS_program := tests/interpreter/programs
FUZZ_FLAGS_calls := -max_len=96 -len_control=0

fuzz: fuzzers ## fuzz each parser and the operators for 20 minutes; FUZZERS=calls picks one
	@$(MAKE) $(FUZZERS:%=fuzz-%)

check-fuzz: ## a short, seeded pass of each fuzzer
	@$(MAKE) fuzz EMULATOR='setarch -R' FUZZ_LIMIT='-runs=20000 -seed=1 -use_cmp=0 -reload=0'

fuzzers:
	@scripts/install-packages clang libclang-rt-dev
	@$(MAKE) BUILD=$(BUILD)/fuzz CC=clang SANITIZE=address,undefined,fuzzer-no-link CFLAGS=-O1 \
		$(FUZZERS:%=$(BUILD)/fuzz/fuzz_%)

fuzz-%:
	@mkdir -p $(BUILD)/fuzz/corpus/$*
	$(EMULATOR) $(BUILD)/fuzz/fuzz_$* $(FUZZ_LIMIT) $(FUZZ_FLAGS_$*) -timeout=60 \
		-verbosity=0 -print_funcs=0 -print_final_stats=1 \
		-artifact_prefix=$(BUILD)/fuzz/$*- $(BUILD)/fuzz/corpus/$* $(FUZZ_SEEDS_$*)

$(BUILD)/fuzz_calls: $(call objects,tests/conformance/recorded.c)
$(BUILD)/fuzz_generator: $(GEN_OBJECTS)
$(BUILD)/fuzz_%: $(BUILD)/obj/tests/fuzz/%.o $(BUILD)/libtenon.a
	$(call show,LD) $(LINK) -fsanitize=fuzzer $(filter %.o,$^) $(filter %.a,$^) $(TN_LDLIBS) -lyaml -o $@

coverage: ## measure line coverage of the library and the generator; fails below 95%
	@find $(BUILD)/coverage -name '*.gcda' -delete 2>/dev/null || true
	@$(MAKE) BUILD=$(BUILD)/coverage CFLAGS='-O0 --coverage -fprofile-update=atomic' test
	@scripts/line-coverage $(BUILD)/coverage/obj 95
