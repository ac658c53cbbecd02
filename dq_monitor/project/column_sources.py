from dq_monitor.project.lineage import *  # noqa: F403 MOVED
