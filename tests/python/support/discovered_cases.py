"""The generic tests that discovery suggests or that look rows up, on rows with known verdicts and corrections."""

from support.cases import Case

X = {"column_name": "x"}


def texts(*groups):
    """Each group is a text and how often it occurs."""
    return ", ".join(f"('{text}')" for text, times in groups for _ in range(times)) + ", (null)"


TOWNS = texts(
    ("München", 6), ("Münhcen", 1), ("Münchn", 2), ("Bad Homburg", 3), ("BadHomburg", 1), ("Ulm", 1)
)
STREETS = texts(*((f"{n} Station Road", 1) for n in range(20)), ("5 Staton Road", 1), ("6 Stetion Raod", 1))
LOOK_ALIKES = texts(
    ("John", 20), ("Joan", 1), ("Holding", 9), ("Holdings", 1), ("Route 101", 9), ("Route 110", 1), ("Route 10", 1)
)  # fmt: skip
CITIES = (
    "('a', 1), ('a', 1), ('b', 1), (null, 1), ('c', 2), ('d', 2), ('e', 3), (null, 3), (null, 4), ('f', null)"
    ", ('g', 5), ('g', 5), ('a', 5)"
)
PRICES = "(2.5, 1), (2.5, 1), (2.6, 1), (250, 1), (0.2, 1), (0, 1), (12.5, 1), (1, 2), (900, 2), (null, 1)"
# Each is a header x with the number y, and an item of the header z.
ORDERS = (
    "(7, 1, null), (3, 2, 1), (4, 3, 1), (0, 4, 2), (5, 5, 9), (null, 6, 3), (1, 7, 8), (1, 8, 8), (2, 8, 8)"
)
# Each has a record of this side (k, x, t) and one of the other (j, y, u), where j is not 0.
SIDES = ", ".join(
    f"({k}, {x}, timestamp '2026-01-01 10:00:00', {j}, {y}, timestamp '2026-01-01 10:0{minute}:00')"
    for k, x, j, y, minute in [
        (1, 99, 1, 100, 5), (2, 98, 2, 100, 0), (3, "null", 3, "null", 0), (4, "null", 4, 1, 0), (5, 1, 5, 1, 6),
        (6, 1, 6, 1, 0), (7, 1, 6, 1, 0), ("null", 1, "null", 1, 0), (8, 1, 9, 1, 0), (10, 1, 9, 1, 0), (11, 1, 0, 1, 0),
    ]
)  # fmt: skip
BY_KEY = {"join_on": {"k": "j"}, "to_condition": "(j is null or j != 0) -- No end"}
CASES = {
    "sides": Case(
        SIDES, "agrees_with",
        BY_KEY | {"to": "source('raw', 'sides')", "columns": {"x": "y", "t": "u"}, "tolerances": {"x": "1%", "t": "5 minutes"}},
        ("fail", 13, 11, 0), columns="k, x, t, j, y, u", meta={"row_key": ["k"]},
        message="3 different, 2 missing here, 5 missing there, 1 repeated there.",
    ),
    "some_sides": Case(
        SIDES, "agrees_with", BY_KEY | {"to": "source('raw', 'some_sides')", "columns": {"x": "y"}, "tolerances": {"x": 1}},
        ("fail", 8, 7, 0), {"where": "k < 3"}, "k, x, t, j, y, u", message="1 different, 6 missing here.",
    ),
    "totals": Case(
        ORDERS, "equals_total_of",
        X | {"to": "source('raw', 'totals')", "join_on": {"y": "z"}, "amount": "x", "to_condition": "(y != 9)", "tolerance": 1},
        ("fail", 8, 5, 1), columns="x, y, z",
    ),
    "partners": Case(
        ORDERS, "meets_condition_with",
        {"to": "source('raw', 'partners')", "join_on": {"z": "y"}, "condition": "x < OTHER.x - 3 and 'other.y' like '%.y' -- No end"},
        ("fail", 6, 5, 3), columns="x, y, z",
    ),
    "misspelt_values": Case(TOWNS, "has_no_misspellings", X, ("fail", 14, 4, 1)),
    "misspelt_words": Case(STREETS, "has_no_misspellings", X, ("fail", 22, 2, 1)),
    "look_alikes": Case(LOOK_ALIKES, "has_no_misspellings", X, ("pass", 42, 0, 1)),
    "allowed_spellings": Case(TOWNS, "has_no_misspellings", X | {"allowed": ["Münchn", "it's"]}, ("fail", 14, 2, 1)),
    "determined": Case(CITIES, "is_determined_by", X | {"columns": ["y"]}, ("fail", 11, 6, 2), columns="x, y"),
    "determined_where": Case(
        CITIES, "is_determined_by", X | {"columns": ["y"]}, ("pass", 4, 0, 0), {"where": "x in ('a', 'c')"}, "x, y"
    ),
    "magnitude": Case(PRICES, "has_usual_magnitude", X | {"per": ["y"]}, ("fail", 6, 2, 4), columns="x, y"),
    "placeholders": Case(
        texts((" n/a", 1), (" ", 1), ("NA", 1)), "has_no_placeholders", X | {"values": ["N/A"]}, ("fail", 3, 2, 1)
    ),
    "shapes": Case(texts(("Ab-12", 2), ("Cd-34", 1), ("cd-34", 1)), "has_usual_shape", X | {"share": 0.3}, ("fail", 4, 1, 1)),
    "damage": Case(texts(("a ", 1), ("a b", 1)), "avoids_pattern", X | {"pattern": "^ | $"}, ("fail", 2, 1, 1)),
}  # fmt: skip
# By case, each failing value with its correction.
CORRECTIONS = {
    "misspelt_values": {("Münhcen", "München"), ("Münchn", "München"), ("BadHomburg", "Bad Homburg")},
    "misspelt_words": {("5 Staton Road", "5 Station Road"), ("6 Stetion Raod", "")},
    "determined": {("b", "a"), ("", "a"), ("c", ""), ("d", ""), ("", ""), ("a", "")},
    "magnitude": {("250.0", "2.5"), ("0.2", "")},
    "damage": {("a ", "a")},
}
