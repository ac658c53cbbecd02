"""has_no_duplicates is a rule like any other, whose groups keep their ids and follow their owners' answers."""

import shutil

import pytest
from openpyxl import load_workbook
from support.leaks import holding
from support.on_spark import checked, copy_tables, differences
from support.sandbox import Sandbox, counts, read_csv

from dq_monitor.quality.duplicates import limits

SOURCES = """
sources:
  - name: buying
    schema: raw
    tables:
      - name: vendors
        config: {meta: {dq: {row_key: [system, id]}}}
        columns:
          - {name: iban, config: {meta: {dq: {sensitive: true}}}}
          - {name: street, data_tests: [{not_null: {name: has_street}}]}
        data_tests:
          - has_no_duplicates:
              name: entered_once
              arguments: {columns: [name, street, city, iban], within: [system]}
              config: {where: deleted is null}
      - name: people
        config: {meta: {dq: {domain: hr, row_key: [badge]}}}
        columns:
          - {name: badge, config: {meta: {dq: {sensitive: true}}}}
        data_tests:
          - has_no_duplicates:
              name: hired_once
              arguments: {columns: {a: first_name, b: last_name, c: email}}
"""
VENDORS = [
    ("P", "002", "Müller GmbH", "Hauptstraße 5", "Köln", "S3CRET123456", None),
    ("P", "005", "MUELLER G.m.b.H.", "Hauptstr. 5", "Koeln", "S3CRET123456", None),
    ("P", "003", "Seeblick Druck AG", "Werftallee 2", "Kiel", None, None),
    ("P", "004", "Seeblick Druck A.G.", "Werftallee 2", "Kiel", None, None),
    ("P", "006", "Seeblik Druck", "Werftallee 2", "Kiel", None, None),
    ("P", "007", "Müller GmbH", "Hauptstraße 5", "Köln", None, "X"),
    ("Q", "002", "Müller GmbH", "Hauptstraße 5", "Köln", None, None),
    ("P", "008", "O'Hara ${x} Bau", "Ringweg 1", "Bonn", None, None),
    ("P", "009", None, None, None, None, None),
]
PEOPLE = [
    ("S3CRET-1", "Ngozi", "Okafor", "no@example.com"),
    ("S3CRET-2", "Ngozi", "Okafro", "no@example.com"),
    ("S3CRET-3", "Tomasz", "Wrona", "tw@example.com"),
]


@pytest.fixture(scope="module")
def unscanned(tmp_path_factory):
    project = Sandbox.create(tmp_path_factory.mktemp("duplicates") / "project")
    project.write("models/sources.yml", SOURCES)
    project.sql("create schema raw; create table raw.people (badge text, a text, b text, c text)")
    project.sql(
        "create table raw.vendors (system text, id text, name text, street text, city text, iban text, deleted text)"
    )
    for table, rows in (("vendors", VENDORS), ("people", PEOPLE)):
        for row in rows:
            project.sql(f"insert into raw.{table} values ({', '.join('?' * len(row))})", row)
    return project


@pytest.fixture(scope="module")
def scanned(unscanned, tmp_path_factory):
    project = unscanned.copy_to(tmp_path_factory.mktemp("scanned") / "project")
    project.run("--date", "2026-03-01")
    return project


@pytest.fixture
def project(scanned, tmp_path):
    return Sandbox(shutil.copytree(scanned.folder, tmp_path / "project"))


def groups_of(project):
    return {row["id"]: row["dq_group"] for row in project.exported("entered_once")}


def marked(project, domain, sheet, is_meant):
    """The work list, with a yes under "Not a duplicate?" in some rows."""
    [path] = project.folder.glob(f"output/exports/2026-03-01/{domain}/*.xlsx")
    book = load_workbook(path)
    headings, *rows = book[sheet].iter_rows(min_row=4)
    for number, row in enumerate(rows):
        cells = {heading.value: cell for heading, cell in zip(headings, row, strict=True)}
        if is_meant(number, cells):
            cells["Not a duplicate?"].value, cells["Why accept it"].value = "yes", "@Another firm"
    book.save(project.folder / "returned.xlsx")
    return project.folder / "returned.xlsx"


def test_it_is_scored_in_rows_and_lowers_the_clean_records(scanned):
    assert ("entered_once", "fail", 7, 5, 1) in [fact[1:6] for fact in scanned.facts()]
    assert scanned.sql("select rows_total, rows_clean from DQ_HISTORY.table_results order by 1") == [
        (3, 1),
        (9, 3),
    ]
    [row] = [row for row in scanned.exported("entered_once") if row["id"] == "005"]
    assert (row["iban"], row["dq_reason"].split("; ")[:2]) == (
        "***",
        ["same IBAN", "names differ by legal form"],
    )
    assert holding(scanned, "S3CRET") == []


def test_the_work_list_has_each_groups_records_under_each_other(scanned):
    [path] = scanned.folder.glob("output/exports/2026-03-01/buying/*.xlsx")
    headings, *rows = load_workbook(path)["Duplicate vendors"].iter_rows(min_row=4, values_only=True)
    assert headings[:8] == ("Priority", "system", "id", "name", "street", "city", "iban", "Group")
    listed = [(row[0], row[2]) for row in rows]
    assert [one for _, one in listed] in (
        ["002", "005", "003", "004", "006"],
        ["003", "004", "006", "002", "005"],
    )
    assert len({(row[0], row[7]) for row in rows}) == 2


def test_a_group_keeps_its_id_when_its_first_record_goes_and_another_comes(project):
    before = groups_of(project)
    project.sql("update raw.vendors set id = '001' where id = '003'")
    project.run("--date", "2026-03-08")
    assert groups_of(project) == {id.replace("003", "001"): group for id, group in before.items()}


def test_an_owners_answer_changes_the_next_run(project):
    returned = marked(
        project, "buying", "Duplicate vendors", lambda _, cells: cells["id"].value in ("005", "006")
    )
    assert "Added 3 pairs to seeds/not_duplicates.csv" in project.dq("waive", returned).out
    assert "Added 0 pairs" in project.dq("waive", returned).out
    people = marked(project, "hr", "Duplicate people", lambda number, _: number == 0)
    assert "Added 1 pair " in project.dq("waive", people).out
    seed = read_csv(project.folder / "seeds/not_duplicates.csv")
    assert seed[0] == {
        "table_name": "buying.vendors",
        "key": "P|002",
        "other_key": "P|005",
        "reason": "'@Another firm",
    }
    assert "S3CRET" not in str(seed)
    before = groups_of(project)
    project.run("--date", "2026-03-08")
    assert groups_of(project) == {id: before[id] for id in ("003", "004")}
    assert (20260308, "hired_once", "pass") in [fact[:3] for fact in project.facts()]
    assert counts(project.dq("check", "--json").rules["entered_once"]) == ("fail", 7, 2, 1)


def test_a_wrong_row_in_the_seed_stops_the_run_before_it_starts(project):
    project.write("seeds/not_duplicates.csv", "table_name,key,other_key,reason\nvendor,P|1,P|2,\n")
    assert "row 2: there is no table 'vendor'" in project.dq("run").refusal()


def test_bare_dbt_finds_only_the_exact_copies(project):
    project.dbt("test", "--select", "entered_once", "hired_once")
    assert {name: one["failures"] for name, one in project.dbt_results().items()} == {
        "entered_once": 2,
        "hired_once": 0,
    }


def test_without_splink_or_past_the_limit_it_is_an_error_and_never_dbts_pass(project, monkeypatch):
    monkeypatch.setattr(limits, "MAX_RECORDS", 2)
    rule = project.dq("check", "--json").rules["hired_once"]
    assert rule["status"] == "error" and "at most 2 records" in rule["message"]
    monkeypatch.setattr(limits, "find_spec", lambda name: None)
    rule = project.dq("check", "--json").rules["hired_once"]
    assert rule["status"] == "error" and "dq-monitor[duplicates]" in rule["message"]


def test_postgres_gives_the_same_rows(unscanned, postgres, tmp_path):
    expected = checked(unscanned, "--select", "entered_once")
    moved = unscanned.copy_to(tmp_path / "project").move_to(postgres)
    assert differences(checked(moved, "--select", "entered_once"), expected) == {}
    assert counts(checked(moved)["hired_once"]) == ("fail", 3, 2, 0)
    assert moved.dbt("test", "--select", "entered_once").returncode == 1
    assert moved.dbt_results()["entered_once"]["failures"] == 2


def test_spark_gives_the_same_rows(unscanned, spark, tmp_path):
    project = spark.attach(unscanned.copy_to(tmp_path / "project"))
    copy_tables(project, spark)
    expected = checked(project, "--select", "entered_once")
    assert differences(checked(project, "--select", "entered_once", "--target", "spark"), expected) == {}
    run = project.run("--target", "spark", "--from", "scan", "--to", "scan")
    assert run.json["steps"]["scan"] == "done"
    stored = spark.sql("select count(*) from DQ_HISTORY.failing_rows where row_values like '%dq_group%'")
    assert stored == [(7,)]
