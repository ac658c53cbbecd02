"""What the steps of one run share."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import Any

from dq_monitor.common.errors import UsageError, suggest
from dq_monitor.history import DataModel, History, OpenAttempt, RuleDefinition, Run, Waiver
from dq_monitor.pipeline.data_dates import DataDates
from dq_monitor.pipeline.request import Request
from dq_monitor.project import DataTest, Project, Table
from dq_monitor.quality.rules import define_rules, guards_of
from dq_monitor.stewardship.waivers.seed import read_waivers
from dq_monitor.warehouse import Warehouse

# Does a named piece of work and returns its result. The command line shows it, and Prefect makes it a task.
Call = Callable[[str, Callable[[], Any]], Any]


def call_directly(name: str, work: Callable[[], Any]) -> Any:
    return work()


@dataclass
class Job:
    project: Project
    warehouse: Warehouse
    history: History
    run: Run
    call: Call
    request: Request
    # What the operator should know, though nothing went wrong.
    notes: list[str] = field(default_factory=list)
    started_at: datetime = field(default_factory=lambda: datetime.now(UTC))

    @property
    def dm(self) -> DataModel:
        return DataModel(self.warehouse, self.project.settings.dm_schema)

    @property
    def is_narrowed(self) -> bool:
        return self.run.selection is not None or self.run.grain is not None

    @property
    def writes_scorecard(self) -> bool:
        """The weekly one stays in place while monitors run."""
        return not self.run.grain and "model" not in self.request.skip

    @cached_property
    def is_backfill(self) -> bool:
        return any(
            day > self.run.run_date for day in self.history.scanned_dates(with_grains=bool(self.run.grain))
        )

    def data_dates(self) -> DataDates:
        return DataDates(self.project, self.history, self.run.run_date, is_backfill=self.is_backfill)

    def open_attempt(self, step: str) -> OpenAttempt:
        return OpenAttempt(self.history, self.run, step, is_backfill=self.is_backfill)

    @cached_property
    def definitions(self) -> dict[str, RuleDefinition]:
        return define_rules(self.project)

    @cached_property
    def waivers(self) -> list[Waiver]:
        return read_waivers(self.project, self.definitions, self.run.run_date)

    @cached_property
    def tests(self) -> list[DataTest]:
        """With those that guard the gold tables to be built."""
        selected = self.project.select_tests(self.run.selection)
        if not self.is_narrowed:
            return selected
        if self.run.grain:
            selected = [test for test in selected if test.monitor and test.monitor.period == self.run.grain]
        read = self._upstream_of(selected)
        gold = [table for table in self.project.released_tables if table.id in read]
        guards = [test for table in gold for test in guards_of(table, self.project)]
        return list({test.id: test for test in [*selected, *guards]}.values())

    def tests_of_rejects(self) -> list[DataTest]:
        """What a selection leaves out of the rules about its loads, where those have rejected something.

        Otherwise a row that no longer loads would only leave its view, and make that look better.
        """
        if self.run.selection is None or self.run.grain:
            return []
        loads, read = self.history.last_loads()[0], {table.id for table in self.tables_to_load}
        rejecting = {
            key for key, load in loads.items() if key in read and (load.rows_rejected or load.cells_rejected)
        }
        about_loads = (test for test in self.project.tests if test.is_about_a_load)
        return [test for test in about_loads if test.parents[0] in rejecting and test not in self.tests]

    @cached_property
    def tables_to_load(self) -> list[Table]:
        return self._needed(self.project.ingested_tables)

    @cached_property
    def tables_that_may_shrink(self) -> list[Table]:
        read = self.project.lineage(parent for test in self.project.tests for parent in test.parents)
        tables = {table.id: table for table in (*self.project.ingested_tables, *read)}
        # A model may have the name of its source, and accepting either accepts both.
        return _named(
            "--accept-shrink", self.request.accept_shrink, list(tables.values()), self.project.origin_of
        )

    def accepts_shrink(self, table: Table) -> bool:
        """Accepting a table accepts all that is built on it, and the source that it is built on alone."""
        return any(one.id in self._origins_that_may_shrink for one in self.project.lineage([table.id]))

    @cached_property
    def _origins_that_may_shrink(self) -> set[str]:
        return {self.project.origin_of(table).id for table in self.tables_that_may_shrink}

    @cached_property
    def tables_to_build(self) -> list[Table]:
        return self._needed(self.project.staged_tables)

    @cached_property
    def tables_to_release(self) -> list[Table]:
        return self._needed(self.project.released_tables)

    @cached_property
    def overridden_tables(self) -> list[Table]:
        return _named("--override", self.request.override, self.tables_to_release)

    @property
    def spool_dir(self) -> Path:
        return self.project.output_dir / f".{self.project.target.name}.spool"

    @property
    def export_dir(self) -> Path:
        return self.project.exports_dir / self.run.run_date.isoformat()

    def _needed(self, tables: list[Table]) -> list[Table]:
        if not self.is_narrowed:
            return tables
        upstream = self._upstream_of(self.tests)
        return [table for table in tables if table.id in upstream]

    def _upstream_of(self, tests: list[DataTest]) -> set[str]:
        named = [table.id for table in self.project.select_gold(self.run.selection)]
        return {table.id for table in self.project.lineage([*named, *(p for t in tests for p in t.parents)])}


def _named(
    option: str,
    names: Sequence[str],
    tables: list[Table],
    same_as: Callable[[Table], Table] = lambda table: table,
) -> list[Table]:
    found = []
    for name in names:
        named = [table for table in tables if name.lower() in (table.name.lower(), table.full_name.lower())]
        if len({same_as(table).id for table in named}) != 1:
            choices = [table.full_name for table in named or tables]
            hint = suggest(name, choices) if choices else "There is none."
            raise UsageError(f"{option} {name} does not name one table that it applies to. {hint}")
        found += named
    return found
