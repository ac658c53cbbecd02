"""Decides which gold tables may be built. In doubt, a table is held back."""

from collections.abc import Iterable, Iterator
from datetime import UTC, datetime

from dq_monitor.common.errors import plural
from dq_monitor.history import results_on
from dq_monitor.history.records import Release
from dq_monitor.history.run_state import user_name
from dq_monitor.pipeline.context import RunContext
from dq_monitor.pipeline.request import run_command
from dq_monitor.project import DataTest, Table
from dq_monitor.project.builtin_tests import KEEPS_ITS_ROWS
from dq_monitor.quality.rules.definitions import guards_of


def decide_releases(context: RunContext) -> list[Release]:
    """Returns a decision for each of the run's gold tables, and adds a note on each that has objections."""
    tables = context.tables_to_release
    return list(map(_ReleaseCheck(context).decide, tables)) if tables else []


class _ReleaseCheck:
    def __init__(self, context: RunContext) -> None:
        self._context, self._project = context, context.project
        self._results = results_on(context.history, context.day)
        self._loads = context.history.last_loads().succeeded

    def decide(self, gold: Table) -> Release:
        context, name, now = self._context, gold.name, datetime.now(UTC)
        if not (reasons := " ".join(dict.fromkeys(self._reasons_to_hold(gold)))):
            return Release(gold.id, name, now, "released")
        if gold.id in context.overridden_tables:
            context.notes.append(f"{name} is released by an override, which is recorded. {reasons}")
            return Release(gold.id, name, now, "overridden", reasons, context.request.reason, user_name())
        flags, day = (["backfill"], context.day) if context.is_backfill else ([], None)
        scope = {"select": context.run.selection, "grain": context.run.grain, **self._project.options}
        command = run_command(*flags, date=day, from_="release", **scope, override=name, reason="TEXT")
        context.notes.append(
            f"{name} is held back, and stays as it was. {reasons} To release it all the same: {command}"
        )
        return Release(gold.id, name, now, "held", reasons)

    def _reasons_to_hold(self, gold: Table) -> Iterator[str]:
        if self._context.is_backfill:
            yield "The run is for a date before the latest."
            return
        inputs, guards = self._project.lineage(gold.parents), guards_of(gold, self._project)
        # An extract whose size is in doubt was never loaded, so its table still has good rows.
        built = {table.id for table in inputs if not table.meta.ingest}
        for stored in self._results.values():
            rule = stored.rule
            if rule.test_kind == KEEPS_ITS_ROWS and rule.table_id in built and stored.result.status == "fail":
                yield f"{rule.table_name} is held in doubt."
        objections = [f"The blocking rule {t.name} {why}" for t in guards if (why := self._objection(t))]
        yield from objections
        # A rule that passes on today's view says nothing of a silver table that was made from earlier rows.
        for table in inputs if guards and not objections else []:
            if table.kind == "model" and not table.is_view and table not in self._project.released_tables:
                build = self._loads.get(table.id)
                if build and self._changed_since(build.ended_at, table.parents):
                    yield f"{table.name} was not built again after its input changed."

    def _objection(self, test: DataTest) -> str | None:
        """Returns why a blocking rule holds its table back, if it does."""
        stored = self._results.get(self._context.rule_key(test))
        if not stored or self._changed_since(stored.scanned_at, test.parents):
            return "was not evaluated on the data as it is now."
        result = stored.result
        if result.status == "error":
            return "could not be evaluated."
        if result.status == "fail" and not result.has_recovered:
            rows = result.rows_evaluated and result.rows_failed
            return f"fails on {plural(rows, 'row')}." if rows else "fails."
        if result.has_open_incident:
            return "has an incident that has not been seen to end."
        # A filter that selects nothing is no cause for doubt.
        return "has an empty table." if result.status == "no_data" and self._is_empty(test.table) else None

    def _changed_since(self, moment: datetime, table_ids: Iterable[str]) -> bool:
        loads = (self._loads.get(table.id) for table in self._project.lineage(table_ids))
        return any(load and load.ended_at > moment for load in loads)

    def _is_empty(self, table: Table | None) -> bool:
        rows = table and table.relation
        return not (rows and self._context.warehouse.query("select 1 from $rows limit 1", rows=rows))
