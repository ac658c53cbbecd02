"""dq match: how a file's values would be matched."""

from collections.abc import Iterator
from functools import cache
from pathlib import Path

from dq_monitor.authoring.add.profile import open_profiler
from dq_monitor.authoring.add.whole_file import read_whole_file
from dq_monitor.cleaning import Reference
from dq_monitor.cleaning.matching.matcher import TYPO
from dq_monitor.common.errors import ConfigError, RunError

_NAMES_THAT_ARE_CODES = ("ID", "NO", "NR", "CC")


def match_file(path: Path, reference: Reference) -> Iterator[tuple[str, str | None, float]]:
    """Each value of its first column, with the match and the confidence."""
    try:
        name, values = _first_column(path)
    except RunError as fault:
        raise ConfigError(fault) from None
    judge = cache(reference.judge)
    # A list without a header starts with a value. But `Land` is one letter from a country, and ID is a code.
    if judge(name).matched_to and judge(name).confidence > TYPO and name.upper() not in _NAMES_THAT_ARE_CODES:
        values.insert(0, name)
    return ((value, judge(value).matched_to, judge(value).confidence) for value in values)


def _first_column(path: Path) -> tuple[str, list[str]]:
    with open_profiler() as profiler:
        _, profile = read_whole_file(path, profiler)
        if not profile.columns:
            raise RunError(f"{path} is empty.")
        first = profile.columns[0]
        rows = profile.warehouse.rows(f"select coalesce({first.cell}, '') from {profile.table} order by line")
        return first.name, [value for (value,) in rows]
