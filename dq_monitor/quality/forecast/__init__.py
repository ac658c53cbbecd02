"""Learns what is normal for a series, one point at a time."""

from dq_monitor.quality.forecast.calendars import check_country, is_workday
from dq_monitor.quality.forecast.distribution import judge_batches
from dq_monitor.quality.forecast.monitor import judge
from dq_monitor.quality.forecast.terms import Batch, Feedback, Grain, Point, Verdict

__all__ = [
    "Batch",
    "Feedback",
    "Grain",
    "Point",
    "Verdict",
    "check_country",
    "is_workday",
    "judge",
    "judge_batches",
]
