"""Random rules on random tables give the counts and the failing rows that plain Python finds, in either plan."""

import operator
import random
import re
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass

import pytest
from support.sandbox import Sandbox, counts, path_of, read_csv

from dq_monitor.quality.scan import prefilter

SEED = 20260329
# Low enough for every table to take the prefilter, and high enough for `kind` and `site` to have few values.
PROBE_ROWS = 80
TYPES = {"id": "int", "site": "text", "kind": "text", "label": "text", "n": "int", "m": "int"}
TEXTS, NUMBERS = ["site", "kind", "label"], ["id", "n", "m"]
# Rows, rules, row_key and segment_by. A table's rules share a pass if they have the same segment_by.
LAYOUTS = {
    "keyed": (400, 40, ["site", "id"], []),
    "keyless": (250, 15, [], []),
    "segmented": (300, 15, ["id", "label"], ["site"]),
    "filtered": (400, 10, [], ["site", "kind"]),
    # Each rule draws its own, so passes are small, and a row that the prefilter misses is no other rule's suspect.
    "scattered": (200, 40, ["id"], None),
}
# All rules of this table have one filter, which then moves into the pass's `where`.
SHARES_A_FILTER = "filtered"
PARENTS = [{"label": f"v{n}", "n": n // 2} for n in range(0, 200, 3)] + [{"label": None, "n": None}] * 2
COMPARISONS = {"=": operator.eq, "!=": operator.ne, "<": operator.lt, ">=": operator.ge}
E, U = "dbt_expectations.expect_", "dbt_utils."


@dataclass
class Condition:
    sql: str
    columns: set
    # True, False or None for a row.
    holds: Callable


@dataclass
class Check:
    test: str
    arguments: dict
    columns: set
    # For the selected rows, whether each fails. None is a skipped row.
    judge: Callable


@dataclass
class Rule:
    table: str
    check: Check
    where: Condition | None
    segment_by: list


def negated(value):
    return None if value is None else not value


def both(a, b):
    return False if False in (a, b) else None if None in (a, b) else True


def either(a, b):
    return negated(both(negated(a), negated(b)))


def unless_null(function, *columns):
    return lambda row: None if any(row[c] is None for c in columns) else function(*(row[c] for c in columns))


def literal(value):
    return "null" if value is None else repr(value)


def random_value(rng, column):
    return {
        "id": lambda: rng.randrange(1000),
        "site": lambda: rng.choice(["north", "south", "west"]),
        "kind": lambda: rng.choice(["A", "A", "A", "B", "a", "", " "]),
        "label": lambda: rng.choice([f"v{rng.randrange(200)}"] * 8 + ["", "v1|2"]),
        "n": lambda: rng.randrange(-5, 60),
        "m": lambda: rng.randrange(5),
    }[column]()


def random_rows(rng, count):
    nulls = {column: rng.choice([0.02, 0.1, 0.3]) for column in TYPES}
    rows = [
        {c: None if rng.random() < nulls[c] else random_value(rng, c) for c in TYPES} for _ in range(count)
    ]
    rows += rng.choices(rows, k=count // 20) + [dict.fromkeys(TYPES)] * 2
    rng.shuffle(rows)
    return rows


def random_condition(rng, columns=tuple(TYPES), depth=2):
    if depth and rng.random() < 0.5:
        a, b = (random_condition(rng, columns, depth - 1) for _ in range(2))
        word, join = rng.choice([("and", both), ("or", either)])
        sql = f"({a.sql}) {word} ({b.sql})"
        return Condition(sql, a.columns | b.columns, lambda row: join(a.holds(row), b.holds(row)))
    column, (sign, compare) = rng.choice(columns), rng.choice(list(COMPARISONS.items()))
    value, other = random_value(rng, column), random_value(rng, column)
    choices = [
        (f"{column} {sign} {value!r}", unless_null(lambda x: compare(x, value), column)),
        (f"not {column} {sign} {value!r}", unless_null(lambda x: not compare(x, value), column)),
        (f"{column} not in ({value!r}, {other!r})", unless_null(lambda x: x not in (value, other), column)),
        (f"{column} in ({value!r}, null)", lambda row: row[column] == value or None),
        (f"{column} is distinct from {value!r}", lambda row: row[column] != value),
        (f"coalesce({column}, {value!r}) != {other!r}", lambda row: (value if row[column] is None else row[column]) != other),
    ]  # fmt: skip
    if column == "n" and "m" in columns and rng.random() < 0.5:
        return Condition(f"n {sign} m", {"n", "m"}, unless_null(compare, "n", "m"))
    sql, holds = rng.choice(choices)
    return Condition(sql, {column}, holds)


def of_rows(test, arguments, columns, fails):
    return Check(test, arguments, set(columns), lambda rows: list(map(fails, rows)))


def of_values(test, column, fails, on_null=None, **arguments):
    def judge(row):
        return on_null if row[column] is None else fails(row[column])

    return of_rows(test, {"column_name": column, **arguments}, [column], judge)


def row_check(rng):
    column, text, number = rng.choice(list(TYPES)), rng.choice(TEXTS), rng.choice(NUMBERS)
    values = [random_value(rng, column) for _ in range(4)]
    low, high = sorted(random_value(rng, number) for _ in range(2))
    pattern = rng.choice(["^v1", "th$", "[0A]", "^$"])
    return rng.choice([
        of_values("not_null", column, lambda x: False, True),
        of_values("accepted_values", column, lambda x: x not in values, values=values),
        of_values(U + "not_accepted_values", column, lambda x: x in values, values=values),
        of_values(U + "not_empty_string", text, lambda x: not x.strip()),
        of_values(U + "accepted_range", number, lambda x: not low <= x <= high, min_value=low, max_value=high),
        of_values(E + "column_values_to_be_in_set", column, lambda x: x not in values, True, value_set=values),
        of_values(E + "column_values_to_not_match_regex", text, lambda x: bool(re.search(pattern, x)), regex=pattern),
        of_values(E + "column_value_lengths_to_be_between", text, lambda x: len(x) > 4, max_value=4),
        of_rows(E + "column_pair_values_A_to_be_greater_than_B", {"column_A": "n", "column_B": "m"}, "nm", unless_null(operator.le, "n", "m")),
    ])  # fmt: skip


def few_values_check(rng):
    """The prefilter judges it once for each value."""
    while (check := rng.choice([row_check, lifted_check])(rng)).columns not in ({"site"}, {"kind"}):
        pass
    return check


def lifted_check(rng):
    condition = random_condition(rng, rng.choice([tuple(TYPES), (rng.choice(list(TYPES)),)]))
    arguments = {"condition": condition.sql}
    return of_rows("meets_condition", arguments, condition.columns, lambda row: negated(condition.holds(row)))


def uniqueness_check(rng):
    key = [rng.choice(["id", "label"]), *rng.sample(["site", "kind", "n", "m"], rng.randint(1, 2))]
    compound = E + "compound_columns_to_be_unique"
    test, arguments, key, is_skipped = rng.choice([
        ("unique", {"column_name": key[0]}, key[:1], all),
        (compound, {"column_list": key}, key, all),
        (compound, {"column_list": key, "ignore_row_if": "any_value_is_missing"}, key, any),
        (U + "unique_combination_of_columns", {"combination_of_columns": key}, key, lambda nulls: False),
    ])  # fmt: skip

    def judge(rows):
        keys = [tuple(row[column] for column in key) for row in rows]
        copies = Counter(keys)
        return [None if is_skipped(part is None for part in one) else copies[one] > 1 for one in keys]

    return Check(test, arguments, set(key), judge)


def reference_check(rng):
    column, field = rng.choice([("label", "label"), ("n", "n"), ("m", "n")])
    test, arguments, parents = "relationships", {"to": "source('raw', 'parents')", "field": field}, PARENTS
    if rng.random() < 0.5:
        condition = random_condition(rng, ("label", "n"))
        test, parents = U + "relationships_where", list(filter(condition.holds, PARENTS))
        arguments["to_condition"] = condition.sql
    keys = {parent[field] for parent in parents}
    return of_values(test, column, lambda x: x not in keys, **arguments)


def random_rules(rng, table):
    _, count, _, segment_by = LAYOUTS[table]
    kinds = [few_values_check, lifted_check, uniqueness_check, row_check, reference_check]
    most = Condition("m is distinct from 0", {"m"}, lambda row: row["m"] != 0)
    for number in range(count):
        where = random_condition(rng) if number and rng.random() < 0.5 else None
        drawn = rng.sample(["site", "kind", "m", "n"], rng.randint(2, 3))
        rule = Rule(
            table,
            kinds[number % len(kinds)](rng),
            most if table == SHARES_A_FILTER else where,
            drawn if segment_by is None else segment_by,
        )
        yield f"{table}_{number}", rule


def generate():
    rng = random.Random(SEED)
    tables = {table: random_rows(rng, layout[0]) for table, layout in LAYOUTS.items()}
    return tables, {name: rule for table in LAYOUTS for name, rule in random_rules(rng, table)}


TABLES, RULES = generate()


def judged(rule):
    """Each selected row, with whether it fails."""
    rows = [row for row in TABLES[rule.table] if not rule.where or rule.where.holds(row)]
    return list(zip(rows, rule.check.judge(rows), strict=True))


def tally(verdicts):
    found = Counter(verdicts)
    return found[True] + found[False], found[True], found[None]


def as_text(value):
    return "" if value is None else str(value)


def build_project(folder):
    project = Sandbox.create(folder)
    statements, declared = ["create schema raw"], []
    for table, rows in (TABLES | {"parents": PARENTS}).items():
        statements.append(f"create table raw.{table} ({', '.join(f'{c} {TYPES[c]}' for c in rows[0])})")
        values = ", ".join(f"({', '.join(map(literal, row.values()))})" for row in rows)
        statements.append(f"insert into raw.{table} values {values}")
        tests = [declaration(name, rule) for name, rule in RULES.items() if rule.table == table]
        meta = {"dq": {"row_key": LAYOUTS[table][2]}} if tests else {}
        declared.append({"name": table, "config": {"meta": meta}, "data_tests": tests})
    project.sql(";".join(statements))
    project.write("models/random.yml", {"sources": [{"name": "raw", "tables": declared}]})
    return project


def declaration(name, rule):
    config = {"meta": {"dq": {"segment_by": rule.segment_by}}, "where": rule.where and rule.where.sql}
    return {rule.check.test: {"name": name, "arguments": rule.check.arguments, "config": config}}


@dataclass
class Found:
    plan: str
    passes: list
    rules: dict
    segments: dict
    exported: dict


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    return build_project(tmp_path_factory.mktemp("oracle") / "project")


@pytest.fixture(scope="module", params=["plain", "prefilter"])
def found(request, project):
    # Each plan has a date of its own, so that neither can pass on what the other stored.
    day = {"plain": "2026-03-01", "prefilter": "2026-03-02"}[request.param]
    with pytest.MonkeyPatch.context() as patch:
        if request.param == "prefilter":
            patch.setattr(prefilter, "PROBE_ROWS", PROBE_ROWS)
        passes = project.dq("check", "--explain", "--json").json["passes"]
        rules = project.run("--date", day, "--backfill", "--from", "scan", "--to", "export").rules

    def facts(columns, table):
        return project.sql(
            f"select rule_name, {columns} from DM.{table} join DM.DIM_quality_rule using (quality_rule_key) "
            "join DM.DIM_DATE using (date_key) where calendar_date = ?",
            [day],
        )

    segments = defaultdict(Counter)
    for name, *row in facts("segment, rows_evaluated, rows_failed, rows_skipped", "FACT_segment_quality"):
        segments[name][tuple(row)] += 1
    exported = {name: read_csv(path_of(url)) for name, url in facts("file_url", "FACT_failed_records")}
    return Found(request.param, passes, rules, segments, exported)


def test_the_plan_is_the_one_that_was_meant(found):
    for table in LAYOUTS:
        sql = "\n".join(one["sql"] for one in found.passes if one["table"] == table)
        assert ["dq_repeated_" in sql, "dq_doubtful_" in sql] == [found.plan == "prefilter"] * 2, table
    # So many verdicts do not fit into one number.
    assert max(len(one["rules"]) for one in found.passes) > 31


def expected_counts():
    expected = {}
    for name, rule in RULES.items():
        evaluated, failed, skipped = tally(fails for _, fails in judged(rule))
        expected[name] = (
            "fail" if failed else "pass" if evaluated else "no_data",
            evaluated,
            failed,
            skipped,
        )
    return expected


def test_counts(found):
    assert {name: counts(rule) for name, rule in found.rules.items()} == expected_counts()


def test_counts_by_segment(found):
    for name, rule in RULES.items():
        verdicts = defaultdict(list)
        for row, fails in judged(rule) if rule.segment_by else []:
            values = [row[column] for column in rule.segment_by]
            verdicts[
                None
                if set(values) == {None}
                else " / ".join("(null)" if v is None else as_text(v) for v in values)
            ].append(fails)
        assert found.segments[name] == Counter((segment, *tally(v)) for segment, v in verdicts.items()), name


def test_exported_rows(found):
    assert_failing_rows(found.exported)


def test_counts_and_rows_on_postgres(postgres, tmp_path):
    rules = build_project(tmp_path / "project").move_to(postgres).dq("check", "--json", "--rows", 1000).rules
    assert {name: counts(rule) for name, rule in rules.items()} == expected_counts()
    assert_failing_rows({
        name: [{column: as_text(value) for column, value in row.items()} for row in rule["failing_rows"]]
        for name, rule in rules.items()
    })  # fmt: skip


def assert_failing_rows(rows_by_rule):
    for name, rule in RULES.items():
        row_key = LAYOUTS[rule.table][2]
        exported = rows_by_rule.get(name, [])
        # Without a row_key, the table's `unique` tests decide which other columns there are.
        columns = {*(row_key or (c for row in exported for c in row if c in TYPES)), *rule.check.columns}
        failing = [{c: as_text(row[c]) for c in columns} for row, fails in judged(rule) if fails]
        assert Counter(frozenset(r.items()) - {("dq_life", "persisting")} for r in exported) == Counter(
            frozenset(r.items()) for r in failing
        ), name
