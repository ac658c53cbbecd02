"""How far each run has come, by the attempts that it has stored."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import date, datetime

from dq_monitor.history import Attempt, History, Run
from dq_monitor.pipeline.steps import STEPS, steps_between

FAULTY = ("failed", "interrupted", "partial")
_INTERRUPTED = "The process was killed, or lost the warehouse, before the step could end."


@dataclass(frozen=True)
class StepState:
    run_number: int
    # An attempt's, or running or interrupted.
    status: str
    seconds: float | None = None
    faults: tuple[str, ...] = ()


@dataclass(frozen=True)
class RunState:
    run: Run
    steps: dict[str, StepState]
    last_active_at: datetime
    # That holds even while it is resumed.
    has_ended_once: bool

    @property
    def status(self) -> str:
        statuses = {step.status for step in self.steps.values()}
        return next((status for status in ("running", *FAULTY, "stale") if status in statuses), "done")

    @property
    def unfinished(self) -> dict[str, str]:
        return {name: step.status for name, step in self.steps.items() if step.status != "done"}

    @property
    def first_unfinished(self) -> str | None:
        return next(iter(self.unfinished), None)

    @property
    def is_published(self) -> bool:
        """Whether its scan has reached the scorecard."""
        ended = {name for name, step in self.steps.items() if step.status in ("done", "partial")}
        own = steps_between(self.run.first_step, None)
        return self.has_ended_once and {"scan", "model"} <= {*ended, *own}


def read_runs(history: History, condition: str = "true", *, one_is_at_work: bool = False) -> list[RunState]:
    """In the order in which they began."""
    runs = history.read(Run, f"{condition} order by run_number")
    attempts = defaultdict(list)
    of_those = f"run_number in (select run_number from {history.table(Run)} where {condition})"
    for attempt in history.read(Attempt, f"{of_those} order by attempt_number"):
        attempts[attempt.run_number].append(attempt)
    states = [_state(run, attempts[run.run_number]) for run in runs]
    if one_is_at_work and states:
        steps = max(states, key=lambda state: state.last_active_at).steps
        steps |= {
            name: StepState(s.run_number, "running") for name, s in steps.items() if s.status == "interrupted"
        }
    return states


def _state(run: Run, attempts: list[Attempt]) -> RunState:
    standing: dict[str, Attempt] = {}
    for attempt in attempts:
        if attempt.step in STEPS:
            # What the later steps did before is out of date, even if the run died before it could say so.
            earlier = steps_between(None, attempt.step)
            standing = {name: one for name, one in standing.items() if name in earlier}
            standing[attempt.step] = attempt
    steps, has_stopped = {}, False
    # Resuming may have gone back before its own first step.
    first = next(name for name in STEPS if name in (run.first_step, *standing))
    for name in steps_between(first, None):
        if (ended := standing.get(name)) and ended.status != "stale":
            seconds = round((ended.ended_at - ended.started_at).total_seconds(), 3)
            steps[name] = StepState(
                run.run_number, ended.status, seconds, tuple((ended.message or "").splitlines())
            )
        elif ended or has_stopped:
            steps[name] = StepState(run.run_number, "stale")
        else:
            steps[name] = StepState(run.run_number, "interrupted", None, (_INTERRUPTED,))
        has_stopped = steps[name].status not in ("done", "partial")
    last_active_at = max([run.started_at, *(attempt.ended_at for attempt in attempts)])
    has_ended = any(one.step == "publish" and one.status in ("done", "partial") for one in attempts)
    return RunState(run, steps, last_active_at, has_ended)


def with_earlier_steps(states: Iterable[RunState]) -> Iterator[RunState]:
    """A run `--from` a step stands on what earlier runs of its date and scope left in the steps before."""
    left: dict[tuple[date, str | None, str | None], dict[str, StepState]] = {}
    for state in states:
        key = (state.run.run_date, state.run.grain, state.run.selection)
        steps = left.get(key, {}) | state.steps
        left[key] = {name: steps[name] for name in STEPS if name in steps}
        yield replace(state, steps=left[key])


def with_later_models(states: list[RunState]) -> list[RunState]:
    """DM is rebuilt from the whole history, so a later run makes up for a model step that was left out."""
    done = [state for state in states if "model" in state.steps and state.steps["model"].status == "done"]
    if not done:
        return states
    last = done[-1].run
    made_up = {"model": StepState(last.run_number, "done")}
    return [
        replace(state, steps=state.steps | made_up)
        if state.last_active_at < last.started_at and state.unfinished == {"model": "stale"}
        else state
        for state in states
    ]


def runs_of_all_rules(history: History) -> list[RunState]:
    return list(with_earlier_steps(read_runs(history, "grain is null and selection is null")))
