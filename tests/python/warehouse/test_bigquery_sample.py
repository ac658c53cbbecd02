"""The sample's run on BigQuery, held against the same run on DuckDB."""

import os
from datetime import date, timedelta

import pytest
import yaml
from support.bigquery_emulator import PROJECT
from support.sandbox import Sandbox, dq, path_of, read_csv

from dq_monitor.project import Project

# Each with the columns that do not depend on when it ran.
FACTS = {
    "FACT_data_quality": "date_key, quality_rule_key, status, rows_evaluated, rows_failed, rows_skipped, score, rows_stored, rows_waived",
    "FACT_health": "date_key, domain_key, kpi_dimension_key, round(health, 9), rules_passed, rules_scored, round(share_clean, 9), checks_failed",
    "FACT_table_health": "date_key, table_name, rows_total, rows_clean, data_date",
    "FACT_failed_records": "date_key, quality_rule_key, rows_failed, file_url",
    "FACT_metric": "quality_rule_key, segment, period_start, round(value, 3), verdict",
    "FACT_standardization": "table_name, column_name, standardization_rule, cells_changed",
    "FACT_segment_quality": "quality_rule_key, segment, rows_evaluated, rows_failed",
    "FACT_column_profile": "table_id, column_name, case when sample_percent is null and rows_profiled > 0 then "
    "concat(rows_profiled, '/', distinct_count, '/', coalesce(common_shapes, '')) end",
    "FACT_failure_cause": "quality_rule_key, cause_rank, cause_description, rows_failed, rows_evaluated",
    "FACT_row_turnover": "*",
    "FACT_trend": "trend_grain, period_start, domain_key, kpi_dimension_key, round(health, 9)",
    "DIM_quality_rule": "*",
    "DIM_DATE": "*",
}
SUNDAY = date.today() - timedelta(days=date.today().isoweekday())  # noqa: DTZ011


def run_and_read(project, target):
    printed = project.run("--date", SUNDAY, "--target", target)
    assert printed.json["faults"] == []
    facts = {}
    for table, columns in FACTS.items():
        place = f"`{project.profile(target)['project']}`.DM" if target != "local" else "DM"
        rows = project.dq("query", f"select {columns} from {place}.{table}", "--target", target).out
        facts[table] = sorted(rows.replace(f"/targets/{target}/", "/").splitlines()[1:])
    exports = Project(project.folder, target=target).exports_dir
    files = {path.relative_to(exports): len(read_csv(path)) for path in exports.rglob("*.csv")}
    return facts, files


class Sample(Sandbox):
    @classmethod
    def with_segments(cls, folder):
        assert dq("init", folder).code == 0
        project, key = cls(folder), "          row_key: [source_system, lifnr]\n"
        project.edit(
            "models/staging/procurement/stg_procurement__vendors.yml",
            key,
            f"{key}          segment_by: [land1]\n",
        )
        return project

    def profile(self, target):
        return yaml.safe_load((self.folder / "profiles.yml").read_text())["dq_monitor"]["outputs"][target]


@pytest.fixture(scope="module")
def sample(tmp_path_factory):
    return Sample.with_segments(tmp_path_factory.mktemp("sample") / "project")


@pytest.fixture(scope="module")
def on_duckdb(sample):
    return run_and_read(sample, "local")


@pytest.fixture(scope="module")
def on_emulator(sample, on_duckdb, emulator):
    return run_and_read(emulator.attach(sample), "dev")


def assert_same(found, expected):
    for table, rows in expected[0].items():
        assert rows, table
        assert found[0][table] == rows, table
    assert found[1] == expected[1]


def test_the_facts_and_files_are_those_of_duckdb(on_emulator, on_duckdb, emulator):
    assert_same(on_emulator, on_duckdb)
    for rows_failed, url in emulator.sql(
        f"select rows_failed, file_url from `{PROJECT}`.DM.FACT_failed_records"
    ):
        assert len(read_csv(path_of(url))) == rows_failed


def test_every_statement_passes_googles_analyzer(on_emulator, emulator):
    statements = [entry["sql"] for entry in emulator.log if "sql" in entry]
    assert any("stg_hr__jobs` OPTIONS" in " ".join(sql.split()) for sql in statements)
    assert any(sql.lower().startswith("insert") for sql in statements)
    assert emulator.refusals() == []


def test_jobs_are_labelled_and_capped(on_emulator, emulator):
    jobs = [
        entry
        for entry in emulator.log
        if "cap" in entry and not entry["sql"].lower().startswith("select rows_failed, file_url")
    ]
    assert {(job["labels"]["managed_by"], int(job["cap"])) for job in jobs} == {("dq-monitor", 10**12)}
    assert {job["labels"].get("dq_step") for job in jobs} >= {
        "ingest",
        "scan",
        "release",
        "profile",
        "export",
        "publish",
    }


def test_tables_are_scanned_at_the_same_time(on_emulator, emulator):
    assert any(job["others"] for job in emulator.log if "cap" in job and "dq_judged" in job["sql"])


def test_tables_are_marked_and_history_is_partitioned(on_emulator, emulator):
    client = emulator.client
    places = [
        f"{PROJECT}.DM",
        f"{PROJECT}.DQ_HISTORY",
        f"{PROJECT}.DQ_ROWS_hr",
        f"{PROJECT}.dq_reference",
        "prj-data-dm-hr-dev.ODS",
        "prj-data-dm-hr-dev.DS_prj_dqkpi",
    ]
    tables = [client.get_table(table) for place in places for table in client.list_tables(place)]
    assert {table.labels["managed_by"] for table in tables} == {"dq-monitor"}
    history = [
        table
        for table in tables
        if table.dataset_id == "DQ_HISTORY"
        and table.table_id not in ("run_lease", "row_lives", "stored_lives")
    ]
    assert {table.time_partitioning.field for table in history} == {"run_date"}
    assert list(client.list_tables(f"{PROJECT}.DQ_SCRATCH")) == []


@pytest.mark.skipif(
    "DQ_TEST_PROJECT" not in os.environ, reason="DQ_TEST_PROJECT names no Google Cloud project"
)
def test_a_real_project_gives_the_same_facts(tmp_path, on_duckdb, sample):
    """It signs in by default credentials, and creates datasets in that project. See CONTRIBUTING.md."""
    project = Sample.with_segments(tmp_path / "project")
    project.edit("profiles.yml", PROJECT, os.environ["DQ_TEST_PROJECT"])
    project.edit("dbt_project.yml", "prj-data-dm-{domain}-{env}", os.environ["DQ_TEST_PROJECT"])
    facts, files = run_and_read(project, "dev")
    facts["FACT_failed_records"] = [
        row.replace(project.folder.as_uri(), sample.folder.as_uri()) for row in facts["FACT_failed_records"]
    ]
    files = {sample.folder / path.relative_to(project.folder): rows for path, rows in files.items()}
    assert_same((facts, files), on_duckdb)
