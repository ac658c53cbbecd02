"""The files that data owners get, in a folder or on Google Drive."""

from collections.abc import Mapping
from datetime import date
from functools import partial
from itertools import groupby
from operator import attrgetter
from pathlib import Path

from dq_monitor.common.files import drafts_below, remove
from dq_monitor.history import DataModel, History, StoredResult
from dq_monitor.project import Project
from dq_monitor.reporting.export.csv_files import read_failing_rows, rules_with_lives, write_csv
from dq_monitor.reporting.export.destination import CSV, WORK_LIST, Destination
from dq_monitor.reporting.export.local_folder import LocalFolder
from dq_monitor.reporting.export.paths import file_paths

__all__ = [
    "CSV",
    "WORK_LIST",
    "Destination",
    "LocalFolder",
    "Project",
    "drafts_below",
    "export_failing_rows",
    "file_paths",
    "remove",
]


def export_failing_rows(
    history: History,
    dm: DataModel,
    day: date,
    results: Mapping[str, StoredResult],
    paths: Mapping[str, Path],
    destination: Destination,
) -> dict[str, str]:
    """Gives the URL of each file that arrived. All mappings are by rule key."""
    urls, followed = {}, rules_with_lives(dm, day, results)
    stored = read_failing_rows(history, dm if followed else None, day, results)
    for key, rows in groupby(stored, attrgetter("rule_key")):
        write = partial(write_csv, results[key].result, rows, with_life=key in followed)
        if url := destination.put(paths[key], write):
            urls[key] = url
        elif destination.is_down:
            break
    return urls
