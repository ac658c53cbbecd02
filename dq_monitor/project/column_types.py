"""The types that a loaded column can have."""

from dataclasses import dataclass

from sqlglot import exp
from sqlglot.errors import SqlglotError

from dq_monitor.common.errors import ConfigError

_Type = exp.DataType.Type
_NAMES = {
    **dict.fromkeys(exp.DataType.TEXT_TYPES, "text"),
    **dict.fromkeys(exp.DataType.INTEGER_TYPES - {_Type.BIT}, "bigint"),
    **dict.fromkeys(exp.DataType.FLOAT_TYPES, "double"),
    **dict.fromkeys((_Type.DATETIME, _Type.TIMESTAMP, _Type.TIMESTAMPNTZ), "timestamp"),
    _Type.DECIMAL: "decimal",
    _Type.DATE: "date",
    _Type.TIME: "time",
    _Type.TIMESTAMPTZ: "timestamptz",
    _Type.BOOLEAN: "boolean",
}
_MOST_DIGITS = 38


@dataclass(frozen=True)
class ColumnType:
    name: str
    digits: int = 0
    decimals: int = 0

    def __str__(self) -> str:
        return f"decimal({self.digits}, {self.decimals})" if self.name == "decimal" else self.name


TEXT = ColumnType("text")


def read_column_type(data_type: str, place: str) -> ColumnType:
    """From a column's `data_type` in dbt, as DuckDB or BigQuery would spell it."""
    try:
        parsed = exp.DataType.build(data_type, dialect="bigquery" if data_type.endswith("64") else None)
        name = _NAMES[parsed.this]
        if name != "decimal":
            return ColumnType(name)
        # Bare, it is BigQuery's numeric.
        digits, decimals, *_ = (
            [*(int(size.name) for size in parsed.expressions), 0] if parsed.expressions else (38, 9)
        )
        if 0 < digits <= _MOST_DIGITS and decimals <= digits:
            return ColumnType(name, digits, decimals)
    except (SqlglotError, KeyError, ValueError):
        pass
    raise ConfigError(
        f"{place}: dq cannot load the data_type '{data_type}'. Use text, integer, float, date, time, "
        f"timestamp, timestamptz, boolean, or decimal(digits, decimals) with up to {_MOST_DIGITS} digits."
    )
