"""Evaluates rules in the warehouse, and stores their failing rows. Start at `evaluation.py`."""

from dq_monitor.quality.scan.context import Scan, Store
from dq_monitor.quality.scan.outcomes import Outcome

__all__ = ["Outcome", "Scan", "Store"]
