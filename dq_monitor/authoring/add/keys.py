"""Suggests a table's key, and its references to other tables."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cache

from dq_monitor.authoring.add import words
from dq_monitor.authoring.add.profile import Column, Profile, is_nearly
from dq_monitor.common.errors import plural
from dq_monitor.project.column_sources import letters_of

_MOST_CANDIDATES = 8


@dataclass(frozen=True)
class Key:
    columns: tuple[Column, ...]
    evidence: str


@dataclass(frozen=True)
class Parent:
    """A table with a key of one column."""

    name: str
    view: str
    # The key's name in the view.
    field: str
    profile: Profile
    key: Column


def suggest_key(profile: Profile, amounts: Collection[Column]) -> Key | None:
    """The first columns that nearly tell the rows apart. One that does so by chance would hide duplicates."""
    usable = [c for c in profile.columns if c not in amounts and c.filled * 2 > profile.sampled_rows]
    named = [
        c for c in usable if c.name not in words.CODE and (c.name in words.KEY or c.name in words.KEY_PART)
    ]
    parts = [column for column in named if column.name in words.KEY_PART][:_MOST_CANDIDATES]

    @cache
    def distinct(*columns: Column) -> int:
        values = ", ".join(column.value for column in columns)
        return (
            profile.one(f"select count(*) from (select distinct {values} from {profile.table})")
            if values
            else 0
        )

    leading = [column for column in profile.columns[:3] if column in usable]
    for candidates in (named[:_MOST_CANDIDATES], leading[:1], leading if profile.rows >= 10 else []):
        starts = (candidates[:size] for size in range(1, len(candidates) + 1))
        if key := next((start for start in starts if is_nearly(distinct(*start), profile.rows)), None):
            break
    else:
        key = next(([c] for c in named[:1] or leading[:1] if distinct(c) >= 0.75 * profile.rows), None)
    if not key:
        return None
    for column in parts:
        if column not in key and distinct(*key, column) > distinct(*key):
            key.append(column)
    for column in reversed(key.copy()):
        rest = distinct(*(other for other in key if other is not column))
        if rest == distinct(*key) or (column not in parts and is_nearly(rest, profile.rows)):
            key.remove(column)
    ordered = tuple(column for column in profile.columns if column in key)
    return Key(ordered, f"{plural(distinct(*key), 'different value')} in {plural(profile.rows, 'row')}")


def is_named_after(column: str, table: str, key: str) -> bool:
    """As lifnr and lifnr are, or vendor_id and the id of vendors."""
    column, key, entity = letters_of(column), letters_of(key), letters_of(table).removesuffix("s")
    if key in ("id", "key", "no", "nr", "number", "code"):
        return column.removesuffix(key).removesuffix("id").endswith((entity, entity.removesuffix("ie") + "y"))
    return column.endswith(key) or column == entity


def suggest_reference(
    profile: Profile, column: Column, parents: Sequence[Parent], *, is_key: bool
) -> tuple[Parent, str] | None:
    """Short numbers fit any table's key, so those need a name that points to it."""
    is_distinctive = (
        not is_key and column.distinct >= 3 and all(len(v) > 4 or not v.isdigit() for v in column.common)
    )
    found = []
    for parent in parents:
        is_named = is_named_after(column.name, parent.name, parent.key.name)
        if column.filled and column.own_type == parent.key.own_type and (is_named or is_distinctive):
            keys = f"select {parent.key.value} from {parent.profile.table}"
            [(known, filled)] = profile.warehouse.rows(
                f"select count(*) filter (value in ({keys})), count(value) "
                f"from (select {column.value} as value from {profile.table})"
            )
            if is_nearly(known, filled) or (is_named and known * 2 > filled):
                found.append(
                    ((is_named, known), parent, f"{known:,} of {filled:,} values are in {parent.name}")
                )
    return max(found, key=lambda candidate: candidate[0])[1:] if found else None
