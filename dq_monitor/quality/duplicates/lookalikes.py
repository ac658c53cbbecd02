"""Tells which of the scored pairs are alike for a reason and still are two, as twins and branches are."""

from collections.abc import Sequence

from duckdb import DuckDBPyConnection

from dq_monitor.quality.duplicates.comparisons import Comparison
from dq_monitor.quality.duplicates.knowledge import known

_LEAST_UNTIDY = 8


def mark_lookalikes(duckdb: DuckDBPyConnection, comparisons: Sequence[Comparison]) -> None:
    """Defines the view `judged`, which is the table `scored` with is_lookalike and is_convincing."""
    rules = known("comparisons")
    levels = dict.fromkeys(rules["comparisons"], "'unknown'")
    for one in comparisons:
        names = ["unknown", *(level.name for level in one.by_number.values())]
        levels[one.field] = f"{names!r}[gamma_{one.field} + 2]"
    named = ", ".join(f"{sql} as {field}" for field, sql in levels.items())
    duckdb.execute(f"create or replace temp view named as select *, {named} from scored")
    holding = (f"({one['when']})" for one in rules["lookalikes"].values() if not _is_untidy(duckdb, **one))
    judged = (
        f"select *, {' or '.join(holding)} as is_lookalike, {rules['convincing']} as is_convincing from named"
    )
    duckdb.execute(f"create or replace temp view judged as {judged} where not ({rules['says_nothing']})")


def _is_untidy(duckdb: DuckDBPyConnection, when: str, untidy_if: str = "") -> bool:
    """Returns whether untidy duplicates are common, and can account for the pairs that meet a condition."""
    if not untidy_if:
        return False
    counts = f"select count(*) filter ({untidy_if}), count(*) filter ({when}), count(*) from named"
    [(untidy, suspects, pairs)] = duckdb.execute(f"{counts} where match_weight > 0").fetchall()
    return bool(untidy >= max(_LEAST_UNTIDY, suspects / 3, pairs / 25))
