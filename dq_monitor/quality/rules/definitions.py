"""Each rule's lasting key, and where it stands in the scorecard."""

import hashlib
import json
from collections import Counter

from dq_monitor.common.errors import ConfigError, suggest
from dq_monitor.history import Label, RuleDefinition
from dq_monitor.project import DataTest, Project, Table
from dq_monitor.quality.forecast import check_country
from dq_monitor.quality.rules.blocking import check_blocking

# The first word that occurs in a test's kind gives its dimension. Any other test is about validity.
_DIMENSION_BY_WORD = {
    "recen": "timeliness",
    "fresh": "timeliness",
    "unique_value_count": "accuracy",
    "unique": "uniqueness",
    "not_null": "completeness",
    "not_be_null": "completeness",
    "not_empty": "completeness",
    "at_least_one": "completeness",
    "relationships": "consistency",
    "other_table": "consistency",
    "pair": "consistency",
    "exists_in": "consistency",
    "absent_from": "consistency",
    "overlap": "consistency",
    "sums_to": "consistency",
    "equality": "consistency",
    "equal_rowcount": "consistency",
    "row_count": "completeness",
    "lengths": "validity",
    "column_count": "validity",
    "between": "accuracy",
    "accepted_range": "accuracy",
}
_STAGE_BY_LAYER = {"bronze": "ingestion", "gold": "distribution"}


def define_rules(project: Project) -> dict[str, RuleDefinition]:
    """Every rule of the project and every default check, by its test's id."""
    check_blocking(project)
    for test in project.tests:
        if test.monitor and (country := test.monitor.country or project.settings.country):
            check_country(country)
    tests = [*project.tests, *project.default_checks]
    keys = _keys(tests)
    baselines = _baselines(project, keys)
    return {test.id: _define(test, keys[test.id], baselines.get(test.id), project) for test in tests}


def list_labels(project: Project, definitions: list[RuleDefinition]) -> list[Label]:
    """The seeds' domains and dimensions, and any other that a rule has."""

    def completed(labels: dict[str, tuple[str, str]], used: set[str]) -> dict[str, tuple[str, str]]:
        return labels | {
            name: (name.replace("_", " ").capitalize(), "") for name in sorted(used - set(labels))
        }

    domains = completed(project.domains, {rule.domain for rule in definitions})
    dimensions = completed(project.dimensions, {rule.dimension for rule in definitions})
    return [
        Label(kind, name, title, description, position)
        for kind, labels in (("domain", domains), ("dimension", dimensions))
        for position, (name, (title, description)) in enumerate(labels.items(), start=1)
    ]


def judges_freshness(test: DataTest) -> bool:
    return is_about_freshness(test.kind or "")


def is_about_freshness(test_kind: str) -> bool:
    return any(word in test_kind for word in ("recen", "fresh", "dq.arrival"))


def _define(test: DataTest, key: str, baseline: str | None, project: Project) -> RuleDefinition:
    layer = project.layer_of(test.table) if test.table else "staging"
    sources = [one for one in project.lineage([test.table.id] if test.table else []) if one.kind == "source"]
    return RuleDefinition(
        rule_key=key,
        rule_name=test.name,
        description=test.description,
        test_kind=test.kind or "singular",
        table_name=test.table.name if test.table else None,
        column_name=test.column,
        domain=test.meta.domain or (test.table.domain if test.table else test.package),
        dimension=_dimension(test, project),
        layer=layer,
        owner=test.meta.owner,
        severity=test.severity,
        threshold=test.meta.threshold,
        # Health is about the rules that the project declares, and easy passes would raise it.
        weight=0 if test.is_default_check else test.meta.weight,
        how_to_fix=test.meta.how_to_fix,
        is_blocking=test.meta.blocking,
        baseline_rule_key=baseline,
        monitor_stage=(test.monitor.stage or _STAGE_BY_LAYER.get(layer, "transformation"))
        if test.monitor
        else None,
        monitor_grain=test.monitor.period if test.monitor else None,
        table_id=test.table.id if test.table else None,
        origin_id=project.origin_of(test.table).id if test.table else None,
        source_names=", ".join(source.full_name for source in sources) or None,
        is_default_check=test.is_default_check,
    )


def _dimension(test: DataTest, project: Project) -> str:
    by_kind = (dimension for word, dimension in _DIMENSION_BY_WORD.items() if word in (test.kind or ""))
    dimension = test.meta.dimension or next(by_kind, "validity")
    if dimension not in project.dimensions and not test.is_default_check:
        raise ConfigError(
            f"{test.file}: {test.name}: there is no dimension '{dimension}'. "
            f"{suggest(dimension, project.dimensions)} New ones go in seeds/dimensions.csv."
        )
    return dimension


def _baselines(project: Project, keys: dict[str, str]) -> dict[str, str]:
    """For a test on a silver or gold table, the key of the same test on the uncleaned table behind it."""

    def claim(test: DataTest, table_id: str) -> str:
        scope = [test.where, test.meta.sample, test.meta.window]
        return _as_text([table_id, test.kind, test.arguments, *scope])

    def uncleaned(table: Table) -> Table:
        return uncleaned(project.tables[table.input_id]) if table.input_id else table

    tests = [(test, test.table) for test in project.tests if test.table and test.kind and not test.monitor]
    by_claim = {claim(test, table.id): keys[test.id] for test, table in tests}
    return {
        test.id: key
        for test, table in tests
        if table.input_id and (key := by_claim.get(claim(test, uncleaned(table).id)))
    }


def _keys(tests: list[DataTest]) -> dict[str, str]:
    identities = {test.id: _identity(test) for test in tests}
    uses = Counter(identities.values())
    owners: dict[str, DataTest] = {}
    for test in tests:
        identity = identities[test.id]
        if uses[identity] > 1:
            identity += _as_text(test.arguments)
        # The letter keeps a spreadsheet from reading a key as a number.
        key = test.meta.rule_key or "r" + hashlib.sha256(identity.encode()).hexdigest()[:16]
        if (first := owners.setdefault(key, test)) is not test:
            raise ConfigError(
                f"{test.file}: the rules {first.name} and {test.name} have the same key, {key}. "
                "Give one of them another name or rule_key."
            )
    return {test.id: key for key, test in owners.items()}


def _as_text(arguments: object) -> str:
    # YAML may give a mapping a date for a key, which JSON cannot hold.
    return json.dumps(arguments, sort_keys=True, default=str, skipkeys=True)


def _identity(test: DataTest) -> str:
    # A singular test's table comes from its SQL, which may be edited without making it another rule.
    table = test.table.full_name if test.table and test.kind else None
    name = [test.name] if test.has_explicit_name else [(test.column or "").lower(), str(test.kind)]
    return json.dumps([test.package, table, *name])
