"""Alerts open once, speak again when they get worse, reach a webhook on loopback, and close."""

import re
from concurrent.futures import ThreadPoolExecutor, wait
from datetime import date

import pytest
import yaml
from filelock import FileLock
from support.monitored_table import declare, fill
from support.scorecards import packed_data
from support.webhook import received, route

RULES = "models/staging/buying/buying.yml"


def alerts(project, *options):
    return {alert["rule_name"]: alert for alert in project.dq("alerts", "--json", *options).json["alerts"]}


def test_an_alert_opens_once_outlasts_an_error_and_closes_by_itself(shop, hook):
    route(
        shop,
        {"url_env": "HOOK_ALL"},
        {"url_env": "HOOK_HR", "domain": "hr"},
        {"url_env": "HOOK_ANNA", "owner": "anna"},
    )
    shop.edit(RULES, "row_key: [lifnr]", "row_key: [lifnr], owner: anna")
    shop.run("--date", "2026-03-01")
    messages = received(hook)
    assert [(to, title) for to, title, _ in messages] == [
        ("all", "Data quality, target local: 2 alerts that start at vendors"),
        ("anna", "Data quality, target local: 1 alert on vendors"),
    ]
    lines = messages[1][2].splitlines()
    assert lines[1:3] == ["It fails on 1 of 4 rows, and should on none.", "Owner: anna"]
    assert lines[3].endswith("/2026-03-01/buying/vendors/has_country.csv")

    (shop.folder / "data/vendors.csv").unlink()
    shop.run("--date", "2026-03-02", code=1)
    shop.write("data/vendors.csv", "lifnr,land1\n001,DE\n002,DE\n009,DE\n")
    shop.run("--date", "2026-02-01", "--backfill")
    assert (received(hook), set(alerts(shop))) == ([], {"has_country", "vendor_exists"})

    shop.run("--date", "2026-03-03")
    assert [title for _, title, _ in received(hook)] == [
        "Data quality, target local: 2 alerts closed",
        "Data quality, target local: 1 alert closed",
    ]
    assert shop.sql("select distinct opened_on, closed_on from DM.FACT_alert") == [
        (date(2026, 3, 1), date(2026, 3, 3))
    ]


def test_an_undelivered_alert_is_sent_by_the_next_run_and_the_url_stays_secret(shop, hook, caplog):
    route(shop, {"url_env": "HOOK_ALL"})
    hook.status = 500
    caplog.set_level("DEBUG")
    failed = shop.run("--date", "2026-03-01", code=1)
    assert "Alerts did not reach HOOK_ALL" in failed.json["faults"][0]
    assert "T0KEN" not in repr(failed) + caplog.text and b"T0KEN" not in shop.database.read_bytes()

    hook.status = 200
    shop.write("seeds/waivers.csv", "rule,key,reason,expiry\nhas_country,002,Known,2026-12-31\n")
    shop.run("--date", "2026-03-02")
    [(_, _, body)] = received(hook)
    assert "vendor_exists" in body and "Closed on 2026-03-02. Its failing rows are waived." in body
    shop.run("--from", "publish")
    assert received(hook) == []


def test_a_redirect_to_a_login_page_is_no_delivery(shop, hook):
    route(shop, {"url_env": "HOOK_ALL"})
    hook.status = 302
    assert "Alerts did not reach HOOK_ALL" in shop.run("--date", "2026-03-01", code=1).json["faults"][0]


def test_a_long_message_comes_in_parts_and_a_refused_one_holds_up_no_other(shop, hook):
    route(shop, {"url_env": "HOOK_ALL"})
    long_advice = f"config: {{meta: {{dq: {{how_to_fix: {'Ask. ' * 8000}The end.}}}}}}"
    shop.edit(RULES, "{name: orders_arrive,", f"{{name: orders_arrive, {long_advice},")
    shop.write("data/vendors.csv", "lifnr,land1\n001,DE\n009,DE\n")
    shop.edit(RULES, "- not_null: {name: has_country}", "- unique: {name: one_per_country}")
    hook.max_length = 1000
    shop.run("--date", "2026-03-09", code=1)
    assert "one_per_country" in received(hook)[-1][2]

    hook.max_length = 32_768
    shop.run("--resume")
    whole = " ".join(body for _, _, body in received(hook))
    assert whole.count("Ask.") == 8000 and "The end." in whole and "one_per_country" not in whole


def test_a_blocking_rules_alert_outlasts_a_waiver_as_its_hold_does(shop):
    shop.edit(RULES, "{name: has_country}", "{name: has_country, config: {meta: {dq: {blocking: true}}}}")
    shop.write("seeds/waivers.csv", "rule,key,reason,expiry\nhas_country,002,Known,2999-12-31\n")
    assert shop.run("--date", "2026-03-01").rules["has_country"]["rows_waived"] == 1
    assert "has_country" in alerts(shop)


@pytest.mark.parametrize(
    ("verdict", "rows_next", "status_next"),
    [
        ("new-normal", 400, "pass"),
        ("new-normal", 200, "fail"),
        ("real", 400, "fail"),
        ("false-alarm", 200, "pass"),
    ],
)
def test_feedback_is_stored_and_changes_later_bands(empty, verdict, rows_next, status_next):
    declare(empty, {"kind": "volume", "name": "rows"})
    fill(empty, "2026-01-05", "2026-03-09")
    fill(empty, "2026-03-10", "2026-03-10", 400)
    empty.run("--date", "2026-03-10")
    assert "Stored for 1 period" in empty.dq("feedback", "1", verdict, "--note", "New plant").out
    empty.run("--from", "publish")
    assert list(alerts(empty)) == (["rows"] if verdict == "real" else [])
    assert empty.sql("select feedback, feedback_note from DM.FACT_alert") == [
        (verdict.replace("-", "_"), "New plant")
    ]
    fill(empty, "2026-03-11", "2026-03-11", rows_next)
    assert empty.run("--date", "2026-03-11", "--to", "scan").rules["rows"]["status"] == status_next
    assert "no alert 7" in empty.dq("feedback", "7", "real").refusal()
    assert "Did you mean 'false_alarm'" in empty.dq("feedback", "1", "false-alarms").refusal()


def test_a_second_segment_and_an_outage_speak_once_and_feedback_does_not_excuse_them(empty, hook):
    route(empty, {"url_env": "HOOK_ALL"})
    declare(empty, {"kind": "volume", "name": "rows", "segment_by": "system"})
    fill(empty, "2026-01-05", "2026-03-09")
    fill(empty, "2026-03-10", "2026-03-11", 100)
    fill(empty, "2026-01-05", "2026-03-10", system="B")
    empty.run("--date", "2026-03-10")
    assert len(received(hook)) == 1
    notes = empty.run("--date", "2026-03-11").json["notes"]
    assert "0 alerts opened, 1 got worse, and 0 closed. See `dq alerts`." in notes
    [(_, title, body)] = received(hook)
    assert title.endswith("1 alert on t got worse")
    assert "On 2026-03-11: For Wed 2026-03-11 in B, the row count is 0" in body
    assert "Escalated on 2026-03-11. It spread to B." in body
    empty.run("--date", "2026-03-12")
    assert "Escalated on 2026-03-12. It got much worse in A." in received(hook)[0][2]
    empty.run("--date", "2026-03-13")
    assert received(hook) == []

    said = empty.dq("feedback", "1", "false-alarm").out
    assert "Stored for 2 periods in A." in said and "leaves out 5 later periods in A, B." in said
    assert empty.run("--date", "2026-03-14").rules["rows"]["rows_failed"] == 2
    # The second alert is about the outage from its start, which lies before the alert opened.
    refusal = empty.dq("feedback", "2", "false-alarm").refusal()
    assert "3 periods with no rows in A" in refusal and "`dq feedback 2 new_normal`" in refusal
    assert alerts(empty)["rows"]["feedback"] is None
    assert "Stored for 7 periods in A, B." in empty.dq("feedback", "2", "false-alarm", "--yes").out
    said = empty.dq("feedback", "2", "real").out
    assert "The alert stays closed." in said and "This replaces the verdict false_alarm" in said

    declared = yaml.safe_load((empty.folder / "models/s.yml").read_bytes())
    sensitive = {"name": "system", "config": {"meta": {"dq": {"sensitive": True}}}}
    declared["sources"][0]["tables"][0]["columns"] = [sensitive]
    empty.write("models/s.yml", declared)
    empty.run("--date", "2026-03-14", "--to", "scan", code=1)
    assert not re.search(r"\b[AB]\b", str(empty.sql("from DQ_HISTORY.findings")))


def test_a_rules_alert_shows_todays_count_and_escalates_without_quoting_a_segment(shop, hook):
    def run(day, code=0, **lacking):
        lines = (
            f"{plant}{n},{plant},{'DE' * (n >= count)}" for plant, count in lacking.items() for n in range(50)
        )
        shop.write("data/vendors.csv", "\n".join(["lifnr,plant,land1", *lines, ""]))
        shop.run("--date", f"2026-03-0{day}", code=code)
        return [body for _, _, body in received(hook)]

    route(shop, {"url_env": "HOOK_ANNA", "owner": "anna"})
    shop.edit(RULES, "row_key: [lifnr]", "row_key: [lifnr], owner: anna, segment_by: [plant]")
    hook.status = 500
    run(1, code=1, NORTH=1, SOUTH=0)
    hook.status = 200
    [late] = run(2, NORTH=3, SOUTH=0)
    assert late.splitlines()[1:3] == [
        "On 2026-03-02: It fails on 3 of 100 rows, and should on none.",
        "At first: It fails on 1 of 100 rows, and should on none.",
    ]
    assert "/2026-03-02/" in late and "/2026-03-01/" not in late and "Escalated" not in late

    hook.status = 500
    run(3, code=1, NORTH=3, SOUTH=1)
    hook.status = 200
    [spread] = run(4, NORTH=3, SOUTH=2)
    assert "Escalated on 2026-03-03. It spread to 1 other segment." in spread
    assert "5 of 100" in spread and "SOUTH" not in spread
    [worse] = run(5, NORTH=20, SOUTH=2)
    assert "Escalated on 2026-03-05. It got much worse." in worse
    assert run(6, NORTH=25, SOUTH=2) == []

    fact = "select last_finding, escalated_on, last_file_url from DM.FACT_alert where escalation is not null"
    [(finding, escalated_on, url)] = shop.sql(fact)
    assert ("27 of 100" in finding, escalated_on, "/2026-03-06/" in url) == (True, date(2026, 3, 5), True)
    assert alerts(shop)["has_country"]["latest_message"] == f"On 2026-03-06: {finding}"

    shop.edit(
        RULES,
        "- name: land1\n",
        "- {name: plant, config: {meta: {dq: {sensitive: true}}}}\n      - name: land1\n",
    )
    shop.edit(RULES, ", segment_by: [plant]", "")
    assert run(7, NORTH=25, SOUTH=2) == []
    assert "SOUTH" not in str(shop.sql("from DQ_HISTORY.findings"))


def test_feedback_says_when_nothing_learns_and_a_removed_monitors_alert_stays_on_the_page(empty):
    kept = {"kind": "metric", "name": "amount", "measure": "avg(amount)"}
    declare(empty, {"kind": "volume", "name": "rows"}, kept, domain="sales")
    fill(empty, "2026-01-05", "2026-03-09")
    fill(empty, "2026-03-10", "2026-03-10", 100)
    empty.run("--date", "2026-03-10")
    fill(empty, "2026-03-10", "2026-03-10", 100)
    empty.run("--date", "2026-03-10", "--to", "scan")
    said = empty.dq("feedback", "1", "real").out
    assert "The bands stay as they are" in said and "follow" not in said

    declare(empty, kept, domain="sales")
    empty.run("--date", "2026-03-10")
    assert "rows has left the project" in empty.dq("feedback", "1", "false_alarm").out
    for page in ("scorecard.html", "scorecards/sales.html"):
        [alert] = packed_data(empty.folder / "output" / page)["data"]["alerts"]
        assert (alert["title"], alert["close_reason"]) == ("Rows", "The rule has left the project.")


def test_reference_rules_come_under_the_table_that_they_point_to(empty):
    def table(name, *tests):
        return {"name": name, "columns": [{"name": "id", "data_tests": list(tests)}]}

    def refers(name, to):
        return table(name, {"relationships": {"name": name, "arguments": {"to": to, "field": "id"}}})

    # Vendors have lost a row, and no rule of their own says so. Plants are troubled further upstream.
    tables = [table("vendors"), *(refers(name, "source('s', 'vendors')") for name in ("orders", "banks"))]
    tables += [table("units"), refers("items", "source('s', 'units')")]
    tables += [table("raw_plants", {"unique": {"name": "once"}}), refers("stock", "ref('plants')")]
    empty.write("models/s.yml", {"sources": [{"name": "s", "schema": "main", "tables": tables}]})
    empty.write("models/staging/plants.sql", "select * from {{ source('s', 'raw_plants') }}")
    for name in ("vendors", "units", "raw_plants", "orders", "banks", "items", "stock"):
        empty.sql(
            f"create table {name} as select {1 + (name in ('vendors', 'units', 'raw_plants'))} as id from range(2)"
        )
    empty.run()
    assert {name: alert["cause_table_name"] for name, alert in alerts(empty).items()} == {
        "orders": "vendors",
        "banks": "vendors",
        "items": "items",
        "once": "raw_plants",
        "stock": "raw_plants",
    }


def test_an_alert_on_totals_quotes_the_latest_that_differ(empty):
    agreement = {"measure": "count(*)", "to": "totals", "to_time_column": "stamp", "grain": "day"}
    declare(empty, {"kind": "agreement", "name": "agrees", **agreement})
    days = "select timestamp '2026-03-01' + to_days(day::int) as stamp from range(5) as days(day), range({})"
    empty.sql(f"create table t as {days.format(2)}; create table totals as {days.format(3)}")
    empty.run("--date", "2026-03-06")
    quoted = " ".join(f"For 2026-03-0{day}, it is 2, and 3 was expected." for day in (5, 4, 3))
    assert f"{quoted} And 2 more." in alerts(empty)["agrees"]["message"]


def test_a_grain_runs_only_its_monitors_in_its_turn_and_leaves_the_weekly_run_alone(shop):
    monitors = "monitors: [{kind: volume, name: daily, grain: day}, {kind: volume, name: weekly}]"
    shop.edit(RULES, "row_key: [lifnr]", f"row_key: [lifnr], {monitors}")
    shop.run("--date", "2026-03-01", "--to", "export")
    (shop.folder / "data/orders.csv").unlink()
    assert "No monitor has the grain hour." in shop.run("--grain", "hour").err

    with ThreadPoolExecutor() as pool:
        with FileLock(shop.folder / "output/.local.lock"):
            waiting = pool.submit(shop.run, "--grain", "day", "--date", "2026-03-02")
            assert wait([waiting], timeout=1).not_done
        assert list(waiting.result().rules) == ["daily"]
    assert shop.sql("select distinct date_key from DM.FACT_health") == [(20260301,)]
    assert not (shop.folder / "output/scorecard.html").exists()
    resumed = shop.run("--resume").json
    assert (resumed["date"], resumed["steps"]) == ("2026-03-01", {"publish": "done"})
    assert set(alerts(shop)) == {"has_country", "vendor_exists"}
