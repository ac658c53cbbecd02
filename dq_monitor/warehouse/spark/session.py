"""The one Spark session of this process, which dbt uses too: its settings, and its errors as ours."""

import logging
import os
import re
import shutil
import warnings
from collections.abc import Iterator
from contextlib import chdir, contextmanager
from threading import Lock
from typing import Any
from zoneinfo import ZoneInfo

from py4j.protocol import Py4JError, Py4JJavaError
from pyspark.errors import AnalysisException, PySparkException
from pyspark.logger import PySparkLogger
from pyspark.sql import SparkSession

from dq_monitor.common.errors import ConfigError, DiskFullError, RunError, TransientFault
from dq_monitor.warehouse.base import AccessError, QueryError
from dq_monitor.warehouse.spark.target import TIME_ZONE, SparkTarget

# Results depend on these, so no profile can change them.
_NEEDED = {
    # Without it, a cast that fails gives NULL, and a rule would skip the very rows that it is to find.
    "spark.sql.ansi.enabled": "true",
    # Spark would replace ${env:HOME} within a text.
    "spark.sql.variable.substitute": "false",
}
_DEFAULTS = {
    # A scratch table would otherwise keep 200 partitions, however few its rows.
    "spark.sql.optimizer.canChangeCachedPlanOutputPartitioning": "true",
    # Java never compiles a longer method, such as that of a pass with many rules.
    "spark.sql.codegen.hugeMethodLimit": "8000",
    # A load's rows would be a part of the plan, and be copied with it.
    "spark.sql.execution.arrow.localRelationThreshold": "1m",
}
_ON_THIS_MACHINE = {
    "spark.ui.enabled": "false",
    "spark.driver.host": "127.0.0.1",
    "spark.driver.memory": "2g",
    "spark.sql.shuffle.partitions": str(2 * (os.cpu_count() or 1)),
}
_IN_THIS_PROCESS = {
    # A task's error quotes the value that caused it.
    "spark.log.level": "OFF",
    "spark.ui.showConsoleProgress": "false",
    # The session outlasts a run, and must see the files that a table has gained since.
    "spark.sql.filesourceTableRelationCacheSize": "0",
}
_END_OF_MESSAGE = re.compile(r" SQLSTATE|\n+== SQL|\n+JVM stacktrace|\n\s+at |\nSearch path")
_REFUSAL = re.compile("AccessControlException|AccessDenied|PERMISSION_DENIED|Permission denied")

warnings.filterwarnings("ignore", module="pyspark")
for _name in ("SQLQueryContextLogger", "DataFrameQueryContextLogger"):
    # These print each error whole, with the values that it quotes.
    PySparkLogger.getLogger(_name).setLevel(logging.CRITICAL)

_starting = Lock()
_sessions: dict[tuple[str | None, ZoneInfo], Any] = {}


def session_of(target: SparkTarget, time_zone: ZoneInfo) -> Any:
    """Returns the session with our settings. The first call starts it."""
    key = target.remote, time_zone
    with _starting:
        if key not in _sessions:
            _sessions.clear()
            with translated_errors(target):
                _sessions[key] = _start(target, time_zone)
        return _sessions[key]


def forget_settings() -> None:
    _sessions.clear()


def _start(target: SparkTarget, time_zone: ZoneInfo) -> Any:
    settings = {**_DEFAULTS, TIME_ZONE: time_zone.key}
    if not target.remote:
        if not (shutil.which("java") or os.environ.get("JAVA_HOME")):
            raise ConfigError("Spark needs Java 17 or later. Install it, or name a cluster in SPARK_REMOTE.")
        settings |= _IN_THIS_PROCESS | (_ON_THIS_MACHINE if target.is_single_process else {})
    builder = SparkSession.builder.enableHiveSupport().config(map={**settings, **target.settings, **_NEEDED})
    # As for dbt, relative paths start at the project.
    with chdir(target.folder):
        return builder.getOrCreate()


@contextmanager
def translated_errors(target: SparkTarget) -> Iterator[None]:
    try:
        yield
    except (PySparkException, Py4JJavaError) as error:
        whole = str(error)
        target.raise_if_locked(whole)
        if "No space left on device" in whole:
            raise DiskFullError from None
        if "RETRIES_EXCEEDED" in whole or "StatusCode.UNAVAILABLE" in whole:
            raise TransientFault("Spark Connect is out of reach. Check SPARK_REMOTE, or try later.") from None
        if "JAVA_GATEWAY_EXITED" in whole:
            raise ConfigError("Spark did not start. It needs Java 17 or later.") from None
        text = error.java_exception.getMessage() if isinstance(error, Py4JJavaError) else whole
        message = "Spark error: " + _END_OF_MESSAGE.split(text or "")[0].strip()
        kind = AccessError if _REFUSAL.search(message) else QueryError
        raise kind(message, may_quote_data=not isinstance(error, AnalysisException)) from None
    except (Py4JError, ConnectionError):
        raise RunError("Spark has stopped. If memory ran out, raise spark.driver.memory.") from None
