"""Language models, exported by ExecuTorch's own recipe, `export_llm`."""
