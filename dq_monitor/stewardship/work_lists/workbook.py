"""Writes each work list as an Excel workbook. The same failing rows give the same bytes."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime, time
from functools import partial
from itertools import groupby
from pathlib import Path

from xlsxwriter import Workbook
from xlsxwriter.exceptions import FileCreateError

from dq_monitor.common.errors import plural
from dq_monitor.common.files import scratch_folder, temp_path_of
from dq_monitor.history import DataModel
from dq_monitor.reporting.destination import WORK_LIST_AUTHOR, Destination
from dq_monitor.reporting.reader import read_ranked_rows
from dq_monitor.reporting.rows import FailingRow
from dq_monitor.stewardship.work_lists.contents import FIRST_SHEET, MAX_ROWS, ListedRule, WorkList
from dq_monitor.stewardship.work_lists.sheet_writer import LAYOUT, Cell, SheetWriter, height_of, lines_of
from dq_monitor.stewardship.work_lists.table_sheet import TableSheet
from dq_monitor.stewardship.work_lists.wording import readable

_COLUMNS: dict[str, tuple[int, str]] = LAYOUT["first_sheet"]["columns"]
_CSV_COLUMN = list(_COLUMNS).index("All its rows")


def export_work_lists(dm: DataModel, lists: Sequence[WorkList], destination: Destination) -> None:
    """Puts the lists of one date. One query ranks the rows of them all."""
    sheets = [[listed.stored for listed in sheet.rules] for one in lists for sheet in one.sheets]
    list_of = {key: one for one in lists for key in one.sheet_of}
    all_rows = read_ranked_rows(dm, lists[0].day, sheets, MAX_ROWS) if lists else ()
    by_list = groupby(all_rows, lambda row: list_of[row.rule_key])
    destination.put_all((one.path, partial(_write, one, rows)) for one, rows in by_list)


def _write(work_list: WorkList, failing_rows: Iterable[FailingRow], path: Path) -> None:
    # Rows wait in temporary files, which must not outlast an error.
    with scratch_folder(temp_path_of(path)) as scratch:
        book = Workbook(path, {"constant_memory": True, "tmpdir": str(scratch)})
        created = datetime.combine(work_list.day, time.min)
        book.set_properties({"title": work_list.path.stem, "author": WORK_LIST_AUTHOR, "created": created})
        first, rows_listed = SheetWriter(book, FIRST_SHEET), Counter[str]()
        for sheet, rows in groupby(failing_rows, lambda row: work_list.sheet_of[row.rule_key]):
            rows_listed += TableSheet(SheetWriter(book, sheet.name), sheet, work_list.day).write(rows)
        _write_first_sheet(first, work_list, rows_listed)
        try:
            book.close()
        except FileCreateError as error:
            raise error.args[0] from None


def _write_first_sheet(writer: SheetWriter, work_list: WorkList, rows_listed: Mapping[str, int]) -> None:
    rules = [(sheet, listed) for sheet in work_list.sheets for listed in sheet.rules]
    to_fix = plural(sum(listed.rows_open for _, listed in rules), "fault")
    writer.add_line(f"{work_list.domain_title}: {to_fix} to fix", "title")
    whose = f"for {work_list.owner}" if work_list.owner else "for the rules that have no owner yet"
    writer.add_line(f"Data quality work list {whose}, as of {work_list.day}.", "quiet")
    writer.row += 1
    for step in LAYOUT["first_sheet"]["steps"]:
        writer.add_line(step)
    writer.row += 1
    writer.add_row([(heading, f"heading {styles}") for heading, (_, styles) in _COLUMNS.items()], height=22)
    for column, (width, _) in enumerate(_COLUMNS.values()):
        writer.sheet.set_column(column, column, width)
    for sheet, listed in rules:
        notes, waived = _notes(listed, rows_listed[listed.rule.rule_key]), listed.result.rows_waived or None
        _add_fitted_row(writer, [sheet.name, readable(listed.wrong), listed.rows_open, waived, None, notes])
        writer.link(0, f"internal:'{sheet.name}'!A1", sheet.name)
        if url := listed.csv_link:
            writer.link(_CSV_COLUMN, url if "://" in url else f"external:{url}", "CSV file")
    # The other rules are named, so that a short list is not taken for good news.
    if work_list.unlisted:
        writer.row += 1
        writer.add_line("Rules that did not pass, and have no rows in this list", "section")
    for rule, reason in work_list.unlisted:
        why = f"“{rule.rule_name.replace('_', ' ')}”: {reason}"
        _add_fitted_row(writer, [readable(rule.table_name or ""), readable(why)])


def _notes(listed: ListedRule, rows_listed: int) -> str:
    result, failed = listed.result, listed.result.rows_failed or 0
    notes = [
        listed.rule.is_blocking and result.status == "fail" and "Holds back the cleaned table.",
        rows_listed < failed and f"The sheet lists only {rows_listed:,}.",
        result.status == "pass" and "The rule passes, since so few faults are tolerated.",
        result.sample_percent and f"Only a sample of {result.sample_percent:g}% was checked.",
        result.window_days and f"Only the last {result.window_days:,} days were checked.",
        result.rows_stored < failed and f"Its CSV file holds {result.rows_stored:,}.",
    ]
    return " ".join(note for note in notes if note)


def _add_fitted_row(writer: SheetWriter, values: Sequence[Cell]) -> None:
    cells = list(zip(values, _COLUMNS.values(), strict=False))
    lines = max(lines_of(value, width) for value, (width, _) in cells if isinstance(value, str))
    writer.add_row([(value, f"cell {styles}") for value, (_, styles) in cells], height_of(lines))
