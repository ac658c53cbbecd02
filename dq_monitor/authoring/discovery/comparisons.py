"""Finds how the columns of one row relate: dates that come in order, and amounts that add up."""

from collections.abc import Callable, Iterable
from itertools import combinations
from math import prod

from dq_monitor.authoring.add.profile import Column, is_nearly
from dq_monitor.authoring.discovery.sample import Sample, SuggestedRule, type_of

_MIN_ROWS, _MOST_COLUMNS, _SCREENED_ROWS = 20, 15, 60
# A cent, which rounding may lose.
_TOLERANCE = 0.011
_FORMULAS: list[tuple[str, str, Callable[[Iterable[float]], float], int]] = [
    ("+", "sum", sum, 2),
    ("*", "product", prod, 2),
    ("+", "sum", sum, 3),
]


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
    description, evidence = (
        f"{end.name} is not before {start.name}.",
        f"it holds in {ordered:,} of {both:,} rows",
    )
    claim = f"is_not_before_{'start' if start is named else start.alias}"
    arguments = {"condition": f"{start.cell} <= {end.cell}"}
    return SuggestedRule(end, "meets_condition", claim, description, evidence, both - ordered, arguments)


def totals(sample: Sample) -> dict[Column, SuggestedRule]:
    """Finds each amount that is the sum or the product of others."""
    columns = [one for one in sample.numbers if "key" not in one.hints][:_MOST_COLUMNS]
    if len(columns) < 3:
        return {}
    rows = sample.rows(
        f"select {', '.join(c.cell for c in columns)} from {sample.table} limit {10 * _SCREENED_ROWS}"
    )
    values = dict(zip(columns, zip(*rows, strict=True), strict=False))
    rules: dict[Column, SuggestedRule] = {}
    for sign, word, formula, count in _FORMULAS:
        for parts in combinations(values, count):
            # With a zero or a one, any two equal columns would do.
            telling = (
                n for n in range(len(rows)) if all(values[one][n] not in (None, 0, 1) for one in parts)
            )
            results = {
                n: formula(values[one][n] for one in parts)
                for n, _ in zip(telling, range(_SCREENED_ROWS), strict=False)
            }
            for total in values.keys() - {*parts, *rules} if len(set(results.values())) >= 10 else ():
                if sum(
                    abs((values[total][n] or 0) - one) < _TOLERANCE for n, one in results.items()
                ) < 0.7 * len(results):
                    continue
                condition = (
                    f"abs({total.cell} - ({f' {sign} '.join(one.cell for one in parts)})) < {_TOLERANCE}"
                )
                holding, judged = sample.measure(f"count(*) filter ({condition})", f"count({condition})")
                if judged >= _MIN_ROWS and holding >= 0.85 * judged:
                    description = f"{total.name} is {f' {sign} '.join(one.name for one in parts)}."
                    evidence, arguments = (
                        f"it holds in {holding:,} of {judged:,} rows",
                        {"condition": condition},
                    )
                    rules[total] = SuggestedRule(
                        total,
                        "meets_condition",
                        f"is_the_{word}",
                        description,
                        evidence,
                        judged - holding,
                        arguments,
                    )
    return rules
