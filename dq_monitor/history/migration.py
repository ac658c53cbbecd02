"""Format 1 of the history, read as format 2.

Each table is converted by one query. A run stores its result in the table's place, and a command that only
reads uses the query as it is.
"""

from collections.abc import Mapping

from dq_monitor.history.records import (
    FORMAT_VERSION,
    Alert,
    Attempt,
    Export,
    Load,
    Result,
    RuleDefinition,
    Run,
    TableSize,
    columns_of,
)
from dq_monitor.warehouse import Relation, Warehouse

_UP_TO_EXPORTS = "^file://.*/output/(exports/[0-9]{4}-[0-9]{2}-[0-9]{2}/)"


def as_format_2(kind: type, relations: Mapping[type, Relation], warehouse: Warehouse) -> str | None:
    """None if the table needs no conversion, or has had it."""
    dialect, exists = warehouse.dialect, bool(warehouse.ownership([relations[kind]]))
    if kind is TableSize and not exists and warehouse.ownership([relations[Load]]):
        source = f"{dialect.table(relations[Load])} as stored where load_kind = 'full'"
        stored, filled = {"attempt_id", "run_date", "table_id"}, {"row_count": "rows_loaded"}
    elif exists:
        source, stored = (
            f"{dialect.table(relations[kind])} as stored",
            set(warehouse.columns(relations[kind])),
        )
        filled = _filled_in(warehouse).get(kind, {})
        if kind in (Load, Result):
            tried = f"select attempt_id as id, grain, started_at from {dialect.table(relations[Attempt])}"
            source += f" left join ({tried}) as tried on stored.attempt_id = tried.id"
        # The alerts gain no column, and converting them twice does no harm.
        if stored >= set(columns_of(kind)) and kind is not Alert:
            return None
    else:
        return None
    outputs = {name: f"cast(null as {dialect.types[hint]})" for name, hint in columns_of(kind).items()}
    outputs |= {name: f"stored.{name}" for name in stored} | filled
    return f"select {', '.join(f'{sql} as {name}' for name, sql in outputs.items())} from {source}"


def _filled_in(warehouse: Warehouse) -> dict[type, dict[str, str]]:
    """SQL for each column that is new or changed, but for those that stay NULL."""
    dialect = warehouse.dialect
    is_scan = "step = 'scan' and status in ('done', 'partial') and grain is null"
    latest_scanned = f"max(case when {is_scan} then run_date end) over (order by attempt_number)"
    relative_url: dict[str, str] = {"file_url": dialect.replace_matches("file_url", _UP_TO_EXPORTS, r"\1")}
    # All that is known is that the data was there when the step began.
    changed_on = {"changed_on": "coalesce(cast(tried.started_at as date), run_date)"}
    return {
        Run: {"format_version": f"cast({FORMAT_VERSION} as {dialect.types[int]})"},
        Attempt: {"is_backfill": f"coalesce(run_date < {latest_scanned}, false)"},
        Load: {
            **changed_on,
            "data_date": "run_date",
            "loaded_for": "case when tried.grain is null then run_date end",
            "ends_with_line_break": "false",
            "has_shrunk": "false",
        },
        RuleDefinition: {"is_default_check": "false"},
        Result: changed_on,
        Export: relative_url,
        Alert: relative_url,
    }
