"""A warehouse that dq only reads, and in which it creates nothing, not even a temporary table.

A scratch table is a subquery. Rows that are to be shown are fetched, already masked, into a DuckDB in memory.
So ids, JSON and the search for personal values are DuckDB's, whatever the engine is.
"""

import threading
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext, suppress
from datetime import UTC, datetime, timedelta
from functools import cached_property
from pathlib import Path
from typing import NoReturn
from uuid import uuid4
from zoneinfo import ZoneInfo, available_timezones

from sqlglot import exp

from dq_monitor.common.errors import ConfigError
from dq_monitor.warehouse.adapter.connections import Connections
from dq_monitor.warehouse.adapter.dialect import AdapterDialect
from dq_monitor.warehouse.base import AccessError, QueryError, Row, UnprovenError, Warehouse
from dq_monitor.warehouse.concurrency import side_by_side
from dq_monitor.warehouse.dialect import Dialect, Relation, is_number
from dq_monitor.warehouse.duckdb import open_local_duckdb
from dq_monitor.warehouse.target import Target

MAX_FETCHED_ROWS = 500_000
# Compiling a pass can take far longer than running it, and so can a loop over keys that were thought few.
_BEFORE_A_PASS = {"postgres": "set local jit = off; set local enable_nestloop = off;\n"}
# The types that dq tells apart, by sqlglot's name. It takes any other for text.
_TYPES = {
    **dict.fromkeys(("smallint", "int", "bigint"), "bigint"),
    **dict.fromkeys(("float", "double"), "double"),
    **{name: name for name in ("decimal", "boolean", "date")},
    "timestampntz": "datetime",
}


class AdapterTarget(Target):
    title = "another adapter"
    is_only_read = True

    @cached_property
    def dialect(self) -> Dialect:  # type: ignore[override]
        return AdapterDialect(self.engine)

    def open(self, time_zone: ZoneInfo, *, read_only: bool = False) -> Warehouse:
        if not read_only:
            self.refuse_if_only_read()
        return AdapterWarehouse(self, time_zone)

    def session_time_zone(self) -> ZoneInfo:
        """Connects, and finds a zone whose clock is the session's, now and in each week of the last year."""
        now, seen = datetime.now(UTC), list[datetime]()
        instants = [now - timedelta(weeks=week) for week in range(53)]
        with closing(self.open(ZoneInfo("UTC"), read_only=True)) as warehouse, suppress(QueryError):
            times = ["current_timestamp", *map(self.dialect.literal, instants[1:])]
            casts = (f"cast({time} as timestamp) as c{number}" for number, time in enumerate(times))
            seen = [time.replace(tzinfo=UTC) for time in warehouse.rows(f"select {', '.join(casts)}")[0]]

        def likeness(name: str) -> list[bool]:
            offsets = ((at.astimezone(ZoneInfo(name)).utcoffset(), local - at) for at, local in pairs)
            return [abs(ours - theirs) < timedelta(minutes=7) for ours, theirs in offsets]  # type: ignore[operator]

        pairs = list(zip(instants, seen, strict=False))
        return ZoneInfo("UTC" if all(likeness("UTC")) else max(sorted(available_timezones()), key=likeness))


class AdapterWarehouse(Warehouse):
    dialect: AdapterDialect

    def __init__(self, target: Target, time_zone: ZoneInfo) -> None:
        super().__init__(target, time_zone, read_only=True)
        self._connections = Connections(target.name, target.connection)
        self.dialect = AdapterDialect(target.engine, lambda sql: self._connections.run(sql)[1])
        self.threads = int(target.connection.get("threads") or 1)
        self._of_thread = threading.local()
        self._known_columns: dict[Relation, dict[str, str]] = {}

    def _run(self, sql: str) -> tuple[list[tuple[str, object]], list[Row]]:
        self.dialect.require_basics()
        return self._connections.run(sql)

    def stream(self, sql: str) -> tuple[list[str], Iterator[Row]]:
        columns, rows = self._run(sql)
        return [name for name, _ in columns], iter(rows)

    def scratch(self, sql: str) -> AbstractContextManager[Relation]:
        return nullcontext(Relation("", "", "dq_scratch", sql))

    @property
    def local(self) -> Warehouse:
        if not hasattr(self._of_thread, "duckdb"):
            self._of_thread.duckdb = open_local_duckdb(Path(":memory:"), self.time_zone, "memory")
        return self._of_thread.duckdb  # type: ignore[no-any-return]

    @contextmanager
    def fetched(self, scratch: Relation) -> Iterator[Relation]:
        query = f"select * {self.dialect.source(scratch)} limit {MAX_FETCHED_ROWS + 1}"
        columns, rows = self._run(_BEFORE_A_PASS.get(self.dialect.name, "") + query)
        if len(rows) > MAX_FETCHED_ROWS:
            raise UnprovenError(f"Its result has more than {MAX_FETCHED_ROWS:,} rows.")
        kinds = {name: int if is_number(self._type(code)) else str for name, code in columns}
        table = Relation("memory", "main", f"dq_{uuid4().hex}")
        self.local.create(table, kinds)
        self.local.append(table, [dict(zip(kinds, row, strict=True)) for row in rows])
        try:
            yield table
        finally:
            self.local.drop(table)

    def columns(self, relation: Relation) -> dict[str, str]:
        if relation not in self._known_columns:
            columns, _ = self._run(f"select * {self.dialect.source(relation, '1 = 0')}")
            # What a project declares, such as `sensitive`, could not be matched with these.
            if len({name.lower() for name, _ in columns}) < len(columns):
                raise UnprovenError("Two columns have the same name, letter case aside.")
            if cut := [name for name, _ in columns if 60 < len(name.encode()) < 64]:
                raise UnprovenError(f"The name of the column {cut[0]} may have been cut off at 63 bytes.")
            self._known_columns[relation] = {name: self._type(code) for name, code in columns}
        return self._known_columns[relation]

    def _type(self, code: object) -> str:
        return self._type_names.get(str(code).partition("(")[0], self.dialect.text_type)

    @cached_property
    def _type_names(self) -> dict[str, str]:
        """Each driver has codes of its own, which a NULL of each type shows."""
        names = _TYPES | dict.fromkeys(("timestampltz", "timestamptz"), self.dialect.types[datetime])
        found = {}
        for kind, name in names.items():
            with suppress(QueryError):
                [(_, code)], _ = self._run(f"select {exp.cast(exp.null(), kind).sql(self.dialect.name)} as c")
                found[str(code).partition("(")[0]] = name
        return found

    def ownership(self, relations: Sequence[Relation]) -> dict[Relation, bool]:
        def exists(relation: Relation) -> bool:
            try:
                return bool(self.columns(relation))
            except QueryError as error:
                return isinstance(error, AccessError | UnprovenError)

        found = zip(relations, side_by_side(self, exists, relations), strict=True)
        return {relation: False for relation, is_there in found if is_there}

    def view_definitions(self, relations: Sequence[Relation]) -> dict[Relation, str]:
        return {}

    def close(self) -> None:
        self._known_columns.clear()
        self._connections.close()

    def _refuse(self, *_: object, **__: object) -> NoReturn:
        raise ConfigError(f"dq writes nothing on {self.target.engine}.")

    execute = create = create_from = append = rewrite = define_view = move = staging_area = _refuse
