"""dq never replaces what it did not create."""

import json

import pytest
from support.sandbox import counts

TABLES = "select schema_name, table_name from duckdb_tables() order by all"


@pytest.mark.parametrize(
    "name", ["ODS.lfa1", "DM.FACT_data_quality", "main.vendors", "DQ_HISTORY.results", "DQ_HISTORY.row_lives"]
)
def test_anothers_table_stops_the_run_before_it_writes(shop, name):
    shop.sql(
        f"create schema if not exists {name.split('.')[0]}; create table {name} as select 'theirs' as owner"
    )
    before = shop.sql(TABLES)
    refusal = shop.dq("run").refusal()
    assert name.lower() in refusal.lower() and "--adopt" in refusal
    assert shop.sql(TABLES) == before
    assert shop.sql(f"from {name}") == [("theirs",)]


@pytest.mark.parametrize("kind", ["view", "table"])
def test_a_model_that_persists_its_docs_is_still_told_from_anothers_table(empty, kind):
    config = {"materialized": kind, "persist_docs": {"relation": True}}
    models = [{"name": "ours", "description": "It's noted.", "config": config}]
    empty.write("models/staging/x/ours.sql", "select 1 as id")
    empty.write("models/staging/x/noted.yml", json.dumps({"models": models}))
    for _ in range(2):
        empty.run("--to", "stage")
    [(schema, comment)] = empty.sql(
        f"select schema_name, comment from duckdb_{kind}s where {kind}_name = 'ours'"
    )
    assert comment.startswith("It's noted.")
    empty.sql(f"drop {kind} {schema}.ours; create table {schema}.ours as select 'theirs' as owner")
    assert "--adopt" in empty.dq("run").refusal()


def test_adopting_keeps_a_backup_and_is_needed_only_once(shop):
    shop.sql(
        "create schema ods; create table ods.lfa1 (id int primary key); create index by_id on ods.lfa1 (id);"
        "insert into ods.lfa1 values (7); create schema dm; create view dm.dim_domain as select 8;"
        "create table dm.unrelated as select 9"
    )
    adopted = shop.run("--adopt", "--to", "model")
    backups = [line.split()[-1].rstrip(".") for line in adopted.err.splitlines() if "is kept as" in line]
    assert [shop.sql(f"from {backup}") for backup in [*backups, "dm.unrelated"]] == [[(7,)], [(8,)], [(9,)]]
    assert counts(shop.run("--to", "model").rules["has_country"]) == ("fail", 4, 1, 0)


def test_a_dm_table_of_an_earlier_version_may_become_a_view(shop):
    shop.sql(
        "create schema DM; create table DM.FACT_alert (old int); create view DM.DIM_domain as select 1;"
        "comment on table DM.FACT_alert is 'Managed by dq-monitor';"
        "comment on view DM.DIM_domain is 'Managed by dq-monitor'"
    )
    shop.run("--to", "model")
    assert shop.sql(
        "select table_name, table_type, table_comment from information_schema.tables "
        "where table_name in ('FACT_alert', 'DIM_domain') order by all"
    ) == [
        ("DIM_domain", "BASE TABLE", "Managed by dq-monitor"),
        ("FACT_alert", "VIEW", "Managed by dq-monitor"),
    ]


def test_a_source_without_ingest_is_only_read(shop):
    shop.edit("models/staging/buying/buying.yml", "ingest: {path: data/vendors.csv}", "owner: other-loader")
    shop.sql("create schema ODS; create table ODS.LFA1 as select '001' as lifnr, 'DE' as land1")
    assert counts(shop.run("--to", "scan").rules["has_country"]) == ("pass", 1, 0, 0)
    assert shop.sql("select comment from duckdb_tables() where table_name = 'LFA1'") == [(None,)]


def test_without_dq_yml_nothing_is_staged(shop):
    (shop.folder / "dq.yml").unlink()
    shop.run("--to", "stage")
    assert shop.sql("select count(*) from duckdb_views() where not internal") == [(0,)]
