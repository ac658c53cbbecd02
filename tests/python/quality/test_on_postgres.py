"""The known tests, and our own generic tests and macros, mean on PostgreSQL what they do on DuckDB."""

import pytest
from support import discovered_cases, package_cases
from support.cases import Case, project_of
from support.package_cases import checked
from support.sandbox import counts

OF_TYPES = ("expect_column_values_to_be_of_type", "expect_column_values_to_be_in_type_list")
DIFFERENT = {
    # Its own SQL has a subquery without an alias.
    "relationships_1": package_cases.ERROR,
    # dbt's float is a double here, as in the package.
    "dbt_expectations_expect_column_proportion_of_unique_values_to_be_between_7": package_cases.HOLDS,
}
X, ERROR = {"column_name": "x"}, package_cases.ERROR
PARENT = {"to": "source('raw', 'parent')", "field": "id"}


def rows(*values):
    return ", ".join(
        "(null)" if value is None else "('{}')".format(value.replace("'", "''")) for value in values
    )


def pattern(written, passing, failing):
    expected = "fail", len(passing) + len(failing), len(failing), 1
    return Case(rows(*passing, *failing, None), "matches_pattern", X | {"pattern": written}, expected)


def refused(written, part):
    return Case(rows("a"), "matches_pattern", X | {"pattern": written}, ERROR, message=f"reads {part} in")


def reads(macro, expected):
    listed = ", ".join(f"('{text}', {value})" for text, value in expected.items())
    condition = {"condition": f"({{{{ dq_core.{macro} }}}}) is not distinct from y"}
    return Case(listed, "meets_condition", condition, ("pass", len(expected), 0, 0), columns="x, y")


NO_DATES = ["20260229", "20260431", "20261301", "20260100", "00000000", "2026", "x"]
CASES = {
    "digits": pattern(r"\d+", ["12"], ["٣", "1\n", "a1"]),
    "words": pattern(r"[\w.]+\s'", ["a._ '"], ["ü '", "a\v'"]),
    "any_character": pattern(r"a.b|a\.\\d", ["aüb", "a.\\d"], ["a\nb", "ab", "a.1"]),
    "word_boundary": refused(r"\ba", r"\b"),
    "flags": refused("(?i)a", "(?i"),
    "named_class": refused("[[:alpha:]]", "[[:alpha:]"),
    "patterns_from_a_table": Case(
        rows("a"),
        "matches_pattern_in",
        X | PARENT | {"key": "id", "by": "x"},
        ERROR,
        message="matches_pattern_in",
    ),
    "iban": Case(
        rows("DE89 3704 0044 0532 0130 00", "GB82WEST12345698765432", "DE88370400440532013000", "?", None),
        "is_iban",
        X,
        ("fail", 4, 2, 1),
    ),
    "reference": Case(rows("1000", "1", None), "exists_in", X | PARENT, ("fail", 2, 1, 1)),
    "dates": reads(
        "dq_sap_date('x')",
        {"20240229": "date '2024-02-29'", "9999-12-31": "date '9999-12-31'"}
        | dict.fromkeys(NO_DATES, "null"),
    ),
    "numbers": reads(
        "dq_sap_number('x')", {" 12.505-": -12.51, "-3": -3, "1,5": "null", "": "null", "9" * 27: "null"}
    ),
    "integers": reads("dq_try_integer('x')", {"007": 7, "-1": -1, "a": "null", "9" * 19: "null"}),
    "keys": reads("dq_sap_alpha('x', 4)", {" 12": "'0012'", "A1": "'A1'", "12345": "'12345'"}),
    "unlike": Case(
        "(1, '1.4')",
        "agrees_with",
        {"to": "source('raw', 'unlike')", "join_on": ["x"], "columns": {"x": "y"}},
        ERROR,
        columns="x, y",
    ),
    **discovered_cases.CASES,
}


@pytest.fixture(scope="module")
def known(postgres, tmp_path_factory):
    return checked(
        package_cases.build_project(tmp_path_factory.mktemp("known") / "project").move_to(postgres)
    )


@pytest.fixture(scope="module")
def own(postgres, tmp_path_factory):
    return checked(project_of(tmp_path_factory.mktemp("own") / "project", CASES).move_to(postgres))


def test_the_known_tests_give_the_same_counts(known):
    expected = {
        name: ERROR if case.test.endswith(OF_TYPES) else case.expected
        for name, case in package_cases.CASES.items()
    }
    assert {name: counts(rule) for name, rule in known.items()} == expected | DIFFERENT


@pytest.mark.parametrize("name", CASES)
def test_our_own_mean_the_same_or_are_refused(own, name):
    assert counts(own[name]) == CASES[name].expected, own[name]["message"]
    assert CASES[name].message in (own[name]["message"] or "")


def test_a_pass_has_no_more_patterns_than_the_server_keeps_compiled(postgres, tmp_path):
    project = project_of(tmp_path / "project", {"words": CASES["words"]}).move_to(postgres)
    kind = "dbt_expectations.expect_column_values_to_match_regex"
    tests = [{kind: {"arguments": X | {"regex": str(n)}}} for n in range(40)]
    project.write(
        "models/cases.yml", {"sources": [{"name": "raw", "tables": [{"name": "words", "data_tests": tests}]}]}
    )
    assert [len(one["rules"]) for one in project.dq("check", "--explain", "--json").json["passes"]] == [
        30,
        10,
    ]


def test_an_installed_package_keeps_its_own_meaning_of_a_pattern(postgres, tmp_path, monkeypatch):
    """On PostgreSQL the real package fails NULL, which it skips on DuckDB. This one is taken as recorded."""
    kind = "dbt_expectations.expect_column_values_to_match_regex"
    project = project_of(tmp_path / "project", {"null": Case(rows("a", None), kind, X | {"regex": "a"}, ())})
    project.write("own/dbt_project.yml", {"name": "dbt_expectations"})
    project.write(
        "own/macros/regex.sql",
        """
        {% macro regexp_instr(text, regex) %} coalesce(regexp_instr({{ text }}, '{{ regex }}'), 0) {% endmacro %}
        {% test expect_column_values_to_match_regex(model, column_name, regex) %}
            select * from {{ model }} where {{ dbt_expectations.regexp_instr(column_name, regex) }} = 0
        {% endtest %}""",
    )
    project.write("packages.yml", {"packages": [{"local": ".dq/dq_core"}, {"local": "own"}]})
    (project.folder / "dbt_packages/dbt_expectations").symlink_to(project.folder / "own")
    monkeypatch.setattr("dq_monitor.project.macros.Macros._digest_of_test", lambda *_: "")
    assert counts(checked(project.move_to(postgres))["null"]) == ("fail", 2, 1, 0)
