"""Samples and windows: which rows they pick, and what they let a result claim."""

from dataclasses import replace
from datetime import timedelta
from math import sqrt
from statistics import NormalDist

from dq_monitor.common.errors import plural
from dq_monitor.history import Result
from dq_monitor.quality.rules.shapes import Scope
from dq_monitor.quality.scan.context import Scan

_BUCKETS = 1_000_000
_Z = NormalDist().inv_cdf(0.975)


def scope_conditions(scan: Scan, scope: Scope) -> list[str]:
    dialect, conditions = scan.dialect, []
    if scope.window:
        first_day = scan.as_of.date() - timedelta(days=scope.window.days - 1)
        # A text takes the column's type on either engine, so that BigQuery can leave out partitions.
        conditions.append(f"{dialect.quote(scope.window.column)} >= {dialect.literal(first_day.isoformat())}")
    if scope.sample:
        bucket = f"abs(mod({dialect.quick_hash(map(dialect.quote, scope.sample.by))}, {_BUCKETS}))"
        conditions.append(f"{bucket} < {round(scope.sample.percent / 100 * _BUCKETS)}")
    return conditions


def marked(result: Result, scope: Scope) -> Result:
    notes = []
    if scope.sample:
        result = replace(result, sample_percent=scope.sample.percent)
        notes.append(f"The counts are of a {scope.sample.percent:g}% sample.")
        if result.score is not None and result.rows_evaluated:
            low, high = _wilson_interval(result.score, result.rows_evaluated)
            result = replace(result, score_low=low, score_high=high)
    if scope.window:
        result = replace(result, window_days=scope.window.days)
        notes.append(
            f"The counts are of the last {plural(scope.window.days, 'day')}, by {scope.window.column}."
        )
    return replace(result, message=" ".join(notes)) if notes else result


def _wilson_interval(share: float, count: int) -> tuple[float, float]:
    """At 95%. Unlike the usual interval, it still has a width when no sampled row fails."""
    weight = _Z**2 / count
    centre = (share + weight / 2) / (1 + weight)
    radius = _Z * sqrt(share * (1 - share) / count + weight / (4 * count)) / (1 + weight)
    return min(share, max(0.0, centre - radius)), max(share, min(1.0, centre + radius))
