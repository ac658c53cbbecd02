"""Profiles a table that is in the warehouse already, by its columns' types and some of its rows."""

import csv
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime

from dq_monitor.authoring.add.profile import Profile, Scratch
from dq_monitor.authoring.add.read_options import ReadOptions
from dq_monitor.authoring.discovery.sample import BLANK
from dq_monitor.common.errors import ConfigError, RunError
from dq_monitor.history.lock import reading
from dq_monitor.project import Project
from dq_monitor.quality.rules.rule_table import RuleTable
from dq_monitor.quality.rules.shapes import Scope
from dq_monitor.quality.scan.context import Scan
from dq_monitor.quality.scan.rule_group import scope_condition
from dq_monitor.warehouse import Relation, Row, Warehouse

_MOST_ROWS, _MOST_CELLS, _LONGEST_CELL = 20_000, 500_000, 1000


def relation_named(project: Project, name: str) -> Relation:
    parts = name.rsplit(".", 2)
    if len(parts) < 2 or not all(parts):
        raise ConfigError(f"'{name}' names no schema. Give --table as SCHEMA.TABLE or DATABASE.SCHEMA.TABLE.")
    return Relation(*[project.target.database, *parts][-3:])


def profile_table(project: Project, scratch: Scratch, relation: Relation) -> Profile:
    """Profiles its first rows as a staging view will show them, with no blanks around a text."""
    with reading(project) as warehouse:
        if not (warehouse.exists() and warehouse.ownership([relation])):
            raise RunError(
                f"There is no table {relation} in {relation.database}, on the target {project.target.name}. "
                "Correct --table, or choose another --target."
            )
        types = warehouse.columns(relation)
        rows = list(warehouse.first_rows(relation, _most_rows(types)))
    profile = _profile(scratch, types, rows, is_trimmed=True)
    if len(rows) == _most_rows(types):
        profile.options.notices.append(f"It is judged by its first {len(rows):,} rows.")
    return profile


def profile_sample(warehouse: Warehouse, scratch: Scratch, relation: Relation) -> tuple[Profile, int]:
    """Profiles rows from all over a table, as they are. Also returns how many it has."""
    table = RuleTable(relation, warehouse.columns(relation), warehouse.dialect)
    scan = Scan(warehouse, datetime.now(UTC))
    count, most = scan.count(relation), _most_rows(table.types)
    sql = scan.select(["*"], relation)
    # Where bytes are billed, picking rows would cost the whole table.
    if count <= most or not warehouse.dialect.has_quick_hash or warehouse.bytes_read(sql) is not None:
        rows = warehouse.first_rows(relation, most)
    else:
        scope = Scope(sample=100 * most / count, sample_by=tuple(table.types))
        rows = warehouse.stream(
            f"{scan.select(['*'], relation, scope_condition(scan, scope, table))} limit {2 * most}"
        )[1]
    return _profile(scratch, table.types, rows, is_trimmed=False), count


def _most_rows(types: Mapping[str, str]) -> int:
    return min(_MOST_ROWS, _MOST_CELLS // len(types))


def _profile(scratch: Scratch, types: Mapping[str, str], rows: Iterable[Row], *, is_trimmed: bool) -> Profile:
    def text(value: object) -> str:
        return str(value)[:_LONGEST_CELL] if is_trimmed or str(value).strip() else BLANK

    path = scratch.folder / "table.csv"
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(types)
        writer.writerows([None if one is None else text(one) for one in row] for row in rows)
    profile = Profile(scratch, [path], ReadOptions({"path": path.name, "trim": is_trimmed}))
    for column, kind in zip(profile.columns, types.values(), strict=True):
        column.native_type = "" if kind.upper().startswith(("VARCHAR", "STRING", "TEXT")) else kind.upper()
    return profile
