from dq_monitor.quality.rules.rule_table import *  # noqa: F403 MOVED
