"""What a table takes over from its neighbours in dbt's graph."""

from collections.abc import Mapping
from dataclasses import replace
from graphlib import TopologicalSorter

from dq_monitor.project.declarations import Meta
from dq_monitor.project.nodes import Table


def with_inheritance(tables: dict[str, Table]) -> dict[str, Table]:
    tables = dict(tables)
    for table in in_build_order(tables):
        if table.input_id in tables:
            source = tables[table.input_id]
            meta, key = _handed_down(source).refined_by([table.meta]), table.primary_key or source.primary_key
            tables[table.id] = replace(table, meta=meta, primary_key=key)
    return tables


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
