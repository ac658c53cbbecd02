"""Which scans a project's rules make. Dataplex filters a scan as a whole, so each filter has its own."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from dq_monitor.history import RuleDefinition
from dq_monitor.integrations.dataplex.checks import Check, Inexpressible, translate
from dq_monitor.integrations.dataplex.site import Site, digest, resource_of, slug
from dq_monitor.project import DataTest, Project
from dq_monitor.project.nodes import NEEDS_CONNECTION
from dq_monitor.project.settings import Settings
from dq_monitor.quality.rules import read_rules
from dq_monitor.quality.rules.shapes import Assertion, Broken, Uniqueness
from dq_monitor.quality.rules.subject import words_in
from dq_monitor.warehouse import Relation, Warehouse

JUDGED = "--judged"
# Of 1,000, since each may have a second rule beside it.
_CHECKS_PER_SCAN = 500
# To Dataplex, a threshold of 0 means 1.
_NEARLY_ZERO = 0.000001


@dataclass(frozen=True)
class DataScan:
    id: str
    relation: Relation
    results: Relation
    # By their names in Dataplex.
    checks: Mapping[str, Check]

    @property
    def row_filter(self) -> str:
        return next(iter(self.checks.values())).row_filter

    def spec(self) -> dict[str, Any]:
        """As gcloud reads it."""
        return {
            **({"rowFilter": self.row_filter} if self.row_filter else {}),
            "rules": [rule for name, check in self.checks.items() for rule in _spec_rules(name, check)],
            "postScanActions": {"bigqueryExport": {"resultsTable": resource_of(self.results)}},
        }


@dataclass
class Layout:
    scans: list[DataScan] = field(default_factory=list)
    # The rules that dq scans itself, each with the reason.
    kept: list[tuple[RuleDefinition, str]] = field(default_factory=list)
    # Those that cannot be read at all.
    broken: list[tuple[DataTest, str]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def lay_out(
    project: Project,
    warehouse: Warehouse,
    tests: Sequence[DataTest],
    definitions: Mapping[str, RuleDefinition],
) -> Layout:
    """`tests` must be all of their tables', or a scan would change with the selection."""
    reasons = {test.id: _reason_to_keep(test, project) for test in tests}
    layout = Layout(kept=[(definitions[test_id], reason) for test_id, reason in reasons.items() if reason])
    offered = [test for test in tests if not reasons[test.id]]
    groups: dict[tuple[Relation, str], list[Check]] = defaultdict(list)
    columns_of = cache(warehouse.columns)
    for test, rule in zip(offered, read_rules(project, warehouse, offered, definitions), strict=True):
        if isinstance(rule.shape, Broken):
            if NEEDS_CONNECTION in rule.shape.reason:
                layout.kept.append((rule.definition, NEEDS_CONNECTION))
            else:
                layout.broken.append((test, rule.shape.reason))
            continue
        try:
            check = translate(rule, warehouse.dialect)
            assert rule.relation
            if project.settings.time_zone.key != "UTC":
                _refuse_timestamps(check, columns_of(rule.relation), warehouse)
            groups[rule.relation, check.row_filter].append(check)
        except Inexpressible as reason:
            layout.kept.append((rule.definition, str(reason)))

    site = Site.of(project)
    for (relation, row_filter), checks in groups.items():
        checks.sort(key=lambda check: (check.rule.definition.rule_name, check.rule.key))
        for start in range(0, len(checks), _CHECKS_PER_SCAN):
            named = _by_name(checks[start : start + _CHECKS_PER_SCAN])
            layout.scans.append(
                DataScan(site.scan_id(relation, row_filter, start), relation, site.results, named)
            )
    layout.scans.sort(key=lambda scan: scan.id)
    if layout.scans and _exports_outside_dm(project.settings, site):
        layout.notes.append(
            f"dq's scans export to {site.results}, which does not follow dm_schema, and which other "
            "reports may read. Name this or another table as dataplex.results_table in dq.yml."
        )
    return layout


def _exports_outside_dm(settings: Settings, site: Site) -> bool:
    """Though nobody has said so."""
    is_chosen = "results_table" in settings.dataplex.model_fields_set
    return not is_chosen and site.results.schema != settings.dm_schema


def _reason_to_keep(test: DataTest, project: Project) -> str | None:
    if not test.is_known_to_dbt:
        return "It is a monitor." if test.monitor else "It is about a load."
    if project.reads_gold(test) or (test.table and project.layer_of(test.table) in ("silver", "gold")):
        return "It reads a silver or gold table."
    return None


def _refuse_timestamps(check: Check, types: Mapping[str, str], warehouse: Warehouse) -> None:
    rule = check.rule
    if "nonNullExpectation" in check.expectation or isinstance(rule.shape, Uniqueness):
        read = []
    else:
        read = words_in(rule.shape.sql, warehouse.dialect) if isinstance(rule.shape, Assertion) else []
        read += rule.evidence.tested
    named = {word.lower() for word in (*read, *words_in(rule.filter or "", warehouse.dialect))}
    if any(kind.upper() == "TIMESTAMP" and name.lower() in named for name, kind in types.items()):
        raise Inexpressible("It reads a timestamp, which Dataplex takes in UTC and not in dq.yml's zone.")


def _by_name(checks: list[Check]) -> dict[str, Check]:
    """No slug has two hyphens in a row, so no rule's name can end in JUDGED."""
    names = [slug(check.rule.definition.rule_name, 63 - len(JUDGED)) for check in checks]
    uses = Counter(names)
    return {
        name if uses[name] == 1 else f"{slug(name, 42)}-{digest(check.rule.key)}": check
        for name, check in zip(names, checks, strict=True)
    }


def _spec_rules(name: str, check: Check) -> list[dict[str, Any]]:
    definition = check.rule.definition
    dimension = re.sub("[^A-Z]", "", definition.dimension.upper())[:30] or "VALIDITY"
    dimension = "FRESHNESS" if dimension == "TIMELINESS" else dimension
    rule: dict[str, Any] = {"name": name, "dimension": dimension}
    if definition.description:
        rule["description"] = definition.description[:1024]
    if definition.threshold is not None and check.expectation.keys() & {"column", "rowConditionExpectation"}:
        rule["threshold"] = max(definition.threshold, _NEARLY_ZERO)
    rule |= check.expectation
    if not check.is_judged:
        return [rule]
    counter = {
        "name": name + JUDGED,
        "dimension": dimension,
        "description": f"Counts the rows that {name} judges. The others are skipped for being NULL.",
        "threshold": _NEARLY_ZERO,
        "rowConditionExpectation": {"sqlExpression": check.is_judged},
    }
    return [rule, counter]
