# Everything that needs Python. Each target sets up its pinned packages the first time.

PYTHON ?= .venv/bin/python
LINT_BIN ?= $(BUILD)/lint-venv/bin
PYTHON_SOURCES := python/tenon tests/conformance tools bench examples/digits examples/generate/counting.py

# Runs a module on this build's library.
RUN_MODULE = TENON_LIBRARY=$(abspath $(BUILD))/libtenon.so PYTHONPATH=python:tests:tools:bench \
    TORCH_CPP_LOG_LEVEL=ERROR $(PYTHON) -m

# $(call create_venv,DIRECTORY,REQUIREMENTS) leaves nothing behind if it fails.
create_venv = @scripts/install-packages python && echo "Installing $(2) into $(1)" && \
    python3 -m venv $(1) && $(1)/bin/pip install --quiet --requirement $(2) || { rm -rf $(1); exit 1; }

.venv/bin/python:
	$(call create_venv,.venv,requirements.txt)

$(BUILD)/lint-venv/bin/ruff: requirements-lint.txt
	$(call create_venv,$(BUILD)/lint-venv,$<)
	@touch $@

VENV := $(filter .venv/%,$(PYTHON))
PYTHON_TOOLS := $(VENV) $(BUILD)/libtenon.so

.PHONY: python-packages
python-packages: $(VENV)

.PHONY: conformance record-cases check-python check-models bench-models docs train-digits \
    lint-python

conformance: $(PYTHON_TOOLS) ## hold every operator to PyTorch; ARGS="add 'log*'" picks some
	@$(RUN_MODULE) conformance $(ARGS)

record-cases: $(PYTHON_TOOLS) ## rebuild the conformance cases that `make check` replays
	@$(RUN_MODULE) conformance.subset

check-python: $(VENV) all ## test the Python binding and the examples in the docs
	@$(RUN_MODULE) pytest --quiet tests/python $(ARGS)

check-models: $(PYTHON_TOOLS) ## export real models and compare Tenon's answers with PyTorch's
	@$(RUN_MODULE) zoo.check $(ARGS)

$(BUILD)/bench/time-runs: $(call objects,bench/models/time_runs.c) $(BUILD)/libtenon.a
	$(link_program)

# Without its one further dependency, which reports usage to its makers.
.PHONY: openvino
openvino: $(VENV)
	@$(PYTHON) -m pip install --quiet --disable-pip-version-check --no-deps openvino==2026.5.1

bench-models: $(PYTHON_TOOLS) openvino $(BUILD)/tenon $(BUILD)/bench/time-runs ## time models beside other runtimes
	@$(RUN_MODULE) models --timer $(BUILD)/bench/time-runs --json $(BUILD)/bench/models.json $(ARGS)

docs: $(PYTHON_TOOLS) ## write docs/operators.md from ops.yaml
	$(RUN_MODULE) operator_table >$(BUILD)/operators.md
	cp $(BUILD)/operators.md docs/operators.md

train-digits: $(VENV) ## train and export the bundled model again
	$(PYTHON) examples/digits/train.py

lint-python: $(LINT_BIN)/ruff
	$(LINT_BIN)/ruff check
	$(LINT_BIN)/ruff format --check --quiet
	$(LINT_BIN)/mypy --cache-dir $(BUILD)/mypy $(PYTHON_SOURCES)
