"""The table of cases, a file for each group of families. See table.py for its words."""
