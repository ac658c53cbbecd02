"""The publish step: updates and sends the alerts, writes the scorecards, and reloads Qlik."""

from dq_monitor.common.errors import RunError, plural
from dq_monitor.history import DataModel, OpenAttempt
from dq_monitor.pipeline.job import Job
from dq_monitor.project import Project
from dq_monitor.reporting.scorecard.content import PageContext
from dq_monitor.reporting.scorecard.pages import write_scorecard
from dq_monitor.stewardship.alerts.decisions import update_alerts
from dq_monitor.stewardship.alerts.delivery import deliver
from dq_monitor.warehouse import Warehouse


def publish(job: Job, attempt: OpenAttempt) -> list[str]:
    failures = [] if job.is_backfill else _alert(job)
    if job.writes_scorecard:
        write_pages(job.project, job.warehouse)
        failures += _reload_qlik(job)
    return failures


def _alert(job: Job) -> list[str]:
    tests = {job.definitions[t.id].rule_key: t for t in (*job.project.tests, *job.project.default_checks)}
    opened, closed = update_alerts(job.history, job.project, tests, job.run.run_date)
    if opened or closed:
        job.notes.append(
            f"{plural(len(opened), 'alert')} opened, and {len(closed):,} closed. See `dq alerts`."
        )
    return deliver(job.history, job.project) if job.request.delivers_alerts else []


def write_pages(project: Project, warehouse: Warehouse) -> None:
    """Writes the scorecards. They show the latest date, also after a backfill."""
    tables = project.tables.values()
    context = PageContext(
        project.output_dir,
        model_domains={table.name: table.domain for table in tables if table.kind == "model"},
        source_domains={t.full_name: project.responsible_for(t)[0] for t in tables if t.kind == "source"},
        target=None if project.reports_dir == project.output_dir else project.target.name,
    )
    write_scorecard(DataModel(warehouse, project.settings.dm_schema), project.scorecard_path, context)


def _reload_qlik(job: Job) -> list[str]:
    if not (qlik := job.project.settings.qlik) or not job.request.delivers_alerts:
        return []
    from dq_monitor.integrations.qlik import reload_app

    # Qlik cannot read a database file that is open here.
    job.warehouse.close()
    try:
        reload_app(qlik)
    except RunError as error:
        return [f"Qlik did not reload: {error}"]
    job.notes.append("Qlik has reloaded.")
    return []
