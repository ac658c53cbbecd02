"""Converts format 1 of the history to format 2.

Each table is converted by one query. A run stores its result in the table's place, and a command that only
reads uses the query as it is.
"""

from collections.abc import Mapping

from dq_monitor.history import records
from dq_monitor.history.records import Alert, Attempt, Load, Result, TableSize, columns_of
from dq_monitor.warehouse import Dialect, Relation, Sql, Warehouse

_UP_TO_EXPORTS = "^file://.*/output/(exports/[0-9]{4}-[0-9]{2}-[0-9]{2}/)"
_WITH_ATTEMPTS = """
    select $outputs from $table as stored
    left join (select attempt_id as id, grain, started_at from $attempts) as tried on attempt_id = tried.id"""
_IS_BACKFILL = """coalesce(run_date < max(
    case when step = 'scan' and status in ('done', 'partial') and grain is null then run_date end
) over (order by attempt_number nulls first), false)"""


def as_format_2(kind: type, relations: Mapping[type, Relation], warehouse: Warehouse) -> Sql | None:
    """Returns a query for the table's rows in format 2, or None if it needs no conversion or has had it."""
    dialect, table = warehouse.dialect, relations[kind]
    if warehouse.ownership([table]):
        template = _WITH_ATTEMPTS if kind in (Load, Result) else "select $outputs from $table as stored"
        stored, filled = set(warehouse.columns(table)), _filled_in(dialect).get(kind, {})
        # The alerts gain no column, and converting them twice does no harm.
        if stored >= set(columns_of(kind)) and kind is not Alert:
            return None
    elif kind is TableSize and warehouse.ownership([relations[Load]]):
        template, table = "select $outputs from $table as stored where load_kind = 'full'", relations[Load]
        stored, filled = {"attempt_id", "run_date", "table_id"}, {"row_count": "rows_loaded"}
    elif kind in (records.Finding, records.FailureCause):
        template, table = "select $outputs from $table as stored where false", relations[Attempt]
        stored, filled = set(), {}
    else:
        return None
    values = {name: f"cast(null as {dialect.types[hint]})" for name, hint in columns_of(kind).items()}
    values |= {name: f"stored.{name}" for name in stored} | filled
    outputs = [Sql(f"{value} as {name}") for name, value in values.items()]
    return dialect.sql(template, outputs=outputs, table=table, attempts=relations[Attempt])


def _filled_in(dialect: Dialect) -> dict[type, dict[str, str]]:
    """Returns, for each table, the SQL of each column that is new or changed and does not stay NULL."""
    relative_url: dict[str, str] = {"file_url": dialect.replace_matches("file_url", _UP_TO_EXPORTS, r"\1")}
    # All that is known is that the data was there when the step began.
    changed_on = {"changed_on": "coalesce(cast(tried.started_at as date), run_date)"}
    return {
        records.Run: {"format_version": f"cast({records.FORMAT_VERSION} as {dialect.types[int]})"},
        Attempt: {"is_backfill": dialect.sql(_IS_BACKFILL)},
        Load: {
            **changed_on,
            "data_date": "run_date",
            "loaded_for": "case when tried.grain is null then run_date end",
            "ends_with_line_break": "false",
            "has_shrunk": "false",
        },
        records.RuleDefinition: {"is_default_check": "false"},
        Result: changed_on,
        records.Export: relative_url,
        Alert: relative_url,
    }
