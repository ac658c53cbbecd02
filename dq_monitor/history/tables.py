"""Creates the history's tables, adds to them, rewrites them and reads them.

Two rules decide which stored rows count. A row counts once the attempt that wrote it is complete
(`History.completed`), and of several rows about one thing the latest wins (`History.newest`).
"""

from collections.abc import Mapping, Sequence
from dataclasses import fields
from datetime import date
from functools import partial
from operator import itemgetter
from typing import Any, NamedTuple, TypeVar, cast
from uuid import uuid4

from more_itertools import map_reduce

from dq_monitor.common.errors import ConfigError
from dq_monitor.history.migration import as_format_2
from dq_monitor.history.records import (
    FORMAT_VERSION,
    PROFILE_VALUES,
    TABLE_NAMES,
    Attempt,
    ColumnProfile,
    Departure,
    Export,
    FailingRow,
    FailureCause,
    Load,
    Metric,
    Result,
    Run,
    Salt,
    Standardization,
    TableSize,
    columns_of,
)
from dq_monitor.warehouse import Dialect, Relation, Sql, Warehouse

_Record = TypeVar("_Record")

_BATCH_ROWS = 20_000
_BEHIND_LIVES = (Result, FailingRow, Departure)
# The release and profile steps store their own results in attempts of these names.
GOLD_SCAN, PROFILE_SCAN = "scan_gold", "scan_profile"
_IS_SCAN = f"step in ('scan', '{GOLD_SCAN}', '{PROFILE_SCAN}')"
# The dq_complete_attempts and dq_complete_scans macros say the same for the DM models.
_COMPLETE = "status in ('done', 'partial')"

_SUBQUERIES = {
    "complete_attempts": f"(select * from $attempts where {_COMPLETE})",
    "complete_scans": f"(select * from $attempts where {_IS_SCAN} and {_COMPLETE})",
}


class LastLoads(NamedTuple):
    """By table id: the load or build that a table's rows are from, and any failed one that came after it."""

    succeeded: dict[str, Load]
    failed: dict[str, Load]


class History:
    """The tables of the DQ_HISTORY schema. A `kind` is a class of `records`, and stands for its table."""

    def __init__(self, warehouse: Warehouse) -> None:
        self.warehouse = warehouse
        named = partial(warehouse.target.own_relation, "DQ_HISTORY")
        self.relations = {kind: named(name) for kind, name in TABLE_NAMES.items()}
        self.lease = named("run_lease")
        # dbt builds these two from the failing rows. It extends the first date by date.
        self.stored_lives, self.row_lives = named("stored_lives"), named("row_lives")
        self._is_readable = self._is_format_1 = self._has_salt = False
        self._last_attempt_number: int | None = None

    def exists(self) -> bool:
        """Returns whether there is a history to read. Refuses one that a later release has written to."""
        if not self._is_readable:
            ours = self.warehouse.ownership([self.relations[Run], self.relations[Attempt]])
            if ours.get(self.relations[Run]):
                self._check_format(self.relations[Run])
            self._is_readable = list(ours.values()) == [True, True]
        return self._is_readable

    def _check_format(self, runs: Relation) -> None:
        [(newest,)] = self.warehouse.query("select max(format_version) from $runs", runs=runs)
        if (newest or FORMAT_VERSION) > FORMAT_VERSION:
            raise ConfigError(
                f"The history is in format {newest}, and this dq reads up to format {FORMAT_VERSION}. "
                "Upgrade dq-monitor. Nothing was changed."
            )
        self._is_format_1 = "target" not in self.warehouse.columns(runs)

    def set_up(self) -> None:
        """Creates the missing tables, and migrates format 1. If that is cut off, the next call goes on."""
        self.exists()
        existing = self.warehouse.ownership(list(self.relations.values()))
        # The table of the runs tells the format, so it comes last.
        for kind in sorted(self.relations, key=lambda kind: kind is Run):
            if converted := self._converted(kind):
                self._replace(kind, converted)
            elif self.relations[kind] not in existing:
                self.warehouse.create(self.relations[kind], columns_of(kind), by_day="run_date")
        self._is_format_1 = False

    def _converted(self, kind: type) -> str | None:
        return as_format_2(kind, self.relations, self.warehouse) if self._is_format_1 else None

    def table(self, kind: type) -> Sql:
        """Returns the table's name, or a subquery that converts it if it is still in format 1."""
        converted = self._converted(kind)
        return Sql(f"({converted})") if converted else self.warehouse.dialect.table(self.relations[kind])

    def sql(self, template: str, /, **parts: object) -> Sql:
        """Renders a template as `Dialect.sql` does. It may name any of the tables, such as `$attempts`.

        `$complete_attempts` and `$complete_scans` are subqueries for the attempts whose rows count.
        """
        tables = {name: self.table(kind) for kind, name in TABLE_NAMES.items() if f"${name}" in template}
        tables |= {name: self.sql(query) for name, query in _SUBQUERIES.items() if f"${name}" in template}
        return self.warehouse.dialect.sql(template, **tables | parts)

    def query(self, template: str, /, **parts: object) -> list[tuple[Any, ...]]:
        return self.warehouse.rows(self.sql(template, **parts))

    def completed(self, kind: type) -> Sql:
        """Returns a subquery for the rows that complete attempts wrote, each with its `attempt_number`."""
        template = """(
            select stored.*, attempts.attempt_number
            from $stored as stored inner join $complete_attempts as attempts using (attempt_id)
        )"""
        return self.sql(template, stored=self.table(kind))

    def newest(self, rows: Sql, *by: str, per: str, where: str = "true", count: int = 1) -> Sql:
        """Returns a subquery for the latest rows of each group, among those that meet `where`. Ties all stay.

        Each rule's last result is `newest(completed(Result), "run_date", "attempt_number", per="rule_key")`.
        """
        template = """(
            select * from $rows as stored where ($where)
            qualify dense_rank() over (partition by $per order by $by desc) <= $count
        )"""
        order = Sql(" desc, ".join(by))
        return self.sql(template, rows=rows, where=Sql(where), per=Sql(per), by=order, count=count)

    def read(self, kind: type[_Record], condition: str = "true", *, rows: Sql | None = None) -> list[_Record]:
        """Returns records of the whole table, whatever became of their attempts, or else of `rows`."""
        template = "select $columns from $rows as records where $met"
        columns = [Sql(f"records.{field.name}") for field in fields(cast(type, kind))]
        found = self.query(template, columns=columns, rows=rows or self.table(kind), met=Sql(condition))
        return [kind(*row) for row in found]

    def read_newest(self, kind: type[_Record], by: str, *, per: str, where: str = "true") -> list[_Record]:
        return self.read(kind, rows=self.newest(self.table(kind), by, per=per, where=where))

    def add_run(self, run: Run) -> None:
        self.warehouse.append(self.relations[Run], [vars(run)])

    def add(self, records: Sequence[Any], attempt_id: str | None = None, day: date | None = None) -> None:
        """Adds records, which must all be of one class."""
        shared = {"attempt_id": attempt_id, "run_date": day}
        for start in range(0, len(records), _BATCH_ROWS):
            rows = [shared | vars(record) for record in records[start : start + _BATCH_ROWS]]
            self.warehouse.append(self.relations[type(records[0])], rows)

    def remove(self, kind: type, condition: str, *, has_expired: bool = False) -> None:
        """Removes the rows that meet the condition. `stored_lives` itself follows those that have expired."""
        parts = {"table": self.table(kind), "met": Sql(condition)}
        if self.query("select 1 from $table as stored where ($met) limit 1", **parts):
            kept = self.sql("select * from $table where not coalesce($met, false)", **parts)
            self._replace(kind, kept, keeps_lives=has_expired)

    def update(self, kind: type, changes: Mapping[str, str], condition: str, joined: str = "") -> None:
        """Changes the rows that meet the condition. The SQL in `changes` may read a `joined` table."""
        outputs = {name: Sql(f"stored.{name}") for name in columns_of(kind)}
        for name, value in changes.items():
            outputs[name] = Sql(f"case when {condition} then {value} else stored.{name} end as {name}")
        rows = Sql(f"{self.table(kind)} as stored {joined}")
        self._replace(kind, self.sql("select $outputs from $rows", outputs=outputs.values(), rows=rows))

    def blank_profiles(self, condition: str) -> None:
        """Takes the values out of the profiles that meet the condition. Their counts stay."""
        met = Sql(f"({condition}) and common_values is not null")
        if self.query("select 1 from $column_profiles as stored where ($met) limit 1", met=met):
            self.update(ColumnProfile, dict.fromkeys(PROFILE_VALUES, "null"), met)

    def _replace(self, kind: type, select: str, *, keeps_lives: bool = False) -> None:
        """Writes the table anew. That is the only way a stored row changes, so a kill leaves it as it was."""
        outdates_lives = kind in _BEHIND_LIVES and not keeps_lives
        if outdates_lives and any(self.warehouse.ownership([self.stored_lives]).values()):
            self.warehouse.truncate(self.stored_lives)
        self.warehouse.create_from(self.relations[kind], select, "run_date", next(iter(columns_of(kind))))

    def last_run(self) -> Run | None:
        return max(self.last_runs().values(), key=lambda run: run.run_number, default=None)

    def last_runs(self) -> dict[str | None, Run]:
        """Returns the last run of each grain. A run of all rules has the grain None."""
        runs = self.read_newest(Run, "run_number", per="grain") if self.exists() else []
        return {run.grain: run for run in runs}

    def next_attempt_number(self) -> int:
        """Gives out a new number. Only the run that holds the lock may, so the table is asked only once."""
        if self._last_attempt_number is None:
            [(self._last_attempt_number,)] = self.query("select max(attempt_number) from $attempts")
        self._last_attempt_number = number = (self._last_attempt_number or 0) + 1
        return number

    def scanned_dates(self, *, with_grains: bool = False) -> list[date]:
        """Returns the dates that have a complete scan, in order. Runs with --grain count only on request."""
        template = "select distinct run_date from $complete_scans as scans where $all or grain is null"
        return sorted(day for (day,) in self.query(template, all=with_grains)) if self.exists() else []

    def last_loads(self) -> LastLoads:
        loads = self.read_newest(Load, "ended_at", per="table_id, error is null") if self.exists() else []
        loads.sort(key=lambda load: (load.ended_at, not load.error))
        last = {load.table_id: load for load in loads}
        succeeded = {load.table_id: load for load in loads if not load.error}
        return LastLoads(succeeded, {table_id: load for table_id, load in last.items() if load.error})

    def sizes(self, dates: int) -> list[tuple[date, TableSize]]:
        """Returns each table's last size on each of its last so many dates, the oldest first."""
        table = "table_id, source_system"
        daily = self.newest(self.completed(TableSize), "attempt_number", per=f"{table}, run_date")
        recent = self.newest(daily, "run_date", per=table, count=dates)
        template = "select run_date, table_id, source_system, row_count from $rows as sizes order by run_date"
        return [(day, TableSize(*size)) for day, *size in self.query(template, rows=recent)]

    def metrics(self, rule_key: str, since: str = "") -> list[Metric]:
        """Returns each of a monitor's periods as it was last stored."""
        wanted = self.sql("rule_key = $key and period_start >= $since", key=rule_key, since=since)
        stored, period = self.completed(Metric), "declaration, segment, period_start"
        return self.read(Metric, rows=self.newest(stored, "attempt_number", per=period, where=wanted))

    def profiles_before(self, day: date, dates: int) -> dict[tuple[str, str], list[ColumnProfile]]:
        """Returns each table's profiles of its last few dates, by its id and column, the oldest first."""
        is_earlier = self.sql("run_date < $day and rows_profiled > 0", day=day)
        stored = self.completed(ColumnProfile)
        daily = self.newest(stored, "attempt_number", per="table_id, run_date", where=is_earlier)
        recent = self.newest(daily, "run_date", per="table_id", count=dates)
        columns = [Sql(field.name) for field in fields(ColumnProfile)]
        rows = self.query(
            "select $columns from $rows as records order by run_date", columns=columns, rows=recent
        )
        return map_reduce((ColumnProfile(*row) for row in rows), lambda one: (one.table_id, one.column_name))

    def first_causes(self, since: date) -> dict[str, str]:
        """Returns the strongest cause of each rule's last score since that date, by the rule's key."""
        is_scored = self.sql("run_date >= $day and score is not null", day=since)
        last = self.newest(
            self.completed(Result), "run_date", "attempt_number", per="rule_key", where=is_scored
        )
        template = """
            select causes.rule_key, causes.description from $causes as causes inner join $last as scored
                on causes.scan_attempt_id = scored.attempt_id and causes.rule_key = scored.rule_key
            where causes.cause_rank = 1 order by causes.attempt_number"""
        return dict(self.query(template, causes=self.completed(FailureCause), last=last))

    def masked_columns(self) -> list[tuple[str, str]]:
        """Returns the table and name of each column that standardization made sensitive in its last build."""
        built = self.read_newest(Standardization, "built_at", per="table_name")
        return [(column.table_name, column.column_name) for column in built if column.is_protected]

    def standardized_tables(self) -> set[str]:
        query = "select distinct table_name from $standardizations"
        return {name for (name,) in self.query(query)} if self.exists() else set()

    def latest(self, kind: type[_Record], moment: str, column: str, value: str) -> list[_Record]:
        """Returns the newest records with a value in a column, going by the field named `moment`."""
        has_value = self.sql("$column = $value", column=Sql(column), value=value)
        return self.read_newest(kind, moment, per=column, where=has_value)

    def current_rule_names(self) -> dict[str, str]:
        """Returns each rule's name by its key, as of the last scan."""
        template = """
            select rule_key, rule_name from $rule_definitions where not is_default_check and attempt_id in
                (select attempt_id from $complete_scans as scans order by attempt_number desc limit 1)"""
        return dict(self.query(template))

    def exports(self, first: date, last: date) -> dict[tuple[str, str], Export]:
        """Returns the latest exports of those dates, by the scan's attempt id and the rule's key."""
        dates = self.sql("run_date between $first and $last", first=first, last=last)
        exports = self.read_newest(Export, "attempt_id", per="scan_attempt_id, rule_key", where=dates)
        return {(export.scan_attempt_id, export.rule_key): export for export in exports}

    def unexpired_scans(self, part: str, before: date) -> dict[date, list[str]]:
        """Returns, by date, the attempt ids of the earlier scans that still have their "rows" or "files"."""
        template = """
            select run_date, attempt_id from $complete_scans as scans
            where run_date < $before
                and attempt_id not in (select scan_attempt_id from $expiries where part = $part)
            order by run_date"""
        return map_reduce(self.query(template, before=before, part=part), itemgetter(0), itemgetter(1))

    def dates_without_files(self) -> set[date]:
        """Returns the dates whose files retention has deleted."""
        template = """
            select distinct run_date from $attempts
            where attempt_id in (select scan_attempt_id from $expiries where part = 'files')"""
        return {day for (day,) in self.query(template)}

    def salt_digest(self) -> str:
        """Returns a text by which two histories can tell that they share a salt. It is empty without one."""
        rows = (
            self.query("select $digest from $salts", digest=self.warehouse.dialect.md5("min(salt)"))
            if self.exists()
            else [("",)]
        )
        return str(rows[0][0] or "")[:12]

    def salt(self) -> Sql:
        """Returns a subquery for the salt, so that its value is in no statement and no log."""
        if not self._has_salt and not self.query("select 1 from $salts limit 1"):
            self.add([Salt(uuid4().hex)])
        self._has_salt = True
        return self.sql("(select min(salt) from $salts)")


def of_rules(conditions: Mapping[str, str], dialect: Dialect) -> Sql:
    """Joins a condition for each rule, given by its key, into one for the rows of all those rules."""
    template, grouped = "(($met) and rule_key in ($keys))", map_reduce(conditions, conditions.__getitem__)
    return Sql(" or ".join(dialect.sql(template, met=Sql(met), keys=keys) for met, keys in grouped.items()))
