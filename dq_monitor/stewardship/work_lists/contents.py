"""Which work lists there are, and which rules and columns each of their sheets has."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from pathlib import Path

from dq_monitor.history import RuleDefinition, StoredResult
from dq_monitor.history.records import key_columns
from dq_monitor.project import DataTest, Project
from dq_monitor.reporting.export.paths import work_list_paths
from dq_monitor.stewardship.work_lists.wording import figure_titles, what_is_wrong, why_unlisted

MAX_ROWS = 10_000
FIRST_SHEET = "Start here"
# More than these would make a row too tall to read.
_MAX_TESTED = 4


class ListedRule:
    """A rule with failing rows, and the part that each of their columns plays."""

    def __init__(self, stored: StoredResult, test: DataTest | None, link: str | None) -> None:
        self.attempt_id, self.rule, self.result = stored.attempt_id, stored.rule, stored.result
        # To its CSV file.
        self.link = link
        self.wrong = what_is_wrong(self.rule, test)
        columns: list[str] = json.loads(self.result.row_columns or "[]")

        def among(names: Iterable[str]) -> list[str]:
            stored_names = {column.lower(): column for column in columns}
            return [stored_names[name.lower()] for name in names if name.lower() in stored_names]

        self.key = among(key_columns(self.result.row_key))
        self.shown = [
            name for name in among(test.meta.show if test and self.key else []) if name not in self.key
        ]
        own = among([self.rule.column_name or ""])
        others = [name for name in columns if name not in {*self.key, *self.shown, *own}]
        # Without a key, a row's other columns tell which record it is.
        is_record = not self.key and (own or len(others) > _MAX_TESTED)
        self.rest = others if is_record else []
        self.tested = own if is_record else [*own, *others][:_MAX_TESTED]
        self.figures = figure_titles(test)
        if self.figures:
            self.rest, self.tested = among(["period", "segment"]), among(self.figures)

    @property
    def urgency(self) -> int:
        return 3 if self.rule.is_blocking else 2 if self.rule.severity == "error" else 1

    @property
    def rows_open(self) -> int:
        return (self.result.rows_failed or 0) - (self.result.rows_waived or 0)


@dataclass(frozen=True)
class Sheet:
    name: str
    table_name: str | None
    rules: Sequence[ListedRule]

    @cached_property
    def key(self) -> list[str]:
        return list(dict.fromkeys(name for listed in self.rules for name in listed.key))

    @cached_property
    def shown(self) -> list[str]:
        names = dict.fromkeys(name for listed in self.rules for name in listed.shown)
        return [name for name in names if name not in self.key]

    @property
    def rows_failed(self) -> int:
        return sum(listed.result.rows_failed or 0 for listed in self.rules)

    @property
    def rows_listed(self) -> int:
        return min(MAX_ROWS, sum(listed.result.rows_stored for listed in self.rules))


@dataclass(frozen=True)
class WorkList:
    path: Path
    day: date
    domain_title: str
    # Empty for the rules that have none.
    owner: str
    sheets: Sequence[Sheet]
    # The owner's rules that have no verdict, or fail with no rows to show, and why.
    unlisted: Sequence[tuple[RuleDefinition, str]]


def plan_work_lists(
    project: Project,
    definitions: Mapping[str, RuleDefinition],
    results: Mapping[str, StoredResult],
    standing: Mapping[str, StoredResult],
    links: Mapping[str, str],
    day: date,
) -> list[WorkList]:
    """`definitions` are by test, and the other mappings by rule key."""
    tests = {definitions[test.id].rule_key: test for test in project.tests}
    declared = [rule for rule in definitions.values() if not rule.is_default_check]
    rules = {rule.rule_key: rule for rule in [*declared, *(s.rule for s in results.values())]}
    by_owner: dict[tuple[str, str], list[RuleDefinition]] = defaultdict(list)
    for rule in rules.values():
        by_owner[rule.domain, (rule.owner or "").strip()].append(rule)
    lists = []
    for (domain, owner), path in sorted(work_list_paths(by_owner, day).items()):
        listed, unlisted = [], []
        for rule in sorted(by_owner[domain, owner], key=lambda rule: (rule.rule_name, rule.rule_key)):
            stored = results.get(rule.rule_key)
            if stored and stored.result.rows_stored:
                if not _repeats_its_source(rule, results):
                    listed.append(ListedRule(stored, tests.get(rule.rule_key), links.get(rule.rule_key)))
            elif not stored or stored.result.status != "pass":
                unlisted.append((rule, why_unlisted(stored, standing.get(rule.rule_key))))
        if listed:
            title = project.domains.get(domain, [domain.replace("_", " ").capitalize()])[0]
            lists.append(WorkList(path, day, title, owner, _sheets(listed), unlisted))
    return lists


def _repeats_its_source(rule: RuleDefinition, results: Mapping[str, StoredResult]) -> bool:
    """A fault that cleaning let through is fixed at the source, where it is listed already."""
    baseline = results.get(rule.baseline_rule_key or "")
    is_listed = baseline and baseline.result.rows_stored and baseline.rule.owner == rule.owner
    return bool(is_listed) and not rule.is_blocking


def _sheets(rules: Sequence[ListedRule]) -> list[Sheet]:
    def priority(some: Sequence[ListedRule]) -> tuple[int, float]:
        urgency = max((listed.urgency for listed in some if listed.rows_open), default=0)
        return -urgency, -sum(listed.rule.weight * listed.rows_open for listed in some)

    by_table: dict[str | None, list[ListedRule]] = defaultdict(list)
    for listed in sorted(rules, key=lambda listed: priority([listed])):
        by_table[listed.rule.table_name].append(listed)
    # Excel keeps the name History for itself.
    taken = {FIRST_SHEET.casefold(), "history"}
    tables = sorted(by_table, key=lambda table: priority(by_table[table]))
    return [Sheet(_sheet_name(table, taken), table, by_table[table]) for table in tables]


def _sheet_name(table_name: str | None, taken: set[str]) -> str:
    words = " ".join(re.findall(r"[^\W_]+", re.sub(r"^stg_.+?__", "", table_name or "Other"))) or "Table"
    number, name = 1, ""
    while not name or name.casefold() in taken:
        suffix = f" {number}" if number > 1 else ""
        # Excel allows 31 units of UTF-16.
        start = (words[0].upper() + words[1:]).encode("utf-16-le")[: 2 * (31 - len(suffix))]
        number, name = number + 1, start.decode("utf-16-le", "ignore").rstrip() + suffix
    taken.add(name.casefold())
    return name
