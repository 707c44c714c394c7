# Everything that needs Python. Each target sets up its pinned packages the first time.

PYTHON ?= .venv/bin/python
LINT_BIN ?= $(BUILD)/lint-venv/bin
PYTHON_SOURCES := $(wildcard python tests/conformance tests/python tools bench/models)

# Runs a module on this build's library.
RUN_MODULE = TENON_LIBRARY=$(abspath $(BUILD))/libtenon.so PYTHONPATH=python:tests:tools:bench \
    $(PYTHON) -m

# $(call create_venv,DIRECTORY,REQUIREMENTS) leaves nothing behind if it fails.
create_venv = @echo "Installing $(2) into $(1)"; python3 -m venv $(1) && \
    $(1)/bin/pip install --quiet --requirement $(2) || { rm -rf $(1); exit 1; }

.venv/bin/python:
	$(call create_venv,.venv,requirements.txt)

$(BUILD)/lint-venv/bin/ruff: requirements-lint.txt
	$(call create_venv,$(BUILD)/lint-venv,$<)
	@touch $@

PYTHON_TOOLS := $(filter .venv/%,$(PYTHON)) $(BUILD)/libtenon.so

.PHONY: conformance check-python lint-python

conformance: $(PYTHON_TOOLS)
	$(RUN_MODULE) conformance $(ARGS)

check-python: $(PYTHON_TOOLS)
	$(RUN_MODULE) pytest --quiet tests/python $(ARGS)

lint-python: $(LINT_BIN)/ruff
	$(LINT_BIN)/ruff check
	$(LINT_BIN)/ruff format --check --quiet
	$(LINT_BIN)/mypy --cache-dir $(BUILD)/mypy $(PYTHON_SOURCES)
