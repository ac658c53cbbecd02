from dq_monitor.project.declarations import *  # noqa: F403 MOVED
