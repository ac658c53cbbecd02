"""Finds the rules that a table's rows suggest, with no labels: what its clean majority has in common."""
