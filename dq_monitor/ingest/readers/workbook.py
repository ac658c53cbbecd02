"""Excel workbooks. A cell gives its value, whatever it is formatted to show, but keeps its leading zeros."""

import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, time, timedelta
from decimal import Decimal
from itertools import islice
from pathlib import Path
from typing import Any

from dq_monitor.common.errors import RunError, suggest
from dq_monitor.ingest.readers.grid import Row
from dq_monitor.ingest.readers.text_file import refuse_other_files
from dq_monitor.ingest.spool import pack
from dq_monitor.project import Extract

_ESCAPED = re.compile(r"_x(00[01][0-9A-Fa-f])_")


def sheet_sizes(path: Path) -> dict[str, int]:
    """How many cells are filled at the top of each sheet that is shown."""
    sizes = {}
    with _opened(path, values=True) as workbook:
        for sheet in workbook.worksheets:
            if sheet.sheet_state == "visible":
                sheet.reset_dimensions()
                top = islice(sheet.iter_rows(values_only=True), 5000)
                sizes[sheet.title] = sum(value is not None for row in top for value in row)
    return sizes


def read_sheet(path: Path, extract: Extract, number_positions: set[int]) -> Iterator[Row]:
    """Adds the positions at which it finds numbers with decimals."""
    formulas = _Formulas(path, extract)
    for number, cells in _numbered_rows(path, extract, values=True):
        if number < extract.header_row:
            continue
        texts = []
        for position, cell in enumerate(cells):
            # An empty result has a type. So this is a cell with only a style, or a formula with no result.
            if cell.value is None and cell.data_type == "n" and hasattr(cell, "row"):
                formulas.refuse_one_at(number, position)
            if isinstance(cell.value, float):
                number_positions.add(position)
            texts.append(_as_text(cell, extract.decimal_mark))
        while texts and not texts[-1]:
            texts.pop()
        yield number, pack(texts), ""


class _Formulas:
    """A second reading of the sheet, which starts only when it is needed."""

    def __init__(self, path: Path, extract: Extract) -> None:
        self._path = path
        self._rows = _numbered_rows(path, extract, values=False)
        self._number, self._cells = 0, ()

    def refuse_one_at(self, number: int, position: int) -> None:
        while self._number < number:
            self._number, self._cells = next(self._rows)
        cell: Any = self._cells[position]
        if cell.data_type == "f":
            raise RunError(
                f"{self._path}, cell {cell.coordinate}, has a formula that was never calculated. "
                "Open the workbook, and save it again."
            )


def _numbered_rows(path: Path, extract: Extract, *, values: bool) -> Iterator[tuple[int, Any]]:
    with _opened(path, values=values) as workbook:
        sheets = {sheet.title.casefold(): sheet for sheet in workbook.worksheets}
        shown = (name for name, sheet in sheets.items() if sheet.sheet_state == "visible")
        sheet = sheets.get(extract.sheet.casefold() if extract.sheet else next(shown, ""))
        if not sheet:
            titles = [sheet.title for sheet in sheets.values()]
            raise RunError(f"{path} has no sheet '{extract.sheet}'. {suggest(extract.sheet or '', titles)}")
        # Some programs state a smaller size than the sheet has, and the rest would be dropped.
        sheet.reset_dimensions()
        yield from enumerate(sheet.iter_rows(), start=1)


@contextmanager
def _opened(path: Path, *, values: bool) -> Iterator[Any]:
    # It takes a while to import.
    from openpyxl import load_workbook

    # They are about styles and extensions, or quote a cell's value.
    warnings.filterwarnings("ignore", module="openpyxl")
    with path.open("rb") as file:
        if file.read(2) != b"PK":
            refuse_other_files(path)
            raise RunError(
                f"{path} is not an xlsx workbook, whatever its name. Set `format`, or save it again."
            )
        try:
            yield load_workbook(file, read_only=True, data_only=values, keep_links=False)
        except RunError:
            raise
        except Exception:  # openpyxl passes on whatever zipfile and the XML parser raise.
            raise RunError(f"{path} is damaged, or not an xlsx workbook. Save it again as xlsx.") from None


def _as_text(cell: Any, decimal_mark: str) -> str:
    match value := cell.value:
        case None:
            return ""
        case str():
            return _ESCAPED.sub(lambda code: chr(int(code[1], 16)), value).replace("\r\n", "\n")
        case bool():
            return str(value).lower()
        case int() | float():
            # Excel keeps 15 digits. Any more are the noise of binary fractions.
            text = str(value) if isinstance(value, int) else f"{Decimal(f'{value:.15g}'):f}"
            is_padded = text.isdigit() and not cell.number_format.strip("0")
            return text.zfill(len(cell.number_format)) if is_padded else text.replace(".", decimal_mark)
        case datetime() if value.time() == time.min:
            return value.date().isoformat()
        case timedelta():
            minutes, seconds = divmod(round(value.total_seconds()), 60)
            return f"{minutes // 60:02}:{minutes % 60:02}:{seconds:02}"
    return str(value)
