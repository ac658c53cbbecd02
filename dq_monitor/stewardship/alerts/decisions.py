"""Decides on alerts: one opens when a rule starts to fail, escalates when that gets worse, and closes."""

import json
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import replace
from datetime import UTC, date, datetime
from typing import NamedTuple

from dq_monitor.common.errors import plural
from dq_monitor.history import History, StoredResult, results_on
from dq_monitor.history.records import Alert, Closure, Finding
from dq_monitor.project import DataTest, Project
from dq_monitor.project.builtin_tests import KEEPS_ITS_PROFILE, KEEPS_ITS_ROWS
from dq_monitor.stewardship.alerts.findings import (
    SERIES_KINDS,
    compare,
    describe_result,
    idle_segments,
    judges_totals,
    measure_failures,
    meets_threshold,
)
from dq_monitor.stewardship.alerts.log import AlertLog


class Changes(NamedTuple):
    """How many alerts a run has changed."""

    opened: int
    escalated: int
    closed: int


def update_alerts(history: History, project: Project, tests: Mapping[str, DataTest], day: date) -> Changes:
    """Brings the alerts up to the day's results. `tests` are all of the project's, by rule key."""
    log, now = AlertLog(history), datetime.now(UTC)
    ended = {a.alert_number: "The rule has left the project." for a in log.open if a.rule_key not in tests}
    failing, newly_failing = {}, []
    for key, stored in results_on(history, day).items():
        entry = log.latest_by_rule.get(key)
        last_event = entry and (entry.closure.closed_at if entry.closure else entry.alert.opened_at)
        # A rule that was not scored changes nothing, and nor does a result from before its last alert.
        if key not in tests or stored.result.score is None or (last_event and stored.scanned_at < last_event):
            continue
        all_clear = _all_clear(stored)
        if not entry or entry.closure:
            newly_failing += [] if all_clear else [stored]
        elif entry.finding and day < entry.finding.found_on:
            # A run of one grain has seen a later date.
            continue
        elif all_clear:
            ended[entry.alert.alert_number] = all_clear
        else:
            failing[entry.alert.alert_number] = stored
    new = dict(enumerate(newly_failing, start=max(log.entries, default=0) + 1))
    findings = {one.alert_number: one for one in _new_findings(history, log, failing | new, day, now)}
    escalated = [one.rule_key for one in findings.values() if one.escalation]

    # A test that has failed for weeks explains nothing new. A monitor's open incident does.
    incidents = [a.rule_key for a in log.open if a.alert_number not in ended and tests[a.rule_key].monitor]
    new_tests, opened = [tests[stored.rule.rule_key] for stored in newly_failing], []
    troubled = {t.table.id for t in (*new_tests, *(tests[key] for key in incidents + escalated)) if t.table}
    troubled |= _shared_references(project, new_tests)
    for number, stored in new.items():
        rule, first = stored.rule, findings[number]
        cause = _cause(project, tests[rule.rule_key], troubled)
        about = (rule.rule_key, rule.rule_name, rule.table_name, cause, rule.domain, rule.owner)
        message = " ".join(filter(None, (first.description, first.message)))
        opened.append(Alert(number, *about, now, day, message, rule.how_to_fix, first.file_url))
    history.add([Closure(number, now, day, reason) for number, reason in ended.items()])
    history.add(opened)
    # With their date, `dq forget` removes them.
    history.add(list(findings.values()), day=day)
    return Changes(len(opened), len(escalated), len(ended))


def _new_findings(
    history: History, log: AlertLog, failing: Mapping[int, StoredResult], day: date, now: datetime
) -> Iterator[Finding]:
    """Yields what each alert's failing result says, unless that is stored already."""
    exports, sizes = history.exports(day, day), measure_failures(history, list(failing.values()))
    for number, stored in failing.items():
        rule, last = stored.rule, log.entries[number].finding if number in log.entries else None
        told = json.loads(last.told_sizes) if last and last.told_sizes else sizes[rule.rule_key]
        present = sizes[rule.rule_key] | idle_segments(history, stored, told, sizes[rule.rule_key])
        # A rule's segment is a value of its records, which an alert never quotes.
        escalation, told = compare(told, present, names_segments=judges_totals(stored))
        export = exports.get((stored.attempt_id, rule.rule_key))
        found = (rule.description, describe_result(history, stored), export.file_url if export else None)
        finding = Finding(
            number, rule.rule_key, now, day, *found, escalation, json.dumps(told, sort_keys=True)
        )
        if not last or finding != replace(last, found_at=now, escalation=None):
            yield finding


def _all_clear(stored: StoredResult) -> str | None:
    """Returns why a scored rule needs no alert, or None if it needs one."""
    rule, result = stored.rule, stored.result
    if result.status == "pass" and (caveat := _caveat(stored)):
        return caveat
    if result.status == "pass" or result.has_recovered:
        if rule.test_kind not in SERIES_KINDS:
            return "It passes again."
        caveats = result.message if result.status == "pass" else None
        return f"Its latest period passes. {caveats or ''}".strip()
    # A waiver lifts no hold, so it ends no blocking rule's alert.
    if not result.rows_waived or rule.is_blocking:
        return None
    left = (result.rows_failed or 0) - result.rows_waived
    return (
        "Its failing rows are waived."
        if meets_threshold(left, result.rows_evaluated, rule.threshold)
        else None
    )


def _caveat(stored: StoredResult) -> str | None:
    """Returns what to say of a pass that may be no fix."""
    result = stored.result
    if result.rows_gone:
        gone = plural(result.rows_gone, "failing row")
        return f"It no longer fails, but {gone} left the table or became unreadable, which is no fix."
    if stored.rule.test_kind == KEEPS_ITS_ROWS:
        return "Its rows are back, or their loss was accepted."
    if stored.rule.test_kind == KEEPS_ITS_PROFILE:
        return "Its columns are as they were, or their change has lasted four runs, or they are now masked."
    if result.rows_evaluated and result.rows_gone is None:
        checked = plural(result.rows_evaluated, "row")
        return f"It no longer fails, on {checked}. Whether those that did are fixed or gone is unknown."
    return None


def _references(test: DataTest) -> list[str]:
    """Returns the ids of the other tables that the test's arguments name, such as a foreign key's parent."""
    return [table.id for table in test.table_arguments.values() if test.table and table.id != test.table.id]


def _shared_references(project: Project, tests: Iterable[DataTest]) -> set[str]:
    """Returns the tables that tests of several origins refer to. Those are suspect without an alert too."""
    origins = defaultdict(set)
    for test in tests:
        for table_id in _references(test):
            if test.table and project.tables[table_id].kind != "seed":
                origins[table_id].add(project.origin_of(test.table).id)
    return {table_id for table_id, referring in origins.items() if len(referring) > 1}


def _cause(project: Project, test: DataTest, troubled: Collection[str]) -> str | None:
    """Returns the name of the troubled table that is furthest upstream of the test."""
    # The test's own table is troubled by this very failure, so a table that it refers to says more.
    for table in (*project.lineage(_references(test)), *project.lineage(test.parents)):
        if table.id in troubled and not any(one.id in troubled for one in project.lineage(table.parents)):
            return table.name
    return None
