"""dq gives the counts that the data calls for, and the verdict that `dbt test` gives.

A package's tests are held against dbt only if it is in dbt_packages/, or in the folder that DQ_DBT_PACKAGES names.
"""

import inspect
import os
from dataclasses import replace
from pathlib import Path

import pytest
from package_cases import CASES, build_project
from sandbox import REPOSITORY, counts

from dq_monitor.rules.known.catalogue import BUILDERS, WITHOUT_ROW_CONDITION

FOLDER = Path(os.environ.get("DQ_DBT_PACKAGES") or REPOSITORY / "dbt_packages").resolve()
NEEDS = {"dbt": [], "dbt_utils": ["dbt_utils"], "dbt_expectations": ["dbt_expectations", "dbt_date"]}
INSTALLED = {
    package: [FOLDER / name for name in names]
    for package, names in NEEDS.items()
    if all((FOLDER / name / "dbt_project.yml").exists() for name in names)
}
PACKAGES = [folder for folders in INSTALLED.values() for folder in folders]
RUNNABLE = {name: case for name, case in CASES.items() if case.package in INSTALLED and not case.stops_dbt}
# What dbt counts matters where it fails a test that has no tolerance yet.
COUNTED = [
    name
    for name, case in CASES.items()
    if case.expected[0] == "fail" and not case.dbt and set(case.config) <= {"where"}
]


def where_installed(names):
    reason = "{} is not installed. Run `dbt deps`, or set DQ_DBT_PACKAGES."
    return [
        pytest.param(
            name, marks=pytest.mark.skipif(name not in RUNNABLE, reason=reason.format(CASES[name].package))
        )
        for name in names
        if not CASES[name].stops_dbt
    ]


def checked(project):
    printed = project.dq("check", "--json")
    assert printed.out, printed.err
    return printed.rules


@pytest.fixture(scope="module")
def without_packages(tmp_path_factory):
    return checked(build_project(tmp_path_factory.mktemp("bare") / "project"))


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    return build_project(tmp_path_factory.mktemp("installed") / "project", RUNNABLE, PACKAGES)


@pytest.fixture(scope="module")
def with_packages(installed):
    return checked(installed)


@pytest.fixture(scope="module")
def by_dbt(installed):
    ran = installed.dbt("test", "--select", "source:*")
    assert "Done." in ran.stdout, ran.stdout
    return installed.dbt_results()


@pytest.fixture(scope="module")
def held_to_dbts_count(tmp_path_factory, by_dbt):
    """Each rule tolerates exactly the number of failures that dbt reported, and no other."""
    cases = {}
    for name in filter(RUNNABLE.get, COUNTED):
        tolerance = dict.fromkeys(["warn_if", "error_if"], f"!= {by_dbt[name]['failures']}")
        cases[name] = replace(CASES[name], config=CASES[name].config | tolerance)
    return checked(build_project(tmp_path_factory.mktemp("tolerant") / "project", cases))


@pytest.mark.parametrize("test", BUILDERS)
def test_the_cases_pass_and_fail_each_test_and_use_all_its_arguments(test):
    cases = [case for case in CASES.values() if case.test == test and case.expected[0] != "error"]
    assert {"pass", "fail"} <= {case.expected[0] for case in cases}
    arguments = set(inspect.signature(BUILDERS[test]).parameters) - {"table"}
    if test.startswith("dbt_expectations.") and test not in WITHOUT_ROW_CONDITION:
        arguments.add("row_condition")
    assert {name for case in cases for name in case.arguments} == arguments


@pytest.mark.parametrize("name", CASES)
def test_counts_need_no_package(without_packages, name):
    rule = without_packages[name]
    assert counts(rule) == CASES[name].expected, rule["message"]
    if CASES[name].with_package and rule["status"] == "error":
        assert "dbt deps" in rule["message"]


@pytest.mark.parametrize("name", where_installed(name for name in CASES if CASES[name].package != "dbt"))
def test_installing_the_package_changes_no_count(with_packages, name):
    rule, case = with_packages[name], CASES[name]
    assert counts(rule) == (case.with_package or case.expected), rule["message"]


@pytest.mark.parametrize("name", where_installed(CASES))
def test_the_verdict_is_dbts(with_packages, by_dbt, name):
    ours = with_packages[name]["status"].replace("no_data", "pass")
    theirs = by_dbt[name]["status"].replace("warn", "fail")
    status, reason = CASES[name].dbt or (ours, None)
    assert theirs == status, by_dbt[name]["message"]
    assert (ours != theirs) == bool(reason)


@pytest.mark.parametrize("name", where_installed(COUNTED))
def test_a_tolerance_is_of_what_dbt_counts(held_to_dbts_count, by_dbt, name):
    expected = ("pass", *CASES[name].expected[1:])
    assert counts(held_to_dbts_count[name]) == expected, f"dbt counts {by_dbt[name]['failures']}"


def test_recency_by_whole_days_reaches_back_to_midnight(empty):
    """dbt's clock cannot be set, so this is not among the cases."""
    empty.sql("create table loads as select timestamp '2026-03-09 00:30' as loaded")
    one_day = {"field": "loaded", "datepart": "day", "interval": 1}
    tests = [
        {"dbt_utils.recency": {"name": name, "arguments": one_day | {"ignore_time_component": by_days}}}
        for name, by_days in {"by_days": True, "by_time": False}.items()
    ]
    tables = [{"name": "loads", "data_tests": tests}]
    empty.write("models/loads.yml", {"sources": [{"name": "main", "tables": tables}]})
    rules = empty.run("--date", "2026-03-10", "--from", "scan", "--to", "scan").rules
    assert {name: rule["status"] for name, rule in rules.items()} == {"by_days": "pass", "by_time": "fail"}
