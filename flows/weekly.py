"""The weekly run as a Prefect flow, with a task for each step and table, and the check of its deadline."""

import datetime
from collections.abc import Callable
from typing import Any

from prefect import State, flow, task
from prefect.artifacts import create_markdown_artifact
from prefect.cache_policies import NO_CACHE

import dq_monitor


def _may_pass(_task: object, _task_run: object, state: State[Any]) -> bool:
    return isinstance(state.data, dq_monitor.TransientFault)


@flow(name="dq-weekly")
def weekly(
    project_dir: str | None = None,
    target: str | None = None,
    date: datetime.date | None = None,
    from_step: str | None = None,
    select: str | None = None,
    backfill: bool = False,
    resume: bool = False,
    accept_shrink: tuple[str, ...] = (),
    full_refresh: bool = False,
    override: tuple[str, ...] = (),
    reason: str | None = None,
    grain: str | None = None,
    retry_delay_seconds: tuple[float, ...] = (60, 300),
    exclude: str | None = None,
    selector: str | None = None,
    vars: str | None = None,
) -> None:
    """With a `grain`, only those monitors run. The flow fails only if the run was partial or failed."""

    def as_task(name: str, work: Callable[[], Any]) -> Any:
        @task(
            name=name,
            retries=len(retry_delay_seconds),
            retry_delay_seconds=list(retry_delay_seconds),
            retry_condition_fn=_may_pass,
            cache_policy=NO_CACHE,
            persist_result=False,
        )
        def do_work() -> Any:
            return work()

        return do_work()

    report = dq_monitor.run(
        project_dir,
        target=target,
        date=date,
        from_step=from_step,
        select=select,
        exclude=exclude,
        selector=selector,
        vars=vars,
        backfill=backfill,
        resume=resume,
        accept_shrink=accept_shrink,
        full_refresh=full_refresh,
        override=override,
        reason=reason,
        grain=grain,
        wait_minutes=120,
        call=as_task,
    )
    key = f"dq-{grain}-summary" if grain else "dq-weekly-summary"
    create_markdown_artifact(report.markdown(), key=key, description="Data quality by domain")
    if report.status != "done":
        raise RuntimeError(f"The run is {report.status}. {' '.join(report.faults)}")


@flow(name="dq-deadline")
def deadline(project_dir: str | None = None, target: str | None = None, vars: str | None = None) -> None:
    """Alerts, and fails, if the week's scorecard is not out or a run is left unfinished."""
    if problems := dq_monitor.status(project_dir, target=target, vars=vars, alert=True).problems:
        raise RuntimeError("\n\n".join(map(str, problems)))
