"""What runs have stored. Rows count once their attempt is complete, and only retention deletes any."""

from dq_monitor.history.attempt import OpenAttempt, user_name
from dq_monitor.history.data_model import DataModel
from dq_monitor.history.records import (
    Alert,
    Attempt,
    Closure,
    Delivery,
    Export,
    ExternalResult,
    FailingRow,
    Feedback,
    Label,
    Load,
    Metric,
    Release,
    Result,
    RuleDefinition,
    Run,
    SegmentResult,
    Standardization,
    Waiver,
)
from dq_monitor.history.tables import GOLD_SCAN, History, StoredResult, StoredRow

__all__ = [
    "GOLD_SCAN",
    "Alert",
    "Attempt",
    "Closure",
    "DataModel",
    "Delivery",
    "Export",
    "ExternalResult",
    "FailingRow",
    "Feedback",
    "History",
    "Label",
    "Load",
    "Metric",
    "OpenAttempt",
    "Release",
    "Result",
    "RuleDefinition",
    "Run",
    "SegmentResult",
    "Standardization",
    "StoredResult",
    "StoredRow",
    "Waiver",
    "user_name",
]
