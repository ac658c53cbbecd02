"""Sends alerts through Apprise. What does not arrive is sent again by the next run."""

import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import TYPE_CHECKING

from dq_monitor.common.errors import RunError, plural
from dq_monitor.history import Delivery, History
from dq_monitor.project import Project
from dq_monitor.project.settings import Route
from dq_monitor.stewardship.alerts.log import Book, Entry
from dq_monitor.stewardship.alerts.wording import by_cause, describe

if TYPE_CHECKING:
    from apprise import Apprise


@dataclass(frozen=True)
class _Message:
    title: str
    body: str
    # Each alert's number, and opened or closed.
    events: list[tuple[int, str]]


def deliver(history: History, project: Project) -> list[str]:
    """Gives the faults."""
    if not (routes := project.settings.alerts):
        return []
    entries, tries, faults = Book(history, project.url_of).entries.values(), history.read(Delivery), []
    for variable in dict.fromkeys(route.url_env for route in routes):
        own = [route for route in routes if route.url_env == variable]
        routed = [entry for entry in entries if any(_takes(route, entry) for route in own)]
        problem = None
        for message in _messages(routed, [one for one in tries if one.route == variable]):
            try:
                if not problem:
                    send(
                        variable,
                        project.target.name,
                        message.title,
                        message.body,
                        is_good_news=message.events[0][1] == "closed",
                    )
            except RunError as fault:
                problem = f"Alerts did not reach {variable}: {fault} The next run sends them."
            now = datetime.now(UTC)
            history.add([Delivery(*event, variable, not problem, now) for event in message.events])
        faults += [problem] if problem else []
    return faults


def _takes(route: Route, entry: Entry) -> bool:
    wanted = ((route.domain, entry.alert.domain), (route.owner, entry.alert.owner or ""))
    return all(not names or value.lower() in map(str.lower, names) for names, value in wanted)


def _messages(entries: list[Entry], tries: list[Delivery]) -> Iterator[_Message]:
    """A route that is new hears of the open alerts, but not of those that had closed by then."""
    tried = {one.alert_number for one in tries}
    sent = {(one.alert_number, one.event) for one in tries if one.is_sent}
    unheard = [e for e in entries if (e.alert.alert_number, "opened") not in sent]
    for heading, group in by_cause(
        [e for e in unheard if not e.closure or e.alert.alert_number in tried]
    ).items():
        events = [(e.alert.alert_number, "opened") for e in group]
        events += [(e.alert.alert_number, "closed") for e in group if e.closure]
        yield _Message(heading, "\n\n".join(map(describe, group)), events)
    closed = [
        (entry.alert, entry.closure)
        for entry in entries
        if entry.closure
        and (entry.alert.alert_number, "opened") in sent
        and (entry.alert.alert_number, "closed") not in sent
    ]
    if closed:
        yield _Message(
            f"{plural(len(closed), 'alert')} closed",
            "\n".join(
                f"Alert {alert.alert_number}: {alert.rule_name}. {closure.reason}"
                for alert, closure in closed
            ),
            [(alert.alert_number, "closed") for alert, _ in closed],
        )


def send(variable: str, target: str, title: str, body: str, *, is_good_news: bool) -> None:
    with open_route(variable) as sender:
        from apprise import NotifyFormat, NotifyType

        kind = NotifyType.SUCCESS if is_good_news else NotifyType.WARNING
        if not sender.notify(
            body, f"Data quality, target {target}: {title}", kind, body_format=NotifyFormat.TEXT
        ):
            raise RunError("the service refused the message, or did not answer.")


@contextmanager
def open_route(variable: str) -> Iterator["Apprise"]:
    if not (url := os.environ.get(variable, "").strip()):
        raise RunError("the variable is not set.")
    # It takes a while to import.
    import apprise

    # Its log and its HTTP client's may quote the URL.
    logging.disable(logging.CRITICAL)
    try:
        sender = apprise.Apprise()
        if not sender.add(url):
            raise RunError(
                "it does not hold a URL that Apprise knows, such as slack://, mailto:// or json://."
            )
        yield sender
    finally:
        logging.disable(logging.NOTSET)
