"""One domain's part of the content. Text that a run wrote is left out wherever it may tell of another."""

import re
from collections.abc import Mapping

from dq_monitor.reporting.scorecard.content import Content
from dq_monitor.reporting.scorecard.facts import Fact

_OUTSIDE = "A cause lies outside this domain."


def domain_content(content: Content, domain: str, source_domains: Mapping[str, str]) -> Content:
    def own(listed: list[Fact]) -> list[Fact]:
        return [fact for fact in listed if fact["domain"] == domain]

    rules, tables = own(content.rules), own(content.cleaned_tables)
    names = {one["name"] for one in (*rules, *tables)} | {rule["table_name"] for rule in rules}
    names |= {name for name, home in source_domains.items() if home == domain}
    table_ids = {rule["table_id"] for rule in rules}
    judged_by_others = {rule["table_name"] for rule in content.rules if rule["domain"] != domain}
    dimensions = {fact["dimension"] for fact in (*rules, *own(content.trends))}
    return Content(
        day=content.day,
        previous_day=content.previous_day,
        unfinished_day=content.unfinished_day,
        domain=domain,
        faults=[
            {"step": fault["step"], "status": fault["status"], "message": None} for fault in content.faults
        ],
        domains=[label for label in content.domains if label["name"] == domain],
        dimensions=[label for label in content.dimensions if label["name"] in dimensions],
        groups=own(content.groups),
        trends=own(content.trends),
        tables=[table for table in content.tables if table["table_id"] in table_ids],
        rules=[_rule(rule, names) for rule in rules],
        cleaned_tables=[
            table
            | {
                "scores": None if table["name"] in judged_by_others else table["scores"],
                "releases": [_release(release, names) for release in table["releases"]],
            }
            for table in tables
        ],
    )


def _rule(rule: Fact, own_names: set[str]) -> Fact:
    outside = {"cause_table_name": None, "cause_title": "a table of another domain"}
    return rule | {
        # An error names the tables upstream, and an engine's may quote their rows.
        "latest_message": None,
        "latest_cause": rule["latest_domain_cause"],
        "source_names": ", ".join(filter(own_names.__contains__, (rule["source_names"] or "").split(", "))),
        "alerts": [
            alert | outside if alert["cause_title"] and alert["cause_table_name"] not in own_names else alert
            for alert in rule["alerts"]
        ],
    }


def _release(release: Fact, own_names: set[str]) -> Fact:
    """Each reason for a hold is a sentence about one rule or table, or about the run."""
    reasons = re.split(r"(?<=\.) ", release["hold_reason"]) if release["hold_reason"] else []
    kept = [
        reason
        for reason in reasons
        if reason.startswith("The run ") or reason.removeprefix("The blocking rule ").split()[0] in own_names
    ]
    if kept == reasons:
        return release
    return release | {"hold_reason": " ".join([*kept, _OUTSIDE]), "override_reason": None}
