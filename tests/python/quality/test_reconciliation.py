"""agrees_with finds what plain Python finds, under dq and under bare dbt, and leaks neither table's values."""

import csv
from collections import Counter
from datetime import datetime, timedelta
from decimal import Decimal
from random import Random

import pytest
from openpyxl import load_workbook
from support.cases import Case, project_of
from support.leaks import holding
from support.sandbox import Sandbox, counts

from dq_monitor.stewardship.work_lists.row_token import ACCEPT, REASON, UNTIL

NOON = datetime(2026, 3, 1, 12)
CLOSE = {
    "name": lambda here, there: False,
    "net": lambda here, there: abs(here - there) <= Decimal("0.01"),
    "rate": lambda here, there: abs(here - there) <= abs(there) * Decimal("0.02"),
    "seen": lambda here, there: abs(here - there) <= timedelta(minutes=5),
}
TYPES = "name text, net decimal(9, 2), rate int, seen timestamp"
ARGUMENTS = {
    "to": "source('main', 'theirs')",
    "join_on": {"site": "plant", "id": "number"},
    "columns": list(CLOSE),
    "tolerances": {"net": 0.01, "rate": "2%", "seen": "5 minutes"},
}
# By a rule's name: its `where`, its `to_condition`, its other settings, and the sites that it reads on each side.
EVERY = {"A", "B", None}
RULES = {
    "whole": (None, None, {"segment_by": ["site"]}, EVERY, EVERY),
    "sampled": (None, None, {"sample": 10, "window": {"column": "seen", "days": 1}}, EVERY, EVERY),
    "one_site": ("site = 'A'", "plant = 'A'", {}, {"A"}, {"A"}),
    "one_side": ("site = 'A'", None, {}, {"A"}, EVERY),
}


def random_sides(seed):
    random, ours, theirs = Random(seed), [], []
    choices = [
        ["a", "A", "", None],
        [Decimal("1.00"), Decimal("1.01"), Decimal("1.02"), None],
        [-100, -98, 0, 98, 100, 102, 103, None],
        [NOON, NOON + timedelta(minutes=5), NOON + timedelta(minutes=5, seconds=1), None],
    ]
    for number in range(300):
        key = random.choices(["A", "B", None], [9, 9, 1])[0], number if random.random() < 0.97 else None
        values = [random.choice(some) for some in choices]
        for side in (ours, theirs):
            for _ in range(random.choices([0, 1, 2], [2, 16, 1])[0]):
                pairs = zip(values, choices, strict=True)
                side.append(
                    (*key, *(random.choice(some) if random.random() < 0.1 else v for v, some in pairs))
                )
    return ours, theirs


def verdicts(ours, theirs):
    """Each record's key, its difference or None, and its differing columns with both values."""
    for row in ours:
        partners = [one for one in theirs if one[:2] == row[:2] and None not in row[:2]]
        if len(partners) != 1:
            yield row[:2], "repeated there" if partners else "missing there", {}
            continue
        pairs = dict(zip(CLOSE, zip(row[2:], partners[0][2:], strict=True), strict=True))
        differing = {
            n: (a, b) for n, (a, b) in pairs.items() if a != b and (None in (a, b) or not CLOSE[n](a, b))
        }
        yield row[:2], "different" if differing else None, differing
    keys = [row[:2] for row in theirs]
    whole = {key for key in keys if None not in key} - {row[:2] for row in ours}
    yield from ((key, "missing here", {}) for key in [*whole, *(key for key in keys if None in key)])


def texts(values):
    return tuple("" if value is None else str(value) for value in values)


def declare(project, tests, ours=None, theirs=None):
    tables = [{"name": "ours", "data_tests": tests} | (ours or {}), {"name": "theirs"} | (theirs or {})]
    project.write("models/sides.yml", {"sources": [{"name": "main", "tables": tables}]})


def rule(name, arguments, where=None, **meta):
    config = {"meta": {"dq": meta}} | ({"where": where} if where else {})
    return {"agrees_with": {"name": name, "arguments": arguments, "config": config}}


def fill(project, ours, theirs):
    for table, key, rows in (
        ("ours", "site text, id int", ours),
        ("theirs", "plant text, number int", theirs),
    ):
        project.sql(f"create or replace table {table} ({key}, {TYPES})")
        if rows:
            marks = ", ".join(["(?, ?, ?, ?, ?, ?)"] * len(rows))
            project.sql(f"insert into {table} values {marks}", [value for row in rows for value in row])


@pytest.fixture(scope="module", params=[1, 2])
def compared(request, tmp_path_factory):
    project = Sandbox.create(tmp_path_factory.mktemp("reconciliation") / "project")
    project.sides = ours, theirs = random_sides(request.param)
    fill(project, ours, theirs)
    project.expected = {
        name: list(verdicts([r for r in ours if r[0] in here], [r for r in theirs if r[0] in there]))
        for name, (*_, here, there) in RULES.items()
    }
    tests = [
        rule(name, ARGUMENTS | {"to_condition": condition}, where, **meta)
        for name, (where, condition, meta, *_) in RULES.items()
    ]
    # The second seed's row key is not the join key.
    declare(project, tests, {"config": {"meta": {"dq": {"row_key": ["id", "site"][: 3 - request.param]}}}})
    project.rules = project.run().rules
    return project


@pytest.mark.parametrize("name", RULES)
def test_counts_and_rows_are_the_oracles(compared, name):
    failing = [one for one in compared.expected[name] if one[1]]
    kinds = Counter(kind for _, kind, _ in failing)
    assert len(kinds) == 4
    assert counts(compared.rules[name]) == ("fail", len(compared.expected[name]), len(failing), 0)
    assert compared.rules[name]["message"] == ", ".join(f"{kinds[k]} {k}" for k in sorted(kinds)) + "."

    def told(row):
        names = row["dq_columns"].split(", ") if row["dq_columns"] else []
        pairs = [(one, (row[f"dq_here_{one}"], row[f"dq_there_{one}"])) for one in names]
        return (row["site"], row["id"]), row["dq_difference"], pairs

    assert sorted(map(told, compared.exported(name))) == sorted(
        (texts(key), kind, [(one, texts(pair)) for one, pair in pairs.items()])
        for key, kind, pairs in failing
    )


def test_a_missing_record_is_in_the_segment_of_its_key(compared):
    found = compared.sql("select segment, rows_failed from DQ_HISTORY.segment_results")
    assert dict(found) == Counter(key[0] for key, kind, _ in compared.expected["whole"] if kind)


def test_bare_dbt_returns_as_many_rows(compared):
    compared.dbt("test", "--select", "source:main")
    failures = {name: result["failures"] for name, result in compared.dbt_results().items()}
    assert failures == {name: compared.rules[name]["rows_failed"] for name in RULES}


def row(number, name="a"):
    return ("A", number, name, None, None, None)


def test_a_threshold_counts_the_records_of_both_sides_under_bare_dbt_too(empty):
    fill(empty, [row(1), row(2), row(3)], [row(1), row(2), row(3), row(4)])
    declare(empty, [rule("reached", ARGUMENTS, threshold=0.75), rule("missed", ARGUMENTS, threshold=0.76)])
    expected = {"reached": "pass", "missed": "fail"}
    assert {name: one["status"] for name, one in empty.dq("check", "--json").rules.items()} == expected
    empty.dbt("test", "--select", "source:main")
    assert {name: one["status"] for name, one in empty.dbt_results().items()} == expected


def test_records_lower_the_clean_share_reach_their_owner_and_are_followed(empty):
    theirs = [row(1), row(2, "b"), row(4), row(5), row(6)]
    fill(empty, [row(1), row(2), row(3), row(6, None)], theirs)
    declare(empty, [rule("agrees", ARGUMENTS), {"not_null": {"arguments": {"column_name": "name"}}}])
    health = (
        "select rows_total, rows_clean from DM.FACT_table_health where table_name = 'ours' order by date_key"
    )
    empty.run("--date", "2026-03-01")
    assert empty.sql(health) == [(6, 1)]

    [path] = empty.folder.glob("output/exports/*/main/*.xlsx")
    book = load_workbook(path)
    headings, *lines = book["Ours"].iter_rows(min_row=4, values_only=True)
    listed = {one["id"]: one for one in (dict(zip(headings, line, strict=True)) for line in lines)}
    assert (listed["2"]["Field"], listed["2"]["Value"]) == ("name (here)\nname (there)", "a\nb")
    assert listed["3"]["What is wrong"].startswith("The other system does not have this record.")
    assert listed["4"]["What is wrong"].startswith("The other system has this record, and this one does not.")
    assert listed["4"]["Field"].startswith("name (there)") and not listed["3"]["Field"]

    line = next(line for line in book["Ours"].iter_rows(min_row=5) if line[headings.index("id")].value == "5")
    for heading, value in ((ACCEPT, "yes"), (REASON, "Only theirs"), (UNTIL, "2099-01-01")):
        line[headings.index(heading)].value = value
    book.save(marked := empty.folder / "marked.xlsx")
    assert empty.dq("waive", marked).code == 0
    fill(empty, [row(1), row(2, "b"), row(4), row(6)], theirs)
    ran = empty.run("--date", "2026-03-08")
    assert (ran.rules["agrees"]["rows_failed"], ran.rules["agrees"]["rows_waived"]) == (1, 1)
    assert empty.sql(health)[-1] == (4, 4)
    departed = empty.sql("select row_id, is_gone from DQ_HISTORY.departures")
    assert dict(departed) == {"2|A": False, "3|A": True, "4|A": False, "6|A": False}


def test_an_empty_table_is_not_clean(empty):
    fill(empty, [], [row(1), row(2)])
    declare(empty, [rule("agrees", ARGUMENTS)])
    assert counts(empty.run().rules["agrees"]) == ("fail", 2, 2, 0)
    assert empty.sql("select rows_total, rows_clean from DM.FACT_table_health where table_name = 'ours'") == [
        (2, 0)
    ]


def test_odd_types_and_arguments_give_the_right_result_or_an_error(tmp_path):
    error, fails, passes = ("error", None, None, None), ("fail", 1, 1, 0), ("pass", 1, 0, 0)
    odd = {
        "text_and_number": ("1, '1.4'", {}, error),
        "text_and_date": ("date '2026-01-01', '2026-01-01 10:00'", {}, error),
        "text_as_key": ("1, '01'", {"join_on": {"x": "y"}, "columns": ["k"]}, error),
        "cast": ("1, '1.4'", {"columns": {"x": "cast(y as decimal(9, 2))"}}, fails),
        "whole_and_decimal": ("1, 1.0", {}, passes),
        "date_and_time": ("date '2026-01-01', timestamp '2026-01-01 10:00'", {}, fails),
        "days": ("date '2026-01-01', date '2026-01-02'", {"tolerances": {"x": "1 day"}}, passes),
        "infinity": ("1::double, 'inf'::double", {"tolerances": {"x": "1%"}}, fails),
        "nan": ("1::double, 'nan'::double", {"tolerances": {"x": "1%"}}, fails),
        "tiny": ("1::double, 1.000001::double", {"tolerances": {"x": 0.00001}}, passes),
        "tolerant_text": ("'1', '2'", {"tolerances": {"x": 5}}, error),
        "stray_tolerance": ("1, 1", {"tolerances": {"y": 5}}, error),
        "unknown_unit": ("1, 1", {"tolerances": {"x": "2 weeks"}}, error),
        "only_here": (
            "1, 1",
            {"to": "source('raw', 'parent')", "join_on": {"k": "length(id) - 3"}, "columns": ["x"]},
            error,
        ),
        "quoted": ("1, 2", {"join_on": ['"No as 1"'], "columns": {"x": "y", '"No as 1"': "k"}}, fails),
    }
    cases = {
        name: Case(
            f"(1, 1, {values})",
            "dq_core.agrees_with",
            {"to": f"source('raw', '{name}')", "join_on": ["k"], "columns": {"x": "y"}} | arguments,
            expected,
            columns='k, "No as 1", x, y',
        )
        for name, (values, arguments, expected) in odd.items()
    }
    project = project_of(tmp_path / "project", cases)
    rules = project.run(code=1).rules
    assert {name: counts(rules[name]) for name in odd} == {name: cases[name].expected for name in odd}
    assert list(project.exported("quoted")[0])[:2] == ["No as 1", "dq_difference"]


def test_a_column_that_the_other_table_lacks_is_not_taken_from_the_tested_one(empty):
    empty.sql(
        "create table ours as select 1 as id, 100 as net; create table theirs as select 1 as id, 99 as val"
    )
    other = {"to": ARGUMENTS["to"], "join_on": ["id"]}
    total = other | {"column_name": "net", "amount": "val"}
    tests = {
        "amount": ("equals_total_of", total | {"amount": "net"}, "error"),
        "key": ("equals_total_of", total | {"join_on": ["net"]}, "error"),
        "filter": ("equals_total_of", total | {"to_condition": "net > 0"}, "error"),
        "partner": ("meets_condition_with", other | {"condition": "other.net = net"}, "error"),
        "near": ("equals_total_of", total | {"tolerance": "2%"}, "pass"),
        "far": ("equals_total_of", total | {"tolerance": "0.5%"}, "fail"),
        "equal": ("meets_condition_with", other | {"condition": "other.val = net"}, "fail"),
    }
    declare(empty, [{kind: {"name": name, "arguments": given}} for name, (kind, given, _) in tests.items()])
    expected, rules = {name: test[2] for name, test in tests.items()}, empty.dq("check", "--json").rules
    assert {name: one["status"] for name, one in rules.items()} == expected
    assert (
        rules["far"]["failing_rows"][0]["dq_total"],
        rules["equal"]["failing_rows"][0]["dq_there_val"],
    ) == ("99", "99")
    empty.dbt("test", "--select", "source:main")
    assert {name: one["status"] for name, one in empty.dbt_results().items()} == expected


@pytest.mark.parametrize("is_late", [False, True])
def test_what_is_sensitive_in_the_other_table_is_masked_on_both_sides(empty, is_late):
    empty.sql(
        """create table ours as from (values ('SECRET1', 'SECRET', 1), ('SECRET2', 'SECRET', 1)) as t(id, word, n);
        create table theirs as from (values ('SECRET1', 'SECRET', 2), ('SECRET2', 'SECRET7', 1), ('SECRET3', 'SECRET', 1))
            as t(code, phrase, n)"""
    )
    arguments = {"to": ARGUMENTS["to"], "join_on": {"id": "code"}, "columns": {"word": "phrase", "n": "n"}}
    broken = arguments | {"columns": {"n": "cast(phrase as int)"}}
    tests, unprofiled = (
        [rule("agrees", arguments), rule("broken", broken)],
        {"config": {"meta": {"dq": {"profile": False}}}},
    )
    if is_late:
        declare(empty, tests, unprofiled, unprofiled)
        empty.run("--date", "2026-03-01", code=1)
        assert holding(empty, "SECRET3") and holding(empty, "SECRET7")
    marked = [{"name": name, "config": {"meta": {"dq": {"sensitive": True}}}} for name in ("code", "phrase")]
    declare(empty, tests, unprofiled, {"columns": marked})
    ran = empty.run("--date", "2026-03-08", code=1)
    shown = empty.dq("check", "--rows", "9", "--json").out
    assert "withheld" in ran.rules["broken"]["message"] and "missing here" in shown
    assert holding(empty, "SECRET") == [] and "SECRET" not in ran.out + ran.err + shown
    names = ("id", "dq_difference", "dq_columns", "dq_here_word", "dq_there_word", "dq_here_n", "dq_there_n")
    assert sorted(tuple(one[name] for name in names) for one in empty.exported("agrees")) == [
        ("***", "different", "n", "", "", "1", "2"),
        ("***", "different", "word", "***", "***", "", ""),
        ("***", "missing here", "", "", "***", "", "1"),
    ]
    assert empty.sql("select count(distinct row_id) from DQ_HISTORY.failing_rows") == [(3,)]
    disclosed = {
        one["column"]: one["shown"] for one in csv.DictReader(empty.dq("disclosures").out.splitlines())
    }
    assert (disclosed["dq_there_word"], disclosed["dq_difference"]) == ("masked", "clear")


def test_ephemeral_models_are_compared_and_a_correction_is_masked_only_by_its_own_lineage(empty):
    rows = "select range as id, if(range = 0, 'Münhcen', 'München') as town, 'SECRET' as word from range({})"
    for name, count in (("ours", 8), ("theirs", 9)):
        empty.write(f"models/{name}.sql", "{{ config(materialized='ephemeral') }}" + rows.format(count))
    tests = [
        rule("agrees", {"to": "ref('theirs')", "join_on": ["id"], "columns": ["town", "word"]}),
        {"has_no_misspellings": {"name": "spelt", "arguments": {"column_name": "town"}}},
    ]
    marked = [{"name": "word", "config": {"meta": {"dq": {"sensitive": True}}}}]
    empty.write("models/sides.yml", {"models": [{"name": "ours", "data_tests": tests, "columns": marked}]})
    assert counts(empty.run().rules["agrees"]) == ("fail", 9, 1, 0)
    [missing], [misspelt] = empty.exported("agrees"), empty.exported("spelt")
    assert (missing["id"], missing["dq_there_town"], missing["dq_there_word"]) == ("8", "München", "***")
    assert misspelt["dq_suggestion"] == "München"
