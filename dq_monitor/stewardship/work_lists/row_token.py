"""What a work list and `dq waive` agree on: the columns to fill in, and the token that names each row."""

import json
import re
import zlib
from base64 import b64decode, b64encode
from collections.abc import Mapping, Sequence, Set
from typing import NamedTuple, Self

INPUTS = ACCEPT, REASON, UNTIL = "Accept?", "Why accept it", "Accept until"
TOKEN, NOT_A_DUPLICATE = "Keep this", "Not a duplicate?"
_PREFIX = "dq1:"


class RowToken(NamedTuple):
    """Names a failing row in one cell, which no sorting, moving of columns or change of format alters.

    Its checksums show whether the cells beside it, which the owner reads, still are that row's.
    """

    rule_key: str
    # The key's columns, as the rule's result has them.
    row_key: str
    row_id: str
    # By heading, the loose checksum of each cell that names the row.
    loose: Mapping[str, int]
    # By heading, the exact checksum of each cell.
    exact: Mapping[str, int] = {}
    # The headings under which another row reads loosely the same, as 7 does beside 007.
    twinned: Sequence[str] = ()
    # The id of its group of duplicates.
    group: str = ""

    def __str__(self) -> str:
        written = json.dumps(self, separators=(",", ":")).encode()
        return f"{_PREFIX}{b64encode(written).decode()}:{zlib.crc32(written):x}"

    @staticmethod
    def cells_in(row: Sequence[object]) -> set[str]:
        """Returns the cells of a row that look like a token."""
        return {cell for cell in row if isinstance(cell, str) and cell.lstrip().startswith(_PREFIX)}

    @classmethod
    def read(cls, cell: str) -> Self | None:
        """Returns the token in a cell, or None if it is damaged."""
        try:
            _, encoded, check = cell.strip().split(":")
            written = b64decode(encoded)
            return cls(*json.loads(written)) if zlib.crc32(written) == int(check, 16) else None
        except (ValueError, TypeError):
            return None

    @classmethod
    def of_row(cls, row: Sequence[object]) -> Self:
        """Returns a returned row's one token, or raises a ValueError that says what is wrong."""
        if not (cells := cls.cells_in(row)):
            raise ValueError(
                f"Nothing tells which record it is: it has no key, or its '{TOKEN}' is gone. Give its table "
                "a `row_key`, or mark the row in a fresh copy."
            )
        if len(cells) > 1 or not (token := cls.read(cells.pop())):
            raise ValueError(f"Its '{TOKEN}' was changed. Mark the row in a fresh copy.")
        return token

    def check_fit(self, cells: Mapping[str, object], written: Set[tuple[str, int]]) -> None:
        """Refuses a row with a cell that may be another row's. One that a program only reformatted passes."""
        for heading in {**self.loose, **self.exact}:
            cell = cells.get(text_of(heading).casefold())
            if cell is None or (checksum := exact_checksum(cell)) == self.exact.get(heading):
                continue
            # A blank points to no record, and is what a text that was taken for a formula may become.
            is_anothers = text_of(cell) != "" and (heading, checksum) in written
            is_changed = heading in self.loose and loose_checksum(cell) != self.loose[heading]
            # Its twin's row may have been deleted. A ? stands for a letter that the encoding lacks.
            may_be_twins = heading in self.twinned and "?" not in text_of(cell)
            if is_anothers or is_changed or may_be_twins:
                raise ValueError(
                    f"Its '{heading}' was changed, or only some columns were sorted, so the mark may be "
                    "meant for another record. Mark the row in a fresh copy."
                )


def text_of(cell: object) -> str:
    """Returns a cell as text with single spaces. A spreadsheet's 7.0 reads "7"."""
    return " ".join(str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell).split())


def loose_text(cell: object) -> str:
    """Returns what survives a trip through CSV, where 0042 may become 42 and letters lose their accents."""
    return re.sub("[^a-z0-9]", "", text_of(cell).lower()).lstrip("0")


def loose_checksum(cell: object) -> int:
    return zlib.crc32(loose_text(cell).encode()) % 100_000


def exact_checksum(cell: object) -> int:
    return zlib.crc32(text_of(cell).encode())
