"""Rules and values in an owner's words."""

import re

from dq_monitor.common.errors import plural
from dq_monitor.history import Result, RuleDefinition, StoredResult
from dq_monitor.privacy.policy import hides_its_column
from dq_monitor.project import DataTest
from dq_monitor.project.monitors import Monitor

MAX_VALUE = 300
EMPTY = "(empty)"
# By how a test's kind ends, without its package.
_FAULTS = {
    "not_null": "is empty",
    "expect_column_values_to_not_be_null": "is empty",
    "not_empty_string": "is empty",
    "expect_column_values_to_be_null": "should be empty",
    "unique": "is also used by another row",
    "expect_column_values_to_be_unique": "is also used by another row",
    "accepted_values": "is not one of the allowed values",
    "expect_column_values_to_be_in_set": "is not one of the allowed values",
    "relationships": "refers to something that does not exist",
    "matches_pattern": "is not in the right format",
    "expect_column_values_to_match_regex": "is not in the right format",
    "accepted_range": "is outside the allowed range",
    "expect_column_values_to_be_between": "is outside the allowed range",
    "is_iban": "is not a valid IBAN",
}
_MONITOR_FAULTS = {
    "volume": "The number of rows is unusual for this {period}.",
    "metric": "{measure} is unusual for this {period}.",
    "distribution": "In this {period}, the values of {column} are not spread as they usually are.",
    "arrival": "The data for this {period} was due by {by:%H:%M}, and came late or is still missing.",
    "outliers": "{column} is far from that of the other rows.",
    "agreement": "{measure} does not agree with {to}.",
    "source_count": "The number of rows does not agree with {to}.",
}
# What a monitor's figures are called, by their stored names.
_FIGURES = {"seen": "Found", "expected": "Expected", "lower": "Usual from", "upper": "Usual up to"}
_FIGURES_BY_KIND = {
    "arrival": {"seen": "Minutes late"},
    "distribution": {"seen": "Shift (PSI)", "upper": "Usual up to"},
}
# More would make a row too tall to read.
_MAX_ALLOWED_CHARACTERS = 120
# XML cannot hold most of them, and none can be seen. Unicode has a picture for each of the first 32.
_PICTURES = {code: 0x2400 + code for code in range(32) if chr(code) != "\n"} | dict.fromkeys(
    [*range(0x7F, 0xA0), *range(0xD800, 0xE000), 0xFFFE, 0xFFFF], 0xFFFD
)


def what_is_wrong(rule: RuleDefinition, test: DataTest | None) -> str:
    """There is no test if the rule has left the project since the scan."""
    kind, column = rule.test_kind.rpartition(".")[2], rule.column_name
    if test and test.monitor:
        # Without one of its own, a monitor's description only says the opposite of the fault.
        return " ".join([_monitor_fault(test.monitor), *(test.monitor.description or "").split()])
    if column and kind in _FAULTS:
        fault = f"{column} {_FAULTS[kind]}{_allowed_values(test) if test else ''}."
    else:
        # A name that dbt made up is no sentence.
        is_named = kind == "singular" or not test or test.has_explicit_name
        place = "" if is_named else f" on {'.'.join(filter(None, (rule.table_name, column)))}"
        fault = f"Fails the rule “{(rule.rule_name if is_named else kind).replace('_', ' ')}”{place}."
    return " ".join([fault, *rule.description.split()])


def figure_titles(test: DataTest | None) -> dict[str, str]:
    """By column, if the rule's failing rows are a monitor's periods or totals and not records."""
    if not (test and test.monitor) or test.monitor.kind == "outliers":
        return {}
    return _FIGURES_BY_KIND.get(test.monitor.kind, _FIGURES)


def period_text(period: str, grain: str | None) -> str:
    day, hour = period[:10], period[11:16]
    return f"week of {day}" if grain == "week" else f"{day} {hour}" if grain == "hour" else day


def _monitor_fault(monitor: Monitor) -> str:
    unset = {"measure": monitor.measure or "The number of rows", "to": monitor.to or "the source"}
    return _MONITOR_FAULTS[monitor.kind].format(**vars(monitor) | unset, period=monitor.period)


def _allowed_values(test: DataTest) -> str:
    """Nothing where they are sensitive, too many, or computed."""
    values = test.arguments.get("values") or test.arguments.get("value_set")
    if hides_its_column(test) or not isinstance(values, list):
        return ""
    listed = ", ".join(value_text(None if value is None else str(value)) for value in values)
    return "" if len(listed) > _MAX_ALLOWED_CHARACTERS or "{{" in listed else f" ({listed})"


def scope(result: Result) -> str:
    """What an owner should know of a rule's rows."""
    limits = [
        result.status == "pass" and "The rule passes, since so few faults are tolerated.",
        result.sample_percent and f"Only a sample of {result.sample_percent:g}% was checked.",
        result.window_days and f"Only the last {result.window_days:,} days were checked.",
        result.rows_stored < (result.rows_failed or 0) and f"Its CSV file holds {result.rows_stored:,}.",
    ]
    return " ".join(limit for limit in limits if limit)


def why_unlisted(stored: StoredResult | None, standing: StoredResult | None) -> str:
    if stored and stored.result.status == "no_data":
        return "There were no rows to check."
    if stored and stored.result.status != "error":
        return stored.result.message or "It fails for the table as a whole."
    sentences = (
        ["It could not be checked.", stored.result.domain_cause]
        if stored
        else ["It was not run on this date."]
    )
    if standing and standing.result.rows_failed:
        rows = plural(standing.result.rows_failed, "row")
        sentences.append(f"On {standing.run_date} it failed on {rows}: see that date's list.")
    return " ".join(filter(None, sentences))


def readable(text: str, limit: int = 2000) -> str:
    cut = f"{text[:limit]}… (shortened)" if len(text) > limit else text
    return cut if cut.isprintable() else cut.replace("\r\n", "\n").translate(_PICTURES)


def value_text(value: str | None) -> str:
    """A blank at either end is often the very fault, so it is made visible."""
    if not value:
        return EMPTY
    shown = readable(value, MAX_VALUE).replace("\n", "↵")
    return re.sub(r"^\s+|\s+$", lambda blanks: "␣" * len(blanks[0]), shown)
