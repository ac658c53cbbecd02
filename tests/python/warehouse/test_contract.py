"""What dq needs of an engine, asserted on rows. To add an engine, give it an entry in `target`.

BigQuery's statements run on the emulator, and Google's analyzer then checks them all.
"""

import json
from collections import Counter
from contextlib import closing, suppress
from dataclasses import replace
from datetime import UTC, date, datetime
from hashlib import md5
from zoneinfo import ZoneInfo

import pytest

from dq_monitor.common.errors import BusyError, ConfigError
from dq_monitor.warehouse import DUCKDB, LeaseHolder, QueryError, Relation, Sql, Target, is_number
from dq_monitor.warehouse.target import ENGINES

pytestmark = pytest.mark.quick

BERLIN = ZoneInfo("Europe/Berlin")
DAY, INSTANT = date(2026, 3, 1), datetime(2026, 3, 1, 23, 30, tzinfo=UTC)
ODD = 'd\'Ivoire "quoted" \\d $name ü\nnext line'
COLUMNS = {"text": str, "flag": bool, "whole": int, "number": float, "day": date, "instant": datetime}
ROWS = [(ODD, True, 2**53 + 1, 0.1, DAY, INSTANT), ("", False, -1, float("inf"), DAY, INSTANT), (None,) * 6]


@pytest.fixture(scope="module", params=ENGINES)
def target(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("contract")
    if request.param == "duckdb":
        yield Target("test", "duckdb", "", {"path": "output/dq.duckdb"}).resolved(folder)
    elif request.param == "bigquery":
        from support.bigquery_emulator import PROJECT

        emulator = request.getfixturevalue("emulator")
        output = {"project": PROJECT, "location": "EU", "api_endpoint": emulator.url}
        yield Target("test", "bigquery", "", output).resolved(folder)
        # Some are meant to be refused, and the analyzer does not hear of a table's new name.
        assert [one for one in emulator.refusals() if "absent" not in one and "_backup`" not in one] == []
    elif request.param == "spark":
        yield request.getfixturevalue("spark").target(folder)
    else:
        pytest.fail(f"There is no test target on {request.param}.")


@pytest.fixture
def warehouse(target):
    with closing(target.open(BERLIN)) as opened:
        yield opened


@pytest.fixture
def dialect(target):
    return target.dialect


@pytest.fixture
def table(target, request):
    """A name that no other test uses."""
    return Relation(target.database, "contract", f"t_{md5(request.node.name.encode()).hexdigest()[:8]}")


def values(warehouse, *expressions):
    [row] = warehouse.query(
        "select $values", values=[Sql(f"{one} as c{n}") for n, one in enumerate(expressions)]
    )
    return list(row)


def texts(dialect, *parts):
    return [dialect.as_text(dialect.sql("$part", part=part)) for part in parts]


def contents(warehouse, table):
    return Counter(warehouse.query("select * from $table", table=table))


def numbers(warehouse, table, *listed):
    warehouse.rewrite(table, {"n": int, "day": date}, [{"n": n, "day": DAY} for n in listed])


def test_a_target_states_its_abilities_without_connecting(target):
    assert target.title and target.dialect.name and target.database
    assert set(target.dialect.types) == set(COLUMNS.values())
    assert type(replace(target, name="other")) is type(target)
    assert target.written_time_zone() is None and isinstance(target.session_time_zone(), ZoneInfo)
    assert {"select", "order"} <= target.dialect.reserved_words()
    target.raise_if_locked("An ordinary error")


def test_it_connects_again_after_closing(warehouse):
    for _ in range(2):
        names, rows = warehouse.stream("select 1 as one, 'a' as letter")
        assert (names, list(rows)) == (["one", "letter"], [(1, "a")])
        warehouse.close()
    assert (
        warehouse.exists() and warehouse.place and all(path.exists() for path in warehouse.outputs.values())
    )


def test_every_type_is_stored_exactly(warehouse, table):
    warehouse.create(table, COLUMNS, by_day="day")
    warehouse.append(table, [])
    for row in ROWS:
        warehouse.append(table, [dict(zip(COLUMNS, row, strict=True))])
    assert contents(warehouse, table) == Counter(ROWS)
    types = warehouse.columns(table)
    assert list(types) == list(COLUMNS) and types["text"].lower() == warehouse.dialect.types[str]
    assert [name for name, kind in types.items() if is_number(kind)] == ["whole", "number"]


def test_a_table_is_replaced_from_itself_or_not_at_all(warehouse, table):
    warehouse.create(table, {"n": int, "day": date}, by_day="day")
    warehouse.append(table, [{"n": n, "day": DAY} for n in (1, 2)])
    query = "select n, day, 'new' as added from $table where $column > 1"
    with pytest.raises(QueryError):
        warehouse.create_from(
            table, warehouse.dialect.sql(query, table=table, column=Sql("absent")), "day", "n"
        )
    assert len(contents(warehouse, table)) == 2
    warehouse.create_from(table, warehouse.dialect.sql(query, table=table, column=Sql("n")), "day", "n")
    warehouse.append(table, [{"n": 3, "day": DAY, "added": "later"}])
    assert contents(warehouse, table) == Counter([(2, DAY, "new"), (3, DAY, "later")])
    assert warehouse.ownership([table]) == {table: True}


def test_rewriting_replaces_rows_and_columns(warehouse, table):
    numbers(warehouse, table, 1)
    warehouse.rewrite(table, {"text": str}, [{"text": ODD}])
    assert contents(warehouse, table) == {(ODD,): 1} and warehouse.ownership([table]) == {table: True}
    for _ in range(2):
        warehouse.drop(table)
    assert warehouse.ownership([table]) == {}


def test_only_what_dq_made_has_the_label_and_the_rest_can_be_moved_aside(warehouse, table):
    warehouse.define_view(table, "select 0 as n")
    warehouse.define_view(table, "select 1 as n")
    assert contents(warehouse, table) == {(1,): 1} and list(warehouse.columns(table)) == ["n"]
    for kind in ("table", "view"):
        theirs, backup = (replace(table, name=f"{table.name}_{kind}{end}") for end in ("", "_backup"))
        warehouse.execute(f"create {kind} {warehouse.dialect.table(theirs)} as select 2 as n")
        assert warehouse.ownership([table, theirs, backup]) == {table: True, theirs: False}
        warehouse.move(theirs, backup.name)
        assert warehouse.ownership([theirs, backup]) == {backup: False}
        assert contents(warehouse, backup) == {(2,): 1}


def test_a_transaction_is_undone_if_the_engine_says_that_it_can_be(warehouse, table):
    numbers(warehouse, table, 1)
    with suppress(KeyboardInterrupt), warehouse.transaction():
        warehouse.append(table, [{"n": 2, "day": DAY}])
        raise KeyboardInterrupt
    assert len(contents(warehouse, table)) == (1 if warehouse.has_transactions else 2)


def test_a_scratch_table_lasts_as_long_as_its_block(warehouse):
    with warehouse.scratch("select 1 as n") as one, warehouse.scratch("select 2 as n") as other:
        assert (contents(warehouse, one), contents(warehouse, other)) == ({(1,): 1}, {(2,): 1})
    assert warehouse.ownership([one, other]) == {}


@pytest.mark.parametrize("read_only", [False, True])
def test_texts_are_kept_for_a_block_also_without_the_right_to_write(target, warehouse, table, read_only):
    numbers(warehouse, table, 1)
    warehouse.close()
    with closing(target.open(BERLIN, read_only=read_only)) as opened:
        for rows in ([(ODD, "007"), ("${x}", "")], []):
            records = [dict(zip("ab", row, strict=True)) for row in rows]
            with opened.scratch_of("texts", ["a", "b"], records) as kept:
                assert contents(opened, kept) == Counter(rows)
            assert kept.query or opened.ownership([kept]) == {}


def test_a_staged_table_is_shared_delivered_and_borrowed_back(warehouse, table, tmp_path):
    staged, name = replace(table, name="staged"), "Amount (EUR)"
    columns, rows = {**COLUMNS, name: int}, [(*row, 7) for row in ROWS]
    with warehouse.staging_area(tmp_path, table.database) as staging:

        def stage(columns, rows):
            staging.duckdb.rewrite(staged, columns, [dict(zip(columns, row, strict=True)) for row in rows])

        stage(columns, rows)
        with staging.shared(staged) as shared:
            assert contents(warehouse, shared) == Counter(rows)
            assert list(warehouse.columns(shared))[-1] == warehouse.dialect.column_name(name)
        assert warehouse.ownership([shared]) == {}
        stage(COLUMNS, ROWS)
        staging.deliver(table, staged)
        stage(COLUMNS, [])
        staging.borrow(table, like=staged)
        assert Counter(staging.duckdb.rows(f"select * from {DUCKDB.table(table)}")) == Counter(ROWS)
    assert contents(warehouse, table) == Counter(ROWS) and warehouse.ownership([table]) == {table: True}
    warehouse.clear(table)
    assert not (warehouse.ownership([table]) and contents(warehouse, table))


def test_rows_are_sorted_by_their_first_columns(warehouse, table):
    rows = [("Z", 10, DAY), ("a", 9, None), ("a", 10, DAY), ("ü", -1, DAY)]
    columns = {"text": str, "n": int, "day": date}
    warehouse.rewrite(table, columns, [dict(zip(columns, row, strict=True)) for row in reversed(rows)])
    assert list(warehouse.stream_sorted(warehouse.dialect.sql("select * from $it", it=table), keys=2)) == rows


def test_a_read_only_warehouse_streams_nothing_that_writes(target, warehouse, table):
    numbers(warehouse, table, 1)
    warehouse.close()
    with closing(target.open(BERLIN, read_only=True)) as reader:
        with pytest.raises((ConfigError, QueryError)):
            reader.stream(reader.dialect.sql("drop table $table", table=table))
        with reader.scratch(reader.dialect.sql("select n from $table", table=table)) as scratch:
            assert contents(reader, scratch) == {(1,): 1}


def test_a_wrong_name_is_a_query_error(warehouse):
    with pytest.raises(QueryError, match="absent"):
        warehouse.rows("select absent")


def test_it_answers_questions_about_a_schema_and_a_table(warehouse, table):
    numbers(warehouse, table, 1)
    warehouse.check_schema(table.database, table.schema)
    assert (warehouse.spelling("contract"), warehouse.spelling("Unknown")) == ("contract", "Unknown")
    assert warehouse.rereads_cheaply(table) in (True, False)
    billed = warehouse.bytes_read(warehouse.dialect.sql("select n from $table", table=table))
    assert (billed is not None) == bool(warehouse.target.dollars_per_tib)


def test_a_shared_warehouse_has_a_lease(warehouse, table):
    me, other = LeaseHolder("here", "my run"), LeaseHolder("elsewhere", "another run")
    with warehouse.lease(table, me):
        assert warehouse.lease_holder(table, me) is None
        if not warehouse.target.is_single_process:
            assert warehouse.lease_holder(table, other).startswith("my run")
            with pytest.raises(BusyError, match="my run"), warehouse.lease(table, other):
                pass
    assert warehouse.lease_holder(table, other) is None


def test_a_template_takes_values_as_literals_and_sql_as_it_is(warehouse, dialect):
    parts = [ODD, DAY, INSTANT, -3, 0.5, True]
    assert values(warehouse, *(dialect.sql("$part", part=part) for part in parts)) == parts
    found = warehouse.query(
        "select $sum as a, 2 in ($list) as b, $no is null", sum=Sql("1 + 1"), list=[1, 2], no=None
    )
    assert found == [(2, True, True)]
    with pytest.raises(TypeError):
        dialect.sql("select $part", part=object())


def test_a_query_can_stand_for_a_table_under_its_name(warehouse, dialect, table):
    relation = replace(table, name="order", query="select 1 as n union all select 2 -- a comment")
    assert warehouse.rows(f"select n {dialect.source(relation, dialect.quote('order') + '.n > 1')}") == [(2,)]
    assert list(warehouse.columns(relation)) == ["n"]


def test_casts(warehouse, dialect):
    casts = [dialect.as_text("12"), dialect.as_float("'1.5'"), dialect.as_dbt_float(dialect.as_float("0.5"))]
    assert values(warehouse, *casts, dialect.as_instant("'2026-03-01 23:30:00+00:00'")) == [
        "12",
        1.5,
        0.5,
        INSTANT,
    ]


@pytest.mark.parametrize(
    "ids",
    [
        {("0042",): "0042", (None,): "", ("",): "%00", ("%00",): "%2500", ("a|b",): "a|b", ("5%",): "5%"},
        {("1", "a"): "1|a", (None, ""): "|%00", ("a|b", "c"): "a%7Cb|c", ("%7C", "%257C"): "%257C|%25257C"},
    ],
)
def test_row_ids_are_as_stored(warehouse, dialect, ids):
    assert values(warehouse, *(dialect.record_id(texts(dialect, *key)) for key in ids)) == list(ids.values())


def test_digests_are_as_stored(warehouse, dialect):
    key = texts(dialect, 'a"ü\x1f', None, "")
    found = values(warehouse, dialect.md5("'a'"), dialect.digest(key), dialect.hashed_id(key, "'salt'"))
    hashed = ["a", '["a\\"ü\\u001F",null,""]', '["salt","a\\"ü\\u001F",null,""]']
    assert found == [md5(text.encode()).hexdigest() for text in hashed]


def test_a_quick_hash_is_equal_for_equal_values_and_a_unique_id_never_is(warehouse, dialect, table):
    numbers(warehouse, table, 1, 1, 2, None, None)
    rows = warehouse.rows(
        f"select {dialect.quick_hash(['n', 'day'])}, {dialect.unique_id} {dialect.source(table)}"
    )
    hashes, ids = zip(*rows, strict=True)
    assert sorted(Counter(hashes).values()) == [1, 2, 2] and None not in hashes and len(set(ids)) == 5


def test_patterns(warehouse, dialect):
    [text] = texts(dialect, "Order 12, 34")
    matches = [dialect.matches(text, *one) for one in [(r"\d{2},", ""), ("^order", ""), ("^order", "i")]]
    replaced = dialect.replace_matches(text, r"(\d)\d", r"\1#")
    assert values(warehouse, *matches, replaced) == [True, False, True, "Order 1#, 3#"]


def test_json_keeps_odd_names_and_values(warehouse, dialect):
    members = {"a/b~c": ODD, "with.dot": "", "none": None}
    written = dialect.json_object(dict(zip(members, texts(dialect, *members.values()), strict=True)))
    [text] = values(warehouse, written)
    assert json.loads(text) == members
    read = (dialect.json_member(dialect.literal(text), name) for name in members)
    assert values(warehouse, *read) == list(members.values())


def test_quantiles_interpolate_and_ignore_null(warehouse, dialect, table):
    numbers(warehouse, table, 1, 2, 3, 10, None)
    source = dialect.source(table)
    if dialect.has_quantile_aggregate:
        assert warehouse.rows(f"select {dialect.quantile('n', '0.5')} {source}") == [(2.5,)]
    assert set(warehouse.rows(f"select {dialect.quantile_over('n', 0.75, 'partition by day')} {source}")) == {
        (4.75,)
    }


def test_times_follow_the_local_clock(warehouse, dialect):
    # It is Sunday in UTC, and Monday in Berlin.
    local = dialect.local_time(dialect.literal(INSTANT), dialect.types[datetime], BERLIN.key)
    sunday = dialect.local_time(dialect.literal(DAY), dialect.types[date], BERLIN.key)
    expected = {
        local: datetime(2026, 3, 2, 0, 30),
        sunday: datetime(2026, 3, 1),
        dialect.period_start(local, "hour"): datetime(2026, 3, 2),
        dialect.period_start(local, "day"): datetime(2026, 3, 2),
        dialect.period_start(sunday, "week"): datetime(2026, 2, 23),
        dialect.later(local, "-1 - 1", "day"): datetime(2026, 2, 28, 0, 30),
        dialect.later(dialect.literal(DAY), "1", "month"): datetime(2026, 4, 1),
    }
    assert values(warehouse, *expected) == list(expected.values())
