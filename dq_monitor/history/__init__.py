"""What runs have stored: `records` defines the tables, and `History` reads and writes them.

A run only adds rows, and they count once the attempt that wrote them is complete.
"""

from dq_monitor.history.data_model import DataModel
from dq_monitor.history.records import (
    Alert,  # noqa: F401 MOVED
    Attempt,  # noqa: F401 MOVED
    Closure,  # noqa: F401 MOVED
    Delivery,  # noqa: F401 MOVED
    Departure,  # noqa: F401 MOVED
    Export,  # noqa: F401 MOVED
    ExternalResult,  # noqa: F401 MOVED
    FailingRow,  # noqa: F401 MOVED
    Feedback,  # noqa: F401 MOVED
    Label,  # noqa: F401 MOVED
    Load,  # noqa: F401 MOVED
    Metric,  # noqa: F401 MOVED
    Release,  # noqa: F401 MOVED
    Result,  # noqa: F401 MOVED
    RuleDefinition,  # noqa: F401 MOVED
    Run,  # noqa: F401 MOVED
    SegmentResult,  # noqa: F401 MOVED
    Standardization,  # noqa: F401 MOVED
    TableResult,  # noqa: F401 MOVED
    TableSize,  # noqa: F401 MOVED
    Waiver,  # noqa: F401 MOVED
)
from dq_monitor.history.results import StoredResult, results_on, standing_results
from dq_monitor.history.run_state import (
    OpenAttempt,
    user_name,  # noqa: F401 MOVED
)
from dq_monitor.history.tables import History

__all__ = ["DataModel", "History", "OpenAttempt", "StoredResult", "results_on", "standing_results"]
