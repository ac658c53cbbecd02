"""Loads extracts and feeds into their source tables."""

import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, date, datetime, tzinfo
from functools import partial
from pathlib import Path

from dq_monitor.common.errors import RunError, plural
from dq_monitor.history import Load, TableSize
from dq_monitor.history.table_sizes import SizeHistory
from dq_monitor.ingest import guards, increments
from dq_monitor.ingest.draft import Arrival, Draft
from dq_monitor.ingest.part import PartWriter
from dq_monitor.ingest.paths import find_files, names_day
from dq_monitor.ingest.readers import read_file
from dq_monitor.ingest.readers.records import read_entities_into
from dq_monitor.ingest.stamps import Stamp, combined, stamp_files
from dq_monitor.privacy.policy import error_text
from dq_monitor.project import Extract, Table
from dq_monitor.project.feeds import Feed
from dq_monitor.warehouse import QueryError, StagingArea, Warehouse


@dataclass(frozen=True)
class Loading:
    """One table's load."""

    table: Table
    warehouse: Warehouse
    project_dir: Path
    # It is emptied before and after, so that a killed run leaves no copy of the data for long.
    spool_dir: Path
    day: date
    time_zone: tzinfo
    sizes: SizeHistory
    # Whether any of its columns is, in itself or in a view.
    is_sensitive: bool
    # The load that its rows are from.
    last_load: Load | None = None
    accepts_shrink: bool = False
    full_refresh: bool = False

    def run(self) -> tuple[Load, list[TableSize]]:
        """Call it in a transaction, so that on a fault the last good table stays."""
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
        old_columns = warehouse.columns(table.relation) if warehouse.ownership([table.relation]) else None
        declaration = increments.digest_of_declaration(table)
        feeds = [feed for feed in table.meta.ingest if isinstance(feed, Feed) and feed.changed_on]
        is_unchanged = self.last_load and self.last_load.declaration == declaration
        since = {
            feed.source_system: moment
            for feed in (feeds if old_columns and is_unchanged and not self.full_refresh else [])
            if (moment := increments.changed_since(table, feed, warehouse))
        }

        arrivals, stamps = self._read(since)
        newest = max(stamp.data_date for stamp in stamps)
        ends_with_line_break = all(stamp.ends_with_line_break for stamp in stamps)
        draft = Draft(table, arrivals, staging)
        if feeds:
            increments.check_key(table, draft, [feed.source_system for feed in feeds], staging.duckdb)
        if since:
            increments.keep_unchanged_rows(table, draft, since, warehouse, staging)
        sizes = guards.count_rows(table, draft.relation, staging.duckdb)
        sign = guards.sign_of_loss(self.last_load, len(arrivals), ends_with_line_break=ends_with_line_break)
        if not self.accepts_shrink:
            before = partial(self.sizes.up_to, max(self.day, newest), table.id)
            guards.check_sizes(table, sizes, before, sign)
        notes = guards.describe_drift(
            table, old_columns, staging.duckdb.columns(draft.relation), warehouse.dialect
        )
        if sign and not self.accepts_shrink:
            notes.append(f"The extract of {table.full_name} {sign}, but has no fewer rows, and was loaded.")
        draft.put_in_place(warehouse)

        loaded, rejected = sum(a.part.rows for a in arrivals), sum(a.part.bad_lines for a in arrivals)
        notes += self._describe_left_out(rejected, draft.cells_rejected, sum(a.part.totals for a in arrivals))
        load = Load(
            table.id,
            datetime.now(UTC),
            rows_in_source=loaded + rejected,
            rows_loaded=loaded,
            rows_rejected=rejected,
            cells_rejected=draft.cells_rejected,
            load_kind="incremental" if since else "full",
            declaration=declaration,
            notes="\n".join(notes) or None,
            extract_date=self.day if any(stamp.is_dated for stamp in stamps) else None,
            data_date=min(stamp.data_date for stamp in stamps),
            changed_on=newest,
            fingerprint=combined([stamp.fingerprint for stamp in stamps]),
            file_count=len(arrivals),
            ends_with_line_break=ends_with_line_break,
        )
        return load, sizes

    def _read(self, since: dict[str | None, date | datetime]) -> tuple[list[Arrival], list[Stamp]]:
        arrivals: list[Arrival] = []
        stamps, seen = [], set()

        def take(arrival: Arrival) -> None:
            guards.check_columns(self.table, arrival)
            arrivals.append(arrival)

        for number, extract in enumerate(self.table.meta.ingest):
            if isinstance(extract, Feed):
                take(self._fetch(extract, since.get(extract.source_system), self.spool_dir / str(number)))
                stamps.append(Stamp(datetime.now(self.time_zone).date()))
                continue
            paths = find_files(extract.path, self.project_dir, self.day)
            for path in paths:
                if (source := (path.resolve(), extract.sheet, extract.source_system)) in seen:
                    raise RunError(
                        f"{path} would be loaded twice. Let only one path of its `ingest` match it."
                    )
                seen.add(source)
                shown = path.relative_to(self.project_dir) if path.is_relative_to(self.project_dir) else path
                origin = shown.as_posix() + (f", sheet {extract.sheet}" if extract.sheet else "")
                take(
                    Arrival(
                        origin, extract, read_file(path, extract, self.spool_dir / f"{number}_{len(seen)}")
                    )
                )
            stamps.append(stamp_files(extract, paths, self.day, self.time_zone))
        return arrivals, stamps

    def _fetch(self, feed: Feed, since: date | datetime | None, spool_stem: Path) -> Arrival:
        # Its HTTP client takes a while to import.
        from dq_monitor.ingest.odata import read_entities

        entities = read_entities(feed, key=self.table.meta.row_key, day=self.day, since=since)
        part = read_entities_into(entities, PartWriter(spool_stem, feed.url))
        return Arrival(
            feed.url, Extract(path=feed.url, format="jsonl", source_system=feed.source_system), part
        )

    def _describe_left_out(self, lines: int, cells: int, totals: int) -> Iterator[str]:
        assert self.table.rejects
        name, place = self.table.full_name, str(self.table.rejects)
        if self.table.rejects.database != self.warehouse.database:
            place = self.warehouse.dialect.table(self.table.rejects)
        if counted := [plural(n, what) for what, n in (("line", lines), ("cell", cells)) if n]:
            yield f"{name}: {' and '.join(counted)} could not be read. See {place}."
        if totals:
            yield f"{name}: left out {plural(totals, 'row')} of totals."


def has_only_daily_paths(table: Table) -> bool:
    """If not, loading it for a past date may bring later rows. A month's file can be renewed each week."""
    return all(isinstance(extract, Extract) and names_day(extract.path) for extract in table.meta.ingest)


def daily_paths(tables: list[Table]) -> list[str]:
    extracts = [extract for table in tables for extract in table.meta.ingest]
    return [extract.path for extract in extracts if isinstance(extract, Extract) and names_day(extract.path)]
