from dq_monitor.reporting.destination import *  # noqa: F403 MOVED
