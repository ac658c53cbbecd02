"""Chooses a few rules for each column: those that its rows pass, and those that nearly all pass."""

from collections.abc import Mapping

from dq_monitor.authoring.add.analysis import MIN_ROWS
from dq_monitor.authoring.add.column_types import ZERO_DATE
from dq_monitor.authoring.add.loaders import loader_columns
from dq_monitor.authoring.add.names import SUGGESTIONS, has_word
from dq_monitor.authoring.add.profile import Column, Profile, is_nearly
from dq_monitor.authoring.discovery import comparisons, dependencies, patterns, ranges, texts
from dq_monitor.authoring.discovery.sample import Sample, SuggestedRule

_MIN_FOR_IDENTIFIER, _MIN_FOR_DESIGN, _NEIGHBOURS = 50, 3, 20


def suggest_rules(
    profile: Profile, references: Mapping[Column, SuggestedRule], *, is_loaded: bool
) -> list[SuggestedRule]:
    """Returns the rules in the order of their columns. `references` are to other tables."""
    if 0 < profile.rows < MIN_ROWS:
        notice = f"It has fewer than {MIN_ROWS} rows, too few to show a key or what is always filled."
        profile.options.notices.append(notice)
    loaders = loader_columns(profile).values()
    # A field that SAP leaves at its zeros is not in use, and may be next week.
    columns = [
        column
        for column in profile.columns
        if column.alias
        and column not in loaders
        and (
            column in profile.key
            or not is_nearly(column.matches(SUGGESTIONS["initial_value"]), column.filled)
        )
    ]
    sample = Sample(profile, columns, is_loaded=is_loaded)
    related = comparisons.totals(sample)
    related = dependencies.determined(sample) | related
    amounts = [one for one in sample.numbers if one not in related and not _is_named_like_an_id(one)]
    related |= dependencies.usual_magnitudes(sample, amounts)
    identifier = _identifier([column for column in columns if column not in references])
    rules = [_unique(profile, profile.key) if profile.key[1:] else None]
    for column in columns:
        is_unique = profile.key == [column] or column is identifier
        rules += [_not_null(sample, column), _unique(profile, [column]) if is_unique else None]
        rules += _of_values(sample, column, references.get(column), is_related=column in related)
        rules.append(related.get(column))
    return [rule for rule in rules if rule]


def _of_values(
    sample: Sample, column: Column, reference: SuggestedRule | None, *, is_related: bool
) -> list[SuggestedRule | None]:
    """A stricter rule takes the place of those that would only find the same rows again."""
    if reference:
        return [reference]
    if column in sample.numbers:
        return [ranges.not_negative(sample, column), ranges.no_outliers(sample, column)]
    if column in sample.dates:
        return [ranges.real_dates(sample, column), comparisons.not_before(sample, column)]
    if column not in sample.texts:
        return []
    if listed := texts.accepted_values(sample, column):
        return [listed]
    pattern = patterns.pattern(sample, column)
    rules = [pattern or texts.no_placeholders(sample, column)]
    if not is_related:
        rules += [None if pattern else patterns.no_damage(sample, column)]
        rules += [texts.no_misspellings(sample, column), ranges.no_outliers(sample, column)]
    return rules


def _not_null(sample: Sample, column: Column) -> SuggestedRule | None:
    rows, filled = sample.size, sample.count(f"{column.cell} is not null")
    # A cell that the load cannot read is no sign that the column may be empty.
    unreadable = column.filled - filled - column.matches(ZERO_DATE) if column.kind else 0
    # A part of a key, such as a subtype, may be blank by design.
    is_key = column in column.profile.key and filled * 2 > rows
    if rows < MIN_ROWS or not (is_key or is_nearly(filled + max(unreadable, 0), rows)):
        return None
    if not is_key and _is_empty_by_design(sample, column, rows - filled):
        return None
    description = f"Every row has a value in {column.name}."
    evidence = f"{filled:,} of {rows:,} rows have a value"
    return SuggestedRule(column, "not_null", "is_filled", description, evidence, rows - filled)


def _is_empty_by_design(sample: Sample, column: Column, empty: int) -> bool:
    """Slips fall anywhere. A cancelled flight has no departure and no arrival, in the very same rows."""
    if empty < _MIN_FOR_DESIGN:
        return False
    place = sample.columns.index(column)
    near = sample.columns[max(place - _NEIGHBOURS, 0) : place + _NEIGHBOURS]
    counts = [f"count({one.cell})" for one in near if one is not column and one.filled >= 0.7 * sample.size]
    [filled] = sample.rows(
        f"select {', '.join(['count(*)', *counts])} from {sample.table} where {column.cell} is null"
    )
    return bool(min(filled) <= empty / 5)


def _identifier(columns: list[Column]) -> Column | None:
    """Returns the first column beside the key that is named like an id, and whose values seldom repeat."""
    for column in columns:
        if (
            _is_named_like_an_id(column)
            and column not in column.profile.key
            and column.filled >= _MIN_FOR_IDENTIFIER
        ):
            filled, different, repeating = _repeats(column.profile, [column])
            if different >= 0.6 * filled and filled - repeating >= 0.9 * different:
                return column
    return None


def _is_named_like_an_id(column: Column) -> bool:
    is_count = "quantity" in column.hints
    return has_word(column.name, SUGGESTIONS["identifier_name"]) and not (is_count or "code" in column.hints)


def _unique(profile: Profile, key: list[Column]) -> SuggestedRule:
    filled, different, repeating = _repeats(profile, key)
    description = f"No two rows have the same {' and '.join(column.name for column in key)}."
    evidence = (
        profile.key_evidence if key == profile.key else f"{different:,} different values in {filled:,} rows"
    )
    if len(key) == 1:
        return SuggestedRule(key[0], "unique", "is_unique", description, evidence, repeating)
    test = "dbt_expectations.expect_compound_columns_to_be_unique"
    arguments = {"column_list": [c.cell for c in key]}
    return SuggestedRule(None, test, "key_is_unique", description, evidence, repeating, arguments)


def _repeats(profile: Profile, key: list[Column]) -> tuple[int, int, int]:
    """Counts, on all rows, those with a key, the different keys, and the rows that share theirs."""
    values = [column.value for column in key]
    copies = f"select count(*) as n from {profile.table} where coalesce({', '.join(values)}) is not null"
    counts = "coalesce(sum(n), 0), count(*), coalesce(sum(n) filter (n > 1), 0)"
    [(filled, different, repeating)] = profile.duckdb.rows(
        f"select {counts} from ({copies} group by {', '.join(values)})"
    )
    return filled, different, repeating
