"""`scanner: dataplex` on BigQuery: the real adapter and clients, against the emulator and the fake."""

import json
from types import SimpleNamespace

import pytest
import yaml
from dbt.adapters.bigquery import BigQueryConnectionManager
from google.cloud import dataplex_v1
from support.bigquery_analyzer import AnalyzingWarehouse
from support.bigquery_emulator import PROJECT
from support.dataplex_project import KEPT, build_project, vendor_rows
from support.fake_dataplex import Dataplex, serving
from support.sandbox import Sandbox, counts

DEV = ("--target", "dev")
RESULTS = "//bigquery.googleapis.com/projects/prj-data-dq-selfservice-dev/datasets/DM/tables/Dataplex_quality"
MORE_RULES = """
      - name: changed_at
        data_tests:
          - not_null: {name: has_change}
          - meets_condition: {name: changed_in_2026, arguments: {condition: "changed_at < '2027-01-01'"}}
          - asks_warehouse: {name: asks_warehouse}
"""
ASKING_TEST = """
{% test asks_warehouse(model, column_name) %}
    select * from {{ model }} where land1 = '{{ run_query("select 'ZZ' as code").rows[0][0] if execute }}'
{% endtest %}
"""
RESULTS_BY_NAME = """
    select rule_name, scanner, rows_stored, rows_waived, row_key
    from DQ_HISTORY.results join DQ_HISTORY.rule_definitions using (attempt_id, rule_key)
"""


@pytest.fixture(scope="module")
def cloud(tmp_path_factory, emulator):
    sandbox = build_project(Sandbox.create(tmp_path_factory.mktemp("cloud") / "project"))
    countries = sandbox.folder / "models/staging/buying/countries.sql"
    countries.write_text(
        f"select *, timestamp '2025-12-31 23:30:00+00' as changed_at from ({countries.read_text()})"
    )
    sandbox.edit(
        "models/staging/buying/buying.yml",
        "{name: country_is_unique}\n",
        f"{{name: country_is_unique}}{MORE_RULES}",
    )
    sandbox.write("macros/asks_warehouse.sql", ASKING_TEST)
    # The emulator lacks the hash that draws a sample.
    sandbox.edit("models/staging/buying/buying.yml", "meta: {dq: {sample: 50}}", "fail_calc: count(id)")
    waived = next(number for number, _, country, *_ in vendor_rows(1) if not country)
    sandbox.write("seeds/waivers.csv", f"rule,key,reason,expiry\ncountry_given,{waived},Known,2999-01-01\n")
    emulator.attach(sandbox)
    with serving(Dataplex(emulator.sql)) as fake:
        settings = f"stage: path:models/staging\nscanner: dataplex\ndataplex: {{endpoint: '{fake.url}'}}\n"
        sandbox.write("dq.yml", settings + "dm_schema: DM_NEW\n")
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(BigQueryConnectionManager, "open", lambda *_: pytest.fail("It tried to connect."))
            sandbox.write("specs/notes.yaml", "")
            spec = sandbox.dq("dataplex", "spec", "--out", sandbox.folder / "specs")
        theirs = {
            "data": {"resource": "//bigquery.googleapis.com/projects/old/datasets/DS/tables/V_FINANCE"},
            "dataQualitySpec": {
                "rules": [
                    {"name": "old-rule", "column": "a", "dimension": "VALIDITY", "nonNullExpectation": {}}
                ],
                "postScanActions": {"bigqueryExport": {"resultsTable": RESULTS}},
            },
        }
        emulator.sql("create schema `old`.`DS`")
        emulator.sql("create table `old`.`DS`.`V_FINANCE` as select 1 as a")
        fake.evaluate("projects/old/locations/l/dataScans/theirs", theirs)
        yield SimpleNamespace(sandbox=sandbox, fake=fake, spec=spec, run=sandbox.run("--to", "scan", *DEV))


def test_a_run_gives_the_facts_of_the_sql_scanner(cloud, emulator):
    checked = cloud.sandbox.dq("check", "--json", *DEV).rules
    assert len(checked) == 26
    for name, rule in cloud.run.rules.items():
        assert (*counts(rule), rule["score"]) == (*counts(checked[name]), checked[name]["score"]), name
    facts = {name: others for name, *others in emulator.sql(RESULTS_BY_NAME)}
    by_us = {name for name, (scanner, *_) in facts.items() if scanner == "sql"}
    assert by_us == {*KEPT, "selects_nothing", "changed_in_2026"}
    assert {name: fact[1] for name, fact in facts.items()} == {
        n: r["rows_failed"] for n, r in checked.items()
    }
    assert facts["id_is_unique"] == ["dataplex", 0, 0, "id"]
    assert (facts["country_given"][0], facts["country_given"][2]) == ("dataplex", 1)
    masked = checked["code_is_unique"]
    rows = emulator.sql(f"select row_values from DQ_HISTORY.failing_rows where rule_key = '{masked['key']}'")
    assert [json.loads(values)["code"] for (values,) in rows] == ["***"] * masked["rows_failed"]


def test_a_run_and_the_spec_files_say_that_the_results_table_does_not_follow_dm_schema(cloud):
    assert all("does not follow dm_schema" in printed.err for printed in (cloud.run, cloud.spec))


def test_only_the_results_of_others_are_taken_from_the_results_table(cloud, emulator):
    assert emulator.sql("select count(*) from DM.Dataplex_quality")[0][0] > 20
    stored = emulator.sql("select rule_name, domain, status, rows_evaluated from DQ_HISTORY.external_results")
    assert stored == [("old_rule", "finance", "pass", 1)]


def test_a_rule_without_failures_is_not_scanned_again(cloud, emulator):
    passes = "\n".join(
        e["sql"] for e in emulator.log if (e.get("labels") or {}).get("dq_step") == "scan" and "sql" in e
    )
    assert "amount` >= (0)" in passes and "nullif(" not in passes.lower()


def test_googles_analyzer_accepts_our_statements_and_those_made_from_our_rules(cloud, emulator):
    def matters(sql):
        """The tables, the fake's queries, and ours on its results."""
        return "`" in sql and "DQ_SCRATCH" not in sql and not sql.startswith(("insert", "create schema"))

    log = [entry for entry in emulator.log if not entry.get("is_dry") and matters(entry.get("sql", "`"))]
    log = [e | {"sql": e["sql"].replace(" if not exists", "")} if "sql" in e else e for e in log]
    assert sum("QUALIFY" in entry.get("sql", "") for entry in log) >= 5
    assert AnalyzingWarehouse(PROJECT).replay(log) == []


def test_spec_files_are_written_offline_and_match_the_scans(cloud):
    assert cloud.spec.code == 0, cloud.spec.err
    assert "for target 'dev'" in cloud.spec.out and "offline. So dq keeps asks_warehouse" in cloud.spec.out
    files = {path.stem: yaml.safe_load(path.read_text()) for path in cloud.sandbox.folder.glob("specs/dqm-*")}
    scans = {name.rpartition("/")[2]: scan["dataQualitySpec"] for name, scan in cloud.fake.scans.items()}
    assert files.keys() == scans.keys() and (cloud.sandbox.folder / "specs/notes.yaml").exists()
    for name, spec in files.items():
        read = dataplex_v1.DataQualitySpec.from_json(json.dumps(spec))
        if "vendors" in name:
            assert read == dataplex_v1.DataQualitySpec.from_json(json.dumps(scans[name]))


def test_plan_and_apply_remove_a_scan_whose_rules_are_gone(cloud):
    name, scan = next(iter(cloud.fake.scans.items()))
    cloud.fake.scans[f"{name}0"] = scan | {"name": f"{name}0"}
    removal = f"remove {name.rpartition('/')[2]}0"
    for command, ending in [
        ("plan", [removal, "1 change to make with `dq dataplex apply`."]),
        ("apply", [removal, "1 change made."]),
        ("apply", ["No changes."]),
    ]:
        printed = cloud.sandbox.dq("dataplex", command, *DEV)
        assert (printed.code, printed.out.splitlines()[-len(ending) :]) == (0, ending)


def test_a_failed_job_a_failed_export_and_another_count_leave_the_facts_right(cloud):
    def miscount(job):
        for rule in job["dataQualityResult"]["rules"]:
            if rule["rule"]["name"] == "has-country":
                rule["passedCount"] = "1"

    fake = cloud.fake
    fake.endings = {"countries": {"state": "FAILED"}, "vendors": miscount}
    fake.export_fails, fake.requests[:] = True, []
    selection = ("--select", "has_country country_is_unique")
    run = cloud.sandbox.run("--from", "scan", "--to", "scan", *selection, *DEV, code=1)
    assert {name: counts(rule) for name, rule in run.rules.items()} == {
        name: counts(cloud.run.rules[name]) for name in ("has_country", "country_is_unique")
    }
    failed, unexported, differing = run.json["faults"]
    assert "dq scanned the rules itself. The job ended as FAILED" in failed
    assert "could not export to DM.Dataplex_quality" in unexported
    assert differing.startswith("has_country: Dataplex counted")
    # A selection runs only the scans that it needs, and leaves their other rules in them.
    assert (sum(":run" in request for request in fake.requests), fake.writes) == (2, [])
