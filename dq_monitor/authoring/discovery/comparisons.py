"""Finds how the columns of one row relate: dates that come in order, and amounts that add up."""

from collections.abc import Callable, Iterable, Iterator
from itertools import combinations
from math import prod
from typing import NamedTuple

from more_itertools import take

from dq_monitor.authoring.add.profile import Column, is_nearly
from dq_monitor.authoring.discovery.sample import Sample, SuggestedRule, type_of

_MIN_ROWS, _MOST_COLUMNS, _SCREENED_ROWS = 20, 15, 60
# A cent, which rounding may lose.
_TOLERANCE = 0.011


class _Formula(NamedTuple):
    name: str
    sign: str
    apply: Callable[[Iterable[float]], float]
    parts: int


_FORMULAS = [_Formula("sum", "+", sum, 2), _Formula("product", "*", prod, 2), _Formula("sum", "+", sum, 3)]


def not_before(sample: Sample, end: Column) -> SuggestedRule | None:
    """Takes the start that the names point to, or else the latest date that nearly always comes earlier."""
    dates = [one for one in sample.dates[:_MOST_COLUMNS] if type_of(one) == type_of(end) and one is not end]
    starts, ends = ([one for one in sample.dates if hint in one.hints] for hint in ("start", "end"))
    named, found = dict(zip(ends, starts, strict=False)).get(end), []
    for start in [named] if named and named is not end else dates:
        a, b = start.cell, end.cell
        ordered, both, later, overlap, gap = sample.measure(
            f"count(*) filter ({a} <= {b})",
            f"count({a} <= {b})",
            f"count(*) filter ({a} < {b})",
            f"quantile_disc({a}, 0.9) > quantile_disc({b}, 0.1)",
            f"median(epoch({b}) - epoch({a}))",
        )
        # A birth long before any hiring says nothing, and nor does a copy of a date.
        is_evident = both >= _MIN_ROWS and ordered >= 0.95 * both and overlap and later >= 0.1 * both
        if is_evident or (start is named and is_nearly(ordered, both)):
            found.append((gap, start, ordered, both))
    if not found:
        return None
    _, start, ordered, both = min(found, key=lambda one: one[0])
    description = f"{end.name} is not before {start.name}."
    evidence = f"it holds in {ordered:,} of {both:,} rows"
    claim = f"is_not_before_{'start' if start is named else start.alias}"
    arguments = {"condition": f"{start.cell} <= {end.cell}"}
    return SuggestedRule(end, "meets_condition", claim, description, evidence, both - ordered, arguments)


def totals(sample: Sample) -> dict[Column, SuggestedRule]:
    """Finds each amount that is the sum or the product of others."""
    rules: dict[Column, SuggestedRule] = {}
    for total, formula, parts in _likely_totals(sample):
        sign = f" {formula.sign} "
        condition = f"abs({total.cell} - ({sign.join(one.cell for one in parts)})) < {_TOLERANCE}"
        holding, judged = sample.measure(f"count(*) filter ({condition})", f"count({condition})")
        if total not in rules and judged >= _MIN_ROWS and holding >= 0.85 * judged:
            description = f"{total.name} is {sign.join(one.name for one in parts)}."
            evidence, failing = f"it holds in {holding:,} of {judged:,} rows", judged - holding
            claim, arguments = f"is_the_{formula.name}", {"condition": condition}
            rules[total] = SuggestedRule(
                total, "meets_condition", claim, description, evidence, failing, arguments
            )
    return rules


def _likely_totals(sample: Sample) -> Iterator[tuple[Column, _Formula, tuple[Column, ...]]]:
    """Tries every formula on a few rows."""
    columns = [one for one in sample.numbers if "key" not in one.hints][:_MOST_COLUMNS]
    if len(columns) < 3:
        return
    query = f"select {', '.join(one.cell for one in columns)} from {sample.table} limit {10 * _SCREENED_ROWS}"
    rows = [dict(zip(columns, row, strict=True)) for row in sample.rows(query)]
    for formula in _FORMULAS:
        for parts in combinations(columns, formula.parts):
            # With a zero or a one, any two equal columns would do.
            telling = take(
                _SCREENED_ROWS, (r for r in rows if all(r[one] not in (None, 0, 1) for one in parts))
            )
            results = [formula.apply(row[one] for one in parts) for row in telling]
            if len(set(results)) < 10:
                continue
            for total in (one for one in columns if one not in parts):
                errors = (abs((row[total] or 0) - one) for row, one in zip(telling, results, strict=True))
                if sum(error < _TOLERANCE for error in errors) >= 0.7 * len(results):
                    yield total, formula, parts
