"""dq disclosures: lists the columns whose values the rules can take out of the warehouse."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from more_itertools import map_reduce

from dq_monitor.authoring.check.explain import open_rules
from dq_monitor.common.errors import RunError
from dq_monitor.privacy.policy import Evidence, Shown, readable_rejects, sensitivity_for
from dq_monitor.privacy.profiles import hidden_columns
from dq_monitor.project import DataTest, Project
from dq_monitor.project.lineage import letters_of
from dq_monitor.quality.rules.evidence import with_returned_columns
from dq_monitor.quality.rules.rule_table import RuleTable
from dq_monitor.quality.rules.shapes import Aggregate, Assertion, Broken, Freshness, Lookup, Rule, Shape
from dq_monitor.warehouse import Warehouse


class Disclosure(NamedTuple):
    """One line of the list: a column, how it is shown and to whom, and the rules that keep its values."""

    table: str
    column: str
    shown: Shown
    domain: str
    owner: str
    hidden_because: str
    kept_as: str = ""
    rules: str = ""


# A column, what it is kept as, how it is shown, and why not in the clear.
_Kept = tuple[str, str, Shown, str]


def list_disclosures(project: Project) -> tuple[list[Disclosure], list[str]]:
    """Returns the disclosures, and a message for each rule that is left out because it cannot be read."""
    roles: dict[Disclosure, set[str]] = defaultdict(set)
    names: dict[Disclosure, set[str]] = defaultdict(set)
    left_out = []
    with open_rules(project, None, reads_values=True) as (scan, tests, rules):
        for test, rule in zip(tests, rules, strict=True):
            try:
                kept = list(_kept(project, scan.warehouse, test, rule))
            except RunError as error:
                left_out.append(f"{test.name} is left out: {rule.error_text(error)}")
                continue
            table, domain, owner = rule.definition.table_name, rule.definition.domain, rule.definition.owner
            for column, role, shown, why in kept:
                disclosure = Disclosure(table or "", column, shown, domain, owner or "", why)
                roles[disclosure].add(role)
                names[disclosure].add(test.name)
        listed = [
            one._replace(kept_as="; ".join(sorted(roles[one])), rules="; ".join(sorted(names[one])))
            for one in roles
        ]
        listed += _profiled(project, tests, rules) if not project.target.is_only_read else []
    return sorted(listed), left_out


def _profiled(project: Project, tests: list[DataTest], rules: list[Rule]) -> Iterator[Disclosure]:
    """Yields each column whose common values and range a profile shows. Every domain reads those."""
    tests_on = map_reduce(tests, lambda test: test.table and test.table.id)
    pairs = zip(tests, rules, strict=True)
    for table_id, read in {
        test.table.id: rule.table for test, rule in pairs if test.table and rule.table
    }.items():
        table = project.tables[table_id]
        if project.has_profile(table):
            hidden = hidden_columns(project, table, tests_on[table_id], read.types, read.fields)
            for name in read.types.keys() - hidden:
                yield Disclosure(
                    table.name,
                    name,
                    Shown.CLEAR,
                    "(all)",
                    "",
                    "",
                    "a profile, unless its values look personal",
                )


def _kept(project: Project, warehouse: Warehouse, test: DataTest, rule: Rule) -> Iterator[_Kept]:
    """Yields each column whose values one rule stores with its results."""
    shape, table = rule.shape, test.table
    if isinstance(shape, Broken):
        raise RunError(shape.reason)
    if table and test.is_about_a_load:
        # A load keeps the text of the lines and values that it rejects.
        readable = readable_rejects(table, project)
        for name in ("(a whole line)", *table.record_key, *table.column_types):
            if readable is None or letters_of(name) in map(letters_of, readable):
                yield name, "rejected text", Shown.CLEAR, ""
            else:
                why = table.why_sensitive(name) or "it may hold a sensitive value"
                yield name, "rejected text", Shown.MASKED, why
    elif table and rule.relation and (summed := _summarized(test, rule)):
        subject = RuleTable(rule.relation, warehouse.columns(rule.relation), warehouse.dialect)
        of_table = Evidence(sensitivity_for(test, filter(None, [test.column])))
        yield from ((name, "a total or its group", *of_table.of(name)) for name in subject.columns_in(summed))
    else:
        evidence = with_returned_columns(rule, warehouse).evidence
        for name in (*evidence.columns, *evidence.why_absent):
            yield name, _role(name, evidence, shape), *evidence.of(name)
        for name in shape.added.keys() - evidence.columns if isinstance(shape, Lookup) else ():
            yield name, "a result of a test's SQL", *evidence.of(name)
        yield from ((name, "a segment", Shown.CLEAR, "") for name in rule.scope.segment_by)


def _role(name: str, evidence: Evidence, shape: Shape) -> str:
    if name in evidence.why_absent:
        return ""
    if name in evidence.optional:
        return "context, unless its values look personal"
    if name in evidence.key_among(evidence.columns):
        return "the key"
    if isinstance(shape, Assertion):
        return "a result of a test's SQL"
    return "tested" if name in evidence.tested else "shown" if name in evidence.named else "context"


def _summarized(test: DataTest, rule: Rule) -> list[str]:
    """Returns the SQL expressions of a rule that keeps only totals, and nothing for any other rule."""
    if (monitor := test.monitor) and monitor.kind != "outliers":
        named = (monitor.measure, monitor.column, monitor.time_column, monitor.loaded_at, *monitor.segment_by)
        return list(filter(None, named))
    return list(rule.shape.outputs.values()) if isinstance(rule.shape, Aggregate | Freshness) else []
