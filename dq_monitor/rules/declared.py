"""What a rule's `meta.dq` means for the real columns of its table."""

from collections.abc import Iterable
from dataclasses import replace

from dq_monitor.disclosure import Evidence, evidence_for, marks_for, revealing_parts
from dq_monitor.errors import Fault
from dq_monitor.project import DataTest
from dq_monitor.project.column_sources import letters_of
from dq_monitor.rules.shapes import (
    Aggregate,
    Assertion,
    Freshness,
    Reference,
    RowCondition,
    RowShape,
    Rule,
    Sample,
    SchemaCheck,
    Scope,
    Shape,
    Uniqueness,
)
from dq_monitor.rules.subject import Subject
from dq_monitor.warehouse import Relation, Warehouse


def evidence_of(test: DataTest, subject: Subject, shape: Shape) -> Evidence:
    assert test.table
    # A test on a column that has gone is in error itself, and must not take the table's others with it.
    has_key = test.meta.row_key or all(map(subject.find, test.row_key))
    key, shown = (
        _columns(subject, "row_key", test.row_key if has_key else ()),
        _columns(subject, "show", test.meta.show),
    )
    present = set(map(letters_of, subject.types))
    # A misspelt name would leave the real column in the clear.
    marked = [name for name, meta in test.table.columns.items() if meta.sensitive]
    _columns(subject, "sensitive", [name for name in marked if letters_of(name) not in present])
    tested = tuple(subject.columns_in(_expressions(shape)))
    marks = marks_for(test, subject.columns_in([subject.column(test.column)]) if test.column else tested)
    if isinstance(shape, SchemaCheck):
        return Evidence(columns=("finding",))
    if isinstance(shape, Aggregate | Freshness):
        return _evidence_of_totals(Evidence(marks, tested=tested), subject, shape)
    evidence = replace(evidence_for(test, marks), key=key, tested=tested, named=shown)
    return evidence.among(subject.types, test.table.name, needs_no_others=bool(key))


def _evidence_of_totals(of_rows: Evidence, subject: Subject, shape: Aggregate | Freshness) -> Evidence:
    marks: dict[str, str] = {}
    for name, sql in shape.outputs.items():
        read = subject.columns_in(revealing_parts(sql, subject.dialect) if name == shape.name else [sql])
        marks |= {letters_of(name): of_rows.of(column)[1] for column in read if of_rows.hides(column)}
    return replace(of_rows, marks=marks, columns=tuple(shape.outputs))


def evidence_of_results(rule: Rule, warehouse: Warehouse) -> Evidence:
    """Only the engine knows which columns a test's own SQL returns."""
    if not isinstance(rule.shape, Assertion):
        return rule.evidence
    returned = warehouse.columns(Relation("", "", "dq_test", rule.shape.sql))
    return rule.evidence.among(returned, rule.definition.table_name or "")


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
