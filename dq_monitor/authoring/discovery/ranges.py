"""Suggests the range that a column's numbers or dates lie in."""

from decimal import ROUND_CEILING, ROUND_FLOOR, Decimal
from math import floor, log10

from dq_monitor.authoring.add.names import needs_quotes
from dq_monitor.authoring.add.profile import Column
from dq_monitor.authoring.discovery.sample import Sample, SuggestedRule

_MIN_FOR_SIGN, _MIN_FOR_RANGE = 20, 50
# The bulk lies between these quantiles, which leaves room for much dirt at either end.
_BULK = [0.15, 0.85]
# An outlier is so many times the bulk's width away from it.
_WIDTHS = 4
_REAL_YEARS = 1902, 2098


def not_negative(sample: Sample, column: Column) -> SuggestedRule | None:
    filled, negative = sample.measure(f"count({column.cell})", f"count(*) filter ({column.cell} < 0)")
    if "key" in column.hints or filled < _MIN_FOR_SIGN or negative > 0.05 * filled:
        return None
    description, evidence = (
        f"{column.name} is not negative.",
        f"{negative:,} of {filled:,} values are negative",
    )
    arguments = {"condition": f"{column.cell} >= 0"}
    return SuggestedRule(
        column, "meets_condition", "is_not_negative", description, evidence, negative, arguments
    )


def no_outliers(sample: Sample, column: Column) -> SuggestedRule | None:
    """Fences the bulk in, if that leaves out values which are no mere tail. Digits in a text count too."""
    number = written = column.cell
    if column in sample.texts:
        if column.matches(r"[1-9]\d{0,14}|0") < 0.95 * column.filled or needs_quotes(column.name):
            return None
        number, written = f"try_cast({number} as double)", f'{{{{ dq_sap_number("{number}") }}}}'
    # The fences would tell of sensitive values.
    if column.sensitivity or column.hints & {"key", "code"} or column.filled < _MIN_FOR_RANGE:
        return None
    if not (fences := _fences(sample, number)):
        return None
    low, high = fences
    condition = f"<= {high:f}" if low is None else f"between {low:f} and {high:f}"
    failing = sample.count(f"not {number} {condition}")
    if not 0 < failing <= 0.15 * column.filled:
        return None
    words = f"at most {high:f}" if low is None else condition
    description, evidence = f"{column.name} is {words}.", f"all but a few far values are {words}"
    arguments = {"condition": f"{written} {condition}"}
    return SuggestedRule(column, "meets_condition", "is_in_range", description, evidence, failing, arguments)


def _fences(sample: Sample, number: str) -> tuple[Decimal | None, Decimal] | None:
    """Sizes such as amounts spread by factors, and get only an upper fence."""
    is_finite = f"isfinite({number})"
    bulk, least = sample.measure(
        f"quantile_disc({number}, {_BULK}) filter ({number} != 0 and {is_finite})",
        f"quantile_disc({number}, 0.02) filter ({is_finite})",
    )
    if not bulk:
        return None
    start, end = bulk
    fences: tuple[Decimal | None, Decimal]
    if start > 0 and (end > 2 * start or least == 0):
        spread = max(end / start, 3)
        high = end * spread**1.5
        is_far, is_halfway = f"{number} > {high}", f"{number} > {end * spread**0.75}"
        fences = None, _rounded(high, high, ROUND_CEILING)
    else:
        # Years are often all the same, and go on rising.
        width = max(end - start, 3 if _REAL_YEARS[0] < start < _REAL_YEARS[1] else 0)
        if not width or start <= 0 <= end:
            return None
        distance, reach = f"greatest({start} - {number}, {number} - {end})", _WIDTHS * width
        is_far, is_halfway = f"{distance} > {reach}", f"{distance} > {reach / 2}"
        fences = _rounded(start - reach, reach, ROUND_FLOOR), _rounded(end + reach, reach, ROUND_CEILING)
    # A long tail thins out, so that most of what lies beyond halfway would not be far.
    return fences if 2 * sample.count(is_far) > sample.count(is_halfway) else None


def _rounded(fence: float, scale: float, direction: str) -> Decimal:
    step = Decimal(1).scaleb(floor(log10(scale)) - 1)
    return (Decimal(fence) / step).to_integral_value(direction) * step


def real_dates(sample: Sample, column: Column) -> SuggestedRule | None:
    """Finds stand-ins such as 1900-01-01 and 2999-12-31. At a period's end, one leaves it open."""
    first, last = _REAL_YEARS
    years = f">= {first}" if "end" in column.hints else f"between {first} and {last}"
    condition = f"extract(year from {column.cell}) {years}"
    if not 0 < (failing := sample.count(f"not {condition}")) <= 0.1 * column.filled:
        return None
    description, evidence = f"{column.name} is no placeholder.", f"all but a few years are {years}"
    arguments = {"condition": condition}
    return SuggestedRule(
        column, "meets_condition", "is_no_placeholder", description, evidence, failing, arguments
    )
