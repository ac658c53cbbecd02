"""Looks in an xlsx workbook's XML for what calamine does not tell: formats, errors, formulas and size.

Tags are matched in any namespace, since a Strict workbook has its own.
"""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache, reduce
from xml.etree.ElementTree import Element, fromstring, iterparse
from zipfile import ZipFile

from dq_monitor.ingest.raw_table import Formula, RawTable
from dq_monitor.ingest.readers.cells import padded, pads_with_zeros

# What calamine takes for each place between a sheet's corners, even an empty one.
_BYTES_PER_CELL = 32
_EXCELS_DIGITS = 15
# A formula, an error and a long whole number. Patterns that begin with a rare letter are the quickest.
_SIGNS = [re.compile(sign) for sign in (rb"f(?<=[<:]f)[ />]", rb"e(?<=t=[\"']e)[\"']", rb"v>\d{16}")]
_BLOCK_BYTES, _OVERLAP = 1 << 20, 100


def inspect_sheet(raw: RawTable, sheet: str, formulas: list[Formula]) -> dict[int, list[tuple[int, str]]]:
    """Returns, by row, the position and right text of each cell that calamine would misread.

    It adds to `formulas`, and refuses a sheet on which calamine would run out of memory.
    """
    corrections = defaultdict(list)
    height = width = text_size = 0
    with ZipFile(raw.file.local) as parts:
        book = _Book(parts)
        formats, lengths = book.padding_formats(), book.string_lengths()
        cells = _count_if_plain(book.sheet_blocks(sheet), formats)
        if cells and raw.file.may_unpack_to(
            cells * (_BYTES_PER_CELL + max(lengths, default=0)) + sum(lengths)
        ):
            return {}
        # A program that cannot calculate stores a zero, and leaves the rest to Excel.
        stand_ins = ("0", "0.0") if book.is_left_to_excel() else ()
        for number, position, cell, value, has_formula in _filled_cells(book.sheet_rows(sheet)):
            height, width, kind = max(height, number), max(width, position + 1), cell.get("t", "n")
            if has_formula:
                has_result = bool(value) or kind in ("str", "inlineStr")
                formulas.append(Formula(number, position, has_result, value in stand_ins))
            if kind == "s" and value:
                text_size += lengths[int(value)]
            elif kind == "n" and value and (number_format := formats.get(cell.get("s"))):
                if isinstance(text := padded(float(value), number_format), str):
                    corrections[number].append((position, text))
            elif kind == "e" or (kind == "n" and len(value) > _EXCELS_DIGITS and value.isdigit()):
                corrections[number].append((position, value))
    raw.file.check_unpacked_size(height * width * _BYTES_PER_CELL + text_size + sum(lengths))
    return corrections


def _count_if_plain(blocks: Iterator[bytes], padding_styles: Iterable[str | None]) -> int:
    """Returns the places between a sheet's corners, or 0 if any cell may need a closer look.

    Searching the XML's bytes is ten times as fast as parsing it, and most sheets have no such cell.
    """
    padded_cells = (rf"s=[\"']{style}[\"']".encode() for style in padding_styles)
    signs, height, width = [*_SIGNS, *map(re.compile, padded_cells)], 0, 0
    for block in blocks:
        if any(sign.search(block) for sign in signs):
            return 0
        # This finds the rows' numbers, and the columns' letters. It passes over single ones that are known.
        known = f"[A-{chr(ord('@') + min(width, 26))}]" if width else "(?!)"
        for place in set(re.findall(rf" r=[\"'](?!{known}\d)(\d+|[A-Za-z]+)".encode(), block)):
            if place.isdigit():
                height = max(height, int(place))
            else:
                width = max(width, _position(place.decode()) + 1)
    return height * width


def _filled_cells(rows: Iterator[Element]) -> Iterator[tuple[int, int, Element, str, bool]]:
    """Yields a cell's row and position, itself, its stored value, and whether it has a formula."""
    number = 0
    for row in rows:
        number, position = int(row.get("r", number + 1)), -1
        value_tag, formula_tag = row.tag.removesuffix("row") + "v", row.tag.removesuffix("row") + "f"
        for cell in row:
            place = cell.get("r")
            position = _position(place.rstrip("0123456789")) if place else position + 1
            if len(cell):
                yield number, position, cell, cell.findtext(value_tag, ""), cell[0].tag == formula_tag


@cache
def _position(letters: str) -> int:
    return reduce(lambda number, letter: number * 26 + ord(letter) - ord("@"), letters.upper(), 0) - 1


class _Book:
    """The parts of a workbook's package."""

    def __init__(self, parts: ZipFile) -> None:
        # Some programs vary the letter case of a part's name, or write it with backslashes.
        self._parts, self._names = parts, {name.lower().replace("\\", "/"): name for name in parts.namelist()}
        self._root = fromstring(parts.read(self._names["xl/workbook.xml"]))
        self._links = list(fromstring(parts.read(self._names["xl/_rels/workbook.xml.rels"])))

    def is_left_to_excel(self) -> bool:
        settings = self._root.find("{*}calcPr")
        return settings is None or settings.get("fullCalcOnLoad") in ("1", "true")

    def sheet_rows(self, name: str) -> Iterator[Element]:
        return self._elements(self._sheet_part(name), "row")

    def sheet_blocks(self, name: str) -> Iterator[bytes]:
        """Streams a sheet's XML in blocks that overlap, so that each short pattern lies whole in one."""
        with self._parts.open(self._names[self._sheet_part(name).lower()]) as file:
            block = b""
            while more := file.read(_BLOCK_BYTES):
                yield (block := block[-_OVERLAP:] + more)

    def _sheet_part(self, name: str) -> str:
        [sheet] = (sheet for sheet in self._root.iterfind("{*}sheets/*") if sheet.get("name") == name)
        [link_id] = (value for key, value in sheet.items() if key.endswith("}id"))
        [target] = (link.attrib["Target"] for link in self._links if link.get("Id") == link_id)
        return posixpath.normpath(posixpath.join("/xl", target))[1:]

    def string_lengths(self) -> list[int]:
        return [sum(map(len, string.itertext())) for string in self._elements("xl/sharedStrings.xml", "si")]

    def padding_formats(self) -> dict[str | None, str]:
        """Returns the number format of each style that pads with zeros."""
        formats = self._elements("xl/styles.xml", "numFmt")
        codes = {one.get("numFmtId"): one.get("formatCode", "") for one in formats}
        used = [
            style.get("numFmtId") for styles in self._elements("xl/styles.xml", "cellXfs") for style in styles
        ]
        return {str(n): codes[key] for n, key in enumerate(used) if pads_with_zeros(codes.get(key, ""))}

    def _elements(self, part: str, tag: str) -> Iterator[Element]:
        """Streams the elements of one kind from a part, which may be absent."""
        if name := self._names.get(part.lower()):
            ending = "}" + tag
            with self._parts.open(name) as file:
                for _, element in iterparse(file):
                    if element.tag.endswith(ending):
                        yield element
                        element.clear()
