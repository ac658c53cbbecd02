"""What BigQuery can do, and how a profile signs in to it."""

from dataclasses import replace
from pathlib import Path
from typing import Any, Self
from zoneinfo import ZoneInfo

from dq_monitor.common.errors import ConfigError
from dq_monitor.warehouse.base import Warehouse
from dq_monitor.warehouse.dialect import BigQueryDialect
from dq_monitor.warehouse.target import NO_GOOGLE_CLIENTS, Target

BIGQUERY = BigQueryDialect()


class BigQueryTarget(Target):
    title = "BigQuery"
    dialect = BIGQUERY
    supports_dataplex = True
    is_on_google_cloud = True
    dollars_per_tib = 6.25
    least_billed_bytes = 10 * 2**20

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
