"""Keeps a run that skips ingest or stage from reading tables that hold another date's data."""

from dq_monitor.common.errors import UsageError
from dq_monitor.history.run_state import steps_between
from dq_monitor.ingest import has_only_daily_paths
from dq_monitor.pipeline.job import Job
from dq_monitor.project import Table


def refuse_stale_inputs(job: Job, first_step: str) -> None:
    dates, day, allows_later = job.data_dates(), job.run.run_date, job.request.backfill
    for table, step in _unrenewed(job, first_step):
        if other := dates.other_date_of(table, allows_later=allows_later):
            raise UsageError(
                f"{table.full_name} holds the data of {other}, which would be filed under {day}. "
                f"Run from {step}."
            )
    for table in job.tables_to_load if first_step == "ingest" and not allows_later else []:
        load = dates.loads.get(table.id)
        if load and (load.loaded_for or day) > day and not has_only_daily_paths(table):
            raise UsageError(
                f"{table.full_name} has been loaded for {load.loaded_for}, and its source names no day, "
                f"so the data at hand would be filed under {day}. Add --backfill if that is meant."
            )


def steps_to_resume(job: Job, steps: list[str]) -> list[str]:
    """From the step that renews a table which has failed, or holds another date's data."""
    dates = job.data_dates()
    # Such a run began only because --backfill allowed the data at hand.
    allows_later = job.run.first_step != "ingest" and job.is_backfill
    for table, step in _unrenewed(job, steps[0]):
        has_failed = steps[0] != "release" and table.id in dates.failures
        if has_failed or dates.other_date_of(table, allows_later=allows_later):
            return steps_between(step, steps[-1])
    return steps


def _unrenewed(job: Job, first_step: str) -> list[tuple[Table, str]]:
    """The tables that are read but not renewed, each with the step that would renew it."""
    if first_step not in ("stage", "scan") and not (first_step == "release" and job.tables_to_release):
        return []
    built = [] if first_step == "stage" else job.tables_to_build
    return [(table, "ingest") for table in job.tables_to_load] + [(table, "stage") for table in built]
