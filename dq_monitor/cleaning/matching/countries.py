"""The built-in list of countries."""

from functools import cache

from dq_monitor.cleaning.matching import country_names
from dq_monitor.cleaning.matching.everyday import WORDS_THAT_ARE_CODES
from dq_monitor.cleaning.matching.indexes import trigrams
from dq_monitor.cleaning.matching.long_forms import LongForms
from dq_monitor.cleaning.matching.matcher import DOUBTFUL, REWORDED, Match, Matcher
from dq_monitor.cleaning.matching.text import code_form, compact, parts
from dq_monitor.cleaning.matching.typos import keeps_the_letters

# Across so many languages, almost any short word is one edit from some country's name.
_SHORTEST_TRANSLATION_WITH_TYPOS = 7


@cache
def country_matcher() -> Matcher:
    """Matches to ISO 3166 alpha-2 codes, and XK for Kosovo."""
    return _CountryMatcher()


class _CountryMatcher(Matcher):
    def __init__(self) -> None:
        english, translated = country_names.english_names(), country_names.translated_names()
        names = {key: english[key] | translated[key] for key in english}
        super().__init__({key: [*codes, *names[key]] for key, codes in country_names.codes().items()})
        self._english = set[str]().union(*english.values())
        self._long_forms = LongForms(names)
        self._not_countries = {compact(name) for name in country_names.other_names()}
        self._usual_trigrams = {trigram for name in self._not_countries for trigram in trigrams(name)}

    def _may_be_code(self, value: str) -> bool:
        # `Li` and `Guy` are people, while `Uk` and `Usa` can be nothing else.
        is_name = value.istitle() and value.upper() not in self._english
        return not is_name and code_form(value) not in WORDS_THAT_ARE_CODES and super()._may_be_code(value)

    def _match_reworded(self, value: str) -> Match | None:
        return (
            super()._match_reworded(value)
            or self._verdict(self._long_forms.reordered(value), REWORDED)
            or self._verdict(self._named_twice(value), REWORDED)
        )

    def _named_twice(self, value: str) -> set[str]:
        """The country of `DE - Germany` or `Myanmar (Burma)`."""
        halves = parts(value)
        if len(halves) != 2 or "," in value:  # `Malta, MT` is in Montana.
            return set()
        first, second = (self.match(half) for half in halves)
        is_sure = min(first.confidence, second.confidence) >= REWORDED
        return {first.key} if is_sure and first.key and first.key == second.key else set()

    def _match_typo(self, value: str) -> Match | None:
        typo, extended = super()._match_typo(value), self._long_forms.extended(value)
        if typo and extended - {typo.candidate}:
            # `Republic of Ireland` is one edit from the Republic of Iceland.
            return self._verdict(extended, DOUBTFUL)
        return self._verdict(extended, REWORDED) or typo

    def _may_be_typo(self, value: str, spelling: str) -> bool:
        is_distinctive = spelling in self._english or len(spelling) >= _SHORTEST_TRANSLATION_WITH_TYPOS
        return (
            (is_distinctive or keeps_the_letters(value, spelling))
            and compact(value) not in self._not_countries
            and super()._may_be_typo(value, spelling)
        )

    def _may_be_another_name(self, value: str, spelling: str) -> bool:
        # `Manta` reads like a name, while no known place or language has the `msl` of `Mslta`.
        new = set(trigrams(compact(value))) - set(trigrams(compact(spelling)))
        return super()._may_be_another_name(value, spelling) and new <= self._usual_trigrams
