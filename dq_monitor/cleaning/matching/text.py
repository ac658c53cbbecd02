"""Normalises spellings so that variants of a name compare equal, and tells typos from other names."""

import re
from collections import Counter
from collections.abc import Iterable
from functools import cache
from unicodedata import category, east_asian_width, normalize

# Only those of Latin, Greek, Cyrillic, Hebrew and Arabic. In other scripts an accent makes another letter.
_ACCENTS = re.compile("[\u0300-\u036f\u05b0-\u05bd\u0640\u064b-\u065f]")
_PLAIN_LETTERS = str.maketrans({"æ": "ae", "œ": "oe", "ø": "o", "ł": "l", "đ": "d", "\u0131": "i"})
_UMLAUTS = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue"})
# Punctuation that carries meaning, as in 1.5, 1-10, -5, .5 and A-.
_SIGN = re.compile(r"((?<=\d)[-.,/:](?=\d)|(?<!\S)[-.](?=\d)|(?<=\b\w)-(?!\S))")
_BETWEEN_NUMBERS = re.compile(r"(?<=\d) (?=\d)")
_BETWEEN_PARTS = re.compile(r"[,()/]| - ")
_INVERTED = re.compile(r"\D+[,(]\D+")
_FULL_WORDS = {"&": "and", "st": "saint", "ste": "sainte", "rep": "republic", "dem": "democratic"}
_SHORTEST_NAME = 5
_CAPITALS = re.compile(r"\b[^\W\d_]{2,4}\b|^[^\W\d_]{5}$")
_ROMAN_NUMERAL = re.compile("x{0,3}(ix|iv|v?i{0,3})")
_REPEATED = re.compile(r"(.)\1")


def words(text: str) -> list[str]:
    """Returns the words of a text, without case, accents or punctuation."""
    bare = _ACCENTS.sub("", normalize("NFKD", text).casefold()).translate(_PLAIN_LETTERS)
    pieces = _SIGN.split(normalize("NFC", bare))
    pieces[::2] = ["".join(map(_without_punctuation, piece)) for piece in pieces[::2]]
    return "".join(pieces).split()


def joined(pieces: Iterable[str]) -> str:
    """Runs words together, so that `Viet Nam` is `Vietnam`. Numbers stay apart."""
    return _BETWEEN_NUMBERS.sub("_", " ".join(pieces)).replace(" ", "")


def compact(text: str) -> str:
    return joined(words(text))


def parts(text: str) -> list[str]:
    """Splits a text at its commas, brackets, slashes and dashes."""
    return [part.strip() for part in _BETWEEN_PARTS.split(text) if part.strip()]


def trigrams(text: str) -> list[str]:
    padded = f" {text} "
    return [padded[at : at + 3] for at in range(len(text))]


def code_form(text: str) -> str:
    """Normalises the case of a short code. It keeps its punctuation, since `N/A` is not `NA`."""
    return joined(normalize("NFKC", text).casefold().split()).removesuffix(".")


def readings(text: str) -> list[list[str]]:
    """Returns the words of a text, and if it has umlauts, its words again with those spelt out."""
    lower = normalize("NFC", text).lower()
    return [words(variant) for variant in dict.fromkeys([lower, lower.translate(_UMLAUTS)])]


def in_full(pieces: Iterable[str]) -> list[str]:
    return [_FULL_WORDS.get(word, word) for word in pieces]


def _significant(pieces: Iterable[str]) -> list[str]:
    return [word for word in in_full(pieces) if word not in ("the", "and")]


def rewordings(text: str) -> list[str]:
    """Returns the text with abbreviations in full and without `the` or `and`. `B, A` also gives `A B`."""
    halves = parts(text)
    # Numbers keep their order, and `A / B` may be a route or a ratio.
    is_inverted = len(halves) == 2 and _INVERTED.fullmatch(text)
    orders = [text, " ".join(reversed(halves))] if is_inverted else [text]
    return [joined(_significant(reading)) for order in orders for reading in readings(order)]


def could_be_typo(value: str, spelling: str) -> bool:
    """Tells whether a value that is one edit from a spelling may be taken for it."""
    *before, last = parts(value)
    if len(before) >= len(parts(spelling)) and len(last) <= 2:  # `George, IA` is a town.
        return False
    typed, meant = Counter(_significant(words(value))), Counter(_significant(words(spelling)))
    acronyms = words(" ".join(filter(str.isupper, _CAPITALS.findall(spelling))))
    if any(word in acronyms or _is_label(word) for word in (typed - meant) + (meant - typed)):
        return False
    # Most edits of a shorter name make another word: Chad and chat, Mali and Bali.
    return len(joined(meant.elements())) >= _SHORTEST_NAME or keeps_the_letters(value, spelling)


def keeps_the_letters(value: str, spelling: str) -> bool:
    """Tells whether the edit only swapped two letters or doubled one."""
    text, name = letters(value), letters(spelling)
    return sorted(text) == sorted(name) or _REPEATED.sub(r"\1", text) == name


def letters(text: str) -> str:
    """Returns a name's bare letters. `St. Kitts & Nevis` and `Saint Kitts and Nevis` have the same."""
    return joined(_significant(words(text)))


def _is_label(word: str) -> bool:
    """Tells whether each character counts, as in 1001, the B of Plant B, III, C++ or a Chinese word."""
    is_alphabetic = all(category(c)[0] in "LM" and east_asian_width(c) != "W" for c in word)
    return len(word) == 1 or bool(_ROMAN_NUMERAL.fullmatch(word)) or not is_alphabetic


@cache
def _without_punctuation(character: str) -> str:
    kind = category(character)
    if character == "&":
        return " & "
    if kind == "Cf":  # Invisible, such as a soft hyphen or a byte order mark.
        return ""
    is_apostrophe = character in "`\N{MODIFIER LETTER APOSTROPHE}\N{MODIFIER LETTER TURNED COMMA}"
    return " " if is_apostrophe or (kind[0] in "PC" and character not in "#%") else character
