# Language models. Each is exported into TENON_MODEL_CACHE the first time, which takes minutes.

.PHONY: export-language check-language bench-language train-counting

export-language: $(VENV) ## export SmolLM2-135M-Instruct, and a decoder with random weights
	@$(RUN_MODULE) decoders.export $(ARGS)

check-language: $(PYTHON_TOOLS) ## hold SmolLM2 to PyTorch's tokens and to ExecuTorch's perplexity
	@$(RUN_MODULE) decoders.export 'smollm2_*'
	@$(RUN_MODULE) decoders.check

# It is compiled for this machine, which takes minutes, so it stays out of requirements.txt.
LLAMA_CPP ?= $(BUILD)/bench/llama-cpp
$(LLAMA_CPP)/llama_cpp: | $(VENV)
	@echo "Building llama.cpp into $(LLAMA_CPP)"
	@CMAKE_ARGS="-DGGML_NATIVE=ON -DLLAVA_BUILD=OFF" $(PYTHON) -m pip install --quiet \
		--disable-pip-version-check --no-deps --no-cache-dir --target $(LLAMA_CPP) \
		llama-cpp-python==0.3.38 gguf==0.19.0 diskcache==5.6.4

bench-language: $(PYTHON_TOOLS) $(LLAMA_CPP)/llama_cpp ## time decoders beside ExecuTorch and llama.cpp
	@mkdir -p $(BUILD)/bench
	@$(RUN_MODULE) language --llama-cpp $(LLAMA_CPP) --json $(BUILD)/bench/language.json $(ARGS)

train-counting: $(VENV) ## train and export the model of examples/generate again
	PYTHONPATH=tools $(PYTHON) examples/generate/counting.py
