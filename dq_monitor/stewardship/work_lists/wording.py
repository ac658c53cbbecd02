"""Says in an owner's words what is wrong with a row, and shows any value safely."""

import re
from pathlib import Path

from dq_monitor.common.errors import plural
from dq_monitor.history import StoredResult
from dq_monitor.history.records import RuleDefinition
from dq_monitor.privacy.policy import hides_its_column
from dq_monitor.project import DataTest
from dq_monitor.project.settings import parse_yaml

WORDING = parse_yaml(Path(__file__).with_suffix(".yml").read_bytes())
MAX_VALUE = 300
# More would make a row too tall to read.
_MAX_ALLOWED_CHARACTERS = 120
# XML cannot hold most control characters, and none can be seen. Unicode has pictures for the first 32.
_PICTURES = {code: 0x2400 + code for code in range(32) if chr(code) != "\n"}
_PICTURES |= dict.fromkeys([*range(0x7F, 0xA0), *range(0xD800, 0xE000), 0xFFFE, 0xFFFF], 0xFFFD)


def what_is_wrong(rule: RuleDefinition, test: DataTest | None) -> str:
    """Describes the rule's failing rows. There is no test if the rule has left the project since the scan."""
    kind, column, description = rule.test_kind.rpartition(".")[2], rule.column_name, rule.description
    if test and (monitor := test.monitor):
        unset = {"measure": monitor.measure or "The number of rows", "to": monitor.to or "the source"}
        sentence = WORDING["monitors"][monitor.kind]["wrong"]
        wrong = sentence.format(**vars(monitor) | unset, period=monitor.period)
        # The description that dq gives a monitor would only say the opposite of that.
        description = monitor.description or ""
    elif column and kind in WORDING["tests"]:
        wrong = f"{column} {WORDING['tests'][kind]}{_allowed_values(test) if test else ''}."
    else:
        # A name that dbt made up is no sentence.
        is_named = kind == "singular" or not test or test.has_explicit_name
        place = "" if is_named else f" on {'.'.join(filter(None, (rule.table_name, column)))}"
        wrong = f"Fails the rule “{(rule.rule_name if is_named else kind).replace('_', ' ')}”{place}."
    return " ".join([wrong, *description.split()])


def _allowed_values(test: DataTest) -> str:
    """Lists them in brackets, unless they are sensitive, too many, or computed."""
    values = test.arguments.get("values") or test.arguments.get("value_set")
    if hides_its_column(test) or not isinstance(values, list):
        return ""
    listed = ", ".join(value_text(None if value is None else str(value)) for value in values)
    return "" if len(listed) > _MAX_ALLOWED_CHARACTERS or "{{" in listed else f" ({listed})"


def why_suggested(rule: RuleDefinition) -> str:
    return str(WORDING["suggestions"].get(rule.test_kind, "The rule works it out.")).format(
        column=rule.column_name
    )


def why_unlisted(stored: StoredResult | None, standing: StoredResult | None) -> str:
    """Explains why a rule that did not pass has no rows in the list, from its result of the day, if any."""
    if stored and stored.result.status == "no_data":
        return (stored.rule.monitor_grain and stored.result.message) or "There were no rows to check."
    if stored and stored.result.status != "error":
        return stored.result.message or "It fails for the table as a whole."
    why = (
        ["It could not be checked.", stored.result.domain_cause]
        if stored
        else ["It was not run on this date."]
    )
    if standing and (failed := standing.result.rows_failed):
        why.append(f"On {standing.run_date} it failed on {plural(failed, 'row')}: see that date's list.")
    return " ".join(filter(None, why))


def period_text(period: str, grain: str | None) -> str:
    day, hour = period[:10], period[11:16]
    return f"week of {day}" if grain == "week" else f"{day} {hour}" if grain == "hour" else day


def readable(text: str, limit: int = 2000) -> str:
    """Shortens a text, and replaces its control characters with visible ones."""
    cut = f"{text[:limit]}… (shortened)" if len(text) > limit else text
    return cut if cut.isprintable() else cut.replace("\r\n", "\n").translate(_PICTURES)


def value_text(value: str | None) -> str:
    """Shows a tested value on one line. A blank at either end is often what is wrong, so it reads ␣."""
    shown = readable(value or "(empty)", MAX_VALUE).replace("\n", "↵")
    return re.sub(r"^\s+|\s+$", lambda blanks: "␣" * len(blanks[0]), shown)
