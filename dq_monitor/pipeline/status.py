"""Finds what is wrong with a target's runs, for `dq status` and for the alerts about runs."""

from contextlib import closing, suppress
from dataclasses import dataclass, field, replace
from datetime import UTC, date, datetime, timedelta
from hashlib import sha256
from pathlib import Path

from dq_monitor.common.errors import DqError, RunError
from dq_monitor.history import History
from dq_monitor.history.lock import RunLock
from dq_monitor.history.records import Run
from dq_monitor.history.run_state import (
    ENDED,
    UNSUCCESSFUL,
    RunState,
    StepState,
    by_date_and_scope,
    read_runs,
)
from dq_monitor.pipeline.recovery import finishing_command, first_check, starting_command
from dq_monitor.pipeline.report import RunReport
from dq_monitor.pipeline.request import Request, run_command
from dq_monitor.project import Project
from dq_monitor.stewardship.alerts.run_alerts import Problem, RunAlerts
from dq_monitor.warehouse import Warehouse

# The subjects of problems with a run of all rules, and with a late scorecard.
_FULL_RUN, _LATE = "run", "late"
# A scan of Friday or later is the one that Monday waits for.
_FRESH = timedelta(days=3)
# An hourly run holds a single-process database for a minute or two, which should raise no alarm.
_WAIT_MINUTES = 5
_RECENT_RUNS = """(
    grain is null or run_number in (
        select run_number from $runs where grain is not null
        qualify row_number() over (partition by grain order by run_number desc) <= 100
    )
)"""
_ENDINGS = {
    "failed": "failed",
    "interrupted": "was interrupted",
    "partial": "is partial",
    "stale": "stopped early",
}


@dataclass
class Status:
    """What `dq status` shows. Only `problems` is public."""

    project: Project
    # The run that holds the lock.
    at_work: str | None = None
    # False if a run keeps us out of the database, or after an `error`.
    has_history: bool = False
    # Why the history could not be read, and why an alert did not arrive.
    error: DqError | None = None
    unsent: DqError | None = None
    # All runs but the older ones of hourly and daily monitors.
    runs: list[RunState] = field(default_factory=list)
    scorecard_date: date | None = None
    problems: list[Problem] = field(default_factory=list)
    # What is unfinished, but no cause for an alert: a backfill, or a run that was told to stop.
    asides: list[Problem] = field(default_factory=list)
    # For each subject, when it was last in order. A problem that began before then is over.
    well_since: dict[str, datetime] = field(default_factory=dict)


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
    """Returns the problems in the history and in the open alerts. With `alert`, it also sends them."""
    alerts, now = RunAlerts(project), datetime.now(UTC)
    try:
        found = _read_unless_locked(project, now, _WAIT_MINUTES if alert else 0)
    except DqError as error:
        if not alert and not alerts.open():
            raise
        found = Status(project, error=error)
    if alert and not found.has_history:
        cause = str(found.error or f"A run holds the database ({found.at_work}).")
        title = f"{_scorecard_name(project, now)} may not be out."
        found.problems.append(Problem(_LATE, title, [cause], "Check it with `dq status`.", None))
    if alert and (failures := alerts.update(found.problems, found.well_since)):
        found.unsent = RunError(" ".join(failures))
    # Some problems, such as a run that could not start, are known only from their alert.
    known = {problem.subject for problem in found.problems}
    found.problems[:0] = [
        one.problem
        for one in alerts.open()
        if one.problem.subject not in known
        and found.well_since.get(one.problem.subject, one.opened_at) <= one.opened_at
    ]
    return found


def _read_unless_locked(project: Project, now: datetime, wait_minutes: float) -> Status:
    warehouse, is_single = project.open_warehouse(read_only=True), project.target.is_single_process
    lock = RunLock(project, warehouse)
    with lock.current_holder(wait_minutes if is_single else 0) as at_work, closing(warehouse):
        if at_work and is_single:
            return Status(project, at_work)
        return read_status(project, History(warehouse), now, at_work)


def read_status(project: Project, history: History, now: datetime, at_work: str | None = None) -> Status:
    """Returns the recent runs in the history, with what is wrong with them and with the scorecard."""
    found = Status(project, at_work, has_history=True)
    if history.warehouse.exists() and history.exists():
        runs = read_runs(history, history.sql(_RECENT_RUNS), one_is_at_work=bool(at_work))
        found.runs = _with_later_models(runs)
    states = list(by_date_and_scope(found.runs))
    for state in sorted(states, key=lambda state: state.last_active_at):
        found.well_since[_start_subject(state.run.grain)] = state.last_active_at
    _review_runs(found, history, states)
    _review_scorecard(found, history, states, now)
    return found


def alert_after_run(
    project: Project, warehouse: Warehouse, report: RunReport, grain: str | None
) -> list[str]:
    """Alerts about this run, and about any that died unnoticed. Returns the delivery failures.

    Call it while the lock is held.
    """
    found = Status(project)
    with suppress(DqError):
        found = read_status(project, History(warehouse), datetime.now(UTC))
    # A run with nothing to do leaves no record of its start.
    found.well_since[_start_subject(grain)] = datetime.now(UTC)
    # Only `dq status --alert` says that a scorecard is late, since not every project has a schedule.
    problems = {problem.subject: problem for problem in found.problems if problem.subject != _LATE}
    if (run := report.run) and report.status != "done":
        stored = {state.run.run_number: state.status for state in found.runs}
        if stored.get(run.run_number) in (None, "interrupted"):
            # The run could not store how it ended, so only its report knows.
            subject, title = _subject(run), f"{_run_name(run.run_date, run.grain, run.selection)} failed."
            problems[subject] = Problem(subject, title, report.faults, report.advice, report.resume_command)
    return RunAlerts(project).update(list(problems.values()), found.well_since)


def alert_of_no_start(project: Project, request: Request, cause: str) -> list[str]:
    """Alerts that a run could not start. Returns the delivery failures."""
    day = request.day or project.today
    flags = [flag for flag in ("resume", "backfill") if getattr(request, flag)]
    options = {"select": request.select, "grain": request.grain, **project.options}
    problem = Problem(
        _start_subject(request.grain),
        f"{_run_name(day, request.grain, request.select)} could not start.",
        [cause],
        "Check the project and its connections with `dq doctor`.",
        run_command(*flags, date=request.day, from_=request.from_step, **options),
    )
    return RunAlerts(project).update([problem], {})


def _subject(run: Run) -> str:
    """Returns what a problem with the run is about. It names an alert's file, so a selection is hashed."""
    selection = run.selection and f"selection-{sha256(run.selection.encode()).hexdigest()[:16]}"
    return run.grain or selection or _FULL_RUN


def _start_subject(grain: str | None) -> str:
    """Returns the subject of a run that could not start, and so is not in the history."""
    return f"start-{grain or _FULL_RUN}"


def _run_name(day: date, grain: str | None, selection: str | None) -> str:
    scope = f" with --grain {grain}" if grain else " with --select" if selection else ""
    return f"The run for {day}{scope}"


def _with_later_models(states: list[RunState]) -> list[RunState]:
    """Counts a model step that was left out as done if a later run did it, since DM is rebuilt whole."""
    done = [state.run for state in states if "model" in state.steps and "model" not in state.unfinished]
    return [
        replace(state, steps=state.steps | {"model": StepState(done[-1].run_number, "done")})
        if done and state.last_active_at < done[-1].started_at and state.unfinished == {"model": "stale"}
        else state
        for state in states
    ]


def _review_runs(found: Status, history: History, states: list[RunState]) -> None:
    """Adds a problem for each subject whose latest run went wrong, and asides for other unfinished runs."""
    project, latest = found.project, _latest_by_subject(states)
    full, alerts = latest.get(_FULL_RUN), {one.problem.subject: one for one in RunAlerts(project).open()}
    for subject, state in latest.items():
        state = full if full and _has_redone(full, state) else state
        if state.status == "done":
            found.well_since[subject] = state.last_active_at
        elif state.status in UNSUCCESSFUL:
            problem = _describe(project, state, finishing_command(project, history, states, state))
            alert = alerts.get(subject)
            if state.status == "interrupted" and alert and alert.opened_at > state.last_active_at:
                # A run that lost the warehouse could say why only in its alert.
                problem = replace(alert.problem, command=problem.command)
            found.problems.append(problem)
    alerted = {(problem.subject, problem.command) for problem in found.problems}
    for state in _unfinished_since(full, states):
        command = finishing_command(project, history, states, state)
        aside = _describe(project, state, command)
        if (command or state is states[-1]) and (aside.subject, aside.command) not in alerted:
            found.asides.append(aside)


def _latest_by_subject(states: list[RunState]) -> dict[str, RunState]:
    """Only the latest date counts, so a backfill raises no alert. Nor does a run that stops early end one."""
    latest: dict[str, RunState] = {}
    for state in states:
        day, so_far = state.run.run_date, latest.get(_subject(state.run), state).run.run_date
        if day == so_far or (day > so_far and state.status != "stale"):
            latest[_subject(state.run)] = state
    return latest


def _unfinished_since(full: RunState | None, states: list[RunState]) -> list[RunState]:
    """Returns each date's and selection's last run if unfinished, from when the full run's date began."""
    day = full.run.run_date if full else date.min
    start = next((number for number, state in enumerate(states) if state.run.run_date >= day), 0)
    last_of = {
        (state.run.run_date, state.run.grain, state.run.selection): state
        for state in states[start:]
        if state is states[-1] or not state.run.grain
    }
    return [
        state
        for state in last_of.values()
        if state.status in _ENDINGS
        and not (full and state.run.run_date >= day and state.run.selection and _has_redone(full, state))
    ]


def _has_redone(full: RunState, narrower: RunState) -> bool:
    """Returns whether a run of all rules has since done what the other run left unfinished."""
    redone = full.steps.get(narrower.first_unfinished or "scan")
    is_later = redone and redone.run_number > narrower.run.run_number
    return bool(is_later) and full.status == "done" and full.run.started_at > narrower.last_active_at


def _describe(project: Project, state: RunState, command: str | None) -> Problem:
    """Returns an unfinished run as a problem. `command` finishes it, and is None if its data is gone."""
    run = state.run
    gone = [] if command else ["Later data has replaced that date's, so only a new run can take its place."]
    failed = {name: step for name, step in state.steps.items() if step.status in UNSUCCESSFUL}
    return Problem(
        _subject(run),
        f"{_run_name(run.run_date, run.grain, run.selection)} {_ENDINGS[state.status]}.",
        [f"{name}: {failure}" for name, step in failed.items() for failure in step.failures] + gone,
        first_check((name, step.status) for name, step in failed.items()),
        command or run_command(select=run.selection, grain=run.grain, **project.options),
    )


def _review_scorecard(found: Status, history: History, states: list[RunState], now: datetime) -> None:
    """Adds a problem if no fresh scan of all rules has reached the scorecard that was last due."""
    project, full = found.project, [state for state in states if _subject(state.run) == _FULL_RUN]
    found.scorecard_date = max((state.run.run_date for state in full if state.is_published), default=None)
    oldest = _last_due(project, now).date() - _FRESH
    if found.scorecard_date and found.scorecard_date >= oldest:
        found.well_since[_LATE] = now
        return
    latest = f"The latest is for {found.scorecard_date}." if found.scorecard_date else "There is none yet."
    if begun := [state for state in full if state.run.run_date >= oldest]:
        state = max(reversed(begun), key=lambda state: state.run.run_date)
        reached = next((name for name, step in state.steps.items() if step.status not in ENDED), "scan")
        cause = f"The run for {state.run.run_date} has not got past {reached}."
        command = finishing_command(project, history, states, state) or run_command(**project.options)
    else:
        cause = f"No run of all rules has begun since {oldest}."
        command = starting_command(project, oldest, now.astimezone(project.settings.time_zone).date())
    title = f"{_scorecard_name(project, now)} is not out."
    check = "Check that the schedule and its worker are on."
    found.problems.append(Problem(_LATE, title, [latest, cause], check, command))


def _scorecard_name(project: Project, now: datetime) -> str:
    return f"The scorecard that was due on {_last_due(project, now):%A %Y-%m-%d at %H:%M}"


def _last_due(project: Project, now: datetime) -> datetime:
    return project.settings.scorecard_due.last_before(now.astimezone(project.settings.time_zone))
