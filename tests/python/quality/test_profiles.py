"""A profile's figures, the check for gross changes, and causes, on tables without a project."""

import json
import random
from collections import Counter
from contextlib import closing
from dataclasses import replace
from math import ceil
from zoneinfo import ZoneInfo

import pytest
from support.profiled_tables import (
    HOLDINGS,
    STEADY,
    causes_of,
    judged_runs,
    profiles_of,
    random_failures,
    steady_table,
)

from dq_monitor.history.records import PROFILE_VALUES
from dq_monitor.warehouse import open_local_duckdb

pytestmark = pytest.mark.quick

# It is valid on every engine. Plant 1200 has 4% of the rows, and the last ten days have a tenth.
ORDERS = """
    select n as id, case when n % 25 = 0 then '1200' else concat('P-', n % 3) end as plant,
        date '2025-08-05' + cast(floor(n * 100 / {rows}) as int) as created, nullif(n % 7, 0) as lot,
        concat('u', n % 11, '@example.com') as contact, cast(n % 1009 as double) + 0.5 as luck
    from (select id as n from range({rows}) as t(id)) as numbered"""
IN_PLANT = "(id % 25 = 0 and luck < 500 or luck < 2)"


@pytest.fixture(scope="module")
def warehouse(tmp_path_factory):
    with closing(
        open_local_duckdb(tmp_path_factory.mktemp("profiles") / "made.duckdb", ZoneInfo("UTC"))
    ) as opened:
        yield opened


@pytest.mark.parametrize("seed", range(12))
def test_the_figures_are_those_of_plain_python(warehouse, seed):
    draw = random.Random(seed)
    pool = [None, *(draw.randint(-50, 900) for _ in range(draw.choice([2, 9, 200])))]
    values = draw.choices(pool, k=draw.randint(12, 150))
    listed = ", ".join(f"({'null' if value is None else value})" for value in values)
    found = profiles_of(warehouse, f"select x::int as x from (values {listed}) as t(x)")["x"]
    filled = sorted(value for value in values if value is not None)
    assert (found.rows_profiled, found.rows_filled, found.distinct_count) == (
        len(values),
        len(filled),
        len(set(filled)),
    )
    quantiles = [found.min_value, found.lower_quartile, found.median, found.upper_quartile, found.max_value]
    assert quantiles == [str(filled[max(ceil(len(filled) * n / 4) - 1, 0)]) for n in range(5)]
    assert dict(json.loads(found.common_values)) == {str(v): n for v, n in Counter(filled).items() if n >= 5}


def test_odd_names_types_and_values_are_profiled_and_personal_ones_only_counted(warehouse):
    query = """
        select if(i < 5, ' ', 'Äb-1''') as "a ""b$", [i] as value, {'n': i} as cell, 'nan'::double as n,
            null as nothing, if(i = 3, 'write to a@b.de', 'ok') as note, 7 as secret
        from range(12) as t(i)"""
    found = profiles_of(warehouse, query, hidden=["secret"])
    text = found['a "b$']
    assert (text.rows_filled, text.common_values, text.common_shapes) == (
        7,
        '[["Äb-1\'", 7]]',
        '[["aa-9\'", 7]]',
    )
    assert [found[name].distinct_count for name in ("value", "cell", "n", "nothing")] == [12, 12, 1, 0]
    for name in ("note", "secret"):
        assert found[name].rows_filled == 12
        assert {getattr(found[name], field) for field in PROFILE_VALUES} == {None}
    assert profiles_of(warehouse, f"{query} where false")["note"].rows_profiled == 0


def test_a_big_table_is_sampled_and_its_distinct_values_estimated(warehouse):
    found = profiles_of(warehouse, "select i as id, i % 7 as lot from range(400000) as t(i)")
    assert (found["id"].sample_percent, found["lot"].distinct_count) == (5, 7)
    assert found["id"].rows_profiled == pytest.approx(20_000, rel=0.05)
    assert found["id"].distinct_count == pytest.approx(400_000, rel=0.05)


def test_steady_data_raises_under_one_alarm_in_a_thousand(warehouse):
    """benchmarks/profiles.py does the same with many more tables."""
    judged = [
        column
        for holding in HOLDINGS
        for rows in (7, 60)
        for run in judged_runs(warehouse, (steady_table(holding, rows, run, seed=1) for run in range(9)))
        for column in run.values()
    ]
    assert len(judged) > 1000 * sum(bool(column.gross_change) for column in judged)
    assert len(judged) == 10 * 5 * len(STEADY)


def test_a_column_that_loses_its_meaning_fails_although_an_early_date_was_odd(warehouse):
    amount = STEADY["amount"]
    usual = dict.fromkeys(("zeroed", "flipped", "twice", "twice_empty"), amount) | {
        "comma": f"({amount})::text"
    }
    odd = usual | {"twice": f"100 * {amount}", "twice_empty": "null::double"}
    changed = odd | {
        "zeroed": "0",
        "flipped": f"-({amount})",
        "comma": f"replace({usual['comma']}, '.', ',')",
    }
    weeks = [usual, odd, usual, usual, usual, changed]
    *_, fine, last = judged_runs(
        warehouse, (steady_table("renewed", 400, run, 1, one) for run, one in enumerate(weeks))
    )
    assert [name for name in usual if fine[name].gross_change or not last[name].gross_change] == []


def test_a_second_change_gets_four_runs_of_its_own(warehouse):
    plant = STEADY["plant"]
    weeks = [plant] * 4 + [f"replace({plant}, '1200', '1100')"] * 3 + ["null::text"] * 5
    runs = judged_runs(
        warehouse, (steady_table("renewed", 400, run, 1, {"x": x}) for run, x in enumerate(weeks))
    )
    assert [bool(run["x"].gross_change) for run in runs if run] == [True] * 7 + [False]


def test_gross_changes_are_found_in_the_fifth_run_and_are_normal_after_four(warehouse):
    usual = {name: STEADY[name] for name in ("amount", "inflating", "signed", "plant", "half_empty", "id")}
    changed = usual | {
        "amount": f"100 * {usual['amount']}",
        "inflating": f"2.2 * {usual['inflating']}",
        "signed": f"{usual['signed']} / 1000",
        "plant": f"replace({usual['plant']}, '1200', '1100')",
        "half_empty": "null",
    }
    queries = (steady_table("renewed", 400, run, 1, changed if run >= 4 else usual) for run in range(10))
    runs = list(judged_runs(warehouse, queries))
    assert [sum(bool(one.gross_change) for one in run.values()) for run in runs] == [0] * 4 + [5] * 4 + [
        0
    ] * 2
    assert "times smaller" in runs[4]["signed"].gross_change
    assert runs[4]["half_empty"].gross_change.startswith("is empty in 100% of the rows")
    assert runs[4]["plant"].lost_value == "1200" and "1200" not in runs[4]["plant"].gross_change


def test_a_cause_has_exact_counts_and_names_no_tested_or_personal_column(warehouse):
    [cause] = causes_of(warehouse, ORDERS.format(rows=5000), [IN_PLANT])
    assert (cause.column_name, cause.value, cause.rows_evaluated, cause.is_estimate) == (
        "plant",
        "1200",
        200,
        False,
    )
    assert cause.description == "92% of the failing rows have plant 1200, against 4% of all checked rows."
    assert causes_of(warehouse, ORDERS.format(rows=5000), ["plant = '1200'", "id % 11 = 0"]) == []


def test_a_cause_may_be_a_first_day_or_an_empty_column_but_not_the_rules_filter(warehouse):
    causes = causes_of(warehouse, ORDERS.format(rows=5000), ["id >= 4500", "id % 14 = 0"])
    assert sorted(cause.description for cause in causes) == [
        "All failing rows have created on or after 2025-11-03, against 10% of all checked rows.",
        "All failing rows have no lot, against 14% of all checked rows.",
    ]
    assert causes_of(warehouse, ORDERS.format(rows=5000), ["luck < 200"], where="plant = '1200'") == []


def test_a_few_failures_in_a_big_table_are_found_by_their_ids(warehouse):
    [cause] = causes_of(warehouse, ORDERS.format(rows=300_000), ["id % 7525 = 25"])[:1]
    assert (cause.value, cause.rows_failed, cause.is_estimate) == ("1200", 40, True)
    assert cause.rows_evaluated == pytest.approx(12_000, rel=0.3)


def test_a_big_table_without_a_key_is_sampled(warehouse):
    keyless = f"select * rename (id as number) from ({ORDERS.format(rows=200_000)})"
    [cause] = causes_of(warehouse, keyless, [IN_PLANT.replace("id", "number")])
    assert (cause.value, cause.is_estimate) == ("1200", True)


@pytest.mark.parametrize("rows", [60, 500, 3000])
def test_failures_that_fall_at_random_have_no_cause(warehouse, rows):
    spans = [(n / 20, n / 20 + width) for n in range(10) for width in (8 / rows, 0.1, 0.5)]
    with warehouse.scratch(random_failures(rows, seed=1)) as table:
        query = f"from {warehouse.dialect.table(table)}"
        assert causes_of(warehouse, query, [f"luck between {low} and {high}" for low, high in spans]) == []


def test_googles_analyzer_takes_the_statements_for_a_big_table(warehouse):
    from support.bigquery_analyzer import AnalyzingWarehouse

    class WithManyRows(AnalyzingWarehouse):
        def rows(self, sql):
            width = len(self.stream(sql)[0])
            return [] if "UNPIVOT" in sql else [(10**6, 500)[:width]]

    analyzer, profiles = WithManyRows("project"), profiles_of(warehouse, ORDERS.format(rows=100))
    keyless = "select '1200' as plant, date '2026-03-01' as created, 1.5 as luck"
    profiles_of(analyzer, keyless)
    for query in (keyless, f"{keyless}, 1 as id"):
        causes_of(analyzer, query, ["luck < 2", "luck > 9"], profiles=profiles)
    assert sum("UNPIVOT" in sql for sql in analyzer.statements) == 3


def test_spark_finds_what_duckdb_does(warehouse, spark, tmp_path):
    with closing(spark.target(tmp_path).open(ZoneInfo("UTC"))) as on_spark:
        query = ORDERS.format(rows=2000)
        ours, theirs = (profiles_of(one, query).values() for one in (warehouse, on_spark))
        assert [replace(one, data_type="") for one in theirs] == [replace(one, data_type="") for one in ours]
        causes = causes_of(on_spark, ORDERS.format(rows=30_000), [IN_PLANT, "id >= 27000"])
        assert sorted((one.column_name, one.is_since) for one in causes) == [
            ("created", True),
            ("plant", False),
        ]
