"""Suggests each column's type. What may be an identifier stays text, since a number would lose its zeros."""

from collections.abc import Iterator
from dataclasses import dataclass

from dq_monitor.authoring.add import words
from dq_monitor.authoring.add.layout import Layout
from dq_monitor.authoring.add.notations import Notations, settle
from dq_monitor.authoring.add.profile import Column, Profile, is_nearly
from dq_monitor.ingest import notation
from dq_monitor.project.column_types import ColumnType

ZERO_DATE = r"[-0./: ]*0[-0./: ]*"
_TIMESTAMP = ColumnType("timestamp")
_NUMBER_FORMATS = ("1234.56", "1,234.56", "1.234,56", "1 234,56", "1 234.56", "1'234.56")
_DATES = Notations(
    "date_format",
    (
        *("YYYY-MM-DD", "DD.MM.YYYY", "DD/MM/YYYY", "MM/DD/YYYY", "DD-MM-YYYY", "MM-DD-YYYY"),
        *("YYYY/MM/DD", "YYYY.MM.DD", "DD MMM YYYY", "DD-MMM-YYYY", "MMM DD, YYYY"),
    ),
    lambda choice: notation.typed("value", _TIMESTAMP, "", choice),
    r"\s*(\w+[-./ ]\w+[-./, ]+\d.*|(19|20)\d{6}(\d{6})?\s*|99991231(\d{6})?\s*)",
    # A date is hard to mistake, so a column may have more defects.
    lambda part, whole: part * 2 >= whole and part > 0,
)
# In a column of text these may be Namibia or a name.
_PLACEHOLDERS_BESIDE_NUMBERS = "trim(value) in ('NA', 'na', 'None', 'none', '.')"


@dataclass(frozen=True)
class Typed:
    kind: ColumnType
    evidence: str


def suggest_types(profile: Profile, layout: Layout) -> dict[Column, Typed]:
    absent = profile.count(_PLACEHOLDERS_BESIDE_NUMBERS)
    wholes = {column: column.filled - absent[column] for column in profile.columns if not column.own_type}
    types = _dates(profile, wholes, layout)
    types |= _numbers(profile, {c: whole for c, whole in wholes.items() if c not in types}, layout)
    for name, pattern in (("boolean", "(?i)true|false"), ("time", r"([01]?\d|2[0-3]):[0-5]\d(:[0-5]\d)?")):
        for column, matches in profile.count_matches(pattern).items():
            if column in wholes and is_nearly(matches, wholes[column]):
                types[column] = Typed(ColumnType(name), _fitting(matches, wholes[column]))
    if cells := ", ".join(f"'{column.cell}'" for column in types if absent[column]):
        profile.take_as_empty(f"cell in ({cells}) and {_PLACEHOLDERS_BESIDE_NUMBERS}")
    layout.notices += _near_misses(profile, [column for column in wholes if column not in types])
    return types


def _dates(profile: Profile, wholes: dict[Column, int], layout: Layout) -> dict[Column, Typed]:
    zeros, digits = profile.count_matches(ZERO_DATE), profile.count_matches(r"\s*\d+\s*")
    date_like = profile.count_matches(r"\s*((19|20)\d\d[01]\d[0-3]\d|99991231|0{8})\s*")
    # Eight digits are a date if the name says so, or if nearly all look like one and the name says nothing.
    candidates = {
        column: whole - zeros[column]
        for column, whole in wholes.items()
        if digits[column] * 2 <= whole
        or (not _is_identifier(column) and (column.name in words.DATE or is_nearly(date_like[column], whole)))
    }
    found = settle(_DATES, profile, candidates, layout)
    with_clock = profile.count("cast(reading as time) != '0:00'", _DATES.reading(layout.extract.date_format))
    with_zone = profile.count_matches(r".*:\d\d(\.\d+)? ?(Z|[-+]\d\d(:?\d\d)?)\s*")
    short_years = profile.count_matches(r"\d\d?[-./](\d\d?|[A-Za-z]{3})[-./]\d\d( .*)?")
    for column, whole in candidates.items():
        if column not in found and is_nearly(short_years[column], whole):
            layout.notices.append(
                f"Ambiguous, and so left as text: {column.name}. As dates, their years have two digits. "
                'Run this again with --replace and a --date-format such as "DD.MM.YY" or "MM/DD/YY".'
            )
    return {
        column: Typed(
            ColumnType("timestamptz" if with_zone[column] else "timestamp" if with_clock[column] else "date"),
            _fitting(readable, candidates[column]),
        )
        for column, readable in found.items()
    }


def _numbers(profile: Profile, wholes: dict[Column, int], layout: Layout) -> dict[Column, Typed]:
    padded, bare = profile.count_matches(r"\s*(0|\+)\d.*"), profile.count_matches(r"\s*\d+\s*|.*[\pL#].*")
    dotted = profile.count_matches(r"\s*\d+(\.\d+){2,}\s*")
    candidates = {
        column: whole
        for column, whole in wholes.items()
        if not _is_identifier(column)
        # Without a name that says so, only a sign or a fraction shows that digits are an amount.
        and (
            _is_measure(column)
            or (not padded[column] and bare[column] < column.filled and not dotted[column])
        )
    }
    numbers = _number_notations(profile, layout)
    found = settle(numbers, profile, candidates, layout)
    sizes = f"(max({notation.decimals_needed('reading')}), max(abs(try_cast(reading as double))))"
    measured = profile.measure(sizes, numbers.reading(layout.extract.number_format))
    negative = profile.count("reading like '-%'", numbers.reading(layout.extract.number_format))
    types = {}
    for column, readable in found.items():
        decimals, largest = measured[column]
        if decimals is None or decimals > 9 or largest >= 1e28:
            kind = ColumnType("double")
        elif decimals > 0 or column.name in words.MONEY or largest >= 1e18 or _shows_decimals(column, layout):
            decimals = max(decimals, 2)
            kind = ColumnType("decimal", 18 if largest < 10 ** (16 - decimals) else 38, decimals)
        elif _is_measure(column) or negative[column]:
            kind = ColumnType("bigint")
        else:
            continue
        types[column] = Typed(kind, _fitting(readable, candidates[column]))
    return types


def _number_notations(profile: Profile, layout: Layout) -> Notations:
    """A load spells a workbook's own numbers in whatever notation is stated, so they fit every one."""
    cells = ", ".join(["''", *(f"'{column.cell}'" for column in profile.columns if column.has_true_numbers)])
    as_loaded = notation.plain_number("value", layout.extract.number_format)
    own = f"case when cell in ({cells}) then {as_loaded} end"
    return Notations(
        "number_format",
        _NUMBER_FORMATS,
        lambda choice: f"coalesce({own}, {notation.plain_number('value', choice)})",
        r"[^\pL]*\d[^\pL]*([eE][-+]?\d+ *)?",
        is_nearly,
    )


def _near_misses(profile: Profile, untyped: list[Column]) -> Iterator[str]:
    serials = profile.count_matches(r"[1-6]\d{4}([.,]\d+)?")
    with_units = profile.count_matches(
        r"[-+(]?(\p{Sc}|[A-Z]{3}) ?[-\d].*|[-+(]?\d[\d.,' \pZ]*(\p{Sc}|%|\pL{1,3})"
    )
    formulas = profile.count_matches('=".*"')
    for column in untyped:
        if formulas[column]:
            yield f'{column.name} has values written as ="…", which load so. Save the file again in Excel.'
        elif column.name in words.DATE and is_nearly(serials[column], column.filled):
            yield f"Left as text: {column.name}. If those are Excel's day numbers, format them as dates."
        elif _is_measure(column) and with_units[column] * 10 > column.filled:
            yield f"Left as text: {column.name}. Its numbers have units, which need a column of their own."


def _shows_decimals(column: Column, layout: Layout) -> bool:
    return any(layout.extract.decimal_mark in value for value in column.common)


def _is_identifier(column: Column) -> bool:
    return column.name in words.CODE or (column.name in words.KEY and "number_of" not in column.name.lower())


def _is_measure(column: Column) -> bool:
    return column.name in words.MONEY or column.name in words.QUANTITY


def _fitting(part: int, whole: int) -> str:
    return f"{part:,} of {whole:,} values fit"
