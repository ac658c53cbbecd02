"""The points of a series, the verdicts on them, and how fast a series of each grain is learnt."""

from datetime import datetime
from typing import Literal, NamedTuple

Grain = Literal["hour", "day", "week"]
# What a person said of the alert on a point, if anything.
FeedbackKind = Literal["real", "false_alarm", "new_normal"] | None


class Point(NamedTuple):
    # The naive local start of the period. Periods ascend, but may be missing or repeat.
    period: datetime
    value: float | None
    feedback: FeedbackKind = None
    # For a count or a sum: the period's length, as a share of the usual one. A day may have 23 or 25 hours.
    length: float = 1.0


class Verdict(NamedTuple):
    # Every point of an open incident is an anomaly, even one inside its band.
    # One is undecided if only the calendar can explain it, and nothing shows that it does.
    status: Literal["learning", "normal", "undecided", "anomaly", "gap"]
    expected: float | None = None
    lower: float | None = None
    upper: float | None = None
    opens_incident: bool = False
    # Whether it is as expected, and undecided only in that it says nothing of an open incident.
    is_idle: bool = False


class Hyperparameters(NamedTuple):
    """The window lengths, in points, and the width of the band, for one grain."""

    learning: int  # The points before the first verdict.
    level: int  # The span that the level averages over.
    noise: int  # The span that the noise and the drift average over.
    patience: int  # The length at which an incident is taken as the new level.
    deviations: float  # The distance from the forecast to the edge of the band.


HYPERPARAMETERS: dict[Grain, Hyperparameters] = {
    "hour": Hyperparameters(learning=72, level=24, noise=168, patience=48, deviations=5),
    "day": Hyperparameters(learning=21, level=7, noise=60, patience=10, deviations=4),
    "week": Hyperparameters(learning=8, level=3, noise=26, patience=5, deviations=4),
}
# An incident that a person confirmed stays open this many times as long.
EXTRA_PATIENCE = 3
LEARNING, GAP = Verdict("learning"), Verdict("gap")
