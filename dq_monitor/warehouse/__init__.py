"""The engine that holds the data. No other package knows which one it is.

A `Target` states what its engine can do and opens its `Warehouse`, whose `Dialect` renders SQL.
"""

from dq_monitor.warehouse.base import (
    OWNERSHIP_LABEL,
    AccessError,
    QueryError,
    Row,
    StagingArea,
    UnprovenError,
    Warehouse,
)
from dq_monitor.warehouse.bigquery.target import BIGQUERY
from dq_monitor.warehouse.concurrency import side_by_side, together
from dq_monitor.warehouse.dialect import Dialect, Relation, Sql, is_number
from dq_monitor.warehouse.duckdb import DUCKDB, open_local_duckdb
from dq_monitor.warehouse.lease import LeaseHolder
from dq_monitor.warehouse.target import Target, reserved_words, target_class

__all__ = [
    "BIGQUERY",
    "DUCKDB",
    "OWNERSHIP_LABEL",
    "AccessError",
    "Dialect",
    "LeaseHolder",
    "QueryError",
    "Relation",
    "Row",
    "Sql",
    "StagingArea",
    "Target",
    "UnprovenError",
    "Warehouse",
    "is_number",
    "open_local_duckdb",
    "reserved_words",
    "side_by_side",
    "target_class",
    "together",
]
