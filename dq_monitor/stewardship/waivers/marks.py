"""Finds the marked rows in a returned work list, however it was sorted, rearranged and saved."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from pathlib import Path

from python_calamine import CalamineError, CalamineWorkbook, PasswordError

from dq_monitor.common.encoding import find_encoding
from dq_monitor.common.errors import ConfigError
from dq_monitor.stewardship.waivers.answers import is_yes, last_day
from dq_monitor.stewardship.work_lists.form import (
    ACCEPT,
    REASON,
    REFERENCE,
    UNTIL,
    Reference,
    exact_checksum,
    loose_checksum,
    text_of,
)

_Row = Sequence[object]
_INPUTS = (ACCEPT, REASON, UNTIL)
# Of a zip archive, and of Excel 97's container.
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


@dataclass(frozen=True)
class Mark:
    place: str
    reference: Reference
    reason: str
    expiry: date


@dataclass(frozen=True)
class Unusable:
    place: str
    cause: str

    def __str__(self) -> str:
        return f"{self.place}: {self.cause}"


def read_marks(path: Path) -> list[Mark | Unusable]:
    found: list[Mark | Unusable] = []
    is_work_list = False
    for name, rows in _sheets(path):
        place = f"{path}, sheet '{name}'" if name else str(path)
        # Sorting may have taken the headings along.
        headings = next((row for row in rows if _is_headings(row)), None)
        if headings or any(Reference.is_in(cell) for row in rows for cell in row):
            is_work_list = True
            found += _read_sheet(place, [_heading(cell) for cell in headings or []], rows)
    if not is_work_list:
        raise ConfigError(
            f"{path} is not a work list: it has no columns '{ACCEPT}', '{REASON}' and '{UNTIL}'. "
            "Ask for the whole workbook, since CSV keeps only one sheet."
        )
    return found


def _read_sheet(place: str, headings: list[str], rows: Sequence[_Row]) -> Iterator[Mark | Unusable]:
    for wanted in _INPUTS:
        if (count := headings.count(_heading(wanted))) != 1:
            yield Unusable(
                place, f"It needs one column '{wanted}', and has {count}. None of its rows was read."
            )
            return
    written = _written_cells(rows)
    for number, row in enumerate(rows, start=1):
        cells = dict(zip(headings, row, strict=False))
        accept, reason, until = (cells.get(_heading(wanted), "") for wanted in _INPUTS)
        if not any(map(text_of, (accept, reason, until))) or _is_headings(row):
            continue
        try:
            if not text_of(accept):
                raise ValueError(f"It has a reason or a date, but no yes under '{ACCEPT}'.")
            if is_yes(accept):
                reference = _reference(row)
                if heading := _misfit(reference, cells, written):
                    raise ValueError(
                        f"Its '{heading}' was changed, or only some columns were sorted, so the mark may be "
                        "meant for another record. Mark the row in a fresh copy."
                    )
                if missing := [
                    repr(h) for h, cell in ((REASON, reason), (UNTIL, until)) if not text_of(cell)
                ]:
                    raise ValueError(f"It has nothing under {' and '.join(missing)}.")
                yield Mark(f"{place}, row {number}", reference, text_of(reason), last_day(until))
        except ValueError as error:
            yield Unusable(f"{place}, row {number}", str(error))


def _reference(row: _Row) -> Reference:
    written = {str(cell) for cell in row if Reference.is_in(cell)}
    if not written:
        raise ValueError(f"Nothing tells which record it is: it has no key, or its '{REFERENCE}' is gone.")
    reference = Reference.read(written.pop())
    if not reference or written:
        raise ValueError(f"Its '{REFERENCE}' was changed. Mark the row in a fresh copy.")
    return reference


def _written_cells(rows: Sequence[_Row]) -> set[tuple[str, int]]:
    """The heading and exact checksum of each cell, as the sheet's references remember it."""
    references = (Reference.read(str(cell)) for row in rows for cell in row if Reference.is_in(cell))
    return {cell for reference in references if reference for cell in reference.exact.items()}


def _misfit(reference: Reference, cells: dict[str, object], written: set[tuple[str, int]]) -> str | None:
    """The heading of a cell that may be another row's. One that a program only reformatted passes."""
    for heading in {**reference.loose, **reference.exact}:
        cell = cells.get(_heading(heading))
        if cell is None or exact_checksum(cell) == reference.exact.get(heading):
            continue
        # A blank points to no record, and is what a text that was taken for a formula may become.
        is_anothers = text_of(cell) != "" and (heading, exact_checksum(cell)) in written
        is_changed = heading in reference.loose and loose_checksum(cell) != reference.loose[heading]
        # Its twin's row may have been deleted. A ? stands for a letter that the encoding lacks.
        may_be_twins = heading in reference.twinned and "?" not in text_of(cell)
        if is_anothers or is_changed or may_be_twins:
            return heading
    return None


def _heading(cell: object) -> str:
    return text_of(cell).casefold()


def _is_headings(row: _Row) -> bool:
    wanted = set(map(_heading, _INPUTS))
    return sum(isinstance(cell, str) and len(cell) < 30 and _heading(cell) in wanted for cell in row) > 1


def _sheets(path: Path) -> Iterator[tuple[str, Sequence[_Row]]]:
    """By what the file is, whatever its name."""
    try:
        contents = path.read_bytes()
        if not contents.startswith(_WORKBOOKS):
            yield "", _csv_rows(contents.decode(find_encoding(path)[0]).removeprefix("\ufeff"))
            return
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(contents))
        for name in workbook.sheet_names:
            yield name, workbook.get_sheet_by_name(name).to_python(skip_empty_area=False)
    except OSError as error:
        raise ConfigError(f"Cannot read {path}: {error.strerror}.") from None
    except PasswordError:
        raise ConfigError(f"{path} has a password. Save it without one.") from None
    except (CalamineError, UnicodeError, csv.Error):
        raise ConfigError(
            f"{path} is damaged, has a password, or is no spreadsheet. Save it as xlsx."
        ) from None


def _csv_rows(text: str) -> Sequence[_Row]:
    # The separator is whatever stands next to a heading.
    heading = re.escape(ACCEPT)
    beside = re.search(rf'([,;\t|]) *"? *{heading}|{heading} *"? *([,;\t|])', text, re.IGNORECASE)
    separator = (beside[1] or beside[2]) if beside else ","
    return list(csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True))
