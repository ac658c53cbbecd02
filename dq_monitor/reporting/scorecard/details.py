"""What only a rule's own view shows. It is most of a page, so each rule's is unpacked when it is needed."""

import json
import math
from typing import Any

from dq_monitor.reporting.scorecard.facts import Columns, Fact

_EXAMPLE_COLUMNS = 16
_EXAMPLE_CHARACTERS = 120


def example_table(rows: list[Fact], tested: str | None) -> Fact | None:
    if not rows:
        return None
    names = json.loads(rows[0]["row_columns"] or "[]")
    columns = names[:_EXAMPLE_COLUMNS]
    columns += [name for name in names[_EXAMPLE_COLUMNS:] if tested and name.lower() == tested.lower()]
    return {
        "columns": columns,
        "columns_left_out": len(names) - len(columns),
        "rows": [
            {
                "cells": [_shortened(value) for value in map(json.loads(row["row_values"]).get, columns)],
                "is_new": row["is_new"],
                "waiver_reason": row["waiver_reason"],
                "waiver_expiry": row["waiver_expiry"],
            }
            for row in rows
        ],
    }


def short_history(history: Columns) -> Columns:
    """Without the scores that the page can work out to the last digit, which are a fifth of the file."""
    counts = zip(*(history.get(name, ()) for name in ("score", "rows_evaluated", "rows_failed")), strict=True)
    scores = [None if rows and score == (rows - failed) / rows else score for score, rows, failed in counts]
    return history | {"score": scores}


def short_periods(periods: Columns) -> Columns:
    """A forecast's last digits say nothing, and would double the file."""
    forecast = {
        name: [_rounded(number) for number in periods[name]]
        for name in ("expected", "lower_bound", "upper_bound")
    }
    return periods | forecast | {"value": [n if _is_finite(n) else None for n in periods["value"]]}


def _shortened(text: str | None) -> str | None:
    return f"{text[:_EXAMPLE_CHARACTERS]}…" if text and len(text) > _EXAMPLE_CHARACTERS else text


def _rounded(number: Any) -> float | None:
    if not _is_finite(number):
        return None
    return int(round(number, 0)) if abs(number) >= 1000 else float(f"{number:.4g}")


def _is_finite(number: float | None) -> bool:
    """JSON has no infinity."""
    return number is not None and math.isfinite(number)
