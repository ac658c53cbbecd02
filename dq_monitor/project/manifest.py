"""Reads the tables out of dbt's manifest. manifest_tests.py reads the rules."""

import hashlib
import re
from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from typing import Any

from dq_monitor.common.errors import ConfigError
from dq_monitor.project import node_settings as settings
from dq_monitor.project.declarations import SENSITIVE, Meta
from dq_monitor.project.ingest_declarations import ColumnType, Feed, read_column_type
from dq_monitor.project.macros import Macros
from dq_monitor.project.manifest_tests import TestReader
from dq_monitor.project.nodes import Table, in_build_order, upstream_of
from dq_monitor.project.sensitivity import Render, trace_sensitivity, untraced_models
from dq_monitor.project.template import CORE
from dq_monitor.project.yaml_slips import check_yaml
from dq_monitor.warehouse import Relation, Target

_TABLE_KINDS = ("source", "model", "seed", "snapshot")
_RULE_SEED = re.compile(r"seed\..*\.standardization_(rules|defaults)")
# A statement that writes to the model itself, or to a table that a macro is given.
_WRITES = re.compile(r"(?i)\b(update|(insert|merge)( into)?)\s+\{\{-?\s*(this\b|\w+\s*-?\}\}(?!\.))")


class ManifestReader:
    """Reads `tables`, `tests` and `warnings`. `config` is dbt's, with the settings of dbt_project.yml."""

    def __init__(self, manifest: Any, config: Any, macros: Macros, render: Render, target: Target) -> None:
        self._target, self._dialect = target, target.dialect
        self._manifest, self._config, self._macros = manifest, config, macros
        self.warnings = check_yaml(manifest, config.project_name)
        # The sources of dq's package are the history, which is no data of the project's.
        sources = (source for source in manifest.sources.values() if source.package_name != CORE)
        nodes = [*sources, *manifest.nodes.values()]
        tests = defaultdict(list)
        for node in nodes:
            if getattr(node, "test_metadata", None):
                # A source's test is attached to nothing, and names its source last.
                tests[node.attached_node or next(reversed(node.depends_on_nodes), "")].append(node)
        tables = {
            n.unique_id: self._table(n, tests[n.unique_id]) for n in nodes if n.resource_type in _TABLE_KINDS
        }
        for table in in_build_order(tables):
            if table.input_id in tables:
                tables[table.id] = _inheriting(table, tables[table.input_id])
        tables |= {key: replace(tables[key], is_in_dm=True) for key in self._dm_model_ids(tables)}
        raw_sql = {node.unique_id: node.raw_code for node in nodes if node.resource_type == "model"}
        self.tables = trace_sensitivity(tables, raw_sql, render, self._dialect.name)
        self.warnings += [
            f"{table.file}: {table.name} reads sensitive columns in a way that dq cannot follow, so its "
            "columns are masked. Select them by name, or mark the model `sensitive` and give its harmless "
            "columns `sensitive: false`."
            for table in untraced_models(self.tables)
        ]
        self.tests = TestReader(manifest, config, self._macros, self.tables, self.warnings).read()

    def _table(self, node: Any, generic_tests: list[Any]) -> Table:
        is_source, version = node.resource_type == "source", settings.version_of(node)
        file = str(node.patch_path or node.original_file_path).split("://")[-1]
        place, hooks = f"{file}: {node.name}", [] if is_source else [one.sql for one in node.config.post_hook]
        meta = self._meta(node, place)
        if meta.ingest and not is_source:
            raise ConfigError(f"{place}: `ingest` belongs on a source table. Move it there.")
        columns = {}
        for name, column in node.columns.items():
            own = settings.read_meta(settings.meta_of(column), f"{place}.{name}", allows_monitors=False)
            columns[settings.unquoted(name)] = SENSITIVE.refined_by([own]) if settings.is_pii(column) else own
        # A source may be a file, or a function that reads one.
        is_file = is_source and "external_location" in settings.source_settings(node)
        query = f"select * from {node.relation_name}" if is_file else None
        database = node.database or self._target.database
        relation = Relation(database, node.schema, node.identifier, query) if node.relation_name else None
        return Table(
            id=node.unique_id,
            kind=str(node.resource_type),
            name=f"{node.name}_v{version}" if version else node.name,
            full_name=node.unique_id.split(".", 2)[2],
            fqn=tuple(map(str, node.fqn)),
            relation=relation and self._dialect.as_stored(relation, node.relation_name),
            parents=tuple(one for one in node.depends_on_nodes if not one.startswith(f"source.{CORE}.")),
            meta=meta,
            columns=columns,
            has_ownership_label=self._has_ownership_label(node, hooks),
            column_types=_column_types(node, meta, place) if meta.ingest else {},
            primary_key=tuple(map(settings.unquoted, settings.primary_key(node, generic_tests))),
            is_changed_by_hooks=any(map(_WRITES.search, self._macros.with_macros(*hooks))),
            file=file,
            version=version,
            is_latest=settings.is_latest(node),
            default_domain=settings.default_domain(node, self._config.project_name),
            default_owner=settings.default_owner(node, self._manifest),
            **({} if is_source else self._how_built(node)),
            **(_standardization(node) if node.resource_type == "model" else {}),
        )

    def _how_built(self, node: Any) -> dict[str, Any]:
        hooks = [hook.sql for hook in (*node.config.pre_hook, *node.config.post_hook)]
        macros = self._macros.own_macros([node.raw_code, *hooks])
        files = [
            one.original_file_path for one in (node, *macros) if one.package_name == self._config.project_name
        ]
        code = "\n".join(
            [node.raw_code or node.checksum.checksum, *hooks, *(one.macro_sql for one in macros)]
        )
        return {
            "materialized": "python"
            if getattr(node, "language", "") == "python"
            else node.config.materialized.removeprefix("dq_"),
            "has_setup": bool(node.config.pre_hook or node.config.get("sql_header") or "sql_header" in code),
            "path_in_package": node.original_file_path,
            "paths": tuple(str(Path(self._config.project_root, file)) for file in dict.fromkeys(files)),
            "checksum": hashlib.sha256(code.replace("\r", "").encode()).hexdigest()[:16],
        }

    def _dm_model_ids(self, tables: dict[str, Table]) -> set[str]:
        """Returns the package's models, and those in models/dm that lie in its schema or are built on it.

        A project that lists the package later may have a data mart in that folder, whose tests stay rules.
        """
        found = {table.id for table in tables.values() if table.fqn[0] == CORE}
        schemas = {self._manifest.nodes[table_id].schema for table_id in found}
        for table in in_build_order(tables):
            if table.kind == "model" and table.fqn[:-1][:2] == (self._config.project_name, "dm"):
                is_beside = self._manifest.nodes[table.id].schema in schemas
                if is_beside or any(one.id in found for one in upstream_of(table.parents, tables)):
                    found.add(table.id)
        return found

    def _meta(self, node: Any, place: str) -> Meta:
        own = [node.source_meta, node.meta] if node.resource_type == "source" else []
        own.append(node.config.meta)
        # On a table, `contains_pii` usually says that some of its columns do, and the columns say which.
        is_all_pii = any(map(settings.says_pii, own)) and not any(map(settings.is_pii, node.columns.values()))
        folders = settings.folder_metas(getattr(self._config, f"{node.resource_type}s"), node)
        levels = [*folders, *(settings.read_meta(level, place) for level in own)]
        return (SENSITIVE if is_all_pii else Meta()).refined_by(levels)

    def _has_ownership_label(self, node: Any, hooks: list[str]) -> bool:
        """A post-hook sets it. `persist_docs` replaces a comment, unless mark.sql overrides that macro."""
        if not any("dq_mark" in hook for hook in hooks):
            return False
        is_at_risk = self._target.stores_label_in_comment and node.config.persist_docs.get("relation")
        return not is_at_risk or self._macros.overrides_comments()


def _inheriting(table: Table, source: Table) -> Table:
    """Gives a silver or gold table what its input declares about the records, which are the same in both."""
    shared = source.meta.model_dump(include={"owner", "show", "sensitive", "time_column"})
    meta = Meta(**shared, domain=source.domain, row_key=source.record_key if source.meta.row_key else ())
    key, owner = table.primary_key or source.primary_key, table.default_owner or source.default_owner
    return replace(table, meta=meta.refined_by([table.meta]), primary_key=key, default_owner=owner)


def _standardization(node: Any) -> dict[str, Any]:
    """Returns the fields of a `Table` that say whether a model calls dq_silver or dq_gold, and on what."""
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
    typed = {name: column.data_type for name, column in node.columns.items() if column.data_type}
    types = {settings.unquoted(name): read_column_type(typed[name], f"{place}.{name}") for name in typed}
    moments = {name.lower() for name, kind in types.items() if kind.name.startswith(("date", "timestamp"))}
    for column in (feed.changed_on for feed in meta.ingest if isinstance(feed, Feed) and feed.changed_on):
        if column.lower() not in moments:
            raise ConfigError(f"{place}: give the column {column} the data_type date or timestamp.")
        if not meta.row_key:
            raise ConfigError(f"{place}: `changed_on` needs the table's `row_key`, to merge changes by.")
    return types
