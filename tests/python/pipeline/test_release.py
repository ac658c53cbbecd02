"""A blocking rule keeps bad data out of the gold tables below it."""

import shlex

import pytest
from support.sandbox import Sandbox, dq, two_table_project
from support.scorecards import first_screen

RULES = "models/staging/buying/buying.yml"
GOOD, BAD = "lifnr,land1\n001,DE\n002,FR\n", "lifnr,land1\n001,IT\n002,\n"


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    shop = two_table_project(
        Sandbox.create(tmp_path_factory.mktemp("release") / "project", standardizes=True)
    )
    shop.edit(RULES, "{name: has_country}", "{name: has_country, config: {meta: {dq: {blocking: true}}}}")
    shop.write("data/vendors.csv", GOOD)
    shop.write("models/silver/vendors_silver.sql", "{{ dq_silver(ref('vendors')) }}")
    shop.write("models/gold/vendors_gold.sql", "{{ dq_gold(ref('vendors_silver')) }}")
    shop.write(
        "models/gold/orders_gold.sql", "{{ config(materialized='table') }} select * from {{ ref('orders') }}"
    )
    shop.write(
        "models/gold/gold.yml",
        "models: [{name: vendors_gold, columns: [{name: land1, data_tests: [not_null: {name: gold_has_country}]}]}]",
    )
    shop.run("--date", "2026-03-01", "--to", "release")
    return shop


@pytest.fixture
def shop(released, tmp_path):
    return released.copy_to(tmp_path / "project")


def gold(shop):
    return [land for (land,) in shop.sql("select land1 from vendors_gold order by lifnr")]


def release(shop, *options, code=0):
    """The note on vendors_gold, if there is one."""
    notes = shop.run("--to", "release", *options, code=code).json["notes"]
    return next((note for note in notes if note.startswith("vendors_gold")), None)


def test_a_failure_holds_only_what_lies_below_until_it_is_overridden(shop):
    shop.write("data/vendors.csv", BAD)
    shop.write("data/orders.csv", "ebeln,lifnr,bedat\n12,001,2026-03-08\n")
    held = shop.run("--date", "2026-03-08")
    assert (
        "vendors_gold is held back, and stays as it was. The blocking rule has_country fails on 1 row."
        in held.err
    )
    assert (gold(shop), shop.sql("select ebeln from orders_gold")) == (["DE", "FR"], [("12",)])
    assert held.rules["gold_has_country"]["message"] == "vendors_gold is held back."
    assert "Vendors (gold) is held back." in first_screen(shop.folder / "output/scorecard.html")

    assert "--reason" in shop.dq("run", "--override", "vendors_gold").refusal()
    assert "Did you mean" in shop.dq("run", "--override", "vendor_gold", "--reason", "x").refusal()
    overridden = shop.run("--from", "release", "--override", "vendors_gold", "--reason", "Month end")
    assert gold(shop) == ["IT", None]
    assert (overridden.json["date"], overridden.rules["gold_has_country"]["domain"]) == (
        "2026-03-08",
        "buying",
    )
    assert shop.exported("gold_has_country") == [{"lifnr": "002", "land1": "", "dq_life": "new"}]
    assert shop.sql(
        "select release_status, override_reason, overridden_by is not null, is_latest from DM.FACT_release "
        "where table_name = 'vendors_gold' and date_key = 20260308 order by decided_at"
    ) == [("held", None, False, False), ("overridden", "Month end", True, True)]
    assert shop.sql("select distinct rules_total from DM.FACT_health where health_level = 'overall'") == [
        (4,)
    ]
    assert "is held back" in release(shop, "--date", "2026-03-15")


def test_a_rule_that_cannot_be_evaluated_holds_too(shop):
    shop.write("data/vendors.csv", "lifnr,land1\n")
    assert "has_country could not be evaluated" in release(shop, code=1)
    assert "has_country has an empty table" in release(shop, "--accept-shrink", "LFA1")
    assert gold(shop) == ["DE", "FR"]


def test_a_verdict_on_other_rows_releases_nothing(shop):
    shop.write("data/vendors.csv", BAD)
    shop.run("--date", "2026-03-01", "--to", "stage")
    assert "was not evaluated on the data as it is now" in release(shop, "--from", "release")
    shop.write("data/vendors.csv", GOOD)
    shop.run("--date", "2026-03-01", "--to", "ingest")
    assert "vendors_silver was not built again" in release(shop, "--date", "2026-03-01", "--from", "scan")
    shop.write("data/vendors.csv", BAD)
    assert "has_country fails" in release(shop, "--select", "gold_has_country")
    shop.edit("models/staging/buying/vendors.sql", "}}", "}} where land1 is not null")
    release(shop, "--from", "stage", "--select", "has_country")
    assert "vendors_silver was not built again" in release(shop, "--from", "release")
    shop.write("data/vendors.csv", "lifnr,land1\n001,PL\n002,PL\n")
    assert "a date before the latest" in release(shop, "--date", "2026-02-01", "--backfill")
    assert gold(shop) == ["DE", "FR"]
    shop.write("models/gold/gold.yml", "")
    assert (release(shop, "--select", "vendors_gold"), gold(shop)) == (None, ["PL", "PL"])


def test_a_gold_table_that_does_not_build_keeps_its_contents_and_resumes(shop):
    shop.write("data/vendors.csv", "lifnr,land1\n001,PL\n002,PL\n")
    shop.write(
        "models/gold/vendors_gold.sql", "select land1::int from ({{ dq_gold(ref('vendors_silver')) }})"
    )
    failed = shop.run("--to", "model", code=1)
    assert (failed.json["steps"]["release"], failed.rules["gold_has_country"]["status"]) == (
        "partial",
        "error",
    )
    assert gold(shop) == ["DE", "FR"]
    assert shop.sql("select table_name from DM.FACT_release where release_status = 'failed'") == [
        ("vendors_gold",)
    ]
    shop.write("models/gold/vendors_gold.sql", "{{ dq_gold(ref('vendors_silver')) }}")
    assert next(iter(shop.run("--resume").json["steps"])) == "release"
    assert gold(shop) == ["PL", "PL"]


def test_what_could_hold_nothing_back_is_refused(shop):
    blocking = "config: {meta: {dq: {blocking: true}}}"
    shop.edit("models/gold/gold.yml", "name: gold_has_country", f"name: gold_has_country, {blocking}")
    assert "`blocking` on gold_has_country would come too late" in shop.dq("run").refusal()
    shop.write("models/gold/gold.yml", f"models: [{{name: orders_gold, {blocking}}}]")
    assert "`blocking` on orders_gold would come too late" in shop.dq("check").refusal()
    shop.write("models/gold/gold.yml", "")
    shop.write("models/gold/orders_gold.sql", "select * from {{ ref('orders') }}")
    assert "orders_gold is a view" in shop.dq("run").refusal()
    shop.edit(RULES, "blocking: true", "blocking: true, scored: false")
    assert "only a scored rule can be `blocking`" in shop.dq("run").refusal()


def test_the_override_that_a_backfill_prints_works_as_it_is(shop):
    shop.write("data/vendors.csv", BAD)
    command = release(shop, "--date", "2026-02-22", "--backfill").partition("all the same: dq ")[2]
    assert dq(*shlex.split(command), "--to", "release").code == 0
    assert gold(shop) == ["IT", None]
