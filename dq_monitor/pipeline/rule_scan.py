"""Scores rules and stores their results, for the scan and release steps."""

import re
from collections import defaultdict
from collections.abc import Collection
from dataclasses import replace

from dq_monitor.common.errors import plural
from dq_monitor.history import OpenAttempt, standing_results
from dq_monitor.history.records import Result, Waiver
from dq_monitor.pipeline import evaluation
from dq_monitor.pipeline.context import RunContext
from dq_monitor.pipeline.dataplex_step import delegate
from dq_monitor.pipeline.dates import data_dates
from dq_monitor.pipeline.evaluation import HELD_BACK, IN_DOUBT, DbtVerdicts, Gap
from dq_monitor.pipeline.late_masking import mask_history
from dq_monitor.pipeline.stored_lineage import record_lineage
from dq_monitor.pipeline.table_results import DefaultChecks, Scored, count_clean_rows
from dq_monitor.project import DataTest
from dq_monitor.quality.rules import list_labels, read_rules, with_masked_columns
from dq_monitor.quality.rules.shapes import Broken, Rule
from dq_monitor.quality.scan import Scan, Store
from dq_monitor.quality.scan.departures import record_departures
from dq_monitor.stewardship.waivers.seed import WAIVERS_SEED
from dq_monitor.warehouse.dialect import HASHED_ID


def scan_rules(
    context: RunContext, attempt: OpenAttempt, tests: list[DataTest], held: Collection[str] = ()
) -> list[str]:
    """Returns the failures. That a gold table is `held` back is not one, since bad data is a result."""
    mask_history(context)
    return _RuleScan(context, attempt).run(tests, held)


class _RuleScan:
    def __init__(self, context: RunContext, attempt: OpenAttempt) -> None:
        self._context, self._project, self._attempt = context, context.project, attempt
        self._dates, self._standing = data_dates(context), standing_results(context.history, context.day)

    def run(self, tests: list[DataTest], held: Collection[str]) -> list[str]:
        context, project, attempt = self._context, self._project, self._attempt
        checks = DefaultChecks(context, self._dates, self._standing, tests)
        tests = with_masked_columns(project, context.history, self._with_data_of_the_date(tests))
        gaps = {table_id: Gap(IN_DOUBT, why) for table_id, why in checks.doubts.items()}
        gaps |= evaluation.failure_gaps(project, self._dates.failures) | dict.fromkeys(held, Gap(HELD_BACK))
        with evaluation.as_under_dbt_test(project, context.warehouse, tests) as by_dbt:
            rules = read_rules(project, context.warehouse, tests, context.definitions, to_store=True)
            rules = [
                evaluation.unless_data_is_missing(project, *pair, gaps)
                for pair in zip(tests, rules, strict=True)
            ]
            scored, failures = self._evaluate(tests, rules, by_dbt)
        self._store_results([*((one.test, one.result) for one in scored), *checks.results])
        record_lineage(context, [(one.test, one.rule) for one in scored if one.has_stored_values])
        attempt.add(count_clean_rows(context, attempt, self._dates, self._standing, scored))
        attempt.add([segment for one in scored for segment in one.outcome.segments])
        attempt.add(checks.accepted_sizes)
        context.notes += [
            f"{project.tables[key].full_name} {IN_DOUBT}. {why}" for key, why in checks.doubts.items()
        ]
        holds = {f"{project.tables[table_id].full_name} {HELD_BACK}." for table_id in held}
        return by_dbt.faults + failures + _unscored(scored, excused=holds)

    def _with_data_of_the_date(self, tests: list[DataTest]) -> list[DataTest]:
        """Returns the tests whose data may be filed under the run's date. Other dates' data gets a note."""
        dates, day, kept = self._dates, self._context.day, []
        names_by_note: dict[str, dict[str, None]] = defaultdict(dict)
        for test in tests:
            changed_on, inputs = dates.version_of(test.parents).changed_on, dates.stored_inputs(test.parents)
            if dates.may_replace(self._standing.get(self._context.rule_key(test)), test.parents):
                kept.append(test)
                if changed_on <= day or any(table.id in dates.failures for table in inputs):
                    continue
                note = f"is of {changed_on}, and is filed under {day}"
            else:
                note = f"is of {changed_on}, so the results that stand for {day} are kept"
            newest = (table.name for table in inputs if dates.version_of([table.id]).changed_on == changed_on)
            names_by_note[note][next(newest, test.name)] = None
        for note, (first, *others) in names_by_note.items():
            more = f" and {plural(len(others), 'other table')}" if others else ""
            self._context.notes.append(f"The data of {first}{more} {note}.")
        return kept

    def _evaluate(
        self, tests: list[DataTest], rules: list[Rule], by_dbt: DbtVerdicts
    ) -> tuple[list[Scored], list[str]]:
        """Evaluates the rules and stores their failing rows. Also returns the failures of Dataplex."""
        context, attempt, settings = self._context, self._attempt, self._project.settings
        waived = self._store_waivers(rules)
        store = Store(attempt.add_failing_rows, settings.max_failing_rows, context.history.salt(), waived)
        scan = Scan(context.warehouse, context.run.as_of.astimezone(settings.time_zone), store)
        delegation = delegate(context, tests, rules)
        settled = {rule.key: delegation.settled(scan, rule) for rule in rules}
        ours = iter(
            evaluation.evaluate(scan, [r for r in rules if not settled[r.key]], settings.country, attempt)
        )
        outcomes = [settled[rule.key] or delegation.compared(rule, next(ours)) for rule in rules]
        judged = list(zip(tests, rules, by_dbt.applied(scan, tests, rules, outcomes), strict=True))
        # A test that reads several tables has no relation of its own, and its key is that of its first.
        followed = [
            (
                replace(rule, relation=rule.relation or (test.table.relation if test.table else None)),
                outcome.result,
            )
            for test, rule, outcome in judged
        ]
        with_rejects = (
            self._project.tables[key] for key, load in self._dates.loads.items() if load.cells_rejected
        )
        gone = record_departures(
            scan, attempt, followed, {t.id: t.rejects for t in with_rejects if t.rejects}
        )
        return [
            Scored(test, rule, outcome, replace(outcome.result, rows_gone=gone.get(rule.key)))
            for test, rule, outcome in judged
        ], delegation.faults

    def _store_waivers(self, rules: list[Rule]) -> dict[str, str]:
        """Returns, by rule key, a query for the ids of the waived rows."""
        context, by_key = self._context, {r.key: r for r in rules if not isinstance(r.shape, Broken)}
        waivers = [waiver for waiver in context.waivers if waiver.rule_key in by_key]
        # A waiver that names a sensitive key by its value must not be stored.
        clear = [
            w
            for w in waivers
            if by_key[w.rule_key].evidence.hashes_key and not re.fullmatch(HASHED_ID, w.row_id)
        ]
        context.notes += [
            f"The key of {name} is sensitive, so {WAIVERS_SEED} must name its rows by their dq_row_id."
            for name in dict.fromkeys(by_key[waiver.rule_key].definition.rule_name for waiver in clear)
        ]
        self._attempt.add(list(set(waivers) - set(clear)))
        template, own = "select row_id from $own as waivers where rule_key = $key", self._attempt.own(Waiver)
        return {
            key: context.history.sql(template, own=own, key=key)
            for key in {w.rule_key for w in context.waivers}
        }

    def _store_results(self, results: list[tuple[DataTest, Result]]) -> None:
        """Stores the results with the version of their data, and the definitions of all rules."""
        context, attempt, stored = self._context, self._attempt, []
        waived = attempt.waived_rows() if context.waivers else {}
        unmatched = {waiver.rule_key for waiver in context.waivers if not waived.get(waiver.rule_key)}
        for test, result in results:
            last, version = self._standing.get(result.rule_key), self._dates.version_of(test.parents)
            if result.status != "error":
                known = vars(version) | {"data_date": self._dates.shown_date(version)}
                stored.append(replace(result, rows_waived=waived.get(result.rule_key, 0), **known))
            # A backfill that lacks a file must not spoil the date that it was meant to mend.
            elif not (context.is_backfill and last and last.run_date == context.day):
                stored.append(result)
            if result.rule_key in unmatched and result.rows_stored:
                context.notes.append(
                    f"No waiver of {test.name} fits a failing row. Either their rows are fixed, "
                    "or this target writes the keys differently: compare them with its CSV file."
                )
        in_use = {*self._standing, *(result.rule_key for result in stored)}
        rules = [d for d in context.definitions.values() if not d.is_default_check or d.rule_key in in_use]
        attempt.add(rules)
        attempt.add(list_labels(self._project, rules))
        attempt.add(stored)


def _unscored(scored: list[Scored], excused: Collection[str]) -> list[str]:
    """Returns one failure for each distinct message of the rules that ended in an error."""
    names_by_error = defaultdict(list)
    for one in scored:
        if one.result.status == "error" and one.result.message not in excused:
            names_by_error[one.result.message].append(one.rule.definition.rule_name)
    return [
        f"{f'{len(names)} rules were' if names[1:] else f'{names[0]} was'} not scored: {message}"
        for message, names in names_by_error.items()
    ]
