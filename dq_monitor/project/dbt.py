"""Runs dbt in this process, quietly, and untouched by the environment's dbt flags."""

import json
import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, chdir, contextmanager
from importlib.metadata import version
from pathlib import Path
from typing import Any, Self

from dbt.cli.main import dbtRunner

from dq_monitor.common.errors import ConfigError, DqError, RunError
from dq_monitor.project import dbt_internals
from dq_monitor.project.cache import Inputs, Parsed
from dq_monitor.project.column_sources import ColumnSources
from dq_monitor.project.compiler import NodeCompiler, fresh_copy
from dq_monitor.project.lineage import trace_models
from dq_monitor.project.location import PROFILES_FILE, PROJECT_FILE, Location, from_environment
from dq_monitor.project.manifest import ManifestReader
from dq_monitor.project.nodes import NEEDS_CONNECTION, Compiled, Table, TestRun
from dq_monitor.project.selection import options_of
from dq_monitor.project.volatility import has_settings_of_the_moment
from dq_monitor.warehouse import Target

_ROOT_FILES = (
    "packages.yml",
    "dependencies.yml",
    "package-lock.yml",
    "selectors.yml",
    "vars.yml",
    "catalogs.yml",
    ".dbtignore",
)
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
        self._target, self._engine = target, target.engine
        self._flags = (
            f"--project-dir={project_dir}",
            f"--profiles-dir={location.profiles_dir}",
            f"--profile={location.profile}",
            f"--target={target.name}",
            f"--target-path={work_dir}",
            f"--log-path={work_dir}",
            *([f"--vars={location.variables}"] if location.variables else []),
            *_QUIET,
        )
        self._work_dir = work_dir
        self._manifest: Any = None

    def parse(self) -> Self:
        """Once for all that follows. Only a build can do without."""
        with self._session():
            # From 1.12 on, dbt's own cache misses an edit that changes only spaces, as in 'a  b'.
            is_cache_sound = version("dbt-core").startswith("1.11.")
            self._manifest = self._invoke(
                ["parse", *([] if is_cache_sound else ["--no-partial-parse"])], ConfigError
            )
            self._config = dbt_internals.adapter(self._engine).config
            # dbt's parse cache remembers where each seed lay, also when the project is copied or moved.
            homes = {name: one.project_root for name, one in self._config.load_dependencies().items()}
            for node in self._manifest.nodes.values():
                if node.resource_type == "seed":
                    node.root_path = homes[node.package_name]
        return self

    def read(self) -> Parsed:
        nodes = ManifestReader(self._manifest, self._config, self._render_models)
        parsed = Parsed(nodes.tables, nodes.tests, nodes.warnings, self._inputs())
        parsed.has_start_hooks = any(map(_is_start_hook, self._manifest.nodes.values()))
        parsed.unit_test_count = len(self._manifest.unit_tests)
        parsed.default_selector = self._config.get_default_selector_name()
        parsed.is_stable = not has_settings_of_the_moment(self._manifest, self._config, parsed.inputs)
        if not parsed.is_stable:
            # dbt's own cache would keep today's too.
            (self._work_dir / "partial_parse.msgpack").unlink(missing_ok=True)
        return parsed

    def select(self, selection: str) -> set[str]:
        """The ids of the nodes that a selection in dbt's syntax names."""
        indirect = from_environment("INDIRECT_SELECTION")
        with self._session():
            options = [word for name, value in options_of(selection).items() for word in (f"--{name}", value)]
            options += [f"--indirect-selection={indirect}"] if indirect else []
            lines = self._invoke(["ls", *options, "--output=json", "--output-keys=unique_id"], ConfigError)
        return {json.loads(line)["unique_id"] for line in lines}

    def build(self, selection: str) -> dict[str, str | None]:
        """Builds models and seeds, and runs no test. Gives each one's error, or None if it has none."""
        with self._session():
            results = self._invoke(
                ["build", "--select", selection, "--resource-type=model", "--resource-type=seed"], RunError
            )
        for result in results:
            self._target.raise_if_locked(result.message or "")
        # One that was skipped lies below one that failed.
        return {r.node.unique_id: _cause(r.message) if r.status == "error" else None for r in results}

    @contextmanager
    def testing(self, test_ids: Sequence[str]) -> Iterator[tuple[dict[str, TestRun], list[str]]]:
        """Runs `dbt test` with its on-run-start hooks. Gives each test's run, and the hooks' errors."""
        nodes, wanted = self._manifest.nodes, set(test_ids)
        chosen = {
            key: fresh_copy(node) for key, node in nodes.items() if key in wanted or _is_start_hook(node)
        }
        if test_ids:
            # A package such as Elementary keeps its tests' baselines there, and drops their scratch tables.
            own = self._config.project_name
            chosen |= {
                key: fresh_copy(n)
                for key, n in nodes.items()
                if n.resource_type == "operation" and n.package_name != own
            }
        else:
            # dbt runs no hook unless it has a test to run.
            idle = fresh_copy(
                next(n for n in nodes.values() if n.resource_type == "test" and n.config.enabled)
            )
            idle.raw_code, idle.depends_on.nodes = "select 1 as one limit 0", []
            chosen[idle.unique_id] = idle
        with ExitStack() as stack:
            with self._session():
                self._invoke(["parse"], RunError)
                credentials = dbt_internals.adapter(self._engine).config.credentials
                stack.enter_context(self._target.shared_with_dbt(credentials))
            runs = self._test(chosen)
            errors = [
                run.message or ""
                for key, run in runs.items()
                if nodes[key].resource_type == "operation" and run.status == "error"
            ]
            yield {key: runs[key] for key in test_ids if key in runs}, errors

    def run_tests(self, test_ids: Iterable[str]) -> dict[str, TestRun]:
        """Without any hook."""
        return self._test({test_id: fresh_copy(self._manifest.nodes[test_id]) for test_id in test_ids})

    def _test(self, chosen: dict[str, Any]) -> dict[str, TestRun]:
        """They stand in the manifest, for one command, in place of all its tests and hooks."""
        for node in chosen.values():
            if node.resource_type == "test":
                # dq keeps the failing rows itself, and masks them.
                node.config.store_failures, node.config.store_failures_as = False, None
        nodes = self._manifest.nodes
        self._manifest.nodes = {
            k: n for k, n in nodes.items() if n.resource_type not in ("test", "operation")
        } | chosen
        try:
            with self._session():
                results = self._invoke(
                    ["test", "--select=resource_type:test", "--indirect-selection=empty"], RunError
                )
        finally:
            self._manifest.nodes = nodes
        for result in results:
            self._target.raise_if_locked(result.message or "")
        return {
            r.node.unique_id: TestRun(
                str(r.status), r.failures or 0, _cause(r.message or ""), r.node.compiled_code
            )
            for r in results
        }

    def compile(self, node_ids: Iterable[str], *, offline: bool = False) -> dict[str, Compiled]:
        with self._compiler(offline=offline) as compiler:
            return {node_id: compiler.compile(node_id) for node_id in node_ids}

    def as_compiled(self, sqls: Mapping[str, str]) -> dict[str, Compiled]:
        """Of tests that dbt has run, with their SQL."""
        with self._compiler(offline=False) as compiler:
            return {test_id: compiler.compile(test_id, sql) for test_id, sql in sqls.items()}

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
            self._invoke(["parse"], RunError)
            adapter = dbt_internals.adapter(self._engine)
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
        paths |= {
            self._location.profiles_dir / PROFILES_FILE,
            *(one / ".env" for one in (root, *root.parents)),
        }
        folders = set()
        for project in config.load_dependencies().values():
            if project.project_name not in ("dbt", f"dbt_{self._engine}"):
                home = root / project.project_root
                paths.add(home / PROJECT_FILE)
                folders |= {home / part for part in (*project.all_source_paths, *project.docs_paths)}
        variables = {*self._manifest.env_vars, *config.project_env_vars, *config.profile_env_vars}
        variables |= {"DBT_INDIRECT_SELECTION", "DBT_ENGINE_INDIRECT_SELECTION"}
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
            self._target.raise_if_locked(str(outcome.exception))
            raise failure(f"dbt: {outcome.exception}")
        return outcome.result

    @contextmanager
    def _session(self) -> Iterator[None]:
        # DBT_EMPTY, for one, would silently build empty tables.
        hidden = {name: os.environ.pop(name) for name in dbt_internals.flag_variables() if name in os.environ}
        try:
            # Relative paths in a profile start at the user's project.
            with chdir(self._location.project_dir):
                yield
        finally:
            os.environ.update(hidden)
            self._target.close_dbt_connections()


class _NoConnection:
    """In place of the adapter's own, which signs in even to be closed."""

    def close(self) -> None:
        pass

    def __getattr__(self, name: str) -> None:
        raise RunError(NEEDS_CONNECTION)


def _cause(message: str) -> str:
    """Without the excerpt of SQL that the engine adds."""
    return " ".join(re.split(r"\n\s*LINE \d+:", message)[0].split())


def _is_start_hook(node: Any) -> bool:
    return bool(node.resource_type == "operation" and "on-run-start" in node.tags)
