"""Every rule of every pack finds its planted defect, and reports no other row."""

import re

import pytest
from support.pack_cases import CASES, PACKS, PLANTED, write_extracts
from support.sample_rules import refreshed_files
from support.sandbox import Sandbox, dq

ALL_RULES = {rule.definition["name"]: rule for pack in PACKS.values() for rule in pack.rules}
# The others search for duplicates, which these nearly equal records would all be. test_add_sap.py has them.
RULES = {name: rule for name, rule in ALL_RULES.items() if rule.definition["config"].get("enabled", True)}


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    project = Sandbox(tmp_path_factory.mktemp("packs") / "project")
    assert dq("init", project.folder, "--empty").code == 0
    write_extracts(project.folder / "in", with_defects=False)
    # The files' names say nothing, so each is known by its fields.
    for number, path in enumerate(sorted((project.folder / "in").iterdir())):
        path.rename(path.with_stem(f"extract{number}"))
    project.added = project.dq("add", project.folder / "in")
    assert project.added.code == 0, project.added.err
    project.clean = project.run("--to", "scan").rules

    write_extracts(project.folder / "next", with_defects=True)
    for number, path in enumerate(sorted((project.folder / "next").iterdir())):
        path.replace(project.folder / f"in/extract{number}.csv")
    project.run("--to", "stage")
    project.spoiled = project.dq("check", "--json", "--rows", "100").rules
    return project


def test_no_valid_row_is_reported(project):
    assert "Left out" not in project.added.out and RULES.keys() <= project.clean.keys()
    assert project.clean.keys().isdisjoint(ALL_RULES.keys() - RULES.keys())
    assert {name for name, rule in project.clean.items() if rule["status"] in ("fail", "error")} == set()


def numbers_in(row):
    """Each record's key ends in its number, unless the defect is that it has no key."""
    found = (value for value in row.values() if re.fullmatch(r"\D*\d*1[0-3]\d\d", value or ""))
    return {int(value[-4:]) for value in found} - {1000}


def test_each_rule_finds_its_defect_and_only_planted_rows(project):
    for name in RULES:
        rows = project.spoiled[name]["failing_rows"]
        is_keyless = name.endswith("key_is_filled") and len(rows) == 1
        assert is_keyless or any(PLANTED[name] in numbers_in(row) for row in rows), name
        assert all(numbers_in(row) <= set(PLANTED.values()) for row in rows), name


def test_no_personal_value_is_shown(project):
    shown = str([rule["failing_rows"] for rule in project.spoiled.values()])
    assert "***" in shown and not re.search(r"LN\d|example\.com|1900-01-01|4000\.|DE\d{20}", shown)


def test_bigquery_counts_the_same(project, emulator):
    rules = emulator.attach(project).run("--to", "scan", "--target", "dev").rules
    assert emulator.refusals() == []
    for name in RULES:
        assert rules[name]["rows_failed"] == project.spoiled[name]["rows_failed"], name


@pytest.mark.quick
def test_each_pack_has_its_rules_with_their_cost_and_their_fix():
    assert sum(len(pack.rules) for pack in PACKS.values()) == len(ALL_RULES)
    for table, pack in PACKS.items():
        assert 5 <= len(pack.rules) <= 15 and all(field.description for field in pack.fields.values())
        assert (
            CASES[table]["defects"].keys() == {rule.definition["name"] for rule in pack.rules} & RULES.keys()
        )
        for rule in pack.rules:
            fix = rule.definition["config"]["meta"]["dq"]["how_to_fix"]
            # SuccessFactors has screens, and the others transactions.
            place = r" [A-Z]{2}[A-Z0-9]*\b" if table.isupper() else r" [A-Z][a-z]+ [A-Z][a-z]+"
            assert rule.definition["description"] and re.search(place, fix), rule.definition["name"]


@pytest.mark.quick
def test_the_sample_has_the_packs_rules_as_they_now_are():
    files = refreshed_files()
    stale = [path.name for path, text in files.items() if path.read_text("utf-8") != text]
    assert len(files) == 20 and stale == [], "Run `make sample`."
