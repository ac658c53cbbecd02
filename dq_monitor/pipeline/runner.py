"""Runs the pipeline: takes the lock, does the steps in order, and tells how they went."""

import datetime
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, suppress
from functools import partial
from pathlib import Path
from typing import Any

from dq_monitor.common.errors import BusyError, DqError, RunError, UsageError, cause_of
from dq_monitor.history import results_on
from dq_monitor.history.lock import RunLock
from dq_monitor.history.run_state import steps_between
from dq_monitor.pipeline.context import Call, RunContext, call_directly
from dq_monitor.pipeline.late_masking import has_masking_to_do
from dq_monitor.pipeline.plan import plan_run
from dq_monitor.pipeline.report import RunReport, describe_rule
from dq_monitor.pipeline.request import Request, run_command
from dq_monitor.pipeline.status import alert_after_run, alert_of_no_start
from dq_monitor.pipeline.steps import STEPS
from dq_monitor.pipeline.telemetry import Log, send_metrics
from dq_monitor.project import Project
from dq_monitor.project.project import selection_of
from dq_monitor.reporting.reader import read_failing_checks, read_health
from dq_monitor.warehouse import Warehouse

_GRAIN_WAIT_MINUTES = 120
_SEVERITIES = {"done": "INFO", "partial": "WARNING", "failed": "ERROR"}


def run(
    project_dir: Path | str | None = None,
    *,
    profiles_dir: Path | str | None = None,
    target: str | None = None,
    date: datetime.date | None = None,
    from_step: str | None = None,
    to_step: str | None = None,
    select: str | None = None,
    exclude: str | None = None,
    selector: str | None = None,
    vars: str | None = None,
    backfill: bool = False,
    adopt: bool = False,
    resume: bool = False,
    accept_shrink: Sequence[str] = (),
    full_refresh: bool = False,
    override: Sequence[str] = (),
    reason: str | None = None,
    grain: str | None = None,
    wait_minutes: float | None = None,
    call: Call = call_directly,
) -> RunReport:
    """Does what `dq run` does. Preparing, each step and each table's load go through `call(name, work)`.

    A run that could not start raises an exception. Any other returns a report, whatever its status.
    """
    request = Request(
        day=date,
        from_step=from_step,
        to_step=to_step,
        select=selection_of(select, exclude, selector),
        backfill=backfill,
        adopt=adopt,
        resume=resume,
        accept_shrink=tuple(accept_shrink),
        full_refresh=full_refresh,
        override=tuple(override),
        reason=reason,
        grain=grain,
        wait_minutes=(_GRAIN_WAIT_MINUTES if grain else 0) if wait_minutes is None else wait_minutes,
    )
    log = Log()
    try:
        return run_project(Project(project_dir, profiles_dir, target, vars), request, call, log)
    except Exception as error:
        log.write("ERROR", f"The run stopped: {cause_of(error)}", status="failed")
        raise


def run_project(
    project: Project, request: Request, call: Call = call_directly, log: Log | None = None
) -> RunReport:
    """Does what `run` does, for a project that is already open."""
    log, warehouse = log or Log(), None
    log.labels["dq_target"] = project.target.name
    request.check()

    def announced(name: str, work: Callable[[], Any]) -> Any:
        lock.announce(name)
        return call(name, work)

    with ExitStack() as stack:
        try:
            warehouse = stack.enter_context(closing(project.open_warehouse()))
            lock = RunLock(project, warehouse)
            stack.enter_context(lock.held(request.wait_minutes))
            # This closes it before the lock is freed, so that a run that has been waiting can open it.
            stack.callback(warehouse.close)
            context = announced("prepare", partial(plan_run, project, warehouse, request, announced))
        except Exception as error:
            for note in _notify_of_no_start(project, warehouse, request, error):
                log.write("WARNING", note)
            raise
        idle = [] if request.resume else [f"No monitor has the grain {request.grain}."]
        report = _run_steps(context, log) if context else RunReport(None, notes=idle)
        for note in report.notes:
            log.write("NOTICE", note)
        if request.delivers_alerts and (context or not request.resume):
            for notify in (alert_after_run, send_metrics):
                for note in notify(project, warehouse, report, request.grain):
                    log.write("WARNING", note)
                    report.notes.append(note)
    if report.bug:
        raise report.bug
    log.write(_SEVERITIES[report.status], report.headline(), status=report.status)
    return report


def _notify_of_no_start(
    project: Project, warehouse: Warehouse | None, request: Request, error: Exception
) -> Iterator[str]:
    """Sends the alert and the metrics of a run that could not start, and yields what was not delivered."""
    is_busy = isinstance(error, BusyError)
    # Someone who would not wait for the lock, or who mistyped the command, is there to read the error.
    if request.delivers_alerts and (request.wait_minutes or not is_busy):
        if not isinstance(error, UsageError):
            yield from alert_of_no_start(project, request, cause_of(error))
        if warehouse and not is_busy:
            report = RunReport(None, faults=[cause_of(error)])
            yield from send_metrics(project, warehouse, report, request.grain)


def _run_steps(context: RunContext, log: Log) -> RunReport:
    """Does the planned steps until one fails. All later steps are then stale."""
    command = run_command("resume", grain=context.run.grain, **context.project.options)
    report = RunReport(context.run, notes=context.notes, resume_command=command)
    log.labels |= {"dq_run": str(context.run.run_number), "dq_date": str(context.day)}
    for step in steps_between(context.steps[0], None):
        if step not in context.steps or report.status == "failed":
            report.steps[step] = "stale"
            continue
        log.write("INFO", f"The {step} step has begun.", step)
        started = time.monotonic()
        try:
            failures = context.call(step, partial(_attempt, context, step))
            status = "partial" if failures else "done"
        except Exception as error:
            failures, status = [f"The {step} step failed: {cause_of(error)}"], "failed"
            report.bug = None if isinstance(error, DqError | OSError) else error
        seconds = round(time.monotonic() - started, 3)
        report.steps[step], report.seconds[step] = status, seconds
        report.faults += failures
        for failure in failures:
            log.write("ERROR", failure, step)
        ended = f"The {step} step has ended: {status}."
        log.write(_SEVERITIES[status], ended, step, status=status, seconds=seconds)
    try:
        _add_results(context, report)
    except RunError as error:
        report.notes.append(f"The results could not be read back: {error}")
    return report


def _attempt(context: RunContext, step: str) -> list[str]:
    """Tries a step once, and records in the history how that ended."""
    attempt = context.open_attempt(step)
    context.warehouse.labels = {"dq_run": str(context.run.run_number), "dq_step": step}
    try:
        failures = STEPS[step](context, attempt)
    except Exception as error:
        with suppress(RunError):
            attempt.end("failed", cause_of(error))
        raise
    attempt.end("partial" if failures else "done", "\n".join(failures) or None)
    return failures


def _add_results(context: RunContext, report: RunReport) -> None:
    """Adds to the report what the steps have produced, as far as they are up to date."""
    current = {step for step in STEPS if report.steps.get(step) not in ("failed", "stale")}
    may_have_old_files = "export" not in current and context.history.scanned_dates(with_grains=True)
    if may_have_old_files and has_masking_to_do(context):
        command = run_command(from_="export", **context.project.options)
        report.notes.append(f"Earlier files may still show what has become sensitive. To mask it: {command}")
    if "scan" in current:
        tests = [*context.tests, *context.tests_of_rejects()] if context.is_narrowed else []
        selected = set(map(context.rule_key, tests))
        for key, stored in results_on(context.history, context.day).items():
            is_failing_check = stored.rule.is_default_check and not stored.result.score
            if key in selected or is_failing_check or not context.is_narrowed:
                report.rules.append(describe_rule(stored.rule, stored.result))
    if report.steps.keys() & {"model", "publish"} & current and context.writes_scorecard:
        groups = read_health(context.dm)
        report.failing_checks = read_failing_checks(context.dm, context.day)
        report.health = [g for g in groups if g.calendar_date == report.date and not g.dimension]
    if "publish" in current and context.writes_scorecard:
        report.outputs["Scorecard"] = context.project.scorecard_path
    if "export" in current and context.export_dir.exists():
        report.outputs["Failing rows"] = context.export_dir
    report.outputs |= context.warehouse.outputs
