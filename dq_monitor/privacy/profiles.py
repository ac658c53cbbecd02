"""What a profile or a cause may tell of a column. Both are in DM, which every domain reads."""

from collections.abc import Collection, Iterable

from dq_monitor.privacy.policy import Evidence, Shown, is_sensitive_itself, sensitivity_for
from dq_monitor.project import DataTest, Table
from dq_monitor.project.lineage import ANY, letters_of, spellings_of, with_its_struct


def has_secret_name(table: Table, column: str) -> bool:
    """The very name of an unknown column may be a value, as after a pivot, so it gets no profile at all."""
    return table.sensitivity.keys().isdisjoint(spellings_of(column)) and bool(table.sensitivity.get(ANY))


def hidden_columns(
    table: Table, tests: Iterable[DataTest], names: Collection[str], fields: Collection[str] = ()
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
    return {name for name in names if evidence.of(name)[0] != Shown.CLEAR}
