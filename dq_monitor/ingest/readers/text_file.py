"""A text file's numbered lines."""

import codecs
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

from dq_monitor.common.errors import RunError
from dq_monitor.ingest.spool import MAX_ROW, too_long, with_stand_ins

_BLOCK = 1 << 18
_OTHER_FILES = {
    b"PK\x03\x04": "is a workbook or a zip archive. Set `format: xlsx` for the one, and unpack the other.",
    b"\xd0\xcf\x11\xe0": "is an Excel 97 workbook, or has a password. Save it as xlsx, without one.",
    b"\x1f\x8b": "is compressed. Unpack it.",
    b"PAR1\x15": "is a Parquet file. Set `format: parquet`.",
    b"%PDF-": "is a PDF. Export the table as xlsx or CSV.",
}
_MARKUP = ("<!doctype html", "<html", "<table", "<?xml", "mime-version:")


def read_lines(path: Path, encoding: str) -> Iterator[tuple[int, str]]:
    """Without their ends, whichever those are, and with a spool's stand-ins."""
    return enumerate(chain.from_iterable(_blocks(path, encoding)), start=1)


def refuse_other_files(path: Path) -> None:
    with path.open("rb") as file:
        start = file.read(8)
    for signature, advice in _OTHER_FILES.items():
        if start.startswith(signature):
            raise RunError(f"{path} {advice}")


def _blocks(path: Path, encoding: str) -> Iterator[list[str]]:
    refuse_other_files(path)
    lines_read, may_be_utf8 = 0, codecs.lookup(encoding).name[:3] != "utf"
    try:
        with path.open(encoding=encoding) as file:
            while block := file.read(_BLOCK) + file.readline(MAX_ROW + 1):
                if not lines_read:
                    block = _checked_start(block.removeprefix("\ufeff"), path, encoding)
                if may_be_utf8 and not block.isascii():
                    _refuse_utf8(block, path, encoding)
                    may_be_utf8 = False
                # Old DOS programs end a file with Ctrl-Z.
                lines = with_stand_ins(block.removesuffix("\x1a"), but="\n").removesuffix("\n").split("\n")
                lines_read += len(lines)
                if len(lines[-1]) > MAX_ROW:
                    raise too_long(path, lines_read)
                yield lines
    except UnicodeError:
        raise _wrong_encoding(path, encoding, _undecodable_line(path, encoding)) from None


def _checked_start(block: str, path: Path, encoding: str) -> str:
    start = block[:200]
    # Read as single bytes, UTF-16 has a NUL beside each Latin letter.
    if start.count("\0") * 4 > len(start):
        raise _wrong_encoding(path, encoding, 1)
    if start.lstrip().lower().startswith(_MARKUP):
        raise RunError(
            f"{path} is a web page or XML, whatever its name. Open it in Excel, and save it as xlsx."
        )
    return block


def _refuse_utf8(block: str, path: Path, encoding: str) -> None:
    """Older encodings take any bytes, so a file that was saved anew would load with garbled letters."""
    written, in_ascii = block.encode(encoding), len(block.encode("ascii", "ignore"))
    fitting = len(written.decode("utf-8", "ignore").encode())
    plain = len(written.decode("ascii", "ignore"))
    if in_ascii == plain and fitting - plain > 0.6 * (len(written) - plain):
        raise RunError(
            f"{path} is wholly or mostly UTF-8, not {encoding}. Save all of it so, and remove `encoding`."
        )


def _undecodable_line(path: Path, encoding: str) -> int:
    try:
        with path.open(encoding=encoding, errors="replace") as file:
            return next((number for number, line in enumerate(file, start=1) if "\ufffd" in line), 1)
    except UnicodeError:
        return 1


def _wrong_encoding(path: Path, encoding: str, line: int) -> RunError:
    return RunError(
        f"{path}, line {line}, is not {encoding} text. Set its `encoding`, or save it again as {encoding}."
    )
