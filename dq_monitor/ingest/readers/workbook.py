"""Reads workbooks. A cell gives its value, however it is formatted, but keeps its leading zeros."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, time, timedelta
from decimal import Decimal
from functools import lru_cache
from typing import Any, Protocol
from zipfile import ZipFile

from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from dq_monitor.common.errors import RunError, suggest
from dq_monitor.ingest.raw_table import DELIMITER, Formula, RawTable, Sheet, pack
from dq_monitor.ingest.readers.cells import check_formulas, padded
from dq_monitor.ingest.readers.rows import Row, shown_text
from dq_monitor.ingest.readers.xlsx_parts import inspect_sheet
from dq_monitor.ingest.readers.xml_spreadsheet import XmlSpreadsheet


class _Workbook(Protocol):
    # Each sheet's name, and whether it is shown.
    sheets: dict[str, bool]

    def rows(self, sheet: str, formulas: list[Formula]) -> Iterator[list[Any]]:
        """Yields the values of each row, from the cell A1 on, and adds to `formulas` what it can tell."""


class _CalamineWorkbook:
    def __init__(self, raw: RawTable) -> None:
        self._raw = raw
        with ZipFile(raw.file.local) as parts:
            raw.file.check_unpacked_size(sum(part.file_size for part in parts.infolist()))
            self._is_xlsx = any(name.endswith("workbook.xml") for name in parts.namelist())
        # Given a path, calamine would go by its suffix.
        with raw.file.local.open("rb") as file:
            self._book = CalamineWorkbook.from_filelike(file)
        sheets = (sheet for sheet in self._book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet)
        self.sheets = {sheet.name: sheet.visible == SheetVisibleEnum.Visible for sheet in sheets}

    def rows(self, sheet: str, formulas: list[Formula]) -> Iterator[list[Any]]:
        corrections = inspect_sheet(self._raw, sheet, formulas) if self._is_xlsx else {}
        found = self._book.get_sheet_by_name(sheet)
        margin: list[Any] = [""] * (found.start[1] if found.start else 0)
        for number, cells in enumerate(found.iter_rows(), start=1):
            values = margin + cells
            for position, text in corrections.get(number, ()):
                values[position] = text
            yield values


class _Excel97Workbook:
    """calamine reads these too, but tells neither a cell's format nor its error."""

    def __init__(self, raw: RawTable) -> None:
        import xlrd

        # Its warnings may quote a cell.
        options = {"formatting_info": True, "ragged_rows": True, "logfile": io.StringIO()}
        self._book = xlrd.open_workbook(file_contents=raw.file.local.read_bytes(), **options)
        self.sheets = {sheet.name: not sheet.visibility for sheet in self._book.sheets()}

    def rows(self, sheet: str, formulas: list[Formula]) -> Iterator[list[Any]]:
        import xlrd

        book = self._book

        def value(cell: Any) -> Any:
            number_format = book.format_map[book.xf_list[cell.xf_index].format_key].format_str
            match cell.ctype:
                case xlrd.XL_CELL_NUMBER:
                    return padded(cell.value, number_format)
                case xlrd.XL_CELL_DATE if number_format.lower().startswith("[h"):
                    return timedelta(days=cell.value)
                case xlrd.XL_CELL_DATE:
                    moment = xlrd.xldate_as_datetime(cell.value, book.datemode)
                    return moment.time() if cell.value < 1 else moment
                case xlrd.XL_CELL_BOOLEAN:
                    return bool(cell.value)
                case xlrd.XL_CELL_ERROR:
                    return xlrd.error_text_from_code[cell.value]
            return cell.value

        return (list(map(value, cells)) for cells in book.sheet_by_name(sheet).get_rows())


WORKBOOK_FORMATS: dict[str, type[_CalamineWorkbook | _Excel97Workbook | XmlSpreadsheet]] = {
    **dict.fromkeys(("xlsx", "xlsb", "ods"), _CalamineWorkbook),
    "xls": _Excel97Workbook,
    "xml_spreadsheet": XmlSpreadsheet,
}


def sheet_sizes(raw: RawTable) -> dict[str, int]:
    """Counts the filled cells of each visible sheet, if there is more than one."""
    sizes: dict[str, int] = {}
    with _opened(raw) as book:
        names = [name for name, is_shown in book.sheets.items() if is_shown]
        for name in names if names[1:] else ():
            sheet = _read(book, name, raw)
            size = sum(len(cells := row.split(DELIMITER)) - cells.count("") for row in sheet.rows)
            # The largest is the one that will be asked for.
            if raw.sheets is not None and size > max(sizes.values(), default=0):
                raw.sheets.clear()
                raw.sheets[raw.path, name, raw.extract.decimal_mark] = sheet
            sizes[name] = size
    return sizes


def read_sheet(raw: RawTable) -> Iterator[Row]:
    wanted, sheets = raw.extract.sheet, {} if raw.sheets is None else raw.sheets
    if not (sheet := sheets.get(key := (raw.path, wanted, raw.extract.decimal_mark))):
        with _opened(raw) as book:
            fitting = (
                n
                for n, shown in book.sheets.items()
                if (n.casefold() == wanted.casefold() if wanted else shown)
            )
            if (name := next(fitting, None)) is None:
                raise RunError(f"{raw.path} has no sheet '{wanted}'. {suggest(wanted or '', book.sheets)}")
            sheet = _read(book, name, raw)
        # Of a table's files, only the first is read again.
        if not sheets:
            sheets[key] = sheet
    if not raw.is_preview:
        check_formulas(raw, sheet.formulas)
    raw.number_positions.update(sheet.number_positions)
    return ((number, packed, "") for number, packed in enumerate(sheet.rows, start=1))


def _read(book: _Workbook, name: str, raw: RawTable) -> Sheet:
    sheet, size, decimal_mark = Sheet([], set(), []), 0, raw.extract.decimal_mark
    # Most dates and many numbers occur again and again.
    as_text = lru_cache(1 << 14, typed=True)(_as_text)
    for values in book.rows(name, sheet.formulas):
        while values and values[-1] == "":
            values.pop()
        for position, value in enumerate(values):
            if type(value) is not str:
                values[position] = text = as_text(value)
                if type(value) is float and "." in text:
                    values[position] = text.replace(".", decimal_mark)
                    sheet.number_positions.add(position)
            elif "\r" in value or '="' in value:
                values[position] = shown_text(value).replace("\r\n", "\n")
        sheet.rows.append(packed := pack(values))
        # A workbook stores a text once, however many cells show it.
        raw.file.check_unpacked_size(size := size + len(packed) + 1)
    return sheet


@contextmanager
def _opened(raw: RawTable) -> Iterator[_Workbook]:
    name = raw.extract.file_format
    try:
        yield WORKBOOK_FORMATS[name](raw)
    except (RunError, OSError):
        raise
    except Exception:  # The libraries pass on whatever their parsers raise.
        raise RunError(
            f"{raw.path} is damaged, has a password, or is not a workbook in the format {name}. "
            "Set `format`, or save it again as xlsx, without a password."
        ) from None


def _as_text(value: object) -> str:
    match value:
        case float():
            # Excel keeps 15 digits. Any more are the noise of binary fractions.
            text = f"{value + 0:.15g}"
            return f"{Decimal(text):f}" if "e" in text else text
        case bool():
            return str(value).lower()
        case datetime() if value.time() == time.min:
            return value.date().isoformat()
        case timedelta():
            minutes, seconds = divmod(round(value.total_seconds()), 60)
            return f"{minutes // 60:02}:{minutes % 60:02}:{seconds:02}"
    return str(value)
