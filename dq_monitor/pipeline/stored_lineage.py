"""Stores where each stored value came from, so that late masking finds it even after the SQL has changed."""

import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import astuple, replace
from graphlib import CycleError

from dq_monitor.history.records import Lineage
from dq_monitor.pipeline.context import RunContext
from dq_monitor.privacy.policy import revealing_parts
from dq_monitor.project import DataTest, Meta, Table
from dq_monitor.project.lineage import ColumnSources, Origin, Origins, letters_of
from dq_monitor.project.nodes import in_build_order
from dq_monitor.quality.rules.shapes import Aggregate, Assertion, Freshness, Rule
from dq_monitor.quality.rules.subject import words_in
from dq_monitor.warehouse import Dialect, Relation


def record_lineage(context: RunContext, rules: Sequence[tuple[DataTest, Rule]]) -> None:
    """Stores the lineage of the rules and of all tables that they read. Each version is stored once."""
    project, records = context.project, set()
    # The helper tables of silver and gold hold values whether or not a rule fails.
    read = [table.id for table in project.tables.values() if table.standardizes]
    for test, rule in rules:
        read += test.parents
        for key, sources in sources_of(test, rule, context.warehouse.dialect).items():
            records.add(Lineage(key, sources.as_json()))
    for table_id, sources in project.column_sources(table.id for table in project.lineage(read)).items():
        table = project.tables[table_id]
        place = json.dumps(astuple(table.relation)[:3]) if table.standardizes and table.relation else None
        records.add(Lineage(table_id, sources.as_json(), table.name, table.standardizes, place))
    context.history.add(list(records - set(context.history.read(Lineage))))


def sources_of(test: DataTest, rule: Rule, dialect: Dialect) -> dict[str, ColumnSources]:
    """Returns what a rule's stored columns are made of, by its key, unless they are its table's own.

    A monitor's sources are also returned for its series, by its key followed by its declaration.
    """

    def columns(table: Table | None, *sqls: str | None) -> Origins:
        names = (name for sql in sqls if sql for name in (sql, *words_in(sql, dialect)))
        return frozenset(Origin(table.id, letters_of(name)) for name in names if table)

    def measured(table: Table | None, sql: str | None) -> Origins:
        return columns(table, *revealing_parts(sql, dialect)) if sql else frozenset()

    shape, table, monitor = rule.shape, test.table, test.monitor
    if monitor and monitor.kind != "outliers":
        # A comparison reads a second table, under the same names unless it gives others.
        other, when, by = test.table_arguments.get("to"), monitor.time_column, monitor.segment_by
        period = columns(table, when) | columns(other, monitor.to_time_column or when)
        segment = columns(table, *by) | columns(other, *(monitor.to_segment_by or by))
        value = measured(table, monitor.measure) | measured(other, monitor.to_measure or monitor.measure)
        value |= columns(table, monitor.column, monitor.loaded_at)
        values = [(name, value) for name in ("seen", "expected", "lower", "upper")]
        sources = ColumnSources((("period", period), ("segment", segment), *values))
        return {rule.key: sources, rule.key + monitor.declaration: sources}
    if isinstance(shape, Aggregate | Freshness):
        outputs = [
            (letters_of(name), measured(table, sql) if name == shape.name else columns(table, sql))
            for name, sql in shape.outputs.items()
        ]
        return {rule.key: ColumnSources(tuple(outputs))}
    return {rule.key: shape.sources} if isinstance(shape, Assertion) and shape.sources else {}


def read_lineage(context: RunContext) -> tuple[dict[str, Table], dict[str, ColumnSources]]:
    """Returns every table the project has had, with all it was ever made of, and the rules' sources."""
    tables = dict(context.project.tables)
    sources: dict[str, ColumnSources] = defaultdict(ColumnSources)
    for record in sorted(context.history.read(Lineage), key=lambda record: record.sources):
        sources[record.subject_id] += ColumnSources.from_json(record.sources)
        if (name := record.table_name) and record.subject_id not in tables:
            relation = Relation(*json.loads(record.place)) if record.place else None
            former = Table(record.subject_id, "model", name, name, (name,), relation, (), Meta(), {}, False)
            tables[record.subject_id] = replace(former, standardizes=record.layer)
    for table_id in tables.keys() & sources.keys():
        today = tables[table_id].column_sources
        # SQL that cannot be traced today says nothing of what was stored.
        whole = sources.pop(table_id) + (today if today and not today.untraced else ColumnSources())
        parents = tuple(dict.fromkeys([*tables[table_id].parents, *sorted(whole.table_ids - {table_id})]))
        tables[table_id] = replace(tables[table_id], column_sources=whole, parents=parents)
    while True:
        try:
            in_build_order(tables)
            return tables, dict(sources)
        except CycleError as error:
            # Two models have changed places over time, so one of their links is dropped.
            parent, child = error.args[1][:2]
            parents = tuple(other for other in tables[child].parents if other != parent)
            tables[child] = replace(tables[child], parents=parents)
