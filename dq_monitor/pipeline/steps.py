"""What each step of a run does."""

from dataclasses import dataclass
from functools import cached_property

from dq_monitor.history import OpenAttempt
from dq_monitor.history.tables import GOLD_SCAN
from dq_monitor.pipeline import exporting, profiling, publishing
from dq_monitor.pipeline.context import RunContext
from dq_monitor.pipeline.dataplex_step import Delegation, collect_external_results, delegate
from dq_monitor.pipeline.domain_views import write_domain_views
from dq_monitor.pipeline.ingestion import Ingestion
from dq_monitor.pipeline.late_masking import mask_history
from dq_monitor.pipeline.modelling import build_dm, test_dm
from dq_monitor.pipeline.release_decisions import decide_releases
from dq_monitor.pipeline.retention import delete_old_rows
from dq_monitor.pipeline.rule_scan import RuleScan
from dq_monitor.pipeline.table_builds import build_tables


@dataclass
class Steps:
    """Does a step within one attempt. Each name in `STEP_NAMES`, which has their order, is a method.

    A step returns a message for each failure that it worked around, and raises an error that stops the run.
    """

    context: RunContext
    attempt: OpenAttempt

    @cached_property
    def ingestion(self) -> Ingestion:
        return Ingestion(self.context, self.attempt)

    def ingest(self) -> list[str]:
        return self.ingestion.finish()

    def stage(self) -> list[str]:
        """Builds the seeds, the staging views and the silver tables."""
        return build_tables(self.context, self.attempt, self.context.tables_to_build)

    @cached_property
    def _rule_scan(self) -> RuleScan:
        context = self.context
        tests = [test for test in context.tests if not context.project.reads_gold(test)]
        return RuleScan(context, [*tests, *context.tests_of_rejects()], held=set())

    @cached_property
    def dataplex_scans(self) -> Delegation:
        return delegate(self.context, self._rule_scan.tests_with_data)

    def scan(self) -> list[str]:
        """Scores the rules that read no gold table, and stores their results and failing rows."""
        failures = self._rule_scan.run(self.attempt, self.dataplex_scans)
        return failures + collect_external_results(self.context, self.attempt)

    def release(self) -> list[str]:
        """Builds the gold tables that nothing holds back, and scores the rules that read gold."""
        context, project, decisions = self.context, self.context.project, decide_releases(self.context)
        self.attempt.add(decisions)
        held = {decision.table_id for decision in decisions if decision.status == "held"}
        released = [table for table in context.tables_to_release if table.id not in held]
        failures = build_tables(context, self.attempt, released)
        tests = [test for test in context.tests if project.reads_gold(test)]
        if context.is_backfill:
            # A table that a backfill holds back has a later date's rows, which says nothing about this date.
            tests = [test for test in tests if held.isdisjoint(t.id for t in project.lineage(test.parents))]
        if tests:
            attempt = context.open_attempt(GOLD_SCAN)
            failures += [
                f"In gold, {one}" for one in RuleScan(context, tests, held).run(attempt, Delegation())
            ]
            attempt.end("done")
        return failures

    def profile(self) -> list[str]:
        """Profiles the scanned tables, checks their columns for gross changes, and finds failures' causes."""
        return profiling.profile(self.context, self.attempt)

    def model(self) -> list[str]:
        """Rebuilds and tests DM, once retention and late masking have been applied to the history."""
        context = self.context
        delete_old_rows(context)
        mask_history(context)
        built = build_dm(context.project, context.warehouse)
        notes, failures = write_domain_views(context.dm, adopt=context.request.adopt)
        context.notes += notes
        context.notes += test_dm(built, context.warehouse, context.as_of)
        return failures

    def export(self) -> list[str]:
        return exporting.export(self.context, self.attempt)

    def publish(self) -> list[str]:
        return publishing.publish(self.context)
