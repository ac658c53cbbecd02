"""Evaluates rules, in the way that the scan step and `dq check` share.

A rule whose data is missing is not scored. A test that dq cannot judge gets the verdict of `dbt test`.
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, replace
from datetime import datetime

from dq_monitor.common.progress import track
from dq_monitor.history import OpenAttempt
from dq_monitor.history.records import FailingRow, Load, Metric, Result, RuleDefinition
from dq_monitor.privacy.policy import error_text, reads_sensitive
from dq_monitor.project import DataTest, Project, Tolerance
from dq_monitor.project.nodes import TestRun
from dq_monitor.quality.duplicates.in_table import searched
from dq_monitor.quality.monitors.runner import MonitorRunner
from dq_monitor.quality.rules.definitions import is_about_freshness
from dq_monitor.quality.rules.reader import read_rules
from dq_monitor.quality.rules.shapes import Broken, Duplicates, Rule, Series
from dq_monitor.quality.scan.context import Scan, pin_clock
from dq_monitor.quality.scan.evaluation import evaluate_all
from dq_monitor.quality.scan.outcomes import Outcome
from dq_monitor.stewardship.waivers.not_duplicates import read_not_duplicates
from dq_monitor.warehouse import QueryError, Warehouse

IN_DOUBT, HELD_BACK = "is held in doubt", "is held back"
# Monitors of row counts still run on a table that has shrunk, since that is what they are there to find.
_COUNTING_ROWS = ("dq.volume", "dq.source_count")
_METRICS_PER_LOAD = 20_000
_BY_DBT = "dq cannot judge this test itself, so this is the verdict of `dbt test`, and no rows are kept."


@dataclass(frozen=True)
class Judged:
    """A rule and an outcome for each test, in their order, and the failures of dbt's hooks."""

    rules: list[Rule]
    outcomes: list[Outcome]
    failures: list[str]


def judge(
    project: Project,
    scan: Scan,
    tests: list[DataTest],
    definitions: Mapping[str, RuleDefinition],
    gaps: Mapping[str, "Gap"] | None = None,
    *,
    asks_dbt: bool = True,
) -> Judged:
    """Reads and evaluates tests outside the scan step. If it `asks_dbt`, dbt gets those that end in error."""
    with as_under_dbt_test(project, scan.warehouse, tests) as by_dbt:
        read = read_rules(project, scan.warehouse, tests, definitions, to_store=bool(scan.store))
        rules = [broken_if_data_missing(project, *pair, gaps or {}) for pair in zip(tests, read, strict=True)]
        by_dbt.takes_refused = asks_dbt
        outcomes = by_dbt.applied(scan, tests, rules, evaluate(scan, rules, project))
    return Judged(rules, outcomes, by_dbt.failures)


def evaluate(
    scan: Scan, rules: list[Rule], project: Project, attempt: OpenAttempt | None = None
) -> list[Outcome]:
    """Returns the outcome of each rule or monitor, in their order. Without an attempt, nothing is stored."""
    series = [rule for rule in rules if isinstance(rule.shape, Series)]
    with ExitStack() as groups:
        scanned = (rule for rule in rules if not isinstance(rule.shape, Series))
        outcomes = evaluate_all(scan, [_ready_to_scan(scan, rule, project, groups) for rule in scanned])
    metrics: list[Metric] = []
    failing: list[FailingRow] = []
    attempt_id = attempt.id if attempt else None
    runner = MonitorRunner(scan, project.settings.country, project.checkpoint_dir, attempt_id)
    judged = track(runner.evaluate(series), "Monitoring", len(series))
    for number, monitored in enumerate(judged, start=1):
        is_error = monitored.result.status == "error"
        outcomes.append(
            Outcome(monitored.result, is_error, may_quote_data=is_error, monitor_rows=monitored.failing)
        )
        if attempt:
            metrics += monitored.metrics
            failing += monitored.failing
            # They are stored in batches, since BigQuery takes only so many loads a day.
            if len(metrics) > _METRICS_PER_LOAD or number == len(series):
                attempt.add(metrics, failing)
                metrics, failing = [], []
    by_key = {outcome.result.rule_key: outcome for outcome in outcomes}
    return [by_key[rule.key] for rule in rules]


def _ready_to_scan(scan: Scan, rule: Rule, project: Project, groups: ExitStack) -> Rule:
    if not isinstance(rule.shape, Duplicates):
        return rule
    different = read_not_duplicates(project)[project.tables[rule.definition.table_id or ""].full_name]
    return searched(scan, rule, different, groups)


@dataclass(frozen=True)
class Gap:
    """Why a table does not hold the date's data. The `state` is a phrase such as "did not load"."""

    state: str
    detail: str | None = None


def failure_gaps(project: Project, failures: Mapping[str, Load]) -> dict[str, Gap]:
    """Returns a gap for each failed table. A build's has no detail, since dbt may quote any upstream row."""
    return {
        key: Gap("did not load", load.error) if project.tables[key].kind == "source" else Gap("did not build")
        for key, load in failures.items()
    }


def broken_if_data_missing(project: Project, test: DataTest, rule: Rule, gaps: Mapping[str, Gap]) -> Rule:
    """Makes a rule Broken if it reads a table with a gap, so that old rows do not pass for this date's."""
    missing = [table for table in project.lineage(test.parents) if table.id in gaps] if gaps else []
    if not missing:
        return rule
    table, gap, definition = missing[-1], gaps[missing[-1].id], rule.definition
    counts_its_rows = gap.state == IN_DOUBT and test.kind in _COUNTING_ROWS
    judges_the_gap = is_about_freshness(test.kind or "") or counts_its_rows
    if judges_the_gap and not isinstance(rule.shape, Broken):
        return rule
    message = f"{table.full_name} {gap.state}."
    cause = f"{message} {gap.detail or ''}".strip()
    is_own = table.id == definition.table_id or project.responsible_for(table)[0] == definition.domain
    domain_cause = cause if is_own else f"A table of another domain {gap.state}."
    return replace(rule, shape=Broken(message, cause, domain_cause))


@dataclass
class DbtVerdicts:
    """What `dbt test` made of some tests, by their ids, and the failures of its hooks."""

    project: Project
    runs: dict[str, TestRun]
    failures: list[str]
    # False while the scan reads other tables than dbt would.
    takes_refused: bool = True

    def applied(
        self, scan: Scan, tests: Sequence[DataTest], rules: Sequence[Rule], outcomes: Sequence[Outcome]
    ) -> list[Outcome]:
        """Returns the outcomes with dbt's verdicts in place of ours, where it has one that differs."""
        judged = list(zip(tests, rules, outcomes, strict=True))
        # dbt also gets the tests whose query the engine refused, since it words their SQL differently.
        refused = [
            test.id
            for test, _, outcome in judged
            if outcome.has_query_error and test.is_known_to_dbt and not _would_be_hidden(scan, outcome)
        ]
        if untried := [test_id for test_id in refused if test_id not in self.runs and self.takes_refused]:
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
    if not (ids or (project.parsed.has_start_hooks and any(test.is_known_to_dbt for test in tests))):
        yield DbtVerdicts(project, {}, [])
        return
    warehouse.close()
    with project.testing(ids) as (runs, messages), closing(warehouse):
        is_sensitive = reads_sensitive(project, list(project.tables))
        errors = (QueryError(f"A hook failed: {message}", may_quote_data=True) for message in messages)
        yield DbtVerdicts(project, runs, [error_text(error, is_sensitive=is_sensitive) for error in errors])


def _would_be_hidden(scan: Scan, ours: Outcome) -> bool:
    """Tells whether a value has caused our error, and dbt would skip its row without a word."""
    return scan.warehouse.target.dbt_hides_errors and ours.has_query_error and ours.may_quote_data


def _with_verdict(scan: Scan, rule: Rule, ours: Outcome, run: TestRun) -> Outcome:
    # The rule's table is missing or out of date, which dbt does not know.
    if (isinstance(rule.shape, Broken) and rule.shape.cause) or _would_be_hidden(scan, ours):
        return ours
    # dbt finds only exact copies.
    if isinstance(rule.shape, Duplicates):
        return ours
    if run.status not in ("pass", "warn", "fail"):
        error = QueryError(f"`dbt test` gives no verdict: {run.message or run.status}", may_quote_data=True)
        failed = Outcome(Result(rule.key, "error", message=rule.error_text(error)), True, may_quote_data=True)
        return ours if ours.result.status == "error" else failed
    passes, is_past = run.status == "pass", scan.as_of.date() < datetime.now(scan.as_of.tzinfo).date()
    # dbt's clock cannot be set back, so it cannot judge a past date by SQL that reads the clock.
    if is_past and run.sql and pin_clock(run.sql, scan.as_of, scan.dialect) != run.sql:
        return ours
    if ours.result.status != "error" and ours.passes_in_dbt == passes:
        return ours if rule.definition.threshold is not None else replace(ours, is_fatal=run.status == "fail")
    status = "pass" if passes else "fail"
    # With a fail_calc, dbt's number may be any figure, and even a sensitive one.
    failures = run.failures if rule.tolerance.fail_calc == Tolerance.fail_calc else int(not passes)
    result = Result(rule.key, status, rows_failed=failures, score=float(passes), message=_BY_DBT)
    if scan.warehouse.target.is_only_read and ours.has_query_error and not ours.may_quote_data:
        result = result.with_note(ours.result.message or "")
    return Outcome(result, is_fatal=run.status == "fail", passes_in_dbt=passes)
