"""Generators of the cases that OpInfo lacks, a file for each family of operators."""
