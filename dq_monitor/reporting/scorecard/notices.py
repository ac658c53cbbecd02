from dq_monitor.reporting.scorecard.content import *  # noqa: F403 MOVED
