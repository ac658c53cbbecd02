from dq_monitor.project.sensitivity import *  # noqa: F403 MOVED
