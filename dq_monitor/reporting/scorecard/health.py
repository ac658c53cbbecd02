"""Each group's health, for the report of a run."""

from dataclasses import dataclass, fields
from datetime import date

from dq_monitor.history import DataModel


@dataclass(frozen=True)
class Health:
    """A group of rules on a date. The whole project has no domain, and a whole domain no dimension."""

    calendar_date: date
    domain_name: str | None
    domain_title: str | None
    kpi_dimension_title: str | None
    health: float | None
    health_change: float | None
    rules_passed: int
    rules_scored: int
    rules_total: int
    rules_sampled: int
    rules_carried: int
    share_clean: float | None
    share_clean_change: float | None
    checks_failed: int
    tables_unmeasured: int
    tables_sampled: int


def read_health(dm: DataModel) -> list[Health]:
    """By date, then in the seeds' order, with each total after its parts."""
    rows = dm.warehouse.rows(
        f"select {', '.join(field.name for field in fields(Health))} from {dm.table('FACT_health')} "
        f"inner join {dm.table('DIM_DATE')} using (date_key) "
        f"left join {dm.table('DIM_domain')} using (domain_key) "
        f"left join {dm.table('DIM_kpi_dimension')} using (kpi_dimension_key) "
        "order by date_key, domain_sort_order nulls last, domain_name, kpi_dimension_sort_order nulls last"
    )
    return [Health(*row) for row in rows]


def read_failing_checks(dm: DataModel, day: date) -> list[tuple[str | None, str, str | None]]:
    """The table, name and message of each rule that FACT_health counts in checks_failed."""
    rows = dm.warehouse.rows(
        f"select rules.table_name, rule_name, message from {dm.table('FACT_standing_result')} as results "
        f"inner join {dm.table('DIM_quality_rule')} as rules using (quality_rule_key) "
        f"where date_key = {day:%Y%m%d} and status = 'fail' and (rows_evaluated is null or table_id is null) "
        "and results.layer not in ('silver', 'gold') order by not results.is_default_check, rule_name"
    )
    return [(table, name, message) for table, name, message in rows]
