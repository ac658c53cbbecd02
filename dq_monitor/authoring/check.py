"""dq check: evaluates rules on the tables as they are, and stores nothing."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import datetime
from functools import partial
from typing import Any

from dq_monitor.common.errors import plural
from dq_monitor.history import History
from dq_monitor.history.lock import reading
from dq_monitor.pipeline.evaluation import (
    Gap,
    as_under_dbt_test,
    broken_if_data_missing,
    evaluate,
    failure_gaps,
    monitor_runner,
)
from dq_monitor.pipeline.report import describe_rule
from dq_monitor.project import DataTest, Project
from dq_monitor.project.advice import require_database
from dq_monitor.project.location import fails_on_warnings
from dq_monitor.quality.rules.definitions import define_rules
from dq_monitor.quality.rules.reader import read_rules, with_masked_columns
from dq_monitor.quality.rules.shapes import Broken, Rule, Series
from dq_monitor.quality.scan.context import Scan, Store
from dq_monitor.quality.scan.evaluation import PlannedPass, explain
from dq_monitor.stewardship.waivers.seed import read_waivers
from dq_monitor.warehouse import AccessError, QueryError, Warehouse


@dataclass(frozen=True)
class CheckReport:
    """Each rule's result as `--json` prints it, and whether the check as a whole passes."""

    rules: list[dict[str, Any]]
    passes: bool
    notes: list[str]


@dataclass(frozen=True)
class Explanation:
    """The SQL that a scan would send."""

    # Each has `table`, `rules`, `sql`, and the `bytes` that a dry run gives, if the engine bills them.
    passes: list[dict[str, Any]]
    # Why a rule cannot be run, by its name.
    errors: dict[str, str]


def check_project(project: Project, select: str | None) -> CheckReport:
    with (
        _open_scan(project, select) as (scan, tests, read),
        as_under_dbt_test(project, scan.warehouse, tests) as by_dbt,
    ):
        rules = read()
        gaps, notes = _failed_loads(project, scan.warehouse)
        rules = [broken_if_data_missing(project, *pair, gaps) for pair in zip(tests, rules, strict=True)]
        outcomes = by_dbt.applied(scan, tests, rules, evaluate(scan, rules, project.settings.country))
    described = [describe_rule(rule.definition, o.result) for rule, o in zip(rules, outcomes, strict=True)]
    fails = any(outcome.is_fatal for outcome in outcomes)
    if fails_on_warnings(project.folder):
        notes.append("By dbt's warn_error, a test that only warns counts as failed.")
        of_dbt = (outcome for test, outcome in zip(tests, outcomes, strict=True) if test.is_known_to_dbt)
        fails |= any(outcome.result.status == "fail" and not outcome.passes_in_dbt for outcome in of_dbt)
    if project.parsed.unit_test_count and select is None:
        unit_tests = plural(project.parsed.unit_test_count, "unit test")
        notes.append(f"dq does not run the project's {unit_tests}. `dbt test --select test_type:unit` does.")
    described.sort(key=lambda rule: (rule["domain"], rule["table"] or "", rule["name"]))
    return CheckReport(described, passes=not (by_dbt.failures or fails), notes=by_dbt.failures + notes)


def _failed_loads(project: Project, warehouse: Warehouse) -> tuple[dict[str, Gap], list[str]]:
    """Returns the tables whose last load failed, and notes. dbt may have mended a failed build since."""
    try:
        failures = History(warehouse).last_loads().failed if project.ingested_tables else {}
    except AccessError as error:
        return {}, [f"The history cannot be read, so a table whose load failed may have old rows. {error}"]
    ingested = {table.id: failures[table.id] for table in project.ingested_tables if table.id in failures}
    return failure_gaps(project, ingested), []


def explain_project(project: Project, select: str | None) -> Explanation:
    with open_rules(project, select) as (scan, _, rules):
        # The SQL is as a run would send it, with the columns of the failing rows.
        passes = explain(replace(scan, store=Store(lambda _: None, 0, "''")), rules)
        series = [rule for rule in rules if isinstance(rule.shape, Series)]
        passes += [
            PlannedPass(group, [scan.pinned(sql)]) for group, sql in monitor_runner(scan, None).passes(series)
        ]
        errors = {r.definition.rule_name: r.shape.reason for r in rules if isinstance(r.shape, Broken)}
        described = []
        for one in passes:
            names = [rule.definition.rule_name for rule in one.rules]
            try:
                sizes = [size for size in map(scan.warehouse.bytes_read, one.statements) if size is not None]
            except QueryError as error:
                sizes = []
                errors |= dict.fromkeys(names, str(error))
            if scan.warehouse.max_bytes and max(sizes, default=0) > scan.warehouse.max_bytes:
                errors |= dict.fromkeys(names, "Its pass reads more than maximum_bytes_billed allows.")
            table, sql = one.rules[0].definition.table_name, ";\n".join(one.statements)
            size = sum(sizes) if sizes else None
            described.append({"table": table, "rules": names, "sql": sql, "bytes": size})
    return Explanation(described, errors)


@contextmanager
def open_rules(
    project: Project, select: str | None, *, reads_values: bool = False
) -> Iterator[tuple[Scan, list[DataTest], list[Rule]]]:
    """Opens the warehouse to read, and yields the selected tests and their rules. It runs no hook or test."""
    with _open_scan(project, select) as (scan, tests, read):
        yield scan, tests, read(to_store=reads_values)


@contextmanager
def _open_scan(
    project: Project, select: str | None
) -> Iterator[tuple[Scan, list[DataTest], Callable[..., list[Rule]]]]:
    """Yields a function in place of the rules, so that dbt's hooks can run before they are read."""
    now, project.uses_default_selector = datetime.now(project.settings.time_zone), select is None
    definitions, tests = define_rules(project), project.select_tests(select)
    # Waivers change no count, but a mistake in them would stop the next run.
    read_waivers(project, definitions, now.date())
    with reading(project) as warehouse:
        require_database(project, warehouse)
        tests = with_masked_columns(project, History(warehouse), tests)
        yield Scan(warehouse, now), tests, partial(read_rules, project, warehouse, tests, definitions)
