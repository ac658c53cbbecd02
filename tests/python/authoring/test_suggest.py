"""`dq suggest` adds the rules that a table lacks to its YAML, and changes no other line."""

from difflib import ndiff

import pytest
from support.dirty_orders import dirty_orders, write_csv
from support.sandbox import Sandbox

PROPERTIES = """\
sources:
  - name: raw
    tables:
      - name: orders  # From the shop.
        columns:
          # Checked by hand.
          - name: order_id
            data_tests: [unique, not_null]
          - name: status
            data_tests:
              - accepted_values: {arguments: {values: [a]}, config: {enabled: false}}
          - name: item
            config: {meta: {dq: {sensitive: true}}}
        data_tests:
          - dbt_utils.expression_is_true: {arguments: {expression: "gross = tax + net"}, config: {enabled: false}}
      - name: materials
        config: {meta: {dq: {row_key: [material]}}}
      - name: unbuilt
"""


def shop(project):
    path = write_csv(project.folder / "orders.csv", dirty_orders(1000, seed=3)[0])
    project.sql(f"""
        create schema raw;
        create table raw.orders as
            select * exclude (town, buyer_group) replace (order_id::text as order_id, postcode::text as postcode),
                town as "Town Name", if(order_id % 100 = 0, '', buyer_group) as buyer_group
            from '{path}';
        create table raw.materials as select distinct material from raw.orders where material != 'M-003'""")
    project.write("models/raw.yml", PROPERTIES)
    return project


def printed_counts(out):
    lines = (line.split() for line in out.splitlines())
    return {words[0]: int(words[-1]) for words in lines if words and words[0].startswith("raw_orders_")}


@pytest.fixture
def wide_terminal(monkeypatch):
    monkeypatch.setenv("COLUMNS", "250")


def test_it_adds_what_is_missing_once(empty, wide_terminal):
    project = shop(empty)
    path = project.folder / "models/raw.yml"
    dry = project.dq("suggest", "orders", "--dry-run")
    assert path.read_text() == PROPERTIES
    said = printed_counts(project.dq("suggest", "raw.orders").out)
    assert said == printed_counts(dry.out)
    written = path.read_text()
    assert [line for line in ndiff(PROPERTIES.splitlines(), written.splitlines()) if line[0] == "-"] == []

    checked = project.dq("check", "--json").rules
    assert said == {name: checked[name]["rows_failed"] for name in said}
    claims = {name.removeprefix("raw_orders_"): count for name, count in said.items()}
    assert claims["town_name_follows_postcode"] == claims["item_is_spelt_right"] == 12
    assert claims["buyer_group_is_no_placeholder"] > 12 and claims["material_is_in_materials"] > 0
    assert claims.keys().isdisjoint(
        {"order_id_is_unique", "order_id_is_filled", "status_is_known", "gross_is_the_sum"}
    )
    assert "washer" not in dry.out + written and "Copper" not in dry.out + written

    assert "0 new rules" in project.dq("suggest", "orders").out and path.read_text() == written


def test_only_a_rule_that_says_as_much_stands_in_for_one(empty):
    empty.sql("""
        create schema raw;
        create table raw.customers as select range as customer_id from range(50);
        create table raw.sales as select range as id, range % 51 as customer_id, nullif(range % 40, 7) as gaps,
            case when range < 3 then 9000000 when range < 20 then -999 else 100 + range % 50 end as amount,
            1 + range % 30 as weight
        from range(400)""")
    tests = [
        {"meets_condition": {"arguments": {"column_name": "amount", "condition": "amount <> 13"}}},
        {"meets_condition": {"arguments": {"column_name": "weight", "condition": "weight > 0"}}},
        {"not_null": {"arguments": {"column_name": "gaps"}, "config": {"where": "id > 390"}}},
    ]
    tables = [{"name": "customers"}, {"name": "sales", "data_tests": tests}]
    empty.write("models/raw.yml", {"sources": [{"name": "raw", "tables": tables}]})
    empty.dq("suggest", "sales", "customers")
    failing = {name: rule["rows_failed"] for name, rule in empty.dq("check", "--json").rules.items()}
    assert (failing["raw_sales_amount_is_in_range"], failing["raw_sales_gaps_is_filled"]) == (20, 10)
    assert failing["raw_sales_customer_id_is_in_customers"] == 7
    assert "raw_sales_weight_is_not_negative" not in failing


def test_a_column_that_only_looks_personal_is_neither_named_nor_exported(empty):
    empty.sql("""
        create schema raw;
        create table raw.people as select range as id, ['SECRETa', 'SECRETb'][1 + range % 2] as religion,
            if(range = 5, -61234, 54000 + range) as salary from range(200)""")
    empty.write("models/raw.yml", {"sources": [{"name": "raw", "tables": [{"name": "people"}]}]})
    empty.write(
        "models/staging/a/renamed.sql",
        "select id, religion as grp, salary as amt from {{ source('raw', 'people') }}",
    )
    assert empty.dbt("run", "--select", "renamed").returncode == 0
    printed = empty.dq("suggest", "renamed")
    told = printed.out + (empty.folder / "models/staging/a/renamed.yml").read_text()
    assert "SECRET" not in told and "54" not in told
    [row] = empty.dq("check", "--json").rules["renamed_amt_is_not_negative"]["failing_rows"]
    assert row["amt"] == "***" and "61234" not in str(row)


def test_a_key_that_only_a_sample_shows_is_not_suggested(empty):
    empty.sql(
        "create schema raw; create table raw.orders as select (range // 2)::text as order_id, range from range(900000)"
    )
    empty.write(
        "models/raw.yml",
        PROPERTIES.replace("[unique, not_null]", "[]").replace("- name: item", "- name: range"),
    )
    printed = empty.dq("suggest", "orders", "unbuilt", "--dry-run")
    assert (
        "of its 900,000 rows" in printed.out and "is_filled" in printed.out and "is_unique" not in printed.out
    )
    assert printed.code == 1 and "raw.unbuilt does not exist" in printed.err
    assert "'nothing' matches no table" in empty.dq("suggest", "nothing").err


def test_a_project_without_the_package_gets_only_dbts_tests_on_any_adapter(postgres, tmp_path, wide_terminal):
    project = Sandbox(tmp_path / "project")
    project.write("dbt_project.yml", {"name": "shop", "profile": "dq_monitor"})
    shop(project).move_to(postgres)
    project.write(
        "models/raw.yml",
        PROPERTIES.replace("dbt_utils.expression_is_true", "unique").replace(
            '{expression: "gross = tax + net"}', "{column_name: net}"
        ),
    )
    printed = project.dq("suggest", "orders")
    said = printed_counts(printed.out)
    assert "raw_orders_town_name_follows_postcode" in printed.out.partition("Left out")[2]
    assert {"raw_orders_town_name_is_filled", "raw_orders_material_is_in_materials"} < said.keys()
    checked = project.dq("check", "--json").rules
    assert said == {name: checked[name]["rows_failed"] for name in said}
