"""The one Spark session of this process, which dbt uses too: its settings, and its errors as ours."""

import logging
import os
import re
import shutil
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from random import randrange
from tempfile import TemporaryFile
from threading import Lock
from typing import Any
from urllib.parse import urlsplit
from urllib.request import url2pathname
from zoneinfo import ZoneInfo

from py4j.protocol import Py4JError, Py4JJavaError
from pyspark import SparkConf, SparkContext
from pyspark.errors import AnalysisException, PySparkException
from pyspark.java_gateway import launch_gateway
from pyspark.logger import PySparkLogger
from pyspark.sql import SparkSession
from pyspark.sql.connect.client import DefaultChannelBuilder, SparkConnectClient
from pyspark.sql.connect.client.retries import DefaultPolicy

from dq_monitor.common.errors import ConfigError, DiskFullError, RunError, TransientFault
from dq_monitor.warehouse.base import AccessError, QueryError
from dq_monitor.warehouse.spark.target import TIME_ZONE, SparkTarget

# Results depend on these, so no profile can change them.
_NEEDED = {
    # Without it, a cast that fails gives NULL, and a rule would skip the very rows that it is to find.
    "spark.sql.ansi.enabled": "true",
    # Spark would replace ${env:HOME} within a text.
    "spark.sql.variable.substitute": "false",
    # A write commits all that lies in the folder of this number, which may hold a killed process's rows.
    "mapreduce.job.application.attempt.id": str(randrange(1, 2**31)),
}
_DEFAULTS = {
    # A cached result would otherwise keep 200 partitions, however few its rows.
    "spark.sql.optimizer.canChangeCachedPlanOutputPartitioning": "true",
    # Java never compiles a longer method, such as that of a pass with many rules.
    "spark.sql.codegen.hugeMethodLimit": "8000",
    # A load's rows would be a part of the plan, and be copied with it.
    "spark.sql.execution.arrow.localRelationThreshold": "1m",
}
# On one machine Spark is for trying a project, so these suit many small statements, and not long ones.
_ON_THIS_MACHINE = {
    "spark.driver.memory": "2g",
    "spark.driver.defaultJavaOptions": (
        "-XX:TieredStopAtLevel=1 -XX:ReservedCodeCacheSize=256m -XX:+UseParallelGC "
        f"-Dderby.stream.error.file={os.devnull}"
    ),
    "spark.sql.artifact.isolation.enabled": "false",
    "spark.sql.codegen.factoryMode": "NO_CODEGEN",
    "spark.sql.shuffle.partitions": str(os.cpu_count() or 1),
}
_IN_THIS_PROCESS = {
    "spark.sql.catalogImplementation": "hive",
    # A task's error quotes the value that caused it.
    "spark.log.level": "OFF",
    # A pattern that overflows Java's stack would end all of Spark, and not only its statement.
    "spark.executor.killOnFatalError.depth": "0",
    "spark.ui.enabled": "false",
    "spark.ui.showConsoleProgress": "false",
    # The session outlasts a run, and must see the files that a table has gained since.
    "spark.sql.filesourceTableRelationCacheSize": "0",
}
_END_OF_MESSAGE = re.compile(r" SQLSTATE|\n+== SQL|\n+JVM stacktrace|\n\s+at |\nSearch path")
_REFUSAL = re.compile("AccessControlException|AccessDenied|PERMISSION_DENIED|Permission denied")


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


def renew_session(target: SparkTarget, time_zone: ZoneInfo) -> str:
    """Returns the id of a new session of Spark Connect. An old one would not see a table's later files."""
    if not target.remote:
        return ""
    session_of(target, time_zone).stop()
    forget_settings()
    return str(session_of(target, time_zone).session_id)


def _start(target: SparkTarget, time_zone: ZoneInfo) -> Any:
    settings: dict[str, Any] = {**_DEFAULTS, TIME_ZONE: time_zone.key, **target.settings, **_NEEDED}
    if target.remote:
        return _connect(target.remote, settings)
    settings = {**_IN_THIS_PROCESS, **(_ON_THIS_MACHINE if target.is_single_process else {}), **settings}
    if not SparkContext._active_spark_context:
        _start_java(target, settings)
    session = SparkSession.builder.config(map=settings).getOrCreate()
    if target.is_single_process:
        _refuse_if_moved(session, target)
    return session


def _connect(address: str, settings: dict[str, Any]) -> Any:
    client = SparkSession.builder.config("spark.remote", address).getOrCreate().client
    # A wrong address would be tried for ten minutes. Once there is an answer, that patience is welcome.
    client.set_retry_policies([DefaultPolicy(max_retries=4)])
    session = SparkSession.builder.config(map=settings).getOrCreate()
    client.set_retry_policies([DefaultPolicy()])
    return session


def end_session(address: str, session_id: str) -> None:
    """Stops what a dead client has left running on a server of Spark Connect."""
    channel = DefaultChannelBuilder(address)
    channel.set("session_id", session_id)
    with closing(SparkConnectClient(channel)) as client, suppress(PySparkException):
        client.release_session()


def _refuse_if_moved(session: Any, target: SparkTarget) -> None:
    """The metastore has each table's absolute path, so a copy of the project would change the original."""
    location = dict(session.sql("describe schema default").collect())["Location"]
    if (first := Path(url2pathname(urlsplit(location).path))).resolve() != target.tables_dir.resolve():
        raise ConfigError(
            f"Spark's tables were made in {first}, and cannot move. Put the project back there, or delete "
            f"{target.tables_dir} and the metastore to start afresh."
        )


def _start_java(target: SparkTarget, settings: Mapping[str, str]) -> None:
    """Starts it as pyspark would, but in the project's folder, and with its chatter kept off the terminal."""
    if not (shutil.which("java") or os.environ.get("JAVA_HOME")):
        raise ConfigError("Spark needs Java 17 or later. Install it, or name a cluster in SPARK_REMOTE.")
    if target.is_single_process:
        os.environ.setdefault("SPARK_LOCAL_IP", "127.0.0.1")
    conf = SparkConf(loadDefaults=False).setAll(list(settings.items()))
    with TemporaryFile("w+") as printed:
        try:
            gateway = launch_gateway(conf, {"cwd": target.folder, "stdout": printed, "stderr": printed})
        except PySparkException:
            printed.seek(0)
            reason = " ".join(printed.read().split())[-300:]
            raise ConfigError(f"Spark did not start. It needs Java 17 or later, and says: {reason}") from None
    SparkContext(conf=conf, gateway=gateway)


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
        text = error.java_exception.getMessage() if isinstance(error, Py4JJavaError) else whole
        message = "Spark error: " + _END_OF_MESSAGE.split(text or "")[0].strip()
        kind = AccessError if _REFUSAL.search(message) else QueryError
        raise kind(message, may_quote_data=not isinstance(error, AnalysisException)) from None
    except (Py4JError, ConnectionError):
        raise RunError("Spark has stopped. If memory ran out, raise spark.driver.memory.") from None
