"""Builds labelled series from the public data that public_series.csv lists, in the layout of score.py."""

import csv
import math
import sys
from argparse import ArgumentParser
from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime, timedelta
from fnmatch import fnmatch
from pathlib import Path
from random import Random
from statistics import fmean

from harness import BenchmarkError, cleared, run
from made_series import write_csv

Source = dict[str, str]

_KINDS = ("missing", "partial", "double", "unit", "leak")
# Each grain's step, its unscored points, the range of the points between faults, and of each kind's length.
GRAINS = {
    "hour": (timedelta(hours=1), 672, (90, 190), [(1, 4), (2, 4), (1, 3), (6, 24), (24, 48)]),
    "day": (timedelta(days=1), 56, (25, 60), [(1, 2), (1, 2), (1, 1), (3, 10), (10, 20)]),
    "week": (timedelta(weeks=1), 26, (15, 35), [(1, 1), (1, 1), (1, 1), (3, 5), (6, 8)]),
}
_POUNDS_PER_KILOGRAM = 2.2046
# As in NAB, an alert counts if it is near a labelled point, and the first part of a series is not scored.
_LABEL_REACH, _LABELLED_WARMUP = 12, 0.15


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("clones", type=Path, help="has a clone of each repository, as owner/name")
    parser.add_argument("--seed", type=int, default=1, help="of the faults")
    options = parser.parse_args()
    folder = cleared(f"public-series-{options.seed}")
    folder.mkdir()
    index = [("file", "grain", "country", "suite", "warmup", "source")]
    with Path(__file__).with_suffix(".csv").open(newline="", encoding="utf-8") as file:
        sources = list(csv.DictReader(file))
    for source in sources:
        name, grain = source["name"], source["grain"]
        periods, values, marked = read_series(options.clones.resolve() / source["repository"], source)
        if source["label"]:
            suite, warmup, labels = "telemetry", round(_LABELLED_WARMUP * len(values)), _windows(marked)
        else:
            suite, warmup = "public", GRAINS[grain][1]
            labels = inject(values, grain, Random(f"{options.seed}{name}"))
        rows = [
            (period.isoformat(), "" if math.isnan(value) else f"{value:.10g}", labels.get(n, ""))
            for n, (period, value) in enumerate(zip(periods, values, strict=True))
        ]
        write_csv(folder / f"{name}.csv", [("timestamp", "value", "incident"), *rows])
        origin = f"{source['repository']}:{source['path']}"
        index.append((f"{name}.csv", grain, source["country"], suite, str(warmup), origin))
    write_csv(folder / "index.csv", index)
    print(folder)


def _readings(clone: Path, source: Source) -> Iterator[tuple[datetime, float, bool]]:
    """Yields each row's time, value and label. Comments, totals and rows without a value are left out."""
    paths = run(["git", "ls-tree", "-r", "--name-only", source["commit"]], clone).splitlines()
    for path in (path for path in paths if fnmatch(path, source["path"])):
        lines = run(["git", "show", f"{source['commit']}:{path}"], clone).lstrip("\ufeff").splitlines()
        for row in csv.DictReader(line for line in lines if line and not line.startswith("#")):
            stamp, cell, form = row[source["time"]], row[source["column"]], source["time_format"]
            if stamp and cell not in ("", "NA"):
                time = datetime.strptime(stamp, form) if form else datetime.fromisoformat(stamp)  # noqa: DTZ007
                yield time.replace(tzinfo=None), float(cell.replace(",", "")), row.get(source["label"]) == "1"


def read_series(clone: Path, source: Source) -> tuple[list[datetime], list[float], list[int]]:
    """Returns the periods, their values, and the positions of those that have a labelled row."""
    step, first = GRAINS[source["grain"]][0], datetime.fromisoformat(source["first"])
    readings: dict[int, dict[datetime, float]] = defaultdict(dict)
    marked, length = set(), int(source["points"])
    for time, value, is_marked in _readings(clone, source):
        if 0 <= (n := (time - first) // step) < length:
            readings[n][time] = value
            marked |= {n} if is_marked else set()
    combine = fmean if source["aggregate"] == "mean" else math.fsum
    values = [combine(readings[n].values()) if n in readings else math.nan for n in range(length)]
    return [first + n * step for n in range(length)], values, sorted(marked)


def _windows(marked: list[int]) -> dict[int, str]:
    labels: dict[int, str] = {}
    for n in marked:
        label = labels.get(n - _LABEL_REACH - 1) or labels.get(n - _LABEL_REACH, f"labelled-{n}")
        labels |= dict.fromkeys(range(n - _LABEL_REACH, n + _LABEL_REACH + 1), label)
    return labels


def inject(values: list[float], grain: str, random: Random) -> dict[int, str]:
    """Changes the values in place, and returns the label of each faulty one. The kinds take turns."""
    _, start, gap, lengths = GRAINS[grain]
    labels, kinds, is_count = {}, [], all(value.is_integer() or math.isnan(value) for value in values)
    while True:
        kinds = kinds or random.sample(_KINDS, len(_KINDS))
        kind, start = kinds.pop(), start + random.randint(*gap)
        length = random.randint(*lengths[_KINDS.index(kind)])
        # A fault starts where there is something to lose.
        start = next((n for n in range(start, len(values)) if values[n] > 0), len(values))
        if start + length >= len(values):
            return labels
        unit = _POUNDS_PER_KILOGRAM ** random.choice([1, -1])
        size = {"missing": 0, "partial": random.uniform(0.3, 0.7), "double": 2, "unit": unit}
        for n in range(length):
            value = values[start + n] * size.get(kind, 1 - 0.4 * (n + 1) / length)
            values[start + n], labels[start + n] = round(value, 0 if is_count else 6), f"{kind}-{start}"
        start += length


if __name__ == "__main__":
    try:
        main()
    except BenchmarkError as error:
        sys.exit(str(error))
