"""Learns what is normal for a series, one point at a time, in plain Python. Start at `incidents.py`."""

from dq_monitor.quality.forecast.calendars import check_country, is_workday
from dq_monitor.quality.forecast.incidents import judge
from dq_monitor.quality.forecast.series import Grain, Point, Verdict

__all__ = ["Grain", "Point", "Verdict", "check_country", "is_workday", "judge"]
