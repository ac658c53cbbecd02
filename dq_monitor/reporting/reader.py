"""Runs the queries in queries/, through which pages, files, alerts and the terminal read DM and the history.

A query takes its parts as `$name`. A date `$day` also comes as DM's date key, `$day_key`, and a true or
false part can be tested in Jinja.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from datetime import date, datetime
from itertools import groupby, starmap
from pathlib import Path
from typing import Any, TypeVar

from dq_monitor.history import DataModel, History, StoredResult
from dq_monitor.history.data_model import load_query
from dq_monitor.history.tables import of_rules
from dq_monitor.quality.rules.shapes import GROUP
from dq_monitor.reporting.rows import FailingCheck, Health, ListedRow
from dq_monitor.warehouse import Row, Sql

_Kind = TypeVar("_Kind")
_QUERIES = Path(__file__).with_name("queries")


def date_key(day: date) -> int:
    return int(f"{day:%Y%m%d}")


def read(dm: DataModel, kind: type[_Kind], **parts: object) -> list[_Kind]:
    """Returns the rows of a class's own query: `read(dm, TrendPoint, day=day)` runs trend_point.sql."""
    return list(starmap(kind, _rows_of(dm, kind, 0, parts)))


def read_by_key(dm: DataModel, kind: type[_Kind], **parts: object) -> dict[str, list[_Kind]]:
    """Groups the rows by the query's first column, a rule or a table. Any other key gives an empty list."""
    grouped = defaultdict(list)
    for key, *values in _rows_of(dm, kind, 1, parts):
        grouped[key].append(kind(*values))
    return grouped


def read_columns(dm: DataModel, kind: type[_Kind], keys: int, **parts: object) -> dict[Row, _Kind]:
    """Groups by the first `keys` columns, and gives a list for each other one. That suits long series."""
    groups = groupby(_rows_of(dm, kind, keys, parts), lambda row: row[:keys])
    return {key: kind(*list(zip(*rows, strict=True))[keys:]) for key, rows in groups}


def read_health(dm: DataModel) -> list[Health]:
    return read(dm, Health)


def read_failing_checks(dm: DataModel, day: date) -> list[FailingCheck]:
    return read(dm, FailingCheck, day=day)


def read_scored_dates(dm: DataModel) -> list[date]:
    return [day for (day,) in _run(dm, "scored_dates")]


def read_rules_with_row_history(dm: DataModel, day: date, results: Sequence[StoredResult]) -> set[str]:
    """Returns the keys of the rules for which DM can tell new failing rows from persisting ones."""
    keyed = {(stored.rule.rule_key, stored.attempt_id) for stored in results if stored.result.row_key}
    if not keyed or not dm.warehouse.ownership([dm.relation("FACT_standing_result")]):
        return set()
    return {key for key, _ in keyed.intersection(_run(dm, "rules_with_row_history", day=day))}


def read_failing_rows(
    dm: DataModel, day: date, results: Sequence[StoredResult], *, with_row_history: bool
) -> Iterator[ListedRow]:
    """Streams all failing rows of some results of the date, rule by rule."""
    parts = {"day": day, "is_wanted": _is_of(dm, results), "with_row_history": with_row_history}
    rows = dm.warehouse.stream_sorted(_sql(dm, "failing_rows", parts), keys=3)
    return (ListedRow(key, row_id, values, *rest) for key, values, row_id, *rest in rows)


def read_failing_values(
    dm: DataModel, day: date, columns: Sequence[tuple[StoredResult, str]], most: int
) -> Iterator[Row]:
    """Returns the rule's key with each of the commonest values that some results have in a column."""
    dialect = dm.warehouse.dialect
    branches = (
        f"when {dialect.literal(one.rule.rule_key)} then {dialect.json_member('row_values', name)}"
        for one, name in columns
    )
    value, is_wanted = Sql(f"case rule_key {' '.join(branches)} end"), _is_of(dm, [one for one, _ in columns])
    return _run(dm, "failing_values", day=day, value=value, is_wanted=is_wanted, most=most)


def _is_of(dm: DataModel, results: Sequence[StoredResult]) -> Sql:
    dialect = dm.warehouse.dialect
    return of_rules(
        {one.rule.rule_key: dialect.sql("attempt_id = $id", id=one.attempt_id) for one in results}, dialect
    )


def read_ranked_rows(
    dm: DataModel, day: date, sheets: Sequence[Sequence[StoredResult]], limit: int
) -> Iterator[ListedRow]:
    """Streams the most urgent failing rows of each sheet's results, sheet by sheet."""
    ids = ([one.attempt_id + one.rule.rule_key for one in sheet] for sheet in sheets)
    is_among = (dm.warehouse.dialect.sql("attempt_id || rule_key in ($ids)", ids=some) for some in ids)
    sheet = Sql(f"case {' '.join(f'when {one} then {number}' for number, one in enumerate(is_among))} end")
    with_row_history = any(dm.warehouse.ownership([dm.relation("FACT_row_life")]).values())
    parts = {"day": day, "sheet": sheet, "rows_per_sheet": limit, "with_row_history": with_row_history}
    parts["record"] = Sql("row_id")
    if grouped := [
        s.rule.rule_key for one in sheets for s in one if f'"{GROUP}"' in (s.result.row_columns or "")
    ]:
        template, group = (
            "case when rule_key in ($keys) then $group else row_id end",
            dm.warehouse.dialect.json_member("row_values", GROUP),
        )
        parts["record"] = dm.warehouse.dialect.sql(template, keys=grouped, group=group)
    return (ListedRow(*row[2:]) for row in dm.warehouse.stream_sorted(_sql(dm, "ranked_rows", parts), keys=2))


def read_differing_totals(history: History, stored: StoredResult, count: int) -> list[ListedRow]:
    scan = {"day": stored.run_date, "attempt_id": stored.attempt_id, "rule_key": stored.rule.rule_key}
    return list(starmap(ListedRow, _run(history, "differing_totals", count=count, **scan)))


def read_export_times(history: History, day: date) -> Mapping[str, datetime]:
    return dict(_run(history, "export_times", day=day))


def _rows_of(dm: DataModel, kind: Any, keys: int, parts: Mapping[str, object]) -> Iterator[Row]:
    """Runs a class's own query, whose columns after the first `keys` must be the class's fields."""
    names, rows = dm.warehouse.stream(_sql(dm, re.sub(r"\B(?=[A-Z])", "_", kind.__name__).lower(), parts))
    assert tuple(names[keys:]) == kind.__match_args__, f"{kind.__name__} does not fit its query."
    return rows


def _run(source: DataModel | History, query: str, **parts: object) -> Iterator[Row]:
    return source.warehouse.stream(_sql(source, query, parts))[1]


def _sql(source: DataModel | History, query: str, parts: Mapping[str, object]) -> Sql:
    flags = {name: part for name, part in parts.items() if isinstance(part, bool)}
    keys = {f"{name}_key": date_key(part) for name, part in parts.items() if isinstance(part, date)}
    return source.sql(load_query(_QUERIES / f"{query}.sql", **flags), **parts, **keys)
