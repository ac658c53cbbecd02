"""Detects how a file is written: its format, encoding, separator and header. A load never guesses."""

import re
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any

from dq_monitor.authoring.add.names import VOCABULARY
from dq_monitor.common.encoding import find_encoding
from dq_monitor.common.errors import RunError
from dq_monitor.ingest.raw_table import RawTable, unpack
from dq_monitor.ingest.readers.formats import GRID_READERS
from dq_monitor.ingest.readers.text import DASHED_LINE, read_lines, refuse_other_formats
from dq_monitor.ingest.readers.workbook import sheet_sizes
from dq_monitor.ingest.source_files import translated_file_errors
from dq_monitor.project import Extract
from dq_monitor.project.personal_data import why_values_are_personal

_SEPARATORS = (",", ";", "\t", "|")
_SAMPLE_ROWS = 1000
_JSON = re.compile(r'[{\[]\s*(["{]|$)')
_MAX_TITLE_ROWS = 50
# Above a lone column, only Excel's hint and a comment such as `# Source: SAP` are surely not its name.
_PREAMBLE = re.compile(r"sep=.?$|#.+: ")


@dataclass
class ReadOptions:
    """A file's keys under `ingest`, the evidence for those that were detected, and notices for the user."""

    settings: dict[str, Any]
    evidence: dict[str, str] = field(default_factory=dict)
    notices: list[str] = field(default_factory=list)

    @property
    def extract(self) -> Extract:
        return Extract.read(self.settings, "dq add")

    def suggest(self, key: str, value: object, evidence: str) -> None:
        """Sets a key, unless the user stated it or the value is what a load would assume anyway."""
        plain = Extract(path=self.settings["path"])
        default = plain.file_format if key == "format" else getattr(plain, key)
        if key not in self.settings and value != default:
            self.settings[key], self.evidence[key] = value, evidence


@dataclass(frozen=True)
class _SampleRow:
    """One of a file's first rows. `filled` has the positions of its cells that are not blank."""

    line: int
    cells: list[str]

    @cached_property
    def filled(self) -> list[int]:
        return [position for position, cell in enumerate(self.cells) if cell.strip()] or [0]

    def cell(self, position: int) -> str:
        return self.cells[position].strip() if position < len(self.cells) else ""


def detect_options(path: Path, stated: dict[str, Any]) -> ReadOptions:
    """Completes the keys that the user stated."""
    options = ReadOptions(dict(stated))
    with translated_file_errors(path), path.open("rb") as file:
        if binary_format := {b"PK\x03\x04": "xlsx", b"PAR1": "parquet"}.get(file.read(4)):
            options.suggest("format", binary_format, "its first bytes")
        else:
            _detect_text_format(path, options)
        if options.extract.file_format == "xlsx":
            _detect_sheet(path, options)
        if options.extract.file_format == "csv":
            _detect_quote(_sample_rows(path, options, quote=""), options)
        if options.extract.file_format in GRID_READERS and (rows := _sample_rows(path, options)):
            _detect_rows(rows, options)
    return options


def _detect_text_format(path: Path, options: ReadOptions) -> None:
    refuse_other_formats(path)
    if "encoding" not in options.settings:
        encoding, notice = find_encoding(path)
        options.suggest("encoding", encoding, "its bytes")
        options.notices += [notice] if notice else []
    as_text = Extract.read({"path": "-", "encoding": options.settings.get("encoding", "utf-8")}, "dq add")
    numbered = {n: line.strip() for n, line in islice(read_lines(RawTable(path, as_text)), _SAMPLE_ROWS)}
    lines = list(filter(None, numbered.values()))
    framed = {n: s for n, s in numbered.items() if s[:1] == s[-1:] == "|" and not DASHED_LINE.fullmatch(s)}
    if "separator" in options.settings:
        options.suggest("format", "csv", "--separator")
    elif lines and (_JSON.match(lines[0]) or sum(map(bool, map(_JSON.match, lines))) * 2 >= len(lines)):
        options.suggest("format", "jsonl", "its lines are JSON objects")
    elif framed and any(map(DASHED_LINE.fullmatch, lines)) and len(framed) >= (len(lines) - 30) / 3:
        options.suggest("format", "sap_list", "cells framed by bars, between dashed rules")
        options.suggest("header_row", _header_of_list(framed), "the column names stand there")
        header = options.extract.header_row
        if framed.get(header, "").count("|") in (line.count("|") for n, line in framed.items() if n < header):
            options.notices.append(f"Lines like rows are skipped above line {header}. Check --header-row.")
    else:
        options.suggest("format", "csv", "it is text")
        _detect_separator(path, options, lines)


def _header_of_list(framed: dict[int, str]) -> int:
    """Returns the line that names the records' columns. Boxes of statistics may stand above it."""
    bars = {n: frozenset(bar.start() for bar in re.finditer(r"\|", line)) for n, line in framed.items()}
    counts = Counter(bars.values())
    record = max(n for n in framed if counts[bars[n]] * 2 >= max(counts.values()))
    usual = bars[record]
    # A value may add a bar.
    first = min(n for n in framed if bars[n] <= usual)
    # If the bars have shifted, that is a record or a later page's header. A header has no framed neighbour.
    apart = (n for n in framed if n <= first and not {n - 1, n + 1} & framed.keys())
    header = max((n for n in apart if len(bars[n]) == len(usual)), default=first)
    return min(n for n in framed if framed[n].replace(" ", "") == framed[header].replace(" ", ""))


def _detect_separator(path: Path, options: ReadOptions, lines: list[str]) -> None:
    scores = {}
    for separator in _SEPARATORS:
        with suppress(RunError):
            if score := _score_split(_sample_rows(path, options, separator=separator)):
                scores[separator] = score
    if scores:
        separator, evidence = max(scores, key=scores.__getitem__), "it splits the lines evenly"
    elif any(len(line) > 10 and DASHED_LINE.fullmatch(line) for line in lines[:10]):
        raise RunError(
            f"{path} is a list with nothing between its columns. Save it from SAP as a spreadsheet."
        )
    else:
        # A lone column needs a separator that its values do not hold.
        unquoted = [re.sub('"[^"]*"', "", line) for line in lines[:-1] or lines]
        separator, evidence = _unused_separator(unquoted, ","), "one column; no line holds it"
        if lines and separator in lines[-1]:
            separator = _unused_separator(lines, separator)
    if separator == "\t" and _has_sap_margin(_sample_rows(path, options, separator="\t", quote=""), path):
        options.suggest("format", "sap_spreadsheet", "tabs, and an empty first column")
    elif separator != options.extract.cell_separator:
        options.suggest("separator", separator, evidence)


def _unused_separator(lines: list[str], otherwise: str) -> str:
    return next((s for s in _SEPARATORS if not any(s in line for line in lines)), otherwise)


def _score_split(rows: list[_SampleRow]) -> tuple[int, int, int] | None:
    """Ranks a separator by how many rows get the usual width, how early they start, and how wide they are."""
    widths = [len(row.cells) for row in rows]
    split = Counter(width for width in widths if width > 1)
    if not split:
        return None
    [(width, alike)] = split.most_common(1)
    is_common = split.total() * 2 > len(widths) or widths[0] > 1 or widths[-3:] == [width] * 3
    # Right below a lone column's name, the comma of `Smith, Jo` or `1,50` is no separator.
    below = rows[1].cells if widths[0] == 1 and rows[1].line == rows[0].line + 1 else []
    if below[1:] and (below[1].startswith(" ") or all(re.fullmatch(r"[-\d. ]+", cell) for cell in below)):
        return None
    return (alike, -widths.index(width), width) if is_common else None


def _has_sap_margin(rows: list[_SampleRow], path: Path) -> bool:
    """Detects the empty first column of SAP GUI's spreadsheet, in which only totals have stars."""
    margins = [not row.cells[0].strip("* ") for row in rows]
    has_title_or_suffix = not margins[0] or path.suffix.lower() == ".xls"
    is_quoted = any(re.fullmatch('".*"', cell) for row in rows[:20] for cell in row.cells)
    is_usual = sum(margins) * 2 > len(margins) and all(margins[-2:])
    return has_title_or_suffix and not is_quoted and is_usual and not rows[margins.index(True)].cells[0]


def _detect_sheet(path: Path, options: ReadOptions) -> None:
    sizes = sheet_sizes(path)
    if len(sizes) > 1 and "sheet" not in options.settings:
        largest = max(sizes, key=sizes.__getitem__)
        options.suggest("sheet", largest, "it is the largest")
        if others := ", ".join(name for name, size in sizes.items() if size and name != largest):
            options.notices.append(f"It also has the sheets {others}. Add one with --sheet and --name.")


def _detect_quote(rows: list[_SampleRow], options: ReadOptions) -> None:
    """Judges by rows that were split as if nothing were quoted."""
    if any(len(row.cells) > 1 and all(re.fullmatch("'.+'", cell) for cell in row.cells) for row in rows[:5]):
        options.suggest("quote", "'", "its column names stand in it")
    elif options.extract.cell_separator in "\t|":
        opened = [cell.strip() for row in rows for cell in row.cells if cell.strip().startswith('"')]
        is_even = len({len(row.cells) for row in rows}) == 1
        if opened and all(re.match(r'"[^"]*"[^"]', cell) or (is_even and cell[-1] != '"') for cell in opened):
            options.suggest("quote", "", "quotes occur only as part of values")


def _detect_rows(rows: list[_SampleRow], options: ReadOptions) -> None:
    """Finds where the header and the data start, and whether cells are padded or rows ragged."""
    if "header_row" not in options.settings and options.extract.file_format != "sap_list":
        rows = rows[_find_header(rows) :]
        line = rows[0].line
        if _looks_like_a_record(rows):
            options.suggest("header_row", 0, "its first row looks like the others; if not, give --header-row")
            options.suggest("first_data_row", line if line > 1 else None, "a title stands above it")
        else:
            options.suggest("header_row", line, "the column names stand there")
            # In one column, a title above an empty line looks just like a name above an empty value.
            if rows[1:] and rows[1].line > line + 1 and all(len(row.filled) == 1 for row in rows):
                options.notices.append(
                    f"Line {line} is taken as the column's name. If it is a title, "
                    f"run this again with --replace and --header-row {rows[1].line}."
                )
    header, *body = rows
    if options.extract.header_row and _is_second_header(body):
        line = body[0].line
        options.suggest("first_data_row", line + 1, f"line {line} holds labels or units, not values")
    if _is_padded(header, body):
        options.suggest("trim", True, "names and values have spaces around them")
    if options.extract.file_format == "csv" and _is_ragged(header, body):
        options.suggest("ragged_rows", True, "many lines lack or add empty cells at their end")


def _is_padded(header: _SampleRow, body: list[_SampleRow]) -> bool:
    """Tells whether most values have spaces around them. If only a few have, those are defects and stay."""
    padded = [cell != cell.strip() for row in body for cell in row.cells[1:] or row.cells if cell.strip()]
    has_padded_names = any(name != name.strip() for name in header.cells[1:] if name.strip())
    return len(padded) > 1 and sum(padded) / len(padded) > (0.5 if has_padded_names else 0.9)


def _is_ragged(header: _SampleRow, body: list[_SampleRow]) -> bool:
    width = len(header.cells)
    short = sum(len(row.cells) <= header.filled[-1] for row in body)
    long = sum(len(row.cells) > width > row.filled[-1] for row in body)
    ends_are_kept = any(len(row.cells) == width and not row.cells[-1] for row in body)
    return long * 2 > len(body) or (short > max(1, len(body) / 5) and not ends_are_kept)


def _sample_rows(path: Path, options: ReadOptions, **trial: str) -> list[_SampleRow]:
    """Returns the first rows that can be read and are not blank, with the keys in `trial` overruled."""
    extract = options.extract.model_copy(update=trial)
    rows = islice(GRID_READERS[extract.file_format](RawTable(path, extract)), _SAMPLE_ROWS)
    return [_SampleRow(n, unpack(cells)) for n, cells, _ in rows if isinstance(cells, str) and cells.strip()]


def _find_header(rows: list[_SampleRow]) -> int:
    """Returns the index of the first row that has a name for most of the columns in use."""
    lower_half = rows[len(rows) // 2 :]
    uses = Counter(position for row in lower_half for position in row.filled)
    # A cell too many on one line, or a note beside the table, makes no column.
    used = {position for position, count in uses.items() if count > 1 or len(lower_half) < 3} or set(uses)
    if len(used) == 1:
        return next((n for n, row in enumerate(rows) if not _PREAMBLE.match(row.cell(0))), 0)
    top = rows[:_MAX_TITLE_ROWS]
    covering = [n for n, row in enumerate(top) if len(used & set(row.filled)) * 2 > len(used)] or [0]
    return next((n for n in covering if not _is_caption(rows, n, used)), covering[0])


def _looks_like_a_record(rows: list[_SampleRow]) -> bool:
    """Tells whether the first row holds the same kinds of values as the rest."""
    # One personal column is enough, since its first value would be printed as its name.
    for position in rows[0].filled:
        first, *below = [row.cell(position) for row in rows[:50]]
        if why_values_are_personal([first]) and why_values_are_personal(list(filter(None, below))):
            return True
    kinds = _column_kinds(rows[1:])
    found = {position: _kind(rows[0].cell(position)) for position in kinds if rows[0].cell(position)}
    return bool(found) and all(kind == kinds[position] for position, kind in found.items())


def _is_second_header(body: list[_SampleRow]) -> bool:
    """Detects labels or units below the names, as SuccessFactors writes them. One odd value is a defect."""
    kinds = _column_kinds(body[1:])
    cells = [body[0].cell(position) for position in kinds]
    if len(body) < 3 or not kinds or any(re.search(r"\d", cell) for cell in cells):
        return False
    are_units = all(re.fullmatch(r"[(\[].*[)\]]", body[0].cell(position)) for position in body[0].filled)
    words = {cell for cell in cells if re.search(r"[^\W\d]{2}|[%€$]", cell)}
    has_only_those = set(body[0].filled) <= set(kinds) and 0 not in body[0].filled
    return are_units or len(words) > 1 or (bool(words) and has_only_those)


def _is_caption(rows: list[_SampleRow], index: int, used: set[int]) -> bool:
    """Detects a row such as `Created on: | 31.01.2026`, which fills the width of a narrow table."""
    row = rows[index]
    if len(row.filled) > 2 or index + 2 >= len(rows):
        return False
    below = range(index + 1, min(index + 10, len(rows) - 1))
    names_follow = any(
        used <= set(rows[n].filled)
        and rows[n].cells != row.cells
        and not any(map(_kind, rows[n].cells))
        and (len(row.filled) < len(rows[n].filled) or _column_kinds(rows[n + 1 :]))
        for n in below
        if rows[n].line > rows[n - 1].line + 1
    )
    is_labelled = row.cell(row.filled[0]).endswith(":") and not row.cell(row.filled[-1]).endswith(":")
    return names_follow or is_labelled


def _column_kinds(rows: list[_SampleRow]) -> dict[int, str]:
    """Returns the kind of value that most of a column holds, by position. Plain text is left out."""
    kinds = {}
    for position in {position for row in rows[:50] for position in row.filled}:
        counts = Counter(_kind(row.cell(position)) for row in rows[:50] if row.cell(position))
        for kind, count in counts.most_common(1):
            if kind and count * 2 > counts.total():
                kinds[position] = kind
    return kinds


def _kind(cell: str) -> str | None:
    patterns = VOCABULARY["value_kinds"].items()
    return next((kind for kind, pattern in patterns if re.fullmatch(pattern, cell.strip())), None)
