from dq_monitor.project.builtin_tests import *  # noqa: F403 MOVED
