"""What a release stored opens, whole, in every later one. What a later one stored is refused."""

import json
import shutil
from pathlib import Path

import pytest
from sandbox import Sandbox
from webhook import received

from dq_monitor.history.records import FORMAT_VERSION

# For each format: a project, its history, and the DM that its release built, with each table's columns first.
STORED = Path(__file__).with_name("formats")
COLUMNS = "select table_name, column_name, data_type from duckdb_columns() where schema_name = 'DQ_HISTORY' order by all"


def restored(version, folder):
    project = Sandbox.create(folder, standardizes=True)
    shutil.copytree(STORED / str(version) / "project", folder, dirs_exist_ok=True)
    project.sql((STORED / str(version) / "history.sql").read_text(encoding="utf-8"))
    return project


def contents(project, table, columns):
    texts = ", ".join(f'cast("{column}" as text)' for column in columns)
    return list(map(list, project.sql(f"set TimeZone = 'UTC'; select {texts} from DM.{table} order by all")))


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_a_stored_history_gives_the_same_dm_and_is_carried_on(version, tmp_path, hook):
    project = restored(version, tmp_path / "project")
    assert [run["status"] for run in project.dq("status", "--json").json["runs"]] == ["done"] * 3
    project.run("--from", "model", "--to", "model")
    for table, (columns, *rows) in json.loads((STORED / str(version) / "dm.json").read_bytes()).items():
        assert contents(project, table, columns) == rows, table

    project.run("--date", "2026-03-16")
    assert project.sql("select count(*) from DM.DIM_quality_rule where is_retired") == [(0,)]
    # Also under the stored salt, and with the stored alerts.
    lives = (
        "select life, since_date_key, count(*) from DM.FACT_row_life where date_key = 20260316 group by all"
    )
    assert project.sql(lives) == [("persisting", 20260308, 5)]
    assert received(hook) == []


def test_the_tables_do_not_change_without_a_new_format(empty, tmp_path):
    empty.run("--to", "ingest")
    assert empty.sql(COLUMNS) == restored(FORMAT_VERSION, tmp_path / "stored").sql(COLUMNS)


def test_a_newer_format_is_refused_and_left_as_it_is(tmp_path):
    project = restored(FORMAT_VERSION, tmp_path / "project")
    project.sql(f"update DQ_HISTORY.runs set format_version = {FORMAT_VERSION + 1} where run_number = 3")
    project.sql("alter table DQ_HISTORY.attempts rename to tries")
    before = project.database.read_bytes()
    for command in ("status", "run", "run --resume", "alerts", "feedback 1 real", "trace vendors_gold"):
        assert f"in format {FORMAT_VERSION + 1}, and this dq" in project.dq(*command.split()).refusal()
    assert project.database.read_bytes() == before
