"""Finds, creates, swaps and drops the tables and views of Spark's catalog.

Parquet has no transactions, and a failed overwrite loses the old rows. So a table of ours is a view of its
current version, such as x__dq_0123abcd. A new version is written in full beside it, and one change to the
catalog swaps the two. The dq_table materialization builds dbt's tables in the same way.
"""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import cached_property
from uuid import uuid4

from more_itertools import map_reduce

from dq_monitor.common.errors import RunError
from dq_monitor.warehouse.base import OWNERSHIP_COMMENT, QueryError, Warehouse
from dq_monitor.warehouse.dialect import Relation
from dq_monitor.warehouse.spark.dialect import CATALOG, SPARK

_LABELLED = f"comment '{OWNERSHIP_COMMENT}'"
_VERSION = re.compile(r"(\w+)__dq_[0-9a-f]{8}")
_table, _quote = SPARK.table, SPARK.quote


@dataclass(frozen=True)
class Entry:
    """A table or view, as `show table extended` describes it. Its name is in lower case."""

    relation: Relation
    information: str

    @cached_property
    def query(self) -> str | None:
        """A view's SQL."""
        found = re.search(r"(?s)\nView Text: (.*?)\nView Original Text: ", self.information)
        return found[1] if found else None

    @property
    def kind(self) -> str:
        return "view" if "\nType: VIEW\n" in self.information else "table"

    @property
    def is_ours(self) -> bool:
        return f"{OWNERSHIP_COMMENT}\n" in self.information.partition("View Text: ")[0]

    @property
    def version(self) -> Relation | None:
        """The table that holds the rows, if this is the view that stands for it."""
        query = (self.query or "").lower().replace("`", "").strip()
        found = re.fullmatch(rf"select \* from \w+\.({_VERSION.pattern})", query)
        return replace(self.relation, name=found[1]) if found and found[2] == self.relation.name else None

    @property
    def version_of(self) -> str | None:
        """The name of the table of which this is a version."""
        return found[1] if self.is_ours and (found := _VERSION.fullmatch(self.relation.name)) else None


class Catalog:
    def __init__(self, warehouse: Warehouse) -> None:
        self._warehouse, self._execute = warehouse, warehouse.execute
        # These save statements: each table's current version, and the schemas that are known to exist.
        self._versions: dict[tuple[str, ...], Relation] = {}
        self._schemas: set[str] = set()

    def entries(self, schema: str, *patterns: str) -> dict[str, Entry]:
        """Returns the tables and views whose names match, by their names."""
        if not (patterns := tuple(one for one in patterns if _is_valid(schema + one.rstrip("*")))):
            return {}
        try:
            rows = self._warehouse.rows(
                f"show table extended in {_quote(schema)} like '{'|'.join(patterns)}'"
            )
        except QueryError as error:
            if "SCHEMA_NOT_FOUND" not in str(error):
                raise
            return {}
        stored = ((name.lower(), text) for _, name, is_temporary, text in rows if not is_temporary)
        entries = {name: Entry(Relation(CATALOG, schema, name), text) for name, text in stored}
        self._schemas.add(schema)
        return entries

    def find(self, relations: Sequence[Relation]) -> dict[Relation, Entry]:
        found: dict[Relation, Entry] = {}
        for schema, wanted in map_reduce(relations, lambda relation: relation.schema).items():
            entries = self.entries(schema, *(one.name for one in wanted))
            found |= {one: entries[one.name.lower()] for one in wanted if one.name.lower() in entries}
        self._versions |= {one.folded(): entry.version for one, entry in found.items() if entry.version}
        return found

    def current_version(self, relation: Relation) -> Relation:
        """Returns the table into which rows go."""
        if relation.folded() not in self._versions:
            self.find([relation])
        return self._versions.get(relation.folded(), relation)

    @contextmanager
    def replacing(self, relation: Relation, types: Mapping[str, str]) -> Iterator[Relation]:
        """Yields an empty version with those columns, which takes the table's place if the block ends."""
        current, former = self._with_versions(relation)
        version = self.create_version(relation, types, self._file_format)
        try:
            yield version
        except BaseException:
            self.discard(version)
            raise
        self.define_view(relation, current, f"select * from {_table(version)}")
        self._versions[relation.folded()] = version
        self.drop_entries(former)

    def _with_versions(self, relation: Relation) -> tuple[Entry | None, list[Entry]]:
        name = relation.name.lower()
        entries = self.entries(relation.schema, name, f"{name}__dq_*")
        return entries.get(name), [entry for entry in entries.values() if entry.version_of == name]

    @cached_property
    def _file_format(self) -> str:
        """Returns Delta or Iceberg if the catalog has it. The dq_file_format macro chooses the same."""
        [(_, catalog)] = self._warehouse.rows("set spark.sql.catalog.spark_catalog")
        return next((name for name in ("delta", "iceberg") if name in catalog.lower()), "parquet")

    def create_version(self, relation: Relation, types: Mapping[str, str], file_format: str) -> Relation:
        """The catalog knows of it before it has rows, so that a kill leaves no files that nobody finds."""
        version = replace(relation, name=f"{relation.name.lower()}__dq_{uuid4().hex[:8]}")
        self._create_schema(relation.schema)
        self._execute(f"create table {_table(version)} ({typed(types)}) using {file_format} {_LABELLED}")
        return version

    def discard(self, version: Relation) -> None:
        # If this fails, a later run drops it.
        with suppress(RunError):
            self._drop(version, "table")

    def define_view(self, view: Relation, current: Entry | None, sql: str) -> None:
        # `create or replace view` would drop the old one first.
        if current and current.kind == "view" and current.is_ours:
            return self._execute(f"alter view {_table(view)} as {sql}")
        self.drop_entries([current] if current else [])
        self._create_schema(view.schema)
        return self._execute(f"create view {_table(view)} {_LABELLED} as {sql}")

    def _create_schema(self, schema: str) -> None:
        if schema not in self._schemas:
            self._execute(f"create schema if not exists {_quote(schema)}")
            self._schemas.add(schema)

    def drop(self, relation: Relation) -> None:
        self._versions.pop(relation.folded(), None)
        current, versions = self._with_versions(relation)
        self.drop_entries([current, *versions] if current else versions)

    def drop_entries(self, entries: Iterable[Entry]) -> None:
        for entry in entries:
            self._drop(entry.relation, entry.kind)

    def _drop(self, relation: Relation, kind: str) -> None:
        # Without `purge`, the files would live on in a trash folder.
        self._execute(f"drop {kind} if exists {_table(relation)}{' purge' if kind == 'table' else ''}")

    def drop_schema(self, schema: str) -> None:
        self._schemas.discard(schema)
        self._execute(f"drop schema if exists {_quote(schema)} cascade")

    def drop_abandoned_versions(self, schema: str) -> list[Relation]:
        """Drops those that a killed run has left, and returns the tables. Nobody else may be writing."""
        entries = self.entries(schema, "*")
        read = " ".join(entry.query or "" for entry in entries.values()).lower()
        for name, entry in entries.items():
            # A view that is not understood may still need it.
            view = entries.get(entry.version_of or "")
            if entry.version_of and name not in read and (not view or view.version):
                self.drop_entries([entry])
        current = {entry.relation: entry.version for entry in entries.values() if entry.version}
        self._versions |= {relation.folded(): version for relation, version in current.items()}
        return list(current)


def typed(types: Mapping[str, str]) -> str:
    return ", ".join(f"{_quote(name)} {kind}" for name, kind in types.items())


def _is_valid(name: str) -> bool:
    """Returns whether the catalog can hold such a name."""
    return bool(re.fullmatch(r"\w+", name, re.ASCII))
