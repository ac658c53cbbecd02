from dq_monitor.pipeline.retention import *  # noqa: F403 MOVED
