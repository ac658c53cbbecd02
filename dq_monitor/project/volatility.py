from dq_monitor.project.macros import *  # noqa: F403 MOVED
