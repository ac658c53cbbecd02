"""What runs have stored: `records` defines the tables, and `History` reads and writes them.

A run only adds rows, and they count once the attempt that wrote them is complete.
"""

from dq_monitor.history.data_model import DataModel
from dq_monitor.history.results import StoredResult, results_on, standing_results
from dq_monitor.history.run_state import OpenAttempt
from dq_monitor.history.tables import History

__all__ = ["DataModel", "History", "OpenAttempt", "StoredResult", "results_on", "standing_results"]
