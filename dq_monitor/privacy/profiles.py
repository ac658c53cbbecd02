"""What a profile or a cause may tell of a column. Both are in DM, which every domain reads."""

from collections.abc import Collection, Iterable

from dq_monitor.privacy.policy import Evidence, Shown, is_sensitive_itself, sensitivity_for
from dq_monitor.project import DataTest, Project, Table
from dq_monitor.project.lineage import ANY, letters_of, spellings_of, with_its_struct
from dq_monitor.project.personal_data import is_about_people, why_name_is_personal


def has_secret_name(table: Table, column: str) -> bool:
    """The very name of an unknown column may be a value, as after a pivot, so it gets no profile at all."""
    return table.sensitivity.keys().isdisjoint(spellings_of(column)) and bool(table.sensitivity.get(ANY))


def hidden_columns(
    project: Project,
    table: Table,
    tests: Iterable[DataTest],
    names: Collection[str],
    fields: Collection[str] = (),
) -> set[str]:
    """Returns the columns that are only counted: the sensitive ones, and those with a personal name."""
    reasons, present = dict(table.sensitivity), set(map(letters_of, names))
    # A misspelt mark would leave the real column in the clear.
    if any(present.isdisjoint(with_its_struct(name)) for name in table.marked_columns):
        return set(names)
    for test in filter(is_sensitive_itself, tests):
        # Only its SQL tells what a test reads if it is not on one plain column.
        own = [test.column] if test.column and letters_of(test.column) in present else names
        reasons |= {name: why for name, why in sensitivity_for(test, own).items() if why}
    evidence = Evidence(reasons, harmless=table.harmless_columns).among(names, table.name, fields=fields)
    inherited = (name for name in names if why_private_upstream(project, table, name))
    return {name for name in names if evidence.of(name)[0] != Shown.CLEAR}.union(inherited)


def why_private_upstream(project: Project, table: Table, column: str) -> str | None:
    """Follows a column back through the models, to one with a personal name or with a `sensitive` test."""
    if table.id not in project.tables or letters_of(column) in table.harmless_columns:
        return None
    sources = project.column_sources([table.id]).get(table.id)
    for table_id, name in sorted(sources.of(column) if sources else ()):
        parent = project.tables.get(table_id)
        if parent and parent.id != table.id and name != ANY and name not in parent.harmless_columns:
            if (parent.id, name) in project.columns_of_sensitive_tests:
                return f"a test on {parent.name} is marked"
            why = why_name_is_personal(name, among_people=is_about_people(parent.name, parent.columns))
            if why := why or why_private_upstream(project, parent, name):
                return why
    return None
