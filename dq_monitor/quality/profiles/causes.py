"""Finds where a rule's failures gather, by comparing some failing rows with some that pass.

A table's rules share one statement. It reads a bounded number of rows for each: those that pass are drawn by
a hash of their id, and those that fail are found by the ids that the scan has stored.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from math import log
from operator import itemgetter
from typing import NamedTuple

from more_itertools import map_reduce, unique_everseen

from dq_monitor.history import History, StoredResult
from dq_monitor.history.records import ColumnProfile, FailureCause, Result, key_columns
from dq_monitor.history.tables import of_rules
from dq_monitor.project.personal_data import TYPICAL, UNMISTAKABLE
from dq_monitor.quality.profiles.counts import LEAST_ROWS, surprise, value_counts
from dq_monitor.quality.profiles.profiler import DAY, EVERY_ROW, cell_text, holds_days
from dq_monitor.quality.rules.shapes import Rule
from dq_monitor.quality.scan.context import Scan, aliased, subquery
from dq_monitor.quality.scan.rule_group import RuleGroup, only_if
from dq_monitor.warehouse import Dialect, Relation, Sql, is_number

# So many rows are drawn for each rule. Without a key, failing rows are found only among a table's _MOST_ROWS.
_PASSING_ROWS, _FAILING_ROWS, _MOST_ROWS, _BUCKETS = 2_000, 200, 50_000, 1_000_000_000
# A rule with no more rows than this is counted exactly.
_ALL_ROWS = 10_000
_MOST_COLUMNS, _MOST_CAUSES, _LONGEST_VALUE = 100, 3, 80
# A cause has at least this share of the failing rows, at most this share of the others, and such odds.
_LEAST_FAILING, _MOST_PASSING, _LEAST_ODDS = 0.3, 0.6, 5
# How often a rule whose failures fall at random may get a cause.
_BY_CHANCE = 0.001
# Gives each column's two likeliest values for each rule, and for a date the likeliest day to count from.
# An engine may draw anew for each use of `by_rule`, so that a part could exceed its total.
_CANDIDATES = """
    with counted as ($counts),
    likely as (
        select * from (
            select *, sum(case when strpos(dq_verdicts, 'F') > 0 then n end) over (partition by cell, value)
                as failed
            from counted
        ) as summed
        where failed >= $least or cell in ($days)
    ),
    by_rule as (
        select dq_rule, cell, value,
            sum(case when substr(dq_verdicts, dq_rule + 1, 1) = 'F' then n else 0 end) as failing,
            sum(case when substr(dq_verdicts, dq_rule + 1, 1) = 'P' then n else 0 end) as passing
        from likely cross join ($rules) as rules
        where substr(dq_verdicts, dq_rule + 1, 1) != '-'
        group by dq_rule, cell, value
    ),
    totals as (
        select dq_rule, sum(failing) as all_failing, sum(passing) as all_passing
        from by_rule where cell = $every_row group by dq_rule
    ),
    candidates as (
        select dq_rule, cell, value, false as is_since, failing, passing from by_rule
        union all
        select dq_rule, cell, value, true as is_since,
            sum(failing) over (partition by dq_rule, cell order by value desc rows unbounded preceding),
            sum(passing) over (partition by dq_rule, cell order by value desc rows unbounded preceding)
        from by_rule where cell in ($days) and $is_day
    )
    select dq_rule, cell, value, is_since, failing, passing,
        greatest(all_failing, failing), greatest(all_passing, passing)
    from (
        select *, row_number() over (
            partition by dq_rule, cell, is_since
            order by failing * all_passing - passing * all_failing desc, value desc
        ) as place
        from candidates inner join totals using (dq_rule)
        where failing >= $least and failing >= $least_share * all_failing and all_passing > 0
            and cell != $every_row
    ) as ranked
    where place <= case when is_since then 1 else 2 end"""


class _Candidate(NamedTuple):
    """The drawn rows that have a value, or a date from that one on, among all that were drawn."""

    column: str
    value: str
    is_since: bool
    failing: int
    passing: int
    all_failing: int
    all_passing: int

    @property
    def surprise(self) -> float:
        return surprise(self.failing, self.all_failing, self.passing, self.all_passing)

    @property
    def is_gross(self) -> bool:
        failing, passing = self.failing / self.all_failing, self.passing / self.all_passing
        return passing <= _MOST_PASSING and failing * (1 - passing) >= _LEAST_ODDS * passing * (1 - failing)


def may_have_cause(stored: StoredResult) -> bool:
    result = stored.result
    return result.status == "fail" and LEAST_ROWS <= (result.rows_failed or 0) < (result.rows_evaluated or 0)


def find_causes(
    scan: Scan,
    history: History,
    failing: Sequence[tuple[Rule, StoredResult]],
    columns: Sequence[ColumnProfile],
) -> list[FailureCause]:
    """Returns the causes of rules that can share a pass and have one row key. `columns` are their table's."""
    group, dialect = RuleGroup(scan, [rule for rule, _ in failing]), scan.dialect
    useful = (one for one in columns if one.column_name in group.table.types and _may_be_cause(one))
    columns = sorted(useful, key=lambda one: 0 if holds_days(one) else one.distinct_count or 0)[
        :_MOST_COLUMNS
    ]
    if not columns:
        return []
    cells, outputs = {f"dq_cell_{number}": one for number, one in enumerate(columns)}, {}
    for cell, column in cells.items():
        template = "coalesce(substr($text, 1, 10), '')" if holds_days(column) else "coalesce($text, '')"
        outputs[cell] = dialect.sql(template, text=cell_text(group.table, column.column_name))
    outputs[EVERY_ROW] = Sql("''")
    drawn = _drawn_rows(group, history, [stored for _, stored in failing], outputs)
    query = dialect.sql(
        _CANDIDATES,
        counts=Sql(_with_ctes(group, value_counts(dialect, drawn, outputs, "dq_verdicts"))),
        rules=Sql(" union all ".join(f"select {number} as dq_rule" for number in range(len(failing)))),
        days=[cell for cell, one in cells.items() if holds_days(one)] or [""],
        is_day=dialect.matches("value", DAY, ""),
        every_row=EVERY_ROW,
        least=LEAST_ROWS,
        least_share=_LEAST_FAILING,
    )
    found = map_reduce(
        scan.rows(query),
        lambda row: row[0],
        lambda row: _Candidate(cells[row[1]].column_name, row[2], row[3], *map(int, row[4:])),
    )
    # Each value of each column is one more chance of a coincidence.
    tries = sum((one.distinct_count or 0) + 1 for one in columns)
    explained = ((*failing[int(number)], some) for number, some in found.items())
    return [cause for rule, stored, some in explained for cause in _causes(rule, stored, some, tries)]


def _with_ctes(group: RuleGroup, query: str) -> str:
    ctes = ",\n".join(f"{name} as (\n{sql}\n)" for name, sql in group.ctes.items())
    return f"with {ctes}\n{query}" if ctes else query


def _may_be_cause(column: ColumnProfile) -> bool:
    """Its values must be fit to show, must differ, and must repeat unless they are dates."""
    kinds = (column.distinct_count or 0) + (column.rows_filled != column.rows_profiled)
    rows = (column.rows_profiled or 0) * 100 / (column.sample_percent or 100)
    return column.common_values is not None and kinds > 1 and (holds_days(column) or 2 * kinds <= rows)


def _drawn_rows(
    group: RuleGroup, history: History, results: list[StoredResult], cells: Mapping[str, str]
) -> Relation:
    """Returns some rows' cells, and in dq_verdicts a letter for each rule: F, P, or - if it is not drawn."""
    dialect, scored = group.scan.dialect, [one.result for one in results]
    # The share of each rule's passing rows that is drawn, and of its failing ones.
    passing = failing = [min(1, _PASSING_ROWS / (one.rows_evaluated or 1)) for one in scored]
    bucket, is_read = "0", None
    if min(passing) * _ALL_ROWS < _PASSING_ROWS and (row_id := _row_id(group, history, scored[0])):
        # The rows that a cap has left are the lowest ids, and so no fair sample.
        wanted = (
            _FAILING_ROWS / one.rows_stored if one.rows_stored == one.rows_failed else 0 for one in scored
        )
        failing, bucket, is_wanted = list(map(max, passing, wanted)), _bucket(row_id, dialect), {}
        for one, share in zip(results, failing, strict=True):
            of_scan = dialect.sql("run_date = $day and attempt_id = $id", day=one.run_date, id=one.attempt_id)
            is_wanted[one.rule.rule_key] = f"{of_scan} and {_within(_bucket('row_id', dialect), share)}"
        ids = history.sql(
            "select row_id from $failing_rows where $wanted", wanted=of_rules(is_wanted, dialect)
        )
        shares = map_reduce(zip(group.filters, passing, strict=True), itemgetter(0), itemgetter(1))
        drawn = (only_if(condition, _within(bucket, max(some))) for condition, some in shares.items())
        is_read = f"({' or '.join(drawn)} or ({row_id}) in ({ids}))"
    elif (share := min(passing) * _MOST_ROWS / _PASSING_ROWS) < 1:
        is_read = dialect.sql("random() < $share", share=share)
    verdicts, letters = {"dq_bucket": bucket}, []
    for n, condition in enumerate(group.filters):
        verdicts[f"dq_fails_{n}"] = only_if(condition, group.fails(n))
        letters.append(
            f"case when dq_fails_{n} and {_within('dq_bucket', failing[n])} then 'F' "
            f"when not dq_fails_{n} and {_within('dq_bucket', passing[n])} then 'P' else '-' end"
        )
    judged = subquery(dialect.evaluated_once(group.select(aliased({**verdicts, **cells}), is_read)))
    return subquery(group.scan.select([f"concat({', '.join(letters)}) as dq_verdicts", *cells], judged))


def _row_id(group: RuleGroup, history: History, result: Result) -> str | None:
    """Returns SQL for a row's stored id. It spares the time to escape a bar, and misses a key with one."""
    dialect, names = group.scan.dialect, [group.table.find(name) for name in key_columns(result.row_key)]
    if not (names and all(names)):
        return None
    texts = {name: dialect.as_text(group.table.scalar(name)) for name in filter(None, names)}
    if result.has_hashed_key:
        return dialect.hashed_id(list(texts.values()), history.salt())
    template = "case when $text = '' then '%00' else coalesce($text, '') end"
    parts = (
        f"coalesce({text}, '')" if is_number(group.table.type(name)) else dialect.sql(template, text=text)
        for name, text in texts.items()
    )
    return " || '|' || ".join(parts)


def _bucket(row_id: str, dialect: Dialect) -> str:
    return f"abs(mod({dialect.quick_hash([row_id])}, {_BUCKETS}))"


def _within(bucket: str, share: float) -> str:
    return f"{bucket} <= {round(min(share, 1) * _BUCKETS)}"


def _causes(rule: Rule, stored: StoredResult, found: list[_Candidate], tries: int) -> Iterator[FailureCause]:
    failed = stored.result.rows_failed or 0
    passed, tested = (
        (stored.result.rows_evaluated or 0) - failed,
        {name.lower() for name in rule.evidence.tested},
    )
    # More failures than the scan found mean that the table has changed, or that the rule needs all rows.
    if found[0].all_failing > failed:
        return
    sure = (one for one in found if one.is_gross and one.surprise > log(tries / _BY_CHANCE))
    # That the rows with a wrong value have that value explains nothing.
    fit = (one for one in sure if one.column.lower() not in tested and not rule.evidence.hides(one.column))
    fit = (one for one in fit if not re.search(f"{UNMISTAKABLE}|{TYPICAL}", one.value))
    ranked = sorted(fit, key=lambda one: (-round(one.surprise, 6), one.is_since, one.column, one.value))
    # A date gives one cause, since its days lie within its "since".
    distinct = unique_everseen(ranked, lambda one: (one.column, bool(re.match(DAY, one.value)) or one.value))
    for rank, one in enumerate(list(distinct)[:_MOST_CAUSES], start=1):
        rows_failed = round(failed * one.failing / one.all_failing)
        rows = rows_failed + round(passed * one.passing / one.all_passing)
        is_estimate = (one.all_failing, one.all_passing) != (failed, passed)
        value, shares = one.value[:_LONGEST_VALUE] or None, (rows_failed / failed, rows / (failed + passed))
        words = _in_words(one, value, *shares, is_estimate=is_estimate)
        about = (
            stored.attempt_id,
            rule.key,
            stored.rule.table_id or "",
            rank,
            one.column,
            value,
            one.is_since,
        )
        yield FailureCause(*about, rows_failed, rows, is_estimate, words)


def _in_words(
    one: _Candidate, value: str | None, of_failures: float, of_rows: float, *, is_estimate: bool
) -> str:
    what = f"{one.column} {value}" if value else f"no {one.column}"
    if one.is_since:
        what = f"{one.column} on or after {one.value}"
    most = "All" if of_failures == 1 and not is_estimate else f"{min(of_failures, 0.99):.0%} of the"
    most = f"About {of_failures:.0%} of the" if is_estimate else most
    rows = f"{of_rows:.0%}" if of_rows >= 0.01 else "under 1%"
    return f"{most} failing rows have {what}, against {rows} of all checked rows."
