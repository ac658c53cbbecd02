"""Creates the history's tables, adds to them, rewrites them and reads them."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import fields
from datetime import UTC, date, datetime
from typing import Any, TypeVar
from uuid import uuid4

from dq_monitor.common.errors import ConfigError
from dq_monitor.history.migration import as_format_2
from dq_monitor.history.records import (
    FORMAT_VERSION,
    TABLE_NAMES,
    Attempt,
    Expiry,
    Export,
    Load,
    Metric,
    RuleDefinition,
    Run,
    Salt,
    Standardization,
    TableSize,
    columns_of,
)
from dq_monitor.warehouse import Dialect, Relation, Sql, Warehouse

_Record = TypeVar("_Record")

SCHEMA = "DQ_HISTORY"
_BATCH = 20_000
# The release step's own scan is an attempt of this name.
GOLD_SCAN = "scan_gold"
# The dq_complete_attempts and dq_complete_scans macros say the same for the DM models.
COMPLETE = "status in ('done', 'partial')"
COMPLETE_SCAN = f"step in ('scan', '{GOLD_SCAN}') and {COMPLETE}"


class History:
    def __init__(self, warehouse: Warehouse) -> None:
        self.warehouse = warehouse
        self.relations = {
            kind: Relation(warehouse.database, SCHEMA, name) for kind, name in TABLE_NAMES.items()
        }
        self.lease = Relation(warehouse.database, SCHEMA, "run_lease")
        self._is_readable = self._is_format_1 = self._has_salt = False

    def exists(self) -> bool:
        """Refuses a history that a later release has written to."""
        if not self._is_readable:
            ours = self.warehouse.ownership([self.relations[Run], self.relations[Attempt]])
            if ours.get(self.relations[Run]):
                self._check_format()
            self._is_readable = list(ours.values()) == [True, True]
        return self._is_readable

    def _check_format(self) -> None:
        runs = self.relations[Run]
        newest = self._value(f"select max(format_version) from {self.warehouse.dialect.table(runs)}")
        if (newest or FORMAT_VERSION) > FORMAT_VERSION:
            raise ConfigError(
                f"The history is in format {newest}, and this dq reads up to format {FORMAT_VERSION}. "
                "Upgrade dq-monitor. Nothing was changed."
            )
        self._is_format_1 = "target" not in self.warehouse.columns(runs)

    def set_up(self) -> None:
        """Creates what is missing, and migrates format 1. If that is cut off, the next call goes on."""
        self.exists()
        existing = self.warehouse.ownership(list(self.relations.values()))
        # The runs tell the format, so they come last.
        for kind in sorted(self.relations, key=lambda kind: kind is Run):
            if converted := self._converted(kind):
                self._replace(kind, converted)
            elif self.relations[kind] not in existing:
                self.warehouse.create(self.relations[kind], columns_of(kind), by_day="run_date")
        self._is_format_1 = False

    def sql(self, template: str, /, **parts: object) -> Sql:
        """As `Dialect.sql`, with each of the history's tables under its name, such as `$attempts`."""
        tables = {name: self.table(kind) for kind, name in TABLE_NAMES.items() if f"${name}" in template}
        return self.warehouse.dialect.sql(template, **tables | parts)

    def query(self, template: str, /, **parts: object) -> list[tuple[Any, ...]]:
        return self.warehouse.rows(self.sql(template, **parts))

    def table(self, kind: type) -> Sql:
        converted = self._converted(kind)
        return Sql(f"({converted})") if converted else self.warehouse.dialect.table(self.relations[kind])

    def _converted(self, kind: type) -> str | None:
        return as_format_2(kind, self.relations, self.warehouse) if self._is_format_1 else None

    def add_run(self, run: Run) -> None:
        self.warehouse.append(self.relations[Run], [vars(run)])

    def add(
        self, records: Sequence[Any], attempt_id: str | None = None, run_date: date | None = None
    ) -> None:
        """Adds records of one class."""
        shared = {"attempt_id": attempt_id, "run_date": run_date}
        for start in range(0, len(records), _BATCH):
            rows = [shared | vars(record) for record in records[start : start + _BATCH]]
            self.warehouse.append(self.relations[type(records[0])], rows)

    def remove(self, kind: type, condition: str) -> None:
        """By writing the table anew, as a migration does, so that a kill leaves it as it was."""
        if self.warehouse.rows(f"select 1 from {self.table(kind)} where {condition} limit 1"):
            self._replace(kind, f"select * from {self.table(kind)} where not coalesce({condition}, false)")

    def update(self, kind: type, changes: Mapping[str, str], condition: str, joined: str = "") -> None:
        """In the same way. `changes` has the SQL of new values, which may read a table that is `joined`."""
        outputs = (
            f"case when {condition} then {changes[name]} else stored.{name} end as {name}"
            if name in changes
            else f"stored.{name}"
            for name in columns_of(kind)
        )
        self._replace(kind, f"select {', '.join(outputs)} from {self.table(kind)} as stored {joined}")

    def _replace(self, kind: type, sql: str) -> None:
        self.warehouse.create_from(self.relations[kind], sql, "run_date", next(iter(columns_of(kind))))

    def read(self, kind: type[_Record], condition: str = "true") -> list[_Record]:
        """Records that count whatever became of their attempt."""
        sql = f"select {columns_in(kind, 'records')} from {self.table(kind)} as records where {condition}"
        return [kind(*row) for row in self.warehouse.rows(sql)]

    def metrics(self, rule_key: str, since: str = "") -> list[Metric]:
        """Each period as it was last stored."""
        literal = self.warehouse.dialect.literal
        rows = self.warehouse.rows(
            f"select {columns_in(Metric, 'metrics')} from {self.table(Metric)} as metrics "
            f"inner join {self.table(Attempt)} as attempts using (attempt_id) "
            f"where {COMPLETE_SCAN} and rule_key = {literal(rule_key)} and period_start >= {literal(since)} "
            "qualify row_number() over "
            "(partition by declaration, segment, period_start order by attempt_number desc) = 1"
        )
        return [Metric(*row) for row in rows]

    def last_run_of(self, grain: str | None) -> Run | None:
        wanted = f"grain = {self.warehouse.dialect.literal(grain)}" if grain else "grain is null"
        return next(iter(self.read(Run, f"{wanted} order by run_number desc limit 1")), None)

    def last_run(self) -> Run | None:
        return next(
            iter(self.read(Run, "true order by run_number desc limit 1") if self.exists() else []), None
        )

    def scanned_dates(self, *, with_grains: bool = False) -> list[date]:
        """Hourly and daily runs go on beside the others, and by default do not count."""
        if not self.exists():
            return []
        scans = COMPLETE_SCAN if with_grains else f"{COMPLETE_SCAN} and grain is null"
        sql = f"select distinct run_date from {self.table(Attempt)} where {scans} order by run_date"
        return [row[0] for row in self.warehouse.rows(sql)]

    def last_loads(self) -> tuple[dict[str, Load], dict[str, Load]]:
        """By table: the load or build that its rows are from, and the failed one that came after it."""
        latest = "row_number() over (partition by table_id, error is null order by ended_at desc) = 1"
        loads = self.read(Load, f"true qualify {latest}") if self.exists() else []
        good = {load.table_id: load for load in loads if not load.error}
        return good, {
            load.table_id: load
            for load in loads
            if load.error and (load.table_id not in good or good[load.table_id].ended_at < load.ended_at)
        }

    def sizes(self, dates: int) -> Iterator[tuple[date, TableSize]]:
        """The last of each date, for so many dates of each table, the oldest first."""
        of_table = "partition by table_id, source_system"
        daily = (
            f"select sizes.* from {self.table(TableSize)} as sizes "
            f"inner join {self.table(Attempt)} as attempts using (attempt_id) where {COMPLETE} "
            f"qualify row_number() over ({of_table}, sizes.run_date order by attempt_number desc) = 1"
        )
        for day, *size in self.warehouse.rows(
            f"select run_date, {columns_in(TableSize, 'daily')} from ({daily}) as daily where true "
            f"qualify row_number() over ({of_table} order by run_date desc) <= {dates} order by run_date"
        ):
            yield day, TableSize(*size)

    def masked_columns(self) -> list[tuple[str, str]]:
        """The table and name of each that standardization has found to need masking."""
        latest = (
            f"select * from {self.table(Standardization)} where true "
            "qualify built_at = max(built_at) over (partition by table_name)"
        )
        rows = self.warehouse.rows(
            f"select table_name, column_name from ({latest}) as latest where is_protected"
        )
        return [(table, column) for table, column in rows]

    def latest(self, kind: type[_Record], table_name: str, moment: str) -> list[_Record]:
        """A table's newest records, by the field `moment`."""
        name = self.warehouse.dialect.literal(table_name)
        return self.read(kind, f"table_name = {name} qualify {moment} = max({moment}) over ()")

    def current_rule_names(self) -> dict[str, str]:
        """By key, as of the last scan."""
        scans = f"select attempt_id from {self.table(Attempt)} where {COMPLETE_SCAN}"
        sql = (
            f"select rule_key, rule_name from {self.table(RuleDefinition)} where not is_default_check "
            f"and attempt_id in ({scans} order by attempt_number desc limit 1)"
        )
        return dict(self.warehouse.rows(sql))

    def exports(self, first: date, last: date) -> dict[tuple[str, str], Export]:
        """The latest of each, by its scan and rule."""
        literal = self.warehouse.dialect.literal
        exports = self.read(
            Export, f"run_date between {literal(first)} and {literal(last)} order by attempt_id"
        )
        return {(export.scan_attempt_id, export.rule_key): export for export in exports}

    def unexpired_scans(self, part: str, before: date) -> dict[date, list[str]]:
        """By date, the attempts whose rows or files have not been deleted yet."""
        scans: dict[date, list[str]] = {}
        for day, attempt_id in self.warehouse.rows(
            f"select run_date, attempt_id from {self.table(Attempt)} where {COMPLETE_SCAN} "
            f"and run_date < {self.warehouse.dialect.literal(before)} "
            f"and attempt_id not in ({self.expired(part)}) order by run_date"
        ):
            scans.setdefault(day, []).append(attempt_id)
        return scans

    def dates_without_files(self) -> set[date]:
        """Those whose files were deleted, past their retention."""
        rows = self.warehouse.rows(
            f"select distinct run_date from {self.table(Attempt)} "
            f"where attempt_id in ({self.expired('files')})"
        )
        return {row[0] for row in rows}

    def mark_expired(self, part: str, scans: Mapping[date, Sequence[str]]) -> None:
        now = datetime.now(UTC)
        self.add([Expiry(attempt_id, part, now) for ids in scans.values() for attempt_id in ids])

    def expired(self, part: str) -> str:
        """A query for the scans whose rows, or files, have been deleted."""
        return f"select scan_attempt_id from {self.table(Expiry)} where part = '{part}'"

    def salt(self) -> str:
        """A subquery, so that the salt itself is in no statement and no log."""
        if not self._has_salt and not self._value(f"select count(*) from {self.table(Salt)}"):
            self.add([Salt(uuid4().hex)])
        self._has_salt = True
        return f"(select min(salt) from {self.table(Salt)})"

    def next_attempt_number(self) -> int:
        return int(self._value(f"select coalesce(max(attempt_number), 0) + 1 from {self.table(Attempt)}"))

    def _value(self, sql: str) -> Any:
        return self.warehouse.rows(sql)[0][0]


def columns_in(kind: type, alias: str) -> str:
    return ", ".join(f"{alias}.{field.name}" for field in fields(kind))


def of_rules(conditions: Mapping[str, str], dialect: Dialect) -> str:
    """A condition for the records of some rules, from each one's own by its key."""
    keys_by_condition = defaultdict(list)
    for key, condition in conditions.items():
        keys_by_condition[condition].append(dialect.literal(key))
    return " or ".join(
        f"({one} and rule_key in ({', '.join(keys)}))" for one, keys in keys_by_condition.items()
    )
