"""Detects how a file is written: its format, encoding, separator and header. A load never guesses."""

import csv
import re
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any
from zipfile import ZipFile

from dq_monitor.authoring.add.header import SampleRow, find_header, is_second_header, looks_like_a_record
from dq_monitor.authoring.add.lists import framed_header, header_without_bars, split_headings
from dq_monitor.authoring.add.names import VOCABULARY
from dq_monitor.common.encoding import find_encoding
from dq_monitor.common.errors import RunError, listed
from dq_monitor.common.temporary_folder import temporary_folder
from dq_monitor.ingest.archives import member_sizes, unpack_file
from dq_monitor.ingest.raw_table import RawTable, SheetCache, unpack
from dq_monitor.ingest.readers.formats import GRID_READERS
from dq_monitor.ingest.readers.text import (
    DASHED_LINE,
    is_markup,
    read_blocks,
    read_lines,
    refuse_other_formats,
)
from dq_monitor.ingest.readers.workbook import sheet_sizes
from dq_monitor.ingest.readers.xml_spreadsheet import NAMESPACE
from dq_monitor.ingest.source_files import DataFile, translated_file_errors
from dq_monitor.project import Extract

_SEPARATORS = (",", ";", "\t", "|")
_SAMPLE_ROWS = 1000
_README = re.compile(r"(?i)read.?me|liesmich|licen[cs]e|manifest")
_JSON = re.compile(r'[{\[]\s*(["{]|$)')


@dataclass
class ReadOptions:
    """A file's keys under `ingest`, the evidence for those that were detected, and notices for the user."""

    settings: dict[str, Any]
    evidence: dict[str, str] = field(default_factory=dict)
    notices: list[str] = field(default_factory=list)
    sheets: SheetCache = field(default_factory=dict)

    @property
    def extract(self) -> Extract:
        return Extract.read(self.settings, "dq add")

    def suggest(self, key: str, value: object, evidence: str) -> None:
        """Sets a key, unless the user stated it or the value is what a load would assume anyway."""
        plain = Extract(path=self.settings["path"], member=self.settings.get("member"))
        default = plain.file_format if key == "format" else getattr(plain, key)
        if key not in self.settings and value != default:
            self.settings[key], self.evidence[key] = value, evidence


@dataclass(frozen=True)
class _Sample:
    """The file that is looked at, read with the options that are known so far."""

    file: DataFile
    folder: Path
    options: ReadOptions

    def raw(self, **trial: object) -> RawTable:
        extract = self.options.extract.model_copy(update=trial)
        return RawTable(self.file, extract, self.folder, self.options.sheets, is_preview=True)

    def rows(self, **trial: object) -> list[SampleRow]:
        """Returns the first rows that can be read and are not blank, with the keys in `trial` overruled."""
        raw = self.raw(**trial)
        rows = islice(GRID_READERS[raw.extract.file_format](raw), _SAMPLE_ROWS)
        readable = ((n, cells) for n, cells, _ in rows if isinstance(cells, str) and cells.strip())
        return [SampleRow(n, unpack(cells)) for n, cells in readable if n >= raw.extract.header_row]


def detect_options(path: Path, stated: dict[str, Any], scratch: Path | None = None) -> ReadOptions:
    """Completes the keys that the user stated. An archive is unpacked in the folder `scratch`."""
    options = ReadOptions(dict(stated))
    with translated_file_errors(path), temporary_folder(scratch) as folder:
        _detect_members(path, options)
        sample = _Sample(next(unpack_file(path, options.settings.get("member"), folder)), folder, options)
        if binary_format := _binary_format(sample.file):
            options.suggest("format", binary_format, "its first bytes")
        else:
            _detect_text_format(sample)
        if options.extract.is_workbook:
            _detect_sheet(sample)
        if options.extract.file_format == "csv":
            _detect_quote(sample.rows(quote=""), options)
        if options.extract.file_format in GRID_READERS and (rows := sample.rows()):
            _detect_rows(rows, options)
        if options.extract.file_format == "csv" and rows:
            _detect_escape(sample)
    return options


def _detect_members(path: Path, options: ReadOptions) -> None:
    """Takes the files of an archive that are of the same kind as its largest, and not its read-me."""
    sizes = member_sizes(path)
    if len(sizes) > 1 and "member" not in options.settings:
        suffixes = {name: Path(name).suffix.lower() for name in sizes}
        is_data = {
            name: suffixes[name] in VOCABULARY["suffixes"] and not _README.search(name) for name in sizes
        }
        largest = max(sizes, key=lambda name: (is_data[name], sizes[name]))
        alike = [name for name in sizes if suffixes[name] == suffixes[largest]]
        member = f"*{suffixes[largest]}" if all(map(is_data.get, alike)) else largest
        options.suggest("member", member, "it is like the archive's largest file")
        if others := [name for name in sizes if name != largest and (member == largest or name not in alike)]:
            options.notices.append(f"It also holds {listed(others)}. Add one with --member and --name.")


def _binary_format(file: DataFile) -> str | None:
    if file.starts_with(b"PK\x03\x04") and not member_sizes(file.local):
        with ZipFile(file.local) as parts:
            names = parts.namelist()
        return "ods" if "mimetype" in names else "xlsb" if "xl/workbook.bin" in names else "xlsx"
    return (
        "xls" if file.starts_with(b"\xd0\xcf\x11\xe0") else "parquet" if file.starts_with(b"PAR1") else None
    )


def _detect_text_format(sample: _Sample) -> None:
    options = sample.options
    refuse_other_formats(sample.file)
    encoding, notice = options.settings.get("encoding"), None
    if not encoding:
        encoding, notice = find_encoding(sample.file.local)
    with sample.file.local.open(
        encoding=Extract.read({"path": "-", "encoding": encoding}, "dq add").encoding, errors="replace"
    ) as file:
        start = file.read(4000).removeprefix("\ufeff")
    if is_markup(start):
        options.suggest("format", _markup_format(start, sample.file.path), "its first lines")
        if options.settings.get("format") == "xml_spreadsheet":
            return
        if notice and (
            stated := re.search(r"(?i)charset=\W?(windows-125\d|iso-8859-(?!1\b)\d+|shift_jis|gbk)", start)
        ):
            encoding, notice = stated[1].lower(), None
    options.suggest("encoding", encoding, "its bytes")
    options.notices += [notice] if notice else []
    if not is_markup(start):
        as_text = RawTable(sample.file, Extract(path="-", encoding=encoding), sample.folder)
        _detect_layout(sample, dict(islice(read_lines(as_text), _SAMPLE_ROWS)))


def _markup_format(start: str, path: Path) -> str:
    if re.match(r"(?i)\s*(mime-version|from):", start):
        return "mhtml"
    if re.search(r"<(\w+:)?Workbook\b", start) and NAMESPACE in start:
        return "xml_spreadsheet"
    if start.lstrip().startswith("<?xml") and not re.search("(?i)<(html|table)", start):
        raise RunError(f"{path} is XML, but no spreadsheet. Export the table as xlsx or CSV.")
    return "html"


def _detect_layout(sample: _Sample, numbered: dict[int, str]) -> None:
    """Tells the plain text formats apart."""
    options, lines = sample.options, list(filter(None, map(str.strip, numbered.values())))
    if "separator" in options.settings:
        options.suggest("format", "csv", "--separator")
    elif lines and (_JSON.match(lines[0]) or sum(map(bool, map(_JSON.match, lines))) * 2 >= len(lines)):
        options.suggest("format", "jsonl", "its lines are JSON objects")
    elif header := header_without_bars(numbered):
        options.suggest("format", "fixed_width", "only spaces stand between its columns")
        options.suggest("header_row", header, "the column names stand there")
        options.suggest("headings", split_headings(sample.raw()), "each has values of its own below it")
    elif header := framed_header(numbered):
        options.suggest("format", "sap_list", "cells framed by bars, between dashed rules")
        options.suggest("header_row", header, "the column names stand there")
        header = options.extract.header_row
        if numbered.get(header, "").count("|") in (
            numbered[n].count("|") for n in numbered if n < header and not DASHED_LINE.fullmatch(numbered[n])
        ):
            options.notices.append(f"Lines like rows are skipped above line {header}. Check --header-row.")
    else:
        options.suggest("format", "csv", "it is text")
        _detect_separator(sample, lines)


def _detect_separator(sample: _Sample, lines: list[str]) -> None:
    options, scores = sample.options, {}
    for separator in _SEPARATORS:
        with suppress(RunError):
            if score := _score_split(sample.rows(separator=separator)):
                scores[separator] = score
    if scores:
        separator, evidence = max(scores, key=scores.__getitem__), "it splits the lines evenly"
    elif any(len(line) > 10 and DASHED_LINE.fullmatch(line) for line in lines[:10]):
        raise RunError(
            f"{sample.file.path} is a list whose columns cannot be told apart. "
            "Save it from SAP as a spreadsheet."
        )
    else:
        # A lone column needs a separator that its values do not hold.
        unquoted = [re.sub('"[^"]*"', "", line) for line in lines[:-1] or lines]
        separator, evidence = _unused_separator(unquoted, ","), "one column; no line holds it"
        if lines and separator in lines[-1]:
            separator = _unused_separator(lines, separator)
    if separator == "\t" and _has_sap_margin(sample.rows(separator="\t", quote=""), sample.file.path):
        options.suggest("format", "sap_spreadsheet", "tabs, and an empty first column")
    elif separator != options.extract.cell_separator:
        options.suggest("separator", separator, evidence)


def _unused_separator(lines: list[str], otherwise: str) -> str:
    return next((s for s in _SEPARATORS if not any(s in line for line in lines)), otherwise)


def _score_split(rows: list[SampleRow]) -> tuple[int, int, int] | None:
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


def _has_sap_margin(rows: list[SampleRow], path: Path) -> bool:
    """Detects the empty first column of SAP GUI's spreadsheet, in which only totals have stars."""
    margins = [not row.cells[0].strip("* ") for row in rows]
    has_title_or_suffix = not margins[0] or path.suffix.lower() == ".xls"
    is_quoted = any(re.fullmatch('".*"', cell) for row in rows[:20] for cell in row.cells)
    # Titles, and what a line break leaves of a row, have text there. They are rarely as wide as the header.
    header = next((row for row in rows if not row.cells[0] and len(row.filled) > 1), None)
    if not header:
        return False
    as_wide = [row for row in rows[rows.index(header) :] if len(row.filled) >= len(header.filled)]
    is_usual = sum(margins) * 2 >= len(margins) and sum(
        bool(row.cells[0].strip("* ")) for row in as_wide
    ) * 4 < len(as_wide)
    return has_title_or_suffix and not is_quoted and is_usual


def _detect_sheet(sample: _Sample) -> None:
    options = sample.options
    if "sheet" not in options.settings and (sizes := sheet_sizes(sample.raw())):
        largest = max(sizes, key=sizes.__getitem__)
        options.suggest("sheet", largest, "it is the largest")
        if others := ", ".join(name for name, size in sizes.items() if size and name != largest):
            options.notices.append(f"It also has the sheets {others}. Add one with --sheet and --name.")


def _detect_quote(rows: list[SampleRow], options: ReadOptions) -> None:
    """Judges by rows that were split as if nothing were quoted."""
    if any(len(row.cells) > 1 and all(re.fullmatch("'.+'", cell) for cell in row.cells) for row in rows[:5]):
        options.suggest("quote", "'", "its column names stand in it")
    elif options.extract.cell_separator in "\t|":
        opened = [cell.strip() for row in rows for cell in row.cells if cell.strip().startswith('"')]
        is_even = len({len(row.cells) for row in rows}) == 1
        if opened and all(re.match(r'"[^"]*"[^"]', cell) or (is_even and cell[-1] != '"') for cell in opened):
            options.suggest("quote", "", "quotes occur only as part of values")


def _detect_escape(sample: _Sample) -> None:
    """Tries a backslash as the escape, on the lines that have one before a quote or a separator."""
    extract = sample.options.extract
    escaped = [f"\\{mark}" for mark in (extract.quote, extract.cell_separator) if mark]
    blocks = (block for block in read_blocks(sample.raw()) if "\\" in block)
    lines = (line for block in blocks for line in block.split("\n") if any(mark in line for mark in escaped))
    if tried := list(islice(lines, _SAMPLE_ROWS)):
        width = len(sample.rows()[0].cells)

        def fits(line: str, escape: str | None) -> bool:
            marks: dict[str, Any] = {"delimiter": extract.cell_separator, "quotechar": extract.quote or None}
            with suppress(csv.Error):
                return len(next(csv.reader([line], escapechar=escape, strict=True, **marks))) == width
            return False

        if sum(fits(line, "\\") for line in tried) >= max(sum(fits(line, None) for line in tried), 1):
            sample.options.suggest("escape", "\\", "it stands before quotes or separators in values")


def _detect_rows(rows: list[SampleRow], options: ReadOptions) -> None:
    """Finds where the header and the data start, and whether cells are padded or rows ragged."""
    if "header_row" not in options.settings and options.extract.file_format not in (
        "sap_list",
        "fixed_width",
    ):
        if options.extract.file_format == "sap_spreadsheet":
            # Only titles have text in the margin.
            rows = [row for row in rows if not row.cell(0)] or rows
        start, count = find_header(rows)
        line, rows = rows[start].line, rows[start + count - 1 :]
        options.suggest("header_rows", count, "its headings are merged across columns or rows")
        if count == 1 and looks_like_a_record(rows):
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
            elif count == 1 and rows[1:] and set(rows[1].filled[1:]) - set(rows[0].filled):
                options.notices.append(
                    f"Some columns have no name. If the header goes on in line {rows[1].line}, "
                    "declare `header_rows: 2`, or run this again with --replace and --header-row."
                )
    header, *body = rows
    if options.extract.header_row and is_second_header(body):
        line = body[0].line
        options.suggest("first_data_row", line + 1, f"line {line} holds labels or units, not values")
    if _is_padded(header, body):
        options.suggest("trim", True, "names and values have spaces around them")
    if options.extract.file_format in ("csv", "html", "mhtml") and _is_ragged(header, body):
        options.suggest("ragged_rows", True, "many lines lack or add empty cells at their end")


def _is_padded(header: SampleRow, body: list[SampleRow]) -> bool:
    """Tells whether most values have spaces around them. If only a few have, those are defects and stay."""
    padded = [cell != cell.strip() for row in body for cell in row.cells[1:] or row.cells if cell.strip()]
    has_padded_names = any(name != name.strip() for name in header.cells[1:] if name.strip())
    return len(padded) > 1 and sum(padded) / len(padded) > (0.5 if has_padded_names else 0.9)


def _is_ragged(header: SampleRow, body: list[SampleRow]) -> bool:
    width = len(header.cells)
    short = sum(len(row.cells) <= header.filled[-1] for row in body)
    long = sum(len(row.cells) > width > row.filled[-1] for row in body)
    ends_are_kept = any(len(row.cells) == width and not row.cells[-1] for row in body)
    return long * 2 > len(body) or (short > max(1, len(body) / 5) and not ends_are_kept)
