"""A rule in Dataplex's terms.

Its built-in expectations count NULLs and duplicates in other ways than dbt, so nearly all rules go as SQL.
"""

from dataclasses import dataclass, replace
from typing import Any

import sqlglot
from sqlglot import exp
from sqlglot.errors import SqlglotError

from dq_monitor.quality.rules.shapes import (
    Aggregate,
    Assertion,
    Freshness,
    Reference,
    RowCondition,
    Rule,
    Uniqueness,
)
from dq_monitor.warehouse import Dialect

DATA = "${data()}"
# Stands for DATA while the SQL is parsed.
_DATA_TABLE = "dq_scanned_rows"
_CLOCKS = (exp.CurrentDate, exp.CurrentDatetime, exp.CurrentTime, exp.CurrentTimestamp)
_READS_CLOCK = "It reads the clock, and Dataplex does not know the run's instant."


class Inexpressible(Exception):
    """Dataplex could not give the rule's own counts. The message says why."""


@dataclass(frozen=True)
class Check:
    rule: Rule
    row_filter: str
    # As a spec file has it. It fails exactly the rule's failing rows.
    expectation: dict[str, Any]
    # A row condition that fails the rows which the rule skips, if it can skip any.
    is_judged: str | None = None
    # False if a result with no failure still takes figures that Dataplex does not give.
    is_complete: bool = True


def translate(rule: Rule, dialect: Dialect) -> Check:
    """`dialect` is the rule's own."""
    if not rule.relation or rule.relation.query:
        raise Inexpressible("It is not about one table or view.")
    if rule.scope.window or isinstance(rule.shape, Freshness):
        raise Inexpressible(_READS_CLOCK)
    if rule.scope.sample:
        raise Inexpressible("Dataplex would draw another sample.")
    if rule.test_sql:
        raise Inexpressible("It has a fail_calc.")
    try:
        check = _Translator(rule, rule.relation.name, dialect).check()
    except SqlglotError:
        raise Inexpressible("dq cannot rewrite its SQL.") from None
    return replace(check, is_complete=False) if rule.scope.segment_by else check


class _Translator:
    def __init__(self, rule: Rule, table: str, dialect: Dialect) -> None:
        self._rule, self._table, self._dialect = rule, table, dialect
        self._source = f"from (select * from {_DATA_TABLE}) as {dialect.quote(table)}"

    def check(self) -> Check:
        match self._rule.shape:
            case RowCondition(fails):
                return self._of_rows(fails)
            case Uniqueness(keys, skips):
                copies = f"count(*) over (partition by {', '.join(keys)})"
                return self._of_rows(f"case when not ({skips}) then {copies} > 1 end")
            case Reference(value, parent_keys):
                found = f"exists (select 1 from dq_parent where dq_key = {value})"
                fails = f"case when {value} is not null then not {found} end"
                return self._of_rows(fails, f"with dq_parent as ({parent_keys}) ")
            case Aggregate(holds=holds, group_by=groups):
                # Only the measure itself tells a pass from a column with no values.
                return replace(self._of_aggregate(holds, groups), is_complete=False)
            case Assertion(sql, out_of=None):
                return self._check(self._assertion(sql))
        raise Inexpressible("Dataplex has no rule of this kind.")

    def _of_rows(self, fails_sql: str, steps: str = "") -> Check:
        fails = self._parse(fails_sql)
        if column := _column_tested_for_null(fails):
            return self._check({"column": column, "nonNullExpectation": {}})
        if fails.find(exp.Window):
            expectation = self._assertion(f"{steps}select * {self._source} where true qualify {fails_sql}")
        elif fails.find(exp.Query):
            # In a row condition the table has no name, by which a subquery could refer to the row.
            expectation = self._assertion(f"{steps}select * {self._source} where {fails_sql}")
        else:
            passes = f"({self._on_row(fails)}) IS NOT TRUE"
            expectation = {"rowConditionExpectation": {"sqlExpression": passes}}
        if _is_never_null(fails):
            return self._check(expectation)
        verdict = _without_verdicts(fails)
        if verdict.find(exp.Window, exp.Query):
            return replace(self._check(expectation), is_complete=False)
        return replace(self._check(expectation), is_judged=f"({self._on_row(verdict)}) IS NOT NULL")

    def _of_aggregate(self, holds: str, groups: tuple[str, ...]) -> Check:
        condition = self._parse(holds)
        if not groups and not condition.find(exp.Query):
            passes = f"({self._on_row(condition)}) IS NOT FALSE"
            return self._check({"tableConditionExpectation": {"sqlExpression": passes}})
        grouping = f" group by {', '.join(groups)}" if groups else ""
        outputs = ", ".join(
            [*(f"{sql} as dq_group_{n}" for n, sql in enumerate(groups)), "count(*) as dq_rows"]
        )
        return self._check(self._assertion(f"select {outputs} {self._source}{grouping} having not ({holds})"))

    def _check(self, expectation: dict[str, Any]) -> Check:
        condition = self._parse(self._rule.filter) if self._rule.filter else None
        if condition and condition.find(exp.Query):
            raise Inexpressible("Its filter has a subquery.")
        return Check(self._rule, self._on_row(condition) if condition else "", expectation)

    def _assertion(self, sql: str) -> dict[str, Any]:
        statement = _as_bigquery(self._parse(sql)).replace(f"FROM {_DATA_TABLE})", f"FROM {DATA})")
        return {"sqlAssertion": {"sqlStatement": statement}}

    def _on_row(self, sql: exp.Expr) -> str:
        holder = exp.Paren(this=sql.copy())
        for column in holder.find_all(exp.Column):
            if column.table.lower() == self._table.lower():
                column.set("table", None)
        return _as_bigquery(holder.unnest())

    def _parse(self, sql: str) -> exp.Expr:
        parsed = sqlglot.parse_one(sql, self._dialect.name)
        calls = {call.name.lower() for call in parsed.find_all(exp.Anonymous)}
        if parsed.find(*_CLOCKS) or calls & {"now", "today"}:
            raise Inexpressible(_READS_CLOCK)
        return parsed.unnest() if isinstance(parsed, exp.Paren) else parsed


def _as_bigquery(parsed: exp.Expr) -> str:
    sql = parsed.sql("bigquery", comments=False, unsupported_level=sqlglot.ErrorLevel.RAISE)
    if ";" in sql or "${" in sql:
        raise Inexpressible("Dataplex does not take ; or ${ in SQL, even in a text.")
    return sql


def _column_tested_for_null(fails: exp.Expr) -> str | None:
    if (
        not isinstance(fails, exp.Is)
        or fails.args.get("negate")
        or not isinstance(fails.expression, exp.Null)
    ):
        return None
    column = fails.this.unnest()
    return str(column.name) if isinstance(column, exp.Column) and not column.table else None


def _is_never_null(condition: exp.Expr) -> bool:
    """False in doubt."""
    if isinstance(condition, exp.Paren | exp.Not):
        return _is_never_null(condition.this)
    if isinstance(condition, exp.And | exp.Or):
        return _is_never_null(condition.this) and _is_never_null(condition.expression)
    if isinstance(condition, exp.GT) and isinstance(condition.this, exp.Window):
        return isinstance(condition.this.this, exp.Count) and isinstance(condition.expression, exp.Literal)
    if isinstance(condition, exp.Coalesce):
        return any(map(_is_never_null, condition.expressions))
    return isinstance(condition, exp.Is | exp.Exists | exp.Boolean)


def _without_verdicts(fails: exp.Expr) -> exp.Expr:
    """NULL for the same rows. What a `case` gives often needs other rows, though its branch does not."""
    simpler = fails.copy()
    if isinstance(simpler, exp.Case):
        for value in [*(branch.args["true"] for branch in simpler.args["ifs"]), simpler.args.get("default")]:
            if value and _is_never_null(value):
                value.replace(exp.true())
    return simpler
