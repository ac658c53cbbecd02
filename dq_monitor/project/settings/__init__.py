from dq_monitor.project.settings_file import *  # noqa: F403 MOVED
