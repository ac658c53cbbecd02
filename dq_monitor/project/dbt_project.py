"""Runs dbt on a project, and answers from the cache whenever that spares starting dbt."""

import re
import shutil
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from dq_monitor.project.cache import Parsed
from dq_monitor.project.dbt_internals import is_dbt_1_11
from dq_monitor.project.lineage import ColumnSources
from dq_monitor.project.location import PROJECT_FILE, Location, read_project_file
from dq_monitor.project.nodes import Compiled, Table, TestRun
from dq_monitor.project.settings import read_yaml
from dq_monitor.warehouse import Target

if TYPE_CHECKING:
    from dq_monitor.project.dbt import Dbt


class DbtProject:
    """A dbt project on one target, parsed when first needed. Close the warehouse before dbt uses it."""

    def __init__(self, location: Location, target: Target) -> None:
        self._location, self.folder, self.target = location, location.project_dir, target
        self._work_dir = self.folder / "target" / "dq" / target.name
        self._cache_path = self._work_dir / "parsed.json"
        self._is_offline = False
        # The tests that dbt has just run, with the SQL that it ran.
        self._as_run: dict[str, Compiled] = {}

    @cached_property
    def tables(self) -> dict[str, Table]:
        return self.parsed.tables

    def column_sources(self, table_ids: Iterable[str]) -> dict[str, ColumnSources]:
        """Returns the column lineage of each table that has parents, and traces what parsing has not."""
        tables = [self.tables[one] for one in table_ids if self.tables[one].parents]
        known = self.parsed.sources
        if missing := [t.id for t in tables if not (t.column_sources or t.standardizes or t.id in known)]:
            known |= self._dbt.trace(self.tables, missing)
            self.parsed.save(self._cache_path)
        return {table.id: known.get(table.id) or table.column_lineage for table in tables}

    def compile(self, node_ids: Iterable[str]) -> dict[str, Compiled]:
        known = self.parsed.compiled
        found = {node_id: self._as_run.get(node_id) or known.get(node_id) for node_id in node_ids}
        if missing := [node_id for node_id, compiled in found.items() if not compiled]:
            fresh = self._dbt.compile(missing, offline=self._is_offline)
            known |= {node_id: compiled for node_id, compiled in fresh.items() if compiled.is_stable}
            found |= fresh
            self.parsed.save(self._cache_path)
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
        # dbt splits a selection at spaces, so a wildcard stands in for a space in a folder's name.
        return self._dbt.build(" ".join(f"fqn:{'.'.join(t.fqn).replace(' ', '?')}" for t in tables))

    def _select(self, selection: str | None) -> set[str]:
        """Returns the ids of the nodes that a selection in dbt's syntax names. An empty one names none."""
        if not (selection and selection.strip()):
            return set()
        if selection not in self.parsed.selections:
            self.parsed.selections[selection] = self._dbt.select(selection)
            self.parsed.save(self._cache_path)
        return self.parsed.selections[selection]

    @cached_property
    def parsed(self) -> Parsed:
        """What dbt found in the project, from the cache if that still holds."""
        context = repr([self._location, self.target.name])
        if cached := Parsed.load(self._cache_path, context):
            return cached
        _stand_in_for_missing_packages(self.folder)
        started = time.time_ns()
        parsed = self._dbt.read()
        if parsed.is_stable and all(stat.st_ctime_ns <= started for _, stat in parsed.inputs.files()):
            parsed.fingerprint = parsed.inputs.fingerprint(context)
            parsed.save(self._cache_path)
        return parsed

    @cached_property
    def _dbt(self) -> "Dbt":
        return self._start_dbt(self.folder, self._work_dir / "project").parse()

    def _start_dbt(self, folder: Path, work_dir: Path) -> "Dbt":
        from dq_monitor.project.dbt import Dbt  # Importing dbt takes seconds.

        return Dbt(self._location, self.target, folder, work_dir)


def _stand_in_for_missing_packages(project_dir: Path) -> None:
    """Lets dbt parse without `dbt deps`. It only counts the installed packages, so empty ones will do."""

    def count(file: str) -> int:
        listing = read_yaml(project_dir / file) if (project_dir / file).exists() else None
        return len(listing.get("packages") or []) if isinstance(listing, dict) else 0

    wanted = count("packages.yml") + count("dependencies.yml")
    # Since 1.12, dbt counts by the lock, which also has the packages' own packages, and refuses a surplus.
    if not is_dbt_1_11():
        wanted = count("package-lock.yml") or wanted
    folder = project_dir / read_project_file(project_dir).get("packages-install-path", "dbt_packages")
    installed = {entry for entry in folder.glob("*") if entry.is_dir() and not entry.name.startswith("__")}
    ours = {entry for entry in installed if re.fullmatch(r"placeholder_\d+", entry.name)}
    needed = {folder / f"placeholder_{number}" for number in range(len(installed - ours), wanted)}
    for placeholder in ours - needed:
        shutil.rmtree(placeholder, ignore_errors=True)
    for placeholder in needed - ours:
        placeholder.mkdir(parents=True, exist_ok=True)
        (placeholder / PROJECT_FILE).write_text(f"name: {placeholder.name}\n", encoding="utf-8")
