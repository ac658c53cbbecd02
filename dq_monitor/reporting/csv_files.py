"""Writes a CSV file for each rule with failing rows."""

import csv
import re
from collections.abc import Iterable, Mapping
from datetime import date
from functools import partial
from itertools import groupby
from operator import attrgetter
from pathlib import Path

from dq_monitor.history import DataModel, StoredResult
from dq_monitor.history.records import Result
from dq_monitor.reporting.corrections import Corrections
from dq_monitor.reporting.destination import CSV, Destination, distinct_paths
from dq_monitor.reporting.reader import read_failing_rows, read_rules_with_row_history
from dq_monitor.reporting.rows import ListedRow

# A spreadsheet runs a cell that starts like this, unless it is just a number.
_FORMULA = re.compile(r"(?![-+]?[0-9]+([.,][0-9]+)*([eE][-+]?[0-9]+)?\Z)(\s*[-+=@]|[\t\r])")


def export_csv_files(
    dm: DataModel,
    day: date,
    results: Mapping[str, StoredResult],
    corrections: Corrections,
    destination: Destination,
) -> dict[str, Path]:
    """Puts each rule's failing rows at <domain>/<table>/<rule>.csv. Returns those paths by rule key."""
    # Passing rules take part, so that a file's name does not depend on which others fail.
    rules = [stored.rule for stored in results.values()]
    paths = distinct_paths(
        {r.rule_key: (r.domain, r.table_name or "no_table", r.rule_name) for r in rules}, CSV
    )
    if failing := [stored for stored in results.values() if stored.result.rows_stored]:
        followed = read_rules_with_row_history(dm, day, failing)
        all_rows = read_failing_rows(dm, day, failing, with_row_history=bool(followed))
        files = (
            (paths[key], partial(_write, results[key].result, rows, corrections, with_life=key in followed))
            for key, rows in groupby(all_rows, attrgetter("rule_key"))
        )
        destination.put_all(files, len(failing))
    return {stored.rule.rule_key: paths[stored.rule.rule_key] for stored in failing}


def _write(
    result: Result, rows: Iterable[ListedRow], corrections: Corrections, path: Path, *, with_life: bool
) -> None:
    columns = corrections.columns(result.rule_key)
    # A row whose key is masked can be named only by its id.
    wanted = {"row_id": result.has_hashed_key, "waiver_reason": result.rows_waived, "life": with_life}
    extras = [name for name, is_wanted in wanted.items() if is_wanted]
    # Excel needs the byte order mark to recognize UTF-8.
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(map(escape_formula, [*columns, *(f"dq_{name}" for name in extras)]))
        for row in rows:
            values = corrections.values(row)
            cells = [values[column] for column in columns] + [getattr(row, name) for name in extras]
            writer.writerow(map(escape_formula, cells))


def escape_formula(value: str | None) -> str | None:
    """Puts an apostrophe before a text that a spreadsheet would run, such as =1+1."""
    return f"'{value}" if value and _FORMULA.match(value) else value
