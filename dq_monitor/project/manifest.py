"""Reads tables and tests out of dbt's manifest."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from typing import Any

from dq_monitor.errors import ConfigError, listed, suggest
from dq_monitor.project import dbt_internals
from dq_monitor.project.column_types import ColumnType, read_column_type
from dq_monitor.project.declarations import Meta
from dq_monitor.project.feeds import Feed
from dq_monitor.project.freshness_tests import freshness_test
from dq_monitor.project.inheritance import with_inheritance, with_unlinked_parents
from dq_monitor.project.lineage import trace_models
from dq_monitor.project.load_tests import load_tests
from dq_monitor.project.macros import Macros, code_of
from dq_monitor.project.marks import may_inherit_marks, untraced_models, with_marks
from dq_monitor.project.monitor_tests import monitor_tests
from dq_monitor.project.nodes import DataTest, Table, Tolerance
from dq_monitor.project.primary_keys import primary_key
from dq_monitor.project.references import (
    is_latest,
    is_only_a_table,
    names_a_disabled_table,
    table_named,
    version_of,
)
from dq_monitor.project.responsibility import default_domain, default_owner, group_of, owner_in
from dq_monitor.warehouse import Relation

_TABLE_KINDS = ("source", "model", "seed", "snapshot")
_TEST_SETTINGS = ("where", "severity", "warn_if", "error_if", "limit", "fail_calc", "meta", "tags", "enabled")
_RULE_SEED = re.compile(r"seed\..*\.standardization_(rules|defaults)")
_WRITES = re.compile(r"(?i)\b(update|(insert|merge)( into)?)\s+\{\{\s*this\b")

# Gives the SQL of models by their ids, as `NodeCompiler.render_model` does.
_Render = Callable[[list[str]], Mapping[str, list[str | None]]]


class ManifestReader:
    """`config` is dbt's runtime configuration, which holds the folders' settings from dbt_project.yml."""

    def __init__(self, manifest: Any, config: Any, render: _Render) -> None:
        self._manifest = manifest
        self._config = config
        self._own_macros = {m.name for m in manifest.macros.values() if m.package_name == config.project_name}
        self._macros = Macros(manifest, config)
        nodes = [*manifest.sources.values(), *manifest.nodes.values()]
        self.warnings: list[str] = []
        self._groups = {group.name: group for group in manifest.groups.values()}
        self._generic_tests = defaultdict(list)
        for node in nodes:
            if getattr(node, "test_metadata", None):
                # A source's test is attached to nothing, and names its source last.
                self._generic_tests[node.attached_node or next(reversed(node.depends_on_nodes), "")].append(
                    node
                )
        tables = {node.unique_id: self._table(node) for node in nodes if node.resource_type in _TABLE_KINDS}
        written = {node.unique_id: node.raw_code for node in nodes if node.resource_type == "model"}
        self.tables = _traced(with_inheritance(tables), written, render, config.credentials.type)
        self.warnings += [
            f"{table.file}: {table.name} reads sensitive columns in a way that dq cannot follow, so its "
            "columns are masked. Select them by name, or mark the model `sensitive` and give its harmless "
            "columns `sensitive: false`."
            for table in untraced_models(self.tables)
        ]
        self.tests = [
            self._test(node) for node in nodes if node.resource_type == "test" and self._is_a_rule(node)
        ]
        self.tests += self._freshness_tests()
        for node in nodes:
            if table := self.tables.get(node.unique_id):
                self.tests += load_tests(table, _file_of(node)) if table.rejects else []
                self.tests += monitor_tests(table, _file_of(node), self.tables)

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
            table = self.tables[source.unique_id]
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

    def _table(self, node: Any) -> Table:
        is_source, version = node.resource_type == "source", version_of(node)
        file = _file_of(node)
        levels = list(self._folder_levels(getattr(self._config, f"{node.resource_type}s"), node))
        own = [node.source_meta, node.meta, node.config.meta] if is_source else [node.config.meta]
        levels += [_read_meta(level, file, node.name) for level in own]
        # On a table, such a key usually says that some of its columns are, and names them there.
        is_personal = any(map(_says_personal, own)) and not any(map(_is_personal, node.columns.values()))
        meta = Meta().refined_by([*([Meta(sensitive=True)] if is_personal else []), *levels])
        if meta.ingest and not is_source:
            raise ConfigError(f"{file}: {node.name}: `ingest` belongs on a source table. Move it there.")
        for column in node.columns.values():
            if {**column.meta, **column.config.meta}.get("sensitive"):
                self.warnings.append(f"{file}: {column.name}: dq reads `sensitive` only under meta.dq.")
        return Table(
            id=node.unique_id,
            kind=str(node.resource_type),
            name=f"{node.name}_v{version}" if version else node.name,
            full_name=node.unique_id.split(".", 2)[2],
            # A project's name is of a class of dbt's, which the cache could not read back.
            fqn=tuple(map(str, node.fqn)),
            relation=_relation(node),
            parents=tuple(node.depends_on_nodes),
            meta=meta,
            columns={
                _unquoted(name): _read_column(column, file, f"{node.name}.{name}")
                for name, column in node.columns.items()
            },
            is_marked=not is_source and self._gets_mark(node.config),
            column_types=_column_types(node, meta, f"{file}: {node.name}") if meta.ingest else {},
            primary_key=tuple(map(_unquoted, primary_key(node, self._generic_tests[node.unique_id]))),
            is_changed_by_hooks=not is_source
            and any(_WRITES.search(hook.sql) for hook in node.config.post_hook),
            file=file,
            version=version,
            is_latest=is_latest(node),
            default_domain=default_domain(node, self._config.project_name),
            default_owner=default_owner(node, self._groups),
            is_view=not is_source and node.config.materialized == "view",
            **(_standardization(node) if node.resource_type == "model" else {}),
        )

    def _test(self, node: Any) -> DataTest:
        generic = getattr(node, "test_metadata", None)
        arguments = dict(generic.kwargs) if generic else {}
        parents = [self.tables[parent] for parent in node.depends_on_nodes if parent in self.tables]
        named = {
            key: table
            for key, value in arguments.items()
            if (key == "model" or is_only_a_table(value))
            and (table := table_named(value, parents, node.package_name))
        }
        if generic:
            table = self.tables.get(node.attached_node) or named.get("model")
        else:
            table = table_named(node.raw_code, parents, node.package_name) or next(iter(parents), None)
        column = arguments.get("column_name")
        column = _unquoted(column) if isinstance(column, str) else None

        own = _read_lesser_meta(node.config.meta, node.original_file_path, node.name)
        self._warn_of_stray_keys(node)
        inherited = table.column_meta(column) if table else Meta()
        meta = inherited.refined_by([*self._folder_levels(self._config.data_tests, node), own])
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
        has_set_up = config.get("sql_header") or any("plugin" in _settings_of(source) for source in sources)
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
            tested = [one for name, one in columns.items() if _unquoted(name) == column]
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

    def _gets_mark(self, config: Any) -> bool:
        # On DuckDB the mark is a comment, which persisted docs replace unless our macro keeps it.
        keeps_it = self._config.credentials.type != "duckdb" or self._has_own("alter_relation_comment")
        is_kept = keeps_it or not config.persist_docs.get("relation")
        return is_kept and any("dq_mark" in hook.sql for hook in config.post_hook)

    def _has_own(self, macro: str) -> bool:
        return any(f"{prefix}{macro}" in self._own_macros for prefix in ("", "default__", "duckdb__"))

    @staticmethod
    def _folder_levels(section: dict[str, Any], node: Any) -> Iterator[Meta]:
        for level in dbt_internals.folder_settings(section, node.fqn):
            yield _read_meta(level.get("+meta") or level.get("meta"), "dbt_project.yml", "+meta")


def _traced(
    tables: dict[str, Table], written: Mapping[str, str], render: _Render, dialect: str
) -> dict[str, Table]:
    while True:
        tables = with_marks(_with_column_sources(tables, render, dialect))
        if not (linked := with_unlinked_parents(tables, written)):
            return tables
        tables |= linked


def _with_column_sources(tables: dict[str, Table], render: _Render, dialect: str) -> dict[str, Table]:
    ids = may_inherit_marks(tables)
    traced = trace_models(tables, render(ids), dialect) if ids else {}
    return tables | {key: replace(tables[key], column_sources=sources) for key, sources in traced.items()}


def _read_column(column: Any, file: str, owner: str) -> Meta:
    own = _read_lesser_meta({**column.meta, **column.config.meta}, file, owner)
    return Meta(sensitive=True).refined_by([own]) if _is_personal(column) else own


def _is_personal(column: Any) -> bool:
    """As projects declare it without dq."""
    has_policy_tags = column._extra.get("policy_tags") or column.config._extra.get("policy_tags")
    return (
        bool(has_policy_tags)
        or "pii" in map(str.lower, [*column.tags, *column.config.tags])
        or _says_personal({**column.meta, **column.config.meta})
    )


def _says_personal(meta: dict[str, Any] | None) -> bool:
    """Its value is often a kind, such as `email`."""
    values = (
        str(value).lower()
        for key, value in (meta or {}).items()
        if str(key).lower() in ("contains_pii", "pii")
    )
    return any(value not in ("none", "false", "no", "0", "", "[]") for value in values)


def _standardization(node: Any) -> dict[str, Any]:
    called = {macro.rpartition(".")[2] for macro in node.depends_on.macros}
    layer = next((layer for layer in ("silver", "gold") if f"dq_{layer}" in called), None)
    inputs = [parent for parent in node.depends_on_nodes if not _RULE_SEED.fullmatch(parent)]
    if layer and len(inputs) != 1:
        raise ConfigError(
            f"{node.original_file_path}: dq_{layer} needs one ref() or source(), and no other in its model. "
            "Join tables in a model before or after it."
        )
    return {"standardizes": layer, "input_id": inputs[0]} if layer else {}


def _column_types(node: Any, meta: Meta, place: str) -> dict[str, ColumnType]:
    types = {
        _unquoted(name): read_column_type(column.data_type, f"{place}.{name}")
        for name, column in node.columns.items()
        if column.data_type
    }
    moments = {name.lower() for name, kind in types.items() if kind.name.startswith(("date", "timestamp"))}
    for feed in meta.ingest:
        if isinstance(feed, Feed) and feed.changed_on:
            if feed.changed_on.lower() not in moments:
                raise ConfigError(
                    f"{place}: give the column {feed.changed_on} the data_type date or timestamp."
                )
            if not meta.row_key:
                raise ConfigError(f"{place}: `changed_on` needs the table's `row_key`, to merge changes by.")
    return types


def _relation(node: Any) -> Relation | None:
    if not node.relation_name:
        return None
    # dbt-duckdb lets a source be a file, or a function that reads one.
    is_file = node.resource_type == "source" and "external_location" in _settings_of(node)
    return Relation(
        node.database,
        node.schema,
        node.identifier,
        f"select * from {node.relation_name}" if is_file else None,
    )


def _settings_of(source: Any) -> dict[str, Any]:
    """As dbt-duckdb reads them."""
    return {**source.source_meta, **source.meta, **source.config.meta, **source.config._extra}


def _read_meta(meta: dict[str, Any] | None, file: str, owner: str) -> Meta:
    return Meta.read((meta or {}).get("dq"), f"{file}: {owner}")


def _read_lesser_meta(meta: dict[str, Any] | None, file: str, owner: str) -> Meta:
    """A column's or a test's."""
    read = _read_meta(meta, file, owner)
    if read.monitors:
        raise ConfigError(
            f"{file}: {owner}: `monitors` belong on a source table or a model. Move them there."
        )
    return read


def _file_of(node: Any) -> str:
    return str(node.patch_path or node.original_file_path).split("://")[-1]


def _unquoted(name: str) -> str:
    return name[1:-1] if re.fullmatch(r'"[^"]+"|`[^`]+`', name) else name


def _name_dbt_would_give(generic: Any, table: Table) -> str:
    """The manifest does not say whether a test was named by its author."""
    kind = [generic.namespace, "source" if table.kind == "source" else None, generic.name]
    subject = table.full_name.replace(".", "_")
    return dbt_internals.default_test_name("_".join(filter(None, kind)), subject, generic.kwargs)
