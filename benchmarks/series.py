"""Scores `dq backtest` on labelled series, with and without feedback, and times it against Prophet."""

import csv
import json
import sys
import time
from argparse import ArgumentParser
from collections.abc import Iterator
from copy import deepcopy
from datetime import datetime
from itertools import groupby
from pathlib import Path
from typing import Any

from harness import BIN, ROOT, WORK, BenchmarkError, cleared, markdown_table, progress, run
from made_series import write_made_series

from dq_monitor.quality.forecast.incidents import Forecaster, judge
from dq_monitor.quality.forecast.series import Point

PROPHET_VERSION = "1.5.0"

Entry = dict[str, str]
Scores = dict[str, dict[str, Any]]


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, default=ROOT.parent / "shared" / "series")
    parser.add_argument("--seed", type=int, default=100, help="of the made series")
    parser.add_argument("--also", type=Path, action="append", default=[], help="a folder of more series")
    parser.add_argument("--no-prophet", action="store_true")
    options = parser.parse_args()
    folder = options.folder.resolve()
    scorer = folder / "score.py"
    if not scorer.exists() or not (folder / "index.csv").exists():
        sys.exit(f"{folder} lacks index.csv or score.py. Give the folder of the labelled series.")

    made = cleared("made-series")
    write_made_series(made, options.seed)
    scores, excused, answered = {}, {}, {}
    for series in (folder, *(more.resolve() for more in options.also), made):
        progress(f"Replaying {series}")
        scores |= _score(scorer, series, _backtest(series))
        excused |= _score(scorer, series, _replay_with_feedback(series, confirms=False))
        answered |= _score(scorer, series, _replay_with_feedback(series, confirms=True))
    print(_score_table(scores), _kind_table(scores), sep="\n\n")
    print("", _feedback_table("With false_alarm", scores, excused), sep="\n")
    print("", _feedback_table("With real too", scores, answered), sep="\n")
    if not options.no_prophet:
        print("", _speed_table(folder), sep="\n")


def read_csv(path: Path) -> list[Entry]:
    with path.open(newline="", encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def read_points(rows: list[Entry]) -> list[Point]:
    return [Point(datetime.fromisoformat(row["timestamp"]), float(row["value"] or "nan")) for row in rows]


def _backtest(folder: Path, entries: list[Entry] | None = None) -> Path:
    def options(entry: Entry) -> tuple[str, ...]:
        return "--grain", entry["grain"], "--country", entry["country"]

    out = cleared("backtest")
    for shared, alike in groupby(sorted(entries or read_csv(folder / "index.csv"), key=options), options):
        run([BIN / "dq", "backtest", *(folder / entry["file"] for entry in alike), *shared, "--out", out])
    return out


def _score(scorer: Path, folder: Path, flags: Path) -> Scores:
    return json.loads(run([sys.executable, scorer, folder, flags, "--json"]))


def _replay_with_feedback(folder: Path, confirms: bool) -> Path:
    out = cleared("feedback")
    out.mkdir()
    for entry in read_csv(folder / "index.csv"):
        rows = read_csv(folder / entry["file"])
        alerts = set(_alerts_with_feedback(entry, rows, confirms))
        lines = (f"{row['timestamp']},{int(n in alerts)}\n" for n, row in enumerate(rows))
        (out / entry["file"]).write_text("timestamp,is_anomaly\n" + "".join(lines))
    return out


def _alerts_with_feedback(entry: Entry, rows: list[Entry], confirms: bool) -> Iterator[int]:
    """Each alert gets its true verdict before the next point arrives, and still counts as an alert."""
    ahead, behind = (Forecaster(entry["grain"], entry["country"] or None) for _ in range(2))
    for n, (point, row) in enumerate(zip(read_points(rows), rows, strict=True)):
        if not ahead.judge(point).opens_incident:
            behind.judge(point)
            continue
        yield n
        behind.judge(
            point._replace(feedback=("real" if confirms else None) if row["incident"] else "false_alarm")
        )
        ahead = deepcopy(behind)


def _score_table(scores: Scores) -> str:
    header = ["Suite", "Series", "Incidents", "Recall", "False alarms per 100", "F1", "Delay"]
    rows = (
        [
            name,
            str(s["series"]),
            str(s["events"]),
            f"{s['recall']:.3f}",
            f"{s['false_alarms_per_100']:.2f}",
            f"{s['f1']:.3f}",
            f"{s['delay']:.1f}",
        ]
        for name, s in scores.items()
    )
    return markdown_table(header, rows)


def _kind_table(scores: Scores) -> str:
    recalls = {name: s["recall_by_kind"] for name, s in scores.items() if "/" not in name}
    rows = (
        [name, ", ".join(f"{kind} {recall:.2f}" for kind, recall in by_kind.items())]
        for name, by_kind in recalls.items()
    )
    return markdown_table(["Suite", "Recall by kind"], rows)


def _feedback_table(title: str, scores: Scores, with_feedback: Scores) -> str:
    rows = []
    for name, after in with_feedback.items():
        if "/" not in name:
            before = scores[name]
            change = after["false_alarms_per_100"] / (before["false_alarms_per_100"] or float("nan")) - 1
            points = 100 * (after["recall"] - before["recall"])
            rows.append([name, f"{change:+.0%}", f"{points:+.1f}", f"{after['f1']:.3f}"])
    return markdown_table([title, "False alarms", "Recall, in points", "F1"], rows)


def _speed_table(folder: Path) -> str:
    entry = next(
        entry for entry in read_csv(folder / "index.csv") if entry["grain"] == "day" and entry["country"]
    )
    python, points = _install_prophet(), read_points(read_csv(folder / entry["file"]))
    progress(f"Refitting Prophet on {entry['file']}")
    prophet = float(
        run([python, ROOT / "benchmarks/prophet_peer.py", folder / entry["file"], entry["country"]])
    )
    started = time.perf_counter()
    judge(points, "day", entry["country"])
    replayed = time.perf_counter()
    _backtest(folder, [entry])
    seconds = {
        f"Prophet {PROPHET_VERSION}, fits and forecasts alone": prophet,
        "The replay alone": replayed - started,
        "dq backtest, from start to exit": time.perf_counter() - replayed,
    }
    rows = ([name, f"{taken:.3f}", f"{prophet / taken:,.0f}"] for name, taken in seconds.items())
    return markdown_table([f"{entry['file']}, {len(points):,} points", "Seconds", "Times as fast"], rows)


def _install_prophet() -> Path:
    """Installs it once, in an environment of its own. Returns that one's Python."""
    environment, requirement = WORK / f"prophet-{PROPHET_VERSION}", f"prophet=={PROPHET_VERSION}"
    python, installed = environment / "bin/python", environment / "installed"
    if not installed.exists():
        progress(f"Installing Prophet {PROPHET_VERSION}")
        run([sys.executable, "-m", "venv", cleared(environment.name)])
        run([python, "-m", "pip", "install", requirement])
        installed.touch()
    return python


if __name__ == "__main__":
    try:
        main()
    except BenchmarkError as error:
        sys.exit(str(error))
