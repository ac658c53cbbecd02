"""The rows of one file or feed as text, on their way from a reader to DuckDB.

They travel in a spool file, which is so plain that it cannot be misread. A row's cells are packed into one
string, since a list for each row would double the time of a load.
"""

import glob
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple
from uuid import uuid4

from dq_monitor.common.errors import RunError, plural
from dq_monitor.ingest.source_files import DataFile
from dq_monitor.project import Extract
from dq_monitor.warehouse import DUCKDB

MAX_COLUMNS = 2_000
MAX_CELL = 1_000_000
MAX_ROW = 4_000_000

# The character between the cells of a packed row.
DELIMITER = "\x1f"
# Unicode reserves these noncharacters for a program's own use.
_ESCAPES = {DELIMITER: "\ufdd0", "\0": "\ufdd1", "\r": "\ufdd2", "\n": "\ufdd3"}
_UNESCAPES = {ord(escaped): original for original, escaped in _ESCAPES.items()}
_BATCH_SIZE = 1 << 18


class Formula(NamedTuple):
    row: int
    position: int
    has_result: bool
    # Whether its result may only stand in for one that was never calculated.
    is_doubtful: bool = False


class Sheet(NamedTuple):
    """A workbook's sheet as it was read, with its packed rows from the first on."""

    rows: list[str]
    number_positions: set[int]
    formulas: list[Formula]


# The sheets that have been read, by their file, name and decimal mark.
SheetCache = dict[tuple[Path, str | None, str], Sheet]


class RawTable:
    """What a reader fills: the rows and the bad lines of one file or feed, and what it learns about them.

    Its spool files are in `folder`. A preview only shows how a file is laid out. Whoever reads a workbook
    several times passes the same `sheets`, since even its first rows cost as much as all of them.
    """

    def __init__(
        self,
        file: DataFile,
        extract: Extract,
        folder: Path,
        sheets: SheetCache | None = None,
        *,
        is_preview: bool = False,
    ) -> None:
        self.file, self.path, self.extract, self.folder = file, file.path, extract, folder
        self.sheets, self.is_preview = sheets, is_preview
        # It names the file or feed in messages and rejects.
        self.origin = str(file.path)
        self.spool, self.bad_lines, self.left_out = Spool(self), Spool(self), Spool(self)
        # The numbers of the lines that are no records, by what they are instead.
        self.left_out_lines = defaultdict[str, list[int]](list)
        # DuckDB's query for the rows, with `line` and the cells c0, c1 and so on, and each column's cell.
        self.select = ""
        self.columns: dict[str, str] = {}
        self.rows = 0
        self.ends_with_line_break = True
        # The positions at which the file itself stores fractions, so that no number format is in doubt.
        self.number_positions: set[int] = set()
        # DuckDB's type for each column that the file does not store as text.
        self.native_types: dict[str, str] = {}

    def reject(self, line: int, text: str, problem: str) -> None:
        self.bad_lines.add(line, pack([text[:MAX_CELL], problem]))

    def leave_out(self, line: int, text: str, kind: str) -> None:
        self.left_out.add(line, pack([text[:MAX_CELL], kind]))
        self.left_out_lines[kind].append(line)

    def finish(self, headings: dict[int, str], width: int, *, has_short_rows: bool) -> None:
        """Ends the writing. `headings` are those of the columns to load, by position."""
        self.spool.flush()
        self.bad_lines.flush()
        self.left_out.flush()
        self.name_columns(headings)
        self.select = self.spool.select(max(width, 1), has_short_rows=has_short_rows)
        self.rows = self.spool.rows

    def name_columns(self, headings: dict[int, str]) -> None:
        names = column_names(headings)
        self.columns = {name: f"c{position}" for name, position in zip(names, headings, strict=True)}

    def add_constants(self, values: Mapping[str, str | None]) -> None:
        """Adds columns with one value in all rows, unless the file has its own of that name."""
        own = set(map(str.lower, self.columns))
        for number, (name, value) in enumerate(values.items(), start=2 * MAX_COLUMNS):
            if own and name.lower() not in own:
                self.columns[name] = f"c{number}"
                self.select = (
                    f"select *, nullif({DUCKDB.literal(value or '')}, '') as c{number} from ({self.select})"
                )

    def position(self, name: str, headings: Sequence[str]) -> int:
        """Finds a column that the declaration names."""
        names = [one.lower() for one in column_names(dict(enumerate(headings)))]
        if name.lower() not in names:
            raise RunError(
                f"{self.origin} lacks the column {name}, which its `ingest` names. Correct the extract, or "
                "that name."
            )
        return names.index(name.lower())

    def check_width(self, columns: int) -> None:
        if columns > MAX_COLUMNS:
            raise RunError(
                f"{self.origin} has more than the limit of {MAX_COLUMNS:,} columns. "
                "Leave some out of the extract."
            )

    def too_long(self, line: int) -> RunError:
        return RunError(
            f"{self.origin}, line {line}, is past the limit of {MAX_CELL:,} characters in a cell "
            f"or {MAX_ROW:,} in a row. Shorten it, or leave that column out of the extract."
        )


class Spool:
    """A file of packed rows with their line numbers. `rows` and `select` cover what has been flushed."""

    def __init__(self, owner: RawTable) -> None:
        self._path, self._owner = owner.folder / f"spool-{uuid4().hex}", owner
        self._escapes_used: set[str] = set()
        self._batch: list[str] = []
        self.rows = self._batch_size = self._longest_row = 0

    def add(self, line: int, packed: str) -> None:
        self._batch.append(f"{line}\x1f{packed}\n")
        self._batch_size += len(packed) + 32
        # A row that is long enough to matter always ends its batch, so only that one is measured.
        if self._batch_size > _BATCH_SIZE:
            self._longest_row = max(self._longest_row, len(packed))
            if len(packed) > MAX_ROW or max(map(len, packed.split(DELIMITER))) > MAX_CELL:
                raise self._owner.too_long(line)
            self.flush()

    def flush(self) -> None:
        text = "".join(self._batch)
        self._escapes_used.update(escaped for escaped in _ESCAPES.values() if escaped in text)
        with self._path.open("ab") as file:
            # JSON can spell half of a surrogate pair, which UTF-8 cannot.
            file.write(text.encode(errors="backslashreplace"))
        self.rows += len(self._batch)
        self._batch, self._batch_size = [], 0

    def select(self, width: int, *, has_short_rows: bool = False) -> str:
        """Returns DuckDB's query for the rows, with `line` and the texts c0, c1 and so on."""
        cells = [f"c{position}" for position in range(width)]
        if not self.rows:
            return f"select 0 as line, {', '.join(f'null::text as {cell}' for cell in cells)} limit 0"
        unescaped = "{}"
        for code in sorted(map(ord, self._escapes_used)):
            unescaped = f"replace({unescaped}, chr({code}), chr({ord(_UNESCAPES[code])}))"
        types = ", ".join(f"{cell}: 'text'" for cell in cells)
        return (
            f"select line, {', '.join(f'{unescaped.format(cell)} as {cell}' for cell in cells)} "
            f"from read_csv({path_literal(self._path)}, columns = {{line: 'bigint', {types}}}, "
            f"delim = '{DELIMITER}', quote = '', escape = '', new_line = '\\n', header = false, "
            f"auto_detect = false, hive_partitioning = false, null_padding = {has_short_rows}, "
            f"max_line_size = {4 * max(self._longest_row, _BATCH_SIZE) + 100})"
        )


def escape(text: str, *, keep: str = "") -> str:
    """Replaces each character that has a meaning in a spool file, other than `keep`."""
    for original, escaped in _ESCAPES.items():
        if original in text and original != keep:
            text = text.replace(original, escaped)
    return text


def pack(cells: Sequence[str]) -> str:
    text = DELIMITER.join(cells)
    if text.count(DELIMITER) == len(cells) - 1:
        return escape(text, keep=DELIMITER)
    return DELIMITER.join(map(escape, cells))


def unpack(text: str) -> list[str]:
    return [cell.translate(_UNESCAPES) for cell in text.split(DELIMITER)]


def path_literal(path: Path) -> str:
    """Quotes a path for DuckDB, which would take its brackets and stars for a pattern."""
    return DUCKDB.literal(glob.escape(str(path)))


def column_name(heading: str, position: int) -> str:
    """Puts a heading on one line, with plain spaces. An empty one is named after its place, as `column_3`."""
    return " ".join(heading.replace("\ufeff", "").replace("\0", "").split()) or f"column_{position + 1}"


def column_names(headings: Mapping[int, str]) -> list[str]:
    return distinct_names(column_name(heading, position) for position, heading in headings.items())


def describe_left_out(raws: Sequence[RawTable]) -> str:
    """Counts the lines that are no records, as in "1 title and 2 totals". It quotes none of them."""
    counts = Counter(kind for raw in raws for kind, lines in raw.left_out_lines.items() for _ in lines)
    return " and ".join(", ".join(plural(count, kind) for kind, count in counts.items()).rsplit(", ", 1))


def distinct_names(names: Iterable[str]) -> list[str]:
    """Numbers each repeat in any letter case, as `name_2`, without taking a name that occurs elsewhere."""
    wanted = list(names)
    reserved = {name.lower() for name in wanted}
    given: dict[str, str] = {}
    for name in wanted:
        candidate, number = name, 1
        while candidate.lower() in given or (number > 1 and candidate.lower() in reserved):
            number += 1
            candidate = f"{name}_{number}"
        given[candidate.lower()] = candidate
    return list(given.values())
