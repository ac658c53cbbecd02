"""Builds tables with dbt. A silver or gold one waits for its input, whose values may need matching."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from functools import cache, partial

from dq_monitor.cleaning import (
    Plan,
    Reference,
    bind_hash_key,
    count_changes,
    hidden_columns,
    read_plans,
    store_matches,
    write_validation_view,
)
from dq_monitor.common.errors import DqError, TransientFault, plural
from dq_monitor.history import Load, OpenAttempt
from dq_monitor.pipeline.job import Job
from dq_monitor.privacy.policy import WITHHELD, error_text, reads_sensitive
from dq_monitor.project import Table
from dq_monitor.project.inheritance import in_build_order
from dq_monitor.warehouse import QueryError, Relation


def build_tables(job: Job, attempt: OpenAttempt, tables: list[Table]) -> list[str]:
    """Gives the faults. A table that does not build keeps its contents, and so do those below it."""
    builder = _Builder(job, attempt)
    for wave in _waves(tables):
        if due := [t for t in wave if not (job.request.keeps_views and (t.is_view or t.kind == "seed"))]:
            builder.build(due)
    failed, names_by_error = job.data_dates().failures, defaultdict(list)
    for table in tables:
        # A view over a table that did not load adds nothing to that news.
        if table.id in builder.errors and not any(t.id in failed for t in job.project.lineage(table.parents)):
            names_by_error[builder.errors[table.id]].append(table.name)
    return [
        f"{', '.join(names)} did not build: {error}" for error, names in names_by_error.items()
    ] + builder.faults


def _waves(tables: list[Table]) -> list[list[Table]]:
    by_id = {table.id: table for table in tables}

    @cache
    def number(table_id: str) -> int:
        table = by_id[table_id]
        return max((number(p) + bool(table.standardizes) for p in table.parents if p in by_id), default=0)

    return [[t for t in tables if number(t.id) == n] for n in sorted(set(map(number, by_id)))]


class _Builder:
    def __init__(self, job: Job, attempt: OpenAttempt) -> None:
        self.errors: dict[str, str] = {}
        # Those that leave the table itself whole.
        self.faults: list[str] = []
        self._job, self._attempt, self._project = job, attempt, job.project
        self._reference = cache(partial(Reference, project_dir=job.project.folder))
        self._plans: dict[str, Plan] = {}

    def build(self, wave: list[Table]) -> None:
        wave = [table for table in wave if not self._is_below_an_error(table)]
        for_review = self._prepare([table for table in wave if table.standardizes])
        ready = [
            table for table in wave if table.id not in self.errors and not self._is_below_an_error(table)
        ]
        self._job.warehouse.close()
        built = self._project.build(ready) if ready else {}
        self.errors |= {
            table_id: self._build_error(error, table_id) for table_id, error in built.items() if error
        }
        attempted = [table for table in wave if table.id in self.errors or table.id in built]
        dates, now, loads = self._job.data_dates(), datetime.now(UTC), []
        for table in in_build_order({table.id: table for table in attempted}):
            error = self.errors.get(table.id)
            loads.append(Load(table.id, now, error) if error else dates.add_build(table, now, self._job.run))
        self._attempt.add(loads)
        for table_id, doubts in for_review.items():
            if table_id not in self.errors:
                self._record(self._plans[table_id], doubts)

    def _prepare(self, tables: list[Table]) -> dict[str, Counter[str]]:
        """Gives the values that are left for review, by table and column."""
        if not tables:
            return {}
        inputs = [self._project.tables[table.input_id] for table in tables if table.input_id]
        self._job.warehouse.close()
        plans = read_plans(self._project, [*tables, *(one for one in inputs if one.standardizes)])
        self._plans |= {table_id: plan for table_id, plan in plans.items() if isinstance(plan, Plan)}
        for_review = {}
        for table in tables:
            if isinstance(plan := plans[table.id], str):
                self.errors[table.id] = plan
                continue
            with self._caught(table, partial(self.errors.__setitem__, table.id)):
                if plan.hashes:
                    self._job.notes += bind_hash_key(self._job.warehouse)
                hidden = hidden_columns(self._with_earlier(plan))
                for_review[table.id] = store_matches(plan, self._reference, hidden, self._job.warehouse)
        return for_review

    def _record(self, plan: Plan, for_review: Counter[str]) -> None:
        table, warehouse, plans = plan.table, self._job.warehouse, self._with_earlier(plan)
        with self._caught(table, lambda error: self.faults.append(f"{table.name} cannot be traced: {error}")):
            self._attempt.add(count_changes(plan, for_review, hidden_columns(plans), warehouse))
            write_validation_view(plans, warehouse)
        if doubts := for_review.total():
            self._job.notes.append(
                f"{table.name}: {plural(doubts, 'value')} left for review. See `dq trace {table.name}`."
            )

    def _with_earlier(self, plan: Plan) -> list[Plan]:
        earlier = self._plans.get(plan.input.id)
        return [earlier, plan] if earlier and plan.continues(earlier) else [plan]

    def _is_below_an_error(self, table: Table) -> bool:
        return bool(self.errors) and any(t.id in self.errors for t in self._project.lineage(table.parents))

    @contextmanager
    def _caught(self, table: Table, keep: Callable[[str], None]) -> Iterator[None]:
        try:
            yield
        except TransientFault:
            raise
        except DqError as error:
            keep(error_text(error, is_sensitive=self._is_sensitive(table.id)))

    def _is_sensitive(self, table_id: str) -> bool:
        plans = (self._plans.get(table.id) for table in self._project.lineage([table_id]))
        return reads_sensitive(self._project, [table_id]) or any(one and one.hides_columns for one in plans)

    def _build_error(self, error: str, table_id: str) -> str:
        """dbt gives only a text. So what is wrong before a row is read is looked for again, without rows."""
        if not self._is_sensitive(table_id):
            return error
        try:
            if self._project.tables[table_id].kind == "model":
                compiled = self._project.compile([table_id])[table_id]
                if compiled.sql is None:
                    raise QueryError(
                        f"dbt cannot compile it: {compiled.problem}", may_quote_data=compiled.may_quote_data
                    )
                self._job.warehouse.columns(Relation("", "", "model", compiled.sql))
        except QueryError as found:
            return error_text(found, is_sensitive=True)
        finally:
            self._job.warehouse.close()
        return f"{WITHHELD} `dbt run` shows it."
