"""The built-in list of countries. Its names come from CLDR, from iso-codes and from `countries.yml`."""

import gettext
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cache
from pathlib import Path

import pycountry
from babel import Locale
from babel.core import get_global
from more_itertools import map_reduce

from dq_monitor.cleaning.matching import text
from dq_monitor.cleaning.matching.matcher import DOUBTFUL, REWORDED, Match, Matcher
from dq_monitor.cleaning.matching.text import compact, trigrams
from dq_monitor.project.settings import parse_yaml

_KNOWN = parse_yaml(Path(__file__).with_suffix(".yml").read_bytes())
_ARTICLES, _FORMS_OF_STATE = set(_KNOWN["articles"]), set(_KNOWN["forms_of_state"])
_USUAL_WORD = {word: usual for usual, others in _KNOWN["synonyms"].items() for word in others}
_STATE_OF = {key: state for state, keys in _KNOWN["territories"].items() for key in keys}
# Across so many languages, almost any short word is one edit from some country's name.
_SHORTEST_TRANSLATION_WITH_TYPOS = 7
_REWRITES = [
    (re.compile(r"[/;|+]"), " and "),
    (re.compile(r"['\u2019](?=s\b)|\b[dl]['\u2019]", re.IGNORECASE), ""),  # People's, l'Inde
    (re.compile(r"\b\u043e-\u0432\u0430?\b"), "острова"),  # CLDR abbreviates it so.
    (re.compile(r"\b\u0627\u0644(?=\w\w)"), ""),  # The Arabic article is a prefix.
    (re.compile("(共和国|王国|联邦)"), r" \1 "),  # Chinese has no spaces.
]
# In `Lebanon, DE` and `Angola (LA)`, the last word is a state of the US and not an article.
_ENDS_IN_STATE = re.compile(r"^[^,(]+[, ]+(?i:de|la)\W*$|\((DE|LA)\)$")
# A bag of words: those of a name, sorted, and without articles.
_Bag = tuple[str, ...]


@cache
def country_matcher() -> Matcher:
    """Returns the matcher whose keys are ISO 3166 alpha-2 codes, and XK for Kosovo."""
    return _CountryMatcher()


class _CountryMatcher(Matcher):
    def __init__(self) -> None:
        codes = {one.alpha_2: [one.alpha_3, one.numeric] for one in pycountry.countries} | {"XK": ["XKX"]}
        # The order decides which of two namesakes is the candidate.
        codes = {likelier: codes[likelier] for likelier, _ in _KNOWN["namesakes"]} | codes
        names = _names_in("en", str, codes)
        for key, everyday in _KNOWN["everyday_names"].items():
            names[key].update(everyday)
        self._english = set[str]().union(*names.values())
        for cldr, iso in _KNOWN["languages"].items():
            translate = gettext.translation("iso3166-1", pycountry.LOCALES_DIR, [iso]).gettext
            for key, translated in _names_in(cldr, translate, codes).items():
                names[key] |= translated
        super().__init__({key: [*codes[key], *names[key]] for key in codes})
        self._bags = _BagIndex(names)
        self._not_countries = set(map(compact, _other_names()))
        self._usual_trigrams = {trigram for name in self._not_countries for trigram in trigrams(name)}

    def _may_be_code(self, value: str) -> bool:
        # `Li` and `Guy` are people, while `Uk` and `Usa` can be nothing else.
        is_name = value.istitle() and value.upper() not in self._english
        is_word = text.code_form(value) in _KNOWN["words_that_are_codes"]
        return not (is_name or is_word) and super()._may_be_code(value)

    def _match_reworded(self, value: str) -> Match | None:
        match = super()._match_reworded(value)
        return match or self._verdict(self._bags.reordered(value) or self._named_twice(value), REWORDED)

    def _named_twice(self, value: str) -> set[str]:
        """Finds the country of `DE - Germany` or `Myanmar (Burma)`."""
        halves = text.parts(value)
        if len(halves) != 2 or "," in value:  # `Malta, MT` is in Montana.
            return set()
        first, second = map(self.match, halves)
        is_sure = min(first.confidence, second.confidence) >= REWORDED
        return {first.key} if is_sure and first.key and first.key == second.key else set()

    def _match_typo(self, value: str) -> Match | None:
        typo, extended = super()._match_typo(value), self._bags.extended(value)
        # `Republic of Ireland` is one edit from the Republic of Iceland.
        is_in_doubt = typo and extended - {typo.candidate}
        return self._verdict(extended, DOUBTFUL if is_in_doubt else REWORDED) or typo

    def _may_be_typo(self, value: str, spelling: str) -> bool:
        is_distinctive = spelling in self._english or len(spelling) >= _SHORTEST_TRANSLATION_WITH_TYPOS
        if not (is_distinctive or text.keeps_the_letters(value, spelling)):
            return False
        return compact(value) not in self._not_countries and super()._may_be_typo(value, spelling)

    def _may_be_another_name(self, value: str, spelling: str) -> bool:
        # `Manta` reads like a name, while no known place or language has the `msl` of `Mslta`.
        new = set(trigrams(compact(value))) - set(trigrams(compact(spelling)))
        return super()._may_be_another_name(value, spelling) and new <= self._usual_trigrams


class _BagIndex:
    """Recognises a country's name with its words in any order, and amid other words of its own names."""

    def __init__(self, names: Mapping[str, Iterable[str]]) -> None:
        self._keys: dict[_Bag, set[str]] = defaultdict(set)
        self._vocabulary = {key: set(_FORMS_OF_STATE) for key in names}
        for key, spellings in names.items():
            for bag in (bag for spelling in spellings for bag in _bags(spelling)):
                if not set(bag) <= _KNOWN["synonyms"].keys():  # Iceland is Island in German.
                    self._keys[bag].add(key)
                    self._vocabulary[key].update(bag)
        # A bag is filed under its longest word, which is seldom as common as `republic`.
        rarity = {word: (word not in _FORMS_OF_STATE, len(word)) for bag in self._keys for word in bag}
        self._by_word = map_reduce(self._keys, lambda bag: max(bag, key=rarity.__getitem__))

    def reordered(self, value: str) -> set[str]:
        """Finds the countries that have a name of just these words, as in `Korea, South`."""
        return {key for bag in _bags(value) for key in self._keys.get(bag, ())}

    def extended(self, value: str) -> set[str]:
        """Finds the countries that the value names and that explain its other words: `Egypt, Arab Rep.`"""
        bag = next(iter(_bags(value)), ())
        if len(present := set(bag)) < len(bag):  # Sudan, South Sudan
            return set()
        names = [name for word in bag for name in self._by_word.get(word, ()) if present.issuperset(name)]
        named = {key for name in names for key in self._keys[name]}
        return {key for key in named if self._explains(key, present, names)}

    def _explains(self, key: str, words: set[str], names: list[_Bag]) -> bool:
        # A territory may come with its state: `Greenland, Denmark`.
        own = [set(name) for name in names if not self._keys[name].isdisjoint([key, _STATE_OF.get(key)])]
        # Each word of `Mexico, United States` is in a name of Mexico, yet it names two countries.
        names_no_other = all(any(longer.issuperset(name) for longer in own) for name in names)
        return names_no_other and words <= self._vocabulary[key].union(*own)


def _bags(name: str) -> list[_Bag]:
    if _ENDS_IN_STATE.search(name):
        return []
    for pattern, replacement in _REWRITES:
        name = pattern.sub(replacement, name)
    readings = map(text.in_full, text.readings(name))
    return [tuple(sorted(_USUAL_WORD.get(w, w) for w in words if w not in _ARTICLES)) for words in readings]


def _names_in(language: str, translate: Callable[[str], str], keys: Iterable[str]) -> dict[str, set[str]]:
    """Returns each country's names in one language. `Palestine, State of` also gives `Palestine`."""
    territories, names, short = Locale.parse(language).territories, {}, defaultdict(set)
    for key in keys:
        country = pycountry.countries.get(alpha_2=key)
        english = (getattr(country, field, None) for field in ("name", "official_name", "common_name"))
        names[key] = {territories[key], *map(translate, filter(None, english))}
        # Each half of Saint Martin would get the other's everyday name.
        if country and key not in ("MF", "SX"):
            separator = "," if "," in country.name else "("
            if separator in country.name and separator in translate(country.name):
                short[key] = {translate(country.name).partition(separator)[0].strip()}
    short["CG"] = {translate("Congo")} - {translate("Republic of the Congo")}
    # `Korea` goes to both.
    for one, other in _KNOWN["namesakes"]:
        short[one] = short[other] = short[one] | short[other]
    return {key: names[key] | short[key] for key in names}


def _other_names() -> Iterator[str]:
    """Lists regions, provinces, cities, languages and words, some of which are one letter from a country."""
    yield from _KNOWN["look_alikes"]
    yield from (subdivision.name for subdivision in pycountry.subdivisions)
    yield from (zone.rpartition("/")[2] for zone in get_global("zone_territories"))
    yield from Locale("en").languages.values()
    for language in _KNOWN["languages"]:
        yield from (name for code, name in Locale.parse(language).territories.items() if code.isdigit())
