"""Works out which columns are sensitive, and why, from what is declared and from lineage."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace

from dq_monitor.project.column_sources import ANY, ColumnSources, Origin, Origins, letters_of
from dq_monitor.project.inheritance import in_build_order
from dq_monitor.project.nodes import DataTest, Table, why_sensitive

# As `Table.marks`, by table.
_Marks = Mapping[str, Mapping[str, str]]


def may_inherit_marks(tables: Mapping[str, Table]) -> list[str]:
    """The models whose SQL has to be read. A mark may reach any that shares a source with it."""
    ordered, concerned = in_build_order(tables), set()
    for table in reversed(ordered):
        # Which columns standardization hides is known only once it has run.
        if table.id in concerned or table.standardizes or any(declared_marks(table).values()):
            concerned |= {table.id, *table.parents}
    for table in ordered:
        if not concerned.isdisjoint(table.parents):
            concerned.add(table.id)
    return [t.id for t in ordered if t.id in concerned and t.parents and not t.standardizes]


def with_marks(tables: Mapping[str, Table], hidden: Iterable[tuple[str, str]] = ()) -> dict[str, Table]:
    """`hidden` has the table and name of each column that standardization hides."""
    ordered = in_build_order(tables)
    marks = {table.id: declared_marks(table) for table in ordered}
    for table_id, column in hidden:
        marks[table_id][letters_of(column)] = f"standardization hides {tables[table_id].name}.{column}"
    for table in reversed(ordered):
        marked = {name: why for name, why in marks[table.id].items() if why and name != ANY}
        for name, why in marked.items():
            for origin in _copied_from(table, name):
                if origin.table_id in marks:
                    marks[origin.table_id].setdefault(origin.column, why)
    for table in ordered:
        if ANY not in marks[table.id]:
            marks[table.id] = _with_inherited(table, marks)
    return {table.id: replace(table, marks=marks[table.id]) for table in tables.values()}


def marks_of_results(
    test: DataTest, sources: ColumnSources, tables: Mapping[str, Table], columns: Iterable[str]
) -> dict[str, str]:
    """Those of what a test's own SQL returns. It reads `tables`, and `columns` are those of its parents."""
    marks, own = {table_id: dict(table.marks) for table_id, table in tables.items()}, f"{test.name} is marked"
    if test.table and test.column and test.meta.sensitive:
        marks[test.table.id][letters_of(test.column)] = test.table.why_sensitive(test.column) or own
    found = inherited_marks(test.name, sources, marks)
    if test.meta.sensitive and not test.column:
        # It has no column of its own to hide, so all that it computes is hidden.
        return {name: why_sensitive(found, name) for name in map(letters_of, columns)} | {ANY: own}
    return found


def untraced_models(tables: Mapping[str, Table]) -> list[Table]:
    """Those that are masked whole only because their SQL cannot be followed."""
    marks = {table.id: table.marks for table in tables.values()}
    return [
        table
        for table in tables.values()
        if not table.meta.sensitive and _why_any(sources_of_table(table).untraced, marks)
    ]


def _with_inherited(table: Table, marks: _Marks) -> dict[str, str]:
    own, parents = marks[table.id], {one: marks[one] for one in table.parents if one in marks}
    before = dict(own)
    # In an incremental model, a value may move on to another column with each build.
    while True:
        after = {**inherited_marks(table.name, sources_of_table(table), {**parents, table.id: before}), **own}
        if sum(map(bool, after.values())) == sum(map(bool, before.values())):
            return after
        before = after


def declared_marks(table: Table) -> dict[str, str]:
    """As `Table.marks`, before lineage."""
    all_columns = [ANY, *map(letters_of, table.columns)] if table.meta.sensitive else []
    marks = dict.fromkeys(all_columns, f"all of {table.name} is marked")
    written = {name: meta for name, meta in table.columns.items() if "sensitive" in meta.model_fields_set}
    # Of two names with the same letters, the sensitive one counts.
    for name in sorted(written, key=lambda name: written[name].sensitive):
        marks[letters_of(name)] = f"{table.name}.{name} is marked" if written[name].sensitive else ""
    return marks


def _inputs(table: Table) -> tuple[str, ...]:
    return (table.input_id,) if table.input_id else table.parents


def sources_of_table(table: Table) -> ColumnSources:
    return table.column_sources or ColumnSources(passed_on=frozenset(_inputs(table)))


def _copied_from(table: Table, name: str) -> Iterator[Origin]:
    """The one column that it stands for, and its namesake in the table's only input."""
    sources = sources_of_table(table)
    computed, others = sources.computed_from(name), [one for other, one in sources.listed if other != name]
    # One that the model also shows otherwise, as it does its key, is not it.
    if len(computed) == 1 and computed not in others and not sources.passed_on and not sources.untraced:
        yield from computed
    if len(inputs := _inputs(table)) == 1:
        yield Origin(inputs[0], name)


def inherited_marks(query_name: str, sources: ColumnSources, marks: _Marks) -> dict[str, str]:
    """Those of a model's or a test's columns. `marks` has the tables that it reads."""
    parents = marks.values()
    names = [*(name for name, _ in sources.listed), *(name for parent in parents for name in parent), ANY]

    def reason(name: str) -> str:
        passed_on = (_why(marks.get(table_id, {}), name) for table_id in sorted(sources.passed_on))
        # A column that keeps a sensitive one's name is taken for it, wherever it comes from.
        namesakes = (parent.get(name, "") for parent in parents if name != ANY)
        traced = _why_any(sources.computed_from(name) - sources.untraced, marks)
        return next(filter(None, [traced, *passed_on, *namesakes, untraced]), "")

    untraced = _why_any(sources.untraced, marks)
    untraced = untraced and f"{untraced}, and the SQL of {query_name} does not tell where that goes"
    return {name: reason(name) for name in names if name}


def _why_any(origins: Origins, marks: _Marks) -> str:
    reasons = (
        why
        for table_id, name in sorted(origins)
        for why in (
            marks.get(table_id, {}).values() if name == ANY else [_why(marks.get(table_id, {}), name)]
        )
    )
    return next(filter(None, reasons), "")


def _why(marks: Mapping[str, str], name: str) -> str:
    return marks.get(name, marks.get(ANY, ""))
