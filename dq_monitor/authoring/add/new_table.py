from dq_monitor.authoring.add.command import *  # noqa: F403 MOVED
