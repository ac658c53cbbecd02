"""Cuts one domain's page from the content. Text that a run wrote is left out if it may tell of another."""

import re
from collections.abc import Mapping
from dataclasses import replace

from dq_monitor.reporting.rows import ReleaseDecision
from dq_monitor.reporting.scorecard.content import Content, ShownAlert, ShownRule, ShownTable


def domain_content(content: Content, domain: str, source_domains: Mapping[str, str]) -> Content:
    rules = [rule for rule in content.rules if rule.domain == domain]
    cleaned = [table for table in content.cleaned_tables if table.domain == domain]
    trends = [point for point in content.trends if point.domain == domain]
    own_names = {table.name for table in cleaned} | {
        n for rule in rules for n in (rule.name, rule.table_name)
    }
    own_names |= {name for name, home in source_domains.items() if home == domain}
    table_ids = {rule.table_id for rule in rules}
    dimensions = {rule.dimension for rule in rules} | {point.dimension for point in trends}
    judged_by_others = {rule.table_name for rule in content.rules if rule.domain != domain}
    # Each field is named, so that a new one stays off the page until someone has decided on it.
    return Content(
        day=content.day,
        previous_day=content.previous_day,
        unfinished_day=content.unfinished_day,
        domain=domain,
        failed_steps=[{"step": one["step"], "message": None} for one in content.failed_steps],
        domains=[label for label in content.domains if label.name == domain],
        dimensions=[label for label in content.dimensions if label.name in dimensions],
        groups=[group for group in content.groups if group.domain == domain],
        coverage=[one for one in content.coverage if one.domain == domain],
        trends=trends,
        tables=[table for table in content.tables if table.table_id in table_ids],
        rules=[_rule(rule, own_names) for rule in rules],
        alerts=[_alert(alert, own_names) for alert in content.alerts if alert.domain == domain],
        cleaned_tables=[_table(table, own_names, table.name in judged_by_others) for table in cleaned],
        profiles={key: profile for key, profile in content.profiles.items() if key in table_ids},
    )


def _alert(alert: ShownAlert, own_names: set[str | None]) -> ShownAlert:
    if alert.cause_title and alert.cause_table_name not in own_names:
        return replace(alert, cause_table_name=None, cause_title="a table of another domain")
    return alert


def _rule(rule: ShownRule, own_names: set[str | None]) -> ShownRule:
    sources = ", ".join(name for name in (rule.source_names or "").split(", ") if name in own_names)
    # An error's message names the tables upstream, and an engine's may quote their rows.
    return replace(rule, latest_message=None, latest_cause=rule.latest_domain_cause, source_names=sources)


def _table(table: ShownTable, own_names: set[str | None], is_judged_by_others: bool) -> ShownTable:
    if is_judged_by_others:
        table = replace(table, health=None, health_gain=None, rows_failed_before=None, rows_failed_after=None)
    return replace(table, releases=[_release(release, own_names) for release in table.releases])


def _release(release: ReleaseDecision, own_names: set[str | None]) -> ReleaseDecision:
    """Keeps those sentences of a hold that are about the run, or about a rule or table of this domain."""
    reasons = re.split(r"(?<=\.) ", release.hold_reason) if release.hold_reason else []
    kept = [
        reason
        for reason in reasons
        if reason.startswith("The run ") or reason.removeprefix("The blocking rule ").split()[0] in own_names
    ]
    if kept == reasons:
        return release
    reason = " ".join([*kept, "A cause lies outside this domain."])
    return replace(release, hold_reason=reason, override_reason=None)
