"""Joins what a table holds now to what was stored of it, and judges that series by its forecast."""

import json
import math
from collections.abc import Iterator, Mapping
from dataclasses import replace
from datetime import datetime
from typing import Any

from dq_monitor.history import Metric
from dq_monitor.quality.forecast import Batch, Point, Verdict, judge, judge_batches
from dq_monitor.quality.monitors.context import Metrics, Watch
from dq_monitor.quality.monitors.measuring import Reading

_NO_ROWS = Reading()
_FILLED_BEFORE_BLANK = 20


def judge_by_forecast(
    watch: Watch, segment: str, stored: Metrics, seen: Mapping[datetime, Reading]
) -> Metrics:
    metrics = _merged(watch, segment, stored, seen)
    monitor, grain = watch.series.monitor, watch.calendar.grain
    feedback: list[Any] = [watch.feedback.get((segment, metric.period_start)) for metric in metrics.values()]
    listed = zip(metrics.items(), feedback, strict=True)
    if watch.series.bucket:
        batches = [Batch(period, dict(json.loads(m.buckets or "[]")), said) for (period, m), said in listed]
        judged = judge_batches(batches, grain, monitor.band_width)
    else:
        points = [Point(period, metric.value, said) for (period, metric), said in listed]
        verdicts = judge(points, grain, watch.country, monitor.band_width)
        for position in _gone_blank(watch, metrics, verdicts):
            if feedback[position] in (None, "real"):
                verdicts[position] = verdicts[position]._replace(status="anomaly")
        judged = [(point.value, verdict) for point, verdict in zip(points, verdicts, strict=True)]
    return {
        period: replace(
            metric,
            value=value,
            verdict=verdict.status,
            expected=verdict.expected,
            lower_bound=verdict.lower,
            upper_bound=verdict.upper,
        )
        for (period, metric), (value, verdict) in zip(metrics.items(), judged, strict=True)
    }


def _gone_blank(watch: Watch, metrics: Metrics, verdicts: list[Verdict]) -> Iterator[int]:
    """The periods that have rows but no value, in a series that has long had one whenever it had rows."""
    filled, is_blank = 0, False
    for position, (period, metric) in enumerate(metrics.items()):
        if not metric.row_count or watch.calendar.is_doubled(period):
            continue
        if verdicts[position].status != "gap":
            filled, is_blank = (0 if is_blank else filled) + 1, False
        else:
            is_blank = True
            if filled >= _FILLED_BEFORE_BLANK:
                yield position


def _merged(watch: Watch, segment: str, stored: Metrics, seen: Mapping[datetime, Reading]) -> Metrics:
    current = watch.calendar.current
    if not watch.series.moment:
        earlier = {period: stored[period] for period in sorted(stored) if period < current}
        kept = None if watch.may_revise else stored.get(current)
        return {**earlier, current: kept or _measured(watch, segment, current, seen.get(current, _NO_ROWS))}
    first = min([*stored, *seen], default=current)
    metrics, recent = {}, watch.calendar.recent
    for period in watch.closed_periods:
        if period >= first:
            old, reading = stored.get(period), seen.get(period, _NO_ROWS)
            is_kept = old and not _is_revised(watch, old, reading, period, recent)
            metrics[period] = old if old and is_kept else _measured(watch, segment, period, reading)
    return metrics


def _is_revised(watch: Watch, old: Metric, reading: Reading, period: datetime, recent: datetime) -> bool:
    """Late rows always count. Lost ones count only for a while, since extracts drop their oldest rows."""
    is_covered = watch.table_start is not None and watch.table_start < period >= recent
    return watch.may_revise and (reading.rows >= old.row_count or is_covered)


def _measured(watch: Watch, segment: str, period: datetime, reading: Reading) -> Metric:
    value = 0.0 if reading.value is None and watch.series.is_additive else reading.value
    if watch.series.moment and watch.calendar.is_doubled(period):
        value = None
    buckets = reading.buckets and json.dumps(sorted(reading.buckets.items(), key=repr))
    is_number = value is not None and math.isfinite(value)
    return watch.metric(segment, period, reading.rows, value if is_number else None, buckets or None)
