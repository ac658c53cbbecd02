"""Scores rules and stores their results, for the scan and release steps."""

import re
from collections import defaultdict
from collections.abc import Mapping, Set
from dataclasses import replace
from functools import partial

from dq_monitor.common.errors import listed
from dq_monitor.history import OpenAttempt
from dq_monitor.history.records import Coverage, Label, Result, RuleDefinition, Waiver
from dq_monitor.pipeline import evaluation
from dq_monitor.pipeline.context import RunContext
from dq_monitor.pipeline.dataplex_step import Delegation
from dq_monitor.pipeline.dates import DataDates, data_dates, tests_of_the_date
from dq_monitor.pipeline.evaluation import HELD_BACK, IN_DOUBT, Gap, broken_if_data_missing
from dq_monitor.pipeline.late_masking import mask_history, record_lineage
from dq_monitor.pipeline.table_results import DefaultChecks, Scored, count_clean_rows, doubted_if_emptied
from dq_monitor.project import DataTest
from dq_monitor.quality.rules.coverage import measure_coverage
from dq_monitor.quality.rules.definitions import list_labels
from dq_monitor.quality.rules.reader import read_rules, with_masked_columns
from dq_monitor.quality.rules.shapes import Broken, Rule
from dq_monitor.quality.scan.context import Scan, Store
from dq_monitor.quality.scan.departures import record_departures
from dq_monitor.stewardship.waivers.seed import WAIVERS_SEED
from dq_monitor.warehouse import side_by_side
from dq_monitor.warehouse.dialect import HASHED_ID


class RuleScan:
    """Scores some tests. That a gold table is `held` back is no failure, since bad data is a result."""

    def __init__(self, context: RunContext, tests: list[DataTest], held: Set[str]) -> None:
        mask_history(context)
        self._context, self._held, self._dates = context, held, data_dates(context)
        self._checks = DefaultChecks(context, self._dates, tests)
        due = tests_of_the_date(context, self._dates, tests)
        self._tests = with_masked_columns(context.project, context.history, due)
        self._gaps = {table_id: Gap(IN_DOUBT, why) for table_id, why in self._checks.doubts.items()}
        self._gaps |= evaluation.failure_gaps(context.project, self._dates.failures)
        self._gaps |= dict.fromkeys(held, Gap(HELD_BACK))

    @property
    def tests_with_data(self) -> list[DataTest]:
        lineage = self._context.project.lineage
        return [
            test for test in self._tests if not any(one.id in self._gaps for one in lineage(test.parents))
        ]

    def run(self, attempt: OpenAttempt, delegation: Delegation) -> list[str]:
        """Stores the results, with Dataplex's counts where there are any. Returns the failures."""
        context, project, tests, dates = self._context, self._context.project, self._tests, self._dates
        with evaluation.as_under_dbt_test(project, context.warehouse, tests) as by_dbt:
            read = read_rules(project, context.warehouse, tests, context.definitions, to_store=True)
            rules = [
                broken_if_data_missing(project, *two, self._gaps) for two in zip(tests, read, strict=True)
            ]
            scan = _open_scan(context, attempt, rules)
            by_dataplex = side_by_side(context.warehouse, partial(delegation.settled, scan), rules)
            settled = {rule.key: outcome for rule, outcome in zip(rules, by_dataplex, strict=True)}
            unsettled = [rule for rule in rules if not settled[rule.key]]
            ours = iter(evaluation.evaluate(scan, unsettled, project, attempt))
            outcomes = [settled[rule.key] or delegation.compared(rule, next(ours)) for rule in rules]
            scored = list(map(Scored, tests, rules, by_dbt.applied(scan, tests, rules, outcomes)))
            scored = [doubted_if_emptied(context, dates, one) for one in scored]
            gone = _count_gone_rows(context, attempt, dates, scan, scored)
        results = [(one.test, replace(one.result, rows_gone=gone.get(one.rule.key))) for one in scored]
        record_lineage(context, [(one.test, one.rule) for one in scored if one.has_stored_values])
        by_test, is_whole = dict(zip((t.id for t in tests), read, strict=True)), not context.is_narrowed
        attempt.add(
            *result_records(context, attempt, dates, [*results, *self._checks.results]),
            count_clean_rows(context, attempt, dates, scored),
            [segment for one in scored for segment in one.outcome.segments],
            self._checks.accepted_sizes,
            _coverage(context, by_test) if attempt.step == "scan" and is_whole else [],
        )
        for table_id, why in self._checks.doubts.items():
            context.notes.append(f"{project.tables[table_id].full_name} {IN_DOUBT}. {why}")
        if idle := [one.rule.definition.rule_name for one in scored if _is_newly_idle(dates, one)]:
            context.notes.append(
                f"No row was there to judge for {listed(idle, 5)}, so the totals say nothing of "
                f"{'them' if idle[1:] else 'it'}. If there should be some, check the `where`."
            )
        holds = {f"{project.tables[table_id].full_name} {HELD_BACK}." for table_id in self._held}
        return by_dbt.failures + delegation.failures + _unscored(scored, excused=holds)


def _is_newly_idle(dates: DataDates, scored: Scored) -> bool:
    last = dates.standing.get(scored.rule.key)
    was_idle = last and last.result.status == "no_data"
    return scored.result.status == "no_data" and not (was_idle or scored.test.monitor)


def _coverage(context: RunContext, rules: Mapping[str, Rule]) -> list[Coverage]:
    return [
        Coverage(
            t.table.id, t.table.name, t.domain, t.has_rules, len(t.columns), len(t.columns) - len(t.untested)
        )
        for t in measure_coverage(context.project, context.warehouse, rules)
    ]


def _open_scan(context: RunContext, attempt: OpenAttempt, rules: list[Rule]) -> Scan:
    """Stores the rules' waivers, and returns a scan that stores its failing rows in the attempt."""
    readable = {rule.key: rule for rule in rules if not isinstance(rule.shape, Broken)}
    waivers, refused = set(), {}
    for waiver in (waiver for waiver in context.waivers if waiver.rule_key in readable):
        rule = readable[waiver.rule_key]
        # A waiver that names a sensitive key by its value must not be stored.
        if rule.evidence.hashes_key and not re.fullmatch(HASHED_ID, waiver.row_id):
            refused[rule.key] = rule.definition.rule_name
        else:
            waivers.add(waiver)
    for name in dict.fromkeys(refused.values()):
        context.notes.append(
            f"The key of {name} is sensitive, so {WAIVERS_SEED} must name its rows by their dq_row_id."
        )
    attempt.add(list(waivers))
    template, own = "select row_id from $own as waivers where rule_key = $key", attempt.own(Waiver)
    waived = {one.rule_key: context.history.sql(template, own=own, key=one.rule_key) for one in waivers}
    settings = context.project.settings
    store = Store(attempt.add_failing_rows, settings.max_failing_rows, context.history.salt(), waived)
    return Scan(context.warehouse, context.as_of, store)


def _count_gone_rows(
    context: RunContext, attempt: OpenAttempt, dates: DataDates, scan: Scan, scored: list[Scored]
) -> dict[str, int]:
    """Stores which earlier failing rows are fixed or gone, and returns the number gone by rule key."""
    followed = []
    for test, rule, outcome in scored:
        # A test that reads several tables has no relation of its own, and its key is that of its first.
        relation = rule.relation or (test.table.relation if test.table else None)
        followed.append((replace(rule, relation=relation), outcome.result))
    tables = (context.project.tables[key] for key, load in dates.loads.items() if load.cells_rejected)
    return record_departures(scan, attempt, followed, {t.id: t.rejects for t in tables if t.rejects})


def result_records(
    context: RunContext, attempt: OpenAttempt, dates: DataDates, results: list[tuple[DataTest, Result]]
) -> tuple[list[RuleDefinition], list[Label], list[Result]]:
    """Returns the definitions and labels of all rules, and the results with the version of their data."""
    waived, stored = attempt.waived_rows() if context.waivers else {}, []
    unmatched = {waiver.rule_key for waiver in context.waivers if not waived.get(waiver.rule_key)}
    for test, result in results:
        last = dates.standing.get(result.rule_key)
        if result.status != "error":
            version = dates.version_to_store(test.parents)
            stored.append(replace(result, rows_waived=waived.get(result.rule_key, 0), **vars(version)))
        # A backfill that lacks a file must not spoil the date that it was meant to mend.
        elif not (context.is_backfill and last and last.run_date == context.day):
            stored.append(result)
        if result.rule_key in unmatched and result.rows_stored:
            context.notes.append(
                f"No waiver of {test.name} fits a failing row. Either their rows are fixed, "
                "or this target writes the keys differently: compare them with its CSV file."
            )
    in_use = {*dates.standing, *(result.rule_key for result in stored)}
    rules = [d for d in context.definitions.values() if not d.is_default_check or d.rule_key in in_use]
    return rules, list_labels(context.project, rules), stored


def _unscored(scored: list[Scored], excused: Set[str]) -> list[str]:
    """Returns one failure for each distinct message of the rules that ended in an error."""
    names_by_error = defaultdict(list)
    for one in scored:
        if one.result.status == "error" and one.result.message not in excused:
            names_by_error[one.result.message].append(one.rule.definition.rule_name)
    return [
        f"{f'{len(names)} rules were' if names[1:] else f'{names[0]} was'} not scored: {message}"
        for message, names in names_by_error.items()
    ]
