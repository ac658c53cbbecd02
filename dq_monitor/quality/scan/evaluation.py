"""Groups rules into passes over their tables, and runs those. A rule that errors costs only itself."""

import re
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, replace
from functools import cached_property, partial

from more_itertools import constrained_batches, map_reduce

from dq_monitor.history.records import Result
from dq_monitor.privacy.policy import Shown
from dq_monitor.quality.rules.rule_table import words_in
from dq_monitor.quality.rules.shapes import Broken, Lookup, RowCondition, RowShape, Rule, Scope
from dq_monitor.quality.scan.context import Scan, subquery
from dq_monitor.quality.scan.outcomes import CleanRows, Outcome
from dq_monitor.quality.scan.row_pass import PassResult, RowPass, TooManySegments
from dq_monitor.quality.scan.rule_group import scope_condition
from dq_monitor.quality.scan.whole_table import evaluate_whole, whole_statements
from dq_monitor.warehouse import AccessError, Dialect, QueryError, side_by_side

_PATTERN = re.compile(r"(?i)~|regexp|similar to")


@dataclass(frozen=True)
class PlannedPass:
    """The statements that would read a table for some rules, as `dq check --explain` shows them."""

    rules: Sequence[Rule]
    statements: list[str]


def evaluate_all(scan: Scan, rules: Sequence[Rule]) -> list[Outcome]:
    """Returns one outcome for each rule, in their order."""
    groups = side_by_side(scan.warehouse, partial(_evaluate, scan), _grouped(rules), "Scanning")
    outcomes = {outcome.result.rule_key: outcome for group in groups for outcome in group}
    return [outcomes[rule.key] for rule in rules]


def explain(scan: Scan, rules: Sequence[Rule]) -> list[PlannedPass]:
    """Returns the passes that would read the tables. A rule that needs none is left out."""
    passes: list[tuple[list[Rule], list[str]]] = []
    for group in _grouped(rules):
        if isinstance(group[0].shape, RowShape):
            table = _TableScan(scan, group)
            passes += [(together, table.row_pass(together).statements()) for together in table.groups]
        elif statements := whole_statements(scan, group[0]):
            passes.append((group, statements))
    return [PlannedPass(group, list(map(scan.pinned, statements))) for group, statements in passes]


def _grouped(rules: Sequence[Rule]) -> list[list[Rule]]:
    """Puts each table's row rules together, and any other rule alone."""
    return list(map_reduce(rules, lambda r: r.relation if isinstance(r.shape, RowShape) else r.key).values())


def _evaluate(scan: Scan, rules: Sequence[Rule]) -> list[Outcome]:
    rule, shape = rules[0], rules[0].shape
    if isinstance(shape, Broken):
        result = Result(rule.key, "error", message=shape.reason, cause=shape.cause)
        result = replace(result, domain_cause=shape.domain_cause)
        return [Outcome(result, True, has_query_error=shape.is_for_dbt, may_quote_data=shape.may_quote_data)]
    if isinstance(shape, RowShape):
        return _TableScan(scan, rules).evaluate()
    try:
        return [evaluate_whole(scan, rule)]
    except QueryError as error:
        return [_in_error(rule, error)]


def _in_error(rule: Rule, error: QueryError) -> Outcome:
    result = Result(rule.key, "error", message=rule.error_text(error))
    is_refused = not isinstance(error, AccessError)
    return Outcome(result, is_fatal=True, has_query_error=is_refused, may_quote_data=error.may_quote_data)


class _TableScan:
    """Runs the passes that one table's row rules need, and counts the rows that come through all clean."""

    def __init__(self, scan: Scan, rules: Sequence[Rule]) -> None:
        assert rules[0].relation and rules[0].table
        self._table = rules[0].table
        self._scan, self._rules, self._relation = scan, rules, rules[0].relation
        self._counts_clean_rows = bool(scan.store and scan.store.is_for_history)
        groups = map_reduce(rules, rows_read).values()
        self.groups = [some for group in groups for some in _with_few_patterns(group, scan.dialect)]
        # The condition of each sample or window, and last an empty one if some rules read all rows.
        extents = sorted(dict.fromkeys(map(_extent, rules)), key=lambda extent: extent == Scope())
        self._extents = {extent: scope_condition(scan, extent, self._table) for extent in extents}

    def row_pass(self, rules: Sequence[Rule]) -> RowPass:
        is_one_of_several = self._counts_clean_rows and len(rules) < len(self._rules)
        return RowPass(self._scan, rules, self._identity if is_one_of_several else {})

    def evaluate(self) -> list[Outcome]:
        with ExitStack() as scratches:
            passes = [one for group in self.groups for one in self._run(group, scratches)]
            outcomes = [outcome for one in passes for outcome in one.outcomes]
            if not self._counts_clean_rows or any(outcome.result.status == "error" for outcome in outcomes):
                return outcomes
            # If the engine refuses this count, the rules' own results still hold.
            with suppress(QueryError):
                counts = {extent: self._clean_rows(extent, passes, outcomes) for extent in self._extents}
                # With an empty window the count would leave its rules out, so the last count stands.
                if all(rows.total for extent, rows in counts.items() if extent.window):
                    # A rule that read only a part would look better among all rows, so the lowest counts.
                    clean_rows = min(counts.values(), key=lambda rows: (rows.share, not rows.total))
                    return [replace(outcome, clean_rows=clean_rows) for outcome in outcomes]
        return outcomes

    def _run(self, rules: Sequence[Rule], scratches: ExitStack) -> list[PassResult]:
        """Runs one pass. If that errors, it is halved until the broken rules stand alone."""
        try:
            return [self.row_pass(rules).run(scratches)]
        except QueryError as error:
            if len(rules) == 1 or isinstance(error, AccessError):
                return [PassResult([_in_error(rule, error) for rule in rules])]
        except TooManySegments as reason:
            # Rules with different filters are halved first, as a narrower filter may leave few enough.
            if len({rule.filter for rule in rules}) == 1:
                unsegmented = self._run([replace(rule, scope=_extent(rule)) for rule in rules], scratches)
                return [
                    one._replace(
                        outcomes=[replace(o, result=o.result.with_note(str(reason))) for o in one.outcomes]
                    )
                    for one in unsegmented
                ]
        middle = len(rules) // 2
        return [*self._run(rules[:middle], scratches), *self._run(rules[middle:], scratches)]

    @cached_property
    def _identity(self) -> dict[str, bool]:
        """Returns the SQL of all that makes a row the same in two passes, and whether each must be hashed."""
        dialect, all_columns = self._scan.dialect, self._table.types
        of_rules = [rule.evidence.columns if rule.evidence.key else all_columns for rule in self._rules]
        columns = [name for name in of_rules[0] if all(name in others for others in of_rules)]
        # Reading every tested column in full would undo what a window saves.
        if len(self._extents) == 1 or not columns:
            # Rows that agree in all that the rules read get the same verdicts, even if their key repeats.
            filtered = {word.lower() for rule in self._rules for word in words_in(rule.filter or "", dialect)}
            columns = [name for r in self._rules for name in (*r.evidence.columns, *r.evidence.tested)]
            columns += [name for name in all_columns if name.lower() in filtered]
        identity = {
            self._table.scalar(name): any(self._may_not_keep(rule, name) for rule in self._rules)
            for name in dict.fromkeys(columns)
        }
        return identity | {f"({condition})": False for condition in self._extents.values() if condition}

    def _may_not_keep(self, rule: Rule, column: str) -> bool:
        would_outlast = self._scan.warehouse.target.keeps_dropped_tables and column in rule.evidence.optional
        return would_outlast or rule.evidence.of(column)[0] != Shown.CLEAR

    def _clean_rows(self, extent: Scope, passes: list[PassResult], outcomes: list[Outcome]) -> CleanRows:
        scan, condition, total = self._scan, self._extents[extent], self._rows_in(extent, outcomes)
        unclean, queries = 0, [subquery(one.unclean_rows) for one in passes if one.unclean_rows]
        if queries and len(passes) > 1:
            # Of rows with one identity, as many are unclean as the pass that found the most.
            names = {sql: f"dq_identity_{number}" for number, sql in enumerate(self._identity)}
            keys, inside = names.values(), condition and f"{names[f'({condition})']} = 'true'"
            by_pass = (scan.select([*keys, "count(*) as copies"], q, inside, group_by=keys) for q in queries)
            most = scan.select(["max(copies) as most"], subquery(" union all ".join(by_pass)), group_by=keys)
            unclean = int(scan.rows(scan.select(["sum(most)"], subquery(most)))[0][0] or 0)
        elif queries:
            unclean = scan.count(queries[0])
        missing = 0 if condition else sum(one.missing for one in passes)
        return CleanRows(total, max(total - unclean, 0), bool(extent.sample), missing)

    def _rows_in(self, extent: Scope, outcomes: list[Outcome]) -> int:
        """Counts the rows of a sample, a window or the table, unless a rule without a filter has done so."""
        unfiltered = {r.key for r in self._rules if _extent(r) == extent and not (r.filter or r.full_lookup)}
        for result in (outcome.result for outcome in outcomes if outcome.result.rule_key in unfiltered):
            return (result.rows_evaluated or 0) + (result.rows_skipped or 0)
        return self._scan.count(self._relation, self._extents[extent])


def rows_read(rule: Rule) -> object:
    """Returns the key of the rule's pass. A window function must see only the rows of its own filter.

    A lookup's join would keep the other rules from their prefilter, and a full one would add rows.
    """
    if rule.full_lookup:
        return rule.key
    compares_rows = isinstance(rule.shape, RowCondition) and rule.shape.compares_rows
    is_apart = isinstance(rule.shape, Lookup) or (
        rule.table and rule.table.dialect.judges_keys_apart and not isinstance(rule.shape, RowCondition)
    )
    return rule.scope, compares_rows, compares_rows and rule.filter, bool(is_apart)


def _with_few_patterns(rules: list[Rule], dialect: Dialect) -> list[list[Rule]]:
    """Splits a pass that has more regular expressions than the engine keeps compiled."""

    def patterns(rule: Rule) -> int:
        return len(_PATTERN.findall(rule.shape.fails)) if isinstance(rule.shape, RowCondition) else 0

    most = dialect.cached_patterns
    return (
        list(map(list, constrained_batches(rules, most, get_len=patterns, strict=False))) if most else [rules]
    )


def _extent(rule: Rule) -> Scope:
    """Returns the rule's sample and window, without its segments."""
    return replace(rule.scope, segment_by=()) if rule.scope.segment_by else rule.scope
