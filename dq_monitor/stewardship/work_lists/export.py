"""Writes each work list to the export's destination."""

from collections.abc import Sequence
from datetime import date
from functools import partial
from itertools import groupby
from operator import attrgetter

from dq_monitor.history import DataModel, History
from dq_monitor.reporting.export import Destination
from dq_monitor.stewardship.work_lists.contents import WorkList
from dq_monitor.stewardship.work_lists.findings import read_findings


def export_work_lists(
    history: History, dm: DataModel, day: date, lists: Sequence[WorkList], destination: Destination
) -> dict[str, str]:
    """Gives the URL of each rule's list, by its key."""
    # It takes a while to import.
    from dq_monitor.stewardship.work_lists.workbook import write_workbook

    urls: dict[str, str] = {}
    for number, findings in groupby(read_findings(history, dm, day, lists), attrgetter("list_number")):
        if url := destination.put(lists[number].path, partial(write_workbook, lists[number], findings)):
            urls |= {listed.rule.rule_key: url for sheet in lists[number].sheets for listed in sheet.rules}
        elif destination.is_down:
            break
    return urls
