from dq_monitor.pipeline.context import *  # noqa: F403 MOVED
