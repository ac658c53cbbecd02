from dq_monitor.pipeline.status import *  # noqa: F403 MOVED
