"""Which columns are sensitive, and that their values leave the warehouse nowhere."""

import csv
import json
import random

import duckdb
import pytest
from support.leaks import all_that_left

from dq_monitor.project import Table
from dq_monitor.project.declarations import Meta
from dq_monitor.project.lineage import trace_columns
from dq_monitor.project.sensitivity import with_sensitivity
from dq_monitor.warehouse import Relation
from dq_monitor.warehouse.spark.dialect import SPARK

PEOPLE = "select '1' as id, 'SECRET' as gbdat, 'Ulm' as city, 'd1' as dept"
DEPTS = "select 'd1' as dept, 'Sales' as title"


class Models:
    """Real views on two tables, and what dq takes to be sensitive in them."""

    def __init__(self):
        self.database, self.tables = duckdb.connect(), {}
        self.add("people", PEOPLE, columns={"GBDAT": Meta(sensitive=True)})
        self.add("depts", DEPTS)

    def add(self, name, sql, parents=(), columns=None, meta=None, dialect="duckdb"):
        if dialect == "duckdb":
            self.database.execute(f"create view {name} as {sql}")
        sources = trace_columns(sql, dialect, [self.tables[one] for one in parents]) if parents else None
        self.tables[name] = Table(
            *(name, "model", name, name, (name,), Relation("memory", "main", name), tuple(parents)),
            *(meta or Meta(), columns or {}, False),
            column_sources=sources,
        )

    def columns(self, name):
        return [row[0] for row in self.database.execute(f"describe {name}").fetchall()]

    def masked(self, name, columns=None):
        table = with_sensitivity(self.tables)[name]
        return {column for column in columns or self.columns(name) if table.column_meta(column).sensitive}

    def holding_the_secret(self, name):
        rows = self.database.execute(f"from {name}").fetchall()
        cells = (cell for row in rows for cell in zip(self.columns(name), row, strict=True))
        return {column for column, value in cells if "SECRET" in str(value).upper()}


@pytest.mark.parametrize(
    "sql",
    [
        "select id, gbdat as born from people",
        'select id, "GBDAT" as "Born On" from memory.main.people',
        "select id, lower(gbdat) from people",
        "select id, main.people.gbdat || city as label from main.people",
        "select *, trim(gbdat) as born from people",
        "select * replace (gbdat as city) from people",
        "select * rename (gbdat as born) from people",
        "select id, gbdat as a, a || '!' as b from people",
        "select p.*, d.title from (select id, dept, gbdat as born from people) p join depts d using (dept)",
        "select * from people a join people b on a.id = b.id",
        "with a as (select * from people), b as (select id, gbdat as born from a) select * from b",
        "with people as (select id, city as gbdat2, gbdat as city from main.people) select * from people",
        "with a(x, y) as (select id, gbdat from people) select y as born, x from a",
        "select dept, title from depts union all select id, gbdat from people",
        "select dept, title from depts union all by name select gbdat as born, id from people",
        "select title, (select max(gbdat) from people p where p.dept = d.dept) as oldest from depts d",
        "select id, (select p.gbdat || title from depts) as label from people p",
        "select id, to_json(p) as whole from people p",
        "select id, s.x as inner_one from (select id, {x: gbdat} as s from people)",
        "select id, lag(gbdat, 0) over (order by id) as before from people",
        "select dept, count(gbdat) as known, count(*) as n, list(gbdat) as dates from people group by dept",
        "select p.id, t.part from people p, unnest([p.gbdat]) as t(part)",
        "from people select id, gbdat as born",
        "select id, gbdat.lower() as a, (gbdat || id).lower() as b, p.gbdat.lower().split('@')[1] as c, "
        "p.city.lower() as d, gbdat is not null as e from people p",
        "select id, part from people, unnest(string_split(gbdat, '@')) as u(part)",
    ],
)
def test_a_mark_reaches_just_the_columns_that_hold_the_value(sql):
    models = Models()
    models.add("seen", sql, [name for name in ("people", "depts") if name in sql])
    assert models.masked("seen") == models.holding_the_secret("seen") != set()


@pytest.mark.parametrize(
    "sql",
    [
        "select * from people as p(a, b, c, d)",
        "select * from people, depts union all select * from depts, people",
        "select #2 as born, id from people",
        "select columns('gb.*') as born, id from people",
        "select *, title as c, title as d from depts union all select * from people",
        "select * from (unpivot people on gbdat, city into name what value it)",
        "select * from people unpivot (it for what in (gbdat, city))",
        "select unnest({x: gbdat, y: id}) from people",
        "select s.* from (select {x: gbdat} as s from people)",
        "select l.* from people p, lateral (select p.gbdat as born) l",
        "select * from query_table('people') as t(a, b)",
        "with recursive r as (select id as a, gbdat as b from people union select b, a from r) select a from r",
    ],
)
def test_where_the_sql_does_not_tell_the_value_is_masked_all_the_same(sql):
    models = Models()
    models.add("seen", sql, ["people", "depts"])
    assert models.masked("seen") >= models.holding_the_secret("seen") != set()


def test_bigquerys_own_forms_are_followed():
    models = Models()
    sql = """select p.* except (gbdat), safe.parse_date('%Y%m%d', gbdat) as born, part, to_json_string(p) as whole
             from `a-b`.`ODS`.`people` as p, unnest(split(p.gbdat)) as part"""
    models.add("seen", sql, ["people"], dialect="bigquery")
    assert models.masked("seen", ["born", "part", "whole"]) == {"born", "part", "whole"}
    models.add(
        "plain", "select id, left(gbdat, 4) as year from `a-b.ODS.people`", ["people"], dialect="bigquery"
    )
    assert models.masked("plain", ["id", "year"]) == {"year"}


@pytest.mark.parametrize(
    ("sql", "masked"),
    [
        ("""select `p`.`GBDAT` as a, "gbdat" as b, 'it''s' || city as c from `ods`.`people` p""", "a"),
        ("select * except (gbdat), datediff(day, ods.people.gbdat, id) as a from ods.people", "a"),
        (
            "select transform(array(gbdat), x -> x) as a, to_json(struct(*)) as b, id as c from ods.people",
            "ab",
        ),
        ("select s.x as a, id as c from (select id, struct(gbdat as x) as s from ods.people)", "a"),
        ("select identifier('gb' || 'dat') as a from ods.people", "abc"),
        ("select stack(1, gbdat, id) as (a, b), id as c from ods.people", "abc"),
        (
            "select * from (select 1 as a, 2 as b union all select json_tuple(gbdat, 'x', 'y') from ods.people)",
            "abc",
        ),
        ("select a from ods.people lateral view explode(array(gbdat)) parts as a", "abc"),
        ("select gbdat as a from identifier('ods.people')", "a"),
        ("from ods.people |> extend gbdat as a |> select a, id as c", "a"),
        ("from ods.people |> set city = gbdat |> select city as a", "abc"),
    ],
)
def test_sparks_own_forms_are_followed_or_masked_whole(sql, masked):
    models = Models()
    models.add("seen", sql, ["people"], dialect=SPARK.name)
    assert models.masked("seen", "abc") == set(masked)


def test_a_lifted_mark_stays_lifted_downstream():
    models = Models()
    lifted = {"band": Meta(sensitive=False)}
    models.add("bands", "select id, gbdat as born, left(gbdat, 1) as band from people", ["people"], lifted)
    models.add("report", "select band as age_band, born as day from bands", ["bands"])
    assert (models.masked("bands"), models.masked("report")) == ({"born"}, {"day"})


def test_a_mark_on_a_view_reaches_the_column_that_it_renames_but_not_its_key():
    models = Models()
    marked = dict.fromkeys(["home", "login"], Meta(sensitive=True))
    models.add("own", "select id, trim(city) as home, id || '@x' as login from people", ["people"], marked)
    models.add("other", "select id, city as place from people", ["people"])
    assert (models.masked("people"), models.masked("other")) == ({"gbdat", "city"}, {"place"})


def test_a_table_that_is_sensitive_as_a_whole_hands_that_to_all_that_is_made_of_it():
    models = Models()
    models.add("pay", "select 'd1' as dept, 1 as amount", meta=Meta(sensitive=True))
    models.add("both_", "select d.title, p.amount * 2 as twice from depts d, pay p", ["depts", "pay"])
    models.add("copy", "select * from pay", ["pay"])
    assert (models.masked("both_"), models.masked("copy")) == ({"twice"}, {"dept", "amount"})


def random_model(chance, models, name):
    one, other = (chance.choice(list(models.tables)) for _ in range(2))

    def column(table):
        return f'"{chance.choice(models.columns(table))}"'

    def value(table, alias=""):
        form = chance.choice(["{0}", "{0}", "upper({0})", "{0} || {1}", "coalesce({0}, {1})", "'plain'"])
        return form.format(alias + column(table), alias + column(table))

    def listed(table):
        return f"select {', '.join(f'{value(table)} as {name}_{letter}' for letter in 'abc')} from {table}"

    sql = chance.choice(
        [
            listed(one),
            f"with c as ({listed(one)}) select * from c",
            f"{listed(one)} union all {listed(other)}",
            f"select *, {value(one)} as {name}_x from {one}",
            f"select * replace ({value(one)} as {column(one)}) from {one}",
            f"select {value(one, 'a.')} as {name}_x, {value(other, 'b.')} as {name}_y from {one} a, {other} b",
            f"select * from {one} a, {other} b",
            f"select * from {one} union all by name select * from {other}",
        ]
    )
    models.add(name, sql, [table for table in {one: 0, other: 0} if f" {table}" in sql])


@pytest.mark.parametrize("seed", range(4))
def test_no_chain_of_models_brings_the_value_into_a_readable_column(seed):
    chance, readable, without_secret = random.Random(seed), 0, 0
    for _ in range(10):
        models = Models()
        for name in ("ma", "mb", "mc", "md", "me"):
            random_model(chance, models, name)
            masked, secret = models.masked(name), models.holding_the_secret(name)
            assert masked >= secret, models.database.sql("select sql from duckdb_views where not internal")
            readable += len(models.columns(name)) - len(masked)
            without_secret += len(models.columns(name)) - len(secret)
    assert readable > 0.9 * without_secret


def test_marks_that_a_project_has_declared_in_any_way_hold_through_its_models(empty):
    empty.sql(
        "create table PA0002 as select '1' as pernr, 'SECRET1' as gbdat, 'SECRET2' as nachn, "
        "'SECRET3' as perid, 'SECRET4' as natio, 'Ulm' as gbort, null as gesch"
    )
    columns = [
        {"name": "gbdat", "config": {"meta": {"dq": {"sensitive": True}}}},
        {"name": "nachn", "config": {"meta": {"contains_pii": True}}},
        {"name": "perid", "config": {"meta": {"pii": "national id"}}},
        {"name": "natio", "policy_tags": ["projects/p/locations/eu/taxonomies/1/policyTags/2"]},
        {"name": "gbort", "config": {"meta": {"pii": False}}},
    ]
    source = {"name": "PA0002", "columns": columns, "config": {"meta": {"contains_pii": True}}}
    view = {"name": "persons", "columns": [{"name": "sex", "data_tests": ["not_null"]}]}
    declared = {"sources": [{"name": "main", "tables": [source]}], "models": [view]}
    empty.write("models/staging/hr/hr.yml", json.dumps(declared))
    empty.write(
        "models/staging/hr/renamed.sql",
        """{{ config(materialized='ephemeral') }}
        select pernr, gbdat as a, nachn || gbort as b, perid as c, natio as d, gbort as site, gesch as sex
        from {{ source('main', 'PA0002') }}""",
    )
    empty.write(
        "models/staging/hr/persons.sql",
        """{{ config(materialized='incremental') }}
        select pernr, a as birth_date, b as label, c, d, site, sex from {{ ref('renamed') }}
        {% if is_incremental() %} where pernr not in (select pernr from {{ this }}) {% endif %}""",
    )
    printed = empty.run()
    [row] = empty.exported("not_null_persons_sex")
    assert (row["birth_date"], row["site"]) == ("***", "Ulm")
    assert "SECRET" not in all_that_left(empty) + printed.out + printed.err


def test_an_incremental_models_later_builds_are_followed_through_its_own_rows(empty):
    empty.sql("create table people as select 1 as id, 'SECRET' as gbdat, null as city")
    source = {"name": "people", "columns": [{"name": "gbdat", "config": {"meta": {"pii": True}}}]}
    model = {"name": "kept", "columns": [{"name": "city", "data_tests": ["not_null"]}]}
    declared = {"sources": [{"name": "main", "tables": [source]}], "models": [model]}
    empty.write("models/staging/hr/hr.yml", json.dumps(declared))
    empty.write(
        "models/staging/hr/kept.sql",
        """{{ config(materialized='incremental', unique_key='id') }} select p.id, p.city, p.gbdat as a,
        {% if is_incremental() %} old.a as b, old.b as c {% else %} '-' as b, '-' as c {% endif %}
        from {{ source('main', 'people') }} as p
        {% if is_incremental() %} left join {{ this }} as old using (id) {% endif %}""",
    )
    empty.run("--to", "export")
    assert empty.exported("not_null_kept_city") == [{"id": "1", "city": ""} | dict.fromkeys("abc", "***")]


def test_a_model_that_cannot_be_followed_is_masked_whole_with_a_warning(empty):
    empty.sql("create table people as select 1 as id, 'SECRET' as gbdat, null as city")
    source = {"name": "people", "columns": [{"name": "gbdat", "config": {"meta": {"pii": True}}}]}
    view = {"name": "looped", "columns": [{"name": "p_city", "data_tests": ["not_null"]}]}
    declared = {"sources": [{"name": "main", "tables": [source]}], "models": [view]}
    empty.write("models/staging/hr/hr.yml", json.dumps(declared))
    empty.write(
        "models/staging/hr/looped.sql",
        """{% set people = source('main', 'people') %} select
        {% for column in adapter.get_columns_in_relation(people) %}
            {{ column.name }} as p_{{ column.name }},
        {% endfor %} 1 as one from {{ people }}""",
    )
    assert "looped reads sensitive columns in a way that dq cannot follow" in empty.run().err
    assert empty.exported("not_null_looped_p_city") == [{"p_city": ""}]
    assert "SECRET" not in all_that_left(empty)


def test_the_list_of_disclosures_has_each_column_that_the_files_then_have(empty):
    empty.write("people.csv", "id,gbdat,city,dept,pay\n1,1980-01-01,,d1,5\n")
    private = {"config": {"meta": {"pii": True}}, "data_type": "date"}
    ingest = {"dq": {"ingest": {"path": "people.csv"}, "domain": "hr"}}
    source = {"name": "people", "config": {"meta": ingest}, "columns": [{"name": "gbdat"} | private]}
    meta = {"dq": {"row_key": ["id"], "show": ["born"], "owner": "hr@example.com"}}
    view = {
        "name": "staff",
        "config": {"meta": meta},
        "columns": [{"name": "city", "data_tests": ["not_null"]}],
    }
    declared = {"sources": [{"name": "main", "tables": [source]}], "models": [view]}
    empty.write("models/staging/hr/hr.yml", json.dumps(declared))
    empty.write("models/staging/hr/staff.sql", "select *, gbdat as born from {{ source('main', 'people') }}")
    empty.write("tests/dbt/own.sql", "select id, dept, year(born) as year from {{ ref('staff') }}")
    empty.run("--to", "ingest")
    unbuilt = empty.dq("disclosures")
    assert unbuilt.code == 1 and "own is left out" in unbuilt.err

    empty.run()
    listed = list(csv.DictReader(empty.dq("disclosures").out.splitlines()))
    profiled = {(row["table"], row["column"]) for row in listed if row["domain"] == "(all)"}
    assert profiled == set(
        empty.sql(
            "select table_name, column_name from DM.FACT_column_profile where common_values is not null"
        )
    )
    listed = [row for row in listed if row["domain"] != "(all)"]
    of_view = {row["column"]: row for row in listed if row["table"] == "staff"}
    in_files = empty.exported("not_null_staff_city")[0] | empty.exported("own")[0]
    assert {name: row["shown"] for name, row in of_view.items()} == {
        name: "masked" if value == "***" else "clear" for name, value in in_files.items()
    }
    assert list(of_view["born"].values())[2:] == [
        "masked",
        "hr",
        "hr@example.com",
        "people.gbdat is marked",
        "shown",
        "not_null_staff_city",
    ]
    assert {row["shown"] for row in listed if row["table"] == "people"} == {"masked"}


def test_a_mark_on_a_view_also_reaches_the_column_of_its_name_in_the_only_parent():
    models = Models()
    models.add("own", "select id, dept as city from people", ["people"], {"city": Meta(sensitive=True)})
    assert models.masked("people") == {"gbdat", "dept", "city"}


def test_a_rejected_cell_is_masked_if_a_view_of_two_sources_marks_its_column(empty):
    empty.write("a.csv", "id,pay\n1,SECRET\n2,5\n")
    empty.sql("create table b as select '3' as id, 7 as pay")
    loaded = {"name": "a", "config": {"meta": {"dq": {"ingest": {"path": "a.csv"}}}}}
    loaded["columns"] = [{"name": "id"}, {"name": "pay", "data_type": "integer"}]
    view = {"name": "united", "columns": [{"name": "pay", "config": {"meta": {"dq": {"sensitive": True}}}}]}
    declared = {"sources": [{"name": "main", "tables": [loaded, {"name": "b"}]}], "models": [view]}
    empty.write("models/staging/hr/hr.yml", json.dumps(declared))
    selects = (f"select id, pay from {{{{ source('main', '{name}') }}}}" for name in "ab")
    empty.write("models/staging/hr/united.sql", " union all ".join(selects))
    empty.run("--to", "export")
    assert [row["raw_text"] for row in empty.exported("main_a_is_readable")] == ["***"]


def test_a_table_that_a_model_names_without_ref_hands_its_marks_on(empty):
    empty.sql("create table people as select 'SECRET' as gbdat, 'Ulm' as site, null as dept")
    source = {"name": "people", "columns": [{"name": "gbdat", "config": {"meta": {"pii": True}}}]}
    models = {
        "bare": "select gbdat as a, site, dept from people",
        "below": 'select a as b, site, dept from {{ target.schema }}."bare" -- after {{ ref("other") }}',
        "other": "with people as (select 'x' as gbdat, null as dept) select gbdat as a, dept from people",
    }
    tested = [{"name": name, "columns": [{"name": "dept", "data_tests": ["not_null"]}]} for name in models]
    empty.write(
        "models/staging/hr/hr.yml",
        json.dumps({"sources": [{"name": "main", "tables": [source]}], "models": tested}),
    )
    for name, sql in models.items():
        empty.write(f"models/staging/hr/{name}.sql", sql)
    empty.run("--to", "export")
    assert [empty.exported(f"not_null_{name}_dept") for name in models] == [
        [{"a": "***", "site": "Ulm", "dept": ""}],
        [{"b": "***", "site": "Ulm", "dept": ""}],
        [{"a": "x", "dept": ""}],
    ]


@pytest.mark.parametrize("start", ["update {{ this }}", "{{ change(this) }}"])
def test_a_post_hook_that_writes_to_its_model_may_bring_any_value(empty, start):
    empty.write("macros/change.sql", "{% macro change(table) %} update {{ table }} {% endmacro %}")
    empty.sql("create table people as select 'SECRET' as gbdat")
    source = {"name": "people", "columns": [{"name": "gbdat", "config": {"tags": ["PII"]}}]}
    model = {
        "name": "filled",
        "columns": [{"name": "a", "data_tests": [{"accepted_values": {"arguments": {"values": ["x"]}}}]}],
    }
    model["config"] = {
        "materialized": "table",
        "post_hook": start + " set a = gbdat from {{ source('main', 'people') }}",
    }
    empty.write(
        "models/staging/hr/hr.yml",
        json.dumps({"sources": [{"name": "main", "tables": [source]}], "models": [model]}),
    )
    empty.write("models/staging/hr/filled.sql", "select 'x' as a")
    assert "filled reads sensitive columns in a way that dq cannot follow" in empty.run().err
    assert "***" in all_that_left(empty) and "SECRET" not in all_that_left(empty)
