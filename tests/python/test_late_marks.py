"""A column that is marked after some runs is masked in what they stored, and nothing else changes."""

import json
import shutil
from contextlib import closing
from datetime import date

import pytest
from crashes import run_killed_after
from fake_drive import FakeDrive, error
from leaks import holding
from sandbox import Sandbox, changed_on, read_csv

WEEKS = {
    date(2026, 3, 1): ["SECRET1,SECRETa,Ulm,", "SECRET2,SECRETb,Kiel,", "SECRET3,,Bonn,", ",SECRETd,Hof,"],
    date(2026, 3, 8): [
        "SECRET1,SECRETa,Ulm,",
        "SECRET2,SECRETb,Kiel,x",
        "SECRET4,SECRETe,Jena,",
        ",SECRETd,Hof,",
    ],
}
LIVES = (
    "select date_key, life, since_date_key, row_values ->> 'city' from DQ_ROWS_hr.FACT_row_life order by all"
)


def declare(project, marked=(), view="select pernr, gbdat as born, city, dept", show=("born", "city")):
    columns = [{"name": name, "config": {"meta": {"dq": {"sensitive": True}}}} for name in marked]
    source = {"name": "people", "columns": columns}
    source["config"] = {"meta": {"dq": {"ingest": {"path": "people.csv"}, "domain": "hr"}}}
    staff = {"name": "staff", "config": {"meta": {"dq": {"row_key": ["pernr"], "show": show}}}}
    staff["columns"] = [{"name": "dept", "data_tests": [{"not_null": {"name": "has_dept"}}]}]
    declared = {"sources": [{"name": "raw", "tables": [source]}], "models": [staff]}
    project.write("models/staging/hr/hr.yml", json.dumps(declared))
    project.write("models/staging/hr/staff.sql", view + " from {{ source('raw', 'people') }}")


def run_week(project, day, lines, *arguments, code=0):
    changed_on(project.write("people.csv", "\n".join(["pernr,gbdat,city,dept", *lines, ""])), day)
    return project.run("--date", day, *arguments, code=code)


def first_file(project):
    return read_csv(project.folder / "output/exports/2026-03-01/hr/staff/has_dept.csv")


@pytest.fixture(scope="module")
def unmarked(tmp_path_factory):
    project = Sandbox.create(tmp_path_factory.mktemp("late") / "project")
    declare(project)
    project.write("seeds/waivers.csv", "rule,key,reason,expiry\nhas_dept,SECRET1,Known,2099-01-01\n")
    for day, lines in WEEKS.items():
        run_week(project, day, lines)
    return project


@pytest.fixture
def project(unmarked, tmp_path):
    return Sandbox(shutil.copytree(unmarked.folder, tmp_path / "project"))


def test_a_key_that_is_marked_late_gets_the_ids_of_later_scans_and_its_rows_live_on(project):
    before = project.sql(LIVES)
    assert {life for _, life, *_ in before} == {"new", "persisting", "fixed", "gone"}
    declare(project, ["pernr", "gbdat"])
    printed = run_week(project, date(2026, 3, 15), WEEKS[date(2026, 3, 8)])

    assert holding(project, "SECRET") == []
    assert "now masked in the earlier runs too" in printed.err and "by their dq_row_id" in printed.err
    assert project.sql(LIVES) == [
        *before,
        (20260315, "persisting", 20260301, "Hof"),
        (20260315, "persisting", 20260301, "Ulm"),
        (20260315, "persisting", 20260308, "Jena"),
    ]
    assert {
        row["city"]: (row["pernr"], row["born"], row["dq_waiver_reason"]) for row in first_file(project)
    } == {
        "Ulm": ("***", "***", "Known"),
        "Kiel": ("***", "***", ""),
        "Bonn": ("***", "", ""),
        "Hof": ("", "***", ""),
    }
    assert "earlier runs" not in project.run("--date", "2026-03-15", "--from", "export").err


@pytest.mark.parametrize("rewrites", [1, 2, 3, 4])
def test_the_next_run_finishes_a_masking_that_was_killed(project, rewrites):
    before, arguments = project.sql(LIVES), ("--date", "2026-03-08", "--from", "export")
    declare(project, ["pernr", "gbdat"])
    run_killed_after(project, rewrites, "dq_monitor.history.tables:History._replace", *arguments)
    project.run(*arguments)
    assert (holding(project, "SECRET"), project.sql(LIVES)) == ([], before)


def test_a_column_that_leaves_its_view_as_it_is_marked_is_masked_all_the_same(project):
    declare(project, ["gbdat"], "select pernr, city, dept", show=["city"])
    project.run("--date", "2026-03-08", "--from", "stage")
    assert {(row["pernr"], row["born"]) for row in first_file(project)} >= {("SECRET1", "***")}
    assert holding(project, "SECRETA") == []


def test_a_slip_in_a_model_masks_nothing_for_good(project):
    declare(project, ["gbdat"])
    project.run("--date", "2026-03-08", "--from", "model")
    declare(project, ["gbdat"], "select pernr, gbdat as born, city, dept, {{ no_such_macro() }}")
    project.run("--date", "2026-03-08", "--from", "stage", code=1)
    assert "Ulm" in str(project.sql("from DQ_HISTORY.failing_rows where run_date = '2026-03-01'"))


def test_an_edited_file_stays_and_is_named(project):
    edited = project.write("output/exports/2026-03-01/hr/staff/has_dept.csv", "SECRETa,my note\n")
    declare(project, ["gbdat"])
    printed = project.run("--date", "2026-03-08", "--from", "publish")
    assert "hr/staff/has_dept.csv. They stay as they are, and may hold newly masked values" in printed.err
    assert holding(project, "SECRETA") == [str(edited)]


def test_files_on_drive_lose_their_earlier_versions_too_even_if_drive_is_down_at_first(project, monkeypatch):
    monkeypatch.setattr("dq_monitor.retrying.sleep", lambda _: None)
    with closing(FakeDrive()) as drive:
        settings = {"folder": drive.root["id"], "endpoint": drive.endpoint}
        project.edit("dq.yml", "time_zone:", f"drive: {json.dumps(settings)}\ntime_zone:")
        project.run("--date", "2026-03-08", "--from", "export")
        declare(project, ["gbdat"])
        drive.fail("any", error(503), times=1000)
        printed = run_week(project, date(2026, 3, 15), WEEKS[date(2026, 3, 8)], code=1)
        assert "Earlier files may still hold newly masked values" in printed.err
        assert b"SECRETa" in drive.at("hr/2026-03-08/staff.has_dept.csv")["contents"]

        drive.recover()
        project.run("--resume")
        kept = drive.at("hr/2026-03-08/staff.has_dept.csv")
        assert b"***" in kept["contents"] and b"Ulm" in kept["contents"] and not kept["earlier"]
        assert not any(item.get("earlier") for item in drive.items.values())
        assert not [name for name in drive.listing() if "2026-03-01" in name]
    assert holding(project, "SECRETA") == []


def test_on_bigquery_too(empty, emulator):
    project, (first, second) = emulator.attach(empty), WEEKS.items()
    project.edit("dq.yml", " path:seeds", "")
    declare(project)
    run_week(project, *first, "--target", "dev", "--to", "scan")
    declare(project, ["pernr", "gbdat"])
    run_week(project, *second, "--target", "dev", "--to", "model")
    stored = emulator.sql("select row_id, row_values from DQ_HISTORY.failing_rows")
    assert "Bonn" in str(stored) and "SECRET" not in str(stored)
    lives = emulator.sql("select life from DM.FACT_row_life where date_key = 20260308 order by life")
    assert [life for (life,) in lives] == ["fixed", "gone", "new", "persisting", "persisting"]


def test_a_table_that_is_not_built_costs_no_harmless_value_and_is_looked_at_later(project):
    project.sql("drop view staff")
    declare(project, ["gbdat"], "select pernr, city, dept", show=["city"])
    project.run("--date", "2026-03-08", "--from", "export")
    assert "Ulm" in {row["city"] for row in first_file(project)}
    project.run("--date", "2026-03-08", "--from", "stage")
    assert "Ulm" in {row["city"] for row in first_file(project)} and holding(project, "SECRETA") == []
