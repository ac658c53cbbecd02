"""Decides a run's date and steps, before anything is written."""

from dataclasses import dataclass
from datetime import UTC, date, datetime, time
from typing import get_args
from zoneinfo import ZoneInfo

from dq_monitor.common.errors import UsageError, suggest
from dq_monitor.history import History, Run
from dq_monitor.history.run_state import STEP_NAMES, by_date_and_scope, read_runs, steps_between
from dq_monitor.pipeline.request import Request
from dq_monitor.project import Grain


@dataclass(frozen=True)
class Plan:
    run: Run
    steps: list[str]


def check_request(request: Request) -> None:
    for step in (request.from_step, request.to_step):
        if step is not None and step not in STEP_NAMES:
            raise UsageError(f"There is no step '{step}'. {suggest(step, STEP_NAMES)}")
    if not steps_between(request.from_step, request.to_step):
        raise UsageError(
            f"{request.from_step} comes after {request.to_step}. The order is: {', '.join(STEP_NAMES)}."
        )
    if request.grain is not None and request.grain not in get_args(Grain):
        raise UsageError(f"There is no grain '{request.grain}'. {suggest(request.grain, get_args(Grain))}")
    if bool(request.override) != bool((request.reason or "").strip()):
        raise UsageError("--override and --reason go together. The reason is kept in the history.")
    if request.override and "release" not in steps_between(request.from_step, request.to_step):
        raise UsageError("--override needs the release step. Use --from release.")
    if request.resume and (request.day or request.from_step or request.select):
        raise UsageError(
            "--resume keeps the last run's date and selection. Leave out --date, --from and --select."
        )


def make_plan(request: Request, history: History, zone: ZoneInfo) -> Plan | None:
    """None if there is nothing to resume."""
    last_run = history.last_run()
    if request.resume:
        unfinished = last_run and history.last_run_of(request.grain)
        return _resumption(unfinished, history, request.to_step) if unfinished else None
    steps = steps_between(request.from_step, request.to_step)
    now = datetime.now(UTC)
    today, scanned = now.astimezone(zone).date(), history.scanned_dates(with_grains=bool(request.grain))
    if "scan" in steps_between(steps[0], None):
        day = _date_to_scan(request, today, scanned)
    else:
        day = _date_to_report(request, scanned)
    as_of = min(now, datetime.combine(day, time.max, zone))
    number = last_run.run_number + 1 if last_run else 1
    return Plan(
        Run(number, day, as_of, now, steps[0], request.select, request.grain, request.full_refresh),
        [s for s in steps if s not in request.skip],
    )


def _resumption(run: Run, history: History, to_step: str | None) -> Plan | None:
    since = read_runs(history, f"run_date >= {history.warehouse.dialect.literal(run.run_date)}")
    states = [state for state in since if state.run.grain == run.grain]
    # It takes up what earlier runs of its date left, unless a later date's data has replaced theirs.
    if all(state.run.run_date == run.run_date for state in states):
        states = list(by_date_and_scope(states))
    unfinished = states[-1].first_unfinished
    steps = steps_between(unfinished, to_step) if unfinished else []
    return Plan(run, steps) if steps else None


def _date_to_scan(request: Request, today: date, scanned: list[date]) -> date:
    day = request.day or today
    if day > today:
        raise UsageError(f"{day} is in the future. Give a date up to {today}.")
    if scanned and day < scanned[-1] and not request.backfill:
        raise UsageError(
            f"{day} is before the latest stored date, {scanned[-1]}, and the data at hand would be "
            "filed under it. Add --backfill if that is meant."
        )
    return day


def _date_to_report(request: Request, scanned: list[date]) -> date:
    if not scanned:
        raise UsageError("Nothing has been scanned yet. Run from scan or an earlier step.")
    if request.day and request.day not in scanned:
        raise UsageError(f"There is no scan of {request.day}. Leave out --date, or leave out --from.")
    return request.day or scanned[-1]
