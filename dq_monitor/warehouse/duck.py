from dq_monitor.warehouse.duckdb import *  # noqa: F403 MOVED
