"""Runs `dq backtest`, which replays files through the monitors' forecast."""

import csv
from collections import Counter
from collections.abc import Iterator
from datetime import datetime, timedelta
from pathlib import Path
from typing import NamedTuple

from dq_monitor.authoring.add.analysis import read_whole_file
from dq_monitor.authoring.add.column_types import suggest_types
from dq_monitor.authoring.add.profile import Column, Profile, open_scratch
from dq_monitor.common.errors import ConfigError, plural, suggest
from dq_monitor.common.files import atomic_open
from dq_monitor.ingest import casts
from dq_monitor.project import Extract
from dq_monitor.project.ingest_declarations import ColumnType
from dq_monitor.quality.forecast.calendars import check_country
from dq_monitor.quality.forecast.incidents import judge
from dq_monitor.quality.forecast.series import Grain, Point, Verdict

_GRAINS: dict[str, Grain] = {"hour": "hour", "day": "day", "week": "week"}
_NO_NUMBER = {"", "nan", "na", "n/a", "#n/a", "null", "none", "-", "inf", "-inf", "infinity", "-infinity"}
_OFFSET = r"(:\d\d(?:\.\d+)?) ?(?:Z|[+-]\d\d(?::?\d\d)?)\s*$"


class _Row(NamedTuple):
    """A line of the file, as it is written and as it was parsed."""

    line: int
    timestamp: str
    value: str
    # What the clock showed, and the same in UTC if the timestamp has an offset.
    local: datetime | None
    instant: datetime | None
    number: float | None


def backtest_files(files: list[Path], grain: str, country: str | None, out: Path) -> Iterator[str]:
    """Writes the verdicts on each file, and sums them up in a line. One bad file stops all of them."""
    if grain.lower() not in _GRAINS:
        raise ConfigError(f"'{grain}' is not a grain. {suggest(grain, _GRAINS)}")
    known_grain, country = _GRAINS[grain.lower()], (country or "").strip() or None
    if country:
        check_country(country)
    outputs = _outputs(files, out)
    with open_scratch() as scratch:
        series = [_parse(path, read_whole_file(scratch, path)) for path in files]
    points = [_points(path, rows, known_grain) for path, rows in zip(files, series, strict=True)]
    for output, rows, by_line in zip(outputs, series, points, strict=True):
        verdicts = dict(zip(by_line, judge(by_line.values(), known_grain, country), strict=True))
        _write(output, rows, verdicts)
        incidents = plural(sum(verdict.opens_incident for verdict in verdicts.values()), "incident")
        statuses = Counter(verdict.status for verdict in verdicts.values())
        unjudged = f"{statuses['learning']:,} while learning, {statuses['undecided']:,} undecided"
        yield f"{output}: {plural(len(verdicts), 'point')}, {unjudged}, {incidents}"


def _outputs(files: list[Path], out: Path) -> list[Path]:
    """Returns the path to write for each file, and refuses one that would overwrite another."""
    if out.exists() and not out.is_dir():
        raise ConfigError(f"{out} is a file. Give --out a folder.")
    outputs = []
    by_name: dict[str, Path] = {}
    for path in files:
        is_text = Extract(path=path.name).file_format == "csv"
        output = out / (path.name if is_text else f"{path.stem}.csv")
        # Some file systems ignore case.
        if other := by_name.get(output.name.lower()):
            raise ConfigError(f"{other} and {path} would both be written to {output}. Replay them apart.")
        if output.exists() and any(file.exists() and output.samefile(file) for file in files):
            raise ConfigError(f"{output} is an input and would be overwritten. Give --out another folder.")
        by_name[output.name.lower()] = path
        outputs.append(output)
    return outputs


def _parse(path: Path, profile: Profile) -> list[_Row]:
    """Parses the rows in the default formats, or else in those that `dq add` would detect."""
    timestamp, value = (_column(path, profile, name) for name in ("timestamp", "value"))
    rows, extract = _rows(profile, timestamp, value), profile.options.extract
    # Where commas separate the cells, a point is a decimal point. Elsewhere 1.234 may mean 1234.
    is_plain = (extract.file_format != "csv" or extract.cell_separator == ",") and all(map(_has_value, rows))
    if not rows or (is_plain and all(row.local for row in rows)):
        return rows
    profile.take_sample()
    profile.columns = [timestamp, value]
    suggest_types(profile, profile.columns)
    if timestamp.is_ambiguous:
        raise ConfigError(
            f"{path}, line {rows[0].line}: dates such as '{rows[0].timestamp}' can be read in two ways. "
            "Write them as YYYY-MM-DD."
        )
    if value.is_ambiguous and not is_plain:
        row = next((row for row in rows if {",", "."} & set(row.value)), rows[0])
        raise ConfigError(
            f"{path}, line {row.line}: numbers such as '{row.value}' can be read in two ways. "
            "Write them as 1234.56, with commas between the cells."
        )
    return _rows(profile, timestamp, value)


def _column(path: Path, profile: Profile, name: str) -> Column:
    for column in profile.columns:
        if column.name.lower() == name:
            return column
    names = ", ".join(column.name for column in profile.columns) or "none"
    raise ConfigError(f"{path} needs a header with one column named {name}. Its columns are: {names}.")


def _rows(profile: Profile, timestamp: Column, value: Column) -> list[_Row]:
    kinds = {"wall": "timestamp", "stamp": "timestamp", "amount": "double"}
    typed = [casts.cast(cell, ColumnType(kind), profile.options.extract) for cell, kind in kinds.items()]
    query = f"""
        with cells as (
            select line, {timestamp.cell} as stamp, {value.cell} as amount,
                regexp_replace(stamp, '{_OFFSET}', '\\1') as wall
            from {profile.table}
            where stamp is not null or amount is not null
        )
        select line, coalesce(stamp, ''), coalesce(amount, ''), {", ".join(typed)} from cells order by line
    """
    return [_Row(*row) for row in profile.duckdb.rows(query)]


def _has_value(row: _Row) -> bool:
    """Tells whether the value is a number, or a word for none such as NaN."""
    return row.number is not None or row.value.strip().lower() in _NO_NUMBER


def _points(path: Path, rows: list[_Row], grain: Grain) -> dict[int, Point]:
    """Returns the points by their lines, in the order of time. Two in one period are refused."""
    dated = []
    for row in rows:
        if not row.local or not row.instant:
            raise ConfigError(
                f"{path}, line {row.line}: '{row.timestamp}' is not a timestamp "
                "like 2025-03-31 or 2025-03-31T14:00."
            )
        if not _has_value(row):
            raise ConfigError(f"{path}, line {row.line}: '{row.value}' is not a number like 1234.56.")
        start = row.local.replace(minute=0, second=0, microsecond=0)
        point = Point(start if grain == "hour" else start.replace(hour=0), row.number)
        dated.append((row.instant, row.line, point))
    dated.sort()
    for n, (instant, line, point) in enumerate(dated[1:], start=1):
        earlier_instant, earlier_line, earlier = dated[n - 1]
        if grain == "hour":
            # The hour in which clocks go back comes twice.
            is_second = instant == earlier_instant and (n < 2 or instant != dated[n - 2][0])
            is_repeat = point.period == earlier.period and not is_second
            is_repeat = is_repeat and instant - earlier_instant < timedelta(hours=1)
        else:
            # A year's first week may be short.
            is_repeat = (point.period - earlier.period).days < (4 if grain == "week" else 1)
        if is_repeat:
            raise ConfigError(
                f"{path}, lines {earlier_line} and {line}, fall in the same {grain}. "
                f"Give one row for each {grain}, or another --grain."
            )
    return {line: point for _, line, point in dated}


def _write(path: Path, rows: list[_Row], verdicts: dict[int, Verdict]) -> None:
    with atomic_open(path) as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(["timestamp", "value", "expected", "lower", "upper", "is_anomaly"])
        for row in rows:
            verdict = verdicts[row.line]
            band = verdict.expected, verdict.lower, verdict.upper
            numbers = ("" if number is None else f"{number:.10g}" for number in band)
            writer.writerow([row.timestamp, row.value, *numbers, int(verdict.opens_incident)])
