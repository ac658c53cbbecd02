"""Plans the work lists: which there are, and which rules and columns each of their sheets has."""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from pathlib import Path

from more_itertools import map_reduce

from dq_monitor.history import StoredResult
from dq_monitor.history.records import RuleDefinition, key_columns
from dq_monitor.privacy.policy import SUGGESTION
from dq_monitor.project import DataTest, Project
from dq_monitor.quality.rules.shapes import CONFIDENCE, DIFFERENCE, GROUP, REASON
from dq_monitor.reporting.destination import WORK_LIST, distinct_paths
from dq_monitor.stewardship.work_lists.wording import WORDING, what_is_wrong, why_suggested, why_unlisted

MAX_ROWS = 10_000
FIRST_SHEET = "Start here"
# More tested columns would make a row too tall to read.
_MAX_TESTED = 4


class ListedRule:
    """A rule with failing rows. Each of their columns is in the `key`, `shown`, `tested` or the `rest`."""

    def __init__(self, stored: StoredResult, test: DataTest | None, csv_link: str | None) -> None:
        self.stored, self.rule, self.result, self.csv_link = stored, stored.rule, stored.result, csv_link
        self.wrong, self.why_suggested = what_is_wrong(self.rule, test), why_suggested(self.rule)
        self.rows_open = (self.result.rows_failed or 0) - (self.result.rows_waived or 0)
        self.urgency = 3 if self.rule.is_blocking else 2 if self.rule.severity == "error" else 1
        columns: list[str] = json.loads(self.result.row_columns or "[]")
        stored_names = {column.lower(): column for column in columns}

        def among(names: Iterable[str]) -> list[str]:
            return [stored_names[name.lower()] for name in names if name.lower() in stored_names]

        self.key, own = among(key_columns(self.result.row_key)), among([self.rule.column_name or ""])
        self.shown = among(test.meta.show) if test and self.key else []
        others = [name for name in columns if name not in {*self.key, *self.shown, *own, SUGGESTION}]
        # The titles of a monitor's figures, if its failing rows are periods or totals and not records.
        self.figures = WORDING["monitors"][test.monitor.kind]["figures"] if test and test.monitor else {}
        self.has_groups = GROUP in columns
        if self.has_groups:
            # A group's records stand under each other, so that each field can be compared at a glance.
            self.shown += [name for name in (*own, *others) if name not in (CONFIDENCE, REASON)]
        if DIFFERENCE in columns or self.has_groups:
            self.rest, self.tested = [], []
        elif self.figures:
            self.rest, self.tested = among(["period", "segment"]), among(self.figures)
        elif not self.key and (own or len(others) > _MAX_TESTED):
            # Without a key, a row's other columns tell which record it is.
            self.rest, self.tested = others, own
        else:
            self.rest, self.tested = [], [*own, *others][:_MAX_TESTED]

    def told(self, values: Mapping[str, str | None]) -> tuple[str, list[tuple[str, str | None]]]:
        """Returns what is wrong with one row, and the title and value of each field that shows it."""
        if self.has_groups:
            return WORDING["duplicate"].format_map(values), []
        if DIFFERENCE not in values:
            return self.wrong, [
                (self.figures.get(name) or _title(name), values[name]) for name in self.tested
            ]
        wrong = WORDING["differences"].get(values[DIFFERENCE])
        # Unlike dq_columns, which may be masked, this always tells which of the columns differ.
        names = [name.removeprefix("dq_here_") for name in values if name.startswith("dq_here_")]
        pairs = [{f"{n} ({side})": values[f"dq_{side}_{n}"] for side in ("here", "there")} for n in names]
        fields = [one for pair in pairs if set(pair.values()) != {None} for one in pair.items()]
        if values[DIFFERENCE] != "different" and wrong:
            # The owner can look their own record up.
            fields = [(title, value) for title, value in fields if title.endswith("(there)") and value]
        return f"{wrong or ''} {self.wrong}".strip(), fields


def _title(column: str) -> str:
    own = column.removeprefix("dq_there_")
    return str(WORDING["columns"].get(column, column)) if own == column else f"{own} (there)"


class Sheet:
    """The listed rules of one table."""

    def __init__(self, name: str, rules: Sequence[ListedRule]) -> None:
        self.name, self.rules, self.table_name = name, rules, rules[0].rule.table_name
        self.has_groups = rules[0].has_groups
        self.key = list(dict.fromkeys(column for listed in rules for column in listed.key))
        self.rows_listed = min(MAX_ROWS, sum(listed.result.rows_stored for listed in rules))


@dataclass(eq=False)
class WorkList:
    path: Path
    day: date
    domain_title: str
    # Empty for the list of the rules that have no owner.
    owner: str
    sheets: Sequence[Sheet]
    # The owner's rules that have no verdict, or fail with no rows to show, each with the reason.
    unlisted: Sequence[tuple[RuleDefinition, str]]

    @cached_property
    def sheet_of(self) -> dict[str, Sheet]:
        """Each listed rule's sheet, by the rule's key."""
        return {listed.rule.rule_key: sheet for sheet in self.sheets for listed in sheet.rules}


def plan_work_lists(
    project: Project,
    definitions: Mapping[str, RuleDefinition],
    results: Mapping[str, StoredResult],
    standing: Mapping[str, StoredResult],
    csv_links: Mapping[str, str],
    day: date,
) -> list[WorkList]:
    """Plans a list for each domain and owner. `definitions` are by test, the other mappings by rule key."""
    tests = {definitions[test.id].rule_key: test for test in project.tests}
    rules = {rule.rule_key: rule for rule in definitions.values() if not rule.is_default_check}
    rules |= {key: stored.rule for key, stored in results.items()}
    by_name = sorted(rules.values(), key=lambda rule: (rule.rule_name, rule.rule_key))
    by_owner, lists = map_reduce(by_name, lambda rule: (rule.domain, (rule.owner or "").strip())), []
    # The file's name tells the date, the domain and the owner, since it travels by mail.
    names = {(d, owner): (d, f"work-list-{day}-{d}-{owner or 'no-owner'}") for d, owner in by_owner}
    for (domain, owner), path in sorted(distinct_paths(names, WORK_LIST).items()):
        listed, unlisted = [], []
        for rule in by_owner[domain, owner]:
            stored = results.get(key := rule.rule_key)
            if stored and stored.result.rows_stored:
                if not _repeats_its_source(rule, results):
                    listed.append(ListedRule(stored, tests.get(key), csv_links.get(key)))
            elif not stored or not (stored.result.status == "pass" or stored.result.is_learning):
                unlisted.append((rule, why_unlisted(stored, standing.get(key))))
        if listed:
            title = project.domains.get(domain, [domain.replace("_", " ").capitalize()])[0]
            lists.append(WorkList(path, day, title, owner, _sheets(listed), unlisted))
    return lists


def _repeats_its_source(rule: RuleDefinition, results: Mapping[str, StoredResult]) -> bool:
    """Returns whether a cleaned table's rule only repeats what the same owner must fix at the source."""
    baseline = results.get(rule.baseline_rule_key or "")
    is_listed = baseline and baseline.result.rows_stored and baseline.rule.owner == rule.owner
    return bool(is_listed) and not rule.is_blocking


def _sheets(rules: Sequence[ListedRule]) -> list[Sheet]:
    """Gives a sheet to each table, and to each rule about duplicates. The most urgent ones come first."""

    def priority(some: Sequence[ListedRule]) -> tuple[int, float]:
        urgency = max((listed.urgency for listed in some if listed.rows_open), default=0)
        return -urgency, -sum(listed.rule.weight * listed.rows_open for listed in some)

    by_table = map_reduce(
        sorted(rules, key=lambda one: priority([one])),
        lambda one: (one.rule.table_name, one.has_groups and one.rule.rule_key),
    )
    # Excel keeps the name History for itself.
    taken, tables = {FIRST_SHEET.casefold(), "history"}, sorted(by_table.values(), key=priority)
    return [
        Sheet(_sheet_name(some[0].rule.table_name, taken, has_groups=some[0].has_groups), some)
        for some in tables
    ]


def _sheet_name(table_name: str | None, taken: set[str], *, has_groups: bool = False) -> str:
    """Returns a name that Excel allows and that is not yet taken, and takes it."""
    words = " ".join(re.findall(r"[^\W_]+", re.sub(r"^stg_.+?__", "", table_name or "Other"))) or "Table"
    words = f"Duplicate {words}" if has_groups else words
    number, name = 1, ""
    while not name or name.casefold() in taken:
        suffix = f" {number}" if number > 1 else ""
        # Excel allows 31 units of UTF-16.
        start = (words[0].upper() + words[1:]).encode("utf-16-le")[: 2 * (31 - len(suffix))]
        number, name = number + 1, start.decode("utf-16-le", "ignore").rstrip() + suffix
    taken.add(name.casefold())
    return name
