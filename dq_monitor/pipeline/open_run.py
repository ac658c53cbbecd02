"""A run at work, one step at a time. `dq run` and the Prefect flow both go through it."""

import datetime
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from threading import RLock
from typing import Any, Self

from dq_monitor.common.errors import BusyError, DqError, RunError, UsageError, cause_of, listed, suggest
from dq_monitor.history.lock import RunLock
from dq_monitor.history.run_state import STEP_NAMES, steps_between
from dq_monitor.pipeline.context import RunContext
from dq_monitor.pipeline.dbt_log import dbt_logged
from dq_monitor.pipeline.plan import plan_run
from dq_monitor.pipeline.report import RunReport
from dq_monitor.pipeline.request import Request, run_command
from dq_monitor.pipeline.results import add_results
from dq_monitor.pipeline.status import alert_after_run, alert_of_no_start
from dq_monitor.pipeline.steps import Steps
from dq_monitor.pipeline.telemetry import Log, send_metrics
from dq_monitor.privacy.policy import error_text, may_be_sensitive
from dq_monitor.project import Project
from dq_monitor.warehouse import QueryError, Warehouse

_SEVERITIES = {"done": "INFO", "partial": "WARNING", "failed": "ERROR"}


class OpenRun:
    """Holds the lock within a `with` block, and at its end alerts the operator and completes `report`.

    A method that raises an error may be called again. If the block ends before a step that is due, that step
    has failed, and the later ones are stale.
    """

    def __init__(self, project: Project, request: Request, log: Log) -> None:
        request.check()
        # Whether the caller may open the database between two pieces of work. Connecting anew takes time.
        self.makes_way = True
        self.report = RunReport(None)
        self._project, self._request, self._log = project, request, log
        self._log.labels["dq_target"] = project.target.name
        self._resources, self._one_at_a_time = ExitStack(), RLock()
        self._warehouse: Warehouse | None = None
        self._lock: RunLock | None = None
        # There is no context before `prepare`, nor after it if there is nothing to do.
        self._is_prepared = False
        self._context: RunContext | None = None
        # Of the step that is due: its open attempt, when it began, and the error of its last attempt.
        self._open: Steps | None = None
        self._began: float | None = None
        self._recorded_error: Exception | None = None

    def __enter__(self) -> Self:
        try:
            self._warehouse = self._resources.enter_context(closing(self._project.open_warehouse()))
            lock = RunLock(self._project, self._warehouse)
            self._resources.enter_context(lock.held(self._request.wait_minutes))
        except Exception as error:
            self.__exit__(type(error), error, None)
            raise
        self._lock = lock
        # This closes it before the lock is freed, so that a run that has been waiting can open it.
        self._resources.callback(self._warehouse.close)
        return self

    def __exit__(self, _kind: object, error: BaseException | None, _traceback: object) -> None:
        with self._resources:
            if not (self._is_prepared or error):
                self.prepare()
            self._lock = None
            if not isinstance(error, Exception | None):
                return
            if self._is_prepared:
                self._finish(error)
            elif error:
                self._tell_of_no_start(error)

    def prepare(self) -> None:
        """Checks the project, chooses the date and the steps, and records that the run has begun."""
        with self._working("prepare") as warehouse:
            if self._is_prepared:
                return
            self._context = context = plan_run(self._project, warehouse, self._request)
            self._is_prepared = True
            if context:
                command = run_command("resume", grain=context.run.grain, **self._project.options)
                self.report = RunReport(context.run, notes=context.notes, resume_command=command)
                self._log.labels |= {"dq_run": str(context.run.run_number), "dq_date": str(context.day)}
                self._resources.enter_context(dbt_logged(self._project, self._log))
            elif not self._request.resume:
                self.report.notes.append(f"No monitor has the grain {self._request.grain}.")

    @property
    def steps(self) -> list[str]:
        """The steps that this run has to do, in their order. A resumed run has only the unfinished ones."""
        if not self._is_prepared:
            self.prepare()
        return list(self._context.steps) if self._context else []

    @property
    def date(self) -> datetime.date | None:
        return self.report.date if self.steps else None

    @property
    def tables(self) -> list[str]:
        """The tables that the ingest step has to load, named as in sap.LFA1."""
        is_due = "ingest" in self.steps
        return [table.full_name for table in self._context.tables_to_load] if is_due and self._context else []

    @property
    def table_groups(self) -> list[list[str]]:
        """The same tables, as `load` takes them fastest: all together if the target loads side by side."""
        tables = self.tables
        return (
            [tables] if tables and self._warehouse and self._warehouse.threads > 1 else [[t] for t in tables]
        )

    @property
    def uses_dataplex(self) -> bool:
        return "scan" in self.steps and self._project.scans_on_dataplex

    def load(self, *tables: str) -> None:
        """Loads some of `tables`, each once. The run can go on after an error, and is then partial."""
        known = self.tables
        if other := next((table for table in tables if table not in known), None):
            raise UsageError(f"This run does not load {other}. {suggest(other, known)}")
        with self._within("ingest", f"load {listed(list(tables), 1)}") as step:
            step.ingestion.load([one for one in step.context.tables_to_load if one.full_name in tables])

    def scan_on_dataplex(self) -> None:
        """Runs the Dataplex scans and waits for their counts, which the scan step then stores."""
        with self._within("scan", "dataplex") as step:
            _ = step.dataplex_scans

    def step(self, name: str) -> None:
        """Does a step, after any earlier ones that are still due. It skips one that is not in `steps`."""
        if name not in STEP_NAMES:
            raise UsageError(f"There is no step '{name}'. {suggest(name, STEP_NAMES)}")
        if name not in self.steps:
            return
        with self._within(name, name) as step:
            self._open = None
            try:
                failures = getattr(step, name)()
            except Exception as error:
                self._recorded_error = error
                with suppress(RunError):
                    step.attempt.end("failed", cause_of(error))
                raise
            status = "partial" if failures else "done"
            step.attempt.end(status, "\n".join(failures) or None)
            self._end(name, status, failures)

    def query(self, sql: str) -> list[tuple[Any, ...]]:
        """Sends SQL on the run's own connection, and returns the rows. The lock keeps `dq query` out."""
        with self._working("query") as warehouse:
            try:
                return warehouse.rows(sql)
            except QueryError as error:
                # It may reach the alerts and the logs, and the SQL may read any table.
                is_sensitive = may_be_sensitive(self._project, self._project.tables.values())
                text = error_text(
                    error, is_sensitive=is_sensitive, advice="`dq query` shows it after the run."
                )
                raise QueryError(text, may_quote_data=False) from None

    @property
    def _due(self) -> str | None:
        return next((step for step in self.steps if step not in self.report.steps), None)

    @contextmanager
    def _working(self, name: str) -> Iterator[Warehouse]:
        """Lets one thread at a time use the warehouse, and tells others and the log what it is doing."""
        with self._one_at_a_time:
            if not (self._lock and self._warehouse):
                raise UsageError("A run works only inside its `with` block, where it holds the lock.")
            self._lock.announce(name)
            with self._log.forwarding(), ExitStack() as afterwards:
                afterwards.callback(self._warehouse.close)
                yield self._warehouse
                if not self.makes_way:
                    afterwards.pop_all()

    @contextmanager
    def _within(self, step: str, name: str) -> Iterator[Steps]:
        """Does the steps that are due before this one, and yields its open attempt."""
        while (due := self._due) and due in self.steps[: self.steps.index(step) if step in self.steps else 0]:
            self.step(due)
        with self._working(name) as warehouse:
            if step != self._due or not self._context:
                raise UsageError(
                    f"It is too late for {name}: this run is past it. It has the steps "
                    f"{', '.join(self.steps)}, once each. Call them in that order."
                )
            if self._began is None:
                self._began = time.monotonic()
                self._log.write("INFO", f"The {step} step has begun.", step)
            warehouse.labels = {"dq_run": str(self._context.run.run_number), "dq_step": step}
            self._open = self._open or Steps(self._context, self._context.open_attempt(step))
            yield self._open

    def _end(self, step: str, status: str, failures: list[str]) -> None:
        seconds = round(time.monotonic() - (self._began or time.monotonic()), 3)
        self._began = self._recorded_error = None
        self.report.steps[step], self.report.seconds[step] = status, seconds
        self.report.faults += failures
        for failure in failures:
            self._log.write("ERROR", failure, step)
        ended = f"The {step} step has ended: {status}."
        self._log.write(_SEVERITIES[status], ended, step, status=status, seconds=seconds)

    def _finish(self, error: Exception | None) -> None:
        report, request, context = self.report, self._request, self._context
        if context:
            self._close_steps(context, error)
            add_results(context, report)
        for note in report.notes:
            self._log.write("NOTICE", note)
        if self._warehouse and request.delivers_alerts and (context or not request.resume):
            for notify in (alert_after_run, send_metrics):
                for note in notify(self._project, self._warehouse, report, request.grain):
                    self._log.write("WARNING", note)
                    report.notes.append(note)
        if error and not isinstance(error, DqError | OSError):
            self._log.write("ERROR", f"The run stopped: {cause_of(error)}", status="failed")
        else:
            self._log.write(_SEVERITIES[report.status], report.headline(), status=report.status)

    def _close_steps(self, context: RunContext, error: Exception | None) -> None:
        """Records what became of the steps that have not ended."""
        # The caller may have caught the error of a step.
        error = error or self._recorded_error
        if due := self._due:
            cause = cause_of(error) if error else "The run ended without it. To stop early, give `to_step`."
            if error and not self._began:
                cause = f"It did not begin, since the work before it failed. {cause}"
            if not error or error is not self._recorded_error:
                with suppress(RunError):
                    (self._open.attempt if self._open else context.open_attempt(due)).end("failed", cause)
            self._end(due, "failed", [f"The {due} step failed: {cause}"])
        elif error:
            # So that the run is not done, and resuming it comes by that work again.
            last, failure = context.steps[-1], f"The work after the last step failed: {cause_of(error)}"
            self.report.steps[last] = "partial"
            self.report.faults.append(failure)
            with suppress(RunError):
                context.open_attempt(last).end("partial", "\n".join(self.report.faults))

        steps = steps_between(context.steps[0], None)
        self.report.steps = {step: self.report.steps.get(step, "stale") for step in steps}

    def _tell_of_no_start(self, error: Exception) -> None:
        """Sends the alert and the metrics of a run that could not start."""
        project, request, is_busy, notes = self._project, self._request, isinstance(error, BusyError), []
        # Someone who would not wait for the lock, or who mistyped the command, is there to read the error.
        if request.delivers_alerts and (request.wait_minutes or not is_busy):
            if not isinstance(error, UsageError):
                notes += alert_of_no_start(project, request, cause_of(error))
            if self._warehouse and not is_busy:
                report = RunReport(None, faults=[cause_of(error)])
                notes += send_metrics(project, self._warehouse, report, request.grain)
        for note in notes:
            self._log.write("WARNING", note)
        self._log.write("ERROR", f"The run stopped: {cause_of(error)}", status="failed")
