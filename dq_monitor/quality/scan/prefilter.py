"""Narrows a pass over a big table to its suspects, on an engine that can read columns twice cheaply.

A suspect is a row that some rule may not simply pass. Only suspects get full verdicts, so the counts stay
exact as long as the prefilter leaves out no such row.
"""

import re
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress

from dq_monitor.quality.rules.shapes import ForeignKey, RowCondition, Uniqueness
from dq_monitor.quality.scan.context import ONE_ROW, subquery
from dq_monitor.quality.scan.rule_group import RuleGroup, only_if
from dq_monitor.warehouse import QueryError, Sql

# A table with fewer rows needs no prefilter. As many rows are read to find the columns with few values.
PROBE_ROWS = 100_000
_FEW_VALUES = 0.1
# Sorting the keys' hashes takes less time and memory than grouping the keys.
_REPEATED_HASHES = """
    select dq_hash
    from (select dq_hash, lag(dq_hash) over (order by dq_hash) as dq_before from $hashes as hashes) as sorted
    where dq_hash = dq_before
"""


def find_prefilter(group: RuleGroup) -> "Prefilter | None":
    """Returns a prefilter if one is safe and pays, and if the queries that prepare it do not error."""
    compares_rows = any(isinstance(r.shape, RowCondition) and r.shape.compares_rows for r in group.rules)
    with suppress(QueryError):
        if not (compares_rows or group.scope.sample) and group.scan.warehouse.rereads_cheaply(group.relation):
            probe = subquery(f"{group.select(['1'])} limit {PROBE_ROWS}")
            return Prefilter(group) if group.scan.count(probe) == PROBE_ROWS else None
    return None


class Prefilter:
    """Builds the condition `is_suspect`, and adds the CTEs that it reads to those of the group."""

    def __init__(self, group: RuleGroup) -> None:
        self._group, self._scan, self._dialect = group, group.scan, group.scan.dialect
        self.ctes, self._types = dict(group.ctes), group.scan.warehouse.columns(group.relation)
        # The column of each rule that is a function of a single one, by the rule's position.
        self._columns = {
            position: rule.evidence.tested[0]
            for position, rule in enumerate(group.rules)
            if isinstance(rule.shape, RowCondition)
            and len(rule.evidence.tested) == 1
            and rule.evidence.tested[0] in self._types
            and not re.search(r"\b(select|from|random)\b", rule.shape.fails, re.IGNORECASE)
        }
        self._fails_null = self._verdicts_on_null()
        # For each rule, a value that is NULL in rows that it is certain to skip, and a condition for those.
        # They are counted, and not judged.
        self._needed = [self._needed_value(position) for position in range(len(group.rules))]
        self.blanks = [value and f"{value} is null" for value in self._needed]
        # It is one value, as a bare `or` in a `where` would pick out the undecided rows anew for each term.
        self.is_suspect = "coalesce(" + "\nor ".join(self._suspicions()) + ", false)"

    def totals_sql(self) -> str:
        """Builds a query for each rule's selected and blank rows by segment, with 0 for its failed rows."""
        segments, counts = self._group.segments.values(), []
        for condition, value in zip(self._group.filters, self._needed, strict=True):
            selected = f"count({only_if(condition, '1')})"
            counts += [selected, f"{selected} - count({only_if(condition, value)})" if value else "0", "0"]
        return self._group.select([*segments, *counts], group_by=segments)

    def _suspicions(self) -> list[str]:
        group, repetitive = self._group, self._repetitive_columns()
        suspicions, by_column = list[str](), defaultdict(list)
        for position, (rule, condition) in enumerate(zip(group.rules, group.filters, strict=True)):
            if self._columns.get(position) in repetitive and not condition:
                by_column[self._columns[position]].append(position)
            elif isinstance(rule.shape, Uniqueness):
                suspicions.append(self._has_repeated_key(rule.shape, condition))
            else:
                is_not_blank = f"not ({self.blanks[position] or 'false'})"
                suspicions.append(only_if(condition, f"coalesce({group.fails(position)}, {is_not_blank})"))
        return suspicions + [self._has_doubtful_value(*pair) for pair in by_column.items()]

    def _has_repeated_key(self, shape: Uniqueness, condition: str | None) -> str:
        key = self._dialect.sql("cast($hash >> 32 as uinteger)", hash=self._dialect.quick_hash(shape.keys))
        integers = (name for name, kind in self._types.items() if kind in ("INTEGER", "BIGINT"))
        if any(shape.keys == (self._dialect.quote(name),) for name in integers):
            # An integer key needs no hash, and is often stored in order already.
            key = Sql(f"coalesce({shape.keys[0]}, 0)")
        hashes = self._group.select([f"{key} as dq_hash"], only_if(condition, f"not ({shape.skips})"))
        repeated = self._dialect.sql(_REPEATED_HASHES, hashes=subquery(hashes))
        return self._is_among(only_if(condition, key), "dq_repeated", repeated)

    def _has_doubtful_value(self, column: str, positions: Sequence[int]) -> str:
        """Judges each distinct value of a column once, by all the rules at these positions."""
        name = self._dialect.quote(column)
        digest = self._dialect.quick_hash([name])
        not_passed = " or ".join(f"coalesce({self._group.fails(position)}, true)" for position in positions)
        values = self._group.select([f"{digest} as dq_hash"], group_by=[name])
        # The count keeps the engine from moving the test below the grouping, and so onto every row.
        doubtful = f"{values} having {only_if(f'count({name}) > 0', not_passed)}"
        or_null = f" or {name} is null" if any(self._fails_null[position] for position in positions) else ""
        return self._is_among(digest, "dq_doubtful", doubtful) + or_null

    def _is_among(self, digest: str, prefix: str, hashes: str) -> str:
        name = f"{prefix}_{len(self.ctes)}"
        self.ctes[name] = hashes
        return f"{digest} in (select dq_hash from {name})"

    def _verdicts_on_null(self) -> dict[int, bool | None]:
        """Tries each single-column rule on a NULL. It errors if a rule turns out to read another column."""
        group, verdicts = self._group, []
        for position, column in self._columns.items():
            null = f"select cast(null as {self._types[column]}) as {self._dialect.quote(column)}"
            verdict = self._scan.select([group.fails(position)], subquery(null, group.relation.name))
            verdicts.append(f"({verdict})")
        found = self._scan.rows(self._scan.select(verdicts, ONE_ROW))[0] if verdicts else ()
        return dict(zip(self._columns, found, strict=True))

    def _repetitive_columns(self) -> set[str]:
        """Finds the text columns with few values. Other types are quick to judge row by row."""
        dialect, columns = self._dialect, sorted(set(self._columns.values()))
        texts = {c: dialect.quote(c) for c in columns if self._types[c].lower() == dialect.types[str]}
        if not texts:
            return set()
        estimates = (dialect.sql("approx_count_distinct($name)", name=name) for name in texts.values())
        probe = subquery(f"{self._group.select(texts.values())} limit {PROBE_ROWS}")
        [counts] = self._scan.rows(self._scan.select(estimates, probe))
        return {name for name, count in zip(texts, counts, strict=True) if count <= _FEW_VALUES * PROBE_ROWS}

    def _needed_value(self, position: int) -> str | None:
        shape = self._group.rules[position].shape
        if isinstance(shape, Uniqueness):
            return only_if(f"not ({shape.skips})", "1")
        if isinstance(shape, ForeignKey):
            return shape.value
        skips_null = self._fails_null.get(position, True) is None
        return self._dialect.quote(self._columns[position]) if skips_null else None
