"""The names of countries, and of what could be mistaken for one, from CLDR and iso-codes."""

import gettext
from collections.abc import Callable, Iterator, Mapping
from functools import cache

import pycountry
from babel import Locale
from babel.core import get_global

from dq_monitor.cleaning.matching.everyday import EVERYDAY_NAMES, LOOK_ALIKES, NAMESAKES, REPUBLIC_OF_CHINA

# As CLDR calls each language, and as iso-codes does.
_LANGUAGES = {
    **{code: code for code in ("ar", "de", "es", "fr", "hi", "id", "it", "ja", "ko", "nl", "pl", "ru", "tr")},
    "pt": "pt_BR",
    "pt_PT": "pt",
    "zh": "zh_CN",
    "zh_Hant": "zh_TW",
}


def codes() -> dict[str, list[str]]:
    """The alpha-3 and numeric codes of each alpha-2 code. Kosovo's are customary, not ISO's."""
    known = {each.alpha_2: [each.alpha_3, each.numeric] for each in pycountry.countries} | {"XK": ["XKX"]}
    # The order decides which of two namesakes is the candidate.
    return {likelier: known[likelier] for likelier, _ in NAMESAKES} | known


def english_names() -> dict[str, set[str]]:
    names = _names_in(Locale("en").territories, translate=str)
    for key, everyday in [*EVERYDAY_NAMES.items(), ("CN", REPUBLIC_OF_CHINA), ("TW", REPUBLIC_OF_CHINA)]:
        names[key].update(everyday)
    return names


def translated_names() -> dict[str, set[str]]:
    languages = [
        _names_in(
            Locale.parse(cldr).territories,
            gettext.translation("iso3166-1", pycountry.LOCALES_DIR, [iso]).gettext,
        )
        for cldr, iso in _LANGUAGES.items()
    ]
    return {key: {name for names in languages for name in names[key]} for key in codes()}


def other_names() -> Iterator[str]:
    """Regions, provinces, cities, languages and words, some of them one letter from a country."""
    yield from LOOK_ALIKES
    yield from (subdivision.name for subdivision in pycountry.subdivisions)
    yield from (zone.rpartition("/")[2] for zone in get_global("zone_territories"))
    yield from Locale("en").languages.values()
    for language in _LANGUAGES:
        yield from (name for code, name in Locale.parse(language).territories.items() if code.isdigit())


def _names_in(cldr: Mapping[str, str], translate: Callable[[str], str]) -> dict[str, set[str]]:
    """One language's names. `Palestine, State of` also gives `Palestine`, and `Korea` goes to both."""
    iso = {key: [translate(name) for name in _iso_names(key)] for key in codes()}
    short = {key: _short_form(key, iso[key][0]) if iso[key] else set() for key in iso}
    short["CG"] = {translate("Congo")} - {translate("Republic of the Congo")}
    for one, other in NAMESAKES:
        short[one] = short[other] = short[one] | short[other]
    return {key: {cldr[key], *iso[key], *short[key]} for key in iso}


def _short_form(key: str, name: str) -> set[str]:
    """What comes before the comma or bracket, where the English name has one too."""
    mark = "," if "," in _iso_names(key)[0] else "("
    is_qualified = mark in name and mark in _iso_names(key)[0]
    # Each half of Saint Martin would get the other's everyday name.
    return {name.partition(mark)[0].strip()} if is_qualified and key not in ("MF", "SX") else set()


@cache
def _iso_names(key: str) -> list[str]:
    country = pycountry.countries.get(alpha_2=key)
    fields = ("name", "official_name", "common_name")
    return [getattr(country, field) for field in fields if hasattr(country, field)]
