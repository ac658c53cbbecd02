"""Finds the records of a table that describe the same person or company. Splink scores the pairs."""
