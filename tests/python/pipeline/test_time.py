"""A run has one instant, and its date is taken in the project's time zone."""

from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from support.sandbox import counts

from dq_monitor.quality.scan.context import pin_clock
from dq_monitor.quality.scan.whole_table import age, earlier
from dq_monitor.warehouse.duckdb import DuckDbDialect

BERLIN = ZoneInfo("Europe/Berlin")


def test_rules_are_judged_at_the_end_of_the_date(shop):
    shop.edit(
        "models/staging/buying/buying.yml",
        "{name: order_is_unique}",
        "{name: past, config: {where: 'bedat::date < current_date - 11'}}",
    )
    on_time = shop.run("--date", "2026-03-04", "--to", "scan").rules
    late = shop.run("--date", "2026-03-05", "--from", "scan", "--to", "scan").rules
    assert (on_time["orders_arrive"]["status"], late["orders_arrive"]["status"]) == ("pass", "fail")
    assert counts(on_time["past"]) == ("pass", 1, 0, 0)
    assert shop.sql("select min(as_of) from DQ_HISTORY.runs") == [
        (datetime(2026, 3, 4, 23, 59, 59, 999999, BERLIN),)
    ]


@pytest.mark.parametrize("zone", ["Pacific/Kiritimati", "Pacific/Pago_Pago"])
def test_today_is_the_projects_and_its_instant_is_now(shop, zone):
    # These zones are 25 hours apart, so the machine's date differs from one of them.
    shop.write("dq.yml", f"targets: {{local: {{time_zone: {zone}}}}}")
    before = datetime.now(UTC)
    day = shop.run("--to", "ingest").json["date"]
    [(as_of,)] = shop.sql("select as_of from DQ_HISTORY.runs")
    assert before <= as_of <= datetime.now(UTC)
    assert day == as_of.astimezone(ZoneInfo(zone)).date().isoformat()


@pytest.mark.parametrize(("zone", "day"), [("Pacific/Kiritimati", 3), ("Pacific/Pago_Pago", 1)])
def test_a_table_is_built_in_the_projects_zone_whatever_the_machines(shop, zone, day):
    shop.edit("dq.yml", "Europe/Berlin", zone)
    booked = "{{ config(materialized='table') }} select *, timestamptz '2026-03-02 10:30+00'::date as booked"
    shop.edit("models/staging/buying/vendors.sql", "select *", booked)
    shop.run("--to", "stage")
    [(schema,)] = shop.sql("select schema_name from duckdb_tables() where table_name = 'vendors'")
    assert shop.sql(f"select distinct day(booked) from {schema}.vendors") == [(day,)]


def test_an_earlier_date_needs_backfill_and_does_not_become_the_scorecard(shop):
    shop.run("--date", "2026-03-08")
    before = shop.facts()
    assert "--backfill" in shop.dq("run", "--date", "2026-03-01").refusal()
    assert shop.facts() == before
    shop.run("--date", "2026-03-01", "--backfill")
    assert {date_key for date_key, *_ in shop.facts()} == {20260301, 20260308}
    assert "8 March 2026" in (shop.folder / "output/scorecard.html").read_text(encoding="utf-8")


def test_a_future_date_is_refused(shop):
    assert (
        "in the future" in shop.dq("run", "--date", f"{datetime.now(UTC) + timedelta(days=2):%F}").refusal()
    )


def test_resuming_keeps_the_date_and_the_instant(shop):
    stopped = shop.run("--date", "2026-03-04", "--to", "stage").json
    assert [step for step, status in stopped["steps"].items() if status == "stale"] == [
        "scan",
        "release",
        "profile",
        "model",
        "export",
        "publish",
    ]
    resumed = shop.run("--resume")
    assert (resumed.json["date"], list(resumed.json["steps"])) == (
        "2026-03-04",
        ["scan", "release", "profile", "model", "export", "publish"],
    )
    assert resumed.rules["orders_arrive"]["status"] == "pass"
    again = shop.dq("run", "--resume")
    assert again.code == 0 and again.out.startswith("There is no run to resume.")


def test_hours_are_elapsed_time_when_the_clocks_change():
    loaded, checked = datetime(2026, 3, 28, 21, tzinfo=BERLIN), datetime(2026, 3, 29, 4, tzinfo=BERLIN)
    assert age(loaded, checked) == "6 hours"
    assert earlier(checked, 6, "hour") == loaded
    assert earlier(checked, 1, "day") == datetime(2026, 3, 28, 4, tzinfo=BERLIN)
    assert earlier(datetime(2026, 3, 31, tzinfo=BERLIN), 13, "month") == datetime(2025, 2, 28, tzinfo=BERLIN)


def test_only_readings_of_the_clock_are_pinned():
    untouched = """'current_date', "current_date", t.current_date, my_now(), current_dates -- now()"""
    pinned = pin_clock(
        f"CURRENT_DATE, now( ), {untouched}", datetime(2026, 3, 1, 12, tzinfo=BERLIN), DuckDbDialect()
    )
    assert (
        pinned == f"cast('2026-03-01' as date), cast('2026-03-01T12:00:00+01:00' as timestamptz), {untouched}"
    )
