"""All of one table's row rules: the passes that they need, and the rows that come through clean."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from dataclasses import replace

from dq_monitor.privacy.policy import Shown
from dq_monitor.quality.rules.shapes import RowCondition, Rule, Scope
from dq_monitor.quality.rules.subject import words_in
from dq_monitor.quality.scan.context import Scan
from dq_monitor.quality.scan.judging import Judging
from dq_monitor.quality.scan.row_pass import RowPass, TooManySegments, row_statements, scan_rows
from dq_monitor.quality.scan.scope import scope_conditions
from dq_monitor.quality.scan.verdict import CleanRows, Outcome, after_query_error
from dq_monitor.warehouse import QueryError, Refusal


class TableScan:
    def __init__(self, scan: Scan, rules: Sequence[Rule]) -> None:
        self._scan, self._rules = scan, rules
        # Rules that read the same rows go together.
        groups: dict[object, list[Rule]] = defaultdict(list)
        for rule in rules:
            compares_rows = isinstance(rule.shape, RowCondition) and rule.shape.compares_rows
            groups[rule.scope, compares_rows, compares_rows and rule.filter].append(rule)
        self._groups = list(groups.values())
        # The condition of each sample or window, and an empty one for rules that read all rows.
        self._extents = {
            _extent(rule): " and ".join(scope_conditions(scan, rule.scope))
            for rule in sorted(rules, key=lambda rule: _extent(rule) == Scope())
        }

    def statements(self) -> list[tuple[list[Rule], list[str]]]:
        return [(group, row_statements(self._judging(group))) for group in self._groups]

    def evaluate(self) -> list[Outcome]:
        with ExitStack() as scratches:
            passes = [one for group in self._groups for one in self._passes(group, scratches)]
            outcomes = [outcome for one in passes for outcome in one.outcomes]
            if not self._scan.store or any(outcome.result.status == "error" for outcome in outcomes):
                return outcomes
            # If the engine refuses this count, the rules' own results still hold.
            with suppress(QueryError):
                counts = {extent: self._clean_rows(extent, passes, outcomes) for extent in self._extents}
                # With an empty window the count would leave its rules out, so the last one stands.
                if all(rows.total for extent, rows in counts.items() if extent.window):
                    # A rule that read only a part would look better among all rows, so the lowest counts.
                    clean_rows = min(counts.values(), key=lambda rows: (rows.share, not rows.total))
                    return [replace(outcome, clean_rows=clean_rows) for outcome in outcomes]
        return outcomes

    def _passes(self, rules: Sequence[Rule], scratches: ExitStack) -> list[RowPass]:
        """If the pass errors, it is split until the broken rules stand alone."""
        try:
            return [scan_rows(self._judging(rules), scratches)]
        except QueryError as error:
            if len(rules) == 1 or isinstance(error, Refusal):
                return [RowPass([after_query_error(rule, error) for rule in rules])]
        except TooManySegments as reason:
            # A rule with a narrower filter may have few enough.
            if len({rule.filter for rule in rules}) == 1:
                unsplit = self._passes([replace(rule, scope=_extent(rule)) for rule in rules], scratches)
                return [
                    replace(one, outcomes=[_noted(o, str(reason)) for o in one.outcomes]) for one in unsplit
                ]
        middle = len(rules) // 2
        return [*self._passes(rules[:middle], scratches), *self._passes(rules[middle:], scratches)]

    def _judging(self, rules: Sequence[Rule]) -> Judging:
        is_alone = len(rules) == len(self._rules)
        return Judging(self._scan, rules, {} if is_alone or not self._scan.store else self._marks())

    def _marks(self) -> dict[str, bool]:
        """What makes a row the same in two passes. The extents' conditions come last."""
        dialect, first = self._scan.dialect, self._rules[0]
        all_columns = Judging(self._scan, [first]).types
        of_rules = [rule.evidence.columns if rule.evidence.key else all_columns for rule in self._rules]
        columns = [name for name in of_rules[0] if all(name in others for others in of_rules)]
        # Reading every tested column in full would undo what a window saves.
        if len(self._extents) == 1 or not columns:
            # Rows that agree in all that the rules read get the same verdicts, even if their key repeats.
            filtered = {word.lower() for rule in self._rules for word in words_in(rule.filter or "", dialect)}
            columns = [name for rule in self._rules for name in rule.evidence.columns]
            columns += [name for name in all_columns if name.lower() in filtered]
        marks = {
            dialect.quote(name): any(rule.evidence.of(name)[0] != Shown.CLEAR for rule in self._rules)
            for name in columns
        }
        return marks | {f"({condition})": False for condition in self._extents.values() if condition}

    def _clean_rows(self, extent: Scope, passes: list[RowPass], outcomes: list[Outcome]) -> CleanRows:
        total, queries = self._rows_in(extent, outcomes), list(filter(None, (p.unclean_rows for p in passes)))
        if len(passes) > 1:
            marks = list(self._marks())
            names, condition = ", ".join(f"dq_mark_{n}" for n in range(len(marks))), self._extents[extent]
            inside = f"dq_mark_{marks.index(f'({condition})')} = 'true'" if condition else "true"
            by_pass = " union all ".join(
                f"select {names}, count(*) as copies from ({query}) as unclean "
                f"where {inside} group by {names}"
                for query in queries
            )
            merged = f"select max(copies) as copies from ({by_pass}) as passes group by {names}"
            sql = f"select sum(copies) from ({merged}) as merged"
        else:
            sql = f"select count(*) from ({''.join(queries)}) as unclean"
        unclean = int(self._scan.rows(sql)[0][0] or 0) if queries else 0
        return CleanRows(total, max(total - unclean, 0), is_sampled=bool(extent.sample))

    def _rows_in(self, extent: Scope, outcomes: list[Outcome]) -> int:
        """A rule without a filter has counted them."""
        unfiltered = {rule.key for rule in self._rules if _extent(rule) == extent and not rule.filter}
        for result in (outcome.result for outcome in outcomes if outcome.result.rule_key in unfiltered):
            return (result.rows_evaluated or 0) + (result.rows_skipped or 0)
        assert self._rules[0].relation
        source = self._scan.dialect.source(self._rules[0].relation, self._extents[extent])
        return int(self._scan.rows(f"select count(*) {source}")[0][0])


def _noted(outcome: Outcome, note: str) -> Outcome:
    return replace(outcome, result=outcome.result.with_note(note))


def _extent(rule: Rule) -> Scope:
    """The rows that it reads, however it splits their counts."""
    return replace(rule.scope, segment_by=())
