"""Measures tables period by period, and judges each value by forecast or deadline. Start at `runner.py`."""

from dq_monitor.quality.monitors.runner import Watcher  # noqa: F401 MOVED
