"""Real models, exported to plain .pte files with inputs and PyTorch's answers."""
