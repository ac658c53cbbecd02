"""What is missing, cut off, old or left out never makes the data look better."""

import random
import shutil
from contextlib import closing
from datetime import date, timedelta

import pytest
from support.crashes import run_killed
from support.sandbox import Sandbox, changed_on, read_csv
from support.scorecards import first_screen, shown_rules
from support.webhook import received, route

from dq_monitor.history import History, results_on, standing_results
from dq_monitor.project import Project

WEEKS = [date(2026, 3, 1) + timedelta(weeks=number) for number in range(12)]
RULES = """
sources:
  - name: sap
    schema: ODS
    tables:
      - {name: LFA1, config: {meta: {dq: {ingest: {path: data/vendors.csv}}}}}
      - {name: EKKO, config: {meta: {dq: {ingest: {path: 'data/orders_{YYYYMMDD}.csv'}}}}}
models:
  - name: vendors
    config: {meta: {dq: {row_key: [lifnr], owner: vendors@example.com}}}
    columns:
      - {name: land1, data_tests: [not_null: {name: has_country}]}
      - {name: lifnr, data_tests: [unique: {name: vendor_is_unique}]}
  - name: orders
    config: {meta: {dq: {row_key: [ebeln]}}}
    columns:
      - {name: ebeln, data_tests: [unique: {name: order_is_unique}]}
      - {name: netwr, data_tests: [not_null: {name: has_amount}]}
  - name: vendors_gold
    columns:
      - {name: land1, data_tests: [not_null: {name: gold_has_country}]}
"""


def vendors(numbers=range(100), without_country=range(60, 100)):
    return "lifnr,land1,kraus\n" + "".join(
        f"{n},{'' if n in without_country else 'DE'},123456\n" for n in numbers
    )


def orders(without_amount=range(0)):
    return "ebeln,netwr\n" + "".join(f"{n},{'' if n in without_amount else 5}\n" for n in range(50))


def deliver(project, week, vendor_rows=None, order_rows=None):
    changed_on(project.write("data/vendors.csv", vendor_rows or vendors()), WEEKS[week])
    project.write(f"data/orders_{WEEKS[week]:%Y%m%d}.csv", order_rows or orders())


def run(project, week, *arguments, code=0):
    return project.run("--date", WEEKS[week], *arguments, code=code)


def totals(project):
    """The share of clean records and the health, by week."""
    return {
        WEEKS.index(day): (share, health)
        for day, share, health in project.sql(
            "select calendar_date, share_clean, health from DM.FACT_health join DM.DIM_DATE using (date_key) "
            "where health_level = 'overall'"
        )
    }


def vendor_health(project, week):
    [row] = project.sql(
        "select rows_total, rows_clean, data_date from DM.FACT_table_health where table_name = 'vendors' and date_key = ?",
        [int(f"{WEEKS[week]:%Y%m%d}")],
    )
    return row


def turnover(project, week):
    [row] = project.sql(
        "select rows_new, rows_fixed, rows_gone from DM.FACT_row_turnover join DM.DIM_quality_rule using (quality_rule_key) "
        "where rule_name = 'has_country' and date_key = ?",
        [int(f"{WEEKS[week]:%Y%m%d}")],
    )
    return row


def owners_page(project):
    return first_screen(project.folder / "output/scorecards/buying.html")


# Vendors are 60% clean and orders 100%. Of eight rules, with those of the loads, one scores 0.6.
FIRST = (0.8, 0.95)


@pytest.fixture(scope="module")
def first_week(tmp_path_factory):
    project = Sandbox.create(tmp_path_factory.mktemp("standing") / "project")
    project.write("models/staging/buying/buying.yml", RULES)
    project.write("models/staging/buying/vendors.sql", "select * from {{ source('sap', 'LFA1') }}")
    project.write("models/staging/buying/orders.sql", "select * from {{ source('sap', 'EKKO') }}")
    project.write(
        "models/gold/buying/vendors_gold.sql",
        "{{ config(materialized='table') }} select * from {{ ref('vendors') }}",
    )
    project.edit(
        "models/staging/buying/buying.yml",
        "schema: ODS",
        "schema: ODS\n    config: {meta: {dq: {domain: buying}}}",
    )
    deliver(project, 1)
    assert "nobody will be told" in run(project, 1).err
    assert totals(project) == {1: FIRST}
    return project, shutil.copytree(
        project.folder, project.folder.with_name("saved"), ignore=shutil.ignore_patterns("target")
    )


@pytest.fixture
def project(first_week):
    """In the same folder each time, where dbt need not parse it again."""
    project, saved = first_week
    for part in ("output", "data"):
        shutil.rmtree(project.folder / part)
        shutil.copytree(saved / part, project.folder / part)
    for name in ("dq.yml", "models/staging/buying/buying.yml"):
        if (project.folder / name).read_bytes() != (saved / name).read_bytes():
            shutil.copyfile(saved / name, project.folder / name)
    return project


def test_a_missing_file_keeps_its_results_and_the_owner_is_told_why(project):
    deliver(project, 2)
    (project.folder / "data/vendors.csv").unlink()
    printed = project.dq("run", "--date", WEEKS[2])
    assert printed.code == 1 and "last results of 4 rules" in printed.out and "nobody" not in printed.err
    assert totals(project) == {1: FIRST, 2: FIRST} and vendor_health(project, 2) == (100, 60, WEEKS[1])
    page = owners_page(project)
    assert "sap.LFA1 did not load." in page and "vendors.csv does not exist" in page
    assert "Has country Vendors · vendors@example.com As of 8 March 2026 40 rows" in page
    rule = shown_rules(project.folder / "output/scorecard.html")["has_country"]
    for link in (rule["file_url"], rule["work_list_url"]):
        assert "2026-03-08" in link and (project.folder / "output" / link).is_file()
    checked = project.dq("check", "--json")
    assert checked.code == 1 and checked.rules["has_country"]["message"] == "sap.LFA1 did not load."
    assert not [name for name in checked.rules if name.endswith(("_is_recent", "_keeps_its_rows"))]


def test_a_rerun_that_fails_takes_nothing_from_its_date(project):
    (project.folder / "data/vendors.csv").unlink()
    assert run(project, 1, code=1).rules["has_country"]["status"] == "error"
    assert totals(project) == {1: FIRST} and len(project.exported("has_country")) == 40


def test_lost_rows_are_held_in_doubt_and_once_accepted_are_gone_and_not_fixed(project, hook):
    route(project, {"url_env": "HOOK_ALL"})
    deliver(project, 2, vendors(range(60)))
    held = run(project, 2, code=1)
    assert (
        held.rules["sap_LFA1_keeps_its_rows"]["status"] == "fail" and "--accept-shrink sap.LFA1" in held.err
    )
    assert totals(project)[2] == FIRST and turnover(project, 2) == (0, 0, 0)
    assert "1 table check fails" in owners_page(project)
    assert not [body for _, title, body in received(hook) if "closed" in title]

    project.run("--resume", "--accept-shrink", "vendors")
    assert turnover(project, 2) == (0, 0, 40) and vendor_health(project, 2) == (60, 60, WEEKS[2])
    assert "0 fixed rows 40 failing rows are gone" in owners_page(project)
    [(_, title, body)] = received(hook)
    assert title == "Data quality, target local: 3 alerts closed"
    assert (
        "has_country. It no longer fails, but 40 failing rows left the table" in body
        and "passes again" not in body
    )


def test_a_few_lost_rows_are_gone_beside_those_that_are_fixed_or_new(project):
    deliver(project, 2, vendors(range(97), [0, *range(62, 97)]))
    run(project, 2)
    assert turnover(project, 2) == (1, 2, 3)
    assert [row["lifnr"] for row in project.exported("has_country") if row["dq_life"] == "new"] == ["0"]


@pytest.mark.parametrize("share", [0.6, 0.95])
def test_a_transfer_that_stops_in_the_middle_of_a_cell_is_not_loaded(project, share):
    whole = vendors()
    deliver(project, 2, whole[: whole.index("123456", int(len(whole) * share)) + 2])
    assert "stops in the middle of a line" in run(project, 2, code=1).err
    assert totals(project)[2] == FIRST
    assert project.sql("select distinct kraus from ODS.LFA1") == [("123456",)]


def test_a_file_that_merely_lacks_its_last_line_break_loads(project):
    deliver(project, 2, vendors().rstrip())
    assert run(project, 2, "--to", "ingest").json["faults"] == []


def test_last_months_file_is_late_unless_the_table_says_so(project):
    def check(week, *arguments):
        project.write(f"data/orders_{WEEKS[week]:%Y%m%d}.csv", orders())
        return run(project, week, *arguments).rules.get("sap_LFA1_is_recent", {}).get("status")

    assert (check(2, "--to", "scan"), check(5)) == ("pass", "fail")
    assert vendor_health(project, 5) == (100, 60, WEEKS[1]) and totals(project)[5] == FIRST
    assert "Some data is late or out of date. See LFA1 is recent" in owners_page(project)
    project.edit(
        "models/staging/buying/buying.yml", "ingest: {path: data/v", "max_age_days: 35, ingest: {path: data/v"
    )
    assert check(6, "--to", "scan") == "pass"
    project.edit("models/staging/buying/buying.yml", "days: 35", "days: static")
    assert check(11, "--to", "scan") is None


def test_an_older_file_does_not_replace_a_newer_result(project):
    deliver(project, 3, vendors(without_country=[]))
    changed_on(project.folder / "data/vendors.csv", WEEKS[0])
    assert "is of 2026-03-01, so the results that stand for 2026-03-22 are kept" in run(project, 3).err
    assert totals(project)[3] == FIRST


def test_a_run_of_one_rule_leaves_the_totals_and_the_pages_whole(project):
    deliver(project, 2)
    assert list(run(project, 2, "--select", "order_is_unique").rules) == ["order_is_unique"]
    assert totals(project)[2] == FIRST and vendor_health(project, 2) == (100, 60, WEEKS[1])
    assert project.sql(
        "select distinct share_clean, health from DM.FACT_trend where health_level = 'overall'"
    ) == [FIRST]
    assert "80.0% clean records" in owners_page(project) and "Has country" in owners_page(project)


def test_a_selection_does_not_hide_failing_rows_that_no_longer_load(project):
    deliver(project, 2, vendors().replace(",,123456\n", ",,123456,extra\n", 8))
    assert run(project, 2, "--select", "vendors").rules["sap_LFA1_is_readable"]["rows_failed"] == 8
    source = (
        "select rows_total, rows_clean from DM.FACT_table_health where table_name = 'LFA1' order by date_key"
    )
    assert project.sql(source) == [(100, 100), (100, 92)]


def test_a_count_that_a_later_result_disproves_is_no_headline(project):
    deliver(project, 2, vendors(without_country=range(80)))
    assert "incomplete" in project.dq("run", "--date", WEEKS[2], "--select", "has_country").out
    assert vendor_health(project, 2) == (100, 60, WEEKS[1])
    assert "Buying Incomplete" in owners_page(project) and "Worse by now" in owners_page(project)


def test_a_backfill_mends_a_dated_table_and_leaves_the_others_as_they_were(project):
    deliver(project, 3, vendors(without_country=[]))
    run(project, 3)
    before = project.facts(), project.sql("from DM.FACT_layer_health order by all")
    project.write(f"data/orders_{WEEKS[1]:%Y%m%d}.csv", orders(range(5)))
    run(project, 1, "--backfill")
    assert [fact[1:5] for fact in project.facts() if fact not in before[0]] == [("has_amount", "fail", 50, 5)]
    assert project.sql("from DM.FACT_layer_health order by all") == before[1]
    assert project.sql("select distinct release_status from DM.FACT_release where is_latest") == [
        ("released",)
    ]
    # Nor does today's file fill a week that was never run.
    project.write(f"data/orders_{WEEKS[2]:%Y%m%d}.csv", orders())
    run(project, 2, "--backfill")
    assert vendor_health(project, 2) == (100, 60, WEEKS[1])


def delete_has_amount(project):
    project.edit("models/staging/buying/buying.yml", ", data_tests: [not_null: {name: has_amount}]", "")


def has_amount_counts(project, week):
    """Whether the rule has a result on that date, for Python and for DM."""
    with closing(Project(project.folder).open_warehouse(read_only=True)) as warehouse:
        names = {stored.rule.rule_name for stored in results_on(History(warehouse), WEEKS[week]).values()}
    in_dm = project.sql(
        "select 1 from DM.FACT_standing_result join DM.DIM_quality_rule using (quality_rule_key) "
        "where rule_name = 'has_amount' and date_key = ?",
        [int(f"{WEEKS[week]:%Y%m%d}")],
    )
    return "has_amount" in names, bool(in_dm)


def test_a_rule_deleted_after_the_weekly_scan_outlasts_an_hourly_one(project):
    delete_has_amount(project)
    monitor = "time_column: \"timestamp '2026-03-07'\", monitors: [{kind: volume, grain: hour}]"
    project.edit("models/staging/buying/buying.yml", "row_key: [ebeln]", f"row_key: [ebeln], {monitor}")
    run(project, 1, "--grain", "hour")
    assert project.sql("from DQ_HISTORY.attempts where step = 'scan' and grain = 'hour' and status = 'done'")
    project.run("--date", WEEKS[1], "--from", "model", "--to", "model")
    assert has_amount_counts(project, 1) == (True, True)
    run(project, 1)
    assert has_amount_counts(project, 1) == (False, False)


def test_a_rule_deleted_between_two_backfills_leaves_only_a_date_that_had_no_other_scan(project):
    deliver(project, 3)
    run(project, 3)
    project.write(f"data/orders_{WEEKS[2]:%Y%m%d}.csv", orders())
    run(project, 2, "--backfill")
    assert has_amount_counts(project, 2) == (True, True)
    delete_has_amount(project)
    for week in (1, 2):
        run(project, week, "--backfill")
    assert [has_amount_counts(project, week) for week in (1, 2)] == [(True, True), (False, False)]


def test_resuming_after_the_file_was_renewed_keeps_what_its_date_had(project):
    run(project, 1, "--to", "ingest")
    deliver(project, 2, vendors(without_country=[]))
    assert run(project, 1).rules["has_country"]["rows_failed"] == 40


def test_moving_a_rule_to_another_domain_leaves_the_past_as_it_was(project):
    past = "from DM.FACT_health where date_key = 20260308 order by all"
    before = project.sql(past)
    project.edit(
        "models/staging/buying/buying.yml",
        "{name: has_country}",
        "{name: has_country, config: {meta: {dq: {domain: finance}}}}",
    )
    deliver(project, 2)
    run(project, 2)
    run(project, 1, "--backfill")
    assert project.sql(past) == before
    assert project.sql("select distinct date_key from DM.FACT_health where domain_key = 'finance'") == [
        (20260315,)
    ]


def test_a_wrong_date_is_removed_but_for_a_file_that_someone_edited(project):
    deliver(project, 9, vendors(range(200), ()), orders(range(3)))
    run(project, 9)
    assert "has_country" not in project.dq("alerts").out
    edited = project.folder / f"output/exports/{WEEKS[9]}/buying/orders/has_amount.csv"
    edited.write_bytes(edited.read_bytes() + b"my note\n")
    assert "Add --yes" in project.dq("forget", WEEKS[9]).refusal() and 9 in totals(project)
    assert "has no run for" in project.dq("forget", WEEKS[5], "--yes").refusal()

    assert "keeps 1 file" in project.dq("forget", WEEKS[9], "--yes").out
    assert totals(project) == {1: FIRST} and "8 March 2026" in owners_page(project)
    assert [path for path in edited.parents[2].rglob("*") if path.is_file()] == [edited]
    alerts = project.dq("alerts").out
    assert "has_amount" not in alerts and "has_country" in alerts
    deliver(project, 2)
    run(project, 2)
    assert totals(project)[2] == FIRST and turnover(project, 2) == (0, 0, 0)


def test_an_edited_csv_outlives_a_rerun_and_its_retention(project):
    edited = project.folder / f"output/exports/{WEEKS[1]}/buying/vendors/has_country.csv"
    edited.write_bytes(contents := edited.read_bytes().replace(b"60,", b"60,call them"))
    deliver(project, 1, vendors(without_country=[7]))
    assert "has_country.2.csv" in run(project, 1).err
    assert (
        project.exported("has_country")
        == read_csv(edited.with_name("has_country.2.csv"))
        == [{"lifnr": "7", "land1": ""}]
    )
    project.edit("dq.yml", "time_zone:", "failing_rows_retention_days: 1\ntime_zone:")
    deliver(project, 2)
    run(project, 2)
    assert [path.read_bytes() for path in edited.parents[2].rglob("*.*")] == [contents]


KILLS = {
    "ingest": "dq_monitor.warehouse.duckdb:DuckDbWarehouse.deliver",
    "scan": "dq_monitor.history:OpenAttempt.add",
}


@pytest.mark.parametrize("seed", range(3))
def test_on_unchanged_data_no_total_ever_rises(project, seed):
    """The failing vendors come last in their file, so any cut would flatter."""
    chance, latest = random.Random(seed), 1
    for _ in range(8):
        is_backfill = chance.random() < 0.3
        week = chance.randrange(latest) if is_backfill else (latest := latest + chance.randrange(2))
        deliver(project, week)
        file = changed_on(project.folder / "data/vendors.csv", WEEKS[latest])
        match chance.choice(["whole", "missing", "old", "cut"]):
            case "missing":
                file.unlink()
            case "old":
                changed_on(file, WEEKS[0] - timedelta(days=30))
            case "cut":
                file.write_text(vendors()[: chance.randrange(len(vendors()) - 30)])
        arguments = ["--date", str(WEEKS[week]), *["--backfill"] * is_backfill]
        arguments += chance.choice(
            [[], [], ["--select", "order_is_unique"], ["--select", "vendor_is_unique"]]
        )
        if chance.random() < 0.3:
            step = chance.choice(["ingest", "scan"] if "--select" not in arguments else ["scan"])
            run_killed(project, step, KILLS[step], *arguments)
            arguments = chance.choice([["--resume"], ["--from", "model"]])
        assert project.dq("run", *arguments, "--to", "model").code in (0, 1)
        highest = project.sql(
            "select max(share_clean), max(health), max(share_passed) from (select share_clean, health, share_passed, health_level "
            "from DM.FACT_health union all by name from DM.FACT_trend) where health_level = 'overall'"
        )
        assert highest == [(*FIRST, 7 / 8)], arguments
        assert project.sql("select sum(rows_fixed + rows_gone) from DM.FACT_row_turnover") == [(0,)]
    assert_python_and_dm_agree(project)


def assert_python_and_dm_agree(project):
    """On which scan's result is the latest, and which stands, for each date and rule that the project had."""
    select = "select calendar_date, quality_rule_key, attempt_id from DM.DIM_DATE join DM.{} using (date_key)"
    latest = project.sql(select.format("FACT_data_quality") + " where not is_withdrawn")
    standing = project.sql(select.format("FACT_standing_result"))
    with closing(Project(project.folder).open_warehouse()) as warehouse:
        history = History(warehouse)
        on_day, up_to_day = (
            {
                (day, key): one.attempt_id
                for day in history.scanned_dates()
                for key, one in read(history, day).items()
            }
            for read in (results_on, standing_results)
        )
    assert on_day == {(day, key): attempt_id for day, key, attempt_id in latest}
    assert standing == [(day, key, up_to_day.get((day, key))) for day, key, _ in standing]
