"""Fits suggested rules to a project: to the rules that it has already, and to the tests that it can call."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from dq_monitor.authoring.add.names import SUGGESTIONS
from dq_monitor.authoring.add.new_table import NewRule
from dq_monitor.project import Project, Table
from dq_monitor.project.lineage import letters_of
from dq_monitor.project.properties_file import written_tests

NEEDS_PACKAGE = "the project lacks the dbt package with their tests"
_OF_DBT = ("not_null", "unique", "accepted_values", "relationships")


def as_called(project: Project, rules: Iterable[NewRule]) -> tuple[list[NewRule], list[str]]:
    """Returns the rules with their tests as the project calls them, and the names of those that it cannot."""
    names, usable, lacking = project.parsed.macro_names, [], []
    for rule in rules:
        test = rule.test if rule.test in _OF_DBT else names.get(rule.test.rpartition(".")[2])
        # A macro in an argument is written by its short name.
        macros = re.findall(r"\{\{ (\w+)\(", str(rule.definition.get("arguments", {}).get("condition")))
        if test and all(names.get(macro) == macro for macro in macros):
            usable.append(rule._replace(test=test))
        else:
            lacking.append(rule.definition["name"])
    return usable, lacking


def without_existing(project: Project, table: Table, rules: Iterable[NewRule]) -> list[NewRule]:
    """A disabled rule counts too, since that is how someone has turned it down."""
    written = written_tests(project.folder, table)
    names = {test.name for test in project.parsed.tests} | {str(one.get("name")) for *_, one in written}
    claims = {_claim(*one) for one in written}
    claims |= {
        _claim(test.kind or "", test.column, test.arguments)
        for test in project.parsed.tests
        if test.table is table
    }
    return [
        rule
        for rule in rules
        if rule.definition["name"] not in names
        and _claim(rule.test, rule.column, rule.definition.get("arguments", {})) not in claims
    ]


def _claim(test: str, column: str | None, arguments: Mapping[str, Any]) -> tuple[str, str]:
    """Returns what two rules share if one makes the other needless, whatever their values or bounds."""
    name = test.rpartition(".")[2]
    kind = next((kind for kind, alike in SUGGESTIONS["alike_tests"].items() if name in alike), name)
    if kind != "meets_condition":
        return kind, letters_of(str(column or ""))
    # Under a column, expression_is_true has only what follows the column's name.
    condition = (
        f"{arguments.get('condition')}" if name == kind else f"{column or ''} {arguments.get('expression')}"
    )
    words = set(re.findall(r"[^\W\d]\w*", condition.lower())) - set(SUGGESTIONS["words_of_conditions"])
    return "range" if len(words) == 1 else kind, letters_of("".join(sorted(words)))
