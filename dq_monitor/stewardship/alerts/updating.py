"""Opens and closes alerts by the day's results."""

import json
from collections.abc import Iterator, Mapping
from datetime import UTC, date, datetime
from fractions import Fraction

from dq_monitor.common.errors import plural
from dq_monitor.history import Alert, Closure, FailingRow, History, StoredResult, results_on
from dq_monitor.project import DataTest, Project
from dq_monitor.project.default_checks import KEEPS_ITS_ROWS
from dq_monitor.stewardship.alerts.log import Book

_GROUPS_SHOWN = 3
_OF_PERIODS = ("dq.volume", "dq.metric", "dq.distribution", "dq.arrival")


def update_alerts(
    history: History, project: Project, tests: Mapping[str, DataTest], day: date
) -> tuple[list[Alert], list[Closure]]:
    """`tests` are all of the project's, by key. A rule that was not scored changes nothing."""
    book, now = Book(history), datetime.now(UTC)
    ended = {
        alert.alert_number: "The rule has left the project."
        for alert in book.open
        if alert.rule_key not in tests
    }
    failing = []
    for stored in results_on(history, day).values():
        entry = book.latest_by_rule.get(stored.rule.rule_key)
        last_event = entry and (entry.closure.closed_at if entry.closure else entry.alert.opened_at)
        is_outdated = last_event and stored.scanned_at < last_event
        if is_outdated or stored.result.score is None or stored.rule.rule_key not in tests:
            continue
        all_clear = _all_clear(stored)
        if entry and not entry.closure:
            ended |= {entry.alert.alert_number: all_clear} if all_clear else {}
        elif not all_clear:
            failing.append(stored)

    # A test that has failed for weeks explains nothing new. A monitor's open incident does.
    incidents = [
        tests[a.rule_key] for a in book.open if a.alert_number not in ended and tests[a.rule_key].monitor
    ]
    troubled = {
        test.table.id for test in (*incidents, *(tests[s.rule.rule_key] for s in failing)) if test.table
    }
    urls = {place: export.file_url for place, export in history.exports(day, day).items()}
    opened = [
        Alert(
            number,
            stored.rule.rule_key,
            stored.rule.rule_name,
            stored.rule.table_name,
            _cause(project, tests[stored.rule.rule_key], troubled),
            stored.rule.domain,
            stored.rule.owner,
            now,
            day,
            " ".join(filter(None, (stored.rule.description, describe_result(history, stored)))),
            stored.rule.how_to_fix,
            urls.get((stored.attempt_id, stored.rule.rule_key)),
        )
        for number, stored in enumerate(failing, start=max(book.entries, default=0) + 1)
    ]
    closed = [Closure(number, now, day, reason) for number, reason in ended.items()]
    history.add(closed)
    history.add(opened)
    return opened, closed


def _all_clear(stored: StoredResult) -> str | None:
    """Why a scored rule needs no alert, if it needs none."""
    result, threshold = stored.result, stored.rule.threshold
    if result.status == "pass" and (caveat := _caveat(stored)):
        return caveat
    if result.status == "pass" or result.has_recovered:
        return "Its latest period passes." if stored.rule.test_kind in _OF_PERIODS else "It passes again."
    left = (result.rows_failed or 0) - (result.rows_waived or 0)
    is_enough = (
        threshold is not None
        and result.rows_evaluated
        and 1 - Fraction(left, result.rows_evaluated) >= Fraction(str(threshold))
    )
    # A waiver lifts no hold.
    is_waived = result.rows_waived and not stored.rule.is_blocking and (not left or is_enough)
    return "Its failing rows are waived." if is_waived else None


def _caveat(stored: StoredResult) -> str | None:
    """What to say of a pass that may be no fix."""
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
    candidates = [table for table in project.lineage(test.parents) if table.id in troubled]
    roots = (t for t in candidates if troubled.isdisjoint(one.id for one in project.lineage(t.parents)))
    return next((table.name for table in roots), None)


def describe_result(history: History, stored: StoredResult) -> str:
    return " ".join(filter(None, _findings(history, stored)))


def _findings(history: History, stored: StoredResult) -> Iterator[str | None]:
    """What was expected and seen. Only totals are quoted, never a record."""
    result, threshold = stored.result, stored.rule.threshold
    if stored.rule.test_kind in ("dq.agreement", "dq.source_count"):
        literal = history.warehouse.dialect.literal
        of_rule = f"attempt_id = {literal(stored.attempt_id)} and rule_key = {literal(stored.rule.rule_key)}"
        for row in history.read(FailingRow, f"{of_rule} order by row_values desc limit {_GROUPS_SHOWN}"):
            values = json.loads(row.row_values)
            place = " in ".join(
                values[key].removesuffix(" 00:00:00") for key in ("period", "segment") if values.get(key)
            )
            subject = f"For {place}, it" if place else "It"
            yield f"{subject} is {values['seen']}, and {values['expected']} was expected."
        if (more := (result.rows_failed or 0) - _GROUPS_SHOWN) > 0:
            yield f"And {more:,} more."
    elif result.rows_evaluated:
        expected = "should on none" if threshold is None else f"may on {(1 - threshold) * 100:.4g}%"
        waived = f" {result.rows_waived:,} of them are waived." if result.rows_waived else ""
        checked = plural(result.rows_evaluated, "row")
        yield f"It fails on {result.rows_failed:,} of {checked}, and {expected}.{waived}"
    elif not result.message:
        yield f"It finds {plural(result.rows_failed or 0, 'row')}, and should find none."
    yield result.message
