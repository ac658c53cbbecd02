"""A real Spark on loopback, which the tests reach by Spark Connect."""

import os
import shutil
import socket
import subprocess
import sys
import time
from contextlib import closing, contextmanager
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from zoneinfo import ZoneInfo

import pytest

from dq_monitor.warehouse import Target

HAS_SPARK = bool(shutil.which("java") and find_spec("pyspark"))
needs_spark = pytest.mark.skipif(not HAS_SPARK, reason="Spark needs Java and the extra `spark`")
_CONNECT = ["--class", "org.apache.spark.sql.connect.service.SparkConnectServer", "spark-internal"]
_SETTINGS = {
    "spark.ui.enabled": "false",
    "spark.connect.grpc.binding.address": "127.0.0.1",
    "spark.sql.catalogImplementation": "hive",
    "spark.sql.shuffle.partitions": "2",
    "spark.driver.memory": "3g",
    # The tests' tables are tiny, so compiling would take most of the time.
    "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1 -XX:ReservedCodeCacheSize=256m -XX:+UseParallelGC",
    "spark.sql.codegen.wholeStage": "false",
    "spark.sql.codegen.factoryMode": "NO_CODEGEN",
    "spark.sql.artifact.isolation.enabled": "false",
    "spark.log.level": "WARN",
    "spark.executor.killOnFatalError.depth": "0",
}


@dataclass
class SparkServer:
    url: str
    pid: int | None = None

    def target(self, folder):
        output = {"method": "session", "threads": 2, "server_side_parameters": {"spark.remote": self.url}}
        return Target("test", "spark", "", output).resolved(folder)

    def attach(self, sandbox):
        """Points the sandbox's target `spark` here, and empties the server for it."""
        key = "      server_side_parameters:\n"
        sandbox.edit("profiles.yml", key, f"{key}        spark.remote: {self.url}\n")
        for (schema,) in self.sql("show schemas"):
            if schema != "default":
                self.sql(f"drop schema {schema} cascade")
        return sandbox

    def renew(self):
        """Lets this process see what another has written."""
        from dq_monitor.warehouse.spark.session import renew_session

        renew_session(self.target(Path.cwd()), ZoneInfo("UTC"))

    def sql(self, statement):
        with closing(self.target(Path.cwd()).open(ZoneInfo("UTC"))) as warehouse:
            return warehouse.rows(statement)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@contextmanager
def spark_program(folder, port, *command):
    """Runs one of Spark's programs in the folder, from when it listens on the port until the block ends."""
    home = Path(find_spec("pyspark").origin).parent
    environment = {**os.environ, "SPARK_HOME": str(home), "SPARK_LOCAL_IP": "127.0.0.1"}
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / "log").open("w") as log:
        process = subprocess.Popen(
            [home / "bin" / command[0], *command[1:]], cwd=folder, env=environment, stdout=log, stderr=log
        )
    try:
        while not _listens(port):
            assert process.poll() is None, (folder / "log").read_text()
            time.sleep(0.2)
        yield process
    finally:
        process.kill()
        process.wait()


def _listens(port):
    with socket.socket() as client:
        return client.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def running_server(folder, settings=_SETTINGS, master="local[2]"):
    port = free_port()
    settings = {**settings, "spark.connect.grpc.binding.port": port}
    options = [word for name, value in settings.items() for word in ("--conf", f"{name}={value}")]
    with spark_program(folder, port, "spark-submit", "--master", master, *options, *_CONNECT) as process:
        try:
            yield SparkServer(f"sc://127.0.0.1:{port}", process.pid)
        finally:
            _end_session()


def _end_session():
    """At exit, its client would try for minutes to reach the stopped server."""
    if module := sys.modules.get("dq_monitor.warehouse.spark.session"):
        module.forget_settings()
        session = getattr(sys.modules.get("pyspark.sql.connect.session"), "SparkSession", None)
        if session and session._default_session:
            session._default_session.stop()


@contextmanager
def shared_server(tmp_path_factory):
    """DQ_TEST_SPARK_PORT names a server that is running on loopback already. The tests drop all its schemas."""
    if not HAS_SPARK:
        pytest.skip(needs_spark.kwargs["reason"])
    if port := os.environ.get("DQ_TEST_SPARK_PORT"):
        yield SparkServer(f"sc://127.0.0.1:{port}")
    else:
        with running_server(tmp_path_factory.mktemp("spark")) as server:
            yield server
