"""Reads other tables, or queries, in place of those that the SQL names. Nothing in the warehouse changes."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import replace
from typing import Any, cast

from dq_monitor.warehouse.base import Row, Warehouse
from dq_monitor.warehouse.dialect import Dialect, Relation

_PART = r'"(?:[^"]|"")+"|`[^`.]+`|[\w-]+'
_FULL_NAME = re.compile(rf"""(?<![\w.'"`])({_PART})\.({_PART})\.({_PART})""")
# The same on an engine whose names have no database.
_SHORT_NAME = re.compile(rf"""(?<![\w.'"`])()({_PART})\.({_PART})""")
# After a table's name, any word but these is its alias.
_HAS_ALIAS = re.compile(
    r"""(?ix) (\s|--.*\n|/\*.*?\*/)*
    (?!(where|group|order|having|qualify|window|limit|offset|union|except|intersect|select|on|using|join|inner
        |left|right|full|cross|natural|semi|anti|asof|positional|tablesample|pivot|unpivot)\b)[\w"`]"""
)


def substituted(sql: str, substitutes: Mapping[Relation, Relation], dialect: Dialect) -> str:
    """Replaces each table that is written with its database and schema, as ref() and source() write it."""
    written = [dialect.table(relation) for relation in substitutes if not relation.query]
    is_short = any(map(_SHORT_NAME.fullmatch, written))
    by_name = {
        (replace(old, database="") if is_short else old).folded(): new for old, new in substitutes.items()
    }

    def replacement(found: re.Match[str]) -> str:
        parts = [part[1:-1].replace('""', '"') if part[:1] in '"`' else part for part in found.groups()]
        if not (substitute := by_name.get(Relation(*parts).folded())):
            return found[0]
        # A column may be written after its table's full name.
        if sql.startswith(".", found.end()):
            return found[3]
        is_named = _HAS_ALIAS.match(sql, found.end()) or (
            not substitute.query and substitute.name == parts[2]
        )
        return dialect.table(substitute) + ("" if is_named else f" as {found[3]}")

    return (_SHORT_NAME if is_short else _FULL_NAME).sub(replacement, sql) if by_name else sql


def with_substitutes(warehouse: Warehouse, substitutes: Mapping[Relation, Relation]) -> Warehouse:
    """Returns the warehouse as a scan would find it if the substitutes stood in those tables' places."""
    return cast(Warehouse, _Substituting(warehouse, substitutes)) if substitutes else warehouse


class _Substituting:
    """Has the methods through which a scan reads tables, and passes any other on."""

    def __init__(self, warehouse: Warehouse, substitutes: Mapping[Relation, Relation]) -> None:
        self._warehouse, self._substitutes = warehouse, substitutes

    def __getattr__(self, name: str) -> Any:
        return getattr(self._warehouse, name)

    def _sql(self, sql: str) -> str:
        return substituted(sql, self._substitutes, self._warehouse.dialect)

    def _relation(self, relation: Relation) -> Relation:
        if relation.query:
            return replace(relation, query=self._sql(relation.query))
        return next(
            (new for old, new in self._substitutes.items() if old.folded() == relation.folded()), relation
        )

    def stream(self, sql: str) -> tuple[list[str], Iterator[Row]]:
        return self._warehouse.stream(self._sql(sql))

    def rows(self, sql: str) -> list[Row]:
        return self._warehouse.rows(self._sql(sql))

    def query(self, template: str, /, **parts: object) -> list[Row]:
        return self.rows(self._warehouse.dialect.sql(template, **parts))

    def scratch(self, sql: str) -> AbstractContextManager[Relation]:
        return self._warehouse.scratch(self._sql(sql))

    def in_memory(self, sql: str) -> AbstractContextManager[Relation]:
        return self._warehouse.in_memory(self._sql(sql))

    def is_spread_out(self, relation: Relation) -> bool:
        return self._warehouse.is_spread_out(self._relation(relation))

    def fetched(self, scratch: Relation) -> AbstractContextManager[Relation]:
        return self._warehouse.fetched(self._relation(scratch))

    def columns(self, relation: Relation) -> dict[str, str]:
        return self._warehouse.columns(self._relation(relation))

    def rereads_cheaply(self, relation: Relation) -> bool:
        return self._warehouse.rereads_cheaply(self._relation(relation))

    def ownership(self, relations: Sequence[Relation]) -> dict[Relation, bool]:
        return {one: True for one in relations if one in self._substitutes} | self._warehouse.ownership(
            relations
        )
