"""BigQuery's dialect and abilities, and how a profile signs in to it."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Self
from zoneinfo import ZoneInfo

from dq_monitor.common.errors import ConfigError
from dq_monitor.warehouse.base import Warehouse
from dq_monitor.warehouse.dialect import Dialect, Sql
from dq_monitor.warehouse.target import NO_GOOGLE_CLIENTS, Target

# What a column's name may hold beside letters, digits, marks and spaces. The dq_column macro has the same.
_NAME_SIGNS = "&%=+:'<>#|-\u05be\u2010\u2011\u2012\u2013\u2014\u2015\u301c\uff0d"
# Python takes these within a name, as it does marks, though they are none.
_NO_MARKS = "\xb7\u0387\u200c\u200d\u2118\u212e\u30fb\uff65"
_RESERVED_PREFIXES = (
    *("_TABLE_", "_FILE_", "_PARTITION", "_ROW_TIMESTAMP", "__ROOT__", "_COLIDENTIFIER"),
    *("_CHANGE_SEQUENCE_NUMBER", "_CHANGE_TYPE", "_CHANGE_TIMESTAMP"),
)
_LONGEST_NAME = 300


def _may_be_in_name(character: str) -> bool:
    is_mark = f"a{character}".isidentifier() and character not in _NO_MARKS
    return character.isalnum() or character.isspace() or character in _NAME_SIGNS or is_mark


class BigQueryDialect(Dialect):
    name = "bigquery"
    text_type = "string"
    has_raw_strings = True
    has_quantile_aggregate = False

    def column_name(self, name: str) -> str:
        name = "".join(character if _may_be_in_name(character) else "_" for character in name)
        return ("_" + name if name.upper().startswith(_RESERVED_PREFIXES) else name)[:_LONGEST_NAME]

    def as_scalar(self, sql: str, sql_type: str) -> Sql:
        match re.split(r"\W", sql_type.upper())[0]:
            case "STRUCT" | "ARRAY" | "JSON":
                return Sql(f"case when {sql} is not null then to_json_string({sql}) end")
            case "GEOGRAPHY":
                return Sql(f"st_astext({sql})")
            case "BYTES":
                # A cast refuses bytes that are not UTF-8.
                return Sql(f"coalesce(safe_cast({sql} as string), to_base64({sql}))")
        return Sql(sql)

    def partition_key(self, sql: str, sql_type: str) -> Sql:
        if sql_type.upper() in ("FLOAT64", "FLOAT", "DOUBLE"):
            # The text has all its digits, and adding 0 makes -0.0 the same as 0.0.
            return Sql(f"to_json_string({sql} + 0)")
        return Sql(sql) if sql_type.upper() == "BYTES" else self.as_scalar(sql, sql_type)

    def listed(self, columns: Sequence[str], rows: Sequence[Sequence[str]]) -> Sql:
        named = (", ".join(map("{} as {}".format, map(self.literal, row), columns)) for row in rows)
        return Sql(f"unnest([{', '.join(f'struct({row})' for row in named)}])")

    def as_dbt_float(self, sql: str) -> Sql:
        return Sql(sql)

    def quick_hash(self, sqls: Iterable[str]) -> Sql:
        return Sql(f"farm_fingerprint(to_json_string(struct({', '.join(sqls)})))")

    def replace_matches(self, sql: str, pattern: str, replacement: str) -> Sql:
        return Sql(f"regexp_replace({sql}, {self.literal(pattern)}, {self.literal(replacement)})")

    def json_text(self, sql: str) -> Sql:
        return Sql(f"to_json_string({sql})")

    def json_member(self, sql: str, name: str) -> Sql:
        return Sql(f"json_value(parse_json({sql})[{self.literal(name)}])")

    def _at_time_zone(self, sql: str, zone: str) -> Sql:
        """It is NULL where the zone moves 9999-12-31 or 0001-01-01 out of the calendar."""
        return Sql(f"safe.datetime({sql}, {self.literal(zone)})")

    def period_start(self, local_time: str, grain: str) -> Sql:
        return Sql(f"datetime_trunc({local_time}, {'isoweek' if grain == 'week' else grain})")

    def later(self, sql: str, amount: str, unit: str) -> Sql:
        return Sql(f"datetime_add(cast({sql} as datetime), interval {amount} {unit})")


BIGQUERY = BigQueryDialect()


class BigQueryTarget(Target):
    title = "BigQuery"
    dialect = BIGQUERY
    supports_dataplex = is_on_google_cloud = grants_rights_by_schema = keeps_dropped_tables = True
    scratch_schema = "DQ_SCRATCH"
    dollars_per_tib, least_billed_bytes = 6.25, 10 * 2**20

    def resolved(self, project_dir: Path) -> Self:
        return replace(self, database=self.database or self.connection.get("project", ""))

    def open(self, time_zone: ZoneInfo, *, read_only: bool = False) -> Warehouse:
        try:
            from dq_monitor.warehouse.bigquery.warehouse import BigQueryWarehouse
        except ModuleNotFoundError:
            raise ConfigError(NO_GOOGLE_CLIENTS) from None
        if not self.database:
            raise ConfigError(f"Target '{self.name}' names no project. Set `project` in profiles.yml.")
        return BigQueryWarehouse(self, time_zone, read_only=read_only)

    def _google_login(self) -> Any:
        from dbt.adapters.bigquery.credentials import BigQueryCredentials, create_google_credentials

        output = BigQueryCredentials.translate_aliases(dict(self.connection))
        return create_google_credentials(BigQueryCredentials.from_dict(output))
