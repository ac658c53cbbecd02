"""dq doctor: finds what would stop a run, and changes nothing."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from dq_monitor.cleaning import check_standardization
from dq_monitor.common.errors import Busy, DqError, plural
from dq_monitor.pipeline.doctor import services, sources, storage
from dq_monitor.pipeline.doctor.findings import Finding
from dq_monitor.project import Project
from dq_monitor.quality.rules import define_rules, idle_guards
from dq_monitor.stewardship.waivers.seed import read_waivers


class Check(NamedTuple):
    # It raises a DqError for a failure that ends it, and finds nothing if nothing is configured.
    look: Callable[[Project], Iterable[Finding]]
    # The checks without which it could only repeat their failure.
    needs: tuple[str, ...] = ()


def _check_project(project: Project) -> Iterator[Finding]:
    rules = define_rules(project)
    read_waivers(project, rules, sources.today(project))
    warnings = [*project.warnings, *idle_guards(project), *check_standardization(project)]
    counted = f"{plural(len(project.tables), 'table')} and {plural(len(rules), 'rule')}"
    yield Finding("ok", f"{counted}, for target {project.target.name}.")
    yield from (Finding("warn", warning) for warning in warnings)


CHECKS = {
    "Project": Check(_check_project),
    "Output": Check(storage.check_output),
    "Credentials": Check(storage.check_credentials),
    "Datasets": Check(storage.check_datasets, ("Project", "Credentials")),
    "Tables": Check(storage.check_tables, ("Project", "Credentials")),
    "SAP files": Check(sources.check_files, ("Project",)),
    "SAP feeds": Check(sources.check_feeds, ("Project",)),
    "Dataplex": Check(services.check_scanner, ("Credentials",)),
    "Drive": Check(services.check_drive),
    "Qlik": Check(services.check_qlik),
    "Monitoring": Check(services.check_monitoring),
    "Alerts": Check(services.check_alerts, ("Project",)),
}


def examine(open_project: Callable[[], Project]) -> Iterator[tuple[str, Finding]]:
    """Each finding as it is made, with its check's name."""
    try:
        project = open_project()
    except DqError as error:
        yield "Project", Finding("fail", str(error))
        return
    failed = set()
    for name, check in CHECKS.items():
        unmet = [need for need in check.needs if need in failed]
        findings = [Finding("skip", f"Mend {unmet[0]} first.")] if unmet else _findings(check, project)
        for finding in findings:
            if finding.status == "fail":
                failed.add(name)
            yield name, finding


def _findings(check: Check, project: Project) -> list[Finding]:
    found = []
    try:
        for finding in check.look(project):
            found.append(finding)
    except Busy as busy:
        found.append(Finding("warn", f"Not checked. {busy}"))
    except (DqError, OSError) as error:
        found.append(Finding("fail", str(error)))
    return found or [Finding("skip", "Not configured.")]
