"""What goes into a replay, what comes out, and how fast each grain learns."""

from collections.abc import Mapping
from datetime import datetime
from typing import Literal, NamedTuple

Grain = Literal["hour", "day", "week"]
Feedback = Literal["real", "false_alarm", "new_normal"]


class Point(NamedTuple):
    # The naive local start of the period. Periods ascend, but may be missing or repeat.
    period: datetime
    value: float | None
    feedback: Feedback | None = None


class Batch(NamedTuple):
    period: datetime
    # Rows per category or per numeric bucket. None is NULL.
    counts: Mapping[str | float | None, int]
    feedback: Feedback | None = None


class Verdict(NamedTuple):
    # Every point of an open incident is an anomaly, even one inside its band.
    status: Literal["learning", "normal", "anomaly", "gap"]
    expected: float | None
    lower: float | None
    upper: float | None
    opens_incident: bool


LEARNING = Verdict("learning", None, None, None, False)
GAP = Verdict("gap", None, None, None, False)


class Pace(NamedTuple):
    """Spans of time, in points, and the band that suits so many points a year."""

    # Before the first verdict.
    learning: int
    # That the level averages over.
    level: int
    # That the noise and the anchor average over.
    noise: int
    # Before an incident is taken as the new level.
    patience: int
    # From the forecast to the edge of the band.
    deviations: float


PACES: dict[Grain, Pace] = {
    "hour": Pace(learning=72, level=24, noise=168, patience=48, deviations=5),
    "day": Pace(learning=21, level=7, noise=60, patience=10, deviations=4),
    "week": Pace(learning=8, level=3, noise=26, patience=5, deviations=4),
}
# An outage, or an incident that a person confirmed, stays open this many times as long.
EXTRA_PATIENCE = 3
