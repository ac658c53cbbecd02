"""dq on someone else's dbt project, with no edit to it."""

import duckdb
import pytest
from support.sandbox import Sandbox, counts

FILES = {
    "dbt_project.yml": """
        name: shop
        profile: warehouse
        model-paths: [sql]
        vars: {statuses: [open]}
        models: {shop: {marts: {+materialized: table, +schema: marts}}}
    """,
    "config/profiles.yml": """
        warehouse:
          target: "{{ env_var('SHOP_TARGET', 'laptop') }}"
          outputs:
            laptop:
              type: duckdb
              path: "{{ env_var('SHOP_DB', 'db/shop.db.duckdb') }}"
              schema: analytics
              attach: [{path: db/legacy.duckdb, alias: legacy, read_only: true}]
    """,
    "macros/names.sql": """
        {% macro generate_schema_name(custom, node) %}their_{{ custom or target.schema }}{% endmacro %}
        {% test positive(model, column_name) %} select * from {{ model }} where {{ column_name }} <= 0 {% endtest %}
    """,
    "seeds/domains.csv": "host\na.example\na.example\n",
    "seeds/orders.csv": "id,status,amount\n1,open,5\n2,lost,-1\n3,lost,-2\n3,open,4\n",
    "files/rates.csv": "rate\n1\n1\n1\n",
    "sql/staging/sales/stg_orders.sql": "{{ config(materialized='ephemeral') }} select * from {{ ref('orders') }}",
    "sql/marts/sales_v1.sql": "select * from {{ ref('stg_orders') }}",
    "sql/marts/sales_v2.sql": "select * from {{ ref('stg_orders') }} where status = 'open'",
    "snapshots/kept.yml": """
        snapshots:
          - name: kept
            relation: ref('sales')
            config: {unique_key: id, strategy: check, check_cols: all}
            columns: [{name: amount, data_tests: [{accepted_values: {name: on_snapshot, arguments: {values: [5]}}}]}]
    """,
    "sql/all.yml": """
        version: 2
        sources:
          - name: old
            database: legacy
            schema: main
            tables: [{name: customers, identifier: CUST, columns: [{name: id, tests: [not_null]}]}]
          - name: disk
            meta: {external_location: "files/{name}.csv"}
            tables: [{name: rates, columns: [{name: rate, tests: [{unique: {name: on_file}}]}]}]
        seeds:
          - name: domains
            columns: [{name: host, tests: [{unique: {name: on_seed}}]}]
        models:
          - name: stg_orders
            meta: {owner: theirs}
            columns:
              - name: status
                tests:
                  - accepted_values: {name: on_ephemeral, values: "{{ var('statuses') }}", severity: warn}
              - name: amount
                tests:
                  - not_null: {name: switched_off, config: {enabled: false}}
          - name: sales
            versions: [{v: 1}, {v: 2}]
            columns:
              - name: amount
                tests: [positive]
              - name: id
                tests:
                  - relationships: {to: "source('old', 'customers')", field: id, where: amount > 0}
    """,
}


class Theirs(Sandbox):
    @property
    def database(self):
        return self.folder / "db/shop.db.duckdb"

    def dq(self, *arguments):
        return super().dq(*arguments, "--profiles-dir", self.folder / "config")


@pytest.fixture(scope="module")
def theirs(tmp_path_factory):
    project = Theirs(tmp_path_factory.mktemp("theirs"))
    for name, contents in FILES.items():
        project.write(name, contents)
    project.database.parent.mkdir()
    with duckdb.connect(project.folder / "db/legacy.duckdb") as legacy:
        legacy.execute("create table CUST as from (values (1), (null)) as t(id)")
    built = project.dbt("build", "--profiles-dir", "config", "--exclude-resource-type", "test")
    assert built.returncode == 0, built.stdout
    return project


def own_files(project):
    ours = {"target", "output", "db"}
    return {
        p: p.read_bytes()
        for p in project.folder.rglob("*")
        if p.is_file() and p.relative_to(project.folder).parts[0] not in ours
    }


def test_every_kind_of_table_is_counted_by_rows(theirs):
    checked = theirs.dq("check", "--json")
    found = {
        name.split("__")[0]: (rule["domain"], rule["dimension"], *counts(rule)[1:])
        for name, rule in checked.rules.items()
    }
    assert found == {
        "source_not_null_old_customers_id": ("old", "completeness", 2, 1, 0),
        "on_file": ("disk", "uniqueness", 3, 3, 0),
        "on_seed": ("shop", "uniqueness", 2, 2, 0),
        "on_ephemeral": ("sales", "validity", 4, 2, 0),
        "on_snapshot": ("shop", "validity", 2, 1, 0),
        "positive_sales_v1_amount": ("shop", "validity", 4, 2, 0),
        "positive_sales_v2_amount": ("shop", "validity", 2, 0, 0),
        "relationships_sales_v1_id": ("shop", "consistency", 2, 1, 0),
        "relationships_sales_v2_id": ("shop", "consistency", 2, 1, 0),
    }
    assert checked.code == 1


def test_a_run_builds_ours_beside_theirs_and_touches_nothing_else(theirs):
    theirs.sql("insert into their_marts.sales_v2 values (9, 'open', -9)")
    try:
        files = own_files(theirs)
        assert theirs.run().rules["positive_sales_v2_amount"]["rows_failed"] == 1
        assert theirs.exported("positive_sales_v2_amount") == [{"id": "9", "status": "open", "amount": "-9"}]
    finally:
        theirs.sql("delete from their_marts.sales_v2 where id = 9")
    assert own_files(theirs) == files
    schemas = {name for (name,) in theirs.sql("select schema_name from duckdb_tables()")}
    assert schemas == {"their_analytics", "their_marts", "DM", "DQ_HISTORY"}
    assert theirs.sql("select count(*) from DM.DIM_domain where domain_name like '%example'") == [(0,)]


def test_a_test_that_the_project_overrides_means_what_they_made_it_mean(shop):
    shop.write(
        "macros/own.sql",
        "{% test not_null(model, column_name) %} select * from {{ model }} where {{ column_name }} = 'DE' {% endtest %}",
    )
    assert counts(shop.run("--to", "scan").rules["has_country"]) == ("fail", 3, 2, 1)


def test_a_where_that_the_project_rewrites_is_not_taken_as_written(shop):
    shop.write(
        "macros/own.sql",
        "{% macro get_where_subquery(r) %}(select * from {{ r }} where {{ (config.get('where') or 'true') | replace('EARLY', \"lifnr < '002'\") }}) as dbt_subquery{% endmacro %}",
    )
    shop.edit(
        "models/staging/buying/buying.yml",
        "{name: has_country}",
        "{name: has_country, config: {where: EARLY}}",
    )
    rule = shop.run("--to", "scan").rules["has_country"]
    assert (rule["status"], rule["rows_failed"]) == ("pass", 0)


def test_a_test_of_ours_that_has_no_short_name_there_says_how_to_get_it(empty):
    (empty.folder / "macros/dq.sql").unlink()
    table = {
        "name": "t",
        "columns": [{"name": "a", "data_tests": [{"has_no_misspellings": {"name": "spelt"}}]}],
    }
    empty.write("models/t.yml", {"sources": [{"name": "main", "tables": [table]}]})
    empty.sql("create table t as select 'x' as a")
    message = empty.dq("check", "--json").rules["spelt"]["message"]
    assert message.startswith("Write dq_core.has_no_misspellings in models/t.yml")
