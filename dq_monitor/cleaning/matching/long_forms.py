"""Recognises a country's name in any order, and amid other words of that country's own names."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping

from dq_monitor.cleaning.matching.everyday import TERRITORIES
from dq_monitor.cleaning.matching.text import in_full, readings

_ARTICLES_BY_LANGUAGE = {
    "en": "the of",
    "fr": "le la les de du des",
    "es": "el los las del",
    "de": "der die das von",
    "it": "di della",
    "pt": "do da dos",
    "nl": "van het",
}
_ARTICLES = {word for words in _ARTICLES_BY_LANGUAGE.values() for word in words.split()}
_SAME_WORDS = {
    "and": "et y e und en и و",
    "republic": "republique republica republik repubblica republiek республика جمهورية 共和国",
    "kingdom": "royaume reino konigreich koenigreich regno королевство مملكة 王国",
    "commonwealth": "mancomunidad содружество كومنولث",
    "union": "союз اتحاد",
    "islands": "island is isl ile iles isla islas insel inseln остров острова جزيرة جزر",
    "saint": "sainte san santa santo sankt sao",
    "federal": "fed federated federale federative",
    "federation": "联邦",
    "states": "sts",
    "special": "speciale especial",
    "administrative": "administrativa",
    "equatorial": "eq",
    "north": "n",
    "south": "s",
}
_USUAL_WORD = {word: usual for usual, others in _SAME_WORDS.items() for word in others.split()}
_ANY_COUNTRY = {"republic", "kingdom", "commonwealth", "union", "federation"}
_STATE_OF = {key: state for state, keys in TERRITORIES.items() for key in keys.split()}
_REWRITES = [
    (re.compile(r"[/;|+]"), " and "),
    (re.compile(r"['\u2019](?=s\b)|\b[dl]['\u2019]", re.IGNORECASE), ""),  # People's, l'Inde
    (re.compile(r"\b\u043e-\u0432\u0430?\b"), "острова"),  # As CLDR abbreviates it.
    (re.compile(r"\b\u0627\u0644(?=\w\w)"), ""),  # The Arabic article is a prefix.
    (re.compile("(共和国|王国|联邦)"), r" \1 "),  # Chinese has no spaces.
]
# In `Lebanon, DE` and `Angola (LA)`, the last word is a state of the US and not an article.
_ENDS_IN_STATE = re.compile(r"^[^,(]+[, ]+(?i:de|la)\W*$|\((DE|LA)\)$")

Bag = tuple[str, ...]


class LongForms:
    def __init__(self, names: Mapping[str, Iterable[str]]) -> None:
        self._keys: dict[Bag, set[str]] = defaultdict(set)
        self._vocabulary = {key: set(_ANY_COUNTRY) for key in names}
        for key, spellings in names.items():
            for bag in (bag for spelling in spellings for bag in _bags(spelling)):
                if set(bag) <= _SAME_WORDS.keys():  # Iceland is Island in German.
                    continue
                self._keys[bag].add(key)
                self._vocabulary[key].update(bag)
        # Under its longest word, which is seldom as common as `republic`.
        self._by_word: dict[str, list[Bag]] = defaultdict(list)
        for bag in self._keys:
            self._by_word[max(bag, key=lambda word: (word not in _ANY_COUNTRY, len(word)))].append(bag)

    def reordered(self, value: str) -> set[str]:
        """The countries that have a name of just these words: `Korea, South`."""
        return {key for bag in _bags(value) for key in self._keys.get(bag, ())}

    def extended(self, value: str) -> set[str]:
        """The countries that the value names, and that account for its other words: `Egypt, Arab Rep.`"""
        bag = next(iter(_bags(value)), ())
        present = set(bag)
        if len(present) < len(bag):  # Sudan, South Sudan
            return set()
        names = [name for word in bag for name in self._by_word.get(word, ()) if present.issuperset(name)]
        named = {key for name in names for key in self._keys[name]}
        return {key for key in named if self._accounts_for(key, present, names)}

    def _accounts_for(self, key: str, words: set[str], names: list[Bag]) -> bool:
        # A territory may come with its state: `Greenland, Denmark`.
        own = [set(name) for name in names if not self._keys[name].isdisjoint([key, _STATE_OF.get(key)])]
        # Each word of `Mexico, United States` is in a name of Mexico, yet it names two countries.
        names_no_other = all(any(longer.issuperset(name) for longer in own) for name in names)
        return names_no_other and words <= self._vocabulary[key].union(*own)


def _bags(text: str) -> list[Bag]:
    """The sorted words of each reading of a text, without articles."""
    if _ENDS_IN_STATE.search(text):
        return []
    for pattern, replacement in _REWRITES:
        text = pattern.sub(replacement, text)
    return [
        tuple(sorted(_USUAL_WORD.get(word, word) for word in in_full(reading) if word not in _ARTICLES))
        for reading in readings(text)
    ]
