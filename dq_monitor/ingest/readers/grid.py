"""Finds the header and the records among the rows of a text file or a sheet."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, dropwhile, filterfalse

from dq_monitor.common.errors import RunError, plural
from dq_monitor.ingest.raw_table import DELIMITER, RawTable, unpack


@dataclass(frozen=True)
class BadLine:
    """What a reader yields in place of the cells of a line that it cannot split."""

    problem: str


# A reader yields this in place of the cells of a row that sums other rows.
TOTAL = BadLine("The line is a total.")
# A line's number, its packed cells, and its text as written.
Row = tuple[int, str | BadLine, str]


def read_grid(raw: RawTable, rows: Iterator[Row]) -> None:
    """Fills the table from rows that start at the header row. A row of the wrong width is rejected."""
    extract = raw.extract
    header, rows = _split_off_header(raw, rows)
    headings = {position: cell.strip() for position, cell in enumerate(unpack(header))}
    width = len(headings)
    named_width = max((position + 1 for position in headings if headings[position]), default=width)
    raw.check_width(named_width)
    # Each page of a report repeats the header, and so does each of several files that were joined.
    repeats = (header, f"\ufeff{header}") if width > 1 else ()
    # These unnamed columns are empty so far. One that stays so is only a margin, and is not loaded.
    margins = {position for position in headings if not headings[position] and extract.header_row}
    is_ragged = extract.ragged_rows or extract.file_format == "sap_spreadsheet"
    add, is_sheet = raw.spool.add, extract.file_format == "xlsx"
    for line, packed, text in rows if extract.total_label is None else _flag_total(rows, extract.total_label):
        if packed is TOTAL:
            raw.totals += 1
        elif isinstance(packed, BadLine):
            raw.reject(line, text, packed.problem)
        elif packed.isspace() or not packed or packed in repeats:
            continue
        elif not margins and packed.count(DELIMITER) + 1 == width:
            add(line, packed)
        else:
            cells = packed.split(DELIMITER)
            filled = len(cells)
            while not cells[filled - 1].strip():
                filled -= 1
            if is_sheet:
                # A cell's place in a sheet is certain, so one beyond the header just starts a column.
                raw.check_width(filled)
                margins.update(range(width, filled))
                width = max(width, filled)
            # Unless rows are ragged, even an empty cell too many may mean that a value held a separator.
            elif not (filled <= width if is_ragged else named_width <= len(cells) <= width):
                raw.reject(line, text, f"The line has {plural(len(cells), 'cell')} instead of {width}.")
                continue
            margins -= {position for position in margins if position < filled and cells[position].strip()}
            add(line, DELIMITER.join(cells[:width]) + DELIMITER * (width - len(cells)))
    loaded = {position: headings.get(position, "") for position in range(width) if position not in margins}
    raw.finish(loaded, width, has_short_rows=width > len(headings))


def _split_off_header(raw: RawTable, rows: Iterator[Row]) -> tuple[str, Iterator[Row]]:
    """Returns the packed header and the data rows. A file without a header gets one of empty cells."""
    header_row, first_data_row = raw.extract.header_row, raw.extract.first_data_row or 0
    rows = dropwhile(_is_blank, rows)
    first = next((row for row in rows if header_row or row[0] >= first_data_row), None)
    if not first:
        below = f" from line {header_row} on" if header_row > 1 else ""
        raise RunError(f"{raw.origin} is empty{below}. It needs at least a row of column names.")
    line, header, _ = first
    if isinstance(header, BadLine):
        raise RunError(f"{raw.origin}, line {line}, cannot be read as column names. {header.problem}")
    if not header_row:
        return DELIMITER * header.count(DELIMITER), chain([first], rows)
    return header, dropwhile(lambda row: row[0] < first_data_row, rows)


def _is_blank(row: Row) -> bool:
    return isinstance(row[1], str) and not row[1].strip()


def _flag_total(rows: Iterator[Row], label: str) -> Iterator[Row]:
    """Yields the last row as a total if it has the declared label. Otherwise it is a record."""
    rows = filterfalse(_is_blank, rows)
    if last := next(rows, None):
        for row in rows:
            yield last
            last = row
        line, packed, text = last
        yield line, TOTAL if isinstance(packed, str) and _has_label(unpack(packed), label) else packed, text


def _has_label(cells: list[str], label: str) -> bool:
    """Looks for the label in the first filled cell. `Total (EUR)` has it, and `Total Energies` does not."""
    if not label:
        return not cells[0].strip()
    first, *others = [cell.strip().casefold() for cell in cells if cell.strip()] or [""]
    rest = first.removeprefix(label.casefold())
    return rest != first and not (others and rest.strip()[:1].isalpha())
