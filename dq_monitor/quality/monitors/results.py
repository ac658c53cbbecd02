"""Turns a monitor's judged periods into its result for the day, and picks those that must be stored."""

import json
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime
from itertools import islice, takewhile

from dq_monitor.common.errors import listed, plural
from dq_monitor.history.records import FailingRow, Metric, Result
from dq_monitor.project.declarations import Monitor
from dq_monitor.quality.monitors.series import (
    JudgedSegment,
    Metrics,
    MonitoredSeries,
    NewLevel,
    is_same_reading,
    reading_of,
)
from dq_monitor.quality.monitors.wording import Wording, start_of

_NAMED_IN_MESSAGE = 3


class MonitorReport:
    """Collects the segments of one monitor. The worst of the day's periods decides its result."""

    def __init__(self, series: MonitoredSeries, *, is_first_run: bool, had_rows: bool) -> None:
        self._series, self._is_first_run, self._has_rows = series, is_first_run, had_rows
        # The periods that differ from what is stored.
        self.changed: list[Metric] = []
        # The periods that were first judged today, and each segment's last one.
        self._todays: list[Metric] = []
        # The first period of each incident that has not been seen to end.
        self._open_since: list[datetime] = []
        self._has_news = False
        self._new_levels: dict[str, NewLevel] = {}
        self._recent: list[Metric] = []
        self._learning: list[str] = []
        self._wording = Wording(series)

    @property
    def reaches_back(self) -> bool:
        """Whether periods count towards the day's result that are too old to be judged anew."""
        return any(start_of(metric) < self._series.first_revised for metric in self._todays)

    def add(self, name: str, stored: Metrics, segment: JudgedSegment) -> None:
        judged, open_since, new_level, _ = segment
        self._new_levels |= {name: new_level} if new_level else {}
        last, today = max(judged, default=None), self._series.calendar.now.date()
        latest = takewhile(lambda period: judged[period].verdict == "anomaly", reversed(judged))
        open_since = open_since or min(latest, default=None)
        self._open_since += [open_since] if open_since else []
        self._has_rows |= any(metric.row_count for metric in judged.values())
        for period, metric in judged.items():
            old, is_last = stored.get(period), period == last
            if old:
                is_recent = period >= self._series.first_revised
                is_news = is_recent and metric.verdict in ("anomaly", "undecided")
                is_news = is_news and old.verdict not in ("anomaly", metric.verdict)
            else:
                is_of_incident = open_since and period >= open_since and metric.verdict == "anomaly"
                is_news = is_last or bool(is_of_incident) or not self._is_first_run
            if old and (old is metric or _is_same(old, metric)):
                metric = old
            else:
                judged_on = today if is_news else old.judged_on if old else None
                metric = metric if metric.judged_on == judged_on else replace(metric, judged_on=judged_on)
                self.changed.append(metric)
            if is_last or metric.judged_on == today:
                self._todays.append(metric)
            self._has_news |= is_news and metric.verdict == "anomaly"
            if period >= self._series.first_revised:
                self._recent.append(metric)
            if is_last and metric.verdict == "learning":
                self._learning.append(name)

    def result(self) -> tuple[Result, list[FailingRow]]:
        """Returns the day's result, with a failing row for each period that is an anomaly."""
        key, verdicts = self._series.rule_key, {metric.verdict for metric in self._todays}
        if "anomaly" in verdicts:
            result, rows = self._failure()
            return result.with_note(self._unjudged()), rows
        if not self._has_rows:
            why = "No closed period has had a row. If some should, check its `where` and `time_column`."
        elif self._open_since:
            began = self._series.calendar.label(min(self._open_since))
            why = f"An incident began with {began}, and no period since shows that it has ended."
            why = f"{why} {self._unjudged()}".strip()
        elif "undecided" in verdicts:
            why = self._wording.doubt([m for m in self._todays if m.verdict == "undecided"])
        elif "normal" in verdicts:
            return Result(
                key, "pass", rows_failed=0, score=1.0, message=" ".join(self._caveats()) or None
            ), []
        elif "learning" in verdicts:
            why = "It is learning, and has too little history yet."
            return Result(key, "no_data", rows_failed=0, message=why, is_learning=True), []
        else:
            why = "Its last period has no value."
        is_open = bool(self._open_since)
        return Result(key, "no_data", rows_failed=0, message=why, has_open_incident=is_open), []

    def _caveats(self) -> Iterator[str]:
        """Says what a pass of the latest periods does not mean."""
        for name, level in islice(self._new_levels.items(), _NAMED_IN_MESSAGE):
            yield self._wording.new_level(name, level)
        # Data that came late has come, and can be mended no further.
        is_arrival = self._series.shape.monitor.kind == "arrival"
        if faulty := [m for m in self._recent if m.verdict == "anomaly" and not (is_arrival and m.row_count)]:
            yield f"Among its recent periods, nothing has corrected {self._wording.span(faulty)}."
            yield from filter(None, [self._unjudged()])
        if self._learning:
            yield f"It is still learning in {listed(self._learning)}."

    def _unjudged(self) -> str:
        """Names the undecided periods of segments that had an incident, to which they may belong."""
        troubled = {metric.segment for metric in self._recent if metric.verdict == "anomaly"}
        undecided = [m for m in self._recent if m.verdict == "undecided" and m.segment in troubled]
        return f"A day off may or may not explain {self._wording.span(undecided)}." if undecided else ""

    def _failure(self) -> tuple[Result, list[FailingRow]]:
        key = self._series.rule_key
        failing = sorted((m for m in self._todays if m.verdict == "anomaly"), key=_severity, reverse=True)
        message = " ".join(map(self._wording.anomaly, sorted(failing[:_NAMED_IN_MESSAGE], key=start_of)))
        starts = list(map(start_of, failing))
        if more := len(failing[_NAMED_IN_MESSAGE:]):
            message += f" And {more:,} more. In all, it fails for {self._wording.span(failing)}."
        if (began := min(self._open_since + starts)) < min(starts):
            message += f" The incident began with {self._series.calendar.label(began)}."
        cells = {f"{metric.segment}|{metric.period_start}": self._cells(metric) for metric in failing}
        rows = [FailingRow(key, row_id, json.dumps(values), None, None) for row_id, values in cells.items()]
        result = Result(key, "fail", rows_failed=len(rows), score=0.0, message=message, rows_stored=len(rows))
        is_open = bool(self._open_since)
        has_recovered = self._series.calendar.grain == "hour" and not (is_open or self._has_news)
        result = replace(result, has_open_incident=is_open, has_recovered=has_recovered)
        return replace(result, row_columns=json.dumps(list(self._cells(failing[0])))), rows

    def _cells(self, metric: Metric) -> dict[str, str | None]:
        """Returns the values of a failing row. Only those of the forecast are rounded, to four digits."""
        forecast = {"expected": metric.expected, "lower": metric.lower_bound, "upper": metric.upper_bound}
        numbers = {"seen": metric.value} | {name: n and float(f"{n:.4g}") for name, n in forecast.items()}
        texts = {name: None if number is None else f"{number:.12g}" for name, number in numbers.items()}
        segment = {"segment": metric.segment} if self._series.shape.segment else {}
        return {"period": metric.period_start, **segment, **texts}


def with_untimed_rows(result: Result, monitor: Monitor, count: int, *, is_most: bool) -> Result:
    note = f"It leaves out {plural(count, 'row')} with no {monitor.time_column}."
    if is_most:
        note += " That is most of them. Mend that column, or give the monitor a `where` that says so."
    if is_most and result.status == "pass":
        result = replace(result, status="no_data", score=None)
    return replace(result, rows_skipped=count).with_note(note)


def _is_same(old: Metric, new: Metric) -> bool:
    return old.verdict == new.verdict and is_same_reading(reading_of(old), reading_of(new))


def _severity(metric: Metric) -> tuple[float, str, str]:
    """Sorts anomalies by how many widths of their band they are from the forecast."""
    error = abs((metric.value or 0) - (metric.expected or 0))
    width = (metric.upper_bound or 0) - (metric.lower_bound or 0)
    return error / (width or 1), metric.period_start, metric.segment
