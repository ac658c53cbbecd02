"""Each failing row is new, persisting, fixed, gone or unknown, and may be waived."""

from datetime import date
from random import Random

import pytest
import yaml
from support.sandbox import Sandbox, counts
from support.scorecards import first_screen

# For each table and day of March: the ids that have no value, and what is declared on that day.
STORIES = {
    "plain": [("ab", {}), ("bcc", {}), ("ab", {}), ("", {})],
    "error": [("ab", {}), ("", {"show": "absent"}), ("b", {}), ("b", {})],
    "windowed": [("ab", {}), ("", {"window": {"column": "old", "days": 3}}), ("b", {}), ("b", {})],
    "sampled": [("ab", {}), ("", {"sample": 99.9999}), ("b", {}), ("b", {})],
    "rekeyed": [("a", {}), *[("a", {"row_key": ["id"]})] * 3],
    "keyless": [("a", {}), *[("a", {"row_key": []})] * 3],
}


def scan_tables(project, day, tables, code=0):
    """Each table has one rule, of the same name."""
    declared = [
        {
            "name": name,
            "config": {"meta": {"dq": {"row_key": ["system", "id"], **keys}}},
            "columns": [{"name": "v", "data_tests": [{"not_null": {"name": name}}]}],
        }
        for name, (_, keys) in tables.items()
    ]
    text, path = (
        yaml.safe_dump({"sources": [{"name": "main", "tables": declared}]}),
        project.folder / "models/t.yml",
    )
    # An untouched project is not parsed again.
    if not path.exists() or path.read_text() != text:
        path.write_text(text)
    for name, (failing, _) in tables.items():
        project.sql(
            f"create or replace table {name} as select 'P' as system, id, null::int as v, date '2026-01-01' as old "
            "from unnest(?::text[]) as ids(id) union all select 'P', unnest(?::text[]), 1, date '2026-03-31'",
            [list(failing), [one for one in ("a", "b", "c", "S3CRET-1") if one not in list(failing)]],
        )
    return project.run(
        "--date", f"2026-03-{day:02}", "--backfill", "--from", "scan", "--to", "scan", code=code
    )


def scan(project, day, failing, **keys):
    return scan_tables(project, day, {"filled": (failing, keys)})


def lives(project, rule="filled"):
    rows = project.sql(
        "select date_key % 100, row_id, life, since_date_key % 100 from DM.FACT_row_life "
        "join DM.DIM_quality_rule using (quality_rule_key) where rule_name = ? order by all",
        [rule],
    )
    by_day = {}
    for day, row_id, life, since in rows:
        by_day.setdefault(day, {})[row_id.removeprefix("P|")] = (
            life if life in ("new", "unknown") else (life, since)
        )
    return by_day


@pytest.fixture(scope="module")
def told(tmp_path_factory):
    project = Sandbox.create(tmp_path_factory.mktemp("stories") / "project")
    for day in range(1, 5):
        scan_tables(project, day, {name: days[day - 1] for name, days in STORIES.items()}, code=int(day == 2))
    project.run("--from", "model")
    return project


def test_rows_appear_persist_are_fixed_and_come_back(told):
    assert lives(told, "plain") == {
        1: {"a": "new", "b": "new"},
        2: {"a": ("fixed", 1), "b": ("persisting", 1), "c": "new"},
        3: {"a": "new", "b": ("persisting", 1), "c": ("fixed", 2)},
        4: {"a": ("fixed", 3), "b": ("fixed", 1)},
    }
    assert told.sql(
        "select rows_new, rows_persisting, rows_fixed from DM.FACT_row_turnover "
        "join DM.DIM_quality_rule using (quality_rule_key) where rule_name = 'plain' order by date_key"
    ) == [(2, 0, 0), (2, 1, 1), (1, 1, 2), (0, 0, 2)]
    assert "2 fixed rows" in first_screen(told.folder / "output/scorecard.html")


@pytest.mark.parametrize("rule", ["error", "windowed", "sampled"])
def test_a_row_that_was_not_looked_at_is_never_fixed(told, rule):
    assert lives(told, rule) == {
        1: {"a": "new", "b": "new"},
        2: {"a": "unknown", "b": "unknown"},
        3: {"a": ("fixed", 1), "b": ("persisting", 1)},
        4: {"b": ("persisting", 1)},
    }


def test_another_row_key_fixes_nothing(told):
    assert (lives(told, "rekeyed")[2], lives(told, "keyless")[2]) == ({"a": "new"}, {"a": "unknown"})


def test_rows_cut_by_the_cap_are_neither_fixed_nor_new(empty):
    scan(empty, 1, "b")
    empty.write("dq.yml", "max_failing_rows: 1")
    scan(empty, 2, "abc")
    empty.write("dq.yml", "")
    scan(empty, 3, "abc")
    empty.run("--from", "model", "--to", "model")
    assert lives(empty) == {
        1: {"b": "new"},
        2: {"a": "new", "b": "unknown"},
        3: {"a": ("persisting", 2), "b": ("persisting", 1), "c": "unknown"},
    }


def test_a_backfill_rewrites_the_lives_and_calls_no_row_fixed_that_was_not_looked_for(empty):
    scan(empty, 2, "ab")
    scan(empty, 1, "ac")
    empty.run("--from", "model", "--to", "model")
    assert lives(empty) == {
        1: {"a": "new", "c": "new"},
        2: {"a": ("persisting", 1), "b": "new", "c": "unknown"},
    }


def test_lives_that_are_extended_run_by_run_equal_those_built_at_once(empty):
    random, everything = Random(7), "from DQ_HISTORY.stored_lives order by all"
    declarations = [{}, {}, {}, {"sample": 99.9999}, {"show": "absent"}, {"row_key": ["id"]}]
    broken = {"broken": ("a", {"show": "absent"})}

    def extend(day, marked=False):
        tables = {
            f"t{n}": (random.sample("abc", random.randrange(4)), random.choice(declarations))
            for n in range(12)
        }
        scan_tables(empty, day, tables | broken | {"marked": ("ab", {"sensitive": marked})}, code=1)
        empty.run("--from", "model", "--to", "model")

    def assert_equals_a_rebuild():
        extended = empty.sql(everything)
        empty.sql("drop table DQ_HISTORY.stored_lives")
        empty.run("--from", "model", "--to", "model")
        assert extended == empty.sql(everything)
        assert {row[3] for row in extended} == {None, "new", "persisting", "fixed", "unknown"}

    for day in (1, 3, 4, 2, 5, 5):
        extend(day)
    assert_equals_a_rebuild()
    empty.sql("update DQ_HISTORY.stored_lives set waiver_reason = 'kept' where date_key = 20260301")
    extend(7)
    assert empty.sql("select min(waiver_reason) from DM.FACT_row_life") == [("kept",)]
    extend(8, marked=True)
    assert_equals_a_rebuild()
    assert all(len(row_id) == 32 for row_id in lives(empty, "marked")[1])

    # The first three dates expire, and then one more with each run.
    empty.write("dq.yml", "failing_rows_retention_days: 5")
    empty.sql("update DQ_HISTORY.stored_lives set waiver_reason = 'kept' where date_key = 20260308")
    for day in (9, 10):
        extend(day, marked=True)
    assert empty.sql("select min(date_key), min(waiver_reason) from DM.FACT_row_life") == [(20260305, "kept")]
    empty.sql("update DQ_HISTORY.stored_lives set waiver_reason = null")
    assert_equals_a_rebuild()


def test_waived_rows_stay_counted_until_the_waiver_ends(empty):
    waivers = 'rule,key,reason,expiry\nfilled,P|007,"Known, and harmless",2026-03-01\nfilled,P|007,Older,2026-02-01\n'
    empty.write("seeds/waivers.csv", waivers + "deleted_rule,x,Over,2025-01-01\n")
    rule = scan(empty, 1, ["007", "7"]).rules["filled"]
    assert (counts(rule), rule["rows_waived"]) == (("fail", 6, 2, 0), 1)
    empty.run("--from", "model")
    assert [(row["id"], row["dq_waiver_reason"]) for row in empty.exported("filled")] == [
        ("007", "Known, and harmless"),
        ("7", ""),
    ]
    assert "1 accepted" in first_screen(empty.folder / "output/scorecard.html")

    assert "No waiver of filled fits a failing row" in scan(empty, 1, ["7"]).err
    scan(empty, 1, ["007", "7"])
    assert scan(empty, 2, ["007", "7"]).rules["filled"]["rows_waived"] == 0
    empty.run("--date", "2026-03-02", "--to", "model")
    waived = "select date_key, row_id, waiver_expiry from DM.FACT_row_life where waiver_reason is not null"
    assert empty.sql(waived) == [(20260301, "P|007", date(2026, 3, 1))]
    assert empty.sql("select key from waivers limit 1") == [("P|007",)]


@pytest.fixture(scope="module")
def keyed(tmp_path_factory):
    project = Sandbox.create(tmp_path_factory.mktemp("waivers") / "project")
    scan(project, 1, "a")
    return project


@pytest.mark.parametrize(
    ("row", "expected"),
    [
        ("filed,P|a,why,2999-01-01", "row 2: there is no rule 'filed'"),
        ("filled,P|a,why,31.12.2999", "as YYYY-MM-DD"),
        ("filled,P|a,,2999-01-01", "needs a key and a reason"),
        ("filled,P|a,why, and more,2999-01-01", "too many cells"),
    ],
)
def test_a_waiver_that_could_not_work_is_refused(keyed, row, expected):
    keyed.write("seeds/waivers.csv", f"rule,key,reason,expiry\n{row}\n")
    assert expected in keyed.dq("check").refusal()
    assert expected in keyed.dq("run").refusal()


def test_a_sensitive_key_is_followed_and_waived_by_a_salted_hash(empty):
    def with_secret_ids(project, day, failing):
        scan(project, day, failing, sensitive=True)
        stored = project.sql("select row_id from DQ_HISTORY.failing_rows where day(run_date) = ?", [day])
        return {row_id for (row_id,) in stored}

    first = with_secret_ids(empty, 1, ["S3CRET-1", "S3CRET-2"])
    [kept] = with_secret_ids(empty, 2, ["S3CRET-2"])
    empty.run("--from", "model", "--to", "export")
    assert [row["dq_row_id"] for row in empty.exported("filled")] == [kept]
    assert lives(empty)[2] == {kept: ("persisting", 1), (first - {kept}).pop(): ("fixed", 1)}
    assert "S3CRET" not in repr(empty.sql("from DQ_HISTORY.failing_rows"))

    empty.write("seeds/waivers.csv", f"rule,key,reason,expiry\nfilled,{kept},Known,2026-12-31\n")
    assert scan(empty, 3, ["S3CRET-2"], sensitive=True).rules["filled"]["rows_waived"] == 1
    assert with_secret_ids(Sandbox.create(empty.folder.parent / "other"), 1, ["S3CRET-2"]) != {kept}
