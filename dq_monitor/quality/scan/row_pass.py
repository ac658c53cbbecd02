"""Judges a table's row rules in one pass, which yields both the counts and the failing rows.

Each rule's verdict on a row takes two bits of a number. Rows that fail nothing are grouped by that number,
and the others are kept one by one, so the result is as small as the data is good.
"""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Self

from dq_monitor.history import Result, SegmentResult
from dq_monitor.project import Tolerance
from dq_monitor.quality.rules.shapes import RowCondition, Rule, Uniqueness
from dq_monitor.quality.scan.context import Scan
from dq_monitor.quality.scan.failing_rows import FailingRows, ScratchColumns, keep
from dq_monitor.quality.scan.judging import Judging
from dq_monitor.quality.scan.scope import marked
from dq_monitor.quality.scan.shortcut import Shortcut, find_shortcut
from dq_monitor.quality.scan.verdict import Outcome, dbt_verdict, scored, without_rows
from dq_monitor.warehouse import QueryError

MAX_SEGMENTS = 10_000
# A row that the rule's filter leaves out has verdict 0.
_PASSED, _SKIPPED, _FAILED = 1, 2, 3
_RULES_PER_NUMBER = 31
_LOW_BITS = int("01" * _RULES_PER_NUMBER, 2)


class TooManySegments(Exception):
    """It is raised before any failing row is stored, so the pass can be made again."""


@dataclass
class _Tally:
    selected: int = 0
    skipped: int = 0
    failed: int = 0


# By segment, then by rule.
_Tallies = dict[str | None, list[_Tally]]


@dataclass(frozen=True)
class RowPass:
    """A pass that has been made. Its failing rows are still at hand."""

    outcomes: list[Outcome]
    # A query for the marks of each row that fails a rule and is not waived, as dq_mark_0 and so on.
    unclean_rows: str | None = None


@dataclass(frozen=True)
class _Kept:
    """What a pass keeps of a row that fails any of its rules."""

    # By SQL, the aliases of what is read from the table, and of what the scratch table gets of that.
    read: dict[str, str]
    written: dict[str, str]
    rows: list[FailingRows]
    marks: dict[str, str]

    @classmethod
    def of(cls, judging: Judging) -> Self:
        scan, scratch, read = judging.scan, ScratchColumns(judging.scan), dict[str, str]()

        def alias(sql: str) -> str:
            return read.setdefault(sql, f"dq_value_{len(read)}")

        rows = [
            scratch.rows_of(
                rule,
                rule.evidence,
                {name: alias(scan.dialect.quote(name)) for name in rule.evidence.columns if scan.store},
            )
            for rule in judging.rules
        ]
        marks = {
            f"dq_mark_{number}": scratch.add_hash([alias(sql)]) if is_hashed else scratch.add(alias(sql))
            for number, (sql, is_hashed) in enumerate(judging.marks.items())
        }
        return cls(read, scratch.aliases, rows, marks)


def scan_rows(judging: Judging, scratches: ExitStack) -> RowPass:
    kept = _Kept.of(judging)
    # Only the plain pass may blame a rule for an error.
    with suppress(QueryError):
        if shortcut := find_shortcut(judging):
            return _run(judging, kept, shortcut, scratches)
    return _run(judging, kept, None, scratches)


def row_statements(judging: Judging) -> list[str]:
    kept = _Kept.of(judging)
    with suppress(QueryError):
        if shortcut := find_shortcut(judging):
            return [_pass_sql(judging, kept, shortcut), shortcut.totals_sql]
    return [_pass_sql(judging, kept, None)]


def _run(judging: Judging, kept: _Kept, shortcut: Shortcut | None, scratches: ExitStack) -> RowPass:
    scan, sql = judging.scan, _pass_sql(judging, kept, shortcut)
    source = f"from {scan.dialect.table(scratches.enter_context(scan.scratch(sql)))}"
    tallies = _tally(judging, source, shortcut)
    outcomes, failing, is_unclean = [], [], []
    for position, rows in enumerate(kept.rows):
        outcome = _outcome(judging, position, {segment: row[position] for segment, row in tallies.items()})
        fails = f"{_verdict_of(position)} = {_FAILED}"
        failing.append(rows.found(outcome.result.rows_failed or 0, f"{source} where {fails}"))
        outcomes.append(outcome)
        if outcome.result.rows_failed and scan.store:
            waived = scan.store.waived.get(rows.rule.key)
            is_open = f" and ({rows.row_id(scan.dialect)}) not in ({waived})" if waived else ""
            is_unclean.append(f"({fails}{is_open})")
    outcomes = [
        replace(outcome, result=rows.noted_in(marked(outcome.result, rows.rule.scope), scan.store))
        for outcome, rows in zip(outcomes, keep(scan, failing, source), strict=True)
    ]
    if not is_unclean:
        return RowPass(outcomes)
    return RowPass(outcomes, f"select {_aliased(kept.marks) or 1} {source} where {' or '.join(is_unclean)}")


def _tally(judging: Judging, source: str, shortcut: Shortcut | None) -> _Tallies:
    positions, segments = range(len(judging.rules)), list(judging.segments())
    sums = [
        f"coalesce(sum(case when {_verdict_of(position)} {test} then dq_rows end), 0)"
        for position in positions
        for test in ("> 0", f"= {_SKIPPED}", f"= {_FAILED}")
    ]
    grouping = f" group by {', '.join(segments)}" if segments else ""
    limit = f" limit {MAX_SEGMENTS + 1}"
    judged = judging.scan.rows(f"select {', '.join([*segments, *sums])} {source}{grouping}{limit}")
    totals = judging.scan.rows(shortcut.totals_sql + limit) if shortcut else []
    if max(len(judged), len(totals)) > MAX_SEGMENTS:
        raise TooManySegments(f"segment_by gives more than {MAX_SEGMENTS:,} segments, so none are kept.")

    tallies: _Tallies = defaultdict(lambda: [_Tally() for _ in positions])
    for row in judged:
        counts = iter(row[len(segments) :])
        for tally, selected, skipped, failed in zip(
            tallies[_segment(row[: len(segments)])], counts, counts, counts, strict=True
        ):
            # With a shortcut, the pass has seen only the suspects.
            tally.selected += 0 if shortcut else selected
            tally.skipped += skipped
            tally.failed += failed
    for row in totals:
        counts = iter(row[len(segments) :])
        for tally, selected, blank in zip(
            tallies[_segment(row[: len(segments)])], counts, counts, strict=True
        ):
            tally.selected += selected
            tally.skipped += blank
    return tallies


def _segment(values: Sequence[str | None]) -> str | None:
    if all(value is None for value in values):
        return None
    return " / ".join("(null)" if value is None else value for value in values)


def _outcome(judging: Judging, position: int, tallies: dict[str | None, _Tally]) -> Outcome:
    rule = judging.rules[position]
    segments = tuple(
        SegmentResult(
            rule.key, " / ".join(rule.scope.segment_by), name, t.selected - t.skipped, t.failed, t.skipped
        )
        for name, t in tallies.items()
        if t.selected
    )
    evaluated, failed = sum(s.rows_evaluated for s in segments), sum(s.rows_failed for s in segments)
    counts = Result(rule.key, "no_data", evaluated, failed, sum(s.rows_skipped for s in segments))
    if not evaluated:
        outcome = without_rows(judging.scan, rule, counts)
    else:
        dbt = dbt_verdict(judging.scan, rule, _rows_dbt_returns(judging.scan, rule, failed))
        outcome = scored(rule, counts, Fraction(evaluated - failed, evaluated), dbt)
    return replace(outcome, segments=segments if rule.scope.segment_by else ())


def _rows_dbt_returns(scan: Scan, rule: Rule, failed: int) -> int:
    """Some of dbt's tests return each bad value once, which matters only to a tolerance."""
    shape = rule.shape
    if not failed or rule.tolerance == Tolerance():
        return failed
    if isinstance(shape, Uniqueness):
        values = shape.keys
    elif isinstance(shape, RowCondition) and shape.dbt_counts:
        values = (shape.dbt_counts,)
    else:
        return failed
    alone = Judging(scan, [rule])
    keys = {f"dq_key_{number}": value for number, value in enumerate(values)}
    judged = f"select {_aliased(keys)}, {alone.fails(0)} as dq_fails {alone.source()}"
    distinct = f"select distinct {', '.join(keys)} from ({judged}) as judged where dq_fails"
    return int(scan.rows(f"select count(*) from ({distinct}) as bad_values")[0][0])


def _pass_sql(judging: Judging, values: _Kept, shortcut: Shortcut | None) -> str:
    dialect, segments = judging.scan.dialect, judging.segments()
    terms = [
        f"{_verdict_sql(judging, position, shortcut.blanks[position] if shortcut else None)} "
        f"* {4 ** (position % _RULES_PER_NUMBER)}"
        for position in range(len(judging.rules))
    ]
    numbers = {
        f"dq_verdicts_{start // _RULES_PER_NUMBER}": "\n+ ".join(terms[start : start + _RULES_PER_NUMBER])
        for start in range(0, len(terms), _RULES_PER_NUMBER)
    }
    judged = numbers | segments | {alias: sql for sql, alias in values.read.items()}

    fails_any = " or ".join(f"(({name} & ({name} >> 1)) & {_LOW_BITS}) != 0" for name in numbers)
    details: dict[str, str] = {alias: dialect.as_text(sql) for sql, alias in values.written.items()}
    if details:
        details["dq_row"] = dialect.unique_id
    kept = _aliased({name: f"case when dq_fails then {sql} end" for name, sql in details.items()})
    outputs = ", ".join([*numbers, *segments, *details])

    source = judging.source(shortcut.is_suspect if shortcut else None)
    steps = [
        *judging.parents(),
        *(shortcut.steps if shortcut else []),
        f"dq_judged as (\nselect\n{_aliased(judged)}\n{source}\n)",
        f"dq_flagged as (select *, {fails_any} as dq_fails from dq_judged)",
        f"dq_kept as (select {', '.join(filter(None, [*numbers, *segments, kept]))} from dq_flagged)",
    ]
    return (
        "with "
        + ",\n".join(steps)
        + f"\nselect {outputs}, count(*) as dq_rows from dq_kept group by {outputs}"
    )


def _verdict_sql(judging: Judging, position: int, blank: str | None) -> str:
    # The shortcut counts blank rows itself.
    on_null = f"case when {blank} then {_PASSED} else {_SKIPPED} end" if blank else _SKIPPED
    # Arithmetic evaluates the condition once, where `case x when … when …` would repeat it.
    verdict = (
        f"coalesce(cast({judging.fails(position)} as bigint) * {_FAILED - _PASSED} + {_PASSED}, {on_null})"
    )
    condition = judging.filters[position]
    return f"case when {condition} then {verdict} else 0 end" if condition else verdict


def _verdict_of(position: int) -> str:
    number, place = divmod(position, _RULES_PER_NUMBER)
    return f"((dq_verdicts_{number} >> {2 * place}) & 3)"


def _aliased(outputs: dict[str, str]) -> str:
    return ",\n".join(f"{sql} as {name}" for name, sql in outputs.items())
