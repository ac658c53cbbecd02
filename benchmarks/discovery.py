"""Scores the suggested rules on tables with known bad cells, and times their discovery on a large one."""

import csv
import json
import sys
from argparse import ArgumentParser
from pathlib import Path

import duckdb
from harness import BIN, ROOT, cleared, markdown_table, positive, run, write_yaml
from measure import measure
from workload import REFERENCE_ROWS, TABLE, write_database

CELLS = ROOT.parent / "shared" / "cells"


def read_rows(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def write_halves(folder: Path, half: int) -> None:
    """Writes every second row of each table, with its bad cells mended."""
    for path in CELLS.glob("*.csv"):
        right = {
            (cell["row_id"], cell["column"]): cell["value"] for cell in read_rows(CELLS / "truth" / path.name)
        }
        rows = read_rows(path)[half::2]
        with (folder / path.name).open("w", encoding="utf-8", newline="") as file:
            writer = csv.writer(file)
            writer.writerow(rows[0])
            writer.writerows([right.get((row["row_id"], name), row[name]) for name in row] for row in rows)


def held_out() -> str:
    folder = cleared("discovery-halves")
    run([BIN / "dq", "init", folder, "--empty"])
    (folder / "data").mkdir(exist_ok=True)
    write_halves(folder / "data", 0)
    run([BIN / "dq", "add", "data", "--domain", "public"], folder)
    write_halves(folder / "data", 1)
    rules = json.loads(run([BIN / "dq", "run", "--to", "scan", "--json"], folder))["rules"]
    learned = [rule for rule in rules if not rule["name"].startswith("public_")]
    failing = [rule["name"] for rule in learned if rule["status"] != "pass"]
    return (
        f"{len(failing)} of {len(learned)} rules from half of the mended rows fail on the others: {failing}"
    )


def timed(rows: int) -> str:
    folder = cleared("discovery")
    run([BIN / "dq", "init", folder, "--empty"])
    (folder / "output").mkdir(exist_ok=True)
    write_database(database := folder / "output/dq.duckdb", rows)
    with duckdb.connect(database) as connection:
        connection.execute(f"set enable_progress_bar = false; copy {TABLE} to '{folder / 'items.csv'}'")
    write_yaml(folder / "models/main.yml", {"sources": [{"name": "main", "tables": [{"name": TABLE}]}]})
    commands = {
        "`dq suggest`": ["suggest", TABLE],
        "`dq add` of a CSV file": ["add", "items.csv", "--domain", "fi"],
    }
    costs = {name: measure([BIN / "dq", *words], folder)[0] for name, words in commands.items()}
    return markdown_table(
        [f"{rows:,} rows", "Wall s", "CPU s"],
        ([n, f"{c.wall_seconds:.1f}", f"{c.cpu_seconds:.1f}"] for n, c in costs.items()),
    )


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=positive, default=REFERENCE_ROWS, help="default: %(default)s")
    print(timed(parser.parse_args().rows))
    if CELLS.is_dir():
        print(run([sys.executable, CELLS / "score.py", CELLS, BIN / "dq"]), held_out(), sep="")


if __name__ == "__main__":
    main()
