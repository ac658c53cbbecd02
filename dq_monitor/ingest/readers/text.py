"""Reads the lines of a text file, and the rows of CSV and of SAP GUI's two list formats."""

import codecs
import csv
import re
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, islice, pairwise
from pathlib import Path

from dq_monitor.common.errors import RunError
from dq_monitor.ingest.raw_table import DELIMITER, MAX_CELL, MAX_ROW, RawTable, escape, pack
from dq_monitor.ingest.readers.grid import TOTAL, BadLine, Row

_BLOCK_SIZE = 1 << 18
_ADVICE_BY_SIGNATURE = {
    b"PK\x03\x04": "is a workbook or a zip archive. Set `format: xlsx` for the one, and unpack the other.",
    b"\xd0\xcf\x11\xe0": "is an Excel 97 workbook, or has a password. Save it as xlsx, without one.",
    b"\x1f\x8b": "is compressed. Unpack it.",
    b"PAR1\x15": "is a Parquet file. Set `format: parquet`.",
    b"%PDF-": "is a PDF. Export the table as xlsx or CSV.",
}
_MARKUP = ("<!doctype html", "<html", "<table", "<?xml", "mime-version:")
DASHED_LINE = re.compile(r"\s*[|+]?-{3}[-|+]*\s*")
_PAGE_NUMBER = "0123456789 \t"


def refuse_other_formats(path: Path) -> None:
    """Says what to do about a file that starts like a known binary format."""
    with path.open("rb") as file:
        start = file.read(8)
    for signature, advice in _ADVICE_BY_SIGNATURE.items():
        if start.startswith(signature):
            raise RunError(f"{path} {advice}")


def read_lines(raw: RawTable) -> Iterator[tuple[int, str]]:
    """Yields each line with its number, without its line break, and escaped for the spool."""
    return enumerate(chain.from_iterable(_blocks_of_lines(raw)), start=1)


def _blocks_of_lines(raw: RawTable) -> Iterator[list[str]]:
    """Decodes the file strictly in its declared encoding, and refuses one that is in another."""
    path, encoding = raw.path, raw.extract.encoding
    refuse_other_formats(path)
    may_be_utf8 = not codecs.lookup(encoding).name.startswith("utf")
    lines_read, raw.ends_with_line_break = 0, False
    try:
        with path.open(encoding=encoding) as file:
            # Old DOS programs end a file with Ctrl-Z.
            while block := (file.read(_BLOCK_SIZE) + file.readline(MAX_ROW + 1)).removesuffix("\x1a"):
                if not lines_read:
                    block = block.removeprefix("\ufeff")
                    _check_start(block[:200], path)
                if may_be_utf8 and not block.isascii():
                    may_be_utf8 = False
                    _refuse_utf8(block, path, encoding)
                raw.ends_with_line_break = block.rstrip("\0").endswith("\n")
                lines = escape(block, keep="\n").removesuffix("\n").split("\n")
                lines_read += len(lines)
                if len(lines[-1]) > MAX_ROW:
                    raise raw.too_long(lines_read)
                yield lines
    except UnicodeError:
        line = 1
        with suppress(UnicodeError), path.open(encoding=encoding, errors="replace") as file:
            line = next((number for number, text in enumerate(file, start=1) if "\ufffd" in text), 1)
        fix = f"Set its `encoding`, or save it again as {encoding}."
        raise RunError(f"{path}, line {line}, is not {encoding} text. {fix}") from None


def _check_start(start: str, path: Path) -> None:
    if "\0" in start[:4] or start.count("\0") * 4 > len(start):
        raise UnicodeError("Read as single bytes, UTF-16 has a NUL beside each Latin letter or digit.")
    if start.lstrip().lower().startswith(_MARKUP):
        raise RunError(
            f"{path} is a web page or XML, whatever its name. Open it in Excel, and save it as xlsx."
        )


def _refuse_utf8(block: str, path: Path, encoding: str) -> None:
    """Refuses text whose non-ASCII bytes are mostly UTF-8. A legacy encoding would load them garbled."""
    written = block.encode(encoding)
    ascii_bytes = len(written.decode("ascii", "ignore"))
    utf8_bytes = len(written.decode("utf-8", "ignore").encode())
    # UTF-8 uses no ASCII byte inside another character, as Shift JIS does.
    keeps_ascii = ascii_bytes == len(block.encode("ascii", "ignore"))
    if keeps_ascii and utf8_bytes - ascii_bytes > 0.6 * (len(written) - ascii_bytes):
        raise RunError(
            f"{path} is wholly or mostly UTF-8, not {encoding}. Save all of it so, and remove `encoding`."
        )


def read_csv(raw: RawTable) -> Iterator[Row]:
    """Splits the lines into cells. Only those with a quote need the slower parser."""
    lines = islice(read_lines(raw), max(raw.extract.header_row - 1, 0), None)
    # No line holds a line break, so that stands for having no quote.
    separator, quote = escape(raw.extract.cell_separator), raw.extract.quote or "\n"
    parser = _QuotedRowParser(raw, lines, separator, quote)
    for number, line in lines:
        if quote not in line:
            packed = line.replace(separator, DELIMITER)
            if not parser.header_width and packed.strip():
                parser.header_width = packed.count(DELIMITER) + 1
            yield number, packed, line
        else:
            yield from parser.read(number, line)


class _QuotedRowParser:
    """Parses quoted cells, which may span lines. A quote that is left open costs only its own line."""

    def __init__(self, raw: RawTable, lines: Iterator[tuple[int, str]], separator: str, quote: str) -> None:
        self.header_width, trim = 0, raw.extract.trim
        self._raw, self._lines, self._separator = raw, lines, separator
        # The lines to parse before any more of the file, and the lines of the row that is being parsed.
        self._waiting: deque[tuple[int, str]] = deque()
        self._taken: list[tuple[int, str]] = []
        self._padding = re.compile(f"(?<={re.escape(quote)}) +(?={re.escape(separator)}|$)") if trim else None
        csv.field_size_limit(MAX_CELL)
        self._reader = csv.reader(
            self, delimiter=separator, quotechar=quote, strict=True, skipinitialspace=trim
        )

    def read(self, number: int, line: str) -> Iterator[Row]:
        """Yields the row that starts on this line, and any rows that an open quote in it had swallowed."""
        self._waiting.append((number, line))
        while self._waiting:
            self._taken = []
            try:
                cells = next(self._reader)
            except csv.Error as error:
                if "limit" in str(error) and self._count_full_rows(self._taken[1:]) * 2 < len(self._taken):
                    raise self._raw.too_long(self._taken[0][0]) from None
                cells = None
            (number, line), *others = self._taken
            if cells is None or (others and self.header_width and self._has_swallowed_rows(cells)):
                self._waiting.extendleft(reversed(others))
                yield number, BadLine("A quote is not closed where its cell ends."), line
            else:
                self.header_width = self.header_width or (len(cells) if any(cells) else 0)
                yield number, pack(cells), "\n".join(text for _, text in self._taken) if others else line

    def _has_swallowed_rows(self, cells: list[str]) -> bool:
        """Detects two stray quotes that make one legal cell of the rows between them."""
        width, taken = self.header_width, self._taken
        # Prose on several lines may hold a comma on each, but no tab.
        is_no_prose = self._separator == "\t" or (width > 2 and len(taken) > 2)
        are_rows = width > 1 and self._count_full_rows(taken) == len(taken)
        return len(cells) != width or (are_rows and is_no_prose)

    def _count_full_rows(self, lines: list[tuple[int, str]]) -> int:
        return sum(text.count(self._separator) + 1 == self.header_width for _, text in lines)

    def __iter__(self) -> Iterator[str]:
        return self

    def __next__(self) -> str:
        self._taken.append(self._waiting.popleft() if self._waiting else next(self._lines))
        line = self._taken[-1][1]
        return f"{self._padding.sub('', line) if self._padding else line}\n"


def read_sap_list(raw: RawTable) -> Iterator[Row]:
    """Reads SAP GUI's unconverted list, whose cells are padded and framed by bars, between dashed lines."""
    bars: list[int] = []
    has_margin = follows_a_row = False
    for number, text in read_lines(raw):
        line = text.strip()
        if number < raw.extract.header_row or not line or DASHED_LINE.fullmatch(line):
            follows_a_row = False
        elif line[0] != "|":
            # Outside a frame, such a line is a page's title. Inside, it is the rest of a broken row.
            if follows_a_row and line[0] != "*":
                yield number, BadLine("The line is not framed by bars."), text
        elif not bars:
            bars = [position for position, character in enumerate(line) if character == "|"]
            cells = _framed_cells(line, bars) or [line.strip("|")]
            has_margin = not cells[0]
            yield number, DELIMITER.join(cells), text
        else:
            follows_a_row, found = True, _framed_cells(line, bars)
            if line.lstrip("| ").startswith("*") and (not found or _is_total(found, has_margin)):
                yield number, TOTAL, text
            elif found:
                yield number, DELIMITER.join(found), text
            else:
                yield number, BadLine("The line does not fit the columns."), text


def read_sap_spreadsheet(raw: RawTable) -> Iterator[Row]:
    """Reads SAP GUI's "spreadsheet": padded cells between tabs. Stars in the margin show a total."""
    titles: set[str] = set()
    has_margin = None
    for number, line in read_lines(raw):
        cells = [cell.strip() for cell in line.split("\t")]
        if number < raw.extract.header_row:
            titles.add(line.rstrip(_PAGE_NUMBER))
        elif has_margin and cells[0] and line.rstrip(_PAGE_NUMBER) in titles:
            continue
        elif has_margin and cells[0] and not cells[0].strip("*"):
            yield number, TOTAL, line
        elif any(cells):
            has_margin = not cells[0] if has_margin is None else has_margin
            yield number, DELIMITER.join(cells), line


def _is_total(cells: list[str], has_margin: bool) -> bool:
    """Tells whether a starred row is a total. Without a margin, the rest of it must look like sums."""
    if has_margin:
        return bool(cells[0])
    has_a_sum = any(re.fullmatch(r"-?\d[\d.,' ]*-?", cell) for cell in cells[1:])
    has_gaps = "" in cells or len(cells) == 2
    return bool(re.match(r"\*+( |$)", cells[0])) and has_a_sum and has_gaps


def _framed_cells(line: str, bars: list[int]) -> list[str]:
    """Splits where the header has bars, as a value may hold one. If wide letters shift them, at each."""
    if len(line) == bars[-1] + 1 and all(line[position] == "|" for position in bars):
        return [line[start + 1 : end].strip() for start, end in pairwise(bars)]
    if line.count("|") == len(bars) and line.endswith("|"):
        return [cell.strip() for cell in line[1:-1].split("|")]
    return []
