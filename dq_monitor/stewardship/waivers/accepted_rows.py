"""Finds the accepted rows in a returned work list, however it was sorted, rearranged and saved."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterator, Sequence, Set
from contextlib import suppress
from datetime import date, datetime, timedelta
from functools import cache
from pathlib import Path
from typing import NamedTuple

from babel.dates import get_month_names
from more_itertools import map_reduce
from python_calamine import CalamineError, CalamineWorkbook, PasswordError

from dq_monitor.common.encoding import find_encoding
from dq_monitor.common.errors import ConfigError
from dq_monitor.stewardship.work_lists.row_token import (
    ACCEPT,
    INPUTS,
    NOT_A_DUPLICATE,
    REASON,
    UNTIL,
    RowToken,
    text_of,
)

_Row = Sequence[object]
_INPUT_HEADINGS = [heading.casefold() for heading in INPUTS]
# The first bytes of a zip archive, and of Excel 97's container.
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_YES = {
    *("yes", "y", "x", "ok", "okay", "1", "true", "accept", "accepted", "✓", "✔", "☑", "✅"),
    *("ja", "j", "wahr", "oui", "vrai", "si", "sim", "tak", "ano", "evet"),
}
_NO = {"no", "n", "-", "0", "false", "☐", "nein", "falsch", "non", "faux", "nao", "nee", "nej", "nie", "ne"}
_LANGUAGES = ("en", "de", "fr", "es", "it", "pt", "nl", "pl")
# As in 31st of March, or 31 de marzo de 2027.
_FILLERS = {"st", "nd", "rd", "th", "of", "de", "er"}
# A spreadsheet counts days from here, and shows the count if a cell loses its format.
_DAY_ZERO = date(1899, 12, 30)


class AcceptedRow(NamedTuple):
    place: str
    token: RowToken
    reason: str
    expiry: date
    # Set if the file is text in an encoding that had to be guessed.
    may_be_garbled: bool


class DifferentRow(NamedTuple):
    """A record that its owner says is no duplicate of the `others` in its group, given by their ids."""

    place: str
    token: RowToken
    reason: str
    others: Set[str]


class _Sheet(NamedTuple):
    place: str
    rows: Sequence[_Row]
    may_be_garbled: bool = False


def read_accepted_rows(path: Path) -> list[AcceptedRow | DifferentRow | str]:
    """Returns the marked rows, and a message for each row or sheet that cannot be used."""
    # Sorting may have taken the headings along.
    sheets = [s for s in _sheets(path) if any(_is_headings(r) or RowToken.cells_in(r) for r in s.rows)]
    if not sheets:
        raise ConfigError(
            f"{path} is not a work list: it has no columns '{ACCEPT}', '{REASON}' and '{UNTIL}'. "
            "Ask for the whole workbook, since CSV keeps only one sheet."
        )
    return [found for sheet in sheets for found in _read_sheet(*sheet)]


def _read_sheet(
    place: str, rows: Sequence[_Row], may_be_garbled: bool
) -> Iterator[AcceptedRow | DifferentRow | str]:
    headings = [_heading(cell) for cell in next(filter(_is_headings, rows), [])]
    for wanted in INPUTS:
        if (count := headings.count(_heading(wanted))) != 1:
            yield f"{place}: It needs one column '{wanted}', and has {count}. None of its rows was read."
            return
    # The heading and exact checksum of each cell that was written, as the sheet's tokens remember it.
    tokens = list(filter(None, (RowToken.read(cell) for row in rows for cell in RowToken.cells_in(row))))
    groups = map_reduce(tokens, lambda one: (one.rule_key, one.group), lambda one: one.row_id, set)
    if any(one.group for one in tokens) and (count := headings.count(_heading(NOT_A_DUPLICATE))) != 1:
        yield f"{place}: It needs one column '{NOT_A_DUPLICATE}', and has {count}. None of its rows was read."
        return
    written = {cell for token in tokens for cell in token.exact.items()}
    for number, row in enumerate(rows, start=1):
        where, cells = f"{place}, row {number}", dict(zip(headings, row, strict=False))
        accept, reason, until = (cells.get(heading, "") for heading in _INPUT_HEADINGS)
        differs = cells.get(_heading(NOT_A_DUPLICATE), "")
        if not any(map(text_of, (accept, reason, until, differs))) or _is_headings(row):
            continue
        try:
            if text_of(differs) and is_yes(differs):
                token = RowToken.of_row(row)
                token.check_fit(cells, written)
                others = groups[token.rule_key, token.group] - {token.row_id} if token.group else set()
                yield DifferentRow(where, token, text_of(reason), others)
                continue
            if text_of(differs) and not any(map(text_of, (accept, until))):
                continue
            if not text_of(accept):
                raise ValueError(
                    f"It has a reason or a date, but no yes under '{ACCEPT}'. Write yes or no there."
                )
            if is_yes(accept):
                token = RowToken.of_row(row)
                token.check_fit(cells, written)
                if missing := [repr(h) for h, one in ((REASON, reason), (UNTIL, until)) if not text_of(one)]:
                    raise ValueError(f"It has nothing under {' and '.join(missing)}. Fill that in.")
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


def is_yes(cell: object) -> bool:
    word = _plain(text_of(cell)).rstrip(".!")
    if word not in _YES | _NO:
        raise ValueError(f"'{text_of(cell)}' is neither yes nor no. Write one of those.")
    return word in _YES


def last_day(cell: object) -> date:
    """Reads a date, and refuses one that could mean two days, such as 03/04/2027."""
    if isinstance(cell, date):
        return cell.date() if isinstance(cell, datetime) else cell
    written, readings = text_of(cell), set()
    for year, month, day in _readings(_plain(written)):
        with suppress(ValueError):
            if len(year) in (2, 4):
                readings.add(date(int(year) + (2000 if len(year) == 2 else 0), int(month), int(day)))
    if len(readings) != 1:
        cause = f"could be {' or '.join(map(str, sorted(readings)))}" if readings else "is not a date"
        raise ValueError(f"'{written}' {cause}. Write it as YYYY-MM-DD.")
    return readings.pop()


def _readings(text: str) -> list[tuple[str, ...]]:
    """Returns each year, month and day that the text may mean."""
    # A program may add the time of day.
    text = re.sub(r"[ t]\d\d?:\d\d(:\d\d(\.\d+)?)?( ?[ap]m|z)?$", "", text)
    if re.fullmatch(r"[4-7][0-9]{4}", text):
        return [tuple(str(_DAY_ZERO + timedelta(days=int(text))).split("-"))]
    if re.fullmatch(r"[0-9]{8}", text):
        return [(text[:4], text[4:6], text[6:])] if text[:2] in ("20", "99") else []
    numbers = re.findall(r"[0-9]{1,4}", text)
    words = [word for word in re.findall(r"[^\W\d_]+", text) if word not in _FILLERS]
    if words:
        month = _months().get(words[0])
        if not month or words[1:] or len(numbers) != 2:
            return []
        day, year = reversed(numbers) if len(numbers[0]) == 4 else numbers
        return [(year, str(month), day)]
    if len(numbers) != 3:
        return []
    first, second, third = numbers
    if len(first) == 4:
        return [(first, second, third)]
    # With dots, the day always comes first.
    others = [] if "." in text else [(third, first, second)]
    if "-" in text and len(third) == 2:
        others.append((first, second, third))
    return [(third, second, first), *others]


@cache
def _months() -> dict[str, int]:
    calendars = [get_month_names("wide", locale=language) for language in _LANGUAGES]
    calendars += [get_month_names("abbreviated", locale=language) for language in _LANGUAGES]
    months = {_plain(name).rstrip("."): number for names in calendars for number, name in names.items()}
    return {"sept": 9, "mrz": 3} | months


def _plain(text: str) -> str:
    """Returns the text in lower case, without accents."""
    return "".join(c for c in unicodedata.normalize("NFKD", text.lower()) if unicodedata.category(c) != "Mn")
