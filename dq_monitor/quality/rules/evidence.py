"""Chooses each rule's evidence: the columns of its failing rows that are stored, and which are masked.

The policy itself is in `privacy/`. This module tells it which columns each shape of rule reads.
"""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from functools import cache

from more_itertools import map_reduce

from dq_monitor.privacy.policy import Evidence, evidence_for, revealing_parts, sensitivity_for
from dq_monitor.project import DataTest, Project, personal_data
from dq_monitor.project.cache import remembered
from dq_monitor.project.lineage import ColumnSources, letters_of, trace_columns, with_its_struct
from dq_monitor.project.nodes import Sensitivity, why_sensitive
from dq_monitor.project.sensitivity import inherited_sensitivity, sensitivity_of_results
from dq_monitor.quality.rules import shapes
from dq_monitor.quality.rules.rule_table import RuleTable, words_in
from dq_monitor.quality.rules.shapes import Aggregate, ForeignKey, Freshness, RowCondition
from dq_monitor.warehouse import QueryError, Relation, Sql, Warehouse

_FEW_VALUES = "select $column as dq_value from $table as tested limit 200"
_PERSONAL_VALUE = "select 1 from $few as few where $found limit 1"


class EvidenceReader:
    """Chooses evidence. With `reads_values`, it also looks at the values of keys that no user chose."""

    def __init__(self, project: Project, warehouse: Warehouse, *, reads_values: bool) -> None:
        self._project, self._warehouse, self._dialect = project, warehouse, warehouse.dialect
        self._reads_values = reads_values
        self._looks_personal = cache(self._values_look_personal)
        tables = project.tables.values()
        self._tables_by_name = map_reduce(tables, lambda one: one.relation and one.relation.name.lower())

    def of_table(self, test: DataTest, table: RuleTable, shape: shapes.Shape) -> Evidence:
        """Returns the evidence of a rule that judges its table's rows, totals or columns."""
        assert test.table
        # A test on a column that has gone is in error itself, and must not take the table's others with it.
        has_key = test.declares_row_key or all(map(table.find, test.row_key))
        key = table.require("row_key", test.row_key if has_key else ())
        shown = table.require("show", test.meta.show)
        # A misspelt name would leave the real column in the clear.
        if sensitive := test.table.marked_columns:
            present = set(map(letters_of, table.types))
            table.require("sensitive", [one for one in sensitive if present.isdisjoint(with_its_struct(one))])
        if isinstance(shape, shapes.SchemaCheck):
            return Evidence(columns=("finding",))
        tested = tuple(table.columns_in(_tested_expressions(shape, table)))
        reasons = sensitivity_for(
            test, table.columns_in([table.column(test.column)]) if test.column else tested
        )
        if isinstance(shape, Aggregate | Freshness):
            # A total or a group's key is masked if it may reveal a sensitive column's values.
            of_rows, of_totals = Evidence(reasons), dict[str, str]()
            for name, sql in shape.outputs.items():
                read = table.columns_in(revealing_parts(sql, table.dialect) if name == shape.name else [sql])
                of_totals |= {letters_of(name): of_rows.of(one)[1] for one in read if of_rows.hides(one)}
            return Evidence(of_totals, tested=tested, columns=tuple(shape.outputs))
        if isinstance(shape, shapes.Lookup):
            reasons |= self._sensitivity_of_added(test, shape, reasons)
        elif isinstance(shape, shapes.Duplicates):
            reasons |= dict.fromkeys(map(letters_of, (shapes.GROUP, shapes.CONFIDENCE, shapes.REASON)), "")
        evidence = evidence_for(test, reasons, self._personal_key(test, table))
        evidence = replace(evidence, key=key, tested=tested, named=shown)
        if key and isinstance(shape, shapes.Lookup) and shape.is_full:
            # It adds the tested values itself, where they differ.
            evidence = evidence.among(table.types, test.table.name, fields=table.fields)
            return replace(
                evidence, columns=tuple(dict.fromkeys((*key, *shown))), optional=frozenset(), why_absent={}
            )
        if key and not evidence.personal_key:
            return replace(evidence, columns=tuple(dict.fromkeys((*key, *shown, *tested))))
        return evidence.among(table.types, test.table.name, fields=table.fields)

    def _sensitivity_of_added(self, test: DataTest, lookup: shapes.Lookup, own: Sensitivity) -> Sensitivity:
        """`own` is that of the tested table, whose star passes on none of the added columns."""
        assert test.table
        sources = replace(lookup.sources, passed_on=frozenset())
        read = {one: self._project.tables[one].sensitivity for one in sources.table_ids}
        found = inherited_sensitivity(test.name, sources, {**read, test.table.id: own})
        return {letters_of(name): why_sensitive(found, name) for name in lookup.added}

    def of_query(
        self, test: DataTest, sql: str, table: RuleTable | None, parents: Mapping[str, RuleTable]
    ) -> tuple[ColumnSources, Evidence]:
        """Returns the lineage and evidence of a test that is a query, which may return any columns."""
        table_ids, sources = self.lineage_of(test, sql)
        tables, reasons = {one: self._project.tables[one] for one in table_ids}, {}
        if test.meta.sensitive or any(one.has_sensitive_columns for one in tables.values()):
            columns = [name for parent in parents.values() for name in parent.types]
            reasons = sensitivity_of_results(test, sources, tables, columns)
        arguments = " ".join(map(str, test.arguments.values())).replace("'", " ")
        # Nobody has asked for a column that only a `*` brings along.
        named = (*test.meta.show, *(name for name, _ in sources.listed), *words_in(arguments, self._dialect))
        of_people = any(
            personal_data.is_about_people(tables[one].name, parents[one].types) for one in parents
        )
        evidence = evidence_for(test, reasons, self._personal_key(test, table))
        return sources, replace(evidence, named=named, among_people=of_people)

    def lineage_of(self, test: DataTest, sql: str) -> tuple[list[str], ColumnSources]:
        """Returns the ids of the tables that a test's SQL may read, and its lineage."""
        return remembered(self._project.parsed.traced_tests, test.id, sql, lambda: self._trace(test, sql))

    def _trace(self, test: DataTest, sql: str) -> tuple[list[str], ColumnSources]:
        tables = {one: self._project.tables[one] for one in test.parents}
        # SQL may also name a table without ref().
        for word in words_in(sql, self._dialect):
            tables |= {one.id: one for one in self._tables_by_name.get(word.lower(), [])}
        return list(tables), trace_columns(sql, self._dialect.name, list(tables.values()))

    def _personal_key(self, test: DataTest, table: RuleTable | None) -> list[str]:
        """Returns the columns whose values look personal, of a key that was taken over from dbt."""
        if not (self._reads_values and table) or test.declares_row_key:
            return []
        return [
            name
            for name in test.row_key
            if (column := table.find(name)) and table.type(column).lower() == self._dialect.types[str]
            if self._looks_personal(table.relation, table.quoted(column))
        ]

    def _values_look_personal(self, table: Relation, column: Sql) -> bool:
        local, text = self._warehouse.local, self._dialect.as_text(column)
        matches = local.dialect.matches("dq_value", personal_data.UNMISTAKABLE, "")
        few = Relation("", "", "few", self._dialect.sql(_FEW_VALUES, column=text, table=table))
        # If the engine refuses, the rule's own scan will say why.
        with suppress(QueryError), self._warehouse.fetched(few) as fetched:
            return bool(local.query(_PERSONAL_VALUE, few=fetched, found=matches))
        return False


def with_returned_columns(rule: shapes.Rule, warehouse: Warehouse) -> shapes.Rule:
    """Completes a rule that is a query. Its table and evidence are then of the columns that it returns."""
    if not isinstance(rule.shape, shapes.Assertion):
        return rule
    query = Relation("", "", "dq_test", rule.shape.sql)
    table = RuleTable(query, warehouse.columns(query), warehouse.dialect)
    evidence = rule.evidence.among(table.types, rule.definition.table_name or "", fields=table.fields)
    return replace(rule, table=table, evidence=evidence)


def _tested_expressions(shape: shapes.Shape, table: RuleTable) -> tuple[str, ...]:
    match shape:
        case shapes.Uniqueness(keys):
            return keys
        case RowCondition(sql) | ForeignKey(sql) | Aggregate(measure=sql) | Freshness(sql):
            return (sql,)
        case shapes.Duplicates(roles):
            return tuple(map(table.quoted, roles))
        case shapes.Lookup():
            return shape.fails, shape.same_keys
    return ()
