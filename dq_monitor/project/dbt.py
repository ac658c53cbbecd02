"""Runs dbt in this process, quietly, and untouched by the environment's dbt flags."""

import json
import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import chdir, contextmanager
from pathlib import Path
from typing import Any, Self

from dbt.adapters.duckdb.connections import DuckDBConnectionManager
from dbt.adapters.factory import get_adapter_by_type
from dbt.cli.main import cli, dbtRunner

from dq_monitor.errors import ConfigError, DqError, Fault
from dq_monitor.project.cache import Inputs, Parsed
from dq_monitor.project.column_sources import ColumnSources
from dq_monitor.project.compiler import NodeCompiler
from dq_monitor.project.lineage import trace_models
from dq_monitor.project.location import PROFILES_FILE, PROJECT_FILE, Location
from dq_monitor.project.manifest import ManifestReader
from dq_monitor.project.nodes import NEEDS_CONNECTION, Compiled, Table
from dq_monitor.warehouse import Target
from dq_monitor.warehouse.duck import held_open

_ROOT_FILES = ("packages.yml", "dependencies.yml", "package-lock.yml", "selectors.yml", ".dbtignore")
_QUIET = (
    "--log-level=none",
    "--log-level-file=none",
    "--no-print",
    "--no-write-json",
    "--no-send-anonymous-usage-stats",
    "--no-use-colors",
    "--no-fail-fast",
)


class Dbt:
    """One dbt project. It runs under the user's profile even if it is not the user's project."""

    def __init__(self, location: Location, target: Target, project_dir: Path, work_dir: Path) -> None:
        self._location = location
        self._engine, self._database_file = target.engine, target.connection.get("path", "")
        self._flags = (
            f"--project-dir={project_dir}",
            f"--profiles-dir={location.profiles_dir}",
            f"--profile={location.profile}",
            f"--target={target.name}",
            f"--target-path={work_dir}",
            f"--log-path={work_dir}",
            *_QUIET,
        )
        self._manifest: Any = None

    def parse(self) -> Self:
        """Once for all that follows. Only a build can do without."""
        with self._session():
            self._manifest = self._invoke(["parse"], ConfigError)
            self._config = get_adapter_by_type(self._engine).config
            # dbt's parse cache remembers where each seed lay, also when the project is copied or moved.
            homes = {name: one.project_root for name, one in self._config.load_dependencies().items()}
            for node in self._manifest.nodes.values():
                if node.resource_type == "seed":
                    node.root_path = homes[node.package_name]
        return self

    def read(self) -> Parsed:
        nodes = ManifestReader(self._manifest, self._config, self._render_models)
        return Parsed(nodes.tables, nodes.tests, nodes.warnings, self._inputs())

    def select(self, selection: str) -> set[str]:
        """The ids of the nodes that a selection in dbt's syntax names."""
        with self._session():
            lines = self._invoke(
                ["ls", "--select", selection, "--output=json", "--output-keys=unique_id"], ConfigError
            )
        return {json.loads(line)["unique_id"] for line in lines}

    def build(self, selection: str) -> dict[str, str | None]:
        """Builds models and seeds, and runs no test. Gives each one's error, or None if it has none."""
        with self._session():
            results = self._invoke(
                ["build", "--select", selection, "--resource-type=model", "--resource-type=seed"], Fault
            )
        for result in results:
            self._refuse_if_locked_out(result.message or "")
        # One that was skipped lies below one that failed.
        return {r.node.unique_id: _cause(r.message) if r.status == "error" else None for r in results}

    def compile(self, node_ids: Iterable[str], *, offline: bool = False) -> dict[str, Compiled]:
        with self._compiler(offline=offline) as compiler:
            return {node_id: compiler.compile(node_id) for node_id in node_ids}

    def trace(self, tables: Mapping[str, Table], model_ids: list[str]) -> dict[str, ColumnSources]:
        return trace_models(tables, self._render_models(model_ids), self._engine)

    def _render_models(self, node_ids: list[str]) -> dict[str, list[str | None]]:
        # Their tables may not exist yet, and a run may hold the database.
        with self._compiler(offline=True) as compiler:
            return {node_id: compiler.render_model(node_id) for node_id in node_ids}

    @contextmanager
    def _compiler(self, *, offline: bool) -> Iterator[NodeCompiler]:
        with self._session():
            # With a manifest at hand, this only sets the adapter up for the project again.
            self._invoke(["parse"], Fault)
            adapter = get_adapter_by_type(self._engine)
            compiler = NodeCompiler(self._manifest, adapter.config)
            with adapter.connection_named("compile"):
                if offline:
                    connection = adapter.connections.get_thread_connection()
                    connection.handle, connection.state = _NoConnection(), "open"
                yield compiler

    def _inputs(self) -> Inputs:
        root = self._location.project_dir
        config = self._config
        paths = {root / name for name in (*_ROOT_FILES, config.packages_install_path)}
        paths.add(self._location.profiles_dir / PROFILES_FILE)
        folders = set()
        for project in config.load_dependencies().values():
            if project.project_name not in ("dbt", f"dbt_{self._engine}"):
                home = root / project.project_root
                paths.add(home / PROJECT_FILE)
                folders |= {home / part for part in (*project.all_source_paths, *project.docs_paths)}
        variables = {*self._manifest.env_vars, *config.project_env_vars, *config.profile_env_vars}
        return Inputs(*(tuple(sorted(map(str, found))) for found in (paths, folders, variables)))

    def _invoke(self, command: Sequence[str], failure: type[DqError]) -> Any:
        outcome = dbtRunner(manifest=self._manifest).invoke([*command, *self._flags])
        if isinstance(outcome.exception, KeyboardInterrupt):
            raise outcome.exception
        if isinstance(error := outcome.exception, UnicodeDecodeError):
            # dbt does not say which file it was reading.
            files = (path for path in Path().glob("*/**/*") if path.suffix in (".csv", ".sql", ".yml"))
            found = next((path for path in files if path.read_bytes().startswith(error.object)), "A file")
            raise ConfigError(f"{found} is not UTF-8 text. Save it as UTF-8.")
        if outcome.exception:
            self._refuse_if_locked_out(str(outcome.exception))
            raise failure(f"dbt: {outcome.exception}")
        return outcome.result

    def _refuse_if_locked_out(self, error: str) -> None:
        """dbt opens the file anew for each model, and gives the refusal as that model's error."""
        if "Could not set lock" in error:
            raise held_open(self._database_file, error)

    @contextmanager
    def _session(self) -> Iterator[None]:
        # DBT_EMPTY, for one, would silently build empty tables.
        hidden = {name: os.environ.pop(name) for name in _flag_variables() if name in os.environ}
        try:
            # Relative paths in a profile start at the user's project.
            with chdir(self._location.project_dir):
                yield
        finally:
            os.environ.update(hidden)
            DuckDBConnectionManager.close_all_connections()


class _NoConnection:
    """In place of the adapter's own, which signs in even to be closed."""

    def close(self) -> None:
        pass

    def __getattr__(self, name: str) -> None:
        raise Fault(NEEDS_CONNECTION)


def _cause(message: str) -> str:
    """Without the excerpt of SQL that the engine adds."""
    return " ".join(re.split(r"\n\s*LINE \d+:", message)[0].split())


def _flag_variables() -> set[str]:
    options = [option for command in cli.commands.values() for option in command.params]
    listed = [[o.envvar] if isinstance(o.envvar, str) else o.envvar or [] for o in options]
    return {name for names in listed for name in names}
