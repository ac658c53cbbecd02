"""Tells totals and subtotals from records, by adding up the rows above them.

A label alone would not do, since a vendor may be called Total SA.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice

from dq_monitor.ingest.readers.rows import TOTAL, BadLine, Row, cells_of, flagged

TOTAL_WORD = (
    r"(?:grand |overall |sub[- ]?|sous[- ]|zwischen|gesamt|teil|end)?"
    r"(?:total[se]?|totaal|sum|summe|somme|result|ergebnis)|gesamt|insgesamt"
)
_LABEL = re.compile(rf"(?i)^\W*(?:{TOTAL_WORD})\b|\b(?:{TOTAL_WORD})\W*$")
_UNMISTAKABLE = re.compile("(?i)sub[- ]?total|grand total|zwischensumme|gesamtergebnis|gesamtsumme")
_NUMBER = re.compile(
    r"(?P<before>[-+(\u2212]?)[$€£]? ?(?P<size>[\d.,'\s]*\d)(?P<after>[-)]?)\s*(?:[€]|[A-Z]{3})?"
)
_UNIT, _CURRENCY = re.compile("[A-Z]{1,3}"), re.compile("[A-Z]{3}")
NOT_THE_SUM = BadLine("The line looks like a total, but is not the sum of the rows above it.")


def flag_totals(rows: Iterator[Row], column: int, blanks: Sequence[int]) -> Iterator[Row]:
    """Flags the rows that sum `column`. `blanks` are the columns that totals leave empty."""
    sums, record, width = _RunningSums(), list[str](), max([column, *blanks]) + 1
    for row in rows:
        if row[1] is TOTAL:
            sums.end_group()
        elif isinstance(row[1], str):
            cells = cells_of(row)
            cells += [""] * (width - len(cells))
            if amounts := read_amounts(cells, column):
                label, gaps = _label_of_total(cells, record, column, blanks), [not cells[n] for n in blanks]
                is_plain = label and is_plain_label(label, record)
                is_bare = not label and bool(blanks) and all(gaps) and has_only_sums(cells, record)
                is_certain = label and blanks and all(gaps) and _UNMISTAKABLE.search(label)
                if is_certain or ((label or is_bare) and sums.has(amounts)):
                    row = flagged(row, TOTAL)
                    sums.end_group()
                elif is_bare or (is_plain and all(gaps)):
                    row = flagged(row, NOT_THE_SUM)
                    sums.end_group()
                else:
                    record = cells
                    sums.add(amounts)
        yield row


def _label_of_total(cells: list[str], record: list[str], column: int, blanks: Sequence[int]) -> str | None:
    """Returns a row's label, unless the row is shaped like a record, whatever its words and its amount."""
    if (blanks and all(cells[n] for n in blanks)) or not (label := find_label(cells)):
        return None
    position, is_plain = cells.index(label), is_plain_label(label, record)
    if blanks:
        # A number to the left of a name is more likely its key than a sum.
        is_shaped = is_plain or position < column
    elif is_plain:
        is_shaped = position < column and all(cell in record for cell in cells[:position] if cell)
    else:
        is_shaped = position < column and sum(map(bool, cells[:column])) == 1
    return label if is_shaped else None


def find_label(cells: Sequence[str]) -> str | None:
    """Returns a first cell with SAP's stars, or any cell that starts or ends with a word for a total."""
    filled = list(filter(None, cells))
    return filled[0] if filled and filled[0][0] == "*" else next(filter(_LABEL.search, filled), None)


def is_plain_label(label: str, record: Sequence[str]) -> bool:
    """Tells whether a label says no more than that it totals, and perhaps which group of the last record."""
    rest = _LABEL.sub("", label).strip(" :()-*")
    names_group = any(cell and f" {rest}".endswith(f" {cell}") for cell in record)
    return not rest or names_group or bool(re.match(r"\*+ ", label) or _UNMISTAKABLE.search(label))


def has_only_sums(cells: Sequence[str], record: Sequence[str]) -> bool:
    """Tells whether a row adds nothing to the record above it but numbers and currencies."""
    return all(
        not cell or cell in record or _NUMBER.fullmatch(cell) or _CURRENCY.fullmatch(cell) for cell in cells
    )


def read_amounts(cells: Sequence[str], column: int) -> dict[str, float]:
    """Reads a cell's number for each sum that it belongs to.

    There is a sum for either decimal mark, since only the right one adds up, and for each currency or unit
    beside the number, since SAP totals those apart.
    """
    amounts: dict[str, float] = {}
    if number := _NUMBER.fullmatch(cells[column]):
        sign = -1 if number["before"].strip("+") or number["after"] else 1
        units = ["", *filter(_UNIT.fullmatch, cells[max(column - 1, 0) :])]
        written = "".join(number["size"].replace("'", "").split())
        for mark, separator in ((".", ","), (",", ".")):
            if written.count(mark) < 2:
                amount = sign * float(written.replace(separator, "").replace(",", "."))
                for unit in units:
                    amounts[mark + unit] = amount
    return amounts


class _RunningSums:
    """The sums of all records so far, and what they were at the start of each group."""

    def __init__(self) -> None:
        self._sums = defaultdict[str, float](float)
        self._starts: list[dict[str, float]] = [{}]
        self._is_in_group = False

    def add(self, amounts: dict[str, float]) -> None:
        self._is_in_group = True
        for key, amount in amounts.items():
            self._sums[key] += amount

    def end_group(self) -> None:
        if self._is_in_group:
            self._starts.append(dict(self._sums))
        self._is_in_group = False

    def has(self, amounts: dict[str, float]) -> bool:
        """Below a record stands the total of its group or of all. Below a total, that of any level may."""
        outer = islice(reversed(self._starts), 1, None)
        starts = [self._starts[-1], self._starts[0]] if self._is_in_group else outer
        return any(
            # A total may be rounded.
            abs(self._sums[key] - start.get(key, 0) - amount) <= min(0.02, abs(amount) / 10_000) + 0.0001
            for start in starts
            for key, amount in amounts.items()
            if key in self._sums
        )
