"""What the operator needs to know of a target's runs."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from datetime import date, datetime, timedelta
from functools import partial
from hashlib import sha256
from zoneinfo import ZoneInfo

from dq_monitor.common.errors import DqError
from dq_monitor.history import History, Run
from dq_monitor.history.run_state import ENDED, FAULTY, RunState, StepState, by_date_and_scope, read_runs
from dq_monitor.pipeline.request import run_command
from dq_monitor.pipeline.runbook import finishing_command, first_check, starting_command
from dq_monitor.project import Project
from dq_monitor.stewardship.alerts import Problem, RunAlerts

# Gives the command that finishes a run, if there is one.
_Finish = Callable[[RunState], str | None]

LATE = "late"
# A scan of Friday or later is the one that Monday waits for.
_FRESH = timedelta(days=3)
_RUNS_OF_A_GRAIN = 100
_ENDINGS = {
    "failed": "failed",
    "interrupted": "was interrupted",
    "partial": "is partial",
    "stale": "stopped early",
}


@dataclass
class Status:
    """`problems` is public."""

    target: str
    time_zone: ZoneInfo
    # Who holds the lock.
    at_work: str | None = None
    # Not if a run holds a DuckDB file, or after an error.
    has_history: bool = False
    error: DqError | None = None
    # Why an alert did not arrive.
    unsent: DqError | None = None
    # All but the older ones of hourly and daily monitors.
    runs: list[RunState] = field(default_factory=list)
    scorecard_date: date | None = None
    problems: list[Problem] = field(default_factory=list)
    # What is unfinished, but no cause for an alert: a backfill, or a run that was told to stop.
    asides: list[Problem] = field(default_factory=list)
    # By subject: a problem that began before this moment is over.
    well_since: dict[str, datetime] = field(default_factory=dict)


def subject_of(grain: str | None, selection: str | None) -> str:
    """It names a file, so a selection is hashed."""
    return grain or (f"selection-{sha256(selection.encode()).hexdigest()[:16]}" if selection else "run")


def start_of(grain: str | None) -> str:
    """The subject of a run that could not start, and so is not in the history."""
    return f"start-{grain or 'run'}"


def name_run(day: date, grain: str | None, selection: str | None = None) -> str:
    scope = f" with --grain {grain}" if grain else " with --select" if selection else ""
    return f"The run for {day}{scope}"


def read_status(
    project: Project, history: History | None, now: datetime, at_work: str | None = None
) -> Status:
    status = Status(project.target.name, project.settings.time_zone, at_work, has_history=True)
    if history and history.exists():
        recent = (
            "(grain is null or run_number in (select run_number from (select run_number, row_number() over "
            f"(partition by grain order by run_number desc) as recency from {history.table(Run)}) as ranked "
            f"where recency <= {_RUNS_OF_A_GRAIN}))"
        )
        status.runs = _with_later_models(read_runs(history, recent, one_is_at_work=bool(at_work)))
    states = list(by_date_and_scope(status.runs))
    for state in sorted(states, key=lambda state: state.last_active_at):
        status.well_since[start_of(state.run.grain)] = state.last_active_at
    finish = partial(finishing_command, project, history, states)
    _review_latest(project, states, status, finish)
    _review_scorecard(project, states, now, status, finish)
    return status


def _with_later_models(states: list[RunState]) -> list[RunState]:
    """DM is rebuilt from the whole history, so a later run makes up for a model step that was left out."""
    done = [state.run for state in states if "model" in state.steps and "model" not in state.unfinished]
    return [
        replace(state, steps=state.steps | {"model": StepState(done[-1].run_number, "done")})
        if done and state.last_active_at < done[-1].started_at and state.unfinished == {"model": "stale"}
        else state
        for state in states
    ]


def _review_latest(project: Project, states: list[RunState], status: Status, finish: _Finish) -> None:
    latest = _latest_by_subject(states)
    whole, told = latest.get("run"), {alert.problem.subject: alert for alert in RunAlerts(project).open()}
    for subject, state in latest.items():
        if whole and _covers(whole, state):
            state = whole
        if state.status == "done":
            status.well_since[subject] = state.last_active_at
        elif (
            state.status == "interrupted"
            and subject in told
            and told[subject].opened_at > state.last_active_at
        ):
            # A run that lost the warehouse could leave its own account of that only in its alert.
            status.problems.append(
                replace(told[subject].problem, command=_describe(project, state, finish(state)).command)
            )
        elif state.status in FAULTY:
            status.problems.append(_describe(project, state, finish(state)))
    for state in _unfinished_since(whole, states):
        command = finish(state)
        aside = _describe(project, state, command)
        is_told = any((one.subject, one.command) == (aside.subject, aside.command) for one in status.problems)
        if (command or state is states[-1]) and not is_told:
            status.asides.append(aside)


def _latest_by_subject(states: list[RunState]) -> dict[str, RunState]:
    """Only the latest date counts, so a backfill raises no alert. Nor does a run that stops early end one."""
    latest: dict[str, RunState] = {}
    for state in states:
        subject = subject_of(state.run.grain, state.run.selection)
        day, so_far = state.run.run_date, latest.get(subject, state).run.run_date
        if day == so_far or (day > so_far and state.status != "stale"):
            latest[subject] = state
    return latest


def _unfinished_since(whole: RunState | None, states: list[RunState]) -> list[RunState]:
    """Each date's and selection's last run, since the date of `whole` or a later one was first run."""
    day = whole.run.run_date if whole else date.min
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
        and not (whole and state.run.run_date >= day and state.run.selection and _covers(whole, state))
    ]


def _covers(whole: RunState, narrower: RunState) -> bool:
    """Whether a run of all rules has since redone what the other left."""
    redone = whole.steps.get(narrower.first_unfinished or "scan")
    is_later = redone and redone.run_number > narrower.run.run_number
    return bool(is_later) and whole.status == "done" and whole.run.started_at > narrower.last_active_at


def _describe(project: Project, state: RunState, command: str | None) -> Problem:
    run = state.run
    gone = [] if command else ["Later data has replaced that date's, so only a new run can take its place."]
    faulty = {name: step for name, step in state.steps.items() if step.status in FAULTY}
    return Problem(
        subject_of(run.grain, run.selection),
        f"{name_run(run.run_date, run.grain, run.selection)} {_ENDINGS[state.status]}.",
        [f"{name}: {fault}" for name, step in faulty.items() for fault in step.faults] + gone,
        first_check((name, step.status) for name, step in faulty.items()),
        command or run_command(select=run.selection, grain=run.grain, **project.options),
    )


def _review_scorecard(
    project: Project, states: list[RunState], now: datetime, status: Status, finish: _Finish
) -> None:
    whole = [state for state in states if subject_of(state.run.grain, state.run.selection) == "run"]
    status.scorecard_date = max((state.run.run_date for state in whole if state.is_published), default=None)
    due = _due(project, now)
    if status.scorecard_date and status.scorecard_date >= due.date() - _FRESH:
        status.well_since[LATE] = now
        return
    causes = [
        f"The latest is for {status.scorecard_date}." if status.scorecard_date else "There is none yet."
    ]
    begun = [state for state in whole if state.run.run_date >= due.date() - _FRESH]
    if not begun:
        causes.append(f"No run of all rules has begun since {due.date() - _FRESH}.")
        command = starting_command(project, due.date() - _FRESH, now.astimezone(due.tzinfo).date())
    else:
        state = max(reversed(begun), key=lambda state: state.run.run_date)
        causes.append(f"The run for {state.run.run_date} has not got past {_furthest_step(state)}.")
        command = finish(state) or run_command(**project.options)
    title, check = (
        f"{scorecard_name(project, now)} is not out.",
        "Check that the schedule and its worker are on.",
    )
    status.problems.append(Problem(LATE, title, causes, check, command))


def _furthest_step(state: RunState) -> str:
    return next((name for name, step in state.steps.items() if step.status not in ENDED), "scan")


def scorecard_name(project: Project, now: datetime) -> str:
    return f"The scorecard that was due on {_due(project, now):%A %Y-%m-%d at %H:%M}"


def _due(project: Project, now: datetime) -> datetime:
    return project.settings.scorecard_due.last_before(now.astimezone(project.settings.time_zone))
