"""Fits a pack's rules to a table: to the fields that it has, and to the other tables of the project."""

import re
from collections.abc import Callable, Collection, Iterator, Mapping
from copy import deepcopy
from dataclasses import dataclass
from typing import Any

from dq_monitor.authoring.add.packs import Pack, PackRule, with_systems
from dq_monitor.common.errors import listed

_REF = re.compile(r"""ref\(\s*['"](\w+)['"]\s*\)""")
_COLUMN_LISTS = ("within", "per", "columns", "column_list", "combination_of_columns")
# The arguments that name no field of the tested table.
_NOT_ABOUT_IT = ("to", "field", "key", "to_condition", "pattern", "regex", "values", "value_set")
_AND_OUTSIDE_BRACKETS = re.compile(r"(?i)\s+and\s+(?![^()]*\))")


@dataclass(frozen=True)
class PackTable:
    """A view that is built from a pack."""

    pack: Pack
    view: str
    fields: Collection[str]
    # The fields that have no value in any row.
    unused: Collection[str] = ()
    # The fields that are there, but can be read in two ways.
    ambiguous: Collection[str] = ()


class LeftOut(Exception):
    """A rule does not fit. The message completes "Left out, since"."""


# Returns the pack's table that a ref() means, or None for a model or seed. It may raise LeftOut.
FindTable = Callable[[str], PackTable | None]


def refs_of(rule: PackRule) -> list[str]:
    return [
        name for value in rule.definition.get("arguments", {}).values() for name in _REF.findall(str(value))
    ]


def fit_rule(rule: PackRule, table: PackTable, find: FindTable) -> dict[str, Any]:
    """Returns the test's definition for this table, or raises LeftOut."""
    pack, definition = table.pack, deepcopy(rule.definition)
    arguments, config = definition.pop("arguments", {}), definition.pop("config", {})
    others = {name: table if name == pack.name else find(name) for name in refs_of(rule)}
    to = next((others[name] for name in _REF.findall(str(arguments.get("to")))), None)
    settings = config.get("meta", {}).pop("pack", {})
    absent = pack.optional.union(settings.get("optional", ())) - set(table.fields)

    for key, value in list(arguments.items()):
        if key in _COLUMN_LISTS and isinstance(value, dict):
            arguments[key] = {name: value[name] for name in value if name not in absent}
        elif key in _COLUMN_LISTS:
            absent_there = pack.optional - set(to.fields) if to and key == "within" else set()
            arguments[key] = [name for name in with_systems(value) if name not in absent | absent_there]
        elif isinstance(value, str):
            arguments[key] = _REF.sub(lambda ref: f"ref('{getattr(others[ref[1]], 'view', ref[1])}')", value)
    filters = _AND_OUTSIDE_BRACKETS.split(config.pop("where", ""))
    where = " and ".join(one for one in filters if absent.isdisjoint(_words(one)))

    _require(table, rule.column, where, *(v for key, v in arguments.items() if key not in _NOT_ABOUT_IT))
    if to:
        _require(
            to, arguments.get("field", rule.column), arguments.get("within"), arguments.get("to_condition")
        )
    if settings.get("if_used") and rule.column in table.unused:
        raise LeftOut(f"no row has a value in {pack.spelling(str(rule.column))}")
    arguments = {key: value for key, value in arguments.items() if value != []}
    config = ({"where": where} if where else {}) | {"severity": "warn"} | config
    return definition | ({"arguments": arguments} if arguments else {}) | {"config": config}


def fit_declarations(table: PackTable) -> dict[str, Any]:
    """Returns the view's `meta.dq` without what names a field that it lacks. The domain is the caller's."""
    pack, absent = table.pack, table.pack.fields.keys() - set(table.fields)
    declared = {
        key: deepcopy(value) for key, value in pack.declarations.items() if key not in ("domain", "owner")
    }
    declared["row_key"] = [name for name in with_systems(pack.meta.row_key) if name in table.fields]
    declared["show"] = [name for name in pack.meta.show if name in table.fields]
    if pack.meta.time_column in absent:
        del declared["time_column"]
    declared["monitors"] = [
        written
        for written, monitor in zip(declared.get("monitors", ()), pack.meta.monitors, strict=False)
        if absent.isdisjoint(_words(_measured(written), monitor.time_column or pack.meta.time_column))
    ]
    return {"pack": pack.name} | {key: value for key, value in declared.items() if value != []}


def _measured(monitor: Mapping[str, Any]) -> list[Any]:
    return [monitor.get(key) for key in ("measure", "column", "where", "segment_by", "loaded_at")]


def _require(table: PackTable, *sql: object) -> None:
    pack = table.pack
    if missing := [w for w in dict.fromkeys(_words(*sql)) if w in pack.fields and w not in table.fields]:
        problem = "has ambiguous values in" if set(missing) <= set(table.ambiguous) else "lacks"
        raise LeftOut(f"{pack.name} {problem} {listed(list(map(pack.spelling, missing)))}")


def _words(*values: object) -> Iterator[str]:
    """Yields the names in some SQL, in lists of it, or in a mapping's keys."""
    for value in values:
        if isinstance(value, list | dict):
            yield from _words(*value)
        elif isinstance(value, str):
            yield from re.findall(r"\w+", re.sub("'[^']*'", "", value).lower())
