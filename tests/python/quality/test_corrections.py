"""A correction is given only where exactly one small change passes the rule."""

from types import SimpleNamespace

import pytest

from dq_monitor.quality.corrections import correct

pytestmark = pytest.mark.quick
CODES = {"values": ["DE", "EUR", "V1", "V2", "Industrial", "Nord", "Nort", "XL", "Iceland"]}


@pytest.mark.parametrize(
    ("kind", "arguments", "corrected", "left"),
    [
        (
            "accepted_values",
            CODES,
            {"de ": "DE", "ERU": "EUR", "Indsutrail": "Industrial"},
            ["DK", "V3", "V12", "Norx", "Municipal", " ", "XXL", "Ireland"],
        ),
        ("accepted_values", {"values": ["it''s"]}, {}, ["it's"]),
        ("accepted_values", {"values": [1, 2], "quote": False}, {}, ["11"]),
        (
            "matches_pattern",
            {"pattern": "[A-Z]{2}-[0-9]{3}"},
            {" ab-123": "AB-123", "AB1-23": "AB-123", "AB-12x3": "AB-123"},
            ["AB-1234", "ABC-123", "AB-12"],
        ),
        ("matches_pattern", {"pattern": "[0-9]+"}, {"9-9": "99"}, ["-999"]),
        ("matches_pattern", {"pattern": "(?=a)a"}, {}, ["ab"]),
        ("matches_pattern", {"pattern": "(a+)+b"}, {}, ["a" * 70]),
        ("avoids_pattern", {"pattern": "^ |  |x"}, {" a  b": "a b"}, ["axb"]),
    ],
)
def test_corrections(kind, arguments, corrected, left):
    assert correct(SimpleNamespace(kind=kind, arguments=arguments), [*corrected, *left]) == corrected
