"""Builds tables with dbt, for the stage and release steps."""

from collections import Counter, defaultdict
from datetime import UTC, datetime
from functools import cache, partial
from threading import Lock

from dq_monitor.cleaning.hash_key import bind_hash_key
from dq_monitor.cleaning.lookups import LookupList, store_matches
from dq_monitor.cleaning.plans import CleaningPlan, hidden_columns, read_plans
from dq_monitor.cleaning.validation import count_changes, write_validation_view
from dq_monitor.common.errors import DqError, TransientFault, plural
from dq_monitor.history import OpenAttempt
from dq_monitor.history.records import Load, Standardization
from dq_monitor.pipeline.context import RunContext
from dq_monitor.pipeline.dates import data_dates
from dq_monitor.privacy.policy import WITHHELD, error_text, reads_sensitive
from dq_monitor.project import Project, Table
from dq_monitor.project.builds import Builds
from dq_monitor.project.nodes import in_build_order
from dq_monitor.warehouse import QueryError, Relation, Warehouse, side_by_side


def build_tables(context: RunContext, attempt: OpenAttempt, tables: list[Table]) -> list[str]:
    """Returns the failures. A table that does not build keeps its contents, and so do those built on it."""
    # A silver or gold table waits for a later wave than its input, whose values may have to be matched first.
    waves: dict[str, int] = {}
    for table in in_build_order({table.id: table for table in tables}):
        earliest = (waves[parent] + bool(table.standardizes) for parent in table.parents if parent in waves)
        waves[table.id] = max(earliest, default=0)
    due = [t for t in tables if not (context.request.keeps_views and (t.is_view or t.kind == "seed"))]
    builder = _Builder(context, attempt)
    for wave in sorted({waves[table.id] for table in due}):
        builder.build([table for table in due if waves[table.id] == wave])
    Builds(context.project, context.warehouse, {}).remember([t for t in due if t.id in builder.built])
    failed, names_by_error = data_dates(context).failures, defaultdict(list)
    for table in (table for table in tables if table.id in builder.errors):
        # A view over a table that did not load adds nothing to that news.
        if not any(one.id in failed for one in context.project.lineage(table.parents)):
            names_by_error[builder.errors[table.id]].append(table.name)
    failures = [f"{', '.join(names)} did not build: {error}" for error, names in names_by_error.items()]
    return failures + builder.trace_failures


class _Builder:
    """Builds one wave of tables after another, with the work that silver and gold need before and after."""

    def __init__(self, context: RunContext, attempt: OpenAttempt) -> None:
        # Why each table did not build, by its id.
        self.errors: dict[str, str] = {}
        self.built: set[str] = set()
        self.trace_failures: list[str] = []
        self._context, self._attempt = context, attempt
        self._project, self._warehouse = context.project, context.warehouse
        self._lookup_list = cache(partial(LookupList, project_dir=context.project.folder))
        self._plans: dict[str, CleaningPlan] = {}
        self._binding_key, self._has_key = Lock(), False

    def build(self, wave: list[Table]) -> None:
        standardized = [table for table in wave if table.standardizes and self._can_build(table)]
        for_review = self._match_values(standardized) if standardized else {}
        ready = [table for table in wave if self._can_build(table)]
        self._warehouse.close()
        built = self._project.build(ready) if ready else {}
        self.errors |= {key: self._build_error(error, key) for key, error in built.items() if error}
        self.built |= {table.id for table in ready if table.id in built and self._can_build(table)}
        dates, now, run, loads = data_dates(self._context), datetime.now(UTC), self._context.run, []
        for table in in_build_order({t.id: t for t in wave if t.id in self.errors or t.id in built}):
            error = self.errors.get(table.id)
            loads.append(Load(table.id, now, error) if error else dates.add_build(table, now, run))
        self._attempt.add(loads)
        reviewed = {key: counts for key, counts in for_review.items() if key not in self.errors}
        traces = side_by_side(
            self._warehouse, lambda key: self._trace(self._plans[key], reviewed[key]), reviewed
        )
        self._attempt.add([column for columns, _ in traces for column in columns])
        self.trace_failures += [failure for _, failure in traces if failure]
        for key, counts in reviewed.items():
            if count := counts.total():
                name = self._plans[key].table.name
                self._context.notes.append(
                    f"{name}: {plural(count, 'value')} left for review. See `dq trace {name}`."
                )

    def _can_build(self, table: Table) -> bool:
        return not (self.errors and any(one.id in self.errors for one in self._project.lineage([table.id])))

    def _match_values(self, tables: list[Table]) -> dict[str, Counter[str]]:
        """Stores the matches that the builds read. Returns the count left for review by table and column."""
        inputs = [self._project.tables[table.input_id] for table in tables if table.input_id]
        self._warehouse.close()
        plans = read_plans(self._project, [*tables, *(one for one in inputs if one.standardizes)])
        self._plans |= {table_id: plan for table_id, plan in plans.items() if not isinstance(plan, str)}
        self.errors |= {table.id: plan for table in tables if isinstance(plan := plans[table.id], str)}
        planned = [self._plans[table.id] for table in tables if table.id not in self.errors]
        matched = side_by_side(self._warehouse, self._match, planned, "Matching values")
        self.errors |= {
            p.table.id: why for p, why in zip(planned, matched, strict=True) if isinstance(why, str)
        }
        return {p.table.id: n for p, n in zip(planned, matched, strict=True) if not isinstance(n, str)}

    def _match(self, plan: CleaningPlan) -> Counter[str] | str:
        """Returns the count left for review by column, or else what went wrong."""
        try:
            # Two tables must not each make a key of their own.
            with self._binding_key:
                if plan.hashes and not self._has_key:
                    self._context.notes += bind_hash_key(self._warehouse)
                    self._has_key = True
            hidden = hidden_columns(self._with_earlier(plan))
            return store_matches(plan, self._lookup_list, hidden, self._warehouse)
        except TransientFault:
            raise
        except DqError as error:
            return error_text(error, is_sensitive=self._is_sensitive(plan.table.id))

    def _trace(
        self, plan: CleaningPlan, for_review: Counter[str]
    ) -> tuple[list[Standardization], str | None]:
        """Returns what `dq trace` shows of a built table, and any failure, which leaves the table whole."""
        plans, columns = self._with_earlier(plan), []
        try:
            columns = count_changes(plan, for_review, hidden_columns(plans), self._warehouse)
            write_validation_view(plans, self._warehouse)
        except TransientFault:
            raise
        except DqError as error:
            text = error_text(error, is_sensitive=self._is_sensitive(plan.table.id))
            return columns, f"{plan.table.name} cannot be traced: {text}"
        return columns, None

    def _with_earlier(self, plan: CleaningPlan) -> list[CleaningPlan]:
        """Returns a gold table's plan after that of the silver table which it continues, or else alone."""
        earlier = self._plans.get(plan.input.id)
        return [earlier, plan] if earlier and plan.continues(earlier) else [plan]

    def _is_sensitive(self, table_id: str) -> bool:
        plans = (self._plans.get(table.id) for table in self._project.lineage([table_id]))
        return reads_sensitive(self._project, [table_id]) or any(one and one.hides_columns for one in plans)

    def _build_error(self, error: str, table_id: str) -> str:
        is_sensitive = self._is_sensitive(table_id)
        return build_error(self._project, self._warehouse, table_id) if is_sensitive else error


def build_error(project: Project, warehouse: Warehouse, table_id: str) -> str:
    """Tries to reproduce a build's error without any rows, where dbt's own message is not safe to show."""
    try:
        if project.tables[table_id].kind == "model":
            compiled = project.compile([table_id])[table_id]
            if compiled.sql is None:
                problem = f"dbt cannot compile it: {compiled.problem}"
                raise QueryError(problem, may_quote_data=compiled.may_quote_data)
            warehouse.columns(Relation("", "", "model", compiled.sql))
    except QueryError as found:
        return error_text(found, is_sensitive=True)
    finally:
        warehouse.close()
    return f"{WITHHELD} `dbt run` shows it."
