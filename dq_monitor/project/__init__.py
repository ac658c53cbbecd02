"""A user's dbt project. No other package imports dbt."""

import time
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from fnmatch import fnmatch
from functools import cached_property
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import urljoin

from dq_monitor.common.errors import ConfigError, RunError, UsageError
from dq_monitor.project import cache
from dq_monitor.project.column_sources import ColumnSources
from dq_monitor.project.declarations import Meta, Window
from dq_monitor.project.default_checks import default_checks
from dq_monitor.project.extracts import Extract
from dq_monitor.project.google_login import google_credentials
from dq_monitor.project.inheritance import upstream_of
from dq_monitor.project.location import locate
from dq_monitor.project.marks import sources_of_table, with_marks
from dq_monitor.project.monitors import Grain, Monitor
from dq_monitor.project.nodes import Compiled, DataTest, Table, TestRun, Tolerance
from dq_monitor.project.output import reports_dir
from dq_monitor.project.packages import stand_in_for_missing_packages
from dq_monitor.project.profile import (
    connect_through_dbt,
    first_target_on,
    list_targets,
    read_target,
    session_zone,
    written_zone,
)
from dq_monitor.project.seeds import read_labels
from dq_monitor.project.selection import options_of
from dq_monitor.project.settings import SETTINGS_FILE, read_settings
from dq_monitor.project.template import write_dm_project
from dq_monitor.warehouse import Warehouse, open_warehouse

if TYPE_CHECKING:
    from dq_monitor.project.dbt import Dbt

__all__ = [
    "Compiled",
    "DataTest",
    "Extract",
    "Grain",
    "Meta",
    "Monitor",
    "Project",
    "Table",
    "Tolerance",
    "Window",
    "google_credentials",
]


class Project:
    """dbt parses it when its tables or tests are first needed. Close the warehouse before dbt uses it."""

    def __init__(
        self,
        project_dir: Path | str | None = None,
        profiles_dir: Path | str | None = None,
        target: str | None = None,
        variables: str | None = None,
    ) -> None:
        self._location = locate(project_dir, profiles_dir, variables)
        self.folder = self._location.project_dir
        self.output_dir = self.folder / "output"
        self.target = read_target(self._location, target)
        self.default_target, self.target_names = list_targets(self._location)
        # What a command must be given to reach it again.
        self.options = {
            "project_dir": project_dir and self.folder,
            "profiles_dir": profiles_dir and self._location.profiles_dir,
            "target": target,
            "vars": variables,
        }
        self.settings = read_settings(self.folder, self.target.name)
        follows_dbt = written_zone(self.target) or not (self.folder / SETTINGS_FILE).exists()
        if follows_dbt and "time_zone" not in self.settings.model_fields_set:
            self.settings = self.settings.model_copy(update={"time_zone": session_zone(self.target)})
        # `dbt test` leaves it aside when it is given a selection.
        self.uses_default_selector = True
        self.domains = read_labels(self.folder, "domain")
        self.dimensions = read_labels(self.folder, "dimension")
        self._work_dir = self.folder / "target" / "dq" / self.target.name
        self._cache_path = self._work_dir / "parsed.pickle"
        self._is_offline = self._is_testing = False
        # Of the tests that dbt has just run.
        self._as_run: dict[str, Compiled] = {}

    @cached_property
    def reports_dir(self) -> Path:
        """Where the target's scorecards and exports go."""
        return reports_dir(self.output_dir, self.target.name, self.default_target)

    @property
    def exports_dir(self) -> Path:
        return self.reports_dir / "exports"

    @property
    def scorecard_path(self) -> Path:
        return self.reports_dir / "scorecard.html"

    def url_of(self, stored: str) -> str:
        """The history names a local file from the output folder on."""
        return urljoin(f"{self.output_dir.as_uri()}/", stored)

    @property
    def shares_drive_folder(self) -> bool:
        """Whether dq.yml gives another target the same one."""
        others = (read_settings(self.folder, name) for name in self.target_names if name != self.target.name)
        own = self.settings.drive
        return any(own and other.drive and other.drive.folder == own.folder for other in others)

    def offline_on_bigquery(self) -> "Project":
        """On this target or else the first on BigQuery, if there is one. dbt is kept from connecting."""
        name = self.target.name
        if self.target.engine != "bigquery" and find_spec("dbt.adapters.bigquery"):
            name = first_target_on("bigquery", self._location) or name
        project = Project(self.folder, self._location.profiles_dir, name, self._location.variables)
        project._is_offline = True
        return project

    def open_warehouse(self, *, read_only: bool = False) -> Warehouse:
        target = self.target
        if target.engine == "duckdb":
            target = replace(
                target, sign_in=lambda: connect_through_dbt(self.target, is_shared=self._is_testing)
            )
        return open_warehouse(target, self.settings.time_zone, read_only=read_only)

    @cached_property
    def tables(self) -> dict[str, Table]:
        return self._parsed.tables

    def treat_as_sensitive(self, columns: Iterable[tuple[str, str]]) -> None:
        """Each is a table's name and a column's. The tests keep the tables that they had."""
        ids = {table.name: table.id for table in self.tables.values() if table.standardizes}
        self.tables = with_marks(
            self.tables, [(ids[name], column) for name, column in columns if name in ids]
        )

    @property
    def warnings(self) -> list[str]:
        """About what is allowed, but probably not meant."""
        no_rules = (
            [] if self.tests else ["The project has no rules. Add a table with `dq add`, or write dbt tests."]
        )
        return [*self._parsed.warnings, *no_rules]

    @cached_property
    def tests(self) -> list[DataTest]:
        """The tests that are quality rules."""
        tests, selector = (
            [test for test in self._parsed.tests if test.meta.scored],
            self._parsed.default_selector,
        )
        if selector and self.uses_default_selector:
            selected = self._select(f"--selector {selector}")
            return [t for t in tests if t.id in selected or t.has_missing_table or not t.is_known_to_dbt]
        return tests

    @property
    def unit_test_count(self) -> int:
        return self._parsed.unit_test_count

    @property
    def default_selector(self) -> str | None:
        return self._parsed.default_selector

    @property
    def has_start_hooks(self) -> bool:
        return self._parsed.has_start_hooks

    @cached_property
    def default_checks(self) -> list[DataTest]:
        """For the tables that the rules name, and for the sources that those are built on."""
        named = {parent for test in self.tests for parent in test.parents}
        read = self.lineage(sorted(named))
        # An ephemeral model cannot be counted, so what it reads stands in for it.
        named |= {parent for table in read if not table.relation for parent in table.parents}
        return [
            check
            for table in read
            if table.relation and (table.kind == "source" or table.id in named)
            for check in default_checks(table, *self.responsible_for(table))
        ]

    def responsible_for(self, table: Table) -> tuple[str, str | None]:
        """Its domain and owner. A source often names neither, and then has those of its views."""
        views = self._views_by_origin.get(table.id, [])
        domains, owners = {view.domain for view in views}, {view.owner for view in views}
        is_named = table.meta.domain or table.domain in self._tested_domains or len(domains) != 1
        owner = table.owner or (owners.pop() if len(owners) == 1 else None)
        return table.domain if is_named else domains.pop(), owner

    def origin_of(self, table: Table) -> Table:
        """The source that it is built on alone, or else the table itself."""
        roots = [one for one in self.lineage([table.id]) if not one.parents]
        return roots[0] if len(roots) == 1 else table

    @cached_property
    def _views_by_origin(self) -> dict[str, list[Table]]:
        views = defaultdict(list)
        for table in {test.table.id: test.table for test in self.tests if test.table}.values():
            if (origin := self.origin_of(table)).id != table.id:
                views[origin.id].append(table)
        return views

    @cached_property
    def _tested_domains(self) -> set[str]:
        return {t.meta.domain or t.table.domain for t in self.tests if t.table and t.is_known_to_dbt}

    @cached_property
    def ingested_tables(self) -> list[Table]:
        by_relation: dict[object, Table] = {}
        for table in self.tables.values():
            if table.meta.ingest and table.relation:
                first = by_relation.setdefault(table.relation.folded(), table)
                if first is not table:
                    raise ConfigError(
                        f"Sources {first.full_name} and {table.full_name} would both load into "
                        f"{table.relation}. Give one of them another `identifier`."
                    )
        return list(by_relation.values())

    @cached_property
    def staged_tables(self) -> list[Table]:
        return [table for table in self._buildable(self.settings.stage) if table.id not in self._released_ids]

    @cached_property
    def released_tables(self) -> list[Table]:
        """The gold ones."""
        return [table for table in self._buildable(self.settings.release) if table.relation]

    def layer_of(self, table: Table) -> str:
        if table.kind == "source":
            return "bronze"
        if table.standardizes == "gold" or table.id in self._released_ids:
            return "gold"
        # In someone else's project, a folder of that name holds the tables that its health is about.
        is_silver = table.standardizes or (self.settings.stage and table.fqn[1:-1][:1] == ("silver",))
        return "silver" if is_silver else "staging"

    def reads_gold(self, test: DataTest) -> bool:
        return bool(self._released_ids) and any(
            t.id in self._released_ids for t in self.lineage(test.parents)
        )

    def select_tests(self, selection: str | None) -> list[DataTest]:
        if selection is None:
            return self.tests
        options = options_of(selection)
        selected = self._select(selection) if options else set()
        excluded = self._select(options["exclude"]) if "exclude" in options else set()

        def is_meant(test: DataTest, ids: set[str], option: str) -> bool:
            patterns = (word.removeprefix("fqn:") for word in options.get(option, "").split())
            return not ids.isdisjoint(test.parents) or any(fnmatch(test.name, one) for one in patterns)

        # dbt knows nothing of our own tests, and never selects one that refers to a missing table.
        tests = [
            test
            for test in self.tests
            if test.id in selected
            or (
                (test.has_missing_table or not test.is_known_to_dbt)
                and is_meant(test, selected, "select")
                and not is_meant(test, excluded, "exclude")
            )
        ]
        if not tests and not self.select_gold(selection):
            written = " ".join(
                f"--{name} '{value}'" for name, value in (options or {"select": selection}).items()
            )
            raise UsageError(f"{written} matches no rule. Try it with `dbt ls`.")
        return tests

    def select_gold(self, selection: str | None) -> list[Table]:
        """Those that a selection names themselves, whether or not they have rules."""
        selected = self._select(selection) if selection and selection.strip() else set()
        return [table for table in self.released_tables if table.id in selected]

    def lineage(self, table_ids: Iterable[str]) -> list[Table]:
        return upstream_of(table_ids, self.tables)

    def column_sources(self, table_ids: Iterable[str]) -> dict[str, ColumnSources]:
        """Of those that are made from others. Parsing traces only the models that a mark may reach."""
        tables, known = (
            [self.tables[one] for one in table_ids if self.tables[one].parents],
            self._parsed.sources,
        )
        if missing := [t.id for t in tables if not (t.column_sources or t.standardizes or t.id in known)]:
            known |= self._dbt.trace(self.tables, missing)
            cache.save(self._cache_path, self._parsed)
        return {table.id: known.get(table.id) or sources_of_table(table) for table in tables}

    def compile(self, node_ids: Iterable[str]) -> dict[str, Compiled]:
        known = self._parsed.compiled
        found = {node_id: self._as_run.get(node_id) or known.get(node_id) for node_id in node_ids}
        if missing := [node_id for node_id, compiled in found.items() if not compiled]:
            fresh = self._dbt.compile(missing, offline=self._is_offline)
            known |= {node_id: compiled for node_id, compiled in fresh.items() if compiled.is_stable}
            found |= fresh
            cache.save(self._cache_path, self._parsed)
        return {node_id: compiled for node_id, compiled in found.items() if compiled}

    @contextmanager
    def testing(self, test_ids: list[str]) -> Iterator[tuple[dict[str, TestRun], list[str]]]:
        """As `Dbt.testing`. Within it, those tests compile to what dbt ran, and the warehouse is dbt's."""
        with self._dbt.testing(test_ids) as (runs, errors):
            self._is_testing = True
            self._as_run = self._dbt.as_compiled({key: run.sql for key, run in runs.items() if run.sql})
            try:
                yield runs, errors
            finally:
                self._is_testing, self._as_run = False, {}

    def run_tests(self, test_ids: list[str]) -> dict[str, TestRun]:
        return self._dbt.run_tests(test_ids)

    def build(self, tables: Iterable[Table]) -> dict[str, str | None]:
        """Each table's error, or None if it has none."""
        # A selection is split at spaces, so one in a folder's name stands as a wildcard.
        return self._dbt.build(" ".join(f"fqn:{'.'.join(t.fqn).replace(' ', '?')}" for t in tables))

    def build_dm(self, warehouse: Warehouse) -> None:
        # dbt refuses to build into DM if it finds the schema stored as dm.
        schema = warehouse.spelling(self.settings.dm_schema)
        warehouse.close()
        folder = self._work_dir / "dm"
        write_dm_project(folder, schema)
        dm = self._start_dbt(folder, folder / "target")
        errors = [error for error in dm.build("fqn:*").values() if error]
        if errors:
            raise RunError(errors[0])

    @cached_property
    def _released_ids(self) -> set[str]:
        return {table.id for table in self.released_tables}

    def _buildable(self, selection: str | None) -> list[Table]:
        selected = self._select(selection) if selection else set()
        return [t for t in self.tables.values() if t.id in selected and t.kind in ("model", "seed")]

    def _select(self, selection: str) -> set[str]:
        if selection not in self._parsed.selections:
            self._parsed.selections[selection] = self._dbt.select(selection)
            cache.save(self._cache_path, self._parsed)
        return self._parsed.selections[selection]

    @cached_property
    def _parsed(self) -> cache.Parsed:
        context = repr([self._location, self.target.name])
        if cached := cache.load(self._cache_path, context):
            return cached
        stand_in_for_missing_packages(self.folder)
        started = time.time_ns()
        parsed = self._dbt.read()
        if parsed.is_stable and all(stat.st_ctime_ns <= started for _, stat in parsed.inputs.files()):
            parsed.fingerprint = parsed.inputs.fingerprint(context)
            cache.save(self._cache_path, parsed)
        return parsed

    @cached_property
    def _dbt(self) -> "Dbt":
        return self._start_dbt(self.folder, self._work_dir / "project").parse()

    def _start_dbt(self, folder: Path, work_dir: Path) -> "Dbt":
        # It takes seconds to import.
        from dq_monitor.project.dbt import Dbt

        return Dbt(self._location, self.target, folder, work_dir)
