from dq_monitor.ingest.loader import *  # noqa: F403 MOVED
