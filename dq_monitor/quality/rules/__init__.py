"""Reads dbt tests and monitors as rules. Each rule has one of a few shapes, which the scan can count."""
