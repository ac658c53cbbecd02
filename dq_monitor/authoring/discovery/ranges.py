"""Suggests the range that a column's numbers or dates lie in."""

from decimal import ROUND_CEILING, ROUND_FLOOR, Decimal
from math import floor, log10

from dq_monitor.authoring.add.names import SUGGESTIONS, has_word, needs_quotes
from dq_monitor.authoring.add.profile import Column
from dq_monitor.authoring.discovery.sample import Sample, SuggestedRule, type_of

_MIN_FOR_SIGN, _MIN_FOR_RANGE = 20, 50
# The bulk lies between these quantiles, which leaves room for much dirt at either end.
_BULK = [0.15, 0.85]
# An outlier is so many times the bulk's width away from it.
_WIDTHS = 4
_REAL_YEARS = 1902, 2098


def not_negative(sample: Sample, column: Column) -> SuggestedRule | None:
    filled, negative = sample.measure(f"count({column.cell})", f"count(*) filter ({column.cell} < 0)")
    may_be_negative = "key" in column.hints or has_word(column.name, SUGGESTIONS["signed_name"])
    if may_be_negative or filled < _MIN_FOR_SIGN or negative > 0.05 * filled:
        return None
    description = f"{column.name} is not negative."
    evidence = f"{negative:,} of {filled:,} values are negative"
    arguments = {"condition": f"{column.cell} >= 0"}
    return SuggestedRule(
        column, "meets_condition", "is_not_negative", description, evidence, negative, arguments
    )


def no_outliers(sample: Sample, column: Column) -> SuggestedRule | None:
    """Fences the bulk in, on each side where some values are far from it. Digits in a text count too."""
    number = written = column.cell
    if column in sample.texts:
        if column.matches(r"-?[1-9]\d{0,14}|0") < 0.9 * column.filled or needs_quotes(column.name):
            return None
        number = f"try_cast(regexp_extract({number}, '^-?[0-9.]+$') as double)"
        written = f'{{{{ dq_sap_number("{written}") }}}}'
    # The fences would tell of sensitive values.
    if column.sensitivity or column.hints & {"key", "code"} or column.filled < _MIN_FOR_RANGE:
        return None
    match _fences(sample, number):
        case None, None:
            return None
        case None, high:
            condition, words = f"<= {high:f}", f"at most {high:f}"
        case low, None:
            condition, words = f">= {low:f}", f"at least {low:f}"
        case low, high:
            condition = words = f"between {low:f} and {high:f}"
    if not (failing := sample.count(f"not {number} {condition}")):
        return None
    description, evidence = f"{column.name} is {words}.", f"all but a few far values are {words}"
    arguments = {"condition": f"{written} {condition}"}
    return SuggestedRule(column, "meets_condition", "is_in_range", description, evidence, failing, arguments)


def _fences(sample: Sample, number: str) -> tuple[Decimal | None, Decimal | None]:
    is_finite = f"isfinite({number})"
    bulk, least = sample.measure(
        f"quantile_disc({number}, {_BULK}) filter ({number} != 0 and {is_finite})",
        f"quantile_disc({number}, 0.02) filter ({is_finite})",
    )
    start, end = bulk or (0, 0)
    # Years are often all the same, and go on rising.
    width = max(end - start, 3 if _REAL_YEARS[0] < start < _REAL_YEARS[1] else 0)
    if not (reach := _WIDTHS * width * (2 if start < 0 < end else 1)):
        return None, None
    high, halfway, scale = end + reach, end + reach / 2, reach
    # Sizes such as amounts spread by factors.
    if start > 0 and (end > 2 * start or least == 0):
        spread = max(end / start, 3)
        high, halfway = end * spread**1.5, end * spread**0.75
        scale = high

    def has_outliers(is_far: str, is_halfway: str) -> bool:
        """A long tail thins out, so that most of what lies beyond halfway would not be far."""
        return 2 * sample.count(f"{number} {is_far}") > sample.count(f"{number} {is_halfway}")

    has_low = has_outliers(f"< {start - reach}", f"< {start - reach / 2}")
    return (
        _rounded(start - reach, reach, ROUND_FLOOR) if has_low else None,
        _rounded(high, scale, ROUND_CEILING) if has_outliers(f"> {high}", f"> {halfway}") else None,
    )


def _rounded(fence: float, scale: float, direction: str) -> Decimal:
    step = Decimal(1).scaleb(floor(log10(scale)) - 1)
    return (Decimal(fence) / step).to_integral_value(direction) * step


def real_dates(sample: Sample, column: Column) -> SuggestedRule | None:
    """Finds stand-ins such as 1900-01-01 and 2999-12-31. At a period's end, one leaves it open."""
    first, last = _REAL_YEARS
    years = f">= {first}" if "end" in column.hints else f"between {first} and {last}"
    condition = f"extract(year from {column.cell}) {years}"
    # Infinity has no year. An instant cannot be compared with a date on every engine.
    if type_of(column) == "date":
        condition = f"{column.cell} >= date '{first}-01-01'"
        condition += "" if "end" in column.hints else f" and {column.cell} <= date '{last}-12-31'"
    if not 0 < (failing := sample.count(f"not ({condition})")) <= 0.1 * column.filled:
        return None
    description, evidence = f"{column.name} is no placeholder.", f"all but a few years are {years}"
    arguments = {"condition": condition}
    return SuggestedRule(
        column, "meets_condition", "is_no_placeholder", description, evidence, failing, arguments
    )
