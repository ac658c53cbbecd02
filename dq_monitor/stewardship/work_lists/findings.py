"""The rows of all work lists in one query, which ranks and cuts them in the warehouse."""

import json
from collections.abc import Iterator, Sequence
from datetime import date
from typing import NamedTuple

from dq_monitor.history import DataModel, FailingRow, History, RuleDefinition
from dq_monitor.stewardship.work_lists.contents import MAX_ROWS, WorkList


class Finding(NamedTuple):
    """One fault of one record."""

    list_number: int
    sheet_number: int
    rule_key: str
    row_id: str
    values: dict[str, str | None]
    waiver_reason: str | None
    waiver_expiry: date | None
    # None for a row without a key, or if DM is behind.
    since: date | None
    is_new: bool


def read_findings(history: History, dm: DataModel, day: date, lists: Sequence[WorkList]) -> Iterator[Finding]:
    """By list and sheet, and then the most urgent record first."""
    places = [(n, s) for n, one in enumerate(lists) for s in range(len(one.sheets))]
    if not places:
        return
    _, rows = history.warehouse.stream(_query(history, dm, day, lists))
    for place, key, row_id, values, reason, expiry, since, life in rows:
        first_day = date.fromisoformat(str(since)) if since else None
        yield Finding(
            *places[place], key, row_id, json.loads(values), reason, expiry, first_day, life == "new"
        )


def _query(history: History, dm: DataModel, day: date, lists: Sequence[WorkList]) -> str:
    literal = history.warehouse.dialect.literal
    sheets = [sheet for one in lists for sheet in one.sheets]
    # Each rule's winning attempt is known already.
    ids = (", ".join(literal(one.attempt_id + one.rule.rule_key) for one in sheet.rules) for sheet in sheets)
    whens = (f"when concat(attempt_id, rule_key) in ({some}) then {place}" for place, some in enumerate(ids))
    lives = (
        f"select quality_rule_key as rule_key, row_id, since_date_key, life from {dm.table('FACT_row_life')} "
        f"where date_key = {day:%Y%m%d} and is_failing"
        if any(history.warehouse.ownership([dm.relation("FACT_row_life")]).values())
        else "select '' as rule_key, '' as row_id, 0 as since_date_key, '' as life"
    )
    return f"""
        with rules as (
            select attempt_id, rule_key, rule_name, weight, case {" ".join(whens)} end as place,
                case when is_blocking then 3 when severity = 'error' then 2 else 1 end as urgency
            from {history.table(RuleDefinition)} where run_date = {literal(day)}
        ),
        findings as (
            select place, rule_key, rule_name, row_id, row_values, waiver_reason, waiver_expiry,
                since_date_key, life,
                case when waiver_reason is null then urgency else 0 end as open_urgency,
                case when waiver_reason is null then weight else 0 end as open_weight
            from {history.table(FailingRow)} as failing
            inner join rules using (attempt_id, rule_key)
            left join ({lives}) as lives using (rule_key, row_id)
            where run_date = {literal(day)} and place is not null
        ),
        records as (
            select *,
                max(open_urgency) over record as record_urgency,
                round(sum(open_weight) over record, 6) as record_weight,
                min(case when waiver_reason is null then since_date_key end) over record as record_since,
                min(case when waiver_reason is null then rule_name end) over record as record_rule
            from findings
            window record as (partition by place, row_id)
        ),
        ranked as (
            select *, row_number() over (
                partition by place
                order by record_urgency desc, record_weight desc, record_since nulls last,
                    record_rule nulls last, row_id,
                    open_urgency desc, open_weight desc, rule_name, rule_key, row_values
            ) as position
            from records
        )
        select place, rule_key, row_id, row_values, waiver_reason, waiver_expiry, since_date_key, life
        from ranked where position <= {MAX_ROWS} order by place, position"""
