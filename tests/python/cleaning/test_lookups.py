"""When a table's stored matches are written anew, without dbt."""

from contextlib import closing
from types import SimpleNamespace
from zoneinfo import ZoneInfo

import pytest

from dq_monitor.cleaning.lookups import LookupList, store_matches
from dq_monitor.cleaning.plans import CleaningPlan, ColumnPlan
from dq_monitor.warehouse import Relation, open_local_duckdb

pytestmark = pytest.mark.quick


@pytest.fixture
def warehouse(tmp_path):
    with closing(open_local_duckdb(tmp_path / "db.duckdb", ZoneInfo("UTC"))) as opened:
        opened.execute(
            "create table places as from (values ('Frnace', 'Peru'), ('Frnace', 'Oz'), ('Atlantis', 'Oz')) "
            "as t (born, lives)"
        )
        yield opened


def match(warehouse, names=("born", "lives"), hidden=()):
    columns = [
        ColumnPlan(name=name, position=n, sql=name, reference="countries", match_input=name)
        for n, name in enumerate(names)
    ]
    table = SimpleNamespace(matches=Relation("db", "main", "matches"))
    plan = CleaningPlan(table, SimpleNamespace(relation=Relation("db", "main", "places")), columns, "", True)
    return store_matches(plan, lambda name: LookupList(name, None), hidden, warehouse)


def stored(warehouse):
    return warehouse.rows("select column_name, value, row_count from matches order by all")


def test_unchanged_values_need_no_matcher_and_are_not_fetched(warehouse, monkeypatch):
    assert match(warehouse) == {"born": 1, "lives": 1}
    monkeypatch.delattr("dq_monitor.cleaning.matching.countries.country_matcher")
    monkeypatch.delattr("dq_monitor.cleaning.lookups._read_matches")
    assert match(warehouse) == {"born": 1, "lives": 1}


@pytest.mark.parametrize(
    ("change", "options"),
    [
        ("insert into places values ('Frnace', 'Oz')", {}),
        ("delete from places where born = 'Atlantis'", {}),
        ("update places set born = lives, lives = born", {}),
        ("set default_collation = nocase; update places set born = upper(born)", {}),
        ("select 1", {"names": ["born"]}),
        ("select 1", {"hidden": ["born"]}),
    ],
)
def test_after_any_change_the_matches_are_those_of_a_first_run(warehouse, change, options):
    match(warehouse)
    before = stored(warehouse)
    warehouse.execute(change)
    later = match(warehouse, **options), stored(warehouse)
    warehouse.execute("drop table matches")
    assert later == (match(warehouse, **options), stored(warehouse))
    assert later[1] != before
