"""Rules that hold or do not hold as a whole. Unless they say how many rows they judged, they score 1 or 0."""

from dataclasses import replace
from datetime import UTC, datetime, time
from fractions import Fraction

from dq_monitor.common.errors import plural
from dq_monitor.history import Result
from dq_monitor.quality.rules.evidence import evidence_of_results
from dq_monitor.quality.rules.shapes import (
    NO_ROWS,
    Aggregate,
    Assertion,
    Freshness,
    Rule,
    SchemaCheck,
    SourceFreshness,
)
from dq_monitor.quality.scan.clock import age, earlier
from dq_monitor.quality.scan.context import Scan
from dq_monitor.quality.scan.failing_rows import FailingRows, ScratchColumns, keep
from dq_monitor.quality.scan.verdict import Outcome, dbt_verdict, scored, without_rows
from dq_monitor.warehouse import Relation

_ONE_ROW = Relation("", "", "dq_one_row", "select 1 as dq_one")


def scan_whole(scan: Scan, rule: Rule) -> Outcome:
    match rule.shape:
        case Aggregate() as shape:
            return _scan_aggregate(scan, rule, shape)
        case SourceFreshness() as freshness:
            return _scan_source_freshness(scan, rule, freshness)
        case Freshness() as freshness:
            return _scan_aggregate(scan, *_as_aggregate(scan, rule, freshness))
        case Assertion() as assertion:
            return _scan_assertion(scan, rule, assertion)
        case SchemaCheck(findings):
            return _scan_schema(scan, rule, findings)
    raise TypeError(rule.shape)


def whole_statements(scan: Scan, rule: Rule) -> list[str]:
    match rule.shape:
        case Aggregate() as shape:
            return [_aggregate_sql(scan, rule, shape)]
        case Freshness() as freshness:
            return [_aggregate_sql(scan, *_as_aggregate(scan, rule, freshness))]
        case Assertion(sql, out_of=out_of):
            return [statement.strip() for statement in (sql, out_of) if statement and statement != NO_ROWS]
    return []


def _scan_aggregate(scan: Scan, rule: Rule, shape: Aggregate) -> Outcome:
    dialect = scan.dialect
    with scan.scratch(_aggregate_sql(scan, rule, shape)) as measured:
        source = f"from {dialect.table(measured)}"
        [(judged, failed, value)] = scan.rows(
            f"select count(dq_fails), count(case when dq_fails then 1 end), max(dq_measure) {source}"
        )
        if not judged:
            # With no rows there are no groups, and only the table as a whole can fail for that.
            is_empty = shape.group_by and shape.judges_empty and _is_empty(scan, rule)
            return (
                _scan_aggregate(scan, rule, replace(shape, group_by=())) if is_empty else _no_data(scan, rule)
            )
        seen = f"is {_worded(scan, value)}"
        if shape.group_by:
            seen = f"is wrong in {failed:,} of {judged:,} groups"
        message = f"The {shape.name.replace('_', ' ')} {seen}, and should be {shape.expected}."
        rows = FailingRows(rule, _aliases(shape)).found(failed, f"{source} where dq_fails")
        return _conclude(scan, rows, message if failed else None)


def _aliases(shape: Aggregate) -> dict[str, str]:
    return {name: f"dq_group_{n}" for n, name in enumerate(shape.outputs)} | {shape.name: "dq_measure"}


def _aggregate_sql(scan: Scan, rule: Rule, shape: Aggregate) -> str:
    assert rule.relation
    aliases = _aliases(shape)
    # A table with no rows has nothing to measure, unless their absence is the fault.
    is_judged = f"count(*) > 0 or not ({shape.holds})" if shape.judges_empty else "count(*) > 0"
    outputs = [
        *(f"{sql} as {aliases[name]}" for name, sql in shape.outputs.items()),
        f"case when {is_judged} then not ({shape.holds}) end as dq_fails",
    ]
    grouping = f"\ngroup by {', '.join(shape.group_by)}" if shape.group_by else ""
    measured = f"select {', '.join(outputs)}\n{scan.dialect.source(rule.relation, rule.filter)}{grouping}"
    shown = ", ".join(
        f"{sql} as {aliases[name]}" for name, sql in rule.evidence.protected(aliases, scan.dialect).items()
    )
    return f"select {shown}, dq_fails from (\n{measured}\n) as measured"


def _scan_source_freshness(scan: Scan, rule: Rule, shape: SourceFreshness) -> Outcome:
    outcome = _scan_aggregate(scan, *_as_aggregate(scan, rule, shape))
    if not outcome.is_fatal or shape.fatal_age == (shape.max_age, shape.unit):
        return outcome
    lenient = replace(shape, max_age=shape.fatal_age[0], unit=shape.fatal_age[1])
    [(_, is_fatal)] = scan.rows(_aggregate_sql(scan, *_as_aggregate(scan, rule, lenient)))
    limit = plural(*shape.fatal_age)
    note = f"It is {'also' if is_fatal else 'not'} past its error_after, of {limit}."
    return replace(outcome, result=outcome.result.with_note(note), is_fatal=is_fatal)


def _as_aggregate(scan: Scan, rule: Rule, shape: Freshness) -> tuple[Rule, Aggregate]:
    literal, moment = scan.dialect.literal, scan.dialect.as_instant(shape.moment)
    if shape.ignores_future:
        rule = replace(
            rule, filter=" and ".join(filter(None, (rule.filter, f"{moment} <= {literal(scan.as_of)}")))
        )
    oldest = earlier(scan.as_of, shape.max_age, shape.unit)
    if isinstance(shape, SourceFreshness):
        oldest = earlier(scan.as_of.astimezone(UTC), shape.max_age, shape.unit)
        rule = replace(rule, relation=_ONE_ROW) if shape.is_a_query else rule
    if shape.by_whole_days:
        oldest = datetime.combine(oldest.astimezone(scan.as_of.tzinfo), time.min, scan.as_of.tzinfo)
    holds = f"coalesce(max({moment}) >= {literal(oldest)}, false)"
    expected = f"at most {plural(shape.max_age, shape.unit)} old"
    return rule, Aggregate(shape.name, f"max({moment})", holds, expected, shape.group_by, judges_empty=True)


def _scan_schema(scan: Scan, rule: Rule, findings: tuple[str, ...]) -> Outcome:
    listed = " union all ".join(f"select {scan.dialect.literal(text)} as finding" for text in findings)
    rows = FailingRows(rule, {"finding": "finding"}).found(len(findings), f"from ({listed}) as findings")
    return _conclude(scan, rows, "; ".join(findings) + "." if findings else None)


def _scan_assertion(scan: Scan, rule: Rule, shape: Assertion) -> Outcome:
    dialect = scan.dialect
    if shape.sql == NO_ROWS and shape.out_of:
        [(evaluated,)] = scan.rows(shape.out_of)
        return _conclude(scan, FailingRows(rule, {}), None, evaluated) if evaluated else _no_data(scan, rule)
    scratch, evidence = ScratchColumns(scan), evidence_of_results(rule, scan.warehouse)
    rows = scratch.rows_of(rule, evidence, {name: dialect.quote(name) for name in evidence.columns})
    outputs = ", ".join(f"{sql} as {alias}" for sql, alias in scratch.aliases.items()) or "1 as one"
    with scan.scratch(
        f"select {outputs} from (select * from (\n{shape.sql}\n) as dq_test) as returned"
    ) as returned:
        source = f"from {dialect.table(returned)}"
        [(failed,)] = scan.rows(f"select count(*) {source}")
        if not failed and _is_empty(scan, rule):
            return _no_data(scan, rule)
        evaluated = scan.rows(shape.out_of)[0][0] if shape.out_of else None
        return _conclude(scan, rows.found(failed, source), None, evaluated)


def _conclude(scan: Scan, rows: FailingRows, message: str | None, evaluated: int | None = None) -> Outcome:
    rule = rows.rule
    dbt = dbt_verdict(scan, rule, rows.count)
    # A test with its own fail_calc may return rows when nothing is wrong.
    if rule.test_sql and not dbt.failures:
        rows = replace(rows, count=0)
    [rows] = keep(scan, [rows], rows.source)
    counts = Result(rule.key, "no_data", rows_failed=rows.count, message=message)
    score = Fraction(dbt.passes)
    if evaluated:
        counts = replace(counts, rows_evaluated=evaluated, rows_skipped=0)
        score = 1 - Fraction(rows.count, evaluated)
    return scored(rule, rows.noted_in(counts, scan.store), score, dbt)


def _no_data(scan: Scan, rule: Rule) -> Outcome:
    return without_rows(scan, rule, Result(rule.key, "no_data", rows_failed=0))


def _is_empty(scan: Scan, rule: Rule) -> bool:
    if not rule.relation:
        return False
    return not scan.rows(f"select exists (select 1 {scan.dialect.source(rule.relation, rule.filter)})")[0][0]


def _worded(scan: Scan, value: object) -> str:
    if value is None:
        return "missing"
    if isinstance(value, datetime) and value.tzinfo:
        return f"{value.astimezone(scan.as_of.tzinfo):%Y-%m-%d %H:%M}, {age(value, scan.as_of)} old"
    return f"{value:.10g}" if isinstance(value, float) else str(value)
