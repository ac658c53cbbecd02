"""Finds the accepted rows in a returned work list, however it was sorted, rearranged and saved."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from datetime import date
from pathlib import Path
from typing import NamedTuple

from python_calamine import CalamineError, CalamineWorkbook, PasswordError

from dq_monitor.common.encoding import find_encoding
from dq_monitor.common.errors import ConfigError
from dq_monitor.stewardship.waivers.answers import is_yes, last_day
from dq_monitor.stewardship.work_lists.row_token import ACCEPT, INPUTS, REASON, UNTIL, RowToken, text_of

_Row = Sequence[object]
_INPUT_HEADINGS = [heading.casefold() for heading in INPUTS]
# The first bytes of a zip archive, and of Excel 97's container.
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


class AcceptedRow(NamedTuple):
    place: str
    token: RowToken
    reason: str
    expiry: date
    # Set if the file is text in an encoding that had to be guessed.
    may_be_garbled: bool


class _Sheet(NamedTuple):
    place: str
    rows: Sequence[_Row]
    may_be_garbled: bool = False


def read_accepted_rows(path: Path) -> list[AcceptedRow | str]:
    """Returns the accepted rows, and a message for each row or sheet that cannot be used."""
    # Sorting may have taken the headings along.
    sheets = [s for s in _sheets(path) if any(_is_headings(r) or RowToken.cells_in(r) for r in s.rows)]
    if not sheets:
        raise ConfigError(
            f"{path} is not a work list: it has no columns '{ACCEPT}', '{REASON}' and '{UNTIL}'. "
            "Ask for the whole workbook, since CSV keeps only one sheet."
        )
    return [found for sheet in sheets for found in _read_sheet(*sheet)]


def _read_sheet(place: str, rows: Sequence[_Row], may_be_garbled: bool) -> Iterator[AcceptedRow | str]:
    headings = [_heading(cell) for cell in next(filter(_is_headings, rows), [])]
    for wanted in INPUTS:
        if (count := headings.count(_heading(wanted))) != 1:
            yield f"{place}: It needs one column '{wanted}', and has {count}. None of its rows was read."
            return
    # The heading and exact checksum of each cell that was written, as the sheet's tokens remember it.
    tokens = filter(None, (RowToken.read(cell) for row in rows for cell in RowToken.cells_in(row)))
    written = {cell for token in tokens for cell in token.exact.items()}
    for number, row in enumerate(rows, start=1):
        where, cells = f"{place}, row {number}", dict(zip(headings, row, strict=False))
        accept, reason, until = (cells.get(heading, "") for heading in _INPUT_HEADINGS)
        if not any(map(text_of, (accept, reason, until))) or _is_headings(row):
            continue
        try:
            if not text_of(accept):
                raise ValueError(f"It has a reason or a date, but no yes under '{ACCEPT}'.")
            if is_yes(accept):
                token = RowToken.of_row(row)
                token.check_fit(cells, written)
                if missing := [repr(h) for h, one in ((REASON, reason), (UNTIL, until)) if not text_of(one)]:
                    raise ValueError(f"It has nothing under {' and '.join(missing)}.")
                yield AcceptedRow(where, token, text_of(reason), last_day(until), may_be_garbled)
        except ValueError as error:
            yield f"{where}: {error}"


def _heading(cell: object) -> str:
    return text_of(cell).casefold()


def _is_headings(row: _Row) -> bool:
    return sum(isinstance(one, str) and len(one) < 30 and _heading(one) in _INPUT_HEADINGS for one in row) > 1


def _sheets(path: Path) -> Iterator[_Sheet]:
    """Yields the file's sheets. Its first bytes tell its format, whatever its name."""
    try:
        contents = path.read_bytes()
        if not contents.startswith(_WORKBOOKS):
            encoding, doubt = find_encoding(path)
            yield _Sheet(str(path), _csv_rows(contents.decode(encoding).removeprefix("\ufeff")), bool(doubt))
            return
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(contents))
        for name in workbook.sheet_names:
            rows = workbook.get_sheet_by_name(name).to_python(skip_empty_area=False)
            yield _Sheet(f"{path}, sheet '{name}'", rows)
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
