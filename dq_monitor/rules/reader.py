"""Gives each test its shape, with what dbt and the warehouse know."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from functools import cache

from dq_monitor.disclosure import Evidence, error_text, evidence_for, reads_sensitive
from dq_monitor.errors import Fault, TransientFault
from dq_monitor.history import History, RuleDefinition
from dq_monitor.project import Compiled, DataTest, Project, Table, Tolerance
from dq_monitor.project.advice import how_to_build
from dq_monitor.project.lineage import trace_columns
from dq_monitor.project.marks import marks_of_results
from dq_monitor.project.nodes import IS_FRESH
from dq_monitor.rules.declared import evidence_of, scope_of
from dq_monitor.rules.known import has_jinja, is_known, known_shape
from dq_monitor.rules.lifting import EPHEMERAL, lift
from dq_monitor.rules.monitors import MonitorReader
from dq_monitor.rules.rejects import rejects_shape
from dq_monitor.rules.shapes import Assertion, Broken, Rule, Shape
from dq_monitor.rules.source_freshness import freshness_shape
from dq_monitor.rules.subject import NeedsDbt, Subject, words_in
from dq_monitor.warehouse import QueryError, Relation, Warehouse


def read_rules(
    project: Project, warehouse: Warehouse, tests: list[DataTest], definitions: Mapping[str, RuleDefinition]
) -> list[Rule]:
    """One rule for each test, in their order. One that cannot be read is Broken."""
    return _Reader(project, warehouse, definitions).read_all(tests)


def with_masked_columns(project: Project, history: History, tests: list[DataTest]) -> list[DataTest]:
    """A column that standardization has masked is sensitive from then on, in the project and its tests."""
    if not any(table.standardizes for table in project.tables.values()) or not history.exists():
        return tests
    project.treat_as_sensitive(history.masked_columns())
    return [replace(test, table=test.table and project.tables[test.table.id]) for test in tests]


class _Reader:
    def __init__(
        self, project: Project, warehouse: Warehouse, definitions: Mapping[str, RuleDefinition]
    ) -> None:
        self._project = project
        self._warehouse = warehouse
        self._definitions = definitions
        self._columns_of = cache(warehouse.columns)
        self._monitors = MonitorReader(warehouse, project.settings.time_zone.key)
        self._compiled: dict[str, Compiled] = {}
        self._tables_by_name: dict[str, list[Table]] = defaultdict(list)
        for table in project.tables.values():
            if table.relation:
                self._tables_by_name[table.relation.name.lower()].append(table)

    def read_all(self, tests: list[DataTest]) -> list[Rule]:
        ephemeral = {p for test in tests for p in test.parents if not self._project.tables[p].relation}
        unknown = [t.id for t in tests if t.is_known_to_dbt and (not is_known(t) or has_jinja(t))]
        self._compile([*ephemeral, *unknown])
        rules = {test.id: self._read(test) for test in tests}
        # Only a test's arguments and columns show that it needs dbt after all.
        self._compile([test_id for test_id, rule in rules.items() if not rule])
        return [rule for test in tests if (rule := rules[test.id] or self._read(test))]

    def _compile(self, node_ids: list[str]) -> None:
        if node_ids:
            self._warehouse.close()
            self._compiled |= self._project.compile(node_ids)

    def _read(self, test: DataTest) -> Rule | None:
        """None if the test has to be compiled first."""
        try:
            return self._rule(test)
        except _NotCompiled:
            return None
        except TransientFault:
            raise
        except Fault as fault:
            return Rule(
                self._definitions[test.id], Broken(error_text(fault, is_sensitive=self._is_sensitive(test)))
            )

    def _is_sensitive(self, test: DataTest) -> bool:
        return test.meta.sensitive or reads_sensitive(self._project, test.parents)

    def _rule(self, test: DataTest) -> Rule:
        if test.has_missing_table:
            self._sql(test, None)
        subject = self._subject(test.table).narrowed(test.where) if test.table else None
        if subject and test.is_about_a_load:
            rejected = rejects_shape(test, self._project, self._warehouse)
            return self._with_own_sql(Rule(self._definitions[test.id], rejected, subject.relation))
        shape, condition = self._shape(test, subject)
        rule = Rule(
            self._definitions[test.id],
            shape,
            relation=subject.relation if subject else None,
            filter=condition,
            tolerance=test.tolerance,
            reads_sensitive_table=self._is_sensitive(test),
        )
        if isinstance(shape, Assertion) and shape.fail_calc and not test.sets_fail_calc:
            rule = replace(
                rule, test_sql=shape.sql, tolerance=replace(rule.tolerance, fail_calc=shape.fail_calc)
            )
        elif test.tolerance.fail_calc != Tolerance.fail_calc:
            rule = replace(rule, test_sql=self._sql(test, "its fail_calc"))
        if isinstance(shape, Assertion):
            return self._as_assertion(test, rule, shape) if shape.marks is None else self._with_own_sql(rule)
        assert subject, "Any other shape is made from a table."
        evidence = evidence_of(test, subject, shape)
        return replace(rule, evidence=evidence, scope=scope_of(test, subject, shape, evidence))

    def _shape(self, test: DataTest, subject: Subject | None) -> tuple[Shape, str | None]:
        if subject and test.monitor:
            other = self._subject(test.table_arguments["to"]) if test.table_arguments else None
            return self._monitors.shape(test, subject, other), subject.filter
        if subject and test.kind == IS_FRESH:
            return freshness_shape(test, subject, self._columns_of), subject.filter
        reason = None
        if subject and is_known(test):
            arguments = self._compiled[test.id].arguments if has_jinja(test) else test.arguments
            tables = {key: self._subject(table) for key, table in test.table_arguments.items()}
            try:
                if arguments is not None:
                    return known_shape(
                        test, subject, {k: v for k, v in {**arguments, **tables}.items() if k != "model"}
                    )
            except NeedsDbt as needed:
                reason = str(needed)
        sql = self._sql(test, reason)
        lifted = subject and lift(sql, subject, bool(test.where), self._columns_of)
        return lifted or Assertion(sql), subject.filter if subject else None

    def _sql(self, test: DataTest, reason: str | None) -> str:
        """`reason` is what keeps us from reading a known test ourselves."""
        compiled = self._compiled.get(test.id)
        if not compiled:
            raise _NotCompiled
        if compiled.sql is None:
            worded = _worded_for_users(compiled.problem or "", test, reason)
            raise QueryError(worded, may_quote_data=compiled.may_quote_data)
        return compiled.sql

    def _with_own_sql(self, rule: Rule) -> Rule:
        assert isinstance(rule.shape, Assertion)
        named = tuple(words_in(rule.shape.sql, self._warehouse.dialect))
        return replace(rule, evidence=Evidence(rule.shape.marks or {}, named=named))

    def _as_assertion(self, test: DataTest, rule: Rule, shape: Assertion) -> Rule:
        dialect, tables = self._warehouse.dialect, {one: self._project.tables[one] for one in test.parents}
        columns = [name for table in tables.values() for name in self._subject(table).types]
        words, marks = words_in(shape.sql, dialect), {}
        # SQL may also name a table without ref().
        for word in words:
            tables |= {table.id: table for table in self._tables_by_name.get(word.lower(), [])}
        if test.meta.sensitive or any(table.has_sensitive_columns for table in tables.values()):
            sources = trace_columns(shape.sql, dialect.name, list(tables.values()))
            marks, rule = (
                marks_of_results(test, sources, tables, columns),
                replace(rule, reads_sensitive_table=True),
            )
        evidence = replace(evidence_for(test, marks), named=(*test.meta.show, *words))
        # One empty table among several says nothing about the rest.
        relation = rule.relation if len(test.parents) == 1 or test.kind else None
        return replace(rule, relation=relation, evidence=evidence)

    def _subject(self, table: Table) -> Subject:
        relation = table.relation
        if not relation:
            compiled = self._compiled[table.id]
            if compiled.sql is None:
                worded = f"dbt cannot compile {table.name}: {compiled.problem}"
                raise QueryError(worded, may_quote_data=compiled.may_quote_data)
            relation = Relation(EPHEMERAL, EPHEMERAL, table.name, compiled.sql)
        try:
            return Subject(relation, self._columns_of(relation), self._warehouse.dialect)
        except QueryError:
            # An ephemeral model is missing when a table that it reads is.
            for one in [table] if table.relation else self._project.lineage(table.parents):
                if one.relation and not one.relation.query and not self._warehouse.ownership([one.relation]):
                    raise Fault(
                        f"{one.relation} does not exist. {how_to_build(self._project, one)}"
                    ) from None
            raise


class _NotCompiled(Exception):
    pass


def _worded_for_users(problem: str, test: DataTest, reason: str | None) -> str:
    package, _, name = (test.kind or "").rpartition(".")
    if package and f"'{package}' is undefined" in problem:
        cause = (
            f"dq cannot read this {name} by itself, because of {reason}"
            if reason
            else f"dq does not know {name}"
        )
        return f"{cause}. Check it in {test.file}, or install {package} with `dbt deps`."
    if f"'test_{name}' is undefined" in problem:
        return f"There is no test named {name}. Check its spelling in {test.file}."
    return f"dbt cannot compile it: {problem}"
