"""Reads the rules out of dbt's manifest: its tests, and what else a table declares."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any

from dq_monitor.common.errors import ConfigError, listed, suggest
from dq_monitor.project import dbt_internals
from dq_monitor.project.declarations import Meta
from dq_monitor.project.freshness_tests import freshness_test
from dq_monitor.project.load_tests import load_tests
from dq_monitor.project.macros import Macros, code_of
from dq_monitor.project.monitor_tests import monitor_tests
from dq_monitor.project.node_settings import folder_levels, read_lesser_meta, settings_of, unquoted
from dq_monitor.project.nodes import DataTest, Table, Tolerance
from dq_monitor.project.references import is_only_a_table, names_a_disabled_table, table_named
from dq_monitor.project.responsibility import default_domain, default_owner, group_of, owner_in

_TEST_SETTINGS = ("where", "severity", "warn_if", "error_if", "limit", "fail_calc", "meta", "tags", "enabled")


class TestReader:
    def __init__(self, manifest: Any, config: Any, macros: Macros, tables: Mapping[str, Table]) -> None:
        self._manifest, self._config, self._macros, self._tables = manifest, config, macros, tables
        self._groups = {group.name: group for group in manifest.groups.values()}
        self.warnings: list[str] = []

    def read(self) -> list[DataTest]:
        nodes = self._manifest.nodes.values()
        tests = [self._test(node) for node in nodes if node.resource_type == "test" and self._is_a_rule(node)]
        tests += self._freshness_tests()
        for table in self._tables.values():
            tests += load_tests(table, table.file) if table.rejects else []
            tests += monitor_tests(table, table.file, self._tables)
        return tests

    def _is_a_rule(self, test: Any) -> bool:
        """dbt skips a test whose table is disabled or unknown. An unknown one may be the user's typo."""
        is_own = test.package_name == self._config.project_name
        return bool(test.config.enabled or (is_own and not names_a_disabled_table(test, self._manifest)))

    def _freshness_tests(self) -> list[DataTest]:
        tests, unjudged = [], defaultdict(list)
        is_overridden = any(
            "collect_freshness" in macro.name and macro.package_name == self._config.project_name
            for macro in self._manifest.macros.values()
        )
        for source in self._manifest.sources.values():
            table = self._tables[source.unique_id]
            if not (source.freshness and table.meta.scored):
                continue
            if is_overridden:
                unjudged["the project has its own collect_freshness"].append(table.full_name)
            elif source.loaded_at_field or source.loaded_at_query:
                tests.append(freshness_test(source, table))
            else:
                unjudged["dq needs a `loaded_at_field` or a `loaded_at_query`"].append(table.full_name)
        self.warnings += [
            f"The freshness of {listed(names)} is not judged, since {why}." for why, names in unjudged.items()
        ]
        return tests

    def _test(self, node: Any) -> DataTest:
        generic = getattr(node, "test_metadata", None)
        arguments = dict(generic.kwargs) if generic else {}
        parents = [self._tables[parent] for parent in node.depends_on_nodes if parent in self._tables]
        named = {
            key: table
            for key, value in arguments.items()
            if (key == "model" or is_only_a_table(value))
            and (table := table_named(value, parents, node.package_name))
        }
        if generic:
            table = self._tables.get(node.attached_node) or named.get("model")
        else:
            table = table_named(node.raw_code, parents, node.package_name) or next(iter(parents), None)
        column = arguments.get("column_name")
        column = unquoted(column) if isinstance(column, str) else None

        own = read_lesser_meta(node.config.meta, node.original_file_path, node.name)
        self._warn_of_stray_keys(node)
        inherited = table.column_meta(column) if table else Meta()
        meta = inherited.refined_by([*folder_levels(self._config.data_tests, node), own])
        meta = self._with_responsibility(meta, node, table, column)
        if own.blocking and not meta.scored:
            raise ConfigError(
                f"{node.original_file_path}: {node.name}: only a scored rule can be `blocking`."
            )
        config = node.config
        kind = ".".join(filter(None, (generic.namespace, generic.name))) if generic else None
        package = str(node.package_name)
        is_overridden = kind is not None and not self._macros.is_as_recorded(kind, package)
        # What a recorded test's own macros do is known, which leaves its arguments.
        code = code_of(node)[1:] if kind and not is_overridden else code_of(node)
        # One whose package is not installed is judged by its name and arguments alone.
        can_run = None not in node.depends_on.macros
        sources = (
            self._manifest.sources[one] for one in node.depends_on_nodes if one in self._manifest.sources
        )
        # A plugin of dbt-duckdb loads its source only when dbt runs a test on it.
        has_set_up = config.get("sql_header") or any("plugin" in settings_of(source) for source in sources)
        arguments.pop("model", None)
        return DataTest(
            id=node.unique_id,
            package=package,
            file=node.original_file_path,
            name=node.name,
            has_explicit_name=not (generic and table and node.name == _name_dbt_would_give(generic, table)),
            description=node.description.strip(),
            kind=kind,
            is_overridden=is_overridden,
            arguments=arguments,
            table=table,
            column=column,
            table_arguments=named,
            parents=tuple(dict.fromkeys(t.id for t in [*parents, table] if t)),
            has_missing_table=not config.enabled,
            # dbt applies `where` only to a generic test.
            where=config.where if generic and config.where else None,
            severity=config.severity.lower(),
            sets_fail_calc="fail_calc" in node.raw_code,
            tolerance=Tolerance(config.warn_if, config.error_if, config.fail_calc, config.limit),
            meta=meta,
            has_own_tables=self._macros.overrides_tables(package),
            needs_dbt=can_run and (bool(has_set_up) or self._macros.only_dbt_can_judge(code, package)),
        )

    def _with_responsibility(self, meta: Meta, test: Any, table: Table | None, column: str | None) -> Meta:
        """Where `meta.dq` is silent, the test's own settings come before its column's and its table's."""
        owner = meta.owner or default_owner(test, self._groups)
        if table and not owner:
            columns = (self._manifest.nodes.get(table.id) or self._manifest.sources[table.id]).columns
            tested = [one for name, one in columns.items() if unquoted(name) == column]
            owner = owner_in(*({**one.meta, **one.config.meta} for one in tested)) or table.default_owner
        domain = meta.domain or (default_domain(test, self._config.project_name) if group_of(test) else None)
        return meta.model_copy(update={"owner": owner, "domain": domain})

    def _warn_of_stray_keys(self, node: Any) -> None:
        """dbt takes any key under `config` and `meta`, so a misplaced one would silently do nothing."""
        place = f"{node.original_file_path}: {node.name}"
        for key in node.config._extra:
            hint = "It belongs under meta." if key == "dq" else suggest(key, _TEST_SETTINGS)
            self.warnings.append(f"{place}: the config key '{key}' has no effect. {hint}")
        for key in sorted({"threshold", "how_to_fix", "rule_key", "blocking"} & set(node.config.meta or {})):
            self.warnings.append(f"{place}: the meta key '{key}' has no effect. It belongs under meta.dq.")


def _name_dbt_would_give(generic: Any, table: Table) -> str:
    """The manifest does not say whether a test was named by its author."""
    kind = [generic.namespace, "source" if table.kind == "source" else None, generic.name]
    subject = table.full_name.replace(".", "_")
    return dbt_internals.default_test_name("_".join(filter(None, kind)), subject, generic.kwargs)
