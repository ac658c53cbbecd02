"""The weekly run as a Prefect flow, with a task for each step and table, and the check of its deadline."""

import datetime
from collections.abc import Callable
from typing import Any

from prefect import State, Task, flow, get_client, get_run_logger, task  # noqa: F401 (for tasks of your own)
from prefect.artifacts import create_markdown_artifact
from prefect.cache_policies import NO_CACHE
from prefect.client.schemas.filters import FlowRunFilter
from prefect.context import FlowRunContext
from prefect.states import Completed

import dq_monitor


def _may_pass(_task: object, _task_run: object, state: State[Any]) -> bool:
    return isinstance(state.data, dq_monitor.TransientFault)


def _is_overtaken() -> bool:
    """Returns whether this run came from a schedule, and is so late that the schedule's next one is due."""
    context, tag = FlowRunContext.get(), "auto-scheduled"
    if not (context and (run := context.flow_run) and run.expected_start_time and tag in run.tags):
        return False
    since = {"after_": run.expected_start_time, "before_": datetime.datetime.now(datetime.UTC)}
    later = {
        "deployment_id": {"any_": [run.deployment_id]},
        "tags": {"all_": [tag]},
        "expected_start_time": since,
    }
    with get_client(sync_client=True) as client:
        due = client.read_flow_runs(flow_run_filter=FlowRunFilter.model_validate(later))
    return any(one.parameters == run.parameters and one.expected_start_time != since["after_"] for one in due)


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
) -> State[Any] | None:
    """With a `grain`, only those monitors run. The flow fails only if the run was partial or failed."""
    if _is_overtaken():
        return Completed(name="Skipped", message="A later run of this schedule is due, and does its work.")
    run = dq_monitor.open_run(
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
        get_logger=get_run_logger,
    )

    def as_task(name: str, work: Callable[..., None], description: str) -> Task[..., None]:
        return Task(
            work,
            name,
            description,
            retries=len(retry_delay_seconds),
            retry_delay_seconds=list(retry_delay_seconds),
            retry_condition_fn=_may_pass,
            cache_policy=NO_CACHE,
            persist_result=False,
        )

    def step(name: str, description: str) -> None:
        # A run that is resumed, or has a from_step, needs only some of the steps.
        if name in run.steps:
            as_task(name, run.step, description)(name)

    try:
        # Call a task of your own between any two lines of this block.
        with run:
            as_task("prepare", run.prepare, "Checks the project, and chooses the date and the steps.")()
            for tables in run.table_groups:
                name = f"load {len(tables)} tables" if tables[1:] else f"load {tables[0]}"
                # A table that does not load makes the run partial, and does not stop it.
                as_task(name, run.load, "Loads tables from SAP.")(*tables, return_state=True)
            step("ingest", "Records how the loads went.")
            step("stage", "dbt builds the seeds, the staging views and the silver tables.")
            if run.uses_dataplex:
                as_task("dataplex", run.scan_on_dataplex, "Runs the Dataplex scans.")()
            step("scan", "Scores the rules and the monitors, and stores the failing rows.")
            step("release", "dbt builds the gold tables that no blocking rule holds back.")
            step("profile", "Profiles the columns, and finds where failures gather.")
            step("model", "dbt builds the dimensions and facts, which are then tested.")
            step("export", "Writes the failing rows and the work lists, to Drive if it is set up.")
            step("publish", "Sends the alerts, writes the scorecards, and reloads Qlik.")
    finally:
        if run.report.date or run.report.notes or resume:
            key = f"dq-{grain or 'weekly'}-summary"
            create_markdown_artifact(run.report.markdown(), key=key, description="Data quality by domain")
    if run.report.status != "done":
        raise RuntimeError(f"The run is {run.report.status}. {' '.join(run.report.faults)}")
    return None


@flow(name="dq-deadline")
def deadline(project_dir: str | None = None, target: str | None = None, vars: str | None = None) -> None:
    """Alerts, and fails, if the week's scorecard is not out or a run is left unfinished."""
    if problems := dq_monitor.status(project_dir, target=target, vars=vars, alert=True).problems:
        raise RuntimeError("\n\n".join(map(str, problems)))
