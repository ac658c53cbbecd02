"""dq demo: weeks of sample extracts, each run under its Sunday's date."""

import os
from collections.abc import Iterator
from contextlib import closing
from datetime import date, datetime, time, timedelta
from pathlib import Path

from dq_monitor.authoring.sample import write_week
from dq_monitor.common.errors import ConfigError
from dq_monitor.history import Alert, History, RuleDefinition
from dq_monitor.pipeline import run_project
from dq_monitor.pipeline.job import Call
from dq_monitor.pipeline.report import RunReport
from dq_monitor.pipeline.request import Request
from dq_monitor.project import Extract, Project, Table
from dq_monitor.quality.forecast import is_workday

SAMPLE_DIR = Path("data/sample")
STORY_WEEKS = 12


def run_demo(project: Project, weeks: int, call: Call) -> Iterator[RunReport]:
    selection = _sample_selection(project)
    start = _first_sunday(project, weeks)
    for week in range(weeks):
        write_week(project.folder / SAMPLE_DIR, start, week)
        day = start + timedelta(weeks=week)
        _date_files(project, day)
        request = Request(
            day,
            select=selection,
            backfill=True,
            skip=("model",) if week < weeks - 1 else (),
            # The story's outages cost rows, and are there to be scored.
            accept_shrink=tuple(table.full_name for table in _sample_tables(project)),
            delivers_alerts=False,
            keeps_views=week > 0,
        )
        yield run_project(project, request, call)


def monitor_story(project: Project) -> list[str]:
    """What the monitors have caught, and the last public holiday that they let pass."""
    with closing(project.open_warehouse(read_only=True)) as warehouse:
        history = History(warehouse)
        monitors = {rule.rule_key: rule for rule in history.read(RuleDefinition, "monitor_grain is not null")}
        alerts = [
            alert for alert in history.read(Alert, "true order by alert_number") if alert.rule_key in monitors
        ]
        volumes = [
            m for key, rule in monitors.items() if rule.test_kind == "dq.volume" for m in history.metrics(key)
        ]
    lines = [
        f"{a.rule_name}: {a.message.removeprefix(monitors[a.rule_key].description).strip()}" for a in alerts
    ]
    days = (
        datetime.fromisoformat(m.period_start) for m in volumes if m.verdict == "normal" and not m.row_count
    )
    if holidays := [
        day for day in days if day.weekday() < 5 and not is_workday(day.date(), project.settings.country)
    ]:
        lines.append(f"No alert for {max(holidays):%a %Y-%m-%d}, a public holiday with no deliveries.")
    return lines


def write_current_sample(project: Project) -> None:
    """The extracts of the story's last week."""
    write_week(project.folder / SAMPLE_DIR, _first_sunday(project, STORY_WEEKS), STORY_WEEKS - 1)


def _first_sunday(project: Project, weeks: int) -> date:
    today = datetime.now(project.settings.time_zone).date()
    return today - timedelta(days=today.isoweekday() % 7, weeks=weeks - 1)


def _date_files(project: Project, day: date) -> None:
    """An undated file's data is as old as the file's last change."""
    moment = datetime.combine(day, time.min, project.settings.time_zone).timestamp()
    for path in (project.folder / SAMPLE_DIR).rglob("*.*"):
        os.utime(path, (moment, moment))


def _sample_tables(project: Project) -> list[Table]:
    return [
        table
        for table in project.ingested_tables
        if all(
            isinstance(one, Extract) and Path(one.path).is_relative_to(SAMPLE_DIR)
            for one in table.meta.ingest
        )
    ]


def _sample_selection(project: Project) -> str | None:
    """Real data must not be filed under the demo's past dates, so only rules on the sample alone are run."""
    sample = {table.id for table in _sample_tables(project)}
    tests = [
        test
        for test in project.tests
        if (read := {t.id for t in project.lineage(test.parents) if t.kind == "source"}) and read <= sample
    ]
    if not tests:
        raise ConfigError(
            f"{project.folder} has no sample tables. Run `dq demo` in a folder outside any project."
        )
    return None if len(tests) == len(project.tests) else " ".join(f"fqn:{test.name}" for test in tests)
