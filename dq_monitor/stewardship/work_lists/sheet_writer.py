"""Writes cells in the styles of layout.yml. Text is never taken for a number, a link or a formula."""

import textwrap
from collections.abc import Iterable
from datetime import date
from functools import cache
from pathlib import Path
from typing import Any

import yaml

from dq_monitor.stewardship.work_lists.wording import readable

Cell = str | int | date | None
LAYOUT = yaml.safe_load(Path(__file__).with_name("layout.yml").read_bytes())
_A4, _TALLEST_ROW = 9, 409


def lines_of(text: str, width: int) -> int:
    """Counts a text's lines in a column, with room for a wider font. Some programs do not fit rows."""
    return sum(len(textwrap.wrap(line, width - 3)) or 1 for line in readable(text).split("\n"))


def height_of(lines: int) -> int:
    return min(15 * lines + 4, _TALLEST_ROW)


class SheetWriter:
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
        named = [LAYOUT["styles"][name] for name in styles.split()]
        return self._book.add_format({key: value for style in named for key, value in style.items()})

    def add_row(self, cells: Iterable[tuple[Cell, str]], height: int | None = None) -> None:
        """Writes the next row, from each cell's value and styles."""
        if height:
            self.sheet.set_row(self.row, height)
        for column, (value, styles) in enumerate(cells):
            write = self.sheet.write_string if value and isinstance(value, str) else self.sheet.write
            write(self.row, column, value, self.format(styles))
        self.row += 1

    def add_line(self, text: str, styles: str = "") -> None:
        self.add_row([(readable(text), styles)], 32 if styles == "title" else height_of(1))

    def link(self, column: int, url: str, text: str) -> None:
        """Makes a link of a cell in the row that was written last."""
        self.sheet.write_url(self.row - 1, column, url, self.format("cell link"), text)
