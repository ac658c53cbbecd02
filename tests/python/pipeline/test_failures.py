"""A fault in one table or rule makes a run partial. A fault in a whole step stops it."""

import pytest
from filelock import FileLock
from support.sandbox import counts

from dq_monitor.history import OpenAttempt


def statuses(printed):
    return {name: rule["status"] for name, rule in printed.rules.items()}


def test_a_missing_file_costs_only_the_rules_on_it_and_below_it(shop):
    shop.run("--date", "2026-03-01")
    (shop.folder / "data/vendors.csv").rename(shop.folder / "data/late.csv")
    partial = shop.run("--date", "2026-03-02", code=1)

    assert partial.json["status"] == "partial"
    assert "data/vendors.csv does not exist. Put the file there" in partial.json["faults"][0]
    assert statuses(partial) == {
        "has_country": "error",
        "vendor_exists": "error",
        "order_is_unique": "pass",
        "orders_arrive": "pass",
    }
    assert shop.sql("select count(*) from ODS.LFA1") == [(4,)]
    # The two failing rules went unscored, and their last results stand.
    overall = "select health, health_change, rules_carried, rules_total from DM.FACT_health where health_level = 'overall'"
    assert shop.sql(f"{overall} and date_key = 20260302") == [(0.8125, 0, 2, 4)]
    assert "2 of 4 rules were not scored" in (shop.folder / "output/scorecard.html").read_text(
        encoding="utf-8"
    )
    assert "still unfinished at ingest (partial), scan (partial)" in shop.dq("run", "--from", "export").out

    assert (
        statuses(shop.run("--date", "2026-03-02", "--from", "scan", "--to", "scan", code=1))["has_country"]
        == "error"
    )
    (shop.folder / "data/late.csv").rename(shop.folder / "data/vendors.csv")
    assert counts(shop.run("--resume").rules["has_country"]) == ("fail", 4, 1, 0)


def test_freshness_is_still_judged_when_its_table_did_not_load(shop):
    shop.run("--date", "2026-03-01", "--to", "stage")
    shop.write("data/orders.csv", "ebeln,lifnr,bedat\n")
    partial = shop.run("--date", "2026-03-08", "--to", "scan", code=1)
    assert statuses(partial) == {
        "has_country": "fail",
        "vendor_exists": "error",
        "order_is_unique": "error",
        "orders_arrive": "fail",
        "buying_EKKO_keeps_its_rows": "fail",
    }
    assert "The extract is empty, and the table has 2" in partial.err
    assert shop.sql("select list(ebeln order by ebeln) from ODS.EKKO") == [(["10", "11"],)]


def test_a_table_that_never_loaded_is_reported_once_and_can_be_resumed(shop):
    shop.write("data/vendors.csv", "lifnr\n001\n")
    partial = shop.run("--date", "2026-03-01", code=1)
    assert [fault.split(":")[0] for fault in partial.json["faults"]] == [
        "buying.LFA1 did not load",
        "2 rules were not scored",
    ]
    assert "lacks the declared column land1" in partial.err
    shop.write("data/vendors.csv", "LAND1,LIFNR,new\nDE,001,x\n")
    assert statuses(shop.run("--resume"))["has_country"] == "pass"


def test_a_view_that_does_not_build_leaves_its_old_self_unscored(shop):
    shop.run("--to", "stage")
    shop.write("models/staging/buying/vendors.sql", "select nonsense from {{ source('buying', 'LFA1') }}")
    partial = shop.run("--to", "scan", code=1)
    assert "vendors did not build" in partial.err and "nonsense" in partial.err
    assert (statuses(partial)["has_country"], statuses(partial)["order_is_unique"]) == ("error", "pass")


def test_a_file_that_cannot_be_written_costs_only_itself(shop):
    (shop.folder / "output/exports/2026-03-01/buying/vendors/has_country.csv").mkdir(parents=True)
    assert shop.run("--date", "2026-03-01", code=1).json["steps"] == {
        **dict.fromkeys(["ingest", "stage", "scan", "release", "profile", "model", "publish"], "done"),
        "export": "partial",
    }
    assert shop.sql("select count(*), count(file_url) from DM.FACT_failed_records") == [(2, 1)]


def test_a_fault_in_a_whole_step_stops_the_run(shop):
    obstacle = shop.write("models/dm/broken.sql", "select nothing")
    failed = shop.run("--date", "2026-03-01", code=1).json
    assert failed["status"] == "failed"
    assert list(failed["steps"].values()) == [*["done"] * 5, "failed", "stale", "stale"]
    assert not (shop.folder / "output/exports").exists()
    obstacle.unlink()
    assert list(shop.run("--resume").json["steps"]) == ["model", "export", "publish"]
    assert shop.exported("has_country") == [{"lifnr": "002", "land1": ""}]


def test_a_scan_that_dies_before_its_end_counts_for_nothing(shop, monkeypatch):
    shop.run("--date", "2026-03-01")
    before = shop.facts()
    shop.sql("update ODS.LFA1 set land1 = null")

    class Killed(BaseException):
        pass

    def die(*_):
        raise Killed

    with monkeypatch.context() as patched, pytest.raises(Killed):
        patched.setattr(OpenAttempt, "end", die)
        shop.run("--date", "2026-03-01", "--from", "scan")
    assert shop.sql("select count(distinct attempt_id) from DQ_HISTORY.results") == [(2,)]
    shop.run("--from", "model")
    assert shop.facts() == before
    assert len(shop.exported("has_country")) == 1


def test_a_database_in_use_and_a_second_run_are_named(shop):
    shop.run("--to", "ingest")
    with shop.database_held_open():
        blocked = shop.dq("run")
    assert blocked.code == 1 and f"Another program has {shop.database} open. It is python" in blocked.err
    with FileLock(shop.folder / "output/.local.lock"):
        assert "Another run is at work" in shop.dq("run").err


def test_dbts_own_variables_do_not_change_a_run(shop, monkeypatch):
    for name in ("DBT_EMPTY", "DBT_DEFER", "DBT_WARN_ERROR"):
        monkeypatch.setenv(name, "true")
    assert counts(shop.run().rules["has_country"]) == ("fail", 4, 1, 0)
    assert len(shop.facts()) == 4


def test_a_build_error_does_not_quote_a_sensitive_value(shop):
    shop.edit(
        "models/staging/buying/buying.yml",
        "{name: land1}",
        "{name: land1, config: {meta: {dq: {sensitive: true}}}}",
    )
    shop.write("data/vendors.csv", "lifnr,land1\n001,S3CRET\n")
    shop.write(
        "models/staging/buying/vendors.sql",
        "{{ config(materialized='table') }} select land1::int from {{ source('buying', 'LFA1') }}",
    )
    printed = shop.run("--to", "stage", code=1)
    assert "vendors did not build" in printed.err
    assert "S3CRET" not in repr(
        [printed, shop.sql("from DQ_HISTORY.loads"), shop.sql("from DQ_HISTORY.attempts")]
    )
