"""The reader of each file format."""

from collections.abc import Callable, Iterator
from pathlib import Path

import duckdb

from dq_monitor.common.errors import RunError, TransientFault
from dq_monitor.ingest.raw_table import RawTable, path_literal
from dq_monitor.ingest.readers.grid import Row, read_grid
from dq_monitor.ingest.readers.records import read_json_lines
from dq_monitor.ingest.readers.text import read_csv, read_sap_list, read_sap_spreadsheet
from dq_monitor.ingest.readers.workbook import read_sheet
from dq_monitor.ingest.source_files import translated_file_errors
from dq_monitor.project import Extract


def read_parquet(raw: RawTable) -> None:
    """Only describes the file, since DuckDB reads it where it lies."""
    source = f"read_parquet({path_literal(raw.path)}, hive_partitioning = false)"
    try:
        with duckdb.connect(config={"autoinstall_known_extensions": False}) as engine:
            file = engine.sql(f"from {source}")
            headings, types, raw.rows = file.columns, list(map(str, file.types)), len(file)
    except duckdb.Error:
        raise RunError(f"{raw.path} is cut short, or is not a Parquet file. Extract it again.") from None
    raw.check_width(len(headings))
    raw.name_columns(dict(enumerate(headings)))
    raw.native_types = {c: kind for c, kind in zip(raw.columns, types, strict=True) if kind != "VARCHAR"}
    cells = ", ".join(raw.columns.values())
    raw.select = f"select row_number() over () as line, * from {source} as file({cells})"


# These yield rows of cells from the header row on, among which `read_grid` finds the header and the records.
GRID_READERS: dict[str, Callable[[RawTable], Iterator[Row]]] = {
    "csv": read_csv,
    "xlsx": read_sheet,
    "sap_list": read_sap_list,
    "sap_spreadsheet": read_sap_spreadsheet,
}
# These formats name their own columns, so their readers fill the table themselves.
_RECORD_READERS = {"jsonl": read_json_lines, "parquet": read_parquet}


def read_file(path: Path, extract: Extract, spool_prefix: Path) -> RawTable:
    raw = RawTable(path, extract, spool_prefix)
    with translated_file_errors(path):
        before = path.stat()
        if extract.file_format in GRID_READERS:
            read_grid(raw, GRID_READERS[extract.file_format](raw))
        else:
            _RECORD_READERS[extract.file_format](raw)
        after = path.stat()
    if (before.st_size, before.st_mtime_ns) != (after.st_size, after.st_mtime_ns):
        raise TransientFault(f"{path} changed while it was read. Try again when it is complete.")
    if raw.bad_lines.rows and not raw.rows:
        raise RunError(f"No line of {path} can be read. Check its `format`, `separator` and `header_row`.")
    return raw
