"""Loads each extract into its source table, for the ingest step. A table that fails keeps its rows."""

import shutil
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from threading import Lock
from uuid import uuid4

from dq_monitor.common.errors import RunError, TransientFault
from dq_monitor.common.temporary_folder import remove_abandoned_folders
from dq_monitor.history import OpenAttempt
from dq_monitor.history.records import Load, TableSize
from dq_monitor.history.table_sizes import SizeHistory
from dq_monitor.ingest.loader import MissingColumnError, ShrinkError, TableLoader
from dq_monitor.pipeline.context import RunContext
from dq_monitor.privacy.policy import readable_rejects
from dq_monitor.project import Table
from dq_monitor.project.usage import unused_columns
from dq_monitor.warehouse import side_by_side, together


class Ingestion:
    """One attempt at the ingest step. Its tables may be loaded one by one, in any order, before it ends."""

    def __init__(self, context: RunContext, attempt: OpenAttempt) -> None:
        self._context, self._attempt = context, attempt
        history, project = context.history, context.project
        loads, self._sizes = together(context.warehouse, history.last_loads, lambda: SizeHistory(history))
        self._last_loads: dict[str, Load] = loads.succeeded
        # The last try at each table, by its id.
        self._tried: dict[str, Load] = {}
        # What an engine without transactions stores at the end, in one job for all tables.
        self._unstored: dict[str, tuple[Load, Sequence[TableSize]]] = {}
        self._spool_dir, self._reading = project.output_dir / f".{project.target.name}.spool", Lock()
        # A killed run or `dq add` leaves its copy of a file behind.
        shutil.rmtree(self._spool_dir, ignore_errors=True)
        remove_abandoned_folders(project.output_dir)
        if not context.warehouse.has_transactions:
            # A kill could leave new rows under an old date, so a load counts as failed until it is stored.
            now = datetime.now(UTC)
            attempt.add([Load(table.id, now, "Its load has not ended.") for table in context.tables_to_load])

    def load(self, tables: Sequence[Table]) -> None:
        """Loads those that are not loaded yet. Of several errors it raises one that may pass, if any."""
        done = {table_id for table_id, load in self._tried.items() if not load.error}
        if errors := self._try_all([table for table in tables if table.id not in done]):
            raise max(errors, key=lambda error: isinstance(error, TransientFault))

    def finish(self) -> list[str]:
        """Loads the tables that have not been tried, and returns the failures of all."""
        context = self._context
        tables = context.tables_to_load
        self._try_all([table for table in tables if table.id not in self._tried])
        ended = self._unstored.values()
        self._attempt.add([load for load, _ in ended], [size for _, sizes in ended for size in sizes])
        loads = [(table, self._tried[table.id]) for table in tables]
        context.notes += [note for _, load in loads for note in (load.notes or "").splitlines()]
        return [f"{table.full_name} did not load: {load.error}" for table, load in loads if load.error]

    def _try_all(self, tables: Sequence[Table]) -> list[RunError]:
        try:
            return list(filter(None, side_by_side(self._context.warehouse, self._try, tables, "Loading")))
        finally:
            with suppress(OSError):
                self._spool_dir.rmdir()

    def _try(self, table: Table) -> RunError | None:
        """Loads a table, or records why it did not load and returns that. It raises if even that fails."""
        try:
            self._tried[table.id] = self._replace_despite_drift(table)
        except RunError as error:
            failed = Load(table.id, datetime.now(UTC), str(error), has_shrunk=isinstance(error, ShrinkError))
            self._record(failed, [])
            self._tried[table.id] = failed
            return error
        return None

    def _record(self, load: Load, sizes: Sequence[TableSize]) -> None:
        if self._context.warehouse.has_transactions:
            self._attempt.add([load], sizes)
        else:
            self._unstored[load.table_id] = load, sizes

    def _replace_despite_drift(self, table: Table) -> Load:
        try:
            return self._replace(table)
        except MissingColumnError:
            # Finding what is used takes dbt, so it waits until a column is missing.
            with self._reading:
                self._context.warehouse.close()
                unused = unused_columns(self._context.project, table)
            if not unused:
                raise
        return self._replace(table, unused)

    def _replace(self, table: Table, unused: Collection[str] = ()) -> Load:
        """Replaces the table and records its load, in one transaction if the engine has them."""
        context, project = self._context, self._context.project
        loader = TableLoader(
            table,
            context.warehouse,
            project.folder,
            self._spool_dir / uuid4().hex,
            context.day,
            project.settings.time_zone,
            self._sizes,
            is_sensitive=readable_rejects(table, project) is not None,
            last_load=self._last_loads.get(table.id),
            accepts_shrink=context.accepts_shrink(table),
            full_refresh=context.request.full_refresh or context.run.full_refresh,
            unused_columns=unused,
            reading=self._reading,
        )
        with context.warehouse.transaction():
            load, sizes = loader.run()
            extract_date = context.day if context.is_backfill else load.extract_date
            loaded_for = None if context.run.grain else context.day
            self._record(replace(load, extract_date=extract_date, loaded_for=loaded_for), sizes)
        return load
