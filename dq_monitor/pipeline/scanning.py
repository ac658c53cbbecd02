from dq_monitor.pipeline.evaluation import *  # noqa: F403 MOVED
