"""Targets whose engine, clients or adapter are missing."""

import subprocess
import sys
from zoneinfo import ZoneInfo

import pytest

from dq_monitor.common.errors import ConfigError
from dq_monitor.warehouse import Target

pytestmark = pytest.mark.quick


def test_without_dbts_adapter_the_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "dbt.adapters.bigquery.credentials", None)
    with pytest.raises(ConfigError, match="need clients that are missing"):
        Target("dev", "bigquery", "project", {"method": "oauth"}).google_credentials()


def test_abilities_need_neither_googles_clients_nor_dbt():
    script = """
import sys
sys.modules |= dict.fromkeys(["google.auth", "google.cloud.bigquery", "dbt"])
from dq_monitor.warehouse import Target
target = Target("dev", "bigquery", "project", {})
print(target.supports_dataplex, target.dialect.quote("a"), flush=True)
target.open(target.session_time_zone())
"""
    ran = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=False)
    assert ran.stdout == "True `a`\n" and ran.stderr.endswith("or choose another --target.\n")


def test_another_engine_is_refused_for_writing():
    target = Target("dev", "postgres", "db", {})
    assert not target.supports_dataplex
    with pytest.raises(ConfigError, match="is on postgres, where only `dq check`"):
        target.open(ZoneInfo("UTC"))
