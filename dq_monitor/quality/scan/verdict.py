from dq_monitor.quality.scan.outcomes import *  # noqa: F403 MOVED
