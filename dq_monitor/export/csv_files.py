"""A CSV file for each rule with failing rows."""

import csv
import json
import re
from collections.abc import Iterable
from pathlib import Path

from dq_monitor.history import Result, StoredRow

# A spreadsheet runs a cell that starts like this, unless it is just a number.
_FORMULA = re.compile(r"(?![-+]?[0-9]+([.,][0-9]+)*([eE][-+]?[0-9]+)?\Z)(\s*[-+=@]|[\t\r])")


def write_csv(result: Result, rows: Iterable[StoredRow], path: Path) -> None:
    columns = json.loads(result.row_columns or "[]")
    # A row whose key is masked can be named only by its id.
    has_ids, has_waivers = (result.row_key or "").startswith("hash("), bool(result.rows_waived)
    extras = {"dq_row_id": "row_id"} if has_ids else {}
    extras |= {"dq_waiver_reason": "waiver_reason"} if has_waivers else {}
    # Excel needs the byte order mark to recognize UTF-8.
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(map(as_text, [*columns, *extras]))
        for row in rows:
            cells = [row.values[column] for column in columns] + [
                getattr(row, name) for name in extras.values()
            ]
            writer.writerow(map(as_text, cells))


def as_text(value: str | None) -> str | None:
    return f"'{value}" if value and _FORMULA.match(value) else value
