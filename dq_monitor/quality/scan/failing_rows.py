"""A rule's failing rows on their way into the history: masked, identified and capped in the warehouse."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

from dq_monitor.history import Result
from dq_monitor.history.records import row_key_of
from dq_monitor.privacy.policy import Evidence, values_look_personal
from dq_monitor.quality.rules.shapes import Rule
from dq_monitor.quality.scan.context import Scan, Store
from dq_monitor.warehouse import Dialect


class ScratchColumns:
    """The values that a scratch table holds. They are masked already, since others may be able to read it."""

    def __init__(self, scan: Scan) -> None:
        self._scan = scan
        # By SQL.
        self.aliases: dict[str, str] = {}

    def add(self, sql: str) -> str:
        return self.aliases.setdefault(sql, f"dq_kept_{len(self.aliases)}")

    def add_hash(self, sqls: Iterable[str]) -> str:
        dialect, store = self._scan.dialect, self._scan.store
        assert store
        return self.add(dialect.hashed_id(list(map(dialect.as_text, sqls)), store.salt))

    def rows_of(self, rule: Rule, evidence: Evidence, columns: Mapping[str, str]) -> "FailingRows":
        """`columns` has the SQL of each one that the evidence keeps."""
        dialect, store, key = self._scan.dialect, self._scan.store, evidence.key_among(columns)
        values = {name: self.add(sql) for name, sql in evidence.protected(columns, dialect).items()}
        hashed_id = (
            self.add_hash(map(columns.__getitem__, key)) if store and key and evidence.hashes_key else None
        )
        return FailingRows(replace(rule, evidence=evidence), values, hashed_id)


@dataclass(frozen=True)
class FailingRows:
    rule: Rule
    # The SQL of each column, and of a row's id if that is a hash.
    values: Mapping[str, str]
    hashed_id: str | None = None
    count: int = 0
    # A `from` clause that holds them.
    source: str = ""

    def found(self, count: int, source: str) -> Self:
        return replace(self, count=count, source=source)

    def noted_in(self, result: Result, store: Store | None) -> Result:
        if not store:
            return result
        stored, evidence = min(self.count, store.max_rows), self.rule.evidence
        if stored < self.count:
            result = result.with_note(f"Only {stored:,} of the {self.count:,} failing rows are kept.")
        return replace(
            result,
            rows_stored=stored,
            row_columns=json.dumps(list(self.values)),
            row_key=row_key_of(evidence.key_among(self.values), is_hashed=evidence.hashes_key),
        )

    def select(self, dialect: Dialect, store: Store) -> str:
        rows = f"select *, {self.row_id(dialect)} as dq_row_id\n{self.source}"
        if self.count > store.max_rows:
            # The order makes a rerun keep the same rows.
            rows += f"\norder by dq_row_id limit {store.max_rows}"
        return (
            f"select {dialect.literal(self.rule.key)} as rule_key, dq_row_id as row_id, "
            f"{dialect.json_object(self._texts(dialect))} as row_values from ({rows}) as kept"
        )

    def row_id(self, dialect: Dialect) -> str:
        texts = self._texts(dialect)
        if key := self.rule.evidence.key_among(texts):
            return self.hashed_id or dialect.record_id([texts[name] for name in key])
        return dialect.digest(texts.values())

    def _texts(self, dialect: Dialect) -> dict[str, str]:
        return {name: dialect.as_text(sql) for name, sql in self.values.items()}


def keep(scan: Scan, failing: Sequence[FailingRows], scratch: str) -> list[FailingRows]:
    """Gives them as they were kept. `scratch` is a `from` clause for all of them together.

    It takes one statement, so that a pass which errors and is split has stored nothing.
    """
    if not scan.store:
        return list(failing)
    personal = _personal_columns(scan, failing, scratch)
    kept = [
        replace(
            rows,
            values={
                name: sql
                for name, sql in rows.values.items()
                if sql not in personal or name not in rows.rule.evidence.optional
            },
        )
        for rows in failing
    ]
    if selects := [rows.select(scan.dialect, scan.store) for rows in kept if rows.count]:
        scan.store.insert("\nunion all\n".join(selects))
    return kept


def _personal_columns(scan: Scan, failing: Sequence[FailingRows], scratch: str) -> set[str]:
    optional = {rows.values[name] for rows in failing if rows.count for name in rows.rule.evidence.optional}
    if not (columns := sorted(optional)):
        return set()
    tests = (values_look_personal(scan.dialect.as_text(sql), scan.dialect) for sql in columns)
    [verdicts] = scan.rows(f"select {', '.join(tests)} {scratch}")
    return {sql for sql, is_personal in zip(columns, verdicts, strict=True) if is_personal}
