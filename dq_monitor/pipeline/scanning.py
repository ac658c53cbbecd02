"""Evaluates rules, and stores their results."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace

from dq_monitor.common.errors import plural
from dq_monitor.history import (
    FailingRow,
    History,
    Metric,
    OpenAttempt,
    Result,
    StoredResult,
    Waiver,
    standing_results,
)
from dq_monitor.pipeline.data_dates import DataDates
from dq_monitor.pipeline.dataplex_step import delegate
from dq_monitor.pipeline.dbt_verdicts import DbtVerdicts, as_under_dbt_test
from dq_monitor.pipeline.job import Job
from dq_monitor.pipeline.late_masking import mask_history
from dq_monitor.pipeline.missing_data import HELD_BACK, IN_DOUBT, Gap, failure_gaps, unless_data_is_missing
from dq_monitor.pipeline.stored_lineage import record_lineage
from dq_monitor.pipeline.table_checks import TableChecks, check_tables
from dq_monitor.pipeline.table_results import table_results
from dq_monitor.project import DataTest
from dq_monitor.project.default_checks import IS_RECENT
from dq_monitor.quality.monitors import Watcher
from dq_monitor.quality.rules import list_labels, read_rules, with_masked_columns
from dq_monitor.quality.rules.shapes import Broken, Rule, Series
from dq_monitor.quality.scan import Outcome, Scan, Store, evaluate_all
from dq_monitor.quality.scan.departures import record_departures
from dq_monitor.stewardship.waivers.seed import WAIVERS_SEED
from dq_monitor.warehouse.dialect import HASHED_ID

_METRICS_HELD = 20_000


def scan_tests(
    job: Job, attempt: OpenAttempt, tests: list[DataTest], held: Collection[str] = ()
) -> list[str]:
    """Gives the faults. That a table is `held` is none, since bad data is a result."""
    mask_history(job)
    project, dates, standing = job.project, job.data_dates(), standing_results(job.history, job.run.run_date)
    checks = check_tables(job, dates, tests)
    tests = with_masked_columns(project, job.history, _with_data_of_the_date(job, dates, tests, standing))
    gaps = {table_id: Gap(IN_DOUBT, why) for table_id, why in checks.doubts.items()}
    gaps |= failure_gaps(project, dates.failures) | dict.fromkeys(held, Gap(HELD_BACK))
    with as_under_dbt_test(project, job.warehouse, tests) as by_dbt:
        read = zip(
            tests, read_rules(project, job.warehouse, tests, job.definitions, to_store=True), strict=True
        )
        rules = [unless_data_is_missing(project, test, rule, gaps) for test, rule in read]
        outcomes, faults = _evaluate_and_keep_rows(job, attempt, dates, tests, rules, by_dbt)

    results = [(test, outcome.result) for test, outcome in zip(tests, outcomes, strict=True)]
    _record(job, attempt, dates, [*results, *_worth_storing(job, dates, checks, standing)], standing)
    scanned = {rule.key: (rule, outcome) for rule, outcome in zip(rules, outcomes, strict=True)}
    # The others have stored no value.
    with_values = (
        (test, rule)
        for test, rule, outcome in zip(tests, rules, outcomes, strict=True)
        if outcome.result.rows_stored
        or outcome.segments
        or (test.monitor and outcome.result.status != "error")
    )
    record_lineage(job, with_values)
    attempt.add(list(table_results(job, attempt, dates, scanned, standing)))
    attempt.add([segment for outcome in outcomes for segment in outcome.segments])
    attempt.add(checks.believed)
    job.notes += [f"{project.tables[one].full_name} {IN_DOUBT}. {why}" for one, why in checks.doubts.items()]
    holds = {f"{project.tables[table_id].full_name} {HELD_BACK}." for table_id in held}
    return by_dbt.faults + faults + _faults(rules, outcomes, excused=holds)


def _with_data_of_the_date(
    job: Job, dates: DataDates, tests: list[DataTest], standing: Mapping[str, StoredResult]
) -> list[DataTest]:
    """The others keep their results. A note names the tables of another date, either way."""
    day, scored = job.run.run_date, []
    names_by_note: dict[str, dict[str, None]] = defaultdict(dict)
    for test in tests:
        changed_on, inputs = dates.version_of(test.parents).changed_on, dates.stored_inputs(test.parents)
        if dates.may_replace(standing.get(job.definitions[test.id].rule_key), test.parents):
            scored.append(test)
            if changed_on <= day or any(table.id in dates.failures for table in inputs):
                continue
            note = f"is of {changed_on}, and is filed under {day}"
        else:
            note = f"is of {changed_on}, so the results that stand for {day} are kept"
        newest = (table.name for table in inputs if dates.version_of([table.id]).changed_on == changed_on)
        names_by_note[note][next(newest, test.name)] = None
    for note, (first, *others) in names_by_note.items():
        more = f" and {plural(len(others), 'other table')}" if others else ""
        job.notes.append(f"The data of {first}{more} {note}.")
    return scored


def _evaluate_and_keep_rows(
    job: Job,
    attempt: OpenAttempt,
    dates: DataDates,
    tests: list[DataTest],
    rules: list[Rule],
    by_dbt: DbtVerdicts,
) -> tuple[list[Outcome], list[str]]:
    settings, literal = job.project.settings, job.warehouse.dialect.literal
    attempt.add(_without_clear_keys(job, rules))
    waivers = {
        key: f"select row_id from {attempt.own(Waiver)} as waivers where rule_key = {literal(key)}"
        for key in {waiver.rule_key for waiver in job.waivers}
    }
    store = Store(attempt.add_failing_rows, settings.max_failing_rows, job.history.salt(), waivers)
    scan = Scan(job.warehouse, job.run.as_of.astimezone(settings.time_zone), store)
    delegation = delegate(job, tests, rules)
    settled = {rule.key: delegation.settled(scan, rule) for rule in rules}
    scanned = iter(
        evaluate(scan, [rule for rule in rules if not settled[rule.key]], settings.country, attempt)
    )
    outcomes = [settled[rule.key] or delegation.compared(rule, next(scanned)) for rule in rules]
    outcomes = by_dbt.applied(scan, tests, rules, outcomes)
    # A test that reads several tables has no relation of its own, and its key is that of its first.
    followed = [
        (
            replace(rule, relation=rule.relation or (test.table.relation if test.table else None)),
            outcome.result,
        )
        for test, rule, outcome in zip(tests, rules, outcomes, strict=True)
    ]
    loaded = ((table, dates.loads.get(table.id)) for table in job.project.ingested_tables)
    rejects = {
        table.id: table.rejects for table, load in loaded if table.rejects and load and load.cells_rejected
    }
    gone = record_departures(scan, attempt, followed, rejects)
    return [
        replace(outcome, result=replace(outcome.result, rows_gone=gone.get(outcome.result.rule_key)))
        for outcome in outcomes
    ], delegation.faults


def _without_clear_keys(job: Job, rules: list[Rule]) -> list[Waiver]:
    """The waivers of the rules. One that names a sensitive key by its value must not be stored."""
    by_key, clear = {rule.key: rule for rule in rules if not isinstance(rule.shape, Broken)}, []
    waivers = [waiver for waiver in job.waivers if waiver.rule_key in by_key]
    for waiver in waivers:
        if by_key[waiver.rule_key].evidence.hashes_key and not re.fullmatch(HASHED_ID, waiver.row_id):
            clear.append(waiver)
    job.notes += [
        f"The key of {name} is sensitive, so {WAIVERS_SEED} must name its rows by their dq_row_id."
        for name in dict.fromkeys(by_key[waiver.rule_key].definition.rule_name for waiver in clear)
    ]
    return list(set(waivers) - set(clear))


def _worth_storing(
    job: Job, dates: DataDates, checks: TableChecks, standing: Mapping[str, StoredResult]
) -> Iterator[tuple[DataTest, Result]]:
    """A default check that has never failed is left out, but for an extract's age in a run of all rules."""
    for check, result in checks.results:
        last = standing.get(result.rule_key)
        is_news = "fail" in (result.status, last and last.result.status)
        is_routine = last or (check.kind == IS_RECENT and check.table and check.table.meta.scored)
        is_past = job.is_backfill and not dates.may_replace(last, check.parents)
        if (is_news or (is_routine and not job.is_narrowed)) and not is_past:
            yield check, result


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


def _record(
    job: Job,
    attempt: OpenAttempt,
    dates: DataDates,
    results: list[tuple[DataTest, Result]],
    standing: Mapping[str, StoredResult],
) -> None:
    waived, stored = attempt.waived_rows() if job.waivers else {}, []
    unmatched = {waiver.rule_key for waiver in job.waivers if not waived.get(waiver.rule_key)}
    for test, result in results:
        last, version = standing.get(result.rule_key), dates.version_of(test.parents)
        if result.status != "error":
            known = vars(version) | {"data_date": dates.shown_date(version)}
            stored.append(replace(result, rows_waived=waived.get(result.rule_key, 0), **known))
        # A backfill that lacks a file must not spoil the date that it was to mend.
        elif not (job.is_backfill and last and last.run_date == job.run.run_date):
            stored.append(result)
        if result.rule_key in unmatched and result.rows_stored:
            job.notes.append(
                f"No waiver of {test.name} fits a failing row. Either their rows are fixed, "
                "or this target writes the keys differently: compare them with its CSV file."
            )
    in_use = {*standing, *(result.rule_key for result in stored)}
    definitions = [d for d in job.definitions.values() if not d.is_default_check or d.rule_key in in_use]
    attempt.add(definitions)
    attempt.add(list_labels(job.project, definitions))
    attempt.add(stored)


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
