"""What the first screen says, of everything or of one domain."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property

from dq_monitor.quality.rules.definitions import is_about_freshness
from dq_monitor.reporting.scorecard.content import Content, open_rows
from dq_monitor.reporting.scorecard.facts import Fact

_URGENT = 5
_MOVERS = 4
# Less would be written as 0.0 points.
_LEAST_MOVE = 0.0005


@dataclass
class Overview:
    content: Content
    # None for all domains.
    domain: Fact | None

    @property
    def name(self) -> str | None:
        return self.domain["name"] if self.domain else None

    @cached_property
    def rules(self) -> list[Fact]:
        return self._own(self.content.rules)

    @cached_property
    def health_rules(self) -> list[Fact]:
        return [rule for rule in self.rules if rule["counts_for_health"]]

    def group(self, domain: str | None, dimension: str | None = None) -> Fact | None:
        return self._groups.get((domain, dimension))

    @property
    def dimensions(self) -> list[Fact]:
        used = {rule["dimension"] for rule in self.health_rules}
        return [dimension for dimension in self.content.dimensions if dimension["name"] in used]

    @property
    def urgent(self) -> list[Fact]:
        """A failure on a cleaned table mostly repeats one on its source."""
        return [
            rule
            for rule in self.rules
            if rule["status"] == "fail"
            and not rule["is_default_check"]
            and (rule["is_blocking"] or (rule["counts_for_health"] and open_rows(rule)))
        ][:_URGENT]

    @property
    def movers(self) -> list[Fact]:
        """The largest falls, and then the largest rises. Each gets half of the places if it can fill them."""
        moved = [r for r in self.health_rules if r["weight"] and abs(r["score_change"] or 0) >= _LEAST_MOVE]
        moved.sort(key=lambda rule: -abs(rule["weight"] * rule["score_change"]))
        fallen = [rule for rule in moved if rule["score_change"] < 0]
        risen = [rule for rule in moved if rule["score_change"] > 0]
        fallen = fallen[: max(_MOVERS // 2, _MOVERS - len(risen))]
        return [*fallen, *risen][:_MOVERS]

    def turned(self, turn: str) -> int:
        return sum(rule["turn"] == turn for rule in self.health_rules)

    def rows(self, column: str) -> int | None:
        """None if no rule can tell, for want of a row key."""
        followed = [rule for rule in self._row_rules if rule["has_key"]]
        if self.unfollowed and not any(rule[column] or rule["rows_failed"] for rule in followed):
            return None
        return sum(rule[column] or 0 for rule in followed)

    @property
    def unfollowed(self) -> int:
        """The rules whose failing rows, now or last time, have no key."""
        return sum(not r["has_key"] and bool(r["rows_failed"] or r["score_change"]) for r in self._row_rules)

    @cached_property
    def _row_rules(self) -> list[Fact]:
        """Those that were scored on this date, and count rows."""
        scored = [
            rule for rule in self.health_rules if rule["score"] is not None and not rule["carried_from"]
        ]
        return [rule for rule in scored if rule["rows_evaluated"] or rule["has_key"]]

    @property
    def late(self) -> list[Fact]:
        return [
            rule for rule in self.rules if rule["status"] == "fail" and is_about_freshness(rule["test_kind"])
        ]

    @property
    def failing_checks(self) -> list[Fact]:
        """Those on a table as a whole, but for late data, which has a notice of its own."""
        checks = (r for r in self.health_rules if r["rows_evaluated"] is None or not r["table_id"])
        return [r for r in checks if r["status"] == "fail" and not is_about_freshness(r["test_kind"])]

    @property
    def causes(self) -> dict[str, list[Fact]]:
        """The rules whose data is missing, by why."""
        by_cause = defaultdict(list)
        for rule in self.health_rules:
            if rule["latest_cause"]:
                by_cause[rule["latest_cause"]].append(rule)
        return by_cause

    @property
    def held(self) -> list[Fact]:
        return [
            table
            for table in self._own(self.content.cleaned_tables)
            if table["releases"] and table["releases"][0]["release_status"] != "released"
        ]

    @property
    def tables(self) -> list[tuple[list[Fact], Fact | None]]:
        """Each table's rules and its clean rows, starting with the table of the most urgent."""
        by_table, counted = defaultdict(list), {table["table_id"]: table for table in self.content.tables}
        for rule in self.rules:
            by_table[rule["table_id"] or rule["table_name"]].append(rule)
        return [(rules, counted.get(table_id)) for table_id, rules in by_table.items()]

    @cached_property
    def _groups(self) -> dict[tuple[str | None, str | None], Fact]:
        return {(group["domain"], group["dimension"]): group for group in self.content.groups}

    def _own(self, listed: list[Fact]) -> list[Fact]:
        return [fact for fact in listed if not self.domain or fact["domain"] == self.name]
