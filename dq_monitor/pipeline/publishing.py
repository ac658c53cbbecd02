"""The publish step."""

from dq_monitor.common.errors import RunError, plural
from dq_monitor.history import DataModel, OpenAttempt
from dq_monitor.pipeline.job import Job
from dq_monitor.project import Project
from dq_monitor.reporting.scorecard import PageContext, write_scorecard
from dq_monitor.stewardship.alerts import deliver, update_alerts
from dq_monitor.warehouse import Warehouse


def publish(job: Job, attempt: OpenAttempt) -> list[str]:
    faults = [] if job.is_backfill else _alert(job)
    if job.writes_scorecard:
        write_pages(job.project, job.warehouse)
        faults += _reload_qlik(job)
    return faults


def write_pages(project: Project, warehouse: Warehouse) -> None:
    dm, target = DataModel(warehouse, project.settings.dm_schema), project.target.name
    tables = project.tables.values()
    context = PageContext(
        project.output_dir,
        model_domains={table.name: table.domain for table in tables if table.kind == "model"},
        source_domains={t.full_name: project.responsible_for(t)[0] for t in tables if t.kind == "source"},
        target=None if project.reports_dir == project.output_dir else target,
    )
    write_scorecard(dm, project.scorecard_path, context)


def _reload_qlik(job: Job) -> list[str]:
    if not (qlik := job.project.settings.qlik) or not job.request.delivers_alerts:
        return []
    from dq_monitor.integrations.qlik import reload_app

    # Qlik cannot read a DuckDB file that is open here.
    job.warehouse.close()
    try:
        reload_app(qlik)
    except RunError as fault:
        return [f"Qlik did not reload: {fault}"]
    job.notes.append("Qlik has reloaded.")
    return []


def _alert(job: Job) -> list[str]:
    tests = {
        job.definitions[test.id].rule_key: test for test in (*job.project.tests, *job.project.default_checks)
    }
    opened, closed = update_alerts(job.history, job.project, tests, job.run.run_date)
    if opened or closed:
        job.notes.append(
            f"{plural(len(opened), 'alert')} opened, and {len(closed):,} closed. See `dq alerts`."
        )
    return deliver(job.history, job.project) if job.request.delivers_alerts else []
