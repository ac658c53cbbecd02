"""Writes the sheet of one table, with a line for each failing row."""

import json
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from datetime import date, timedelta
from itertools import groupby
from operator import attrgetter

from dq_monitor.common.errors import plural
from dq_monitor.reporting.rows import FailingRow
from dq_monitor.stewardship.work_lists import row_token
from dq_monitor.stewardship.work_lists.contents import FIRST_SHEET, ListedRule, Sheet
from dq_monitor.stewardship.work_lists.row_token import ACCEPT, INPUTS, TOKEN, UNTIL, RowToken, loose_text
from dq_monitor.stewardship.work_lists.sheet_writer import LAYOUT, Cell, SheetWriter, height_of, lines_of
from dq_monitor.stewardship.work_lists.wording import MAX_VALUE, period_text, readable, value_text

_COLUMNS: dict[str, tuple[int, str]] = LAYOUT["table_sheet"]["columns"]
_PRIORITY, _RECORD, _WRONG, _FIX = "Priority", "Record", "What is wrong", "How to fix it"
_HEADING_ROW = 3
_MAX_FITTED_WIDTH, _MAX_FROZEN_WIDTH, _MAX_LINES = 28, 60, 6
_HOW_TO_ACCEPT = "To accept one instead, fill in its three yellow cells, and leave the grey one."


class TableSheet:
    def __init__(self, writer: SheetWriter, sheet: Sheet, day: date) -> None:
        self._writer, self._sheet, self._day = writer, sheet, day
        self._rules = {listed.rule.rule_key: listed for listed in sheet.rules}
        # The heading of each of the table's columns. One that is named like ours would mislead `dq waive`.
        ours = {heading.casefold() for heading in _COLUMNS}
        names = [*sheet.key, *(name for listed in sheet.rules for name in listed.shown)]
        self._headings = {n: readable(f"{n} (field)" if n.strip().casefold() in ours else n) for n in names}
        own = {heading: (min(len(heading) + 5, 24), "text") for heading in self._headings.values()}
        # Each column's least width and style, in their order.
        self._columns = {_PRIORITY: _COLUMNS[_PRIORITY]} | own | _COLUMNS
        if not any(listed.rest for listed in sheet.rules):
            del self._columns[_RECORD]

    def write(self, failing_rows: Iterable[FailingRow]) -> Counter[str]:
        """Writes the sheet, and returns how many rows it lists of each rule."""
        self._write_top()
        lines = [
            (row, position > 0, self._cells(row, priority))
            for priority, (_, record) in enumerate(groupby(failing_rows, attrgetter("row_id")), start=1)
            for position, row in enumerate(record)
        ]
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

    def _write_top(self) -> None:
        writer, sheet = self._writer, self._sheet
        # All rows get one height, since sorting moves cells and leaves heights behind.
        writer.sheet.set_default_row(height_of(min(max(map(_lines, sheet.rules)), _MAX_LINES)))
        writer.add_line(sheet.name, "title")
        failed = sum(listed.result.rows_failed or 0 for listed in sheet.rules)
        waived = sum(listed.result.rows_waived or 0 for listed in sheet.rules)
        found = plural(failed, "fault") + (f" in {sheet.table_name}" if sheet.table_name else "")
        accepted = f", {waived:,} of them accepted" if waived else ""
        advice = _HOW_TO_ACCEPT if sheet.key else "These rows have no key, so none can be accepted here."
        writer.add_line(f"{found} on {self._day}{accepted}. Fix them from the top. {advice}", "quiet")
        if sheet.rows_listed < failed:
            cut = f"Only the first {sheet.rows_listed:,} are listed."
            writer.add_line(f"{cut} For more, open the CSV files from “{FIRST_SHEET}”.", "warning")
        else:
            writer.add_row([(None, "")], height=8)
        headings = [(h, "heading input_heading" if h in INPUTS else "heading") for h in self._columns]
        writer.add_row(headings, height=22)

    def _cells(self, row: FailingRow, priority: int) -> dict[str, Cell]:
        listed, values = self._rules[row.rule_key], json.loads(row.row_values)
        status = "New" if row.life == "new" else "Open"
        if row.waiver_reason:
            status = f"Accepted until {row.waiver_expiry}: {readable(row.waiver_reason, MAX_VALUE)}"
        if listed.figures and values.get("period"):
            values["period"] = period_text(values["period"], listed.rule.monitor_grain)
        return {
            _PRIORITY: priority,
            **{h: readable(values.get(name) or "", MAX_VALUE) for name, h in self._headings.items()},
            _RECORD: readable(", ".join(f"{n}: {values[n]}" for n in listed.rest if values[n]), MAX_VALUE),
            _WRONG: readable(listed.wrong),
            "Field": readable("\n".join(listed.figures.get(name, name) for name in listed.tested)),
            "Value": "\n".join(value_text(values[name]) for name in listed.tested),
            _FIX: readable((listed.rule.how_to_fix or "").strip()),
            "Since": date.fromisoformat(str(row.since_date_key)) if row.since_date_key else "",
            "Status": status,
        }

    def _naming(self, key: Sequence[str]) -> list[str]:
        """Returns the headings that name a row. The priority tells apart records whose key is masked."""
        return [*(self._headings[name] for name in key), _WRONG, _PRIORITY]

    def _token(self, row: FailingRow, cells: Mapping[str, Cell], twins: Mapping[str, set[str]]) -> RowToken:
        listed = self._rules[row.rule_key]
        naming = self._naming(listed.key)
        loose = {heading: row_token.loose_checksum(cells[heading]) for heading in naming}
        exact = {h: row_token.exact_checksum(cells[h]) for h in self._columns if h in cells}
        twinned = [heading for heading in naming if loose_text(cells[heading]) in twins[heading]]
        return RowToken(row.rule_key, listed.result.row_key or "", row.row_id, loose, exact, twinned)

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
        for heading, options in ((ACCEPT, yes_or_no), (UNTIL, day_to_come)):
            column = list(self._columns).index(heading)
            sheet.data_validation(_HEADING_ROW + 1, column, last_row, column, options)


def _twins(column: Iterable[Cell]) -> set[str]:
    """Returns the loose texts that stand for more than one text in a column."""
    counts = Counter(map(loose_text, set(map(row_token.text_of, column))))
    return {text for text, count in counts.items() if count > 1}


def _fitted_width(least: int, column: Iterable[Cell]) -> int:
    lengths = (len(line) for cell in set(column) if isinstance(cell, str) for line in cell.split("\n"))
    return max(least, min(max(lengths, default=0) + 3, _MAX_FITTED_WIDTH))


def _lines(listed: ListedRule) -> int:
    """Estimates the lines of text that a rule's rows need."""
    texts = {_WRONG: listed.wrong, _FIX: (listed.rule.how_to_fix or "").strip()}
    least = max(3 if listed.result.rows_waived else 2, 2 + len(listed.rest) // 2)
    return max(least, len(listed.tested), *(lines_of(text, _COLUMNS[h][0]) for h, text in texts.items()))
