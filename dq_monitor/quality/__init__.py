"""Judges the data: dbt tests as rules, the scan that counts their failing rows, and monitors."""
