"""What a rule's `meta.dq` means for the real columns of its table."""

from collections.abc import Iterable

from dq_monitor.common.errors import RunError
from dq_monitor.privacy.policy import Evidence
from dq_monitor.project import DataTest
from dq_monitor.quality.rules.shapes import RowCondition, RowShape, Sample, Scope, Shape, Uniqueness
from dq_monitor.quality.rules.subject import Subject


def scope_of(test: DataTest, subject: Subject, shape: Shape, evidence: Evidence) -> Scope:
    if not isinstance(shape, RowShape):
        return Scope()
    meta = test.meta
    segment_by = named_columns(subject, "segment_by", meta.segment_by)
    if evidence.hides(*segment_by):
        raise RunError("segment_by names a sensitive column, whose values it would show.")
    # A row's duplicate or neighbour may be among those left out.
    if isinstance(shape, Uniqueness) or (isinstance(shape, RowCondition) and shape.compares_rows):
        return Scope(segment_by)
    window = meta.window
    if window:
        [column] = named_columns(subject, "window", [window.column])
        if not subject.types[column].upper().startswith(("DATE", "TIMESTAMP")):
            raise RunError(f"window needs a date or time, but {column} is {subject.types[column]}. Cast it.")
        window = window.model_copy(update={"column": column})
    sample = (
        Sample(meta.sample, evidence.key or tuple(subject.types))
        if meta.sample and meta.sample < 100
        else None
    )
    return Scope(segment_by, sample, window)


def named_columns(subject: Subject, setting: str, names: Iterable[str]) -> tuple[str, ...]:
    found = {name: subject.find(name) for name in names}
    if missing := [name for name, column in found.items() if not column]:
        raise RunError(f"{setting} names the column {missing[0]}, which {subject.relation} does not have.")
    return tuple(dict.fromkeys(filter(None, found.values())))
