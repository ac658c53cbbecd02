"""Finds the names near a text without comparing it with every name."""

from collections import defaultdict
from collections.abc import Iterable

from rapidfuzz import fuzz, process
from rapidfuzz.distance import OSA

_SHORTLIST = 60
_LEAST_SIMILARITY = 70


class OneEditIndex:
    """Two texts that are one edit apart become equal when each loses at most one character."""

    def __init__(self, names: Iterable[str]) -> None:
        self._names: dict[str, list[str]] = defaultdict(list)
        for name in names:
            for shortened in _deletions(name):
                self._names[shortened].append(name)

    def neighbours(self, text: str) -> list[str]:
        """The names that differ by one character added, dropped or replaced, or by two swapped."""
        found = {name for shortened in _deletions(text) for name in self._names.get(shortened, ())}
        return sorted(name for name in found if OSA.distance(text, name) == 1)


class SimilarityIndex:
    """Compares a text only with the names that share its rarest runs of three characters."""

    def __init__(self, names: Iterable[str]) -> None:
        self._names: dict[str, list[str]] = defaultdict(list)
        for name in sorted(names):
            for trigram in trigrams(name):
                self._names[trigram].append(name)

    def nearest(self, text: str) -> tuple[str, float]:
        """The most similar name and its similarity from 0 to 1. An empty name if none is near."""
        shortlist: list[str] = []
        for names in sorted(filter(None, map(self._names.get, trigrams(text))), key=len):
            shortlist += names[:_SHORTLIST]
            if len(shortlist) >= _SHORTLIST:
                break
        best = process.extractOne(text, shortlist, scorer=fuzz.ratio, score_cutoff=_LEAST_SIMILARITY)
        return (best[0], best[1] / 100) if best else ("", 0.0)


def _deletions(text: str) -> set[str]:
    return {text[:at] + text[at + 1 :] for at in range(len(text) + 1)}


def trigrams(text: str) -> list[str]:
    padded = f" {text} "
    return [padded[at : at + 3] for at in range(len(text))]
