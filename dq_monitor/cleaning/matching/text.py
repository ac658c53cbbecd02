"""Reduces a spelling to what matters in it, so that two ways of writing one name compare equal."""

import re
import unicodedata
from collections.abc import Iterable
from functools import cache

# Latin, Greek, Cyrillic, Hebrew and Arabic only: in other scripts a mark makes another letter.
_ACCENTS = re.compile("[\u0300-\u036f\u05b0-\u05bd\u0640\u064b-\u065f]")
_PLAIN_LETTERS = str.maketrans(
    {"æ": "ae", "œ": "oe", "ø": "o", "ł": "l", "đ": "d", "\N{LATIN SMALL LETTER DOTLESS I}": "i"}
)
_UMLAUTS = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue"})
# Punctuation that carries meaning, as in 1.5, 1-10, -5, .5 and A-.
_SIGN = re.compile(r"((?<=\d)[-.,/:](?=\d)|(?<!\S)[-.](?=\d)|(?<=\b\w)-(?!\S))")
_BETWEEN_NUMBERS = re.compile(r"(?<=\d) (?=\d)")
_BETWEEN_PARTS = re.compile(r"[,()/]| - ")
_INVERTED = re.compile(r"\D+[,(]\D+")
_FULL_WORDS = {"&": "and", "st": "saint", "ste": "sainte", "rep": "republic", "dem": "democratic"}


def words(text: str) -> list[str]:
    """The words of a text, without case, accents or punctuation."""
    bare = _ACCENTS.sub("", unicodedata.normalize("NFKD", text).casefold()).translate(_PLAIN_LETTERS)
    pieces = _SIGN.split(unicodedata.normalize("NFC", bare))
    pieces[::2] = ["".join(map(_without_punctuation, piece)) for piece in pieces[::2]]
    return "".join(pieces).split()


def joined(pieces: Iterable[str]) -> str:
    """Words run together, as `Viet Nam` is `Vietnam`. Numbers stay apart."""
    return _BETWEEN_NUMBERS.sub("_", " ".join(pieces)).replace(" ", "")


def compact(text: str) -> str:
    return joined(words(text))


def parts(text: str) -> list[str]:
    """What stands between commas, brackets, slashes and dashes."""
    return [part.strip() for part in _BETWEEN_PARTS.split(text) if part.strip()]


def code_form(text: str) -> str:
    """A short code without its case. It keeps its punctuation, since `N/A` is not `NA`."""
    return joined(unicodedata.normalize("NFKC", text).casefold().split()).removesuffix(".")


def readings(text: str) -> list[list[str]]:
    """The words of a text, and then with its umlauts spelt out, if it has any."""
    lower = unicodedata.normalize("NFC", text).lower()
    return [words(variant) for variant in dict.fromkeys([lower, lower.translate(_UMLAUTS)])]


def in_full(pieces: Iterable[str]) -> list[str]:
    return [_FULL_WORDS.get(word, word) for word in pieces]


def telling_words(pieces: Iterable[str]) -> list[str]:
    return [word for word in in_full(pieces) if word not in ("the", "and")]


def rewordings(text: str) -> list[str]:
    """The text with abbreviations in full, without `the` or `and`, and with `B, A` also as `A B`."""
    halves = parts(text)
    # Numbers keep their order, and `A / B` may be a route or a ratio.
    is_inverted = len(halves) == 2 and _INVERTED.fullmatch(text)
    orders = [text, " ".join(reversed(halves))] if is_inverted else [text]
    return [joined(telling_words(reading)) for order in orders for reading in readings(order)]


@cache
def _without_punctuation(character: str) -> str:
    category = unicodedata.category(character)
    if character == "&":
        return " & "
    if category == "Cf":  # Invisible, such as a soft hyphen or a byte order mark.
        return ""
    is_apostrophe = character in "`\N{MODIFIER LETTER APOSTROPHE}\N{MODIFIER LETTER TURNED COMMA}"
    return " " if is_apostrophe or (category[0] in "PC" and character not in "#%") else character
