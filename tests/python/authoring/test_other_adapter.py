"""`dq check` on a dbt project that knows nothing of dq, on a real PostgreSQL, as a role that may only select."""

import json
from datetime import datetime
from zoneinfo import ZoneInfo

import pytest
from support.sandbox import Sandbox, counts

from dq_monitor.warehouse.adapter import dialect, warehouse

SECRET = "S3CR3T"
LONG = "a_column_whose_name_is_far_longer_than_the_sixty_three_bytes_that_are_kept"
ZONE = "Pacific/Kiritimati" if datetime.now(ZoneInfo("UTC")).hour >= 11 else "Etc/GMT+12"
TABLES = f"""
    create schema raw;
    create table raw.customers as select * from (values
        (1, 'DE', '{SECRET}-1', 'Rot 5%'), (2, null, '{SECRET}-2', 'ann@example.com'), (3, 'FR', '{SECRET}-2', null)
    ) as t(id, country, pin, "Remark");
    create table raw.orders as
        select n as id, n % 5 as customer_id, n - 3 as amount, current_timestamp as at from generate_series(1, 1000) n;
    create table raw.logins as select cast('bob@example.com' as varchar(40)) as handle, null as seen;
    create table raw.twins as select 1 as amount, null as "Amount";
    create table raw.long as select '{SECRET}' as {LONG}, null as other;
    create table raw.wide as select {", ".join(f"null as c{n}" for n in range(1600))};"""
PROPERTIES = f"""
sources:
  - name: raw
    tables:
      - name: customers
        columns: [{{name: pin, config: {{meta: {{dq: {{sensitive: true}}}}}}}}]
      - name: orders
        config: {{loaded_at_field: at, freshness: {{warn_after: {{count: 2, period: hour}}}}}}
      - name: logins
        columns:
          - {{name: handle, data_tests: [unique, not_null]}}
          - {{name: seen, data_tests: [not_null: {{name: was_seen}}]}}
      - name: twins
        columns: [{{name: Amount, data_tests: [not_null: {{name: twin_is_filled}}]}}]
      - name: long
        columns:
          - {{name: {LONG}, config: {{meta: {{dq: {{sensitive: true}}}}}}}}
          - {{name: other, data_tests: [not_null: {{name: beside_a_long_name}}]}}
      - name: wide
        columns: [{{name: c7, data_tests: [not_null: {{name: in_a_wide_table}}]}}]
models:
  - name: customers
    columns:
      - {{name: id, data_tests: [unique, not_null]}}
      - {{name: country, data_tests: [not_null: {{name: has_country}}]}}
      - name: pin
        data_tests:
          - unique: {{name: pin_is_unique}}
          - is_positive: {{name: pin_is_a_number}}
  - name: orders
    config: {{meta: {{dq: {{monitors: [{{kind: volume, time_column: at, name: order_volume}}]}}}}}}
    columns:
      - {{name: id, data_tests: [unique, not_null]}}
      - {{name: amount, data_tests: [is_positive: {{name: amount_is_positive}}]}}
      - name: at
        data_tests:
          - not_null: {{name: ordered_today, config: {{where: "cast(at as date) = current_date"}}}}
      - name: customer_id
        data_tests:
          - relationships: {{name: customer_exists, arguments: {{to: ref('customers'), field: id}}}}
          - is_known: {{name: customer_is_known}}
"""
MACROS = """
{% test is_positive(model, column_name) %}
    select * from {{ model }} where cast({{ column_name }} as int) <= 0
{% endtest %}
{% test is_known(model, column_name) %}
    select * from {{ model }} as one
    where not exists (select 1 from {{ ref('customers') }} as known where known.id = one.{{ column_name }})
{% endtest %}"""
OBJECTS = "select (select count(*) from pg_class), (select count(*) from pg_namespace)"


@pytest.fixture(scope="module")
def shop(postgres, tmp_path_factory):
    shop, database = Sandbox(tmp_path_factory.mktemp("adapter")), postgres.new_database()
    # Just now, that zone has another date than UTC.
    database.sql(f"{TABLES} alter database {database.name} set timezone = '{ZONE}'")
    shop.server = database
    database.write_profile(shop.folder, "shop", nowhere=database.output(dbname="absent", retries=0))
    shop.write("dbt_project.yml", {"name": "shop", "profile": "shop"})
    shop.write("models/customers.sql", "select * from {{ source('raw', 'customers') }}")
    shop.write(
        "models/orders.sql", "{{ config(materialized='table') }} select * from {{ source('raw', 'orders') }}"
    )
    shop.write("models/shop.yml", PROPERTIES)
    shop.write("macros/tests.sql", MACROS)
    shop.write("tests/odd_remarks.sql", "select * from {{ ref('customers') }} where \"Remark\" like '%5\\%'")
    for name, condition in {
        "dated": """to_char(at, '"add"') = 'add'""",
        "not_dated": "to_char(at, '%m') = '%m'",
    }.items():
        shop.write(
            f"macros/{name}.sql",
            f"{{% test {name}(model) %}} select * from {{{{ model }}}} where {condition} {{% endtest %}}",
        )
    shop.edit(
        "models/shop.yml",
        "  - name: orders\n    config: {meta",
        "  - name: orders\n    data_tests: [dated, not_dated]\n    config: {meta",
    )
    shop.write("tests/whole_rows.sql", "select people.to_jsonb as x from {{ ref('customers') }} as people")
    assert (built := shop.dbt("run", "--target", "owner")).returncode == 0, built.stdout
    shop.objects = database.sql(OBJECTS)
    shop.checked = shop.dq("check", "--json", "--rows", 5)
    return shop


def test_it_counts_rows_and_creates_nothing(shop):
    expected = {
        "has_country": ("fail", 3, 1, 0),
        "pin_is_unique": ("fail", 3, 2, 0),
        "amount_is_positive": ("fail", 1000, 3, 0),
        "customer_exists": ("fail", 1000, 400, 0),
        # It stays in its `where`, where the server can join.
        "customer_is_known": ("fail", None, 400, None),
        "odd_remarks": ("fail", None, 1, None),
        # sqlglot would change their formats.
        "dated_orders_": ("fail", None, 1000, None),
        "not_dated_orders_": ("fail", None, 1000, None),
        "whole_rows": ("fail", None, 3, None),
        "ordered_today": ("pass", 1000, 0, 0),
        "in_a_wide_table": ("fail", 1, 1, 0),
    }
    rules = shop.checked.rules
    assert {name: counts(rules[name]) for name in expected} == expected
    assert [name for name, rule in rules.items() if rule["status"] == "error"] == ["pin_is_a_number"]
    assert [rule["status"] for name, rule in rules.items() if "fresh" in name] == ["pass"]
    assert "order_volume" in rules and "not built yet" not in shop.checked.err
    assert shop.server.sql(OBJECTS) == shop.objects


def test_it_shows_rows_and_no_sensitive_value(shop):
    rules = shop.checked.rules
    assert rules["pin_is_unique"]["failing_rows"][0]["pin"] == "***"
    assert rules["odd_remarks"]["failing_rows"] == [
        {"id": "1", "country": "DE", "pin": "***", "Remark": "Rot 5%"}
    ]
    assert rules["was_seen"]["failing_rows"] == [{"handle": "***", "seen": None}]
    assert len(rules["in_a_wide_table"]["failing_rows"][0]) == 1600
    assert "withheld" in rules["pin_is_a_number"]["message"]
    assert not any(text in shop.checked.out + shop.checked.err for text in (SECRET, "@example.com"))


def test_only_some_of_many_failing_rows_are_fetched_and_all_are_counted(shop, monkeypatch):
    monkeypatch.setattr(warehouse, "MAX_FETCHED_ROWS", 250)
    printed = shop.dq("check", "--select", "customer_exists customer_is_known")
    assert "dbt test" not in printed.out and printed.out.count("400") >= 2, printed.out
    rows = shop.checked.rules["customer_exists"]["failing_rows"]
    assert len(rows) == 5 and {row["customer_id"] for row in rows} <= {"0", "4"}


@pytest.mark.parametrize(
    ("name", "status", "reason"),
    [("twin_is_filled", "pass", "letter case"), ("beside_a_long_name", "fail", "63 bytes")],
)
def test_dbt_judges_a_table_whose_columns_could_be_mistaken(shop, name, status, reason):
    rule = shop.checked.rules[name]
    assert (
        rule["status"] == status and "verdict of `dbt test`" in rule["message"] and reason in rule["message"]
    )


@pytest.mark.parametrize("lacking", ["a proof", "a dialect"])
def test_dbt_judges_all_on_an_engine_that_dq_cannot_rely_on(shop, monkeypatch, lacking):
    if lacking == "a proof":
        monkeypatch.setattr(dialect.AdapterDialect, "as_bit", lambda _, sql: f"(1 - cast(({sql}) as int))")
    else:
        start = dialect.AdapterDialect.__init__
        monkeypatch.setattr(dialect.AdapterDialect, "__init__", lambda it, _, *ask: start(it, "novel", *ask))
    rules = shop.dq("check", "--json", "--select", "has_country odd_remarks ordered_today").rules
    assert [rule["status"] for _, rule in sorted(rules.items())] == ["fail", "fail", "pass"]
    assert all("verdict of `dbt test`" in rule["message"] for rule in rules.values())


def test_a_baseline_tells_the_new_row(shop, tmp_path):
    (tmp_path / "base.json").write_text(shop.checked.out)
    shop.server.sql("insert into orders values (1001, 1, -7, now())")
    try:
        options = ["--markdown", tmp_path / "comment.md", "--junit", tmp_path / "junit.xml", "--json"]
        rules = shop.dq("check", "--select", "orders", "--baseline", tmp_path / "base.json", *options).rules
    finally:
        shop.server.sql("delete from orders where id = 1001")
    assert rules["amount_is_positive"]["new_rows"] == [{"id": "1001", "amount": "-7"}]
    assert rules["amount_is_positive"]["change"] == "worse" and rules["customer_exists"]["rows_new"] in (
        0,
        None,
    )
    assert all("amount_is_positive" in (tmp_path / name).read_text() for name in ("comment.md", "junit.xml"))


def test_such_a_target_is_no_baseline(shop):
    assert "a file from `dq check --json`" in shop.dq("check", "--baseline", "owner").refusal()


def test_the_explained_sql_runs(shop):
    [one] = json.loads(shop.dq("check", "--explain", "--json", "--select", "has_country").out)["passes"]
    assert sum(row[-1] for row in shop.server.sql(one["sql"])) == 3


def test_a_failed_connection_is_one_error(shop):
    printed = shop.dq("check", "--target", "nowhere")
    assert printed.code == 1 and "Cannot connect to target 'nowhere'" in printed.err and not printed.out


@pytest.mark.parametrize("command", [["run"], ["demo"], ["status"], ["alerts"], ["query", "select 1"]])
def test_other_commands_refuse_before_they_write(shop, command):
    assert "only `dq check`" in shop.dq(*command).refusal()
    assert not {"output", "data"} & {path.name for path in shop.folder.iterdir()}


def test_an_edited_view_is_judged_by_its_new_sql(shop):
    shop.edit("models/customers.sql", "}}", "}} where id != 2")
    printed = shop.dq("check", "--json", "--select", "has_country pin_is_unique")
    assert [counts(rule) for rule in printed.rules.values()] == [("pass", 2, 0, 0)] * 2
    assert "not built yet: customers" in printed.err


def test_the_package_brings_its_tests_and_builds_no_model(shop, tmp_path):
    project = shop.copy_to(tmp_path / "with_package")
    project.write("packages.yml", {"packages": [{"local": ".dq/dq_core"}]})
    assert project.dq("deps").code == 0
    listed = project.dbt("ls", "--quiet", "--resource-type", "model")
    assert listed.stdout.split() == ["shop.customers", "shop.orders"]
