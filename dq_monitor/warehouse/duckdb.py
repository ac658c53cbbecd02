"""DuckDB as the warehouse: one file, which dq and dbt open in turn."""

import json
import re
import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, chdir, contextmanager, nullcontext, suppress
from dataclasses import replace
from functools import cached_property
from itertools import count
from pathlib import Path
from typing import Any, Self, TextIO
from zoneinfo import ZoneInfo

import duckdb
from more_itertools import chunked

from dq_monitor.common.csv_text import write_csv
from dq_monitor.common.errors import ConfigError, DiskFullError, RunError, TransientFault
from dq_monitor.common.files import nearest_folder
from dq_monitor.common.temporary_folder import temporary_folder
from dq_monitor.warehouse.base import OWNERSHIP_COMMENT, QueryError, Records, Row, StagingArea, Warehouse
from dq_monitor.warehouse.dialect import Dialect, Relation, Sql
from dq_monitor.warehouse.target import Target

_BATCH_ROWS = 20_000
_EXPLAIN = "explain (format json)"
_VIEW = re.compile(r'(?s)CREATE VIEW (?:"[^"]*"|[^"])+? AS (.*?);?\s*')
_CHEAP_OPERATORS = {"SEQ_SCAN", "PROJECTION", "FILTER", "UNION"}
_DEFINITIONS = """
    select database_name, schema_name, table_name, comment, sql from duckdb_tables()
    union all
    select database_name, schema_name, view_name, comment, sql from duckdb_views() where not internal
"""
# A profile with any other key, such as `attach` or `plugins`, needs dbt to set its connection up.
_PLAIN_KEYS = {
    *("type", "path", "folder", "database", "schema", "threads", "settings", "config_options"),
    *("keep_open", "external_root"),
}
# What to add to an error's message, by a pattern in it.
_HINTS = {
    "zero-length delimited identifier": "In SQL, a text stands in single quotes, as in ''.",
    "Referenced column .* not found": "Correct the name where it is written, or add the column to its view.",
    "Out of Memory": "Raise memory_limit under the target's settings in profiles.yml.",
    r"type VARCHAR and|\w\(VARCHAR": "If the column is text, cast it in the view.",
    r"type (DATE|TIMESTAMP).* and type INTEGER": "In YAML, write a date as \"date '2026-01-31'\".",
}
_WRITE_ERRORS = duckdb.IOException | duckdb.TransactionException | duckdb.FatalException
_NO_SPACE = re.compile("No space left on device|Disk quota exceeded|not enough space on the disk")
# These errors never quote a row.
_DATALESS_ERRORS = (
    duckdb.OutOfMemoryException | duckdb.ParserException | duckdb.BinderException | duckdb.CatalogException
)
# The files that dbt holds open just now. Like dbt's own connection, this is one for the whole process.
_shared_with_dbt: set[Path] = set()


class DuckDbDialect(Dialect):
    name = "duckdb"
    text_type = "varchar"

    def reserved_words(self) -> set[str]:
        query = "select keyword_name from duckdb_keywords() where keyword_category != 'unreserved'"
        with duckdb.connect() as connection:
            return {word for (word,) in connection.execute(query).fetchall()}

    def matches(self, sql: str, pattern: str, flags: str) -> Sql:
        """DuckDB has flags of its own, which dbt's packages pass on as they are."""
        return Sql(f"regexp_matches({sql}, {self.literal(pattern)}, {self.literal(flags)})")

    def json_member(self, sql: str, name: str) -> Sql:
        pointer = "/" + name.replace("~", "~0").replace("/", "~1")
        return Sql(f"json_extract_string({sql}, {self.literal(pointer)})")


# Files are typed by DuckDB, whatever the target is.
DUCKDB = DuckDbDialect()
_quote, _literal, _table = DUCKDB.quote, DUCKDB.literal, DUCKDB.table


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
                f"Target '{self.name}' is in memory, and would lose all history. Give it a `path` in "
                "profiles.yml."
            )
        path = project_dir / self.path.expanduser()
        database = self.database or path.name.lstrip(".").split(".")[0]
        connection = {**self.connection, "path": str(path), "folder": str(project_dir)}
        return replace(self, database=database, connection=connection)

    def open(self, time_zone: ZoneInfo, *, read_only: bool = False) -> Warehouse:
        return DuckDbWarehouse(self, time_zone, read_only=read_only)

    def written_time_zone(self) -> str | None:
        settings = (item for key in ("settings", "config_options") for item in self.section(key).items())
        return next((str(value) for name, value in settings if name.lower() == "timezone"), None)

    def section(self, key: str) -> Mapping[str, Any]:
        return self.connection.get(key) or {}

    def session_time_zone(self) -> ZoneInfo:
        return time_zone_named(self.written_time_zone())

    @contextmanager
    def shared_with_dbt(self, credentials: Any, time_zone: ZoneInfo) -> Iterator[None]:
        from dbt.adapters.duckdb import connections, environments

        if self.path in _shared_with_dbt:
            yield
            return
        with _translated_connection_errors(self.path):
            connections.DuckDBConnectionManager._ENV = environment = environments.create(credentials)
            handle = environment.handle()
        _shared_with_dbt.add(self.path)
        try:
            if _is_in_machines_zone(handle.cursor()):
                handle.cursor().execute(f"set global TimeZone = {_literal(time_zone.key)}")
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
            raise _locked(self.path, dbt_error)

    def dbt_handle(self) -> Any:
        """Returns dbt's connection, with all that the profile sets up, or None if a plain one will do."""
        is_plain = _PLAIN_KEYS.issuperset(key for key, value in self.connection.items() if value)
        if is_plain and self.path not in _shared_with_dbt:
            return None
        from dbt.adapters.duckdb import connections, credentials, environments

        with chdir(self.connection["folder"]):
            if shared := connections.DuckDBConnectionManager._ENV:
                return shared.handle()
            output = {"schema": "main", **self.connection, "keep_open": False}
            return environments.create(credentials.DuckDBCredentials.from_dict(output)).handle()


class DuckDbWarehouse(Warehouse, StagingArea):
    """A DuckDB file. It is its own staging area, so a staged table is delivered by renaming it."""

    target: DuckDbTarget
    has_transactions = True

    def __init__(self, target: DuckDbTarget, time_zone: ZoneInfo, *, read_only: bool = False) -> None:
        super().__init__(target, time_zone, read_only=read_only)
        self.duckdb, self.place, self.outputs = self, str(target.path), {"Database": target.path}
        self._connection: duckdb.DuckDBPyConnection | None = None
        # It is set if the connection is dbt's, which can always write.
        self._dbt_handle: Any = None
        self._scratch_numbers = count()

    def exists(self) -> bool:
        nearest_folder(self.target.path.parent)  # It refuses a file in the folder's place.
        return self.target.path.exists()

    def stream(self, sql: str) -> tuple[list[str], Iterator[Row]]:
        with _translated_errors():
            result = self._connection_for(sql).execute(sql)

        def batches() -> Iterator[Row]:
            with _translated_errors():
                while batch := result.fetchmany(10_000):
                    yield from batch

        return [column[0] for column in result.description or []], batches()

    def write_csv(self, sql: str, file: TextIO) -> None:
        """DuckDB's own writer is ten times as fast as Python's, but needs a file."""
        with _translated_errors(), temporary_folder() as folder:
            # A statement that is no query, such as `set`, gives no relation.
            if (result := self._connection_for(sql).sql(sql)) is not None:
                result.write_csv(str(folder / "rows.csv"), header=False)
                write_csv(file, result.columns, [])
                with (folder / "rows.csv").open(encoding="utf-8", newline="") as rows:
                    shutil.copyfileobj(rows, file)

    def _connection_for(self, sql: str) -> duckdb.DuckDBPyConnection:
        connection = self._connect()
        if self._read_only and self._dbt_handle:
            kinds = {one.type for one in duckdb.extract_statements(sql.removeprefix(_EXPLAIN))}
            if kinds != {duckdb.StatementType.SELECT}:
                raise ConfigError("Only a query can be run here, and nothing that writes.")
        return connection

    def execute(self, sql: str, *parameters: object) -> None:
        with _translated_errors():
            self._connect().execute(sql, parameters or None)

    @contextmanager
    def transaction(self) -> Iterator[None]:
        self.execute("begin")
        try:
            yield
        except BaseException:
            self.execute("rollback")
            raise
        self.execute("commit")

    @contextmanager
    def scratch(self, sql: str) -> Iterator[Relation]:
        relation = Relation("temp", "main", f"dq_scratch_{next(self._scratch_numbers)}")
        self.execute(f"create temporary table {relation.name} as\n{sql}")
        try:
            yield relation
        finally:
            self.drop(relation)

    @contextmanager
    def scratch_of(self, name: str, columns: Sequence[str], rows: Records) -> Iterator[Relation]:
        with self.scratch(
            f"select {', '.join(f'null::varchar as {one}' for one in columns)} limit 0"
        ) as table:
            self.append(table, rows)
            yield table

    def columns(self, relation: Relation) -> dict[str, str]:
        return {row[0]: row[1] for row in self.rows(f"describe select * from {_table(relation)}")}

    def ownership(self, relations: Sequence[Relation]) -> dict[Relation, bool]:
        found = self.rows(f"select * exclude (sql) from ({_DEFINITIONS})")
        ours = {Relation(*row[:3]).folded(): (row[3] or "").endswith(OWNERSHIP_COMMENT) for row in found}
        return {relation: ours[relation.folded()] for relation in relations if relation.folded() in ours}

    def create(self, relation: Relation, columns: Mapping[str, type], by_day: str | None = None) -> None:
        typed = ", ".join(f"{_quote(name)} {DUCKDB.types[kind]}" for name, kind in columns.items())
        self._define("create", "table", relation, f"({typed})")

    def create_from(self, relation: Relation, sql: str, by_day: str = "", first_column: str = "") -> None:
        self._define("create or replace", "table", relation, f"as\n{sql}")

    def define_view(self, relation: Relation, sql: str) -> None:
        self._define("create or replace", "view", relation, f"as\n{sql}")

    def view_definitions(self, relations: Sequence[Relation]) -> dict[Relation, str]:
        views = ((row, _VIEW.fullmatch(row[4] or "")) for row in self.rows(_DEFINITIONS))
        queries = {Relation(*row[:3]).folded(): found[1] for row, found in views if found}
        return {one: queries[one.folded()] for one in relations if one.folded() in queries}

    def is_same_query(self, view: Relation, definition: str, sql: str) -> bool:
        """DuckDB stores a view as it would word the parsed query, without its database's name."""
        reworded = "json_deserialize_sql(json_serialize_sql({}))".format
        database = re.compile(rf'(?i)(?<![\w."])"?{re.escape(view.database)}"?\.(?=(?:"[^"]*"|\w+)\.)')
        with suppress(QueryError):
            [(one, other)] = self.rows(
                f"select {reworded(_literal(definition))}, {reworded(reworded(_literal(sql)))}"
            )
            return _with_sorted_exclusions(database.sub("", one)) == _with_sorted_exclusions(
                database.sub("", other)
            )
        return False

    def _define(self, verb: str, kind: str, relation: Relation, definition: str) -> None:
        with self.transaction():
            self.execute(f"create schema if not exists {_quote(relation.database)}.{_quote(relation.schema)}")
            self.execute(f"{verb} {kind} {_table(relation)} {definition}")
            self.execute(f"comment on {kind} {_table(relation)} is '{OWNERSHIP_COMMENT}'")

    def append(self, relation: Relation, rows: Records) -> None:
        # One JSON parameter is far quicker than a statement for each row, but takes much memory.
        for batch in chunked(rows, _BATCH_ROWS):
            structure = _literal(json.dumps([dict.fromkeys(rows[0], "varchar")]))
            unpacked = f"select unnest(from_json(?, {structure}), recursive := true)"
            self.execute(f"insert into {_table(relation)} by name {unpacked}", json.dumps(batch, default=str))

    def rewrite(self, relation: Relation, columns: Mapping[str, type], rows: Records) -> None:
        staged = replace(relation, name=f"{relation.name}__dq_draft")
        self.drop(staged)
        self.create(staged, columns)
        self.append(staged, rows)
        with self.transaction():
            self.deliver(relation, staged)

    def move(self, relation: Relation, name: str) -> None:
        old, new = _table(relation), _table(replace(relation, name=name))
        try:
            self.execute(f"alter view {old} rename to {_quote(name)}")
        except QueryError:
            # It is a table, and one with an index cannot be renamed.
            with self.transaction():
                self.execute(f"create table {new} as select * from {old}; drop table {old}")

    def staging_area(self, folder: Path, database: str) -> AbstractContextManager[StagingArea]:
        return nullcontext(self)

    def borrow(self, relation: Relation, like: Relation) -> None:
        """The table is here already."""

    @contextmanager
    def shared(self, staged: Relation) -> Iterator[Relation]:
        # After an error, the load's transaction takes it away.
        yield staged
        self.drop(staged)

    def deliver(self, relation: Relation, staged: Relation) -> None:
        self.drop(relation)
        self.execute(f"alter table {_table(staged)} rename to {_quote(relation.name)}")
        self.execute(f"comment on table {_table(relation)} is '{OWNERSHIP_COMMENT}'")

    def spelling(self, schema: str) -> str:
        stored = self.query(
            "select schema_name from duckdb_schemas() where database_name = $it", it=self.database
        )
        return next((name for (name,) in stored if name.lower() == schema.lower()), schema)

    def rereads_cheaply(self, relation: Relation) -> bool:
        plan = self.rows(f"{_EXPLAIN} select * from {_table(relation)}")[0][1]
        return set(re.findall(r'"name": "(\w+)', plan)) <= _CHEAP_OPERATORS and not self._uses_collations

    @cached_property
    def _uses_collations(self) -> bool:
        """Whether any collation is in use. Under one, texts that are equal can have different hashes."""
        declared = self.rows(f"select 1 from ({_DEFINITIONS}) where sql ilike '%collate%'")
        return bool(declared or self._setting("default_collation"))

    def close(self) -> None:
        if self._connection:
            (self._dbt_handle or self._connection).close()
            self._connection = self._dbt_handle = None

    def _connect(self) -> duckdb.DuckDBPyConnection:
        if self._connection is None:
            self._connection = self._open()
            try:
                for name, value in self._settings().items():
                    self.execute(f"set {_quote(name)} = {_literal(str(value))}")
            except QueryError as error:
                self.close()
                # Its text may quote a setting, which may be a secret.
                kind = str(error).partition(":")[0]
                raise ConfigError(
                    f"DuckDB refuses the target's settings: {kind}. Correct `settings` in profiles.yml."
                ) from None
        return self._connection

    def _open(self) -> Any:
        path = self.target.path
        if self._read_only and not self.exists():
            raise ConfigError(f"There is no database at {path} yet. Build it with `dq run`.")
        config = {"autoinstall_known_extensions": False, **self.target.section("config_options")}
        with _translated_connection_errors(path):
            path.parent.mkdir(parents=True, exist_ok=True)
            self._dbt_handle = handle = self.target.dbt_handle()
            return handle.cursor() if handle else duckdb.connect(path, self._read_only, config)

    def _settings(self) -> dict[str, object]:
        """Returns our defaults for a connection, and after them the profile's own settings."""
        folder = self.target.connection.get("folder", ".")
        settings = {"file_search_path": folder, "enable_progress_bar": False}
        if not self._dbt_handle or _is_in_machines_zone(self._connect()):
            settings["TimeZone"] = self.time_zone
        # By default DuckDB takes most of the machine's memory before it spills to disk.
        (amount, unit), wanted = self._setting("memory_limit").split(), max(1, self._setting("threads") // 2)
        is_unset = {"memory_limit", "max_memory"}.isdisjoint(self.target.section("config_options"))
        if is_unset and (unit == "TiB" or (unit == "GiB" and float(amount) > wanted)):
            settings["memory_limit"] = f"{wanted}GiB"
        return {**settings, **self.target.section("settings")}

    def _setting(self, name: str) -> Any:
        return self.rows(f"select current_setting('{name}')")[0][0]


def _is_in_machines_zone(connection: Any) -> bool:
    """On dbt's connection, any other zone was set by the profile, a hook or a plugin, and stays."""
    return _zone_of(connection) == time_zone_named(None).key


def _zone_of(connection: Any) -> str:
    return str(connection.execute("select current_setting('TimeZone')").fetchall()[0][0])


def time_zone_named(written: str | None) -> ZoneInfo:
    """Returns the zone that DuckDB takes a name for, or without a name the machine's zone."""
    try:
        with duckdb.connect() as connection:
            if written:
                connection.execute(f"set TimeZone = {_literal(written)}")
            return ZoneInfo(_zone_of(connection))
    except (duckdb.Error, KeyError, ValueError):
        raise ConfigError(
            f"The time zone {written or 'of this machine'} is unknown. Set time_zone in dq.yml."
        ) from None


def _locked(path: Path, message: str) -> TransientFault:
    """Returns the error for a file that another program has open, and names that program if DuckDB does."""
    holder = re.search(r"lock is held in (.+?) \(PID (\d+)\)", message)
    named = f" It is {Path(holder[1]).name}, process {holder[2]}." if holder else ""
    return TransientFault(f"Another program has {path} open.{named} Close it, and try again.")


@contextmanager
def _translated_connection_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # A plugin can raise anything.
        message = str(error)
        if "lock" in message.replace(str(path), "") or isinstance(error, duckdb.ConnectionException):
            raise _locked(path, message) from None
        if isinstance(error, OSError) or str(path) in message:
            raise RunError(f"Cannot open {path}: {message}") from None
        # Its text may quote a setting, which may be a secret.
        kind = type(error).__name__
        raise RunError(f"DuckDB refuses the target's connection ({kind}). `dbt debug` shows why.") from None


@contextmanager
def _translated_errors() -> Iterator[None]:
    try:
        yield
    except duckdb.Error as error:
        # In these cases the machine is to blame, and not the statement.
        if isinstance(error, _WRITE_ERRORS) and _NO_SPACE.search(str(error)):
            raise DiskFullError from None
        if isinstance(error, duckdb.FatalException | duckdb.ConnectionException):
            raise RunError(error) from None
        message = re.split(r"\n+LINE \d+:|\n\s*(?:Candidate functions|Possible solutions):", str(error))[0]
        message += "".join(f". {hint}" for symptom, hint in _HINTS.items() if re.search(symptom, message))
        raise QueryError(message, may_quote_data=not isinstance(error, _DATALESS_ERRORS)) from None


def _with_sorted_exclusions(sql: str) -> str:
    """DuckDB keeps the columns that a star leaves out in no fixed order."""
    names = r'(?<=\* EXCLUDE \()(?:"[^"]*"|[^")])*'
    return re.sub(names, lambda found: ", ".join(sorted(found[0].split(", "))), sql)
