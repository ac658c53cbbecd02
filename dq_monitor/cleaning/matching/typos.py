"""Tells a slip of the finger from a difference that means something."""

import re
import unicodedata
from collections import Counter

from dq_monitor.cleaning.matching.text import joined, parts, telling_words, words

_SHORTEST_NAME = 5
_SHORTEST_DISTINCTIVE_NAME = 7
_CAPITALS = re.compile(r"\b[^\W\d_]{2,4}\b|^[^\W\d_]{5}$")
_ROMAN_NUMERAL = re.compile("x{0,3}(ix|iv|v?i{0,3})")
_REPEATED = re.compile(r"(.)\1")


def could_be_typo(value: str, spelling: str) -> bool:
    """Whether a value that is one edit from a spelling may be taken for it."""
    *before, last = parts(value)
    if len(before) >= len(parts(spelling)) and len(last) <= 2:  # `George, IA` is a town.
        return False
    typed, meant = Counter(telling_words(words(value))), Counter(telling_words(words(spelling)))
    acronyms = words(" ".join(filter(str.isupper, _CAPITALS.findall(spelling))))
    if any(word in acronyms or _is_label(word) for word in (typed - meant) + (meant - typed)):
        return False
    # Most edits of a shorter name make another word: Chad and chat, Mali and Bali.
    return len(joined(meant.elements())) >= _SHORTEST_NAME or keeps_the_letters(value, spelling)


def replaces_a_letter_of_a_short_name(value: str, spelling: str) -> bool:
    """That often makes another name, as Manta, Yalta and Malda are made from Malta."""
    return len(_letters(value)) == len(_letters(spelling)) < _SHORTEST_DISTINCTIVE_NAME


def keeps_the_letters(value: str, spelling: str) -> bool:
    """Whether the edit only swapped two letters or doubled one."""
    text, name = _letters(value), _letters(spelling)
    return sorted(text) == sorted(name) or _REPEATED.sub(r"\1", text) == name


def _letters(text: str) -> str:
    """The same for `St. Kitts & Nevis` and `Saint Kitts and Nevis`."""
    return joined(telling_words(words(text)))


def _is_label(word: str) -> bool:
    """Whether each character counts, as in 1001, the B of Plant B, III, C++ or a Chinese word."""
    return len(word) == 1 or bool(_ROMAN_NUMERAL.fullmatch(word)) or not all(map(_is_alphabetic, word))


def _is_alphabetic(character: str) -> bool:
    return unicodedata.category(character)[0] in "LM" and unicodedata.east_asian_width(character) != "W"
