"""A wrong shape in an argument of dq's own generic tests costs only that rule."""

from datetime import date

from support.sandbox import counts

TO = {"to": "source('main', 't')", "field": "a"}
LOOKUP = {"column_name": "a", **TO, "within": ["b"], "from_condition": "true", "to_condition": "true"}
# Arguments that fit a table with the texts a and b, the number n and the date day.
RIGHT = {
    "absent_from": LOOKUP,
    "agrees_with": {"to": TO["to"], "join_on": ["a"], "columns": {"n": "n + 1"}, "tolerances": {"n": "1%"}},
    "avoids_pattern": {"column_name": "a", "pattern": "y"},
    "equals_total_of": {
        "column_name": "n",
        "to": TO["to"],
        "join_on": ["a"],
        "amount": "n",
        "tolerance": 0.5,
    },
    "meets_condition_with": {"to": TO["to"], "join_on": {"a": "b"}, "condition": "other.n = n"},
    "exists_in": LOOKUP,
    "has_no_duplicates": {"columns": {"a": "company"}, "within": ["b"]},
    "has_no_misspellings": {"column_name": "a", "allowed": ["y"]},
    "has_no_placeholders": {"column_name": "a", "values": ["y"]},
    "has_usual_magnitude": {"column_name": "n", "per": ["a"], "factor": 2.5},
    "has_usual_shape": {"column_name": "a", "share": 0.1},
    "is_determined_by": {"column_name": "a", "columns": ["b"]},
    "has_readable_values": {"dates": ["a"], "numbers": ["b"]},
    "has_recent_rows": {"column_name": "day", "days": 1},
    "is_iban": {"column_name": "a"},
    "is_country_code": {"column_name": "a"},
    "matches_pattern": {"column_name": "a", "pattern": "y"},
    "matches_pattern_in": {"column_name": "a", **TO, "key": "b", "by": "b"},
    "meets_condition": {"condition": "a = b"},
    "mirrors_source": {"source_table": TO["to"], "columns": {"a": "b"}, "source_condition": "true"},
    "periods_do_not_overlap": {"valid_from": "day", "valid_to": "day", "per": ["a"]},
    "returns_no_rows": {"query": "select 1 as one"},
    "sums_to_zero": {"amount": "1", "per": ["a"], "tolerance": 0.5},
}
WRONG = [{"a": [1]}, [["a"]], True, [{"a": "b"}], [None], date(2026, 1, 1), {date(2026, 1, 1): "a"}]


def test_each_argument_is_checked(empty):
    tests, named = [{kind: {"name": kind, "arguments": right}} for kind, right in RIGHT.items()], {}
    for kind, right in RIGHT.items():
        for key, value in right.items():
            for wrong in [WRONG[len(named) % len(WRONG)], *(["a"] if isinstance(value, list) else [])]:
                named[name := f"{kind}_{len(named)}"] = key
                tests.append({kind: {"name": name, "arguments": right | {key: wrong}}})
    tests.append({"exists_in": {"name": "missing", "arguments": {"column_name": "a"}}})
    table = {"name": "t", "config": {"meta": {"dq": {"row_key": ["n"]}}}, "data_tests": tests}
    empty.write("models/t.yml", {"sources": [{"name": "main", "tables": [table]}]})
    empty.sql("create table t as select 'x' as a, 'z' as b, 6 as n, date '2020-01-01' as day")

    ran = empty.run(code=1)
    assert [ran.rules[name] for name in RIGHT if ran.rules[name]["status"] == "error"] == []
    assert counts(ran.rules["meets_condition"]) == ("fail", 1, 1, 0)
    for name, key in (named | {"missing": "to"}).items():
        assert f"The argument `{key}` must be" in ran.rules[name]["message"], name
    assert ran.json["steps"]["export"] == "done" and list(empty.folder.glob("output/exports/*/main/*.xlsx"))
