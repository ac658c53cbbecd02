"""Checks of the services that a run works with."""

from collections.abc import Iterator

from dq_monitor.common.errors import RunError, suggest
from dq_monitor.integrations.cloud_monitoring import check_metrics
from dq_monitor.integrations.dataplex import check_dataplex
from dq_monitor.integrations.drive.folder import check_drive_folder
from dq_monitor.integrations.qlik import check_app
from dq_monitor.pipeline.doctor.findings import Finding
from dq_monitor.project import Project
from dq_monitor.quality.rules import define_rules
from dq_monitor.stewardship.alerts import NO_ROUTE, open_route


def check_scanner(project: Project) -> Iterator[Finding]:
    if project.settings.scanner == "dataplex" and project.target.engine != "bigquery":
        yield Finding("skip", "It scans only BigQuery.")
    elif project.settings.scanner == "dataplex":
        check_dataplex(project)
        yield Finding("ok", "Its scans can be listed.")


def check_drive(project: Project) -> Iterator[Finding]:
    if project.settings.drive:
        yield Finding("ok", f"Files may be added to the folder {check_drive_folder(project)}.")


def check_qlik(project: Project) -> Iterator[Finding]:
    if project.settings.qlik:
        yield Finding("ok", check_app(project.settings.qlik))


def check_monitoring(project: Project) -> Iterator[Finding]:
    if project.settings.cloud_monitoring:
        yield Finding("ok", check_metrics(project.settings.cloud_monitoring, project.target))


def check_alerts(project: Project) -> Iterator[Finding]:
    routes = project.settings.alerts
    for variable in dict.fromkeys(route.url_env for route in routes):
        try:
            with open_route(variable):
                pass
            yield Finding("ok", f"{variable} holds a URL that Apprise knows. Nothing was sent to it.")
        except RunError as fault:
            yield Finding("fail", f"{variable}: {fault} Set it to the route's Apprise URL.")
    if routes and not any(route.takes_all for route in routes):
        yield Finding("warn", NO_ROUTE)
    rules = define_rules(project).values()
    for key in ("domain", "owner"):
        known = sorted({value.lower() for rule in rules if (value := getattr(rule, key))})
        for route in routes:
            for name in (name for name in getattr(route, key) if name.lower() not in known):
                hint = f" {suggest(name, known)}" if known else ""
                yield Finding("warn", f"{route.url_env}: no rule has the {key} {name}.{hint}")
