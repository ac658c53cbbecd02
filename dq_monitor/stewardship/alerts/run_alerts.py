"""Alerts about runs. They are kept in files, since the warehouse may be the very thing that failed."""

import json
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from datetime import UTC, datetime

from dq_monitor.common.errors import RunError
from dq_monitor.common.files import atomic_open, remove
from dq_monitor.project import Project
from dq_monitor.stewardship.alerts.delivery import send

NO_ROUTE = "No route in dq.yml takes alerts about runs. Add one without `domain` and `owner`."
_RESOLVED = "It was mended, or a later run has taken its place. `dq status` shows each run."
_CAUSES_SHOWN = 10


@dataclass(frozen=True)
class Problem:
    """Something wrong with the runs, with what to check and the command that mends it."""

    # At most one alert is open about each subject.
    subject: str
    title: str
    causes: list[str]
    check: str | None
    command: str | None

    def __str__(self) -> str:
        return f"{self.title}\n{self.body}"

    def as_json(self) -> dict[str, object]:
        return {"title": self.title, "causes": self.causes, "check": self.check, "command": self.command}

    @property
    def body(self) -> str:
        more = [f"And {len(self.causes) - _CAUSES_SHOWN:,} more."] if self.causes[_CAUSES_SHOWN:] else []
        causes = [f"- {cause}" for cause in self.causes[:_CAUSES_SHOWN] + more]
        return "\n".join(filter(None, [*causes, self.check, self.command and f"Then: {self.command}"]))


@dataclass
class RunAlert:
    problem: Problem
    opened_at: datetime
    # The variables of the routes that have received it.
    sent_to: list[str]


class RunAlerts:
    """The open alerts about one target's runs, each in a JSON file named after its subject."""

    def __init__(self, project: Project) -> None:
        self._project, self._folder = project, project.output_dir / f".{project.target.name}.alerts"

    def open(self) -> list[RunAlert]:
        alerts = []
        for path in sorted(self._folder.glob("*.json")):
            # A power cut may have emptied the file. If its problem lasts, it is written anew.
            with suppress(OSError, ValueError):
                one = json.loads(path.read_bytes())
                opened_at = datetime.fromisoformat(one["opened_at"])
                alerts.append(RunAlert(Problem(**one["problem"]), opened_at, one["sent_to"]))
        return alerts

    def update(self, problems: Sequence[Problem], well_since: Mapping[str, datetime]) -> list[str]:
        """Tells each route once of each problem, and of its end. Returns what could not be sent."""
        routes, alerts = self._project.settings.alerts, {}
        failures: list[str] = []
        for alert in self.open():
            subject = alert.problem.subject
            if well_since.get(subject, alert.opened_at) <= alert.opened_at:
                alerts[subject] = alert
                continue
            told = {route.url_env for route in routes if route.url_env in alert.sent_to}
            title = f"Resolved: {alert.problem.title}"
            failures += self._send(told, title, _RESOLVED, is_good_news=True).values()
            remove([self._folder / f"{subject}.json"])
        for problem in problems:
            old = alerts.get(problem.subject)
            if old and (old.problem.title, old.problem.causes) == (problem.title, problem.causes):
                alerts[problem.subject] = replace(old, problem=problem)
            else:
                alerts[problem.subject] = RunAlert(problem, datetime.now(UTC), [])
        variables = dict.fromkeys(route.url_env for route in routes if route.takes_all)
        if problems and routes and not variables:
            failures.append(NO_ROUTE)
        for subject, alert in alerts.items():
            untold = [variable for variable in variables if variable not in alert.sent_to]
            unsent = self._send(untold, alert.problem.title, alert.problem.body, is_good_news=False)
            alert.sent_to += [variable for variable in untold if variable not in unsent]
            failures += unsent.values()
            # If the folder is what failed, an alert is sent again rather than never.
            with suppress(RunError), atomic_open(self._folder / f"{subject}.json") as file:
                json.dump(asdict(alert), file, default=str)
        return list(dict.fromkeys(failures))

    def _send(self, variables: Iterable[str], title: str, body: str, *, is_good_news: bool) -> dict[str, str]:
        """Returns a message for each route that it did not reach."""
        causes = {one: send(self._project, one, title, body, is_good_news=is_good_news) for one in variables}
        return {one: f"An alert about runs did not reach {one}: {why}" for one, why in causes.items() if why}
