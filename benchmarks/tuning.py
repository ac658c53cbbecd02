"""Chooses each grain's hyperparameters by F1, and scores the choice by leaving one source out at a time.

Series from one file are left out together, since they share their storms and holidays.
"""

import runpy
from argparse import ArgumentParser
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from itertools import product
from pathlib import Path
from typing import Any

from harness import ROOT, markdown_table, progress
from series import read_csv, read_points

from dq_monitor.quality.forecast.incidents import judge
from dq_monitor.quality.forecast.series import HYPERPARAMETERS, Grain, Hyperparameters

GRID: dict[Grain, dict[str, tuple[float, ...]]] = {
    "hour": {"deviations": (4.5, 5, 5.5), "own_noise": (0.5, 0.75), "recent": (10, 14), "anchor": (50, 100)},
    "day": {"deviations": (3.5, 4, 4.5), "own_noise": (0.25, 0.5), "recent": (3, 4), "anchor": (18, 30)},
    "week": {"deviations": (3.5, 4, 4.5), "own_noise": (0.25, 0.5), "recent": (1.2, 2), "anchor": (8, 13)},
}
GAPS = (4, 4.5)

# What score.py counts, by source and suite.
Tallies = dict[tuple[str, str], Counter[str]]


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path, help="as public_series.py writes them")
    parser.add_argument("--scorer", type=Path, default=ROOT.parent / "shared" / "series" / "score.py")
    parser.add_argument("--grain", action="append", choices=GRID, help="all by default")
    options = parser.parse_args()
    scorer = runpy.run_path(str(options.scorer))
    held_out: dict[str, list[Counter[str]]] = defaultdict(list)
    for grain in options.grain or GRID:
        results = dict(_replays(options.folders, grain, scorer["tally"]))
        print(f"{grain}: {_best(results, scorer['f1'])}")
        for source, suite in results[next(iter(results))]:
            counts = results[_best(results, scorer["f1"], without=source)][source, suite]
            held_out[suite].append(counts)
            held_out[f"{suite}/{grain}"].append(counts)
    columns = ("recall", "false_alarms_per_100", "f1", "delay")
    figures = {name: scorer["figures"](tallies) for name, tallies in sorted(held_out.items())}
    rows = ([name, *(f"{found[column]:.3f}" for column in columns)] for name, found in figures.items())
    print("", markdown_table(["Left out", "Recall", "False alarms per 100", "F1", "Delay"], rows), sep="\n")


def _replays(
    folders: list[Path], grain: Grain, tally: Callable[..., Counter[str]]
) -> Iterator[tuple[Hyperparameters, Tallies]]:
    series = []
    for folder in folders:
        for entry in read_csv(folder / "index.csv"):
            if entry["grain"] == grain:
                rows = read_csv(folder / entry["file"])
                series.append((entry, read_points(rows), [row["incident"] for row in rows]))
    grid: dict[str, Any] = GRID[grain] | {"gaps": GAPS}
    for values in product(*grid.values()):
        HYPERPARAMETERS[grain] = HYPERPARAMETERS[grain]._replace(**dict(zip(grid, values, strict=True)))
        progress(f"Replaying {grain} with {values}")
        tallies: Tallies = defaultdict(Counter)
        for entry, points, labels in series:
            alerts = [verdict.opens_incident for verdict in judge(points, grain, entry["country"] or None)]
            tallies[entry["source"], entry["suite"]] += tally(labels, alerts, int(entry["warmup"]))
        yield HYPERPARAMETERS[grain], tallies


def _best(
    results: dict[Hyperparameters, Tallies], f1: Callable[[Counter[str]], float], without: str | None = None
) -> Hyperparameters:
    def score(choice: Hyperparameters) -> float:
        return f1(sum((one for (source, _), one in results[choice].items() if source != without), Counter()))

    return max(results, key=score)


if __name__ == "__main__":
    main()
