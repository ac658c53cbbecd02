"""Tells the operator what to check after a run went wrong, and which command finishes it."""

from collections.abc import Iterable
from datetime import date, timedelta
from pathlib import Path

from dq_monitor.history import History
from dq_monitor.history.run_state import UNSUCCESSFUL, RunState, steps_between
from dq_monitor.ingest.source_files import daily_paths, has_files, has_only_daily_paths
from dq_monitor.pipeline.dates import DataDates
from dq_monitor.pipeline.request import run_command
from dq_monitor.project import Project
from dq_monitor.project.settings import parse_yaml


def first_check(statuses: Iterable[tuple[str, str]]) -> str | None:
    """Returns what to check for the first step that went wrong, since later failures often follow from it."""
    for step, status in statuses:
        if status in UNSUCCESSFUL:
            checks = parse_yaml(Path(__file__).with_name("first_checks.yml").read_bytes())
            return f"Check {checks.get(status) or checks.get(step, checks['failed'])}"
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
    reads_tables = step in steps_between(None, "profile")
    if reads_tables and not is_latest_date:
        can_reload = project.ingested_tables and all(map(has_only_daily_paths, project.ingested_tables))
        return run_command("backfill", date=run.run_date, **scope) if can_reload else None
    if reads_tables and history:
        dates = DataDates(project, history, run.run_date)
        if any(dates.other_date_of(project.tables[table_id], allows_later=False) for table_id in dates.loads):
            step = "ingest"
    return run_command(date=run.run_date, from_=step, **scope)
