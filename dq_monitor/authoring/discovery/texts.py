"""Suggests rules on a column's values: a list of the allowed ones, no misspellings and no placeholders."""

import re
from collections.abc import Mapping

from rapidfuzz.distance import Hamming

from dq_monitor.authoring.add.names import SUGGESTIONS, VOCABULARY, has_word
from dq_monitor.authoring.add.profile import Column
from dq_monitor.authoring.discovery.sample import Sample, SuggestedRule
from dq_monitor.common.errors import listed
from dq_monitor.quality.corrections import slips_between

_MIN_FOR_LIST, _MAX_ACCEPTED_VALUES = 50, 10
# A column with more different values has no list, however many of them are misspelt.
_MAX_VALUES = 500
_FILLERS = [word.lower() for case in ("in_any_case", "as_spelt") for word in VOCABULARY["placeholders"][case]]
_FILLERS += SUGGESTIONS["fillers"]


def accepted_values(sample: Sample, column: Column) -> SuggestedRule | None:
    """Lists the frequent values, if the others are their misspellings, or are few and far rarer."""
    counts = sample.counts(column.cell, _MAX_VALUES + 1)
    filled = sum(counts.values())
    if column.sensitivity or filled < _MIN_FOR_LIST or len(counts) > _MAX_VALUES:
        return None
    usual, strays = dict[str, int](), [0]
    for value, n in counts.items():
        is_misspelt = any(_is_misspelling(value, one, counts) for one in usual)
        if is_misspelt or (_is_filler(value) and n < filled / 5):
            continue
        if n >= max(3, filled / 200):
            usual[value] = n
        else:
            strays.append(n)
    values, covered = sorted(usual), sum(usual.values())
    has_long_tail = sum(strays) > max(0.02 * filled, 3) or max(strays) * 4 > min(usual.values(), default=0)
    # One value alone is a rule only if it gets misspelt. Otherwise next week may bring a second.
    is_chance = len(values) == 1 and filled - covered - sum(strays) < 3
    if (
        has_long_tail
        or is_chance
        or not 0 < len(values) <= _MAX_ACCEPTED_VALUES
        or _are_periods(column, values)
    ):
        return None
    # dbt pastes the values into SQL, and renders them as Jinja.
    if not all(re.fullmatch(r"[^'\\{}\n]{1,100}", value) for value in values):
        return None
    description = f"{column.name} is one of {', '.join(values)}."
    evidence = f"{covered:,} of {filled:,} values are one of {len(values)}"
    failing = filled - covered
    return SuggestedRule(
        column, "accepted_values", "is_known", description, evidence, failing, {"values": values}
    )


def _is_misspelling(value: str, right: str, counts: Mapping[str, int]) -> bool:
    """A slip seldom replaces the same letter in the same way, so such a value must be far rarer."""
    times_rarer = counts[right] / counts[value]
    if len(value) == len(right) and sorted(value.lower()) != sorted(right.lower()):
        is_near = Hamming.distance(value, right) <= max(1, len(right) // 4)
        return times_rarer >= 50 and is_near and not value.isdigit()
    if times_rarer < 5 or (slips := slips_between(value, right)) is None:
        return False
    # Slips take many forms. A short code that outnumbers all others, as I1 beside SI1, is a code of its own.
    rare = (one for one, n in counts.items() if one != value and 5 * n <= counts[right])
    others = (counts[one] for one in rare if slips_between(one, right) is not None)
    return not slips or len(right) > 4 or counts[value] < max(3, sum(others))


def _are_periods(column: Column, values: list[str]) -> bool:
    are_periods = all(re.fullmatch(f"(?i){SUGGESTIONS['period_value']}", value) for value in values)
    return are_periods or has_word(column.name, SUGGESTIONS["period_name"])


def no_misspellings(sample: Sample, column: Column) -> SuggestedRule | None:
    """Any column of names has some look-alikes, so it takes several, and one value in a hundred."""
    if column.matches(r".*\pL{4}.*") * 2 < column.filled:
        return None
    found = sample.failing_rows("has_no_misspellings", column)
    example = (
        f"min(format('“{{}}” for “{{}}”', {column.cell}, dq_suggestion)) filter (length({column.cell}) < 20)"
    )
    [(failing, different, pair)] = sample.rows(
        f"select count(*), count(distinct {column.cell}), {example} from {found}"
    )
    if different < 3 or not 0.01 * column.filled <= failing <= 0.3 * column.filled:
        return None
    description = f"{column.name} is spelt as in most other rows."
    evidence = f"{different:,} rare values are one slip from a frequent one"
    evidence += f", as {pair}" if pair and pair.isprintable() and not column.sensitivity else ""
    return SuggestedRule(column, "has_no_misspellings", "is_spelt_right", description, evidence, failing)


def no_placeholders(sample: Sample, column: Column) -> SuggestedRule | None:
    """A placeholder that many rows have is the column's way to say that something does not apply."""
    failing = sample.count_failing("has_no_placeholders", column, values=_FILLERS)
    if not 0 < failing <= sample.size / 5:
        return None
    found = sample.failing_rows("has_no_placeholders", column, values=_FILLERS)
    values = [one for (one,) in sample.rows(f"select distinct trim({column.cell}) from {found} order by 1")]
    evidence = "some values stand for nothing"
    if column.sensitivity:
        values = _FILLERS
    else:
        evidence += f": {listed([one or 'a blank' for one in values])}"
    description, arguments = f"{column.name} is no placeholder.", {"values": [one for one in values if one]}
    return SuggestedRule(
        column, "has_no_placeholders", "is_no_placeholder", description, evidence, failing, arguments
    )


def _is_filler(value: str) -> bool:
    return value.strip().lower() in ("", *_FILLERS)
