"""Segments, samples and windows, and the plan that --explain prints."""

import pytest
from support.sandbox import Sandbox, counts
from support.scorecards import first_screen

ROWS = 20_000


def rule(test, name, arguments=None, where=None, **dq):
    return {
        test: {"name": name, "arguments": arguments or {}, "config": {"where": where, "meta": {"dq": dq}}}
    }


V, ID = {"column_name": "v"}, {"column_name": "id"}
RECENT = {"column": "posted", "days": 7}
RULES = [
    rule("not_null", "whole", V),
    rule("accepted_values", "also_whole", V | {"values": [1]}, where="id < 100"),
    rule("not_null", "by_system", V, where="id < 100", segment_by="system"),
    rule("not_null", "by_two", V, where="id < 8", segment_by=["system", "v"]),
    rule("not_null", "by_too_many", V, segment_by="id"),
    rule("not_null", "by_few_of_them", V, where="id < 3", segment_by="id"),
    rule("not_null", "by_secret", V, segment_by="secret"),
    rule("not_null", "sampled", V, sample=10),
    rule("not_null", "sampled_and_clean", ID, sample=10),
    rule("unique", "never_sampled", {"column_name": "pair"}, sample=10, window=RECENT),
    rule("not_null", "windowed", V, window=RECENT),
    rule("not_null", "windowed_by_time", V, window=RECENT | {"column": "changed"}),
    rule("not_null", "windowed_by_text", V, window=RECENT | {"column": "system"}),
    rule("dbt_expectations.expect_table_row_count_to_equal", "counted_whole", {"value": ROWS}, sample=10),
]


def fill(project, order):
    project.sql(
        f"""create or replace table t as
        select id, ['WP1', 'PF1', 'PF1', null][id % 4 + 1] as system, case when id % 5 > 0 then 1 end as v,
            id % {ROWS - 1} as pair, date '2026-03-02' - (id // 10)::int as posted, 's' as secret,
            timestamp '2026-02-22 23:59:59' + interval (2 - id) second as changed
        from range({ROWS}) as ids(id) order by {order}"""
    )


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    project = Sandbox.create(tmp_path_factory.mktemp("scope") / "project")
    secret = {"name": "secret", "config": {"meta": {"dq": {"sensitive": True}}}}
    table = {
        "name": "t",
        "config": {"meta": {"dq": {"row_key": "id"}}},
        "data_tests": RULES,
        "columns": [secret],
    }
    project.write("models/t.yml", {"sources": [{"name": "main", "tables": [table]}]})
    fill(project, "id")
    project.rules = project.run("--date", "2026-03-01", "--from", "scan", code=1).rules
    return project


def segments(project, name):
    return project.sql(
        "select segment_by, segment, rows_evaluated, rows_failed, score from DM.FACT_segment_quality "
        "join DM.DIM_quality_rule using (quality_rule_key) where rule_name = ? order by segment",
        [name],
    )


def test_segments_add_up_to_the_rule(project):
    assert counts(project.rules["by_system"]) == ("fail", 100, 20, 0)
    assert segments(project, "by_system") == [
        ("system", "PF1", 50, 10, 0.8),
        ("system", "WP1", 25, 5, 0.8),
        ("system", None, 25, 5, 0.8),
    ]
    assert [row[1:4] for row in segments(project, "by_two")] == [
        ("(null) / 1", 2, 0),
        ("PF1 / (null)", 1, 1),
        ("PF1 / 1", 3, 0),
        ("WP1 / (null)", 1, 1),
        ("WP1 / 1", 1, 0),
    ]
    assert segments(project, "whole") == []


def test_too_many_segments_cost_a_rule_only_its_segments(project):
    rule = project.rules["by_too_many"]
    assert counts(rule) == counts(project.rules["whole"]) and "more than 10,000 segments" in rule["message"]
    assert len(project.exported("by_too_many")) == rule["rows_failed"]
    assert (len(segments(project, "by_too_many")), len(segments(project, "by_few_of_them"))) == (0, 3)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("by_secret", "sensitive"),
        ("windowed_by_text", "needs a date"),
    ],
)
def test_a_setting_that_cannot_be_honoured_is_an_error(project, name, expected):
    assert project.rules[name]["status"] == "error" and expected in project.rules[name]["message"]


def test_a_sample_estimates_the_score_and_is_marked(project):
    sampled = project.rules["sampled"]
    assert sampled["sample_percent"] == 10 and 0.09 * ROWS < sampled["rows_evaluated"] < 0.11 * ROWS
    assert sampled["score_low"] < 0.8 < sampled["score_high"] < sampled["score_low"] + 0.04
    assert len(project.exported("sampled")) == sampled["rows_failed"]
    clean = project.rules["sampled_and_clean"]
    # With no failure, the bound is z² / (n + z²).
    assert (1 - clean["score_low"], clean["score_high"]) == (
        pytest.approx(3.8415 / (clean["rows_evaluated"] + 3.8415), rel=1e-4),
        1,
    )

    assert project.sql(
        "select distinct rules_sampled from DM.FACT_health where health_level != 'dimension'"
    ) == [(2,)]
    [(health,)] = project.sql("select health from DM.FACT_health where health_level = 'overall'")
    assert f"Health ~{health:.1%}" in first_screen(project.folder / "output/scorecard.html")
    assert f"~{sampled['score']:.1%}" in project.dq("check", "--select", "sampled").out
    assert "~" in project.dq("run", "--from", "publish").out


def test_a_sample_picks_the_same_rows_however_they_lie(project):
    before = project.exported("sampled")
    fill(project, "id desc")
    project.run("--date", "2026-03-01", "--select", "sampled", "--from", "scan")
    assert project.exported("sampled") == before


def test_uniqueness_and_aggregates_always_read_every_row(project):
    assert counts(project.rules["never_sampled"]) == ("fail", ROWS, 2, 0)
    assert project.rules["counted_whole"]["status"] == "pass"
    assert {project.rules[name]["sample_percent"] for name in ("never_sampled", "counted_whole")} == {None}


def test_a_window_starts_at_midnight_and_has_no_end(project):
    # Ten rows a day from 23 February to 1 March, and ten that are dated 2 March.
    assert (counts(project.rules["windowed"]), project.rules["windowed"]["window_days"]) == (
        ("fail", 80, 16, 0),
        7,
    )
    assert counts(project.rules["windowed_by_time"]) == ("fail", 2, 1, 0)


def test_explain_prints_sql_that_runs_and_counts_the_passes(project):
    selection = ("--select", "whole also_whole never_sampled sampled counted_whole")
    explained = project.dq("check", "--explain", *selection)
    assert (explained.code, explained.out.splitlines()[-1]) == (0, "-- 5 rules in 3 passes")
    assert project.sql(explained.out)
    passes = project.dq("check", "--explain", "--json", *selection).json["passes"]
    assert sorted(sorted(one["rules"]) for one in passes) == [
        ["also_whole", "never_sampled", "whole"],
        ["counted_whole"],
        ["sampled"],
    ]
    assert project.dq("check", "--explain").code == 1
