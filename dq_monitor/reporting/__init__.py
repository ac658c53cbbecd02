"""Reads DM, and writes the scorecard and the CSV files of failing rows."""
