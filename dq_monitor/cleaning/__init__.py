"""What Python does before and after dbt builds a silver or gold table. The macros apply the rules."""

from dq_monitor.cleaning.checks import check_standardization  # noqa: F401 MOVED
from dq_monitor.cleaning.hash_key import bind_hash_key, hash_key_relation  # noqa: F401 MOVED
from dq_monitor.cleaning.lookups import Reference, store_matches  # noqa: F401 MOVED
from dq_monitor.cleaning.plans import Plan, hidden_columns, read_plans  # noqa: F401 MOVED
from dq_monitor.cleaning.trace import mask_helper_tables  # noqa: F401 MOVED
from dq_monitor.cleaning.validation import count_changes, write_validation_view  # noqa: F401 MOVED
