from dq_monitor.quality.rules.known.registry import *  # noqa: F403 MOVED
