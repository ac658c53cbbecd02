"""What dq cannot judge itself, `dbt test` runs, and its verdict stands."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import datetime

from dq_monitor.history import Result
from dq_monitor.privacy.policy import error_text, reads_sensitive
from dq_monitor.project import DataTest, Project, Tolerance
from dq_monitor.project.nodes import TestRun
from dq_monitor.quality.rules.shapes import Broken, Rule
from dq_monitor.quality.scan import Outcome, Scan
from dq_monitor.quality.scan.clock import pin_clock
from dq_monitor.warehouse import QueryError, Warehouse

_BY_DBT = "dq cannot judge this test itself, so this is the verdict of `dbt test`, and no rows are kept."


@dataclass
class DbtVerdicts:
    project: Project
    # By test.
    runs: dict[str, TestRun]
    # Of the hooks.
    faults: list[str]

    def applied(
        self, scan: Scan, tests: Sequence[DataTest], rules: Sequence[Rule], outcomes: Sequence[Outcome]
    ) -> list[Outcome]:
        """dbt also gets the tests at which the engine balked, since it words their SQL otherwise."""
        judged = list(zip(tests, rules, outcomes, strict=True))
        balked = [t.id for t, _, outcome in judged if outcome.has_query_error and t.is_known_to_dbt]
        if untried := [test_id for test_id in balked if test_id not in self.runs]:
            scan.warehouse.close()
            self.runs |= self.project.run_tests(untried)
        return [
            _with_verdict(scan, rule, outcome, self.runs[test.id]) if test.id in self.runs else outcome
            for test, rule, outcome in judged
        ]


@contextmanager
def as_under_dbt_test(
    project: Project, warehouse: Warehouse, tests: Sequence[DataTest]
) -> Iterator[DbtVerdicts]:
    """Runs the on-run-start hooks, whose work the block sees, and the tests that only dbt can judge."""
    ids = [test.id for test in tests if test.needs_dbt and not test.has_missing_table]
    if not (ids or (project.has_start_hooks and any(test.is_known_to_dbt for test in tests))):
        yield DbtVerdicts(project, {}, [])
        return
    warehouse.close()
    with project.testing(ids) as (runs, errors):
        is_sensitive = reads_sensitive(project, list(project.tables))
        texts = (error_text(_error(f"A hook failed: {one}"), is_sensitive=is_sensitive) for one in errors)
        try:
            yield DbtVerdicts(project, runs, list(texts))
        finally:
            warehouse.close()


def _with_verdict(scan: Scan, rule: Rule, ours: Outcome, run: TestRun) -> Outcome:
    # Its table is missing or out of date, which dbt does not know.
    if isinstance(rule.shape, Broken) and rule.shape.cause:
        return ours
    if run.status not in ("pass", "warn", "fail"):
        message = rule.error_text(_error(f"`dbt test` gives no verdict: {run.message or run.status}"))
        failed = Outcome(Result(rule.key, "error", message=message), is_fatal=True)
        return ours if ours.result.status == "error" else failed
    passes, is_past = run.status == "pass", scan.as_of.date() < datetime.now(scan.as_of.tzinfo).date()
    # dbt's clock cannot be set back.
    if is_past and run.sql and pin_clock(run.sql, scan.as_of, scan.dialect) != run.sql:
        return ours
    if ours.result.status != "error" and ours.passes_in_dbt == passes:
        return ours if rule.definition.threshold is not None else replace(ours, is_fatal=run.status == "fail")
    status = "pass" if passes else "fail"
    # With a fail_calc, dbt's number may be any figure, and even a sensitive one.
    failures = run.failures if rule.tolerance.fail_calc == Tolerance.fail_calc else int(not passes)
    result = Result(rule.key, status, rows_failed=failures, score=float(passes), message=_BY_DBT)
    return Outcome(result, is_fatal=run.status == "fail", passes_in_dbt=passes)


def _error(message: str) -> QueryError:
    return QueryError(message, may_quote_data=True)
