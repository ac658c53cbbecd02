"""The read layer's queries suit BigQuery, and DM's portable macros give what DuckDB's own do."""

from dataclasses import replace
from datetime import UTC, date, datetime
from pathlib import Path
from types import SimpleNamespace

from support.bigquery_analyzer import AnalyzingWarehouse

from dq_monitor.history import DataModel, History, StoredResult
from dq_monitor.history.records import Label, Result
from dq_monitor.reporting import reader, rows
from dq_monitor.warehouse import Relation

DAY = date(2026, 3, 1)
TYPES = {"VARCHAR": str, "BIGINT": int, "INTEGER": int, "DOUBLE": float, "BOOLEAN": bool, "DATE": date}


def test_every_query_passes_bigquerys_analyzer(empty, monkeypatch):
    empty.run()
    warehouse = AnalyzingWarehouse("project")
    dm, history = DataModel(warehouse, "DM"), History(warehouse)
    history.set_up()
    for table, names, types in empty.sql(
        "select table_name, list(column_name), list(data_type) from information_schema.columns "
        "where table_schema = 'DM' group by table_name"
    ):
        kinds = [datetime if one.startswith("TIMESTAMP") else TYPES[one] for one in types]
        warehouse.create(Relation("project", "DM", table), dict(zip(names, kinds, strict=True)))
    used, load = set(), reader.load_query
    monkeypatch.setattr(reader, "load_query", lambda path, **flags: used.add(path) or load(path, **flags))

    parts = {"day": DAY, "oldest": DAY, "date_keys": [20260222, 20260301]}
    for kind in (Label, rows.Health, rows.FailingCheck, rows.TrendPoint, rows.TableHealth, rows.ScoredRule):
        reader.read(dm, kind, **parts)
    reader.read(dm, rows.CleanedTable, **parts)
    reader.read(dm, rows.RuleAlert)
    reader.read(dm, rows.DomainCoverage, **parts)
    for kind in (
        rows.SegmentScore,
        rows.ExampleRow,
        rows.CleanedColumn,
        rows.ReleaseDecision,
        rows.ProfiledColumn,
        rows.SchemaChange,
        rows.RuleCause,
    ):
        reader.read_by_key(dm, kind, **parts)
    reader.read_columns(dm, rows.ScoreHistory, 1, **parts)
    reader.read_columns(dm, rows.MetricSeries, 3)
    result = Result("key", "fail", rows_stored=1, row_key="id")
    stored = StoredResult("scan", DAY, datetime.now(UTC), SimpleNamespace(rule_key="key"), result)
    reader.read_scored_dates(dm)
    reader.read_rules_with_row_history(dm, DAY, [stored])
    for with_row_history in (True, False):
        reader.read_failing_rows(dm, DAY, [stored], with_row_history=with_row_history)
    for schema in ("DM", "not_built"):
        reader.read_ranked_rows(DataModel(warehouse, schema), DAY, [[stored], [stored]], 10)
    grouped = replace(stored, result=replace(stored.result, row_columns='["dq_group"]'))
    reader.read_ranked_rows(dm, DAY, [[stored], [grouped]], 10)
    reader.read_failing_values(dm, DAY, [(stored, "a b")], 10)
    reader.read_differing_totals(history, stored, 3)
    reader.read_export_times(history, DAY)
    assert used == set(Path(reader.__file__).with_name("queries").glob("*.sql"))


def test_the_portable_calendar_is_duckdbs_own(empty):

    empty.dq("deps")
    for engine in ("default", "duckdb"):
        empty.write(
            f"models/{engine}_days.sql",
            """
            with span as (select date '2014-12-25' as first_day, date '2033-01-05' as last_day)
            select calendar_date,
                {{ dq_core.ENGINE__dq_first_day('calendar_date', 'week') }},
                {{ dq_core.ENGINE__dq_first_day('calendar_date', 'month') }},
                {{ dq_core.ENGINE__dq_iso_week('calendar_date') }},
                extract(year from {{ dq_core.dq_thursday_of('calendar_date') }}) = isoyear(calendar_date)
            from ({{ dq_core.ENGINE__dq_days_of('span') }}) as days
            """.replace("ENGINE", engine),
        )
    ran = empty.dbt("run", "--select", "default_days", "duckdb_days")
    assert ran.returncode == 0, ran.stdout
    portable, own = (empty.sql(f"from {engine}_days order by 1") for engine in ("default", "duckdb"))
    assert portable == own and len(own) == 6587 and all(day[-1] for day in own)
