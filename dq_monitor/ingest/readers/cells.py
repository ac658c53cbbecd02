"""What all kinds of workbook do with a cell's format and its formula."""

from collections.abc import Iterable

from dq_monitor.common.errors import RunError
from dq_monitor.ingest.raw_table import Formula, RawTable


def pads_with_zeros(number_format: str) -> bool:
    return len(number_format) > 1 and not number_format.strip("0")


def padded(number: float, number_format: str) -> float | str:
    """Keeps the zeros that a format such as `000000` puts in front of a whole number."""
    is_padded = pads_with_zeros(number_format) and number >= 0 and number.is_integer()
    return f"{number:0{len(number_format)}.0f}" if is_padded else number


def check_formulas(raw: RawTable, formulas: Iterable[Formula]) -> None:
    """Refuses a formula that would be loaded, and was never calculated. One in a title does no harm."""
    # For each column: the row of its first formula, and whether all results are doubtful.
    columns: dict[int, tuple[int, bool]] = {}
    for row, position, has_result, is_doubtful in formulas:
        if row >= raw.extract.header_row:
            if not has_result:
                raise _uncalculated(raw, row, position)
            first, are_doubtful = columns.get(position, (row, True))
            columns[position] = first, are_doubtful and is_doubtful
    for position, (first, are_doubtful) in columns.items():
        if are_doubtful:
            raise _uncalculated(raw, first, position)


def _uncalculated(raw: RawTable, row: int, position: int) -> RunError:
    letters = ""
    while position >= 0:
        letters, position = chr(ord("A") + position % 26) + letters, position // 26 - 1
    return RunError(
        f"{raw.path}, cell {letters}{row}, has a formula that was never calculated. "
        "Open the workbook, recalculate it, and save it again."
    )
