"""Monitors on a table that another loader fills."""

import json
import random
from datetime import date, datetime, timedelta

import pytest
from support.monitored_table import by_period, declare, fill, metrics, scan
from support.sandbox import counts

TODAY = date(2026, 3, 15)
MEASURES = {
    "total": "round(sum(fdiv(amount, 2)) / 1000, 1)",
    "ratio": "sum(amount) / count(*)",
    "whole_ratio": "sum(amount) // count(*)",
    "unknown": "mad(amount)",
}


def metrics_in_dm(project, rule):
    columns = "segment, period_start, value, verdict"
    return by_period(
        project.sql(f"select {columns} from DM.FACT_metric where quality_rule_key = ?", [rule["key"]])
    )


def test_the_past_is_the_baseline_on_the_first_day_and_all_share_one_pass(empty):
    declare(
        empty,
        {"kind": "volume", "name": "rows", "segment_by": "system"},
        {"kind": "volume", "name": "weekly", "grain": "week", "where": "system = 'A'"},
        {"kind": "metric", "name": "mean", "measure": "avg(amount)"},
        {"kind": "distribution", "name": "spread", "column": "amount"},
        {"kind": "distribution", "name": "mix", "column": "system"},
        {"kind": "metric", "name": "young", "measure": "sum(amount)", "where": "stamp > '2026-03-10'"},
    )
    fill(empty, "2025-11-03", TODAY - timedelta(1))
    fill(empty, TODAY, TODAY, amount=220)
    fill(empty, "2025-11-03", TODAY - timedelta(1), system="B")
    assert len(empty.dq("check", "--explain", "--json").json["passes"]) == 1
    rules = empty.run("--date", TODAY, "--from", "scan").rules
    assert {name: rule["status"] for name, rule in rules.items()} == {
        **dict.fromkeys(["rows", "mean", "spread", "mix"], "fail"),
        "weekly": "pass",
        "young": "no_data",
    }
    assert "learning" in rules["young"]["message"]
    assert rules["rows"]["message"].startswith("For Sun 2026-03-15 in B, the row count is 0, and 20")
    assert [(row["segment"], row["seen"]) for row in empty.exported("rows")] == [("B", "0")]
    assert (rules["rows"]["dimension"], rules["mean"]["dimension"]) == ("completeness", "accuracy")
    assert empty.sql("select health, rules_scored from DM.FACT_health where health_level = 'overall'") == [
        (0.2, 5)
    ]
    stored = {period: value for period, (value, _) in metrics_in_dm(empty, rules["rows"]).items() if value}
    assert stored == dict(empty.sql("select system || strftime(stamp, ' %m-%d'), count(*) from t group by 1"))


def test_an_open_period_waits_late_rows_revise_and_dropped_ones_do_not(empty):
    declare(empty, {"kind": "volume", "name": "rows"}, {"kind": "volume", "name": "weekly", "grain": "week"})
    fill(empty, "2026-01-05", "2026-03-04")
    rules = scan(empty, "2026-03-04")
    assert rules["rows"]["status"] == "pass"
    assert max(metrics(empty, rules["weekly"])) == "02-23"

    fill(empty, "2026-03-06", "2026-03-08")
    assert counts(scan(empty, "2026-03-08")["rows"]) == ("fail", None, 1, None)
    assert scan(empty, "2026-03-08")["rows"]["status"] == "fail"
    before = metrics(empty, rules["rows"])
    assert (before["03-05"], before["03-06"][1]) == ((0, "anomaly"), "normal")

    fill(empty, "2026-03-05", "2026-03-05")
    fill(empty, "2026-03-09", "2026-03-09")
    empty.sql("delete from t where stamp between '2026-01-06' and '2026-02-15'")
    assert scan(empty, "2026-03-09")["rows"]["status"] == "pass"
    after = metrics(empty, rules["rows"])
    assert after["03-05"][1] == "normal" and after["03-05"][0] >= 200
    assert {period for period in after if after[period] != before.get(period)} == {"03-05", "03-09"}

    empty.sql("delete from t where stamp > '2026-03-03'")
    empty.run("--date", "2026-03-06", "--backfill", "--from", "scan", "--to", "model")
    assert metrics_in_dm(empty, rules["rows"]) == after
    corrected = "select period_date_key, value_before_correction from DM.FACT_metric where is_corrected"
    assert empty.sql(f"{corrected} and quality_rule_key = ?", [rules["rows"]["key"]]) == [(20260305, 0)]


def test_a_first_run_counts_the_open_incident_a_blank_column_fails_and_no_rows_is_no_pass(empty):
    declare(
        empty,
        {"kind": "volume", "name": "gone", "where": "system = 'A'"},
        {"kind": "metric", "name": "blank", "measure": "avg(amount)"},
        {"kind": "volume", "name": "typo", "where": "system = 'a'"},
        *(
            {"kind": "metric", "name": name, "measure": measure, "where": "system = 'A'"}
            for name, measure in MEASURES.items()
        ),
    )
    fill(empty, "2026-01-05", "2026-03-09")
    fill(empty, "2026-03-10", "2026-03-11", system="B", amount="null")
    rules = scan(empty, "2026-03-11")
    assert counts(rules["gone"]) == counts(rules["blank"]) == ("fail", None, 2, None)
    assert "avg(amount) has no value, though there are rows" in rules["blank"]["message"]
    assert (rules["typo"]["status"], "check its `where`" in rules["typo"]["message"]) == ("no_data", True)
    without_rows = {name: metrics(empty, rules[name])["03-11"][0] for name in MEASURES}
    assert without_rows == {"total": 0, "ratio": None, "whole_ratio": None, "unknown": None}


def test_a_table_without_a_time_column_is_measured_at_each_run(empty):
    declare(empty, {"kind": "volume", "name": "rows"}, time_column=None)
    fill(empty, TODAY, TODAY, rows=1000)
    sundays = [TODAY - timedelta(weeks=n) for n in reversed(range(13))]
    statuses = [scan(empty, day)["rows"]["status"] for day in sundays[:-1]]
    assert (statuses[0], statuses[-1]) == ("no_data", "pass")
    empty.sql("delete from t")
    assert "the row count is 0" in scan(empty, TODAY)["rows"]["message"]


@pytest.mark.parametrize(
    ("day", "hour", "expected"), [("2026-03-29", "02", None), ("2025-10-26", "02", (None, "gap"))]
)
def test_a_clock_change_is_no_incident(empty, day, hour, expected):
    declare(empty, {"kind": "volume", "name": "rows", "grain": "hour"})
    empty.sql(
        f"create table t as from generate_series(timestamptz '{day} 00:00+00' - interval 21 day, "
        f"timestamptz '{day} 23:59+00', interval 1 minute) as minutes(stamp)"
    )
    found = metrics(empty, scan(empty, day)["rows"])
    assert found.get(f"{day[5:]} {hour}") == expected
    assert found[f"{day[5:]} 03"] == found[f"{day[5:]} 23"] == (60, "normal")
    assert "anomaly" not in {verdict for _, verdict in found.values()}


def test_arrival_measures_the_delay_and_knows_days_off(empty):
    stamped = {"kind": "arrival", "name": "stamped", "by": "08:00", "workdays": True}
    dated = {"kind": "arrival", "name": "dated", "by": "08:00", "lag": "1d", "time_column": "stamp::date"}
    declare(empty, stamped, dated)
    fill(empty, "2026-03-02", "2026-03-04")
    assert [rule["status"] for rule in scan(empty, "2026-03-04").values()] == ["pass", "pass"]

    empty.sql("insert into t values ('2026-03-06 09:30', 'A', 1)")
    rules = scan(empty, "2026-03-06")
    assert (
        "For Fri 2026-03-06, the data was due at Fri 08:00, and came 1 h 30 min late."
        in rules["stamped"]["message"]
    )
    assert (
        rules["dated"]["message"]
        == "For Thu 2026-03-05, the data was due at Fri 08:00, and is still missing 16 h 0 min later."
    )

    fill(empty, "2026-03-05", "2026-03-05")
    fill(empty, "2026-03-09", "2026-03-09")
    assert scan(empty, "2026-03-07")["dated"]["status"] == "pass"
    assert metrics(empty, rules["dated"])["03-05"] == (40 * 60, "anomaly")
    assert scan(empty, "2026-03-09")["stamped"]["status"] == "pass"


def test_agreement_gives_the_groups_that_differ_and_outliers_their_rows(empty):
    weekly = {
        "measure": "sum(amount)",
        "to": "source('s', 'totals')",
        "to_measure": "sum(total)",
        "to_time_column": "week",
    }
    declare(
        empty,
        {
            "kind": "agreement",
            "name": "weeks",
            "grain": "week",
            "segment_by": "system",
            "tolerance": 0.01,
            **weekly,
        },
        {"kind": "source_count", "name": "control", "to": "totals", "to_measure": "sum(n)"},
        {"kind": "outliers", "name": "amounts", "column": "amount", "segment_by": "system"},
    )
    fill(empty, "2026-02-02", "2026-03-11")
    fill(empty, "2026-03-02", "2026-03-03", system="B", amount=9000)
    empty.sql(
        "insert into t values ('2026-03-10', 'A', 9000), ('2026-03-10', 'A', 0.9), ('2026-03-10', 'C', 1), ('2026-03-10', 'A', null)"
    )
    empty.sql(
        "create table totals as select date_trunc('week', stamp)::date as week, system, sum(amount) as total, count(*) as n from t group by all;"
        "update totals set total = total * case week when '2026-02-09' then 1.02 when '2026-03-09' then 2 else 1.005 end;"
        "update totals set system = null where system = 'B'"
    )
    rules = empty.run("--date", "2026-03-11", "--from", "scan").rules
    assert sorted((row["period"][:10], row["segment"]) for row in empty.exported("weeks")) == [
        *(("2026-02-09", "A"), ("2026-03-02", "(null)"), ("2026-03-02", "B"))
    ]
    assert rules["control"]["status"] == "pass"
    assert counts(rules["amounts"])[2:] == (2, 2)
    assert sorted(row["amount"] for row in empty.exported("amounts")) == ["0.9", "9000.0"]
    assert "For 2026-03-02 in B, it is" in empty.dq("alerts").out


def test_a_long_tail_is_no_outlier(empty):
    declare(empty, {"kind": "outliers", "name": "amounts", "column": "amount"})
    chance = random.Random(1)
    amounts = [chance.choice([0, 1, 1, 1, -1]) * chance.lognormvariate(4, 1.5) for _ in range(5000)]
    empty.sql("create table t as select unnest(?) as amount", [[*amounts, 1e9]])
    assert counts(scan(empty, TODAY)["amounts"]) == ("fail", 5001, 1, 0)


def test_a_view_that_loses_rows_or_lines_falls_short_of_its_sources_count(shop):
    shop.edit(
        "models/staging/buying/buying.yml",
        "row_key: [lifnr]",
        "row_key: [lifnr], monitors: {kind: source_count, name: all}",
    )
    assert shop.run("--date", TODAY, "--to", "scan").rules["all"]["status"] == "pass"
    shop.write("data/vendors.csv", "lifnr,land1\n001,DE\n002,DE,x\n003,FR\n004,FR\n")
    shop.run("--date", TODAY, "--to", "ingest")
    key = scan(shop, TODAY)["all"]["key"]
    [(stored,)] = shop.sql("select row_values from DQ_HISTORY.failing_rows where rule_key = ?", [key])
    assert json.loads(stored) == {"seen": "3", "expected": "4"}


def test_a_broken_monitor_costs_only_itself(empty):
    secret = {"name": "system", "config": {"meta": {"dq": {"sensitive": True}}}}
    monitors = [
        {"kind": "volume", "name": "rows"},
        {"kind": "metric", "name": "typo", "measure": "sum(amont)"},
        {"kind": "metric", "name": "cast", "measure": "sum(system::int)"},
        {"kind": "volume", "name": "text", "time_column": "amount"},
        {"kind": "volume", "name": "leak", "segment_by": "system"},
        {"kind": "metric", "name": "peak", "measure": "max(length(system)) + count(system)"},
        {"kind": "metric", "name": "blanks", "measure": "avg((system is null)::int) + count(system)"},
        {
            "kind": "agreement",
            "name": "counted",
            "measure": "count(*)",
            "to": "t",
            "to_measure": "count(system) + 1",
            "time_column": None,
        },
        {
            "kind": "agreement",
            "name": "summed",
            "measure": "count(*)",
            "to": "t",
            "to_measure": "sum(length(system))",
            "time_column": None,
        },
    ]
    table = {
        "name": "t",
        "config": {"meta": {"dq": {"time_column": "stamp", "monitors": monitors}}},
        "columns": [secret],
    }
    empty.write("models/s.yml", {"sources": [{"name": "s", "schema": "main", "tables": [table]}]})
    fill(empty, "2026-01-01", TODAY, system="S3CRET")
    rules = scan(empty, TODAY, code=1)
    assert [name for name, rule in rules.items() if rule["status"] != "error"] == [
        "blanks",
        "counted",
        "rows",
        "summed",
    ]
    assert "may only count it" in rules["peak"]["message"]
    stored = dict(empty.sql("select rule_key, row_values from DQ_HISTORY.failing_rows"))
    assert ["***" in stored[rules[name]["key"]] for name in ("counted", "summed")] == [False, True]
    assert "amont" in rules["typo"]["message"] and "not a date or time" in rules["text"]["message"]
    assert "S3CRET" not in repr(rules)


@pytest.mark.parametrize(
    ("monitor", "expected"),
    [
        ({"kind": "metric"}, "entry 1: a monitor of the kind metric needs `measure`"),
        ({"kind": "volume", "country": False}, "Put it in quotes"),
        ({"kind": "volume", "by": "08:00"}, "has no `by`"),
        ({"kind": "volume", "grian": "day"}, "Did you mean 'grain'"),
        ({"kind": "agreement", "measure": "count(*)", "to": "total"}, "Did you mean 's.totals'"),
        ({"kind": "volume", "country": "Germany"}, "Germany"),
    ],
)
def test_a_wrong_declaration_is_refused(empty, monitor, expected):
    declare(empty, monitor)
    assert expected in empty.dq("run").refusal()


def test_a_blocking_monitor_holds_gold_until_its_incident_ends(empty):
    declare(empty, {"kind": "volume", "name": "rows", "blocking": True})
    empty.write(
        "models/gold/g.sql",
        "{{ config(materialized='table') }} select max(stamp) as newest from {{ source('s', 't') }}",
    )
    fill(empty, "2026-01-05", "2026-03-09")
    newest = []
    for day, rows in ((10, 200), (11, 60), (12, 60), (13, 200)):
        fill(empty, date(2026, 3, day), date(2026, 3, day), rows)
        empty.run("--date", date(2026, 3, day), "--from", "scan", "--to", "release")
        newest += empty.sql("from g")
    assert newest == [(datetime(2026, 3, day, 6),) for day in (10, 10, 10, 13)]
