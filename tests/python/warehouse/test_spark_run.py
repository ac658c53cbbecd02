"""Two weeks on Spark, of which the second is killed in each kind of write, end as two unbroken ones on DuckDB."""

import csv
import io
from pathlib import Path

import pytest
from support.crashes import run_killed
from support.sandbox import Sandbox, path_of, two_table_project
from support.spark_server import needs_spark

from dq_monitor.project import Project
from dq_monitor.project.template import dm_table_names

pytestmark = needs_spark
ON_SPARK = ("--target", "spark")
FIRST, SECOND = ("--date", "2026-03-01", "--to", "release"), ("--date", "2026-03-08")
# A new version has all its rows, and is not in use yet. After the other, the former version is still there.
WRITTEN = "dq_monitor.warehouse.spark.warehouse:SparkWarehouse._add"
SWAPPED = "dq_monitor.warehouse.spark.catalog:Catalog.define_view"
IN_DBT = "dbt.adapters.spark.session:SessionConnectionWrapper.execute"
GOLD = "{{ config(materialized='table') }} select distinct land1 from {{ ref('vendors') }}"
# They tell when or where it ran.
UNSTEADY = {"attempt_id", "decided_at", "file_url", "work_list_url", "last_file_url", "data_type"}


def create(folder):
    project = two_table_project(Sandbox.create(folder))
    project.write("models/gold/countries.sql", GOLD)
    project.write("seeds/notes.csv", 'note,amount\n"it\'s \\d ${env:HOME} 5%s",1.50\n,\n')
    project.write("models/staging/buying/noted.sql", "select * from {{ ref('notes') }}")
    return project


def next_week(project):
    project.write("data/vendors.csv", "lifnr,land1\n001,\n002,\n003,IT\n009,DE\n")
    mark = "        config: {meta: {dq: {sensitive: true}}}\n"
    project.edit("models/staging/buying/buying.yml", "      - name: lifnr\n", f"      - name: lifnr\n{mark}")
    project.write("dq.yml", (project.folder / "dq.yml").read_text() + "\nfailing_rows_retention_days: 3\n")


def outcome(project, *options):
    tables = {}
    for name in (*(f"DM.{name}" for name in dm_table_names()), "DQ_ROWS_buying.FACT_row_life"):
        printed = project.dq("query", f"select * from {name}", *options)
        rows = csv.DictReader(io.StringIO(printed.out))
        tables[name] = sorted([(k, _plain(v)) for k, v in row.items() if k not in UNSTEADY] for row in rows)
        assert printed.code == 0, printed.err
    exports = Project(project.folder, target=options[1] if options else None).exports_dir
    return tables, {path.relative_to(exports): path.read_bytes() for path in exports.rglob("*.csv")}


def _plain(text):
    return text.lower() if text in ("True", "False") else text


@pytest.fixture(scope="module")
def on_duckdb(tmp_path_factory):
    project = create(tmp_path_factory.mktemp("duckdb") / "project")
    project.run(*FIRST)
    next_week(project)
    project.run(*SECOND)
    return project


def test_kills_lose_nothing(on_duckdb, spark, tmp_path):
    project = spark.attach(create(tmp_path / "project"))

    def rows(query):
        spark.renew()
        return sorted(spark.sql(query), key=str)

    def tables_dir():
        return path_of(dict(spark.sql("describe schema default"))["Location"])

    project.run(*FIRST, *ON_SPARK)
    assert rows("select note, string(amount) from dq_reference.noted") == [
        ("it's \\d ${env:HOME} 5%s", "1.5"),
        (None, None),
    ]
    vendors, countries = rows("select * from ODS.LFA1"), rows("select * from dq_reference.countries")
    stored = "select rule_key, row_id, row_values like '%009%' from DQ_HISTORY.failing_rows where run_date = '2026-03-01'"
    clear = rows(stored)
    assert (len(vendors), len(countries), [row[2] for row in clear].count(True)) == (4, 3, 1)
    next_week(project)

    def killed(step, method, *options):
        run_killed(project, step, method, *(options or ["--resume"]), *ON_SPARK)

    killed("ingest", f"{WRITTEN} lfa1__dq", *SECOND)
    assert rows("select * from ODS.LFA1") == vendors
    # The late mask, before and after the swap.
    killed("scan", f"{WRITTEN} failing_rows__dq")
    assert rows(stored) == clear
    killed("scan", f"{SWAPPED} failing_rows__dq")
    masked = rows(stored)
    assert masked == [(*row[:2], False) for row in clear]
    killed("release", f"{IN_DBT} insert into dq_reference.countries")
    assert rows("select * from dq_reference.countries") == countries
    # The deletion by retention.
    killed("model", f"{WRITTEN} failing_rows__dq")
    assert rows(stored) == masked
    project.run("--resume", *ON_SPARK)

    found, expected = outcome(project, *ON_SPARK), outcome(on_duckdb)
    for name, table in expected[0].items():
        assert found[0][name] == table, name
    assert found[1] == expected[1] and found[1]
    versions = [path.name.partition("__dq_")[0] for path in Path(tables_dir()).glob("*/*__dq_*")]
    assert len(versions) == len(set(versions))

    project.edit(
        "models/gold/countries.sql", "distinct land1", "if(land1 = 'IT', raise_error('no'), land1) as land1"
    )
    countries = rows("select * from dq_reference.countries")
    failed = project.run(*SECOND, "--from", "release", "--to", "release", *ON_SPARK, code=1)
    assert (
        "countries did not build" in failed.err and rows("select * from dq_reference.countries") == countries
    )
