"""Estimates what BigQuery would bill for the scan: the size of the columns that each statement names.

Google's analyzer says which columns those are. Their sizes are measured on the workload in DuckDB.
Reads of the pass's own result, which holds the 1% of rows that fail, are left out.
"""

import os
import sys
from argparse import ArgumentParser
from collections import Counter
from datetime import UTC, date, datetime
from decimal import Decimal
from pathlib import Path

import duckdb
from dq_project import DATABASE, write_dq_project
from harness import ROOT, cleared, positive
from workload import DUCKDB_CONFIG, PARENT, REFERENCE_ROWS, TABLE

from dq_monitor.history import History, OpenAttempt
from dq_monitor.history.records import Run
from dq_monitor.project import Project
from dq_monitor.quality.rules.definitions import define_rules
from dq_monitor.quality.rules.reader import read_rules
from dq_monitor.quality.scan.context import Scan, Store
from dq_monitor.quality.scan.evaluation import evaluate_all

sys.path.append(str(ROOT / "tests" / "python"))
from support.bigquery_analyzer import AnalyzingWarehouse

# Each DuckDB type's counterpart, and the bytes that BigQuery counts for a value. NULL counts nothing.
_TYPES: dict[str, tuple[type, str]] = {
    "VARCHAR": (str, "2 + strlen({})"),
    "BIGINT": (int, "8"),
    "INTEGER": (int, "8"),
    "DATE": (date, "8"),
    "DECIMAL(15,2)": (Decimal, "16"),
}
# dbt compiles with this profile, and never connects.
_OFFLINE = "method: oauth-secrets\n      token: none\n      api_endpoint: http://127.0.0.1:9"


def column_sizes(database: Path, table: str) -> dict[str, tuple[type, int]]:
    with duckdb.connect(database, read_only=True, config=DUCKDB_CONFIG) as connection:
        types = {name: _TYPES[kind] for name, kind, *_ in connection.execute(f"describe {table}").fetchall()}
        sums = [
            f"sum(case when {name} is not null then {size.format(name)} end)"
            for name, (_, size) in types.items()
        ]
        [sizes] = connection.execute(f"select {', '.join(sums)} from {table}").fetchall()
    return {name: (kind, size) for (name, (kind, _)), size in zip(types.items(), sizes, strict=True)}


def columns_named(folder: Path, sizes: dict[str, dict[str, tuple[type, int]]]) -> Counter[tuple[str, str]]:
    """For each table and column, how many of the scan's statements name it."""
    profiles = folder / "profiles.yml"
    profiles.write_text(profiles.read_text().replace("method: oauth", _OFFLINE))
    # On BigQuery, the difference of two dates is no number.
    rules_file = folder / "models" / "bench.yml"
    rules_file.write_text(rules_file.read_text().replace("budat - bldat <= 90", "budat <= bldat + 90"))
    project, now = Project(folder, target="dev"), datetime.now(UTC)
    warehouse = AnalyzingWarehouse(project.target.database)
    for table in project.tables.values():
        if table.relation and table.name in sizes:
            warehouse.create(table.relation, {name: kind for name, (kind, _) in sizes[table.name].items()})
    history = History(warehouse)
    history.set_up()
    attempt = OpenAttempt(history, Run(1, now.date(), now, now, "scan", None), "scan")
    store = Store(attempt.add_failing_rows, project.settings.max_failing_rows, history.salt())
    rules = read_rules(project, warehouse, project.tests, define_rules(project))
    outcomes = evaluate_all(Scan(warehouse, now, store), rules)
    if errors := [outcome.result.message for outcome in outcomes if outcome.result.status == "error"]:
        sys.exit(errors[0])
    return Counter(column for sql in list(warehouse.statements) for column in warehouse.columns_read(sql))


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=positive, default=REFERENCE_ROWS, help="default: %(default)s")
    os.environ["NO_GCE_CHECK"] = "true"
    folder = cleared("bigquery")
    write_dq_project(folder, parser.parse_args().rows)
    sizes = {table: column_sizes(folder / DATABASE, table) for table in (TABLE, PARENT)}
    named = columns_named(folder, sizes)
    billed = sum(
        sizes[table][column][1] * times for (table, column), times in named.items() if table in sizes
    )
    whole = sum(size for _, size in sizes[TABLE].values())
    print(
        f"BigQuery SQL: {billed / 1e9:.2f} GB, {billed / whole:.2f} times the table's {whole / 1e9:.2f} GB."
    )


if __name__ == "__main__":
    main()
