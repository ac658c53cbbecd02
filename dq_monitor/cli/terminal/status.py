"""Prints `dq status`: the recent runs, and what is wrong with them."""

from collections import defaultdict
from zoneinfo import ZoneInfo

from dq_monitor.cli.terminal import print_json
from dq_monitor.history.run_state import STEP_NAMES, RunState, StepState
from dq_monitor.pipeline.status import Status

_RUNS_SHOWN, _RUNS_SHOWN_OF_A_GRAIN = 10, 3


def print_status(status: Status, *, as_json: bool) -> None:
    runs, target = _recent(status.runs), status.project.target
    if as_json:
        facts = {"target": target.name, "at_work": status.at_work, "scorecard_date": status.scorecard_date}
        problems = [problem.as_json() for problem in status.problems]
        print_json({**facts, "runs": list(map(_as_json, runs)), "problems": problems})
        return
    if runs:
        _print_runs(runs, status.project.settings.time_zone)
    elif status.has_history:
        print(f"Target '{target.name}' has had no run yet.")
    if status.at_work:
        later = "" if status.has_history else f" {target.title} can show the earlier runs when it has ended."
        print(f"A run is at work ({status.at_work}).{later}")
    if status.scorecard_date:
        print(f"The scorecard is out for {status.scorecard_date}.")
    for problem in (*status.problems, *status.asides):
        print(f"\n{problem}")


def _recent(runs: list[RunState]) -> list[RunState]:
    """Returns the last few runs of each grain, so that hourly runs do not hide the weekly ones."""
    by_grain = defaultdict(list)
    for state in runs:
        by_grain[state.run.grain].append(state)
    shown = []
    for grain, states in by_grain.items():
        shown += states[-(_RUNS_SHOWN_OF_A_GRAIN if grain else _RUNS_SHOWN) :]
    return sorted(shown, key=lambda state: state.run.run_number)


def _print_runs(runs: list[RunState], time_zone: ZoneInfo) -> None:
    """Prints one line for each run. A table that wraps its cells would be unreadable with so many columns."""
    rows = [["Run", "Date", "Started", "Status", *STEP_NAMES]]
    for state in runs:
        run = state.run
        number = f"{run.run_number} {run.grain or ('select' if run.selection else '')}".strip()
        started = f"{run.started_at.astimezone(time_zone):%m-%d %H:%M}"
        cells = (_cell(state.steps[name]) if name in state.steps else "" for name in STEP_NAMES)
        rows.append([number, str(run.run_date), started, state.status, *cells])
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        print("  ".join(map(str.ljust, row, widths)).rstrip())
    print()


def _cell(step: StepState) -> str:
    if step.seconds is None:
        return step.status
    took = f"{step.seconds:.1f}s" if step.seconds < 120 else f"{step.seconds / 60:.0f}min"
    return took if step.status == "done" else f"{step.status} {took}"


def _as_json(state: RunState) -> dict[str, object]:
    run, steps = state.run, state.steps
    return {
        "run_number": run.run_number,
        "date": run.run_date,
        "started_at": run.started_at.isoformat(),
        "select": run.selection,
        "grain": run.grain,
        "status": state.status,
        "steps": {name: step.status for name, step in steps.items()},
        "seconds": {name: step.seconds for name, step in steps.items() if step.seconds is not None},
        "faults": [failure for step in steps.values() for failure in step.faults],
    }
