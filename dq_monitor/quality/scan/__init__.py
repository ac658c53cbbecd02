"""Evaluates rules in the warehouse. A rule that errors costs only itself."""

from collections import defaultdict
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial

from dq_monitor.quality.rules.shapes import Broken, RowShape, Rule
from dq_monitor.quality.scan.context import Scan, Store
from dq_monitor.quality.scan.table_scan import TableScan
from dq_monitor.quality.scan.verdict import Outcome, after_query_error, in_error
from dq_monitor.quality.scan.whole_table import scan_whole, whole_statements
from dq_monitor.warehouse import QueryError

__all__ = ["Outcome", "Pass", "Scan", "Store", "evaluate_all", "explain"]


@dataclass(frozen=True)
class Pass:
    rules: Sequence[Rule]
    statements: list[str]


def evaluate_all(scan: Scan, rules: Sequence[Rule]) -> list[Outcome]:
    """One outcome for each rule, in their order."""
    threads, pool = scan.warehouse.threads, ThreadPoolExecutor(scan.warehouse.threads)
    try:
        passes = (pool.map if threads > 1 else map)(partial(_evaluate, scan), _grouped(rules))
        outcomes = {outcome.result.rule_key: outcome for together in passes for outcome in together}
    finally:
        pool.shutdown(cancel_futures=True)
    return [outcomes[rule.key] for rule in rules]


def explain(scan: Scan, rules: Sequence[Rule]) -> list[Pass]:
    """The statements that would read the tables. A rule that needs none is left out."""
    passes: list[tuple[list[Rule], list[str]]] = []
    for group in _grouped(rules):
        is_of_rows = isinstance(group[0].shape, RowShape)
        passes += (
            TableScan(scan, group).statements() if is_of_rows else [(group, whole_statements(scan, group[0]))]
        )
    return [Pass(group, list(map(scan.pinned, statements))) for group, statements in passes if statements]


def _grouped(rules: Sequence[Rule]) -> list[list[Rule]]:
    """A table's row rules go together, and any other rule goes alone."""
    groups: dict[object, list[Rule]] = defaultdict(list)
    for rule in rules:
        groups[rule.relation if isinstance(rule.shape, RowShape) else rule.key].append(rule)
    return list(groups.values())


def _evaluate(scan: Scan, rules: Sequence[Rule]) -> list[Outcome]:
    first = rules[0]
    if isinstance(first.shape, Broken):
        return [
            in_error(
                first, first.shape.reason, cause=first.shape.cause, domain_cause=first.shape.domain_cause
            )
        ]
    if isinstance(first.shape, RowShape):
        return TableScan(scan, rules).evaluate()
    try:
        return [scan_whole(scan, first)]
    except QueryError as error:
        return [after_query_error(first, error)]
