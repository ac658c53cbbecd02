"""What is particular to BigQuery, through the real client and adapter."""

from contextlib import suppress
from datetime import UTC, date, datetime, time
from decimal import Decimal

import pytest
from support.bigquery_analyzer import AnalyzingWarehouse
from support.bigquery_emulator import PROJECT
from support.fake_odata import FakeOData
from support.sandbox import Sandbox, counts

from dq_monitor.common.errors import RunError, TransientFault
from dq_monitor.history import History
from dq_monitor.history.table_sizes import SizeHistory
from dq_monitor.ingest.loader import TableLoader
from dq_monitor.privacy.policy import error_text
from dq_monitor.project import Project
from dq_monitor.warehouse import QueryError, Relation, side_by_side

ON_DEV = ("--target", "dev")
ODD = 'id;Amount (EUR);/BIC/ZDAY;at;seen;clock;ok;note\n007;1.234,50-;31.12.9999;2026-03-01 00:30;2026-03-01 00:30;08:15;X;"a ""b""\nc\\n"\n008;many;;;;;;\n'
SOURCES = """
sources:
  - name: s
    schema: ODS
    tables:
      - name: odd
        config: {meta: {dq: {row_key: id, ingest: {path: odd.csv, separator: ";", number_format: "1.234,56", date_format: DD.MM.YYYY}}}}
        columns:
          - {name: id}
          - {name: Amount (EUR), data_type: "decimal(15, 2)"}
          - {name: /BIC/ZDAY, data_type: date}
          - {name: at, data_type: timestamp}
          - {name: seen, data_type: timestamptz}
          - {name: clock, data_type: time}
          - {name: ok, data_type: boolean}
      - name: items
        config: {meta: {dq: {row_key: Id, ingest: FEED}}}
        columns: [{name: Id}, {name: Price, data_type: "decimal(9, 2)"}, {name: ChangedOn, data_type: date}]
models:
  - name: amounts
    config: {labels: {team: finance}, meta: {dq: {row_key: id}}}
    columns:
      - {name: id, data_tests: [{unique: {name: id_is_unique}}]}
      - {name: amount, data_tests: [{not_null: {name: has_amount}}]}
"""


def item(key, price, month):
    return {"Id": key, "Price": price, "ChangedOn": date(2026, month, 1)}


@pytest.fixture(scope="module")
def feed():
    with FakeOData("v2", [item("A", "bad", 1), item("B", "2.50", 1), item("C", "3", 3)], key=["Id"]) as fake:
        yield fake


@pytest.fixture(scope="module")
def project(tmp_path_factory, emulator, feed):
    """It has run once, in the place of another loader's table and view."""
    project = emulator.attach(Sandbox.create(tmp_path_factory.mktemp("bigquery") / "project"))
    project.edit("dq.yml", " path:seeds", "")
    project.write("odd.csv", ODD)
    project.write("models/s.yml", SOURCES.replace("FEED", str(feed.ingest(changed_on="ChangedOn"))))
    project.write(
        "models/staging/amounts.sql",
        "select id, {{ dq_column('Amount (EUR)') }} as amount from {{ source('s', 'odd') }}",
    )
    for dataset in ("ODS", "dq_reference"):
        emulator.client.create_dataset(dataset)
    emulator.sql(f"create table `{PROJECT}`.`ODS`.`odd` as select 'theirs' as id")
    emulator.sql(f"create view `{PROJECT}`.`dq_reference`.`amounts` as select 1 as one")
    project.refusal = project.dq("run", *ON_DEV).refusal()
    project.first = project.run(*ON_DEV, "--to", "scan", "--adopt")
    return project


@pytest.fixture
def warehouse(project):
    return Project(project.folder, target="dev").open_warehouse()


def load(project, warehouse, name, last_load=None):
    """With the sizes that the project's first run stored."""
    table = Project(project.folder, target="dev").tables[f"source.dq_monitor.s.{name}"]
    spool, sizes = project.folder / "spool", SizeHistory(History(warehouse))
    return TableLoader(
        table,
        warehouse,
        project.folder,
        spool,
        date(2026, 5, 1),
        warehouse.time_zone,
        sizes,
        False,
        last_load,
    ).run()[0]


def test_anothers_table_and_view_are_refused_or_kept(project, emulator):
    assert "dq did not create ODS.odd, dq_reference.amounts," in project.refusal
    backups = [note.split()[-1].rstrip(".") for note in project.first.json["notes"] if "is kept as" in note]
    assert [emulator.sql(f"select * from {backup}") for backup in backups] == [[("theirs",)], [(1,)]]


def test_values_arrive_whole_and_odd_names_get_underscores(project, emulator, warehouse):
    assert warehouse.columns(Relation(PROJECT, "ODS", "odd")) == {
        "id": "STRING",
        "Amount _EUR_": "NUMERIC",
        "_BIC_ZDAY": "DATE",
        "at": "DATETIME",
        "seen": "TIMESTAMP",
        "clock": "TIME",
        "ok": "BOOLEAN",
        "note": "STRING",
    }
    first = ("007", Decimal("-1234.5"), date(9999, 12, 31), datetime(2026, 3, 1, 0, 30))
    assert emulator.sql("select * from ODS.odd order by id") == [
        (*first, datetime(2026, 2, 28, 23, 30, tzinfo=UTC), time(8, 15), True, 'a "b"\nc\\n'),
        ("008", *[None] * 7),
    ]
    assert counts(project.first.rules["s_odd_is_readable"]) == ("fail", 2, 1, 0)
    assert counts(project.first.rules["has_amount"]) == ("fail", 2, 1, 0)
    assert load(project, warehouse, "odd").notes.splitlines() == [
        "s.odd: 1 cell could not be read. See ODS.odd__rejects."
    ]


def test_a_models_own_labels_stay(project, emulator):
    assert emulator.client.get_table("dq_reference.amounts").labels == {
        "team": "finance",
        "managed_by": "dq-monitor",
    }


def test_a_bad_load_keeps_the_table(project, emulator, warehouse):
    with (
        emulator.failing("POST /upload", 403, "accessDenied", "Access Denied: no"),
        pytest.raises(RunError, match="Grant that"),
    ):
        load(project, warehouse, "odd")
    project.write("odd.csv", ODD.splitlines()[0])
    with pytest.raises(RunError, match="is empty, and the table has 2"):
        load(project, warehouse, "odd")
    project.write("odd.csv", ODD.replace("note", "Amount [EUR]"))
    with pytest.raises(RunError, match="would both be Amount _EUR_"):
        load(project, warehouse, "odd")
    project.write("odd.csv", ODD)
    assert emulator.sql("select count(*) from ODS.odd") == [(2,)]


def test_an_incremental_load_keeps_the_rest_and_its_rejects(project, emulator, warehouse, feed):
    last_load = History(warehouse).last_loads()[0]["source.dq_monitor.s.items"]
    feed.rows = [item("C", "30", 4), item("D", "4", 4)]
    feed.rows[1]["Added"] = "new"
    emulator.protect("ODS.items", rows=True)
    before = emulator.sql("select Id, Price from ODS.items order by Id")
    with emulator.failing("MERGE INTO", 400, "timeout"), pytest.raises(RunError, match="Refused"):
        load(project, warehouse, "items", last_load)
    assert emulator.sql("select Id, Price from ODS.items order by Id") == before
    # This one is merged, but never hears of it.
    with (
        emulator.failing("MERGE INTO", 400, "stopped", is_done=True),
        pytest.raises(RunError, match="Refused"),
    ):
        load(project, warehouse, "items", last_load)
    assert not list(emulator.client.list_tables("DQ_SCRATCH"))
    sent = len(emulator.log)
    assert load(project, warehouse, "items", last_load).load_kind == "incremental"
    of_table = [entry for entry in emulator.log[sent:] if "cap" in entry and "`items`" in entry["sql"]]
    assert max(entry["rows_returned"] for entry in of_table) == 1 and emulator.protection_of("ODS.items")
    assert emulator.sql("select Id from ODS.items where Added is not null") == [("D",)]
    assert emulator.sql("select Id, Price from ODS.items order by Id") == [
        ("A", None),
        ("B", Decimal("2.5")),
        ("C", 30),
        ("D", 4),
    ]
    assert emulator.sql("select record, raw_text from ODS.items__rejects") == [("A", "bad")]
    assert [one for one in emulator.refusals() if "`items`" in one] == []


def test_new_rows_keep_a_tables_protection(project, emulator, warehouse):
    for table in ("ODS.odd", "ODS.odd__rejects"):
        emulator.protect(table, rows=True)
    # The first has one more column, and the second nothing to reject.
    wider = ODD.replace("note\n", "note;more\n").replace('n"\n', 'n";\n').replace("many;", "many;;")
    for extract, rejects in ((wider, 1), (wider.replace("many", "1"), 0), (wider, 1)):
        project.write("odd.csv", extract)
        load(project, warehouse, "odd")
        assert emulator.sql("select count(*) from ODS.odd__rejects") == [(rejects,)]
    assert emulator.protection_of("ODS.odd") and emulator.protection_of("ODS.odd__rejects")

    project.write("odd.csv", ODD)
    for protection, words in (({"rows": True}, "row access policies"), ({"columns": ["id"]}, "policy tags")):
        emulator.protect("ODS.odd", **protection)
        with pytest.raises(RunError, match=f"would lose more.* remove its {words}"):
            load(project, warehouse, "odd")
    emulator.protect("ODS.odd")
    load(project, warehouse, "odd")
    assert "more" not in warehouse.columns(Relation(PROJECT, "ODS", "odd"))


def test_a_check_only_reads(project, emulator):
    sent = len(emulator.log)
    assert counts(project.dq("check", "--json", *ON_DEV).rules["has_amount"]) == ("fail", 2, 1, 0)
    assert "nothing that writes" in project.dq("query", "drop table ODS.odd", *ON_DEV).refusal()
    assert {entry["sql"].split()[0].lower() for entry in emulator.log[sent:] if not entry.get("is_dry")} == {
        "select"
    }


def test_failing_rows_past_their_retention_are_deleted_and_their_counts_kept(project, emulator):
    today = project.first.json["date"]
    project.run(*ON_DEV, "--date", "2026-03-01", "--backfill", "--from", "scan", "--to", "model")
    lives = "select distinct life, since_date_key = date_key from DM.FACT_row_life"
    assert ("persisting", False) in emulator.sql(lives)
    days = "select distinct cast(run_date as string) from DQ_HISTORY.failing_rows order by 1"
    assert emulator.sql(days) == [("2026-03-01",), (today,)]
    project.edit("dq.yml", "time_zone:", "failing_rows_retention_days: 30\ntime_zone:")
    emulator.protect("DQ_HISTORY.failing_rows", rows=True)
    project.run(*ON_DEV, "--date", today, "--from", "model", "--to", "export")
    assert emulator.sql(days) == [(today,)] and emulator.protection_of("DQ_HISTORY.failing_rows")
    assert emulator.sql(
        "select rows_failed, rows_stored from DM.FACT_failed_records join DM.DIM_quality_rule "
        "using (quality_rule_key) where rule_name = 'has_amount' order by date_key"
    ) == [(1, 0), (1, 1)]
    assert emulator.sql(lives) == [("unknown", True)]
    tables = [entry for entry in emulator.log if "table" in entry]
    rewrites = [
        entry
        for entry in emulator.log
        if entry.get("sql", "").lower().startswith("merge") and "failing_rows" in entry["sql"]
    ]
    assert rewrites and AnalyzingWarehouse(PROJECT).replay([*tables, *rewrites]) == []


def test_a_domain_whose_dataset_is_refused_costs_nothing_else(tmp_path, emulator):
    project = emulator.attach(Sandbox.create(tmp_path / "project"))
    project.edit("profiles.yml", PROJECT, "apart")
    project.edit("dq.yml", " path:seeds", "")
    for domain in ("hr", "sales"):
        project.write(
            f"models/staging/of_{domain}.sql", f"select '{domain}' as id, cast(null as string) as v"
        )
        config, column = (
            {"meta": {"dq": {"domain": domain, "row_key": "id"}}},
            {"name": "v", "data_tests": ["not_null"]},
        )
        project.write(
            f"models/{domain}.yml",
            {"models": [{"name": f"of_{domain}", "config": config, "columns": [column]}]},
        )
    with emulator.failing('"datasetId": "DQ_ROWS_hr"', 403, "accessDenied", "No bigquery.datasets.create"):
        report = project.run(*ON_DEV, code=1).json
    [fault] = report["faults"]
    assert report["status"] == "partial" and "Create the dataset DQ_ROWS_hr" in fault
    assert Project(project.folder, target="dev").scorecard_path.exists()
    project.run(*ON_DEV, "--resume")
    for domain in ("hr", "sales"):
        [(values,)] = emulator.sql(f"select row_values from `apart`.DQ_ROWS_{domain}.FACT_row_life")
        assert domain in values


def test_explain_gives_the_cost_by_dry_runs(project, emulator):
    sent = len(emulator.log)
    printed = project.dq("check", "--explain", "--select", "amounts", *ON_DEV)
    assert "By a dry run they read 10.5 MB, which costs about $0.00" in printed.out
    assert all(entry["is_dry"] for entry in emulator.log[sent:])


def test_a_pass_above_the_cap_is_not_split_to_get_under_it(project, emulator):
    project.edit("profiles.yml", "billed: 1000000000000", "billed: 1001")
    sent = len(emulator.log)
    rules = project.dq("check", "--json", "--select", "amounts", *ON_DEV).rules
    explained = project.dq("check", "--explain", "--select", "amounts", *ON_DEV)
    project.edit("profiles.yml", "billed: 1001", "billed: 1000000000000")
    assert (explained.code, "more than maximum_bytes_billed" in explained.out) == (1, True)
    assert {rule["status"] for rule in rules.values()} == {"error"}
    assert "Raise maximum_bytes_billed" in rules["has_amount"]["message"]
    assert sum("cap" in entry and "DQ_HISTORY" not in entry["sql"] for entry in emulator.log[sent:]) == 1


@pytest.mark.parametrize(("status", "reason"), [(499, "stopped"), (400, "timeout")])
def test_a_pass_that_was_stopped_is_not_split_and_paid_for_again(project, emulator, status, reason):
    with emulator.failing("dq_judged", status, reason, "Job execution was cancelled", count=1):
        rules = project.dq("check", "--json", "--select", "amounts", *ON_DEV).rules
    assert {rule["status"] for rule in rules.values()} == {"error"}
    assert "raise job_execution_timeout_seconds" in rules["has_amount"]["message"]


def test_an_insert_whose_answers_are_lost_runs_once(emulator, warehouse):
    table = Relation(PROJECT, "ODS", "once")
    warehouse.create(table, {"n": int})
    insert = f"insert into {warehouse.dialect.table(table)} (n) values"
    with emulator.failing("values (1)", 503, "backendError", count=1, is_done=True), suppress(TransientFault):
        warehouse.execute(f"{insert} (1)")
    # The client retries this reason only by starting a new job.
    with (
        emulator.failing("values (2)", 500, "jobInternalError", count=1, is_done=True),
        suppress(TransientFault),
    ):
        warehouse.execute(f"{insert} (2)")
    assert emulator.sql("select n from ODS.once order by n") == [(1,), (2,)]


def test_waiting_inserts_share_a_statement_and_a_broken_one_costs_only_itself(emulator, warehouse):
    table = Relation(PROJECT, "ODS", "joined")
    warehouse.create(table, {"n": int})
    refused = []

    def insert(value):
        try:
            warehouse.insert(table, ["n"], f"select {value}")
        except QueryError:
            refused.append(value)

    log = emulator.in_rounds(lambda: side_by_side(warehouse, insert, range(8)))
    assert sum("cap" in entry for entry in log) <= 2
    emulator.in_rounds(lambda: side_by_side(warehouse, insert, [8, 9, 10, "unknown", 11, 12]))
    assert refused == ["unknown"]
    assert emulator.sql("select n from ODS.joined order by n") == [(n,) for n in range(13)]


def test_a_job_that_has_failed_for_now_is_started_again(emulator, warehouse):
    with emulator.failing("select 8", None, "rateLimitExceeded", count=1):
        assert warehouse.rows("select 8") == [(8,)]


@pytest.mark.parametrize(
    ("status", "reason"), [(503, "backendError"), (403, "rateLimitExceeded"), (429, "rateLimitExceeded")]
)
def test_a_passing_fault_is_tried_again(emulator, warehouse, status, reason):
    with emulator.failing("select 7", status, reason, count=1):
        assert warehouse.rows("select 7") == [(7,)]


def test_a_lasting_fault_is_transient_and_blames_no_rule(emulator, warehouse):
    with (
        emulator.failing("select 7", 503, "backendError"),
        pytest.raises(TransientFault, match="out of reach or busy"),
    ):
        warehouse.rows("select 7")


def test_only_an_error_with_a_place_in_the_sql_is_shown_for_sensitive_data(emulator, warehouse):
    for message, shown in {
        'Failed to parse input string "DE89"': False,
        "Unrecognized name: DE89 at [1:8]": True,
    }.items():
        with emulator.failing("select 7", 400, "invalidQuery", message), pytest.raises(QueryError) as caught:
            warehouse.rows("select 7")
        assert ("DE89" in error_text(caught.value, is_sensitive=True)) is shown


def test_a_dataset_is_checked_for_its_location(emulator, warehouse):
    warehouse.check_schema(PROJECT, "ODS")
    with pytest.raises(RunError, match="Create it in EU"):
        warehouse.check_schema(PROJECT, "absent")
    far = emulator.client.get_dataset("ODS").from_string(f"{PROJECT}.far")
    far.location = "US"
    emulator.client.create_dataset(far)
    with pytest.raises(RunError, match="is in US, and the target's location is EU"):
        warehouse.check_schema(PROJECT, "far")
