"""The engine that holds the data. No other package knows which one it is."""

from zoneinfo import ZoneInfo

from dq_monitor.common.errors import ConfigError
from dq_monitor.warehouse.base import (
    MARK,
    NO_GOOGLE_CLIENTS,
    Holder,
    QueryError,
    Refusal,
    StagingArea,
    Target,
    Warehouse,
)
from dq_monitor.warehouse.dialect import DUCKDB, Dialect, Relation, Sql, is_number
from dq_monitor.warehouse.duck import DuckDbWarehouse

__all__ = [
    "DUCKDB",
    "MARK",
    "NO_GOOGLE_CLIENTS",
    "Dialect",
    "Holder",
    "QueryError",
    "Refusal",
    "Relation",
    "Sql",
    "StagingArea",
    "Target",
    "Warehouse",
    "is_number",
    "open_warehouse",
]


def open_warehouse(target: Target, time_zone: ZoneInfo, *, read_only: bool = False) -> Warehouse:
    if target.engine == "duckdb":
        return DuckDbWarehouse(target, time_zone, read_only=read_only)
    if target.engine != "bigquery":
        raise ConfigError(
            f"Target '{target.name}' is on {target.engine}, and dq runs only on DuckDB and BigQuery. "
            "Choose another with --target."
        )
    try:
        from dq_monitor.warehouse.bigquery import BigQueryWarehouse
    except ModuleNotFoundError:
        raise ConfigError(NO_GOOGLE_CLIENTS) from None
    return BigQueryWarehouse(target, time_zone, read_only=read_only)
