"""Parquet, which DuckDB reads where it lies."""

from pathlib import Path

import duckdb

from dq_monitor.common.errors import RunError
from dq_monitor.ingest.names import column_name, distinct_names
from dq_monitor.ingest.part import Part
from dq_monitor.ingest.spool import check_width, file_literal


def read_parquet(path: Path) -> Part:
    source = f"read_parquet({file_literal(path)}, hive_partitioning = false)"
    try:
        with duckdb.connect(config={"autoinstall_known_extensions": False}) as engine:
            described = engine.sql(f"describe from {source}").fetchall()
            [(rows,)] = engine.sql(f"select count(*) from {source}").fetchall()
    except duckdb.Error:
        raise RunError(f"{path} is cut short, or is not a Parquet file. Extract it again.") from None
    check_width(path, len(described))
    names = distinct_names(column_name(name, position) for position, (name, *_) in enumerate(described))
    types = {name: kind for name, (_, kind, *_) in zip(names, described, strict=True) if kind != "VARCHAR"}
    columns = {name: f"c{position}" for position, name in enumerate(names)}
    select = f"select row_number() over () as line, * from {source} as file({', '.join(columns.values())})"
    return Part(select, columns, rows, own_types=types)
