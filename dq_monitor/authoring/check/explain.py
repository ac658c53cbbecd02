"""Reads the rules without evaluating them, for `dq check --explain` and for other commands that list them."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

from dq_monitor.history import History
from dq_monitor.history.lock import reading
from dq_monitor.project import DataTest, Project
from dq_monitor.project.advice import require_database
from dq_monitor.quality.duplicates.in_table import records_query
from dq_monitor.quality.monitors.runner import MonitorRunner
from dq_monitor.quality.rules.definitions import define_rules
from dq_monitor.quality.rules.reader import read_rules, with_masked_columns
from dq_monitor.quality.rules.shapes import Broken, Duplicates, Rule, Series
from dq_monitor.quality.scan.context import Scan, Store
from dq_monitor.quality.scan.evaluation import PlannedPass, explain
from dq_monitor.stewardship.waivers.not_duplicates import read_not_duplicates
from dq_monitor.stewardship.waivers.seed import read_waivers
from dq_monitor.warehouse import QueryError


@dataclass(frozen=True)
class Explanation:
    """The SQL that a scan would send."""

    # Each has `table`, `rules`, `sql`, and the `bytes` that a dry run gives, if the engine bills them.
    passes: list[dict[str, Any]]
    # Why a rule cannot be run, by its name.
    errors: dict[str, str]


def explain_project(project: Project, select: str | None) -> Explanation:
    with open_rules(project, select) as (scan, _, rules):
        # The SQL is as a run would send it, with the columns of the failing rows.
        passes = explain(replace(scan, store=Store(lambda _: None, 0, "''")), rules)
        series = [rule for rule in rules if isinstance(rule.shape, Series)]
        passes += [
            PlannedPass(group, [scan.pinned(sql)]) for group, sql in MonitorRunner(scan).passes(series)
        ]
        searches = (rule for rule in rules if isinstance(rule.shape, Duplicates))
        passes += [PlannedPass([rule], [records_query(scan, rule)]) for rule in searches]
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
    project.prepare_to_check()
    now, project.uses_default_selector = datetime.now(project.settings.time_zone), select is None
    definitions, tests = define_rules(project), project.select_tests(select)
    # Waivers change no count, but a mistake in them would stop the next run.
    read_waivers(project, definitions, now.date())
    read_not_duplicates(project)
    with reading(project) as warehouse:
        require_database(project, warehouse)
        tests = with_masked_columns(project, History(warehouse), tests)
        yield (
            Scan(warehouse, now),
            tests,
            read_rules(project, warehouse, tests, definitions, to_store=reads_values),
        )
