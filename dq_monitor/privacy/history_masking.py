"""Masks what the history stored before a column became sensitive.

Each change can safely be made again, so the next run finishes one that was cut off.
"""

import json
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping
from datetime import date, datetime
from operator import itemgetter
from typing import Any, NamedTuple

from more_itertools import map_reduce

from dq_monitor.history import records
from dq_monitor.history.records import (
    FailingRow,
    Finding,
    Metric,
    Result,
    SegmentResult,
    key_columns,
    row_key_of,
)
from dq_monitor.history.tables import History
from dq_monitor.privacy.policy import MASK, WITHHELD
from dq_monitor.warehouse.dialect import HASHED_ID, Sql

# Takes a rule's key and the SQL of each stored column, and returns the SQL of what may stay.
Protect = Callable[[str, Mapping[str, str]], Mapping[str, str]]


class Layout(NamedTuple):
    """The columns and key with which a rule's rows were stored. They may have changed over time."""

    rule_key: str
    row_columns: str
    row_key: str


class _Change(NamedTuple):
    """How to mask the rows of one layout, as SQL over a stored failing row."""

    row_id: str
    row_values: str
    is_needed: str
    # The results' new row_key, if the rows get hashed ids.
    hashed_key: str | None


class HistoryMasker:
    """The ways to mask each of the history's tables. The pipeline decides which rules need them."""

    def __init__(self, history: History, day: date) -> None:
        self._history, self._day, self._dialect = history, day, history.warehouse.dialect
        self._sql, self._literal = history.sql, self._dialect.literal
        self.has_changed = False

    def layouts(self, rule_keys: Collection[str]) -> list[Layout]:
        rows = self._distinct(Result, "row_columns, coalesce(row_key, '')", rule_keys)
        return sorted(Layout(key, columns, row_key) for key, columns, row_key in rows if columns is not None)

    def remove_unfinished_scans(self) -> None:
        """Removes what unfinished scans stored. It never counts, and nothing may tell what its rows hold."""
        is_unfinished = self._sql("attempt_id not in (select attempt_id from $complete_scans as scans)")
        for kind in (FailingRow, records.Waiver, records.Departure, SegmentResult, Metric, Result):
            self._history.remove(kind, is_unfinished)

    def mask_rows(self, layouts: Iterable[Layout], protect: Protect) -> None:
        """Masks failing rows and their ids, and withholds the messages that quote them."""
        changes: dict[_Change, list[Layout]] = defaultdict(list)
        for layout in layouts:
            if change := self._change(layout, protect):
                changes[change].append(layout)
        if not changes:
            return
        conditions = (" or ".join(map(self._has_layout, alike)) for alike in changes.values())
        number = _case((condition, str(n)) for n, condition in enumerate(conditions))
        numbers = self._sql("select attempt_id, rule_key, $number as dq_change from $results", number=number)
        joined = f"left join ({numbers}) as changes using (attempt_id, rule_key)"

        def chosen(part: Callable[[_Change], str], otherwise: str) -> str:
            return _case(((f"dq_change = {n}", part(one)) for n, one in enumerate(changes)), otherwise)

        row_id = chosen(lambda change: change.row_id, "row_id")
        hashed = {one: new.hashed_key for new in changes for one in changes[new] if new.hashed_key}
        # The old ids are needed until the departures have followed them.
        self._follow_ids({layout.rule_key for layout in hashed}, row_id, joined)
        self._withhold_totals({layout.rule_key for alike in changes.values() for layout in alike})
        values = {"row_id": row_id, "row_values": chosen(lambda change: change.row_values, "row_values")}
        self._update(FailingRow, values, chosen(lambda change: change.is_needed, "false"), joined)
        if hashed:
            key = _case(((self._has_layout(one), self._literal(hashed[one])) for one in hashed), "row_key")
            self._update(Result, {"row_key": key}, f"({key}) != row_key")

    def mask_segments(self, rule_keys: Collection[str], hides: Callable[[str, list[str]], bool]) -> None:
        """Gives each sensitive segment a name that only tells it from the others. Its counts stay."""
        hidden = " or ".join(
            self._sql("(rule_key = $key and segment_by = $names)", key=key, names=names)
            for key, names in self._distinct(SegmentResult, "segment_by", rule_keys)
            if hides(key, names.split(" / "))
        )
        if hidden:
            is_named = Sql(f"({hidden}) and {self._is_clear('segment')}")
            named = self._sql("select rule_key from $segment_results where $is_named", is_named=is_named)
            self._update(Finding, {"told_sizes": "null"}, f"told_sizes is not null and rule_key in ({named})")
            digest = self._dialect.digest([self._history.salt(), "segment"])
            name = self._sql("$mask || substr($digest, 1, 8)", mask=MASK, digest=digest)
            self._update(SegmentResult, {"segment": name}, is_named)

    def profiled_columns(self) -> dict[str, list[str]]:
        """Returns every column that has a stored profile or cause, by its table's id."""
        template = """
            select table_id, column_name from $column_profiles union distinct
            select table_id, column_name from $failure_causes"""
        return map_reduce(self._history.query(template), itemgetter(0), itemgetter(1))

    def mask_profiles(
        self, hidden: Collection[tuple[str, str]], unnamed: Collection[tuple[str, str]]
    ) -> None:
        """Takes out all that tells of some columns' values, and all of those whose names may be values."""
        is_hidden, is_unnamed = (
            self._among("table_id || '/' || column_name", map("/".join, some)) for some in (hidden, unnamed)
        )
        self._history.remove(records.FailureCause, f"{is_hidden} or {is_unnamed}")
        self._history.remove(records.ColumnProfile, is_unnamed)
        self._history.blank_profiles(is_hidden)

    def series(self, rule_keys: Collection[str]) -> list[tuple[str, str]]:
        """Returns the rule key and declaration of each series that these monitors have stored."""
        return self._distinct(Metric, "declaration", rule_keys)

    def remove_series(self, series: Collection[tuple[str, str]]) -> None:
        """Deletes monitors' series, since without its segments or values nothing would be left of one."""
        if series:
            self._note_change(self._day)
            of_rules = self._among("rule_key", {key for key, _ in series})
            self._history.remove(records.Feedback, f"{of_rules} and period_start is not null")
            self._history.remove(Metric, self._among("rule_key || declaration", map("".join, series)))

    def withhold_errors(
        self, rule_keys: Collection[str], spared_table_ids: Collection[str], before: datetime
    ) -> None:
        """Withholds the engine's stored errors. Only "error:" tells them from ours, which quote no value."""
        later = "select attempt_id from $attempts where attempt_id is not null and started_at >= $before"
        is_earlier = f"attempt_id not in ({self._sql(later, before=before)})"
        for kind, is_concerned, names in (
            (Result, self._among("rule_key", rule_keys), ["message", "cause", "domain_cause"]),
            (records.Load, f"not ({self._among('table_id', spared_table_ids)})", ["error"]),
            (records.Attempt, "true", ["message"]),
        ):
            quotes = {name: self._dialect.matches(name, "[Ee]rror:", "") for name in names}
            texts = {name: _case([(quotes[name], self._literal(WITHHELD))], name) for name in names}
            self._update(kind, texts, f"{is_concerned} and {is_earlier} and ({' or '.join(quotes.values())})")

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
            is_done = " or ".join(f"{stored[name]} = {self._literal(MASK)}" for name in sorted(hidden))
            hashed = dialect.hashed_id([stored[name] for name in key], self._history.salt())
            row_id, hashed_key = _case([(is_done, "row_id")], hashed), row_key_of(key, is_hashed=True)
            is_needed += f" or ({row_id}) != row_id"
        return _Change(row_id, dialect.json_object(shown), f"({is_needed})", hashed_key)

    def _follow_ids(self, rule_keys: Collection[str], row_id: str, joined: str) -> None:
        """Gives departures the new ids of their rows. One whose row is no longer stored gets a hash."""
        if not rule_keys:
            return
        of_rules, rows = self._among("rule_key", rule_keys), self._stored(FailingRow, joined)
        # A scan's waivers have served once it has stored its rows.
        self._history.remove(records.Waiver, of_rules)
        template = "select rule_key, row_id, min($new) as dq_id from $rows where $of_rules group by 1, 2"
        ids = self._sql(template, new=Sql(row_id), rows=rows, of_rules=of_rules)
        is_lost = f"dq_id is null and not {self._dialect.matches('row_id', HASHED_ID, '')}"
        self._update(
            records.Departure,
            {"row_id": f"coalesce(dq_id, {self._dialect.hashed_id(['row_id'], self._history.salt())})"},
            f"{of_rules} and (dq_id != row_id or ({is_lost}))",
            f"left join ({ids}) as ids using (rule_key, row_id)",
        )

    def _withhold_totals(self, rule_keys: Collection[str]) -> None:
        """Withholds the messages of rules whose failing rows are totals, since the messages quote those."""
        withheld, is_clear = self._literal(WITHHELD), self._is_clear("message")
        of_rules = f"{self._among('rule_key', rule_keys)} and message != {withheld}"
        quotes = Sql(f"{of_rules} and status != 'error' and rows_evaluated is null and {is_clear}")
        # A comparison's result has no message, but its alert quotes its rows.
        template = """
            select rule_key from $results where $quotes union all
            select rule_key from $rule_definitions
            where monitor_grain is not null and test_kind != 'dq.outliers'"""
        alerted = self._sql(template, quotes=quotes)
        self._update(records.Alert, {"message": withheld}, f"{of_rules} and rule_key in ({alerted})")
        escalation = _case([("escalation is not null", withheld)])
        found = {"message": withheld, "escalation": escalation, "told_sizes": "null"}
        self._update(Finding, found, f"{of_rules} and rule_key in ({alerted})")
        self._update(Result, {"message": withheld}, quotes)

    def _distinct(self, kind: type, columns: str, rule_keys: Collection[str]) -> list[tuple[Any, ...]]:
        template = "select distinct rule_key, $columns from $rows where $of_rules"
        of_rules = self._among("rule_key", rule_keys)
        return self._history.query(template, columns=Sql(columns), rows=self._stored(kind), of_rules=of_rules)

    def _update(self, kind: type, changes: Mapping[str, str], condition: str, joined: str = "") -> None:
        template, rows = "select count(*), min(run_date) from $rows where $wanted", self._stored(kind, joined)
        [(count, first_day)] = self._history.query(template, rows=rows, wanted=Sql(condition))
        if count:
            self._note_change(first_day or self._day)
            self._history.update(kind, changes, condition, joined)

    def _note_change(self, first_day: date) -> None:
        """Records that the exported files are out of date. It comes first, since later nothing shows it."""
        self._history.add([records.OutdatedFiles(first_day)])
        self.has_changed = True

    def _stored(self, kind: type, joined: str = "") -> Sql:
        return Sql(f"{self._history.table(kind)} as stored {joined}")

    def _has_layout(self, layout: Layout) -> str:
        key, columns, row_key = map(self._literal, layout)
        return f"(rule_key = {key} and row_columns = {columns} and coalesce(row_key, '') = {row_key})"

    def _is_clear(self, column: str) -> Sql:
        return self._sql("strpos($column, $mask) = 0", column=Sql(column), mask=MASK)

    def _among(self, sql: str, texts: Iterable[str]) -> Sql:
        texts = sorted(texts)
        return self._sql("$value in ($texts)" if texts else "false", value=Sql(sql), texts=texts)


def _case(branches: Iterable[tuple[str, str]], otherwise: str = "null") -> Sql:
    return Sql(f"case {' '.join(f'when {when} then {then}' for when, then in branches)} else {otherwise} end")
