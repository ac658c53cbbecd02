"""BigQuery's dialect and abilities, and how a profile signs in to it."""

import re
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any, Self
from zoneinfo import ZoneInfo

from dq_monitor.common.errors import ConfigError
from dq_monitor.warehouse.base import Warehouse
from dq_monitor.warehouse.dialect import Dialect, Sql
from dq_monitor.warehouse.target import NO_GOOGLE_CLIENTS, Target


class BigQueryDialect(Dialect):
    name = "bigquery"
    text_type = "string"
    has_raw_strings = True

    def column_name(self, name: str) -> str:
        return re.sub(r'[!"$()*,./;?@[\\\]^`{}~]', "_", name)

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

    def quantile(self, sql: str, share: str) -> Sql:
        """BigQuery has percentile_cont only as a window function."""
        values, place = f"array_agg({sql} ignore nulls order by {sql})", f"({share} * (count({sql}) - 1))"
        low, high = (f"{values}[safe_offset(cast({step}({place}) as int64))]" for step in ("floor", "ceil"))
        return Sql(f"({low} + ({high} - {low}) * ({place} - floor({place})))")

    def _at_time_zone(self, sql: str, zone: str) -> Sql:
        return Sql(f"datetime({sql}, {self.literal(zone)})")

    def period_start(self, local_time: str, grain: str) -> Sql:
        return Sql(f"datetime_trunc({local_time}, {'isoweek' if grain == 'week' else grain})")

    def later(self, sql: str, amount: str, unit: str) -> Sql:
        return Sql(f"datetime_add(cast({sql} as datetime), interval {amount} {unit})")


BIGQUERY = BigQueryDialect()


class BigQueryTarget(Target):
    title = "BigQuery"
    dialect = BIGQUERY
    supports_dataplex = is_on_google_cloud = grants_rights_by_schema = True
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
