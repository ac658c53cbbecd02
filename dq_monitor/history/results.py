"""Which of a rule's stored results counts on a date."""

from dataclasses import dataclass, fields, replace
from datetime import date, datetime

from dq_monitor.history.records import Attempt, Result, RuleDefinition
from dq_monitor.history.tables import COMPLETE_SCAN, History, columns_in


@dataclass(frozen=True)
class StoredResult:
    attempt_id: str
    run_date: date
    # When its scan began.
    scanned_at: datetime
    rule: RuleDefinition
    result: Result


def results_on(history: History, day: date) -> dict[str, StoredResult]:
    """By key, the date's latest result of each rule that the project had at the end of it."""
    on_day = f"run_date = {history.warehouse.dialect.literal(day)}"
    # A backfill comes from a later state of the project, and withdraws nothing.
    last_scans = (
        f"select attempt_id from {history.table(Attempt)} where {COMPLETE_SCAN} and {on_day} "
        "qualify row_number() over (partition by is_backfill order by attempt_number desc) = 1"
    )
    listed = (
        f"select rule_key from {history.table(RuleDefinition)} "
        f"where {on_day} and attempt_id in ({last_scans})"
    )
    return _latest(history, on_day, f"rule_key in ({listed})")


def standing_results(history: History, day: date) -> dict[str, StoredResult]:
    """By key, each rule's standing result on that date, as DM.FACT_standing_result has it."""
    stands = "status != 'error' and (status != 'no_data' or window_days is null)"
    return _latest(history, f"run_date <= {history.warehouse.dialect.literal(day)}", stands)


def _latest(history: History, dates: str, condition: str) -> dict[str, StoredResult]:
    rows = history.warehouse.rows(
        f"""with scans as (
            select attempt_id, attempt_number, started_at from {history.table(Attempt)}
            where {COMPLETE_SCAN} and {dates}
        ),
        results as (
            select * from (select * from {history.table(Result)} where {dates} and {condition}) as stored
            inner join scans using (attempt_id)
            qualify row_number() over (partition by rule_key order by run_date desc, attempt_number desc) = 1
        )
        select results.attempt_id, results.run_date, started_at,
            results.attempt_id in ({history.expired("rows")}),
            {columns_in(RuleDefinition, "rules")}, {columns_in(Result, "results")}
        from results
        inner join (select * from {history.table(RuleDefinition)} where {dates}) as rules
            on results.attempt_id = rules.attempt_id and results.rule_key = rules.rule_key
        order by rules.domain, rules.table_name, rules.rule_name, rules.rule_key"""
    )
    split, stored = len(fields(RuleDefinition)), {}
    for attempt_id, run_date, scanned_at, has_expired, *values in rows:
        result = Result(*values[split:])
        kept = replace(result, rows_stored=0) if has_expired else result
        rule = RuleDefinition(*values[:split])
        stored[rule.rule_key] = StoredResult(attempt_id, run_date, scanned_at, rule, kept)
    return stored
