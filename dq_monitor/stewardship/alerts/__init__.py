"""Alerts about rules and runs. `decisions` says when one opens or closes, and `delivery` who hears of it."""

from dq_monitor.stewardship.alerts.delivery import open_route
from dq_monitor.stewardship.alerts.log import AlertLog
from dq_monitor.stewardship.alerts.run_alerts import NO_ROUTE, Problem, RunAlerts

__all__ = ["NO_ROUTE", "AlertLog", "Problem", "RunAlerts", "open_route"]
