"""Wrong usage and configuration get one line that names the cause and the fix, and exit with 2."""

import os
import subprocess
from contextlib import chdir

import pytest
from support.sandbox import BIN, dq

RULES = "models/staging/buying/buying.yml"


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (["run", "--from", "scna"], "There is no step 'scna'. Did you mean 'scan'?"),
        (["run", "--to", "x"], "Use one of: ingest, stage, scan,"),
        (["run", "--from", "model", "--to", "stage"], "model comes after stage"),
        (["run", "--from", "model"], "Nothing has been scanned yet"),
        (["run", "--resume", "--date", "2026-03-01"], "Leave out --date"),
        (["run", "--date", "1.3.2026"], "'1.3.2026' is no day"),
        (["run", "--select", "nothing"], "matches no rule"),
        (["run", "--target", "nowhere"], "has no target 'nowhere'. Use one of: local,"),
        (["run", "--profiles-dir", "nowhere"], "There is no profiles.yml"),
        (["run", "--frm", "scan"], "No such option"),
        (["check"], "Build it with `dq run --project-dir"),
        (["query", "select 1"], "Build it with `dq run`"),
        (["add", "absent.csv", "--domain", "hr"], "absent.csv does not exist"),
        (["add", "absent.csv", "--domain", "../up"], "Give --domain"),
    ],
)
def test_a_wrong_command(shop, arguments, expected):
    assert expected in shop.dq(*arguments).refusal()


@pytest.mark.parametrize(
    ("file", "old", "new", "expected"),
    [
        (
            RULES,
            "{name: has_country}",
            "{name: x, config: {meta: {dq: {treshold: 0.9}}}}",
            "unknown key 'treshold'. Did you mean 'threshold'?",
        ),
        (
            RULES,
            "{name: has_country}",
            "{name: x, config: {meta: {dq: {threshold: 98}}}}",
            "threshold: this is no share from 0 to 1. For 98%, write 0.98.",
        ),
        (
            RULES,
            "{name: has_country}",
            "{name: x, config: {meta: {dq: {dimension: complete}}}}",
            "Did you mean 'completeness'?",
        ),
        (RULES, "row_key: [ebeln]", "rule_key: same", "have the same key"),
        (RULES, "row_key: [ebeln]", "ingest: {path: a.csv}", "belongs on a source table"),
        (RULES, "path: data/orders.csv", "paht: data/orders.csv", "Did you mean 'path'?"),
        (
            RULES,
            "{name: land1}",
            "{name: land1, config: {meta: {dq: {sensitiv: true}}}}",
            "Did you mean 'sensitive'?",
        ),
        (RULES, "{name: land1}]", "{name: land1}", "is not YAML near line"),
        (RULES, "{name: has_country}", "{name: x, config: {severity: warning}}", "Got 'warning'"),
        (RULES, "data_tests:", "data_test:", "unknown key 'data_test'. Did you mean 'data_tests'?"),
        (RULES, "{name: land1}", "{name: land1, sensitive: true}", "land1: 'sensitive' has no effect here"),
        (RULES, "{name: land1}", "{name: land1, config: {dq: {sensitive: true}}}", "'dq' has no effect here"),
        (RULES, "{name: land1}", "{name: land1, meta: {DQ: {sensitive: true}}}", "Write it as 'dq'"),
        (RULES, "- name: orders", "- name: order", "there is no model order. Give the entry its file's name"),
        (
            "dbt_project.yml",
            "+labels: {managed_by: dq-monitor}",
            "+meta: {dq: {domian: x}}",
            "Did you mean 'domain'?",
        ),
        ("dq.yml", "time_zone:", "timezone:", "Did you mean 'time_zone'?"),
        ("dq.yml", "Europe/Berlin", "Europe/Bonn", "time_zone: there is no such time zone. Write a name"),
        ("dq.yml", "time_zone:", "time_zone: [", "is not valid YAML"),
    ],
)
def test_a_mistake_in_yaml_names_its_file_and_writes_nothing(shop, file, old, new, expected):
    shop.edit(file, old, new)
    refusal = shop.dq("run").refusal()
    assert expected in refusal and file.rsplit("/")[-1] in refusal
    assert shop.sql("select count(*) from duckdb_tables()") == [(0,)]


@pytest.mark.quick
@pytest.mark.parametrize(
    ("typed", "mistake", "command"),
    [
        ("rnu", "No such command 'rnu'.", "dq"),
        ("run --frm scan", "No such option: --frm", "dq run"),
        ("init", "Missing argument 'DIR'.", "dq init"),
        ("dataplex spec", "Missing option '--out'.", "dq dataplex spec"),
        ("schema yaml", "Invalid value for 'OF': 'yaml' is not one of", "dq schema"),
        ("run --date", "Option '--date' requires an argument.", "dq COMMAND"),
    ],
)
def test_a_usage_error_points_to_the_help(typed, mistake, command):
    refusal = dq(*typed.split()).refusal()
    assert refusal.startswith(f"Error: {mistake}") and refusal.endswith(f" See `{command} --help`.")


@pytest.mark.quick
@pytest.mark.parametrize("group", [[], ["dataplex"]])
def test_without_a_command_the_help_is_shown_with_whole_summaries(group):
    shown = dq(*group).err
    assert shown.startswith("Usage:") and "See `" not in shown
    assert "..." not in shown.partition("Commands:")[2]


def test_outside_a_project(tmp_path):
    with chdir(tmp_path):
        assert "`dq init DIR`" in dq("run").refusal()


def test_init_overwrites_nothing(empty):
    empty.write("dq.yml", "stage: mine")
    assert "already exists" in dq("init", empty.folder).refusal()
    assert (empty.folder / "dq.yml").read_text() == "stage: mine"


def test_a_project_without_rules_runs(empty):
    assert empty.run().json["rules"] == []
    assert "no rules yet" in (empty.folder / "output/scorecard.html").read_text(encoding="utf-8")


def test_query_prints_csv_and_cannot_write(shop):
    shop.run("--to", "ingest")
    with chdir(shop.folder / "data"):
        printed = dq(
            "query", "select *, land1 is null as gap, 'a,\"b' as odd from ODS.LFA1 order by 1 limit 2"
        )
    assert printed.out == 'lifnr,land1,gap,odd\n001,DE,false,"a,""b"\n002,,true,"a,""b"\n'
    assert "read-only" in shop.dq("query", "drop table ODS.LFA1").refusal()
    assert "nowhere does not exist" in shop.dq("query", "from nowhere").refusal()


@pytest.mark.quick
@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("dq c", ["check", "coverage"]),
        ("dq check --ba", ["--baseline"]),
        ("dq run --from s", ["stage", "scan"]),
        ("dq status --target p", ["ppd", "prod"]),
    ],
)
def test_the_shell_completes_commands_options_steps_and_targets(typed, offered, empty):
    asked = {"_DQ_COMPLETE": "complete_bash", "COMP_WORDS": typed, "COMP_CWORD": str(typed.count(" "))}
    completed = subprocess.run(
        [BIN / "dq"], env=os.environ | asked, cwd=empty.folder, capture_output=True, text=True
    )
    assert completed.stdout.split() == offered


@pytest.mark.quick
@pytest.mark.parametrize("command", ["add", "backtest", "waive"])
def test_help_names_no_type_of_pythons(command):
    assert "<" not in dq(command, "--help").out.replace("<=", "")
