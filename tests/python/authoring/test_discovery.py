"""Suggested rules find planted defects and little else, say what is right, and hold on further clean rows."""

import pytest
from openpyxl import load_workbook
from support.dirty_orders import clean_orders, dirty_orders, write_csv
from support.sandbox import Sandbox

ROWS, TRUTH = dirty_orders(1000, seed=1)
FINDERS = {
    "status": "orders_status_is_known",
    "town": "orders_town_follows_postcode",
    "item": "orders_item_is_spelt_right",
    "reference": "orders_reference_is_well_formed",
    "buyer_group": "orders_buyer_group_is_no_placeholder",
    "price": "orders_price_is_usual_for_material",
    "weight": "orders_weight_is_in_range",
    "gross": "orders_gross_is_the_sum",
    "shipped_on": "orders_shipped_on_is_not_before_ordered_on",
    "checked_on": "orders_checked_on_is_no_placeholder",
}
CORRECTED = ("status", "town", "item", "reference")


def planted(column):
    return {order: right for (order, name), right in TRUTH.items() if name == column}


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    project = Sandbox.create(tmp_path_factory.mktemp("discovery") / "project")
    project.added = project.dq("add", write_csv(project.folder / "orders.csv", ROWS), "--domain", "sales")
    project.rules = project.run().rules
    return project


@pytest.mark.parametrize("column", FINDERS)
def test_each_kind_of_defect_is_found_and_some_are_corrected(project, column):
    found = {row["order_id"]: row.get("dq_suggestion") for row in project.exported(FINDERS[column])}
    assert found.keys() == planted(column).keys()
    assert found == planted(column) if column in CORRECTED else not any(found.values())


def test_no_rule_fails_a_clean_row(project):
    failing = [name for name, rule in project.rules.items() if rule["status"] != "pass"]
    assert {row["order_id"] for name in failing for row in project.exported(name)} == {
        order for order, _ in TRUTH
    }


def test_bare_dbt_fails_the_same_rules(project):
    assert project.dbt("test", "--select", "stg_sales__orders").returncode == 0
    in_dbt = project.dbt_results()
    assert {name: result["status"] == "pass" for name, result in in_dbt.items()} == {
        name: project.rules[name]["status"] == "pass" for name in in_dbt
    }
    assert in_dbt[FINDERS["town"]]["failures"] == in_dbt[FINDERS["item"]]["failures"] == 12


def test_the_work_list_has_the_correction_and_its_reason(project):
    [path] = project.folder.glob("output/exports/*/sales/*.xlsx")
    headings, *rows = load_workbook(path)["Orders"].iter_rows(min_row=4, values_only=True)
    listed = [dict(zip(headings, row, strict=True)) for row in rows]
    suggested = {(one["order_id"], one["Field"].split()[0]): one for one in listed if one["Suggested value"]}
    assert {cell: one["Suggested value"] for cell, one in suggested.items()} == {
        cell: right for cell, right in TRUTH.items() if cell[1] in CORRECTED
    }
    assert all(one["Why that value"] for one in suggested.values())


def test_a_column_that_becomes_sensitive_loses_its_stored_corrections_too(project, tmp_path):
    project = project.copy_to(tmp_path / "project")
    for column in ("town", "status"):
        marked = f"      - name: {column}\n        config: {{meta: {{dq: {{sensitive: true}}}}}}\n        data_tests"
        project.edit(
            "models/staging/sales/stg_sales__orders.yml",
            f"      - name: {column}\n        data_tests",
            marked,
        )
    project.run()
    stored = project.sql(
        "select attempt_id, row_values ->> 'dq_suggestion' from DQ_HISTORY.failing_rows where row_values ->> 'town' = '***'"
    )
    assert len({attempt for attempt, _ in stored}) == 2 and {value for _, value in stored} == {"***"}
    assert "dq_suggestion" not in project.exported(FINDERS["status"])[0]


def test_rules_from_half_a_clean_table_hold_on_the_other_half(empty):
    rows = list(clean_orders(1000, seed=2))
    path = write_csv(empty.folder / "orders.csv", rows[:500])
    empty.dq("add", path, "--domain", "sales")
    write_csv(path, rows[500:])
    rules = empty.run("--to", "scan").rules
    assert {FINDERS[name] for name in ("status", "town", "price", "gross", "shipped_on")} < rules.keys()
    assert [name for name, rule in rules.items() if rule["status"] != "pass"] == []
