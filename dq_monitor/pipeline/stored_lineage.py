"""Keeps where each stored value came from, so that a late mark finds it even after the SQL has changed."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import astuple, replace
from graphlib import CycleError

from dq_monitor.history.records import Lineage
from dq_monitor.pipeline.job import Job
from dq_monitor.privacy.policy import revealing_parts
from dq_monitor.project import DataTest, Meta, Table
from dq_monitor.project.column_sources import ColumnSources, Origin, Origins, letters_of
from dq_monitor.project.inheritance import in_build_order
from dq_monitor.quality.rules.shapes import Aggregate, Assertion, Freshness, Rule
from dq_monitor.quality.rules.subject import words_in
from dq_monitor.warehouse import Dialect, Relation


def record_lineage(job: Job, rules: Iterable[tuple[DataTest, Rule]]) -> None:
    """Of the rules and of all that they read. Each version is stored once."""
    project, rules = job.project, list(rules)
    read = [parent for test, _ in rules for parent in test.parents]
    # Their helper tables hold values whether or not a rule fails.
    read += [table.id for table in project.tables.values() if table.standardizes]
    records = {
        _of_rule(name, sources)
        for pair in rules
        for name, sources in sources_of(*pair, job.warehouse.dialect)
    }
    for table_id, sources in project.column_sources(table.id for table in project.lineage(read)).items():
        table = project.tables[table_id]
        place = json.dumps(astuple(table.relation)[:3]) if table.standardizes and table.relation else None
        records.add(Lineage(table_id, sources.as_json(), table.name, table.standardizes, place))
    job.history.add(list(records - set(job.history.read(Lineage))))


def sources_of(test: DataTest, rule: Rule, dialect: Dialect) -> Iterator[tuple[str, ColumnSources]]:
    """Those of a rule's stored columns, unless they are its table's own, and of a monitor's series."""

    def origins(table: Table | None, *sqls: str | None, is_measure: bool = False) -> Origins:
        parts = (
            part for sql in sqls if sql for part in (revealing_parts(sql, dialect) if is_measure else [sql])
        )
        names = (name for part in parts for name in (part, *words_in(part, dialect)))
        return frozenset(Origin(table.id, letters_of(name)) for name in names if table)

    shape, table, monitor = rule.shape, test.table, test.monitor
    if monitor and monitor.kind != "outliers":
        other = test.table_arguments.get("to")
        measured = origins(table, monitor.measure, is_measure=True) | origins(
            table, monitor.column, monitor.loaded_at
        )
        measured |= origins(other, monitor.to_measure or monitor.measure, is_measure=True)
        listed = {
            "period": origins(table, monitor.time_column)
            | origins(other, monitor.to_time_column or monitor.time_column),
            "segment": origins(table, *monitor.segment_by)
            | origins(other, *(monitor.to_segment_by or monitor.segment_by)),
            **dict.fromkeys(("seen", "expected", "lower", "upper"), measured),
        }
        for name in (rule.key, rule.key + monitor.declaration):
            yield name, ColumnSources(tuple(listed.items()))
    elif isinstance(shape, Aggregate | Freshness):
        outputs = shape.outputs.items()
        yield (
            rule.key,
            ColumnSources(
                tuple((letters_of(n), origins(table, sql, is_measure=n == shape.name)) for n, sql in outputs)
            ),
        )
    elif isinstance(shape, Assertion) and shape.sources:
        yield rule.key, shape.sources


def stored_sources(job: Job) -> tuple[dict[str, Table], dict[str, ColumnSources]]:
    """All tables that the project has had, each with all that it was ever made of, and the rules' sources."""
    tables, records = dict(job.project.tables), job.history.read(Lineage)
    sources: dict[str, ColumnSources] = defaultdict(ColumnSources)
    for record in sorted(records, key=lambda record: record.sources):
        sources[record.subject_id] += ColumnSources.from_json(record.sources)
        if record.table_name and record.subject_id not in tables:
            tables[record.subject_id] = _former_table(record)
    for table_id in tables.keys() & sources.keys():
        today = tables[table_id].column_sources
        # What cannot be followed today says nothing of what was stored.
        whole = sources.pop(table_id) + (today if today and not today.untraced else ColumnSources())
        parents = tuple(dict.fromkeys([*tables[table_id].parents, *sorted(whole.table_ids - {table_id})]))
        tables[table_id] = replace(tables[table_id], column_sources=whole, parents=parents)
    return _without_cycles(tables), dict(sources)


def _of_rule(name: str, sources: ColumnSources) -> Lineage:
    return Lineage(name, sources.as_json())


def _former_table(record: Lineage) -> Table:
    name, relation = record.table_name or "", Relation(*json.loads(record.place)) if record.place else None
    table = Table(record.subject_id, "model", name, name, (name,), relation, (), Meta(), {}, is_marked=False)
    return replace(table, standardizes=record.layer)


def _without_cycles(tables: Mapping[str, Table]) -> dict[str, Table]:
    """Two models may have changed places."""
    tables = dict(tables)
    while True:
        try:
            in_build_order(tables)
        except CycleError as error:
            parent, child = error.args[1][:2]
            tables[child] = replace(
                tables[child], parents=tuple(p for p in tables[child].parents if p != parent)
            )
        else:
            return tables
