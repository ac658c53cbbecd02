"""Holds a file's values as text in a scratch DuckDB, and counts on them."""

from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import Any, NamedTuple
from uuid import uuid4
from zoneinfo import ZoneInfo

from more_itertools import chunked

from dq_monitor.authoring.add.names import VOCABULARY, name_hints
from dq_monitor.authoring.add.read_options import ReadOptions
from dq_monitor.common.errors import ConfigError, RunError, listed
from dq_monitor.common.progress import track
from dq_monitor.common.temporary_folder import temporary_folder
from dq_monitor.ingest import casts
from dq_monitor.ingest.readers.formats import read_file
from dq_monitor.ingest.staged_table import FILES_PER_QUERY
from dq_monitor.project.ingest_declarations import TEXT, ColumnType
from dq_monitor.quality.profiles.counts import value_counts
from dq_monitor.quality.scan.context import subquery
from dq_monitor.warehouse import DUCKDB, Warehouse, open_local_duckdb

# Keys and references are judged on all rows, and the rest on a sample of no more than these.
_SAMPLE_ROWS, _SAMPLE_CELLS = 100_000, 2_000_000


class Scratch(NamedTuple):
    """A temporary folder, and the DuckDB database in it."""

    folder: Path
    duckdb: Warehouse


@contextmanager
def open_scratch(parent: Path | None = None) -> Iterator[Scratch]:
    """Opens a scratch database in `parent`, or the temporary folder. A RunError becomes a ConfigError."""
    with temporary_folder(parent) as folder:
        try:
            with closing(open_local_duckdb(folder / "scratch.duckdb", ZoneInfo("UTC"))) as duckdb:
                yield Scratch(folder, duckdb)
        except RunError as error:
            raise ConfigError(error) from None


@dataclass(eq=False)
class Column:
    """A file's column, and what is suggested for it. Its counts are of the sample, without placeholders."""

    profile: "Profile"
    name: str
    # Its name in the scratch table, and its name in the staging view.
    cell: str
    alias: str = ""
    # Parquet's type, if that is not text, and whether the file stores fractions as numbers.
    native_type: str = ""
    has_native_numbers: bool = False
    # The values that mean empty, such as N/A, with their counts.
    placeholders: dict[str, int] = field(default_factory=dict)
    # The suggested type. A column has none if it is text, or if its values can be read in two ways.
    kind: ColumnType | None = None
    kind_evidence: str = ""
    is_ambiguous: bool = False
    # The reason why it looks personal.
    sensitivity: str | None = None

    @cached_property
    def hints(self) -> set[str]:
        return name_hints(self.name)

    @property
    def value(self) -> str:
        """SQL for its value in the scratch table, which is NULL for a placeholder."""
        return casts.null_if_empty(self.cell, list(self.placeholders))

    @property
    def is_date(self) -> bool:
        return str(self.kind).startswith(("date", "timestamp"))

    @property
    def filled(self) -> int:
        return self.count("true")

    @property
    def common(self) -> dict[str, int]:
        """The most frequent values, with their counts."""
        return dict(self.measure("max_by((value, n), (n, value), 30)") or [])

    def measure(self, aggregate: str, parsed: str = "value") -> Any:
        """Aggregates its distinct values, each a row of `value`, its count `n` and `parsed`."""
        measures, table = self.profile.measures, self.profile.table
        if (aggregate, parsed) not in measures:
            values = f"select *, {parsed} as parsed from {table}_values"
            rows = self.profile.duckdb.rows(f"select cell, {aggregate} from ({values}) group by cell")
            measures[aggregate, parsed] = dict(rows)
        return measures[aggregate, parsed].get(self.cell)

    def count(self, condition: str, parsed: str = "value") -> int:
        return self.measure(f"sum(n) filter ({condition})", parsed) or 0

    def matches(self, pattern: str) -> int:
        return self.count(f"regexp_full_match(value, {DUCKDB.literal(pattern)})")


class RejectedLine(NamedTuple):
    # The file's position among the paths.
    file: int
    line: int
    start: str
    problem: str


class Profile:
    """The rows of some files, read just as a run will, so that a file which cannot load is refused now."""

    def __init__(self, scratch: Scratch, paths: Sequence[Path], options: ReadOptions) -> None:
        self.duckdb, self.options, self.table = scratch.duckdb, options, f"extract_{uuid4().hex}"
        self.key: list[Column] = []
        self.key_evidence = ""
        # One query measures all columns, and its result is kept for the next column that asks.
        self.measures: dict[tuple[str, str], dict[str, Any]] = {}
        self._paths, self._folder = paths, scratch.folder
        self.read()

    def read(self) -> None:
        """Reads the files with the present options, in place of what was read before."""
        extract, selects = self.options.extract, []
        paths = track(self._paths, "Reading files")
        read = (read_file(path, extract, self._folder, self.options.sheets) for path in paths)
        files = [(number, raw) for number, raws in enumerate(read) for raw in raws]
        self.raws = raws = [raw for _, raw in files]
        self.rejected_lines: list[RejectedLine] = []
        columns: dict[str, Column] = {}
        for number, (path_number, raw) in enumerate(files):
            outputs = ["file", "line"]
            for name, cell in raw.columns.items():
                native_type = raw.native_types.get(name, "")
                column = columns.setdefault(
                    name.lower(), Column(self, name, f"v{len(columns)}", native_type=native_type)
                )
                if column.native_type != native_type:
                    common = casts.common_type([column.native_type, native_type])
                    column.native_type = "" if common == TEXT else str(common).upper()
                column.has_native_numbers |= int(cell[1:]) in raw.number_positions
                outputs.append(f"{casts.null_if_empty(cell, trim=extract.trim)} as {column.cell}")
            texts = ["line", *(f"cast({cell} as text) as {cell}" for cell in raw.columns.values())]
            source = f"select {number} as file, {', '.join(texts)} from ({raw.select})"
            selects.append((", ".join(outputs), source))
            if raw.bad_lines.rows:
                rejected = self.duckdb.rows(f"select line, c0[:100], c1 from ({raw.bad_lines.select(2)})")
                self.rejected_lines += [RejectedLine(path_number, *row) for row in rejected]
        # Every column gets declared, and a run refuses a file that lacks one. Empty JSON Lines name none.
        for raw in raws:
            own = {name.lower() for name in raw.columns}
            if own and (missing := [column.name for name, column in columns.items() if name not in own]):
                raise RunError(
                    f"{raw.path} lacks columns that another of the files has: {listed(missing)}. "
                    "Give them the same columns, or narrow the pattern, or for an archive give --member."
                )
        self.columns = list(columns.values())
        cells = "".join(f", {column.cell} text" for column in self.columns)
        self.duckdb.execute(f"create or replace table {self.table} (file integer, line bigint{cells})")
        for selected, alike in groupby(selects, itemgetter(0)):
            for batch in chunked(alike, FILES_PER_QUERY):
                rows = " union all ".join(source for _, source in batch)
                self.duckdb.execute(f"insert into {self.table} by name select {selected} from ({rows})")

    @cached_property
    def rows(self) -> int:
        return int(self.duckdb.rows(f"select count(*) from {self.table}")[0][0])

    @property
    def sampled_rows(self) -> int:
        return min(self.rows, _SAMPLE_ROWS, _SAMPLE_CELLS // len(self.columns))

    def take_sample(self) -> None:
        """Counts the distinct values in a sample of the rows. Call it once, before a column is measured."""
        sample = f"{self.table}_sample"
        counts = value_counts(DUCKDB, subquery(f"from {sample}"), (column.cell for column in self.columns))
        self.duckdb.execute(
            f"create table {sample} as from {self.table} order by hash(file, line) limit {self.sampled_rows};"
            f"create table {self.table}_values as {counts}"
        )
        loosely, exactly = (VOCABULARY["placeholders"][case] for case in ("in_any_case", "as_spelt"))
        self.move_to_placeholders(f"{is_among('lower(value)', loosely)} or {is_among('value', exactly)}")

    def move_to_placeholders(self, condition: str) -> None:
        """Takes the values that meet a condition on `cell` and `value` to mean empty."""
        placeholders = {column.cell: column.placeholders for column in self.columns}
        query = f"delete from {self.table}_values where {condition} returning cell, trim(value), n"
        for cell, value, times in sorted(self.duckdb.rows(query)):
            placeholders[cell][value] = placeholders[cell].get(value, 0) + times
        self.measures.clear()


def is_among(text: str, words: Sequence[str]) -> str:
    """Returns the SQL condition that a text is one of the words, apart from spaces around it."""
    return f"trim({text}) in ({', '.join(map(DUCKDB.literal, words))})"


def is_nearly(part: int, whole: int) -> bool:
    """Tells whether a part is nearly the whole: nine in ten, or all but one of a few."""
    return part > 0 and (part >= 0.9 * whole or (part >= 2 and part == whole - 1))
