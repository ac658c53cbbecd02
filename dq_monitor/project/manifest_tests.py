"""Reads the rules out of dbt's manifest: its tests, and what else a table declares."""

import hashlib
import re
from collections import ChainMap, defaultdict
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from typing import Any

from more_itertools import map_reduce

from dq_monitor.common.core_macros import core_macros
from dq_monitor.common.errors import ConfigError, listed, suggest
from dq_monitor.project import dbt_internals
from dq_monitor.project import node_settings as settings
from dq_monitor.project.builtin_tests import freshness_test, load_tests, monitor_tests
from dq_monitor.project.declarations import Meta
from dq_monitor.project.macros import Macros, code_of
from dq_monitor.project.node_settings import TABLE_CALL, table_named, unquoted
from dq_monitor.project.nodes import DataTest, Table, Tolerance
from dq_monitor.project.template import CORE

_TEST_SETTINGS = ("where", "severity", "warn_if", "error_if", "limit", "fail_calc", "meta", "tags", "enabled")
_ONLY_A_TABLE = re.compile(rf"\s*(\{{\{{)?\s*{TABLE_CALL.pattern}\s*(\}}\}})?\s*")


@dataclass
class TestReader:
    manifest: Any
    config: Any
    macros: Macros
    tables: Mapping[str, Table]
    # Reading adds to these.
    warnings: list[str]

    def __post_init__(self) -> None:
        self._columns_of = cache(self._columns_by_name)

    def read(self) -> list[DataTest]:
        nodes = self.manifest.nodes.values()
        tests = [self._test(node) for node in nodes if node.resource_type == "test" and self._is_a_rule(node)]
        tests += self._freshness_tests()
        for table in self.tables.values():
            tests += (load_tests(table) if table.rejects else []) + monitor_tests(table, self.tables)
        return tests

    def _is_a_rule(self, test: Any) -> bool:
        """dbt disables a test whose table is disabled or unknown. The latter may be a typo, and counts."""
        if test.config.enabled or test.package_name != self.config.project_name:
            return bool(test.config.enabled)
        refs = ((ref.package, ref.name, ref.version and str(ref.version)) for ref in test.refs)
        # A project may disable a package's model to put its own in its place.
        found = {name for one in test.depends_on_nodes for name in _names_of(self._node(one))}
        missing = {*refs, *map(tuple, test.sources)} - found
        return not any(missing & _names_of(one) for nodes in self.manifest.disabled.values() for one in nodes)

    def _node(self, node_id: str) -> Any:
        return self.manifest.nodes.get(node_id) or self.manifest.sources.get(node_id)

    def _columns_by_name(self, table_id: str) -> dict[str, list[Any]]:
        return map_reduce(self._node(table_id).columns.values(), lambda one: unquoted(one.name).lower())

    def _column_metas(self, table: Table, column: str | None) -> list[dict[str, Any]]:
        return list(map(settings.meta_of, self._columns_of(table.id).get((column or "").lower(), [])))

    def _freshness_tests(self) -> Iterator[DataTest]:
        unjudged, root = defaultdict(list), self.config.project_name
        macros = self.manifest.macros.values()
        is_overridden = any("collect_freshness" in one.name and one.package_name == root for one in macros)
        for source in self.manifest.sources.values():
            table = self.tables.get(source.unique_id)
            if not (table and source.freshness and table.meta.scored):
                continue
            if is_overridden:
                unjudged["the project has its own collect_freshness"].append(table.full_name)
            elif source.loaded_at_field or source.loaded_at_query:
                yield freshness_test(source, table)
            else:
                unjudged["dq needs a `loaded_at_field` or a `loaded_at_query`"].append(table.full_name)
        for why, names in unjudged.items():
            self.warnings.append(f"The freshness of {listed(names)} is not judged, since {why}.")

    def _test(self, node: Any) -> DataTest:
        config, package, generic = node.config, str(node.package_name), getattr(node, "test_metadata", None)
        arguments = dict(generic.kwargs) if generic else {}
        parents = [self.tables[parent] for parent in node.depends_on_nodes if parent in self.tables]
        keys = (k for k, text in arguments.items() if k == "model" or _ONLY_A_TABLE.fullmatch(str(text)))
        named = {key: one for key in keys if (one := table_named(arguments[key], parents, package))}
        if generic:
            table = self.tables.get(node.attached_node) or named.get("model")
        else:
            table = table_named(node.raw_code, parents, package) or next(iter(parents), None)
        column = arguments.get("column_name")
        column = unquoted(column) if isinstance(column, str) else None
        kind = ".".join(filter(None, (generic.namespace, generic.name))) if generic else None
        is_overridden = kind is not None and not self.macros.is_as_recorded(kind, package)
        meta = self._meta(node, table, column)
        threshold = self._threshold_in_dbt(node, kind, table) if kind and table and meta.scored else None
        return DataTest(
            id=node.unique_id,
            package=package,
            file=node.original_file_path,
            name=node.name,
            has_explicit_name=not (generic and table and node.name == _name_dbt_would_give(generic, table)),
            description=node.description.strip(),
            kind=kind and kind.removeprefix(f"{CORE}."),
            is_overridden=is_overridden,
            code_digest=self._code_digest(node, kind, is_overridden=is_overridden),
            arguments={key: value for key, value in arguments.items() if key != "model"},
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
            threshold_in_dbt=threshold,
            has_own_tables=self.macros.overrides_tables(package),
            needs_dbt=self._needs_dbt(node, is_recorded=bool(kind) and not is_overridden),
        )

    def _code_digest(self, node: Any, kind: str | None, *, is_overridden: bool) -> str | None:
        if kind:
            return self.macros.digest_of_test(kind, node.package_name) if is_overridden else None
        return hashlib.sha256(" ".join(node.raw_code.split()).encode()).hexdigest()[:12]

    def _needs_dbt(self, node: Any, *, is_recorded: bool) -> bool:
        # A test whose package is not installed is judged by its name and arguments alone.
        if not self.macros.are_installed(node.depends_on.macros):
            return False
        # An adapter's plugin loads its source only when dbt runs a test on it.
        sources = filter(None, map(self.manifest.sources.get, node.depends_on_nodes))
        if node.config.get("sql_header") or any("plugin" in settings.source_settings(s) for s in sources):
            return True
        # What a recorded test's own macros do is known, which leaves its arguments.
        code = code_of(node)[1:] if is_recorded else code_of(node)
        return self.macros.only_dbt_can_judge(code, str(node.package_name))

    def _threshold_in_dbt(self, test: Any, kind: str, table: Table) -> float | None:
        """Returns what the macro dq_declarations_of finds. It cannot see the keys that a folder declares."""
        node = self._node(table.id)
        metas = [getattr(node, "source_meta", None), node.meta, node.config.meta]
        metas += self._column_metas(table, unquoted(test.column_name or ""))
        declared = ChainMap(*((meta or {}).get("dq") or {} for meta in reversed([*metas, test.config.meta])))
        if declared.get("threshold") is None or not self.macros.applies_thresholds(test.package_name):
            return None
        with suppress(TypeError):  # An argument may have the wrong shape.
            if core_macros("thresholds.sql").dq_judged_rows(kind, test.test_metadata.kwargs).strip():
                return float(declared["threshold"])
        return None

    def _meta(self, test: Any, table: Table | None, column: str | None) -> Meta:
        place = f"{test.original_file_path}: {test.name}"
        own = settings.read_meta(test.config.meta, place, allows_monitors=False)
        # dbt takes any key under `config` and `meta`, so a misplaced one would silently do nothing.
        for key in test.config._extra:
            hint = "It belongs under meta." if key == "dq" else suggest(key, _TEST_SETTINGS)
            self.warnings.append(f"{place}: the config key '{key}' has no effect. {hint}")
        for key in sorted({"threshold", "how_to_fix", "rule_key", "blocking"} & set(test.config.meta or {})):
            self.warnings.append(f"{place}: the meta key '{key}' has no effect. It belongs under meta.dq.")
        inherited = table.column_meta(column) if table else Meta()
        meta = inherited.refined_by([*settings.folder_metas(self.config.data_tests, test), own])
        if own.blocking and not meta.scored:
            raise ConfigError(
                f"{place}: only a scored rule can be `blocking`. Remove `blocking` or `scored: false`."
            )
        # Where `meta.dq` names no owner, dbt's settings on the test come before its column's and its table's.
        owner, domain = meta.owner or settings.default_owner(test, self.manifest), meta.domain
        if table and not owner:
            owner = settings.first_owner(self._column_metas(table, column)) or table.default_owner
        if not domain and settings.group_of(test):
            domain = settings.default_domain(test, self.config.project_name)
        return meta.refined_by(owner=owner, domain=domain)


def _names_of(node: Any) -> set[tuple[str | None, ...]]:
    """Returns each (source, name) or (package, name, version) by which a test can ask for this node."""
    kind = getattr(node, "resource_type", None)
    if kind == "source":
        return {(node.source_name, node.name)}
    if kind not in ("model", "seed", "snapshot"):
        return set()
    versions = [settings.version_of(node), *([None] if settings.is_latest(node) else [])]
    return {(package, node.name, version) for package in (None, node.package_name) for version in versions}


def _name_dbt_would_give(generic: Any, table: Table) -> str:
    """Works out dbt's default name, since the manifest does not say whether the author chose a name."""
    words = [generic.namespace, "source" if table.kind == "source" else None, generic.name]
    kind = "_".join(filter(None, words))
    return dbt_internals.default_test_name(kind, table.full_name.replace(".", "_"), generic.kwargs)
