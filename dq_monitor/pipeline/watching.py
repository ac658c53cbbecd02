"""Tells the operator of runs that went wrong, and of a scorecard that is late."""

from contextlib import closing, suppress
from datetime import UTC, datetime
from pathlib import Path

from dq_monitor.common.errors import DqError, RunError
from dq_monitor.common.files import nearest_folder
from dq_monitor.history import History
from dq_monitor.history.lock import RunLock
from dq_monitor.pipeline.report import RunReport
from dq_monitor.pipeline.request import Request, run_command
from dq_monitor.pipeline.status import (
    LATE,
    Status,
    name_run,
    read_status,
    scorecard_name,
    start_of,
    subject_of,
)
from dq_monitor.project import Project
from dq_monitor.stewardship.alerts import Problem, RunAlerts
from dq_monitor.warehouse import Warehouse

# So that an hourly run, which holds a DuckDB file for a minute or two, raises no alarm.
_WAIT_MINUTES = 5


def status(
    project_dir: Path | str | None = None,
    *,
    profiles_dir: Path | str | None = None,
    target: str | None = None,
    vars: str | None = None,
    alert: bool = False,
) -> Status:
    """Does what `dq status` does. With `alert`, an alert that does not arrive raises an exception."""
    found = status_of(Project(project_dir, profiles_dir, target, vars), alert=alert)
    if found.unsent:
        raise found.unsent
    return found


def status_of(project: Project, *, alert: bool) -> Status:
    alerts, now = RunAlerts(project), datetime.now(UTC)
    found = Status(project.target.name, project.settings.time_zone)
    try:
        found = _look(project, now, _WAIT_MINUTES if alert else 0)
        obstacle = None if found.has_history else f"A run holds the database ({found.at_work})."
    except DqError as error:
        obstacle = str(error)
        if not alert and not alerts.open():
            raise
        found.error = error
    if obstacle and alert:
        title = f"{scorecard_name(project, now)} may not be out."
        found.problems.append(Problem(LATE, title, [obstacle], "Check it with `dq status`.", None))
    if alert and (faults := alerts.update(found.problems, found.well_since)):
        found.unsent = RunError(" ".join(faults))
    _add_what_the_history_lacks(found, alerts)
    return found


def _look(project: Project, now: datetime, wait_minutes: float) -> Status:
    warehouse = project.open_warehouse(read_only=True)
    lock = RunLock(project, warehouse)
    with lock.observed(wait_minutes if warehouse.file else 0) as at_work, closing(warehouse):
        # Opening its file, even to read, could make the run fail.
        if at_work and warehouse.file:
            return Status(project.target.name, project.settings.time_zone, at_work)
        if warehouse.file and not warehouse.file.exists():
            # That means no run yet, unless its folder is what has gone wrong.
            nearest_folder(warehouse.file.parent)
            return read_status(project, None, now)
        return read_status(project, History(warehouse), now, at_work)


def _add_what_the_history_lacks(found: Status, alerts: RunAlerts) -> None:
    known = {problem.subject for problem in found.problems}
    found.problems[:0] = [
        alert.problem
        for alert in alerts.open()
        if alert.problem.subject not in known
        and found.well_since.get(alert.problem.subject, alert.opened_at) <= alert.opened_at
    ]


def alert_after_run(
    project: Project, warehouse: Warehouse, report: RunReport, grain: str | None
) -> list[str]:
    """Also about another run that died unnoticed. Call it with the lock held. Gives what was not sent."""
    found = Status(project.target.name, project.settings.time_zone)
    with suppress(DqError):
        found = read_status(project, History(warehouse), datetime.now(UTC))
    # A run with nothing to do leaves no record of its start.
    found.well_since[start_of(grain)] = datetime.now(UTC)
    # Only `dq status --alert` says that a scorecard is late, since not every project has a schedule.
    problems = {problem.subject: problem for problem in found.problems if problem.subject != LATE}
    if report.run and report.status != "done":
        run = report.run
        subject = subject_of(run.grain, run.selection)
        stored = next((state for state in found.runs if state.run.run_number == run.run_number), None)
        if not stored or stored.status == "interrupted":
            # The warehouse did not take the run's own account of it.
            title = f"{name_run(run.run_date, run.grain, run.selection)} failed."
            problems[subject] = Problem(subject, title, report.faults, report.check, report.resume_command)
    return RunAlerts(project).update(list(problems.values()), found.well_since)


def alert_of_no_start(project: Project, request: Request, cause: str) -> list[str]:
    day = request.day or datetime.now(project.settings.time_zone).date()
    flags = [flag for flag in ("resume", "backfill") if getattr(request, flag)]
    asked = {
        "date": request.day,
        "from_": request.from_step,
        "select": request.select,
        "grain": request.grain,
    }
    problem = Problem(
        start_of(request.grain),
        f"{name_run(day, request.grain, request.select)} could not start.",
        [cause],
        "Check the project and its connections with `dq doctor`.",
        run_command(*flags, **asked, **project.options),
    )
    return RunAlerts(project).update([problem], {})
