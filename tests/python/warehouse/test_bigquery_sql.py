"""What would be sent to BigQuery passes Google's analyzer. Nothing here connects to anything."""

import json
import shutil
from datetime import UTC, date, datetime
from decimal import Decimal
from graphlib import TopologicalSorter

import pytest
from support import discovered_cases
from support.bigquery_analyzer import AnalyzingWarehouse, keep_offline
from support.cases import project_of
from support.package_cases import CASES, build_project
from support.qlik_script import read_loads
from support.sandbox import REPOSITORY, Sandbox, dq

from dq_monitor.history import DataModel, History, OpenAttempt, results_on, standing_results
from dq_monitor.history.records import Release, Run
from dq_monitor.pipeline.evaluation import evaluate
from dq_monitor.project import Project
from dq_monitor.quality.rules.definitions import define_rules
from dq_monitor.quality.rules.known.registry import KNOWN_TESTS
from dq_monitor.quality.rules.reader import read_rules
from dq_monitor.quality.rules.rule_table import RuleTable
from dq_monitor.quality.rules.shapes import NO_ROWS, Assertion, Series
from dq_monitor.quality.scan.context import Scan, Store
from dq_monitor.reporting.reader import read_health
from dq_monitor.stewardship.alerts.log import AlertLog
from dq_monitor.warehouse import QueryError, Relation

NOW = datetime(2026, 3, 1, 12, tzinfo=UTC)
RUN = Run(1, NOW.date(), NOW, NOW, "ingest", None)


def scan_with_analyzer(project, warehouse, tests):
    """The rules and their outcomes. With no room for rows, each insert has the cap's clause as well."""
    rules = read_rules(project, warehouse, tests, define_rules(project))
    attempt = OpenAttempt(History(warehouse), RUN, "scan")
    return rules, evaluate(
        Scan(warehouse, NOW, Store(attempt.add_failing_rows, 0, History(warehouse).salt())), rules, project
    )


def _loaded_type(table, column):
    kind = table.column_types.get(column)
    return {"date": date, "timestamp": datetime, "decimal": Decimal}.get(kind and kind.name, str)


@pytest.fixture(scope="module")
def sandbox(tmp_path_factory):
    sandbox = Sandbox(tmp_path_factory.mktemp("bigquery") / "project")
    assert dq("init", sandbox.folder).code == 0
    for part in ("macros/testing", "tests/dbt"):
        shutil.copytree(REPOSITORY / part, sandbox.folder / part)
    # Their macro asks the warehouse for its columns. test_operations.py has them.
    for part in ("models/silver", "models/gold"):
        shutil.rmtree(sandbox.folder / part)
    added = sandbox.write(
        "added.csv", "Vendor No,order\n" + "".join(f"0{n},a@example.com\n" for n in range(5))
    )
    assert sandbox.dq("add", added, "--domain", "finance").code == 0
    sandbox.write(
        "models/tolerant.yml",
        """
        sources:
          - name: aged
            freshness: {warn_after: {count: 1, period: day}, error_after: {count: 2, period: day}}
            tables:
              - {name: by_instant, loaded_at_field: loaded, freshness: {filter: loaded is not null}}
              - {name: by_local_time, loaded_at_field: datetime(loaded)}
              - {name: by_query, loaded_at_query: "select max(loaded) from {{ this }}"}
        seeds:
          - name: domains
            data_tests:
              - dbt_expectations.expect_table_columns_to_contain_set: {arguments: {column_list: [absent]}}
              - dbt_expectations.expect_table_row_count_to_be_between: {arguments: {max_value: 1, group_by: [title]}}
            columns:
              - name: domain
                data_tests:
                  - unique: {config: {warn_if: "> 5", where: title is not null}}
                  - not_null: {config: {meta: {dq: {sample: 10, segment_by: [title], row_key: domain, sensitive: true}}}}
                  - accepted_values: {arguments: {values: [hr]}, config: {fail_calc: sum(n_records)}}
        """,
    )
    windowed = "{arguments: {column_name: xblnr}, config: {meta: {dq: {window: {column: budat, days: 7}}}}}"
    first_test = "      - mirrors_source:"
    sandbox.edit(
        "models/staging/finance/stg_finance__documents.yml",
        first_test,
        f"      - not_null: {windowed}\n{first_test}",
    )
    sandbox.edit(
        "models/staging/marketing/stg_marketing__deliveries.yml",
        "          monitors:\n",
        "          monitors:\n"
        "            - {kind: agreement, measure: count(*), to: LIKP, to_time_column: LOADED_AT, grain: week, segment_by: gewei, lag: 1d}\n"
        "            - {kind: distribution, column: gewei, segment_by: [source_system, mandt], time_column: null}\n"
        "            - {kind: outliers, column: gross_weight, segment_by: gewei}\n"
        "            - {kind: volume, grain: hour, where: gewei = 'KG'}\n",
    )
    keep_offline(sandbox)
    return sandbox


@pytest.fixture(scope="module")
def compiled(sandbox):
    flags = (
        "--no-populate-cache",
        "--no-introspect",
        "--exclude",
        "test_name:expect_* resource_type:unit_test",
    )
    ran = sandbox.dbt("compile", "--target", "dev", *flags)
    assert ran.returncode == 0, ran.stdout
    return json.loads((sandbox.folder / "target/manifest.json").read_text())["nodes"]


@pytest.fixture(scope="module")
def project(sandbox):
    return Project(sandbox.folder, target="dev")


@pytest.fixture(scope="module")
def warehouse(project, compiled):
    """Every table of the project, with each model typed by analyzing its SQL."""
    warehouse = AnalyzingWarehouse(project.target.database)
    History(warehouse).set_up()
    for table in project.ingested_tables:
        warehouse.create(
            table.relation, {name: _loaded_type(table, name) for name in ["source_system", *table.columns]}
        )
        if table.name in ("LFBK", "LFA1", "added"):
            texts = dict.fromkeys(["file", "record", "column_name", "raw_text", "problem"], str)
            warehouse.create(table.rejects, {"line": int, **texts})
    for table_id in TopologicalSorter({t.id: t.parents for t in project.tables.values()}).static_order():
        table = project.tables[table_id]
        if table.kind == "seed":
            header = (project.folder / f"seeds/{table.name}.csv").read_text(encoding="utf-8").splitlines()[0]
            warehouse.create(table.relation, dict.fromkeys(header.split(","), str))
        elif table.full_name.startswith("aged."):
            warehouse.create(table.relation, {"loaded": datetime})
        elif table.kind == "model":
            warehouse.define_view(table.relation, compiled[table_id]["compiled_code"])
    return warehouse


def test_the_models_pass_and_lie_where_the_design_puts_them(project, warehouse):
    relations = {table.name: table.relation for table in project.tables.values()}
    assert warehouse.columns(relations["FACT_health"])["health"] == "DOUBLE"
    assert warehouse.columns(relations["DIM_DATE"])["calendar_date"] == "DATE"
    assert {
        name: (relations[name].database, relations[name].schema)
        for name in ("LFA1", "added", "stg_procurement__vendors", "stg_hr__jobs", "FACT_health")
    } == {
        "LFA1": ("prj-data-dm-procurement-dev", "ODS"),
        "added": ("prj-data-dm-finance-dev", "ODS"),
        "stg_procurement__vendors": ("prj-data-dm-procurement-dev", "DS_prj_sls_dataquality_kpi"),
        "stg_hr__jobs": ("prj-data-dm-hr-dev", "DS_prj_dqkpi"),
        "FACT_health": ("prj-data-dq-selfservice-dev", "DM"),
    }


def test_the_compiled_tests_pass(compiled, warehouse):
    tests = [
        node["compiled_code"]
        for node in compiled.values()
        if node["resource_type"] == "test" and node.get("compiled")
    ]
    assert len(tests) > 100
    for sql in tests:
        warehouse.analyze(sql)


def test_the_scan_passes(project, warehouse):
    # The sample's other rules are checked as they run on the emulator.
    tables = (
        "domains",
        "added",
        "stg_finance__added",
        "stg_finance__documents",
        "stg_marketing__deliveries",
        "LIKP",
        "LFBK",
        *("by_instant", "by_local_time", "by_query"),
    )
    tests = [test for test in project.tests if test.table and test.table.name in tables]
    rules, outcomes = scan_with_analyzer(project, warehouse, tests)
    assert [outcome.result.message for outcome in outcomes if outcome.result.status == "error"] == []
    assert {rule.definition.test_kind for rule in rules if isinstance(rule.shape, Assertion)} == {
        "has_recent_rows",
        "dq.is_loaded_whole",
        "dq.is_readable",
        "dq.source_count",
        "dq.agreement",
    }
    inserts = "\n".join(sql for sql in warehouse.statements if sql.lower().startswith("insert"))
    can_fail = [rule for rule in rules if getattr(rule.shape, "sql", None) != NO_ROWS]
    assert all(rule.key in inserts for rule in can_fail if not isinstance(rule.shape, Series))
    assert sum("grouping sets" in sql.lower() for sql in warehouse.statements) == 2


def test_every_known_test_passes(tmp_path):
    # For each test, its valid cases with the most and with the fewest arguments.
    valid = [(name, case) for name, case in CASES.items() if case.expected[0] != "error" and not case.dbt]
    # One names a table by its place in DuckDB.
    valid = [(name, case) for name, case in valid if "raw." not in str(case.arguments)]
    ranked = sorted(valid, key=lambda named: len(named[1].arguments))
    chosen = dict(
        pair
        for order in (ranked, ranked[::-1])
        for pair in {case.test: (name, case) for name, case in order}.values()
    )
    assert errors_on_bigquery(build_project(tmp_path / "project", chosen)) == {}


def test_the_tests_that_discovery_suggests_pass(tmp_path):
    assert errors_on_bigquery(project_of(tmp_path / "project", discovered_cases.CASES)) == {}


def errors_on_bigquery(sandbox):
    keep_offline(sandbox)
    project = Project(sandbox.folder, target="dev")
    warehouse = AnalyzingWarehouse(project.target.database)
    History(warehouse).set_up()
    kinds = {"INTEGER": int, "VARCHAR": str, "DOUBLE": float, "DATE": date, "TIMESTAMP": datetime}
    for table in project.tables.values():
        if table.kind == "source":
            described = sandbox.sql(f"describe raw.{table.name}")
            warehouse.create(table.relation, {name: kinds.get(kind, Decimal) for name, kind, *_ in described})
    rules, outcomes = scan_with_analyzer(project, warehouse, project.tests)
    return {
        rule.definition.rule_name: o.result.message
        for rule, o in zip(rules, outcomes, strict=True)
        if o.result.status == "error"
    }


@pytest.mark.parametrize(
    "read",
    [
        lambda history: history.last_run(),
        lambda history: history.unexpired_scans("rows", NOW.date()),
        lambda history: history.remove(Run, "run_number = 1"),
        lambda history: history.scanned_dates(),
        lambda history: history.last_loads(),
        lambda history: list(history.sizes(3)),
        lambda history: history.metrics("key"),
        lambda history: history.last_runs(),
        AlertLog,
        lambda history: history.masked_columns(),
        lambda history: history.latest(Release, "decided_at", "table_name", "t"),
        lambda history: results_on(history, NOW.date()),
        lambda history: standing_results(history, NOW.date()),
        lambda history: history.exports(NOW.date(), NOW.date()),
        lambda history: history.next_attempt_number(),
        lambda history: history.current_rule_names(),
        lambda history: OpenAttempt(history, RUN, "scan").waived_rows(),
        lambda history: read_health(DataModel(history.warehouse, "DM")),
    ],
)
def test_reading_history_and_dm_passes(warehouse, read):
    sent = len(warehouse.statements)
    read(History(warehouse))
    assert len(warehouse.statements) > sent


def test_the_qlik_scripts_queries_pass(warehouse):
    script = (REPOSITORY / "deploy/qlik_load_script.qvs").read_text()
    for load in read_loads(script, "DM"):
        # The analyzer's catalog wants each part of a name quoted by itself.
        assert warehouse.stream(load.sql.replace("`DM.", f"`{warehouse.database}`.`DM`.`"))[0]


@pytest.mark.parametrize(
    "duckdb_only",
    [
        "regexp_matches(lifnr, 'a')",
        "cast(lifnr as varchar)",
        "lifnr::int",
        "try_cast(lifnr as date)",
        "lifnr = 1",
    ],
)
def test_the_analyzer_refuses_what_only_duckdb_accepts(project, warehouse, duckdb_only):
    vendors = warehouse.dialect.table(project.tables["model.dq_monitor.stg_procurement__vendors"].relation)
    warehouse.analyze(f"select regexp_contains(lifnr, 'a') from {vendors}")
    with pytest.raises(QueryError):
        warehouse.analyze(f"select {duckdb_only} from {vendors}")


@pytest.mark.parametrize(
    ("test", "arguments", "failing"),
    [
        ("match_regex", {"regex": r"^\d{5}$"}, ["ddddd", "TEST VENDOR", "d'Ivoire"]),
        ("match_regex", {"regex": r"^\d{5}$", "is_raw": True}, ["ddddd", "TEST VENDOR", "d'Ivoire"]),
        ("match_regex", {"regex": r"^\\d{5}$"}, ["ddddd", "TEST VENDOR", "d'Ivoire"]),
        ("not_match_regex", {"regex": "^test", "flags": "i"}, ["TEST VENDOR"]),
        ("not_be_in_set", {"value_set": ["d'Ivoire"]}, ["d'Ivoire"]),
    ],
)
def test_patterns_and_quotes_mean_the_same_as_on_duckdb(test, arguments, failing):
    warehouse = AnalyzingWarehouse("project")
    subject = RuleTable(Relation("project", "dataset", "t"), {"x": "STRING"}, warehouse.dialect)
    shape = KNOWN_TESTS[f"dbt_expectations.expect_column_values_to_{test}"](subject, "x", **arguments)
    values = """unnest(['01067', 'ddddd', 'TEST VENDOR', "d'Ivoire"]) as x"""
    found = warehouse.evaluate(f"select x from {values} where {shape.fails}")
    assert sorted(cell.string_value for cell in found) == sorted(failing)
