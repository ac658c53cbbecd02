"""Reads the result that counts for each rule on a date. It needs no DM, but chooses by DM's own macros."""

from dataclasses import dataclass, fields, replace
from datetime import date, datetime
from pathlib import Path

from dq_monitor.history.data_model import load_query
from dq_monitor.history.records import Result, RuleDefinition
from dq_monitor.history.tables import History
from dq_monitor.warehouse import Sql


@dataclass(frozen=True)
class StoredResult:
    attempt_id: str
    run_date: date
    # When its scan began.
    scanned_at: datetime
    rule: RuleDefinition
    result: Result


def results_on(history: History, day: date) -> dict[str, StoredResult]:
    """Returns the date's latest result of each rule that the project had then, by the rule's key."""
    return _read(history, day, standing=False)


def standing_results(history: History, day: date) -> dict[str, StoredResult]:
    """Returns each rule's last result up to the date that is no error, even if the rule has left since."""
    return _read(history, day, standing=True)


def _read(history: History, day: date, *, standing: bool) -> dict[str, StoredResult]:
    # An engine that stores tables by date then reads only the dates that matter.
    dates = history.sql("run_date between $first and $day", first=date.min if standing else day, day=day)
    tables = {
        name: history.sql(f"(select * from ${name} where $dates)", dates=dates)
        for name in ("attempts", "results", "rule_definitions")
    }
    of_rule = [Sql(f"rules.{field.name}") for field in fields(RuleDefinition)]
    columns = [*of_rule, *(Sql(f"results.{field.name}") for field in fields(Result))]
    query, stored = load_query(Path(__file__).with_suffix(".sql"), standing=standing), {}
    rows = history.query(query, day=day, columns=columns, **tables)
    for attempt_id, run_date, scanned_at, has_expired, *values in rows:
        rule, result = RuleDefinition(*values[: len(of_rule)]), Result(*values[len(of_rule) :])
        result = replace(result, rows_stored=0) if has_expired else result
        stored[rule.rule_key] = StoredResult(attempt_id, run_date, scanned_at, rule, result)
    return stored
