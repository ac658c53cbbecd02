"""Reads what an owner typed, in their own language and notation. A ValueError says what to change."""

import re
import unicodedata
from contextlib import suppress
from datetime import date, datetime, timedelta
from functools import cache

from babel.dates import get_month_names

from dq_monitor.stewardship.work_lists.row_token import text_of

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


def is_yes(cell: object) -> bool:
    word = _plain(text_of(cell)).rstrip(".!")
    if word not in _YES | _NO:
        raise ValueError(f"'{text_of(cell)}' is neither yes nor no.")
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
