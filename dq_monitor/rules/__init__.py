"""dbt tests as Rule values."""

from dq_monitor.rules.blocking import guards_of, idle_guards
from dq_monitor.rules.definitions import define_rules, judges_freshness, list_labels
from dq_monitor.rules.reader import read_rules, with_masked_columns
from dq_monitor.rules.waivers import read_waivers

__all__ = [
    "define_rules",
    "guards_of",
    "idle_guards",
    "judges_freshness",
    "list_labels",
    "read_rules",
    "read_waivers",
    "with_masked_columns",
]
