"""dq gives the counts that the data calls for, and the verdict that `dbt test` gives.

dbt runs the cases of its own tests here. For a package's, record_packages.py has recorded what it said.
"""

import inspect
from dataclasses import replace

import pytest
from support.package_cases import CASES, EDGES, RUN_BY_DBT, build_project, checked, run_by_dbt
from support.record_packages import VERDICTS
from support.sandbox import counts, read_csv

from dq_monitor.quality.rules.known.registry import FILTER_ARGUMENTS, KNOWN_TESTS

RECORDED = {row["case"]: row for row in read_csv(VERDICTS)}
OF_DBT = {name: case for name, case in RUN_BY_DBT.items() if case.package == "dbt"}


@pytest.fixture(scope="module")
def without_packages(tmp_path_factory):
    return checked(build_project(tmp_path_factory.mktemp("bare") / "project", CASES | EDGES))


@pytest.fixture(scope="module")
def by_dbt(tmp_path_factory):
    recorded = {name: (row["status"], row["failures"]) for name, row in RECORDED.items()}
    return recorded | run_by_dbt(build_project(tmp_path_factory.mktemp("dbt") / "project", OF_DBT))


def test_every_case_of_a_package_is_recorded_as_it_is_now():
    digests = {name: case.digest for name, case in RUN_BY_DBT.items() if name not in OF_DBT}
    assert {name: row["digest"] for name, row in RECORDED.items()} == digests, "Run record_packages.py."


@pytest.mark.parametrize("test", KNOWN_TESTS)
def test_the_cases_pass_and_fail_each_test_and_use_all_its_arguments(test):
    cases = [case for case in CASES.values() if case.test == test and case.expected[0] != "error"]
    assert {"pass", "fail"} <= {case.expected[0] for case in cases}
    parameters = inspect.signature(KNOWN_TESTS[test]).parameters.values()
    names = {name for one in parameters for name in getattr(one.annotation, "_fields", [one.name])}
    arguments = (names | {FILTER_ARGUMENTS[test]}) - {"table", ""}
    assert {name for case in cases for name in case.arguments} == arguments


@pytest.mark.parametrize("name", CASES)
def test_counts_need_no_package(without_packages, name):
    rule = without_packages[name]
    assert counts(rule) == CASES[name].expected, rule["message"]
    if CASES[name].with_package and rule["status"] == "error":
        assert "dbt deps" in rule["message"]


@pytest.mark.parametrize("name", RUN_BY_DBT)
def test_the_verdict_is_dbts(without_packages, by_dbt, name):
    case, rule = RUN_BY_DBT[name], without_packages[name]
    ours = case.with_package[0] if case.with_package else rule["status"]
    assert case.dbt_agrees(ours, by_dbt[name][0]), (ours, by_dbt[name], rule["message"])


def test_a_case_that_differs_from_dbt_is_no_pass(without_packages):
    statuses = {name: without_packages[name]["status"] for name, case in RUN_BY_DBT.items() if case.dbt}
    assert not {name for name, status in statuses.items() if status not in ("fail", "error")}


def test_a_tolerance_is_of_what_dbt_counts(without_packages, by_dbt, tmp_path):
    """Each rule that fails is given a tolerance of exactly the failures that dbt reported, and no other."""
    cases = {
        name: replace(
            case, config=case.config | dict.fromkeys(["warn_if", "error_if"], f"!= {by_dbt[name][1]}")
        )
        for name, case in RUN_BY_DBT.items()
        if without_packages[name]["status"] == "fail" and not case.dbt and set(case.config) <= {"where"}
    }
    rules = checked(build_project(tmp_path / "project", cases))
    expected = {name: ("pass", *counts(without_packages[name])[1:]) for name in cases}
    assert cases and {name: counts(rules[name]) for name in cases} == expected


def test_every_value_of_a_tie_for_most_common_must_be_in_the_set(empty):
    """The package judges any one of them, so this is not among the cases."""
    empty.sql("create table codes as from (values ('DE'), ('FR')) as t(code)")
    kind = "dbt_expectations.expect_column_most_common_value_to_be_in_set"
    tests = [
        {kind: {"name": code, "arguments": {"column_name": "code", "value_set": [code], "top_n": 1}}}
        for code in ("DE", "FR")
    ]
    empty.write(
        "models/codes.yml",
        {"sources": [{"name": "main", "tables": [{"name": "codes", "data_tests": tests}]}]},
    )
    assert {name: rule["status"] for name, rule in checked(empty).items()} == {"DE": "fail", "FR": "fail"}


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
