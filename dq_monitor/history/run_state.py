"""The state of each step of each run. Resuming, `dq status` and the scorecard's notices all read it."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime

from dq_monitor.history.records import Attempt, Run
from dq_monitor.history.tables import History

STEP_NAMES = ("ingest", "stage", "scan", "release", "model", "export", "publish")
ENDED, FAULTY = ("done", "partial"), ("failed", "interrupted", "partial")
_INTERRUPTED = "The process was killed, or lost the warehouse, before the step could end."


def steps_between(first: str | None, last: str | None) -> list[str]:
    start, end = STEP_NAMES.index(first or STEP_NAMES[0]), STEP_NAMES.index(last or STEP_NAMES[-1])
    return list(STEP_NAMES[start : end + 1])


@dataclass(frozen=True)
class StepState:
    run_number: int
    # done, partial, failed, stale, running or interrupted.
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
        ended = {name for name, step in self.steps.items() if step.status in ENDED}
        own = steps_between(self.run.first_step, None)
        return self.has_ended_once and {"scan", "model"} <= {*ended, *own}


def record_plan(history: History, run: Run, steps: Sequence[str], output_url: str) -> None:
    """From its first step on, what the run did before is out of date, whether or not it gets any further."""
    now, first_number = datetime.now(UTC), history.next_attempt_number()
    states = {step: "pending" if step in steps else "stale" for step in steps_between(steps[0], None)}
    history.add(
        [
            Attempt(
                number,
                run.run_number,
                run.run_date,
                step,
                status,
                None,
                now,
                now,
                run.grain,
                output_url=output_url,
            )
            for number, (step, status) in enumerate(states.items(), start=first_number)
        ]
    )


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
    latest, steps, has_stopped = {attempt.step: attempt for attempt in attempts}, {}, False
    # Resuming may have gone back before its own first step.
    for name in steps_between(next(name for name in STEP_NAMES if name in (run.first_step, *latest)), None):
        one = latest.get(name)
        if one and one.status in (*ENDED, "failed"):
            seconds = round((one.ended_at - one.started_at).total_seconds(), 3)
            faults = tuple((one.message or "").splitlines())
            steps[name] = StepState(run.run_number, one.status, seconds, faults)
        elif has_stopped or (one and one.status == "stale"):
            steps[name] = StepState(run.run_number, "stale")
        else:
            steps[name] = StepState(run.run_number, "interrupted", None, (_INTERRUPTED,))
        has_stopped = has_stopped or steps[name].status in ("failed", "interrupted")
    last_active_at = max([run.started_at, *(attempt.ended_at for attempt in attempts)])
    has_ended = any(one.step == "publish" and one.status in ENDED for one in attempts)
    return RunState(run, steps, last_active_at, has_ended)


def by_date_and_scope(states: Iterable[RunState]) -> Iterator[RunState]:
    """Each run with the state of its date and scope, in which a run `--from` a step renews only the rest."""
    left: dict[tuple[date, str | None, str | None], dict[str, StepState]] = {}
    for state in states:
        key = (state.run.run_date, state.run.grain, state.run.selection)
        steps = left.get(key, {}) | state.steps
        left[key] = {name: steps[name] for name in STEP_NAMES if name in steps}
        yield replace(state, steps=left[key])
