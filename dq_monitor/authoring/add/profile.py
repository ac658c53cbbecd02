"""A file's values as text in a scratch DuckDB, and what can be counted on them."""

from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple
from zoneinfo import ZoneInfo

from dq_monitor.common.errors import RunError, listed
from dq_monitor.ingest import notation
from dq_monitor.ingest.part import Part
from dq_monitor.ingest.readers import read_file
from dq_monitor.project import Extract
from dq_monitor.warehouse import DUCKDB, Target, Warehouse, open_warehouse

# Keys and references are judged on all rows, and the rest on no more than these.
_SAMPLE_ROWS, _SAMPLE_CELLS = 100_000, 2_000_000
_PLACEHOLDERS = (
    *("#", "-", "--", "---", "?", "(blank)", "(null)", "(leer)"),
    *("n/a", "n.a.", "#n/a", "#nv", "k.a."),
)
# In other letters these may be names.
_EXACT_PLACEHOLDERS = ("NULL", "null", "NaN", "nan", "\\N", "\u2013", "\u2014")


@dataclass(eq=False)
class Column:
    """Its counts are of the sampled rows, and leave placeholders out."""

    name: str
    # Its name in the scratch table.
    cell: str
    # Parquet's, if that is not text.
    own_type: str | None = None
    has_true_numbers: bool = False
    filled: int = 0
    distinct: int = 0
    # The most frequent values, with their counts.
    common: dict[str, int] = field(default_factory=dict)
    placeholders: dict[str, int] = field(default_factory=dict)

    @property
    def value(self) -> str:
        """SQL for it in the scratch table."""
        return notation.cleaned(self.cell, "text", list(self.placeholders), trim=False)


class BadLine(NamedTuple):
    # Its place among the paths.
    file: int
    line: int
    start: str
    problem: str


class Profiler:
    """Reads files into its scratch DuckDB."""

    def __init__(self, folder: Path, warehouse: Warehouse) -> None:
        self.warehouse = warehouse
        self._folder, self._numbers = folder, count()

    def read(self, paths: Sequence[Path], extract: Extract) -> "Profile":
        """Reads the files just as a run will, so that one which cannot load is refused now."""
        name = f"extract_{next(self._numbers)}"
        columns: dict[str, Column] = {}
        selects, bad_lines = [], []
        parts = [read_file(path, extract, self._folder / f"{name}_{n}") for n, path in enumerate(paths)]
        _refuse_other_columns(paths, parts)
        for number, part in enumerate(parts):
            outputs = [f"{number} as file", "line"]
            for written, cell in part.columns.items():
                new = Column(
                    written, f"v{len(columns)}", part.own_types.get(written), written in part.number_columns
                )
                text = notation.cleaned(f"cast({cell} as text)", "text", [], trim=extract.trim)
                outputs.append(f"{text} as {columns.setdefault(written.lower(), new).cell}")
            selects.append(f"select {', '.join(outputs)} from ({part.select})")
            if part.select_bad_lines:
                found = self.warehouse.rows(f"select line, c0[:100], c1 from ({part.select_bad_lines})")
                bad_lines += [BadLine(number, *row) for row in found]
        self.warehouse.execute(f"create table {name} as {' union all by name '.join(selects)}")
        return Profile(self.warehouse, name, list(columns.values()), bad_lines)


def _refuse_other_columns(paths: Sequence[Path], parts: Sequence[Part]) -> None:
    """Every column gets declared, and a run refuses a file that lacks one. Empty JSON Lines name none."""
    names = {name.lower(): name for part in parts for name in part.columns}
    for path, part in zip(paths, parts, strict=True):
        own = {name.lower() for name in part.columns}
        if own and (missing := [name for lower, name in names.items() if lower not in own]):
            raise RunError(
                f"{path} lacks columns that another of the files has: {listed(missing)}. "
                "Give them the same columns, or narrow the pattern."
            )


@contextmanager
def open_profiler(parent: Path | None = None) -> Iterator[Profiler]:
    """Its files lie in `parent`, or else in the system's temporary folder."""
    with TemporaryDirectory(dir=parent, prefix=".add") as folder:
        target = Target("scratch", "duckdb", "scratch", {"path": f"{folder}/scratch.duckdb"})
        with closing(open_warehouse(target, ZoneInfo("UTC"))) as warehouse:
            yield Profiler(Path(folder), warehouse)


@dataclass(eq=False)
class Profile:
    warehouse: Warehouse
    table: str
    columns: list[Column]
    bad_lines: list[BadLine]

    @cached_property
    def rows(self) -> int:
        return int(self.one(f"select count(*) from {self.table}"))

    @property
    def sampled_rows(self) -> int:
        return min(self.rows, _SAMPLE_ROWS, _SAMPLE_CELLS // len(self.columns))

    def one(self, sql: str) -> Any:
        return self.warehouse.rows(sql)[0][0]

    def count_values(self) -> None:
        """Call it once, before any other measure."""
        sample = f"{self.table}_sample"
        cells = f"unpivot (select * exclude (file, line) from {sample}) on * into name cell value value"
        self.warehouse.execute(
            f"create table {sample} as from {self.table} order by hash(file, line) limit {self.sampled_rows};"
            f"create table {self.table}_values as select *, count(*) as n from ({cells}) group by all"
        )
        loosely, exactly = (
            ", ".join(map(DUCKDB.literal, words)) for words in (_PLACEHOLDERS, _EXACT_PLACEHOLDERS)
        )
        self.take_as_empty(f"lower(trim(value)) in ({loosely}) or trim(value) in ({exactly})")

    def take_as_empty(self, condition: str) -> None:
        """Moves the values that meet a condition on `cell` and `value` to their columns' placeholders."""
        by_cell, values = {column.cell: column for column in self.columns}, f"{self.table}_values"
        found = self.warehouse.rows(f"delete from {values} where {condition} returning cell, trim(value), n")
        for cell, value, times in sorted(found):
            by_cell[cell].placeholders[value] = by_cell[cell].placeholders.get(value, 0) + times
        common = self.measure("max_by((value, n), (n, value), 30)")
        filled, distinct = self.count("true"), self.measure("count(*)")
        for column in self.columns:
            column.filled, column.distinct = filled[column], distinct[column] or 0
            column.common = dict(common[column] or [])

    def measure(self, aggregate: str, reading: str = "value") -> dict[Column, Any]:
        """An aggregate over each column's distinct values: `value`, there `n` times, read as `reading`."""
        values = f"select *, {reading} as reading from {self.table}_values"
        rows = self.warehouse.rows(f"select cell, {aggregate} from ({values}) group by cell")
        found: dict[str, Any] = dict(rows)
        return {column: found.get(column.cell) for column in self.columns}

    def count(self, condition: str, reading: str = "value") -> dict[Column, int]:
        return {column: n or 0 for column, n in self.measure(f"sum(n) filter ({condition})", reading).items()}

    def count_matches(self, pattern: str) -> dict[Column, int]:
        return self.count(f"regexp_full_match(value, {DUCKDB.literal(pattern)})")


def is_nearly(part: int, whole: int) -> bool:
    """Nine in ten, or all but one of a few."""
    return part > 0 and (part >= 0.9 * whole or (part >= 2 and part == whole - 1))
