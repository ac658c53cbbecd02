"""Chooses what the first screen says. page/overview.html lays it out."""

from collections import Counter, defaultdict

from dq_monitor.history.records import Label
from dq_monitor.quality.rules.definitions import is_about_freshness
from dq_monitor.reporting.scorecard.content import Content, ShownRule

_URGENT, _MOVERS = 5, 4
# A smaller change would be written as 0.0 points.
_LEAST_MOVE = 0.0005


class Overview:
    """The first screen of one domain, or of the whole project if `domain` is None."""

    def __init__(self, content: Content, domain: Label | None) -> None:
        self.domain, self.name = domain, domain.name if domain else None
        self.groups = {(group.domain, group.dimension): group for group in content.groups}
        self.clean_rows = {table.table_id: table for table in content.tables}
        self.rules = [rule for rule in content.rules if self.name in (None, rule.domain)]
        self.decided = [t for t in content.cleaned_tables if t.releases and self.name in (None, t.domain)]
        self._counted = [rule for rule in self.rules if rule.counts_for_health]
        used = {rule.dimension for rule in self._counted}
        self.dimensions = [dimension for dimension in content.dimensions if dimension.name in used]
        self.turns = Counter(rule.turn for rule in self._counted)

        failing = [rule for rule in self.rules if rule.status == "fail"]
        # A failure on a cleaned table mostly repeats one on its source, so only a blocking one is urgent.
        to_fix = (r for r in failing if r.is_blocking or (r.counts_for_health and r.open_rows))
        self.urgent = [rule for rule in to_fix if not rule.is_default_check][:_URGENT]
        # Late data has a notice of its own, apart from the other checks on a table as a whole.
        self.late = [rule for rule in failing if is_about_freshness(rule.test_kind)]
        checks = (r for r in failing if r.counts_for_health and (r.rows_evaluated is None or not r.table_id))
        self.failing_checks = [rule for rule in checks if not is_about_freshness(rule.test_kind)]

        scored_anew = [rule for rule in self._counted if rule.score is not None and not rule.carried_from]
        self._followed = [rule for rule in scored_anew if rule.has_key]
        # The rules whose failing rows, now or last time, have no key to follow them by.
        keyless = (rule for rule in scored_anew if rule.rows_evaluated and not rule.has_key)
        self.unfollowed = sum(bool(rule.rows_failed or rule.score_change) for rule in keyless)

        # Both keep the order of urgency. A cause says why a rule's data is missing.
        self.rules_by_table: dict[str | None, list[ShownRule]] = defaultdict(list)
        self.rules_by_cause: dict[str, list[ShownRule]] = defaultdict(list)
        for rule in self.rules:
            self.rules_by_table[rule.table_id or rule.table_name].append(rule)
            if rule.counts_for_health and rule.latest_cause:
                self.rules_by_cause[rule.latest_cause].append(rule)

    def movers(self) -> list[ShownRule]:
        """Returns the largest falls and then the largest rises, half of each if there are enough."""
        moved = [r for r in self._counted if r.weight and abs(r.score_change or 0) >= _LEAST_MOVE]
        moved.sort(key=lambda rule: -abs((rule.weight or 0) * (rule.score_change or 0)))
        fallen = [rule for rule in moved if (rule.score_change or 0) < 0]
        risen = [rule for rule in moved if (rule.score_change or 0) > 0]
        return [*fallen[: max(_MOVERS // 2, _MOVERS - len(risen))], *risen][:_MOVERS]

    def rows(self, count: str) -> int | None:
        """Adds up a count such as `rows_new`. Returns None if no rule can tell, for want of a row key."""
        total = sum(getattr(rule, count) or 0 for rule in self._followed)
        is_known = total or not self.unfollowed or any(rule.rows_failed for rule in self._followed)
        return total if is_known else None
