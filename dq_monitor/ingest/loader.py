"""Loads one source table, with the checks that keep a wrong extract from replacing good data."""

import hashlib
import shutil
from collections.abc import Collection, Iterable, Iterator
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from datetime import UTC, date, datetime, timedelta, tzinfo
from pathlib import Path

from dq_monitor.common.errors import RunError, listed, plural
from dq_monitor.common.progress import track
from dq_monitor.history.records import Load, TableSize
from dq_monitor.history.table_sizes import SizeHistory
from dq_monitor.ingest.merge import Merge
from dq_monitor.ingest.raw_table import RawTable, describe_left_out
from dq_monitor.ingest.readers.formats import read_file
from dq_monitor.ingest.readers.records import read_records
from dq_monitor.ingest.source_files import (
    DataFile,
    combine_fingerprints,
    daily_paths,
    find_files,
    fingerprint_files,
)
from dq_monitor.ingest.staged_table import StagedTable, is_from_systems
from dq_monitor.privacy.policy import error_text
from dq_monitor.project import Extract, Table
from dq_monitor.project.ingest_declarations import Feed
from dq_monitor.project.nodes import SOURCE_SYSTEM
from dq_monitor.warehouse import QueryError, Relation, StagingArea, Warehouse

# A row may change while a load is under way, and a system's clock may be in another zone.
_INCREMENTAL_OVERLAP = timedelta(days=1)
_NEWEST_CHANGE = """
    select max($changed_on) from $table
    where ($is_from_feed) and try_cast($changed_on as timestamptz) <= current_timestamp
"""
# The time from which changes are fetched, for each source system that is loaded incrementally.
_Watermarks = dict[str | None, date | datetime]


class ShrinkError(RunError):
    """The extract has so many fewer rows than the table that it is probably incomplete."""


class MissingColumnError(RunError):
    """The extract lacks a declared column."""


@dataclass(frozen=True)
class TableLoader:
    """Replaces a source table with the rows of all the files and feeds under its `ingest`."""

    table: Table
    warehouse: Warehouse
    project_dir: Path
    # A folder that is emptied before and after the load, so that a killed run's copy of the data goes soon.
    spool_dir: Path
    day: date
    time_zone: tzinfo
    sizes: SizeHistory
    # Whether a column is sensitive, in the table itself or in a view of it.
    is_sensitive: bool
    # The load that the table's present rows came from.
    last_load: Load | None = None
    accepts_shrink: bool = False
    full_refresh: bool = False
    # The declared columns that nothing uses. If the extract lacks one, it is NULL.
    unused_columns: Collection[str] = ()
    # It is held while the extract is read and typed, which loads that run side by side do one at a time.
    reading: AbstractContextManager[object] = field(default_factory=nullcontext)

    def run(self) -> tuple[Load, list[TableSize]]:
        """Loads the table. Call it in a transaction, so that a failure leaves the last good table."""
        assert self.table.relation
        shutil.rmtree(self.spool_dir, ignore_errors=True)
        self.spool_dir.mkdir(mode=0o700, parents=True)
        try:
            with self.warehouse.staging_area(self.spool_dir, self.table.relation.database) as staging:
                return self._load(staging)
        except QueryError as error:
            raise RunError(error_text(error, is_sensitive=self.is_sensitive)) from None
        finally:
            shutil.rmtree(self.spool_dir, ignore_errors=True)

    def _load(self, staging: StagingArea) -> tuple[Load, list[TableSize]]:
        table, warehouse = self.table, self.warehouse
        assert table.relation
        old_columns = warehouse.columns(table.relation) if warehouse.ownership([table.relation]) else {}
        declaration = _digest_of_declaration(table)
        feeds = [feed for feed in table.meta.ingest if isinstance(feed, Feed) and feed.changed_on]
        is_unchanged = old_columns and self.last_load and self.last_load.declaration == declaration
        watermarks = self._watermarks(feeds) if is_unchanged and not self.full_refresh else {}

        with self.reading:
            raws, dates, fingerprints = self._read(watermarks)
            staged = StagedTable(table, raws, staging, warehouse)
            if feeds:
                staged.check_key_is_unique([feed.source_system for feed in feeds])
        new_columns = [*staging.duckdb.columns(staged.relation), *(old_columns if watermarks else ())]
        notes = [*self._describe_drift(old_columns, new_columns), *self._describe_missing(raws)]
        if watermarks:
            staged.keep_rejects([raw.origin for raw in raws if raw.extract.source_system in watermarks])
        with staging.shared(staged.relation) if watermarks else nullcontext() as changes:
            merge = Merge(table, changes, watermarks, warehouse) if changes else None
            sizes = staged.count_rows(merge.count_kept_rows() if merge else {})
            if not self.accepts_shrink:
                notes += self._check_sizes(sizes, raws, max(self.day, *dates))
            staged.publish_rejects()
            if merge:
                merge.apply()
            else:
                staging.deliver(table.relation, staged.relation)

        loaded, rejected = sum(raw.rows for raw in raws), sum(raw.bad_lines.rows for raw in raws)
        notes += self._describe_left_out(rejected, staged.cells_rejected, describe_left_out(raws))
        load = Load(
            table.id,
            datetime.now(UTC),
            rows_in_source=loaded + rejected,
            rows_loaded=loaded,
            rows_rejected=rejected,
            cells_rejected=staged.cells_rejected,
            load_kind="incremental" if watermarks else "full",
            declaration=declaration,
            notes="\n".join(notes) or None,
            extract_date=self.day if daily_paths([table]) else None,
            data_date=min(dates),
            changed_on=max(dates),
            fingerprint=combine_fingerprints(fingerprints),
            file_count=len(raws),
            ends_with_line_break=all(raw.ends_with_line_break for raw in raws),
        )
        return load, sizes

    def _watermarks(self, feeds: list[Feed]) -> _Watermarks:
        """Finds each feed's newest change. A future date is a defect, and must not hide later changes."""
        watermarks, dialect = {}, self.warehouse.dialect
        for feed in feeds:
            assert feed.changed_on
            [(newest,)] = self.warehouse.query(
                _NEWEST_CHANGE,
                changed_on=dialect.quote(dialect.column_name(feed.changed_on)),
                table=self.table.relation,
                is_from_feed=is_from_systems([feed.source_system], dialect),
            )
            if newest:
                watermarks[feed.source_system] = newest - _INCREMENTAL_OVERLAP
        return watermarks

    def _read(self, watermarks: _Watermarks) -> tuple[list[RawTable], list[date], list[str | None]]:
        """Reads every file and feed. Also returns the date and fingerprint of each entry under `ingest`."""
        raws, seen = [], set()
        versions: list[tuple[date, str | None]] = []
        for entry in self.table.meta.ingest:
            if isinstance(entry, Feed):
                raws.append(self._fetch(entry, watermarks.get(entry.source_system)))
                _check_columns(self.table, raws[-1], self.unused_columns)
                versions.append((datetime.now(self.time_zone).date(), None))
                continue
            paths = find_files(entry.path, self.project_dir, self.day)
            for path in track(paths, "Reading files"):
                if (source := (path.resolve(), entry.member, entry.sheet, entry.source_system)) in seen:
                    raise RunError(
                        f"{path} would be loaded twice. Let only one path of its `ingest` match it."
                    )
                seen.add(source)
                for raw in read_file(path, entry, self.spool_dir):
                    is_inside = raw.path.is_relative_to(self.project_dir)
                    shown = raw.path.relative_to(self.project_dir) if is_inside else raw.path
                    raw.origin = shown.as_posix() + (f", sheet {entry.sheet}" if entry.sheet else "")
                    _check_columns(self.table, raw, self.unused_columns)
                    raws.append(raw)
            versions.append(fingerprint_files(entry.path, paths, self.day, self.time_zone))
        return raws, [day for day, _ in versions], [fingerprint for _, fingerprint in versions]

    def _fetch(self, feed: Feed, since: date | datetime | None) -> RawTable:
        # Its HTTP client takes a while to import.
        from dq_monitor.ingest.odata.reader import read_entities

        # A feed writes numbers and dates in the default formats.
        extract = Extract(path=feed.url, format="jsonl", source_system=feed.source_system)
        raw = RawTable(DataFile(Path(), Path()), extract, self.spool_dir)
        raw.origin = feed.url
        read_records(raw, read_entities(feed, key=self.table.meta.row_key, day=self.day, since=since))
        return raw

    def _check_sizes(self, sizes: list[TableSize], raws: list[RawTable], day: date) -> list[str]:
        """Refuses an extract that lost too many rows, in any source system or in all. Returns any notes."""
        table, last, symptom = self.table, self.last_load, ""
        # With a sign of truncation, even a small loss is refused. Many programs never end their last line,
        # so that is a sign only if the last extract did.
        if last and last.ends_with_line_break and not all(raw.ends_with_line_break for raw in raws):
            symptom = "stops in the middle of a line"
        elif last and len(raws) < (last.file_count or 0):
            symptom = f"comes in {plural(len(raws), 'file')} instead of {last.file_count}"
        for size in sizes:
            now, earlier = size.row_count, self.sizes.up_to(day, table.id, size.source_system)
            cause = f" and {symptom}" if symptom and now < earlier.last else ""
            if cause or earlier.doubts(now, table.meta.max_shrink, is_load=True):
                extract = f"The extract from {size.source_system}" if size.source_system else "The extract"
                state = f"has {plural(now, 'row')}" if now else "is empty"
                raise ShrinkError(
                    f"{extract} {state}{cause}, and the table has {earlier.last:,}, so the table is kept. "
                    f"If the extract is right, add `--accept-shrink {table.full_name}`."
                )
        note = f"The extract of {table.full_name} {symptom}, but has no fewer rows, and was loaded."
        return [note] if symptom else []

    def _describe_drift(self, old: Iterable[str], new: Iterable[str]) -> Iterator[str]:
        """Names the columns that came or went since the last load, or at the first since the declaration."""
        stored_name, table = self.warehouse.dialect.column_name, self.table
        declared, now = list(map(stored_name, table.columns)), list(map(stored_name, new))
        before = list(old or declared or now)
        known = {name.lower() for name in (*before, *declared, SOURCE_SYSTEM)}
        if added := [name for name in now if name.lower() not in known]:
            kind, names = ("new", listed(added)) if old else ("undeclared", listed(added, 5))
            yield f"{table.full_name} has {kind} columns, which were loaded: {names}."
        if gone := [name for name in before if name.lower() not in map(str.lower, now)]:
            yield f"{table.full_name} no longer has these undeclared columns: {listed(gone)}."

    def _describe_missing(self, raws: list[RawTable]) -> Iterator[str]:
        present = [{SOURCE_SYSTEM, *map(str.lower, raw.columns)} for raw in raws if raw.columns]
        if missing := [
            name for name in self.table.columns if not all(name.lower() in one for one in present)
        ]:
            yield f"{self.table.full_name} is empty in columns that its extract lacks: {listed(missing)}."

    def _describe_left_out(self, lines: int, cells: int, others: str) -> Iterator[str]:
        def place(relation: Relation | None) -> object:
            assert relation
            return (
                relation
                if relation.database == self.warehouse.database
                else self.warehouse.dialect.table(relation)
            )

        table = self.table
        if counted := [plural(n, what) for what, n in (("line", lines), ("cell", cells)) if n]:
            yield f"{table.full_name}: {' and '.join(counted)} could not be read. See {place(table.rejects)}."
        if others:
            yield f"{table.full_name}: left out {others}. See {place(table.left_out)}."


def _digest_of_declaration(table: Table) -> str:
    """Hashes the settings that decide how rows are fetched and typed. A change forces a full load."""
    keys = {"url", "sap_client", "source_system", "select", "filter", "time_slices", "changed_on"}
    feeds = [entry.model_dump(include=keys) for entry in table.meta.ingest]
    empty_values = {name: table.column_meta(name).empty_values for name in ("", *table.columns)}
    declared = [feeds, table.column_types, table.record_key, empty_values]
    return hashlib.sha256(repr(declared).encode()).hexdigest()[:16]


def _check_columns(table: Table, raw: RawTable, unused: Collection[str]) -> None:
    """Refuses a file or feed that lacks a needed column, or whose header was evidently misread."""
    present = {name.lower() for name in raw.columns}
    if not present:
        # JSON Lines and OData name their columns only in their rows, so an empty one has none.
        if not table.columns or raw.rows:
            raise RunError(f"{raw.origin} has no columns. Check that the extract is whole, and its `format`.")
        return
    if raw.extract.source_system:
        if SOURCE_SYSTEM in present:
            raise RunError(
                f"{raw.origin} has its own column {SOURCE_SYSTEM}. Remove `source_system` from the table's "
                "`ingest`."
            )
        present.add(SOURCE_SYSTEM)
    absent = [name for name in table.columns if name.lower() not in present]
    is_misread = len(absent) == len(table.columns)
    advice = _advice_on_header(list(raw.columns), raw.extract) if is_misread else None
    if missing := [
        name for name in absent if is_misread or not (name in unused or table.columns[name].optional)
    ]:
        raise MissingColumnError(
            f"{raw.origin} lacks the declared column{'s' if missing[1:] else ''} {listed(missing)}. "
            + (advice or "Correct the extract, or the source's `columns`.")
        )
    if advice:
        raise RunError(f"{raw.origin} does not read as a table. {advice}")


def _advice_on_header(names: list[str], extract: Extract) -> str | None:
    if extract.file_format == "csv" and not extract.separator and len(names) == 1:
        for separator in (";", "\t", "|"):
            if separator in names[0]:
                return f"Its one column name holds {separator!r}. Set `separator` under `ingest`."
    unnamed = sum(name.startswith("column_") for name in names)
    if "header_row" not in extract.model_fields_set and unnamed * 2 > len(names):
        return "Its first row names few of its columns. Set `header_row` under `ingest`."
    return None
