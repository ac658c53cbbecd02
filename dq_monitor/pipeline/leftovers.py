"""Keeps a run from taking another date's data for its own, as when it skips ingest or stage."""

from collections.abc import Iterator
from datetime import date, datetime
from typing import NamedTuple

from dq_monitor.errors import UsageError
from dq_monitor.ingest import has_only_daily_paths, has_other_extracts
from dq_monitor.pipeline.job import Job
from dq_monitor.pipeline.steps import steps_between
from dq_monitor.project import Table


class _Leftover(NamedTuple):
    """A table that is read but not renewed, and that a run of another date was the last to fill."""

    table: Table
    day: date
    renewing_step: str
    # If not, its rows may well be all that there is for the run's date.
    is_wrong: bool


def check_leftovers(job: Job, first_step: str) -> list[str]:
    """Refuses what is known to be another date's data. Gives a note on what merely may be."""
    leftovers = list(_leftovers(job, first_step, takes_later_data=job.request.backfill))
    for table, day, step, is_wrong in leftovers:
        if is_wrong:
            raise UsageError(
                f"{table.full_name} holds the data of {day}, which would be filed under {job.run.run_date}. "
                f"Run from {step}."
            )
    if not leftovers:
        return []
    names = _some([leftover.table for leftover in leftovers])
    return [f"{names} was last filled for {leftovers[0].day}, and is read as it is."]


def check_undated_loads(job: Job, steps: list[str]) -> list[str]:
    """Nothing tells which date such a source is of, so a run that goes back in time is warned or refused."""
    request, day = job.request, job.run.run_date
    # The note of a backfill that was killed has not been shown.
    ends_backfill = request.resume and job.run.first_step == "ingest" and job.is_backfill
    if "ingest" not in steps and not ends_backfill:
        return []
    undated = [table for table in job.tables_to_load if not has_only_daily_paths(table)]
    if not undated:
        return []
    newest = job.history.newest_dates()
    for table in undated:
        if newest.get(table.id, day) > day and not (request.backfill or request.resume):
            raise UsageError(
                f"{table.full_name} has been loaded for {newest[table.id]}, and its source names no day, "
                f"so the data at hand would be filed under {day}. Add --backfill if that is meant."
            )
    is_past = day < datetime.now(job.project.settings.time_zone).date()
    doubtful = [t for t in undated if job.is_backfill or (is_past and newest.get(t.id, date.min) >= day)]
    if not doubtful:
        return []
    return [f"{_some(doubtful)} has a source that names no day, so the data at hand is filed under {day}."]


def going_back(job: Job, steps: list[str]) -> list[str]:
    """The steps of a resumption, from the one that renews a table that has failed or is another date's."""
    if not (inputs := _inputs(job, steps[0])):
        return steps
    # Such a run began only because --backfill allowed the data at hand.
    takes_later_data = job.run.first_step != "ingest" and job.is_backfill
    leftovers = _leftovers(job, steps[0], takes_later_data=takes_later_data)
    wrong = {leftover.table.id for leftover in leftovers if leftover.is_wrong}
    failed = set() if steps[0] == "release" else job.history.failed_table_ids()
    return next((steps_between(step, steps[-1]) for t, step in inputs if t.id in wrong | failed), steps)


def _leftovers(job: Job, first_step: str, *, takes_later_data: bool) -> Iterator[_Leftover]:
    if not (inputs := _inputs(job, first_step)):
        return
    history, day = job.history, job.run.run_date
    filled_for, changed_at, failed = history.last_dates(), history.last_changes(), history.failed_table_ids()
    out_of_order = history.tables_of_other_dates(day, later_too=not takes_later_data)
    for table, step in inputs:
        other = filled_for.get(table.id, day)
        # A view or a seed is the same for every date.
        if other == day or table.is_view or table.kind == "seed":
            continue
        lineage = job.project.lineage([table.id])
        # Rules on and below a table that failed are not scored, so they count nothing.
        if table.id not in out_of_order and any(one.id in failed for one in lineage):
            continue
        is_behind = any(
            one.kind == "source" and one.id in changed_at and changed_at[one.id] > changed_at[table.id]
            for one in lineage
        )
        is_wrong = table.id in out_of_order or is_behind or has_other_extracts(table, day, other)
        yield _Leftover(table, other, step, is_wrong)


def _inputs(job: Job, first_step: str) -> list[tuple[Table, str]]:
    """The tables that are read but not renewed, each with the step that would renew it."""
    if first_step not in ("stage", "scan") and not (first_step == "release" and job.tables_to_release):
        return []
    built = [] if first_step == "stage" else job.tables_to_build
    return [(table, "ingest") for table in job.tables_to_load] + [(table, "stage") for table in built]


def _some(tables: list[Table]) -> str:
    return tables[0].full_name + (f" (and {len(tables) - 1} more)" if tables[1:] else "")
