from dq_monitor.project.nodes import *  # noqa: F403 MOVED
