"""Stores a rule's failing rows. They are masked, given ids and capped without leaving the warehouse."""

import json
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from operator import itemgetter
from typing import Self

from more_itertools import map_reduce

from dq_monitor.history.records import Result, row_key_of
from dq_monitor.privacy.policy import values_look_personal, without_sure_personal_values
from dq_monitor.quality.rules.shapes import Rule
from dq_monitor.quality.scan.context import Scan, Store, aliased, subquery
from dq_monitor.warehouse import Dialect, Relation, Sql

_PAIRED = "select $outputs from $scratch as dq_kept cross join (values {}) as dq_rules (dq_rule) where $fails"

# So many of a rule's rows are fetched at least, to tell whether a column's values look personal.
_LEAST_FETCHED = 200


def numbered_aliases(prefix: str) -> dict[str, str]:
    """Returns a dict that gives a SQL expression the next free alias when it is first looked up."""
    aliases: dict[str, str] = defaultdict(lambda: f"{prefix}_{len(aliases)}")
    return aliases


@dataclass(frozen=True)
class FailingRows:
    """Where one rule's failing rows are in a scratch table."""

    rule: Rule
    # The scratch table's alias for each column, and for the row's id if that is a hash.
    values: Mapping[str, str]
    hashed_id: str | None = None
    count: int = 0
    # Picks them out, if the scratch table also holds other rows.
    condition: str | None = None

    @classmethod
    def planned(cls, scan: Scan, rule: Rule, columns: Mapping[str, str], scratch: Mapping[str, str]) -> Self:
        """Adds `columns` to the aliases of a scratch table. They are masked, as others may read it."""
        evidence, key = rule.evidence, rule.evidence.key_among(columns)
        shown = evidence.protected(columns, scan.dialect)
        if scan.warehouse.target.keeps_dropped_tables:
            # These would not be stored in the end, and so must not outlast the scratch table.
            optional = evidence.optional.intersection(shown)
            shown |= {name: without_sure_personal_values(shown[name], scan.dialect) for name in optional}
        values = {name: scratch[sql] for name, sql in shown.items()}
        if scan.store and key and evidence.hashes_key:
            return cls(rule, values, scratch[scan.hashed_id(columns[name] for name in key)])
        return cls(rule, values)

    def noted_in(self, result: Result, store: Store | None) -> Result:
        """Records in the result how many of the rows are stored, with which columns and which key."""
        if not store:
            return result
        stored, evidence = min(self.count, store.max_rows), self.rule.evidence
        if stored < self.count and store.is_for_history:
            result = result.with_note(f"Only {stored:,} of the {self.count:,} failing rows are kept.")
        row_key = row_key_of(evidence.key_among(self.values), is_hashed=evidence.hashes_key)
        return replace(result, rows_stored=stored, row_columns=json.dumps(list(self.values)), row_key=row_key)

    def row_id(self, dialect: Dialect) -> str:
        """Returns SQL for a row's id: its key, the hash of a sensitive key, or a digest of all its values."""
        if key := self.rule.evidence.key_among(self.values):
            return self.hashed_id or dialect.record_id([dialect.as_text(self.values[name]) for name in key])
        return dialect.digest(map(dialect.as_text, self.values.values()))

    def outputs(self, dialect: Dialect) -> dict[str, str]:
        """Returns the SQL of what is stored of a row."""
        values = dialect.json_object({name: dialect.as_text(sql) for name, sql in self.values.items()})
        return {
            "rule_key": dialect.literal(self.rule.key),
            "row_id": self.row_id(dialect),
            "row_values": values,
        }


def store_rows(scan: Scan, failing: Sequence[FailingRows], scratch: Relation) -> list[FailingRows]:
    """Stores the rows without their optional columns whose values look personal, and returns them so.

    It takes one statement, so that a pass which errors and is split has stored nothing.
    """
    if not scan.store:
        return list(failing)
    if scan.warehouse.target.is_only_read:
        return [_store_fetched(scan, rows, scratch) if rows.count else rows for rows in failing]
    personal, stored = _personal_columns(scan, failing, scratch), []
    for rows in failing:
        dropped = {name for name in rows.rule.evidence.optional if rows.values.get(name) in personal}
        values = {name: sql for name, sql in rows.values.items() if name not in dropped}
        stored.append(replace(rows, values=values) if dropped else rows)
    if failed := [rows for rows in stored if rows.count]:
        most = scan.store.max_rows
        selects = [_first_of(scan, rows, scratch, most) for rows in failed if rows.count > most]
        selects += (
            [_of_all(scan, whole, scratch)] if (whole := [r for r in failed if r.count <= most]) else []
        )
        scan.store.insert("\nunion all\n".join(selects))
    return stored


def _first_of(scan: Scan, rows: FailingRows, scratch: Relation, most: int) -> str:
    outputs = rows.outputs(scan.dialect)
    every = scan.select(["*", f"{outputs['row_id']} as dq_row_id"], scratch, rows.condition)
    # The order makes a rerun keep the same rows.
    first = subquery(f"{every}\norder by dq_row_id limit {most}")
    return scan.select(aliased(outputs | {"row_id": "dq_row_id"}), first)


def _of_all(scan: Scan, failing: Sequence[FailingRows], scratch: Relation) -> str:
    """Reads the scratch table once for all rules, by pairing each row with the number of each."""
    dialect = scan.dialect

    def by_rule(sqls: Iterable[str]) -> str:
        numbers = map_reduce(enumerate(sqls), itemgetter(1), lambda pair: str(pair[0]))
        branches = [f"when dq_rule in ({', '.join(its)}) then {sql}" for sql, its in numbers.items()]
        return f"case {' '.join(branches)} end" if branches[1:] else next(iter(numbers))

    outputs = [rows.outputs(dialect) for rows in failing]
    return dialect.sql(
        _PAIRED.format(", ".join(f"({number})" for number in range(len(failing)))),
        outputs=map(Sql, aliased({name: by_rule(one[name] for one in outputs) for name in outputs[0]})),
        scratch=scratch,
        fails=Sql(by_rule(rows.condition or "true" for rows in failing)),
    )


def _store_fetched(scan: Scan, rows: FailingRows, scratch: Relation) -> FailingRows:
    names = dict.fromkeys(filter(None, [*rows.values.values(), rows.hashed_id]))
    texts = aliased({name: scan.dialect.as_text(name) for name in names}) or ["1 as one"]
    first = f"{scan.select(texts, scratch, rows.condition)}\norder by 1 limit {_most_fetched(scan)}"
    with scan.scratch(first) as few, scan.warehouse.fetched(few) as table:
        return store_rows(scan.local, [replace(rows, condition=None)], table)[0]


def capped(scan: Scan, grouped: str, verdicts: list[str], segments: list[str], kept: list[str]) -> str:
    """Shortens a pass's result before it is fetched. Of rows with the same verdicts, the later only count."""
    place = f"row_number() over (partition by {', '.join(verdicts)} order by {', '.join(kept)}) as dq_place"
    shown = {name: f"case when dq_place <= {_most_fetched(scan)} then {name} end" for name in kept}
    placed = subquery(scan.select(["*", place], subquery(grouped)))
    cut = subquery(scan.select([*verdicts, *segments, *aliased(shown), "dq_rows"], placed))
    keys = [*verdicts, *segments, *kept]
    return scan.select([*keys, "sum(dq_rows) as dq_rows"], cut, group_by=keys)


def _most_fetched(scan: Scan) -> int:
    return max(scan.store.max_rows if scan.store else 0, _LEAST_FETCHED)


def _personal_columns(scan: Scan, failing: Sequence[FailingRows], scratch: Relation) -> set[str]:
    optional = {rows.values[name] for rows in failing if rows.count for name in rows.rule.evidence.optional}
    tests = {sql: values_look_personal(scan.dialect.as_text(sql), scan.dialect) for sql in sorted(optional)}
    verdicts = scan.rows(scan.select(tests.values(), scratch))[0] if tests else ()
    return {sql for sql, is_personal in zip(tests, verdicts, strict=True) if is_personal}
