"""What only Spark needs: versions of a table, files in a lake, and a session in dq's own process."""

import shutil
import subprocess
import time
from collections import Counter
from contextlib import closing
from dataclasses import replace
from datetime import datetime, timedelta
from pathlib import Path
from types import SimpleNamespace
from zoneinfo import ZoneInfo

import pyarrow as pa
import pytest
from pyarrow import parquet
from support.sandbox import BIN, counts, path_of
from support.spark_server import free_port, needs_spark

from dq_monitor.ingest.merge import Merge
from dq_monitor.warehouse import LeaseHolder, QueryError, Relation
from dq_monitor.warehouse.substitution import with_substitutes

pytestmark = needs_spark
ME = LeaseHolder("here", "my run")


@pytest.fixture
def warehouse(spark, tmp_path):
    spark.sql("drop schema if exists versions cascade")
    with closing(spark.target(tmp_path).open(ZoneInfo("UTC"))) as opened:
        yield opened


def named(name):
    return Relation("spark_catalog", "versions", name)


def numbers(warehouse, name):
    return sorted(n for (n,) in warehouse.query("select n from $table", table=named(name)))


def folder_of(warehouse, name):
    version = warehouse.dialect.table(warehouse.catalog.current_version(named(name)))
    return path_of(
        next(row[1] for row in warehouse.rows(f"describe extended {version}") if row[0] == "Location")
    )


def test_a_write_that_fails_on_its_last_row_changes_nothing_and_leaves_no_files(warehouse):
    warehouse.rewrite(named("t"), {"n": int}, [{"n": 1}])
    failing = "select if(id = 99, raise_error('too far'), id) as n from range(0, 100, 1, 4)"
    with pytest.raises(QueryError, match="too far") as caught:
        warehouse.create_from(named("t"), failing)
    with pytest.raises(QueryError, match="too far"):
        warehouse.insert(named("t"), ["n"], failing)
    assert numbers(warehouse, "t") == [1] and caught.value.may_quote_data
    assert len(list(folder_of(warehouse, "t").parent.iterdir())) == 1


def test_rows_that_a_killed_write_had_not_committed_never_appear(warehouse):
    warehouse.rewrite(named("t"), {"n": int}, [{"n": 1}])
    left = folder_of(warehouse, "t") / "_temporary/0/task_202603010000_0001_m_000000"
    left.mkdir(parents=True)
    parquet.write_table(pa.table({"n": [666]}), left / "part-dead.parquet")
    warehouse.append(named("t"), [{"n": 2}])
    assert numbers(warehouse, "t") == [1, 2] and not left.exists()


def test_changed_rows_are_merged_by_writing_the_table_anew(warehouse):
    columns = {"source_system": str, "id": int, "gone": str}
    stored = [("A", 1, "kept"), ("A", 2, "changed"), ("A", None, "changed"), ("B", 1, "sent whole")]
    warehouse.rewrite(named("t"), columns, [dict(zip(columns, row, strict=True)) for row in stored])
    columns, changes = (
        {"source_system": str, "id": int, "new": int},
        [("A", 2, 5), ("A", None, 6), ("B", 9, 7)],
    )
    warehouse.rewrite(named("changes"), columns, [dict(zip(columns, row, strict=True)) for row in changes])
    meta = SimpleNamespace(ingest=[SimpleNamespace(source_system="A")])
    table = SimpleNamespace(relation=named("t"), record_key=("source_system", "id"), meta=meta)
    merge = Merge(table, named("changes"), ["A"], warehouse)
    assert merge.count_kept_rows() == {"A": 1}
    merge.apply()
    merged = warehouse.query("select source_system, id, gone, new from $table", table=named("t"))
    assert Counter(merged) == Counter(
        [("A", 1, "kept", None), *((*row[:2], None, row[2]) for row in changes)]
    )


def test_what_is_kept_in_memory_reads_an_edited_views_new_sql(warehouse):
    warehouse.define_view(named("v"), "select 1 as n")
    edited = with_substitutes(warehouse, {named("v"): replace(named("v"), query="select 2 as n")})
    with edited.in_memory(warehouse.dialect.sql("select n from $view", view=named("v"))) as kept:
        assert warehouse.query("select n from $kept", kept=kept) == [(2,)]


def test_the_lease_drops_abandoned_versions_and_joins_small_files(warehouse, monkeypatch):
    monkeypatch.setattr("dq_monitor.warehouse.spark.warehouse.MOST_SMALL_FILES", 2)
    for name in ("t", "renamed"):
        warehouse.rewrite(named(name), {"n": int}, [{"n": 0}])
    for n in (1, 2):
        warehouse.append(named("t"), [{"n": n}])
    warehouse.move(named("renamed"), "backup")
    warehouse.execute("create table versions.theirs__dq_0123abcd as select 7 as n")
    abandoned = [
        warehouse.catalog.create_version(named(name), {"n": "int"}, "parquet") for name in ("t", "new")
    ]
    with warehouse.lease(named("lease"), ME):
        assert warehouse.ownership(abandoned) == {}
    assert [numbers(warehouse, name) for name in ("t", "backup", "theirs__dq_0123abcd")] == [
        [0, 1, 2],
        [0],
        [7],
    ]
    assert len(list(folder_of(warehouse, "t").glob("*.parquet"))) == 1


def test_of_two_that_found_the_lease_free_only_one_gets_it(warehouse):
    from dq_monitor.warehouse.spark.lease_notes import LeaseNotes

    notes = LeaseNotes(warehouse.catalog, named("lease"))
    # After two, the number that the slow one asks for is free again.
    for times in (1, 2):

        def overtaken(_, times=times):
            assert all(notes.update("", lambda _: "quick") for _ in range(times))
            return "slow"

        assert not notes.update("", overtaken) and notes.latest().text == "quick"


def test_taking_a_dead_runs_lease_stops_what_it_left_running(warehouse, spark):
    script = f"""
from pathlib import Path
from zoneinfo import ZoneInfo
from dq_monitor.warehouse import *
from support.spark_server import SparkServer
warehouse = SparkServer({spark.url!r}).target(Path.cwd()).open(ZoneInfo("UTC"))
with warehouse.lease({named("lease")!r}, {ME!r}):
    warehouse.insert({named("t")!r}, ["n"], "select id from range(1) where reflect('java.lang.Thread', 'sleep', id + 15000) = 'null'")
"""
    warehouse.rewrite(named("t"), {"n": int}, [{"n": 1}])
    unfinished = folder_of(warehouse, "t") / "_temporary"
    script = script.replace("warehouse.insert(", "print(flush=True); warehouse.insert(")
    with subprocess.Popen(
        [BIN / "python", "-c", script], cwd=Path(__file__).parents[1], stdout=subprocess.PIPE
    ) as run:
        run.stdout.readline()
        time.sleep(3)
        run.kill()
    with warehouse.lease(named("lease"), ME):
        time.sleep(15)
    assert numbers(warehouse, "t") == [1] and not unfinished.exists()


def test_a_lakes_table_is_read_in_place_and_only_in_the_partitions_that_are_needed(empty, spark, tmp_path):
    today, lake = datetime.now(ZoneInfo("Europe/Berlin")).date(), tmp_path / "lake"
    days = [today - timedelta(back) for back in range(10)]
    rows = [
        {"day": day, "id": f"{day}/{n // 2 if n < 2 else n}", "n": n or None}
        for day in days
        for n in range(20)
    ]
    parquet.write_to_dataset(pa.Table.from_pylist(rows), lake, ["day"])
    (lake / "day=2016-01-01").mkdir()
    (lake / "day=2016-01-01/broken.parquet").write_text("Reading this is an error.")
    spark.attach(empty).write(
        "models/lake.yml",
        """
        sources:
          - name: lake
            tables:
              - name: events
                config:
                  meta:
                    dq:
                      row_key: [id]
                      time_column: day
                      window: {column: day, days: 3}
                      monitors: [{kind: volume, name: arrives}]
                columns:
                  - {name: n, data_tests: [not_null: {name: has_n}]}
                  - {name: id, data_tests: [unique: {name: has_own_id, config: {where: day > current_date - 3}}]}
        """,
    )
    spark.sql("create schema lake")
    spark.sql(
        f"create table lake.events (id string, n bigint, day date) using parquet partitioned by (day) location '{lake}'"
    )
    spark.sql("msck repair table lake.events")
    check = empty.dq("check", "--json", "--target", "spark", "--select", "has_n has_own_id")
    rules = empty.run("--target", "spark", "--from", "scan", "--to", "scan").rules
    for found in (rules, check.rules):
        assert counts(found["has_n"]) == ("fail", 60, 3, 0) and counts(found["has_own_id"]) == (
            "fail",
            60,
            6,
            0,
        )
    assert rules["arrives"]["status"] != "error"
    stored = spark.sql("select row_id from DQ_HISTORY.failing_rows")
    assert Counter(stored) == {(f"{day}/0",): 3 for day in days[:3]}


def in_a_process(project, *arguments, **variables):
    command = [
        "env",
        "--unset=SPARK_CONNECT_MODE_ENABLED",
        *(f"{name}={value}" for name, value in variables.items()),
        BIN / "dq",
        *arguments,
    ]
    return subprocess.run([*command, "--target", "spark"], cwd=project.folder, capture_output=True, text=True)


def test_a_new_projects_target_needs_only_java_and_refuses_to_be_copied(shop, tmp_path):
    assert "There is no database" in in_a_process(shop, "query", "select 1").stderr
    run = in_a_process(shop, "run", "--to", "ingest")
    assert run.returncode == 0 and "WARN" not in run.stderr, run.stderr
    query = in_a_process(
        shop, "query", "select lifnr, '${env:HOME}' as text from ODS.LFA1 where land1 is null"
    )
    assert (query.stdout, query.stderr) == ("lifnr,text\n002,${env:HOME}\n", "")
    assert not list(shop.folder.glob("*.log"))
    copy = type(shop)(shutil.copytree(shop.folder, tmp_path / "copy"))
    assert "cannot move" in in_a_process(copy, "run").stderr


def test_a_server_that_does_not_answer_is_reported_without_its_token(empty):
    refused = in_a_process(
        empty, "query", "select 1", SPARK_REMOTE=f"sc://127.0.0.1:{free_port()}/;x-key=s3cret"
    )
    assert "Spark Connect is out of reach" in refused.stderr and "s3cret" not in refused.stderr
