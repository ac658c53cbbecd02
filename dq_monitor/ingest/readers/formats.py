"""The reader of each file format."""

from collections.abc import Callable, Iterator
from pathlib import Path

from dq_monitor.common.errors import RunError, TransientFault
from dq_monitor.ingest.archives import unpack_file
from dq_monitor.ingest.raw_table import RawTable, SheetCache
from dq_monitor.ingest.readers.delimited import read_csv
from dq_monitor.ingest.readers.fixed_width import read_fixed_width
from dq_monitor.ingest.readers.grid import read_grid
from dq_monitor.ingest.readers.parquet import read_parquet
from dq_monitor.ingest.readers.records import read_json_lines
from dq_monitor.ingest.readers.rows import Row
from dq_monitor.ingest.readers.sap_lists import read_sap_list, read_sap_spreadsheet
from dq_monitor.ingest.readers.web_page import read_html, read_mhtml
from dq_monitor.ingest.readers.workbook import WORKBOOK_FORMATS, read_sheet
from dq_monitor.ingest.source_files import partition_values, translated_file_errors
from dq_monitor.project import Extract

# These yield rows of cells, among which `read_grid` finds the header and the records.
GRID_READERS: dict[str, Callable[[RawTable], Iterator[Row]]] = {
    "csv": read_csv,
    "sap_list": read_sap_list,
    "sap_spreadsheet": read_sap_spreadsheet,
    "fixed_width": read_fixed_width,
    "html": read_html,
    "mhtml": read_mhtml,
    **dict.fromkeys(WORKBOOK_FORMATS, read_sheet),
}
# These formats name their own columns, so their readers fill the table themselves.
_RECORD_READERS = {"jsonl": read_json_lines, "parquet": read_parquet}


def read_file(path: Path, extract: Extract, folder: Path, sheets: SheetCache | None = None) -> list[RawTable]:
    """Reads a file, or each member of an archive, into spool files in `folder`."""
    with translated_file_errors(path):
        before = path.stat()
        files = unpack_file(path, extract.member, folder)
        raws = [_fill(RawTable(file, extract, folder, sheets)) for file in files]
        after = path.stat()
    if (before.st_size, before.st_mtime_ns) != (after.st_size, after.st_mtime_ns):
        raise TransientFault(f"{path} changed while it was read. Try again when it is complete.")
    return raws


def _fill(raw: RawTable) -> RawTable:
    if (name := raw.extract.file_format) in GRID_READERS:
        read_grid(raw, GRID_READERS[name](raw))
    else:
        _RECORD_READERS[name](raw)
    if raw.bad_lines.rows and not raw.rows:
        raise RunError(
            f"No line of {raw.path} can be read. Check its `format`, `separator` and `header_row`."
        )
    raw.add_constants(partition_values(raw.path))
    return raw
