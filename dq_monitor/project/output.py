from dq_monitor.project.project import *  # noqa: F403 MOVED
