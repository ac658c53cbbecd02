"""Counts are of rows, NULL is never passed, and the stored rows are the failing ones."""

import pytest
from support import discovered_cases
from support.cases import Case, project_of
from support.sandbox import counts

X = {"column_name": "x"}
E = "dbt_expectations.expect_"
PARENT = {"to": "source('raw', 'parent')", "field": "id"}
NOTHING = {"where": "false"}
ERROR = ("error", None, None, None)
HOLDS, BROKEN, NO_DATA = ("pass", None, 0, None), ("fail", None, 1, None), ("no_data", None, 0, None)
ONE_TO_THREE = "(1), (2), (3)"
ONLY_ONE = X | {"values": [1]}
HOURS = X | {"datepart": "hour", "interval": 6}


def threshold(share):
    return {"meta": {"dq": {"threshold": share}}}


CASES = {
    "each_bad_row_counts": Case(
        "('Z9'), ('Z9'), ('Z9')", "accepted_values", X | {"values": ["Z1"]}, ("fail", 3, 3, 0)
    ),
    "each_copy_counts": Case("('A'), ('A'), ('A'), ('B'), (null), (null)", "unique", X, ("fail", 4, 3, 2)),
    "a_copy_outside_the_filter_is_none": Case(
        "(1, 1), (1, 2), (2, 1)", "unique", X, ("pass", 2, 0, 0), {"where": "y = 1"}, "x, y"
    ),
    "tolerated_rows_are_counted": Case(
        ONE_TO_THREE, "accepted_values", ONLY_ONE, ("pass", 3, 2, 0), {"warn_if": ">5", "error_if": ">5"}
    ),
    "a_warning_is_a_failure": Case(
        ONE_TO_THREE, "accepted_values", ONLY_ONE, ("fail", 3, 2, 0), {"error_if": ">5"}
    ),
    "tolerance_is_of_values": Case(
        "(2), (2), (2)", "accepted_values", ONLY_ONE, ("pass", 3, 3, 0), {"severity": "warn", "warn_if": ">1"}
    ),
    "tolerance_is_of_keys": Case(
        "(2), (2), (2), (3)", "unique", X, ("pass", 4, 3, 0), {"severity": "warn", "warn_if": ">1"}
    ),
    "fail_calc_is_honoured": Case(
        "(2), (2), (2), (3)",
        "unique",
        X,
        ("fail", 4, 3, 0),
        {"severity": "warn", "warn_if": ">1", "fail_calc": "sum(n_records)"},
    ),
    "limit_cuts_no_count": Case("(null), (null), (null)", "not_null", X, ("fail", 3, 3, 0), {"limit": 2}),
    "null_parent_hides_no_orphan": Case(
        "('9999'), ('1000'), (null)", "relationships", X | PARENT, ("fail", 2, 1, 1)
    ),
    "a_parents_missing_field_is_not_the_childs": Case(
        "('9999')", "relationships", X | PARENT | {"field": "x"}, ERROR
    ),
    "null_is_skipped": Case(
        "('EUR'), (null), ('XXX')", "accepted_values", X | {"values": ["EUR"]}, ("fail", 2, 1, 1)
    ),
    "only_nulls_are_no_data": Case(
        "(null::text)", "accepted_values", X | {"values": ["EUR"]}, ("no_data", 0, 0, 1)
    ),
    "quotes_and_empty_text": Case(
        "('d''Ivoire'), (''), ('o''clock')",
        "accepted_values",
        X | {"values": ["d'Ivoire", "", "o''clock"]},
        ("pass", 3, 0, 0),
    ),
    "a_value_is_never_sql": Case(
        "('a'), ('b')", "accepted_values", X | {"values": ["a', 'b"]}, ("fail", 2, 2, 0)
    ),
    "norway_is_not_false": Case(
        "('DE'), ('NO')", "accepted_values", X | {"values": ["DE", False]}, ERROR, message="Quote the value"
    ),
    "booleans_on_a_boolean": Case(
        "(true), (false)", "accepted_values", X | {"values": [True]}, ("fail", 2, 1, 0)
    ),
    "jinja_is_rendered_by_dbt": Case(
        "('a'), ('b')", "accepted_values", X | {"values": ["{{ var('absent', 'a') }}"]}, ("fail", 2, 1, 0)
    ),
    "an_expression_as_column": Case("('a'), ('A')", "unique", {"column_name": "lower(x)"}, ("fail", 2, 2, 0)),
    "a_comment_in_a_filter": Case(
        "(1), (null)", "not_null", X, ("pass", 1, 0, 0), {"where": "x = 1 -- only"}
    ),
    "a_comment_in_a_condition": Case(
        "(1), (2)", "meets_condition", {"condition": "x = 1 -- only"}, ("fail", 2, 1, 0)
    ),
    "a_filter_that_selects_none": Case("(1)", "not_null", X, ("no_data", 0, 0, 0), NOTHING),
    "the_threshold_is_reached": Case(
        ", ".join(["(1)"] * 7 + ["(null)"] * 93), "not_null", X, ("pass", 100, 93, 0), threshold(0.07)
    ),
    "the_threshold_is_missed": Case(
        "(1), (null)", "not_null", X, ("fail", 2, 1, 0), threshold(0.51) | {"warn_if": ">9", "error_if": ">9"}
    ),
    "a_missing_column": Case("(1)", "not_null", {"column_name": "absent"}, ERROR, message="absent"),
    "a_missing_key_column": Case(
        "(1)", "not_null", X, ERROR, meta={"row_key": ["absent"]}, message="row_key names the column absent"
    ),
    "an_unknown_test": Case("(1)", "not_nul", X, ERROR, message="There is no test named not_nul"),
    "an_unknown_argument": Case("(1)", "not_null", X | {"strictly": True}, ERROR, message="strictly"),
    "a_package_that_is_needed": Case("(1)", "other.some_test", X, ERROR, message="dbt deps"),
    "null_in_a_pair_is_skipped": Case(
        "(2, 1), (1, 1), (0, 1), (null, 1)",
        E + "column_pair_values_A_to_be_greater_than_B",
        {"column_A": "x", "column_B": "y", "or_equal": True},
        ("fail", 3, 1, 1),
        columns="x, y",
    ),
    "digits_are_not_the_letter_d": Case(
        "('01067'), ('ddddd')",
        E + "column_values_to_match_regex",
        X | {"regex": r"^\d{5}$"},
        ("fail", 2, 1, 0),
    ),
    "a_pattern_matches_a_part": Case(
        "('TEST VENDOR'), ('CONTEST')",
        E + "column_values_to_not_match_regex",
        X | {"regex": "^test", "flags": "i"},
        ("fail", 2, 1, 0),
    ),
    "null_fails_in_set": Case(
        "('a'), (null)", E + "column_values_to_be_in_set", X | {"value_set": ["a"]}, ("fail", 2, 1, 0)
    ),
    "null_escapes_not_in_set": Case(
        "('a'), ('b'), (null)",
        E + "column_values_to_not_be_in_set",
        X | {"value_set": ["a"]},
        ("fail", 2, 1, 1),
    ),
    "row_condition_and_where_both_filter": Case(
        "(1), (2), (3), (4)",
        E + "column_values_to_be_between",
        X | {"max_value": 3, "strictly": True, "row_condition": "x = 2 or x > 2"},
        ("fail", 2, 1, 0),
        {"where": "x < 4"},
    ),
    "nan_and_infinity": Case(
        "('nan'::double), ('inf'), (1)",
        E + "column_values_to_be_between",
        X | {"max_value": 1},
        ("fail", 3, 2, 0),
    ),
    "part_of_a_key_may_be_null": Case(
        "(1, null), (1, null), (null, null), (null, null), (1, 2)",
        E + "compound_columns_to_be_unique",
        {"column_list": ["x", "y"]},
        ("fail", 3, 2, 2),
        columns="x, y",
    ),
    "an_aggregate_holds": Case(ONE_TO_THREE, E + "column_mean_to_be_between", X | {"min_value": 2}, HOLDS),
    "an_aggregate_is_broken": Case(
        ONE_TO_THREE,
        E + "column_sum_to_be_between",
        X | {"max_value": 5},
        BROKEN,
        message="The total is 6, and should be at most 5.",
    ),
    "an_aggregate_of_nothing": Case(
        "(1)", E + "column_max_to_be_between", X | {"max_value": 5}, NO_DATA, NOTHING
    ),
    "no_rows_fail_a_minimum": Case(
        "(1)", E + "table_row_count_to_be_between", {"min_value": 1}, BROKEN, NOTHING
    ),
    "no_rows_do_not_pass_a_maximum": Case(
        "(1)", E + "table_row_count_to_be_between", {"max_value": 1}, NO_DATA, NOTHING
    ),
    "no_rows_fail_freshness": Case(
        "(date '2026-03-29')", E + "row_values_to_have_recent_data", HOURS, BROKEN, NOTHING
    ),
    "local_time_is_fresh": Case(
        "(timestamp '2026-03-29 18:00')", E + "row_values_to_have_recent_data", HOURS, HOLDS
    ),
    "the_future_is_not_fresh": Case(
        "(timestamp '2026-03-28 21:00'), ('2027-01-01')",
        E + "row_values_to_have_recent_data",
        HOURS,
        BROKEN,
        message="2026-03-28 21:00, 26 hours old",
    ),
    "a_column_is_missing": Case(
        "(1)", E + "table_columns_to_contain_set", {"column_list": ["X", "y"]}, BROKEN, message="Y is missing"
    ),
    "an_assertion_on_nothing": Case("(1)", "sums_up", X, NO_DATA, NOTHING),
    "an_assertion_returns_rows": Case("(1), (1), (2), (2)", "sums_up", X, ("fail", None, 2, None)),
    **{
        f"odd_name_{number}": Case(
            "(null, 1, 1, 1, 1), (1, 1, 1, 1, 1)",
            "not_null",
            {"column_name": name},
            ("fail" if not number else "pass", 2, int(not number), 0),
            columns='"Company Code", "/BIC/ZFIELD", _BIC_ZFIELD, "user", "order"',
        )
        for number, name in enumerate(["Company Code", "/BIC/ZFIELD", "_BIC_ZFIELD", "user", "order"])
    },
    **discovered_cases.CASES,
}
MACROS = """
{% test sums_up(model, column_name) %}
    select {{ column_name }}, count(*) as copies from {{ model }} group by 1 having count(*) > 1
{% endtest %}
"""


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    project = project_of(tmp_path_factory.mktemp("counting") / "project", CASES, MACROS)
    project.rules = project.run("--date", "2026-03-29", "--from", "scan", code=1).rules
    return project


@pytest.mark.parametrize("name", CASES)
def test_case(project, name):
    rule, case = project.rules[name], CASES[name]
    assert counts(rule) == case.expected, rule["message"]
    assert case.message in (rule["message"] or "")
    status, evaluated, failed, _ = case.expected
    if status in ("error", "no_data"):
        assert rule["score"] is None
    else:
        assert rule["score"] == pytest.approx(1 - failed / evaluated if evaluated else int(not failed))
    if failed:
        assert len(project.exported(name)) == failed


@pytest.mark.parametrize("name", discovered_cases.CORRECTIONS)
def test_a_correction_is_given_where_the_other_rows_tell_it(project, name):
    found = {(row["x"], row["dq_suggestion"]) for row in project.exported(name)}
    assert found == discovered_cases.CORRECTIONS[name]


def test_a_row_without_a_key_is_exported_whole_under_its_own_names(project):
    names = ["Company Code", "/BIC/ZFIELD", "_BIC_ZFIELD", "user", "order"]
    assert [list(row.items()) for row in project.exported("odd_name_0")] == [
        list(zip(names, ["", *"1111"], strict=True))
    ]
    assert project.exported("nan_and_infinity") == [{"x": "inf"}, {"x": "nan"}]


def test_one_broken_rule_among_sixty_costs_only_itself(empty):
    empty.sql("create table wide as select range as n, 'x' as word from range(60)")
    tests = [
        {"meets_condition": {"name": f"from_{n}", "arguments": {"condition": f"n >= {n}"}}} for n in range(59)
    ]
    tests.insert(40, {"meets_condition": {"name": "broken", "arguments": {"condition": "word::int > 0"}}})
    empty.write(
        "models/wide.yml", {"sources": [{"name": "main", "tables": [{"name": "wide", "data_tests": tests}]}]}
    )
    rules = empty.run("--from", "scan", "--to", "scan", code=1).rules
    assert rules.pop("broken")["status"] == "error"
    assert {name: rule["rows_failed"] for name, rule in rules.items()} == {f"from_{n}": n for n in range(59)}
    assert empty.sql("select count(*) from DQ_HISTORY.failing_rows") == [(sum(range(59)),)]
    # Without it, all share one pass, and their verdicts fill more than one number.
    assert {
        name: rule["rows_failed"]
        for name, rule in empty.dq("check", "--json", "--select", "from_*").rules.items()
    } == {f"from_{n}": n for n in range(59)}


@pytest.mark.parametrize(
    ("name", "code"),
    [
        ("each_bad_row_counts", 1),
        ("a_missing_column", 1),
        ("the_threshold_is_missed", 1),
        ("the_threshold_is_reached", 0),
        ("a_warning_is_a_failure", 0),
        ("fail_calc_is_honoured", 0),
        ("only_nulls_are_no_data", 0),
    ],
)
def test_check_is_a_gate_for_errors_and_error_severity(project, name, code):
    checked = project.dq("check", "--select", name)
    assert checked.code == code
    assert f"1 {CASES[name].expected[0]}" in checked.out.splitlines()[-1]
