"""No run files one date's data under another, whatever came between its steps."""

import shlex

from sandbox import dq

MODEL = "models/staging/buying/vendors.sql"


def deliver(shop, without_country):
    rows = [f"{number},{'' if number < without_country else 'DE'}\n" for number in range(5)]
    shop.write("data/vendors.csv", "lifnr,land1\n" + "".join(rows))


def failing(printed):
    return printed.rules["has_country"]["rows_failed"]


def test_after_a_backfill_the_advice_is_to_load_again(shop):
    deliver(shop, 3)
    shop.edit(MODEL, "*", "absent")
    shop.run("--date", "2026-03-08", "--to", "scan", code=1)
    shop.edit(MODEL, "absent", "*")
    deliver(shop, 0)
    shop.run("--date", "2026-03-01", "--backfill", "--to", "scan")
    deliver(shop, 3)
    for step in ("stage", "scan"):
        refusal = shop.dq("run", "--date", "2026-03-08", "--from", step).refusal()
        assert "holds the data of 2026-03-01, which would be filed under 2026-03-08" in refusal
    command = shop.dq("status", "--json").json["problems"][0]["command"]
    assert failing(dq(*shlex.split(command)[1:], "--json", "--to", "scan")) == 3


def test_resuming_loads_again_what_a_backfill_has_replaced(shop):
    deliver(shop, 3)
    shop.run("--date", "2026-03-08", "--to", "scan")
    shop.run("--date", "2026-03-08", "--to", "ingest")
    deliver(shop, 0)
    shop.run("--date", "2026-03-01", "--backfill", "--to", "ingest")
    shop.run("--date", "2026-03-08", "--from", "export", "--to", "export")
    deliver(shop, 2)
    assert failing(shop.run("--resume", "--to", "scan")) == 2


def test_a_later_dates_load_needs_backfill_though_it_was_never_scanned(shop):
    shop.run("--date", "2026-03-01", "--to", "stage")
    deliver(shop, 4)
    shop.run("--date", "2026-03-08", "--to", "ingest")
    earlier = ("--date", "2026-03-01", "--from", "scan", "--to", "scan")
    assert "holds the data of 2026-03-08" in shop.dq("run", *earlier).refusal()
    assert failing(shop.run(*earlier, "--backfill")) == 4


def test_a_table_that_a_backfill_built_must_be_built_again_but_a_view_need_not(shop):
    shop.edit(MODEL, "select", "{{ config(materialized='table') }} select")
    shop.run("--date", "2026-03-08", "--to", "stage")
    shop.run("--date", "2026-03-01", "--to", "stage")
    deliver(shop, 4)
    shop.run("--date", "2026-03-08", "--to", "ingest")
    scan = ("--date", "2026-03-08", "--from", "scan", "--to", "scan")
    refusal = shop.dq("run", *scan).refusal()
    assert "vendors holds the data of 2026-03-01" in refusal and "Run from stage." in refusal
    assert failing(shop.run("--resume", "--to", "scan")) == 4
    shop.run("--date", "2026-03-01", "--backfill", "--to", "stage", "--select", "order_is_unique")
    shop.run("--date", "2026-03-08", "--to", "ingest")
    assert failing(shop.run(*scan)) == 4


def test_resuming_loads_a_table_that_failed_on_an_earlier_date(shop):
    shop.run("--date", "2026-03-01", "--to", "ingest")
    (shop.folder / "data/vendors.csv").unlink()
    shop.run("--date", "2026-03-07", "--to", "ingest", code=1)
    deliver(shop, 3)
    assert failing(shop.run("--date", "2026-03-08", "--from", "stage", "--to", "scan", code=1)) is None
    assert failing(shop.run("--resume", "--to", "scan")) == 3


def test_a_daily_monitors_load_does_not_send_the_weekly_run_back(shop):
    monitored = "row_key: [ebeln], time_column: cast(bedat as date), monitors: [{kind: volume}]"
    shop.edit("models/staging/buying/buying.yml", "row_key: [ebeln]", monitored)
    shop.run("--date", "2026-03-01", "--to", "stage")
    shop.run("--date", "2026-03-02", "--grain", "day", "--to", "ingest")
    assert next(iter(shop.run("--resume", "--to", "scan").json["steps"])) == "scan"
