"""A run from its start to its end: the lock, the steps, and who is told."""

import datetime
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path
from typing import Any

from dq_monitor.common.errors import Busy, UsageError, cause_of
from dq_monitor.history.lock import RunLock
from dq_monitor.pipeline.job import Call, call_directly
from dq_monitor.pipeline.logs import Log
from dq_monitor.pipeline.metrics import send_metrics
from dq_monitor.pipeline.plan import check_request
from dq_monitor.pipeline.preparing import Prepared, prepare
from dq_monitor.pipeline.report import RunReport
from dq_monitor.pipeline.request import Request
from dq_monitor.pipeline.step_runner import SEVERITIES, run_steps
from dq_monitor.pipeline.watching import alert_after_run, alert_of_no_start
from dq_monitor.project import Project
from dq_monitor.project.selection import selection_of
from dq_monitor.warehouse import Warehouse

_GRAIN_WAIT_MINUTES = 120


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

    A run that could not start raises an exception. Any other gives a report, whatever its status.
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
    log = log or Log()
    log.labels["dq_target"] = project.target.name
    check_request(request)
    warehouse = None

    def announced(name: str, work: Callable[[], Any]) -> Any:
        lock.announce(name)
        return call(name, work)

    with ExitStack() as stack:
        try:
            warehouse = stack.enter_context(closing(project.open_warehouse()))
            lock = RunLock(project, warehouse)
            stack.enter_context(lock.held(request.wait_minutes))
            # Before the lock goes, so that the database is free for a run that has been waiting.
            stack.callback(warehouse.close)
            prepared: Prepared | None = announced(
                "prepare", partial(prepare, project, warehouse, request, announced)
            )
        except Exception as error:
            for note in _tell_of_no_start(project, warehouse, request, error):
                log.write("WARNING", note)
            raise
        idle = [] if request.resume else [f"No monitor has the grain {request.grain}."]
        report = run_steps(*prepared, log) if prepared else RunReport(None, notes=idle)
        for note in report.notes:
            log.write("NOTICE", note)
        for note in _tell_of_the_end(project, warehouse, request, report):
            log.write("WARNING", note)
            report.notes.append(note)
    if report.bug:
        raise report.bug
    log.write(SEVERITIES[report.status], report.headline(), status=report.status)
    return report


def _tell_of_no_start(
    project: Project, warehouse: Warehouse | None, request: Request, error: Exception
) -> Iterator[str]:
    """Gives what did not arrive. Whoever typed a slip, or would not wait, is there to read of it."""
    is_busy = isinstance(error, Busy)
    if not request.delivers_alerts or (is_busy and not request.wait_minutes):
        return
    if not isinstance(error, UsageError):
        yield from alert_of_no_start(project, request, cause_of(error))
    if warehouse and not is_busy:
        yield from send_metrics(project, warehouse, RunReport(None, faults=[cause_of(error)]), request.grain)


def _tell_of_the_end(
    project: Project, warehouse: Warehouse, request: Request, report: RunReport
) -> Iterator[str]:
    if request.delivers_alerts and (report.date or not request.resume):
        yield from alert_after_run(project, warehouse, report, request.grain)
        yield from send_metrics(project, warehouse, report, request.grain)
