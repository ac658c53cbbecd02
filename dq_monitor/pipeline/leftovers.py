"""A run that skips ingest or stage reads the tables as other runs left them, perhaps for another date."""

from dq_monitor.errors import UsageError
from dq_monitor.pipeline.job import Job
from dq_monitor.pipeline.steps import steps_between
from dq_monitor.project import Table


def refuse_another_dates_data(job: Job, first_step: str) -> None:
    inputs = _inputs(job, first_step)
    day = job.run.run_date
    others = job.history.tables_of_other_dates(day, later_too=not job.request.backfill) if inputs else {}
    for table, step in inputs:
        if table.id in others and _holds_data(table):
            raise UsageError(
                f"{table.full_name} holds the data of {others[table.id]}, which would be filed under {day}. "
                f"Run from {step}."
            )


def going_back(job: Job, steps: list[str]) -> list[str]:
    """The steps of a resumption, from the one that renews a table that has failed or is another date's."""
    if not (inputs := _inputs(job, steps[0])):
        return steps
    # Such a run began only because --backfill allowed the data at hand.
    takes_later_data = job.run.first_step != "ingest" and job.is_backfill
    others = job.history.tables_of_other_dates(job.run.run_date, later_too=not takes_later_data)
    failed = set() if steps[0] == "release" else job.history.failed_table_ids()
    for table, step in inputs:
        if table.id in failed or (table.id in others and _holds_data(table)):
            return steps_between(step, steps[-1])
    return steps


def _holds_data(table: Table) -> bool:
    """A view or a seed is the same for every date."""
    return not table.is_view and table.kind != "seed"


def _inputs(job: Job, first_step: str) -> list[tuple[Table, str]]:
    """The tables that are read but not renewed, each with the step that would renew it."""
    if first_step not in ("stage", "scan") and not (first_step == "release" and job.tables_to_release):
        return []
    built = [] if first_step == "stage" else job.tables_to_build
    return [(table, "ingest") for table in job.tables_to_load] + [(table, "stage") for table in built]
