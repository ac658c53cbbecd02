"""Rows on their way from a reader to DuckDB, in a file so plain that it cannot be misread.

A row's cells travel as one packed text, since a list for each row would double the time of a load.
"""

import glob
from collections.abc import Sequence
from pathlib import Path

from dq_monitor.common.errors import RunError
from dq_monitor.warehouse import DUCKDB

MAX_COLUMNS = 2_000
MAX_CELL = 1_000_000
MAX_ROW = 4_000_000

BETWEEN = "\x1f"
# Unicode keeps these noncharacters for a program's own use.
_STAND_INS = {BETWEEN: "\ufdd0", "\0": "\ufdd1", "\r": "\ufdd2", "\n": "\ufdd3"}
_ORIGINALS = {ord(stand_in): original for original, stand_in in _STAND_INS.items()}
_BATCH = 1 << 18


def with_stand_ins(text: str, *, but: str = "") -> str:
    """Replaces each character that has a meaning in a spool by another one."""
    for original, stand_in in _STAND_INS.items():
        if original in text and original != but:
            text = text.replace(original, stand_in)
    return text


def pack(cells: Sequence[str]) -> str:
    text = BETWEEN.join(cells)
    if text.count(BETWEEN) == len(cells) - 1:
        return with_stand_ins(text, but=BETWEEN)
    return BETWEEN.join(map(with_stand_ins, cells))


def unpack(text: str) -> list[str]:
    return [cell.translate(_ORIGINALS) for cell in text.split(BETWEEN)]


def too_long(origin: object, line: int) -> RunError:
    return RunError(
        f"{origin}, line {line}, is past the limit of {MAX_CELL:,} characters in a cell "
        f"or {MAX_ROW:,} in a row. Shorten it, or leave that column out of the extract."
    )


def check_width(origin: object, columns: int) -> None:
    if columns > MAX_COLUMNS:
        raise RunError(
            f"{origin} has more than the limit of {MAX_COLUMNS:,} columns. Leave some out of the extract."
        )


class Spool:
    """`origin` names the rows' source in a message. `rows` and `select` hold what has been flushed."""

    def __init__(self, path: Path, origin: object) -> None:
        self.rows = 0
        self._path = path
        self._origin = origin
        self._stand_ins: set[str] = set()
        self._longest = 0
        self._batch: list[str] = []
        self._size = 0

    def add(self, line: int, packed: str) -> None:
        self._batch.append(f"{line}\x1f{packed}\n")
        self._size += len(packed) + 32
        if self._size > _BATCH:
            # A row that is long enough to matter always ends its batch.
            self._check_length(line, packed)
            self.flush()

    def flush(self) -> None:
        text = "".join(self._batch)
        self._stand_ins.update(stand_in for stand_in in _STAND_INS.values() if stand_in in text)
        with self._path.open("ab") as file:
            # JSON can spell half of a surrogate pair, which UTF-8 cannot.
            file.write(text.encode(errors="backslashreplace"))
        self.rows += len(self._batch)
        self._batch, self._size = [], 0

    def select(self, width: int, *, has_short_rows: bool) -> str:
        """DuckDB's SQL for the rows, as `line` and the texts c0, c1 and so on."""
        cells = [f"c{position}" for position in range(width)]
        if not self.rows:
            return f"select {', '.join(['0 as line', *(f'null::text as {cell}' for cell in cells)])} limit 0"
        types = ", ".join(["line: 'bigint'", *(f"{cell}: 'text'" for cell in cells)])
        longest_in_bytes = 4 * max(self._longest, _BATCH) + 100
        return (
            f"select {', '.join(['line', *(f'{self._restored(cell)} as {cell}' for cell in cells)])} "
            f"from read_csv({file_literal(self._path)}, columns = {{{types}}}, delim = '{BETWEEN}', "
            "quote = '', escape = '', new_line = '\\n', header = false, auto_detect = false, "
            f"hive_partitioning = false, null_padding = {has_short_rows}, max_line_size = {longest_in_bytes})"
        )

    def _check_length(self, line: int, text: str) -> None:
        self._longest = max(self._longest, len(text))
        if len(text) > MAX_ROW or max(map(len, text.split(BETWEEN))) > MAX_CELL:
            raise too_long(self._origin, line)

    def _restored(self, sql: str) -> str:
        for stand_in in sorted(self._stand_ins):
            sql = f"replace({sql}, chr({ord(stand_in)}), chr({ord(_ORIGINALS[ord(stand_in)])}))"
        return sql


def file_literal(path: Path) -> str:
    """DuckDB takes any path for a pattern."""
    return DUCKDB.literal(glob.escape(str(path)))
