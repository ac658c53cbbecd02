"""Reads the tables out of dbt's manifest."""

import re
from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

from dq_monitor.common.errors import ConfigError
from dq_monitor.project.column_types import ColumnType, read_column_type
from dq_monitor.project.declarations import Meta
from dq_monitor.project.feeds import Feed
from dq_monitor.project.inheritance import with_inheritance, with_unlinked_parents
from dq_monitor.project.lineage import trace_models
from dq_monitor.project.macros import Macros
from dq_monitor.project.manifest_tests import TestReader
from dq_monitor.project.marks import may_inherit_marks, untraced_models, with_marks
from dq_monitor.project.node_settings import (
    file_of,
    folder_levels,
    is_personal,
    read_column,
    read_meta,
    says_personal,
    settings_of,
    unquoted,
)
from dq_monitor.project.nodes import Table
from dq_monitor.project.primary_keys import primary_key
from dq_monitor.project.references import is_latest, version_of
from dq_monitor.project.responsibility import default_domain, default_owner
from dq_monitor.warehouse import Relation

_TABLE_KINDS = ("source", "model", "seed", "snapshot")
_RULE_SEED = re.compile(r"seed\..*\.standardization_(rules|defaults)")
# To the model itself, or to a table that a macro is given.
_WRITES = re.compile(r"(?i)\b(update|(insert|merge)( into)?)\s+\{\{-?\s*(this\b|\w+\s*-?\}\}(?!\.))")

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
        reader = TestReader(manifest, config, self._macros, self.tables)
        self.tests = reader.read()
        self.warnings += reader.warnings

    def _table(self, node: Any) -> Table:
        is_source, version = node.resource_type == "source", version_of(node)
        file = file_of(node)
        levels = list(folder_levels(getattr(self._config, f"{node.resource_type}s"), node))
        own = [node.source_meta, node.meta, node.config.meta] if is_source else [node.config.meta]
        levels += [read_meta(level, file, node.name) for level in own]
        # On a table, such a key usually says that some of its columns are, and names them there.
        is_whole_table = any(map(says_personal, own)) and not any(map(is_personal, node.columns.values()))
        meta = Meta().refined_by([*([Meta(sensitive=True)] if is_whole_table else []), *levels])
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
                unquoted(name): read_column(column, file, f"{node.name}.{name}")
                for name, column in node.columns.items()
            },
            is_marked=not is_source and self._gets_mark(node.config),
            column_types=_column_types(node, meta, f"{file}: {node.name}") if meta.ingest else {},
            primary_key=tuple(map(unquoted, primary_key(node, self._generic_tests[node.unique_id]))),
            is_changed_by_hooks=not is_source
            and any(
                map(_WRITES.search, self._macros.with_macros(*(hook.sql for hook in node.config.post_hook)))
            ),
            file=file,
            version=version,
            is_latest=is_latest(node),
            default_domain=default_domain(node, self._config.project_name),
            default_owner=default_owner(node, self._groups),
            is_view=not is_source and node.config.materialized == "view",
            **(_standardization(node) if node.resource_type == "model" else {}),
        )

    def _gets_mark(self, config: Any) -> bool:
        # On DuckDB the mark is a comment, which persisted docs replace unless our macro keeps it.
        keeps_it = self._config.credentials.type != "duckdb" or self._has_own("alter_relation_comment")
        is_kept = keeps_it or not config.persist_docs.get("relation")
        return is_kept and any("dq_mark" in hook.sql for hook in config.post_hook)

    def _has_own(self, macro: str) -> bool:
        return any(f"{prefix}{macro}" in self._own_macros for prefix in ("", "default__", "duckdb__"))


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
        unquoted(name): read_column_type(column.data_type, f"{place}.{name}")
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
    is_file = node.resource_type == "source" and "external_location" in settings_of(node)
    return Relation(
        node.database,
        node.schema,
        node.identifier,
        f"select * from {node.relation_name}" if is_file else None,
    )
