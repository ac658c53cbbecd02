"""Describes a Parquet file, which DuckDB reads where it lies."""

from decimal import Decimal
from functools import cache
from pathlib import Path
from uuid import uuid4

import duckdb

from dq_monitor.common.errors import RunError
from dq_monitor.ingest.raw_table import MAX_CELL, RawTable, path_literal
from dq_monitor.ingest.readers.records import as_text
from dq_monitor.project.ingest_declarations import MAX_DIGITS


def read_parquet(raw: RawTable) -> None:
    path = raw.file.local
    try:
        with _engine().cursor() as engine:
            if engine.sql(f"from parquet_schema({path_literal(path)}) where precision > {MAX_DIGITS}"):
                path = _with_wide_decimals_as_text(raw)
            source = f"read_parquet({path_literal(path)}, hive_partitioning = false)"
            file = engine.sql(f"from {source}")
            raw.check_width(len(file.columns))
            raw.name_columns(dict(enumerate(file.columns)))
            types, raw.rows = dict(zip(raw.columns, map(str, file.types), strict=True)), len(file)
            raw.native_types = {name: kind for name, kind in types.items() if kind != "VARCHAR"}
            cells = ", ".join(raw.columns.values())
            raw.select = f"select row_number() over () as line, * from {source} as file({cells})"
            _check_cell_sizes(raw, engine, types)
    except duckdb.OutOfMemoryException:
        raise RunError(
            f"{raw.path} has cells that are too large for memory. Leave that column out."
        ) from None
    except (duckdb.Error, ValueError):  # pyarrow raises the latter.
        raise RunError(f"{raw.path} is cut short, or is not a Parquet file. Extract it again.") from None


@cache
def _engine() -> duckdb.DuckDBPyConnection:
    """Starting one takes longer than a small file does. It keeps nothing of a file that it has read."""
    engine = duckdb.connect(config={"autoinstall_known_extensions": False})
    engine.execute("set enable_external_file_cache = false")
    return engine


def _check_cell_sizes(raw: RawTable, engine: duckdb.DuckDBPyConnection, types: dict[str, str]) -> None:
    sizes = [
        f"octet_length({cell})" if types[name] == "BLOB" else f"length(cast({cell} as text))"
        for name, cell in raw.columns.items()
        if any(part in types[name] for part in ("VARCHAR", "BLOB", "JSON", "[", "MAP("))
    ]
    is_too_long = f"from ({raw.select}) where greatest(0, {', '.join(sizes)}) > {MAX_CELL} limit 1"
    # The file's lines are numbered only if one is at fault, since that is slow.
    if sizes and engine.sql(f"select 1 {is_too_long}").fetchall():
        raise raw.too_long(engine.sql(f"select line {is_too_long}").fetchall()[0][0])


def _with_wide_decimals_as_text(raw: RawTable) -> Path:
    """Copies the file. DuckDB would round a decimal of over 38 digits, such as a BIGNUMERIC, to a double."""
    # It takes a while to import.
    import pyarrow as arrow
    from pyarrow import parquet

    copy, mark = raw.folder / f"exact-{uuid4().hex}", raw.extract.decimal_mark
    with parquet.ParquetFile(raw.file.local) as file:
        schema = file.schema_arrow
        wide = [position for position, field in enumerate(schema) if "decimal256" in str(field.type)]
        raw.number_positions.update(wide)
        for position in wide:
            schema = schema.set(position, schema.field(position).with_type(arrow.string()))
        with parquet.ParquetWriter(copy, schema) as writer:
            for batch in file.iter_batches():
                columns = batch.columns
                for position in wide:
                    texts = [
                        as_text(value, mark, _without_padding) for value in columns[position].to_pylist()
                    ]
                    columns[position] = arrow.array(texts, arrow.string())
                writer.write_batch(arrow.record_batch(columns, schema=schema))
    return copy


def _without_padding(number: Decimal) -> str:
    text = f"{number:f}"
    return text.rstrip("0").rstrip(".") if "." in text else text
