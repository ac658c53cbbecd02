"""Applies the disclosure policy to each shape of rule."""

from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from functools import cache

from dq_monitor.privacy import personal
from dq_monitor.privacy.policy import Evidence, evidence_for, marks_for, revealing_parts
from dq_monitor.project import DataTest, Project, Table
from dq_monitor.project.column_sources import ColumnSources, letters_of
from dq_monitor.project.lineage import trace_columns
from dq_monitor.project.marks import marks_of_results
from dq_monitor.quality.rules.declared import named_columns
from dq_monitor.quality.rules.shapes import (
    Aggregate,
    Assertion,
    Freshness,
    Reference,
    RowCondition,
    Rule,
    SchemaCheck,
    Shape,
    Uniqueness,
)
from dq_monitor.quality.rules.subject import Subject, words_in
from dq_monitor.warehouse import QueryError, Relation, Warehouse


class EvidenceReader:
    def __init__(self, project: Project, warehouse: Warehouse, *, reads_values: bool) -> None:
        self._project, self._warehouse, self._dialect = project, warehouse, warehouse.dialect
        self._reads_values = reads_values
        self._looks_personal = cache(self._values_look_personal)
        self._tables_by_name: dict[str, list[Table]] = defaultdict(list)
        for table in project.tables.values():
            if table.relation:
                self._tables_by_name[table.relation.name.lower()].append(table)

    def of_table(self, test: DataTest, subject: Subject, shape: Shape) -> Evidence:
        assert test.table
        # A test on a column that has gone is in error itself, and must not take the table's others with it.
        has_key = test.meta.row_key or all(map(subject.find, test.row_key))
        key = named_columns(subject, "row_key", test.row_key if has_key else ())
        shown, present = named_columns(subject, "show", test.meta.show), set(map(letters_of, subject.types))
        # A misspelt name would leave the real column in the clear.
        marked = [name for name, meta in test.table.columns.items() if meta.sensitive]
        named_columns(subject, "sensitive", [name for name in marked if letters_of(name) not in present])
        tested = tuple(subject.columns_in(_expressions(shape)))
        marks = marks_for(test, subject.columns_in([subject.column(test.column)]) if test.column else tested)
        if isinstance(shape, SchemaCheck):
            return Evidence(columns=("finding",))
        if isinstance(shape, Aggregate | Freshness):
            return _evidence_of_totals(Evidence(marks, tested=tested), subject, shape)
        evidence = evidence_for(test, marks, self._personal_key(test, subject))
        evidence = replace(evidence, key=key, tested=tested, named=shown)
        return evidence.among(subject.types, test.table.name, needs_no_others=bool(key))

    def of_our_sql(self, shape: Assertion) -> Evidence:
        return Evidence(shape.marks or {}, named=tuple(words_in(shape.sql, self._dialect)))

    def of_own_sql(
        self, test: DataTest, shape: Assertion, subject: Subject | None, parents: Mapping[str, Subject]
    ) -> tuple[ColumnSources, Evidence]:
        """Of a test that runs as its author wrote it, with what its columns are made of."""
        tables = {one: self._project.tables[one] for one in test.parents}
        # SQL may also name a table without ref().
        for word in words_in(shape.sql, self._dialect):
            tables |= {table.id: table for table in self._tables_by_name.get(word.lower(), [])}
        sources, marks = trace_columns(shape.sql, self._dialect.name, list(tables.values())), {}
        if test.meta.sensitive or any(table.has_sensitive_columns for table in tables.values()):
            marks = marks_of_results(
                test, sources, tables, [n for one in parents.values() for n in one.types]
            )
        arguments = " ".join(map(str, test.arguments.values())).replace("'", " ")
        return sources, replace(
            evidence_for(test, marks, self._personal_key(test, subject)),
            # What only a star brings along, nobody has asked for.
            named=(
                *test.meta.show,
                *(name for name, _ in sources.listed),
                *words_in(arguments, self._dialect),
            ),
            among_people=any(
                personal.is_about_people(tables[key].name, one.types) for key, one in parents.items()
            ),
        )

    def _personal_key(self, test: DataTest, subject: Subject | None) -> list[str]:
        """Those columns of a key that nobody chose whose values look personal."""
        if not (self._reads_values and subject) or test.meta.row_key:
            return []
        return [
            name
            for name in test.row_key
            if (column := subject.find(name)) and subject.types[column].lower() == self._dialect.types[str]
            if self._looks_personal(subject.relation, column)
        ]

    def _values_look_personal(self, relation: Relation, column: str) -> bool:
        dialect = self._dialect
        some = f"select {dialect.quote(column)} as dq_value {dialect.source(relation)} limit 200"
        is_found = dialect.matches("dq_value", personal.UNMISTAKABLE, "")
        # If the engine refuses, the rule's own pass will say why.
        with suppress(QueryError):
            return bool(self._warehouse.rows(f"select 1 from ({some}) as some_rows where {is_found} limit 1"))
        return False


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
