"""When a monitor's failure is much worse than was told."""

import json
from datetime import date
from types import SimpleNamespace

import pytest

from dq_monitor.history.records import Metric
from dq_monitor.stewardship.alerts import findings

pytestmark = pytest.mark.quick


def load(seen, expected=100, segment="A"):
    band = {"expected": expected, "lower": expected * 0.9, "upper": expected * 1.1}
    return {"segment": segment, "seen": seen, **band}


@pytest.mark.parametrize(
    ("kind", "days", "speaks_on"),
    [
        ("volume", [[load(50)], [load(40)], [load(0)], [load(0)]], [2]),
        # An idle Sunday is no outage, and does not make Monday's news.
        ("volume", [[load(50)], [load(0, expected=0)], [load(50)]], []),
        ("volume", [[load(0)], [load(0, expected=0)], [load(0)]], []),
        ("volume", [[load(0)], [load(0), load(50, segment="B")]] * 2, [1, 3]),
        ("metric", [[load(200)], [load(250)], [load(1000)], [load(None)]], [2, 3]),
        ("arrival", [[load(minutes, expected=0)] for minutes in (1, 20, 200, 300)], [2]),
        ("agreement", [[{"seen": seen, "expected": 100}] for seen in (99.9, 99, 50, None)], [2, 3]),
        ("agreement", [[{"seen": "***", "expected": "***"}]] * 2, []),
    ],
)
def test_a_monitors_alert_speaks_again_only_for_news(monkeypatch, kind, days, speaks_on):
    stored = SimpleNamespace(rule=SimpleNamespace(rule_key="key", test_kind=f"dq.{kind}"), result=None)
    told, spoke = None, []
    for day, totals in enumerate(days):
        texts = (
            {name: None if value is None else str(value) for name, value in one.items()} for one in totals
        )
        rows = [SimpleNamespace(row_values=json.dumps(one)) for one in texts]
        monkeypatch.setattr(findings, "read_differing_totals", lambda *_, rows=rows: rows)
        sizes = findings.measure_failures(None, [stored])["key"]
        escalation, told = findings.compare(told or sizes, sizes, names_segments=True)
        spoke += [day] if escalation else []
    assert spoke == speaks_on


def test_a_segment_has_recovered_only_once_its_rows_are_back():
    saturdays = {"idle": (0, "normal"), "holiday": (5, "undecided"), "back": (100, "normal")}
    metrics = [
        Metric("key", "", segment, start, rows, rows, verdict=verdict)
        for segment, saturday in saturdays.items()
        for start, (rows, verdict) in (("2026-03-14", saturday), ("2026-03-13", (0, "anomaly")))
    ]
    history = SimpleNamespace(metrics=lambda key, since: metrics)
    rule = SimpleNamespace(rule_key="key", test_kind="dq.volume")
    stored, told = (
        SimpleNamespace(rule=rule, run_date=date(2026, 3, 14)),
        {f"in {one}": 1 for one in saturdays},
    )
    assert findings.idle_segments(history, stored, told, {}).keys() == {"in idle", "in holiday"}
