"""Masks what was stored in the clear. Each change can be made again, so the next run finishes one cut off."""

import json
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass
from datetime import date, datetime
from typing import NamedTuple

from dq_monitor.history.records import (
    Alert,
    Attempt,
    Departure,
    FailingRow,
    Feedback,
    Load,
    Metric,
    OutdatedFiles,
    Result,
    RuleDefinition,
    SegmentResult,
    Waiver,
    key_columns,
    row_key_of,
)
from dq_monitor.history.tables import COMPLETE_SCAN, History
from dq_monitor.privacy.policy import MASK, WITHHELD
from dq_monitor.warehouse.dialect import HASHED_ID

# Takes a rule's key and the SQL of each stored column, and gives the SQL of what may stay.
Protect = Callable[[str, Mapping[str, str]], Mapping[str, str]]


class Layout(NamedTuple):
    """The columns and key with which a rule's rows were stored. They may have changed over time."""

    rule_key: str
    row_columns: str
    row_key: str


@dataclass(frozen=True)
class _Change:
    """SQL over a stored row."""

    row_id: str
    row_values: str
    is_needed: str
    # Set if its rows get new ids.
    hashed_key: str | None


class Masking:
    def __init__(self, history: History, day: date) -> None:
        self._history, self._day = history, day
        self._warehouse, self._dialect = history.warehouse, history.warehouse.dialect
        self.has_changed = False

    def layouts(self, rule_keys: Collection[str]) -> list[Layout]:
        rows = self._warehouse.rows(
            "select distinct rule_key, row_columns, coalesce(row_key, '') "
            f"from {self._history.table(Result)} where row_columns is not null "
            f"and {self._among('rule_key', rule_keys)}"
        )
        return sorted(Layout(*row) for row in rows)

    def remove_unfinished_scans(self) -> None:
        """They never count, and may not even tell what their rows hold."""
        complete = f"select attempt_id from {self._history.table(Attempt)} where {COMPLETE_SCAN}"
        for kind in (FailingRow, Waiver, Departure, SegmentResult, Metric, Result):
            self._history.remove(kind, f"attempt_id not in ({complete})")

    def mask_rows(self, layouts: Iterable[Layout], protect: Protect) -> None:
        """With their ids, and with the messages of the rules whose rows are totals, which quote those."""
        changes: dict[_Change, list[Layout]] = defaultdict(list)
        for layout in layouts:
            if change := self._change(layout, protect):
                changes[change].append(layout)
        if not changes:
            return
        number = _case(
            (" or ".join(map(self._has_layout, alike)), str(n)) for n, alike in enumerate(changes.values())
        )
        numbers = f"select attempt_id, rule_key, {number} as dq_change from {self._history.table(Result)}"
        joined = f"left join ({numbers}) as changes using (attempt_id, rule_key)"

        def chosen(part: Callable[[_Change], str], otherwise: str) -> str:
            return _case(((f"dq_change = {n}", part(one)) for n, one in enumerate(changes)), otherwise)

        row_id = chosen(lambda change: change.row_id, "row_id")
        hashed = {
            one: change.hashed_key for change in changes for one in changes[change] if change.hashed_key
        }
        # The old ids are needed until the departures have followed them.
        self._follow_ids({layout.rule_key for layout in hashed}, row_id, joined)
        self._withhold_totals({layout.rule_key for alike in changes.values() for layout in alike})
        self._update(
            FailingRow,
            {"row_id": row_id, "row_values": chosen(lambda change: change.row_values, "row_values")},
            chosen(lambda change: change.is_needed, "false"),
            joined,
        )
        if hashed:
            literal = self._dialect.literal
            row_key = _case(((self._has_layout(one), literal(key)) for one, key in hashed.items()), "row_key")
            self._update(Result, {"row_key": row_key}, f"({row_key}) != row_key")

    def mask_segments(self, rule_keys: Collection[str], hides: Callable[[str, list[str]], bool]) -> None:
        """Each keeps its counts, under a name that tells it from the others and nothing more."""
        literal = self._dialect.literal
        stored = self._warehouse.rows(
            f"select distinct rule_key, segment_by from {self._history.table(SegmentResult)} "
            f"where {self._among('rule_key', rule_keys)}"
        )
        if hidden := [(key, names) for key, names in stored if hides(key, names.split(" / "))]:
            wanted = " or ".join(
                f"(rule_key = {literal(a)} and segment_by = {literal(b)})" for a, b in hidden
            )
            name = (
                f"{literal(MASK)} || substr({self._dialect.digest([self._history.salt(), 'segment'])}, 1, 8)"
            )
            self._update(SegmentResult, {"segment": name}, f"({wanted}) and {self._is_clear('segment')}")

    def series(self, rule_keys: Collection[str]) -> list[tuple[str, str]]:
        """The key and declaration of each that the monitors have stored."""
        rows = self._warehouse.rows(
            f"select distinct rule_key, declaration from {self._history.table(Metric)} "
            f"where {self._among('rule_key', rule_keys)}"
        )
        return [(key, declaration) for key, declaration in rows]

    def remove_series(self, series: Collection[tuple[str, str]]) -> None:
        """Without its segments or its values, nothing would be left of one."""
        if series:
            self._note_change(self._day)
            of_rules = self._among("rule_key", {key for key, _ in series})
            self._history.remove(Feedback, f"{of_rules} and period_start is not null")
            self._history.remove(Metric, self._among("rule_key || declaration", map("".join, series)))

    def withhold_errors(
        self, rule_keys: Collection[str], spared_table_ids: Collection[str], before: datetime
    ) -> None:
        """Only the word tells a stored error of an engine from our own messages, which quote no value."""
        literal = self._dialect.literal
        later = (
            f"select attempt_id from {self._history.table(Attempt)} "
            f"where attempt_id is not null and started_at >= {literal(before)}"
        )
        places = {
            Result: (self._among("rule_key", rule_keys), ["message", "cause", "domain_cause"]),
            Load: (f"not ({self._among('table_id', spared_table_ids)})", ["error"]),
            Attempt: ("true", ["message"]),
        }
        for kind, (is_concerned, names) in places.items():
            quotes = {name: self._dialect.matches(name, "[Ee]rror:", "") for name in names}
            self._update(
                kind,
                {name: _case([(quotes[name], literal(WITHHELD))], name) for name in names},
                f"{is_concerned} and attempt_id not in ({later}) and ({' or '.join(quotes.values())})",
            )

    def _change(self, layout: Layout, protect: Protect) -> _Change | None:
        dialect = self._dialect
        stored = {name: dialect.json_member("row_values", name) for name in json.loads(layout.row_columns)}
        shown = protect(layout.rule_key, stored)
        if not (changed := [name for name in stored if shown[name] != stored[name]]):
            return None
        key, row_id, hashed_key = key_columns(layout.row_key), "row_id", None
        is_needed = " or ".join(f"({shown[name]}) is distinct from {stored[name]}" for name in changed)
        if not key:
            row_id = dialect.digest(shown.values())
        elif layout.row_key == row_key_of(key, is_hashed=False) and (hidden := set(key) & set(changed)):
            is_done = " or ".join(f"{stored[name]} = {dialect.literal(MASK)}" for name in sorted(hidden))
            hashed = dialect.hashed_id([stored[name] for name in key], self._history.salt())
            row_id, hashed_key = _case([(is_done, "row_id")], hashed), row_key_of(key, is_hashed=True)
            is_needed += f" or ({row_id}) != row_id"
        return _Change(row_id, dialect.json_object(shown), f"({is_needed})", hashed_key)

    def _follow_ids(self, rule_keys: Collection[str], row_id: str, joined: str) -> None:
        if not rule_keys:
            return
        of_rules = self._among("rule_key", rule_keys)
        # A scan's waivers have served once it has stored its rows.
        self._history.remove(Waiver, of_rules)
        ids = (
            f"select rule_key, row_id, min({row_id}) as dq_id "
            f"from {self._history.table(FailingRow)} as failing {joined} "
            f"where {of_rules} group by rule_key, row_id"
        )
        # One whose row has been forgotten is followed no more.
        is_lost = f"dq_id is null and not {self._dialect.matches('row_id', HASHED_ID, '')}"
        self._update(
            Departure,
            {"row_id": f"coalesce(dq_id, {self._dialect.hashed_id(['row_id'], self._history.salt())})"},
            f"{of_rules} and (dq_id != row_id or ({is_lost}))",
            f"left join ({ids}) as ids using (rule_key, row_id)",
        )

    def _withhold_totals(self, rule_keys: Collection[str]) -> None:
        withheld, table = self._dialect.literal(WITHHELD), self._history.table
        of_rules = f"{self._among('rule_key', rule_keys)} and message != {withheld}"
        quotes = (
            f"{of_rules} and status != 'error' and rows_evaluated is null and {self._is_clear('message')}"
        )
        # A comparison's result has no message, but its alert quotes its rows.
        alerted = (
            f"select rule_key from {table(Result)} where {quotes} union all "
            f"select rule_key from {table(RuleDefinition)} "
            "where monitor_grain is not null and test_kind != 'dq.outliers'"
        )
        self._update(Alert, {"message": withheld}, f"{of_rules} and rule_key in ({alerted})")
        self._update(Result, {"message": withheld}, quotes)

    def _update(self, kind: type, changes: Mapping[str, str], condition: str, joined: str = "") -> None:
        [(count, first_day)] = self._warehouse.rows(
            f"select count(*), min(run_date) from {self._history.table(kind)} as stored {joined} "
            f"where {condition}"
        )
        if count:
            self._note_change(first_day or self._day)
            self._history.update(kind, changes, condition, joined)

    def _note_change(self, first_day: date) -> None:
        """Before it is made, since afterwards nothing tells that the files have more."""
        self._history.add([OutdatedFiles(first_day)])
        self.has_changed = True

    def _has_layout(self, layout: Layout) -> str:
        key, columns, row_key = map(self._dialect.literal, layout)
        return f"(rule_key = {key} and row_columns = {columns} and coalesce(row_key, '') = {row_key})"

    def _is_clear(self, sql: str) -> str:
        return f"strpos({sql}, {self._dialect.literal(MASK)}) = 0"

    def _among(self, sql: str, texts: Iterable[str]) -> str:
        listed = ", ".join(map(self._dialect.literal, sorted(texts)))
        return f"{sql} in ({listed})" if listed else "false"


def _case(branches: Iterable[tuple[str, str]], otherwise: str = "null") -> str:
    return f"case {' '.join(f'when {when} then {then}' for when, then in branches)} else {otherwise} end"
