"""Sends alerts to the routes of dq.yml, through Apprise. The next run sends what did not arrive."""

import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from typing import TYPE_CHECKING
from urllib.parse import parse_qs

from dq_monitor.common.errors import RunError, plural
from dq_monitor.history import History
from dq_monitor.history.records import Alert, Delivery
from dq_monitor.project import Project
from dq_monitor.project.settings import Route
from dq_monitor.stewardship.alerts.log import AlertLog, LoggedAlert, by_cause

if TYPE_CHECKING:
    from apprise import Apprise

# An alert's number, and "opened", "escalated" or "closed".
_Event = tuple[int, str]


def deliver(history: History, project: Project) -> list[str]:
    """Tells each route what it has not heard yet. Returns a message for each that could not be reached."""
    if not (routes := project.settings.alerts):
        return []
    entries, tries, failures = AlertLog(history, project.url_of).with_causes(), history.read(Delivery), []
    for variable in dict.fromkeys(route.url_env for route in routes):
        routed = [e for e in entries if any(r.url_env == variable and _takes(r, e.alert) for r in routes)]
        last_cause = None
        for title, body, events in _messages(routed, [one for one in tries if one.route == variable]):
            # Each is tried, since a service may refuse one message for ever and take the others.
            cause = send(project, variable, title, body, is_good_news=events[0][1] == "closed")
            last_cause, now = cause or last_cause, datetime.now(UTC)
            history.add([Delivery(*event, variable, not cause, now) for event in events])
        if last_cause:
            failures.append(f"Alerts did not reach {variable}: {last_cause} The next run sends them.")
    return failures


def _takes(route: Route, alert: Alert) -> bool:
    wanted = ((route.domain, alert.domain), (route.owner, alert.owner or ""))
    return all(not names or value.lower() in map(str.lower, names) for names, value in wanted)


def _messages(entries: list[LoggedAlert], tries: list[Delivery]) -> Iterator[tuple[str, str, list[_Event]]]:
    """Yields the title, body and events of each message: by cause for bad news, and one for all good news."""
    tried = {one.alert_number for one in tries}
    arrived = sorted((one for one in tries if one.is_sent), key=lambda one: one.tried_at)
    sent = {(one.alert_number, one.event) for one in arrived}
    # A message tells all that is known by then, so an escalation is news only if it came later.
    last_told = {one.alert_number: one.tried_at for one in arrived}
    unheard, escalated, closed = [], [], {}
    for entry in entries:
        number = entry.alert.alert_number
        if (number, "opened") not in sent:
            # A new route hears of the open alerts, but not of those that closed before it was there.
            unheard += [entry] if not entry.closure or number in tried else []
        elif any(one.found_at > last_told[number] for one in entry.escalations):
            escalated.append(entry)
        elif entry.closure and (number, "closed") not in sent:
            closed[number, "closed"] = f"Alert {number}: {entry.alert.rule_name}. {entry.closure.reason}"
    for event, news, ending in (("opened", unheard, ""), ("escalated", escalated, " got worse")):
        for heading, group in by_cause(news).items():
            events = [(entry.alert.alert_number, event) for entry in group]
            events += [(entry.alert.alert_number, "closed") for entry in group if entry.closure]
            yield heading + ending, "\n\n".join(map(str, group)), events
    if closed:
        yield f"{plural(len(closed), 'alert')} closed", "\n".join(closed.values()), list(closed)


def send(project: Project, variable: str, title: str, body: str, *, is_good_news: bool) -> str | None:
    """Sends one message to the URL in an environment variable. Returns why it did not arrive, if so."""
    title = f"Data quality, target {project.target.name}: {title}"
    try:
        with open_route(variable) as sender:
            has_arrived = sender.notify(
                body, title, "success" if is_good_news else "warning", body_format="text"
            )
    except RunError as error:
        return str(error)
    return None if has_arrived else "the service refused the message, redirected it, or did not answer."


@contextmanager
def open_route(variable: str) -> Iterator["Apprise"]:
    if not (url := os.environ.get(variable, "").strip()):
        raise RunError("the variable is not set.")
    # It takes a while to import.
    from apprise import Apprise, AppriseAsset, OverflowMode

    # Its log and its HTTP client's may quote the URL, which is a secret.
    logging.disable(logging.CRITICAL)
    try:
        # A redirect may end on a login page, which answers 200.
        if not (sender := Apprise(asset=AppriseAsset(http_redirects=False))).add(url):
            raise RunError(
                "it does not hold a URL that Apprise knows, such as slack://, mailto:// or json://."
            )
        # Left alone, Apprise passes on a message that it knows to be too long for the service.
        if "overflow" not in parse_qs(url.partition("?")[2]):
            for service in sender:
                service.overflow_mode = OverflowMode.SPLIT
        yield sender
    finally:
        logging.disable(logging.NOTSET)
