"""What Python does around a silver or gold model. The rules themselves are applied by its macro."""

from dq_monitor.cleaning.changes import count_changes
from dq_monitor.cleaning.checks import check_standardization
from dq_monitor.cleaning.hash_key import bind_hash_key, hash_key_relation
from dq_monitor.cleaning.late_marks import marked_since, mask_helper_tables
from dq_monitor.cleaning.matches import store_matches
from dq_monitor.cleaning.plans import Plan, read_plans
from dq_monitor.cleaning.references import Reference
from dq_monitor.cleaning.validation import hidden_columns, write_validation_view

__all__ = [
    "Plan",
    "Reference",
    "bind_hash_key",
    "check_standardization",
    "count_changes",
    "hash_key_relation",
    "hidden_columns",
    "marked_since",
    "mask_helper_tables",
    "read_plans",
    "store_matches",
    "write_validation_view",
]
