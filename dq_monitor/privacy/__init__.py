"""Keeps sensitive values from leaving the warehouse.

`policy` decides whether a column's values are clear, masked or absent. `profiles` applies that to profiles
and causes, and `history_masking` to what was stored before a column became sensitive. The facts that they go
by come from the package `project`: `sensitivity` (which columns are sensitive), `lineage` (what each is made
from) and `personal_data` (which names and values look personal).
"""
