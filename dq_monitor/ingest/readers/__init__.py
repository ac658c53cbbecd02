"""Reads a file as its declaration says, and guesses nothing."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from dq_monitor.common.errors import RunError, TransientFault
from dq_monitor.ingest.part import Part, PartWriter
from dq_monitor.ingest.readers.delimited import read_delimited
from dq_monitor.ingest.readers.grid import Row, read_grid
from dq_monitor.ingest.readers.parquet import read_parquet
from dq_monitor.ingest.readers.records import read_json_lines
from dq_monitor.ingest.readers.sap_downloads import read_sap_list, read_sap_spreadsheet
from dq_monitor.ingest.readers.workbook import read_sheet
from dq_monitor.project import Extract


def read_file(path: Path, extract: Extract, spool_stem: Path) -> Part:
    writer = PartWriter(spool_stem, path)
    with translated_file_errors(path):
        before = _stamp(path)
        if extract.file_format == "parquet":
            part = read_parquet(path)
        elif extract.file_format == "jsonl":
            part = read_json_lines(path, extract, writer)
        else:
            part = read_grid(read_rows(path, extract, writer.number_positions), extract, writer)
        if _stamp(path) != before:
            raise TransientFault(f"{path} changed while it was read. Try again when it is complete.")
    if part.bad_lines and not part.rows:
        raise RunError(f"No line of {path} can be read. Check its `format`, `separator` and `header_row`.")
    return part


def read_rows(path: Path, extract: Extract, number_positions: set[int]) -> Iterator[Row]:
    """Of a format that has rows of cells, from its header row on."""
    if extract.file_format == "xlsx":
        return read_sheet(path, extract, number_positions)
    readers = {"csv": read_delimited, "sap_list": read_sap_list, "sap_spreadsheet": read_sap_spreadsheet}
    return readers[extract.file_format](path, extract)


@contextmanager
def translated_file_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except (TimeoutError, ConnectionError, BlockingIOError) as error:
        raise TransientFault(f"{path} cannot be read just now: {error.strerror}.") from None
    except OSError as error:
        raise RunError(f"{path} cannot be loaded: {error.strerror}.") from None


def _stamp(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_size, status.st_mtime_ns
