"""Holds every operator to PyTorch's answers. Run it with `make conformance`."""
