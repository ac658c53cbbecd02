"""A rule's failing rows on their way into the history: masked, identified and capped in the warehouse."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from dq_monitor.history import Result
from dq_monitor.rules.shapes import MASK, Rule
from dq_monitor.scan.context import Scan, Store
from dq_monitor.warehouse import Dialect


@dataclass(frozen=True)
class FailingRows:
    rule: Rule
    count: int
    # A `from` clause that holds them, and each column's text in it.
    source: str
    values: Mapping[str, str]
    # To be masked as well as the sensitive columns.
    derived_from_sensitive: frozenset[str] = frozenset()

    def noted_in(self, result: Result, store: Store | None) -> Result:
        if not store:
            return result
        stored, key = min(self.count, store.max_rows), self._key()
        if stored < self.count:
            cut = f"Only {stored:,} of the {self.count:,} failing rows are kept."
            result = replace(result, message=" ".join(filter(None, (result.message, cut))))
        return replace(
            result,
            rows_stored=stored,
            row_columns=json.dumps(list(self.values)),
            row_key=(f"hash({'|'.join(key)})" if self._hides(key) else "|".join(key)) or None,
        )

    def select(self, dialect: Dialect, store: Store) -> str:
        shown = self._shown(dialect)
        rows = f"select *, {self.row_id(dialect, store)} as dq_row_id\n{self.source}"
        if self.count > store.max_rows:
            # The order makes a rerun keep the same rows.
            rows += f"\norder by dq_row_id limit {store.max_rows}"
        return (
            f"select {dialect.literal(self.rule.key)} as rule_key, dq_row_id as row_id, "
            f"{dialect.json_object(shown)} as row_values from ({rows}) as kept"
        )

    def row_id(self, dialect: Dialect, store: Store) -> str:
        if key := self._key():
            return record_id([self.values[name] for name in key], dialect, store, is_hidden=self._hides(key))
        return dialect.digest(self._shown(dialect).values())

    def _shown(self, dialect: Dialect) -> dict[str, str]:
        return {
            name: f"case when {sql} is not null then {dialect.literal(MASK)} end"
            if self._hides([name])
            else sql
            for name, sql in self.values.items()
        }

    def _key(self) -> list[str]:
        """Empty unless the rows hold every column of the row key."""
        names = {name.lower(): name for name in self.values}
        key = [names.get(name.lower(), "") for name in self.rule.evidence.key]
        return key if all(key) else []

    def _hides(self, names: Sequence[str]) -> bool:
        return self.rule.evidence.hides(*names) or not self.derived_from_sensitive.isdisjoint(names)


def record_id(texts: Sequence[str], dialect: Dialect, store: Store, *, is_hidden: bool) -> str:
    return dialect.digest([store.salt, *texts]) if is_hidden else dialect.record_id(texts)


def keep(scan: Scan, failing: Sequence[FailingRows]) -> None:
    """In one statement, so that a pass which errors and is split has stored nothing."""
    if scan.store and (selects := [rows.select(scan.dialect, scan.store) for rows in failing if rows.count]):
        scan.store.insert("\nunion all\n".join(selects))
