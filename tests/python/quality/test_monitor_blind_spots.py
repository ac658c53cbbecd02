"""What a monitor cannot see or cannot tell is never a pass, and what is normal is never a failure."""

import pytest
from support.monitored_table import declare, fill, metrics, scan

ROWS = {"kind": "volume", "name": "rows"}


def fill_workdays(project, first, last, **how):
    fill(project, first, last, **how)
    project.sql("delete from t where isodow(stamp) > 5")


def test_a_half_load_between_the_years_is_no_pass_and_the_other_segments_settle_it(empty):
    by_system = {"kind": "volume", "segment_by": "system", "country": "DE"}
    declare(empty, ROWS | {"where": "system = 'A'", "country": "DE"}, by_system | {"name": "by_system"})
    for system in "ABC":
        fill_workdays(empty, "2025-10-06", "2025-12-23", system=system)
        fill(empty, "2025-12-29", "2025-12-29", system=system, rows=100 if system == "A" else 200)
    assert scan(empty, "2025-12-25")["rows"]["status"] == "no_data"
    scan(empty, "2025-12-28")
    rules = scan(empty, "2025-12-29")
    assert rules["rows"]["status"] == "no_data"
    assert rules["rows"]["message"].startswith("For Mon 2025-12-29, the row count is 10")
    assert "so could a faulty load" in rules["rows"]["message"]
    assert (rules["by_system"]["status"], rules["by_system"]["rows_failed"]) == ("fail", 1)
    assert rules["by_system"]["message"].startswith("For Mon 2025-12-29 in A, the row count is 10")


def test_a_segment_that_falls_behind_the_others_fails_though_the_weather_often_halves_all(empty):
    declare(empty, ROWS | {"where": "system = 'A'"}, ROWS | {"name": "by_system", "segment_by": "system"})
    empty.sql(
        "create table t as select day as stamp, system from unnest(['A', 'B', 'C']) as systems(system), "
        "generate_series(timestamp '2026-06-01', timestamp '2026-09-17', interval 1 day) as days(day), range(500) as r(n) "
        "where n < hash(day, system) % 20 + case when day < '2026-09-15' then 130 + hash(day) % 340 "
        "when day = '2026-09-15' or (day = '2026-09-16' and system = 'A') then 160 else 330 end"
    )
    found = [[rule["status"] for rule in scan(empty, f"2026-09-{day}").values()] for day in (15, 16, 17)]
    assert found == [["pass", "pass"], ["fail", "pass"], ["pass", "pass"]]


def test_an_idle_weekend_neither_fails_nor_lifts_the_hold_of_a_fridays_incident(empty):
    declare(empty, ROWS | {"blocking": True})
    gold = "{{ config(materialized='table') }} select count(*) as n from {{ source('s', 't') }}"
    empty.write("models/gold/g.sql", gold)
    fill_workdays(empty, "2026-01-05", "2026-03-12")
    fill(empty, "2026-03-13", "2026-03-13", rows=90)
    fill(empty, "2026-03-16", "2026-03-16")
    assert scan(empty, "2026-03-13")["rows"]["status"] == "fail"
    saturday = empty.run("--date", "2026-03-14", "--from", "scan", "--to", "release").rules["rows"]
    assert saturday["status"] == "no_data" and "An incident began with Fri 2026-03-13" in saturday["message"]
    assert empty.sql("select status from DQ_HISTORY.releases") == [("held",)]
    assert scan(empty, "2026-03-16")["rows"]["status"] == "pass"


def test_a_long_incident_names_its_start(empty):
    declare(empty, ROWS)
    fill(empty, "2026-01-05", "2026-03-01")
    scan(empty, "2026-03-20")
    assert scan(empty, "2026-03-21")["rows"]["message"].endswith("The incident began with Mon 2026-03-02.")


@pytest.mark.parametrize(("day", "rows"), [("2025-10-26", 1500), ("2026-03-29", 1380)])
def test_a_day_of_25_or_23_hours_is_no_incident(empty, day, rows):
    declare(empty, ROWS)
    empty.sql(
        f"create table t as from generate_series(timestamptz '{day} 00:00+00' - interval 60 day, "
        f"timestamptz '{day} 23:59+00', interval 1 minute) as minutes(stamp)"
    )
    assert metrics(empty, scan(empty, day)["rows"])[day[5:]] == (rows, "normal")


def test_rows_without_a_time_are_counted_and_most_of_them_are_no_pass(empty):
    declare(empty, ROWS, ROWS | {"name": "timed", "where": "stamp is not null"})
    fill(empty, "2026-01-05", "2026-03-11", rows=100)
    empty.sql("insert into t select null, 'A', 1 from range(3)")
    rule = scan(empty, "2026-03-11")["rows"]
    assert (rule["status"], rule["rows_skipped"]) == ("pass", 3)
    assert rule["message"] == "It leaves out 3 rows with no stamp."

    empty.sql("insert into t select null, 'A', 1 from range(10000)")
    rules = scan(empty, "2026-03-11")
    assert (rules["rows"]["status"], rules["rows"]["score"]) == ("no_data", None)
    assert (rules["timed"]["status"], rules["timed"]["message"]) == ("pass", None)

    # Rows too old to be judged have a time all the same.
    empty.sql("insert into t select '2001-01-01', 'A', 1 from range(10000)")
    assert scan(empty, "2026-03-11")["rows"]["status"] == "pass"


def test_a_pass_says_what_was_never_corrected_and_what_became_the_new_level(empty):
    declare(empty, ROWS)
    fill(empty, "2026-01-05", "2026-03-01")
    fill(empty, "2026-03-02", "2026-03-15", rows=100)
    assert empty.run("--date", "2026-03-10", "--from", "scan").rules["rows"]["status"] == "fail"
    scan(empty, "2026-03-13")
    assert empty.run("--date", "2026-03-15", "--from", "scan").rules["rows"]["status"] == "pass"
    [(closed,)] = empty.sql("select close_reason from DM.FACT_alert")
    assert "where it used to be about 20" in closed and "taken as the new level" in closed
    assert closed.endswith("nothing has corrected 10 periods from Mon 2026-03-02 to Wed 2026-03-11.")


def test_a_segment_that_dies_while_it_is_learning_fails(empty):
    declare(empty, ROWS | {"segment_by": "system"})
    fill_workdays(empty, "2026-01-05", "2026-03-31")
    fill_workdays(empty, "2026-03-02", "2026-03-11", system="new")
    rule = scan(empty, "2026-03-11")["rows"]
    assert (rule["status"], rule["message"]) == ("pass", "It is still learning in new.")
    assert scan(empty, "2026-03-12")["rows"]["message"].startswith(
        "For Thu 2026-03-12 in new, the row count is 0"
    )
    scan(empty, "2026-03-30")
    assert scan(empty, "2026-03-31")["rows"]["message"].endswith("The incident began with Thu 2026-03-12.")


def test_an_outage_names_the_days_off_before_it(empty):
    declare(empty, ROWS | {"country": "DE"})
    fill_workdays(empty, "2025-10-06", "2025-12-23")
    message = scan(empty, "2026-01-08")["rows"]["message"]
    assert "A day off may or may not explain" in message and message.endswith("to Fri 2026-01-02.")
