"""DuckDB as the warehouse."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, chdir, contextmanager, nullcontext
from dataclasses import replace
from functools import cached_property
from itertools import count
from pathlib import Path
from typing import Any, Self
from zoneinfo import ZoneInfo

import duckdb

from dq_monitor.common.errors import ConfigError, RunError, TransientFault
from dq_monitor.common.files import nearest_folder
from dq_monitor.warehouse.base import QueryError, Row, StagingArea, Warehouse
from dq_monitor.warehouse.dialect import DUCKDB, DuckDbDialect, Relation
from dq_monitor.warehouse.target import Target

# The dq_mark macro writes the same comment.
MARK = "Managed by dq-monitor"
_CHEAP_OPERATORS = {"SEQ_SCAN", "PROJECTION", "FILTER", "UNION"}
_HINTS = {
    "Out of Memory": "Raise memory_limit under the target's settings in profiles.yml.",
    r"type VARCHAR and|\w\(VARCHAR": "If the column is text, cast it in the view.",
    r"type (DATE|TIMESTAMP).* and type INTEGER": "In YAML, write a date as \"date '2026-01-31'\".",
}
# These never quote a row.
_DATALESS_ERRORS = (
    duckdb.OutOfMemoryException,
    duckdb.ParserException,
    duckdb.BinderException,
    duckdb.CatalogException,
)
# These are the machine's fault, not the statement's.
_SYSTEM_ERRORS = (duckdb.FatalException, duckdb.ConnectionException)


# A profile with other keys, such as `attach` or `plugins`, needs dbt to set its connection up.
_PLAIN_KEYS = {
    *("type", "path", "folder", "database", "schema", "threads", "settings", "config_options"),
    *("keep_open", "external_root"),
}
# The files that dbt holds open just now. Like dbt's own connection, this is one for the whole process.
_shared_with_dbt: set[Path] = set()


def open_local_duckdb(path: Path, time_zone: ZoneInfo, database: str | None = None) -> Warehouse:
    """Returns a DuckDB for work on this machine, such as typing a file, whatever the project's target is."""
    return Target("local", "duckdb", database or path.stem, {"path": path}).open(time_zone)


class DuckDbTarget(Target):
    title = "DuckDB"
    dialect = DUCKDB
    stores_label_in_comment = True
    is_single_process = True

    @property
    def path(self) -> Path:
        return Path(self.connection["path"])

    def resolved(self, project_dir: Path) -> Self:
        if self.connection.get("path", ":memory:") == ":memory:":
            raise ConfigError(
                f"Target '{self.name}' is in memory, and would lose all history. Give it a path."
            )
        path = project_dir / self.path.expanduser()
        connection = {**self.connection, "path": str(path), "folder": str(project_dir)}
        return replace(
            self, database=self.database or path.name.lstrip(".").split(".")[0], connection=connection
        )

    def open(self, time_zone: ZoneInfo, *, read_only: bool = False) -> Warehouse:
        return DuckDbWarehouse(self, time_zone, read_only=read_only)

    def written_time_zone(self) -> str | None:
        sections = (self.connection.get(key) or {} for key in ("settings", "config_options"))
        return next(
            (str(v) for one in sections for name, v in one.items() if name.lower() == "timezone"), None
        )

    def session_time_zone(self) -> ZoneInfo:
        return time_zone(self.written_time_zone())

    @contextmanager
    def shared_with_dbt(self, credentials: Any) -> Iterator[None]:
        from dbt.adapters.duckdb import environments
        from dbt.adapters.duckdb.connections import DuckDBConnectionManager

        try:
            DuckDBConnectionManager._ENV = environments.create(credentials)
            handle = DuckDBConnectionManager._ENV.handle()
        except Exception as error:  # A plugin can raise anything.
            raise refused_connection(str(self.path), error) from None
        _shared_with_dbt.add(self.path)
        try:
            yield
        finally:
            _shared_with_dbt.discard(self.path)
            handle.close()
            self.close_dbt_connections()

    def close_dbt_connections(self) -> None:
        from dbt.adapters.duckdb.connections import DuckDBConnectionManager

        if self.path not in _shared_with_dbt:
            DuckDBConnectionManager.close_all_connections()

    def raise_if_locked(self, dbt_error: str) -> None:
        if "Could not set lock" in dbt_error:
            raise held_open(str(self.path), dbt_error)

    def dbt_handle(self) -> Any:
        """Returns dbt's connection, with all that the profile sets up, or None if a plain one will do."""
        is_plain = _PLAIN_KEYS.issuperset(key for key, value in self.connection.items() if value)
        if is_plain and self.path not in _shared_with_dbt:
            return None
        from dbt.adapters.duckdb import environments
        from dbt.adapters.duckdb.connections import DuckDBConnectionManager
        from dbt.adapters.duckdb.credentials import DuckDBCredentials

        with chdir(self.connection["folder"]):
            if shared := DuckDBConnectionManager._ENV:
                return shared.handle()
            credentials = DuckDBCredentials.from_dict(
                {"schema": "main", **self.connection, "keep_open": False}
            )
            return environments.create(credentials).handle()


class DuckDbWarehouse(Warehouse, StagingArea):
    """It is its own staging."""

    target: DuckDbTarget
    has_transactions = True

    def __init__(self, target: DuckDbTarget, time_zone: ZoneInfo, *, read_only: bool = False) -> None:
        super().__init__(target, time_zone, read_only=read_only)
        self.duckdb = self
        self._path = str(target.path)
        self.file = target.path  # MOVED
        self.outputs = {"Database": target.path}
        self._profile = target.connection
        self._connection: duckdb.DuckDBPyConnection | None = None
        # dbt's, if the connection is. That one can always write.
        self._handle: Any = None
        self._scratch_numbers = count()

    @property
    def place(self) -> str:
        return self._path

    def exists(self) -> bool:
        if self.target.path.exists():
            return True
        nearest_folder(self.target.path.parent)  # It refuses a file in the folder's place.
        return False

    def spelling(self, schema: str) -> str:
        stored = self.rows(
            "select schema_name from duckdb_schemas() where database_name = "
            + self.dialect.literal(self.database)
        )
        return next((name for (name,) in stored if name.lower() == schema.lower()), schema)

    def rereads_cheaply(self, relation: Relation) -> bool:
        plan = self.rows(f"explain (format json) select * from {self.dialect.table(relation)}")[0][1]
        return set(re.findall(r'"name": "(\w+)', plan)) <= _CHEAP_OPERATORS and not self._uses_collations

    @cached_property
    def _uses_collations(self) -> bool:
        """Under one, unequal texts fall into one group, and equal ones hash apart."""
        definitions = self.rows(
            "select sql from duckdb_tables() union all select sql from duckdb_views() where not internal"
        )
        [(default,)] = self.rows("select current_setting('default_collation')")
        return bool(default) or any("collate" in sql.lower() for (sql,) in definitions)

    def stream(self, sql: str) -> tuple[list[str], Iterator[Row]]:
        with _translated_errors():
            connection = self._connect()
            if self._read_only and self._handle and not _only_reads(sql):
                raise ConfigError("Only a query can be run here, and nothing that writes.")
            result = connection.execute(sql)

        def batches() -> Iterator[Row]:
            with _translated_errors():
                while batch := result.fetchmany(10_000):
                    yield from batch

        return [column[0] for column in result.description or []], batches()

    def execute(self, sql: str) -> None:
        with _translated_errors():
            self._connect().execute(sql)

    @contextmanager
    def scratch(self, sql: str) -> Iterator[Relation]:
        relation = Relation("temp", "main", f"dq_scratch_{next(self._scratch_numbers)}")
        self.execute(f"create temporary table {relation.name} as\n{sql}")
        try:
            yield relation
        finally:
            self.execute(f"drop table {self.dialect.table(relation)}")

    def columns(self, relation: Relation) -> dict[str, str]:
        return {row[0]: row[1] for row in self.rows(f"describe select * from {self.dialect.table(relation)}")}

    def create(self, relation: Relation, columns: Mapping[str, type], by_day: str | None = None) -> None:
        typed = ", ".join(
            f"{self.dialect.quote(name)} {self.dialect.types[kind]}" for name, kind in columns.items()
        )
        with self.transaction():
            self._create_schema(relation)
            self.execute(f"create table {self.dialect.table(relation)} ({typed});{self._marking(relation)}")

    def create_from(self, relation: Relation, sql: str, by_day: str, first_column: str) -> None:
        with self.transaction():
            self.execute(f"create or replace table {self.dialect.table(relation)} as\n{sql}")
            self.execute(self._marking(relation))

    def append(self, relation: Relation, rows: Sequence[Mapping[str, object]]) -> None:
        if not rows:
            return
        # One JSON parameter is far quicker than a statement for each row.
        structure = self.dialect.literal(json.dumps([dict.fromkeys(rows[0], "varchar")]))
        with _translated_errors():
            self._connect().execute(
                f"insert into {self.dialect.table(relation)} by name "
                f"select unnest(from_json(?, {structure}), recursive := true)",
                [json.dumps(rows, default=str)],
            )

    @contextmanager
    def transaction(self) -> Iterator[None]:
        self.execute("begin")
        try:
            yield
        except BaseException:
            self.execute("rollback")
            raise
        self.execute("commit")

    def staging_area(self, folder: Path, database: str) -> AbstractContextManager[StagingArea]:
        return nullcontext(self)

    def borrow(self, relation: Relation, like: Relation) -> None:
        pass

    def deliver(self, relation: Relation, draft: Relation) -> None:
        table = self.dialect.table
        self.execute(
            f"drop table if exists {table(relation)};"
            f"alter table {table(draft)} rename to {self.dialect.quote(relation.name)};"
            + self._marking(relation)
        )

    def rewrite(
        self, relation: Relation, columns: Mapping[str, type], rows: Sequence[Mapping[str, object]]
    ) -> None:
        draft = replace(relation, name=f"{relation.name}__dq_draft")
        self.drop(draft)
        self.create(draft, columns)
        self.append(draft, rows)
        with self.transaction():
            self.deliver(relation, draft)

    def drop(self, relation: Relation) -> None:
        self.execute(f"drop table if exists {self.dialect.table(relation)}")

    def define_view(self, relation: Relation, sql: str) -> None:
        with self.transaction():
            self._create_schema(relation)
            self.execute(f"create or replace view {self.dialect.table(relation)} as\n{sql}")
            self.execute(self._marking(relation, "view"))

    def ownership(self, relations: Sequence[Relation]) -> dict[Relation, bool]:
        found = self.rows(
            "select database_name, schema_name, table_name, comment from duckdb_tables() union all "
            "select database_name, schema_name, view_name, comment from duckdb_views() where not internal"
        )
        marked = {Relation(*row[:3]).folded(): (row[3] or "").endswith(MARK) for row in found}
        return {relation: marked[relation.folded()] for relation in relations if relation.folded() in marked}

    def move(self, relation: Relation, name: str) -> None:
        old = self.dialect.table(relation)
        try:
            self.execute(f"alter view {old} rename to {self.dialect.quote(name)}")
        except QueryError:
            # It is a table, and one with an index cannot be renamed.
            new = self.dialect.table(Relation(relation.database, relation.schema, name))
            with self.transaction():
                self.execute(f"create table {new} as select * from {old}; drop table {old}")

    def close(self) -> None:
        if self._connection:
            (self._handle or self._connection).close()
            self._connection = self._handle = None

    def _connect(self) -> duckdb.DuckDBPyConnection:
        if self._connection is None:
            self._connection = self._open()
            try:
                self.execute(";".join(self._set_up_statements()))
            except QueryError as error:
                self.close()
                # Its text may quote a setting, which may be a secret.
                kind = str(error).partition(":")[0]
                raise ConfigError(f"DuckDB refuses the target's settings: {kind}.") from None
        return self._connection

    def _set_up_statements(self) -> Iterator[str]:
        """What the profile asks of dbt's own connection."""
        quote, literal, profile = self.dialect.quote, self.dialect.literal, self._profile
        folder = Path(profile.get("folder", "."))
        yield from self._modest_memory_limit()
        defaults = {"TimeZone": self.time_zone, "file_search_path": folder, "enable_progress_bar": False}
        if self._handle and self.rows("select current_setting('TimeZone')") != [(time_zone(None).key,)]:
            # A hook or a plugin has set it.
            del defaults["TimeZone"]
        for name, value in {**defaults, **(profile.get("settings") or {})}.items():
            yield f"set {quote(name)} = {literal(str(value))}"

    def _modest_memory_limit(self) -> Iterator[str]:
        """DuckDB would take most of the machine before it spills to disk. The profile's own limit wins."""
        [(default, threads)] = self.rows("select current_setting('memory_limit'), current_setting('threads')")
        amount, unit = default.split()
        wanted = max(1, threads // 2)
        is_unset = not {"memory_limit", "max_memory"} & set(self._profile.get("config_options") or {})
        if is_unset and (unit == "TiB" or (unit == "GiB" and float(amount) > wanted)):
            yield f"set memory_limit = '{wanted}GiB'"

    def _open(self) -> duckdb.DuckDBPyConnection:
        if self._read_only and not Path(self._path).exists():
            nearest_folder(Path(self._path).parent)  # It refuses a file in the folder's place.
            raise ConfigError(f"There is no database at {self._path} yet. Build it with `dq run`.")
        config = {"autoinstall_known_extensions": False, **(self._profile.get("config_options") or {})}
        try:
            if self._path != ":memory:":
                Path(self._path).parent.mkdir(parents=True, exist_ok=True)
            if not (handle := self.target.dbt_handle()):
                return duckdb.connect(self._path, read_only=self._read_only, config=config)
        except Exception as error:  # A plugin can raise anything.
            raise refused_connection(self._path, error) from None
        self._handle = handle
        connection: duckdb.DuckDBPyConnection = handle.cursor()
        return connection

    def _create_schema(self, relation: Relation) -> None:
        quote = self.dialect.quote
        self.execute(f"create schema if not exists {quote(relation.database)}.{quote(relation.schema)}")

    def _marking(self, relation: Relation, kind: str = "table") -> str:
        return f"comment on {kind} {self.dialect.table(relation)} is {self.dialect.literal(MARK)}"


def time_zone(written: str | None) -> ZoneInfo:
    """As DuckDB reads a zone's name, or else the machine's."""
    try:
        with duckdb.connect() as connection:
            if written:
                connection.execute(f"set TimeZone = {DuckDbDialect().literal(written)}")
            return ZoneInfo(connection.execute("select current_setting('TimeZone')").fetchall()[0][0])
    except (duckdb.Error, KeyError, ValueError):
        raise ConfigError(
            f"The time zone {written or 'of this machine'} is unknown. Set time_zone in dq.yml."
        ) from None


def _only_reads(sql: str) -> bool:
    kinds = {one.type for one in duckdb.extract_statements(sql.removeprefix("explain (format json)"))}
    return kinds == {duckdb.StatementType.SELECT}


def refused_connection(path: str, error: Exception) -> RunError:
    text = str(error)
    if "lock" in text.replace(path, "") or isinstance(error, duckdb.ConnectionException):
        return held_open(path, text)
    if isinstance(error, OSError) or path in text:
        return RunError(f"Cannot open {path}: {text}")
    # Its text may quote a setting, which may be a secret.
    return RunError(
        f"DuckDB refuses the target's connection ({type(error).__name__}). `dbt debug` shows why."
    )


def held_open(path: str, refusal: str) -> TransientFault:
    """DuckDB's refusal names the program, where the system tells it."""
    holder = re.search(r"lock is held in (.+?) \(PID (\d+)\)", refusal)
    named = f" It is {Path(holder[1]).name}, process {holder[2]}." if holder else ""
    return TransientFault(f"Another program has {path} open.{named} Close it, and try again.")


@contextmanager
def _translated_errors() -> Iterator[None]:
    try:
        yield
    except _SYSTEM_ERRORS as error:
        raise RunError(error) from None
    except duckdb.Error as error:
        message = re.split(r"\n+LINE \d+:|\n\s*(?:Candidate functions|Possible solutions):", str(error))[0]
        message += "".join(f". {hint}" for symptom, hint in _HINTS.items() if re.search(symptom, message))
        raise QueryError(message, may_quote_data=not isinstance(error, _DATALESS_ERRORS)) from None
