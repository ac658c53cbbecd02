"""Reads dbt tests and monitors as rules. Each rule has one of a few shapes, which the scan can count."""

from dq_monitor.quality.rules.definitions import (
    define_rules,
    guards_of,
    idle_guards,
    judges_freshness,
    list_labels,
)
from dq_monitor.quality.rules.reader import read_rules, with_masked_columns

__all__ = [
    "define_rules",
    "guards_of",
    "idle_guards",
    "judges_freshness",
    "list_labels",
    "read_rules",
    "with_masked_columns",
]
