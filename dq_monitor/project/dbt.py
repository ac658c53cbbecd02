"""Runs dbt in this process, quietly, and untouched by the environment's dbt flags."""

import json
import logging
import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, chdir, contextmanager, suppress
from copy import deepcopy
from datetime import date
from functools import cached_property, partial
from pathlib import Path
from typing import Any, Self
from zoneinfo import ZoneInfo

from dbt.cli.main import dbtRunner

from dq_monitor.common.errors import ConfigError, DqError, RunError
from dq_monitor.common.progress import Count, counting, track
from dq_monitor.project import dbt_internals
from dq_monitor.project.cache import Inputs, Parsed
from dq_monitor.project.dbt_errors import explained
from dq_monitor.project.lineage import ColumnSources, trace_models
from dq_monitor.project.location import (
    PROFILES_FILE,
    PROJECT_FILE,
    Location,
    from_environment,
    read_project_file,
)
from dq_monitor.project.macros import Macros, code_of, has_settings_of_the_moment
from dq_monitor.project.manifest import ManifestReader
from dq_monitor.project.nodes import NEEDS_CONNECTION, Compiled, LogLine, Table, TestRun
from dq_monitor.project.packages import LISTED_AT
from dq_monitor.project.project import options_of
from dq_monitor.project.settings import SETTINGS_FILE
from dq_monitor.project.template import CORE
from dq_monitor.warehouse import Target

_ROOT_FILES = (
    "packages.yml",
    "dependencies.yml",
    "package-lock.yml",
    "selectors.yml",
    "vars.yml",
    "catalogs.yml",
    ".dbtignore",
    SETTINGS_FILE,
)
_EXCERPT = re.compile(r"\n\s*LINE \d+:")
# What `dq init` of 0.1.0 wrote. It was dq's own limit, and no longer holds.
_VERSIONS_OF_0_1_0 = [">=1.11.0", "<1.12.0"]
_LOG_LEVELS = {"info": logging.INFO, "warn": logging.WARNING, "error": logging.ERROR}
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
    """The commands of one dbt project: the user's, or dq's package. Both run under the user's profile."""

    def __init__(
        self,
        location: Location,
        target: Target,
        time_zone: ZoneInfo,
        project_dir: Path,
        work_dir: Path,
        log: Callable[[LogLine], None],
    ) -> None:
        self._time_zone = time_zone
        self._location, self._target, self._work_dir, self._log = location, target, work_dir, log
        is_of_0_1_0 = (project_dir / SETTINGS_FILE).exists() and read_project_file(project_dir).get(
            "require-dbt-version"
        ) == _VERSIONS_OF_0_1_0
        self._flags = (
            f"--project-dir={project_dir}",
            f"--profiles-dir={location.profiles_dir}",
            f"--profile={location.profile}",
            f"--target={target.name}",
            f"--target-path={work_dir}",
            f"--log-path={work_dir}",
            *([f"--vars={location.variables}"] if location.variables else []),
            *(["--no-version-check"] if is_of_0_1_0 else []),
            *_QUIET,
        )
        self._manifest: Any = None

    def parse(self) -> Self:
        """Parses the project for all later commands."""
        # From 1.12 on, dbt's own cache misses an edit that changes only spaces, as in 'a  b'.
        options = [] if dbt_internals.is_dbt_1_11() else ["--no-partial-parse"]
        with self._session():
            self._manifest = self._invoke("parse", *options, error_type=ConfigError)
            self._config = dbt_internals.adapter(self._target.engine).config
            projects = self._config.load_dependencies()
        # dbt's parse cache remembers where each seed lay, also when the project is copied or moved.
        for node in self._manifest.nodes.values():
            if node.resource_type == "seed":
                node.root_path = projects[node.package_name].project_root
        return self

    @cached_property
    def _macros(self) -> Macros:
        return Macros(self._manifest, self._config)

    def read(self) -> Parsed:
        """Returns what dq needs to know of the parsed project, in a form that can be cached."""
        nodes = ManifestReader(self._manifest, self._config, self._macros, self._render_models, self._target)
        parsed = Parsed(nodes.tables, nodes.tests, nodes.warnings, self._inputs())
        parsed.has_start_hooks = any(map(_is_start_hook, self._manifest.nodes.values()))
        parsed.name = self._config.project_name
        parsed.macro_names = _macro_names(self._manifest, parsed.name)
        parsed.unit_test_count = len(self._manifest.unit_tests)
        parsed.default_selector = self._config.get_default_selector_name()
        parsed.is_stable = not has_settings_of_the_moment(self._manifest, self._macros, parsed.inputs)
        if not parsed.is_stable:
            # A setting reads the clock, and dbt's own cache would keep today's value too.
            (self._work_dir / "partial_parse.msgpack").unlink(missing_ok=True)
        return parsed

    def select(self, selection: str, state_dir: Path | None = None) -> set[str]:
        """Returns the ids of the nodes that a selection in dbt's syntax names."""
        options = [word for name, value in options_of(selection).items() for word in (f"--{name}", value)]
        if indirect := from_environment("INDIRECT_SELECTION"):
            options.append(f"--indirect-selection={indirect}")
        options += [f"--state={state_dir}"] if state_dir else []
        lines = self._invoke(
            "ls", *options, "--output=json", "--output-keys=unique_id", error_type=ConfigError
        )
        return {json.loads(line)["unique_id"] for line in lines}

    def build(self, tables: Sequence[Table]) -> dict[str, str | None]:
        """Builds models and seeds, and runs no test. Returns each one's error, or None if it has none."""
        # dbt splits a selection at spaces, so a wildcard stands in for a space in a folder's name.
        selection = " ".join(f"fqn:{'.'.join(t.fqn).replace(' ', '?')}" for t in tables)
        command = ["build", "--select", selection, "--resource-type=model", "--resource-type=seed"]
        results = self._run(command, "Building", len(tables))
        # A skipped model needs no error of its own, since it lies below one that failed.
        return {r.node.unique_id: _cause(r.message) if r.status == "error" else None for r in results}

    @contextmanager
    def testing(self, test_ids: Sequence[str]) -> Iterator[tuple[dict[str, TestRun], list[str]]]:
        """Runs `dbt test` with its on-run-start hooks. Yields each test's run, and the hooks' errors."""
        nodes, own = self._manifest.nodes, self._config.project_name
        # A package such as Elementary needs its end hooks to keep baselines and to drop scratch tables.
        hooks = [
            key
            for key, node in nodes.items()
            if _is_start_hook(node)
            or (test_ids and node.resource_type == "operation" and node.package_name != own)
        ]
        chosen = {key: fresh_copy(nodes[key]) for key in (*hooks, *test_ids) if key in nodes}
        if not test_ids:
            # dbt runs no hook unless it has a test to run.
            idle = fresh_copy(
                next(n for n in nodes.values() if n.resource_type == "test" and n.config.enabled)
            )
            idle.raw_code, idle.depends_on.nodes = "select 1 as one limit 0", []
            chosen[idle.unique_id] = idle
        with self._connected():
            runs = self._test(chosen)
            errors = [
                run.message or "" for key, run in runs.items() if key in hooks and run.status == "error"
            ]
            yield {key: runs[key] for key in test_ids if key in runs}, errors

    def run_tests(self, test_ids: Iterable[str]) -> dict[str, TestRun]:
        """Runs `dbt test` without any hook."""
        return self._test({test_id: fresh_copy(self._manifest.nodes[test_id]) for test_id in test_ids})

    def _test(self, chosen: dict[str, Any]) -> dict[str, TestRun]:
        """Runs the chosen nodes, by letting them stand in the manifest for all of its tests and hooks."""
        for node in chosen.values():
            if node.resource_type == "test":
                # dq keeps the failing rows itself, and masks them.
                node.config.store_failures, node.config.store_failures_as = False, None
        nodes = self._manifest.nodes
        others = {key: node for key, node in nodes.items() if node.resource_type not in ("test", "operation")}
        self._manifest.nodes = others | chosen
        try:
            command = ["test", "--select=resource_type:test", "--indirect-selection=empty"]
            results = self._run(command, "Testing with dbt", len(chosen))
        finally:
            self._manifest.nodes = nodes
        return {
            r.node.unique_id: TestRun(str(r.status), r.failures or 0, _cause(r.message), r.node.compiled_code)
            for r in results
        }

    def compile(self, node_ids: Sequence[str], *, offline: bool = False) -> dict[str, Compiled]:
        with self._compiler(offline=offline) as compiler:
            return {node_id: compiler.compile(node_id) for node_id in track(node_ids, "Compiling")}

    def as_compiled(self, sqls: Mapping[str, str]) -> dict[str, Compiled]:
        """Renders only the arguments of tests that dbt has run, and takes their SQL as given."""
        with self._compiler(offline=False) as compiler:
            return {test_id: compiler.compile(test_id, sql) for test_id, sql in sqls.items()}

    def trace(self, tables: Mapping[str, Table], model_ids: list[str]) -> dict[str, ColumnSources]:
        """Returns where each model's columns come from."""
        return trace_models(tables, self._render_models(model_ids), self._target.dialect.name)

    def _render_models(self, node_ids: list[str]) -> dict[str, list[str | None]]:
        # It stays offline, since their tables may not exist yet, and a run may hold the database.
        with self._compiler(offline=True) as compiler:
            return {node_id: compiler.render_model(node_id) for node_id in track(node_ids, "Compiling")}

    @contextmanager
    def _compiler(self, *, offline: bool) -> Iterator["NodeCompiler"]:
        with self._session(), (adapter := self._adapter()).connection_named("compile"):
            if offline:
                connection = adapter.connections.get_thread_connection()
                connection.handle, connection.state = _NoConnection(), "open"
            with dbt_internals.remembering_columns(adapter):
                yield NodeCompiler(self._manifest, adapter.config, self._macros)

    def _adapter(self) -> Any:
        # With a manifest at hand, parsing only sets the adapter up for this project again.
        self._invoke("parse")
        return dbt_internals.adapter(self._target.engine)

    def _inputs(self) -> Inputs:
        """Returns the files, folders and environment variables on which the parsed project depends."""
        root, config = self._location.project_dir, self._config
        paths = {root / name for name in (*_ROOT_FILES, config.packages_install_path)}
        paths |= {
            self._location.profiles_dir / PROFILES_FILE,
            *(one / ".env" for one in (root, *root.parents)),
        }
        folders = {root / LISTED_AT}
        for project in config.load_dependencies().values():
            if project.project_name not in ("dbt", f"dbt_{self._target.engine}"):
                home = root / project.project_root
                paths.add(home / PROJECT_FILE)
                folders |= {home / part for part in (*project.all_source_paths, *project.docs_paths)}
        variables = {*self._manifest.env_vars, *config.project_env_vars, *config.profile_env_vars}
        variables |= {"DBT_INDIRECT_SELECTION", "DBT_ENGINE_INDIRECT_SELECTION"}
        return Inputs(*(tuple(sorted(map(str, found))) for found in (paths, folders, variables)))

    def _run(self, command: list[str], activity: str, node_count: int) -> Any:
        """Invokes a command that gives a result for each node."""
        with self._connected(), counting(activity, node_count) as count:
            results = self._invoke(*command, callbacks=[partial(self._on_event, count)])
        for result in results:
            # dbt may connect anew for each node, and then reports a locked database as that node's error.
            self._target.raise_if_locked(result.message or "")
        return results

    def _on_event(self, count: Count, event: Any) -> None:
        if event.info.name == "NodeFinished":
            count.advance()
        # Below these levels, dbt logs each statement, and a macro may have put values into one.
        if (level := _LOG_LEVELS.get(event.info.level)) and event.info.msg.strip():
            node_id = getattr(getattr(event.data, "node_info", None), "unique_id", None)
            text = dbt_internals.without_secrets(_EXCERPT.split(event.info.msg)[0])
            self._log(LogLine(event.info.name, level, text, node_id))

    def _invoke(
        self, *command: str, error_type: type[DqError] = RunError, callbacks: Sequence[Any] = ()
    ) -> Any:
        with self._session():
            outcome = dbtRunner(self._manifest, list(callbacks)).invoke([*command, *self._flags])
        if not (error := outcome.exception):
            return outcome.result
        if isinstance(error, KeyboardInterrupt):
            raise error
        self._target.raise_if_locked(str(error))
        raise explained(error, self._location.project_dir, error_type)

    @contextmanager
    def _connected(self) -> Iterator[None]:
        with ExitStack() as stack:
            with self._session():
                stack.enter_context(self._target.shared_with_dbt(self._config.credentials, self._time_zone))
            yield

    @contextmanager
    def _session(self) -> Iterator[None]:
        """Hides the environment's dbt flags while the block runs, and closes dbt's connections after it."""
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
    """Stands in for the adapter's connection, which would sign in even to be closed."""

    def close(self) -> None:
        pass

    def __getattr__(self, name: str) -> None:
        raise RunError(NEEDS_CONNECTION)


def _cause(message: str | None) -> str:
    """Returns dbt's message on one line, without the excerpt of SQL that the engine adds."""
    return " ".join(_EXCERPT.split(message or "")[0].split())


def _macro_names(manifest: Any, root: str) -> dict[str, str]:
    """Of two with one name, the project's own counts."""
    prefixes = {"dbt_expectations": "dbt_expectations.", CORE: f"{CORE}.", root: ""}
    return {
        macro.name.removeprefix("test_"): prefix + macro.name.removeprefix("test_")
        for package, prefix in prefixes.items()
        for macro in manifest.macros.values()
        if macro.package_name == package and macro.name.startswith(("test_", "dq_sap_", "dq_column"))
    }


def _is_start_hook(node: Any) -> bool:
    return bool(node.resource_type == "operation" and "on-run-start" in node.tags)


class NodeCompiler:
    def __init__(self, manifest: Any, config: Any, macros: Macros) -> None:
        self._manifest, self._config, self._macros = manifest, config, macros

    def compile(self, node_id: str, sql: str | None = None) -> Compiled:
        """Renders a node's arguments, and its SQL unless that is given."""
        node = fresh_copy(self._manifest.nodes[node_id])
        code, may_quote_data = code_of(node), False
        problem = arguments = None
        try:
            rendered, compiled_sql = dbt_internals.node_compiler(node, self._manifest, self._config)
            arguments = _plain(rendered)
            sql = sql or compiled_sql()
        except Exception as error:  # A macro can raise anything.
            problem = dbt_internals.message_of(error)
            may_quote_data = not dbt_internals.is_from_jinja(error)
        # An ephemeral model's own code is pasted in, so it is as volatile as that.
        is_stable = not node.extra_ctes and not self._macros.is_volatile(code)
        pasted = (self._manifest.nodes[cte.id].raw_code for cte in node.extra_ctes)
        is_repeatable = self._macros.is_repeatable([*code, *pasted])
        return Compiled(sql, problem, arguments, is_stable, may_quote_data, is_repeatable)

    def render_model(self, node_id: str) -> list[str | None]:
        """Returns a model's SQL for a first build, and for later ones if it is incremental."""
        is_incremental = self._manifest.nodes[node_id].config.materialized == "incremental"
        return [self._render(node_id, is_later=is_later) for is_later in sorted({False, is_incremental})]

    def _render(self, node_id: str, *, is_later: bool) -> str | None:
        """Returns None for a Python model, and for Jinja that fails or needs the warehouse."""
        node, context = deepcopy(self._manifest.nodes[node_id]), {"is_incremental": lambda: is_later}
        with suppress(Exception):  # A macro can raise anything.
            if node.language == "sql":
                return dbt_internals.rendered_sql(node, self._manifest, self._config, context)
        return None


def fresh_copy(node: Any) -> Any:
    """Returns a copy to compile, since dbt changes a node as it compiles it."""
    copy = deepcopy(node)
    copy.extra_ctes_injected = False
    return copy


def _plain(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return value if value is None or type(value) in (bool, int, float, date) else str(value)
