"""Decides on alerts: one opens when a rule or monitor starts to fail, and closes when it passes again."""

import json
from collections.abc import Mapping
from datetime import UTC, date, datetime
from fractions import Fraction

from dq_monitor.common.errors import plural
from dq_monitor.history import History, StoredResult, results_on
from dq_monitor.history.records import Alert, Closure
from dq_monitor.project import DataTest, Project
from dq_monitor.project.builtin_tests import KEEPS_ITS_ROWS
from dq_monitor.reporting.reader import read_differing_totals
from dq_monitor.stewardship.alerts.log import AlertLog

FORECAST_KINDS = ("dq.volume", "dq.metric", "dq.distribution")
_TOTALS_SHOWN = 3


def update_alerts(
    history: History, project: Project, tests: Mapping[str, DataTest], day: date
) -> tuple[list[Alert], list[Closure]]:
    """Opens and closes alerts by the day's results. `tests` are all of the project's, by rule key."""
    log, now = AlertLog(history), datetime.now(UTC)
    ended = {a.alert_number: "The rule has left the project." for a in log.open if a.rule_key not in tests}
    newly_failing = {}
    for key, stored in results_on(history, day).items():
        entry = log.latest_by_rule.get(key)
        last_event = entry and (entry.closure.closed_at if entry.closure else entry.alert.opened_at)
        # A rule that was not scored changes nothing, and nor does a result from before its last alert.
        if key not in tests or stored.result.score is None or (last_event and stored.scanned_at < last_event):
            continue
        all_clear = _all_clear(stored)
        if entry and not entry.closure:
            ended |= {entry.alert.alert_number: all_clear} if all_clear else {}
        elif not all_clear:
            newly_failing[key] = stored

    # A test that has failed for weeks explains nothing new. A monitor's open incident does.
    incidents = [a.rule_key for a in log.open if a.alert_number not in ended and tests[a.rule_key].monitor]
    troubled = {table.id for key in (*incidents, *newly_failing) if (table := tests[key].table)}
    exports, opened = history.exports(day, day), []
    for number, (key, stored) in enumerate(newly_failing.items(), start=max(log.entries, default=0) + 1):
        rule, export = stored.rule, exports.get((stored.attempt_id, key))
        about = (key, rule.rule_name, rule.table_name, _cause(project, tests[key], troubled), rule.domain)
        message = " ".join(filter(None, (rule.description, describe_result(history, stored))))
        url = export.file_url if export else None
        opened.append(Alert(number, *about, rule.owner, now, day, message, rule.how_to_fix, url))
    closed = [Closure(number, now, day, reason) for number, reason in ended.items()]
    history.add(closed)
    history.add(opened)
    return opened, closed


def _all_clear(stored: StoredResult) -> str | None:
    """Returns why a scored rule needs no alert, or None if it needs one."""
    rule, result = stored.rule, stored.result
    if result.status == "pass" and (caveat := _caveat(stored)):
        return caveat
    if result.status == "pass" or result.has_recovered:
        judges_periods = rule.test_kind in (*FORECAST_KINDS, "dq.arrival")
        return "Its latest period passes." if judges_periods else "It passes again."
    # A waiver lifts no hold, so it ends no blocking rule's alert.
    if not result.rows_waived or rule.is_blocking:
        return None
    left, checked = (result.rows_failed or 0) - result.rows_waived, result.rows_evaluated
    needed = 1 if rule.threshold is None else Fraction(str(rule.threshold))
    is_enough = not left or (checked and 1 - Fraction(left, checked) >= needed)
    return "Its failing rows are waived." if is_enough else None


def _caveat(stored: StoredResult) -> str | None:
    """Returns what to say of a pass that may be no fix."""
    result = stored.result
    if result.rows_gone:
        gone = plural(result.rows_gone, "failing row")
        return f"It no longer fails, but {gone} left the table or became unreadable, which is no fix."
    if stored.rule.test_kind == KEEPS_ITS_ROWS:
        return "Its rows are back, or their loss was accepted."
    if result.rows_evaluated and result.rows_gone is None:
        checked = plural(result.rows_evaluated, "row")
        return f"It no longer fails, on {checked}. Whether those that did are fixed or gone is unknown."
    return None


def _cause(project: Project, test: DataTest, troubled: set[str]) -> str | None:
    """Returns the name of the troubled table that is furthest upstream of the test."""
    candidates = [table for table in project.lineage(test.parents) if table.id in troubled]
    roots = (t for t in candidates if troubled.isdisjoint(one.id for one in project.lineage(t.parents)))
    return next((table.name for table in roots), None)


def describe_result(history: History, stored: StoredResult) -> str:
    """Says what was expected and what was seen. It quotes only totals, never a record."""
    result, threshold, sentences = stored.result, stored.rule.threshold, []
    if stored.rule.test_kind in ("dq.agreement", "dq.source_count"):
        for row in read_differing_totals(history, stored, _TOTALS_SHOWN):
            total = json.loads(row.row_values)
            place = [total[key].removesuffix(" 00:00:00") for key in ("period", "segment") if total.get(key)]
            subject = f"For {' in '.join(place)}, it" if place else "It"
            sentences.append(f"{subject} is {total['seen']}, and {total['expected']} was expected.")
        if (more := (result.rows_failed or 0) - _TOTALS_SHOWN) > 0:
            sentences.append(f"And {more:,} more.")
    elif result.rows_evaluated:
        expected = "should on none" if threshold is None else f"may on {(1 - threshold) * 100:.4g}%"
        waived = f" {result.rows_waived:,} of them are waived." if result.rows_waived else ""
        checked = plural(result.rows_evaluated, "row")
        sentences.append(f"It fails on {result.rows_failed:,} of {checked}, and {expected}.{waived}")
    elif not result.message:
        sentences.append(f"It finds {plural(result.rows_failed or 0, 'row')}, and should find none.")
    return " ".join(filter(None, [*sentences, result.message]))
