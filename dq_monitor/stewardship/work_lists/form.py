"""What a work list and the reader of a returned one agree on."""

import json
import re
import zlib
from base64 import b64decode, b64encode
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple, Self
from xml.etree import ElementTree
from zipfile import BadZipFile, ZipFile

ACCEPT, REASON, UNTIL = "Accept?", "Why accept it", "Accept until"
REFERENCE = "Keep this"
AUTHOR = "dq-monitor"
_PREFIX = "dq1:"


class Reference(NamedTuple):
    """Names a fault in one cell, which no sorting, moving of columns or change of format alters."""

    rule_key: str
    # As in the rule's result.
    row_key: str
    row_id: str
    # By heading, the loose checksum of each cell that names the fault.
    loose: Mapping[str, int]
    # By heading, the exact checksum of each cell that the owner reads.
    exact: Mapping[str, int] = {}
    # The headings under which another row reads loosely the same, as 7 does beside 007.
    twinned: Sequence[str] = ()

    def __str__(self) -> str:
        written = json.dumps(self, separators=(",", ":")).encode()
        return f"{_PREFIX}{b64encode(written).decode()}:{zlib.crc32(written):x}"

    @staticmethod
    def is_in(cell: object) -> bool:
        return isinstance(cell, str) and cell.lstrip().startswith(_PREFIX)

    @classmethod
    def read(cls, cell: str) -> Self | None:
        """None if it is damaged."""
        try:
            _, encoded, check = cell.strip().split(":")
            written = b64decode(encoded)
            return cls(*json.loads(written)) if zlib.crc32(written) == int(check, 16) else None
        except (ValueError, TypeError):
            return None


def text_of(cell: object) -> str:
    if isinstance(cell, float) and cell.is_integer():
        cell = int(cell)
    return " ".join(str(cell).split())


def loose_text(cell: object) -> str:
    """What survives a trip through CSV, where 0042 may become 42 and letters may lose their accents."""
    return re.sub("[^a-z0-9]", "", text_of(cell).lower()).lstrip("0")


def loose_checksum(cell: object) -> int:
    return zlib.crc32(loose_text(cell).encode()) % 100_000


def exact_checksum(cell: object) -> int:
    return zlib.crc32(text_of(cell).encode())


def is_as_written(path: Path) -> bool:
    """Whether it is a work list that no one has saved, copied or renamed since."""
    try:
        with ZipFile(path) as workbook:
            written = ElementTree.fromstring(workbook.read("docProps/core.xml"))
    except (OSError, BadZipFile, KeyError, ElementTree.ParseError):
        return False
    found = {element.tag.partition("}")[2]: element.text for element in written}
    is_ours = (found.get("lastModifiedBy"), found.get("title")) == (AUTHOR, path.stem)
    return is_ours and found.get("created") == found.get("modified")
