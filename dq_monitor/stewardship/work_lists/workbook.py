"""Writes each work list as an Excel workbook, in the styles of layout.yml.

The same failing rows give the same bytes. Text is never taken for a number, a link or a formula.
"""

import textwrap
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from datetime import date, datetime, time, timedelta
from functools import cache, partial
from itertools import groupby
from pathlib import Path
from typing import Any

from xlsxwriter import Workbook
from xlsxwriter.exceptions import FileCreateError

from dq_monitor.common.errors import plural
from dq_monitor.common.files import scratch_folder, temp_path_of
from dq_monitor.history import DataModel
from dq_monitor.privacy.policy import MASK, SUGGESTION
from dq_monitor.project.settings import parse_yaml
from dq_monitor.quality.rules.shapes import GROUP
from dq_monitor.reporting.corrections import Corrections
from dq_monitor.reporting.destination import WORK_LIST_AUTHOR, Destination
from dq_monitor.reporting.reader import read_ranked_rows
from dq_monitor.reporting.rows import ListedRow
from dq_monitor.stewardship.work_lists import row_token
from dq_monitor.stewardship.work_lists.contents import FIRST_SHEET, MAX_ROWS, ListedRule, Sheet, WorkList
from dq_monitor.stewardship.work_lists.row_token import (
    ACCEPT,
    INPUTS,
    NOT_A_DUPLICATE,
    TOKEN,
    UNTIL,
    RowToken,
    loose_text,
)
from dq_monitor.stewardship.work_lists.wording import MAX_VALUE, period_text, readable, value_text

_Cell = str | int | date | None
_LAYOUT = parse_yaml(Path(__file__).with_name("layout.yml").read_bytes())
_FIRST_COLUMNS: dict[str, tuple[int, str]] = _LAYOUT["first_sheet"]["columns"]
_CSV_COLUMN = list(_FIRST_COLUMNS).index("All its rows")
_A4, _TALLEST_ROW = 9, 409
_COLUMNS: dict[str, tuple[int, str]] = _LAYOUT["table_sheet"]["columns"]
_PRIORITY, _RECORD, _WRONG, _FIX = "Priority", "Record", "What is wrong", "How to fix it"
_SUGGESTED, _WHY = "Suggested value", "Why that value"
_HEADING_ROW = 3
_MAX_FITTED_WIDTH, _MAX_FROZEN_WIDTH, _MAX_LINES = 28, 60, 6
_HOW_TO_ACCEPT = "To accept one instead, fill in its three yellow cells, and leave the grey one."
_HOW_TO_TELL_APART = (
    f"Keep one record of each group. If one is different from all others in its group, write yes under "
    f"“{NOT_A_DUPLICATE}”."
)


def export_work_lists(
    dm: DataModel, lists: Sequence[WorkList], corrections: Corrections, destination: Destination
) -> None:
    """Puts the lists of one date. One query ranks the rows of them all."""
    sheets = [[listed.stored for listed in sheet.rules] for one in lists for sheet in one.sheets]
    list_of = {key: one for one in lists for key in one.sheet_of}
    all_rows = read_ranked_rows(dm, lists[0].day, sheets, MAX_ROWS) if lists else ()
    by_list = groupby(all_rows, lambda row: list_of[row.rule_key])
    destination.put_all(
        ((one.path, partial(_write, one, rows, corrections)) for one, rows in by_list), len(lists)
    )


def _write(
    work_list: WorkList, failing_rows: Iterable[ListedRow], corrections: Corrections, path: Path
) -> None:
    # Rows wait in temporary files, which must not outlast an error.
    with scratch_folder(temp_path_of(path)) as scratch:
        book = Workbook(path, {"constant_memory": True, "tmpdir": str(scratch)})
        created = datetime.combine(work_list.day, time.min)
        book.set_properties({"title": work_list.path.stem, "author": WORK_LIST_AUTHOR, "created": created})
        first, rows_listed = _SheetWriter(book, FIRST_SHEET), Counter[str]()
        for sheet, rows in groupby(failing_rows, lambda row: work_list.sheet_of[row.rule_key]):
            writer = _SheetWriter(book, sheet.name)
            rows_listed += _TableSheet(writer, sheet, work_list.day, corrections).write(rows)
        _write_first_sheet(first, work_list, rows_listed)
        try:
            book.close()
        except FileCreateError as error:
            raise error.args[0] from None


class _SheetWriter:
    """Writes one sheet from the top down, since each row goes to disk when the next begins."""

    def __init__(self, book: Any, name: str) -> None:
        self._book, self.format = book, cache(self._new_format)
        self.sheet = book.add_worksheet(name)
        self.sheet.hide_gridlines(2)
        self.sheet.ignore_errors({"number_stored_as_text": "A1:XFD1048576"})
        self.sheet.set_landscape()
        self.sheet.set_paper(_A4)
        self.sheet.fit_to_pages(1, 0)
        self.sheet.set_margins(0.4, 0.4, 0.5, 0.5)
        # The number of the row that is written next.
        self.row = 0

    def _new_format(self, styles: str) -> Any:
        named = [_LAYOUT["styles"][name] for name in styles.split()]
        return self._book.add_format({key: value for style in named for key, value in style.items()})

    def add_row(self, cells: Iterable[tuple[_Cell, str]], height: int | None = None) -> None:
        """Writes the next row, from each cell's value and styles."""
        if height:
            self.sheet.set_row(self.row, height)
        for column, (value, styles) in enumerate(cells):
            write = self.sheet.write_string if value and isinstance(value, str) else self.sheet.write
            write(self.row, column, value, self.format(styles))
        self.row += 1

    def add_line(self, text: str, styles: str = "") -> None:
        self.add_row([(readable(text), styles)], 32 if styles == "title" else _height_of(1))

    def link(self, column: int, url: str, text: str) -> None:
        """Makes a link of a cell in the row that was written last."""
        self.sheet.write_url(self.row - 1, column, url, self.format("cell link"), text)


def _write_first_sheet(writer: _SheetWriter, work_list: WorkList, rows_listed: Mapping[str, int]) -> None:
    rules = [(sheet, listed) for sheet in work_list.sheets for listed in sheet.rules]
    to_fix = plural(sum(listed.rows_open for _, listed in rules), "failing row")
    writer.add_line(f"{work_list.domain_title}: {to_fix} to fix", "title")
    whose = f"for {work_list.owner}" if work_list.owner else "for the rules that have no owner yet"
    writer.add_line(f"Data quality work list {whose}, as of {work_list.day}.", "quiet")
    writer.row += 1
    for step in _LAYOUT["first_sheet"]["steps"]:
        writer.add_line(step)
    writer.row += 1
    writer.add_row(
        [(heading, f"heading {styles}") for heading, (_, styles) in _FIRST_COLUMNS.items()], height=22
    )
    for column, (width, _) in enumerate(_FIRST_COLUMNS.values()):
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
        result.status == "pass" and "The rule passes, since so few failing rows are tolerated.",
        result.sample_percent and f"Only a sample of {result.sample_percent:g}% was checked.",
        result.window_days and f"Only the last {result.window_days:,} days were checked.",
        result.rows_stored < failed and f"Its CSV file holds {result.rows_stored:,}.",
    ]
    return " ".join(note for note in notes if note)


def _add_fitted_row(writer: _SheetWriter, values: Sequence[_Cell]) -> None:
    cells = list(zip(values, _FIRST_COLUMNS.values(), strict=False))
    lines = max(_lines_of(value, width) for value, (width, _) in cells if isinstance(value, str))
    writer.add_row([(value, f"cell {styles}") for value, (_, styles) in cells], _height_of(lines))


class _TableSheet:
    """The sheet of one table, with a line for each failing row."""

    def __init__(self, writer: _SheetWriter, sheet: Sheet, day: date, corrections: Corrections) -> None:
        self._writer, self._sheet, self._day, self._corrections = writer, sheet, day, corrections
        self._rules = {listed.rule.rule_key: listed for listed in sheet.rules}
        # The heading of each of the table's columns. One that is named like ours would mislead `dq waive`.
        ours = {heading.casefold() for heading in (*_COLUMNS, *["Group"] * sheet.has_groups)}
        names = [*sheet.key, *(name for listed in sheet.rules for name in listed.shown)]
        self._headings = {n: readable(f"{n} (field)" if n.strip().casefold() in ours else n) for n in names}
        self._headings |= {GROUP: "Group"} if sheet.has_groups else {}
        own = {heading: (min(len(heading) + 5, 24), "text") for heading in self._headings.values()}
        # Each column's least width and style, in their order.
        self._columns = {_PRIORITY: _COLUMNS[_PRIORITY]} | own | _COLUMNS
        for heading in ("Field", "Value") if sheet.has_groups else (NOT_A_DUPLICATE,):
            del self._columns[heading]
        if not any(listed.rest for listed in sheet.rules):
            del self._columns[_RECORD]
        if not any(SUGGESTION in corrections.columns(key) for key in self._rules):
            del self._columns[_SUGGESTED], self._columns[_WHY]

    def write(self, failing_rows: Iterable[ListedRow]) -> Counter[str]:
        """Writes the sheet, and returns how many rows it lists of each rule."""
        lines = [
            (row, position > 0, self._cells(row, priority))
            for priority, (_, record) in enumerate(groupby(failing_rows, self._group_or_id), start=1)
            for position, row in enumerate(record)
        ]
        self._write_top(max((str(cells["Field"]).count("\n") + 1 for *_, cells in lines), default=1))
        texts = {h: [cells[h] for *_, cells in lines if h in cells] for h in self._columns}
        twins = {heading: _twins(texts[heading]) for heading in self._naming(self._sheet.key)}
        keyed_styles = {heading: styles for heading, (_, styles) in self._columns.items()}
        # A row without a key cannot be waived, so it has nothing to fill in.
        keyless_styles = keyed_styles | dict.fromkeys(INPUTS, "text")
        for row, continues_record, cells in lines:
            if key := self._rules[row.rule_key].key:
                cells[TOKEN] = str(self._token(row, cells, twins))
            base = f"cell {'same_record' if continues_record else ''} {'quiet' if row.waiver_reason else ''}"
            styles = keyed_styles if key else keyless_styles
            self._writer.add_row((cells.get(heading), f"{base} {own}") for heading, own in styles.items())
        self._finish([_fitted_width(least, texts[h]) for h, (least, _) in self._columns.items()])
        return Counter(row.rule_key for row, *_ in lines)

    def _group_or_id(self, row: ListedRow) -> str:
        return self._group(row) or row.row_id

    def _group(self, row: ListedRow) -> str:
        """Returns the id of a duplicate's group, unless a late mask has hidden it."""
        group = self._corrections.values(row)[GROUP] if self._sheet.has_groups else None
        return group if group and group != MASK else ""

    def _write_top(self, fields: int) -> None:
        writer, sheet = self._writer, self._sheet
        # All rows get one height, since sorting moves cells and leaves heights behind.
        writer.sheet.set_default_row(
            _height_of(min(max(fields, *map(_lines_needed, sheet.rules)), _MAX_LINES))
        )
        writer.add_line(sheet.name, "title")
        failed = sum(listed.result.rows_failed or 0 for listed in sheet.rules)
        waived = sum(listed.result.rows_waived or 0 for listed in sheet.rules)
        found = plural(failed, "failing row") + (f" in {sheet.table_name}" if sheet.table_name else "")
        accepted = f", {waived:,} of them accepted" if waived else ""
        advice = _HOW_TO_ACCEPT if sheet.key else "These rows have no key, so none can be accepted here."
        advice = _HOW_TO_TELL_APART if sheet.has_groups else advice
        writer.add_line(f"{found} on {self._day}{accepted}. Fix them from the top. {advice}", "quiet")
        if sheet.rows_listed < failed:
            cut = f"Only the first {sheet.rows_listed:,} are listed."
            writer.add_line(f"{cut} For more, open the CSV files from “{FIRST_SHEET}”.", "warning")
        else:
            writer.add_row([(None, "")], height=8)
        headings = [
            (h, "heading input_heading" if h in (*INPUTS, NOT_A_DUPLICATE) else "heading")
            for h in self._columns
        ]
        writer.add_row(headings, height=22)

    def _cells(self, row: ListedRow, priority: int) -> dict[str, _Cell]:
        listed, values = self._rules[row.rule_key], self._corrections.values(row)
        status = "New" if row.life == "new" else "Open"
        if row.waiver_reason:
            status = f"Accepted until {row.waiver_expiry}: {readable(row.waiver_reason, MAX_VALUE)}"
        if listed.figures and (period := values.get("period")):
            values["period"] = period_text(period, listed.rule.monitor_grain)
        suggested = "" if values.get(SUGGESTION) in (None, MASK) else value_text(values[SUGGESTION])
        wrong, fields = listed.told(values)
        return {
            _PRIORITY: priority,
            **{h: readable(values.get(name) or "", MAX_VALUE) for name, h in self._headings.items()},
            _RECORD: readable(", ".join(f"{n}: {values[n]}" for n in listed.rest if values[n]), MAX_VALUE),
            _WRONG: readable(wrong),
            "Field": readable("\n".join(title for title, _ in fields)),
            "Value": "\n".join(value_text(value) for _, value in fields),
            _SUGGESTED: suggested,
            _WHY: suggested and readable(listed.why_suggested),
            _FIX: readable((listed.rule.how_to_fix or "").strip()),
            "Since": date.fromisoformat(str(row.since_date_key)) if row.since_date_key else "",
            "Status": status,
        }

    def _naming(self, key: Sequence[str]) -> list[str]:
        """Returns the headings that name a row. The priority tells apart records whose key is masked."""
        return [*(self._headings[name] for name in key), _WRONG, _PRIORITY]

    def _token(self, row: ListedRow, cells: Mapping[str, _Cell], twins: Mapping[str, set[str]]) -> RowToken:
        listed = self._rules[row.rule_key]
        naming = self._naming(listed.key)
        loose = {heading: row_token.loose_checksum(cells[heading]) for heading in naming}
        exact = {h: row_token.exact_checksum(cells[h]) for h in self._columns if h in cells}
        twinned = [heading for heading in naming if loose_text(cells[heading]) in twins[heading]]
        return RowToken(
            row.rule_key, listed.result.row_key or "", row.row_id, loose, exact, twinned, self._group(row)
        )

    def _finish(self, widths: Sequence[int]) -> None:
        """Sets what depends on the rows: widths, the filter, the print area and the help for typing."""
        sheet, last_row, key_columns = self._writer.sheet, self._writer.row - 1, 1 + len(self._sheet.key)
        for column, width in enumerate(widths):
            sheet.set_column(column, column, width)
        sheet.autofilter(_HEADING_ROW, 0, last_row, len(widths) - 1)
        # A wide key would leave no room to scroll in.
        frozen = key_columns if sum(widths[:key_columns]) <= _MAX_FROZEN_WIDTH else 0
        sheet.freeze_panes(_HEADING_ROW + 1, frozen)
        sheet.print_area(0, 0, last_row, len(widths) - 1)
        sheet.repeat_rows(_HEADING_ROW)
        example = self._day + timedelta(days=90)
        yes_or_no = {"validate": "list", "source": ["yes", "no"], "show_error": False}
        day_to_come = {"validate": "date", "criteria": ">=", "value": self._day, "error_type": "warning"}
        day_to_come["input_message"] = f"The last day, such as {example}."
        day_to_come["error_message"] = f"This is not a date to come. Write one like {example}."
        checks = {NOT_A_DUPLICATE: yes_or_no, ACCEPT: yes_or_no, UNTIL: day_to_come}
        for column, heading in enumerate(self._columns):
            if heading in checks:
                sheet.data_validation(_HEADING_ROW + 1, column, last_row, column, checks[heading])


def _twins(column: Iterable[_Cell]) -> set[str]:
    """Returns the loose texts that stand for more than one text in a column."""
    counts = Counter(map(loose_text, set(map(row_token.text_of, column))))
    return {text for text, count in counts.items() if count > 1}


def _fitted_width(least: int, column: Iterable[_Cell]) -> int:
    lengths = (len(line) for cell in set(column) if isinstance(cell, str) for line in cell.split("\n"))
    return max(least, min(max(lengths, default=0) + 3, _MAX_FITTED_WIDTH))


def _lines_needed(listed: ListedRule) -> int:
    """Estimates the lines of text that a rule's rows need."""
    texts = {_WRONG: listed.wrong, _FIX: (listed.rule.how_to_fix or "").strip()}
    least = max(4 if listed.has_groups else 3 if listed.result.rows_waived else 2, 2 + len(listed.rest) // 2)
    return max(least, len(listed.tested), *(_lines_of(text, _COLUMNS[h][0]) for h, text in texts.items()))


def _lines_of(text: str, width: int) -> int:
    """Counts a text's lines in a column, with room for a wider font. Some programs do not fit rows."""
    return sum(len(textwrap.wrap(line, width - 3)) or 1 for line in readable(text).split("\n"))


def _height_of(lines: int) -> int:
    return min(15 * lines + 4, _TALLEST_ROW)
