"""Runs dbt on a project, and answers from the cache whenever that spares starting dbt."""

import re
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from copy import copy
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from dq_monitor.project.cache import Parsed
from dq_monitor.project.lineage import ColumnSources
from dq_monitor.project.location import Location, list_targets
from dq_monitor.project.nodes import Compiled, LogLine, Table, TestRun
from dq_monitor.project.packages import core_files, install, install_packages
from dq_monitor.project.settings import read_settings
from dq_monitor.warehouse import Target

if TYPE_CHECKING:
    from dq_monitor.project.dbt import Dbt


class DbtProject:
    """A dbt project on one target, parsed when first needed. Close the warehouse before dbt uses it."""

    def __init__(self, location: Location, target: Target) -> None:
        self._location, self.folder, self.target = location, location.project_dir, target
        self.settings = read_settings(self.folder, target.name)
        self._work_dir = self.folder / "target" / "dq" / target.name
        # The folder that dbt parses. It differs where dq's package is built as a project of its own.
        self._dbt_dir = self.folder
        self._is_offline = False
        # dbt's --state.
        self.state_dir: Path | None = None
        self._by_state: dict[str, set[str]] = {}
        # It gets each line of dbt's log while dbt builds or tests, on any of dbt's threads.
        self.on_log_line: Callable[[LogLine], None] | None = None
        # The tests that dbt has just run, with the SQL that it ran.
        self._as_run: dict[str, Compiled] = {}

    @property
    def _cache_path(self) -> Path:
        return self._work_dir / "parsed.json"

    @property
    def dbt_work_dir(self) -> Path:
        """dbt's target path under dq."""
        return self._work_dir / "project"

    @property
    def checkpoint_dir(self) -> Path:
        return self._work_dir / "checkpoints"

    def save_cache(self) -> None:
        self.parsed.save(self._cache_path)

    @contextmanager
    def saving_what_is_read(self) -> Iterator[None]:
        """Saves the cache after the block, if that has read any test's SQL anew."""
        readings = self.parsed.may_have_condition, self.parsed.traced_tests
        before = tuple(map(copy, readings))
        yield
        if readings != before:
            self.save_cache()

    @cached_property
    def tables(self) -> dict[str, Table]:
        return self.parsed.tables

    def column_sources(self, table_ids: Iterable[str]) -> dict[str, ColumnSources]:
        """Returns the column lineage of each table that has parents, and traces what parsing has not."""
        tables = [self.tables[one] for one in table_ids if self.tables[one].parents]
        known = self.parsed.sources
        if missing := [t.id for t in tables if not (t.column_sources or t.standardizes or t.id in known)]:
            known |= self._dbt.trace(self.tables, missing)
            self.save_cache()
        return {table.id: known.get(table.id) or table.column_lineage for table in tables}

    def compile(self, node_ids: Iterable[str]) -> dict[str, Compiled]:
        known = self.parsed.compiled
        found = {node_id: self._as_run.get(node_id) or known.get(node_id) for node_id in node_ids}
        if missing := [node_id for node_id, compiled in found.items() if not compiled]:
            fresh = self._dbt.compile(missing, offline=self._is_offline)
            known |= {node_id: compiled for node_id, compiled in fresh.items() if compiled.is_stable}
            found |= fresh
            self.save_cache()
        return {node_id: compiled for node_id, compiled in found.items() if compiled}

    @contextmanager
    def testing(self, test_ids: list[str]) -> Iterator[tuple[dict[str, TestRun], list[str]]]:
        """Runs `dbt test`, as `Dbt.testing` does. Within the block, those tests compile to what dbt ran."""
        with self._dbt.testing(test_ids) as (runs, errors):
            self._as_run = self._dbt.as_compiled({key: run.sql for key, run in runs.items() if run.sql})
            try:
                yield runs, errors
            finally:
                self._as_run = {}

    def run_tests(self, test_ids: list[str]) -> dict[str, TestRun]:
        return self._dbt.run_tests(test_ids)

    def build(self, tables: Iterable[Table]) -> dict[str, str | None]:
        """Builds models and seeds. Returns each one's error by its id, or None if it has none."""
        return self._dbt.build(list(tables))

    def select_nodes(self, selection: str | None) -> set[str]:
        """Returns the ids of the nodes that a selection in dbt's syntax names. An empty one names none."""
        if not (selection and selection.strip()):
            return set()
        # What is selected by a state may change without an edit to the project.
        if self.state_dir and re.search(r"state:|result:|source_status:|--selector ", selection):
            if selection not in self._by_state:
                self._by_state[selection] = self._dbt.select(selection, self.state_dir)
            return self._by_state[selection]
        if selection not in self.parsed.selections:
            self.parsed.selections[selection] = self._dbt.select(selection)
            self.save_cache()
        return self.parsed.selections[selection]

    @cached_property
    def parsed(self) -> Parsed:
        """What dbt found in the project, from the cache if that still holds."""
        context = repr([self._location, self.target.name])
        if cached := Parsed.load(self._cache_path, context):
            return cached
        self.install_packages()
        started = time.time_ns()
        parsed = self._dbt.read()
        if parsed.is_stable and all(stat.st_ctime_ns <= started for _, stat in parsed.inputs.files()):
            parsed.fingerprint = parsed.inputs.fingerprint(context)
            parsed.save(self._cache_path)
        return parsed

    def install_packages(self) -> None:
        if self._dbt_dir == self.folder:
            targets = list_targets(self._location)[1]
            install_packages(self.folder, {t: read_settings(self.folder, t).dm_schema for t in targets})
        else:
            install(core_files({}), self._dbt_dir, self.folder)

    @cached_property
    def _dbt(self) -> "Dbt":
        return self._start_dbt().parse()

    def _start_dbt(self) -> "Dbt":
        from dq_monitor.project.dbt import Dbt  # Importing dbt takes seconds.

        zone = self.settings.time_zone
        return Dbt(self._location, self.target, zone, self._dbt_dir, self.dbt_work_dir, self._log)

    def _log(self, line: LogLine) -> None:
        if self.on_log_line:
            self.on_log_line(line)
