"""Measures tables period by period, and judges each value by forecast or deadline. Start at `runner.py`."""
