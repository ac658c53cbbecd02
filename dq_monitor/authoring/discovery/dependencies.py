"""Finds the columns whose value or size follows from another column, as a city does from a postcode."""

from collections.abc import Iterator, Sequence

from dq_monitor.authoring.add.names import SUGGESTIONS, has_word
from dq_monitor.authoring.add.profile import Column
from dq_monitor.authoring.discovery.sample import Sample, SuggestedRule, type_of

# All pairs of so many columns are screened, on as many rows as give so many pairs of values.
_MOST_COLUMNS, _MOST_PAIRS = 60, 4_000_000
_MIN_ROWS, _MIN_GROUPS = 50, 5
# Each value of a `cause`, with the value of an `effect` in the same row.
_PAIRS = """
    with causes as (
        unpivot (select position, {causes} from {rows}) on * exclude (position) into name cause value key
    ),
    effects as (
        unpivot (select position, {effects} from {rows}) on * exclude (position) into name effect value value
    ),
    pairs as (from causes join effects using (position) where cause != effect),"""
# A group's first row agrees with it in any case, and so does not count. Any cause would reach `chance`.
_AGREEMENT = """
    groups as (
        select cause, effect, sum(n) - 1 as judged, max(n) - 1 as agreeing
        from (select cause, effect, key, value, count(*) as n from pairs group by all)
        group by cause, effect, key
    ),
    chances as (
        select effect, max(n) / sum(n) as chance
        from (select effect, value, count(*) as n from effects group by all)
        group by all
    )
    select effect, cause from groups join chances using (effect)
    where judged > 0 and chance < 0.95
    group by effect, cause, chance
    having count(*) >= {min_groups} and sum(judged) >= 0.3 * {size}
        and sum(agreeing) / sum(judged) >= 0.75 + 0.25 * chance
    order by effect, sum(agreeing) desc, cause"""
# Other digits, as in a second postcode of a town, look right.
_LOOKS_WRONG = r"""
    {0} is null or (
        damerau_levenshtein({0}, {1}) <= length({1}) / 3
        and regexp_replace({0}, '\d', '9', 'g') != regexp_replace({1}, '\d', '9', 'g')
    )"""
# The values are logarithms. Within a group they must spread far less than in the whole column.
_SPREAD = """
    groups as (
        select cause, effect, count(*) as n, mad(value) as spread from pairs group by cause, effect, key
    ),
    wholes as (select effect, mad(value) as whole_spread from effects group by all)
    select effect, cause from groups join wholes using (effect)
    where n >= 5 and whole_spread > 0.3
    group by effect, cause, whole_spread
    having count(*) >= {min_groups} and sum(n) >= 0.5 * {size} and avg(spread) < least(0.25, whole_spread / 3)
    order by effect, avg(spread), cause"""


def determined(sample: Sample) -> dict[Column, SuggestedRule]:
    """Gives each column the determinant that explains most of its rows."""
    effects = [column for column in sample.columns if column.filled >= 0.6 * sample.size]
    rules: dict[Column, SuggestedRule] = {}
    for column, cause in _screen(sample, _AGREEMENT, effects, "hash({0})"):
        if column in rules:
            continue
        found = sample.failing_rows("is_determined_by", column, columns=[cause.cell])
        is_odd = _LOOKS_WRONG.format(f"left({column.cell}::text, 100)", "left(dq_suggestion::text, 100)")
        [(failing, odd)] = sample.rows(f"select count(*), count(*) filter ({is_odd}) from {found}")
        # Where two columns only go together, as districts and postcodes do, the exceptions look right.
        if failing < sample.size / 2 and (failing <= 0.03 * sample.size or odd >= 0.6 * failing):
            description = f"Rows with the same {cause.name} have the same {column.name}."
            evidence = (
                f"{cause.name} tells {column.name} in {sample.size - failing:,} of {sample.size:,} rows"
            )
            claim, arguments = f"follows_{cause.alias}", {"columns": [cause.cell]}
            rules[column] = SuggestedRule(
                column, "is_determined_by", claim, description, evidence, failing, arguments
            )
    return rules


def usual_magnitudes(sample: Sample, columns: Sequence[Column]) -> dict[Column, SuggestedRule]:
    """A price that is a hundred times its material's may be no outlier among all prices."""
    rules: dict[Column, SuggestedRule] = {}
    for column, cause in _screen(sample, _SPREAD, columns, "ln(nullif(abs({0}), 0))"):
        if column in rules:
            continue
        failing, unusual = (
            sample.count_failing("has_usual_magnitude", column, per=[cause.cell], factor=n) for n in (5, 2.5)
        )
        # As for any outlier, the failing rows must be more than the end of a tail.
        if failing <= 0.1 * sample.size and unusual <= 2 * failing:
            description = f"{column.name} is within a factor of 5 of what is usual for its {cause.name}."
            evidence = f"it varies little for one {cause.name}"
            claim, arguments = f"is_usual_for_{cause.alias}", {"per": [cause.cell]}
            rules[column] = SuggestedRule(
                column, "has_usual_magnitude", claim, description, evidence, failing, arguments
            )
    return rules


def _screen(
    sample: Sample, query: str, effects: Sequence[Column], value: str
) -> Iterator[tuple[Column, Column]]:
    """Yields the likely pairs of an effect and its cause, the likeliest cause first."""
    causes = [column for column in sample.columns if _names_things(sample, column)][:_MOST_COLUMNS]
    effects = effects[:_MOST_COLUMNS]
    if sample.size < _MIN_ROWS or not (causes and effects):
        return
    size = min(sample.size, _MOST_PAIRS // (len(causes) * len(effects)))

    def coded(columns: Sequence[Column], sql: str) -> str:
        return ", ".join(f"if({c.cell} is null, null, {sql.format(c.cell)}) as {c.cell}" for c in columns)

    parts = {
        "causes": coded(causes, "hash({0})"),
        "effects": coded(effects, value),
        "min_groups": _MIN_GROUPS,
    }
    sql = (_PAIRS + query).format(**parts, rows=f"{sample.table} where position <= {size}", size=size)
    by_cell = {column.cell: column for column in sample.columns}
    yield from ((by_cell[effect], by_cell[cause]) for effect, cause in sample.rows(sql))


def _names_things(sample: Sample, column: Column) -> bool:
    """An amount, a date or a count names no thing. Digits do if they are called an id, or have one length."""
    if not (column in sample.texts or "int" in type_of(column)) or len(column.common) < _MIN_GROUPS:
        return False
    is_named = column.hints & {"key", "key_part", "code"} or has_word(
        column.name, SUGGESTIONS["identifier_name"]
    )
    is_a_count = all(map(str.isdigit, column.common)) and len(set(map(len, column.common))) > 1
    return bool(is_named) or not (is_a_count or column.hints & {"money", "quantity"})
