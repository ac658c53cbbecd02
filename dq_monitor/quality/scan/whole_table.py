"""Evaluates the rules that are not judged row by row: aggregates, freshness, schema checks and assertions.

Such a rule scores 1 or 0, unless it says how many rows it judged.
"""

import calendar
from dataclasses import replace
from datetime import UTC, datetime, time, timedelta
from fractions import Fraction

from dq_monitor.common.errors import plural
from dq_monitor.history.records import Result
from dq_monitor.quality.rules import shapes
from dq_monitor.quality.rules.evidence import with_returned_columns
from dq_monitor.quality.rules.shapes import NO_ROWS, WINDOWED, Aggregate, Assertion, Freshness, Rule
from dq_monitor.quality.scan.context import ONE_ROW, Scan, aliased, subquery
from dq_monitor.quality.scan.failing_rows import FailingRows, numbered_aliases, store_rows
from dq_monitor.quality.scan.outcomes import Outcome, dbt_verdict, scored, without_rows
from dq_monitor.warehouse import Relation

_MONTHS_IN = {"month": 1, "quarter": 3, "year": 12}


def evaluate_whole(scan: Scan, rule: Rule) -> Outcome:
    match shape := rule.shape:
        case Aggregate():
            return _evaluate_aggregate(scan, rule, shape)
        case Freshness():
            return _evaluate_freshness(scan, rule, shape)
        case Assertion():
            return _evaluate_assertion(scan, rule, shape)
        case shapes.SchemaCheck(findings):
            selects = (scan.dialect.sql("select $text as finding", text=text) for text in findings)
            rows = FailingRows(rule, {"finding": "finding"}, count=len(findings))
            message = "; ".join(findings) + "." if findings else None
            return _conclude(scan, rows, subquery(" union all ".join(selects)), message)
    raise TypeError(shape)


def whole_statements(scan: Scan, rule: Rule) -> list[str]:
    match shape := rule.shape:
        case Aggregate():
            return [_aggregate_sql(scan, rule, shape)]
        case Freshness():
            return [_aggregate_sql(scan, *_as_aggregate(scan, rule, shape))]
        case Assertion():
            return [sql.strip() for sql in (shape.sql, shape.out_of) if sql and sql != NO_ROWS]
    return []


def _evaluate_aggregate(scan: Scan, rule: Rule, shape: Aggregate) -> Outcome:
    with scan.scratch(_aggregate_sql(scan, rule, shape)) as measured:
        # Without groups there is one row. Its measure may be a boolean, of which some engines have no max.
        measure = [] if shape.group_by else ["dq_measure"]
        counts = ["count(dq_fails)", "count(case when dq_fails then 1 end)", *measure]
        [(judged, failed, *value)] = scan.rows(scan.select(counts, measured, group_by=measure))
        # With no rows there are no groups, and only the table as a whole can fail for that.
        if not judged and shape.group_by and shape.judges_empty and _is_empty(scan, rule):
            return _evaluate_aggregate(scan, rule, replace(shape, group_by=()))
        if not judged:
            return _no_data(scan, rule)
        seen = f"wrong in {failed:,} of {judged:,} groups" if shape.group_by else _in_words(scan, *value)
        message = f"The {shape.name.replace('_', ' ')} is {seen}, and should be {shape.expected}."
        types, scalar = scan.warehouse.columns(measured) if failed else {}, scan.dialect.as_scalar
        values = {name: scalar(alias, types.get(alias, "")) for name, alias in _aliases(shape).items()}
        rows = FailingRows(rule, values, count=failed, condition="dq_fails")
        return _conclude(scan, rows, measured, message if failed else None)


def _aliases(shape: Aggregate) -> dict[str, str]:
    return {name: f"dq_group_{n}" for n, name in enumerate(shape.outputs)} | {shape.name: "dq_measure"}


def _aggregate_sql(scan: Scan, rule: Rule, shape: Aggregate) -> str:
    assert rule.relation
    aliases = _aliases(shape)
    # A table with no rows has nothing to measure, unless the rule is about their absence.
    is_judged = f"count(*) > 0 or not ({shape.holds})" if shape.judges_empty else "count(*) > 0"
    outputs = {aliases[name]: sql for name, sql in shape.outputs.items()}
    outputs["dq_fails"] = f"case when {is_judged} then not ({shape.holds}) end"
    source, condition = rule.relation, rule.filter
    if shape.is_windowed:
        source, condition = (
            subquery(shape.windowed(scan.dialect.source(source, condition)), source.name),
            None,
        )
        outputs[aliases[shape.name]] = f"max({WINDOWED})"
    measured = scan.select(aliased(outputs), source, condition, group_by=shape.group_by)
    masked = {aliases[name]: sql for name, sql in rule.evidence.protected(aliases, scan.dialect).items()}
    return scan.select([*aliased(masked), "dq_fails"], subquery(measured))


def _evaluate_freshness(scan: Scan, rule: Rule, shape: Freshness) -> Outcome:
    """Fails a table that is too old. For a source, that is fatal only if it is past its error_after."""
    outcome = _evaluate_aggregate(scan, *_as_aggregate(scan, rule, shape))
    if not (outcome.is_fatal and shape.fatal_age) or shape.fatal_age == (shape.max_age, shape.unit):
        return outcome
    lenient = replace(shape, max_age=shape.fatal_age[0], unit=shape.fatal_age[1])
    [(_, is_fatal)] = scan.rows(_aggregate_sql(scan, *_as_aggregate(scan, rule, lenient)))
    note = f"It is {'also' if is_fatal else 'not'} past its error_after, of {plural(*shape.fatal_age)}."
    return replace(outcome, result=outcome.result.with_note(note), is_fatal=is_fatal)


def _as_aggregate(scan: Scan, rule: Rule, shape: Freshness) -> tuple[Rule, Aggregate]:
    """Restates a freshness rule as a condition on the table's newest moment."""
    literal, moment, now = scan.dialect.literal, scan.dialect.as_instant(shape.moment), scan.as_of
    if shape.ignores_future:
        rule = replace(rule, filter=" and ".join(filter(None, (rule.filter, f"{moment} <= {literal(now)}"))))
    rule = replace(rule, relation=ONE_ROW) if shape.is_a_query else rule
    # For dbt, each day of a source's age has 24 hours.
    oldest = earlier(now.astimezone(UTC) if shape.fatal_age else now, shape.max_age, shape.unit)
    if shape.by_whole_days:
        oldest = datetime.combine(oldest.astimezone(scan.as_of.tzinfo), time.min, scan.as_of.tzinfo)
    holds = f"coalesce(max({moment}) >= {literal(oldest)}, false)"
    expected = f"at most {plural(shape.max_age, shape.unit)} old"
    return rule, Aggregate(shape.name, f"max({moment})", holds, expected, shape.group_by, judges_empty=True)


def earlier(moment: datetime, amount: int, unit: str) -> datetime:
    """Subtracts from a moment. Hours are elapsed time, while days and longer follow the local calendar."""
    if unit in _MONTHS_IN:
        year, month = divmod(moment.year * 12 + moment.month - 1 - amount * _MONTHS_IN[unit], 12)
        return moment.replace(year, month + 1, min(moment.day, calendar.monthrange(year, month + 1)[1]))
    start = moment if unit in ("day", "week") else moment.astimezone(UTC)
    return start - timedelta(**{f"{unit}s": amount})


def age(moment: datetime, as_of: datetime) -> str:
    hours = (as_of.astimezone(UTC) - moment.astimezone(UTC)) / timedelta(hours=1)
    return f"{round(hours, 1):g} hours" if hours < 72 else f"{hours // 24:g} days"


def _evaluate_assertion(scan: Scan, rule: Rule, shape: Assertion) -> Outcome:
    if shape.sql == NO_ROWS and shape.out_of:
        [(total,)] = scan.rows(shape.out_of)
        return _conclude(scan, FailingRows(rule, {}), ONE_ROW, total=total) if total else _no_data(scan, rule)
    rule = with_returned_columns(rule, scan.warehouse)
    assert rule.table
    kept = numbered_aliases("dq_kept")
    rows = FailingRows.planned(scan, rule, {c: rule.table.scalar(c) for c in rule.evidence.columns}, kept)
    outputs = aliased({alias: sql for sql, alias in kept.items()}) or ["1 as one"]
    returned = subquery(scan.select(["*"], subquery(shape.sql, "dq_test")))
    with scan.scratch(scan.select(outputs, returned)) as scratch:
        if not (failed := scan.count(scratch)) and _is_empty(scan, rule):
            return _no_data(scan, rule)
        total = scan.rows(shape.out_of)[0][0] if shape.out_of else 0
        return _conclude(scan, replace(rows, count=failed), scratch, total=total)


def _conclude(
    scan: Scan, rows: FailingRows, scratch: Relation, message: str | None = None, total: int = 0
) -> Outcome:
    """Stores the failing rows and scores the rule. `total` is the number of rows judged, if that is known."""
    rule, dbt = rows.rule, dbt_verdict(scan, rows.rule, rows.count)
    # A test with its own fail_calc may return rows when nothing is wrong.
    if rule.test_sql and not dbt.failures:
        rows = replace(rows, count=0)
    [rows] = store_rows(scan, [rows], scratch)
    counts = Result(rule.key, "no_data", total or None, rows.count, 0 if total else None, message=message)
    score = 1 - Fraction(rows.count, total) if total else Fraction(dbt.passes)
    return scored(rule, rows.noted_in(counts, scan.store), score, dbt)


def _no_data(scan: Scan, rule: Rule) -> Outcome:
    return without_rows(scan, rule, Result(rule.key, "no_data", rows_failed=0))


def _is_empty(scan: Scan, rule: Rule) -> bool:
    rows = rule.relation and scan.select(["1"], rule.relation, rule.filter)
    return bool(rows) and not scan.rows(scan.select([f"exists ({rows})"], ONE_ROW))[0][0]


def _in_words(scan: Scan, value: object) -> str:
    if value is None:
        return "missing"
    if isinstance(value, datetime) and value.tzinfo:
        return f"{value.astimezone(scan.as_of.tzinfo):%Y-%m-%d %H:%M}, {age(value, scan.as_of)} old"
    return f"{value:.10g}" if isinstance(value, float) else str(value)
