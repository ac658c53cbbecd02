"""The steps of a run, in order.

A step returns a message for each failure that it worked around, and raises an error that stops the run.
"""

from collections.abc import Callable
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial

from dq_monitor.common.errors import RunError
from dq_monitor.history import OpenAttempt
from dq_monitor.history.records import Load
from dq_monitor.history.table_sizes import SizeHistory
from dq_monitor.history.tables import GOLD_SCAN
from dq_monitor.ingest.loader import ShrinkError, TableLoader
from dq_monitor.pipeline.context import RunContext
from dq_monitor.pipeline.dataplex_step import collect_external_results
from dq_monitor.pipeline.domain_views import write_domain_views
from dq_monitor.pipeline.exporting import export
from dq_monitor.pipeline.late_masking import mask_history
from dq_monitor.pipeline.publishing import publish
from dq_monitor.pipeline.release_decisions import decide_releases
from dq_monitor.pipeline.retention import delete_old_rows
from dq_monitor.pipeline.rule_scan import scan_rules
from dq_monitor.pipeline.table_builds import build_tables
from dq_monitor.privacy.policy import readable_rejects


def ingest(context: RunContext, attempt: OpenAttempt) -> list[str]:
    """Loads each extract into its source table. A table that does not load keeps its earlier rows."""
    project, tables, failures = context.project, context.tables_to_load, []
    last_loads, sizes = context.history.last_loads().succeeded, SizeHistory(context.history)
    if not context.warehouse.has_transactions:
        # A kill could leave new rows under an old date, so a load counts as failed until it ends.
        attempt.add([Load(table.id, datetime.now(UTC), "Its load has not ended.") for table in tables])
    for table in tables:
        loader = TableLoader(
            table,
            context.warehouse,
            project.folder,
            project.output_dir / f".{project.target.name}.spool",
            context.day,
            project.settings.time_zone,
            sizes,
            is_sensitive=readable_rejects(table, project) is not None,
            last_load=last_loads.get(table.id),
            accepts_shrink=context.accepts_shrink(table),
            full_refresh=context.request.full_refresh or context.run.full_refresh,
        )
        try:
            load = context.call(f"load {table.full_name}", partial(_load, context, loader, attempt))
            context.notes += (load.notes or "").splitlines()
        except RunError as error:
            has_shrunk = isinstance(error, ShrinkError)
            attempt.add([Load(table.id, datetime.now(UTC), str(error), has_shrunk=has_shrunk)])
            failures.append(f"{table.full_name} did not load: {error}")
    return failures


def _load(context: RunContext, loader: TableLoader, attempt: OpenAttempt) -> Load:
    """Replaces the table and records its load, in one transaction."""
    with context.warehouse.transaction():
        load, sizes = loader.run()
        extract_date = context.day if context.is_backfill else load.extract_date
        loaded_for = None if context.run.grain else context.day
        attempt.add([replace(load, extract_date=extract_date, loaded_for=loaded_for)])
        attempt.add(sizes)
    return load


def stage(context: RunContext, attempt: OpenAttempt) -> list[str]:
    """Builds the seeds, the staging views and the silver tables."""
    return build_tables(context, attempt, context.tables_to_build)


def scan(context: RunContext, attempt: OpenAttempt) -> list[str]:
    """Scores the rules that read no gold table, and stores their results and failing rows."""
    tests = [test for test in context.tests if not context.project.reads_gold(test)]
    failures = scan_rules(context, attempt, [*tests, *context.tests_of_rejects()], held=set())
    return failures + collect_external_results(context, attempt)


def release(context: RunContext, attempt: OpenAttempt) -> list[str]:
    """Builds the gold tables that nothing holds back, and scores the rules that read gold."""
    project, decisions = context.project, decide_releases(context)
    attempt.add(decisions)
    held = {decision.table_id for decision in decisions if decision.status == "held"}
    failures = build_tables(context, attempt, [t for t in context.tables_to_release if t.id not in held])
    tests = [test for test in context.tests if project.reads_gold(test)]
    if context.is_backfill:
        # A table that a backfill holds back has a later date's rows, which says nothing about this date.
        tests = [test for test in tests if held.isdisjoint(t.id for t in project.lineage(test.parents))]
    if tests:
        gold_scan = context.open_attempt(GOLD_SCAN)
        failures += [f"In gold, {failure}" for failure in scan_rules(context, gold_scan, tests, held)]
        gold_scan.end("done")
    return failures


def model(context: RunContext, attempt: OpenAttempt) -> list[str]:
    """Rebuilds DM from the history, once retention and late masking have been applied to that."""
    delete_old_rows(context)
    mask_history(context)
    context.project.build_dm(context.warehouse)
    notes, failures = write_domain_views(context.dm, adopt=context.request.adopt)
    context.notes += notes
    return failures


STEPS: dict[str, Callable[[RunContext, OpenAttempt], list[str]]] = {
    step.__name__: step for step in (ingest, stage, scan, release, model, export, publish)
}
