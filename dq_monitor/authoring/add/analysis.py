"""Finds out what a file holds: its row of totals, its types, its sensitive columns and its key."""

import re
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

from dq_monitor.authoring.add.column_types import apply_types, suggest_types
from dq_monitor.authoring.add.loaders import is_change_log, live_conditions, loader_columns
from dq_monitor.authoring.add.names import SUGGESTIONS, has_word, plain_name
from dq_monitor.authoring.add.packs import Pack, with_systems
from dq_monitor.authoring.add.profile import Column, Profile, Scratch, is_nearly
from dq_monitor.authoring.add.read_options import detect_options
from dq_monitor.authoring.add.totals import drop_total_row
from dq_monitor.common.errors import RunError, plural
from dq_monitor.ingest import casts
from dq_monitor.ingest.raw_table import distinct_names
from dq_monitor.project import personal_data
from dq_monitor.warehouse import is_number

# Fewer rows than these show nothing.
MIN_ROWS = 10
_MAX_KEY_CANDIDATES = 8


def read_files(scratch: Scratch, paths: Sequence[Path], stated: dict[str, Any], table: str) -> Profile:
    """Reads the files of one table. `stated` are the keys under `ingest` that the user gave."""
    options = detect_options(paths[0], stated, scratch.folder)
    profile = Profile(scratch, paths, options)
    if not profile.columns:
        raise RunError(f"{paths[0]} is empty. It needs at least one column.")
    reasons = _personal_names(profile, table)
    drop_total_row(profile, [position for position, reason in enumerate(reasons) if reason])

    if rejected := profile.rejected_lines:
        file, line, _, problem = rejected[0]
        place = f" of {paths[file].name}" if paths[1:] else ""
        more = f" and {len(rejected) - 1:,} more" if rejected[1:] else ""
        options.notices.append(f"A run will reject line {line}{place}{more}. {problem}")
    return profile


def analyze(profile: Profile, table: str, pack: Pack | None = None, *, is_loaded: bool = True) -> None:
    """Finds the columns' types, names and sensitivity, and the key. Only a load gives types to text."""
    if conditions := live_conditions(profile, lambda column: column.cell):
        profile.duckdb.execute(f"delete from {profile.table} where not ({' and '.join(conditions)})")
    profile.take_sample()
    for column, reason in zip(profile.columns, _personal_names(profile, table), strict=True):
        # Each value counts once, so that a frequent filler such as `unknown` hides nothing.
        values = column.measure("min_by(value, hash(value), 200)") or []
        column.sensitivity = personal_data.why_values_are_personal(values) or reason
    by_name = {column.name.lower(): column for column in profile.columns}
    if "begda" in by_name and any(re.fullmatch(SUGGESTIONS["birth_date_name"], name) for name in by_name):
        by_name["begda"].sensitivity = "it is often the date of birth"
    if pack:
        _apply_pack(profile, pack, is_loaded=is_loaded)
        return
    names = (plain_name(column.name, f"column_{n}") for n, column in enumerate(profile.columns, start=1))
    for column, alias in zip(profile.columns, distinct_names(names), strict=True):
        column.alias = alias
    own = [column for column in profile.columns if column not in loader_columns(profile).values()]
    # The view need not name a field that is not in use, and so goes on if the extract drops it.
    unused = [
        c for c in own if c.alias == c.name.lower() and c.matches(SUGGESTIONS["initial_value"]) == c.filled
    ]
    unused = [column for column in unused if not _is_period_key(column)]
    for column in unused if profile.rows >= MIN_ROWS and unused != own else []:
        column.alias = ""
        own.remove(column)
    suggest_types(profile, own if is_loaded else [])
    notices = profile.options.notices
    if profile.rows >= MIN_ROWS:
        _suggest_key(profile, own)
    elif not profile.rows:
        notices.append("It has no rows, so no types or rules are suggested.")
    if is_change_log(profile):
        notices.append("If it keeps each change as a row, have its view select only each record's last one.")
    if profile.sampled_rows < profile.rows:
        notices.append(
            f"Keys and references are judged on all rows, the rest on {profile.sampled_rows:,} of them."
        )


def _is_period_key(column: Column) -> bool:
    return bool(re.fullmatch(SUGGESTIONS["period_key_name"], column.name.lower()))


def _personal_names(profile: Profile, table: str) -> list[str | None]:
    names = [column.name for column in profile.columns]
    is_about_people = personal_data.is_about_people(table, names)
    return [personal_data.why_name_is_personal(name, among_people=is_about_people) for name in names]


def _apply_pack(profile: Profile, pack: Pack, *, is_loaded: bool) -> None:
    """Gives the pack's fields its names, types and key. Any other column keeps no alias, and stays text."""
    by_name = {column.name: column for column in profile.columns}
    fields = {field: by_name[name] for field, name in pack.find_fields(by_name).items()}
    profile.key = [fields[name] for name in with_systems(pack.meta.row_key) if name in fields]
    profile.key_evidence = f"it is the key of {pack.name}"
    for name, column in fields.items():
        # A key may look like a phone number. A masked one would not tell which record to fix.
        column.alias, column.sensitivity = name, None if column in profile.key else column.sensitivity
    for column in profile.columns:
        if pack.is_sensitive(column.name):
            column.sensitivity = f"it is personal in {pack.name}"
    kinds = {fields[name]: field.kind() for name, field in pack.fields.items() if name in fields}
    if is_loaded:
        apply_types(profile, {column: kind for column, kind in kinds.items() if kind}, f"as in {pack.name}")


def read_whole_file(scratch: Scratch, path: Path) -> Profile:
    """Reads an undeclared file for a command that needs all its records, and so refuses a bad line."""
    profile = Profile(scratch, [path], detect_options(path, {"path": str(path)}, scratch.folder))
    drop_total_row(profile)
    if rejected := profile.rejected_lines:
        raise RunError(f"{path}, line {rejected[0].line}, cannot be read. {rejected[0].problem}")
    return profile


def _suggest_key(profile: Profile, columns: list[Column]) -> None:
    """Takes the first columns that nearly tell the rows apart. A key by chance would hide duplicates."""

    @cache
    def distinct(*columns: Column) -> int:
        rows = f"select distinct {', '.join(column.value for column in columns)} from {profile.table}"
        return profile.duckdb.rows(f"select count(*) from ({rows})")[0][0] if columns else 0

    # An amount is no key, however many values it has.
    usable = [c for c in columns if not c.native_type.startswith(casts.FRACTIONAL_TYPES)]
    usable = [c for c in usable if not is_number(str(c.kind)) and c.filled * 2 > profile.sampled_rows]
    named = [c for c in usable if c.hints & {"key", "key_part"} and "code" not in c.hints]
    parts = [column for column in named if "key_part" in column.hints][:_MAX_KEY_CANDIDATES]
    leading = [column for column in columns[:3] if column in usable]
    groups = named[:_MAX_KEY_CANDIDATES], leading
    prefixes = (group[: n + 1] for group in groups for n in range(len(group)))
    key = next((prefix for prefix in prefixes if is_nearly(distinct(*prefix), profile.rows)), [])
    key = key or [column for column in (named or leading)[:1] if distinct(column) >= 0.75 * profile.rows]
    if not key:
        return
    for column in parts:
        if column not in key and distinct(*key, column) > distinct(*key):
            key.append(column)
    for column in reversed(key.copy()):
        rest = distinct(*(other for other in key if other is not column))
        if rest == distinct(*key) or (column not in parts and is_nearly(rest, profile.rows)):
            key.remove(column)
    # One fiscal year or company code tells no rows apart, until the next one arrives.
    beside = columns[: max(map(columns.index, key), default=-2) + 2]
    key += [c for c in parts if c in beside and distinct(c) == 1 and not has_word(c.name, "mandt|client")]
    profile.key = [column for column in columns if column in key or (key and _is_period_key(column))]
    profile.key_evidence = f"{plural(distinct(*key), 'different value')} in {plural(profile.rows, 'row')}"
