"""Seeded business series with injected faults, in the layout that score.py reads."""

import csv
import math
from collections.abc import Callable, Iterator
from datetime import datetime, timedelta
from pathlib import Path
from random import Random

from dq_monitor.quality.forecast.calendars import is_workday

COUNTRY = "DE"
_START = datetime.fromisoformat("2022-01-03")
# Each grain's step, points, unscored points, and the lengths of a partial load, a unit change and a leak.
_GRAINS = {
    "hour": (timedelta(hours=1), 2016, 336, (4, 12, 72)),
    "day": (timedelta(days=1), 800, 56, (2, 7, 16)),
    "week": (timedelta(weeks=1), 160, 26, (1, 3, 6)),
}


def _works(moment: datetime) -> bool:
    return is_workday(moment.date(), COUNTRY)


def _closes_month(moment: datetime) -> bool:
    later = (moment + timedelta(days=n) for n in range(1, 8))
    return _works(moment) and not any(_works(day) for day in later if day.month == moment.month)


def _season(moment: datetime, swing: float) -> float:
    return 1 + swing * math.sin(moment.timetuple().tm_yday / 58.1)


def _office(moment: datetime) -> float:
    return max(0.0, math.sin((moment.hour - 6) / 13 * math.pi)) * _works(moment)


def _week(moment: datetime) -> float:
    days = [moment + timedelta(days=n) for n in range(7)]
    return sum(_works(day) + _closes_month(day) for day in days)


# Each series' grain, relative noise and mean. A mean that is a whole number gets a count's noise too.
_SHAPES: dict[str, tuple[str, float, Callable[[datetime], float]]] = {
    "postings": ("day", 0.07, lambda t: 5000 * _works(t) * (1 + 2 * _closes_month(t))),
    "orders": ("day", 0.06, lambda t: round((900 if _works(t) else 250) * _season(t, 0.25))),
    "shop": ("day", 0.05, lambda t: 3000 * (2 if t.month == 12 and t.day < 24 else 1)),
    "growing": ("day", 0.05, lambda t: round(400 * 1.003 ** (t - _START).days * (1 if _works(t) else 0.5))),
    "small": ("day", 0.03, lambda t: 60 * _works(t)),
    "credits": ("day", 0.08, lambda t: -2.5e7 * (1 if _works(t) else 0.1)),
    "price": ("day", 0.002, lambda t: 0.0193 * _season(t, 0.02)),
    "tickets": ("hour", 0.08, lambda t: round(600 * _office(t))),
    "events": ("hour", 0.06, lambda t: round(2000 + 5000 * _office(t))),
    "invoices": ("week", 0.04, lambda t: 2000 * _week(t)),
    "stock": ("week", 0.02, lambda t: 8.5e5 * _season(t, 0.15)),
}


def write_made_series(folder: Path, seed: int) -> None:
    folder.mkdir(parents=True)
    index = [("file", "grain", "country", "suite", "warmup")]
    for name, (grain, _, _) in _SHAPES.items():
        index.append((f"{name}.csv", grain, COUNTRY, "made", str(_GRAINS[grain][2])))
        write_csv(
            folder / f"{name}.csv",
            [("timestamp", "value", "incident"), *_rows(name, Random(f"{seed}{name}"))],
        )
    write_csv(folder / "index.csv", index)


def _rows(name: str, random: Random) -> Iterator[tuple[str, str, str]]:
    grain, noise, mean_at = _SHAPES[name]
    step, length, warmup, lengths = _GRAINS[grain]
    moments = [_START + n * step for n in range(length)]
    means = [mean_at(moment) for moment in moments]
    faults = _faults(means, warmup, lengths, random)
    error = 0.0
    for n, (moment, mean) in enumerate(zip(moments, means, strict=True)):
        error = 0.4 * error + random.gauss(0, noise) * (2.5 if random.random() < 0.03 else 1)
        factor, label = faults.get(n, (1.0, ""))
        value = mean * math.exp(error)
        if isinstance(mean, int):
            value = max(0, round(random.gauss(value, math.sqrt(value)) * factor))
        else:
            value *= factor
        yield moment.isoformat(), str(value), label


def _faults(
    means: list[float], warmup: int, lengths: tuple[int, int, int], random: Random
) -> dict[int, tuple[float, str]]:
    """The factor and the label of each faulty point. A fault starts where there is something to lose."""
    partial, unit, leak = lengths
    kinds = {
        "missing": [0.0],
        "partial": [0.5] * partial,
        "double": [2.0],
        "unit": [2.2046] * unit,
        "leak": [1 - 0.4 * (n + 1) / leak for n in range(leak)],
    }
    faults, start = {}, warmup
    while (start := start + random.randint(2 * leak, 4 * leak)) < len(means) - 2 * leak:
        start = next((n for n in range(start, len(means)) if means[n]), len(means))
        kind = random.choice(list(kinds))
        faults |= {start + n: (factor, f"{kind}-{start}") for n, factor in enumerate(kinds[kind])}
    return faults


def write_csv(path: Path, rows: list[tuple[str, ...]]) -> None:
    with path.open("w", newline="") as file:
        csv.writer(file).writerows(rows)
