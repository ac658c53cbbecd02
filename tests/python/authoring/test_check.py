"""dq check shows failing rows, and judges the SQL as it now is."""

import os
import shutil

import pytest
from support.sandbox import Sandbox, counts, two_table_project

from dq_monitor.warehouse import Relation
from dq_monitor.warehouse.duckdb import DUCKDB
from dq_monitor.warehouse.substitution import substituted

YAML, VENDORS = "models/staging/buying/buying.yml", "models/staging/buying/vendors.sql"
TOTALS = "{{ config(materialized='table') }} select land1, count(*) as n from {{ ref('vendors') }} group by 1"


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    project = two_table_project(Sandbox.create(tmp_path_factory.mktemp("check") / "project"))
    project.write(
        "data/vendors.csv",
        "lifnr,land1,iban\n001,DE,a\n" + "".join(f"00{n},,SECRET{n}\n" for n in range(2, 8)),
    )
    project.edit(YAML, "row_key: [lifnr]", "row_key: [lifnr], show: [iban]")
    project.edit(
        YAML, "{name: land1}]", "{name: land1}, {name: iban, config: {meta: {dq: {sensitive: true}}}}]"
    )
    project.edit(
        YAML,
        "unique: {name: order_is_unique}",
        "exists_in: {name: by_macro, arguments: {field: lifnr, to: ref('vendors')}}",
    )
    project.write("models/staging/totals.sql", TOTALS)
    project.write(
        "models/staging/totals.yml",
        "models: [{name: totals, columns: [{name: n, data_tests: [{not_null: {name: has_n}}]}]}]",
    )
    project.run("--to", "scan")
    return project


@pytest.fixture
def project(built, tmp_path):
    return built.copy_to(tmp_path / "project")


def test_a_few_failing_rows_are_shown_masked_and_nothing_is_stored(built):
    before = built.database.read_bytes()
    printed = built.dq("check", "--select", "has_country")
    assert "has_country on vendors fails for 6 of 7" in printed.out and printed.err == ""
    assert [line.split() for line in printed.out.splitlines() if "***" in line] == [
        [f"00{n}", "***", "NULL"] for n in (2, 3, 4)
    ]
    for rows, shown in ((0, 0), (5, 5), (9, 6)):
        checked = built.dq("check", "--json", "--rows", rows)
        assert len(checked.rules["has_country"]["failing_rows"]) == shown and "SECRET" not in checked.out
        assert checked.rules["has_country"]["message"] is None
    assert checked.rules["vendor_exists"]["failing_rows"] == [{"ebeln": "11", "lifnr": "009"}]
    assert built.database.read_bytes() == before


def test_an_edited_view_is_judged_as_it_now_is_and_a_table_below_needs_building(project):
    project.write(
        VENDORS,
        "with all_rows as (from {{ source('buying', 'LFA1') }}) from all_rows where lifnr != '001' -- why",
    )
    before = project.database.read_bytes()
    edited = project.dq("check", "--json")
    assert project.database.read_bytes() == before
    assert (
        "not built yet: vendors." in edited.err
        and "need building before their rules can be judged: totals" in edited.err
    )
    assert counts(edited.rules["has_country"]) == ("fail", 6, 6, 0)
    assert (
        edited.rules["has_n"]["status"] == "error" and "dq run --to stage" in edited.rules["has_n"]["message"]
    )

    project.run("--to", "stage")
    rebuilt = project.dq("check", "--json")
    assert rebuilt.err == "" and rebuilt.rules["has_n"]["status"] == "pass"
    for name in ("has_country", "vendor_exists", "by_macro"):
        assert edited.rules[name] == rebuilt.rules[name]


@pytest.mark.parametrize(
    "sql", ["select lifnr, iban from {{ source('buying', 'LFA1') }}", "selct 1", "{{ no_macro() }}"]
)
def test_a_broken_edit_does_not_pass_on_the_old_view(project, sql):
    project.edit(
        YAML,
        "- not_null: {name: has_country}",
        "- accepted_values: {name: is_known, arguments: {values: [DE]}}",
    )
    project.write(VENDORS, sql)
    assert project.dq("check", "--json").rules["is_known"]["status"] == "error"


def test_a_table_needs_building_until_dq_or_dbt_has_built_its_sql(project):
    def status():
        checked = project.dq("check", "--json", "--select", "totals")
        return checked.rules["has_n"]["status"], checked.err

    os.utime(project.folder / "models/staging/totals.sql")
    assert status() == ("pass", "")
    project.edit("models/staging/totals.sql", "count(*)", "cast(max(land1) as int)")
    assert status()[0] == "error"
    assert project.dbt("run", "--select", "totals").returncode == 1
    assert status()[0] == "error"
    project.edit("models/staging/totals.sql", "cast(max(land1) as int)", "max(land1)")
    assert project.dbt("run", "--select", "totals").returncode == 0
    assert status() == ("fail", "")

    project.edit("models/staging/totals.sql", "max(land1) as n", "max(no_column) as n")
    assert project.dbt("run", "--select", "totals").returncode == 1
    project.dbt("test", "--select", "totals")
    assert status()[0] == "error"


BASE = "select 1 as id, {{ env_var('DQ_VALUE', '1') }} as n"
TABLE = "{{ config(materialized='table') }}"


@pytest.mark.parametrize("builder", ["dq", "dbt"])
def test_each_way_in_which_a_table_can_fall_behind_is_seen(empty, monkeypatch, builder):
    models = {
        "view": BASE.replace("DQ_VALUE", "OTHER"),
        "inline": "{{ config(materialized='ephemeral') }} select 1 as n",
        "clock": "select '{{ invocation_id }}' as n",
        "of_clock": TABLE + "from {{ ref('clock') }}",
        "of_cte": TABLE + "with a as (select 1 as n) select * from a",
        "of_variable": TABLE + BASE,
        "of_inline": TABLE + "from {{ ref('inline') }}",
        "of_view": TABLE + "from {{ ref('view') }}",
        "of_seed": TABLE + "from {{ ref('numbers') }}",
        "growing": "{{ config(materialized='incremental') }} select 1 as n {% if is_incremental() %} limit 0 {% endif %}",
        "stamped": TABLE + "select '{{ invocation_id }}' as n",
        "untouched": TABLE + "select 1 as n",
        "of_macro": "{{ config(materialized='incremental') }} select {{ one() }} as n where {{ not is_incremental() }}",
        "hooked": TABLE + "select 1 as n",
        "spaced": TABLE + "select 'a  b' as n",
    }
    for name, sql in models.items():
        empty.write(f"models/staging/{name}.sql", sql)
    empty.write("seeds/numbers.csv", "n\n1\n")
    empty.write("macros/one.sql", "{% macro one() %}1{% endmacro %}")
    tested = [
        {"name": name, "columns": [{"name": "n", "data_tests": [{"not_null": {"name": name}}]}]}
        for name in list(models)[2:]
    ]
    empty.write("models/staging/tests.yml", {"models": tested})
    empty.dq("deps")
    empty.run("--to", "stage") if builder == "dq" else empty.dbt("build", "--select", "+path:models/staging")

    def behind():
        checked = empty.dq("check", "--json")
        return {name for name, rule in checked.rules.items() if rule["status"] == "error"}, checked.err

    os.utime(empty.folder / "models/staging/view.sql")
    assert behind()[0] == set()
    os.utime(empty.folder / "seeds/numbers.csv")
    assert behind()[0] == set()
    empty.edit("macros/one.sql", "}1{", "}null{")
    empty.edit("models/staging/hooked.sql", "'table'", "'table', post_hook='update {{ this }} set n = null'")
    empty.edit("models/staging/spaced.sql", "a  b", "a b")
    monkeypatch.setenv("DQ_VALUE", "null")
    empty.write("models/staging/of_cte.sql", TABLE + "select 1 as n")
    for name in ("inline", "view", "growing"):
        empty.edit(f"models/staging/{name}.sql", "select 1", "select null")
    empty.write("seeds/numbers.csv", "n\n2\n")
    assert empty.dbt("run", "--select", "view").returncode == 0
    assert behind()[0] == {
        "of_cte",
        "of_variable",
        "of_inline",
        "of_view",
        "of_seed",
        "growing",
        "of_macro",
        "hooked",
        "spaced",
    }

    shutil.rmtree(empty.folder / "target")
    names, notes = behind()
    assert "growing" in names if builder == "dq" else "cannot tell if they are current" in notes


def test_no_rows_are_shown_of_a_table_whose_older_sql_may_have_read_a_sensitive_column(project):
    project.write(
        "models/copied.sql", TABLE + "select null as n, 'redacted' as contact from {{ ref('vendors') }}"
    )
    project.write(
        "models/copied.yml", "models: [{name: copied, columns: [{name: n, data_tests: [not_null]}]}]"
    )
    project.sql("create table copied as select null as n, iban as contact from vendors")
    checked = project.dq("check", "--json", "--select", "copied")
    assert checked.json["rules"][0]["rows_failed"] == 7 and "SECRET" not in checked.out


def test_no_rows_are_shown_after_a_bare_build_whose_failure_dbt_has_forgotten(project):
    sql = TABLE + "select null as n, iban as contact from {{ ref('vendors') }}"
    project.write("models/copied.sql", sql)
    project.write(
        "models/copied.yml", "models: [{name: copied, columns: [{name: n, data_tests: [not_null]}]}]"
    )
    assert project.dbt("run", "--select", "copied").returncode == 0
    project.edit("models/copied.sql", "iban as", "cast(land1 as int) as")
    assert project.dbt("run", "--select", "copied").returncode == 1
    (project.folder / "target/run_results.json").unlink()
    checked = project.dq("check", "--select", "copied")
    assert "SECRET" not in checked.out and "right after `dbt build`" in checked.err


def test_a_fail_calc_that_is_no_aggregate_is_an_error_of_its_rule(project):
    project.edit(YAML, "{name: has_country}", "{name: has_country, config: {fail_calc: '0'}}")
    assert "must be an aggregate" in project.dq("check", "--json").rules["has_country"]["message"]


def test_what_standardization_masks_is_masked_though_only_dbt_has_built_it(tmp_path):
    project = Sandbox.create(tmp_path / "project", standardizes=True)
    project.write("models/staging/people.sql", "select 1 as id, 'SECRET-123456' as badge")
    project.write("models/silver/people_silver.sql", "{{ dq_silver(ref('people')) }}")
    project.write(
        "seeds/standardization_rules.csv",
        "rule,layer,column_pattern,operations\nbadges,silver,badge,mask(2)\n",
    )
    project.write("seeds/standardization.yml", "version: 2")
    project.write(
        "models/people.yml",
        "models: [{name: people, columns: [{name: badge, data_tests: [{matches_pattern: {name: fits, arguments: {pattern: x}}}]}]}]",
    )
    project.dq("deps")
    assert (
        project.dbt("build", "--select", "+people_silver", "--exclude-resource-type", "test").returncode == 0
    )
    assert project.dq("check", "--json").rules["fits"]["failing_rows"] == [{"id": "1", "badge": "***"}]


@pytest.mark.quick
@pytest.mark.parametrize(
    ("sql", "expected"),
    [
        ('from "d"."s"."t" where t.a', 'from (\nQ\n) as "t" where t.a'),
        ('from "D"."S"."T" as x, d.s.t y', "from (\nQ\n) as x, (\nQ\n) y"),
        ('from "d"."s"."t" -- its name\n x', "from (\nQ\n) -- its name\n x"),
        ('from "d"."s"."t" -- a word\n left join u', 'from (\nQ\n) as "t" -- a word\n left join u'),
        ('select "d"."s"."t".a from (from "d"."s"."t")', 'select "t".a from (from (\nQ\n) as "t")'),
        ('from "d"."s"."t2", "e"."s"."t"', 'from "d"."s"."t2", "e"."s"."t"'),
    ],
)
def test_a_substitute_keeps_the_name_by_which_the_sql_knows_the_table(sql, expected):
    assert substituted(sql, {Relation("d", "s", "t"): Relation("d", "s", "t", "Q")}, DUCKDB) == expected
