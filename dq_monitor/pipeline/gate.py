"""Decides which gold tables may be built. In doubt, a table is held."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import UTC, datetime

from dq_monitor.common.errors import plural
from dq_monitor.history import Release, results_on, user_name
from dq_monitor.pipeline.job import Job
from dq_monitor.pipeline.request import run_command
from dq_monitor.project import DataTest, Table
from dq_monitor.project.default_checks import KEEPS_ITS_ROWS
from dq_monitor.quality.rules import guards_of


def decide_releases(job: Job) -> list[Release]:
    if not job.tables_to_release:
        return []
    gate, decisions = _Gate(job), []
    for table in job.tables_to_release:
        reasons = " ".join(dict.fromkeys(gate.reasons_to_hold(table))) or None
        decision = Release(
            table.id, table.name, datetime.now(UTC), "held" if reasons else "released", reasons
        )
        if reasons and table in job.overridden_tables:
            decision = replace(
                decision, status="overridden", override_reason=job.request.reason, overridden_by=user_name()
            )
        decisions.append(decision)
    return decisions


def describe_releases(job: Job, decisions: list[Release]) -> Iterator[str]:
    run = job.run
    flags, day = (["backfill"], run.run_date) if job.is_backfill else ([], None)
    scope = {"select": run.selection, "grain": run.grain, **job.project.options}
    for decision in decisions:
        name, reasons = decision.table_name, decision.hold_reason
        if decision.status == "held":
            command = run_command(*flags, date=day, from_="release", **scope, override=name, reason="TEXT")
            yield f"{name} is held back, and stays as it was. {reasons} To release it all the same: {command}"
        elif decision.status == "overridden":
            yield f"{name} is released by an override, which is recorded. {reasons}"


class _Gate:
    def __init__(self, job: Job) -> None:
        self._job, self._results = job, results_on(job.history, job.run.run_date)
        self._changed_at = {table_id: load.ended_at for table_id, load in job.history.last_loads()[0].items()}

    def reasons_to_hold(self, gold: Table) -> Iterator[str]:
        if self._job.is_backfill:
            yield "The run is for a date before the latest."
            return
        yield from self._inputs_in_doubt(gold)
        guards = guards_of(gold, self._job.project)
        objections = [
            f"The blocking rule {test.name} {objection}"
            for test in guards
            if (objection := self._objection(test))
        ]
        yield from objections or (self._outdated_inputs(gold) if guards else [])

    def _inputs_in_doubt(self, gold: Table) -> Iterator[str]:
        """An extract that is in doubt was never loaded, so its table still has good rows."""
        read = {table.id for table in self._job.project.lineage(gold.parents) if not table.meta.ingest}
        for stored in self._results.values():
            rule = stored.rule
            if rule.test_kind == KEEPS_ITS_ROWS and rule.table_id in read and stored.result.status == "fail":
                yield f"{rule.table_name} is held in doubt."

    def _objection(self, test: DataTest) -> str | None:
        stored = self._results.get(self._job.definitions[test.id].rule_key)
        if not stored or self._last_change(test.parents) > stored.scanned_at:
            return "was not evaluated on the data as it is now."
        result = stored.result
        if result.status == "error":
            return "could not be evaluated."
        if result.status == "fail" and not result.has_recovered:
            return (
                f"fails on {plural(result.rows_failed, 'row')}."
                if result.rows_evaluated and result.rows_failed
                else "fails."
            )
        # A filter that selects nothing is no cause for doubt.
        return "has an empty table." if result.status == "no_data" and self._is_empty(test.table) else None

    def _outdated_inputs(self, gold: Table) -> Iterator[str]:
        """A rule that passes on today's view says nothing of a silver table made from earlier rows."""
        for table in self._job.project.lineage(gold.parents):
            if table.kind == "model" and not table.is_view and table not in self._job.project.released_tables:
                built_at = self._changed_at.get(table.id)
                if built_at and built_at < self._last_change(table.parents):
                    yield f"{table.name} was not built again after its input changed."

    def _last_change(self, table_ids: Iterable[str]) -> datetime:
        moments = (self._changed_at.get(table.id) for table in self._job.project.lineage(table_ids))
        return max(filter(None, moments), default=datetime.min.replace(tzinfo=UTC))

    def _is_empty(self, table: Table | None) -> bool:
        warehouse = self._job.warehouse
        if not (table and table.relation):
            return True
        return not warehouse.rows(f"select 1 from {warehouse.dialect.table(table.relation)} limit 1")
