"""Times whole models on Tenon and on its peers. Run it with `make bench-models`."""
