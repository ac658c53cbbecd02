"""What dq needs of an engine. tests/python/warehouse/test_contract.py holds each engine to it."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from pathlib import Path
from typing import Any, TextIO
from zoneinfo import ZoneInfo

import sqlglot
from sqlglot.errors import SqlglotError

from dq_monitor.common.csv_text import write_csv
from dq_monitor.common.errors import RunError
from dq_monitor.warehouse.dialect import Relation
from dq_monitor.warehouse.lease import LeaseHolder
from dq_monitor.warehouse.target import Target

Row = tuple[Any, ...]
# Rows to write, each with its values by column name.
Records = Sequence[Mapping[str, object]]
# It shows that a table, job or scan in Google Cloud is ours. The dq_mark macro writes the same label.
OWNERSHIP_LABEL = {"managed_by": "dq-monitor"}
# On an engine without labels, a table's comment ends in these words instead.
OWNERSHIP_COMMENT = "Managed by dq-monitor"
# BigQuery takes a megabyte of SQL.
MAX_ROWS_IN_SQL = 4_000


class QueryError(RunError):
    """The engine refused a statement."""

    def __init__(self, message: str, *, may_quote_data: bool) -> None:
        super().__init__(message)
        self.may_quote_data = may_quote_data


class AccessError(QueryError):
    """The engine refused a statement for lack of rights, budget or time, so no part of it is to blame."""


class UnprovenError(QueryError):
    """dq cannot be sure that its query would mean the same on this engine, and leaves the test to dbt."""

    def __init__(self, message: str) -> None:
        super().__init__(message, may_quote_data=False)


class StagingArea(ABC):
    """The local DuckDB in which a loaded table is typed and checked before it enters the warehouse."""

    duckdb: "Warehouse"

    @abstractmethod
    def borrow(self, relation: Relation, like: Relation) -> None:
        """Makes a small table of the warehouse readable here. It has the columns of the staged one `like`."""

    @abstractmethod
    def shared(self, staged: Relation) -> AbstractContextManager[Relation]:
        """Makes a staged table readable in the warehouse while the block runs, and then drops it."""

    @abstractmethod
    def deliver(self, relation: Relation, staged: Relation) -> None:
        """Puts a staged table in the place of a table of the warehouse, with the ownership label."""


class Warehouse(ABC):
    """A connection to a target. It connects when it is first used, and again after `close`.

    Each table or view that it creates gets the ownership label, and its schema if that is missing.
    Replacing a table's rows never takes away who may see which of them.
    """

    # The files on this machine that a run leaves, by their title in its report: `{"Database": path}`.
    outputs: Mapping[str, Path] = {}
    # They go into the engine's log of each statement, if it keeps one.
    labels: Mapping[str, str] = {}
    # How many statements it takes at once.
    threads = 1
    # Whether `transaction` can undo a block that is cut off.
    has_transactions = False
    # It refuses a query that would be billed for more.
    max_bytes: int | None = None

    def __init__(self, target: Target, time_zone: ZoneInfo, *, read_only: bool = False) -> None:
        self.target, self.dialect, self.database = target, target.dialect, target.database
        self.time_zone, self._read_only = time_zone, read_only
        # Where the data is, for a message: a project's name or a file's path.
        self.place = target.database

    def exists(self) -> bool:
        """Returns False if the first run has yet to create the database. It does not connect."""
        return True

    @abstractmethod
    def stream(self, sql: str) -> tuple[list[str], Iterator[Row]]:
        """Returns a query's column names and rows. Read the rows before sending another statement."""

    def rows(self, sql: str) -> list[Row]:
        return list(self.stream(sql)[1])

    def query(self, template: str, /, **parts: object) -> list[Row]:
        """Returns the rows of a query that `Dialect.sql` renders."""
        return self.rows(self.dialect.sql(template, **parts))

    def stream_sorted(self, sql: str, keys: int) -> Iterator[Row]:
        """Returns any number of rows in the order of their first `keys` columns, none of which is NULL."""
        return self.stream(f"{sql}\norder by {', '.join(str(n + 1) for n in range(keys))}")[1]

    def write_csv(self, sql: str, file: TextIO) -> None:
        """Writes a query's result with its header."""
        write_csv(file, *self.stream(sql))

    def first_rows(self, relation: Relation, count: int) -> Iterator[Row]:
        """Returns some of a table's rows, as cheaply as the engine can."""
        return self.stream(f"select * from {self.dialect.table(relation)} limit {count}")[1]

    @abstractmethod
    def execute(self, sql: str) -> None: ...

    def transaction(self) -> AbstractContextManager[None]:
        """Makes the block take effect whole or not at all, if the engine `has_transactions`."""
        return nullcontext()

    @abstractmethod
    def scratch(self, sql: str) -> AbstractContextManager[Relation]:
        """Keeps a query's result in the warehouse while the block runs."""

    @contextmanager
    def scratch_of(self, name: str, columns: Sequence[str], rows: Records) -> Iterator[Relation]:
        """Keeps rows of texts while the block runs. Without the right to write, they stand in the SQL."""
        if self._read_only or self.target.is_only_read:
            yield Relation("", "", name, self._values(columns, rows))
            return
        # After a kill, the next run replaces the table of this name.
        relation = self.target.own_relation(self.target.scratch_schema, name)
        self.rewrite(relation, dict.fromkeys(columns, str), rows)
        try:
            yield relation
        finally:
            self.drop(relation)

    def _values(self, columns: Sequence[str], rows: Records) -> str:
        if len(rows) > MAX_ROWS_IN_SQL:
            raise RunError(
                f"It fails on {len(rows):,} rows. Without writing, dq can count only {MAX_ROWS_IN_SQL:,}."
            )
        texts = [[str(row[name]) for name in columns] for row in rows] or [[""] * len(columns)]
        return f"select * from {self.dialect.listed(columns, texts)} where {bool(rows)}"

    def fetched(self, scratch: Relation) -> AbstractContextManager[Relation]:
        """Makes a scratch table of texts and integers readable in `local` while the block runs."""
        return nullcontext(scratch)

    @property
    def local(self) -> "Warehouse":
        """Where failing rows get their ids and become JSON: here, unless the target `is_only_read`."""
        return self

    @abstractmethod
    def columns(self, relation: Relation) -> dict[str, str]:
        """Returns each column's type by its name."""

    @abstractmethod
    def ownership(self, relations: Sequence[Relation]) -> dict[Relation, bool]:
        """Returns, for each of the relations that exists, whether it has the ownership label."""

    @abstractmethod
    def create(self, relation: Relation, columns: Mapping[str, type], by_day: str | None = None) -> None:
        """Creates a table. An engine may partition it by the date `by_day`, and sort by the first column."""

    @abstractmethod
    def create_from(self, relation: Relation, sql: str, by_day: str = "", first_column: str = "") -> None:
        """Replaces such a table with a query's rows, whole or not at all. The query may read the table."""

    @abstractmethod
    def append(self, relation: Relation, rows: Records) -> None: ...

    def insert(self, relation: Relation, columns: Sequence[str], select: str) -> None:
        """Adds all rows of a plain `select`, or none. It must be able to stand in a `union all`."""
        self.execute(f"insert into {self.dialect.table(relation)} ({', '.join(columns)})\n{select}")

    @abstractmethod
    def rewrite(self, relation: Relation, columns: Mapping[str, type], rows: Records) -> None:
        """Creates or replaces a table. The rows are in no SQL text, which an engine may log."""

    @abstractmethod
    def define_view(self, relation: Relation, sql: str) -> None:
        """Creates or replaces a view."""

    @abstractmethod
    def view_definitions(self, relations: Sequence[Relation]) -> dict[Relation, str]:
        """Returns the query of each of the relations that is a view."""

    def is_same_query(self, view: Relation, definition: str, sql: str) -> bool:
        """Returns whether a view's definition is what the engine would store for that query."""
        with suppress(SqlglotError):
            one, other = (
                sqlglot.tokenize(text.strip().rstrip(";"), self.dialect.name) for text in (definition, sql)
            )
            return [(t.token_type, t.text) for t in one] == [(t.token_type, t.text) for t in other]
        return False

    @abstractmethod
    def move(self, relation: Relation, name: str) -> None:
        """Gives a table or view another name in its schema."""

    def drop(self, relation: Relation) -> None:
        """Drops a table if it exists."""
        self.execute(self.dialect.sql("drop table if exists $table", table=relation))

    def drop_schema(self, schema: str) -> None:
        """Drops a schema of the target's database with all that it holds, if it exists."""
        name = ".".join(map(self.dialect.quote, (self.database, schema)))
        self.execute(f"drop schema if exists {name} cascade")

    def truncate(self, relation: Relation) -> None:
        """Removes all rows of a table, which stays."""
        self.execute(self.dialect.sql("truncate table $table", table=relation))

    def clear(self, relation: Relation) -> None:
        """Leaves no row in a table, if it exists. An engine may drop it."""
        self.drop(relation)

    @abstractmethod
    def staging_area(self, folder: Path, database: str) -> AbstractContextManager[StagingArea]:
        """Opens a staging area for the tables of one database. It may keep files in the folder."""

    def spelling(self, schema: str) -> str:
        """Returns a schema's name as it is stored, which may differ where letter case does not matter."""
        return schema

    def rereads_cheaply(self, relation: Relation) -> bool:
        """Returns whether reading some columns twice gives equal rows, and can beat judging every row."""
        return False

    def is_spread_out(self, relation: Relation) -> bool:
        """Returns whether a window function would have to send many rows from worker to worker."""
        return False

    def in_memory(self, sql: str) -> AbstractContextManager[Relation]:
        """Keeps a result as `scratch` does, where nobody else can read it. It is for tables spread out."""
        raise NotImplementedError

    def bytes_read(self, sql: str) -> int | None:
        """Returns what a statement would be billed for, without running it, on an engine that bills."""
        return None

    def check_schema(self, database: str, schema: str) -> None:  # noqa: B027
        """Raises an error that says what to do if a run may be unable to create tables in the schema."""

    def lease(self, relation: Relation, me: LeaseHolder) -> AbstractContextManager[None]:
        """Keeps other machines' runs out of a warehouse that machines share, or else raises BusyError."""
        return nullcontext()

    def lease_holder(self, relation: Relation, me: LeaseHolder) -> str | None:
        """Describes the run on another machine that has the lease, if there is one."""
        return None

    def close(self) -> None:  # noqa: B027
        """Lets go of whatever would be in dbt's way."""
