"""The sheet of one table."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from datetime import date, timedelta
from itertools import groupby
from operator import attrgetter
from typing import Any

from dq_monitor.common.errors import plural
from dq_monitor.stewardship.work_lists import sheet_writer as look
from dq_monitor.stewardship.work_lists.contents import FIRST_SHEET, ListedRule, Sheet
from dq_monitor.stewardship.work_lists.findings import Finding
from dq_monitor.stewardship.work_lists.form import (
    ACCEPT,
    REASON,
    REFERENCE,
    UNTIL,
    Reference,
    exact_checksum,
    loose_checksum,
    loose_text,
    text_of,
)
from dq_monitor.stewardship.work_lists.sheet_writer import Canvas, Style
from dq_monitor.stewardship.work_lists.wording import MAX_VALUE, period_text, readable, value_text

_Cells = dict[str, str | int | date]

_HEADING_ROW = 3
_PRIORITY, _RECORD, _WRONG, _FIX = "Priority", "Record", "What is wrong", "How to fix it"
# Each one's least width, and its style.
_COLUMNS: dict[str, tuple[int, Style]] = {
    _PRIORITY: (12, {}),
    _RECORD: (56, {}),
    _WRONG: (50, {}),
    "Field": (10, {}),
    "Value": (10, {**look.AS_TEXT, "bold": True}),
    _FIX: (36, {}),
    "Since": (13, look.AS_DATE),
    "Status": (11, {}),
    ACCEPT: (12, {**look.INPUT, **look.AS_TEXT}),
    # Among the yellow cells, so that a sort that moves them moves it too.
    REFERENCE: (
        8,
        {"text_wrap": False, "align": "fill", "indent": 0, "font_color": "#A6A6A6", "font_size": 8},
    ),
    REASON: (28, {**look.INPUT, **look.AS_TEXT}),
    UNTIL: (16, {**look.INPUT, **look.AS_DATE}),
}
_INPUTS = (ACCEPT, REASON, UNTIL)
_MAX_FITTED_WIDTH = 28
_MAX_LINES = 6
_HOW_TO_ACCEPT = "To accept one instead, fill in its three yellow cells, and leave the grey one."


class TableSheet:
    def __init__(self, canvas: Canvas, sheet: Sheet, day: date) -> None:
        self._canvas, self._sheet, self._day = canvas, sheet, day
        self._rules = {listed.rule.rule_key: listed for listed in sheet.rules}
        # By the table's column. One that is named like one of ours would mislead the reader of the marks.
        ours = {heading.casefold() for heading in _COLUMNS}
        self._headings = {
            name: readable(f"{name} (field)" if name.strip().casefold() in ours else name)
            for name in [*sheet.key, *sheet.shown]
        }
        first, *others = (h for h in _COLUMNS if h != _RECORD or any(listed.rest for listed in sheet.rules))
        self._columns = [first, *self._headings.values(), *others]
        self._widths = {h: _COLUMNS[h][0] if h in _COLUMNS else min(len(h) + 5, 24) for h in self._columns}
        self._formats: dict[tuple[bool, bool, bool], list[Any]] = {}

    def draw(self, findings: Iterable[Finding]) -> Counter[str]:
        """Gives the rows that it lists, by rule key."""
        self._draw_top()
        records = enumerate(groupby(findings, attrgetter("row_id")), start=1)
        faults = [
            (finding, position == 0, self._cells(finding, priority))
            for priority, (_, record) in records
            for position, finding in enumerate(record)
        ]
        rows = [cells for *_, cells in faults]
        twins = {heading: _twins(rows, heading) for heading in self._naming(self._sheet.key)}
        for row, (finding, starts_record, cells) in enumerate(faults, start=_HEADING_ROW + 1):
            rule = self._rules[finding.rule_key]
            if rule.key:
                cells[REFERENCE] = str(self._reference(finding, cells, twins))
            formats = self._formats_for(starts_record, bool(finding.waiver_reason), bool(rule.key))
            for column, heading in enumerate(self._columns):
                self._canvas.put(row, column, cell := cells.get(heading), formats[column])
                if isinstance(cell, str) and heading != REFERENCE:
                    self._widen(heading, cell)
        self._finish(_HEADING_ROW + len(faults))
        return Counter(finding.rule_key for finding, *_ in faults)

    def _draw_top(self) -> None:
        canvas, sheet = self._canvas, self._sheet
        # One height for all, since sorting moves cells and leaves heights behind.
        canvas.sheet.set_default_row(look.height_of(min(max(map(_lines, sheet.rules)), _MAX_LINES)))
        canvas.line(0, sheet.name, look.TITLE)
        waived = sum(listed.result.rows_waived or 0 for listed in sheet.rules)
        found = plural(sheet.rows_failed, "fault") + (f" in {sheet.table_name}" if sheet.table_name else "")
        accepted = f", {waived:,} of them accepted" if waived else ""
        advice = _HOW_TO_ACCEPT if sheet.key else "These rows have no key, so none can be accepted here."
        canvas.line(1, f"{found} on {self._day}{accepted}. Fix them from the top. {advice}", look.QUIET)
        if sheet.rows_listed < sheet.rows_failed:
            cut = f"Only the first {sheet.rows_listed:,} are listed."
            canvas.line(2, f"{cut} For more, open the CSV files from “{FIRST_SHEET}”.", look.WARNING)
        else:
            canvas.sheet.set_row(2, 8)
            canvas.put(2, 0, None, canvas.format())
        canvas.sheet.set_row(_HEADING_ROW, 22)
        for column, heading in enumerate(self._columns):
            style = look.INPUT_HEADING if heading in _INPUTS else look.HEADING
            canvas.put(_HEADING_ROW, column, heading, canvas.format(style))

    def _cells(self, finding: Finding, priority: int) -> _Cells:
        listed = self._rules[finding.rule_key]
        values, status = finding.values, "New" if finding.is_new else "Open"
        if finding.waiver_reason:
            status = f"Accepted until {finding.waiver_expiry}: {readable(finding.waiver_reason, MAX_VALUE)}"
        if listed.figures and (period := values.get("period")):
            values = values | {"period": period_text(period, listed.rule.monitor_grain)}
        return {
            _PRIORITY: priority,
            **{h: readable(values.get(name) or "", MAX_VALUE) for name, h in self._headings.items()},
            _RECORD: readable(", ".join(f"{n}: {values[n]}" for n in listed.rest if values[n]), MAX_VALUE),
            _WRONG: readable(listed.wrong),
            "Field": readable("\n".join(listed.figures.get(name, name) for name in listed.tested)),
            "Value": "\n".join(value_text(values[name]) for name in listed.tested),
            _FIX: readable((listed.rule.how_to_fix or "").strip()),
            "Since": finding.since or "",
            "Status": status,
        }

    def _naming(self, key: Sequence[str]) -> list[str]:
        """The headings that name a fault. The priority tells records apart even if their key is masked."""
        return [*(self._headings[name] for name in key), _WRONG, _PRIORITY]

    def _reference(self, finding: Finding, cells: _Cells, twins: Mapping[str, set[str]]) -> Reference:
        listed = self._rules[finding.rule_key]
        naming = self._naming(listed.key)
        return Reference(
            finding.rule_key,
            listed.result.row_key or "",
            finding.row_id,
            loose={heading: loose_checksum(cells[heading]) for heading in naming},
            exact={heading: exact_checksum(cells[heading]) for heading in self._columns if heading in cells},
            twinned=[heading for heading in naming if loose_text(cells[heading]) in twins[heading]],
        )

    def _widen(self, heading: str, text: str) -> None:
        if (width := self._widths[heading]) < min(len(text) + 3, _MAX_FITTED_WIDTH):
            longest = max(map(len, text.split("\n")))
            self._widths[heading] = max(width, min(longest + 3, _MAX_FITTED_WIDTH))

    def _formats_for(self, starts_record: bool, is_waived: bool, has_key: bool) -> list[Any]:
        if (kind := (starts_record, is_waived, has_key)) not in self._formats:
            base = [look.CELL, {} if starts_record else {"top": 0}, look.QUIET if is_waived else {}]
            styles = {h: _COLUMNS[h][1] if h in _COLUMNS else look.AS_TEXT for h in self._columns}
            # A row without a key cannot be waived, so it has nothing to fill in.
            styles |= {} if has_key else dict.fromkeys(_INPUTS, look.AS_TEXT)
            self._formats[kind] = [self._canvas.format(*base, style) for style in styles.values()]
        return self._formats[kind]

    def _finish(self, last_row: int) -> None:
        sheet = self._canvas.sheet
        for column, width in enumerate(self._widths.values()):
            sheet.set_column(column, column, width)
        sheet.autofilter(_HEADING_ROW, 0, last_row, len(self._columns) - 1)
        key = self._columns[: 1 + len(self._sheet.key)]
        # A wide key would leave no room to scroll in.
        sheet.freeze_panes(_HEADING_ROW + 1, len(key) if sum(self._widths[h] for h in key) <= 60 else 0)
        sheet.print_area(0, 0, last_row, len(self._columns) - 1)
        sheet.repeat_rows(_HEADING_ROW)
        example = self._day + timedelta(days=90)
        helps: dict[str, dict[str, object]] = {
            ACCEPT: {"validate": "list", "source": ["yes", "no"], "show_error": False},
            UNTIL: {
                "validate": "date",
                "criteria": ">=",
                "value": self._day,
                "input_message": f"The last day, such as {example}.",
                "error_type": "warning",
                "error_message": f"This is not a date to come. Write one like {example}.",
            },
        }
        for heading, options in helps.items():
            column = self._columns.index(heading)
            sheet.data_validation(_HEADING_ROW + 1, column, last_row, column, options)


def _twins(rows: Sequence[_Cells], heading: str) -> set[str]:
    """The loose texts that stand for more than one text in a column."""
    counts = Counter(map(loose_text, {text_of(cells[heading]) for cells in rows}))
    return {text for text, count in counts.items() if count > 1}


def _lines(listed: ListedRule) -> int:
    texts = {_WRONG: listed.wrong, _FIX: (listed.rule.how_to_fix or "").strip()}
    least = max(3 if listed.result.rows_waived else 2, 2 + len(listed.rest) // 2)
    return max(least, len(listed.tested), *(look.lines_of(t, _COLUMNS[h][0]) for h, t in texts.items()))
