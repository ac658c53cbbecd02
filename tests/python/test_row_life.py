"""Each failing row is new, persisting, fixed or unknown, and may be waived."""

from datetime import date

import pytest
from sandbox import Sandbox, counts
from scorecards import first_screen

SOURCE = """
sources:
  - name: main
    tables:
      - name: t
        config: {meta: {dq: {row_key: [system, id] EXTRA}}}
        columns:
          - name: v
            data_tests:
              - not_null: {name: filled}
"""


def scan(project, day, failing, extra="", code=0):
    """The ids in `failing` have no value on that day in March."""
    project.write("models/t.yml", SOURCE.replace(" EXTRA", f", {extra}" if extra else ""))
    project.sql(
        "create or replace table t as select 'P' as system, id, null::int as v, date '2026-01-01' as old "
        "from unnest(?::text[]) as ids(id) union all select 'P', 'good', 1, date '2026-03-31'",
        [list(failing)],
    )
    return project.run(
        "--date", f"2026-03-{day:02}", "--backfill", "--from", "scan", "--to", "scan", code=code
    )


def lives(project):
    project.run("--from", "model")
    rows = project.sql(
        "select date_key % 100, row_id, life, since_date_key % 100 from DM.FACT_row_life order by all"
    )
    by_day = {}
    for day, row_id, life, since in rows:
        by_day.setdefault(day, {})[row_id.removeprefix("P|")] = (
            life if life in ("new", "unknown") else (life, since)
        )
    return by_day


def test_rows_appear_persist_are_fixed_and_come_back(empty):
    for day, failing in [(1, "ab"), (2, "bcc"), (3, "ab"), (4, "")]:
        scan(empty, day, failing)
    assert lives(empty) == {
        1: {"a": "new", "b": "new"},
        2: {"a": ("fixed", 1), "b": ("persisting", 1), "c": "new"},
        3: {"a": "new", "b": ("persisting", 1), "c": ("fixed", 2)},
        4: {"a": ("fixed", 3), "b": ("fixed", 1)},
    }
    turnover = "select rows_new, rows_persisting, rows_fixed from DM.FACT_row_turnover order by date_key"
    assert empty.sql(turnover) == [(2, 0, 0), (2, 1, 1), (1, 1, 2), (0, 0, 2)]
    assert "2 fixed rows" in first_screen(empty.folder / "output/scorecard.html")


@pytest.mark.parametrize(
    ("extra", "code"),
    [("show: [absent]", 1), ("window: {column: old, days: 3}", 0), ("sample: 99.9999", 0)],
    ids=["error", "window", "sample"],
)
def test_a_row_that_was_not_looked_at_is_never_fixed(empty, extra, code):
    scan(empty, 1, "ab")
    scan(empty, 2, "", extra, code)
    scan(empty, 3, "b")
    assert lives(empty) == {
        1: {"a": "new", "b": "new"},
        2: {"a": "unknown", "b": "unknown"},
        3: {"a": ("fixed", 1), "b": ("persisting", 1)},
    }


def test_rows_cut_by_the_cap_are_neither_fixed_nor_new(empty):
    scan(empty, 1, "b")
    empty.write("dq.yml", "max_failing_rows: 1")
    scan(empty, 2, "abc")
    empty.write("dq.yml", "")
    scan(empty, 3, "abc")
    assert lives(empty) == {
        1: {"b": "new"},
        2: {"a": "new", "b": "unknown"},
        3: {"a": ("persisting", 2), "b": ("persisting", 1), "c": "unknown"},
    }


def test_a_backfill_and_a_rerun_rewrite_the_lives(empty):
    scan(empty, 2, "ab")
    scan(empty, 1, "x")
    scan(empty, 1, "a")
    assert lives(empty) == {1: {"a": "new"}, 2: {"a": ("persisting", 1), "b": "new"}}


@pytest.mark.parametrize("key", ["[id]", "[]"])
def test_another_row_key_fixes_nothing(empty, key):
    scan(empty, 1, "a")
    empty.edit("models/t.yml", "[system, id]", key)
    empty.run("--date", "2026-03-02", "--from", "scan", "--to", "scan")
    assert lives(empty)[2] == {"a": "new" if key == "[id]" else "unknown"}


def test_waived_rows_stay_counted_until_the_waiver_ends(empty):
    waivers = 'rule,key,reason,expiry\nfilled,P|007,"Known, and harmless",2026-03-01\nfilled,P|007,Older,2026-02-01\n'
    empty.write("seeds/waivers.csv", waivers + "deleted_rule,x,Over,2025-01-01\n")
    rule = scan(empty, 1, ["007", "7"]).rules["filled"]
    assert (counts(rule), rule["rows_waived"]) == (("fail", 3, 2, 0), 1)
    empty.run("--from", "model")
    assert [(row["id"], row["dq_waiver_reason"]) for row in empty.exported("filled")] == [
        ("007", "Known, and harmless"),
        ("7", ""),
    ]
    assert "1 waived" in first_screen(empty.folder / "output/scorecard.html")

    assert "No waiver of filled fits a failing row" in scan(empty, 1, ["7"]).err
    scan(empty, 1, ["007", "7"])
    assert scan(empty, 2, ["007", "7"]).rules["filled"]["rows_waived"] == 0
    empty.run("--date", "2026-03-02")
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
        scan(project, day, failing, "sensitive: true")
        project.run("--from", "model")
        return {row["dq_row_id"] for row in project.exported("filled")}

    first = with_secret_ids(empty, 1, ["S3CRET-1", "S3CRET-2"])
    [kept] = with_secret_ids(empty, 2, ["S3CRET-2"])
    assert lives(empty)[2] == {kept: ("persisting", 1), (first - {kept}).pop(): ("fixed", 1)}
    assert "S3CRET" not in repr(empty.sql("from DQ_HISTORY.failing_rows"))

    empty.write("seeds/waivers.csv", f"rule,key,reason,expiry\nfilled,{kept},Known,2026-12-31\n")
    assert scan(empty, 3, ["S3CRET-2"], "sensitive: true").rules["filled"]["rows_waived"] == 1
    assert with_secret_ids(Sandbox.create(empty.folder.parent / "other"), 1, ["S3CRET-2"]) != {kept}
