"""The HTML scorecards: one page for the whole project, and one for each domain."""

from dq_monitor.reporting.reader import read_failing_checks, read_health  # noqa: F401 MOVED
from dq_monitor.reporting.scorecard.content import PageContext  # noqa: F401 MOVED
from dq_monitor.reporting.scorecard.pages import write_scorecard  # noqa: F401 MOVED
