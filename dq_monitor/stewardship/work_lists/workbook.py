"""A work list as an Excel workbook. The same faults give the same bytes."""

from collections import Counter
from collections.abc import Iterable, Mapping
from datetime import datetime, time
from itertools import groupby
from operator import attrgetter
from pathlib import Path

from xlsxwriter import Workbook
from xlsxwriter.exceptions import FileCreateError

from dq_monitor.common.errors import plural
from dq_monitor.common.files import draft_of, scratch_folder
from dq_monitor.stewardship.work_lists import sheet_writer as look
from dq_monitor.stewardship.work_lists.contents import FIRST_SHEET, WorkList
from dq_monitor.stewardship.work_lists.findings import Finding
from dq_monitor.stewardship.work_lists.form import AUTHOR
from dq_monitor.stewardship.work_lists.sheet_writer import Canvas
from dq_monitor.stewardship.work_lists.table_sheet import TableSheet
from dq_monitor.stewardship.work_lists.wording import readable, scope

_STEPS = (
    "1. Open a sheet below, and work from the top. Faults with the same priority belong to one record.",
    "2. Correct each fault in the system that the record comes from. It then leaves the next list by itself.",
    "3. If a fault has to stay for now, fill in its three yellow cells: yes, the reason and the last day.",
    "4. If you accepted any, save this file and send it to the data quality team. Sort whole rows only.",
)
_WIDTHS = {"Sheet": 26, "What is wrong": 72, "To fix": 10, "Accepted": 12, "All its rows": 13, "Note": 44}


def write_workbook(work_list: WorkList, findings: Iterable[Finding], path: Path) -> None:
    # Rows wait in temporary files, which must not outlast a fault.
    with scratch_folder(draft_of(path)) as scratch:
        book = Workbook(path, {"constant_memory": True, "tmpdir": str(scratch)})
        created = datetime.combine(work_list.day, time.min)
        book.set_properties({"title": work_list.path.stem, "author": AUTHOR, "created": created})
        first = Canvas(book, FIRST_SHEET)
        listed: Counter[str] = Counter()
        for number, rows in groupby(findings, attrgetter("sheet_number")):
            sheet = work_list.sheets[number]
            listed += TableSheet(Canvas(book, sheet.name), sheet, work_list.day).draw(rows)
        _draw_unlisted(first, work_list, _draw_overview(first, work_list, listed))
        try:
            book.close()
        except FileCreateError as error:
            raise error.args[0] from None


def _draw_overview(canvas: Canvas, work_list: WorkList, rows_listed: Counter[str]) -> int:
    """Gives the last row."""
    rules = [(sheet, listed) for sheet in work_list.sheets for listed in sheet.rules]
    to_fix = plural(sum(listed.rows_open for _, listed in rules), "fault")
    canvas.line(0, f"{work_list.domain_title}: {to_fix} to fix", look.TITLE)
    whose = f"for {work_list.owner}" if work_list.owner else "for the rules that have no owner yet"
    canvas.line(1, f"Data quality work list {whose}, as of {work_list.day}.", look.QUIET)
    for row, step in enumerate(_STEPS, start=3):
        canvas.line(row, step)
    row += 2
    canvas.sheet.set_row(row, 22)
    for column, (heading, width) in enumerate(_WIDTHS.items()):
        canvas.sheet.set_column(column, column, width)
        canvas.put(
            row, column, heading, canvas.format(look.HEADING, look.AS_COUNT if column in (2, 3) else {})
        )
    text, count = canvas.format(look.CELL), canvas.format(look.CELL, look.AS_COUNT)
    for sheet, listed in rules:
        row, shown = row + 1, rows_listed[listed.rule.rule_key]
        canvas.link(row, 0, f"internal:'{sheet.name}'!A1", sheet.name, look.CELL)
        canvas.put(row, 1, readable(listed.wrong), text)
        canvas.put(row, 2, listed.rows_open, count)
        canvas.put(row, 3, listed.result.rows_waived or None, count)
        if listed.link:
            url = listed.link if "://" in listed.link else f"external:{listed.link}"
            canvas.link(row, 4, url, "CSV file", look.CELL)
        else:
            canvas.put(row, 4, None, text)
        notes = [
            "Holds back the cleaned table."
            if listed.rule.is_blocking and listed.result.status == "fail"
            else "",
            f"The sheet lists only {shown:,}." if shown < (listed.result.rows_failed or 0) else "",
            scope(listed.result),
        ]
        canvas.put(row, 5, note := " ".join(filter(None, notes)), text)
        _fit(canvas, row, {"Sheet": sheet.name, "What is wrong": listed.wrong, "Note": note})
    return row


def _draw_unlisted(canvas: Canvas, work_list: WorkList, row: int) -> None:
    """So that a short list is not taken for good news."""
    if work_list.unlisted:
        row += 2
        canvas.line(row, "Rules that did not pass, and have no rows in this list", look.SECTION)
    text = canvas.format(look.CELL)
    for rule, reason in work_list.unlisted:
        row += 1
        table, why = rule.table_name or "", f"“{rule.rule_name.replace('_', ' ')}”: {reason}"
        canvas.put(row, 0, readable(table), text)
        canvas.put(row, 1, readable(why), text)
        _fit(canvas, row, {"Sheet": table, "What is wrong": why})


def _fit(canvas: Canvas, row: int, texts: Mapping[str, str]) -> None:
    lines = max(look.lines_of(text, _WIDTHS[heading]) for heading, text in texts.items())
    # Excel has no taller row.
    canvas.sheet.set_row(row, min(look.height_of(lines), 409))
