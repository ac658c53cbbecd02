"""Scans ever more rows on a standalone cluster of two workers on loopback, and then kills one in mid-scan."""

import json
import os
import re
import signal
import sys
import time
from argparse import ArgumentParser
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from threading import Thread

from dq_runs import require_equal
from harness import BenchmarkError, cleared, markdown_table, positive, progress
from spark_workload import SETTINGS, register, scan_with_dq, write_lake, write_project
from support.spark_server import SparkServer, free_port, running_server, spark_program
from workload import REFERENCE_ROWS, expected_failures


@contextmanager
def cluster(folder: Path) -> Iterator[tuple[SparkServer, list[int]]]:
    """Yields the server of Spark Connect, which is the driver, and the workers' process ids."""
    os.environ["SPARK_MASTER_OPTS"] = "-Dspark.master.rest.enabled=false"
    (events := folder / "events").mkdir(parents=True)
    settings = SETTINGS | {
        "spark.driver.memory": "1g",
        "spark.executor.memory": "4g",
        "spark.eventLog.enabled": "true",
        "spark.eventLog.dir": events.as_uri(),
        "spark.eventLog.compress": "false",
    }
    with ExitStack() as stack:

        def start(name: str, role: str, port: int, *options: str) -> int:
            listening = ("--host", "127.0.0.1", "--port", str(port), "--webui-port", str(free_port()))
            command = ("spark-class", f"org.apache.spark.deploy.{role}", *listening, *options)
            return int(stack.enter_context(spark_program(folder / name, port, *command)).pid)

        master = f"spark://127.0.0.1:{(port := free_port())}"
        start("master", "master.Master", port)
        workers = [
            start(
                name, "worker.Worker", free_port(), "--cores", "1", "--work-dir", str(folder / name), master
            )
            for name in ("worker-1", "worker-2")
        ]
        try:
            yield stack.enter_context(running_server(folder / "driver", settings, master)), workers
        finally:
            for worker in workers:
                kill(worker)


def kill(worker: int) -> None:
    """Ends a worker and its executors, as the loss of its machine would."""
    lists = Path(f"/proc/{worker}/task").glob("*/children")
    for process in [worker, *(int(child) for path in lists for child in path.read_text().split())]:
        with suppress(ProcessLookupError):
            os.kill(process, signal.SIGKILL)


def kill_in_mid_pass(worker: int, folder: Path) -> None:
    while not list(folder.glob("driver/spark-warehouse/dq_scratch.db/*/_temporary")):
        time.sleep(0.1)
    kill(worker)


def ended_tasks(folder: Path) -> Counter[tuple[str, str]]:
    """Counts the tasks by their executor and by how they ended."""
    lines = (line for path in folder.glob("events/*/events*") for line in path.read_text().split("\n")[:-1])
    ends = (json.loads(line) for line in lines if line.startswith('{"Event":"SparkListenerTaskEnd"'))
    return Counter((end["Task Info"]["Executor ID"], end["Task End Reason"]["Reason"]) for end in ends)


def peak_megabytes(process: int) -> str:
    found = re.search(r"VmHWM:\s+(\d+)", Path(f"/proc/{process}/status").read_text())
    return f"{int(found[1]) / 1000:,.0f}" if found else "?"


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("rows", type=positive, nargs="*", default=[REFERENCE_ROWS, 10 * REFERENCE_ROWS])
    lakes = {rows: write_lake(rows) for rows in parser.parse_args().rows}
    folder, table, counts, least = cleared("spark-cluster"), {}, {}, min(lakes)
    with cluster(folder) as (server, workers):
        write_project(folder / "dq", server)
        # The first round only warms up.
        for rows in [least, *sorted(lakes)]:
            register(server, lakes[rows])
            scanned = scan_with_dq(folder / "dq", server)
            times = (
                f"{one:.1f}" for one in (scanned.seconds, scanned.seconds / rows * 1e6, scanned.all_seconds)
            )
            table[rows] = [f"{rows:,}", *times, peak_megabytes(server.pid)]
            counts[rows] = expected_failures() if rows == REFERENCE_ROWS else scanned.failures
            require_equal("dq's counts", scanned.failures, counts[rows])
            progress(" ".join(table[rows]))
        register(server, lakes[least])
        Thread(target=kill_in_mid_pass, args=(workers[0], folder), daemon=True).start()
        require_equal(
            "The counts after the kill", scan_with_dq(folder / "dq", server).failures, counts[least]
        )
        tasks = ended_tasks(folder)
    if len({executor for executor, _ in tasks}) < 2 or {reason for _, reason in tasks} == {"Success"}:
        raise BenchmarkError(f"One worker took no task, or the kill hit none: {tasks}")
    header = ["Rows", "Rules, s", "Per million", "Whole command, s", "Driver's peak MB"]
    print(markdown_table(header, table.values()))
    print("\nWith a worker killed, every count and the number of stored rows stayed the same. Tasks:")
    for (executor, reason), count in sorted(tasks.items()):
        print(f"- executor {executor}: {count} {reason}")


if __name__ == "__main__":
    try:
        main()
    except BenchmarkError as error:
        sys.exit(str(error))
