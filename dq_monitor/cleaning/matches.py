"""Matches a table's distinct values, and stores the verdicts where its model will join them."""

import hashlib
from collections import Counter
from collections.abc import Callable, Collection
from typing import Any

from dq_monitor.cleaning.plans import Plan
from dq_monitor.cleaning.references import Reference
from dq_monitor.common.errors import RunError
from dq_monitor.privacy.policy import MASK
from dq_monitor.warehouse import Relation, Warehouse

MAX_VALUES = 200_000
_COLUMNS = {
    **dict.fromkeys(("column_name", "reference", "value", "verdict", "matched_to", "candidate"), str),
    "confidence": float,
    "row_count": int,
    "digest": str,
}
# Row counts would tell which hash in the table stands for which match.
_MASKED = {"value": MASK, "candidate": None, "row_count": None}


def store_matches(
    plan: Plan, reference: Callable[[str], Reference], hidden: Collection[str], warehouse: Warehouse
) -> Counter[str]:
    """Gives how many values of each column are left for review."""
    assert plan.table.matches
    rows: list[dict[str, Any]] = []
    for column in plan.columns:
        if not column.reference:
            continue
        if column.name in hidden and plan.joins_on != "digest":
            raise RunError(
                f"{column.name} is sensitive, masked or hashed, and this project's macros can match only "
                "values that are stored in clear. Copy macros/dq/standardize/ from a new project."
            )
        judge = reference(column.reference).judge
        # The digest keeps spellings apart that a collation takes for equal.
        values = warehouse.rows(
            f"select value, count(*) from (select {column.match_input} as value "
            f"{plan.from_input(warehouse.dialect)}) as inputs "
            f"where trim(value) != '' group by value, {warehouse.dialect.md5('value')} limit {MAX_VALUES + 1}"
        )
        if len(values) > MAX_VALUES:
            raise RunError(f"{column.name} has more than {MAX_VALUES:,} different values, too many to match.")
        place = {"column_name": column.name, "reference": column.reference}
        rows += [{**place, "value": value, **vars(judge(value)), "row_count": n} for value, n in values]
    if any(column.reference for column in plan.columns):
        warehouse.rewrite(plan.table.matches, _COLUMNS, [_stored(row, hidden) for row in rows])
    else:
        warehouse.drop(plan.table.matches)
    return Counter(str(row["column_name"]) for row in rows if row["verdict"] == "review")


def mask_matches(matches: Relation, is_hidden: Callable[[str], bool], warehouse: Warehouse) -> None:
    """Writes stored matches anew if they have a hidden column's values."""
    table, mask = warehouse.dialect.table(matches), warehouse.dialect.literal(MASK)
    clear = warehouse.rows(f"select distinct column_name from {table} where value != {mask}")
    if hidden := {name for (name,) in clear if is_hidden(name)}:
        names, found = warehouse.stream(f"select * from {table}")
        rows = [_stored(dict(zip(names, row, strict=True)), hidden) for row in found]
        warehouse.rewrite(matches, _COLUMNS, rows)


def _stored(row: dict[str, Any], hidden: Collection[str]) -> dict[str, Any]:
    """A digest can be guessed, so only a value that has a match to join gets one."""
    digest = row["matched_to"] and hashlib.md5(row["value"].encode(), usedforsecurity=False).hexdigest()
    return {"digest": digest, **row, **(_MASKED if row["column_name"] in hidden else {})}
