"""dq demo: generates weeks of sample extracts, and runs each under its Sunday's date."""

import os
from collections.abc import Iterator
from contextlib import closing
from datetime import date, datetime, time, timedelta

from dq_monitor.authoring.sample import SAMPLE_DIR, sample_tables
from dq_monitor.authoring.sample.generator import write_week
from dq_monitor.authoring.sample.tables import STORY_WEEKS
from dq_monitor.common.errors import ConfigError
from dq_monitor.history import DataModel, History
from dq_monitor.history.records import Alert, RuleDefinition
from dq_monitor.pipeline.report import RunReport
from dq_monitor.pipeline.request import Request
from dq_monitor.pipeline.runner import Call, run_project
from dq_monitor.project import Project
from dq_monitor.quality.forecast.calendars import is_workday

_CAUSES = """
    select rule_name, calendar_date, cause_description
    from $dm_FACT_failure_cause as causes
    inner join $dm_DIM_quality_rule as rules using (quality_rule_key)
    inner join $dm_DIM_DATE as dates using (date_key)
    where cause_rank = 1 and layer = 'staging'
    qualify row_number() over (partition by rule_name order by rows_failed desc, date_key) = 1
    order by rows_failed desc, rule_name limit 4"""


def run_demo(project: Project, weeks: int, call: Call) -> Iterator[RunReport]:
    """Yields the report of each week's run. Only the last one builds DM."""
    selection, start = _sample_selection(project), _first_sunday(project, weeks)
    for week in range(weeks):
        write_week(project.folder / SAMPLE_DIR, start, week)
        day = start + timedelta(weeks=week)
        # A run takes an undated file's modification time as the date of its data.
        midnight = datetime.combine(day, time.min, project.settings.time_zone).timestamp()
        for path in (project.folder / SAMPLE_DIR).rglob("*.*"):
            os.utime(path, (midnight, midnight))
        request = Request(
            day,
            select=selection,
            backfill=True,
            skip=("model",) if week < weeks - 1 else (),
            # The story's outages cost rows, and are there to be scored.
            accept_shrink=tuple(table.full_name for table in sample_tables(project)),
            delivers_alerts=False,
            keeps_views=week > 0,
        )
        yield run_project(project, request, call)


def monitor_story(project: Project) -> list[str]:
    """Returns a line for each alert of a monitor, and one for the last public holiday that raised none."""
    with closing(project.open_warehouse(read_only=True)) as warehouse:
        history = History(warehouse)
        monitors = {rule.rule_key: rule for rule in history.read(RuleDefinition, "monitor_grain is not null")}
        alerts = [a for a in history.read(Alert) if a.rule_key in monitors]
        volume_keys = [key for key, rule in monitors.items() if rule.test_kind == "dq.volume"]
        volumes = [metric for key in volume_keys for metric in history.metrics(key)]
    alerts.sort(key=lambda alert: alert.alert_number)
    lines = [
        f"{a.rule_name}: {a.message.removeprefix(monitors[a.rule_key].description).strip()}" for a in alerts
    ]
    empty = (m.period_start for m in volumes if m.verdict == "normal" and not m.row_count)
    weekdays = (day for start in empty if (day := datetime.fromisoformat(start).date()).weekday() < 5)
    if holidays := [day for day in weekdays if not is_workday(day, project.settings.country)]:
        lines.append(f"No alert for {max(holidays):%a %Y-%m-%d}, a public holiday with no deliveries.")
    return lines


def cause_story(project: Project) -> list[str]:
    """Returns a line for each of the rules whose causes had the most failing rows."""
    with closing(project.open_warehouse(read_only=True)) as warehouse:
        dm = DataModel(warehouse, project.settings.dm_schema)
        return [f"{name}, on {day}: {cause}" for name, day, cause in warehouse.rows(dm.sql(_CAUSES))]


def matching_story(project: Project, report: RunReport) -> list[str]:
    """Returns a line for each failing rule that looks for duplicates, or compares two systems."""
    by_kind = {"has_no_duplicates": "have a duplicate", "agrees_with": "disagree"}
    findings = {test.name: by_kind.get(test.kind or "") for test in project.tests}
    return [
        f"{rule['name']}: {rule['rows_failed']:,} of {rule['rows_evaluated']:,} records {finding}. "
        f"{rule['message'] or ''}".strip()
        for rule in report.rules
        if rule["rows_failed"] and (finding := findings.get(rule["name"]))
    ]


def write_current_sample(project: Project) -> None:
    """Writes the extracts of the story's last week, as of last Sunday."""
    write_week(project.folder / SAMPLE_DIR, _first_sunday(project, STORY_WEEKS), STORY_WEEKS - 1)


def _first_sunday(project: Project, weeks: int) -> date:
    today = project.today
    return today - timedelta(days=today.isoweekday() % 7, weeks=weeks - 1)


def _sample_selection(project: Project) -> str | None:
    """Selects the rules that read only sample tables, as real data must not be filed under past dates."""
    sample = {table.id for table in sample_tables(project)}
    sources = ({t.id for t in project.lineage(test.parents) if t.kind == "source"} for test in project.tests)
    tests = [test for test, read in zip(project.tests, sources, strict=True) if read and read <= sample]
    if not tests:
        raise ConfigError(
            f"{project.folder} has no sample tables. Run `dq demo` in a folder outside any project."
        )
    return None if len(tests) == len(project.tests) else " ".join(f"fqn:{test.name}" for test in tests)
