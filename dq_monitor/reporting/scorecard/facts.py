"""What the scorecard reads from DM. Each function is one query, and limits what could grow without end."""

from collections.abc import Sequence
from datetime import date
from itertools import groupby
from typing import Any

from dq_monitor.history import DataModel, History, Result
from dq_monitor.history.records import FailingRow

# A row by its columns' names. The page's scripts use the same names.
Fact = dict[str, Any]
# Many rows as a list for each column, which is quicker to make and compresses better.
Columns = dict[str, Sequence[Any]]

# Two years of weeks.
DATES = 106
TREND_PERIODS = 400
EXAMPLES = 5
WAIVED_EXAMPLES = 3
SEGMENTS = 20
SERIES_OF_A_MONITOR = 8
SERIES_IN_ALL = 800
SERIES_PERIODS = 180
ALERTS_OF_A_RULE = 10
HOLDS_OF_A_TABLE = 10


def read_days(dm: DataModel) -> list[date]:
    """The scanned dates that DM has totals for, in order."""
    rows = dm.warehouse.rows(
        f"select distinct date_key from {dm.table('FACT_standing_result')} where has_totals"
    )
    modelled = {date.fromisoformat(str(key)) for (key,) in rows}
    return [day for day in History(dm.warehouse).scanned_dates() if day in modelled]


def read_labels(dm: DataModel) -> list[Fact]:
    return _read(
        dm,
        f"""select 'domain' as kind, domain_key as name, domain_title as title,
            domain_description as description, domain_sort_order as sort_order
        from {dm.table("DIM_domain")}
        union all
        select 'dimension', kpi_dimension_key, kpi_dimension_title,
            kpi_dimension_description, kpi_dimension_sort_order
        from {dm.table("DIM_kpi_dimension")}
        order by sort_order, name""",
    )


def read_groups(dm: DataModel, day: date) -> list[Fact]:
    return _read(
        dm,
        f"""select domain_key as domain, kpi_dimension_key as dimension, health, health_change,
            rules_passed, rules_scored, rules_total, rules_sampled, rules_carried, share_clean,
            share_clean_change, checks_failed, tables_unmeasured, tables_sampled
        from {dm.table("FACT_health")} where date_key = {day:%Y%m%d}
        order by domain nulls first, dimension nulls first""",
    )


def read_trends(dm: DataModel) -> list[Fact]:
    return _read(
        dm,
        f"""select domain_key as domain, kpi_dimension_key as dimension, trend_grain, period_start,
            health, share_clean, tables_unmeasured, rules_scored, rules_total, rules_sampled
        from {dm.table("FACT_trend")} where true
        qualify dense_rank() over (partition by trend_grain order by period_start desc) <= {TREND_PERIODS}
        order by period_start, trend_grain, domain nulls first, dimension nulls first""",
    )


def read_tables(dm: DataModel, day: date) -> list[Fact]:
    return _read(
        dm,
        f"""select table_id, rows_total, rows_clean, share_clean, is_sampled, is_outdated, data_date,
            result_date_key
        from {dm.table("FACT_table_health")} where date_key = {day:%Y%m%d} order by table_id""",
    )


def read_rules(dm: DataModel, day: date) -> list[Fact]:
    """Each rule of the date with its standing result. One that never had any has no status."""
    return _read(
        dm,
        f"""select results.quality_rule_key as key, rule_name as name, rule_description as description,
            test_kind, results.domain_key as domain, results.kpi_dimension_key as dimension,
            results.table_name, table_id, source_names, column_name, results.layer, owner, how_to_fix,
            is_blocking, monitor_stage, monitor_grain, results.is_default_check,
            latest_status, latest_message, latest_cause, latest_domain_cause,
            result_date_key, attempt_id, data_date, status, score, threshold, weight, message, rows_evaluated,
            rows_failed, rows_skipped, rows_stored, rows_waived, sample_percent, score_low, score_high,
            window_days, row_key_columns is not null as has_key,
            rows_new, rows_persisting, rows_fixed, lives.rows_gone, rows_unknown
        from {dm.table("FACT_standing_result")} as results
        inner join {dm.table("DIM_quality_rule")} as rules
            on results.quality_rule_key = rules.quality_rule_key
        left join {dm.table("FACT_row_turnover")} as lives
            on results.quality_rule_key = lives.quality_rule_key and result_date_key = lives.date_key
        where results.date_key = {day:%Y%m%d}
        order by rule_name, key""",
    )


def read_results(dm: DataModel, days: list[date]) -> dict[tuple[Any, ...], Columns]:
    return _read_columns(
        dm,
        f"""select quality_rule_key as key, date_key, status, score, rows_evaluated, rows_failed,
            rows_new, rows_persisting, rows_fixed, rows_gone, rows_unknown, sample_percent
        from {dm.table("FACT_data_quality")} as facts
        left join {dm.table("FACT_row_turnover")} as lives using (date_key, quality_rule_key)
        where date_key in ({", ".join(f"{day:%Y%m%d}" for day in days[-DATES:])}) and not is_withdrawn
        order by key, date_key""",
        keys=1,
    )


def read_segments(dm: DataModel, day: date) -> list[Fact]:
    """Those with the most failing rows."""
    return _read(
        dm,
        f"""with segments as (
            select stored.* from {dm.table("FACT_segment_quality")} as stored
            inner join ({_standing(dm, day)}) as standing using (date_key, quality_rule_key)
        )
        select quality_rule_key as key, segment_by, segment, rows_evaluated, rows_failed, score,
            count(*) over (partition by quality_rule_key) as segment_count
        from segments where true
        qualify row_number() over (partition by quality_rule_key order by rows_failed desc, segment)
            <= {SEGMENTS}
        order by rows_failed desc, segment""",
    )


def read_examples(dm: DataModel, day: date, oldest: date) -> list[Fact]:
    """New rows first. They were masked before they were stored. `oldest` is the date of the oldest result."""
    history, oldest_sql = History(dm.warehouse), dm.warehouse.dialect.literal(oldest)
    return _read(
        dm,
        f"""with examples as (
            select rule_key, row_id, row_columns, row_values, waiver_reason, waiver_expiry,
                new_rows.life is not null as is_new
            from (
                select date_key, attempt_id, quality_rule_key as rule_key
                from ({_standing(dm, day)}) as standing where rows_stored > 0
            ) as facts
            inner join {history.table(Result)} as results using (attempt_id, rule_key)
            inner join {history.table(FailingRow)} as failing using (attempt_id, rule_key)
            left join (
                select date_key, quality_rule_key as rule_key, row_id, life from {dm.table("FACT_row_life")}
                where date_key >= {oldest:%Y%m%d} and life = 'new'
            ) as new_rows using (date_key, rule_key, row_id)
            where results.run_date >= {oldest_sql} and failing.run_date >= {oldest_sql}
        )
        select rule_key as key, row_columns, row_values, waiver_reason, waiver_expiry, is_new
        from examples where true
        qualify row_number() over (
            partition by rule_key, waiver_reason is null order by is_new desc, row_id, row_values
        ) <= case when waiver_reason is null then {EXAMPLES} else {WAIVED_EXAMPLES} end
        order by waiver_reason is not null, is_new desc, row_id, row_values""",
    )


def read_metrics(dm: DataModel) -> dict[tuple[Any, ...], Columns]:
    """A monitor's series with the latest incidents come first, and then the largest."""
    return _read_columns(
        dm,
        f"""with recent as (
            select quality_rule_key as key, coalesce(segment, '') as segment, period_start, row_count,
                value, expected, lower_bound, upper_bound, verdict
            from {dm.table("FACT_metric")} where true
            qualify dense_rank() over (partition by quality_rule_key order by period_start desc)
                <= {SERIES_PERIODS}
        ),
        series as (
            select key, segment, count(*) over (partition by key) as series_count,
                row_number() over (
                    partition by key
                    order by max(case when verdict = 'anomaly' then period_start end) desc nulls last,
                        sum(row_count) desc, segment
                ) as place
            from recent group by key, segment
        )
        select key, segment, series_count, period_start, value, expected, lower_bound, upper_bound, verdict
        from recent inner join series using (key, segment)
        where place = 1 or (
            place <= {SERIES_OF_A_MONITOR}
            and place * (select count(distinct key) from series) <= {SERIES_IN_ALL}
        )
        order by key, place, period_start""",
        keys=3,
    )


def read_alerts(dm: DataModel) -> list[Fact]:
    """The newest first. A rule's open alert is always its newest."""
    return _read(
        dm,
        f"""select quality_rule_key as key, alert_number, cause_table_name, opened_on, closed_on, message,
            close_reason, feedback, feedback_note
        from {dm.table("FACT_alert")} where true
        qualify row_number() over (partition by quality_rule_key order by alert_number desc)
            <= {ALERTS_OF_A_RULE}
        order by alert_number desc""",
    )


def read_cleaned_health(dm: DataModel, day: date) -> list[Fact]:
    return _read(
        dm,
        f"""select table_name, health, health_gain, rows_failed_before, rows_failed_after
        from {dm.table("FACT_layer_health")} where date_key = {day:%Y%m%d}""",
    )


def read_cleaned_columns(dm: DataModel, day: date) -> list[Fact]:
    return _read(
        dm,
        f"""select table_name, column_name, operations, cells, cells_changed, values_for_review
        from {dm.table("FACT_standardization")} where date_key = {day:%Y%m%d} order by column_position""",
    )


def read_releases(dm: DataModel) -> list[Fact]:
    """Each gold table's standing decision first, and then the last ones that were no plain release."""
    return _read(
        dm,
        f"""with decisions as (
            select *,
                row_number() over (partition by table_name order by date_key desc, decided_at desc) as recency
            from {dm.table("FACT_release")}
        )
        select table_name, date_key, release_status, hold_reason, override_reason
        from decisions
        where recency = 1 or release_status = 'overridden' or (is_latest and release_status != 'released')
        qualify row_number() over (partition by table_name order by recency) <= {HOLDS_OF_A_TABLE}
        order by recency""",
    )


def _standing(dm: DataModel, day: date) -> str:
    """A query for the date of each rule's standing result."""
    return (
        "select result_date_key as date_key, quality_rule_key, attempt_id, rows_stored "
        f"from {dm.table('FACT_standing_result')} where date_key = {day:%Y%m%d}"
    )


def _read(dm: DataModel, sql: str) -> list[Fact]:
    names, rows = dm.warehouse.stream(sql)
    return [dict(zip(names, row, strict=True)) for row in rows]


def _read_columns(dm: DataModel, sql: str, keys: int) -> dict[tuple[Any, ...], Columns]:
    """Grouped by the first `keys` columns, whose equal values must come together."""
    names, rows = dm.warehouse.stream(sql)
    return {
        key: dict(zip(names[keys:], list(zip(*group, strict=True))[keys:], strict=True))
        for key, group in groupby(rows, lambda row: row[:keys])
    }
