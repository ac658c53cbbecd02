"""The parts of a dbt project that dq uses, as plain values."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

from dq_monitor.project.column_sources import ANY, ColumnSources, spellings_of
from dq_monitor.project.column_types import ColumnType
from dq_monitor.project.declarations import Meta
from dq_monitor.project.monitors import Monitor
from dq_monitor.warehouse import Relation

SOURCE_SYSTEM = "source_system"
IS_FRESH = "dq.is_fresh"
NEEDS_CONNECTION = "Its macro queries the warehouse, so it cannot be written offline."


@dataclass(frozen=True)
class Table:
    """A source table, model, seed or snapshot."""

    id: str
    kind: str
    # With its version, as in orders_v2.
    name: str
    # As dbt selects it: with its source's name, as in sap.LFA1, or its version, as in orders.v2.
    full_name: str
    fqn: tuple[str, ...]
    # An ephemeral model has none.
    relation: Relation | None
    parents: tuple[str, ...]
    meta: Meta
    # Each declared column's own declarations.
    columns: Mapping[str, Meta]
    # Whether dbt leaves our mark on it.
    is_marked: bool
    # Why each column is sensitive, by its letters_of, and an empty text if it is not. ANY is for the rest.
    marks: Mapping[str, str] = field(default_factory=dict)
    # Of a model whose inputs may be sensitive.
    column_sources: ColumnSources | None = None
    # Of an ingested table's columns that declare one.
    column_types: Mapping[str, ColumnType] = field(default_factory=dict)
    # The key that dbt knows, which stands in for a row_key.
    primary_key: tuple[str, ...] = ()
    # Whether a post-hook writes to it, which may bring any value into any column.
    is_changed_by_hooks: bool = False
    is_view: bool = False
    # For a model that calls dq_silver or dq_gold: silver or gold, and the table that it reads.
    standardizes: str | None = None
    input_id: str | None = None
    # Its YAML file, or its own file if it has none.
    file: str = ""
    version: str | None = None
    # Whether a ref() without a version means this one.
    is_latest: bool = True
    # What dbt's groups, packages, folders and `meta.owner` say. `meta.dq` overrules them.
    default_domain: str = ""
    default_owner: str | None = None

    @property
    def dbt_name(self) -> str:
        """As in a ref(), and so the same for all of a model's versions."""
        return self.name.removesuffix(f"_v{self.version}") if self.version else self.name

    @property
    def domain(self) -> str:
        return self.meta.domain or self.default_domain

    @property
    def owner(self) -> str | None:
        return self.meta.owner or self.default_owner

    @property
    def rejects(self) -> Relation | None:
        """Where an ingested table keeps what its load could not read."""
        return self._beside("rejects") if self.meta.ingest else None

    @property
    def matches(self) -> Relation | None:
        """Where a silver or gold table keeps the verdict on each value that a rule matched."""
        return self._beside("matches") if self.standardizes else None

    @property
    def validation(self) -> Relation | None:
        return self._beside("validation") if self.standardizes else None

    @property
    def record_key(self) -> tuple[str, ...]:
        """The row key of an ingested table, which holds only within a system."""
        # Only a declared column is sure to be there.
        key = self.meta.row_key or (self.primary_key if set(self.primary_key) <= set(self.columns) else ())
        has_systems = any(extract.source_system for extract in self.meta.ingest)
        return (SOURCE_SYSTEM, *key) if key and has_systems and SOURCE_SYSTEM not in key else key

    def name_of_rule(self, kind: str) -> str:
        """For one that nobody has to write, as sap_LFA1_is_recent."""
        return f"{self.full_name}{kind.removeprefix('dq')}".replace(".", "_")

    def column_meta(self, column: str | None) -> Meta:
        wanted = (column or "").lower()
        inherited = [Meta(sensitive=True)] if column and self.why_sensitive(column) else []
        return self.meta.refined_by(
            [*inherited, *(m for name, m in self.columns.items() if name.lower() == wanted)]
        )

    def why_sensitive(self, column: str) -> str:
        return why_sensitive(self.marks, column)

    @cached_property
    def sensitive_columns(self) -> frozenset[str]:
        """Their letters_of, with ANY if all others are."""
        return frozenset(name for name, why in self.marks.items() if why)

    @property
    def has_sensitive_columns(self) -> bool:
        return bool(self.sensitive_columns)

    def _beside(self, purpose: str) -> Relation | None:
        return self.relation and replace(self.relation, name=f"{self.relation.name}__{purpose}")


def why_sensitive(marks: Mapping[str, str], column: str) -> str:
    """An empty text if it is not."""
    return next((marks[name] for name in spellings_of(column) if name in marks), marks.get(ANY, ""))


@dataclass(frozen=True)
class Tolerance:
    """The settings by which dbt turns a test's rows into a verdict."""

    warn_if: str = "!= 0"
    error_if: str = "!= 0"
    fail_calc: str = "count(*)"
    limit: int | None = None


@dataclass(frozen=True)
class DataTest:
    id: str
    package: str
    file: str
    name: str
    has_explicit_name: bool
    description: str
    # Such as not_null or dbt_expectations.expect_column_to_exist. A singular test has none.
    kind: str | None
    # Whether its macro, or one that this calls, is not one that dq was held against.
    is_overridden: bool
    arguments: Mapping[str, Any]
    table: Table | None
    column: str | None
    # The tables that arguments name with ref() or source(), by argument.
    table_arguments: Mapping[str, Table]
    parents: tuple[str, ...]
    has_missing_table: bool
    where: str | None
    severity: str
    tolerance: Tolerance
    # False if the tolerance's fail_calc comes from the test's macro.
    sets_fail_calc: bool
    meta: Meta
    monitor: Monitor | None = None
    is_default_check: bool = False
    # Whether the project's own ref(), source() or get_where_subquery decides which rows it reads.
    has_own_tables: bool = False
    # Whether only `dbt test` can tell its verdict.
    needs_dbt: bool = False

    @property
    def row_key(self) -> tuple[str, ...]:
        """As declared, or else the key that dbt knows, which is no help with the rows that lack it."""
        known = self.table.primary_key if self.table and not self.is_about_a_load else ()
        return self.meta.row_key or (() if (self.kind, known) == ("not_null", (self.column,)) else known)

    @property
    def is_known_to_dbt(self) -> bool:
        """As a test. A monitor is not, nor is a rule about a load or a source's freshness."""
        return self.id.startswith("test.")

    @property
    def is_about_a_load(self) -> bool:
        return not (self.is_known_to_dbt or self.monitor or self.is_default_check or self.kind == IS_FRESH)

    @classmethod
    def of_our_own(cls, kind: str, name: str, description: str, table: Table, file: str, meta: Meta) -> Self:
        return cls(
            id=f"{kind}.{table.id}.{name}",
            package=table.fqn[0],
            file=file,
            name=name,
            has_explicit_name=False,
            description=description,
            kind=kind,
            is_overridden=False,
            arguments={},
            table=table,
            column=None,
            table_arguments={},
            parents=(table.id,),
            has_missing_table=False,
            where=None,
            severity="warn",
            tolerance=Tolerance(),
            sets_fail_calc=False,
            meta=meta.refined_by([Meta(owner=meta.owner or table.default_owner)]),
        )


@dataclass(frozen=True)
class Compiled:
    """A test or an ephemeral model after dbt has rendered it. It has either `sql` or a `problem`."""

    sql: str | None
    problem: str | None
    # A generic test's arguments with their Jinja rendered, which works even if the test's macro is missing.
    arguments: Mapping[str, Any] | None
    # Whether only an edit to the project can change it.
    is_stable: bool
    # Whether the problem is the engine's, with a query that the Jinja sent.
    may_quote_data: bool = False


@dataclass(frozen=True)
class TestRun:
    """What `dbt test` made of a test."""

    # pass, warn, fail, error or skipped.
    status: str
    failures: int
    message: str
    sql: str | None
