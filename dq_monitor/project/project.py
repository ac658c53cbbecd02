"""A dbt project as dq sees it: its settings, its rules, its layers and its output folder."""

import re
from collections.abc import Iterable
from datetime import date, datetime
from fnmatch import fnmatch
from functools import cached_property
from pathlib import Path
from urllib.parse import quote, urljoin

import yaml
from more_itertools import map_reduce

from dq_monitor.common.errors import ConfigError, UsageError
from dq_monitor.common.files import atomic_open
from dq_monitor.project.builtin_tests import default_checks
from dq_monitor.project.dbt_project import DbtProject
from dq_monitor.project.lineage import letters_of
from dq_monitor.project.location import (
    first_dataplex_target,
    list_targets,
    locate,
    read_target,
    read_variables,
)
from dq_monitor.project.nodes import DataTest, Table, upstream_of
from dq_monitor.project.packages import edits_kept_aside
from dq_monitor.project.seeds import read_labels
from dq_monitor.project.sensitivity import with_sensitivity
from dq_monitor.project.settings import SETTINGS_FILE, read_settings
from dq_monitor.project.template import CORE
from dq_monitor.warehouse import Warehouse

# Names the target whose files lie at the top of the output folder, since the profile's default may change.
_TOP_TARGET_FILE = ".default-target"


class Project(DbtProject):
    """A user's project. The arguments are dbt's --project-dir, --profiles-dir, --target and --vars."""

    def __init__(
        self,
        project_dir: Path | str | None = None,
        profiles_dir: Path | str | None = None,
        target: str | None = None,
        variables: str | None = None,
    ) -> None:
        location = locate(project_dir, profiles_dir, variables)
        super().__init__(location, read_target(location, target))
        self.output_dir = self.folder / "output"
        self.default_target, self.target_names = list_targets(location)
        # The options that another command needs to reach this project again.
        self.options = {
            "project_dir": project_dir and self.folder,
            "profiles_dir": profiles_dir and location.profiles_dir,
            "target": target,
            "vars": variables,
        }
        follows_dbt = self.target.written_time_zone() or not (self.folder / SETTINGS_FILE).exists()
        # Another adapter has to connect to tell its zone, which `prepare_to_check` does.
        follows_dbt = follows_dbt and not self.target.is_only_read
        if follows_dbt and "time_zone" not in self.settings.model_fields_set:
            self._use_session_time_zone()
        # Like `dbt test`, a command that is given a selection turns this off.
        self.uses_default_selector = True
        self.domains = read_labels(self.folder, "domain")
        self.dimensions = read_labels(self.folder, "dimension")

    def _use_session_time_zone(self) -> None:
        self.settings = self.settings.model_copy(update={"time_zone": self.target.session_time_zone()})

    def prepare_to_check(self) -> None:
        """On any other adapter, takes the session's time zone, since dq sets none there."""
        if self.target.is_only_read:
            self._use_session_time_zone()

    @cached_property
    def reports_dir(self) -> Path:
        """The folder for this target's scorecards and exports."""
        claim, name = self.output_dir / _TOP_TARGET_FILE, self.target.name
        is_at_the_top = name == (claim.read_text("utf-8") if claim.is_file() else self.default_target)
        return self.output_dir if is_at_the_top else self.output_dir / "targets" / quote(name, safe="")

    @property
    def today(self) -> date:
        return datetime.now(self.settings.time_zone).date()

    @property
    def exports_dir(self) -> Path:
        return self.reports_dir / "exports"

    @property
    def scorecard_path(self) -> Path:
        return self.reports_dir / "scorecard.html"

    def url_of(self, stored: str) -> str:
        """Returns the URL of a file that the history names, which may be relative to the output folder."""
        return urljoin(f"{self.output_dir.as_uri()}/", stored)

    @property
    def shares_drive_folder(self) -> bool:
        """Whether dq.yml gives another target the same folder on Google Drive."""
        others = (read_settings(self.folder, name) for name in self.target_names if name != self.target.name)
        own = self.settings.drive
        return any(own and other.drive and other.drive.folder == own.folder for other in others)

    @property
    def scans_on_dataplex(self) -> bool:
        return self.settings.scanner == "dataplex" and self.target.supports_dataplex

    def on_target(self, name: str) -> "Project":
        return Project(self.folder, self._location.profiles_dir, name, self._location.variables)

    def offline_for_dataplex(self) -> "Project":
        """Returns the project on a target that Dataplex can scan, if any, with dbt kept from connecting."""
        other = None if self.target.supports_dataplex else first_dataplex_target(self._location)
        project = self.on_target(other or self.target.name)
        project._is_offline = True
        return project

    def open_warehouse(self, *, read_only: bool = False) -> Warehouse:
        return self.target.open(self.settings.time_zone, read_only=read_only)

    def for_dm(self, schema: str) -> "Project":
        """Returns the project that builds DM: this one if it lists dq's package, or else the package itself.

        `schema` is spelt as it is stored, since dbt refuses to build into DM if it finds dm.
        """
        if self.dm_models and schema == self.settings.dm_schema:
            return self
        variables = yaml.safe_dump(read_variables(self._location.variables) | {"dq_dm_schema": schema})
        other = Project(self.folder, self._location.profiles_dir, self.target.name, variables)
        other._work_dir, other.on_log_line = other._work_dir / "dm", self.on_log_line
        if not self.dm_models:
            other._dbt_dir = other._work_dir / CORE
        return other

    @cached_property
    def dm_models(self) -> list[Table]:
        """The models that the model step builds. A project that does not list dq's package has none."""
        return [table for table in self.tables.values() if table.is_in_dm]

    @property
    def dm_tests(self) -> list[DataTest]:
        return [test for test in self.parsed.tests if self._is_about_dm(test)]

    def _is_about_dm(self, test: DataTest) -> bool:
        """A singular test that also reads other tables is a rule about those, unless it is not scored."""
        tested = [test.table.id] if test.kind and test.table else test.parents
        in_dm = [self.parsed.tables[one].is_in_dm for one in tested]
        return test.is_known_to_dbt and any(in_dm) and (all(in_dm) or not test.meta.scored)

    def by_table_id(self, columns: Iterable[tuple[str, str]]) -> list[tuple[str, str]]:
        """Turns (name of a standardized table, column) into (its id, column), and skips unknown tables."""
        ids = {table.name: table.id for table in self.tables.values() if table.standardizes}
        return [(ids[name], column) for name, column in columns if name in ids]

    def treat_as_sensitive(self, columns: Iterable[tuple[str, str]]) -> None:
        """Makes each (table name, column) sensitive in `tables`. The tests keep the tables that they had."""
        self.tables = with_sensitivity(self.tables, self.by_table_id(columns))

    @property
    def warnings(self) -> list[str]:
        """Messages about what is allowed, but probably not meant."""
        no_rules = "The project has no rules. Add a table with `dq add`, or write dbt tests."
        return [*self.parsed.warnings, *edits_kept_aside(self.folder), *([] if self.tests else [no_rules])]

    @cached_property
    def tests(self) -> list[DataTest]:
        """The tests that are quality rules."""
        tests = [test for test in self.parsed.tests if test.meta.scored and not self._is_about_dm(test)]
        if self.parsed.default_selector and self.uses_default_selector:
            selected = self.select_nodes(f"--selector {self.parsed.default_selector}")
            return [test for test in tests if test.id in selected or not test.is_selectable]
        return tests

    def select_tests(self, selection: str | None, *, may_be_empty: bool = False) -> list[DataTest]:
        """Returns the rules that a selection names, or all of them if there is no selection."""
        if selection is None:
            return self.tests
        options = options_of(selection)
        selected, excluded = self.select_nodes(selection), self.select_nodes(options.get("exclude"))

        def is_named(test: DataTest, ids: set[str], option: str) -> bool:
            patterns = (word.removeprefix("fqn:") for word in options.get(option, "").split())
            return not ids.isdisjoint(test.parents) or any(fnmatch(test.name, one) for one in patterns)

        # A test that dbt cannot select is matched by its tables, or by its name.
        others = (t for t in self.tests if not t.is_selectable and is_named(t, selected, "select"))
        wanted = selected | {test.id for test in others if not is_named(test, excluded, "exclude")}
        tests = [test for test in self.tests if test.id in wanted]
        if not (tests or may_be_empty or self.select_gold(selection)):
            written = (f"--{name} '{value}'" for name, value in (options or {"select": selection}).items())
            raise UsageError(
                f"{' '.join(written)} matches no rule. Give a rule's or a table's name, or try the "
                "selection with `dbt ls`."
            )
        return tests

    def select_gold(self, selection: str | None) -> list[Table]:
        """Returns the gold tables that a selection names, whether or not they have rules."""
        return [table for table in self.released_tables if table.id in self.select_nodes(selection)]

    @cached_property
    def default_checks(self) -> list[DataTest]:
        """The checks on each table that a rule names, and on the sources that those are built on."""
        named = {parent for test in self.tests for parent in test.parents}
        read = self.lineage(sorted(named))
        # An ephemeral model cannot be counted, so what it reads stands in for it.
        named |= {parent for table in read if not table.relation for parent in table.parents}
        checked = (one for one in read if one.relation and (one.kind == "source" or one.id in named))
        return [
            check
            for table in checked
            for check in default_checks(
                table, *self.responsible_for(table), has_profile=self.has_profile(table)
            )
        ]

    @cached_property
    def columns_of_sensitive_tests(self) -> set[tuple[str, str]]:
        """Each as its table's id and its letters_of."""
        marked = (test for test in self.parsed.tests if test.meta.sensitive)
        return {(test.table.id, letters_of(test.column)) for test in marked if test.table and test.column}

    def has_profile(self, table: Table) -> bool:
        """Returns whether its values are profiled. A source with only load rules leaves that to a view."""
        has_view = any(view.relation for view in self._views_by_origin.get(table.id, []))
        kinds = self._is_about_a_load_by_table.get(table.id, [])
        return table.meta.profile and bool(kinds) and not (has_view and all(kinds))

    @cached_property
    def _is_about_a_load_by_table(self) -> dict[str | None, list[bool]]:
        return map_reduce(
            self.tests, lambda test: test.table.id if test.table else None, lambda test: test.is_about_a_load
        )

    def responsible_for(self, table: Table) -> tuple[str, str | None]:
        """Returns a table's domain and owner. A source that names neither has those of its views."""
        views = self._views_by_origin.get(table.id, [])
        domains, owners = {view.domain for view in views}, {view.owner for view in views}
        is_named = table.meta.domain or table.domain in self._tested_domains or len(domains) != 1
        owner = table.owner or (owners.pop() if len(owners) == 1 else None)
        return table.domain if is_named else domains.pop(), owner

    @cached_property
    def _views_by_origin(self) -> dict[str, list[Table]]:
        tested = {test.table.id: test.table for test in self.tests if test.table}.values()
        views = (table for table in tested if self.origin_of(table).id != table.id)
        return map_reduce(views, lambda view: self.origin_of(view).id)

    @cached_property
    def _tested_domains(self) -> set[str]:
        return {t.meta.domain or t.table.domain for t in self.tests if t.table and t.is_known_to_dbt}

    def lineage(self, table_ids: Iterable[str]) -> list[Table]:
        return upstream_of(table_ids, self.tables)

    def origin_of(self, table: Table) -> Table:
        """Returns the only source that a table is built on, or the table itself if it has several."""
        roots = [one for one in self.lineage([table.id]) if not one.parents]
        return roots[0] if len(roots) == 1 else table

    @cached_property
    def ingested_tables(self) -> list[Table]:
        """The bronze tables, which dq loads from files and feeds."""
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
        """The tables that the stage step builds."""
        return [table for table in self._buildable(self.settings.stage) if table.id not in self._gold_ids]

    @cached_property
    def released_tables(self) -> list[Table]:
        """The gold tables, which the release step builds."""
        return [table for table in self._buildable(self.settings.release) if table.relation]

    def layer_of(self, table: Table) -> str:
        if table.kind == "source":
            return "bronze"
        if table.standardizes == "gold" or table.id in self._gold_ids:
            return "gold"
        # A folder called silver counts only if dq builds it. Otherwise its tables are scored like any others.
        is_silver = table.standardizes or (self.settings.stage and table.fqn[1:-1][:1] == ("silver",))
        return "silver" if is_silver else "staging"

    def reads_gold(self, test: DataTest) -> bool:
        return bool(self._gold_ids) and any(t.id in self._gold_ids for t in self.lineage(test.parents))

    @cached_property
    def _gold_ids(self) -> set[str]:
        return {table.id for table in self.released_tables}

    def _buildable(self, selection: str | None) -> list[Table]:
        selected = self.select_nodes(selection)
        tables = (table for table in self.tables.values() if table.id in selected and not table.is_in_dm)
        return [table for table in tables if table.kind in ("model", "seed")]


def claim_top_folder(output_dir: Path, target: str) -> None:
    """Reserves the top of the output folder for this target's files, unless another target has it."""
    if not (output_dir / _TOP_TARGET_FILE).exists():
        with atomic_open(output_dir / _TOP_TARGET_FILE) as file:
            file.write(target)


def selection_of(select: str | None, exclude: str | None = None, selector: str | None = None) -> str | None:
    """Joins dbt's three options into one text: `a b`, `a b --exclude c` or `--selector name`."""
    if selector and (select or exclude):
        raise UsageError("--selector takes the place of --select and --exclude. Leave those out.")
    parts = [select, exclude and f"--exclude {exclude}", selector and f"--selector {selector}"]
    return " ".join(filter(None, parts)) or select


def options_of(selection: str | None) -> dict[str, str]:
    """Splits such a text again: `a --exclude c` gives `{"select": "a", "exclude": "c"}`."""
    select, *rest = re.split(r"(?:^| )--(exclude|selector) ", selection or "")
    return ({"select": select} if select.strip() else {}) | dict(zip(rest[::2], rest[1::2], strict=True))
