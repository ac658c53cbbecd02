"""Finds the header and the records among the rows of a text file or a sheet."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, dropwhile

from dq_monitor.common.errors import RunError, plural
from dq_monitor.ingest.names import column_name, distinct_names
from dq_monitor.ingest.part import Part, PartWriter
from dq_monitor.ingest.spool import BETWEEN, check_width, unpack
from dq_monitor.project import Extract


@dataclass(frozen=True)
class Unreadable:
    problem: str


# In place of the cells of a row that sums others.
TOTAL = Unreadable("The line is a total.")
# The line's number, its packed cells, and its raw text.
Row = tuple[int, str | Unreadable, str]


def read_grid(rows: Iterator[Row], extract: Extract, writer: PartWriter) -> Part:
    """`rows` start at the header row."""
    rows = dropwhile(_is_blank, rows)
    if not extract.header_row:
        rows = dropwhile(lambda row: row[0] < (extract.first_data_row or 0), rows)
    first = next(rows, None)
    if not first:
        below = f" from line {extract.header_row} on" if extract.header_row > 1 else ""
        raise RunError(f"{writer.origin} is empty{below}. It needs at least a row of column names.")
    line, header, _ = first
    if isinstance(header, Unreadable):
        raise RunError(f"{writer.origin}, line {line}, cannot be read as column names. {header.problem}")
    if not extract.header_row:
        rows, header = chain([first], rows), BETWEEN * header.count(BETWEEN)
    rows = dropwhile(lambda row: row[0] < (extract.first_data_row or 0), rows)
    grid = _Grid(header, extract, writer)
    grid.take(rows if extract.total_label is None else _with_total_marked(rows, extract.total_label))
    return grid.finish()


class _Grid:
    def __init__(self, header: str, extract: Extract, writer: PartWriter) -> None:
        self._extract, self._writer = extract, writer
        self._header = [cell.strip() for cell in unpack(header)]
        self._width = len(self._header)
        self._named_width = max((n for n, name in enumerate(self._header, start=1) if name), default=0)
        check_width(writer.origin, self._named_width or self._width)
        # Each page of a report repeats it, and so does each of several files that were joined.
        self._repeats = (header, f"\ufeff{header}") if self._width > 1 else ()
        # Unnamed columns that are empty so far. One that stays so is only a margin.
        self._spacers = {n for n, name in enumerate(self._header) if not name and extract.header_row}

    def take(self, rows: Iterator[Row]) -> None:
        add, repeats, between = self._writer.rows.add, self._repeats, self._width - 1
        for line, text, raw in rows:
            if text is TOTAL:
                self._writer.totals += 1
            elif isinstance(text, Unreadable):
                self._writer.reject(line, raw, text.problem)
            elif text.isspace() or not text or text in repeats:
                continue
            elif self._spacers or text.count(BETWEEN) != between:
                self._take_uneven(line, text.split(BETWEEN), raw)
                between = self._width - 1
            else:
                add(line, text)

    def finish(self) -> Part:
        cells = [*self._header, *[""] * (self._width - len(self._header))]
        kept = [position for position in range(self._width) if position not in self._spacers]
        names = distinct_names(column_name(cells[position], position) for position in kept)
        has_grown = self._width > len(self._header)
        return self._writer.finish(dict(zip(kept, names, strict=True)), self._width, has_short_rows=has_grown)

    def _take_uneven(self, line: int, cells: list[str], raw: str) -> None:
        filled = len(cells)
        while not cells[filled - 1].strip():
            filled -= 1
        if self._extract.file_format == "xlsx":
            # A cell's place in a sheet is certain, so one beyond the header just starts a column.
            check_width(self._writer.origin, filled)
            self._spacers.update(range(self._width, filled))
            self._width = max(self._width, filled)
        elif not self._fits(len(cells), filled):
            self._writer.reject(
                line, raw, f"The line has {plural(len(cells), 'cell')} instead of {self._width}."
            )
            return
        self._spacers -= {n for n in self._spacers if n < filled and cells[n].strip()}
        self._writer.rows.add(line, BETWEEN.join(cells[: self._width]) + BETWEEN * (self._width - len(cells)))

    def _fits(self, cells: int, filled: int) -> bool:
        if self._extract.ragged_rows or self._extract.file_format == "sap_spreadsheet":
            return filled <= self._width
        # Otherwise even an empty cell too many may mean that a separator in a value has shifted the rest.
        return (self._named_width or self._width) <= cells <= self._width


def _is_blank(row: Row) -> bool:
    return isinstance(row[1], str) and not row[1].strip()


def _with_total_marked(rows: Iterator[Row], label: str) -> Iterator[Row]:
    """A last row that does not look as stated is a record."""
    last = None
    for row in rows:
        if not _is_blank(row):
            if last:
                yield last
            last = row
    if last:
        line, text, raw = last
        yield line, TOTAL if isinstance(text, str) and _is_total(unpack(text), label) else text, raw


def _is_total(cells: list[str], label: str) -> bool:
    """Its label is in the first cell that is filled. `Total (EUR)` is one, but not `Total Energies`."""
    if not label:
        return not cells[0].strip()
    first, *others = [cell.strip().casefold() for cell in cells if cell.strip()] or [""]
    rest = first.removeprefix(label.casefold())
    return rest != first and not (others and rest.strip()[:1].isalpha())
