"""Compares `dq check` with `dbt test` on a PostgreSQL server, on the table and the 60 rules of scan.py."""

import json
import os
import sys
import time
from argparse import ArgumentParser
from collections.abc import Callable
from pathlib import Path

import duckdb
from dbt_peer import run_dbt, write_dbt_project
from dq_project import DATABASE, write_dq_project
from dq_runs import require_equal
from harness import BIN, ROOT, BenchmarkError, cleared, markdown_table, positive, progress, run
from measure import Cost, measure, medians

sys.path.append(str(ROOT / "tests" / "python"))
from support.postgres import INITDB, Server, running_server

_CHECK = [BIN / "dq", "check"]


def server_seconds(server: Server) -> float:
    """The CPU time of the server's ended processes. Each connection and each parallel worker is one."""
    time.sleep(1)
    fields = Path(f"/proc/{server.pid}/stat").read_text().rpartition(")")[2].split()
    return sum(map(int, fields[11:15])) / os.sysconf("SC_CLK_TCK")


def failures(printed: str) -> dict[str, int]:
    rules = json.loads(printed)["rules"]
    if by_dbt := [rule["name"] for rule in rules if "`dbt test`" in (rule["message"] or "")]:
        raise BenchmarkError(f"dq left {', '.join(by_dbt)} to dbt.")
    return {rule["name"]: rule["rows_failed"] for rule in rules}


def prepare(server: Server, rows: int) -> dict[str, Callable[[], Cost]]:
    """Loads the table, and holds both tools' answers against dq's on DuckDB."""
    progress(f"Generating {rows:,} rows")
    folder, database = cleared("other-adapter"), server.new_database()
    ours, theirs = folder / "dq", folder / "dbt"
    write_dq_project(ours, rows)
    write_dbt_project(theirs, ours / DATABASE)
    expected = failures(run([*_CHECK, "--json"], ours))
    with duckdb.connect(ours / DATABASE) as source:
        database.copy_from(source, "main")
    database.sql("vacuum analyze")
    database.write_profile(ours)
    database.write_profile(theirs, "bench")

    require_equal("dq's counts", failures(run([*_CHECK, "--json"], ours)), expected)
    if run_dbt(theirs)[1] != {name for name, count in expected.items() if count}:
        raise BenchmarkError("dbt and dq disagree.")
    return {
        "`dq check`": lambda: measure(_CHECK, ours)[0],
        "`dq check --json`": lambda: measure([*_CHECK, "--json"], ours)[0],
        "`dbt test`": lambda: run_dbt(theirs)[0],
    }


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=positive, default=1_000_000, help="default: %(default)s")
    parser.add_argument("--repeats", type=positive, default=3, help="measured rounds; default: %(default)s")
    options = parser.parse_args()
    if not INITDB:
        raise BenchmarkError("Install PostgreSQL's server.")

    with running_server() as server:
        tools = prepare(server, options.rows)
        # A cost's third figure is the server's CPU time here.
        costs: dict[str, list[Cost]] = {name: [] for name in tools}
        for turn in range(options.repeats):
            progress(f"Round {turn + 1} of {options.repeats}")
            for name, tool in tools.items():
                before = server_seconds(server)
                costs[name].append(Cost(*tool()[:2], server_seconds(server) - before))
    lines = []
    for name, measured in costs.items():
        own, wall, served = medians(measured)
        lines.append([name, *(f"{seconds:.1f}" for seconds in (own, served, own + served, wall))])
    print(markdown_table(["Tool", "Its CPU s", "Server's CPU s", "CPU s in all", "Wall s"], lines))
    print(f"\n{options.rows:,} rows, median of {options.repeats}, {os.cpu_count()} cores.")


if __name__ == "__main__":
    try:
        main()
    except BenchmarkError as error:
        sys.exit(str(error))
