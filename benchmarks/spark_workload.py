"""The scan workload as Parquet files in a lake, with a project for dq and a hand-written pass."""

import io
import json
import sys
import time
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any
from unittest.mock import patch

import duckdb
from dbt_sources import sources
from dq_runs import ROW_CAP, SCAN_ONLY, failures_of, require_equal
from harness import BIN, ROOT, WORK, BenchmarkError, progress, run, write_yaml
from workload import PARENT, RULES, TABLE, Rule, write_database

from dq_monitor.cli import main
from dq_monitor.pipeline import evaluation

sys.path.append(str(ROOT / "tests" / "python"))
from support.sandbox import Sandbox
from support.spark_server import SparkServer

# On Spark, one date less another is an interval.
SPARK_RULES = [replace(r, sql=r.sql.replace("budat - bldat", "datediff(budat, bldat)")) for r in RULES]
# Apart from where it listens and keeps its tables, the server is as Spark comes.
SETTINGS = {
    "spark.ui.enabled": "false",
    "spark.connect.grpc.binding.address": "127.0.0.1",
    "spark.sql.catalogImplementation": "hive",
    "spark.sql.shuffle.partitions": "8",
}
# A smaller lake may follow a larger one.
_OPTIONS = ("--json", "--target", "spark", "--accept-shrink", f"bench.{TABLE}")
_STORED = """
    select rule_key, count(*) from DQ_HISTORY.failing_rows
    where attempt_id = (select max(attempt_id) from DQ_HISTORY.attempts where step = 'scan')
    group by rule_key"""


@dataclass
class Scanned:
    failures: dict[str, int]
    # Of the rules and their failing rows, and of the whole command.
    seconds: float
    all_seconds: float


def write_lake(rows: int) -> Path:
    """Returns a folder with both tables, which is kept for the next time."""
    lake = WORK / f"lake-{rows}"
    if not (lake / PARENT).exists():
        progress(f"Generating {rows:,} rows")
        write_database(database := lake / "source.duckdb", rows)
        with duckdb.connect(database) as connection:
            connection.execute("set enable_progress_bar = false")
            for table in (TABLE, PARENT):
                connection.execute(
                    f"copy {table} to '{lake / table}' (format parquet, file_size_bytes '32MB')"
                )
        database.unlink()
    return lake


def write_project(folder: Path, server: SparkServer) -> None:
    run([BIN / "dq", "init", folder, "--empty"])
    write_yaml(folder / "models" / "bench.yml", sources([TABLE], SPARK_RULES))
    server.attach(Sandbox(folder))


def register(server: SparkServer, lake: Path) -> None:
    server.sql("create schema if not exists main")
    for table in (TABLE, PARENT):
        server.sql(f"drop table if exists main.{table}")
        server.sql(f"create table main.{table} using parquet location '{lake / table}'")


def scan_with_dq(folder: Path, server: SparkServer) -> Scanned:
    """Fails unless every rule was scored, and has as many stored rows as it counted."""
    evaluate_all, spent = evaluation.evaluate_all, []

    def timed(*arguments: Any) -> Any:
        started = time.perf_counter()
        outcomes = evaluate_all(*arguments)
        spent.append(time.perf_counter() - started)
        return outcomes

    started = time.perf_counter()
    with (
        patch.object(evaluation, "evaluate_all", timed),
        redirect_stdout(io.StringIO()) as out,
        redirect_stderr(io.StringIO()) as err,
    ):
        code = main(["run", *SCAN_ONLY, *_OPTIONS, "--project-dir", str(folder)])
    all_seconds = time.perf_counter() - started
    if code:
        raise BenchmarkError(err.getvalue())
    rules = [rule for rule in json.loads(out.getvalue())["rules"] if rule["status"] in ("pass", "fail")]
    failures, stored = {rule["name"]: failures_of(rule) for rule in rules}, dict(server.sql(_STORED))
    require_equal(
        "dq's stored rows",
        {rule["name"]: stored.get(rule["key"], 0) for rule in rules},
        {rule.name: min(failures.get(rule.name, -1), ROW_CAP) for rule in RULES},
    )
    return Scanned(failures, sum(spent), all_seconds)


def hand_written_sql() -> str:
    """One statement for all counts. Repeated keys are grouped apart, which beats sorting whole rows."""
    sums = [f"{_count(rule)} as {rule.name}" for rule in SPARK_RULES]
    parents = (
        f"left join main.{PARENT} as of_{rule.column} on of_{rule.column}.lifnr = items.{rule.column}"
        for rule in RULES
        if rule.kind == "reference"
    )
    return f"select {', '.join(sums)} from main.{TABLE} as items {' '.join(parents)}"


def _count(rule: Rule) -> str:
    column = f"items.{rule.column}"
    match rule.kind:
        case "not_null":
            return f"count_if({column} is null)"
        case "accepted":
            return f"count_if({column} not in ({', '.join(map(repr, rule.values))}))"
        case "range":
            return f"count_if({column} not between {rule.min!r} and {rule.max!r})"
        case "regex":
            return f"count_if({column} not rlike r'{rule.pattern}')"
        case "condition":
            return f"count_if(not ({rule.sql}))"
        case "reference":
            return f"count_if({column} is not null and of_{rule.column}.lifnr is null)"
        case "aggregate":
            return f"int({rule.function}({column}) not between {rule.min} and {rule.max})"
        case "unique":
            key = list(rule.columns) or [str(rule.column)]
            rows = f"main.{TABLE} where {' and '.join(f'{name} is not null' for name in key)}"
            copies = f"select count(*) as copies from {rows} group by {', '.join(key)}"
            return f"(select coalesce(sum(copies), 0) from ({copies}) where copies > 1)"
