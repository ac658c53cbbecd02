"""Compares dq's scan on Spark with a hand-written pass and with DQX, on one warm server."""

import json
import os
import sys
import time
from argparse import ArgumentParser
from collections import defaultdict
from dataclasses import asdict
from importlib.metadata import version
from pathlib import Path
from statistics import median

from dq_runs import require_equal
from harness import BenchmarkError, cleared, markdown_table, peer_environment, positive, progress, run
from spark_workload import (
    SETTINGS,
    SPARK_RULES,
    hand_written_sql,
    register,
    scan_with_dq,
    write_lake,
    write_project,
)
from support.spark_server import SparkServer, running_server
from workload import PARENT, REFERENCE_ROWS, RULES, TABLE, expected_failures

DQX_VERSION = "0.17.0"
DQ, WHOLE = "dq: counts and failing rows", "dq: all of `dq run --from scan --to scan`"
BY_HAND, DQX = "Hand-written pass, counts alone", f"DQX {DQX_VERSION}, without the two aggregates"


def count_by_hand(server: SparkServer) -> tuple[float, dict[str, int]]:
    """It runs in dq's session, and so has the same settings."""
    started = time.perf_counter()
    [counts] = server.sql(hand_written_sql())
    return time.perf_counter() - started, dict(zip((rule.name for rule in RULES), counts, strict=True))


def count_with_dqx(server: SparkServer) -> tuple[float, dict[str, int]]:
    packages = (f"databricks-labs-dqx=={DQX_VERSION}", f"pyspark-client=={version('pyspark')}")
    python = peer_environment(f"dqx-{DQX_VERSION}", packages) / "bin/python"
    rules = [asdict(rule) | {"name": rule.name} for rule in SPARK_RULES if rule.kind != "aggregate"]
    script = Path(__file__).with_name("dqx_peer.py")
    found = json.loads(
        run([python, script, server.url, f"main.{TABLE}", f"main.{PARENT}", json.dumps(rules)])
    )
    return found["seconds"], {rule["name"]: found["failures"].get(rule["name"], 0) for rule in rules}


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=positive, default=REFERENCE_ROWS, help="default: %(default)s")
    parser.add_argument("--repeats", type=positive, default=3, help="measured rounds; default: %(default)s")
    options = parser.parse_args()

    folder, lake, seconds = cleared("spark"), write_lake(options.rows), defaultdict(list)
    with running_server(folder / "server", SETTINGS | {"spark.driver.memory": "6g"}) as server:
        write_project(folder / "dq", server)
        register(server, lake)
        for turn in range(options.repeats + 1):
            scanned = scan_with_dq(folder / "dq", server)
            if options.rows == REFERENCE_ROWS:
                require_equal("dq's counts", scanned.failures, expected_failures())
            taken = {DQ: scanned.seconds, WHOLE: scanned.all_seconds}
            for name, peer in ((BY_HAND, count_by_hand), (DQX, count_with_dqx)):
                taken[name], counts = peer(server)
                require_equal(f"The counts of {name}", counts, {key: scanned.failures[key] for key in counts})
            progress(f"Round {turn} of {options.repeats}: {[round(one, 1) for one in taken.values()]}")
            for name in taken if turn else ():
                seconds[name].append(taken[name])
    medians = {name: median(taken) for name, taken in seconds.items()}
    rows = ([name, f"{one:.1f}", f"{medians[DQ] / one:.2f}"] for name, one in medians.items())
    print(markdown_table(["Tool", "Wall s", "dq's rules ÷ tool"], rows))
    print(
        f"\n{options.rows:,} rows, {len(RULES)} rules, median of {options.repeats}, {os.cpu_count()} cores, "
        f"Spark {version('pyspark')}."
    )


if __name__ == "__main__":
    try:
        main()
    except BenchmarkError as error:
        sys.exit(str(error))
