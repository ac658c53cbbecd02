"""Decides what of a column's values may be shown, and masks what was stored before it was sensitive."""
