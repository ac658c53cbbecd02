"""What the history stores about each rule, such as its lasting key, and which rules guard gold tables."""

import hashlib
import json
import re
from collections import Counter

from dq_monitor.common.errors import ConfigError, suggest
from dq_monitor.history.records import Label, RuleDefinition
from dq_monitor.project import DataTest, Project, Table
from dq_monitor.quality.forecast.calendars import check_country
from dq_monitor.quality.rules.terms import terms_of

# A test gets the first dimension with a word that occurs in its kind. Any other test is about validity.
_DIMENSION_WORDS = [
    ("timeliness", "recen|fresh"),
    ("accuracy", "unique_value_count"),
    ("uniqueness", "unique|no_duplicates"),
    ("completeness", "not_null|not_be_null|not_empty|at_least_one|placeholders"),
    (
        "consistency",
        "relationships|other_table|pair|exists_in|absent_from|overlap|sums_to|equality|equal_rowcount"
        "|determined|condition_with|total_of|agrees_with",
    ),
    ("completeness", "row_count"),
    ("validity", "lengths|column_count"),
    ("accuracy", "between|accepted_range|misspellings|magnitude"),
]
_STAGE_BY_LAYER = {"bronze": "ingestion", "gold": "distribution"}


def define_rules(project: Project) -> dict[str, RuleDefinition]:
    """Returns the definition of every rule and default check of the project, by its test's id."""
    _check_blocking(project)
    for test in project.tests:
        if test.monitor and (country := test.monitor.country or project.settings.country):
            check_country(country)
    tests = [*project.tests, *project.default_checks]
    keys = _keys(tests)
    baselines = _baselines(project, keys)
    return {t.id: _define(t, keys[t.id], baselines.get(t.id), _dimension(t, project), project) for t in tests}


def define_dm_tests(project: Project) -> dict[str, RuleDefinition]:
    """Defines the tests of DM's models as if they were rules, so that a scan can run them."""
    return {test.id: _define(test, test.id, None, "", project) for test in project.dm_tests}


def list_labels(project: Project, definitions: list[RuleDefinition]) -> list[Label]:
    """Returns the domains and dimensions in the seeds, followed by any other that a rule has."""
    labels = []
    for kind, seeded in (("domain", project.domains), ("dimension", project.dimensions)):
        others = sorted({getattr(rule, kind) for rule in definitions} - set(seeded))
        texts = seeded | {name: (name.replace("_", " ").capitalize(), "") for name in others}
        for position, (name, (title, description)) in enumerate(texts.items(), start=1):
            labels.append(Label(kind, name, title, description, position))
    return labels


def is_about_freshness(test_kind: str) -> bool:
    return any(word in test_kind for word in ("recen", "fresh", "dq.arrival"))


def guards_of(gold: Table, project: Project) -> list[DataTest]:
    """Returns the blocking rules on the tables that a gold table is built from.

    A generic test that only looks such a table up, as `relationships` does, is not among them.
    """
    upstream = {table.id for table in project.lineage(gold.parents)}
    return [
        test
        for test in project.tests
        if test.meta.blocking
        and not upstream.isdisjoint([test.table.id] if test.kind and test.table else test.parents)
    ]


def idle_guards(project: Project) -> list[str]:
    """Returns a warning for each blocking rule that guards no gold table."""
    guarding = {test.id for gold in project.released_tables for test in guards_of(gold, project)}
    idle = [test.name for test in project.tests if test.meta.blocking and test.id not in guarding]
    return [f"No gold table lies below the blocking rule {name}, so it holds nothing back." for name in idle]


def _check_blocking(project: Project) -> None:
    """Refuses a `blocking` setting that could not hold a gold table back."""
    too_late = "would come too late, since gold is checked after its release. Put it on an earlier layer."
    for table in project.tables.values():
        is_blocking = table.meta.blocking or any(column.blocking for column in table.columns.values())
        if is_blocking and project.layer_of(table) == "gold":
            raise ConfigError(f"`blocking` on {table.name} {too_late}")
        if is_blocking and not table.meta.scored:
            raise ConfigError(
                f"{table.name} says `scored: false`, and only a scored rule can be `blocking`. Remove one "
                "of the two."
            )
    for test in project.tests:
        if test.meta.blocking and project.reads_gold(test):
            raise ConfigError(f"{test.file}: `blocking` on {test.name} {too_late}")
    if views := [table.name for table in project.released_tables if table.is_view]:
        raise ConfigError(
            f"{views[0]} is a view, which could not keep its last good contents. "
            "Give it {{ config(materialized='table') }}."
        )


def _define(
    test: DataTest, key: str, baseline: str | None, dimension: str, project: Project
) -> RuleDefinition:
    table, monitor = test.table, test.monitor
    layer = project.layer_of(table) if table else "staging"
    sources = [one for one in project.lineage([table.id] if table else []) if one.kind == "source"]
    return RuleDefinition(
        rule_key=key,
        rule_name=test.name,
        description=test.description,
        test_kind=test.kind or "singular",
        table_name=table.name if table else None,
        column_name=test.column,
        domain=test.meta.domain or (table.domain if table else test.package),
        dimension=dimension,
        layer=layer,
        owner=test.meta.owner,
        severity=test.severity,
        threshold=test.meta.threshold,
        # Health is about the rules that the project declares, and easy passes would raise it.
        weight=0 if test.is_default_check else test.meta.weight,
        how_to_fix=test.meta.how_to_fix,
        is_blocking=test.meta.blocking,
        baseline_rule_key=baseline,
        monitor_stage=(monitor.stage or _STAGE_BY_LAYER.get(layer, "transformation")) if monitor else None,
        monitor_grain=monitor.period if monitor else None,
        table_id=table.id if table else None,
        origin_id=project.origin_of(table).id if table else None,
        source_names=", ".join(source.full_name for source in sources) or None,
        is_default_check=test.is_default_check,
        terms=json.dumps(terms_of(test)),
    )


def _dimension(test: DataTest, project: Project) -> str:
    by_kind = (name for name, words in _DIMENSION_WORDS if re.search(words, test.kind or ""))
    dimension = test.meta.dimension or next(by_kind, "validity")
    if dimension not in project.dimensions and not test.is_default_check:
        raise ConfigError(
            f"{test.file}: {test.name}: there is no dimension '{dimension}'. "
            f"{suggest(dimension, project.dimensions)} New ones go in seeds/dimensions.csv."
        )
    return dimension


def _baselines(project: Project, keys: dict[str, str]) -> dict[str, str]:
    """Maps each test on a silver or gold table to the key of the same test on the table before cleaning."""

    def signature(test: DataTest, table: Table) -> str:
        return _as_json([table.id, test.kind, test.arguments, test.where, test.meta.sample, test.meta.window])

    def uncleaned(table: Table) -> Table:
        return uncleaned(project.tables[table.input_id]) if table.input_id else table

    tests = [(test, test.table) for test in project.tests if test.table and test.kind and not test.monitor]
    by_signature = {signature(test, table): keys[test.id] for test, table in tests}
    cleaned = {test.id: signature(test, uncleaned(table)) for test, table in tests if table.input_id}
    return {test_id: by_signature[wanted] for test_id, wanted in cleaned.items() if wanted in by_signature}


def _keys(tests: list[DataTest]) -> dict[str, str]:
    """Returns each rule's key by its test's id. Arguments count only where two rules would share a key."""
    identities = [_identity(test) for test in tests]
    uses = Counter(identities)
    owners: dict[str, DataTest] = {}
    for test, identity in zip(tests, identities, strict=True):
        if uses[identity] > 1:
            identity += _as_json(test.arguments)
        # The letter keeps a spreadsheet from reading a key as a number.
        key = test.meta.rule_key or "r" + hashlib.sha256(identity.encode()).hexdigest()[:16]
        if (first := owners.setdefault(key, test)) is not test:
            raise ConfigError(
                f"{test.file}: the rules {first.name} and {test.name} have the same key, {key}. "
                "Give one of them another name or rule_key."
            )
    return {test.id: key for key, test in owners.items()}


def _identity(test: DataTest) -> str:
    # A singular test's table comes from its SQL, which may be edited without making it another rule.
    table = test.table.full_name if test.table and test.kind else None
    name = [test.name] if test.has_explicit_name else [(test.column or "").lower(), str(test.kind)]
    return json.dumps([test.package, table, *name])


def _as_json(arguments: object) -> str:
    # YAML may give a mapping a date for a key, which JSON cannot hold.
    return json.dumps(arguments, sort_keys=True, default=str, skipkeys=True)
