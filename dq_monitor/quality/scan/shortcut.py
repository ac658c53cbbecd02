"""Narrows a pass over a big table to its suspects, on an engine that reads columns again cheaply.

A suspect is a row that some rule may not simply pass. Only those get full verdicts, which keeps them exact:
all that the shortcut has to ensure is that no such row is left out. So far only DuckDB takes it.
"""

import re
from collections import defaultdict
from dataclasses import dataclass

from dq_monitor.quality.rules.shapes import Reference, RowCondition, Uniqueness
from dq_monitor.quality.scan.judging import Judging, if_selected

# A smaller table is judged whole. As many rows show which columns have few values.
PROBE_ROWS = 100_000
_FEW_VALUES = 0.1


@dataclass(frozen=True)
class Shortcut:
    # For a `with`.
    steps: list[str]
    is_suspect: str
    # By rule: a condition under which it skips a row for certain. Such rows are counted, not judged.
    blanks: list[str | None]
    # Each segment's rows that are selected, and that are blank, for each rule in turn.
    totals_sql: str


def find_shortcut(judging: Judging) -> Shortcut | None:
    if not _is_worthwhile(judging):
        return None
    columns = _sole_columns(judging)
    on_null = _verdicts_on_null(judging, columns)
    repetitive = _repetitive_columns(judging, set(columns.values()))
    steps, suspicions, blanks = [], [], []
    by_column: dict[str, list[int]] = defaultdict(list)

    for position, rule in enumerate(judging.rules):
        shape, condition, column = rule.shape, judging.filters[position], columns.get(position)
        blank = _blank(judging, position, column if on_null.get(position, True) is None else None)
        blanks.append(blank)
        if column in repetitive and not condition:
            by_column[column].append(position)
        elif isinstance(shape, Uniqueness):
            digest = _sort_key(judging, shape.keys)
            steps.append(f"dq_repeated_{position} as ({_repeated(judging, digest, condition, shape.skips)})")
            suspicions.append(
                f"{if_selected(condition, digest)} in (select dq_hash from dq_repeated_{position})"
            )
        else:
            suspicions.append(
                if_selected(condition, f"coalesce({judging.fails(position)}, not ({blank or 'false'}))")
            )

    for number, (column, positions) in enumerate(by_column.items()):
        name = judging.scan.dialect.quote(column)
        digest = judging.scan.dialect.quick_hash([name])
        not_passed = " or ".join(f"coalesce({judging.fails(position)}, true)" for position in positions)
        # The count keeps the engine from moving the test below the grouping, and so onto every row.
        steps.append(
            f"dq_doubtful_{number} as (select {digest} as dq_hash {judging.source()} group by {name} "
            f"having case when count({name}) > 0 then {not_passed} end)"
        )
        suspicions.append(f"{digest} in (select dq_hash from dq_doubtful_{number})")
        if any(on_null[position] for position in positions):
            suspicions.append(f"{name} is null")

    # As one value. A bare `or` in a `where` would pick out the undecided rows anew for each term.
    is_suspect = "coalesce(" + "\nor ".join(suspicions) + ", false)"
    return Shortcut(steps, is_suspect, blanks, _totals_sql(judging, blanks))


def _is_worthwhile(judging: Judging) -> bool:
    shapes = [rule.shape for rule in judging.rules]
    if judging.scope.sample or any(
        isinstance(shape, RowCondition) and shape.compares_rows for shape in shapes
    ):
        return False
    if not judging.scan.warehouse.rereads_cheaply(judging.relation):
        return False
    [(rows,)] = judging.scan.rows(
        f"select count(*) from (select 1 {judging.source()} limit {PROBE_ROWS}) as probe"
    )
    return bool(rows == PROBE_ROWS)


def _sole_columns(judging: Judging) -> dict[int, str]:
    """For each rule that is a function of one column, that column."""
    return {
        position: rule.evidence.tested[0]
        for position, rule in enumerate(judging.rules)
        if isinstance(rule.shape, RowCondition)
        and len(rule.evidence.tested) == 1
        and not re.search(r"\b(select|from|random)\b", rule.shape.fails, re.IGNORECASE)
    }


def _verdicts_on_null(judging: Judging, columns: dict[int, str]) -> dict[int, bool | None]:
    """The query sees only that column, so it also errors if a rule turns out to need another."""
    if not columns:
        return {}
    quote, types = judging.scan.dialect.quote, judging.types
    verdicts = [
        f"(select {judging.fails(position)} "
        f"from (select cast(null as {types[column]}) as {quote(column)}) as {quote(judging.relation.name)})"
        for position, column in columns.items()
    ]
    return dict(zip(columns, judging.scan.rows(f"select {', '.join(verdicts)}")[0], strict=True))


def _repetitive_columns(judging: Judging, columns: set[str]) -> set[str]:
    """Text with few values is quicker to judge once per value. Other types are quick to judge anyway."""
    dialect, types = judging.scan.dialect, judging.types
    texts = [column for column in sorted(columns) if types[column].lower() == dialect.types[str]]
    if not texts:
        return set()
    names = list(map(dialect.quote, texts))
    [distinct] = judging.scan.rows(
        f"select {', '.join(f'approx_count_distinct({name})' for name in names)} "
        f"from (select {', '.join(names)} {judging.source()} limit {PROBE_ROWS}) as probe"
    )
    return {
        column for column, count in zip(texts, distinct, strict=True) if count <= _FEW_VALUES * PROBE_ROWS
    }


def _blank(judging: Judging, position: int, skipped_if_null: str | None) -> str | None:
    shape = judging.rules[position].shape
    if isinstance(shape, Uniqueness):
        return shape.skips
    if isinstance(shape, Reference):
        return f"{shape.value} is null"
    return f"{judging.scan.dialect.quote(skipped_if_null)} is null" if skipped_if_null else None


def _sort_key(judging: Judging, keys: tuple[str, ...]) -> str:
    """A small number that is equal for equal keys. An integer key is one, and often lies sorted already."""
    dialect = judging.scan.dialect
    if any(
        keys == (dialect.quote(name),)
        for name, kind in judging.types.items()
        if kind in ("INTEGER", "BIGINT")
    ):
        return f"coalesce({keys[0]}, 0)"
    return f"cast({dialect.quick_hash(keys)} >> 32 as uinteger)"


def _repeated(judging: Judging, digest: str, condition: str | None, skips: str) -> str:
    """Sorting the keys' hashes takes less time and memory than grouping the keys."""
    hashes = f"select {digest} as dq_hash {judging.source(if_selected(condition, f'not ({skips})'))}"
    neighbours = (
        f"select dq_hash, lag(dq_hash) over (order by dq_hash) as dq_before from ({hashes}) as hashes"
    )
    return f"select dq_hash from ({neighbours}) as neighbours where dq_hash = dq_before"


def _totals_sql(judging: Judging, blanks: list[str | None]) -> str:
    segments, counts = judging.segments(), []
    for condition, blank in zip(judging.filters, blanks, strict=True):
        counts.append(f"count({if_selected(condition, '1')})")
        counts.append(f"count({if_selected(condition, if_selected(blank, '1'))})" if blank else "0")
    grouping = f" group by {', '.join(segments.values())}" if segments else ""
    return f"select {', '.join([*segments.values(), *counts])} {judging.source()}{grouping}"
