"""Measures the profile step: its CPU time beside the scan's, its false alarms, and its false causes."""

import os
import sys
import time
from argparse import ArgumentParser
from collections import Counter, defaultdict
from collections.abc import Callable
from contextlib import closing
from itertools import product
from statistics import median
from typing import Any
from unittest.mock import patch
from zoneinfo import ZoneInfo

from dq_project import write_dq_project
from harness import ROOT, BenchmarkError, cleared, markdown_table, positive
from workload import REFERENCE_ROWS

import dq_monitor
from dq_monitor.pipeline import profiling
from dq_monitor.warehouse import Warehouse, open_local_duckdb

os.environ |= {"DO_NOT_TRACK": "1", "DBT_SEND_ANONYMOUS_USAGE_STATS": "false"}
sys.path.append(str(ROOT / "tests" / "python"))
from support.profiled_tables import HOLDINGS, causes_of, judged_runs, random_failures, steady_table

_RUNS, _ROUNDS = 16, 3


def cpu_seconds(rows: int) -> str:
    """Within one process, so that neither step is charged for starting it. The first round warms up."""
    folder, seconds = cleared("profiles"), defaultdict(list)
    write_dq_project(folder, rows)

    def timed(name: str, work: Callable[[], Any]) -> Any:
        began, result = time.process_time(), work()
        seconds[name].append(time.process_time() - began)
        return result

    find = profiling.find_causes
    with patch.object(profiling, "find_causes", lambda *given: timed("causes", lambda: find(*given))):
        for _ in range(_ROUNDS + 1):
            if faults := dq_monitor.run(folder, from_step="scan", to_step="profile", call=timed).faults:
                raise BenchmarkError(faults[0])
    scan, step, causes = (median(seconds[name][1:]) for name in ("scan", "profile", "causes"))
    parts = {"`scan`": scan, "`profile`": step, "its causes": causes, "all else of it": step - causes}
    lines = [[name, f"{took:.2f}", f"{took / scan:.2f}"] for name, took in parts.items()]
    return markdown_table(["Work", "CPU s", "÷ scan"], lines)


def false_alarms(warehouse: Warehouse, seeds: list[int]) -> str:
    judged, alarms = 0, Counter[str]()
    for holding, rows, seed in product(HOLDINGS, (3, 10, 40, 200, 2000), seeds):
        for run in judged_runs(warehouse, (steady_table(holding, rows, run, seed) for run in range(_RUNS))):
            judged += len(run)
            alarms.update(f"{name} in {holding}" for name, one in run.items() if one.gross_change)
    return f"{alarms.total()} false alarms in {judged:,} columns and runs. {dict(alarms) or ''}"


def false_causes(warehouse: Warehouse, seeds: list[int]) -> str:
    rules, explained = 0, 0
    for rows, seed in product((60, 300, 2000, 30_000), seeds):
        spans = [(n / 50, n / 50 + width) for n in range(25) for width in (8 / rows, 0.03, 0.1, 0.5)]
        with warehouse.scratch(random_failures(rows, seed, columns=99)) as table:
            conditions = [f"luck between {low} and {high}" for low, high in spans]
            causes = causes_of(warehouse, f"from {warehouse.dialect.table(table)}", conditions)
        rules, explained = rules + len(spans), explained + sum(one.cause_rank == 1 for one in causes)
    return f"{explained} of {rules:,} rules that fail at random among 100 columns get a cause."


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=positive, default=REFERENCE_ROWS, help="default: %(default)s")
    parser.add_argument("--seeds", type=positive, nargs="+", default=[11, 12], help="default: %(default)s")
    options = parser.parse_args()
    with closing(open_local_duckdb(cleared("steady") / "made.duckdb", ZoneInfo("UTC"))) as warehouse:
        print(false_alarms(warehouse, options.seeds), flush=True)
        print(false_causes(warehouse, options.seeds), flush=True)
    print(cpu_seconds(options.rows))


if __name__ == "__main__":
    main()
