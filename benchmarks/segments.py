"""Scores public tables of several segments, with each segment judged alone and also against the others."""

import math
import runpy
from argparse import ArgumentParser
from collections import Counter
from collections.abc import Callable, Iterator
from datetime import datetime
from pathlib import Path
from random import Random

from harness import ROOT, markdown_table
from public_series import GRAINS, Source, inject, read_series
from series import read_csv

from dq_monitor.quality.forecast.incidents import judge
from dq_monitor.quality.forecast.peers import Peers
from dq_monitor.quality.forecast.series import Point

_STATIONS = "Austin Quincy_Wells Belmont Archer_35th Oak_Park Western Clark_Lake Clinton Irving_Park Harlem"
_STREETS = {
    100031297: "Promenade",
    100031300: "Hafenstraße",
    100034978: "Gartenstraße",
    100034981: "Weseler Straße",
    100034982: "Hüfferstraße",
    100034983: "Warendorfer Straße",
    100035541: "Neutor",
}
_COUNTERS = [{"path": f"{n}/202[01]-*.csv", "column": f"{n} ({name})"} for n, name in _STREETS.items()]
_REGIONS = [
    {"path": f"data/{r}_hourly.csv", "column": f"{r}_MW"} for r in ("AEP", "COMED", "DAYTON", "DOM", "DUQ")
]
# Each table is a line of public_series.csv with another span, and what each of its segments changes in that.
TABLES: dict[str, tuple[str, str, int, list[Source]]] = {
    "Stations in Chicago": ("chicago_station", "2012-01-01", 900, [{"column": c} for c in _STATIONS.split()]),
    "Bicycle counters in Münster": ("muenster_bicycles", "2020-01-01", 730, _COUNTERS),
    "The same, hourly": ("muenster_bicycles_hourly", "2021-08-02", 2500, _COUNTERS),
    "Power by region": ("kentucky_power", "2012-01-01", 900, _REGIONS),
}


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("clones", type=Path, help="as for public_series.py")
    parser.add_argument("--scorer", type=Path, default=ROOT.parent / "shared" / "series" / "score.py")
    options = parser.parse_args()
    scorer, rows = runpy.run_path(str(options.scorer)), []
    sources = {source["name"]: source for source in read_csv(Path(__file__).with_name("public_series.csv"))}
    for title, (name, first, points, changes) in TABLES.items():
        segments = [sources[name] | {"first": first, "points": str(points)} | change for change in changes]
        tallies = zip(*_tallies(options.clones.resolve(), segments, scorer["tally"]), strict=True)
        alone, together = (scorer["figures"](list(one)) for one in tallies)
        cells = (f"{alone[key]:.2f}, {together[key]:.2f}" for key in ("recall", "false_alarms_per_100", "f1"))
        rows.append([title, str(len(segments)), *cells])
    print(
        markdown_table(["Alone, together", "Segments", "Recall", "False alarms per 100 points", "F1"], rows)
    )


def _tallies(
    clones: Path, segments: list[Source], tally: Callable[..., Counter[str]]
) -> Iterator[tuple[Counter[str], Counter[str]]]:
    grain, country = segments[0]["grain"], segments[0]["country"]
    values: dict[str, dict[datetime, float | None]] = {}
    labels = {}
    for source in segments:
        name, (periods, found, _) = source["column"], read_series(clones / source["repository"], source)
        if source["name"] == "chicago_station":
            # That file has thousands of riders, each beside the date of two weeks later.
            periods, found = periods[:-14], [1000 * value for value in found[14:]]
        faults = inject(found, grain, Random(name))
        values[name] = {p: None if math.isnan(v) else v for p, v in zip(periods, found, strict=True)}
        labels[name] = [faults.get(n, "") for n in range(len(found))]
    peers = Peers(values, lambda name, period: values[name].get(period), grain, country)
    for name, series in values.items():
        verdicts = judge((Point(*point) for point in series.items()), grain, country)
        alerts, was_failing = [], False
        for period, verdict in zip(series, verdicts, strict=True):
            is_short = bool(peers.shortfall(name, period, verdict.status))
            alerts.append((verdict.opens_incident or is_short) and not was_failing)
            was_failing = verdict.status == "anomaly" or is_short
        alone, warmup = [verdict.opens_incident for verdict in verdicts], GRAINS[grain][1]
        yield tally(labels[name], alone, warmup), tally(labels[name], alerts, warmup)


if __name__ == "__main__":
    main()
