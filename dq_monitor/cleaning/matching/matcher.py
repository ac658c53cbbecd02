"""Matches a value to one entry of a lookup list, trying the surest comparison first."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping
from typing import NamedTuple

from rapidfuzz import fuzz, process
from rapidfuzz.distance import OSA

from dq_monitor.cleaning.matching import text
from dq_monitor.cleaning.matching.text import code_form, compact, joined, parts, readings, rewordings

# The confidence of each kind of match. One that is left for review gets DOUBTFUL at most.
EXACT, NORMALISED, REWORDED, TYPO, DOUBTFUL = 1.0, 0.98, 0.95, 0.9, 0.7
_LONGEST_CODE, _SHORTEST_DISTINCTIVE_NAME = 3, 7
_ROOM_FOR_REWORDING = 100
_SHORTLIST, _LEAST_SIMILARITY = 60, 70
_PLACEHOLDERS = {"", "na", "nan", "nil", "none", "null", "other", "tbd", "unknown"}


class Match(NamedTuple):
    key: str | None  # It is None unless the match is accepted.
    candidate: str | None  # The likeliest entry, accepted or not. None if nothing is near.
    confidence: float


NO_MATCH = Match(None, None, 0.0)


class Matcher:
    """Matches values to the keys of a list, given each key's spellings. The key is a spelling too.

    Where several entries fit equally, the first in the list is the candidate.
    """

    def __init__(self, spellings: Mapping[str, Iterable[str]]) -> None:
        self._positions = {key: position for position, key in enumerate(spellings)}
        self.keys: Collection[str] = self._positions.keys()
        # Each maps a spelling, in the form that one step compares, to the keys that have it.
        self._exact: dict[str, set[str]] = defaultdict(set)
        self._codes: dict[str, set[str]] = defaultdict(set)
        self._names: dict[str, set[str]] = defaultdict(set)
        self._reworded: dict[str, set[str]] = defaultdict(set)
        # This maps a form in `_names` or `_reworded` back to its spellings.
        self._as_listed: dict[str, set[str]] = defaultdict(set)
        for key, names in spellings.items():
            for spelling in {key.strip(), *map(str.strip, names)} - {""}:
                self._add(key, spelling)
        # With these two, a value is compared with a few names only, however long the list is.
        self._by_deletion = _inverted_index(self._as_listed, _deletions)
        self._by_trigram = _inverted_index(sorted(self._names), text.trigrams)
        self._longest_value = max(map(len, self._exact), default=0) + _ROOM_FOR_REWORDING

    def match(self, value: str) -> Match:
        if value in self.keys:
            return Match(value, value, EXACT)
        value = value.strip()
        if len(value) > self._longest_value:
            return NO_MATCH
        if match := self._verdict(self._exact.get(value, ()), EXACT):
            return match
        names = [joined(reading) for reading in readings(value)]
        if (match := self._verdict(_keys_of(names, self._names), NORMALISED)) or names[0] in _PLACEHOLDERS:
            return match or NO_MATCH
        if len(names[0]) <= _LONGEST_CODE:
            return self._match_code(value) or NO_MATCH
        return self._match_reworded(value) or self._match_typo(value) or self._last_resort(value) or NO_MATCH

    def neighbours(self, form: str) -> set[str]:
        """Finds the names that are one edit away. Both become equal when each loses at most one character."""
        found = {name for shortened in _deletions(form) for name in self._by_deletion.get(shortened, ())}
        return {name for name in found if OSA.distance(form, name) == 1}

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
        """Accepts a single key if the confidence is high enough. Of several, the first is left for review."""
        if not keys:
            return None
        first = min(keys, key=self._positions.__getitem__)
        if len(keys) == 1 and confidence > DOUBTFUL:
            return Match(first, first, confidence)
        return Match(None, first, min(confidence, DOUBTFUL))

    def _match_code(self, value: str) -> Match | None:
        if keys := self._codes.get(code_form(value)):
            return self._verdict(keys, NORMALISED if self._may_be_code(value) else DOUBTFUL)
        return self._verdict(self._codes.get(compact(value), ()), DOUBTFUL)

    def _may_be_code(self, value: str) -> bool:
        # Capitals in the middle are deliberate: mW is not MW.
        return value in (value.lower(), value.upper(), value.title())

    def _match_reworded(self, value: str) -> Match | None:
        return self._verdict(_keys_of(rewordings(value), self._reworded), REWORDED)

    def _match_typo(self, value: str) -> Match | None:
        forms = {compact(value), *rewordings(value)}
        neighbours = [name for form in forms for name in self.neighbours(form)]
        keys = _keys_of(neighbours, self._names) | _keys_of(neighbours, self._reworded)
        spellings = (spelling for neighbour in neighbours for spelling in self._as_listed[neighbour])
        is_typo = len(keys) == 1 and any(self._may_be_typo(value, spelling) for spelling in spellings)
        return self._verdict(keys, TYPO if is_typo else DOUBTFUL)

    def _may_be_typo(self, value: str, spelling: str) -> bool:
        is_slip = text.keeps_the_letters(value, spelling) or not self._may_be_another_name(value, spelling)
        return is_slip and text.could_be_typo(value, spelling)

    def _may_be_another_name(self, value: str, spelling: str) -> bool:
        # Replacing a letter of a short name often makes another, as Manta and Yalta are made from Malta.
        return len(text.letters(value)) == len(text.letters(spelling)) < _SHORTEST_DISTINCTIVE_NAME

    def _last_resort(self, value: str) -> Match | None:
        """Offers for review a similar name that shares the value's rarest trigrams, or else a part of it."""
        form, shortlist = compact(value), list[str]()
        for names in sorted(filter(None, map(self._by_trigram.get, text.trigrams(form))), key=len):
            shortlist += names[:_SHORTLIST]
            if len(shortlist) >= _SHORTLIST:
                break
        if best := process.extractOne(form, shortlist, scorer=fuzz.ratio, score_cutoff=_LEAST_SIMILARITY):
            return self._verdict(self._names[best[0]], round(DOUBTFUL * (best[1] / 100), 2))
        return self._verdict(_keys_of(map(compact, parts(value)), self._names), DOUBTFUL / 2)


def _inverted_index(names: Iterable[str], terms_of: Callable[[str], Iterable[str]]) -> dict[str, list[str]]:
    index = defaultdict(list)
    for name in names:
        for term in terms_of(name):
            index[term].append(name)
    return index


def _deletions(form: str) -> set[str]:
    return {form[:at] + form[at + 1 :] for at in range(len(form) + 1)}


def _keys_of(names: Iterable[str], index: Mapping[str, set[str]]) -> set[str]:
    return {key for name in names for key in index.get(name, ())}
