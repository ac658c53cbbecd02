"""Runs `dq duplicates`, which finds the duplicate records of a file."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from dq_monitor.authoring.add.analysis import read_whole_file
from dq_monitor.authoring.add.profile import Column, Profile, open_scratch
from dq_monitor.common.errors import ConfigError, plural, suggest
from dq_monitor.quality.duplicates.limits import check_searchable
from dq_monitor.quality.duplicates.roles import SAMPLE_ROWS, choose_roles, describe_roles
from dq_monitor.reporting.csv_files import escape_formula


class Duplicates(NamedTuple):
    columns: list[str]
    rows: list[list[str | None]]
    summary: str


def find_in_file(path: Path, key: Sequence[str], compared: Mapping[str, str | None]) -> Duplicates:
    """Returns a row for each record that has duplicates. `compared` may name columns, each with its role."""
    with open_scratch() as scratch:
        check_searchable()
        profile = read_whole_file(scratch, path)
        check_searchable(profile.rows)
        from dq_monitor.quality.duplicates.search import find_duplicates

        keys = [_column(profile, name, path) for name in dict.fromkeys(key)]
        _check_key(profile, keys, path)
        stated = {_column(profile, name, path).name: role for name, role in compared.items()}
        cells = {one.name: one.cell for one in profile.columns if one not in keys or one.name in stated}

        def select(*outputs: str) -> str:
            return f"select {', '.join(outputs)} from {profile.table}"

        some = scratch.duckdb.rows(
            f"{select('line', *cells.values())} order by hash(line) limit {SAMPLE_ROWS}"
        )
        roles = choose_roles(list(cells), [row[1:] for row in some], stated) if some else {}
        # A record's id is its place in the file, so the groups are numbered in that order.
        place = "format('{:06d}{:010d}', file, line)"
        records = scratch.duckdb.stream(select(place, *(cells[name] for name in roles)))[1]
        groups = find_duplicates(records, roles, folder=scratch.folder) if roles else []
        members = {member.record for group in groups for member in group}
        _, all_keys = scratch.duckdb.stream(select(place, *(column.cell for column in keys)))
        key_of = {record: values for record, *values in all_keys if record in members}
    rows = [
        [*map(escape_formula, key_of[record]), str(number), f"{confidence:.2f}", escape_formula(reason)]
        for number, group in enumerate(groups, start=1)
        for record, confidence, reason in group
    ]
    found = f"Of {plural(profile.rows, 'record')}, {len(rows):,} are in {plural(len(groups), 'group')}."
    names = [*(escape_formula(column.name) or "" for column in keys), "group", "confidence", "reason"]
    return Duplicates(names, rows, f"{found} {describe_roles(roles, cells)}".strip())


def _column(profile: Profile, name: str, path: Path) -> Column:
    columns = {column.name.lower(): column for column in profile.columns}
    if name.lower() not in columns:
        raise ConfigError(
            f"{path} has no column '{name}'. {suggest(name, [c.name for c in profile.columns])}"
        )
    return columns[name.lower()]


def _check_key(profile: Profile, keys: Sequence[Column], path: Path) -> None:
    """Refuses a key that would not tell which record is meant."""
    cells = ", ".join(column.cell for column in keys)
    if profile.duckdb.rows(f"select 1 from {profile.table} where coalesce({cells}) is null limit 1"):
        [(line,)] = profile.duckdb.rows(
            f"select min(line) from {profile.table} where coalesce({cells}) is null"
        )
        raise ConfigError(f"{path}, line {line}, has no key. Fill it in, or choose another --key.")
    repeated = f"select list_sort(list(line))[:2] from {profile.table} group by {cells} having count(*) > 1"
    for ((first, second),) in profile.duckdb.rows(f"{repeated} order by 1 limit 1"):
        raise ConfigError(
            f"{path}, lines {first} and {second}, have the same key. If it has several columns, repeat --key."
        )
