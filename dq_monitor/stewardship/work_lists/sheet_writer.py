"""A sheet to draw on, in which text is never taken for a number, a link or a formula."""

import textwrap
from collections.abc import Mapping
from datetime import date
from typing import Any

from dq_monitor.stewardship.work_lists.wording import readable

Style = Mapping[str, object]

_INK, _GREY = "#1F3A5F", "#666666"
_PADDED = {"valign": "vcenter", "align": "left", "indent": 1}
TITLE: Style = {"bold": True, "font_size": 16, "font_color": _INK, "valign": "vcenter"}
SECTION: Style = {"bold": True, "font_size": 12, "font_color": _INK}
QUIET: Style = {"font_color": _GREY}
WARNING: Style = {"bold": True, "font_color": "#B3261E"}
LINK: Style = {"font_color": "#0B57D0", "underline": 1}
HEADING: Style = {"bold": True, "font_color": "#FFFFFF", "bg_color": _INK, **_PADDED}
INPUT_HEADING: Style = {**HEADING, "font_color": "#000000", "bg_color": "#FFD966"}
CELL: Style = {**_PADDED, "text_wrap": True, "top": 1, "top_color": "#BFC7D1"}
INPUT: Style = {"bg_color": "#FFF8DC", "border": 1, "border_color": "#E6D9A2"}
# Editing such a cell neither drops its zeros nor runs it.
AS_TEXT: Style = {"num_format": "@"}
AS_DATE: Style = {"num_format": "yyyy-mm-dd"}
AS_COUNT: Style = {"num_format": "#,##0", "align": "right"}


def lines_of(text: str, width: int) -> int:
    """How many it takes in a column, with room for a wider font. Not every program fits rows by itself."""
    return sum(len(textwrap.wrap(line, width - 3)) or 1 for line in readable(text).split("\n"))


def height_of(lines: int) -> int:
    return 15 * lines + 4


class Canvas:
    """Rows must be drawn from the top down, since each goes to disk when the next begins."""

    def __init__(self, book: Any, name: str) -> None:
        self._book = book
        self.sheet = book.add_worksheet(name)
        self.sheet.hide_gridlines(2)
        self.sheet.ignore_errors({"number_stored_as_text": "A1:XFD1048576"})
        self.sheet.set_landscape()
        self.sheet.set_paper(9)
        self.sheet.fit_to_pages(1, 0)
        self.sheet.set_margins(0.4, 0.4, 0.5, 0.5)

    def format(self, *styles: Style) -> Any:
        return self._book.add_format({key: value for style in styles for key, value in style.items()})

    def put(self, row: int, column: int, value: str | int | date | None, shown: Any = None) -> None:
        if isinstance(value, str) and value:
            self.sheet.write_string(row, column, value, shown)
        elif isinstance(value, int):
            self.sheet.write_number(row, column, value, shown)
        elif isinstance(value, date):
            self.sheet.write_datetime(row, column, value, shown)
        else:
            self.sheet.write_blank(row, column, None, shown)

    def line(self, row: int, text: str, *styles: Style) -> None:
        self.sheet.set_row(row, 32 if TITLE in styles else height_of(1))
        self.put(row, 0, readable(text), self.format(*styles))

    def link(self, row: int, column: int, url: str, text: str, *styles: Style) -> None:
        self.sheet.write_url(row, column, url, self.format(*styles, LINK), text)
