"""Evaluates rules in the warehouse, and stores their failing rows. Start at `evaluation.py`."""
