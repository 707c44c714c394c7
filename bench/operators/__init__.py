"""Times each operator beside PyTorch's out variant and beside the machine's limits."""
