"""Evaluates rules, and stores their results."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import replace

from dq_monitor.history import FailingRow, History, Metric, OpenAttempt
from dq_monitor.monitors import Watcher
from dq_monitor.pipeline.delegating import delegate
from dq_monitor.pipeline.job import Job
from dq_monitor.project import DataTest, Project
from dq_monitor.rules import judges_freshness, list_labels, read_rules
from dq_monitor.rules.shapes import Broken, Rule, Series
from dq_monitor.scan import Outcome, Scan, Store, evaluate_all

_METRICS_HELD = 20_000


def scan_tests(
    job: Job, attempt: OpenAttempt, tests: list[DataTest], held: Collection[str] = ()
) -> list[str]:
    """Gives the faults. That a table is `held` is none, since bad data is a result."""
    settings = job.project.settings
    holds = {table_id: f"{job.project.tables[table_id].name} is held back." for table_id in held}
    tests = with_masked_columns(job.project, job.history, tests)
    rules = _read(job, tests, _failed_tables(job) | holds)
    attempt.add(job.waivers)
    store = Store(attempt.add_failing_rows, settings.max_failing_rows, attempt.salt())
    scan = Scan(job.warehouse, job.run.as_of.astimezone(settings.time_zone), store)
    delegation = delegate(job, tests, rules)
    settled = {rule.key: delegation.settled(scan, rule) for rule in rules}
    scanned = iter(
        evaluate(scan, [rule for rule in rules if not settled[rule.key]], settings.country, attempt)
    )
    outcomes = [settled[rule.key] or delegation.compared(rule, next(scanned)) for rule in rules]
    _record(job, attempt, rules, outcomes)
    return delegation.faults + _faults(rules, outcomes, excused=holds.values())


def evaluate(
    scan: Scan, rules: list[Rule], country: str | None, attempt: OpenAttempt | None = None
) -> list[Outcome]:
    """Rules and monitors alike, in their order. Without an attempt, nothing is stored."""
    series = [rule for rule in rules if isinstance(rule.shape, Series)]
    outcomes = evaluate_all(scan, [rule for rule in rules if not isinstance(rule.shape, Series)])
    metrics: list[Metric] = []
    failing: list[FailingRow] = []
    for number, watched in enumerate(watcher_for(scan, country).watch(series), start=1):
        outcomes.append(Outcome(watched.result, is_fatal=watched.result.status == "error"))
        if attempt:
            metrics += watched.metrics
            failing += watched.failing
        # BigQuery takes only so many loads a day.
        if attempt and (len(metrics) > _METRICS_HELD or number == len(series)):
            attempt.add(metrics)
            attempt.add(failing)
            metrics, failing = [], []
    by_key = {outcome.result.rule_key: outcome for outcome in outcomes}
    return [by_key[rule.key] for rule in rules]


def watcher_for(scan: Scan, country: str | None) -> Watcher:
    return Watcher(History(scan.warehouse), scan.rows, scan.as_of, country)


def with_masked_columns(project: Project, history: History, tests: list[DataTest]) -> list[DataTest]:
    """A column that standardization has masked is sensitive from then on, in the project and its tests."""
    if not any(table.standardizes for table in project.tables.values()) or not history.exists():
        return tests
    project.treat_as_sensitive(history.masked_columns())
    return [replace(test, table=test.table and project.tables[test.table.id]) for test in tests]


def _failed_tables(job: Job) -> dict[str, str]:
    """What to say of each, by its id."""
    return {
        table.id: f"{table.full_name} did not {'load' if table.kind == 'source' else 'build'}."
        for table in job.failed_tables().values()
    }


def _read(job: Job, tests: list[DataTest], missing: dict[str, str]) -> list[Rule]:
    """Where data is `missing`, last week's rows must not pass for this week's. Their age is still judged."""
    rules = []
    for test, rule in zip(tests, read_rules(job.project, job.warehouse, tests, job.definitions), strict=True):
        causes = (
            [missing[t.id] for t in job.project.lineage(test.parents) if t.id in missing] if missing else []
        )
        is_judged = not causes or (judges_freshness(test) and not isinstance(rule.shape, Broken))
        rules.append(rule if is_judged else replace(rule, shape=Broken(causes[-1])))
    return rules


def _record(job: Job, attempt: OpenAttempt, rules: list[Rule], outcomes: list[Outcome]) -> None:
    results = [outcome.result for outcome in outcomes]
    waived = attempt.waived_rows() if job.waivers else {}
    unmatched = {waiver.rule_key for waiver in job.waivers if not waived.get(waiver.rule_key)}
    job.notes += [
        f"No waiver of {rule.definition.rule_name} fits a failing row. Either their rows are fixed, "
        "or this target writes the keys differently: compare them with its CSV file."
        for rule, result in zip(rules, results, strict=True)
        if rule.key in unmatched and result.rows_stored
    ]
    definitions = list(job.definitions.values())
    attempt.add(definitions)
    attempt.add(list_labels(job.project, definitions))
    attempt.add(
        [r if r.status == "error" else replace(r, rows_waived=waived.get(r.rule_key, 0)) for r in results]
    )
    attempt.add([segment for outcome in outcomes for segment in outcome.segments])


def _faults(rules: list[Rule], outcomes: list[Outcome], excused: Collection[str]) -> list[str]:
    """One for each message of the rules in error."""
    names_by_error: dict[str | None, list[str]] = defaultdict(list)
    for rule, outcome in zip(rules, outcomes, strict=True):
        if outcome.result.status == "error" and outcome.result.message not in excused:
            names_by_error[outcome.result.message].append(rule.definition.rule_name)
    return [
        f"{f'{len(names)} rules were' if names[1:] else f'{names[0]} was'} not scored: {message}"
        for message, names in names_by_error.items()
    ]
