"""The publish step: updates and sends the alerts, writes the scorecards, and reloads Qlik."""

from dq_monitor.common.errors import RunError, plural
from dq_monitor.history import DataModel
from dq_monitor.pipeline.context import RunContext
from dq_monitor.project import Project
from dq_monitor.stewardship.alerts.decisions import update_alerts
from dq_monitor.stewardship.alerts.delivery import deliver
from dq_monitor.warehouse import Warehouse


def publish(context: RunContext) -> list[str]:
    failures = [] if context.is_backfill else _alert(context)
    if context.writes_scorecard:
        write_pages(context.project, context.warehouse)
        failures += _reload_qlik(context)
    return failures


def _alert(context: RunContext) -> list[str]:
    tests = {context.rule_key(t): t for t in (*context.project.tests, *context.project.default_checks)}
    opened, escalated, closed = update_alerts(context.history, context.project, tests, context.day)
    if opened or escalated or closed:
        count, worse = plural(opened, "alert"), f" {escalated:,} got worse," if escalated else ""
        context.notes.append(f"{count} opened,{worse} and {closed:,} closed. See `dq alerts`.")
    return deliver(context.history, context.project) if context.request.delivers_alerts else []


def write_pages(project: Project, warehouse: Warehouse) -> None:
    """Writes the scorecards. They show the latest date, also after a backfill."""
    # A run that ends before this step need not import it.
    from dq_monitor.reporting.scorecard import content, pages

    tables = project.tables.values()
    page_context = content.PageContext(
        project.output_dir,
        model_domains={table.name: table.domain for table in tables if table.kind == "model"},
        source_domains={t.full_name: project.responsible_for(t)[0] for t in tables if t.kind == "source"},
        target=None if project.reports_dir == project.output_dir else project.target.name,
    )
    dm = DataModel(warehouse, project.settings.dm_schema)
    pages.write_scorecard(dm, project.scorecard_path, page_context)


def _reload_qlik(context: RunContext) -> list[str]:
    if not (qlik := context.project.settings.qlik) or not context.request.delivers_alerts:
        return []
    from dq_monitor.integrations.qlik import reload_app

    # Qlik cannot read a database file that is open here.
    context.warehouse.close()
    try:
        reload_app(qlik)
    except RunError as error:
        return [f"Qlik did not reload: {error}"]
    context.notes.append("Qlik has reloaded.")
    return []
