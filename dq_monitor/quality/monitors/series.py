"""Joins what a table holds now to a monitor's stored periods, and judges each by forecast or deadline."""

import json
import math
import pickle
from bisect import bisect_left
from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from functools import cached_property, lru_cache
from typing import NamedTuple

from dq_monitor.history.records import Metric
from dq_monitor.quality.forecast.calendars import is_workday
from dq_monitor.quality.forecast.distribution import Histogram, MixTracker
from dq_monitor.quality.forecast.incidents import Forecaster
from dq_monitor.quality.forecast.series import FeedbackKind, Point, Verdict
from dq_monitor.quality.monitors.checkpoints import Checkpoint, loads
from dq_monitor.quality.monitors.measurement import NO_ROWS, Reading
from dq_monitor.quality.monitors.periods import Calendar
from dq_monitor.quality.rules.shapes import Series

# The metrics of one segment, in the order of their periods.
Metrics = dict[datetime, Metric]
# After so many periods with a value, one that has rows but no value is an anomaly.
_FILLED_BEFORE_BLANK = 20
_as_text = lru_cache(maxsize=4096)(str)


class NewLevel(NamedTuple):
    """A segment's last working period, if its forecast has lately followed a lasting incident."""

    period: datetime
    value: float | None
    former: float


@dataclass
class _Replay:
    """All that one segment's periods so far have taught."""

    model: Forecaster | MixTracker
    # How many periods in a row had a value, before any that are blank now.
    filled: int = 0
    is_blank: bool = False
    open_since: datetime | None = None
    new_level: NewLevel | None = None

    def judge(self, point: Point, buckets: str | None, has_own_rows: bool) -> tuple[float | None, Verdict]:
        if isinstance(self.model, MixTracker):
            value, verdict = self.model.judge(Histogram(dict(json.loads(buckets or "[]")), point.feedback))
        else:
            value, verdict = point.value, self.model.judge(point)
            is_blank = has_own_rows and self._has_gone_blank(verdict)
            if is_blank and point.feedback in (None, "real"):
                verdict = verdict._replace(status="anomaly")
        if verdict.status == "anomaly":
            self.open_since = self.open_since or point.period
        elif verdict.status == "normal" or (verdict.status == "learning" and value):
            self.open_since = None
        if verdict.status == "normal" and verdict.former != 0:
            self.new_level = NewLevel(point.period, value, verdict.former) if verdict.former else None
        return value, verdict._replace(status="normal") if verdict.is_idle else verdict

    def _has_gone_blank(self, verdict: Verdict) -> bool:
        was_blank, self.is_blank = self.is_blank, verdict.status == "gap"
        if not self.is_blank:
            self.filled = 1 if was_blank else self.filled + 1
        return self.is_blank and self.filled >= _FILLED_BEFORE_BLANK


class JudgedSegment(NamedTuple):
    """A segment's periods from its checkpoint on, with their verdicts, and its next checkpoint."""

    metrics: Metrics
    # The first period of an incident that its forecast has not seen end.
    open_since: datetime | None
    new_level: NewLevel | None
    checkpoint: Checkpoint

    def value(self, period: datetime) -> float | None:
        metric = self.metrics.get(period)
        return metric.value if metric else self.checkpoint.readings.get(period, NO_ROWS)[1]


@dataclass(frozen=True)
class MonitoredSeries:
    """One monitor in one run, with all that judging its segments takes."""

    rule_key: str
    declaration: str
    shape: Series
    calendar: Calendar
    country: str | None
    # It is false in a backfill, whose older data must not replace what is stored.
    may_revise: bool
    # The first period in which the table has a row now.
    table_start: datetime | None
    # What people said of earlier alerts, by segment and period.
    feedback: Mapping[str, Mapping[datetime, FeedbackKind]]

    @cached_property
    def _closed_periods(self) -> list[datetime]:
        return self.calendar.due(self.calendar.length + self.shape.monitor.lag)

    @cached_property
    def first_revised(self) -> datetime:
        """The first period that each run judges anew. An older one keeps its verdict while its rows do."""
        return min([self.calendar.first_recent, *(self._closed_periods[-1:] if self.shape.moment else [])])

    def deadline(self, period: datetime) -> datetime:
        monitor = self.shape.monitor
        return period + monitor.lag + timedelta(hours=monitor.by.hour, minutes=monitor.by.minute)

    def can_resume(self, segment: str, checkpoint: Checkpoint, seen: Mapping[datetime, Reading]) -> bool:
        """Tells whether the periods behind a checkpoint still have the same readings and feedback."""
        known, until = checkpoint.readings, checkpoint.until
        if until > self.first_revised or checkpoint.feedback != self._feedback_before(segment, until):
            return False
        differing = ((p, reading) for p, reading in seen.items() if known.get(p) != reading and p < until)
        return not any(self._revision(period, reading, known.get(period)) for period, reading in differing)

    def judge(
        self, segment: str, start: Checkpoint, stored: Metrics, seen: Mapping[datetime, Reading]
    ) -> JudgedSegment:
        if self.shape.monitor.kind == "arrival":
            return self._judge_arrivals(segment, stored, seen)
        metrics, until = {}, self.first_revised
        replay = loads(start.state) if start.state else self._new_replay()
        said = self.feedback.get(segment, {})
        lengths = self.calendar.odd_lengths if self.shape.moment and self.shape.is_additive else {}
        readings, state = dict(start.readings), None
        for period in self._periods(start, stored, seen):
            old = stored.get(period)
            kept = reading_of(old) if old else None
            new = self._revision(period, seen.get(period, NO_ROWS), kept)
            rows, value, buckets = reading = new or kept or NO_ROWS
            if period < until:
                readings[period] = reading
            else:
                state = state or pickle.dumps(replay)
            point = Point(period, value, said.get(period), lengths.get(period, 1.0))
            value, verdict = replay.judge(point, buckets, rows > 0 and period not in self._doubled)
            if old and not new and period < until:
                metrics[period] = old
            else:
                # Its status and its band.
                found = rows, value, buckets, *verdict[:4]
                metrics[period] = Metric(self.rule_key, self.declaration, segment, _as_text(period), *found)
        checkpoint = Checkpoint(until, state, readings, self._feedback_before(segment, until))
        return JudgedSegment(metrics, replay.open_since, replay.new_level, checkpoint)

    def _new_replay(self) -> _Replay:
        grain, width = self.calendar.grain, self.shape.monitor.band_width
        return _Replay(
            MixTracker(grain, width) if self.shape.bucket else Forecaster(grain, self.country, width)
        )

    def _feedback_before(self, segment: str, end: datetime) -> dict[datetime, FeedbackKind]:
        return {period: said for period, said in self.feedback.get(segment, {}).items() if period < end}

    def _periods(
        self, start: Checkpoint, stored: Metrics, seen: Mapping[datetime, Reading]
    ) -> list[datetime]:
        current = self.calendar.current
        if not self.shape.moment:
            return [*(period for period in sorted(stored) if start.until <= period < current), current]
        first = start.until if start.readings else min([*stored, *seen], default=current)
        return self._closed_periods[bisect_left(self._closed_periods, max(first, start.until)) :]

    def _revision(self, period: datetime, reading: Reading, old: Reading | None) -> Reading | None:
        """Returns the reading as it is to be stored, or None if the old one stands."""
        rows, value, buckets = reading
        if old and not (self.may_revise and self._may_replace(period, rows < old[0])):
            return None
        value = 0.0 if value is None and self.shape.is_additive else value
        value = None if value is None or not math.isfinite(value) or period in self._doubled else value
        return None if old and is_same_reading(old, (rows, value, buckets)) else (rows, value, buckets)

    def _may_replace(self, period: datetime, has_lost_rows: bool) -> bool:
        if not self.shape.moment:
            return period == self.calendar.current
        # Late rows always count. Lost ones count only for a while, since extracts drop their oldest rows.
        return not has_lost_rows or (self.table_start or period) < period >= self.calendar.first_recent

    @cached_property
    def _doubled(self) -> set[datetime]:
        """The hours that hold the rows of two, because the clocks went back."""
        return set(self.calendar.odd_lengths if self.shape.moment and self.calendar.grain == "hour" else ())

    def _judge_arrivals(
        self, segment: str, stored: Metrics, seen: Mapping[datetime, Reading]
    ) -> JudgedSegment:
        """Judges whether each period's data came by its deadline. The value is the delay in minutes."""
        calendar, now = self.calendar, self.calendar.now
        due = calendar.due(self.deadline(calendar.current) - calendar.current)
        if self.shape.monitor.workdays and calendar.grain != "week":
            due = [period for period in due if is_workday(period.date(), self.country)]
        # A table that has no rows at all has missed the last deadline.
        first, metrics = min([*stored, *seen, *due[-1:]], default=calendar.current), {}
        for period in (period for period in due if period >= first):
            old, (rows, first_time, _) = stored.get(period), seen.get(period, NO_ROWS)
            arrived, deadline = first_time and datetime.fromisoformat(first_time), self.deadline(period)
            rows = 0 if arrived and arrived > now else rows
            # Rows arrive once, whatever a later load stamps them with. Only the last delay goes on growing.
            if old and (old.row_count or not self.may_revise or not (rows or period == due[-1])):
                metrics[period] = old
                continue
            # Rows that do not tell their time count as late only if a run has missed them.
            until = (arrived or (now if old else deadline)) if rows else now
            delay = max(0.0, round(calendar.minutes_between(deadline, until), 1))
            verdict = "anomaly" if delay or not rows else "normal"
            metric = Metric(self.rule_key, self.declaration, segment, str(period), rows, delay)
            metrics[period] = replace(metric, verdict=verdict, expected=0.0, lower_bound=0.0, upper_bound=0.0)
        # There is nothing to replay, so the next run starts from the beginning too.
        return JudgedSegment(metrics, None, None, Checkpoint(calendar.first))


def reading_of(metric: Metric) -> Reading:
    # A distribution's value is no part of its reading, since it also depends on the periods before.
    return metric.row_count, None if metric.buckets else metric.value, metric.buckets


def is_same_reading(one: Reading, other: Reading) -> bool:
    if one[1] is None or other[1] is None:
        return one == other
    # The order of a sum changes its last digits.
    return one[0] == other[0] and math.isclose(one[1], other[1], rel_tol=1e-12)
