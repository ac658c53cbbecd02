"""Works out which columns are sensitive, and why, from what is declared and from column lineage.

Sensitivity first travels up to the column that a sensitive one is a copy of, and then down to all that is
made from either. What may then be shown of a column is decided in `privacy/policy.py`.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace

from dq_monitor.project.lineage import (
    ANY,
    ColumnSources,
    Origin,
    Origins,
    letters_of,
    trace_models,
    with_its_struct,
)
from dq_monitor.project.nodes import DataTest, Sensitivity, Table, in_build_order, upstream_of, why_sensitive

# Returns the SQL of models by their ids, as `NodeCompiler.render_model` does.
Render = Callable[[list[str]], Mapping[str, list[str | None]]]
_ByTable = Mapping[str, Sensitivity]

# A table after `from` or `join`: what stands before its last dot, and its own name.
_TABLE_NAME = re.compile(r"""(?i)\b(?:from|join)\s+((?:(?:\{\{[^{}]*\}\}|[\w"`-])+\.)*)["`]?(\w+)""")


def trace_sensitivity(
    tables: dict[str, Table], raw_sql: Mapping[str, str], render: Render, dialect: str
) -> dict[str, Table]:
    """Returns a project's tables with their sensitivity, and with the lineage that it depends on."""
    while True:
        ids = _models_to_trace(tables)
        traced = trace_models(tables, render(ids), dialect) if ids else {}
        tables = with_sensitivity(tables | {k: replace(tables[k], column_sources=traced[k]) for k in traced})
        if not _link_unreferenced_parents(tables, raw_sql):
            return tables


def _models_to_trace(tables: Mapping[str, Table]) -> list[str]:
    """Returns the models that share a source with a sensitive column. Only their SQL has to be read."""
    ordered, concerned = in_build_order(tables), set()
    for table in reversed(ordered):
        # Which columns standardization hides is known only once it has run.
        if table.id in concerned or table.standardizes or any(table.declared_sensitivity.values()):
            concerned |= {table.id, *table.parents}
    for table in ordered:
        if not concerned.isdisjoint(table.parents):
            concerned.add(table.id)
    return [t.id for t in ordered if t.id in concerned and t.parents and not t.standardizes]


def _link_unreferenced_parents(tables: dict[str, Table], raw_sql: Mapping[str, str]) -> bool:
    """Makes a sensitive table the parent of each model that names it without ref(). True if any does."""
    names = {t.id: t.relation.name.lower() for t in tables.values() if t.relation and t.sensitive_columns}
    has_linked = False
    for model_id, sql in raw_sql.items() if names else ():
        ctes = {name.lower() for name in re.findall(r"(?i)(\w+)\W*\s+as\s*\(", sql)}
        named = {name.lower() for path, name in _TABLE_NAME.findall(sql) if path or name.lower() not in ctes}
        for parent_id in (table_id for table_id in names if names[table_id] in named) if named else ():
            model = tables[model_id]
            if parent_id not in model.parents and model not in upstream_of([parent_id], tables):
                tables[model_id], has_linked = replace(model, parents=(*model.parents, parent_id)), True
    return has_linked


def with_sensitivity(tables: Mapping[str, Table], hidden: Iterable[tuple[str, str]] = ()) -> dict[str, Table]:
    """Works out each table's sensitivity. `hidden` has the (table id, column) that standardization hides."""
    ordered = in_build_order(tables)
    found = {table.id: dict(table.declared_sensitivity) for table in ordered}
    for table_id, column in hidden:
        found[table_id][letters_of(column)] = f"standardization hides {tables[table_id].name}.{column}"
    for table in reversed(ordered):
        for name, why in list(found[table.id].items()):
            for origin in _copied_from(table, name) if why and name != ANY else ():
                found.get(origin.table_id, {}).setdefault(origin.column, why)
    for table in ordered:
        if ANY not in found[table.id]:
            found[table.id] = _with_inherited(table, found)
    return {table.id: replace(table, sensitivity=found[table.id]) for table in tables.values()}


def _copied_from(table: Table, name: str) -> Iterator[Origin]:
    """Yields the one column that this one is made from, and its namesake in the table's only input."""
    sources = table.column_lineage
    computed, others = sources.computed_from(name), [one for other, one in sources.listed if other != name]
    # A column that the model also shows under another name, as it does its key, is not what was meant.
    if len(computed) == 1 and computed not in others and not sources.passed_on and not sources.untraced:
        yield from computed
    if len(table.inputs) == 1:
        yield Origin(table.inputs[0], name)


def _with_inherited(table: Table, found: Mapping[str, dict[str, str]]) -> dict[str, str]:
    own, parents = found[table.id], {one: found[one] for one in table.parents if one in found}
    before = own
    # In an incremental model, a value may move on to another column with each build.
    while True:
        after = inherited_sensitivity(table.name, table.column_lineage, {**parents, table.id: before}) | own
        if sum(map(bool, after.values())) == sum(map(bool, before.values())):
            return after
        before = after


def inherited_sensitivity(query_name: str, sources: ColumnSources, read: _ByTable) -> dict[str, str]:
    """Returns the sensitivity of a model's or a test's columns, given that of the tables that it reads."""
    names = [*(name for name, _ in sources.listed), *(name for one in read.values() for name in one), ANY]
    untraced = _why_any(sources.untraced, read)
    untraced = untraced and f"{untraced}, and the SQL of {query_name} does not tell where that goes"

    def reason(name: str) -> str:
        traced = _why_any(sources.computed_from(name) - sources.untraced, read)
        passed_on = (_why(read.get(table_id, {}), name) for table_id in sorted(sources.passed_on))
        # A column that keeps a sensitive one's name is taken for it, wherever it comes from.
        namesakes = (parent.get(name, "") for parent in read.values() if name != ANY)
        return next(filter(None, [traced, *passed_on, *namesakes, untraced]), "")

    return {name: reason(name) for name in names if name}


def sensitivity_of_results(
    test: DataTest, sources: ColumnSources, tables: Mapping[str, Table], columns: Iterable[str]
) -> dict[str, str]:
    """Returns the sensitivity of what a test's own SQL selects from `tables`, which have these `columns`."""
    read = {table_id: dict(table.sensitivity) for table_id, table in tables.items()}
    own = f"{test.name} is marked"
    if test.table and test.column and test.meta.sensitive:
        why = test.table.why_sensitive(test.column) or own
        read[test.table.id] |= dict.fromkeys(with_its_struct(test.column), why)
    found = inherited_sensitivity(test.name, sources, read)
    if test.meta.sensitive and not test.column:
        # It has no column of its own to hide, so all that it computes is hidden.
        return {name: why_sensitive(found, name) for name in map(letters_of, columns)} | {ANY: own}
    return found


def untraced_models(tables: Mapping[str, Table]) -> list[Table]:
    """Returns the models that are masked whole only because their SQL cannot be followed."""
    read = {table.id: table.sensitivity for table in tables.values()}
    return [t for t in tables.values() if not t.meta.sensitive and _why_any(t.column_lineage.untraced, read)]


def _why_any(origins: Origins, read: _ByTable) -> str:
    for table_id, name in sorted(origins):
        reasons = read.get(table_id, {})
        if why := next(filter(None, reasons.values()), "") if name == ANY else _why(reasons, name):
            return why
    return ""


def _why(sensitivity: Sensitivity, letters: str) -> str:
    return sensitivity.get(letters, sensitivity.get(ANY, ""))
