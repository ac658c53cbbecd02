"""Each kind of rule gives on Spark the counts, failing rows and row ids that it gives on DuckDB."""

import os
from contextlib import closing
from datetime import datetime

import pytest
import test_against_oracle as oracle
from support.discovered_cases import CASES
from support.on_spark import checked, copy_tables, differences
from support.sandbox import Sandbox, counts

from dq_monitor.project import Project
from dq_monitor.quality.monitors.measurement import Measurement
from dq_monitor.quality.rules.definitions import define_rules
from dq_monitor.quality.rules.reader import read_rules

E, U = "dbt_expectations.expect_", "dbt_utils."
TABLES = {
    "things": r"""
        select range as id, range % 2 = 0 as flag, range // 2 as pair, 'C:\temp' as path, ['DE', 'XX', null][1 + range % 3] as country,
            ['12345', '12345' || chr(10), 'İ ${env:HOME}', 'it''s \d', null, 'DE89 3704 0044 0532 0130 00'][1 + range % 6] as code,
            ['20260228', '2026', '20260230', chr(160), null][1 + range % 5] as sap_day,
            [' 12.50- ', '-1', '1e3', chr(160) || '7'][1 + range % 4] as sap_number,
            date '2026-01-01' + range::int as first_day, first_day + (range % 3)::int as last_day
        from range(14)""",
    "patterns": r"from (values ('DE', '\d{5}|(?i)[[:alpha:]]+.s\s.d', '(?=1)'), ('XX', '.+', '')) as t(country, form, odd)",
    "typed": """
        select 1e7::double * range as number, 0.1::float as small, 0::decimal(20, 9) as exact, '\\xAA'::blob as bytes,
            timestamptz '2026-07-01 10:00:00+00' as instant, timestamp '2026-03-29 02:30:00.5' as local,
            [1e-5::double, null] as list, {'a b': 'x,y'} as nested, map {'k': range} as pairs, null::text as "a`b ${c}"
        from range(3)""",
    "events": """
        select timestamptz '2026-03-20 00:10:00+00' + to_minutes(range * 97) as instant, instant::timestamp as local,
            instant::date as day, ['A', 'B', null][1 + range % 3] as system, 1e7::double * (range % 2) as size,
            if(range = 5, 1e9, range % 40)::double as amount
        from range(200) union all by name select 'A' as system""",
}
DISCOVERED = {name: case for name, case in CASES.items() if case.expected[0] == "fail"}
TABLES |= {name: f"from (values {case.rows}) as t({case.columns})" for name, case in DISCOVERED.items()}
THINGS, PATTERNS = "source('main', 'things')", "source('main', 'patterns')"
CODE, BY_COUNTRY = {"column_name": "code"}, {"to": PATTERNS, "key": "country", "by": "country"}
# By table and name: a test and its arguments. Each fails.
RULES = {
    "things": {
        "pattern": ("matches_pattern", CODE | {"pattern": r"\d{5}|İ \${env:HOME}"}),
        "pattern_in": ("matches_pattern_in", CODE | BY_COUNTRY | {"field": "form"}),
        "regex": (E + "column_values_to_match_regex", CODE | {"regex": r"^\x49|5$", "flags": "i"}),
        "values": ("accepted_values", CODE | {"values": ["İ ${env:HOME}", r"it's \d", "12345"]}),
        "backslash": (U + "not_accepted_values", {"column_name": "path", "values": [r"C:\temp"]}),
        "iban": ("is_iban", CODE),
        "country": ("is_country_code", {"column_name": "country"}),
        "readable": ("has_readable_values", {"dates": ["sap_day"], "numbers": ["sap_number"]}),
        "condition": ("meets_condition", {"condition": "flag"}),
        "exists": ("exists_in", {"column_name": "id", "to": THINGS, "field": "pair", "within": ["country"]}),
        "absent": ("absent_from", {"column_name": "id", "to": THINGS, "field": "pair", "to_condition": "(flag)"}),
        "sums": ("sums_to_zero", {"amount": "id % 3 - 1", "per": ["pair"]}),
        "periods": ("periods_do_not_overlap", {"valid_from": "first_day", "valid_to": "last_day", "per": ["pair"]}),
        "recent": ("has_recent_rows", {"column_name": "first_day", "days": 3}),
        "mirror": ("mirrors_source", {"source_table": PATTERNS, "columns": ["country"]}),
        "query": ("returns_no_rows", {"query": "select * from {{ source('main', 'typed') }}"}),
        "sequence": (U + "sequential_values", {"column_name": "nullif(last_day, first_day)", "datepart": "day"}),
        "row_count": (U + "equal_rowcount", {"compare_model": PATTERNS}),
    },
    "magnitude": {"exact_mean": (E + "column_mean_to_be_between", {"column_name": "x", "max_value": 1})},
    "typed": {
        "any_type": ("meets_condition", {"condition": "number = 0"}),
        "nested_key": (U + "unique_combination_of_columns", {"combination_of_columns": ["list", "nested"]}),
        "mean": (E + "column_mean_to_be_between", {"column_name": "number", "max_value": 1, "group_by": ["instant"]}),
    },
}  # fmt: skip
RULES |= {
    name: RULES.get(name, {})
    | {
        name: (
            case.test,
            case.arguments | ({"to": f"source('main', '{name}')"} if "to" in case.arguments else {}),
        )
    }
    for name, case in DISCOVERED.items()
}
REFUSED = {
    "lookaround": ("matches_pattern", CODE | {"pattern": "(?=1).*"}),
    "known_lookaround": (E + "column_values_to_match_regex", CODE | {"regex": "(?=1)"}),
    "lookaround_in": ("matches_pattern_in", CODE | BY_COUNTRY | {"field": "odd"}),
}
UNREADABLE = {"bad_cast": ("meets_condition", {"condition": "cast(sap_day || 'x' as integer) > 0"})}
UNREADABLE["unlike"] = ("agrees_with", {"to": THINGS, "join_on": ["id"], "columns": {"pair": "pair || '.4'"}})
SERIES = [
    {"kind": "volume", "grain": "hour", "segment_by": "system"},
    {"kind": "volume", "grain": "week", "time_column": "day", "where": "system = 'A'"},
    {"kind": "volume", "grain": "hour", "time_column": "local", "segment_by": "size"},
    {"kind": "volume", "time_column": None},
    {"kind": "metric", "measure": "avg(amount)"},
    {"kind": "distribution", "column": "amount", "grain": "week"},
    {"kind": "distribution", "column": "system"},
    {"kind": "arrival", "by": "08:00"},
]
COMPARING = [
    {"kind": "outliers", "name": "outliers", "column": "amount"},
    {"kind": "agreement", "name": "agreement", "to": "source('main', 'events')", "to_where": "amount < 100"}
    | {"measure": "sum(amount)", "segment_by": "system", "lag": "6h"},
]
# The other tables of the oracle take minutes.
ORACLE_TABLES = list(oracle.LAYOUTS) if os.environ.get("DQ_TEST_WHOLE_ORACLE") else ["segmented"]


@pytest.fixture(scope="module")
def project(spark, tmp_path_factory):
    project = Sandbox.create(tmp_path_factory.mktemp("spark_rules") / "project")
    project.sql(
        "create schema lake;" + ";".join(f"create table lake.{name} as {sql}" for name, sql in TABLES.items())
    )
    series = [one | {"name": f"series_{n}"} for n, one in enumerate(SERIES)]
    monitors = {"time_column": "instant", "monitors": series + COMPARING}
    tables = [{"name": "patterns"}, {"name": "events", "config": {"meta": {"dq": monitors}}}]
    for table, rules in (RULES | {"things": RULES["things"] | REFUSED | UNREADABLE}).items():
        tests = [{kind: {"name": name, "arguments": given}} for name, (kind, given) in rules.items()]
        tables.append({"name": table, "data_tests": tests})
    project.write("models/rules.yml", {"sources": [{"name": "main", "schema": "lake", "tables": tables}]})
    copy_tables(spark.attach(project), spark)
    return project


def test_rules_find_the_same_rows(project):
    options = [word for name in ("series_*", *REFUSED, *UNREADABLE) for word in ("--exclude", name)]
    on_duckdb, on_spark = checked(project, *options), checked(project, *options, "--target", "spark")
    assert [name for name, rule in on_duckdb.items() if not rule["row_digests"]] == []
    assert differences(on_spark, on_duckdb) == {}


def test_a_pattern_that_is_refused_is_an_error_that_names_the_construct(project):
    rules = checked(project, "--target", "spark", "--select", " ".join(REFUSED))
    for name in REFUSED:
        assert rules[name]["status"] == "error" and "the lookaround (?=" in rules[name]["message"], rules[
            name
        ]


def test_a_cast_that_fails_is_an_error_although_dbt_would_pass_it(project):
    rule = checked(project, "--target", "spark", "--select", "bad_cast")["bad_cast"]
    assert rule["status"] == "error" and "CAST_INVALID_INPUT" in rule["message"]


def test_a_text_is_not_rounded_to_agree_with_a_number(project):
    rule = checked(project, "--target", "spark", "--select", "unlike")["unlike"]
    assert rule["status"] == "error" and "DATATYPE_MISMATCH" in rule["message"]


def test_monitors_measure_the_same(project):
    def measured(target):
        opened = Project(project.folder, target=target)
        tests = sorted(opened.select_tests("series_*"), key=lambda test: test.name)
        with closing(opened.open_warehouse(read_only=True)) as warehouse:
            rules = read_rules(opened, warehouse, tests, define_rules(opened))
            as_of = datetime(2026, 4, 5, 12, tzinfo=opened.settings.time_zone)
            measurement = Measurement(rules, as_of, warehouse.dialect)
            rows = warehouse.rows(measurement.sql)
        # The engines' `exp` can differ in its last digit, and so can the edge of a bucket.
        return measurement.split(
            [tuple(float(f"{v:.12g}") if type(v) is float else v for v in row) for row in rows]
        )

    on_duckdb = measured("local")
    assert len(on_duckdb) == len(SERIES) and all(one.readings for one in on_duckdb)
    assert measured("spark") == on_duckdb


def test_random_rules_give_the_oracles_counts_and_duckdbs_rows(spark, tmp_path, monkeypatch):
    project = oracle.build_project(tmp_path / "project")
    copy_tables(spark.attach(project), spark)
    selection = "--select", " ".join(f"source:raw.{table}" for table in ORACLE_TABLES)
    on_spark = checked(project, *selection, "--target", "spark")
    rules = {name: rule for name, rule in oracle.RULES.items() if rule.table in ORACLE_TABLES}
    expected = {name: oracle.tally(fails for _, fails in oracle.judged(rule)) for name, rule in rules.items()}
    assert {name: counts(rule)[1:] for name, rule in on_spark.items()} == expected
    assert differences(on_spark, checked(project, *selection)) == {}

    # A large table's repeated keys are found in another way.
    monkeypatch.setattr("dq_monitor.warehouse.spark.warehouse.LARGE", "")
    selection = (
        "--select",
        " ".join(name for name, rule in oracle.RULES.items() if "unique" in rule.check.test),
    )
    assert "dq_listed" in project.dq("check", "--explain", *selection, "--target", "spark").out
    assert differences(checked(project, *selection, "--target", "spark"), checked(project, *selection)) == {}
