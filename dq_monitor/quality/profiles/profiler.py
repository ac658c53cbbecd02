"""Profiles all columns of a table in one statement. Python sees only a few counts for each."""

import json
import re
from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any

from dq_monitor.history.records import ColumnProfile
from dq_monitor.privacy.policy import values_look_personal
from dq_monitor.quality.profiles.counts import LEAST_ROWS, shape_of, value_counts
from dq_monitor.quality.rules.rule_table import RuleTable
from dq_monitor.quality.scan.context import Scan, aliased, subquery
from dq_monitor.warehouse import Sql

MOST_LISTED = 25
DAY = "^[0-9]{4}-[0-9]{2}-[0-9]{2}"
# A constant among the cells, which counts the rows.
EVERY_ROW = "dq_every_row"
_SAMPLE_ROWS, _SAMPLE_CELLS, _LEAST_SAMPLE = 20_000, 500_000, 1_000
_LONGEST_VALUE = 80
_NUMBER = r"^-?[0-9]{1,40}(\.[0-9]*)?([eE][-+]?[0-9]{1,2})?$"
_QUANTILES = {"min_value": 0, "lower_quartile": 0.25, "median": 0.5, "upper_quartile": 0.75, "max_value": 1}
# Each row is a `fact` about a cell. Of the values in their order, only those at a quartile's edge come back.
_PROFILE = """
    with counted as ($counts),
    shown as (
        select *, case when $is_number then try_cast(value as double) end as number
        from counted where cell in ($shown)
    ),
    sized as (select *, ln(nullif(abs(number), 0)) as size from shown),
    ordered as (
        select cell, value, n, sum(n) over (partition by cell) as total,
            sum(n) over (
                partition by cell order by number nulls first, value nulls first rows unbounded preceding
            ) as reached
        from shown where number is not null or $is_day
    ),
    listed as (
        select cell, 'value' as fact, value, n from shown where n >= $least
        union all
        select cell, 'shape', shape, sum(n)
        from (select cell, $shape as shape, n from shown where cell in ($texts)) as shaped
        where shape != '' group by cell, shape having sum(n) >= $least
    )
    select cell, 'count' as fact, '' as value, sum(n) as n, 1e0 * count(*) as x,
        1e0 * count(case when n = 1 then 1 end) as y
    from counted group by cell
    union all
    select cell, 'personal', '', 0, 0, 0 from shown where not $is_day_only group by cell having $is_personal
    union all
    select cell, 'size', '', sum(n), sum(n * size), sum(n * size * size)
    from sized where size is not null group by cell
    union all
    select cell, 'rank', value, reached, 0, 0 from ordered
    where reached = n or floor(4e0 * reached / total) > floor((4e0 * (reached - n) - 1) / total)
    union all
    select cell, fact, value, n, 0, 0
    from (
        select *, row_number() over (partition by cell, fact order by n desc, value nulls first) as place
        from listed
    ) as placed
    where place <= $most"""


def cell_text(table: RuleTable, column: str) -> Sql:
    """Returns SQL for a column as text, which is NULL if it is blank."""
    text = table.dialect.as_text(table.scalar(column))
    return table.dialect.sql("nullif(trim($text), '')", text=text) if _is_text(table, column) else text


def _is_text(table: RuleTable, column: str) -> bool:
    return table.types[column].lower().startswith(table.dialect.text_type)


def profile_columns(
    scan: Scan, table: RuleTable, rows: int, columns: list[ColumnProfile], hidden: Collection[str]
) -> list[ColumnProfile]:
    """Fills in the profiles of a table of about so many `rows`. Of a `hidden` column, it only counts."""
    dialect, cells = scan.dialect, {f"dq_cell_{number}": one for number, one in enumerate(columns)}
    share = min(1, max(min(_SAMPLE_ROWS, _SAMPLE_CELLS // len(cells)), _LEAST_SAMPLE) / max(rows, 1))
    texts = {cell: cell_text(table, one.column_name) for cell, one in cells.items()} | {EVERY_ROW: Sql("'x'")}
    # A hash of the key would draw all rows or none once the key is broken.
    is_drawn = dialect.sql("random() < $share", share=share) if share < 1 else None
    sample = subquery(scan.select(aliased(texts), table.relation, table.filter, is_drawn))
    shown = [cell for cell, one in cells.items() if one.column_name not in hidden]
    query = dialect.sql(
        _PROFILE,
        counts=value_counts(dialect, sample, texts),
        shown=shown or [""],
        texts=[cell for cell in shown if _is_text(table, cells[cell].column_name)] or [""],
        shape=shape_of("value", dialect),
        is_number=dialect.matches("value", _NUMBER, ""),
        is_day=dialect.matches("value", DAY, ""),
        is_day_only=dialect.matches("value", f"{DAY}$", ""),
        is_personal=values_look_personal("value", dialect),
        least=LEAST_ROWS,
        most=MOST_LISTED,
    )
    facts: dict[str, dict[str, list[Any]]] = defaultdict(lambda: defaultdict(list))
    for cell, fact, value, count, x, y in scan.rows(query):
        facts[cell][fact].append((value, int(count), float(x), float(y)))
    drawn = sum(count for _, count, *_ in facts[EVERY_ROW]["count"])
    profiles = []
    for cell, column in cells.items():
        column = _with_counts(replace(column, rows_profiled=drawn), facts[cell], share)
        is_shown = column.column_name not in hidden and not facts[cell]["personal"]
        profiles.append(_with_values(column, facts[cell]) if is_shown else column)
    return profiles


def _with_counts(column: ColumnProfile, facts: Mapping[str, list[Any]], share: float) -> ColumnProfile:
    [(_, filled, distinct, once)] = facts["count"] or [("", 0, 0, 0)]
    # Haas and Stokes's estimate, which PostgreSQL uses too. It is exact if all rows were read.
    estimate = round(filled * distinct / (filled - once + once * share)) if filled else 0
    percent = 100 * share if share < 1 else None
    return replace(column, rows_filled=filled, distinct_count=estimate, sample_percent=percent)


def _with_values(column: ColumnProfile, facts: Mapping[str, list[Any]]) -> ColumnProfile:
    def commonest(fact: str) -> str:
        pairs = sorted((-count, value) for value, count, *_ in facts[fact])
        return json.dumps([(value[:_LONGEST_VALUE], -count) for count, value in pairs], ensure_ascii=False)

    column = replace(column, common_values=commonest("value"), common_shapes=commonest("shape"))
    ranks = sorted((reached, value) for value, reached, *_ in facts["rank"])
    # A text has a range only if nearly all of it is numbers or dates.
    if not ranks or (total := ranks[-1][0]) < max(0.9 * (column.rows_filled or 0), LEAST_ROWS):
        return column
    quantiles: dict[str, Any] = {
        name: next(value[:_LONGEST_VALUE] for reached, value in ranks if reached >= share * total)
        for name, share in _QUANTILES.items()
    }
    column = replace(column, **quantiles)
    for _, count, sizes, squares in facts["size"]:
        mean, deviation = sizes / count, max(squares / count - (sizes / count) ** 2, 0) ** 0.5
        column = replace(column, rows_sized=count, log_mean=round(mean, 4), log_deviation=round(deviation, 4))
    return column


def holds_days(column: ColumnProfile) -> bool:
    return bool(re.match(DAY, column.median or ""))
