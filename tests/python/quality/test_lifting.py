"""A user's own test joins the table's pass if it is a plain filter, and fails the rows that dbt returns."""

import pytest
from support.cases import Case, project_of
from support.sandbox import counts

ROWS = "(1, 'n', '5'), (-1, 'n', '-5'), (-1, 't', 'abc'), (null, 't', null), (3, 'n', '1000')"
MODEL = " {{ model }}"
PARENT = "{{ source('raw', 'parent') }}"
# Each test's SQL, with the rows evaluated, failed and skipped. An assertion has only the second.
TESTS = {
    "plain": ("select * from T where x < 0", (4, 2, 1)),
    "one_column": ("select y from T where x < 0", (4, 2, 1)),
    "aliased": ("select * from (select * from T) as t where t.x < 0", (4, 2, 1)),
    "steps": (
        "with a as (select x * 2 as y, y as x from T), b as (select * from a where x = 'n') select * from b where y < 0",
        (5, 1, 0),
    ),
    "precedence": ("with a as (select x + 1 as z from T) select * from a where z * 2 = 4", (4, 1, 1)),
    "guarded": ("select * from T where x is not null and x < 0", (4, 2, 1)),
    "guarded_by_or": ("select * from T where not (x is null or x > 0)", (4, 2, 1)),
    "null_fails": ("select * from T where x is null or x < 0", (5, 3, 0)),
    "presence": ("select * from T where x is not null and y = 't'", (5, 1, 0)),
    "shielded_cast": ("select * from T where y = 'n' and cast(z as int) < 0", (5, 1, 0)),
    "correlated": (
        f"with t as (select * from T) select * from t where z is not null and not exists (select 1 from {PARENT} as p where p.id = t.z)",
        (4, 3, 1),
    ),
    "inner_name_wins": (
        "with t as (select * from T) select * from t where x = (select max(x) from t)",
        (4, 1, 1),
    ),
    "not_in_with_null": (f"select * from T where z not in (select id from {PARENT})", (1, 0, 4)),
    "text_with_comment_marks": ("select * from T where y != '--' and x = 3 -- why", (4, 1, 1)),
    "distinct": ("select distinct x from T where x < 0", (None, 1, None)),
    "limited": ("select * from T where x < 0 limit 1", (None, 1, None)),
    "aggregate": ("with a as (select max(x) as x from T) select * from a where x > 0", (None, 1, None)),
    "counted": ("select count(*) from T where x > 99", (None, 1, None)),
    "unknown_aggregate": ("select product(x) from T where x > 0", (None, 1, None)),
    "window": (
        "with a as (select row_number() over () as n from T) select * from a where n > 3",
        (None, 2, None),
    ),
    "unnested": ("select unnest([1, 2]) from T where x = 1", (None, 2, None)),
    "joined": (f"with t as (select * from T) select t.* from t, {PARENT} where x = 1", (None, 2, None)),
    "unioned": ("select x from T where x = 1 union all select x from T where x > 0", (None, 3, None)),
    "other_table": (f"select * from {PARENT} where id is null and exists (select 1 from T)", (None, 1, None)),
}
CASES = {name: Case(ROWS, name, {}, expected, columns="x, y, z") for name, (_, expected) in TESTS.items()} | {
    "filter_stays_apart": Case(ROWS, "plain", {}, (3, 1, 0), {"where": "y = 'n'"}, "x, y, z"),
    "subquery_keeps_the_filter": Case(
        ROWS, "inner_name_wins", {}, (1, 1, 1), {"where": "y = 't'"}, "x, y, z"
    ),
}
MACROS = "\n".join(
    f"{{% test {name}(model) %}}\n{sql.replace(' T', MODEL)}\n{{% endtest %}}"
    for name, (sql, _) in TESTS.items()
)


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    project = project_of(tmp_path_factory.mktemp("lifting") / "project", CASES, MACROS)
    project.write("tests/dbt/singular.sql", "select * from {{ source('raw', 'plain') }} where x < 0")
    project.write("tests/dbt/no_table.sql", "select 1 as problem")
    project.write(
        "models/low.sql",
        "{{ config(materialized='ephemeral') }} select * from {{ source('raw', 'plain') }} where x < 3",
    )
    project.write("tests/dbt/on_ephemeral.sql", "select * from {{ ref('low') }} where x < 0")
    project.rules = project.run("--from", "scan").rules
    project.dbt("test", "--select", "source:*")
    return project


@pytest.mark.parametrize("name", CASES)
def test_case(project, name):
    rule = project.rules[name]
    assert counts(rule)[1:] == CASES[name].expected
    assert rule["rows_failed"] == project.dbt_results()[name]["failures"]


def test_an_ephemeral_models_own_filter_is_no_part_of_the_test(project):
    assert counts(project.rules["on_ephemeral"]) == ("fail", 3, 2, 0)


def test_singular_tests_are_rules_too(project):
    assert (counts(project.rules["singular"]), project.rules["singular"]["table"]) == (
        ("fail", 4, 2, 1),
        "plain",
    )
    assert project.exported("no_table") == [{"problem": "1"}]
