"""What dq needs of an engine."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

from dq_monitor.common.errors import RunError
from dq_monitor.warehouse.dialect import Relation
from dq_monitor.warehouse.target import Target

Row = tuple[Any, ...]
# On all that is ours in Google Cloud. The dq_mark macro writes the same label.
OWNERSHIP_LABEL = {"managed_by": "dq-monitor"}


@dataclass(frozen=True)
class LeaseHolder:
    """A run that wants the warehouse to itself."""

    # A file lock lets only one run be at work there, so an earlier lease from the same place is a dead run's.
    place: str
    description: str


class QueryError(RunError):
    """The engine refused a statement."""

    def __init__(self, message: str, *, may_quote_data: bool) -> None:
        super().__init__(message)
        self.may_quote_data = may_quote_data


class AccessError(QueryError):
    """For a lack of rights or budget, so that no part of the statement is to blame."""


class StagingArea(ABC):
    """Where a loaded table is drafted."""

    duckdb: "Warehouse"

    @abstractmethod
    def borrow(self, relation: Relation, like: Relation) -> None:
        """Makes one of the warehouse's tables readable here, with its columns spelt as a draft's."""

    @abstractmethod
    def deliver(self, relation: Relation, draft: Relation) -> None:
        """Puts a draft in the place of a table of the warehouse, and marks that as ours."""


class Warehouse(ABC):
    """Connects when it is first used, and again after `close`."""

    file: Path | None = None  # MOVED
    # The files on this machine that a run leaves, by their title in its report: `{"Database": path}`.
    outputs: Mapping[str, Path] = {}
    # For the engine's record of each statement, if it keeps one.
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

    @property
    def place(self) -> str:
        """Where the data is, for a message: a file's path or a project's name."""
        return self.database

    def exists(self) -> bool:
        """Returns False if the first run has yet to create the database. It does not connect."""
        return True

    def rows(self, sql: str) -> list[Row]:
        return list(self.stream(sql)[1])

    def query(self, template: str, /, **parts: object) -> list[Row]:
        """The rows of a query that `Dialect.sql` renders."""
        return self.rows(self.dialect.sql(template, **parts))

    def spelling(self, schema: str) -> str:
        """A schema's name as it is stored, which may differ where letter case does not matter."""
        return schema

    def rereads_cheaply(self, relation: Relation) -> bool:
        """Whether reading some columns twice can cost less than judging every row, and gives equal rows."""
        return False

    def bytes_read(self, sql: str) -> int | None:
        """What a query would be billed for, on an engine that bills."""
        return None

    def check_schema(self, database: str, schema: str) -> None:
        """Raises a fault that says what to do, if a run may be unable to use it."""
        return

    def lease(self, relation: Relation, me: LeaseHolder) -> AbstractContextManager[None]:
        """Keeps other machines' runs out, on an engine that machines share. Raises Busy if one is at work."""
        return nullcontext()

    def lease_holder(self, relation: Relation, me: LeaseHolder) -> str | None:
        """The run elsewhere that has the lease."""
        return None

    @abstractmethod
    def stream(self, sql: str) -> tuple[list[str], Iterator[Row]]:
        """A query's column names and rows. Read the rows before sending another statement."""

    @abstractmethod
    def execute(self, sql: str) -> None: ...

    @abstractmethod
    def scratch(self, sql: str) -> AbstractContextManager[Relation]:
        """A query's result, kept in the warehouse while the block runs."""

    @abstractmethod
    def columns(self, relation: Relation) -> dict[str, str]:
        """Each column's type, by name."""

    @abstractmethod
    def create(self, relation: Relation, columns: Mapping[str, type], by_day: str | None = None) -> None:
        """Creates a table that is marked as ours. It may be kept by a date, and then by its first column."""

    @abstractmethod
    def create_from(self, relation: Relation, sql: str, by_day: str, first_column: str) -> None:
        """Creates or replaces such a table, whole or not at all. The query may read the table itself."""

    @abstractmethod
    def append(self, relation: Relation, rows: Sequence[Mapping[str, object]]) -> None: ...

    @abstractmethod
    def transaction(self) -> AbstractContextManager[None]:
        """What the block does takes effect whole or not at all, where the engine can see to that."""

    @abstractmethod
    def staging_area(self, folder: Path, database: str) -> AbstractContextManager[StagingArea]:
        """For the tables of one database. It may keep files in the folder."""

    @abstractmethod
    def rewrite(
        self, relation: Relation, columns: Mapping[str, type], rows: Sequence[Mapping[str, object]]
    ) -> None:
        """Creates or replaces a table of ours. The rows travel in no statement."""

    @abstractmethod
    def drop(self, relation: Relation) -> None:
        """A table, if it exists."""

    @abstractmethod
    def define_view(self, relation: Relation, sql: str) -> None:
        """Creates or replaces a view, and marks it as ours."""

    @abstractmethod
    def ownership(self, relations: Sequence[Relation]) -> dict[Relation, bool]:
        """For each of the relations that exists, whether it is marked as ours."""

    @abstractmethod
    def move(self, relation: Relation, name: str) -> None:
        """Gives a table or view another name in its schema."""

    @abstractmethod
    def close(self) -> None: ...
