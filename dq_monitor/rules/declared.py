"""What a rule's `meta.dq` means for the real columns of its table."""

from collections.abc import Iterable

from dq_monitor.errors import Fault
from dq_monitor.project import DataTest
from dq_monitor.project.column_sources import letters_of
from dq_monitor.rules.shapes import (
    Aggregate,
    Evidence,
    Freshness,
    Reference,
    RowCondition,
    RowShape,
    Sample,
    Scope,
    Shape,
    Uniqueness,
)
from dq_monitor.rules.subject import Subject


def evidence_of(test: DataTest, subject: Subject, shape: Shape) -> Evidence:
    assert test.table
    key, shown = _columns(subject, "row_key", test.meta.row_key), _columns(subject, "show", test.meta.show)
    present = set(map(letters_of, subject.types))
    # A misspelt name would leave the real column in the clear.
    marked = [name for name, meta in test.table.columns.items() if meta.sensitive]
    _columns(subject, "sensitive", [name for name in marked if letters_of(name) not in present])
    tested = subject.columns_in(_expressions(shape))
    sensitive = {name for name in subject.types if test.table.column_meta(name).sensitive}
    if test.meta.sensitive:
        sensitive |= set(subject.columns_in([subject.column(test.column)]) if test.column else tested)
    columns = dict.fromkeys([*key, *shown, *tested] if key else subject.types)
    return Evidence(key, tuple(columns), tuple(tested), frozenset(name.lower() for name in sensitive))


def scope_of(test: DataTest, subject: Subject, shape: Shape, evidence: Evidence) -> Scope:
    if not isinstance(shape, RowShape):
        return Scope()
    meta = test.meta
    segment_by = _columns(subject, "segment_by", meta.segment_by)
    if evidence.hides(*segment_by):
        raise Fault("segment_by names a sensitive column, whose values it would show.")
    # A row's duplicate or neighbour may be among those left out.
    if isinstance(shape, Uniqueness) or (isinstance(shape, RowCondition) and shape.compares_rows):
        return Scope(segment_by)
    window = meta.window
    if window:
        [column] = _columns(subject, "window", [window.column])
        if not subject.types[column].upper().startswith(("DATE", "TIMESTAMP")):
            raise Fault(f"window needs a date or time, but {column} is {subject.types[column]}. Cast it.")
        window = window.model_copy(update={"column": column})
    sample = (
        Sample(meta.sample, evidence.key or tuple(subject.types))
        if meta.sample and meta.sample < 100
        else None
    )
    return Scope(segment_by, sample, window)


def _columns(subject: Subject, setting: str, names: Iterable[str]) -> tuple[str, ...]:
    found = {name: subject.find(name) for name in names}
    if missing := [name for name, column in found.items() if not column]:
        raise Fault(f"{setting} names the column {missing[0]}, which {subject.relation} does not have.")
    return tuple(dict.fromkeys(filter(None, found.values())))


def _expressions(shape: Shape) -> tuple[str, ...]:
    match shape:
        case RowCondition():
            return (shape.fails,)
        case Uniqueness():
            return shape.keys
        case Reference():
            return (shape.value,)
        case Aggregate():
            return (shape.measure,)
        case Freshness():
            return (shape.moment,)
    return ()
