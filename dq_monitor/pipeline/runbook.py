from dq_monitor.pipeline.recovery import *  # noqa: F403 MOVED
