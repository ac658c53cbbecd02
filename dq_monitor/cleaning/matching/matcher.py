"""Matches a value to one entry of a list, trying the surest comparison first."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass

from dq_monitor.cleaning.matching.indexes import OneEditIndex, SimilarityIndex
from dq_monitor.cleaning.matching.text import code_form, compact, joined, parts, readings, rewordings
from dq_monitor.cleaning.matching.typos import (
    could_be_typo,
    keeps_the_letters,
    replaces_a_letter_of_a_short_name,
)

EXACT = 1.0
NORMALISED = 0.98
REWORDED = 0.95
TYPO = 0.9
DOUBTFUL = 0.7  # The most that a doubtful match gets.

_LONGEST_CODE = 3
_ROOM_FOR_REWORDING = 100
_PLACEHOLDERS = {"", "na", "nan", "nil", "none", "null", "other", "tbd", "unknown"}


@dataclass(frozen=True)
class Match:
    key: str | None  # Only if accepted.
    candidate: str | None  # The likeliest entry, accepted or not. None if nothing is near.
    confidence: float


NO_MATCH = Match(None, None, 0.0)


class Matcher:
    """A reference list: each key with its names and aliases. The key is a spelling too.

    Where several entries fit equally, the first in the list is the candidate.
    """

    def __init__(self, spellings: Mapping[str, Iterable[str]]) -> None:
        self._positions = {key: position for position, key in enumerate(spellings)}
        self.keys: Collection[str] = self._positions.keys()
        # From a spelling, in the form that one step compares, to the keys that have it.
        self._exact: dict[str, set[str]] = defaultdict(set)
        self._codes: dict[str, set[str]] = defaultdict(set)
        self._names: dict[str, set[str]] = defaultdict(set)
        self._reworded: dict[str, set[str]] = defaultdict(set)
        # From a form in `_names` or `_reworded` back to its spellings.
        self._as_listed: dict[str, set[str]] = defaultdict(set)
        for key, names in spellings.items():
            for spelling in {key.strip(), *map(str.strip, names)} - {""}:
                self._add(key, spelling)
        self._one_edit = OneEditIndex(self._as_listed)
        self._similar = SimilarityIndex(self._names)
        self._longest_value = max(map(len, self._exact), default=0) + _ROOM_FOR_REWORDING

    def match(self, value: str) -> Match:
        if value in self.keys:
            return Match(value, value, EXACT)
        value = value.strip()
        if len(value) > self._longest_value:
            return NO_MATCH
        return self._verdict(self._exact.get(value, ()), EXACT) or self._match_loosely(value)

    def _add(self, key: str, spelling: str) -> None:
        self._exact[spelling].add(key)
        names = [joined(reading) for reading in readings(spelling)]
        if len(names[0]) <= _LONGEST_CODE:
            self._codes[code_form(spelling)].add(key)
            return
        for name in names:
            self._names[name].add(key)
            self._as_listed[name].add(spelling)
        for name in rewordings(spelling):
            if len(name) > _LONGEST_CODE:
                self._reworded[name].add(key)
                self._as_listed[name].add(spelling)

    def _verdict(self, keys: Collection[str], confidence: float) -> Match | None:
        """Accepts a lone key, unless the confidence is low, and doubts one that has rivals."""
        if not keys:
            return None
        first = min(keys, key=self._positions.__getitem__)
        if len(keys) == 1 and confidence > DOUBTFUL:
            return Match(first, first, confidence)
        return Match(None, first, min(confidence, DOUBTFUL))

    def _match_loosely(self, value: str) -> Match:
        names = [joined(reading) for reading in readings(value)]
        if match := self._verdict(_keys_of(names, self._names), NORMALISED):
            return match
        if names[0] in _PLACEHOLDERS:
            return NO_MATCH
        if len(names[0]) <= _LONGEST_CODE:
            return self._match_code(value)
        return self._match_reworded(value) or self._match_typo(value) or self._last_resort(value)

    def _match_code(self, value: str) -> Match:
        confidence = NORMALISED if self._may_be_code(value) else DOUBTFUL
        return (
            self._verdict(self._codes.get(code_form(value), ()), confidence)
            or self._verdict(self._codes.get(compact(value), ()), DOUBTFUL)
            or NO_MATCH
        )

    def _may_be_code(self, value: str) -> bool:
        # Capitals in the middle are deliberate: mW is not MW.
        return value in (value.lower(), value.upper(), value.title())

    def _match_reworded(self, value: str) -> Match | None:
        return self._verdict(_keys_of(rewordings(value), self._reworded), REWORDED)

    def _match_typo(self, value: str) -> Match | None:
        forms = {compact(value), *rewordings(value)}
        neighbours = [name for form in forms for name in self._one_edit.neighbours(form)]
        keys = _keys_of(neighbours, self._names) | _keys_of(neighbours, self._reworded)
        spellings = (spelling for neighbour in neighbours for spelling in self._as_listed[neighbour])
        is_typo = len(keys) == 1 and any(self._may_be_typo(value, spelling) for spelling in spellings)
        return self._verdict(keys, TYPO if is_typo else DOUBTFUL)

    def _may_be_typo(self, value: str, spelling: str) -> bool:
        return could_be_typo(value, spelling) and (
            keeps_the_letters(value, spelling) or not self._may_be_another_name(value, spelling)
        )

    def _may_be_another_name(self, value: str, spelling: str) -> bool:
        return replaces_a_letter_of_a_short_name(value, spelling)

    def _last_resort(self, value: str) -> Match:
        """A candidate for review: a similar name, or else one that is a part of the value."""
        name, similarity = self._similar.nearest(compact(value))
        return (
            self._verdict(self._names.get(name, ()), round(DOUBTFUL * similarity, 2))
            or self._verdict(_keys_of(map(compact, parts(value)), self._names), DOUBTFUL / 2)
            or NO_MATCH
        )


def _keys_of(names: Iterable[str], index: Mapping[str, set[str]]) -> set[str]:
    return {key for name in names for key in index.get(name, ())}
