"""Works out how a file is written, once, so that no load has to guess."""

import re
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any

from dq_monitor.authoring.add.header import TopRow, find_header, is_second_header, looks_like_a_record
from dq_monitor.common.encoding import find_encoding
from dq_monitor.common.errors import RunError
from dq_monitor.ingest.readers import read_rows
from dq_monitor.ingest.readers.sap_downloads import RULE
from dq_monitor.ingest.readers.text_file import read_lines, refuse_other_files
from dq_monitor.ingest.readers.workbook import sheet_sizes
from dq_monitor.ingest.spool import unpack
from dq_monitor.project import Extract

_SEPARATORS = (",", ";", "\t", "|")
_SAMPLE_ROWS = 1000
_JSON = re.compile(r'[{\[]\s*(["{]|$)')


@dataclass
class Layout:
    """`settings` are the keys under `ingest`. They start as those that the user stated."""

    settings: dict[str, Any]
    evidence: dict[str, str] = field(default_factory=dict)
    notices: list[str] = field(default_factory=list)

    @property
    def extract(self) -> Extract:
        return Extract.read(self.settings, "dq add")

    def find(self, key: str, value: object, evidence: str) -> None:
        if key not in self.settings and value != Extract.model_fields[key].default:
            self.settings[key], self.evidence[key] = value, evidence


def work_out_layout(path: Path, stated: dict[str, Any]) -> Layout:
    layout = Layout(dict(stated))
    with path.open("rb") as file:
        start = file.read(4)
    if start in (b"PK\x03\x04", b"PAR1"):
        _find_format(layout, "parquet" if start == b"PAR1" else "xlsx", "its first bytes")
    else:
        _work_out_text(path, layout)
    if layout.extract.file_format == "xlsx":
        _find_sheet(path, layout)
    if layout.extract.file_format not in ("parquet", "jsonl"):
        _work_out_rows(path, layout)
    return layout


def _find_format(layout: Layout, name: str, evidence: str) -> None:
    if Extract(path=layout.settings["path"]).file_format != name:
        layout.find("format", name, evidence)


def _work_out_text(path: Path, layout: Layout) -> None:
    refuse_other_files(path)
    if "encoding" not in layout.settings:
        encoding, notice = find_encoding(path)
        layout.find("encoding", encoding, "its bytes")
        layout.notices += [notice] if notice else []
    encoding = Extract.read(
        {"path": "-", "encoding": layout.settings.get("encoding", "utf-8")}, "dq add"
    ).encoding
    numbered = [(n, line.strip()) for n, line in islice(read_lines(path, encoding), _SAMPLE_ROWS)]
    lines = [line for _, line in numbered if line]
    framed = [line for line in lines if line[0] == line[-1] == "|" and not RULE.fullmatch(line)]
    if "separator" in layout.settings:
        _find_format(layout, "csv", "--separator")
    elif lines and (_JSON.match(lines[0]) or sum(map(bool, map(_JSON.match, lines))) * 2 >= len(lines)):
        _find_format(layout, "jsonl", "its lines are JSON objects")
    elif framed and any(map(RULE.fullmatch, lines)) and len(framed) >= (len(lines) - 30) / 3:
        _find_format(layout, "sap_list", "cells framed by bars, between dashed rules")
        _find_list_header(layout, {number: line for number, line in numbered if line in framed})
    else:
        _find_format(layout, "csv", "it is text")
        _find_separator(path, layout, lines)


def _find_list_header(layout: Layout, framed: dict[int, str]) -> None:
    """Boxes of statistics and criteria, which have other columns, may stand above the table."""
    bars = {n: frozenset(bar.start() for bar in re.finditer(r"\|", line)) for n, line in framed.items()}
    counts = Counter(bars.values())
    [*_, record] = (n for n in framed if counts[bars[n]] * 2 >= max(counts.values()))
    # A value may add a bar, and wide letters shift them.
    alike = (
        n
        for n in framed
        if bars[n] <= bars[record] or (len(bars[n]) == len(bars[record]) and not framed[record].isascii())
    )
    layout.find("header_row", next(alike), "the column names stand there")


def _find_separator(path: Path, layout: Layout, lines: list[str]) -> None:
    fits = {}
    for separator in _SEPARATORS:
        with suppress(RunError):
            rows = _top_rows(path, layout, separator=separator)
            widths = [len(row.cells) for row in rows]
            if split := Counter(width for width in widths if width > 1).most_common(1):
                [(width, alike)] = split
                is_common = (
                    sum(n > 1 for n in widths) * 2 > len(widths)
                    or widths[0] > 1
                    or widths[-3:] == [width] * 3
                )
                if is_common and not _splits_a_lone_column(rows):
                    fits[separator] = (alike, -widths.index(width), width)
    if not fits and any(len(line) > 10 and RULE.fullmatch(line) for line in lines[:10]):
        raise RunError(
            f"{path} is a list with nothing between its columns. Save it from SAP as a spreadsheet."
        )
    # A lone column needs a separator that its values do not hold.
    unused = (
        s for s in _SEPARATORS if not any(s in re.sub('"[^"]*"', "", line) for line in lines[:-1] or lines)
    )
    separator = max(fits, key=fits.__getitem__) if fits else next(unused, ",")
    if not fits and lines and separator in lines[-1]:
        separator = next((s for s in _SEPARATORS if not any(s in line for line in lines)), separator)
    if separator == "\t" and _has_saps_margin(_top_rows(path, layout, separator="\t", quote=""), path):
        layout.find("format", "sap_spreadsheet", "tabs, and an empty first column")
    elif separator != layout.extract.cell_separator:
        layout.find(
            "separator", separator, "it splits the lines evenly" if fits else "one column; no line holds it"
        )


def _splits_a_lone_column(rows: list[TopRow]) -> bool:
    """As a comma does `Smith, Jo` or `1,50` right below one column name."""
    if len(rows[0].cells) > 1 or not rows[1:] or rows[1].line > rows[0].line + 1 or len(rows[1].cells) < 2:
        return False
    return rows[1].cells[1].startswith(" ") or all(re.fullmatch(r"[-\d. ]+", cell) for cell in rows[1].cells)


def _has_saps_margin(rows: list[TopRow], path: Path) -> bool:
    margins = [not row.cells[0].strip("* ") for row in rows]
    has_title_or_name = not margins[0] or path.suffix.lower() == ".xls"
    is_quoted = any(re.fullmatch('".*"', cell) for row in rows[:20] for cell in row.cells)
    return (
        has_title_or_name
        and not is_quoted
        and sum(margins) * 2 > len(margins)
        and all(margins[-2:])
        and not rows[margins.index(True)].cells[0]
    )


def _find_sheet(path: Path, layout: Layout) -> None:
    sizes = sheet_sizes(path)
    if len(sizes) > 1 and "sheet" not in layout.settings:
        largest = max(sizes, key=sizes.__getitem__)
        layout.find("sheet", largest, "it is the largest")
        others = ", ".join(name for name, size in sizes.items() if size and name != largest)
        if others:
            layout.notices.append(f"It also has the sheets {others}. Add one with --sheet and --name.")


def _work_out_rows(path: Path, layout: Layout) -> None:
    is_csv = layout.extract.file_format == "csv"
    if is_csv:
        _find_quote(path, layout)
    rows = _top_rows(path, layout)
    if not rows:
        return
    if "header_row" not in layout.settings and layout.extract.file_format != "sap_list":
        rows = rows[find_header(rows) :]
        if looks_like_a_record(rows):
            layout.find("header_row", 0, "its first row looks like the others; if not, give --header-row")
            layout.find(
                "first_data_row", rows[0].line if rows[0].line > 1 else None, "a title stands above it"
            )
        else:
            layout.find("header_row", rows[0].line, "the column names stand there")
            layout.notices += _doubts_of_a_lone_name(rows)
    header, *body = rows
    if layout.extract.header_row and is_second_header(body):
        layout.find(
            "first_data_row", body[0].line + 1, f"line {body[0].line} holds labels or units, not values"
        )
    if _is_padded(header, body):
        layout.find("trim", True, "names and values have spaces around them")
    if is_csv and _is_ragged(header, body):
        layout.find("ragged_rows", True, "many lines lack or add empty cells at their end")


def _doubts_of_a_lone_name(rows: list[TopRow]) -> list[str]:
    """A title above an empty line looks just like a name above an empty value."""
    if rows[1:] and rows[1].line > rows[0].line + 1 and all(len(row.filled) == 1 for row in rows):
        return [
            f"Line {rows[0].line} is taken as the column's name. If it is a title, "
            f"run this again with --replace and --header-row {rows[1].line}."
        ]
    return []


def _find_quote(path: Path, layout: Layout) -> None:
    rows = _top_rows(path, layout, quote="")
    cells = [cell.strip() for row in rows for cell in row.cells]
    if any(len(row.cells) > 1 and all(re.fullmatch("'.+'", cell) for cell in row.cells) for row in rows[:5]):
        layout.find("quote", "'", "its column names stand in it")
    elif layout.extract.cell_separator in "\t|":
        opened = [cell for cell in cells if cell.startswith('"')]
        is_even = len({len(row.cells) for row in rows}) == 1
        if opened and all(re.match(r'"[^"]*"[^"]', cell) or (is_even and cell[-1] != '"') for cell in opened):
            layout.find("quote", "", "quotes occur only as part of values")


def _is_padded(header: TopRow, body: list[TopRow]) -> bool:
    """Spaces around a few values are defects, and stay."""
    values = [cell for row in body for cell in row.cells[1:] or row.cells if cell.strip()]
    names = [cell for cell in header.cells[1:] if cell.strip()]
    share = sum(cell != cell.strip() for cell in values) / max(len(values), 1)
    return share > (0.5 if any(name != name.strip() for name in names) else 0.9) and len(values) > 1


def _is_ragged(header: TopRow, body: list[TopRow]) -> bool:
    width = len(header.cells)
    short = sum(len(row.cells) <= header.filled[-1] for row in body)
    long = sum(len(row.cells) > width > row.filled[-1] for row in body)
    ends_are_kept = any(len(row.cells) == width and not row.cells[-1] for row in body)
    return long * 2 > len(body) or (short > max(1, len(body) / 5) and not ends_are_kept)


def _top_rows(path: Path, layout: Layout, **trying: str) -> list[TopRow]:
    """Those that can be read and are not blank."""
    rows = islice(read_rows(path, layout.extract.model_copy(update=trying), set()), _SAMPLE_ROWS)
    return [TopRow(line, unpack(text)) for line, text, _ in rows if isinstance(text, str) and text.strip()]
