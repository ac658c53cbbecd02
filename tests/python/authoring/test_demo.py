"""The sample's twelve weeks, held against what the generator planted."""

import json
import shutil
from collections import Counter
from contextlib import chdir

import pytest
from support.sandbox import REPOSITORY, Sandbox, dq, path_of, read_csv
from support.scorecards import packed_data, shown_rules

from dq_monitor.authoring.sample.generator import write_week
from dq_monitor.authoring.sample.marketing import half_load_week
from dq_monitor.project import Project
from dq_monitor.quality.duplicates import limits

WITHOUT_PACKAGE = ("--exclude", "test_name:expect_*")


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo")
    with chdir(folder):
        printed = dq("demo")
    assert printed.code == 0, printed.err
    project = Sandbox(folder / "dq-demo")
    # As in this repository, whose pull requests test the package's macros too.
    for part in ("macros/testing", "tests/dbt"):
        shutil.copytree(REPOSITORY / part, project.folder / part)
    shutil.copy(REPOSITORY / "models/_standardization_unit_tests.yml", project.folder / "models")
    project.printed = printed
    return project


@pytest.fixture(scope="module")
def dates(demo):
    sql = (
        "select distinct calendar_date from DM.FACT_data_quality join DM.DIM_DATE using (date_key) order by 1"
    )
    return [day for (day,) in demo.sql(sql)]


@pytest.fixture(scope="module")
def planted(dates, tmp_path_factory):
    folder = tmp_path_factory.mktemp("planted")
    weeks = {int(f"{day:%Y%m%d}"): write_week(folder, dates[0], week) for week, day in enumerate(dates)}
    return {(date_key, name): keys for date_key, rules in weeks.items() for name, keys in rules.items()}


def test_it_covers_twelve_sundays_and_ends_with_a_summary(demo, dates):
    assert [(day - dates[0]).days for day in dates] == list(range(0, 84, 7))
    assert {day.isoweekday() for day in dates} == {7}
    for expected in (
        "Clean records",
        "HR",
        "Structure",
        "Finance",
        "Marketing",
        "Procurement",
        "dq-demo/output/scorecard.html",
    ):
        assert expected in demo.printed.out
    assert "Week 12 of 12" in demo.printed.err


def test_every_count_is_the_planted_one(demo, planted):
    reported = {(day, name): failed for day, name, status, _, failed, *_ in demo.facts() if status != "error"}
    about_loads = {
        place for place in reported if place[1].endswith(("_is_loaded_whole", "_is_readable", "_is_recent"))
    }
    assert len(about_loads) == 12 * 23 * 3
    monitors = {
        name
        for (name,) in demo.sql("select rule_name from DM.DIM_quality_rule where monitor_grain is not null")
    }
    reported = {place: failed for place, failed in reported.items() if place[1] not in monitors}
    assert reported == dict.fromkeys(about_loads, 0) | {place: len(keys) for place, keys in planted.items()}


def test_every_file_holds_exactly_the_planted_rows(demo, planted):
    row_keys = {test.name: test.meta.row_key for test in Project(demo.folder).tests}
    files = demo.sql(
        "select date_key, rule_name, file_url from DM.FACT_failed_records "
        "join DM.DIM_quality_rule using (quality_rule_key) where monitor_grain is null"
    )
    assert {(date_key, name) for date_key, name, _ in files} == {
        place for place, keys in planted.items() if keys
    }
    for date_key, name, url in files:
        rows, expected = read_csv(path_of(url)), planted[date_key, name]
        key = row_keys[name] if expected != [()] else ()
        assert Counter(tuple(row[column] or None for column in key) for row in rows) == Counter(expected), (
            name
        )


def test_the_rules_are_many_described_and_spread(demo):
    [summary] = demo.sql(
        "select count(*) >= 80, count_if(test_kind like 'dbt_expectations.%') >= 15, count(distinct domain_key), "
        "count(distinct kpi_dimension_key), bool_and(rule_description != '' and how_to_fix != '' and owner != ''), "
        "list(distinct severity) from DM.DIM_quality_rule"
    )
    assert summary == (True, True, 5, 6, True, ["warn"])


def test_only_rules_about_a_whole_table_have_no_row_counts(demo, planted):
    uncounted = {
        name for _, name, _, evaluated, *_, score in demo.facts() if evaluated is None and score is not None
    }
    assert {keys[0] for (_, name), keys in planted.items() if name in uncounted and keys} == {()}


def test_health_is_the_weighted_mean_of_the_scores(demo):
    reported = demo.sql(
        "select date_key, domain_key, health from DM.FACT_health where health_level = 'domain' order by all"
    )
    computed = demo.sql(
        "select date_key, domain_key, weighted_avg(score, weight) from DM.FACT_data_quality "
        "join DM.DIM_quality_rule using (quality_rule_key) where layer in ('bronze', 'staging') group by all order by all"
    )
    assert reported == [(date_key, domain, pytest.approx(health)) for date_key, domain, health in computed]


def test_gold_is_held_in_the_weeks_of_repeated_keys_and_cleaning_gains(demo, dates):
    held = "select calendar_date, table_name from DM.FACT_release join DM.DIM_DATE using (date_key) where release_status = 'held'"
    assert demo.sql(f"{held} order by all") == [(dates[3], "vendors_gold"), (dates[7], "customers_gold")]
    assert demo.sql(
        "select table_name, rules_compared, rows_failed_before - rows_failed_after from DM.FACT_layer_health "
        f"where date_key = {dates[-1]:%Y%m%d} and table_name like 'vendors%' order by all"
    ) == [("vendors_gold", 3, 24 + 11 + 17), ("vendors_silver", 3, 24 + 11)]
    cleaned = packed_data(demo.folder / "output/scorecards/procurement.html")["data"]["cleaned_tables"]
    assert [table["title"] for table in cleaned][:2] == ["DDS producer (silver)", "DDS producer (gold)"]


def test_monitors_catch_the_half_load_the_pounds_and_the_late_feed_and_let_holidays_pass(demo, dates):
    half = half_load_week(dates[0])
    alerts = demo.sql(
        "select rule_name, opened_on, closed_on, cause_table_name from DM.FACT_alert "
        "join DM.DIM_quality_rule using (quality_rule_key) where monitor_grain is not null"
    )
    assert {
        ("deliveries_are_complete", dates[half], dates[half + 1], "LIKP"),
        ("shipped_weight_is_as_usual", dates[half], dates[half + 1], "LIKP"),
        ("delivery_weights_are_spread_as_usual", dates[8], dates[9], "stg_marketing__deliveries"),
        ("deliveries_arrive_by_seven", dates[10], dates[11], "LIKP"),
    } <= set(alerts)
    assert {opened for _, opened, *_ in alerts} == {dates[half], dates[8], dates[10]}
    assert "came 4 h 40 min late" in demo.printed.out and "a public holiday" in demo.printed.out


def test_it_tells_of_the_duplicate_vendors_and_of_the_system_that_disagrees(demo, dates, planted):
    for name in ("vendor_is_entered_once", "warehouse_items_agree_with_sap"):
        assert f"- {name}: {len(planted[int(f'{dates[-1]:%Y%m%d}'), name])} of " in demo.printed.out
    assert "6 different, 3 missing here, 2 missing there." in demo.printed.out


def test_without_splink_the_search_for_duplicates_is_off_and_the_rest_runs(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "find_spec", lambda _: None)
    monkeypatch.chdir(tmp_path)
    printed = dq("demo", "--weeks", "1")
    assert printed.code == 0, printed.err
    assert printed.err.count("dq-monitor[duplicates]") == 1
    statuses = {name: status for _, name, status, *_ in Sandbox(tmp_path / "dq-demo").facts()}
    assert "vendor_is_entered_once" not in statuses and "error" not in statuses.values()
    assert statuses["vendor_is_not_created_twice"] == statuses["warehouse_items_agree_with_sap"] == "fail"


def test_it_corrects_a_code(demo):
    codes = demo.exported("state_code_is_two_capitals")
    assert codes and all(row["dq_suggestion"] == row["state_code"].strip().upper() for row in codes)


def test_it_names_the_planted_cause_and_no_column_changes_grossly(demo, dates):
    assert f"material_has_material_group, on {dates[0]}: All failing rows have mtart HAWA" in demo.printed.out
    assert (
        demo.sql(
            "select table_name, column_name, gross_change from DM.FACT_column_profile where gross_change > ''"
        )
        == []
    )


def test_yen_are_shifted_and_other_amounts_stay_as_stored(demo):
    assert demo.sql(
        "select distinct orders.waerk, round(orders.netwr / stored.NETWR::decimal(15, 2)) "
        "from stg_marketing__sales_orders as orders join ODS.VBAK as stored using (source_system, vbeln) order by 1"
    ) == [("EUR", 1), ("JPY", 100), ("USD", 1)]


def test_no_iban_is_stored_or_exported(demo):
    assert {row["iban"] for row in demo.exported("iban_has_correct_check_digits")} == {"***"}
    assert demo.sql(
        "select count(*) from DQ_HISTORY.failing_rows, ODS.LFBK where contains(row_values, IBAN) and IBAN > ' '"
    ) == [(0,)]


def test_the_scorecard_links_to_each_file_of_the_last_week(demo):
    links = [rule["file_url"] for rule in shown_rules(demo.folder / "output/scorecard.html").values()]
    last_week = max((demo.folder / "output/exports").iterdir())
    assert {demo.folder / "output" / link for link in links if link} == set(last_week.rglob("*.csv"))


def test_a_full_refresh_loses_no_history(demo):
    tables = ("FACT_data_quality", "FACT_failed_records", "DIM_quality_rule")
    before = [demo.sql(f"from DM.{table} order by all") for table in tables]
    # On a rounding tie, the order of a sum decides the twelfth place.
    health = [pytest.approx(row, abs=2e-12) for row in demo.sql("from DM.FACT_health order by all")]
    refreshed = demo.dbt("run", "--full-refresh")
    assert refreshed.returncode == 0, refreshed.stdout
    assert "FACT_data_quality" in demo.dbt_results()
    assert [demo.sql(f"from DM.{table} order by all") for table in tables] == before
    assert demo.sql("from DM.FACT_health order by all") == health


def test_bare_dbt_test_passes_and_warns_about_the_data(demo):
    shutil.copy(REPOSITORY / "dq_core/models/dm/_unit_tests.yml", demo.folder / "dbt_packages/dq_core/models")
    tested = demo.dbt("test", *WITHOUT_PACKAGE)
    (demo.folder / "dbt_packages/dq_core/models/_unit_tests.yml").unlink()
    assert tested.returncode == 0, tested.stdout
    results = demo.dbt_results()
    assert results["iban_has_correct_check_digits"]["status"] == "warn"
    assert {"FACT_health", "a_rule_has_one_result_a_day", "dds_state_silver"} <= set(results)


def test_a_broken_staging_model_fails_its_dbt_tests(demo, tmp_path):
    broken = demo.copy_to(tmp_path / "broken")
    view = "stg_procurement__materials"
    broken.edit(
        f"models/staging/procurement/{view}.sql", "from extracted", "from extracted where MATKL is not null"
    )
    assert broken.dbt("build", "--select", view, *WITHOUT_PACKAGE).returncode == 1
    assert broken.dbt_results()[view]["status"] == "success"
    assert broken.dbt_results()[f"{view}_mirrors_its_source"]["status"] == "fail"


def test_check_agrees_with_the_last_run_and_stores_nothing(demo, dates):
    before = demo.database.read_bytes()
    checked = demo.dq("check", "--json", "--select", "stg_procurement__vendors")
    assert checked.code == 0
    assert demo.database.read_bytes() == before
    stored = {
        name: failed
        for date_key, name, _, _, failed, *_ in demo.facts()
        if date_key == int(f"{dates[-1]:%Y%m%d}")
    }
    assert checked.rules["vendor_has_country"]["domain"] == "procurement"
    assert all(rule["rows_failed"] == stored[name] for name, rule in checked.rules.items())
    assert list(json.loads(checked.out)["rules"][0]) == [
        *("key", "name", "table", "column", "domain", "dimension", "severity", "status"),
        *("rows_evaluated", "rows_failed", "rows_skipped", "score", "message"),
        *("rows_waived", "sample_percent", "score_low", "score_high", "window_days"),
        *("definition", "failing_rows", "row_digests", "row_identity"),
    ]


def test_the_demo_refuses_a_project_without_the_sample(shop):
    assert "has no sample tables" in shop.dq("demo").refusal()
