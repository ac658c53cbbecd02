"""Compares agrees_with, under dq and under bare dbt, with a hand-written full join on DuckDB."""

import json
import time
from argparse import ArgumentParser
from collections.abc import Sequence
from pathlib import Path
from statistics import median

import duckdb
from dq_project import DATABASE
from harness import BIN, BenchmarkError, cleared, markdown_table, positive, progress, run, write_yaml
from measure import measure

# Each side lacks 0.1% of the records, 0.6% differ, and as many lie within the tolerance.
_TABLES = """
    create table ours as
    select printf('%010d', range) as lifnr, 'Vendor ' || hash(range) as name1, 'C' || range % 40 as land1,
        (range % 100000 / 100)::decimal(15, 2) as netwr, date '2020-01-01' + (range % 2000)::int as erdat
    from range({rows});
    create table theirs as
    select lifnr as vendor, if(n = 1, name1 || ' Ltd', name1) as name1, if(n = 2, null, land1) as land1,
        netwr + case when n between 3 and 6 then 1 when n between 7 and 12 then 0.01 else 0 end as netwr,
        erdat
    from (select *, hash(lifnr) % 1000 as n from ours) where n != 13 order by hash(name1);
    delete from ours where hash(lifnr) % 1000 = 14;
"""
_ARGUMENTS = {
    "to": "source('main', 'theirs')",
    "join_on": {"lifnr": "vendor"},
    "columns": ["name1", "land1", "netwr", "erdat"],
    "tolerances": {"netwr": 0.01},
}
# It trusts the keys to be unique, which agrees_with checks.
_BY_HAND = """
    select coalesce(lifnr, vendor) as lifnr,
        case when vendor is null then 'missing there' when lifnr is null then 'missing here'
            else 'different' end as dq_difference,
        a.name1, b.name1, a.land1, b.land1, a.netwr, b.netwr, a.erdat, b.erdat
    from ours as a full join theirs as b on lifnr = vendor
    where lifnr is null or vendor is null or a.name1 is distinct from b.name1
        or a.land1 is distinct from b.land1 or a.erdat is distinct from b.erdat
        or (a.netwr is null) != (b.netwr is null) or abs(a.netwr - b.netwr) > 0.01
"""
_SCAN = [BIN / "dq", "run", "--from", "scan", "--to", "scan", "--json"]


def prepare(rows: int) -> tuple[Path, dict[str, list[str]]]:
    """Returns the project, and each contender's statements, once all have found the same differences."""
    progress(f"Generating {rows:,} rows a side")
    folder = cleared("reconciliation")
    run([BIN / "dq", "init", folder, "--empty"])
    ours = {"name": "ours", "data_tests": [{"agrees_with": {"name": "agrees", "arguments": _ARGUMENTS}}]}
    write_yaml(
        folder / "models/bench.yml", {"sources": [{"name": "main", "tables": [ours, {"name": "theirs"}]}]}
    )
    (folder / DATABASE).parent.mkdir(exist_ok=True)
    with duckdb.connect(folder / DATABASE) as database:
        database.execute(_TABLES.format(rows=rows))
    run(_SCAN, folder)
    [planned] = json.loads(run([BIN / "dq", "check", "--explain", "--json"], folder))["passes"]
    run([BIN / "dbt", "compile", "--select", "agrees"], folder)
    compiled = next(folder.glob("target/compiled/**/agrees.sql")).read_text()
    with duckdb.connect(folder / DATABASE, read_only=True) as database:
        by_hand, by_dbt, by_dq = (
            sorted(database.execute(sql).fetchall())
            for sql in (
                f"select lifnr, dq_difference from ({_BY_HAND})",
                f"select lifnr, dq_difference from ({compiled})",
                "select row_id, row_values ->> 'dq_difference' from DQ_HISTORY.failing_rows",
            )
        )
    if not by_hand or not by_hand == by_dbt == by_dq:
        raise BenchmarkError("They do not find the same differences.")
    progress(f"All find the same {len(by_hand):,} differences")
    return folder, {
        "By hand": [_BY_HAND],
        "The test's SQL, as dbt compiles it": [compiled],
        "dq's pass": planned["sql"].split(";\n"),
    }


def seconds(folder: Path, statements: Sequence[str]) -> tuple[float, float]:
    """The CPU and wall time to put each result into a table, on a new connection."""
    with duckdb.connect(folder / DATABASE, read_only=True) as database:
        cpu, wall = time.process_time(), time.perf_counter()
        for sql in statements:
            database.execute(f"create or replace temp table found as {sql}")
        return time.process_time() - cpu, time.perf_counter() - wall


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=positive, default=5_000_000)
    parser.add_argument("--rounds", type=positive, default=5)
    options = parser.parse_args()
    folder, contenders = prepare(options.rows)
    rounds = [
        [*(seconds(folder, statements) for statements in contenders.values()), measure(_SCAN, folder)[0][:2]]
        for _ in range(options.rounds)
    ]
    costs = [[median(part) for part in zip(*one, strict=True)] for one in zip(*rounds, strict=True)]
    names = [*contenders, "The whole of `dq run --from scan --to scan`"]
    rows = (
        [name, f"{cpu:.1f}", f"{wall:.1f}", f"{cpu / costs[0][0]:.2f}"]
        for name, (cpu, wall) in zip(names, costs, strict=True)
    )
    print(markdown_table(["Work", "CPU s", "Wall s", "÷ by hand, CPU"], rows))


if __name__ == "__main__":
    main()
