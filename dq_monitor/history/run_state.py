"""Records how far each run has come, in the table `attempts`, and reads that back.

Resuming, `dq status` and the scorecard's notices all take the state of a run from here.
"""

import getpass
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime
from functools import partial
from typing import Any
from uuid import uuid4

from more_itertools import map_reduce

from dq_monitor.history.records import Attempt, FailingRow, Run, Waiver, columns_of
from dq_monitor.history.tables import History
from dq_monitor.warehouse import Sql, side_by_side

STEP_NAMES = ("ingest", "stage", "scan", "release", "profile", "model", "export", "publish")
ENDED, UNSUCCESSFUL = ("done", "partial"), ("failed", "interrupted", "partial")
_INTERRUPTED = "The process was killed, or lost the warehouse, before the step could end."


def steps_between(first: str | None, last: str | None) -> list[str]:
    """Returns the steps from `first` to `last`, both included. None stands for the very first or last."""
    start, end = STEP_NAMES.index(first or STEP_NAMES[0]), STEP_NAMES.index(last or STEP_NAMES[-1])
    return list(STEP_NAMES[start : end + 1])


def record_plan(history: History, run: Run, steps: Sequence[str], output_url: str) -> None:
    """Records the steps as pending and the later ones as stale, whether or not the run gets that far."""
    now, attempts = datetime.now(UTC), []
    for step in steps_between(steps[0], None):
        number, status = history.next_attempt_number(), "pending" if step in steps else "stale"
        attempt = Attempt(number, run.run_number, run.run_date, step, status, None, now, now, run.grain)
        attempts.append(replace(attempt, output_url=output_url))
    history.add(attempts)


class OpenAttempt:
    """One try at a step, which adds to the history. If it never ends, nothing that it added counts."""

    def __init__(self, history: History, run: Run, step: str, *, is_backfill: bool = False) -> None:
        self._history, self._run, self.step, self._is_backfill = history, run, step, is_backfill
        self._started_at = datetime.now(UTC)
        # With the time in front, ids sort by age, and an engine can skip older rows.
        self.id = f"{self._started_at:%y%m%d%H%M%S-%f}{uuid4().hex[:6]}"

    def add(self, *batches: Sequence[Any]) -> None:
        """Adds batches of records side by side. Those of one batch must all be of one class."""
        add = partial(self._history.add, attempt_id=self.id, day=self._run.run_date)
        side_by_side(self._history.warehouse, add, filter(None, batches))

    def add_selected(self, kind: type, select: str) -> None:
        """Adds the rows of a query, which must give the record's fields in their order."""
        rows = self._sql("select $id, $day, * from ($select) as added", kind, select=Sql(f"\n{select}\n"))
        self._history.warehouse.insert(self._history.relations[kind], list(columns_of(kind)), rows)

    def add_failing_rows(self, select: str) -> None:
        """Adds the rows of a query for rule_key, row_id and row_values. Add the attempt's waivers first."""
        template = """
            select rule_key, row_id, row_values, reason, expiry
            from ($select) as failing left join $own as waivers using (rule_key, row_id)"""
        rows = self._history.sql(template, select=Sql(f"\n{select}\n"), own=self.own(Waiver))
        self.add_selected(FailingRow, rows)

    def own(self, kind: type) -> Sql:
        """Returns a subquery for the records that this attempt has added."""
        return self._sql("(select * from $table where attempt_id = $id and run_date = $day)", kind)

    def waived_rows(self) -> dict[str, int]:
        """Returns how many of each rule's failing rows are waived, by its key."""
        template = "select rule_key, count(waiver_reason) from $own as own group by rule_key"
        return dict(self._history.query(template, own=self.own(FailingRow)))

    def end(self, status: str, message: str | None = None) -> None:
        number, run = self._history.next_attempt_number(), self._run
        ended = (status, message, self._started_at, datetime.now(UTC), run.grain, self._is_backfill)
        self.add([Attempt(number, run.run_number, run.run_date, self.step, *ended)])

    def _sql(self, template: str, kind: type, **parts: object) -> Sql:
        own = {"table": self._history.table(kind), "id": self.id, "day": self._run.run_date}
        return self._history.sql(template, **own, **parts)


@dataclass(frozen=True)
class StepState:
    run_number: int
    # done, partial, failed, stale, running or interrupted.
    status: str
    seconds: float | None = None
    failures: tuple[str, ...] = ()


@dataclass(frozen=True)
class RunState:
    run: Run
    steps: dict[str, StepState]
    last_active_at: datetime
    # Whether its publish step has ever ended, which stays true while the run is resumed.
    has_ended_once: bool

    @property
    def status(self) -> str:
        statuses = {step.status for step in self.steps.values()}
        return next((status for status in ("running", *UNSUCCESSFUL, "stale") if status in statuses), "done")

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


def read_runs(history: History, condition: str = "true", *, one_is_at_work: bool = False) -> list[RunState]:
    """Returns the state of each run that meets the condition, in the order in which they began."""
    runs = sorted(history.read(Run, condition), key=lambda run: run.run_number)
    of_runs = history.sql("run_number in (select run_number from $runs where $wanted)", wanted=Sql(condition))
    in_order = sorted(history.read(Attempt, of_runs), key=lambda attempt: attempt.attempt_number)
    attempts = map_reduce(in_order, lambda attempt: attempt.run_number)
    states = [_state(run, attempts.get(run.run_number, [])) for run in runs]
    if one_is_at_work and states:
        steps = max(states, key=lambda state: state.last_active_at).steps
        for name, step in steps.items():
            steps[name] = StepState(step.run_number, "running") if step.status == "interrupted" else step
    return states


def runs_since(history: History, day: date, grain: str | None) -> list[RunState]:
    """Returns the runs of one grain that are filed under that date or a later one."""
    template = "run_date >= $day and coalesce(grain, '') = $grain"
    return read_runs(history, history.sql(template, day=day, grain=grain or ""))


def _state(run: Run, attempts: list[Attempt]) -> RunState:
    latest, steps, has_stopped = {attempt.step: attempt for attempt in attempts}, {}, False
    # Resuming may have gone back before the run's own first step.
    for name in steps_between(next(name for name in STEP_NAMES if name in (run.first_step, *latest)), None):
        one = latest.get(name)
        # A run plans all of its steps, so this one is from a release that did not have that step.
        if name == "profile" and not one and name != run.first_step:
            continue
        if one and one.status in (*ENDED, "failed"):
            seconds = round((one.ended_at - one.started_at).total_seconds(), 3)
            failures = tuple((one.message or "").splitlines())
            steps[name] = StepState(run.run_number, one.status, seconds, failures)
        elif has_stopped or (one and one.status == "stale"):
            steps[name] = StepState(run.run_number, "stale")
        else:
            steps[name] = StepState(run.run_number, "interrupted", None, (_INTERRUPTED,))
        has_stopped = has_stopped or steps[name].status in ("failed", "interrupted")
    last_active_at = max([run.started_at, *(attempt.ended_at for attempt in attempts)])
    has_ended = any(one.step == "publish" and one.status in ENDED for one in attempts)
    return RunState(run, steps, last_active_at, has_ended)


def by_date_and_scope(states: Iterable[RunState]) -> Iterator[RunState]:
    """Yields each run together with the steps that earlier runs of its date, grain and selection have left.

    For example, a run `--from export` shows the scan of the full run before it.
    """
    left: dict[tuple[date, str | None, str | None], dict[str, StepState]] = {}
    for state in states:
        key = (state.run.run_date, state.run.grain, state.run.selection)
        steps = left.get(key, {}) | state.steps
        left[key] = {name: steps[name] for name in STEP_NAMES if name in steps}
        yield replace(state, steps=left[key])


def user_name() -> str | None:
    """Returns the name under which a person's decision is recorded. A container's user may have none."""
    try:
        return getpass.getuser()
    except (KeyError, OSError):
        return None
