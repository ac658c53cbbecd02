from dq_monitor.project.ingest_declarations import *  # noqa: F403 MOVED
