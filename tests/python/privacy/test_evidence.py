"""Which columns of a failing row are kept, if nobody has said."""

import json

import pytest
from support.leaks import holding
from support.sandbox import Sandbox

ROWS = """
    select * from (values
        (1, 'SECRET1@example.com', 'SECRET', 'DE89370400440532013000', 'call SECRET@example.org', 'Ulm', null),
        (null, 'SECRET2@example.com', 'SECRET', 'DE89370400440532013001', 'none', 'Hof', 'x')
    ) as t(id, email, last_name, c4, remark, site, dept)"""


def has_dept(name):
    return {"name": "dept", "data_tests": [{"not_null": {"name": name}}]}


def filled_and_unique(column, name):
    return {"name": column, "data_tests": ["unique", {"not_null": {"name": name}}]}


MODELS = {
    "keyless": {"columns": [has_dept("keyless")]},
    "shown": {"columns": [has_dept("shown")], "config": {"meta": {"dq": {"show": ["c4"]}}}},
    "lifted": {
        "columns": [has_dept("lifted"), {"name": "c4", "config": {"meta": {"dq": {"sensitive": False}}}}]
    },
    "constrained": {
        "columns": [has_dept("constrained"), {"name": "site", "data_tests": ["unique"]}],
        "constraints": [{"type": "primary_key", "columns": ["site", "id"]}],
    },
    "tested": {
        "columns": [
            filled_and_unique("email", "has_email"),
            filled_and_unique("id", "has_id"),
            has_dept("tested"),
        ]
    },
    "combined": {
        "columns": [has_dept("combined")],
        "data_tests": [
            {
                "dbt_utils.unique_combination_of_columns": {
                    "arguments": {"combination_of_columns": ["id", "site"]}
                }
            }
        ],
    },
    "partly": {
        "columns": [
            has_dept("partly"),
            {"name": "id", "data_tests": [{"unique": {"config": {"where": "id > 5"}}}]},
        ]
    },
    "outdated": {"columns": [has_dept("outdated"), {"name": "dropped", "data_tests": ["unique"]}]},
}


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    project = Sandbox.create(tmp_path_factory.mktemp("evidence") / "project")
    for name in MODELS:
        project.write(f"models/staging/hr/{name}.sql", ROWS)
    project.sql(f"create table raw as {ROWS}")
    source = {"name": "raw", "columns": [{"name": "id", "data_tests": ["unique"]}, has_dept("raw")]}
    declared = {"models": [{"name": name} | model for name, model in MODELS.items()]}
    project.write(
        "models/staging/hr/hr.yml", json.dumps(declared | {"sources": [{"name": "main", "tables": [source]}]})
    )
    project.write(
        "tests/dbt/own.sql",
        "select a.*, b.last_name is null as n from {{ ref('keyless') }} a, {{ ref('shown') }} b",
    )
    project.run(code=1)
    return project


@pytest.mark.parametrize(
    ("rule", "kept"),
    [
        ("keyless", "id site dept"),
        ("shown", "id c4 site dept"),
        ("lifted", "id c4 site dept"),
        ("constrained", "site id dept"),
        ("tested", "id dept"),
        ("combined", "id site dept"),
        ("raw", "id dept"),
        # Neither key can tell these rows apart.
        ("partly", "id site dept"),
        ("outdated", "id site dept"),
        ("has_id", "id site dept"),
        ("own", "id site dept n"),
    ],
)
def test_a_row_has_its_key_or_else_what_does_not_look_personal(project, rule, kept):
    assert list(project.exported(rule)[0]) == kept.split()


def test_nothing_personal_has_left(project):
    assert holding(project, "SECRET") == []


def test_rows_are_followed_by_the_key_that_dbt_knows(project):
    lives = "select rule_name, row_id from DM.FACT_row_life join DM.DIM_quality_rule using (quality_rule_key)"
    assert dict(project.sql(lives)) == {
        "constrained": "Ulm|1",
        "tested": "1",
        "combined": "1|Ulm",
        "raw": "1",
    }


@pytest.mark.parametrize("key", ["email", "handle"])
def test_a_personal_key_that_nobody_chose_is_masked(empty, key):
    empty.write("models/staging/hr/logins.sql", ROWS.replace("email", key))
    model = {"name": "logins", "columns": [{"name": key, "data_tests": ["unique"]}, has_dept("logins")]}
    empty.write("models/staging/hr/hr.yml", json.dumps({"models": [model]}))
    empty.run("--to", "export")
    assert empty.exported("logins")[0]["site"] == "Ulm"
    assert empty.sql("select life from DM.FACT_row_life") == [("new",)] and holding(empty, "SECRET") == []


def test_the_values_that_a_pivot_has_made_into_names_are_left_out(empty):
    empty.sql("create table people as select 1 as id, 'SECRET' as faith, null as dept")
    source = {"name": "people", "columns": [{"name": "faith", "config": {"meta": {"pii": True}}}]}
    declared = {"sources": [{"name": "main", "tables": [source]}]}
    declared["models"] = [{"name": "wide", "columns": [has_dept("wide")]}]
    empty.write("models/staging/hr/hr.yml", json.dumps(declared))
    pivot = "select * from (pivot {{ source('main', 'people') }} on faith using count(id))"
    empty.write("models/staging/hr/wide.sql", "{{ config(materialized='table') }}" + pivot)
    empty.run()
    assert empty.exported("wide") and holding(empty, "SECRET") == []


def test_a_name_is_a_persons_if_any_table_of_the_query_is_about_people(empty):
    empty.write("models/staging/hr/vendors.sql", "select 1 as lifnr")
    empty.write("models/staging/hr/employees.sql", "select 1 as number, 'SECRET' as name")
    empty.write(
        "tests/dbt/own.sql", "select lifnr, e.* from {{ ref('vendors') }}, {{ ref('employees') }} as e"
    )
    empty.run("--to", "export")
    assert empty.exported("own") == [{"lifnr": "1", "number": "1"}]
