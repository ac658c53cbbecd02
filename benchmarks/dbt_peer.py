"""The workload under bare dbt, in a project that holds nothing else."""

import json
import shutil
from pathlib import Path

from dbt_sources import sources
from harness import BIN, BenchmarkError, write_yaml
from measure import Cost, measure
from workload import DUCKDB_CONFIG, RULES, TABLE

_TESTS = Path(__file__).with_name("dbt_peer_tests.sql")


def write_dbt_project(folder: Path, database: Path) -> None:
    """Creates the project, with its own copy of `database`."""
    # One test at a time, as is dbt-duckdb's default: DuckDB spreads each query over all cores.
    output = {"type": "duckdb", "path": "bench.duckdb", "threads": 1, "config_options": DUCKDB_CONFIG}
    write_yaml(folder / "profiles.yml", {"bench": {"target": "local", "outputs": {"local": output}}})
    write_yaml(folder / "dbt_project.yml", {"name": "bench", "profile": "bench"})
    write_yaml(folder / "models" / "bench.yml", sources([TABLE], RULES, expect="expect_"))
    (folder / "macros").mkdir()
    shutil.copy(_TESTS, folder / "macros")
    shutil.copy(database, folder / "bench.duckdb")


def run_dbt(folder: Path, *options: str) -> tuple[Cost, set[str]]:
    """The cost, and the names of the rules that failed. Fails unless every rule got a verdict."""
    cost, _ = measure([BIN / "dbt", "test", "--partial-parse", *options], folder)
    results = json.loads((folder / "target" / "run_results.json").read_text())["results"]
    statuses = {result["unique_id"].split(".")[2]: result["status"] for result in results}
    judged = sum(status in ("pass", "warn") for status in statuses.values())
    if judged != len(RULES):
        raise BenchmarkError(f"dbt evaluated {judged} tests instead of {len(RULES)}.")
    return cost, {name for name, status in statuses.items() if status == "warn"}
