"""Reads Excel 2003's XML spreadsheet, which programs often save under the name `.xls`."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import date, datetime
from typing import Any
from xml.etree.ElementTree import Element, iterparse

from dq_monitor.ingest.raw_table import MAX_COLUMNS, Formula, RawTable
from dq_monitor.ingest.readers.cells import padded

NAMESPACE = "urn:schemas-microsoft-com:office:spreadsheet"
_SS = f"{{{NAMESPACE}}}"
# The day on which it puts a time that has no date.
_DAY_ZERO = date(1899, 12, 31)


class XmlSpreadsheet:
    def __init__(self, raw: RawTable) -> None:
        self._raw = raw
        self.sheets: dict[str, bool] = {}
        self._formats: dict[str | None, str] = {}
        for sheet, element in self._elements():
            if element.tag == f"{_SS}Worksheet":
                self.sheets[sheet] = "Hidden" not in element.findtext("{*}WorksheetOptions/{*}Visible", "")
            elif element.tag == f"{_SS}Style" and (found := element.find(f"{_SS}NumberFormat")) is not None:
                self._formats[element.get(f"{_SS}ID")] = found.get(f"{_SS}Format", "")

    def rows(self, sheet: str, formulas: list[Formula]) -> Iterator[list[Any]]:
        number = 0
        for row in (one for name, one in self._elements() if name == sheet and one.tag == f"{_SS}Row"):
            # A row or a cell states its place only after a gap.
            before, number = number, int(row.get(f"{_SS}Index", number + 1))
            yield from ([] for _ in range(number - before - 1))
            values: list[Any] = []
            for cell in row.iterfind(f"{_SS}Cell"):
                position, merged = (
                    int(cell.get(f"{_SS}Index", len(values) + 1)) - 1,
                    cell.get(f"{_SS}MergeAcross", 0),
                )
                self._raw.check_width(position)
                if _lacks_result(cell):
                    formulas.append(Formula(number, position, has_result=False))
                values += (
                    [""] * (position - len(values))
                    + [self._value(cell)]
                    + [""] * min(int(merged), MAX_COLUMNS)
                )
            yield values

    def _value(self, cell: Element) -> Any:
        data = cell.find(f"{_SS}Data")
        if data is None or not (text := "".join(data.itertext())):
            return ""
        # A value that is not of its stated type stays text.
        with suppress(ValueError):
            match data.get(f"{_SS}Type"):
                case "Number":
                    return padded(float(text), self._formats.get(cell.get(f"{_SS}StyleID"), ""))
                case "DateTime":
                    moment = datetime.fromisoformat(text)
                    return moment.time() if moment.date() == _DAY_ZERO else moment
                case "Boolean":
                    return text == "1"
        return text

    def _elements(self) -> Iterator[tuple[str, Element]]:
        """Streams each element at its end, with the name of its sheet."""
        sheet = ""
        with self._raw.file.local.open("rb") as file:
            for event, element in iterparse(file, ("start", "end")):
                if event == "end":
                    yield sheet, element
                    if element.tag == f"{_SS}Row":
                        element.clear()
                elif element.tag == f"{_SS}Worksheet":
                    sheet = element.get(f"{_SS}Name", "")


def _lacks_result(cell: Element) -> bool:
    """An empty text is a result."""
    if not cell.get(f"{_SS}Formula"):
        return False
    data = cell.find(f"{_SS}Data")
    return data is None or not (data.text or data.get(f"{_SS}Type") == "String")
