"""Alerts about runs. They are kept in files, since the warehouse may be the very thing that failed."""

import json
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from datetime import UTC, datetime
from pathlib import Path

from dq_monitor.common.errors import RunError
from dq_monitor.common.files import replacing
from dq_monitor.project import Project
from dq_monitor.stewardship.alerts.delivery import send

NO_ROUTE = "No route in dq.yml takes alerts about runs. Add one without `domain` and `owner`."
_RESOLVED = "It was mended, or a later run has taken its place. `dq status` shows each run."
_CAUSES_SHOWN = 10


@dataclass(frozen=True)
class Problem:
    # At most one alert is open about each.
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
    # The variables of the routes that have it.
    sent_to: list[str] = field(default_factory=list)


class RunAlerts:
    def __init__(self, project: Project) -> None:
        self._target = project.target.name
        self._folder = project.output_dir / f".{self._target}.alerts"
        self._routes = project.settings.alerts

    def open(self) -> list[RunAlert]:
        alerts = []
        for path in sorted(self._folder.glob("*.json")):
            # A power cut may have emptied it. If its problem lasts, it is written anew.
            with suppress(OSError, ValueError):
                one = json.loads(path.read_bytes())
                opened_at = datetime.fromisoformat(one["opened_at"])
                alerts.append(RunAlert(Problem(**one["problem"]), opened_at, one["sent_to"]))
        return alerts

    def update(self, problems: Sequence[Problem], well_since: Mapping[str, datetime]) -> list[str]:
        """Tells each route of each problem once, and of its end. Gives what could not be sent."""
        alerts, faults = {alert.problem.subject: alert for alert in self.open()}, []
        for subject, alert in list(alerts.items()):
            if well_since.get(subject, alert.opened_at) > alert.opened_at:
                faults += self._close(alerts.pop(subject))
        for problem in problems:
            old = alerts.get(problem.subject)
            if old and (old.problem.title, old.problem.causes) == (problem.title, problem.causes):
                alerts[problem.subject] = RunAlert(problem, old.opened_at, old.sent_to)
            else:
                alerts[problem.subject] = RunAlert(problem, datetime.now(UTC))
        everything = dict.fromkeys(route.url_env for route in self._routes if route.takes_all)
        if problems and self._routes and not everything:
            faults.append(NO_ROUTE)
        for alert in alerts.values():
            faults += self._announce(
                alert, [variable for variable in everything if variable not in alert.sent_to]
            )
        return list(dict.fromkeys(faults))

    def _announce(self, alert: RunAlert, variables: list[str]) -> list[str]:
        faults = self._send(variables, alert.problem.title, alert.problem.body, is_good_news=False)
        alert.sent_to += [variable for variable in variables if variable not in faults]
        self._keep(alert)
        return list(faults.values())

    def _close(self, alert: RunAlert) -> list[str]:
        listening = [route.url_env for route in self._routes if route.url_env in alert.sent_to]
        faults = self._send(set(listening), f"Resolved: {alert.problem.title}", _RESOLVED, is_good_news=True)
        with suppress(OSError):
            self._path(alert).unlink()
        return list(faults.values())

    def _send(self, variables: Iterable[str], title: str, body: str, *, is_good_news: bool) -> dict[str, str]:
        faults = {}
        for variable in variables:
            try:
                send(variable, self._target, title, body, is_good_news=is_good_news)
            except RunError as fault:
                faults[variable] = f"An alert about runs did not reach {variable}: {fault}"
        return faults

    def _keep(self, alert: RunAlert) -> None:
        # If the folder is what failed, an alert is sent again rather than never.
        with suppress(RunError), replacing(self._path(alert)) as file:
            json.dump(asdict(alert), file, default=str)

    def _path(self, alert: RunAlert) -> Path:
        return self._folder / f"{alert.problem.subject}.json"
