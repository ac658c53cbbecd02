"""Evaluates the selected rules, and returns them with their failing rows and how they have changed."""

import json
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from uuid import uuid4

from dq_monitor.authoring.check import baseline as baselines
from dq_monitor.authoring.check.checked_rule import MAX_COMPARED_ROWS, CheckedRule, row_digest, row_identity
from dq_monitor.authoring.check.current_sql import SqlFinder, deferred_relations
from dq_monitor.cleaning.plans import read_plans
from dq_monitor.common.errors import UsageError, listed, plural
from dq_monitor.history import History
from dq_monitor.history.lock import reading
from dq_monitor.history.records import RuleDefinition
from dq_monitor.history.tables import LastLoads
from dq_monitor.pipeline.evaluation import Judged, failure_gaps, judge
from dq_monitor.pipeline.report import describe_rule
from dq_monitor.project import DataTest, Project
from dq_monitor.project.advice import require_database
from dq_monitor.project.builds import Build
from dq_monitor.project.location import fails_on_warnings
from dq_monitor.project.project import options_of
from dq_monitor.quality.rules.definitions import define_rules
from dq_monitor.quality.rules.reader import with_masked_columns
from dq_monitor.quality.scan.context import Scan, Store
from dq_monitor.quality.scan.outcomes import Outcome
from dq_monitor.stewardship.waivers.not_duplicates import read_not_duplicates
from dq_monitor.stewardship.waivers.seed import read_waivers
from dq_monitor.warehouse import AccessError, Warehouse
from dq_monitor.warehouse.substitution import with_substitutes


@dataclass(frozen=True)
class CheckRequest:
    select: str | None = None
    # How many failing rows of each rule to show. With 0, none is read.
    rows: int = 3
    # Whether to find the id of every failing row, so that the report can be a baseline.
    lists_ids: bool = False
    baseline: str | None = None
    state: Path | None = None
    defer: bool = False


@dataclass(frozen=True)
class CheckReport:
    rules: list[CheckedRule]
    # The failures of dbt's hooks.
    failures: list[str]
    notes: list[str]
    # What the rules were compared with, in words.
    baseline: str | None

    @property
    def passes(self) -> bool:
        return not (self.failures or any(rule.fails_the_check for rule in self.rules))


def check_project(project: Project, request: CheckRequest) -> CheckReport:
    if request.defer and not request.state:
        raise UsageError("--defer needs --state, with the folder of the manifest.json to defer to.")
    project.prepare_to_check()
    before, compared_with = (
        baselines.read_baseline(project, request.baseline) if request.baseline else ({}, None)
    )
    now = datetime.now(project.settings.time_zone)
    project.uses_default_selector = request.select is None
    deferrable = deferred_relations(project, request.state) if request.state else None
    project.state_dir = request.state and request.state.resolve()
    definitions = define_rules(project)
    before = baselines.with_current_keys(before, project.tests, definitions)
    tests = _select(project, request, definitions, before)
    # Waivers change no count, but a mistake in them would stop the next run.
    read_waivers(project, definitions, now.date())
    read_not_duplicates(project)
    with reading(project) as warehouse:
        require_database(project, warehouse)
        last, notes = _last_loads(project, warehouse)
        by_dq = {
            key: Build(load.ended_at.timestamp(), bool(load.error), load.declaration)
            for key, load in (last.succeeded | last.failed).items()
        }
        current = SqlFinder(project, warehouse, tests, deferrable if request.defer else None).find(by_dq)
        loads = {
            table.id: last.failed[table.id] for table in project.ingested_tables if table.id in last.failed
        }
        rows = _FailingRows(project, with_substitutes(warehouse, current.substitutes), request)
        scan, gaps = Scan(rows.warehouse, now, rows.store), current.gaps | failure_gaps(project, loads)
        tests = rows.with_sensitive_columns(tests)
        judged = judge(project, scan, tests, definitions, gaps, asks_dbt=not current.substitutes)
    is_strict, rules = fails_on_warnings(project.folder), []
    for test, outcome in zip(tests, judged.outcomes, strict=True):
        rule = _checked(definitions[test.id], outcome)
        rule.is_fatal |= (
            is_strict and test.is_known_to_dbt and rule.status == "fail" and not outcome.passes_in_dbt
        )
        if compared_with:
            baselines.compare(rule, before.get(rule.key))
        is_shown = not current.unshown or current.unshown.isdisjoint(
            t.id for t in project.lineage(test.parents)
        )
        rows.add_to(rule, outcome, before.get(rule.key), request.rows if is_shown else 0)
        rules.append(rule)
    keys = {rule.rule_key for rule in definitions.values()}
    rules += [baselines.removed(rule) for key, rule in before.items() if key not in keys]
    notes += [*current.notes, *_where_dbt_differs(project, request, tests, judged, is_strict=is_strict)]
    if compared_with and not before:
        notes.append("The baseline has no rules, so each counts as added, and none can be worse.")
    rules.sort(key=lambda rule: (rule.domain, rule.table or "", rule.name))
    return CheckReport(rules, judged.failures, notes, compared_with)


def _select(
    project: Project,
    request: CheckRequest,
    definitions: dict[str, RuleDefinition],
    before: dict[str, CheckedRule],
) -> list[DataTest]:
    """With a state, a change may affect no rule. And dbt does not see one whose column got a threshold."""
    tests = project.select_tests(request.select, may_be_empty=bool(request.state))
    options = options_of(request.select)
    if not (request.baseline and request.state and options.keys() - {"exclude"}):
        return tests
    selected, excluded = {test.id for test in tests}, project.select_nodes(options.get("exclude"))

    def is_edited(rule: RuleDefinition) -> bool:
        old = before.get(rule.rule_key)
        return not old or old.definition not in (None, json.loads(rule.terms or "{}"))

    return [
        test
        for test in project.tests
        if test.id in selected or (test.id not in excluded and is_edited(definitions[test.id]))
    ]


def _last_loads(project: Project, warehouse: Warehouse) -> tuple[LastLoads, list[str]]:
    """Returns dq's last load or build of each table, and notes."""
    try:
        is_ours = project.ingested_tables or project.settings.stage
        return History(warehouse).last_loads() if is_ours else LastLoads({}, {}), []
    except AccessError as error:
        note = f"The history cannot be read, so a table whose load failed may have old rows. {error}"
        return LastLoads({}, {}), [note]


def _checked(definition: RuleDefinition, outcome: Outcome) -> CheckedRule:
    described = describe_rule(definition, outcome.result)
    terms = json.loads(definition.terms or "{}")
    may_quote_data = outcome.may_quote_data or outcome.result.status == "fail"
    return CheckedRule(
        **described, is_fatal=outcome.is_fatal, definition=terms, may_quote_data=may_quote_data
    )


class _FailingRows:
    """Takes the failing rows that a run would store, masked in the same way, and keeps them in memory."""

    def __init__(self, project: Project, warehouse: Warehouse, request: CheckRequest) -> None:
        self.warehouse, self._project = warehouse, project
        # The id and the values of each row, by its rule's key.
        self._found: dict[str, list[tuple[str, str]]] = defaultdict(list)
        self._history, self._salt_digest = History(warehouse), ""
        self.store = None
        if request.rows:
            with suppress(AccessError):
                self._salt_digest = self._history.salt_digest()
            # Without a history's salt, the ids of sensitive keys match nothing, and cannot be guessed.
            salt = self._history.salt() if self._salt_digest else warehouse.dialect.literal(uuid4().hex)
            self._salt_digest = self._salt_digest or uuid4().hex
            most = max(request.rows, MAX_COMPARED_ROWS if request.lists_ids or request.baseline else 0)
            self.store = Store(self._keep, most, salt, is_for_history=False)

    def _keep(self, sql: str) -> None:
        for key, row_id, values in self.warehouse.local.rows(sql):
            self._found[key].append((row_id, values))

    def with_sensitive_columns(self, tests: list[DataTest]) -> list[DataTest]:
        """Also hides what standardization masks in a table that only bare dbt has built."""
        project, hidden = self._project, list[tuple[str, str]]()
        if self.store and (tables := [table for table in project.tables.values() if table.standardizes]):
            known = self._history.standardized_tables()
            if unknown := [table for table in tables if table.name not in known]:
                self.warehouse.close()
                plans = (plan for plan in read_plans(project, unknown).values() if not isinstance(plan, str))
                hidden = [(plan.table.name, one.name) for plan in plans for one in plan.columns if one.hides]
        return with_masked_columns(project, self._history, tests, hidden)

    def add_to(self, rule: CheckedRule, outcome: Outcome, before: CheckedRule | None, count: int) -> None:
        result = outcome.result
        rows = sorted(
            [*self._found[rule.key], *((row.row_id, row.row_values) for row in outcome.monitor_rows)]
        )
        # dbt may have overruled the rows that dq found.
        rows = rows if result.rows_stored and count else []
        rule.failing_rows = [json.loads(values) for _, values in rows[:count]]
        is_whole = count and len(rows) == result.rows_failed and len(rows) <= MAX_COMPARED_ROWS
        rule.row_digests = " ".join(row_digest(row_id) for row_id, _ in rows) if is_whole else None
        engine = self._project.target.engine
        identity = row_identity(result.row_key, result.row_columns, engine, self._salt_digest)
        rule.row_identity = identity if rule.row_digests else None
        if rule.change:
            new = baselines.new_row_ids(rule, before, [row_id for row_id, _ in rows])
            values = dict(rows)
            rule.rows_new = None if new is None else len(new)
            rule.new_rows = None if new is None else [json.loads(values[row_id]) for row_id in new[:count]]


def _where_dbt_differs(
    project: Project, request: CheckRequest, tests: list[DataTest], judged: Judged, *, is_strict: bool
) -> list[str]:
    """Returns notes on what `dbt test` would do otherwise."""
    notes = ["By dbt's warn_error, a test that only warns counts as failed."] if is_strict else []
    if project.parsed.unit_test_count and request.select is None:
        unit_tests = plural(project.parsed.unit_test_count, "unit test")
        notes.append(f"dq does not run the project's {unit_tests}. `dbt test --select test_type:unit` does.")
    differing = [
        test.name
        for test, outcome in zip(tests, judged.outcomes, strict=True)
        if test.is_known_to_dbt
        and test.meta.threshold is not None
        and outcome.result.status in ("pass", "fail")
        if outcome.may_differ_in_dbt or outcome.passes_in_dbt != (outcome.result.status == "pass")
    ]
    if differing:
        notes.append(
            "Bare `dbt test` cannot apply the threshold of these rules as dq does, so its verdict differs, "
            f"or may: {listed(differing, len(differing))}."
        )
    return notes
