"""Tells the operator what to check after a run went wrong, and which command finishes it."""

from collections.abc import Iterable
from datetime import date, timedelta

from dq_monitor.history import History
from dq_monitor.history.run_state import UNSUCCESSFUL, RunState, steps_between
from dq_monitor.ingest import daily_paths, has_only_daily_paths
from dq_monitor.ingest.paths import has_files
from dq_monitor.pipeline.dates import DataDates
from dq_monitor.pipeline.request import run_command
from dq_monitor.project import Project

_CHECKS = {
    "ingest": "that the extract has arrived whole, and that it still fits its declaration. "
    "`dq doctor` tries each source. All are read again, so each must still hold that date's data.",
    "stage": "the model's SQL against its source's columns. `dbt run --select MODEL` gives the whole error.",
    "scan": "the rules that were not scored, and their tables. `dq check --select RULE` tries one.",
    "release": "the gold model's SQL. `dq trace TABLE` shows the rules that it applies.",
    "model": "that dq may write to the dataset that the fault names. `dq doctor` tries each domain's.",
    "export": "that the output folder has room and can be written, and that no file in it is open. "
    "`dq doctor` tries the folder, and Drive if it is used.",
    "publish": "what the fault names: a scorecard's file, an alert's route, or Qlik. "
    "`dq doctor` tries Qlik and the routes' settings, but sends no alert.",
}
# These stop a whole step, so no one table or rule is to blame.
_CHECKS_BY_STATUS = {
    "failed": "what the fault names. `dq doctor` tries the database and the folders.",
    "interrupted": "whether the machine restarted, ran out of memory or disk, or lost its network, "
    "and whether another program opened the database.",
}


def first_check(statuses: Iterable[tuple[str, str]]) -> str | None:
    """Returns what to check for the first step that went wrong, since later failures often follow from it."""
    for step, status in statuses:
        if status in UNSUCCESSFUL:
            return f"Check {_CHECKS_BY_STATUS.get(status) or _CHECKS.get(step, _CHECKS_BY_STATUS['failed'])}"
    return None


def starting_command(project: Project, first: date, today: date) -> str:
    """Returns the command for a missed run. If paths name the day, it takes the day with the most files."""
    paths = daily_paths(project.ingested_tables)
    days = [first + timedelta(days=number) for number in range((today - first).days + 1)]
    found, day = max((sum(has_files(path, project.folder, day) for path in paths), day) for day in days)
    return run_command(date=day if found else None, **project.options)


def finishing_command(
    project: Project, history: History | None, states: list[RunState], state: RunState
) -> str | None:
    """Returns the command that finishes the run in `state`, or None if that date's data is gone."""
    run, step = state.run, state.first_unfinished or state.run.first_step
    alike = [other.run for other in states if other.run.grain == run.grain]
    is_latest_date = all(other.run_date <= run.run_date for other in alike)
    if run == alike[-1] and (is_latest_date or state.steps[step].run_number == run.run_number):
        return run_command("resume", grain=run.grain, **project.options)
    # --resume would take a later run.
    scope = {"select": run.selection, "grain": run.grain, **project.options}
    reads_tables = step in steps_between(None, "release")
    if reads_tables and not is_latest_date:
        can_reload = project.ingested_tables and all(map(has_only_daily_paths, project.ingested_tables))
        return run_command("backfill", date=run.run_date, **scope) if can_reload else None
    if reads_tables and history:
        dates = DataDates(project, history, run.run_date)
        if any(dates.other_date_of(project.tables[table_id], allows_later=False) for table_id in dates.loads):
            step = "ingest"
    return run_command(date=run.run_date, from_=step, **scope)
