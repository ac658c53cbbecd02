"""Patterns, values as text and a user's own SQL mean on Spark what they mean on DuckDB, or as written."""

import random
import struct
from contextlib import closing
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import duckdb
import pytest
import sqlglot

from dq_monitor.common.core_macros import core_macros
from dq_monitor.common.errors import RunError
from dq_monitor.project import personal_data
from dq_monitor.warehouse import DUCKDB, QueryError, Relation
from dq_monitor.warehouse.spark.dialect import SPARK

pytestmark = pytest.mark.quick

SEED, BERLIN = 20260329, ZoneInfo("Europe/Berlin")
_LONGER = r"""
    \d \D \w \W \s \S \b \v \n \. \$ \\ \[ \& \A \z \x41 \x{e4} \x{1F600} \pL \PL \pN \pZ
    \p{Greek} \p{^Latin} \P{^Nd} { {,2} {01} a{ ${a} (?i)a (?s). (?-i)a []a] [^]a] [a&&b] [[] [a[b]
    [a-z] [^a-z] [A-Zäöüß-] [$.^] [\s,] [^\s\d] [^\S\n] [\s-a] [\w-] [\v-\r] [\\s] [\]\[] [:alpha:]
    [[:alpha:]] [^[:space:][:digit:]] [[:punct:]a] [[:upper:]] [[:word:]] [[:xdigit:]] [\pL\pN]
"""
ATOMS = [*"abiIk1-_ ,&#]}äÄßİıσ😀¦¡'\n.^$", *_LONGER.split()]
LETTERS = "aAbBiIkKs1٣-_ ,.&#[]{}$^\\'äÄßẞİıσςΣ😀𝒜¦¡\n\r\t\v\x85\xa0\u2028"  # noqa: RUF001
REPLACEMENTS = ["", "-", r"<\0>", r"\01", "$1", r"\\", r"\\0$", "${a}'"]
REFUSED = {
    "a(?=b)": "lookaround (?=",
    "(?<!a)b": "lookaround (?<!",
    "(?>a)": "flag or group (?>",
    "(?m)^a": "flag or group (?m)",
    "(?U)a+": "flag or group (?U)",
    "(?x)a b": "flag or group (?x)",
    "(?<name>a)": "flag or group (?<n",
    "a*+": "possessive or double repeat *+",
    "a{2}{3}": "possessive or double repeat {2}{3}",
    "{2}a": "repeat of nothing {2}",
    r"(a)\1": r"backreference or octal code \1",
    r"[\101]": r"backreference or octal code \101",
    r"\Qa.\E": r"escape \Q",
    r"a\Z": r"escape \Z",
    r"\h": r"escape \h",
    r"a\B": r"escape \B",
    r"\pC": r"class \pC",
    "[[:^alpha:]]": "class [:^alpha:]",
    r"(?i)\p{Lu}": r"class \p{Lu}",
    "(?i)[İ]": "class [İ]",
}


@pytest.fixture(scope="module")
def warehouse(spark, tmp_path_factory):
    with closing(spark.target(tmp_path_factory.mktemp("dialect")).open(BERLIN)) as opened:
        yield opened


@pytest.fixture(scope="module")
def duck():
    with duckdb.connect() as connection:
        yield connection.execute(f"set timezone = '{BERLIN.key}'")


def random_pattern(rng, depth=2):
    def piece():
        atom = rng.choice(ATOMS)
        if depth and rng.random() < 0.2:
            start = rng.choice(["(", "(?:", "(?i:", "(?s:", f"(?P<n_{rng.randrange(10**9)}>"])
            # A repeated group that can match nothing may end at another place on the two engines.
            return f"{start}{random_pattern(rng, depth - 1)})"
        repeats = ["*", "+", "?", "*?", "+?", "{2}", "{0,2}", "{1,}"]
        return atom + rng.choice(repeats) if rng.random() < 0.3 else atom

    branches = ("".join(piece() for _ in range(rng.randint(1, 2))) for _ in range(rng.choice([1, 1, 2])))
    return rng.choice(["", "", "(?i)"]) + "|".join(branches)


def random_cases(count):
    rng = random.Random(SEED)
    patterns = [*ATOMS, *(f"(?i){atom}" for atom in ATOMS), *(random_pattern(rng) for _ in range(count))]
    patterns += [personal_data.UNMISTAKABLE, personal_data.TYPICAL]
    texts = ["", *LETTERS, "a@b.c", "äDE89 3704 0044 0532", "HAUPTSTRAẞE 1", "1 a st\r", "${a}", "a{,2}a{01}"]
    texts += ["".join(rng.choices(LETTERS, k=rng.randint(2, 6))) for _ in range(40)]
    return [(pattern, rng.choice(REPLACEMENTS)) for pattern in patterns], texts


def listed(dialect, name, texts):
    rows = ", ".join(f"({number}, {dialect.literal(text)})" for number, text in enumerate(texts))
    return f"(values {rows}) as {name}s({name}_number, {name})"


def differences(cases, texts, ours, theirs):
    assert len(ours) == len(theirs) == len(texts)
    found = {}
    for text, our_row, their_row in zip(texts, ours, theirs, strict=True):
        for case, our, their in zip(cases, our_row, their_row, strict=True):
            if our != their:
                found.setdefault(case, (text, our, their))
    return found


def test_a_pattern_matches_and_replaces_the_same(warehouse, duck):
    cases, texts = random_cases(150)

    def query(dialect):
        outputs = (
            f"{dialect.as_text(dialect.matches('text', old, ''))} || {dialect.replace_matches('text', old, new)} as c{n}"
            for n, (old, new) in enumerate(cases)
        )
        return f"select {', '.join(outputs)} from {listed(dialect, 'text', texts)} order by text_number"

    assert (
        differences(cases, texts, warehouse.rows(query(SPARK)), duck.execute(query(DUCKDB)).fetchall()) == {}
    )


def test_spark_rewrites_a_pattern_from_a_table_as_the_macro_rewrites_a_literal(warehouse):
    patterns, macros = (
        [pattern for pattern, _ in random_cases(50)[0]],
        core_macros("spark/dialect.sql", "spark/patterns.sql"),
    )
    table = listed(SPARK, "pattern", [*patterns, *REFUSED])
    rewritten = warehouse.rows(
        f"select {macros.dq_java_pattern('pattern')} from {table} order by pattern_number"
    )
    literals = [macros.dq_java_pattern(macros.spark__dq_string(pattern)) for pattern in patterns]
    assert [macros.spark__dq_string(java) for (java,) in rewritten[: len(patterns)]] == literals
    for construct, (message,) in zip(REFUSED.values(), rewritten[len(patterns) :], strict=True):
        assert f"the {construct} in a pattern" in message
    with pytest.raises(QueryError, match="refuses the lookaround"):
        warehouse.rows(f"select {macros.spark__dq_matches('pattern', 'pattern')} from {table}")


@pytest.mark.parametrize("pattern", REFUSED)
def test_what_would_mean_something_else_is_refused_by_name(pattern):
    with pytest.raises(RunError) as refusal:
        SPARK.matches("text", pattern, "")
    assert f"the {REFUSED[pattern]} in a pattern" in str(refusal.value)


def test_a_replacement_that_re2_refuses_is_refused():
    with pytest.raises(RunError, match="a backslash needs a digit"):
        SPARK.replace_matches("text", "a", r"\\\$")


def random_floats(rng, count):
    written = [f"{rng.randrange(-(10**5), 10**5)}e{rng.randint(-12, 20)}" for _ in range(count)]
    edges = "0 -0.0 1 0.1 0.001 0.0001 0.00001 1e7 1e15 1e16 1e23 2e23 inf -inf nan"
    return [*written, *edges.split()]


_rng = random.Random(SEED)
ODD_TEXTS = [
    "a",
    "",
    " a",
    "a b",
    "a\n",
    "nULL",
    "a,b",
    "it's",
    'a"b',
    "a\\b",
    "a:b",
    "a=b",
    "(",
    "{",
    "]",
    "ü",
]
# By DuckDB's type and Spark's, texts that are cast to it.
PLAIN_VALUES = {
    ("double", "double"): [
        *random_floats(_rng, 150),
        *map(repr, struct.unpack("150d", _rng.randbytes(1200))),
    ],
    # DuckDB writes some floats with more digits than they need, and Spark never does.
    ("float", "float"): [*map(str, (0, 0.1, -1.005, 1e-4, 2e-5, 1e7, 1.25e10, 1e16, 3e38)), "inf", "nan"],
    ("decimal(20,9)", "decimal(20,9)"): ["0", "-0.0000001", "12345678901.123456789"],
    ("decimal(2,2)", "decimal(2,2)"): ["0", "0.5", "-0.05"],
    ("decimal(5,0)", "decimal(5,0)"): ["0", "-120"],
    ("boolean", "boolean"): ["true", "false"],
    ("date", "date"): ["0001-01-01", "9999-12-31"],
    ("timestamp", "timestamp_ntz"): ["2026-03-29 02:30:00", "2026-03-01 00:00:00.120"],
    ("timestamptz", "timestamp"): [
        *(
            "2026-10-25 00:30:00Z",
            "2026-10-25 01:30:00.000001Z",
            "1850-01-01 00:00:00Z",
            "9999-12-31 23:59:59Z",
        )
    ],
    ("text", "string"): ODD_TEXTS,
}
# As DuckDB and Spark write each.
OTHER_VALUES = {
    "from_hex('00201F22252B275C417E7FFF')": "unhex('00201F22252B275C417E7FFF')",
    "[[1e7::double, null], [], null]": "array(array(1e7, null), array(), null)",
    "[timestamptz '2026-03-01']": "array(timestamp '2026-03-01')",
    "map {'a,': [1], '': null}": "map('a,', array(1), '', null)",
    "{'it''s A': 'x y', 'b': {'c': null::int}, 'd': null::struct(e int)}": (
        "named_struct('it''s A', 'x y', 'b', named_struct('c', int(null)), 'd', cast(null as struct<e int>))"
    ),
    "null::struct(e int)": "cast(null as struct<e int>)",
    "null::int[]": "cast(null as array<int>)",
    "null::blob": "binary(null)",
}


def test_a_plain_value_has_the_same_text_alone_and_in_a_list(warehouse, duck):
    texts = [(n, text) for n, own in enumerate(PLAIN_VALUES.values()) for text in [*own, None]]

    def query(dialect, side, in_list):
        cases, rows = [], ", ".join(dialect.sql("($row)", row=[n, *row]) for n, row in enumerate(texts))
        for n, kind in enumerate(kinds[side] for kinds in PLAIN_VALUES):
            value = f"cast(text as {kind})"
            both = dialect.as_scalar(value, kind), dialect.as_scalar(in_list.format(value), f"array<{kind}>")
            cases.append([f"when {n} then {dialect.as_text(sql)}" for sql in both])
        outputs = ", ".join(f"case kind {' '.join(whens)} end" for whens in zip(*cases, strict=True))
        return f"select kind, text, {outputs} from (values {rows}) as t(n, kind, text) order by n"

    ours, theirs = (
        warehouse.rows(query(SPARK, 1, "array({})")),
        duck.execute(query(DUCKDB, 0, "[{}]")).fetchall(),
    )
    assert [pair for pair in zip(ours, theirs, strict=True) if pair[0] != pair[1]] == []


def test_any_other_value_has_the_same_text_and_can_be_grouped(warehouse, duck):
    outputs = ", ".join(f"{sql} as c{n}" for n, sql in enumerate(OTHER_VALUES.values()))
    table = Relation("", "", "t", f"select {outputs} from range(2)")
    types = warehouse.columns(table).items()
    texts = ", ".join(SPARK.as_text(SPARK.as_scalar(*column)) for column in types)
    keys = ", ".join(SPARK.partition_key(*column) for column in types)
    [expected] = duck.execute(f"select {', '.join(map(DUCKDB.as_text, OTHER_VALUES))}, 2").fetchall()
    found = warehouse.rows(f"select {texts}, count(*) over (partition by {keys}) {SPARK.source(table)}")
    assert found == [expected] * 2


def test_any_text_is_a_literal_also_where_variables_are_replaced(warehouse):
    text = "".join(map(chr, range(128))) + r"\% \_ \u0041 \101 '' ${env:HOME} $${a} 😀"
    literals = [SPARK.literal(text), core_macros("spark/dialect.sql").spark__dq_string(text)]
    assert not any("${" in literal for literal in literals)
    assert warehouse.rows(f"select {literals[0]} as a, {literals[1]} as b") == [(text, text)]


def test_periods_are_the_same_around_each_change_of_the_clocks(warehouse, duck):
    starts = [datetime(2026, 3, 28, 22, tzinfo=UTC), datetime(2026, 10, 24, 22, tzinfo=UTC)]
    instants = [start + timedelta(minutes=40 * n) for start in starts for n in range(45)]

    def query(dialect):
        rows = ", ".join(f"({dialect.literal(instant)})" for instant in instants)
        zones = (BERLIN.key, "UTC", "Asia/Kolkata")
        times = [dialect.local_time("t", dialect.types[datetime], zone) for zone in zones]
        periods = [dialect.period_start(time, grain) for time in times for grain in ("hour", "day", "week")]
        later = dialect.later(times[0], "-7200000000", "microsecond")
        return f"select {', '.join([*times, *periods, later])} from (values {rows}) as v(t) order by t"

    assert warehouse.rows(query(SPARK)) == duck.execute(query(DUCKDB)).fetchall()


WRITTEN_BY_USERS = [
    *(r"'\d'", r"r'\d'", r"'$\u007B'", r"'\U0001F600\101\Z\%'", "'it''s'", '"a""b"', """'a""b'""", "'a' 'b'"),
    *(
        "datediff(late, early)",
        "datediff(hour, early, late)",
        "date_add(early, 1)",
        "timestampadd(day, 1, early)",
    ),
    *("to_date('2026-3-1', 'yyyy-M-d')", "date_format(early, 'EEE d MMM yy, h:mm a')", "dayofweek(early)"),
    *("""get_json_object('{"a b": [1, 2]}', "$['a b'][*]")""", "-7 div 2", "mod(-7, 2) * 2", "7 / 2"),
    *("cast(2.7 as int)", "try_cast('x' as int)", "cast(early as timestamp_ntz)", "1.5BD * 2L", "log(2, 8)"),
    *(
        "array(1, 2)[1]",
        "element_at(array(1, 2), 1)",
        "trim('x', 'xax')",
        "substr('abc', -2)",
        "null <=> null",
    ),
    *(
        "regexp_extract('ab', '(a)(b)', 0)",
        "'a' not rlike 'b'",
        "exists(array(1), x -> x > 0)",
        "! true = false",
    ),
    *("struct(1 as a).a", "named_struct('a', 1).a", "like('a', 'A')", "ceil(1.55, 1)", "5 & 3 | 8 ^ 1"),
    *(
        "late - interval 1 day 2 hours",
        "late - interval '1 2' day to hour",
        "late - interval '1 day 2 hours'",
    ),
    "(select sum(a) from (select inline(array(struct(1 as a), struct(2 as a)))))",
]


def test_a_users_sql_means_the_same_once_sqlglot_has_written_it_again(warehouse):
    def values(sqls):
        outputs = ", ".join(f"cast(({sql}) as string) as c{n}" for n, sql in enumerate(sqls))
        times = "select timestamp '2026-03-01 23:00:00' as early, timestamp '2026-03-02 01:00:00' as late"
        return dict(zip(WRITTEN_BY_USERS, warehouse.rows(f"select {outputs} from ({times})")[0], strict=True))

    again = [sqlglot.parse_one(sql, SPARK.name).sql(SPARK.name) for sql in WRITTEN_BY_USERS]
    assert values(again) == values(WRITTEN_BY_USERS)
