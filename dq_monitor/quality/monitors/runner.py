"""Runs monitors: measures each table once, reads what is stored of each series, and judges it."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cache, cached_property, partial
from pathlib import Path
from typing import Any, NamedTuple

from more_itertools import chunked, divide, flatten, map_reduce

from dq_monitor.common.errors import RunError, TransientFault
from dq_monitor.history import History
from dq_monitor.history.records import FailingRow, Feedback, Metric, Result
from dq_monitor.quality.monitors.checkpoints import Checkpoint, CheckpointFile
from dq_monitor.quality.monitors.measurement import Measured, Measurement
from dq_monitor.quality.monitors.periods import Calendar
from dq_monitor.quality.monitors.results import MonitorReport, with_untimed_rows
from dq_monitor.quality.monitors.segments import compare_segments
from dq_monitor.quality.monitors.series import Metrics, MonitoredSeries
from dq_monitor.quality.monitors.wording import start_of
from dq_monitor.quality.rules.shapes import Rule, Series
from dq_monitor.quality.scan.context import Scan
from dq_monitor.warehouse import AccessError, side_by_side

_STORED_SO_FAR = "select rule_key, count(*), max(attempt_id) from $stored as metrics group by rule_key"


class MonitorOutcome(NamedTuple):
    """A monitor's result, with the failing rows and the periods that the caller must store."""

    result: Result
    failing: list[FailingRow]
    metrics: list[Metric]


@dataclass(frozen=True)
class MonitorRunner:
    """Evaluates monitors. It saves checkpoints only for an attempt that stores the periods."""

    scan: Scan
    country: str | None = None
    checkpoint_dir: Path | None = None
    attempt_id: str | None = None

    def passes(self, rules: Sequence[Rule]) -> list[tuple[list[Rule], str]]:
        """Returns the monitors of each table, with the query that measures them."""
        tables = map_reduce(rules, lambda rule: rule.relation).values()
        return [(one, Measurement(one, self.scan.as_of, self.scan.dialect).sql) for one in tables]

    def evaluate(self, rules: Sequence[Rule]) -> Iterator[MonitorOutcome]:
        warehouse, tables = self.scan.warehouse, map_reduce(rules, lambda rule: rule.relation).values()
        # A first run has years of periods for each monitor, so only a few tables' are held at a time.
        for some in chunked(tables, warehouse.threads):
            yield from flatten(side_by_side(warehouse, lambda one: list(self._evaluate_table(one)), some))

    def _evaluate_table(self, rules: Sequence[Rule]) -> Iterable[MonitorOutcome]:
        """If the table's query errors, its monitors are halved until the broken ones stand alone."""
        measurement = Measurement(rules, self.scan.as_of, self.scan.dialect)
        try:
            measured = measurement.split(self.scan.rows(measurement.sql))
        except TransientFault:
            raise
        except RunError as error:
            if len(rules) == 1 or isinstance(error, AccessError):
                results = (Result(rule.key, "error", message=rule.error_text(error)) for rule in rules)
                return [MonitorOutcome(result, [], []) for result in results]
            return flatten(self._evaluate_table(list(half)) for half in divide(2, rules))
        return map(self._evaluate, rules, measured)

    def _evaluate(self, rule: Rule, measured: Measured) -> MonitorOutcome:
        assert isinstance(rule.shape, Series)
        monitor, today = rule.shape.monitor, self.scan.as_of.date()
        series = MonitoredSeries(
            rule.key,
            monitor.declaration,
            rule.shape,
            Calendar(monitor.period, self.scan.as_of),
            monitor.country or self.country,
            may_revise=self._is_latest_date,
            table_start=min(map(min, measured.readings.values()), default=None),
            feedback=self._feedback_on(rule.key),
        )
        file = self.checkpoint_dir and series.may_revise and CheckpointFile(self.checkpoint_dir, rule.key)
        settings = rule.shape, series.calendar.first, series.country, str(self.scan.as_of.tzinfo)
        count, last_attempt = self._stored_so_far.get(rule.key, (0, None))
        saved = file.load((settings, count, last_attempt), today) if file and count else {}
        report, checkpoints = self._judge(series, measured, saved)
        if file and self.attempt_id:
            # They fit the history as it will be once the attempt is complete.
            basis = settings, count + len(report.changed), self.attempt_id if report.changed else last_attempt
            # Another run of this date must see all the periods that count towards its result.
            file.save(basis, today + timedelta(days=report.reaches_back), checkpoints)
        result, failing = report.result()
        return MonitorOutcome(self._with_untimed_rows(rule, measured, result), failing, report.changed)

    def _judge(
        self, series: MonitoredSeries, measured: Measured, saved: dict[str, Checkpoint]
    ) -> tuple[MonitorReport, dict[str, Checkpoint]]:
        """Judges each segment from its checkpoint on if that still holds, and otherwise from its start."""
        first, stored_since = series.calendar.first, cache(partial(self._stored, series))
        known = stored_since(min((checkpoint.until for checkpoint in saved.values()), default=first))
        stored, judged = {}, {}
        for segment in sorted({*measured.readings, *known, *saved}) if series.shape.segment else [""]:
            seen, start = measured.readings.get(segment, {}), saved.get(segment)
            if not (start and series.can_resume(segment, start, seen)):
                start = Checkpoint(first)
            stored[segment] = stored_since(start.until).get(segment, {})
            judged[segment] = series.judge(segment, start, stored[segment], seen)
        compare_segments(series, judged, stored)
        checkpoints = {segment: one.checkpoint for segment, one in judged.items()}
        had_rows = any(rows for one in checkpoints.values() for rows, _, _ in one.readings.values())
        report = MonitorReport(series, is_first_run=not any(stored.values()), had_rows=had_rows)
        for segment, one in judged.items():
            report.add(segment, stored[segment], one)
        return report, checkpoints

    def _with_untimed_rows(self, rule: Rule, measured: Measured, result: Result) -> Result:
        """Says how many rows belong to no period. A monitor that sees less than half of them cannot pass."""
        if not (untimed := measured.untimed_rows):
            return result
        assert isinstance(rule.shape, Series) and rule.relation
        seen = sum(rows for readings in measured.readings.values() for rows, _, _ in readings.values())
        # Only then can the older rows, which cost a query, make a difference.
        is_most = untimed > seen and 2 * untimed > self.scan.count(rule.relation, rule.filter)
        return with_untimed_rows(result, rule.shape.monitor, untimed, is_most=is_most)

    def _stored(self, series: MonitoredSeries, since: datetime) -> dict[str, Metrics]:
        stored: dict[str, Metrics] = defaultdict(dict)
        has_any = series.rule_key in self._stored_so_far
        for metric in self._history.metrics(series.rule_key, str(since)) if has_any else []:
            if metric.declaration == series.declaration:
                stored[metric.segment][start_of(metric)] = metric
        return stored

    def _feedback_on(self, rule_key: str) -> dict[str, dict[datetime, Any]]:
        said: dict[str, dict[datetime, Any]] = defaultdict(dict)
        for one in self._feedback.get(rule_key, []):
            if one.period_start:
                said[one.segment or ""][datetime.fromisoformat(one.period_start)] = one.verdict
        return said

    @cached_property
    def _history(self) -> History:
        return History(self.scan.warehouse)

    @cached_property
    def _stored_so_far(self) -> dict[str, tuple[int, str | None]]:
        """By rule key: how many rows of periods the history has, and which attempt added the last."""
        history = self._history
        found = history.query(_STORED_SO_FAR, stored=history.completed(Metric)) if history.exists() else []
        return {key: (count, attempt_id) for key, count, attempt_id in found}

    @cached_property
    def _is_latest_date(self) -> bool:
        return all(day <= self.scan.as_of.date() for day in self._history.scanned_dates(with_grains=True))

    @cached_property
    def _feedback(self) -> dict[str, list[Feedback]]:
        given = self._history.read(Feedback) if self._history.exists() else []
        # Of two verdicts on one period, the later counts.
        return map_reduce(sorted(given, key=lambda one: one.given_at), lambda one: one.rule_key)
