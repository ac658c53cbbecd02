"""Measures a run of dq, and checks what it reported and stored."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import duckdb
from dq_project import DATABASE
from harness import BIN, BenchmarkError
from measure import Cost, measure
from workload import DUCKDB_CONFIG

SCAN_ONLY = ("--from", "scan", "--to", "scan")
# dq's default for max_failing_rows.
ROW_CAP = 1_000_000

_STORED = """
    select rule_key, count(*) from DQ_HISTORY.failing_rows
    where attempt_id = (
        select arg_max(attempt_id, attempt_number) from DQ_HISTORY.attempts where step = 'scan'
    )
    group by rule_key"""


class DqRun(NamedTuple):
    cost: Cost
    failures: dict[str, int]
    rows_stored: int


def run_dq(folder: Path, rule_count: int, *options: str) -> DqRun:
    """Fails unless every rule was scored, and each has as many stored rows as it counted, up to the cap."""
    cost, output = measure([BIN / "dq", "run", *options, "--json"], folder)
    rules = [rule for rule in json.loads(output)["rules"] if rule["status"] in ("pass", "fail")]
    if len(rules) != rule_count:
        raise BenchmarkError(f"dq scored {len(rules)} rules instead of {rule_count}.")
    with duckdb.connect(folder / DATABASE, read_only=True, config=DUCKDB_CONFIG) as connection:
        stored = dict(connection.execute(_STORED).fetchall())
    require_equal(
        "dq's stored rows",
        {rule["name"]: stored.get(rule["key"], 0) for rule in rules},
        {rule["name"]: min(failures_of(rule), ROW_CAP) for rule in rules},
    )
    return DqRun(cost, {rule["name"]: failures_of(rule) for rule in rules}, sum(stored.values()))


def require_equal(what: str, found: Mapping[str, int], expected: Mapping[str, int]) -> None:
    wrong = [
        f"  {name}: {found.get(name)} instead of {expected.get(name)}"
        for name in sorted({*found, *expected})
        if found.get(name) != expected.get(name)
    ]
    if wrong:
        raise BenchmarkError("\n".join([f"{what} are wrong:", *wrong]))


def failures_of(rule: dict[str, Any]) -> int:
    """Failing rows, or 1 for a failed rule about the whole table."""
    return int(rule["status"] == "fail" if rule["rows_evaluated"] is None else rule["rows_failed"])
