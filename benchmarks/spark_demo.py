"""Runs the demo on Spark and on DuckDB, and fails unless DM and the exported rows are the same on both."""

import os
import sys
from argparse import ArgumentParser
from collections import Counter
from contextlib import closing
from pathlib import Path

from harness import BIN, BenchmarkError, cleared, markdown_table, positive, run
from measure import measure

from dq_monitor.history import History
from dq_monitor.history.records import Salt
from dq_monitor.project import Project
from dq_monitor.project.template import dm_table_names

# They tell when or where it ran.
_UNSTEADY = {"attempt_id", "decided_at", "file_url", "work_list_url", "last_file_url", "data_type"}
TARGETS = ("local", "spark")


def give_one_salt(folder: Path) -> None:
    """The ids of rows with a sensitive key would otherwise differ. Spark ends with this process."""
    for target in TARGETS:
        with closing(Project(folder, target=target).open_warehouse()) as warehouse:
            History(warehouse).set_up()
            History(warehouse).add([Salt("the same on both")])


def outcome(folder: Path, target: str) -> dict[str, Counter[object]]:
    project, found = Project(folder, target=target), {}
    with closing(project.open_warehouse(read_only=True)) as warehouse:
        for table in dm_table_names():
            # Each engine draws a sample of its own.
            where = {"FACT_column_profile": "sample_percent is null", "FACT_failure_cause": "not is_estimate"}
            names, rows = warehouse.stream(f"select * from DM.{table} where {where.get(table, 'true')}")
            kept = [number for number, name in enumerate(names) if name not in _UNSTEADY]
            found[table] = Counter[object](tuple(_rounded(row[n]) for n in kept) for row in rows)
    files = project.exports_dir.rglob("*.csv")
    exported = ((path.relative_to(project.exports_dir), path.read_bytes()) for path in files)
    return found | {"exported files": Counter[object](exported)}


def _rounded(value: object) -> object:
    """The order of a sum changes its last digits."""
    return float(f"{value:.9g}") if isinstance(value, float) else value


def compare(folder: Path) -> int:
    expected, found = (outcome(folder, target) for target in TARGETS)
    differences = [
        f"{name}: {(rows - found[name]).total()} only on DuckDB, {(found[name] - rows).total()} only on Spark"
        for name, rows in expected.items()
        if rows != found[name]
    ]
    if differences:
        raise BenchmarkError("\n".join(differences))
    return sum(rows.total() for rows in expected.values())


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--weeks", type=positive, default=12, help="default: %(default)s")
    weeks, folder, here = parser.parse_args().weeks, cleared("spark-demo"), Path(__file__).parent
    os.environ["DQ_HASH_KEY"] = "the same on both engines"
    run([BIN / "dq", "init", folder])
    run([sys.executable, "-c", f"from spark_demo import *; give_one_salt(Path({str(folder)!r}))"], here)
    rows = []
    for target in TARGETS:
        cost, _ = measure([BIN / "dq", "demo", "--weeks", str(weeks), "--target", target], folder)
        rows.append([target, f"{cost.wall_seconds:.0f}"])
    print(markdown_table(["Target", "Wall s"], rows))
    print(f"\n{weeks} weeks. All {compare(folder):,} rows of DM and exported files are the same.")


if __name__ == "__main__":
    try:
        main()
    except BenchmarkError as error:
        sys.exit(str(error))
