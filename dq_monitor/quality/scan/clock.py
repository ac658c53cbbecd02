from dq_monitor.quality.scan.context import *  # noqa: F403 MOVED
from dq_monitor.quality.scan.whole_table import *  # noqa: F403 MOVED
