"""A CSV file for each rule with failing rows."""

import csv
import json
import re
from collections.abc import Iterable, Iterator, Mapping
from datetime import date
from pathlib import Path
from typing import NamedTuple

from dq_monitor.history import DataModel, FailingRow, History, Result, StoredResult
from dq_monitor.history.tables import of_rules

# A spreadsheet runs a cell that starts like this, unless it is just a number.
_FORMULA = re.compile(r"(?![-+]?[0-9]+([.,][0-9]+)*([eE][-+]?[0-9]+)?\Z)(\s*[-+=@]|[\t\r])")


class StoredRow(NamedTuple):
    rule_key: str
    row_id: str
    values: dict[str, str | None]
    waiver_reason: str | None
    life: str | None


def rules_with_lives(dm: DataModel, day: date, results: Mapping[str, StoredResult]) -> set[str]:
    """Those with a key and an earlier result to compare with, if DM has been built since their scan."""
    keyed = {(key, s.attempt_id) for key, s in results.items() if s.result.row_key and s.result.rows_stored}
    if not keyed or not dm.warehouse.ownership([dm.relation("FACT_standing_result")]):
        return set()
    standing = dm.table("FACT_standing_result")
    modelled = dm.warehouse.rows(
        f"select quality_rule_key, attempt_id from {standing} where date_key = {day:%Y%m%d} "
        f"and quality_rule_key in "
        f"(select quality_rule_key from {standing} where result_date_key < {day:%Y%m%d})"
    )
    return {key for key, attempt_id in modelled if (key, attempt_id) in keyed}


def read_failing_rows(
    history: History, dm: DataModel | None, day: date, results: Mapping[str, StoredResult]
) -> Iterator[StoredRow]:
    """Rule by rule. Without DM they have no life."""
    literal = history.warehouse.dialect.literal
    scans = {
        key: f"attempt_id = {literal(s.attempt_id)}" for key, s in results.items() if s.result.rows_stored
    }
    if not scans:
        return iter(())
    wanted = of_rules(scans, history.warehouse.dialect)
    lives = (
        f"left join (select quality_rule_key as rule_key, row_id, life from {dm.table('FACT_row_life')} "
        f"where date_key = {day:%Y%m%d} and is_failing) as lives using (rule_key, row_id)"
        if dm
        else ""
    )
    _, rows = history.warehouse.stream(
        f"select rule_key, row_id, row_values, waiver_reason, {'life' if dm else 'null'} "
        f"from {history.table(FailingRow)} as failing {lives} "
        f"where run_date = {literal(day)} and ({wanted}) order by rule_key, row_values, row_id"
    )
    return (StoredRow(key, row_id, json.loads(values), *rest) for key, row_id, values, *rest in rows)


def write_csv(result: Result, rows: Iterable[StoredRow], path: Path, *, with_life: bool) -> None:
    columns = json.loads(result.row_columns or "[]")
    # A row whose key is masked can be named only by its id.
    wanted = {"row_id": result.has_hashed_key, "waiver_reason": result.rows_waived, "life": with_life}
    extras = [name for name, is_wanted in wanted.items() if is_wanted]
    # Excel needs the byte order mark to recognize UTF-8.
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(map(as_text, [*columns, *(f"dq_{name}" for name in extras)]))
        for row in rows:
            cells = [row.values[column] for column in columns] + [getattr(row, name) for name in extras]
            writer.writerow(map(as_text, cells))


def as_text(value: str | None) -> str | None:
    return f"'{value}" if value and _FORMULA.match(value) else value
