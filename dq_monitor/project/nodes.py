"""The tables and tests of a dbt project, as plain values that the cache can hold as JSON."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from datetime import date, datetime, timedelta
from functools import cached_property, lru_cache
from graphlib import TopologicalSorter
from typing import Annotated, Any

from more_itertools import map_reduce
from pydantic import PlainSerializer, PlainValidator, TypeAdapter

from dq_monitor.project.declarations import SENSITIVE, Meta, Monitor
from dq_monitor.project.ingest_declarations import ColumnType
from dq_monitor.project.lineage import ANY, ColumnSources, letters_of, spellings_of, with_its_struct
from dq_monitor.warehouse import Relation

SOURCE_SYSTEM = "source_system"
IS_FRESH = "dq.is_fresh"
NEEDS_CONNECTION = "Its macro queries the warehouse, so it cannot be written offline."

# Why each column is sensitive, by its letters_of, or an empty text if it is not. ANY stands for the rest.
Sensitivity = Mapping[str, str]

_READERS: dict[str, Callable[[Any], object]] = {
    "dict": dict,
    "float": float,
    "date": date.fromisoformat,
    "datetime": datetime.fromisoformat,
    "timedelta": lambda text: TypeAdapter(timedelta).validate_python(text),
}


def _tagged(value: Any) -> Any:
    """Names the type of each value that JSON would change, as in `{"date": "2026-03-01"}`."""
    if isinstance(value, list):
        return list(map(_tagged, value))
    if isinstance(value, dict):
        return {"dict": [_tagged(list(pair)) for pair in value.items()]}
    return value if isinstance(value, str | int | None) else {type(value).__name__: str(value)}


def _untagged(value: Any) -> Any:
    if isinstance(value, dict):
        [(kind, content)] = value.items()
        return _READERS[kind](_untagged(content))
    return list(map(_untagged, value)) if isinstance(value, list) else value


# A rule's key is made from its arguments, so they must come back from the cache exactly.
_Arguments = Mapping[str, Annotated[Any, PlainSerializer(_tagged), PlainValidator(_untagged)]]
# Declarations are stored as the text of the keys that are set. Many are alike, and those are validated once.
_AS_TEXT = PlainSerializer(lambda declared: declared.model_dump_json(exclude_unset=True))
_Meta = Annotated[Meta, _AS_TEXT, PlainValidator(lru_cache(lambda text: Meta.model_validate_json(text)))]
_Monitor = Annotated[Monitor, _AS_TEXT, PlainValidator(lambda text: Monitor.model_validate_json(text))]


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
    meta: _Meta
    # Each declared column's own declarations.
    columns: Mapping[str, _Meta]
    # Whether dbt leaves our ownership label on it.
    has_ownership_label: bool
    sensitivity: Sensitivity = field(default_factory=dict)
    # Parsing traces only the models whose inputs may be sensitive.
    column_sources: ColumnSources | None = None
    # Only an ingested table has them, for the columns that declare a data_type.
    column_types: Mapping[str, ColumnType] = field(default_factory=dict)
    # The key that dbt knows, which stands in for a row_key.
    primary_key: tuple[str, ...] = ()
    # Whether a post-hook writes to it, which may bring any value into any column.
    is_changed_by_hooks: bool = False
    # Whether its SQL may need what a pre-hook or a sql_header sets up.
    has_setup: bool = False
    # As in dbt, but `python` for a Python model. A source has none.
    materialized: str = ""
    # Whether it is a model in models/dm, of dq's package or of a project that lists that.
    is_in_dm: bool = False
    # For a model that calls dq_silver or dq_gold: silver or gold, and the table that it reads.
    standardizes: str | None = None
    input_id: str | None = None
    # Its YAML file, or its own file if it has none.
    file: str = ""
    # Its SQL or CSV file, from the top of its package. A source has none.
    path_in_package: str = ""
    # The project's own files that make it, with those of its macros, and a digest of their code.
    paths: tuple[str, ...] = ()
    checksum: str = ""
    version: str | None = None
    # Whether a ref() without a version means this one.
    is_latest: bool = True
    # What dbt's groups, packages, folders and `meta.owner` say. `meta.dq` overrules them.
    default_domain: str = ""
    default_owner: str | None = None

    @property
    def is_view(self) -> bool:
        return self.materialized == "view"

    @property
    def dbt_name(self) -> str:
        """The name in a ref(), which is the same for all of a model's versions."""
        return self.name.removesuffix(f"_v{self.version}") if self.version else self.name

    @property
    def domain(self) -> str:
        return self.meta.domain or self.default_domain

    @property
    def owner(self) -> str | None:
        return self.meta.owner or self.default_owner

    @property
    def inputs(self) -> tuple[str, ...]:
        """The parents that its rows come from, which leaves out the seeds of standardization rules."""
        return (self.input_id,) if self.input_id else self.parents

    @property
    def column_lineage(self) -> ColumnSources:
        """Its traced column sources. If it has none, it is taken to pass its inputs' columns on."""
        return self.column_sources or ColumnSources(passed_on=frozenset(self.inputs))

    @property
    def rejects(self) -> Relation | None:
        """Where an ingested table keeps what its load could not read."""
        return self._beside("rejects") if self.meta.ingest else None

    @property
    def left_out(self) -> Relation | None:
        """Where an ingested table keeps the lines of its files that are no records, such as totals."""
        return self._beside("left_out") if self.meta.ingest else None

    @property
    def matches(self) -> Relation | None:
        """Where a silver or gold table keeps the verdict on each value that a rule matched."""
        return self._beside("matches") if self.standardizes else None

    @property
    def validation(self) -> Relation | None:
        return self._beside("validation") if self.standardizes else None

    @property
    def record_key(self) -> tuple[str, ...]:
        """The row key of an ingested table, led by the source system if its extracts name one."""
        # Only a declared column is sure to be there.
        key = self.meta.row_key or (self.primary_key if set(self.primary_key) <= set(self.columns) else ())
        has_systems = any(extract.source_system for extract in self.meta.ingest)
        return (SOURCE_SYSTEM, *key) if key and has_systems and SOURCE_SYSTEM not in key else key

    def column_meta(self, column: str | None) -> Meta:
        """Returns the declarations that hold for a column: the table's, refined by the column's own."""
        own = [self.columns[name] for name in self._spellings.get((column or "").lower(), [])]
        inherited = [SENSITIVE] if column and self.why_sensitive(column) else []
        return self.meta.refined_by([*own, *inherited], ingest=(), monitors=())

    @cached_property
    def _spellings(self) -> dict[str, list[str]]:
        return map_reduce(self.columns, str.lower)

    @cached_property
    def marked_columns(self) -> list[str]:
        """The columns that are themselves declared `sensitive`."""
        return [name for name, meta in self.columns.items() if meta.sensitive]

    @cached_property
    def declared_sensitivity(self) -> Sensitivity:
        """What its own YAML says, before lineage."""
        all_columns = [ANY, *map(letters_of, self.columns)] if self.meta.sensitive else []
        reasons = dict.fromkeys(all_columns, f"all of {self.name} is marked")
        written = {name: meta for name, meta in self.columns.items() if "sensitive" in meta.model_fields_set}
        # Of two names with the same letters, the sensitive one counts.
        for name in sorted(written, key=lambda name: written[name].sensitive):
            if written[name].sensitive:
                reasons |= dict.fromkeys(with_its_struct(name), f"{self.name}.{name} is marked")
            else:
                reasons[letters_of(name)] = ""
        return reasons

    @cached_property
    def harmless_columns(self) -> frozenset[str]:
        """The letters_of each column that is declared `sensitive: false`."""
        return frozenset(name for name, why in self.declared_sensitivity.items() if not why)

    def why_sensitive(self, column: str) -> str:
        return why_sensitive(self.sensitivity, column)

    @cached_property
    def sensitive_columns(self) -> frozenset[str]:
        """The letters_of each sensitive column, with ANY if all that are not listed are sensitive."""
        return frozenset(name for name, why in self.sensitivity.items() if why)

    @property
    def has_sensitive_columns(self) -> bool:
        return bool(self.sensitive_columns)

    def _beside(self, purpose: str) -> Relation | None:
        return self.relation and replace(self.relation, name=f"{self.relation.name}__{purpose}")


_TableById = Annotated[
    Table, PlainSerializer(lambda table: table.id), PlainValidator(lambda key, info: info.context[key])
]


def why_sensitive(sensitivity: Sensitivity, column: str) -> str:
    """Returns why a column is sensitive, or an empty text if it is not. A field is if its struct is."""
    own = sensitivity.get(next((name for name in spellings_of(column) if name in sensitivity), ANY), "")
    return own or (sensitivity.get(with_its_struct(column)[-1], "") if "." in column else "")


def upstream_of(table_ids: Iterable[str], tables: Mapping[str, Table]) -> list[Table]:
    """Returns the tables themselves and all that they are made from, nearest first."""
    found: dict[str, Table] = {}
    queue = list(table_ids)
    for table_id in queue:
        if table_id in tables and table_id not in found:
            found[table_id] = tables[table_id]
            queue.extend(found[table_id].parents)
    return list(found.values())


def in_build_order(tables: Mapping[str, Table]) -> list[Table]:
    order = TopologicalSorter({table.id: table.parents for table in tables.values()}).static_order()
    return [tables[table_id] for table_id in order if table_id in tables]


@dataclass(frozen=True)
class Tolerance:
    """The settings by which dbt turns a test's rows into a verdict."""

    warn_if: str = "!= 0"
    error_if: str = "!= 0"
    fail_calc: str = "count(*)"
    limit: int | None = None


@dataclass(frozen=True)
class DataTest:
    """A dbt test, or one of the tests that dq adds itself."""

    id: str
    package: str
    file: str
    name: str
    description: str
    # Such as not_null or dbt_expectations.expect_column_to_exist. A singular test has none.
    kind: str | None
    table: _TableById | None
    parents: tuple[str, ...]
    meta: _Meta
    has_explicit_name: bool = False
    # Whether its macro, or one that this calls, differs from those in recorded_tests.yml.
    is_overridden: bool = False
    # A digest of a singular test's SQL, or of the macros of a generic test that is not as recorded.
    code_digest: str | None = None
    arguments: _Arguments = field(default_factory=dict)
    column: str | None = None
    # The tables that arguments name with ref() or source(), by argument.
    table_arguments: Mapping[str, _TableById] = field(default_factory=dict)
    has_missing_table: bool = False
    where: str | None = None
    severity: str = "warn"
    tolerance: Tolerance = Tolerance()
    # The threshold that bare dbt judges it by, if dbt sees one and can count its rows.
    threshold_in_dbt: float | None = None
    # False if the tolerance's fail_calc comes from the test's macro.
    sets_fail_calc: bool = False
    monitor: _Monitor | None = None
    is_default_check: bool = False
    # Whether the project's own ref(), source() or get_where_subquery decides which rows it reads.
    has_own_tables: bool = False
    # Whether only `dbt test` can tell its verdict.
    needs_dbt: bool = False

    @property
    def row_key(self) -> tuple[str, ...]:
        """The declared row key, or else the key that dbt knows, unless the failing rows lack just that."""
        if self.kind == "agrees_with" and isinstance(join_on := self.arguments.get("join_on"), list | dict):
            # A record that is missing here has no other key.
            names = tuple(str(name).strip('"`') for name in join_on)
            if {*map(str.lower, names)} != {*map(str.lower, self.meta.row_key)}:
                return names
        known = self.table.primary_key if self.table and not self.is_about_a_load else ()
        return self.meta.row_key or (() if (self.kind, known) == ("not_null", (self.column,)) else known)

    @property
    def declares_row_key(self) -> bool:
        return bool(self.meta.row_key) and self.row_key == self.meta.row_key

    @property
    def is_known_to_dbt(self) -> bool:
        """Whether it is a dbt test. A monitor is not, nor is a rule about a load or a source's freshness."""
        return self.id.startswith("test.")

    @property
    def is_selectable(self) -> bool:
        """Whether `dbt ls` can list it. dbt disables a test that refers to a missing table."""
        return self.is_known_to_dbt and not self.has_missing_table

    @property
    def is_about_a_load(self) -> bool:
        return not (self.is_known_to_dbt or self.monitor or self.is_default_check or self.kind == IS_FRESH)


@dataclass(frozen=True)
class Compiled:
    """A test or an ephemeral model after dbt has rendered it. It has either `sql` or a `problem`."""

    sql: str | None
    problem: str | None
    # A generic test's arguments with their Jinja rendered, which works even if the test's macro is missing.
    arguments: _Arguments | None
    # Whether only an edit to the project can change it.
    is_stable: bool
    # Whether the problem is the engine's, with a query that the Jinja sent.
    may_quote_data: bool = False
    # Whether it is the same under each command and on each day, given the same variables.
    is_repeatable: bool = False


@dataclass(frozen=True)
class TestRun:
    """What `dbt test` made of a test. Its status is pass, warn, fail, error or skipped."""

    status: str
    failures: int
    message: str
    sql: str | None


@dataclass(frozen=True)
class LogLine:
    """A line of dbt's log, with dbt's name for that kind of event and a level of Python's `logging`."""

    event: str
    level: int
    text: str
    # The model, seed, test or hook that it is about.
    node_id: str | None
