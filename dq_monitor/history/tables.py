"""Creates the history's tables, and reads them."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from datetime import UTC, date, datetime
from typing import Any, NamedTuple, TypeVar, get_args, get_type_hints

from dq_monitor.errors import ConfigError
from dq_monitor.history.records import (
    FORMAT_VERSION,
    TABLE_NAMES,
    Attempt,
    Expiry,
    Export,
    FailingRow,
    Load,
    Metric,
    Result,
    RuleDefinition,
    Run,
    Standardization,
    Waiver,
)
from dq_monitor.warehouse import Relation, Warehouse

_Record = TypeVar("_Record")

SCHEMA = "DQ_HISTORY"
_BATCH = 20_000
# The release step's own scan is an attempt of this name.
GOLD_SCAN = "scan_gold"
# The dq_complete_scans macro says the same for the DM models.
_COMPLETE_SCAN = f"step in ('scan', '{GOLD_SCAN}') and status in ('done', 'partial')"


@dataclass(frozen=True)
class StoredResult:
    attempt_id: str
    rule: RuleDefinition
    result: Result


class StoredRow(NamedTuple):
    rule_key: str
    row_id: str
    values: dict[str, str | None]
    waiver_reason: str | None


class History:
    def __init__(self, warehouse: Warehouse) -> None:
        self.warehouse = warehouse
        self.relations = {
            kind: Relation(warehouse.database, SCHEMA, name) for kind, name in TABLE_NAMES.items()
        }
        self.lease = Relation(warehouse.database, SCHEMA, "run_lease")
        self._is_readable = False

    def exists(self) -> bool:
        """Refuses a history that a later release has written to."""
        if not self._is_readable:
            ours = self.warehouse.ownership([self.relations[Run], self.relations[Attempt]])
            if ours.get(self.relations[Run]):
                self._refuse_a_newer_format()
            self._is_readable = list(ours.values()) == [True, True]
        return self._is_readable

    def _refuse_a_newer_format(self) -> None:
        newest = self._value(f"select max(format_version) from {self.table(Run)}") or FORMAT_VERSION
        if newest > FORMAT_VERSION:
            raise ConfigError(
                f"The history is in format {newest}, and this dq reads up to format {FORMAT_VERSION}. "
                "Upgrade dq-monitor. Nothing was changed."
            )

    def create_missing_tables(self) -> None:
        existing = self.warehouse.ownership(list(self.relations.values()))
        for kind, relation in self.relations.items():
            if relation not in existing:
                columns = {name: (get_args(hint) or [hint])[0] for name, hint in get_type_hints(kind).items()}
                shared = {} if kind is Run else {"attempt_id": str, "run_date": date}
                self.warehouse.create(relation, shared | columns, by_day="run_date")

    def table(self, kind: type) -> str:
        return self.warehouse.dialect.table(self.relations[kind])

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

    def read(self, kind: type[_Record], condition: str = "true") -> list[_Record]:
        """Records that count whatever became of their attempt."""
        sql = f"select {_columns(kind, 'records')} from {self.table(kind)} as records where {condition}"
        return [kind(*row) for row in self.warehouse.rows(sql)]

    def metrics(self, rule_key: str, since: str = "") -> list[Metric]:
        """Each period as it was last stored."""
        literal = self.warehouse.dialect.literal
        rows = self.warehouse.rows(
            f"select {_columns(Metric, 'metrics')} from {self.table(Metric)} as metrics "
            f"inner join {self.table(Attempt)} as attempts using (attempt_id) "
            f"where {_COMPLETE_SCAN} and rule_key = {literal(rule_key)} and period_start >= {literal(since)} "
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
        scans = _COMPLETE_SCAN if with_grains else f"{_COMPLETE_SCAN} and grain is null"
        sql = f"select distinct run_date from {self.table(Attempt)} where {scans} order by run_date"
        return [row[0] for row in self.warehouse.rows(sql)]

    def failed_table_ids(self) -> set[str]:
        """The tables whose last load or build failed. That is so even if its attempt never completed."""
        sql = (
            "select table_id from (select table_id, error, "
            "row_number() over (partition by table_id order by ended_at desc) as recency "
            f"from {self.table(Load)}) as latest where recency = 1 and error is not null"
        )
        return {row[0] for row in self.warehouse.rows(sql)}

    def loaded_declarations(self) -> dict[str, str]:
        """By table, as of its last good load."""
        sql = (
            f"select table_id, declaration from {self.table(Load)} "
            "where declaration is not null order by ended_at"
        )
        return dict(self.warehouse.rows(sql))

    def tables_of_other_dates(self, day: date, *, later_too: bool = True) -> dict[str, date]:
        """Those that a backfill was the last to load or build, or a later date's run. Each has its date."""
        # What an hourly or daily run loads is merely fresher, unless the extract's path names its date.
        loads = (
            "select table_id, loads.run_date, loads.ended_at, "
            "case when grain is null then loads.run_date else extract_date end as data_date "
            f"from {self.table(Load)} as loads left join {self.table(Attempt)} as attempts "
            "using (attempt_id) where error is null"
        )
        ranked = (
            "select *, max(data_date) over (partition by table_id) as newest_date, row_number() over "
            f"(partition by table_id order by ended_at desc) as recency from ({loads}) as good"
        )
        day_sql = self.warehouse.dialect.literal(day)
        later = f"or data_date > {day_sql}" if later_too else ""
        sql = (
            f"select table_id, run_date from ({ranked}) as ranked "
            f"where recency = 1 and run_date != {day_sql} and (run_date < newest_date {later})"
        )
        return dict(self.warehouse.rows(sql))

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

    def last_changes(self) -> dict[str, datetime]:
        """When each table was last loaded or built."""
        sql = f"select table_id, max(ended_at) from {self.table(Load)} where error is null group by table_id"
        return dict(self.warehouse.rows(sql))

    def last_dates(self) -> dict[str, date]:
        """The date of the run that last loaded or built each table."""
        sql = f"select table_id, run_date from {self.table(Load)} where error is null"
        latest = "qualify row_number() over (partition by table_id order by ended_at desc) = 1"
        return dict(self.warehouse.rows(f"{sql} {latest}"))

    def newest_dates(self) -> dict[str, date]:
        """The latest date that each table was ever filled for. Hourly and daily runs do not count."""
        sql = (
            f"select table_id, max(loads.run_date) from {self.table(Load)} as loads "
            f"left join {self.table(Attempt)} as attempts using (attempt_id) "
            "where error is null and grain is null group by table_id"
        )
        return dict(self.warehouse.rows(sql))

    def loads_only_dated_extracts(self, since: date) -> bool:
        """If so, a past date can be loaded again."""
        [(loads, dated)] = self.warehouse.rows(
            f"select count(*), count(extract_date) from {self.table(Load)} "
            f"where rows_loaded is not null and run_date >= {self.warehouse.dialect.literal(since)}"
        )
        return bool(0 < loads == dated)

    def scan_starts(self, day: date) -> dict[str, datetime]:
        """By attempt."""
        return dict(
            self.warehouse.rows(f"select attempt_id, started_at from ({self._scans_on(day)}) as scans")
        )

    def latest(self, kind: type[_Record], table_name: str, moment: str) -> list[_Record]:
        """A table's newest records, by the field `moment`."""
        name = self.warehouse.dialect.literal(table_name)
        return self.read(kind, f"table_name = {name} qualify {moment} = max({moment}) over ()")

    def results_on(self, day: date) -> list[StoredResult]:
        """The latest result of each rule that the project had at the day's last scan."""
        day_sql = self.warehouse.dialect.literal(day)
        rows = self.warehouse.rows(
            f"{self._with_winners(day)} "
            f"select winners.attempt_id, winners.attempt_id in ({self._expired('rows')}), "
            f"{_columns(RuleDefinition, 'rules')}, {_columns(Result, 'results')} "
            f"from winners inner join {self.table(Result)} as results using (attempt_id, rule_key) "
            f"inner join {self.table(RuleDefinition)} as rules using (attempt_id, rule_key) "
            f"where results.run_date = {day_sql} and rules.run_date = {day_sql} "
            "order by rules.domain, rules.table_name, rules.rule_name, rules.rule_key"
        )
        split, stored = len(fields(RuleDefinition)), []
        for attempt_id, has_expired, *values in rows:
            result = Result(*values[split:])
            kept = replace(result, rows_stored=0) if has_expired else result
            stored.append(StoredResult(attempt_id, RuleDefinition(*values[:split]), kept))
        return stored

    def failing_rows_on(self, day: date) -> Iterator[StoredRow]:
        """The failing rows behind `results_on`, rule by rule."""
        _, rows = self.warehouse.stream(
            f"{self._with_winners(day)} select rule_key, row_id, row_values, waiver_reason "
            f"from winners inner join {self.table(FailingRow)} as failing using (attempt_id, rule_key) "
            f"where run_date = {self.warehouse.dialect.literal(day)} order by rule_key, row_values, row_id"
        )
        return (StoredRow(key, row_id, json.loads(values), reason) for key, row_id, values, reason in rows)

    def current_rule_names(self) -> dict[str, str]:
        """By key, as of the last scan."""
        scans = f"select attempt_id from {self.table(Attempt)} where {_COMPLETE_SCAN}"
        sql = (
            f"select rule_key, rule_name from {self.table(RuleDefinition)} "
            f"where attempt_id in ({scans} order by attempt_number desc limit 1)"
        )
        return dict(self.warehouse.rows(sql))

    def exported_urls(self, day: date) -> set[str]:
        rows = self.warehouse.rows(
            f"select file_url from {self.table(Export)} "
            f"where scan_attempt_id in (select attempt_id from ({self._scans_on(day)}) as scans)"
        )
        return {row[0] for row in rows}

    def unexpired_scans(self, part: str, before: date) -> dict[date, list[str]]:
        """By date, the attempts whose rows or files have not been deleted yet."""
        scans: dict[date, list[str]] = {}
        for day, attempt_id in self.warehouse.rows(
            f"select run_date, attempt_id from {self.table(Attempt)} where {_COMPLETE_SCAN} "
            f"and run_date < {self.warehouse.dialect.literal(before)} "
            f"and attempt_id not in ({self._expired(part)}) order by run_date"
        ):
            scans.setdefault(day, []).append(attempt_id)
        return scans

    def dates_without_files(self) -> set[date]:
        """Those whose files were deleted, past their retention."""
        rows = self.warehouse.rows(
            f"select distinct run_date from {self.table(Attempt)} "
            f"where attempt_id in ({self._expired('files')})"
        )
        return {row[0] for row in rows}

    def mark_expired(self, part: str, scans: Mapping[date, Sequence[str]]) -> None:
        now = datetime.now(UTC)
        self.add([Expiry(attempt_id, part, now) for ids in scans.values() for attempt_id in ids])

    def delete_failing_rows(self, before: date) -> None:
        """Also those of scans that never ended, and the waivers' copies, which hold keys."""
        for kind in (FailingRow, Waiver):
            self.warehouse.execute(
                f"delete from {self.table(kind)} where run_date < {self.warehouse.dialect.literal(before)}"
            )

    def next_attempt_number(self) -> int:
        return int(self._value(f"select coalesce(max(attempt_number), 0) + 1 from {self.table(Attempt)}"))

    def _expired(self, part: str) -> str:
        return f"select scan_attempt_id from {self.table(Expiry)} where part = '{part}'"

    def _scans_on(self, day: date) -> str:
        return (
            f"select attempt_id, attempt_number, started_at from {self.table(Attempt)} "
            f"where {_COMPLETE_SCAN} and run_date = {self.warehouse.dialect.literal(day)}"
        )

    def _with_winners(self, day: date) -> str:
        return f"""
            with scans as ({self._scans_on(day)}),
            last_scan as (select attempt_id from scans order by attempt_number desc limit 1),
            ranked as (
                select attempt_id, rule_key,
                    row_number() over (partition by rule_key order by attempt_number desc) as recency
                from scans inner join {self.table(Result)} as results using (attempt_id)
            ),
            winners as (
                select attempt_id, rule_key from ranked
                where recency = 1 and rule_key in (
                    select rule_key
                    from last_scan inner join {self.table(RuleDefinition)} as rules using (attempt_id)
                )
            )"""

    def _value(self, sql: str) -> Any:
        return self.warehouse.rows(sql)[0][0]


def _columns(kind: type, alias: str) -> str:
    return ", ".join(f"{alias}.{field.name}" for field in fields(kind))
