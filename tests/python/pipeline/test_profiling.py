"""The profile step in whole runs: what reaches DM, alerts and pages, and what is taken out again."""

import pytest
from support.leaks import holding
from support.sandbox import Sandbox
from support.scorecards import packed_data, shown_rules
from support.webhook import received, route

from dq_monitor.warehouse import AccessError

CAUSE = "All failing rows have site ZQPLANT, against 10% of all checked rows."
CHECK = "items_keeps_its_profile"
PROPERTIES = """
    sources:
      - name: raw
        tables:
          - name: stock
            columns:
              - {name: plant, config: {meta: {dq: {}}}}
              - {name: cost, config: {meta: {dq: {sensitive: true}}}}
    models:
      - name: items
        config: {meta: {dq: {row_key: [id]}}}
        columns:
          - name: unit
            data_tests: [not_null: {name: has_unit}]
"""


def fill(project, factor=1, more=""):
    """Each column whose value starts with ZQ would explain the failures."""
    project.sql(f"""
        create schema if not exists raw;
        create or replace table raw.stock as select i as id, if(i % 20 = 0, null, 'KG') as unit,
            {factor} * (10 + i % 37) as price, if(i % 10 = 0, 'ZQPLANT', 'P' || i % 3) as plant,
            if(i % 10 = 0, 'ZQCOST', 'low') as cost, if(i % 10 = 0, 'ZQNAME', 'Lee') as last_name,
            if(i % 10 = 0, 'ZQMAIL@example.com', 'none') as remark {more}
        from range(400) as t(i)""")


@pytest.fixture(scope="module")
def five_weeks(tmp_path_factory):
    """In the fifth, prices are in cents, one column has come, one has gone and one has another type."""
    project = Sandbox.create(tmp_path_factory.mktemp("profiling") / "project")
    project.write(
        "models/staging/stock/items.sql",
        "select * exclude (plant), plant as site from {{ source('raw', 'stock') }}",
    )
    project.write("models/staging/stock/stock.yml", PROPERTIES)
    fill(project, more=", 1 as old, 1 as lot")
    for day in (1, 8, 15, 22):
        project.run(
            "--date", f"2026-03-{day:02}", "--from", "scan" if day > 1 else "stage", "--to", "profile"
        )
    fill(project, factor=100, more=", 1 as new, '1' as lot")
    project.report = project.run("--date", "2026-03-29")
    return project


@pytest.fixture
def project(five_weeks, tmp_path):
    return five_weeks.copy_to(tmp_path / "project")


def test_a_private_column_stays_hidden_under_another_name(project):
    renamed = "select id, last_name as label, site as place, unit from {{ ref('items') }}"
    project.write("models/staging/stock/renamed.sql", renamed)
    tests = [{"name": "id", "data_tests": ["not_null"]}]
    project.write("models/staging/stock/renamed.yml", {"models": [{"name": "renamed", "columns": tests}]})
    shown = "select distinct column_name from DM.FACT_column_profile where table_name = 'renamed' and common_values > ''"
    project.run("--date", "2026-04-05", "--to", "model")
    assert set(project.sql(shown)) == {("id",), ("place",), ("unit",)}
    marked = "not_null: {name: has_unit, config: {meta: {dq: {sensitive: true}}}}"
    project.edit("models/staging/stock/stock.yml", "not_null: {name: has_unit}", marked)
    project.run("--date", "2026-04-12", "--to", "model")
    assert set(project.sql(shown)) == {("id",), ("place",)}


def test_dm_has_profiles_schema_changes_and_causes(five_weeks):
    """Its last_name makes it a table about people, which has no greatest value."""
    assert five_weeks.sql(
        "select column_name, empty_share, distinct_count, median, max_value, common_values from DM.FACT_column_profile "
        "where date_key = 20260329 and column_name in ('id', 'unit', 'cost') order by column_position"
    ) == [
        ("id", 0, 400, "199", None, "[]"),
        ("unit", 0.05, 1, None, None, '[["KG", 380]]'),
        ("cost", 0, 2, None, None, None),
    ]
    assert five_weeks.sql(
        "select date_key, column_name, schema_change from DM.FACT_schema_change order by all"
    ) == [
        (20260329, "lot", "retyped"),
        (20260329, "new", "added"),
        (20260329, "old", "removed"),
    ]
    assert five_weeks.sql(
        "select cause_rank, column_name, value, rows_failed, rows_evaluated, share_of_failures, share_of_rows, count(*) "
        "from DM.FACT_failure_cause group by all"
    ) == [(1, "site", "ZQPLANT", 20, 40, 1, 0.1, 5)]


def test_the_check_fails_and_pages_and_alerts_tell_why(five_weeks):
    check = five_weeks.report.rules[CHECK]
    assert (check["status"], check["message"]) == (
        "fail",
        "price has values about 100 times larger than usual.",
    )
    assert five_weeks.sql(
        "select checks_failed from DM.FACT_health where health_level = 'overall' order by date_key"
    ) == [(0,)] * 4 + [(1,)]
    alerts = five_weeks.dq("alerts").out
    assert CAUSE in alerts and check["message"] in alerts
    page = five_weeks.folder / "output/scorecards/stock.html"
    assert shown_rules(page)["has_unit"]["causes"] == [CAUSE]
    assert len(packed_data(page)["profile-0"]["changes"]) == 3


@pytest.mark.parametrize("marker", ["ZQCOST", "ZQNAME", "ZQMAIL"])
def test_no_sensitive_or_personal_value_leaves(five_weeks, marker):
    assert holding(five_weeks, marker) == []


def test_a_route_hears_the_cause_and_the_check_passes_once_the_unit_is_back(project, hook):
    route(project, {"url_env": "HOOK_ALL"})
    fill(project)
    assert project.run("--date", "2026-04-05").rules[CHECK]["status"] == "pass"
    assert any(CAUSE in body for *_, body in received(hook))


def test_a_late_mark_reaches_profiles_and_causes_though_the_view_has_lost_the_column(project):
    assert {"DM.FACT_column_profile", "DM.FACT_failure_cause"} <= set(holding(project, "ZQPLANT"))
    project.edit("models/staging/stock/items.sql", ", plant as site", "")
    project.edit("models/staging/stock/stock.yml", "dq: {}", "dq: {sensitive: true}")
    project.run("--from", "export")
    assert holding(project, "ZQPLANT") == []
    assert project.sql("select count(median) from DM.FACT_column_profile where column_name = 'price'") == [
        (5,)
    ]


def test_retention_takes_the_values_and_forgetting_the_date(project):
    project.write("dq.yml", (project.folder / "dq.yml").read_text() + "\nfailing_rows_retention_days: 10\n")
    project.run("--from", "model", "--to", "model")
    assert project.dq("forget", "2026-03-29", "--yes").code == 0
    assert project.sql("select distinct day(run_date) from DQ_HISTORY.failure_causes") == [(22,)]
    assert project.sql(
        "select day(run_date), distinct_count, median from DQ_HISTORY.column_profiles where column_name = 'price' order by 1"
    ) == [(1, 37, None), (8, 37, None), (15, 37, None), (22, 37, "28")]


@pytest.mark.parametrize("error", [AccessError("Over the cap.", may_quote_data=False), KeyError("ZQCOST")])
def test_a_failure_of_the_step_stops_no_later_one(project, monkeypatch, error):
    def refuse(*_):
        raise error

    monkeypatch.setattr("dq_monitor.pipeline.profiling.profile_columns", refuse)
    report = project.run("--from", "profile", code=1).json
    assert report["steps"] == {"profile": "partial", "model": "done", "export": "done", "publish": "done"}
    assert "ZQCOST" not in str(report)


def test_a_column_that_cannot_be_read_gives_a_note_and_no_pass(project):
    project.edit("models/staging/stock/items.sql", "as site", "as site, cost::int as broken")
    report = project.run("--date", "2026-04-05", "--to", "profile")
    assert report.rules[CHECK]["status"] == "error"
    assert "items has no profile" in str(report.json["notes"]) and "ZQCOST" not in report.out
    project.edit("models/staging/stock/stock.yml", "row_key: [id]", "row_key: [id], profile: false")
    assert (
        "has no profile" not in project.run("--date", "2026-04-05", "--from", "scan", "--to", "profile").out
    )
