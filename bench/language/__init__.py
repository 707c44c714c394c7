"""Times language models beside ExecuTorch and llama.cpp."""
