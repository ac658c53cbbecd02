"""dbt tests as Rule values."""

from dq_monitor.quality.rules.blocking import guards_of, idle_guards
from dq_monitor.quality.rules.definitions import define_rules, judges_freshness, list_labels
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
