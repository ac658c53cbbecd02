from dq_monitor.project.personal_data import *  # noqa: F403 MOVED
