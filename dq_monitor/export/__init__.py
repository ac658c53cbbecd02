"""The files that data owners get, in a folder or on Google Drive."""

from collections.abc import Mapping, Sequence
from datetime import date
from functools import partial
from itertools import groupby
from operator import attrgetter
from pathlib import Path

from dq_monitor.export.csv_files import read_failing_rows, rules_with_lives, write_csv
from dq_monitor.export.destination import CSV, WORK_LIST, Destination
from dq_monitor.export.drive import DriveFolder, check_drive_folder, upload_dir
from dq_monitor.export.local_folder import LocalFolder
from dq_monitor.export.paths import file_paths
from dq_monitor.export.work_list.contents import WorkList, plan_work_lists
from dq_monitor.export.work_list.findings import read_findings
from dq_monitor.files import drafts_below, remove
from dq_monitor.history import DataModel, History, StoredResult
from dq_monitor.project import Project

__all__ = [
    "CSV",
    "WORK_LIST",
    "Destination",
    "DriveFolder",
    "LocalFolder",
    "check_drive_folder",
    "export_failing_rows",
    "export_work_lists",
    "file_paths",
    "plan_work_lists",
    "remove_leftovers",
]


def remove_leftovers(project: Project, exports: Path) -> list[str]:
    """The temporary files of an export that was killed, on whichever date. Gives the faults."""
    return remove([*drafts_below(exports), upload_dir(project)])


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


def export_work_lists(
    history: History, dm: DataModel, day: date, lists: Sequence[WorkList], destination: Destination
) -> dict[str, str]:
    """Gives the URL of each rule's list, by its key."""
    # It takes a while to import.
    from dq_monitor.export.work_list.workbook import write_workbook

    urls: dict[str, str] = {}
    for number, findings in groupby(read_findings(history, dm, day, lists), attrgetter("list_number")):
        if url := destination.put(lists[number].path, partial(write_workbook, lists[number], findings)):
            urls |= {listed.rule.rule_key: url for sheet in lists[number].sheets for listed in sheet.rules}
        elif destination.is_down:
            break
    return urls
