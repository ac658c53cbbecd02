"""Tells the rows that are fixed from those that have merely left their table."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import date

from dq_monitor.history import Attempt, Departure, FailingRow, History, OpenAttempt, Result
from dq_monitor.history.tables import COMPLETE_SCAN, of_rules
from dq_monitor.quality.rules.shapes import Rule
from dq_monitor.quality.scan.context import Scan
from dq_monitor.warehouse import QueryError, Relation


def record_departures(
    scan: Scan, attempt: OpenAttempt, scored: Sequence[tuple[Rule, Result]], rejects: Mapping[str, Relation]
) -> dict[str, int]:
    """Looks up the rows that failed on earlier dates and no longer do. Gives those gone, by rule key.

    `rejects` has, by its id, the rejected cells of each source that has some.
    """
    followed = {rule.key: (rule, result) for rule, result in scored if result.row_key and result.is_whole}
    gone = dict.fromkeys(followed, 0)
    since = {key: day for key, day in _open_since(scan).items() if key in followed}
    if not since:
        return gone
    with scan.scratch(_no_longer_failing(scan, attempt, since)) as departed:
        source, by_key = scan.dialect.table(departed), defaultdict(list)
        keys = [key for (key,) in scan.rows(f"select distinct rule_key from {source}")]
        for rule, result in map(followed.__getitem__, keys):
            by_key[rule.relation, result.row_key].append((rule, result))
        for together in by_key.values():
            # A test's own SQL may give a key that its table lacks, and then the rows' fate is unknown.
            with suppress(QueryError):
                _look_up(scan, attempt, source, together, rejects)
    counts = f"select rule_key, count(*) from {attempt.own(Departure)} as own where is_gone group by rule_key"
    return gone | dict(scan.rows(counts) if keys else [])


def _open_since(scan: Scan) -> dict[str, date]:
    """For each rule that may have failing rows left from earlier dates, the first of those dates."""
    history = History(scan.warehouse)
    is_whole = (
        "score is not null and rows_stored = rows_failed and coalesce(sample_percent, window_days) is null"
    )
    earlier = (
        f"select *, max(case when {is_whole} then run_date end) over (partition by rule_key) as last_whole "
        f"from {history.table(Result)} where run_date < {scan.dialect.literal(scan.as_of.date())} "
        f"and attempt_id in (select attempt_id from {history.table(Attempt)} where {COMPLETE_SCAN})"
    )
    return dict(
        scan.rows(
            f"select rule_key, min(run_date) from ({earlier}) as earlier "
            "where rows_stored > 0 and run_date >= coalesce(last_whole, run_date) group by rule_key"
        )
    )


def _no_longer_failing(scan: Scan, attempt: OpenAttempt, since: dict[str, date]) -> str:
    literal = scan.dialect.literal
    is_open = of_rules({key: f"run_date >= {literal(day)}" for key, day in since.items()}, scan.dialect)
    earlier = (
        f"select rule_key, row_id, max(run_date) as failed_on "
        f"from {History(scan.warehouse).table(FailingRow)} "
        f"where run_date < {literal(scan.as_of.date())} and ({is_open}) group by rule_key, row_id"
    )
    return (
        f"select earlier.* from ({earlier}) as earlier left join {attempt.own(FailingRow)} as own "
        "on earlier.rule_key = own.rule_key and earlier.row_id = own.row_id where own.row_id is null"
    )


def _look_up(
    scan: Scan,
    attempt: OpenAttempt,
    departed: str,
    rules: list[tuple[Rule, Result]],
    rejects: Mapping[str, Relation],
) -> None:
    """The rules share a table and a key, so its ids are read once."""
    dialect, (rule, result) = scan.dialect, rules[0]
    if not (rule.relation and scan.store):
        return
    texts = [dialect.as_text(dialect.quote(name)) for name in rule.evidence.key]
    row_id = dialect.hashed_id(texts, scan.store.salt) if result.has_hashed_key else dialect.record_id(texts)
    keys = ", ".join(dialect.literal(one.key) for one, _ in rules)
    is_gone = "dq_id is null"
    if rejected := rejects.get(rule.definition.origin_id or ""):
        # A value that can no longer be read is NULL, which escapes most rules and is no fix.
        is_gone += f" or row_id in (select record from {dialect.table(rejected)} where record is not null)"
    attempt.add_selected(
        Departure,
        f"with departed as (select * from {departed} where rule_key in ({keys})),\n"
        f"ids as (select {row_id} as dq_id {dialect.source(rule.relation)}),\n"
        "present as (select distinct dq_id from ids where dq_id in (select row_id from departed))\n"
        f"select rule_key, row_id, failed_on, ({is_gone}) as is_gone "
        "from departed left join present on row_id = dq_id",
    )
