"""What a table takes over from its neighbours in dbt's graph."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from graphlib import TopologicalSorter

from dq_monitor.project.declarations import Meta
from dq_monitor.project.nodes import Table

# After `from` or `join`: what stands before its last dot, and its own name.
_TABLE_NAME = re.compile(r"""(?i)\b(?:from|join)\s+((?:(?:\{\{[^{}]*\}\}|[\w"`-])+\.)*)["`]?(\w+)""")


def with_inheritance(tables: dict[str, Table]) -> dict[str, Table]:
    tables = dict(tables)
    for table in in_build_order(tables):
        if table.input_id in tables:
            source = tables[table.input_id]
            meta, key = _handed_down(source).refined_by([table.meta]), table.primary_key or source.primary_key
            owner = table.default_owner or source.default_owner
            tables[table.id] = replace(table, meta=meta, primary_key=key, default_owner=owner)
    return tables


def with_unlinked_parents(tables: Mapping[str, Table], written: Mapping[str, str]) -> dict[str, Table]:
    """The models whose SQL names a sensitive table without ref() or source(), unknown to dbt."""
    sensitive = [table for table in tables.values() if table.relation and table.has_sensitive_columns]
    linked = dict(tables)
    for table_id, sql in written.items() if sensitive else ():
        steps = {name.lower() for name in re.findall(r"(?i)(\w+)\W*\s+as\s*\(", sql)}
        named = {name.lower() for path, name in _TABLE_NAME.findall(sql) if path or name.lower() not in steps}
        for other in sensitive if named else ():
            table = linked[table_id]
            is_named = other.relation and other.relation.name.lower() in named
            if is_named and other.id not in table.parents and table not in upstream_of([other.id], linked):
                linked[table_id] = replace(table, parents=(*table.parents, other.id))
    return {table_id: table for table_id, table in linked.items() if table is not tables[table_id]}


def upstream_of(table_ids: Iterable[str], tables: Mapping[str, Table]) -> list[Table]:
    """The tables themselves and all that they are made from, nearest first."""
    found: dict[str, Table] = {}
    queue = list(table_ids)
    for table_id in queue:
        if table_id in tables and table_id not in found:
            found[table_id] = tables[table_id]
            queue.extend(found[table_id].parents)
    return list(found.values())


def in_build_order(tables: Mapping[str, Table]) -> list[Table]:
    order = TopologicalSorter({table.id: table.parents for table in tables.values()}).static_order()
    return [tables[table_id] for table_id in order if table_id in tables]


def _handed_down(table: Table) -> Meta:
    """A silver or gold table holds the same records as its input."""
    meta = table.meta
    return Meta(
        domain=table.domain,
        owner=meta.owner,
        row_key=table.record_key if meta.row_key else (),
        show=meta.show,
        sensitive=meta.sensitive,
        time_column=meta.time_column,
    )
