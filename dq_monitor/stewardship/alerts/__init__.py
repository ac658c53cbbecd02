"""An alert opens once when a rule or monitor starts to fail, and closes when it passes again."""

from dq_monitor.stewardship.alerts.delivery import deliver, open_route
from dq_monitor.stewardship.alerts.feedback import give_feedback
from dq_monitor.stewardship.alerts.log import Book, Entry
from dq_monitor.stewardship.alerts.operations import NO_ROUTE, Problem, RunAlerts
from dq_monitor.stewardship.alerts.updating import describe_result, update_alerts
from dq_monitor.stewardship.alerts.wording import by_cause, describe

__all__ = [
    "NO_ROUTE",
    "Book",
    "Entry",
    "Problem",
    "RunAlerts",
    "by_cause",
    "deliver",
    "describe",
    "describe_result",
    "give_feedback",
    "open_route",
    "update_alerts",
]
