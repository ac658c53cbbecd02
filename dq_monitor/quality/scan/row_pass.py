"""Evaluates a group of row rules in one pass over their table, which gives both counts and failing rows.

Each rule's verdict on a row takes two bits of a number. Rows that fail nothing are grouped by that number,
and the others are kept one by one, so the better the data, the smaller the scratch table that results.
"""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import replace
from fractions import Fraction
from functools import cache
from math import ceil
from typing import NamedTuple

from more_itertools import chunked, map_reduce

from dq_monitor.history.records import Result, SegmentResult
from dq_monitor.project import Tolerance
from dq_monitor.quality.rules.shapes import DIFFERENCE, MISSING_HERE, RowCondition, Rule, Uniqueness
from dq_monitor.quality.scan.context import Scan, aliased, subquery
from dq_monitor.quality.scan.failing_rows import FailingRows, capped, numbered_aliases, store_rows
from dq_monitor.quality.scan.outcomes import Outcome, dbt_verdict, scored, with_scope_noted, without_rows
from dq_monitor.quality.scan.prefilter import Prefilter, find_prefilter
from dq_monitor.quality.scan.rule_group import RuleGroup, only_if
from dq_monitor.warehouse import Dialect, QueryError, Relation, Sql

MAX_SEGMENTS = 10_000
# A row that the rule's filter leaves out has verdict 0.
_PASSED, _SKIPPED, _FAILED = 1, 2, 3
_RULES_PER_NUMBER = 31
# Arithmetic evaluates the condition once, where `case x when … when …` would repeat it.
_VERDICT = f"coalesce($fails * {_FAILED - _PASSED} + {_PASSED}, $on_null)"
_HAS_A_FAILURE = f"(($number & ($number >> 1)) & {int('01' * _RULES_PER_NUMBER, 2)}) != 0"
_GROUPED = """
    select $names, count(*) as dq_rows
    from (select $kept from ($flagged) as dq_flagged) as dq_kept
    group by $names
"""


class TooManySegments(Exception):
    """Raised before any failing row is stored, so that the pass can be run again without segments."""


class PassResult(NamedTuple):
    outcomes: list[Outcome]
    # A query for the identity of each row that fails a rule and is not waived, as dq_identity_0 and so on.
    unclean_rows: str | None = None
    # The number of records that the table lacks, without the waived ones. They are not in that query.
    missing: int = 0


class RowPass:
    """One pass. `identity` has the expressions that match a row across passes, and whether to hash each."""

    def __init__(self, scan: Scan, rules: Sequence[Rule], identity: Mapping[str, bool]) -> None:
        self._scan, self._group, self._positions = scan, RuleGroup(scan, rules), range(len(rules))
        # The values that are read from every row, and what the scratch table keeps of them for a failing row.
        read, kept = self._read, self._kept = numbered_aliases("dq_value"), numbered_aliases("dq_kept")
        # What rows are counted by, besides their verdicts.
        full = self._group.full_lookup
        self._labels = self._group.segments | ({DIFFERENCE: full.added[DIFFERENCE]} if full else {})
        self._failing = []
        for position, rule in enumerate(rules):
            values = {name: self._group.table.scalar(name) for name in rule.evidence.columns}
            if lookup := self._group.lookups.get(position):
                values |= {name: Sql(sql) for name, sql in lookup.added.items()}
            columns = {name: read[sql] for name, sql in values.items() if scan.store}
            self._failing.append(FailingRows.planned(scan, rule, columns, kept))
        self._identity = {
            f"dq_identity_{number}": kept[scan.hashed_id([read[sql]]) if is_hashed else read[sql]]
            for number, (sql, is_hashed) in enumerate(identity.items())
        }

    def statements(self) -> list[str]:
        self._group.group_repeated_keys(subquery)
        prefilter = find_prefilter(self._group)
        return [self._sql(prefilter), prefilter.totals_sql()] if prefilter else [self._sql(None)]

    def run(self, scratches: ExitStack) -> PassResult:
        """Runs the pass and stores its failing rows. Its scratch table lasts until `scratches` is closed."""
        scan = self._scan
        self._group.group_repeated_keys(
            lambda sql: scratches.enter_context(scan.warehouse.in_memory(scan.pinned(sql)))
        )
        if prefilter := find_prefilter(self._group):
            # Only the plain pass may blame a rule for an error.
            with suppress(QueryError):
                return self._run(prefilter, scratches)
        return self._run(None, scratches)

    def _sql(self, prefilter: Prefilter | None) -> str:
        group, dialect = self._group, self._scan.dialect
        terms = [self._verdict_bits(n, prefilter.blanks[n] if prefilter else None) for n in self._positions]
        sums = map(dialect.long_sum, chunked(terms, _RULES_PER_NUMBER))
        numbers = {f"dq_verdicts_{index}": sql for index, sql in enumerate(sums)}
        outputs = aliased(numbers | self._labels | {alias: sql for sql, alias in self._read.items()})
        judged = group.select(outputs, prefilter.is_suspect if prefilter else None)
        ctes = {**(prefilter or group).ctes, "dq_judged": dialect.evaluated_once(judged)}

        kept = {alias: only_if("dq_fails", dialect.as_text(sql)) for sql, alias in self._kept.items()}
        if kept:
            # A random id keeps equal failing rows from being grouped into one.
            kept["dq_row"] = only_if("dq_fails", dialect.unique_id)
        fails_any = " or ".join(dialect.sql(_HAS_A_FAILURE, number=Sql(name)) for name in numbers)
        grouped: str = dialect.sql(
            _GROUPED,
            names=[Sql(name) for name in (*numbers, *self._labels, *kept)],
            kept=map(Sql, [*numbers, *self._labels, *aliased(kept)]),
            flagged=Sql(dialect.evaluated_once(f"select *, {fails_any} as dq_fails from dq_judged")),
        )
        if kept and self._scan.warehouse.target.is_only_read:
            grouped = capped(self._scan, grouped, list(numbers), list(self._labels), list(kept))
        return "with " + ",\n".join(f"{name} as (\n{sql}\n)" for name, sql in ctes.items()) + f"\n{grouped}"

    def _verdict_bits(self, position: int, blank: str | None) -> str:
        """Returns SQL for a rule's verdict on a row, shifted to its place in the number."""
        # The prefilter counts blank rows itself.
        on_null = f"case when {blank} then {_PASSED} else {_SKIPPED} end" if blank else _SKIPPED
        fails = self._scan.dialect.as_bit(self._group.fails(position))
        verdict = self._scan.dialect.sql(_VERDICT, fails=fails, on_null=Sql(on_null))
        if condition := self._group.filters[position]:
            verdict = Sql(f"case when {condition} then {verdict} else 0 end")
        return f"{verdict} * {4 ** (position % _RULES_PER_NUMBER)}"

    def _run(self, prefilter: Prefilter | None, scratches: ExitStack) -> PassResult:
        scan, store, dialect = self._scan, self._scan.store, self._scan.local.dialect
        scratch = scratches.enter_context(scan.scratch(self._sql(prefilter)))
        scratch = scratches.enter_context(scan.warehouse.fetched(scratch))
        counts = self._counts(scratch, prefilter)
        outcomes, failing, is_unclean = [], [], []
        for position, rows in enumerate(self._failing):
            outcomes.append(_outcome(scan, rows.rule, {name: row[position] for name, row in counts.items()}))
            count, fails = outcomes[-1].result.rows_failed, f"{_verdict_of(position, dialect)} = {_FAILED}"
            # Rows that `capped` has left only to count have no values.
            is_shown = f"{fails} and dq_row is not null" if self._kept else fails
            failing.append(replace(rows, count=count, condition=is_shown) if count else rows)
            if count and store:
                waived = store.waived.get(rows.rule.key)
                is_open = f" and ({rows.row_id(dialect)}) not in ({waived})" if waived else ""
                is_unclean.append(f"({fails}{is_open})")
        for position, rows in enumerate(store_rows(scan.local, failing, scratch)):
            result = rows.noted_in(with_scope_noted(outcomes[position].result, rows.rule), store)
            outcomes[position] = replace(outcomes[position], result=result)
        where, missing = " or ".join(is_unclean), 0
        if self._group.full_lookup and failing[0].count:
            outcomes = [replace(outcomes[0], result=outcomes[0].result.with_note(self._differences(scratch)))]
            if where:
                missing = scan.local.count(scratch, where, f"{DIFFERENCE} = '{MISSING_HERE}'")
                where += f" and {DIFFERENCE} != '{MISSING_HERE}'"
        unclean = scan.select(aliased(self._identity) or ["1"], scratch, where)
        return PassResult(outcomes, unclean if where else None, missing)

    def _differences(self, scratch: Relation) -> str:
        local, is_failing = self._scan.local, f"{DIFFERENCE} is not null"
        counts = local.rows(local.select([DIFFERENCE, "sum(dq_rows)"], scratch, is_failing, group_by=["1"]))
        return ", ".join(f"{int(count):,} {kind}" for kind, count in sorted(counts)) + "."

    def _counts(self, scratch: Relation, prefilter: Prefilter | None) -> dict[str | None, list[list[int]]]:
        """Counts the selected, skipped and failed rows, by segment and then by rule."""
        local, segments, sums = self._scan.local, list(self._group.segments), []
        for verdict in (_verdict_of(position, local.dialect) for position in self._positions):
            # After a prefilter the pass has seen only suspects, and the selected rows come from the totals.
            selected = "false" if prefilter else f"{verdict} > 0"
            for test in (selected, f"{verdict} = {_SKIPPED}", f"{verdict} = {_FAILED}"):
                sums.append(f"coalesce(sum({only_if(test, 'dq_rows')}), 0)")
        limit, width = f" limit {MAX_SEGMENTS + 1}", len(segments)
        # Most failing rows have the same verdicts as many others.
        keys = [
            *segments,
            *(f"dq_verdicts_{n}" for n in range(ceil(len(self._positions) / _RULES_PER_NUMBER))),
        ]
        alike = subquery(local.select([*keys, "sum(dq_rows) as dq_rows"], scratch, group_by=keys))
        judged = local.rows(local.select([*segments, *sums], alike, group_by=segments) + limit)
        totals = self._scan.rows(prefilter.totals_sql() + limit) if prefilter else []
        if max(len(judged), len(totals)) > MAX_SEGMENTS:
            raise TooManySegments(
                f"segment_by gives more than {MAX_SEGMENTS:,} segments, so none are kept. Choose columns "
                "with fewer values."
            )
        found = map_reduce(judged + totals, lambda row: _segment_name(row[:width]), lambda row: row[width:])
        return {name: list(chunked(map(sum, zip(*rows, strict=True)), 3)) for name, rows in found.items()}


@cache
def _verdict_of(position: int, dialect: Dialect) -> str:
    """Returns SQL that takes a rule's verdict back out of its number, in the scratch table."""
    index, place = divmod(position, _RULES_PER_NUMBER)
    return dialect.sql("(($number >> $bits) & 3)", number=Sql(f"dq_verdicts_{index}"), bits=2 * place)


def _segment_name(values: Sequence[str | None]) -> str | None:
    if all(value is None for value in values):
        return None
    return " / ".join("(null)" if value is None else value for value in values)


def _outcome(scan: Scan, rule: Rule, counts: Mapping[str | None, list[int]]) -> Outcome:
    segments = tuple(
        SegmentResult(rule.key, " / ".join(rule.scope.segment_by), name, selected - skipped, failed, skipped)
        for name, (selected, skipped, failed) in counts.items()
        if selected
    )
    evaluated, failed = sum(s.rows_evaluated for s in segments), sum(s.rows_failed for s in segments)
    result = Result(rule.key, "no_data", evaluated, failed, sum(s.rows_skipped for s in segments))
    if evaluated:
        dbt = dbt_verdict(scan, rule, _rows_dbt_returns(scan, rule, failed))
        outcome = scored(rule, result, Fraction(evaluated - failed, evaluated), dbt)
    else:
        outcome = without_rows(scan, rule, result)
    return replace(outcome, segments=segments) if rule.scope.segment_by else outcome


def _rows_dbt_returns(scan: Scan, rule: Rule, failed: int) -> int:
    """Counts as dbt does, some of whose tests return each bad value once. Only a tolerance needs that."""
    shape, values = rule.shape, rule.shape.keys if isinstance(rule.shape, Uniqueness) else ()
    if isinstance(shape, RowCondition) and shape.dbt_counts:
        values = (shape.dbt_counts,)
    if not (failed and values) or rule.tolerance == Tolerance():
        return failed
    alone = RuleGroup(scan, [rule])
    keys = {f"dq_key_{number}": sql for number, sql in enumerate(alone.table.partition_keys(values))}
    judged = subquery(alone.select(aliased(keys | {"dq_fails": alone.fails(0)})))
    return scan.count(subquery(scan.select(keys, judged, "dq_fails", group_by=keys)))
