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
