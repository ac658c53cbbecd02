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
    # What would have been usual, if a lasting incident has lately been taken as the new level.
    former: float | None = None


class Hyperparameters(NamedTuple):
    """The window lengths, in points, and the width of the band, for one grain."""

    learning: int  # The points before the first verdict.
    level: int  # The span that the level averages over.
    noise: int  # The span that the noise averages over.
    patience: int  # The length at which an incident is taken as the new level.
    deviations: float  # The distance from the forecast to the edge of the band.
    own_noise: float  # From 0 to 1: how far a time of the week goes by its own noise, and not the series'.
    recent: float  # The short span whose mean is watched for a drift.
    anchor: float  # The longer span that it is compared with, beside that of the noise.
    gaps: float  # The gap between the two that is a drift, in usual gaps.


# benchmarks/tuning.py chooses the last five of each.
HYPERPARAMETERS: dict[Grain, Hyperparameters] = {
    "hour": Hyperparameters(72, 24, 168, 48, deviations=5, own_noise=0.75, recent=14, anchor=100, gaps=4),
    "day": Hyperparameters(21, 7, 60, 10, deviations=4, own_noise=0.5, recent=4, anchor=18, gaps=4.5),
    "week": Hyperparameters(8, 3, 26, 5, deviations=4.5, own_noise=0.5, recent=1.2, anchor=8, gaps=4),
}
# An incident that a person confirmed stays open this many times as long.
EXTRA_PATIENCE = 3
LEARNING, GAP = Verdict("learning"), Verdict("gap")
