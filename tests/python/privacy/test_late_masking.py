"""A column that is marked after some runs is masked in what they stored, and nothing else changes."""

import json
import shutil
from contextlib import closing
from datetime import date

import pytest
from support.crashes import run_killed_after
from support.fake_drive import FakeDrive, error
from support.leaks import holding
from support.sandbox import Sandbox, changed_on, read_csv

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
    declare(project, ["pernr", "GBDAT"])
    printed = run_week(project, date(2026, 3, 15), WEEKS[date(2026, 3, 8)])

    assert holding(project, "SECRET") == []
    assert (
        "masked in the history: people.GBDAT, people.pernr, and" in printed.err
        and "by their dq_row_id" in printed.err
    )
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
    assert "masked" not in project.run("--date", "2026-03-15", "--from", "export").err


@pytest.mark.parametrize("rewrites", [1, 2, 3, 4])
def test_the_next_run_finishes_a_masking_that_was_killed(project, rewrites):
    before, arguments = project.sql(LIVES), ("--date", "2026-03-08", "--from", "export")
    declare(project, ["pernr", "gbdat"])
    run_killed_after(project, rewrites, "dq_monitor.history.tables:History._replace", *arguments)
    project.run(*arguments)
    assert (holding(project, "SECRET"), project.sql(LIVES)) == ([], before)


@pytest.mark.parametrize(
    "view",
    [
        "select pernr, city, dept",
        "select pernr, 'ask HR' as born, city, dept",
        "select {{ no_such_macro() }}",
        None,
    ],
)
def test_what_was_stored_decides_whatever_has_become_of_the_model(project, view):
    before = project.sql("select life from DM.FACT_row_life order by all")
    declare(project, ["gbdat"], view or "", show=["city"])
    if not view:
        (project.folder / "models/staging/hr/staff.sql").unlink()
        project.edit("models/staging/hr/hr.yml", '"models": [{"name": "staff"', '"models": [{"name": "other"')
        project.write("models/staging/hr/other.sql", "select 1 as pernr, 'x' as city, 'x' as dept")
    project.run("--date", "2026-03-08", "--from", "export")
    assert ("SECRET1", "***", "Ulm") in {
        (row["pernr"], row["born"], row["city"]) for row in first_file(project)
    }
    assert (holding(project, "SECRETA"), project.sql("select life from DM.FACT_row_life order by all")) == (
        [],
        before,
    )


def test_a_model_that_does_not_build_is_looked_at_again_and_its_errors_are_withheld(project):
    cast = (
        "{{ config(materialized='table') }} select cast(gbdat as int) as n from {{ source('raw', 'people') }}"
    )
    model = project.write("models/staging/hr/cast.sql", cast)
    assert "SECRET" in project.run("--date", "2026-03-08", "--from", "stage", code=1).err
    model.unlink()
    declare(project, ["gbdat"], "select {{ no_such_macro() }}")
    printed = project.run("--date", "2026-03-08", "--from", "stage", "--to", "scan", code=1)
    assert "To mask it: dq run --from export" in printed.err
    project.run("--from", "export")
    assert holding(project, "SECRETA") == [] and "Ulm" in {row["city"] for row in first_file(project)}


def test_an_edited_file_stays_and_is_named(project):
    edited = project.write("output/exports/2026-03-01/hr/staff/has_dept.csv", "SECRETa,my note\n")
    declare(project, ["gbdat"])
    printed = project.run("--date", "2026-03-08", "--from", "publish")
    assert "hr/staff/has_dept.csv. They stay as they are, and may hold newly masked values" in printed.err
    assert holding(project, "SECRETA") == [str(edited)]


def test_files_on_drive_lose_their_earlier_versions_too_even_if_drive_is_down_at_first(project, monkeypatch):
    monkeypatch.setattr("dq_monitor.common.retrying.sleep", lambda _: None)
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
