"""dq check --baseline, and what it writes for a pull request."""

import json
from xml.etree import ElementTree

import pytest
import yaml
from support.sandbox import Sandbox

from dq_monitor.authoring.check.baseline import compare
from dq_monitor.authoring.check.checked_rule import CheckedRule

YAML = """
    sources: [{name: raw, schema: main, tables: [{name: stored}]}]
    models:
      - name: items
        config: {meta: {dq: {row_key: id, show: [note]}}}
        columns:
          - name: colour
            data_tests:
              - not_null: {name: has_colour}
              - accepted_values: {name: is_known, arguments: {values: [red]}, config: {severity: warn}}
          - name: size
            data_tests:
              - not_null: {name: has_size, config: {meta: {dq: {threshold: 0.95}}}}
              - unique: {name: old_rule, config: {severity: warn}}
"""
ROWS = """
    create table stored as select range as id, 'note|`<b>@team' || chr(27) as note,
        case range when 0 then null when 1 then 'blue' else 'red' end as colour, nullif(range, 9) as size
    from range(10)
"""


@pytest.fixture(scope="module")
def base(tmp_path_factory):
    project = Sandbox.create(tmp_path_factory.mktemp("baseline") / "project")
    project.write("models/staging/items.sql", "select * from {{ source('raw', 'stored') }}")
    project.write("models/staging/items.yml", YAML)
    project.sql(ROWS)
    project.run("--to", "scan")
    # As PowerShell's > saves it.
    project.write("base.json", project.dq("check", "--json").out.encode("utf-16"))
    return project


@pytest.fixture
def project(base, tmp_path):
    return base.copy_to(tmp_path / "project")


def check(project, baseline, *more):
    name = project.folder / baseline if baseline.endswith(".json") else baseline
    files = ("--markdown", project.folder / "comment.md", "--junit", project.folder / "junit.xml")
    printed = project.dq("check", "--baseline", name, *files, *more)
    cases = ElementTree.parse(project.folder / "junit.xml").iter("testcase")
    printed.junit = {case.get("name"): case[0].tag for case in cases if len(case)}
    printed.comment = (project.folder / "comment.md").read_text("utf-8")
    return printed


@pytest.mark.parametrize("baseline", ["base.json", "local"])
def test_old_defects_pass_and_each_change_is_told(project, baseline):
    assert project.dq("check").code == 1
    unchanged = check(project, baseline, "--json")
    assert (unchanged.code, unchanged.junit) == (0, {})
    assert {(rule["change"], rule["loosened"], rule["rows_new"]) for rule in unchanged.json["rules"]} == {
        ("same", False, 0)
    }

    project.edit("models/staging/items.sql", "*", "* replace (case when id != 5 then colour end as colour)")
    project.edit("models/staging/items.yml", "[red]", "[red, blue]")
    project.edit("models/staging/items.yml", "0.95", "0.5")
    project.edit("models/staging/items.yml", "unique: {name: old_rule", "not_null: {name: new_rule")
    changed = check(project, baseline, "--json")
    assert {
        name: (rule["change"], rule["loosened"], rule["edits"]) for name, rule in changed.rules.items()
    } == {
        "has_colour": ("worse", False, []),
        "is_known": ("better", True, ["1 added to values"]),
        "has_size": ("same", True, ["threshold 0.95 → 0.5"]),
        "old_rule": ("removed", True, []),
        "new_rule": ("added", False, []),
    }
    worse = changed.rules["has_colour"]
    assert (worse["baseline"]["rows_failed"], worse["rows_failed"], worse["rows_new"]) == (1, 2, 1)
    assert [row["id"] for row in worse["new_rows"]] == ["5"]
    assert (changed.code, changed.junit) == (1, {"has_colour": "failure", "old_rule": "skipped"})
    table = [line for line in changed.comment.splitlines() if line.startswith("| ")][2:]
    assert table[0].startswith(
        "| **worse** | `has_colour` | `items` | `error` | 1 of 10 (10.0%) | 2 of 10 (20.0%) | 1 |"
    )
    assert len(table) == 5 and changed.comment.count("**loosened**") == 2 and "@team" not in changed.comment

    asked = check(project, baseline, "--rows", 1)
    assert "| `5` | `` note\\|`<b>@team\\x1b `` | `NULL` |" in asked.comment and "\x1b" not in asked.out


def test_only_a_severe_new_rule_or_an_error_fails_the_check(project):
    project.edit("models/staging/items.yml", "- unique:", "- not_null: {name: new_rule}\n          - unique:")
    assert check(project, "base.json").junit == {"new_rule": "failure"}
    project.edit(
        "models/staging/items.yml", "new_rule}", "new_rule, config: {where: cast(colour as int) > 0}}"
    )
    broken = check(project, "base.json")
    assert (broken.code, broken.junit) == (1, {"new_rule": "error"})
    assert (
        "'blue'" in broken.out and "blue" not in broken.comment + (project.folder / "junit.xml").read_text()
    )


def test_a_test_without_a_name_is_followed_when_its_key_changes(project):
    def declare(*conditions):
        tests = [{"meets_condition": {"arguments": {"condition": one}}} for one in conditions]
        project.write(
            "models/staging/items.yml",
            yaml.safe_load(YAML) | {"models": [{"name": "items", "data_tests": tests}]},
        )

    declare("id < 5", "id > 1")
    project.write("base.json", project.dq("check", "--json").out)
    declare("id < 50", "id > 1")
    changes = [
        (rule["change"], rule["loosened"]) for rule in check(project, "base.json", "--json").json["rules"]
    ]
    assert sorted(changes) == [("better", True), ("same", False)]
    declare("id < 50", "id > 0")
    assert [rule["change"] for rule in check(project, "base.json", "--json").json["rules"]] == ["better"] * 2


def test_a_selection_removes_no_rule_and_lost_rows_are_named(project):
    project.edit("models/staging/items.sql", "}}", "}} where id between 2 and 5")
    checked = check(project, "base.json", "--select", "has_colour", "--json")
    assert [rule["change"] for rule in checked.json["rules"]] == ["better"]
    assert "items has fewer rows to judge: 4, and had 10, for has_colour." in checked.comment


@pytest.mark.parametrize("contents", ["", "[]", '{"rules": [{"name": "no key"}]}', '{"passes": []}'])
def test_a_file_that_is_no_baseline_is_refused(base, tmp_path, contents):
    (tmp_path / "wrong.json").write_text(contents)
    assert "is no baseline" in base.dq("check", "--baseline", tmp_path / "wrong.json").refusal()


def test_wrong_options_are_refused(base):
    assert "none of the targets: local, spark, dev" in base.dq("check", "--baseline", "prd").refusal()
    assert "--defer needs --state" in base.dq("check", "--defer").refusal()
    assert "has no manifest.json" in base.dq("check", "--state", base.folder).refusal()


def test_state_checks_only_what_a_change_affects_and_defer_needs_no_build(project):
    project.write(
        "models/staging/other.sql", "{{ config(materialized='table') }} from {{ source('raw', 'stored') }}"
    )
    project.write(
        "models/staging/joined.sql", "select id from {{ ref('items') }} join {{ ref('other') }} using (id)"
    )
    tests = [
        {"name": name, "columns": [{"name": "id", "data_tests": [{"unique": {"name": f"{name}_once"}}]}]}
        for name in ("other", "joined")
    ]
    project.write("models/staging/more.yml", {"models": tests})
    project.edit(
        "profiles.yml", "    dev: &", "    ci: {type: duckdb, path: output/dq.duckdb, schema: ci}\n    dev: &"
    )
    project.run("--to", "scan")
    assert project.dbt("parse", "--target-path", "state").returncode == 0
    slim = (
        "--target",
        "ci",
        "--select",
        "state:modified+",
        "--state",
        project.folder / "state",
        "--defer",
        "--json",
    )

    def changes(code):
        checked = check(project, "local", *slim)
        assert checked.code == code, checked
        return {name: (rule["change"], rule["status"]) for name, rule in checked.rules.items()}

    assert changes(0) == {}
    project.edit(
        "models/staging/items.yml",
        "      - name: colour\n",
        "      - name: colour\n        config: {meta: {dq: {threshold: 0.1}}}\n",
    )
    assert changes(0) == {"has_colour": ("same", "pass"), "is_known": ("same", "pass")}
    project.write("models/staging/items.yml", YAML)
    project.edit("models/staging/joined.sql", "select id", "select other.id")
    project.edit("models/staging/joined.sql", "using (id)", "as other on true")
    assert changes(1) == {"joined_once": ("worse", "fail")}
    project.edit("models/staging/other.sql", "stored') }}", "stored') }} limit 1")
    assert changes(1) == dict.fromkeys(["joined_once", "other_once"], ("worse", "error"))
    assert (
        project.dbt("run", "--target", "ci", "--select", "other", "--defer", "--state", "state").returncode
        == 0
    )
    assert changes(1) == {"joined_once": ("worse", "fail"), "other_once": ("same", "pass")}


def side(status, failed=None, evaluated=None, **more):
    more = {"definition": {"severity": "warn"}, **more}
    return CheckedRule(key="k", name="n", status=status, rows_failed=failed, rows_evaluated=evaluated, **more)


@pytest.mark.quick
@pytest.mark.parametrize(
    ("before", "now", "change"),
    [
        (side("fail", 100, 10_000), side("fail", 2, 100), "worse"),
        (side("fail", 1, 100), side("fail", 50, 10_000), "better"),
        (side("fail", 1, 3), side("fail", 100, 300), "same"),
        (side("pass", 1, 1000), side("pass", 2, 1000), "worse"),
        (side("fail", 5, 10), side("no_data", 0, 0), "worse"),
        (side("no_data", 0, 0), side("pass", 0, 10), "better"),
        (side("no_data", 0, 0), side("fail", 1, 10), "worse"),
        (side("pass", 0), side("fail", 0), "worse"),
        (side("fail", 3), side("fail", 4), "worse"),
        (side("pass", 1, 10), side("fail", 1, 10), "same"),
        (side("pass", 1, 10), side("fail", 1, 10, is_fatal=True), "worse"),
        (side("error"), side("fail", 1, 10), "better"),
        (side("error"), side("fail", 1, 10, is_fatal=True), "added"),
        # A broken left join, and bad values that are made NULL.
        (side("fail", 100, 1000, rows_skipped=0), side("pass", 0, 5, rows_skipped=995), "worse"),
        (side("fail", 500, 1000, rows_skipped=0), side("pass", 0, 500, rows_skipped=500), "better"),
    ],
)
def test_shares_decide_a_change(before, now, change):
    compare(now, before)
    assert now.change == change


@pytest.mark.quick
@pytest.mark.parametrize(
    ("before", "after", "failed", "loosened"),
    [
        ({}, {"threshold": 0.99}, 5, True),
        ({"threshold": 0.9}, {}, 5, False),
        ({"severity": "error"}, {"severity": "warn"}, 5, True),
        ({}, {"where": "ab"}, 5, True),
        ({"where": "ab"}, {}, 4, False),
        ({}, {"error_if": ">10"}, 5, True),
        ({"error_if": ">10"}, {"error_if": ">= 10"}, 5, False),
        ({"max_value": 10}, {"max_value": 11}, 5, True),
        ({"min_value": 0}, {}, 5, True),
        ({"min_value": 0}, {"min_value": 1}, 5, False),
        ({"blocking": True}, {}, 5, True),
        ({}, {"sample": 5}, 5, True),
        (
            {"test": "dbt_utils.not_accepted_values", "values": ["a", "b"]},
            {"test": "dbt_utils.not_accepted_values", "values": ["a"]},
            5,
            True,
        ),
        ({"pattern": "ab"}, {"pattern": "cd"}, 4, True),
        ({"pattern": "ab"}, {"pattern": "cd"}, 6, False),
    ],
)
def test_what_loosens_a_rule(before, after, failed, loosened):
    old, new = ({"severity": "error", **json.loads(json.dumps(terms))} for terms in (before, after))
    now = side("fail", failed, 10, definition=new)
    compare(now, side("fail", 5, 10, definition=old))
    assert now.edits and now.loosened is loosened
