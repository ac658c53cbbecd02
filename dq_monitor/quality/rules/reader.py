"""Gives each test its shape, with what dbt and the warehouse know."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from functools import cache
from typing import Any

from dq_monitor.common.errors import RunError, TransientFault
from dq_monitor.history import History, RuleDefinition
from dq_monitor.privacy.policy import error_text, reads_sensitive
from dq_monitor.project import Compiled, DataTest, Project, Table, Tolerance
from dq_monitor.project.advice import how_to_build
from dq_monitor.project.nodes import IS_FRESH
from dq_monitor.quality.rules.declared import scope_of
from dq_monitor.quality.rules.evidence import EvidenceReader
from dq_monitor.quality.rules.known import has_jinja, is_known, known_shape
from dq_monitor.quality.rules.lifting import EPHEMERAL, lift
from dq_monitor.quality.rules.monitors import MonitorReader
from dq_monitor.quality.rules.rejects import rejects_shape
from dq_monitor.quality.rules.rendered_table import RenderedTable
from dq_monitor.quality.rules.shapes import Assertion, Broken, Rule, Shape
from dq_monitor.quality.rules.source_freshness import freshness_shape
from dq_monitor.quality.rules.subject import NeedsDbt, Subject
from dq_monitor.warehouse import QueryError, Relation, Warehouse


def read_rules(
    project: Project,
    warehouse: Warehouse,
    tests: list[DataTest],
    definitions: Mapping[str, RuleDefinition],
    *,
    to_store: bool = False,
) -> list[Rule]:
    """One rule for each test, in their order. One that cannot be read is Broken.

    Only for rules whose rows are `to_store` does it read any values.
    """
    return _Reader(project, warehouse, definitions, to_store).read_all(tests)


def with_masked_columns(project: Project, history: History, tests: list[DataTest]) -> list[DataTest]:
    """A column that standardization has masked is sensitive from then on, in the project and its tests."""
    if not any(table.standardizes for table in project.tables.values()) or not history.exists():
        return tests
    project.treat_as_sensitive(history.masked_columns())
    return [replace(test, table=test.table and project.tables[test.table.id]) for test in tests]


class _Reader:
    def __init__(
        self,
        project: Project,
        warehouse: Warehouse,
        definitions: Mapping[str, RuleDefinition],
        to_store: bool,
    ) -> None:
        self._evidence = EvidenceReader(project, warehouse, reads_values=to_store)
        self._project = project
        self._warehouse = warehouse
        self._definitions = definitions
        self._columns_of = cache(warehouse.columns)
        self._monitors = MonitorReader(warehouse, project.settings.time_zone.key)
        self._compiled: dict[str, Compiled] = {}

    def read_all(self, tests: list[DataTest]) -> list[Rule]:
        ephemeral = {p for test in tests for p in test.parents if not self._project.tables[p].relation}
        unknown = [t.id for t in tests if t.is_known_to_dbt and (not is_known(t) or _needs_rendering(t))]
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
        except _NoTable as missing:
            return Rule(self._definitions[test.id], Broken(str(missing), lacks_table=True))
        except RunError as fault:
            return Rule(
                self._definitions[test.id], Broken(error_text(fault, is_sensitive=self._is_sensitive(test)))
            )

    def _is_sensitive(self, test: DataTest) -> bool:
        return test.meta.sensitive or reads_sensitive(self._project, test.parents)

    def _rule(self, test: DataTest) -> Rule:
        if test.has_missing_table:
            self._sql(test, None)
        subject = self._tested(test)
        if subject and test.is_about_a_load:
            rejected = rejects_shape(test, self._project, self._warehouse)
            return Rule(
                self._definitions[test.id],
                rejected,
                subject.relation,
                evidence=self._evidence.of_our_sql(rejected),
            )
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
        if isinstance(shape, Assertion) and shape.marks is not None:
            return replace(rule, evidence=self._evidence.of_our_sql(shape))
        if isinstance(shape, Assertion):
            sources, evidence = self._evidence.of_own_sql(test, shape, subject, self._parents(test))
            return replace(
                rule,
                shape=replace(shape, sources=sources),
                # One empty table among several says nothing about the rest.
                relation=rule.relation if len(test.parents) == 1 or test.kind else None,
                evidence=evidence,
                reads_sensitive_table=rule.reads_sensitive_table or bool(evidence.marks),
            )
        assert subject, "Any other shape is made from a table."
        evidence = self._evidence.of_table(test, subject, shape)
        return replace(rule, evidence=evidence, scope=scope_of(test, subject, shape, evidence))

    def _tested(self, test: DataTest) -> Subject | None:
        if not test.table:
            return None
        if not test.has_own_tables:
            return self._subject(test.table).narrowed(test.where)
        if test.kind:
            return self._as_rendered(test.table, self._arguments(test).get("model"))
        # Its SQL may read another table than the declared one, which need not even exist.
        with suppress(_NoTable):
            return self._subject(test.table)
        return None

    def _as_rendered(self, table: Table, rendered: object) -> Subject | None:
        """None if only the test's whole SQL can tell its rows."""
        dialect = self._warehouse.dialect
        if not isinstance(rendered, str):
            return None
        found = RenderedTable.read(rendered, dialect)
        if table.relation:
            table = replace(table, relation=found.relation(table.relation, dialect))
        elif found.sql != f"__dbt__cte__{table.name}":
            return None
        return self._subject(table).narrowed(found.filter)

    def _arguments(self, test: DataTest) -> Mapping[str, Any]:
        """Empty if they cannot be rendered."""
        return (
            (self._compiled[test.id].arguments or {})
            if _needs_rendering(test)
            else {"model": None, **test.arguments}
        )

    def _shape(self, test: DataTest, subject: Subject | None) -> tuple[Shape, str | None]:
        if subject and test.monitor:
            other = self._subject(test.table_arguments["to"]) if test.table_arguments else None
            return self._monitors.shape(test, subject, other), subject.filter
        if subject and test.kind == IS_FRESH:
            return freshness_shape(test, subject, self._columns_of), subject.filter
        reason = None
        if subject and is_known(test) and (arguments := dict(self._arguments(test))):
            for key, table in test.table_arguments.items():
                arguments[key] = (
                    self._as_rendered(table, arguments[key]) if test.has_own_tables else self._subject(table)
                )
            try:
                if all(arguments[key] for key in test.table_arguments):
                    return known_shape(test, subject, {k: v for k, v in arguments.items() if k != "model"})
            except NeedsDbt as needed:
                reason = str(needed)
        sql = self._sql(test, reason)
        lifted = subject and lift(
            self._with_dbts_filter(test, sql), subject, bool(subject.filter), self._columns_of
        )
        return lifted or Assertion(sql), subject.filter if subject else None

    def _with_dbts_filter(self, test: DataTest, sql: str) -> str:
        """In the form in which it can be told from the test's own conditions."""
        rendered = self._arguments(test).get("model") if test.has_own_tables and test.kind else None
        found = RenderedTable.read(rendered or "", self._warehouse.dialect)
        plain = f"(select * from {found.sql} where {found.filter}) dbt_subquery"
        return sql.replace(rendered.strip(), plain) if rendered and found.filter else sql

    def _sql(self, test: DataTest, reason: str | None) -> str:
        """`reason` is what keeps us from reading a known test ourselves."""
        compiled = self._compiled.get(test.id)
        if not compiled:
            raise _NotCompiled
        if compiled.sql is None:
            worded = _worded_for_users(compiled.problem or "", test, reason)
            raise QueryError(worded, may_quote_data=compiled.may_quote_data)
        return compiled.sql

    def _parents(self, test: DataTest) -> dict[str, Subject]:
        found = {}
        for table_id in test.parents:
            try:
                found[table_id] = self._subject(self._project.tables[table_id])
            except _NoTable:
                if not test.has_own_tables:
                    raise
        return found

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
                    raise _NoTable(
                        f"{one.relation} does not exist. {how_to_build(self._project, one)}"
                    ) from None
            raise


def _needs_rendering(test: DataTest) -> bool:
    return test.has_own_tables or has_jinja(test)


class _NoTable(RunError):
    pass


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
