"""The two ways to start a run: `open_run` gives it step by step, and `run` does all of its steps."""

import datetime
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from dq_monitor.common.errors import DqError, RunError, cause_of, listed
from dq_monitor.common.progress import track
from dq_monitor.pipeline.open_run import OpenRun
from dq_monitor.pipeline.report import RunReport
from dq_monitor.pipeline.request import Request
from dq_monitor.pipeline.telemetry import GetLogger, Log
from dq_monitor.project import Project
from dq_monitor.project.project import selection_of

_GRAIN_WAIT_MINUTES = 120
# Does a named piece of work and returns its result. The command line shows its progress.
Call = Callable[[str, Callable[[], Any]], Any]


def call_directly(name: str, work: Callable[[], Any]) -> Any:
    return work()


def open_run(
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
    get_logger: GetLogger | None = None,
) -> OpenRun:
    """Returns a run with the options of `dq run`, to be done step by step within a `with` block."""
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
    log = Log(get_logger=get_logger)
    try:
        project = Project(project_dir, profiles_dir, target, vars)
        project.target.refuse_if_only_read()
        return OpenRun(project, request, log)
    except Exception as error:
        log.write("ERROR", f"The run stopped: {cause_of(error)}", status="failed")
        raise


def run(project_dir: Path | str | None = None, *, call: Call = call_directly, **options: Any) -> RunReport:
    """Does what `dq run` does, with the options of `open_run`. All work goes through `call(name, work)`.

    A run that could not start raises an exception. Any other returns a report, whatever its status.
    """
    return _do_all(open_run(project_dir, **options), call)


def run_project(project: Project, request: Request, call: Call = call_directly) -> RunReport:
    """Does what `run` does, for a project that is already open."""
    return _do_all(OpenRun(project, request, Log()), call)


def _do_all(run: OpenRun, call: Call) -> RunReport:
    run.makes_way = False
    try:
        with run:
            call("prepare", run.prepare)
            for step in run.steps:
                call(step, partial(_do_step, run, step, call))
    except (DqError, OSError):
        if run.report.status != "failed":
            raise
    return run.report


def _do_step(run: OpenRun, step: str, call: Call) -> None:
    for tables in track(run.table_groups if step == "ingest" else [], "Loading"):
        with suppress(RunError):
            call(f"load {listed(tables, 1)}", partial(run.load, *tables))
    if step == "scan" and run.uses_dataplex:
        call("dataplex", run.scan_on_dataplex)
    run.step(step)
