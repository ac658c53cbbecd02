from dq_monitor.ingest.source_files import *  # noqa: F403 MOVED
