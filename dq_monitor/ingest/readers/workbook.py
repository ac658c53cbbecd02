"""Reads Excel workbooks. A cell gives its value, however it is formatted, but keeps its leading zeros."""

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
from dq_monitor.ingest.raw_table import RawTable, pack
from dq_monitor.ingest.readers.grid import Row
from dq_monitor.ingest.readers.text import refuse_other_formats

_ESCAPED = re.compile(r"_x(00[01][0-9A-Fa-f])_")


def sheet_sizes(path: Path) -> dict[str, int]:
    """Counts the filled cells at the top of each visible sheet."""
    sizes = {}
    with _opened(path, values=True) as workbook:
        for sheet in workbook.worksheets:
            if sheet.sheet_state == "visible":
                sheet.reset_dimensions()
                top = islice(sheet.iter_rows(values_only=True), 5000)
                sizes[sheet.title] = sum(value is not None for row in top for value in row)
    return sizes


def read_sheet(raw: RawTable) -> Iterator[Row]:
    # This second reading of the sheet is slow, and starts only if a cell may be a formula with no result.
    formula_rows = _numbered_rows(raw, values=False)
    formula_line, formulas, decimal_mark = 0, list[Any](), raw.extract.decimal_mark
    for number, cells in islice(_numbered_rows(raw, values=True), max(raw.extract.header_row - 1, 0), None):
        texts = []
        for position, cell in enumerate(cells):
            # An empty result has a type. So this is a cell with only a style, or a formula with no result.
            if cell.value is None and cell.data_type == "n" and hasattr(cell, "row"):
                while formula_line < number:
                    formula_line, formulas = next(formula_rows)
                if formulas[position].data_type == "f":
                    raise RunError(
                        f"{raw.path}, cell {cell.coordinate}, has a formula that was never calculated. "
                        "Open the workbook, and save it again."
                    )
            if isinstance(cell.value, float):
                raw.number_positions.add(position)
            texts.append(_as_text(cell, decimal_mark))
        while texts and not texts[-1]:
            texts.pop()
        yield number, pack(texts), ""


def _numbered_rows(raw: RawTable, *, values: bool) -> Iterator[tuple[int, list[Any]]]:
    wanted = raw.extract.sheet
    with _opened(raw.path, values=values) as workbook:
        sheets = {sheet.title.casefold(): sheet for sheet in workbook.worksheets}
        visible = (name for name, sheet in sheets.items() if sheet.sheet_state == "visible")
        sheet = sheets.get(wanted.casefold() if wanted else next(visible, ""))
        if not sheet:
            titles = [sheet.title for sheet in sheets.values()]
            raise RunError(f"{raw.path} has no sheet '{wanted}'. {suggest(wanted or '', titles)}")
        # Some programs state a smaller size than the sheet has, and the rest would be dropped.
        sheet.reset_dimensions()
        yield from enumerate(sheet.iter_rows(), start=1)


@contextmanager
def _opened(path: Path, *, values: bool) -> Iterator[Any]:
    # It takes a while to import.
    from openpyxl import load_workbook

    # Its warnings are about styles and extensions, or quote a cell's value.
    warnings.filterwarnings("ignore", module="openpyxl")
    with path.open("rb") as file:
        if file.read(2) != b"PK":
            refuse_other_formats(path)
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
