"""Tells whether a column looks personal, by its name or by its values. No reason quotes a value.

The names and the forms of values that it knows are in personal_data.yml.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path

from dq_monitor.project.settings import parse_yaml

_KNOWN = parse_yaml(Path(__file__).with_suffix(".yml").read_bytes())
_FORMS = {kind: "|".join(forms) for kind, forms in _KNOWN["values"].items()}
_TAX_ID = r"[1-9]\d{10}"
IBAN, EMAIL = _FORMS["IBANs"], _FORMS["email addresses"]
# The engine searches values with these two. A match only leaves a column out, so they may be a little loose.
# One character before the @ finds the same, and spares an engine that backtracks a search from each start.
UNMISTAKABLE = rf"{EMAIL.replace('+@', '@')}|\b[A-Z]{{2}}\d\d ?[A-Z0-9]{{4}}( ?\d){{7}}"
TYPICAL = f"^({'|'.join([*_FORMS.values(), _TAX_ID, *_KNOWN['street_addresses']])})$"
_UMLAUTS = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue"})
_SIGNS = str.maketrans({",": "|", "*": ".*", "#": r"\d", "^": r"\^", "$": r"\d*\$"})
_LONGEST_PHRASE = 6


@cache
def why_name_is_personal(name: str, *, among_people: bool = False) -> str | None:
    """Returns why a name looks personal. A bare `Name` does only in a table that `is_about_people`."""
    phrases, whole = _phrases(name), {"".join(_words(name)).rstrip("0123456789")}
    searched = {"within": phrases, "alone": whole}
    searched |= {"within_among_people": phrases, "among_people": whole} if among_people else {}
    for kind, lists in _KNOWN["kinds"].items():
        is_listed = any(_is_in(lists.get(key), texts) for key, texts in searched.items())
        if is_listed and not _is_in(lists.get("unless"), phrases):
            return f"its name suggests {kind}"
    return None


def is_about_people(table: str, columns: Iterable[str]) -> bool:
    """Returns whether the rows are people. The first telling name decides: a vendor has a birthday too."""
    of_table, *of_columns = map(_phrases, (table, *columns))
    if _tells_of_people("tables_of_people", of_table):
        return True
    if any(_tells_of_people("columns_of_people", phrases) for phrases in of_columns):
        return True
    for phrases in (of_table, *of_columns):
        if (is_people := _tells_of_people("people", phrases)) or _is_in(_KNOWN["things"], phrases):
            return is_people
    return False


def why_values_are_personal(values: Sequence[str]) -> str | None:
    """Returns a reason if half of a sample looks personal. The sample must have no empty values."""
    kinds = Counter(filter(None, (_kind_of(value.strip()) for value in values)))
    if kinds and kinds.total() * 2 >= len(values):
        return f"its values look like {kinds.most_common(1)[0][0]}"
    return None


def _kind_of(value: str) -> str | None:
    if value.startswith(("{", "[")) and re.search(UNMISTAKABLE, value[:2000]):
        return "nested email addresses or IBANs"
    # No email address is longer, and a pattern may be slow on a long text.
    if len(value) > 254:
        return None
    if _is_german_tax_id(value.replace(" ", "")):
        return "tax numbers"
    return next((kind for kind, form in _FORMS.items() if re.fullmatch(form, value)), None)


def _is_german_tax_id(digits: str) -> bool:
    """Checks for ten digits of which one repeats, followed by a check digit by ISO 7064."""
    if not re.fullmatch(_TAX_ID, digits) or len(set(digits[:10])) not in (8, 9):
        return False
    carry = 10
    for digit in digits[:10]:
        carry = ((carry + int(digit)) % 10 or 10) * 2 % 11
    return (carry + int(digits[10])) % 10 == 1


def _tells_of_people(list_name: str, phrases: set[str]) -> bool:
    return _is_in(_KNOWN[list_name], phrases) and not _is_in(_KNOWN["not_people"], phrases)


def _words(name: str) -> list[str]:
    spaced = re.sub("(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", " ", unicodedata.normalize("NFC", name))
    return re.findall("[a-z]+|[0-9]+", spaced.casefold().translate(_UMLAUTS))


@cache
def _phrases(name: str) -> set[str]:
    """Returns each run of a name's words, joined without separators. `^` and `$` stand for its two ends."""
    words = ["^", *_words(name), "$"]
    return {"".join(words[n : n + size + 1]) for n in range(len(words)) for size in range(_LONGEST_PHRASE)}


def _is_in(entries: str | None, phrases: Iterable[str]) -> bool:
    return entries is not None and any(map(_pattern(entries).fullmatch, phrases))


@cache
def _pattern(entries: str) -> re.Pattern[str]:
    return re.compile("".join(entries.split()).translate(_SIGNS))
