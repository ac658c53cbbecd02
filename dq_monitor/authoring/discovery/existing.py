"""Fits suggested rules to a project: to the rules that it has already, and to the tests that it can call."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from dq_monitor.authoring.add.names import SUGGESTIONS
from dq_monitor.authoring.add.new_table import NewRule
from dq_monitor.project import Project, Table
from dq_monitor.project.lineage import letters_of
from dq_monitor.project.properties_file import written_tests

NEEDS_PACKAGE = "the project lacks their tests, which are in dq_core or dbt_expectations"
_OF_DBT = ("not_null", "unique", "accepted_values", "relationships")
_FILTERS = ("where", "row_condition", "from_condition")
_BOUNDS = {"min_value": r"(?<!<)>|\bbetween\b", "max_value": r"<(?!>)|\bbetween\b"}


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
    """A disabled rule counts too, as that is how someone turns it down. One with a filter does not."""
    written = written_tests(project.folder, table)
    names = {test.name for test in project.parsed.tests} | {str(keys.get("name")) for *_, keys in written}
    whole = [
        one
        for one in written
        if not any((one[2] | (one[2].get("config") or {})).get(key) for key in _FILTERS)
    ]
    claims = {claim for one in whole for claim in _claims(*one)}
    return [
        rule
        for rule in rules
        if rule.definition["name"] not in names
        and not _claims(rule.test, rule.column, rule.definition.get("arguments", {})) <= claims
    ]


def _claims(test: str, column: str | None, arguments: Mapping[str, Any]) -> set[tuple[str, str]]:
    """Returns what a rule says of which columns, whatever its values or bounds."""
    name, subject = test.rpartition(".")[2], letters_of(str(column or ""))
    kind = next((kind for kind, alike in SUGGESTIONS["alike_tests"].items() if name in alike), name)
    if kind == "range":
        return {(bound, subject) for bound in _BOUNDS if arguments.get(bound) is not None}
    if kind != "meets_condition":
        return {(kind, subject)}
    # Under a column, expression_is_true has only what follows the column's name.
    condition = str(arguments.get("condition") or f"{column or ''} {arguments.get('expression')}").lower()
    words = set(re.findall(r"[^\W\d]\w*", condition)) - set(SUGGESTIONS["words_of_conditions"])
    subject = letters_of("".join(sorted(words)))
    bounds = {(bound, subject) for bound, signs in _BOUNDS.items() if re.search(signs, condition)}
    return bounds if bounds and len(words) == 1 else {(kind, subject)}
