"""Reruns, selections and edits neither lose nor double anything."""

from support.sandbox import counts

RULES = "models/staging/buying/buying.yml"


def files(project):
    return {
        path: path.read_bytes() for path in (project.folder / "output/exports").rglob("*") if path.is_file()
    }


def test_running_a_date_twice_leaves_the_same_facts_and_files(shop):
    shop.run("--date", "2026-03-01")
    first = shop.facts(), shop.sql("from DM.FACT_failed_records order by all"), files(shop)
    shop.run("--date", "2026-03-01")
    assert (shop.facts(), shop.sql("from DM.FACT_failed_records order by all"), files(shop)) == first
    assert len(first[2]) == 3


def test_a_rerun_on_mended_data_removes_its_file_and_no_other(shop):
    shop.run("--date", "2026-03-01")
    shop.write("output/exports/2026-03-01/buying/vendors/my notes.csv", "mine")
    shop.edit("data/vendors.csv", "002,", "002,NO")
    assert counts(shop.run("--date", "2026-03-01").rules["has_country"]) == ("pass", 4, 0, 0)
    assert sorted(path.name for path in files(shop)) == [
        "my notes.csv",
        "vendor_exists.csv",
        "work-list-2026-03-01-buying-no-owner.xlsx",
    ]


def test_a_selection_touches_only_its_rules_and_retires_none(shop):
    shop.run("--date", "2026-03-01")
    shop.edit("data/vendors.csv", "003,FR", "003,")
    (shop.folder / "data/orders.csv").unlink()
    assert list(shop.run("--date", "2026-03-01", "--select", "has_country").rules) == ["has_country"]
    assert [(name, failed) for _, name, _, _, failed, *_ in shop.facts()] == [
        ("has_country", 2),
        ("order_is_unique", 0),
        ("orders_arrive", 0),
        ("vendor_exists", 1),
    ]
    assert sorted(path.suffix for path in files(shop)) == [".csv", ".csv", ".xlsx"]

    shop.run("--date", "2026-03-02", "--select", "has_country")
    assert shop.sql("select count(*) from DM.DIM_quality_rule where is_retired") == [(0,)]
    sql = "select rules_carried, rules_total from DM.FACT_health where health_level = 'overall' and date_key = 20260302"
    assert shop.sql(sql) == [(3, 4)]


def test_edits_keep_a_rules_history_and_removal_retires_it(shop):
    shop.edit(
        RULES,
        "- not_null: {name: has_country}",
        "- not_null: {name: has_country}\n          - accepted_values: {arguments: {values: [DE]}}",
    )
    first = shop.run("--date", "2026-03-01").rules
    key = first["has_country"]["key"]
    shop.edit(RULES, "[DE]", "[DE, FR]")
    shop.edit(
        RULES,
        "{name: has_country}",
        f"{{name: renamed, config: {{meta: {{dq: {{rule_key: {key}, threshold: 0.75}}}}}}}}",
    )
    shop.edit(RULES, "- unique: {name: order_is_unique}", "- not_null: {name: new}")
    second = shop.run("--date", "2026-03-08").rules

    assert (
        second["accepted_values_vendors_land1__DE__FR"]["key"]
        == first["accepted_values_vendors_land1__DE"]["key"]
    )
    assert shop.sql(
        "select rule_name, status, threshold from DM.FACT_data_quality join DM.DIM_quality_rule using (quality_rule_key) "
        "where quality_rule_key = ? order by date_key",
        [key],
    ) == [("renamed", "fail", None), ("renamed", "pass", 0.75)]
    assert shop.sql("select rule_name from DM.DIM_quality_rule where is_retired") == [("order_is_unique",)]


def test_the_cap_cuts_the_rows_and_never_the_count(shop):
    shop.write("data/vendors.csv", "lifnr,land1\n" + "".join(f"{n},\n" for n in range(10)))
    shop.edit("dq.yml", "time_zone:", "max_failing_rows: 3\ntime_zone:")
    rule = shop.run().rules["has_country"]
    assert (rule["rows_failed"], rule["message"]) == (10, "Only 3 of the 10 failing rows are kept.")
    assert len(shop.exported("has_country")) == 3


def test_dm_is_rebuilt_from_history_alone(shop):
    shop.run("--date", "2026-03-01")
    before = shop.facts()
    shop.sql("drop schema DM cascade; drop schema ODS cascade")
    assert shop.run("--from", "model").json["date"] == "2026-03-01"
    assert shop.facts() == before


def test_a_run_of_a_few_rules_hides_no_change_in_the_others(shop):
    shop.run("--date", "2026-03-01")
    shop.run("--date", "2026-03-02", "--select", "order_is_unique")
    shop.write("data/vendors.csv", "lifnr,land1\n001,\n")
    shop.run("--date", "2026-03-03", "--accept-shrink", "LFA1")
    changes = "select health_change from DM.FACT_health where health_level = 'overall' order by date_key"
    assert shop.sql(changes) == [(None,), (0,), (-0.75 / 4,)]
