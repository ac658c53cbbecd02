"""An unchanged project is scanned without dbt, and no change goes unnoticed."""

import pickle
import subprocess
import sys

import pytest
from support.sandbox import Sandbox, two_table_project

from dq_monitor.project import Project
from dq_monitor.project.dbt_internals import remembering_columns

RULES = "models/staging/buying/buying.yml"


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    shop = two_table_project(Sandbox.create(tmp_path_factory.mktemp("cache") / "project"))
    shop.edit(RULES, "row_key: [ebeln]", "row_key: [ebeln], monitors: [{kind: volume}]")
    shop.write("macros/odd.sql", "{% macro wanted() %}'DE'{% endmacro %}")
    custom = "- meets_condition: {name: custom, arguments: {condition: 'land1 = {{ wanted() }}'}}"
    shop.edit(
        RULES, "- not_null: {name: has_country}", f"- not_null: {{name: has_country}}\n          {custom}"
    )
    shop.run("--to", "scan")
    return shop


@pytest.fixture
def staged(original, tmp_path):
    return original.copy_to(tmp_path / "project")


def failed(project, name):
    return project.dq("check", "--json").rules[name]["rows_failed"]


def test_an_unchanged_project_is_scanned_without_importing_dbt(original):
    script = "import sys; from dq_monitor.cli import main; print(main(['run', '--from', 'scan', '--to', 'scan']), 'dbt' in sys.modules)"
    ran = subprocess.run([sys.executable, "-c", script], cwd=original.folder, capture_output=True, text=True)
    assert ran.stdout.splitlines()[-1] == "0 False", ran.stderr


def test_an_edited_macro_a_new_file_and_a_variable_are_noticed(staged, monkeypatch):
    assert failed(staged, "custom") == 1
    staged.edit("macros/odd.sql", "DE", "FR")
    assert failed(staged, "custom") == 2
    staged.write("tests/dbt/new.sql", "select 1")
    assert failed(staged, "new") == 1

    staged.edit(
        RULES,
        "{name: has_country}",
        """{name: has_country, config: {where: "lifnr = '{{ env_var('VENDOR') }}'"}}""",
    )
    for vendor, expected in (("001", 0), ("002", 1)):
        monkeypatch.setenv("VENDOR", vendor)
        assert failed(staged, "has_country") == expected


def test_sql_that_is_made_from_the_data_is_compiled_every_time(staged):
    staged.sql("create table wish as select 'DE' as country")
    staged.write(
        "macros/odd.sql",
        "{% macro wanted() %}'{{ ask() }}'{% endmacro %}{% macro ask() %}{{ run_query('from wish')[0][0] if execute }}{% endmacro %}",
    )
    assert failed(staged, "custom") == 1
    staged.sql("update wish set country = 'US'")
    assert failed(staged, "custom") == 3


def test_a_cache_that_is_damaged_or_holds_code_is_ignored(original, tmp_path):
    class Planted:
        def __reduce__(self):
            return open, (str(tmp_path / "ran"), "w")

    for contents in (b"\x80junk", b"{}", b"[1", pickle.dumps(Planted())):
        (original.folder / "target/dq/local/parsed.json").write_bytes(contents)
        assert failed(original, "custom") == 1
    assert not (tmp_path / "ran").exists()


def test_the_cache_gives_back_exactly_what_dbt_found(staged):
    odd = "[2026-03-01, 2026-03-01 08:00:00+01:00, '2026-03-01', 1, 1.0, .inf, true, null, {1: {date: x}}]"
    staged.edit(RULES, "not_null: {name: has_country}", f"accepted_values: {{arguments: {{values: {odd}}}}}")
    staged.edit(RULES, "{kind: volume}", "{kind: arrival, by: '00:00', lag: 900d, time_column: bedat}")
    staged.edit(RULES, "{path: data/orders.csv}", "{url: 'https://sap.invalid/Orders', protocol: v2}")
    freshness = "{loaded_at_field: bedat, freshness: {warn_after: {count: 36, period: hour}}}"
    staged.edit(RULES, "schema: ODS", f"schema: ODS\n    config: {freshness}")
    staged.edit(RULES, "{scored: false, ingest: {url", "{ingest: {url")
    fresh = Project(staged.folder)
    assert {"dq.is_fresh", "dq.arrival", "accepted_values"} <= {test.kind for test in fresh.tests}

    cached = Project(staged.folder)
    assert (cached.tests, cached.tables) == (fresh.tests, fresh.tables)
    assert [repr(test.arguments) for test in cached.tests] == [repr(test.arguments) for test in fresh.tests]
    assert "_dbt" not in vars(cached)


def test_a_tests_sql_is_read_once_and_again_when_the_data_changes_it(staged, monkeypatch):
    staged.sql("create table wish as select 'select 1 as first union all select 2' as query")
    staged.write("tests/dbt/wished.sql", "{{ run_query('from wish')[0][0] if execute }}")
    assert staged.dq("check", "--json").rules["wished"]["failing_rows"][0] == {"first": "1"}
    with monkeypatch.context() as patch:
        patch.setattr("dq_monitor.quality.rules.evidence.trace_columns", None)
        patch.setattr("dq_monitor.quality.rules.reader.may_have_condition", None)
        assert failed(staged, "wished") == 2
    staged.sql("update wish set query = 'select 3 as second'")
    staged.dq("check")
    [(_, (_, sources))] = (
        one for key, one in Project(staged.folder).parsed.traced_tests.items() if "wished" in key
    )
    assert [name for name, _ in sources.listed] == ["second"]


@pytest.mark.quick
def test_columns_are_looked_up_again_only_after_a_statement():
    class Adapter:
        def execute(self, sql):
            sent.append(sql)

        def get_columns_in_relation(self, relation):
            self.execute(f"describe {relation}")
            return ["id"]

    adapter, sent = Adapter(), []
    with remembering_columns(adapter):
        for relation in "abab":
            assert adapter.get_columns_in_relation(relation).pop() == "id"
        adapter.execute("alter a")
        adapter.get_columns_in_relation("a")
    adapter.get_columns_in_relation("a")
    assert sent == ["describe a", "describe b", "alter a", "describe a", "describe a"]
