"""Any other adapter, on a real PostgreSQL: the part of the contract that only reads, and what is proven first."""

from contextlib import closing
from datetime import date, datetime
from zoneinfo import ZoneInfo

import duckdb
import pytest
from test_contract import (  # noqa: F401
    BERLIN,
    test_a_query_can_stand_for_a_table_under_its_name,
    test_a_template_takes_values_as_literals_and_sql_as_it_is,
    test_a_wrong_name_is_a_query_error,
    test_casts,
    test_it_connects_again_after_closing,
    test_patterns,
    test_row_ids_are_as_stored,
    test_times_follow_the_local_clock,
    texts,
    values,
)

from dq_monitor.common.errors import ConfigError
from dq_monitor.warehouse import AccessError, QueryError, Relation, Target, UnprovenError

pytestmark = pytest.mark.quick

TEXTS = [
    "",
    "a",
    "A",
    "ü",
    "Ü",
    "7",
    "٣",
    "_",
    " ",
    "\v",
    "\n",
    "a\n",
    "a\nb",
    "a.b",
    "a-b",
    "\\d",
    "]",
    "d'x",
]
PATTERNS = [r"^\d$", r"^\w$", r"\s", "^.$", "a.b", r"a\.b", "a[.]b", "a$", "^b", r"^[^\d]$", r"[\w.-]{3}"]
PATTERNS += [r"\\d", r"[\]]", "^(?:a|A)+?$", "'"]


@pytest.fixture(scope="module")
def database(postgres):
    return postgres.new_database()


def target_of(output):
    return Target("test", output["type"], "a", output)


@pytest.fixture
def warehouse(database):
    with closing(target_of(database.output()).open(BERLIN, read_only=True)) as opened:
        yield opened


@pytest.fixture
def dialect(warehouse):
    return warehouse.dialect


@pytest.fixture
def table(database):
    return Relation(database.name, "public", "t")


@pytest.mark.parametrize("flags", ["", "i"])
@pytest.mark.parametrize("pattern", PATTERNS)
def test_a_pattern_means_what_it_does_in_re2(warehouse, dialect, pattern, flags):
    found = values(warehouse, *(dialect.matches(text, pattern, flags) for text in texts(dialect, *TEXTS)))
    query = "select regexp_matches(unnest(?), ?, ?)"
    assert found == [one for (one,) in duckdb.execute(query, [TEXTS, pattern, flags]).fetchall()]


@pytest.mark.parametrize("part", [r"\b", r"\p", r"\z", r"\D", r"[\S]", "(?s", "[[:alpha:]"])
def test_any_other_part_of_a_pattern_is_refused_by_name(dialect, part):
    with pytest.raises(UnprovenError) as refusal:
        dialect.matches("'a'", f"a{part}", "")
    assert part in str(refusal.value)


def test_a_function_is_used_only_if_it_gives_what_is_expected(warehouse, dialect, postgres):
    assert warehouse.rows(f"select {dialect.quantile('n', '0.5')} from (values (1), (2)) as t(n)") == [(1.5,)]
    with pytest.raises(UnprovenError, match="quantiles over a window"):
        dialect.quantile_over("n", 0.5, "")
    odd = postgres.new_database()
    odd.sql("create function md5(text) returns text language sql as $$ select 'same' $$")
    with closing(
        target_of(odd.output(search_path="public,pg_catalog")).open(BERLIN, read_only=True)
    ) as other:
        with pytest.raises(UnprovenError, match="md5"):
            other.dialect.digest(["'a'"])
        assert other.rows("select 1") == [(1,)]
    odd.sql(f"alter database {odd.name} set standard_conforming_strings = off")
    other = target_of(odd.output()).open(BERLIN, read_only=True)
    with closing(other), pytest.raises(UnprovenError, match="literals"):
        other.rows("select 1")


def test_a_scratch_table_is_a_query_whose_rows_can_be_fetched(warehouse):
    with warehouse.scratch("select 2 as n, '5%' as word") as scratch, warehouse.fetched(scratch) as fetched:
        assert warehouse.local.query("select * from $it", it=fetched) == [(2, "5%")]
    assert warehouse.local.ownership([fetched]) == {}


def test_a_digest_tells_null_from_empty_and_takes_any_number_of_values(warehouse, dialect):
    keys = [(None, "a"), ("a", None), ("", "a"), ("a",) * 120]
    assert len(set(values(warehouse, *(dialect.digest(texts(dialect, *key)) for key in keys)))) == len(keys)


def test_columns_have_the_kind_of_their_type_and_sums_are_plain_numbers(database, warehouse, dialect):
    database.sql(
        "create table kinds (a char(2), b uuid, c int2, d numeric, e date, f timestamp, g timestamptz)"
    )
    found = warehouse.columns(Relation(database.name, "public", "kinds"))
    assert list(found.values()) == ["text", "text", "bigint", "decimal", "date", "datetime", "timestamptz"]
    assert [dialect.types[kind] for kind in (str, date, datetime)] == [found[name] for name in "aeg"]
    assert repr(warehouse.rows("select sum(cast(2 as bigint)), 0.5")) == "[(2, 0.5)]"


def test_an_error_spoils_no_later_query_and_the_profiles_role_stays(database):
    target = target_of(database.output("owner", role="reader"))
    with closing(target.open(BERLIN, read_only=True)) as warehouse:
        with pytest.raises(QueryError) as error:
            warehouse.rows("select cast(text 'value' as int)")
        assert error.value.may_quote_data and "value" not in str(error.value).partition(":")[0]
        assert warehouse.rows("select current_user") == [("reader",)]
        assert not database.sql("select 1 from pg_stat_activity where state like 'idle in transaction%'")


def test_a_table_that_may_not_be_read_is_not_taken_for_missing(database):
    database.sql(f"create role {database.name} login; create table closed (n int)")
    closed, absent = (Relation(database.name, "public", name) for name in ("closed", "absent"))
    with closing(target_of(database.output(database.name)).open(BERLIN, read_only=True)) as warehouse:
        assert warehouse.ownership([closed, absent]) == {closed: False}
        with pytest.raises(AccessError):
            warehouse.columns(closed)


@pytest.mark.parametrize("zone", ["UTC", "Europe/Berlin", "America/New_York", "Asia/Kathmandu"])
def test_the_time_zone_is_the_sessions(postgres, zone):
    database = postgres.new_database()
    database.sql(f"alter database {database.name} set timezone = '{zone}'")
    found, year = target_of(database.output()).session_time_zone(), datetime.now(BERLIN).year - 1
    days = [datetime(year, month, 20) for month in range(1, 13)]
    assert [found.utcoffset(day) for day in days] == [ZoneInfo(zone).utcoffset(day) for day in days]


@pytest.mark.parametrize(
    ("engine", "written", "expected"),
    [
        ("snowflake", 'db.raw."Orders"', '"DB"."RAW"."Orders"'),
        ("postgres", '"db"."raw".Orders', '"db"."raw"."orders"'),
        ("mysql", "`raw`.`Orders`", "`raw`.`Orders`"),
    ],
)
def test_a_table_is_named_as_the_engine_reads_what_dbt_writes(engine, written, expected):
    dialect = Target("test", engine, "", {}).dialect
    assert dialect.table(dialect.as_stored(Relation("db", "raw", "Orders"), written)) == expected


def test_a_missing_adapter_is_named():
    with pytest.raises(ConfigError, match="Install dbt-novel"):
        target_of({"type": "novel"}).open(BERLIN, read_only=True).dialect.md5("'a'")
