"""Whether a column looks personal, by its name or by its values. No reason quotes a value."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import yaml

IBAN = r"[A-Z]{2}\d\d( ?[A-Z0-9]){11,30}"
EMAIL = "[^@ ]+@[^@ ]+[.][^@ ]+"
# Bare digits could be any key, so most of these need their usual punctuation.
_FORMS = {
    "IBANs": [IBAN],
    "email addresses": [EMAIL],
    "card numbers": [r"[3-6]\d{3}([- ]?\d{4}){3}", r"3[47]\d\d[- ]?\d{6}[- ]?\d{5}"],
    "social security numbers": [
        r"\d{3}-\d\d-\d{4}",  # United States
        r"\d\d ?[0-3]\d[01]\d{3} ?[A-Z] ?\d{3}",  # Germany
        r"756\.\d{4}\.\d{4}\.\d\d",  # Switzerland
    ],
    "tax numbers": [
        r"\d{2,3}/\d{3}/\d{5}|\d{3}/\d{4}/\d{4}",  # Germany
        r"[A-Z]{6}\d\d[A-Z]\d\d[A-Z]\d{3}[A-Z]",  # Italy
        r"\d{3}\.\d{3}\.\d{3}-\d\d",  # Brazil
    ],
    "phone numbers": [
        r"\+[1-9]([-/() ]{0,3}\d){9,14}",
        r"(\(0?[1-9]\d{1,4}\) ?|0[1-9]\d{1,3}( ?[-/] ?| ))\d{3}([- ]?\d){3,6}",
        r"[2-9]\d\d[-. ][2-9]\d\d[-. ]\d{4}",
    ],
}
# For an engine to search a text with. They only leave a column out, so they may err a little more.
UNMISTAKABLE = rf"{EMAIL}|\b[A-Z]{{2}}\d\d ?[A-Z0-9]{{4}}( ?\d){{7}}"
_TAX_ID = r"[1-9]\d{10}"
_ADDRESSES = [
    r"(?i:.*(str(asse|aße|\.)|weg|allee|platz|gasse) ?\d+.*)",
    r"(?i:\d+ .+ (street|st|road|rd|avenue|ave|lane|drive)\b.*)",
]
TYPICAL = f"^({'|'.join([*(form for forms in _FORMS.values() for form in forms), _TAX_ID, *_ADDRESSES])})$"
_UMLAUTS = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue"})
_SIGNS = str.maketrans({",": "|", "*": ".*", "#": r"\d", "^": r"\^", "$": r"\d*\$"})
_LONGEST_PHRASE = 6


@cache
def why_name_is_personal(name: str, *, among_people: bool = False) -> str | None:
    """`among_people` is what `is_about_people` says of its table. Only then is a bare `Name` a person's."""
    phrases, whole = _phrases(name), ["".join(_words(name)).rstrip("0123456789")]
    for kind, lists in _names()["kinds"].items():
        is_listed = (
            _is_in(lists.get("within"), phrases)
            or _is_in(lists.get("alone"), whole)
            or (among_people and _is_in(lists.get("within_among_people"), phrases))
            or (among_people and _is_in(lists.get("among_people"), whole))
        )
        if is_listed and not _is_in(lists.get("unless"), phrases):
            return f"its name suggests {kind}"
    return None


def is_about_people(table: str, columns: Iterable[str]) -> bool:
    """The first name that tells decides, since a table of vendors may have a birth date further on."""
    of_table, *of_columns = map(_phrases, (table, *columns))
    if _tells_of_people("tables_of_people", of_table):
        return True
    if any(_tells_of_people("columns_of_people", phrases) for phrases in of_columns):
        return True
    for phrases in (of_table, *of_columns):
        if (is_people := _tells_of_people("people", phrases)) or _is_in(_names()["things"], phrases):
            return is_people
    return False


def why_values_are_personal(values: Sequence[str]) -> str | None:
    """Give it a sample without empty values, of which half must look personal."""
    kinds = Counter(filter(None, (_kind_of(value.strip()) for value in values)))
    if kinds and kinds.total() * 2 >= len(values):
        return f"its values look like {kinds.most_common(1)[0][0]}"
    return None


def _kind_of(value: str) -> str | None:
    # The longest email address. A pattern may be slow on more.
    if len(value) > 254:
        return None
    if _is_german_tax_id(value.replace(" ", "")):
        return "tax numbers"
    return next((kind for kind, forms in _FORMS.items() if re.fullmatch("|".join(forms), value)), None)


def _is_german_tax_id(digits: str) -> bool:
    """Ten digits of which one repeats, and a check digit by ISO 7064."""
    if not re.fullmatch(_TAX_ID, digits) or len(set(digits[:10])) not in (8, 9):
        return False
    carry = 10
    for digit in digits[:10]:
        carry = ((carry + int(digit)) % 10 or 10) * 2 % 11
    return (carry + int(digits[10])) % 10 == 1


def _tells_of_people(list_name: str, phrases: set[str]) -> bool:
    return _is_in(_names()[list_name], phrases) and not _is_in(_names()["not_people"], phrases)


def _words(name: str) -> list[str]:
    spaced = re.sub("(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", " ", unicodedata.normalize("NFC", name))
    return re.findall("[a-z]+|[0-9]+", spaced.casefold().translate(_UMLAUTS))


def _phrases(name: str) -> set[str]:
    """Each run of its words, joined, so that it does not matter where a name has separators.

    `^` and `$` count as its first and last word.
    """
    words = ["^", *_words(name), "$"]
    return {"".join(words[n : n + size + 1]) for n in range(len(words)) for size in range(_LONGEST_PHRASE)}


def _is_in(entries: str | None, phrases: Iterable[str]) -> bool:
    return entries is not None and any(map(_pattern(entries).fullmatch, phrases))


@cache
def _pattern(entries: str) -> re.Pattern[str]:
    return re.compile("".join(entries.split()).translate(_SIGNS))


@cache
def _names() -> Any:
    return yaml.safe_load(Path(__file__).with_name("names.yml").read_text(encoding="utf-8"))
