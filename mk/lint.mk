# Formatting and static checks.

.PHONY: lint lint-format lint-tidy lint-includes lint-calls format

C_FILES := $(shell find bench cli codegen examples frontends graph include interpreter kernels registry runtime tests \
	-name build -prune -o -name '*.[ch]' -print)

lint: ## check formatting, includes, calls, and what clang-tidy, ruff and mypy find
	@scripts/install-packages build test lint
	@$(MAKE) lint-format lint-includes lint-calls lint-python lint-tidy

format: $(LINT_BIN)/ruff ## format the C and Python files
	@clang-format -i $(C_FILES)
	@$(LINT_BIN)/ruff format --quiet

lint-format:
	@clang-format --dry-run --Werror $(C_FILES)

lint-includes:
	@scripts/check-includes

lint-calls: $(LIB_OBJECTS)
	@scripts/check-call-order $(filter-out %/ops.o,$^)

lint-tidy: $(patsubst %,$(BUILD)/tidy/%.passed,$(filter %.c,$(C_FILES)))

# The custom operator's example is a project of its own, whose header the generator writes.
$(BUILD)/tidy/filters.h: examples/custom_op/filters.yaml $(BUILD)/tenon-gen
	$(call show,GEN) $(BUILD)/tenon-gen $< -o $(@D)

# A loop is checked once, for the first of its element types and the baseline.
tidy_type = $(firstword $(call loop_types,$*))
$(BUILD)/tidy/%.passed: % .clang-tidy $(filter %.h,$(C_FILES)) \
		| $(OPS_HEADER) $(SAMPLE_HEADERS) $(BUILD)/tidy/filters.h
	$(call show,TIDY) clang-tidy --quiet $< -- -std=c11 $(WARNINGS) $(TN_CPPFLAGS) -I$(BUILD)/tidy \
		$(tidy_type:%=-DTN_ELEM_%) 2>/dev/null && touch $@
