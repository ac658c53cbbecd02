"""dq disclosures: the columns whose values the rules can take out of the warehouse."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from dq_monitor.errors import Fault
from dq_monitor.pipeline.check import reading_rules
from dq_monitor.project import DataTest, Project
from dq_monitor.project.column_sources import letters_of
from dq_monitor.project.nodes import why_sensitive
from dq_monitor.rules.lifting import EPHEMERAL
from dq_monitor.rules.rejects import plain_columns
from dq_monitor.rules.shapes import Aggregate, Assertion, Broken, Freshness, Rule
from dq_monitor.rules.subject import Subject
from dq_monitor.warehouse import Relation, Warehouse


class Disclosure(NamedTuple):
    table: str
    column: str
    # clear or masked
    shown: str
    domain: str
    owner: str
    masked_because: str
    kept_as: str = ""


# A column, what it is kept as, and whether it is masked.
_Kept = tuple[str, str, bool]


def list_disclosures(project: Project) -> tuple[list[Disclosure], list[str]]:
    """With a line for each rule that cannot be read, and so is left out."""
    reasons: dict[Disclosure, set[str]] = defaultdict(set)
    unread = []
    with reading_rules(project, None) as (scan, tests, rules):
        for test, rule in zip(tests, rules, strict=True):
            try:
                kept = list(_kept(project, scan.warehouse, test, rule))
            except Fault as fault:
                unread.append(f"{test.name} is left out: {fault}")
                continue
            table, domain, owner = rule.definition.table_name, rule.definition.domain, rule.definition.owner
            for column, reason, is_masked in kept:
                why = why_sensitive(test.table.marks if test.table else {}, column)
                why = (why or "it may hold a sensitive value") if is_masked else ""
                shown = "masked" if is_masked else "clear"
                reasons[Disclosure(table or "", column, shown, domain, owner or "", why)].add(reason)
    return sorted(one._replace(kept_as="; ".join(sorted(reasons[one]))) for one in reasons), unread


def _kept(project: Project, warehouse: Warehouse, test: DataTest, rule: Rule) -> Iterator[_Kept]:
    shape, evidence, table = rule.shape, rule.evidence, test.table
    if isinstance(shape, Broken):
        raise Fault(shape.reason)
    if table and test.is_about_a_load:
        plain = plain_columns(table, project)
        yield "(a whole line)", "rejected text", plain is not None
        for name in (*table.meta.row_key, *table.column_types):
            yield name, "rejected text", plain is not None and letters_of(name) not in map(letters_of, plain)
    elif isinstance(shape, Assertion) and not test.monitor:
        for name in warehouse.columns(Relation(EPHEMERAL, EPHEMERAL, "dq_test", shape.sql)):
            yield name, "a result of a test's SQL", bool(shape.hides and shape.hides(name))
    elif table and rule.relation and (summed := _summarized(test, rule)):
        subject = Subject(rule.relation, warehouse.columns(rule.relation), warehouse.dialect)
        for name in subject.columns_in(summed):
            yield name, "a total or its group", evidence.hides(name) or table.column_meta(name).sensitive
    else:
        for name in evidence.columns:
            reason = "the key" if name in evidence.key else "tested" if name in evidence.tested else "shown"
            yield name, reason if evidence.key else "part of a row with no row_key", evidence.hides(name)
        yield from ((name, "a segment", False) for name in rule.scope.segment_by)


def _summarized(test: DataTest, rule: Rule) -> list[str]:
    """The expressions of a rule that keeps totals and no rows."""
    if (monitor := test.monitor) and monitor.kind != "outliers":
        named = (monitor.measure, monitor.column, monitor.time_column, monitor.loaded_at, *monitor.segment_by)
        return list(filter(None, named))
    if isinstance(shape := rule.shape, Aggregate | Freshness):
        return [shape.measure if isinstance(shape, Aggregate) else shape.moment, *shape.group_by]
    return []
