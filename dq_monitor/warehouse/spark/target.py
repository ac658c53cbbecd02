"""Spark's abilities, and where a profile finds it: in this process, or behind Spark Connect."""

import os
import sys
import warnings
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Self
from zoneinfo import ZoneInfo

from dq_monitor.common.errors import ConfigError, TransientFault
from dq_monitor.warehouse.base import Warehouse
from dq_monitor.warehouse.duckdb import time_zone_named
from dq_monitor.warehouse.spark.dialect import CATALOG, SPARK
from dq_monitor.warehouse.target import Target

METASTORE_URL = "spark.hadoop.javax.jdo.option.ConnectionURL"
TIME_ZONE = "spark.sql.session.timeZone"


class SparkTarget(Target):
    title = "Spark"
    dialect = SPARK
    stores_label_in_comment = True
    changes_rows_in_place = False
    scratch_schema = "DQ_SCRATCH"
    keeps_dropped_tables = True
    dbt_hides_errors = True

    @property
    def settings(self) -> Mapping[str, str]:
        written = self.connection.get("server_side_parameters") or {}
        return {str(name): str(value) for name, value in written.items()}

    @property
    def remote(self) -> str | None:
        """The address of Spark Connect, which may hold a token."""
        return self.settings.get("spark.remote") or os.environ.get("SPARK_REMOTE")

    @property
    def is_single_process(self) -> bool:  # type: ignore[override]
        """Only one process at a time can open a metastore that Derby keeps in a folder."""
        return not self.remote and self.settings.get(METASTORE_URL, "").startswith("jdbc:derby:")

    @property
    def folder(self) -> Path:
        return Path(self.connection["folder"])

    @property
    def tables_dir(self) -> Path:
        """Where the tables lie, if the metastore is on this machine."""
        return self.folder / self.settings.get("spark.sql.warehouse.dir", "spark-warehouse")

    def resolved(self, project_dir: Path) -> Self:
        # It warns of pandas 3 as it is imported, and of each setting that a server keeps to itself.
        warnings.filterwarnings("ignore", module="pyspark")
        return replace(self, database=CATALOG, connection={**self.connection, "folder": str(project_dir)})

    def open(self, time_zone: ZoneInfo, *, read_only: bool = False) -> Warehouse:
        try:
            from dq_monitor.warehouse.spark.warehouse import SparkWarehouse
        except ModuleNotFoundError:
            raise ConfigError(
                "A target on Spark needs pyspark, which is missing. Run `pip install 'PATH_TO_DQ[spark]'`, "
                "or choose another --target."
            ) from None
        if (method := self.connection.get("method")) != "session":
            raise ConfigError(
                f"Target '{self.name}' reaches Spark by {method}. Set `method: session` in profiles.yml, and "
                "name the cluster in the variable SPARK_REMOTE, as in sc://host:15002."
            )
        return SparkWarehouse(self, time_zone, read_only=read_only)

    def written_time_zone(self) -> str | None:
        return self.settings.get(TIME_ZONE)

    def session_time_zone(self) -> ZoneInfo:
        return time_zone_named(self.written_time_zone())

    def close_dbt_connections(self) -> None:
        """dbt shares the process's one session, and turns its ANSI mode off."""
        if session := sys.modules.get("dq_monitor.warehouse.spark.session"):
            session.forget_settings()

    def raise_if_locked(self, dbt_error: str) -> None:
        if "XSDB6" in dbt_error or "Another instance of Derby" in dbt_error:
            raise TransientFault(
                f"Another program has the metastore of target '{self.name}' open. Close it, and try again."
            )
