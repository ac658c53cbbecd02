"""Reads each test as a rule: finds its table, its shape, its evidence and its scope."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache
from typing import Any

from more_itertools import map_reduce

from dq_monitor.common.errors import RunError, TransientFault
from dq_monitor.history import History
from dq_monitor.history.records import RuleDefinition
from dq_monitor.privacy.policy import Evidence, error_text, reads_sensitive
from dq_monitor.project import Compiled, DataTest, Project, Table, Tolerance
from dq_monitor.project.advice import how_to_build
from dq_monitor.project.cache import remembered
from dq_monitor.project.nodes import IS_FRESH
from dq_monitor.project.template import CORE, CORE_DIR
from dq_monitor.quality.rules import shapes
from dq_monitor.quality.rules.compiled_sql import (
    EPHEMERAL,
    extract_condition,
    extract_lookup,
    may_have_condition,
    relation_of,
    split_filter,
)
from dq_monitor.quality.rules.evidence import EvidenceReader
from dq_monitor.quality.rules.known import KNOWN_TESTS, NeedsDbt, known_shape
from dq_monitor.quality.rules.load_rules import freshness_shape, rejects_shape
from dq_monitor.quality.rules.monitors import MonitorReader
from dq_monitor.quality.rules.rule_table import RuleTable, words_in
from dq_monitor.quality.rules.shapes import Assertion, Broken, Lookup, RowCondition, Rule, Scope, Shape
from dq_monitor.warehouse import QueryError, Relation, UnprovenError, Warehouse, side_by_side

# dbt renders an argument like this before it calls the test.
_JINJA = re.compile(r"\{[{%#]|^\s*(env_var|ref|var|source|doc)\s*\(.+\)\s*$", re.DOTALL)


def read_rules(
    project: Project,
    warehouse: Warehouse,
    tests: list[DataTest],
    definitions: Mapping[str, RuleDefinition],
    *,
    to_store: bool = False,
) -> list[Rule]:
    """Returns one rule for each test, in their order. A test that cannot be read gets the shape Broken.

    It reads values from the tables only if the failing rows are `to_store`.
    """
    reader = _Reader(project, warehouse, EvidenceReader(project, warehouse, reads_values=to_store))
    ephemeral = {one for test in tests for one in test.parents if not project.tables[one].relation}
    unknown = [t.id for t in tests if t.is_known_to_dbt and (not _known_name(t) or _needs_rendering(t))]
    reader.compile([*ephemeral, *unknown])

    def read_all(of_one_table: list[DataTest]) -> dict[str, Rule | None]:
        return {test.id: reader.read(test, definitions[test.id]) for test in of_one_table}

    by_table = map_reduce(tests, lambda test: test.table and test.table.id).values()
    with project.saving_what_is_read():
        read = side_by_side(warehouse, read_all, by_table, "Reading rules")
        rules = {key: rule for some in read for key, rule in some.items()}
        # Only a known test's arguments and columns show that it needs dbt after all.
        reader.compile([test_id for test_id, rule in rules.items() if not rule])
        return [rule for test in tests if (rule := rules[test.id] or reader.read(test, definitions[test.id]))]


def with_masked_columns(
    project: Project, history: History, tests: list[DataTest], more: Sequence[tuple[str, str]] = ()
) -> list[DataTest]:
    """Makes each column that standardization has ever masked sensitive, in the project and in the tests."""
    if not any(table.standardizes for table in project.tables.values()) or not (more or history.exists()):
        return tests
    project.treat_as_sensitive([*(history.masked_columns() if history.exists() else ()), *more])
    return [replace(test, table=test.table and project.tables[test.table.id]) for test in tests]


class _MissingTable(RunError):
    """A table that the test reads has not been built."""


class _NotCompiled(Exception):
    """dbt has to compile the test before it can be read."""


class _Reader:
    def __init__(self, project: Project, warehouse: Warehouse, evidence: EvidenceReader) -> None:
        self._project, self._warehouse, self._evidence = project, warehouse, evidence
        self._dialect, self._columns_of = warehouse.dialect, cache(warehouse.columns)
        self._table_at = cache(
            lambda one: RuleTable(one, self._columns_of(one), self._dialect, columns_of=self._columns_of)
        )
        self._compiled: dict[str, Compiled] = {}

    def compile(self, node_ids: list[str]) -> None:
        if node_ids:
            self._warehouse.close()
            self._compiled |= self._project.compile(node_ids)

    def read(self, test: DataTest, definition: RuleDefinition) -> Rule | None:
        """Returns the test's rule, or None if the test has to be compiled first."""
        is_sensitive = test.meta.sensitive or reads_sensitive(self._project, test.parents)
        try:
            return self._rule(test, definition, is_sensitive)
        except _NotCompiled:
            return None
        except TransientFault:
            raise
        except RunError as error:
            reason = error_text(error, is_sensitive=is_sensitive)
            lacks_table, quotes = isinstance(error, _MissingTable), getattr(error, "may_quote_data", False)
            shape = Broken(reason, lacks_table=lacks_table, may_quote_data=quotes)
            shape = replace(shape, is_for_dbt=isinstance(error, UnprovenError))
            return Rule(definition, shape, tolerance=test.tolerance, reads_sensitive_table=is_sensitive)

    def _rule(self, test: DataTest, definition: RuleDefinition, is_sensitive: bool) -> Rule:
        if test.has_missing_table:
            # This raises dbt's own message about the table.
            self._sql(test)
        table = self._tested_table(test)
        shape, condition = self._shape(test, table)
        rule = Rule(definition, shape, table.relation if table else None, condition, table=table)
        rule = replace(rule, tolerance=test.tolerance, reads_sensitive_table=is_sensitive)
        rule = replace(rule, threshold_in_dbt=test.threshold_in_dbt)
        if isinstance(shape, Assertion) and shape.fail_calc and not test.sets_fail_calc:
            tolerance = replace(test.tolerance, fail_calc=shape.fail_calc)
            rule = replace(rule, test_sql=shape.sql, tolerance=tolerance)
        elif test.tolerance.fail_calc != Tolerance.fail_calc:
            rule = replace(rule, test_sql=self._sql(test, "its fail_calc"))

        if not isinstance(shape, Assertion):
            assert table, "Any other shape is made from a table."
            evidence = self._evidence.of_table(test, table, shape)
            return replace(rule, evidence=evidence, scope=_scope(test, table, shape, evidence))
        if shape.sensitivity is not None:
            named = tuple(words_in(shape.sql, self._dialect))
            return replace(rule, evidence=Evidence(shape.sensitivity, named=named))
        parents = {one: self._declared_table(test, self._project.tables[one]) for one in test.parents}
        built = {one: parent for one, parent in parents.items() if parent}
        sources, evidence = self._evidence.of_query(test, shape.sql, table, built)
        return replace(
            rule,
            shape=replace(shape, sources=sources),
            # One empty table among several says nothing about the rest.
            relation=rule.relation if len(test.parents) == 1 or test.kind else None,
            evidence=evidence,
            reads_sensitive_table=is_sensitive or bool(evidence.sensitivity),
        )

    def _shape(self, test: DataTest, table: RuleTable | None) -> tuple[Shape, str | None]:
        """Returns the test's shape, and the filter on its table's rows."""
        if not table:
            return Assertion(self._sql(test)), None
        if test.is_about_a_load:
            return rejects_shape(test, self._project, self._warehouse), None
        if test.kind == IS_FRESH:
            return freshness_shape(test, table, self._columns_of), table.filter
        if test.monitor and test.table:
            zone, other = self._project.settings.time_zone.key, test.table_arguments.get("to")
            monitor = MonitorReader(test.monitor, test.table, table, self._warehouse, zone)
            return monitor.comparison(other, self._table(other)) if other else monitor.shape(), table.filter

        reason = None
        if (name := _known_name(test)) and (arguments := dict(self._arguments(test))):
            for key, one in test.table_arguments.items():
                given = arguments.get(key)
                arguments[key] = self._rendered(one, given) if test.has_own_tables else self._table(one)
            try:
                if all(arguments[key] for key in test.table_arguments):
                    return known_shape(name, table, {k: v for k, v in arguments.items() if k != "model"})
            except NeedsDbt as needed:
                reason = str(needed)
        sql = in_dbts_form = self._sql(test, reason)
        if test.has_own_tables and test.kind and table.filter:
            # Only in dbt's own form can the filter be told from the test's conditions.
            model = self._arguments(test)["model"].strip()
            source, condition = split_filter(model, self._dialect)
            in_dbts_form = sql.replace(model, f"(select * from {source} where {condition}) dbt_subquery")
        if "select /* dq_duplicates */" in sql and test.kind:
            return _duplicates(test, table, self._arguments(test)), table.filter
        if test.kind and (lookup := extract_lookup(sql)):
            return self._with_added_columns(test, sql, lookup) if lookup.added else lookup, table.filter
        return self._condition(test, in_dbts_form, table) or Assertion(sql), table.filter

    def _with_added_columns(self, test: DataTest, sql: str, lookup: Lookup) -> Lookup:
        """Gives those columns their lineage, and a form that can be stored whatever their types."""
        returned, added = self._table_at(Relation("", "", "dq_test", sql)), {}
        for written, value in lookup.added.items():
            [name] = returned.require("The test", [written.strip('"`')])
            added[name] = self._dialect.as_scalar(f"({value})", returned.type(name))
        return replace(lookup, added=added, sources=self._evidence.lineage_of(test, sql)[1])

    def _condition(self, test: DataTest, sql: str, table: RuleTable) -> RowCondition | None:
        known, inputs = self._project.parsed.may_have_condition, (sql, table.relation, table.filter)
        may_have_one = remembered(known, test.id, inputs, lambda: may_have_condition(sql, table))
        return extract_condition(sql, table, self._columns_of) if may_have_one else None

    def _arguments(self, test: DataTest) -> Mapping[str, Any]:
        """Returns the arguments with their Jinja rendered, or none if dbt cannot render them."""
        if _needs_rendering(test):
            return self._compiled[test.id].arguments or {}
        return {"model": None, **test.arguments}

    def _sql(self, test: DataTest, reason: str | None = None) -> str:
        """Returns the SQL that dbt compiled. For a known test, `reason` says why dq needs that."""
        compiled = self._compiled.get(test.id)
        if not compiled:
            raise _NotCompiled
        if compiled.sql is None:
            message = _compile_error(compiled.problem or "", test, reason)
            raise QueryError(message, may_quote_data=compiled.may_quote_data)
        return compiled.sql

    def _tested_table(self, test: DataTest) -> RuleTable | None:
        if not test.table:
            return None
        if not test.has_own_tables:
            return self._table(test.table).where(test.where)
        if test.kind:
            return self._rendered(test.table, self._arguments(test).get("model"))
        return self._declared_table(test, test.table)

    def _declared_table(self, test: DataTest, table: Table) -> RuleTable | None:
        """Returns the table. It may be missing, giving None, only if the project overrides ref()."""
        try:
            return self._table(table)
        except _MissingTable:
            if test.has_own_tables:
                return None
            raise

    def _rendered(self, table: Table, rendered: object) -> RuleTable | None:
        """Returns the rows that a project's own ref() gave, or None if only the whole test can tell them."""
        if not isinstance(rendered, str):
            return None
        source, condition = split_filter(rendered.strip(), self._dialect)
        if table.relation:
            table = replace(table, relation=relation_of(source, table.relation, self._dialect))
        elif source != f"__dbt__cte__{table.name}":
            return None
        return self._table(table).where(condition)

    def _table(self, table: Table) -> RuleTable:
        relation = table.relation
        if not relation:
            compiled = self._compiled[table.id]
            if compiled.sql is None:
                message = f"dbt cannot compile {table.name}: {compiled.problem}"
                raise QueryError(message, may_quote_data=compiled.may_quote_data)
            relation = Relation(EPHEMERAL, EPHEMERAL, table.name, compiled.sql)
        try:
            return self._table_at(relation)
        except QueryError:
            # An ephemeral model is missing when a table that it reads is.
            for one in [table] if table.relation else self._project.lineage(table.parents):
                if one.relation and not one.relation.query and not self._warehouse.ownership([one.relation]):
                    advice = how_to_build(self._project, one)
                    raise _MissingTable(f"{one.relation} does not exist. {advice}") from None
            raise


def _duplicates(test: DataTest, table: RuleTable, arguments: Mapping[str, Any]) -> shapes.Duplicates:
    if not test.row_key or not all(map(table.find, test.row_key)):
        raise RunError(f"A duplicate is named by its key. Give {table.relation.name} a row_key.")
    columns = arguments["columns"]
    roles = dict(columns) if isinstance(columns, dict) else dict.fromkeys(columns)
    roles |= dict.fromkeys(arguments.get("within", ()), "within")
    return shapes.Duplicates({table.require("The test", [n.strip('"`')])[0]: r for n, r in roles.items()})


def _scope(test: DataTest, table: RuleTable, shape: Shape, evidence: Evidence) -> Scope:
    """Checks the rule's `segment_by`, `window` and `sample` against its table."""
    if not isinstance(shape, shapes.RowShape | shapes.Duplicates):
        return Scope()
    segment_by = table.require("segment_by", test.meta.segment_by)
    if evidence.hides(*segment_by):
        raise RunError(
            "segment_by names a sensitive column, whose values it would show. Choose another column."
        )
    # A row's duplicate, neighbour or partner could be among the rows that a sample or window leaves out.
    compares_rows = isinstance(shape, RowCondition) and shape.compares_rows
    compares_rows |= isinstance(shape, Lookup) and shape.is_full
    if compares_rows or isinstance(shape, shapes.Uniqueness | shapes.Duplicates):
        return Scope(segment_by)
    if window := test.meta.window:
        [column] = table.require("window", [window.column])
        if not table.type(column).upper().startswith(("DATE", "TIMESTAMP")):
            raise RunError(f"window needs a date or time, but {column} is {table.type(column)}. Cast it.")
        window = window.model_copy(update={"column": column})
    if test.meta.sample and test.meta.sample < 100 and table.dialect.has_quick_hash:
        return Scope(segment_by, window, test.meta.sample, evidence.key or tuple(table.types))
    return Scope(segment_by, window)


def _known_name(test: DataTest) -> str | None:
    name = (test.kind or "").removeprefix("dbt.")
    return name if name in KNOWN_TESTS and not test.is_overridden else None


def _needs_rendering(test: DataTest) -> bool:
    values = [value for key, value in test.arguments.items() if key not in test.table_arguments]
    return test.has_own_tables or _has_jinja(values)


def _has_jinja(value: object) -> bool:
    if isinstance(value, list | dict):
        return any(map(_has_jinja, value.values() if isinstance(value, dict) else value))
    return isinstance(value, str) and bool(_JINJA.search(value))


def _compile_error(problem: str, test: DataTest, reason: str | None) -> str:
    package, _, name = (test.kind or "").rpartition(".")
    if package and f"'{package}' is undefined" in problem:
        advice = f"Check it in {test.file}, or install {package} with `dbt deps`."
        if reason:
            return f"dq cannot read this {name} by itself, because of {reason}. {advice}"
        return f"dq does not know {name}. {advice}"
    if f"'test_{name}' is undefined" in problem:
        if (CORE_DIR / f"macros/generic_tests/{name}.sql").exists():
            return f"Write {CORE}.{name} in {test.file}, and have `- local: .dq/{CORE}` in packages.yml."
        return f"There is no test named {name}. Check its spelling in {test.file}."
    return f"dbt cannot compile it: {problem}"
